/* The commit point: one transaction, after which a run's output is certain to appear. */
#include "base/log.h"
#include "catalog/commit/journal.h"
#include "catalog/commit/marks.h"
#include "catalog/folders/claims.h"
#include "catalog/folders/folder_backlog.h"
#include "catalog/objects/databases.h"
#include "catalog/objects/table_rows.h"
#include "catalog/objects/tables.h"
#include "catalog/partitions/discovery.h"
#include "catalog/runs/runs.h"

/* A table that is laid over the whole warehouse has no claim on the default folders in it. */
static bool find_home(Context *context, const Table *table, const char **home)
{
    Database *database;
    if (!database_get(context, table->database, &database))
        return false;
    *home = place_of(context->arena, table_default_location(context, database, table->name));
    return true;
}

static bool require_unclaimed(Context *context, const Table *table, const char *slot, const char *place,
                              const char *home)
{
    Claims claims;
    ClaimQuery query = {.place = place, .home = home, .table_id = table->id, .partition = *slot ? slot : NULL};
    if (!claims_find(context, &query, &claims))
        return false;
    return (!claims.whole && !claims.places.count) ||
           refuse(context, ERROR_REFUSED,
                  "cannot write table %s.%s at '%s': another table, partition or database has files there",
                  table->database, table->name, place);
}

static bool check_change(Context *context, const Table *table, const SlotChange *change, const char *home)
{
    const char *place = change->slot.place, *table_place = place_of(context->arena, table_location(table));
    if (!place_require_listable(context->catalog->storage, place, context->error) ||
        !folder_backlog_require_clear_at(context, place, FOLDER_CHANGED))
        return false;
    if (place_is_local(place) != place_is_local(table_place))
        return refuse(context, ERROR_UNSUPPORTED, "partition %s lies on another kind of store than its table, %s.%s",
                      change->slot.name, table->database, table->name);
    if (!change->replaces)
        return true;
    if (*change->slot.name && place_holds(place, table_place))
        return refuse(context, ERROR_REFUSED, "partition %s of table %s.%s has no folder of its own to replace",
                      change->slot.name, table->database, table->name);
    return storage_require(context->catalog->storage, place, "replace the files in", context->error) &&
           require_unclaimed(context, table, change->slot.name, place, home);
}

bool commit_check(Context *context, const TableCommit *commit)
{
    const Table *table = commit->table;
    const char *place = place_of(context->arena, table_location(table)), *home;
    if (!place_require_listable(context->catalog->storage, place, context->error) ||
        !find_home(context, table, &home) || (!table->id && !require_unclaimed(context, table, "", place, home)))
        return false;
    EACH (change, commit->changes)
        if (!check_change(context, table, change, home))
            return false;
    return true;
}

static bool store_table(Context *context, const TableCommit *commit)
{
    Table *table = commit->table, *stored;
    if (!table->id) {
        if (table_create(context, table, NULL))
            return true;
        if (context->error->code == ERROR_EXISTS)
            context->error->code = ERROR_CONFLICT;
        return false;
    }
    if (!table_get(context, table->database, table->name, &stored))
        return false;
    if (stored->id != table->id || !text_equal(table_location(stored), table_location(table)) ||
        (commit->evolves ? stored->version != table->version : !table_schemas_match(stored, table)))
        return refuse(context, ERROR_CONFLICT, "another writer has changed table %s.%s", table->database, table->name);
    return !commit->evolves || table_alter(context, table->database, table->name, table, (AlterTableOptions){0});
}

/* A slot has at most one plain folder on record, which it is to return to however often it is replaced meanwhile. */
static void retire(Context *context, const Table *table, const Slot *slot, const char *hidden)
{
    RetiredList earlier = retired_list(context, table, slot->name);
    Retired left = retired_of(context, slot), *plain = earlier.count && earlier.items->away ? earlier.items : NULL;
    if (plain && text_equal(plain->away, slot->place)) {
        plain->away = hidden;
        retired_put(context, table, plain);
    } else {
        if (plain)
            retired_delete(context, table, plain);
        left.away = hidden;
    }
    retired_put(context, table, &left);
}

static bool repoint(Context *context, const TableCommit *commit, const SlotChange *change, const char *hidden)
{
    const Table *table = commit->table;
    const Slot *slot = &change->slot;
    SlotUpdate update = {.location =
                             location_join(context->arena, commit->staging.location, staging_slot_folder(slot->name)),
                         .keeps_rows = change->keeps_rows,
                         .files = change->staged,
                         .rows = change->rows};
    if (!slot_update(context, table->database, table->name, slot, update))
        return false;
    retire(context, table, slot, hidden);
    return bookmarks_inherit(context, table, slot->name, change->successions);
}

static void promise(Context *context, const TableCommit *commit, const SlotChange *change, const char *staged)
{
    Publication publication = {.slot = change->slot.name,
                               .from = change->keys.count ? commit->staging.place : staged,
                               .files = change->staged,
                               .keys = change->keys,
                               .rows = change->rows};
    if (!change->keys.count)
        EACH (file, change->staged)
            *list_add(context->arena, &publication.keys) = file->key;
    publication_insert(context, commit->table, commit->staging.place, &publication);
}

static bool commit_table(Context *context, const TableCommit *commit)
{
    Strings kept = {0};
    if (!store_table(context, commit))
        return false;
    sql_run(context, "INSERT OR IGNORE INTO marked_tables VALUES (?)", commit->table->id);
    EACH (change, commit->changes) {
        const char *staged = staging_slot_place(context->arena, &commit->staging, change->slot.name);
        if (!change->replaces)
            promise(context, commit, change, staged);
        else if (repoint(context, commit, change, staged))
            *list_add(context->arena, &kept) = staged;
        else
            return false;
    }
    return !commit->changes.count || staging_claim(context, &commit->staging, kept, kept.count < commit->changes.count);
}

static bool commit_all(Context *context, TableCommit *commits, size_t count, const BookmarkStep *step)
{
    for (size_t i = 0; i < count; i++)
        if (!commit_table(context, &commits[i]))
            return false;
    if (step && step->run_goes_on)
        run_row_note_interim_commit(context, step->run);
    for (size_t i = 0; step && !step->run_goes_on && i < count; i++)
        run_row_note_commit(context, step->run, commits[i].table->id);
    return !step || bookmarks_advance(context, step);
}

/* A replacement is visible with its commit, which has happened whatever the store says. Settling marks it again. */
static void mark_replacements(const Context *caller, const TableCommit *commit)
{
    Error error = {0};
    Context *context = &(Context){.catalog = caller->catalog, .arena = caller->arena, .error = &error};
    bool replaces = false;
    EACH (change, commit->changes)
        replaces |= change->replaces;
    if (replaces && !mark_renew(context, commit->staging.place, NULL))
        log_warning("the table's mark is left for later: %s", error.message);
}

bool commit_tables(Context *context, TableCommit *commits, size_t count, const BookmarkStep *step)
{
    if (!ATOMICALLY(context, commit_all(context, commits, count, step)))
        return false;
    for (size_t i = 0; !context->depth && i < count; i++)
        mark_replacements(context, &commits[i]);
    return true;
}

bool commit_folder(Context *context, const FolderCommit *commit)
{
    const Staging *staging = &commit->staging;
    Publication publication = {
        .slot = commit->place, .from = staging->place, .files = commit->staged, .keys = commit->keys};
    return publication_insert(context, NULL, staging->place, &publication) &&
           staging_claim(context, staging, (Strings){0}, true);
}
