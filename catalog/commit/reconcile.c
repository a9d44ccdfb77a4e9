/* Brings an older catalog into line with a table's files.
 *
 * The journal is put right first, without the catalog ceasing to be behind. Only the last step writes a new mark. */
#include "catalog/commit/reconcile.h"

#include "base/log.h"
#include "catalog/commit/journal.h"
#include "catalog/commit/kept_output.h"
#include "catalog/commit/marks.h"
#include "catalog/objects/tables.h"
#include "catalog/partitions/discovery.h"
#include "catalog/partitions/former_homes.h"
#include "catalog/partitions/partition_cursor.h"
#include "schema/partition_name.h"

enum { PATIENCE_SECONDS = 20 };

/* One that an attempt wrote which the catalog does not know. */
typedef struct {
    const char *path, *slot, *step;
    int64_t size;
    bool rewritten;
} LostFile;

typedef struct {
    Context *context;
    Reconciliation *result;
    const char *place;
    Table *table; /* NULL if the catalog has none there */
    Mark mark;
    bool lost_addition; /* by the mark, whether or not its files are still there */
    Slots folders;      /* the plain one, and those of slots that point elsewhere */
    LIST(LostFile) lost;
    Strings changed; /* slots whose counts are out of date */
} Work;

static bool find_table_at(Work *work)
{
    work->table = marked_table(work->context, work->place);
    return true;
}

static bool find_subject(Work *work, const char *what)
{
    Context *context = work->context;
    const char *location, *dot = strchr(what, '.');
    if (strchr(what, '/')) {
        if (!location_normalise(context->arena, what, &location, context->error))
            return false;
    } else if (!dot) {
        return refuse(context, ERROR_INVALID_ARGUMENT, "'%s' is neither DB.TABLE nor a location", what);
    } else if (!table_get(context, arena_strndup(context->arena, what, (size_t)(dot - what)), dot + 1, &work->table) ||
               !table_plain_location(context, work->table, &location)) {
        return false;
    }
    work->result->place = work->place = place_of(context->arena, location);
    return place_require_listable(context->catalog->storage, work->place, context->error) &&
           (work->table || READING(context, find_table_at(work)));
}

static bool judge_mark(Work *work)
{
    work->result->was_behind = work->mark.step && !step_is_known(work->context, work->mark.step);
    work->lost_addition = work->mark.addition && !step_is_known(work->context, work->mark.addition);
    return true;
}

static bool find_folders(Work *work)
{
    Context *context = work->context;
    Strings names = {0};
    *list_add(context->arena, &work->folders) = (Slot){.place = work->place};
    if (work->table && work->table->partition_keys.count)
        names = sql_all_strings(partitions_elsewhere(context, work->table));
    else if (work->table)
        *list_add(context->arena, &names) = "";
    EACH (name, names) {
        Slot slot;
        if (!slot_get(context, work->table, *name, &slot))
            return false;
        if (place_require_listable(context->catalog->storage, slot.place, &(Error){0}) &&
            (!place_holds(work->place, slot.place) || strstr(slot.place, "/" HIDDEN_FOLDER "/")))
            *list_add(context->arena, &work->folders) = slot;
    }
    return true;
}

static bool find_lost_files(Work *work)
{
    Arena *arena = work->context->arena;
    EACH (folder, work->folders)
        EACH (file, folder->files) {
            const char *slash = strrchr(file->key, '/');
            LostFile lost = {.path = text_concat(arena, folder->place, file->key), .size = file->size};
            lost.step = step_of_file(arena, slash ? slash + 1 : file->key, &lost.rewritten);
            if (!lost.step || step_is_known(work->context, lost.step))
                continue;
            lost.slot =
                folder->name ? folder->name : arena_strndup(arena, file->key, slash ? (size_t)(slash - file->key) : 0);
            *list_add(arena, &work->lost) = lost;
            ++*(lost.rewritten ? &work->result->rewritten : &work->result->kept);
        }
    return true;
}

static bool check_choice(const Work *work, ReconcileChoice choice)
{
    Context *context = work->context;
    if (choice == RECONCILE_KEEP)
        return true;
    if (work->lost_addition && work->result->rewritten)
        return refuse(context, ERROR_REFUSED,
                      "runs that this catalog does not know added rows to '%s', and files there were then compacted or "
                      "replaced, so those rows cannot be told from the others. Use --keep. A job that merges or "
                      "replaces can then just run. One that appends waits until you have set its bookmark",
                      work->place);
    return choice == RECONCILE_REDO || !work->result->kept ||
           refuse(context, ERROR_REFUSED,
                  "runs that this catalog does not know added files to '%s', %lld in all, and their jobs will read the "
                  "same input again. Use --redo to set those files aside, so that each row is written once, or --keep",
                  work->place, (long long)work->result->kept);
}

