/* Copies committed files to where their slots point, and registers them. Any of it may be repeated after a crash. */
#include "catalog/commit/journal.h"
#include "catalog/commit/marks.h"
#include "catalog/objects/tables.h"
#include "storage/objects.h"

enum { MOST_TRIES = 3 };

typedef struct {
    int64_t id;
    Publication *publication;
    Slot slot;
} Pending;
typedef LIST(Pending) PendingList;

static bool find_pending(Context *context, const char *database, const char *name, PendingList *list)
{
    Table *table;
    if (!table_get(context, database, name, &table))
        return error_forgive_missing(context->error);
    g_autoptr(Query) rows =
        sql(context, "SELECT id, record FROM publications WHERE table_id = ? ORDER BY id", table->id);
    while (sql_next(rows)) {
        Pending *pending = list_add(context->arena, list);
        *pending = (Pending){.id = sql_int(rows, 0), .publication = publication_of_row(rows, 1)};
        if (!pending->publication->slot || !slot_get(context, table, pending->publication->slot, &pending->slot))
            return false;
    }
    return true;
}

/* Another writer's file that has changed or gone since it was recorded is no longer the one that was promised. */
static bool copy_foreign(Context *context, const ObjectCopy *copy)
{
    Error *error = context->error;
    if (objects_copy(context->catalog->storage, copy, 1, error))
        return true;
    if (error->code == ERROR_CONFLICT)
        error_clear(error);
    return error->code == ERROR_NONE || error_forgive_missing(error);
}

/* A catalog that was copied during a publication comes back with it pending, and with the staged files gone. */
static bool were_copied(Context *context, const ObjectCopy *copies, size_t count)
{
    Error error = {0};
    ObjectInfo info;
    if (context->error->code != ERROR_NOT_FOUND)
        return false;
    for (size_t i = 0; i < count; i++)
        if (!object_stat(context->catalog->storage, context->arena, copies[i].to, &info, &error))
            return false;
    error_clear(context->error);
    return true;
}

static bool copy_files(Context *context, PendingList list)
{
    Arena *arena = context->arena;
    LIST(ObjectCopy) copies = {0};
    const Publication *last = list.count ? list.items[list.count - 1].publication : NULL;
    if (last && !mark_renew(context, last->from, last->keys.count ? last->keys.items[0] : NULL))
        return false;
    EACH (pending, list) {
        const Publication *publication = pending->publication;
        if (!pending->slot.place)
            return refuse(context, ERROR_REFUSED, "partition '%s' has lost its location", publication->slot);
        for (size_t i = 0; i < publication->files.count; i++) {
            const SlotFile *file = &publication->files.items[i];
            ObjectCopy copy =
                slot_file_copy(arena, file, publication->from, pending->slot.place, publication->keys.items[i]);
            if (!file->etag)
                *list_add(arena, &copies) = copy;
            else if (!copy_foreign(context, &copy))
                return false;
        }
    }
    return objects_copy(context->catalog->storage, copies.items, copies.count, context->error) ||
           were_copied(context, copies.items, copies.count);
}

static bool forget_pending(Context *context, PendingList list)
{
    EACH (pending, list)
        sql_run(context, "DELETE FROM publications WHERE id = ?", pending->id);
    return true;
}

static bool register_files(Context *context, const char *database, const char *table, PendingList list)
{
    EACH (pending, list) {
        SlotUpdate update = {.adds = true, .files = pending->publication->files, .rows = pending->publication->rows};
        if (!slot_update(context, database, table, &pending->slot, update))
            return false;
    }
    return forget_pending(context, list);
}

static bool publish_once(Context *context, const char *database, const char *table)
{
    PendingList list = {0};
    return READING(context, find_pending(context, database, table, &list)) &&
           (!list.count ||
            (copy_files(context, list) && ATOMICALLY(context, register_files(context, database, table, list))));
}

/* A conflict means that a slot was moved meanwhile, and the files must follow it. */
bool commit_publish(Context *context, const char *database, const char *table)
{
    for (int tries = 1; !publish_once(context, database, table); tries++) {
        if (context->error->code != ERROR_CONFLICT || tries == MOST_TRIES) {
            error_prefix(context->error, "committed output is not yet published to table %s.%s: ", database, table);
            return false;
        }
        error_clear(context->error);
    }
    return true;
}

bool commit_catch_up(Context *context, const char *database, const char *table, Hold patience)
{
    PendingList list = {0};
    const char *key = hold_key(context->arena, database, table);
    g_auto(Hold) hold = {.writes = {.items = &key, .count = 1},
                         .may_wait = patience.may_wait,
                         .data = patience.data,
                         .deadline = patience.deadline};
    return READING(context, find_pending(context, database, table, &list)) &&
           (!list.count ||
            (hold_begin(context, &hold) && hold_write(context, &hold) && commit_publish(context, database, table)));
}

static bool find_pending_in_folder(Context *context, const char *place, PendingList *list)
{
    g_autoptr(Query) rows =
        sql(context, "SELECT id, record FROM publications WHERE table_id IS NULL AND partition = ?", place);
    while (sql_next(rows))
        *list_add(context->arena, list) = (Pending){sql_int(rows, 0), publication_of_row(rows, 1), {.place = place}};
    return true;
}

bool commit_publish_folder(Context *context, const char *place, Hold patience)
{
    PendingList list = {0};
    g_auto(Hold) hold = patience;
    hold.writes = (Strings){.items = &place, .count = 1};
    if (hold_begin(context, &hold) && hold_write(context, &hold) &&
        READING(context, find_pending_in_folder(context, place, &list)) && copy_files(context, list) &&
        WRITING(context, forget_pending(context, list)))
        return true;
    error_prefix(context->error, "committed output is not yet published to '%s': ", place);
    return false;
}

bool publications_abandon(Context *context, const Table *table)
{
    return WRITING(context, sql_run(context, "DELETE FROM publications WHERE table_id = ?", table->id) >= 0);
}
