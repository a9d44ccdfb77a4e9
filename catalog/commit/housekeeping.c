/* Decides when the work that commits leave behind is done: at start-up, when it is due, and before a drop. */
#include "base/log.h"
#include "catalog/commit/journal.h"
#include "catalog/objects/tables.h"
#include "catalog/routines.h"
#include "catalog/writers.h"

enum {
    MAKE_WAY_SECONDS = 20,
    TURN_SECONDS = 2,
    SHORTEST_SLEEP_MILLISECONDS = 100,
    LONGEST_SLEEP_MILLISECONDS = 5000,
    DUE_AT_ONCE = 1000,
};

typedef struct {
    const char *database, *table, *slot;
} Chore;
typedef LIST(Chore) Chores;

static bool take_chores(Context *context, Query *rows, Chores *chores)
{
    while (sql_next(rows))
        *list_add(context->arena, chores) = (Chore){sql_text(rows, 0), sql_text(rows, 1), sql_text(rows, 2)};
    sql_close(rows);
    return true;
}

static int64_t in_seconds(int seconds)
{
    return g_get_monotonic_time() + seconds * G_TIME_SPAN_SECOND;
}

/* Without a slot, it only publishes. */
static bool do_chore(Context *context, const Chore *chore, int64_t time, int64_t deadline)
{
    const char *key = hold_key(context->arena, chore->database, chore->table);
    g_auto(Hold) hold = {.writes = {.items = &key, .count = 1}, .deadline = deadline};
    return hold_begin(context, &hold) && hold_write(context, &hold) &&
           commit_publish(context, chore->database, chore->table) &&
           (!chore->slot || slot_tidy(context, chore->database, chore->table, chore->slot, time));
}

static bool find_in_way(Context *context, const char *database, const char *table, const char *slot, Chores *chores)
{
    return take_chores(context,
                       sql(context,
                           "WITH chosen AS (SELECT id, database, name FROM tables WHERE database = ?1 AND name BETWEEN "
                           "?2 AND ?3) "
                           "SELECT database, name, partition FROM chosen JOIN publications ON table_id = chosen.id "
                           "WHERE partition BETWEEN ?4 AND ?5 UNION "
                           "SELECT database, name, partition FROM chosen JOIN retired_folders ON table_id = chosen.id "
                           "WHERE partition BETWEEN ?4 AND ?5",
                           text_lower(context->arena, database), table ? text_lower(context->arena, table) : "",
                           table ? text_lower(context->arena, table) : "\xff", slot ? slot : "", slot ? slot : "\xff"),
                       chores);
}

/* Staged files that somebody has deleted can never be published, and must not keep a table alive for ever. */
static bool give_up_lost_files(Context *context, const Chore *chore)
{
    Table *table;
    if (context->error->code != ERROR_NOT_FOUND)
        return false;
    log_error("given up, since the table is going away: %s", context->error->message);
    error_clear(context->error);
    return table_get(context, chore->database, chore->table, &table) && publications_abandon(context, table);
}

bool commit_make_way(Context *caller, const char *database, const char *table, const char *slot)
{
    if (caller->depth > 0 || !database)
        return true;
    Context *context = &(Context){.catalog = caller->catalog,
                                  .arena = caller->arena,
                                  .error = caller->error,
                                  .author = caller->author,
                                  .source = caller->source};
    Chores chores = {0};
    if (!READING(context, find_in_way(context, database, table, slot, &chores)))
        return false;
    EACH (chore, chores) {
        if (do_chore(context, chore, INT64_MAX, in_seconds(MAKE_WAY_SECONDS)) ||
            (!slot && give_up_lost_files(context, chore)))
            continue;
        if (context->error->code < ERROR_IO)
            context->error->code = ERROR_REFUSED;
        return false;
    }
    if (chores.count && !staging_sweep(context, NULL))
        error_clear(context->error);
    return true;
}

static bool find_names_in_way(Context *context, const char *database, const char *name, PartitionRefs refs,
                              Strings *names)
{
    Table *table;
    if (!sql_number(context, "SELECT 1 FROM publications UNION ALL SELECT 1 FROM retired_folders"))
        return true;
    if (!table_get(context, database, name, &table))
        return false;
    EACH (ref, refs) {
        const char *slot;
        if (!partition_resolve(context, table, *ref, &slot))
            error_clear(context->error);
        else if (commit_is_publishing(context, table, slot) || retired_list(context, table, slot).count)
            *list_add(context->arena, names) = slot;
    }
    return true;
}