/* The originals go last, so that repeating this after a failure finds them again. */
static bool set_aside(Work *work)
{
    Arena *arena = work->context->arena;
    Storage *storage = work->context->catalog->storage;
    const char *step = work->mark.step ? work->mark.step : "unmarked";
    const char *aside = arena_printf(arena, "%s" HIDDEN_FOLDER "/aside-%s/", work->place, step);
    LIST(ObjectCopy) copies = {0};
    Strings paths = {0};
    g_autoptr(GHashTable) targets = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (file, work->lost) {
        if (file->rewritten)
            continue;
        *list_add(arena, &paths) = file->path;
        char *to = text_concat(arena, aside, staging_slot_folder(file->slot), strrchr(file->path, '/'));
        if (g_hash_table_add(targets, to))
            *list_add(arena, &copies) = (ObjectCopy){file->path, to, .size = file->size, .is_immutable = true};
    }
    work->result->aside = paths.count ? aside : NULL;
    work->result->set_aside = (int64_t)copies.count;
    work->result->kept = 0;
    return objects_copy(storage, copies.items, copies.count, work->context->error) &&
           objects_delete(storage, paths, work->context->error);
}

/* It was, if the plain folder has all that the hidden one still holds, and nothing else of what it held before. */
static bool was_settled(const Retired *plain, SlotFiles present, SlotFiles hidden)
{
    EACH (file, hidden)
        if (!slot_files_find(present, file->key))
            return false;
    EACH (file, plain->recorded) {
        const SlotFile *found = slot_files_find(present, file->key);
        if (found && slot_file_matches(file, found) && !slot_files_find(hidden, file->key))
            return false;
    }
    return true;
}

static bool follow_settling(Work *work, Retired *plain)
{
    Context *context = work->context;
    Slot slot;
    SlotFiles present;
    Successions successions = {0};
    if (!slot_get(context, work->table, plain->slot, &slot))
        return false;
    if (!text_equal(slot.place, plain->away))
        return true;
    if (!folder_list_files(context, plain->place, &present) || !folder_list_files(context, slot.place, &slot.files))
        return false;
    if (was_settled(plain, present, slot.files)) {
        work->result->repointed++;
        return successions_of_copies(context, slot.files, NULL, present, &successions) &&
               ATOMICALLY(context, slot_point_back(context, work->table, &slot, plain, successions, present));
    }
    /* Whatever has gone from the plain folder, this catalog cannot vouch for having deleted it. */
    plain->begun = false;
    return WRITING(context, retired_put(context, work->table, plain));
}

static bool read_retired(Work *work, RetiredList *list)
{
    *list = retired_list(work->context, work->table, NULL);
    return true;
}

static bool follow_settlings(Work *work)
{
    RetiredList list = {0};
    if (work->table && !READING(work->context, read_retired(work, &list)))
        return false;
    EACH (retired, list)
        if (retired->away && !follow_settling(work, retired))
            return false;
    return true;
}

typedef struct {
    int64_t id;
    Publication *publication;
} Promise;
typedef LIST(Promise) Promises;

static bool read_promises(Work *work, Promises *promises)
{
    const char *hidden = text_concat(work->context->arena, work->place, HIDDEN_FOLDER "/");
    g_autoptr(Query) rows = sql(work->context, "SELECT id, record FROM publications");
    while (sql_next(rows)) {
        Publication *publication = publication_of_row(rows, 1);
        if (publication->from && place_holds(hidden, publication->from) && publication->files.count)
            *list_add(work->context->arena, promises) = (Promise){sql_int(rows, 0), publication};
    }
    return true;
}

/* Staged files are deleted only once they have been published. */
static bool follow_publications(Work *work)
{
    Context *context = work->context;
    Promises promises = {0};
    if (!READING(context, read_promises(work, &promises)))
        return false;
    EACH (promise, promises) {
        SlotFiles staged;
        if (!folder_list_files(context, promise->publication->from, &staged))
            return false;
        if (!slot_files_missing(promise->publication->files, staged))
            continue;
        *list_add(context->arena, &work->changed) = promise->publication->slot;
        if (!WRITING(context, sql_run(context, "DELETE FROM publications WHERE id = ?", promise->id) >= 0))
            return false;
    }
    return true;
}

