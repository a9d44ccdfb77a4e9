/* Settles slots back into their plain folders, and sweeps the hidden folders that they have left. */
#include "base/log.h"
#include "catalog/commit/journal.h"
#include "catalog/commit/marks.h"
#include "catalog/objects/tables.h"
#include "storage/objects.h"

#include <limits.h>

enum { STALLED_LOOK_MILLISECONDS = 60000 };

typedef struct {
    Table *table;
    Slot slot;
    Retired *retired;
    /* What the retired folder holds now. */
    SlotFiles present, doomed, strays;
} Tidying;

static bool look(Context *context, Tidying *work)
{
    const Retired *retired = work->retired;
    if (!folder_list_files(context, retired->place, &work->present))
        return false;
    EACH (file, work->present) {
        const SlotFile *recorded = slot_files_find(retired->recorded, file->key);
        bool is_doomed = (recorded && slot_file_matches(recorded, file)) || slot_files_find(retired->copies, file->key);
        *list_add(context->arena, is_doomed ? &work->doomed : &work->strays) = *file;
    }
    return true;
}

/* A recorded file that has gone suggests that somebody overwrote the folder. Adding to theirs could double rows. */
static const SlotFile *find_vanished(const Tidying *work)
{
    return work->retired->begun ? NULL : slot_files_missing(work->retired->recorded, work->present);
}

static bool stall(Context *context, const Tidying *work, const char *place, const char *key)
{
    Retired *retired = work->retired;
    bool is_news = !retired->stalled;
    retired->stalled = true;
    retired->due_time =
        now_milliseconds() + MIN(context->catalog->grace_seconds * 1000 + 1000, STALLED_LOOK_MILLISECONDS);
    /* The remedy that the log gives works only once this is on record. */
    if (!WRITING(context, retired_put(context, work->table, retired)))
        return false;
    if (is_news)
        log_error("table %s.%s: '%s%s' was deleted or changed by another writer, so every file is left as it is, and "
                  "the catalog goes on pointing at '%s'. To take what '%s' holds instead, set the location to it",
                  work->table->database, work->table->name, place, key, work->slot.location, retired->location);
    return true;
}

static bool forget(Context *context, const Tidying *work)
{
    return WRITING(context, retired_delete(context, work->table, work->retired));
}

/* On local disk Hadoop keeps a checksum beside each file, by which it would refuse a later file of that name. */
static void add_path(Arena *arena, Strings *paths, const char *place, const char *key)
{
    if (place_is_local(place) && !is_own_file(key) && !strchr(key, '/') && strlen(key) + sizeof ".crc" <= NAME_MAX)
        *list_add(arena, paths) = text_concat(arena, place, ".", key, ".crc");
    *list_add(arena, paths) = text_concat(arena, place, key);
}

static bool delete_doomed(Context *context, const Tidying *work)
{
    Strings paths = {0};
    EACH (file, work->doomed)
        add_path(context->arena, &paths, work->retired->place, file->key);
    if (!work->retired->away)
        add_path(context->arena, &paths, work->retired->place, "_SUCCESS");
    return objects_delete(context->catalog->storage, paths, context->error);
}

/* A file keeps its name, unless another file has it. */
static const char *free_key(Arena *arena, const char *key, SlotFiles taken)
{
    const char *slash = strrchr(key, '/');
    return slot_files_find(taken, key) ? text_concat(arena, own_file_prefix(arena), slash ? slash + 1 : key) : key;
}

bool slot_point_back(Context *context, const Table *table, const Slot *slot, const Retired *plain,
                     Successions successions, SlotFiles settled)
{
    Retired hidden = retired_of(context, slot);
    SlotUpdate update = {
        .location = plain->location, .keeps_rows = settled.count == slot->files.count, .files = settled};
    return retired_delete(context, table, plain) && retired_put(context, table, &hidden) &&
           slot_update(context, table->database, table->name, slot, update) &&
           bookmarks_inherit(context, table, slot->name, successions);
}