bool commit_make_way_for(Context *context, const char *database, const char *table, PartitionRefs refs)
{
    Strings names = {0};
    if (context->depth == 0 && !READING(context, find_names_in_way(context, database, table, refs, &names)))
        return false;
    EACH (name, names)
        if (!commit_make_way(context, database, table, *name))
            return false;
    return true;
}

static bool find_unpublished(Context *context, Chores *chores)
{
    return take_chores(context,
                       sql(context, "SELECT database, name, NULL FROM tables WHERE id IN (SELECT table_id FROM "
                                    "publications)"),
                       chores);
}

static bool find_unpublished_folders(Context *context, Strings *places)
{
    g_autoptr(Query) rows = sql(context, "SELECT DISTINCT partition FROM publications WHERE table_id IS NULL");
    while (sql_next(rows))
        *list_add(context->arena, places) = sql_text(rows, 0);
    return true;
}

/* A folder that is busy is being published by its run. */
static void publish_folders(Context *context)
{
    Strings places = {0};
    if (!READING(context, find_unpublished_folders(context, &places)))
        return;
    EACH (place, places) {
        if (!commit_publish_folder(context, *place, (Hold){0}) && context->error->code != ERROR_RUNNING)
            log_warning("to be tried again: %s", context->error->message);
        error_clear(context->error);
    }
}

static bool find_due(Context *context, int64_t now, Chores *chores)
{
    return take_chores(context,
                       sql(context,
                           "SELECT database, name, partition FROM retired_folders JOIN tables ON id = table_id WHERE "
                           "due_time <= ? ORDER BY due_time LIMIT ?",
                           now, DUE_AT_ONCE),
                       chores);
}

static int64_t sleep_milliseconds(const Catalog *catalog)
{
    return CLAMP(catalog->grace_seconds * 100, SHORTEST_SLEEP_MILLISECONDS, LONGEST_SLEEP_MILLISECONDS);
}

/* So that a table which is busy or out of reach lets the others have their turn. */
static bool postpone(Context *context, const Chore *chore, int64_t now)
{
    sql_run(context,
            "UPDATE retired_folders SET due_time = ?1 WHERE due_time <= ?2 AND table_id = (SELECT id FROM tables WHERE "
            "database = ?3 AND name = ?4) AND (?5 IS NULL OR partition = ?5)",
            now_milliseconds() + 3 * sleep_milliseconds(context->catalog), now, chore->database, chore->table,
            chore->slot);
    return true;
}

static void do_chores(Catalog *catalog, Chores chores, int64_t now)
{
    Arena arena = {0};
    const Chore *busy = NULL;
    EACH (chore, chores) {
        Error error = {0};
        Context *context = &(Context){.catalog = catalog, .arena = &arena, .error = &error, .source = SETTLING_SOURCE};
        arena_reset(&arena);
        if (store_is_closing(catalog->store))
            break;
        if ((busy && text_equal(busy->database, chore->database) && text_equal(busy->table, chore->table)) ||
            do_chore(context, chore, now, in_seconds(TURN_SECONDS)))
            continue;
        Chore later = *chore;
        if (error.code == ERROR_RUNNING) {
            busy = chore;
            later.slot = NULL;
        } else {
            log_warning("table %s.%s, to be tried again: %s", chore->database, chore->table, error.message);
        }
        error_clear(&error);
        if (!TIDYING(context, postpone(context, &later, now)))
            log_warning("cannot postpone that: %s", error.message);
    }
    arena_release(&arena);
}

static void keep_house_once(Catalog *catalog, bool settles)
{
    Arena arena = {0};
    Error error = {0};
    Context *context = &(Context){.catalog = catalog, .arena = &arena, .error = &error};
    Chores chores = {0};
    int64_t now = now_milliseconds();
    publish_folders(context);
    if (READING(context, find_unpublished(context, &chores) && (!settles || find_due(context, now, &chores))))
        do_chores(catalog, chores, now);
    if (error.code || !staging_sweep(context, NULL))
        log_warning("clean-up after runs, to be tried again: %s", error.message);
    arena_release(&arena);
}

bool commit_recover(Context *context)
{
    if (!WRITING(context, sql_run(context, "UPDATE staging SET is_abandoned = 1 WHERE NOT is_abandoned") >= 0))
        return false;
    keep_house_once(context->catalog, false);
    return true;
}

static int64_t settle(Catalog *catalog)
{
    keep_house_once(catalog, true);
    return sleep_milliseconds(catalog);
}

void settler_start(Catalog *catalog)
{
    routine_start(catalog, "settler", settle, sleep_milliseconds(catalog));
}