/* Registers a partition that is missing. Row counts are no longer known. */
static bool recount(const Work *work, const char *name)
{
    Context *context = work->context;
    const Table *table = work->table;
    Strings values;
    Slot slot;
    if (!table->partition_keys.count)
        name = "";
    else if (!partition_name_values(context->arena, table->partition_keys, name, &values))
        return true;
    return slot_get(context, table, name, &slot) && folder_list_files(context, slot.place, &slot.files) &&
           (!slot.files.count || ATOMICALLY(context, slot_update(context, table->database, table->name, &slot,
                                                                 (SlotUpdate){.files = slot.files})));
}

static bool recount_changed(Work *work)
{
    EACH (file, work->lost)
        if (file->rewritten || !work->result->aside)
            *list_add(work->context->arena, &work->changed) = file->slot;
    strings_sort_unique(&work->changed);
    EACH (name, work->changed)
        if (work->table && !recount(work, *name))
            return false;
    return true;
}

/* An attempt that is on record as never committed may have committed since, and its folder have been live. */
static bool accept_steps(Work *work)
{
    Context *context = work->context;
    EACH (file, work->lost)
        sql_run(context, "INSERT OR IGNORE INTO accepted_steps VALUES (?)", file->step);
    if (work->mark.addition)
        sql_run(context, "INSERT OR IGNORE INTO accepted_steps VALUES (?)", work->mark.addition);
    if (work->result->kept || (work->lost_addition && work->result->rewritten))
        kept_output_record(context, work->place);
    sql_run(context, "DELETE FROM staging WHERE spared IS NULL AND instr(place, ?) = 1",
            text_concat(context->arena, work->place, HIDDEN_FOLDER "/"));
    return true;
}

typedef struct {
    Arena *arena;
    Strings attempts;
} HiddenListing;

static bool note_attempt(void *data, const ObjectInfo *object, Error *error)
{
    (void)error;
    HiddenListing *listing = data;
    const char *attempt = arena_strndup(listing->arena, object->key, strcspn(object->key, "/"));
    if (g_uuid_string_is_valid(attempt))
        *list_add(listing->arena, &listing->attempts) = attempt;
    return true;
}

static bool pick_strays(Work *work, const char *hidden, Strings attempts)
{
    Context *context = work->context;
    EACH (attempt, attempts) {
        const char *place = text_concat(context->arena, hidden, *attempt, "/");
        if (!sql_number(context,
                        "SELECT 1 FROM partitions WHERE place >= ?1 AND place < ?2 UNION ALL "
                        "SELECT 1 FROM tables WHERE place >= ?1 AND place < ?2 UNION ALL "
                        "SELECT 1 FROM staging WHERE place = ?1 UNION ALL "
                        "SELECT 1 FROM retired_folders WHERE place >= ?1 AND place < ?2",
                        place, text_concat(context->arena, place, "\xff")))
            *list_add(context->arena, &work->result->strays) = place;
    }
    return true;
}

static bool find_strays(Work *work)
{
    Context *context = work->context;
    HiddenListing listing = {.arena = context->arena};
    const char *hidden = text_concat(context->arena, work->place, HIDDEN_FOLDER "/");
    if (!objects_list(context->catalog->storage, hidden, LIST_RECURSIVE, note_attempt, &listing, context->error))
        return error_forgive_missing(context->error);
    strings_sort_unique(&listing.attempts);
    return READING(context, pick_strays(work, hidden, listing.attempts));
}

bool reconcile(Context *context, const char *what, ReconcileChoice choice, Reconciliation *result)
{
    Work work = {.context = context, .result = result};
    *result = (Reconciliation){0};
    if (!find_subject(&work, what))
        return false;
    const char *key = work.table ? hold_key(context->arena, work.table->database, work.table->name) : work.place;
    g_auto(Hold) hold = {.writes = {.items = &key, .count = 1},
                         .deadline = g_get_monotonic_time() + PATIENCE_SECONDS * G_TIME_SPAN_SECOND};
    if (!hold_begin(context, &hold) || !hold_write(context, &hold) || !mark_read(context, work.place, &work.mark) ||
        !READING(context, judge_mark(&work)) ||
        (!work.mark.step && work.table && !hidden_folder_has_gone(context, work.table->id, &result->was_behind)))
        return false;
    if (!result->was_behind)
        return true;
    if (!READING(context, find_folders(&work)) || !slots_list(context, work.folders) ||
        !READING(context, find_lost_files(&work)) || !check_choice(&work, choice) ||
        (choice == RECONCILE_REDO && !set_aside(&work)) || !follow_settlings(&work) ||
        (work.table && !table_get(context, work.table->database, work.table->name, &work.table)) ||
        !follow_publications(&work) || !recount_changed(&work) || !WRITING(context, accept_steps(&work)) ||
        !find_strays(&work) || !mark_write(context, work.place, work.mark.addition))
        return false;
    log_info("reconciled with the files in '%s'", work.place);
    return true;
}