static bool settle(Context *context, Tidying *work)
{
    Arena *arena = context->arena;
    Retired *plain = work->retired;
    if (!text_equal(work->slot.place, plain->away))
        return forget(context, work);
    if (!look(context, work) || !slots_list(context, (Slots){.items = &work->slot, .count = 1}))
        return false;
    /* Whoever overwrites a table by path deletes its old files and its hidden ones alike. */
    if (!work->slot.files.count && !work->doomed.count)
        return ATOMICALLY(context,
                          slot_point_back(context, work->table, &work->slot, plain, (Successions){0}, work->present));
    if (find_vanished(work))
        return stall(context, work, work->retired->place, find_vanished(work)->key);
    /* With the hidden folder gone, the plain one has the only rows that are left. */
    if (!work->slot.files.count)
        return stall(context, work, plain->away, "");
    Strings keys = {0};
    LIST(ObjectCopy) copies = {0};
    SlotFiles planned = {0}, settled;
    EACH (file, work->slot.files) {
        const char *key = *list_add(arena, &keys) = free_key(arena, file->key, work->strays);
        *list_add(arena, &copies) = slot_file_copy(arena, file, plain->away, plain->place, key);
        list_add(arena, &planned)->key = key;
    }
    /* S3 may yet carry out a copy that an earlier try gave up on. Other writers' keys are theirs to use again. */
    EACH (copy, plain->copies)
        if (is_own_file(copy->key) && !slot_files_find(work->slot.files, copy->key))
            *list_add(arena, &planned) = *copy;
    slot_files_sort(planned);
    plain->recorded = work->doomed;
    plain->copies = planned;
    plain->begun = true;
    plain->stalled = false;
    Successions successions = {0};
    return WRITING(context, retired_put(context, work->table, plain)) && mark_renew(context, plain->away, NULL) &&
           delete_doomed(context, work) &&
           objects_copy(context->catalog->storage, copies.items, copies.count, context->error) &&
           folder_list_files(context, plain->place, &settled) &&
           successions_of_copies(context, work->slot.files, &keys, settled, &successions) &&
           ATOMICALLY(context, slot_point_back(context, work->table, &work->slot, plain, successions, settled)) &&
           mark_renew(context, plain->away, NULL);
}

/* From here on they are recorded files, which the next look deletes. */
static bool carry_strays(Context *context, Tidying *work)
{
    Publication publication = {.slot = work->slot.name, .from = work->retired->place, .files = work->strays};
    if (!slots_list(context, (Slots){.items = &work->slot, .count = 1}))
        return false;
    EACH (file, work->strays)
        *list_add(context->arena, &publication.keys) = free_key(context->arena, file->key, work->slot.files);
    work->retired->recorded = work->present;
    return WRITING(context, retired_put(context, work->table, work->retired) &&
                                publication_insert(context, work->table, NULL, &publication)) &&
           commit_publish(context, work->table->database, work->table->name);
}

static bool sweep(Context *context, Tidying *work)
{
    Retired *hidden = work->retired;
    if (text_equal(work->slot.place, hidden->place))
        return forget(context, work);
    if (!look(context, work))
        return false;
    bool has_owner = work->slot.partition || !*work->slot.name;
    if (work->strays.count && has_owner) {
        if (find_vanished(work))
            return stall(context, work, work->retired->place, find_vanished(work)->key);
        if (!carry_strays(context, work))
            return false;
        *work = (Tidying){.table = work->table, .slot = work->slot, .retired = hidden};
        if (!look(context, work))
            return false;
    }
    hidden->begun = true;
    if (!WRITING(context, retired_put(context, work->table, hidden)) || !delete_doomed(context, work))
        return false;
    /* Files that arrived even now are left for the next turn. */
    return (work->strays.count && has_owner) || (mark_clear_drafts(context, hidden->place) &&
                                                 hidden_folder_prune(context, hidden->place) && forget(context, work));
}

static bool read_retired(Context *context, const char *database, const char *name, const char *slot, Tidying *work,
                         RetiredList *list)
{
    if (!table_get(context, database, name, &work->table) || !slot_get(context, work->table, slot, &work->slot))
        return false;
    *list = retired_list(context, work->table, slot);
    return true;
}

bool slot_tidy(Context *context, const char *database, const char *table, const char *slot, int64_t time)
{
    /* Settling retires a hidden folder, so the slot is read anew for the sweep. */
    for (int sweeps = 0; sweeps <= 1; sweeps++) {
        Tidying base = {0};
        RetiredList list = {0};
        if (!READING(context, read_retired(context, database, table, slot, &base, &list)))
            return false;
        EACH (retired, list) {
            Tidying work = {.table = base.table, .slot = base.slot, .retired = retired};
            if (retired->due_time <= time && sweeps == (retired->away == NULL) &&
                !(table_require_known(context, work.table) && (sweeps ? sweep : settle)(context, &work)))
                return false;
        }
    }
    return true;
}
