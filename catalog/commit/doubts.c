/* Tracks the folders whose marks have not yet passed, and judges reads of their tables. */
#include "catalog/commit/doubts.h"

#include "base/log.h"
#include "base/tasks.h"
#include "catalog/commit/journal.h"
#include "catalog/routines.h"

enum { RETRY_MILLISECONDS = 10000 };

typedef enum { DOUBT_NONE, DOUBT_UNREAD, DOUBT_UNREADABLE, DOUBT_BEHIND } DoubtState;

typedef struct {
    const char *place; /* the plain one */
    int64_t table_id;
    int state; /* a DoubtState; atomic */
} Doubt;

/* Only the states and their count change after start-up. */
struct Doubts {
    Arena arena;
    LIST(Doubt) all;
    GHashTable *by_place;
    int open; /* how many are not DOUBT_NONE; atomic */
};

static DoubtState state_of(const Doubt *doubt)
{
    return g_atomic_int_get(&doubt->state);
}

/* On a snapshot of its own, since the caller's may be older than the mark. A folder that has passed stays so. */
static DoubtState look(Catalog *catalog, Doubt *doubt, Error *error)
{
    Arena arena = {0};
    Context *context = &(Context){.catalog = catalog, .arena = &arena, .error = error};
    bool is_behind;
    DoubtState before = state_of(doubt), found = before == DOUBT_BEHIND ? DOUBT_BEHIND : DOUBT_UNREADABLE;
    if (mark_is_ahead(context, doubt->table_id, doubt->place, &is_behind))
        found = is_behind ? DOUBT_BEHIND : DOUBT_NONE;
    if (found == DOUBT_BEHIND && before != DOUBT_BEHIND)
        log_warning("the files in '%s' are newer than this catalog: run `skep reconcile`", doubt->place);
    arena_release(&arena);
    while (before != DOUBT_NONE && !g_atomic_int_compare_and_exchange(&doubt->state, (int)before, (int)found))
        before = state_of(doubt);
    if (before != DOUBT_NONE && found == DOUBT_NONE)
        g_atomic_int_add(&catalog->doubts->open, -1);
    return before == DOUBT_NONE ? DOUBT_NONE : found;
}

static bool look_if_unknown(void *data, size_t index, Error *error)
{
    Catalog *catalog = data;
    Doubt *doubt = &catalog->doubts->all.items[index];
    if ((state_of(doubt) == DOUBT_UNREAD || state_of(doubt) == DOUBT_UNREADABLE) && !store_is_closing(catalog->store))
        look(catalog, doubt, error);
    return true;
}

static int64_t look_at_all(Catalog *catalog)
{
    Error error = {0};
    if (g_atomic_int_get(&catalog->doubts->open) &&
        !tasks_run(look_if_unknown, catalog, catalog->doubts->all.count, &error))
        log_warning("tables' marks, to be read again: %s", error.message);
    return RETRY_MILLISECONDS;
}

static bool read_marked(Context *context, Doubts *doubts)
{
    g_autoptr(Query) rows =
        sql(context, "SELECT id, place FROM marked_tables CROSS JOIN tables ON id = table_id WHERE place != ''");
    while (sql_next(rows)) {
        const char *place = arena_strdup(&doubts->arena, sql_peek_text(rows, 1));
        *list_add(&doubts->arena, &doubts->all) =
            (Doubt){plain_place(&doubts->arena, place), sql_int(rows, 0), DOUBT_UNREAD};
    }
    return true;
}

bool doubts_start(Context *context)
{
    Doubts *doubts = context->catalog->doubts = g_new0(Doubts, 1);
    doubts->by_place = g_hash_table_new(g_str_hash, g_str_equal);
    if (!READING(context, read_marked(context, doubts)))
        return false;
    EACH (doubt, doubts->all)
        if (!g_hash_table_contains(doubts->by_place, doubt->place))
            g_hash_table_insert(doubts->by_place, (char *)doubt->place, doubt);
        else
            doubt->state = DOUBT_NONE;
    doubts->open = (int)g_hash_table_size(doubts->by_place);
    if (doubts->open)
        routine_start(context->catalog, "marks", look_at_all, 0);
    return true;
}

void doubts_free(Doubts *doubts)
{
    if (!doubts)
        return;
    g_hash_table_destroy(doubts->by_place);
    arena_release(&doubts->arena);
    g_free(doubts);
}

static bool find_unsettled(Context *context, const Doubt *doubt, bool *found)
{
    *found = sql_number(context, "SELECT 1 FROM retired_folders WHERE table_id = ? AND is_plain", doubt->table_id);
    return true;
}

bool table_require_current(Context *context, const Table *table)
{
    const Doubts *doubts = context->catalog->doubts;
    if (!g_atomic_int_get(&doubts->open) || !table->place)
        return true;
    Doubt *doubt = g_hash_table_lookup(doubts->by_place, plain_place(context->arena, table->place));
    bool is_unsettled;
    if (!doubt || state_of(doubt) == DOUBT_NONE)
        return true;
    if (!READING(context, find_unsettled(context, doubt, &is_unsettled)))
        return false;
    /* The routine keeps trying, so that no read waits again for a store that is down. */
    if (state_of(doubt) == DOUBT_UNREADABLE && !is_unsettled)
        return true;
    Error error = {0};
    DoubtState state = look(context->catalog, doubt, &error);
    if (state == DOUBT_BEHIND)
        return refuse_as_behind(context, text_concat(context->arena, table->database, ".", table->name), doubt->place);
    return state == DOUBT_NONE || !is_unsettled ||
           refuse(context, ERROR_IO,
                  "table %s.%s points at a hidden folder, and is not served until skep can tell that it still should: "
                  "%s",
                  table->database, table->name, error.message);
}

bool table_require_current_location(Context *context, const Table *table)
{
    return table->partition_keys.count || table_require_current(context, table);
}

void table_withhold_stale_location(const Context *context, Table *table)
{
    if (!g_atomic_int_get(&context->catalog->doubts->open))
        return;
    Context own = {.catalog = context->catalog, .arena = context->arena, .error = &(Error){0}};
    if (!table_require_current_location(&own, table))
        table->descriptor = descriptor_pointed_at(context->arena, table->descriptor, "");
}
