/* Names steps, and reads and writes the marks in tables' folders. */
#include "catalog/commit/marks.h"

#include "catalog/commit/journal.h"
#include "catalog/objects/table_rows.h"
#include "catalog/partitions/discovery.h"

#include <inttypes.h>

/* A step is this, its era and its number. Names that are random throughout are from before there were steps. */
#define STEP_START "5ce90001"
#define MARK_KEY HIDDEN_FOLDER "/mark"
#define OWNER_START "\ncatalog "
enum { ERA_AT = 8, ERA_DIGITS = 14, NUMBER_AT = 22, STEP_DIGITS = 32, LONGEST_MARK = 256 };

void era_release(Era *era)
{
    g_clear_pointer(&era->known_places, g_hash_table_destroy);
}

const char *step_take(Context *context)
{
    int64_t *era = &context->catalog->era.id;
    while (!*era)
        *era = (int64_t)(g_random_int() >> 8) << 32 | g_random_int();
    sql_run(context, "INSERT INTO eras VALUES (?, 1) ON CONFLICT DO UPDATE SET steps = steps + 1", *era);
    int64_t number = sql_number(context, "SELECT steps FROM eras WHERE id = ?", *era);
    return arena_printf(context->arena, STEP_START "%014" PRIx64 "%010" PRIx64, *era, number);
}

static bool starts_with_step(const char *text)
{
    return text_starts_with(text, STEP_START) && strspn(text, "0123456789abcdef") == STEP_DIGITS;
}

bool step_is_known(Context *context, const char *step)
{
    int64_t era = g_ascii_strtoll(arena_strndup(context->arena, step + ERA_AT, ERA_DIGITS), NULL, 16);
    return sql_number(context,
                      "SELECT EXISTS (SELECT 1 FROM accepted_steps WHERE step = ?) OR "
                      "(EXISTS (SELECT 1 FROM eras WHERE id = ? AND steps >= ?) AND "
                      "NOT EXISTS (SELECT 1 FROM staging WHERE spared IS NULL AND instr(place, ?)))",
                      step, era, g_ascii_strtoll(step + NUMBER_AT, NULL, 16), step_folder(context->arena, step));
}

const char *step_folder(Arena *arena, const char *step)
{
    return arena_printf(arena, "%.8s-%.4s-%.4s-%.4s-%s", step, step + 8, step + 12, step + 16, step + 20);
}

const char *step_file_prefix(Arena *arena, const char *step)
{
    return text_concat(arena, OWN_FILE_START, step, "-");
}

const char *step_of_file(Arena *arena, const char *name, bool *rewritten)
{
    if (!text_starts_with(name, OWN_FILE_START) || !starts_with_step(name += strlen(OWN_FILE_START)))
        return NULL;
    if (rewritten)
        *rewritten = text_starts_with(name + STEP_DIGITS, "-" REWRITTEN_TAG);
    return arena_strndup(arena, name, STEP_DIGITS);
}

const char *plain_place(Arena *arena, const char *place)
{
    const char *hidden = g_strrstr(place, "/" HIDDEN_FOLDER "/");
    return hidden ? arena_strndup(arena, place, (size_t)(hidden - place) + 1) : place;
}

static const char *mark_path(Arena *arena, const char *place)
{
    return text_concat(arena, plain_place(arena, place), MARK_KEY);
}

/* Without the right to list the whole bucket, S3 calls a missing object forbidden. */
static bool is_missing(Context *context, const ObjectRead *read)
{
    Error error = {0};
    ObjectInfo info;
    return read->failure == ERROR_NOT_FOUND ||
           (!object_stat(context->catalog->storage, context->arena, read->path, &info, &error) &&
            error.code == ERROR_NOT_FOUND);
}

bool mark_read(Context *context, const char *place, Mark *mark)
{
    Arena *arena = context->arena;
    *mark = (Mark){0};
    if (!place || !(place_is_s3(place) || (place_is_local(place) && storage_permits(context->catalog->storage, place))))
        return true;
    ObjectRead read = {.path = mark_path(arena, place), .length = LONGEST_MARK};
    if (!objects_read(context->catalog->storage, arena, &read, 1, context->error))
        return false;
    if (read.failure)
        return is_missing(context, &read) || refuse(context, read.failure, "%s", read.message);
    /* One that makes no sense is a step that nobody took. */
    const char *text = read.data.data;
    mark->step =
        starts_with_step(text) ? arena_strndup(arena, text, STEP_DIGITS) : STEP_START "000000000000000000000000";
    if (read.data.size > STEP_DIGITS && starts_with_step(text + STEP_DIGITS + 1))
        mark->addition = arena_strndup(arena, text + STEP_DIGITS + 1, STEP_DIGITS);
    const char *owner = strstr(text, OWNER_START), *uuid = context->catalog->uuid;
    mark->is_foreign = owner && !text_starts_with(owner, text_concat(arena, OWNER_START, uuid, "\n"));
    return true;
}

Table *marked_table(Context *context, const char *place)
{
    g_autoptr(Query) row = sql(context,
                               "SELECT id, definition FROM tables WHERE place = ?1 OR id IN (SELECT table_id FROM "
                               "retired_folders WHERE partition = '' AND place = ?1) ORDER BY id",
                               place);
    return sql_next(row) ? table_of_row(row) : NULL;
}

const char *marked_table_name(Context *context, const char *place)
{
    const Table *table = marked_table(context, place);
    return table ? text_concat(context->arena, table->database, ".", table->name) : NULL;
}

bool refuse_as_behind(Context *context, const char *table, const char *place)
{
    return refuse(context, ERROR_REFUSED,
                  "%s %s has files that this catalog does not know of, as happens when an older catalog is restored. "
                  "Going on could double or lose rows: restore a newer one, or run `skep reconcile %s`",
                  table ? "table" : "folder", table ? table : place, table ? table : place);
}

static bool refuse_named(Context *context, const char *place, const Mark *mark)
{
    const char *table = marked_table_name(context, place);
    if (!mark->is_foreign)
        return refuse_as_behind(context, table, place);
    return refuse(context, ERROR_REFUSED,
                  "another catalog's jobs have written files in '%s'. Going on could double or lose rows: if that "
                  "catalog has stopped writing there, take the folder over with `skep reconcile %s`",
                  place, table ? table : place);
}

static bool refuse_mark(Context *context, const char *place, const Mark *mark)
{
    return READING(context, refuse_named(context, place, mark));
}

static bool stop_at_data(void *has_data, const ObjectInfo *object, Error *error)
{
    (void)error;
    *(bool *)has_data =
        object->kind == OBJECT_FILE && !g_str_has_suffix(object->key, "/") && !text_equal(object->key, MARK_KEY);
    return !*(bool *)has_data;
}

/* A folder that has been emptied of all but another catalog's mark has nothing to double or lose. */
static bool take_over_if_empty(Context *context, const char *place, Mark *mark)
{
    bool has_data = false;
    if (!objects_list(context->catalog->storage, place, LIST_RECURSIVE, stop_at_data, &has_data, context->error))
        return false;
    if (has_data)
        return refuse_mark(context, place, mark);
    return WRITING(context, sql_run(context, "INSERT OR IGNORE INTO accepted_steps VALUES (?), (?)", mark->step,
                                    mark->addition ? mark->addition : mark->step) >= 0);
}

static bool judge_step(Context *context, const char *step, bool *is_known)
{
    *is_known = step_is_known(context, step);
    return true;
}

static bool find_hidden_places(Context *context, int64_t table_id, Strings *places)
{
    RetiredList list = retired_list(context, &(Table){.id = table_id}, NULL);
    EACH (retired, list)
        if (retired->away && place_require_listable(context->catalog->storage, retired->away, &(Error){0}))
            *list_add(context->arena, places) = retired->away;
    return true;
}

bool hidden_folder_has_gone(Context *context, int64_t table_id, bool *has_gone)
{
    Strings places = {0};
    *has_gone = false;
    if (!READING(context, find_hidden_places(context, table_id, &places)))
        return false;
    bool *exists = arena_array(context->arena, bool, places.count);
    if (places.count && !places_exist(context->catalog->storage, places, exists, context->error))
        return false;
    for (size_t i = 0; i < places.count; i++)
        *has_gone |= !exists[i];
    return true;
}

bool mark_is_ahead(Context *context, int64_t table_id, const char *place, bool *is_ahead)
{
    Mark mark;
    bool is_known = true;
    if (!mark_read(context, place, &mark))
        return false;
    if (!mark.step)
        return hidden_folder_has_gone(context, table_id, is_ahead);
    if (!mark.is_foreign && !READING(context, judge_step(context, mark.step, &is_known)))
        return false;
    *is_ahead = !is_known;
    return true;
}

static bool read_known(Context *context, const char *place, Mark *mark)
{
    bool is_known = true;
    place = plain_place(context->arena, place);
    return mark_read(context, place, mark) &&
           (!mark->step || READING(context, judge_step(context, mark->step, &is_known))) &&
           (is_known ||
            (mark->is_foreign ? take_over_if_empty(context, place, mark) : refuse_mark(context, place, mark)));
}

static bool has_passed(Era *era, const char *place)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&era->lock);
    return era->known_places && g_hash_table_contains(era->known_places, place);
}

bool mark_require_known(Context *context, const char *place)
{
    Era *era = &context->catalog->era;
    Mark mark;
    if (!place || has_passed(era, place = plain_place(context->arena, place)))
        return true;
    if (!read_known(context, place, &mark))
        return false;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&era->lock);
    if (!era->known_places)
        era->known_places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_hash_table_add(era->known_places, g_strdup(place));
    return true;
}

bool table_require_known(Context *context, const Table *table)
{
    return mark_require_known(context, place_of(context->arena, table_location(table)));
}

static bool find_hidden_slot(Context *context, const Table *table, bool *found)
{
    *found = sql_number(context,
                        "SELECT 1 FROM tables WHERE id = ?1 AND instr(place, ?2) UNION ALL SELECT 1 FROM partitions "
                        "WHERE table_id = ?1 AND location IS NOT NULL AND instr(place, ?2)",
                        table->id, "/" HIDDEN_FOLDER "/");
    return true;
}

bool table_require_readable(Context *context, const Table *table)
{
    const char *place = place_of(context->arena, table_location(table));
    Mark mark;
    bool is_hidden = false;
    if (!place || has_passed(&context->catalog->era, plain_place(context->arena, place)))
        return true;
    if (!mark_read(context, place, &mark) ||
        (mark.is_foreign && !READING(context, find_hidden_slot(context, table, &is_hidden))))
        return false;
    return (mark.is_foreign && !is_hidden) || mark_require_known(context, place);
}

static bool delete_draft(void *storage, const ObjectInfo *object, Error *error)
{
    const char *path = object->path;
    return !g_pattern_match_simple(".skep-*.tmp", object->key) ||
           objects_delete(storage, (Strings){.items = &path, .count = 1}, error);
}

bool mark_clear_drafts(Context *context, const char *place)
{
    Storage *storage = context->catalog->storage;
    const char *hidden = text_concat(context->arena, plain_place(context->arena, place), HIDDEN_FOLDER "/");
    return !place_is_local(place) ||
           objects_list(storage, hidden, LIST_ONE_LEVEL, delete_draft, storage, context->error) ||
           error_forgive_missing(context->error);
}

bool mark_write(Context *context, const char *place, const char *addition)
{
    const char *step = NULL;
    if (!mark_clear_drafts(context, place) || !WRITING(context, (step = step_take(context)) != NULL))
        return false;
    ObjectPut put = {.path = mark_path(context->arena, place),
                     .data = bytes_of(text_concat(context->arena, step, "\n", addition ? addition : "none", OWNER_START,
                                                  context->catalog->uuid, "\n"))};
    return objects_put(context->catalog->storage, &put, 1, context->error);
}

bool mark_renew(Context *context, const char *place, const char *added)
{
    Mark mark;
    const char *slash = added ? strrchr(added, '/') : NULL;
    const char *addition = added ? step_of_file(context->arena, slash ? slash + 1 : added, NULL) : NULL;
    return read_known(context, place, &mark) && mark_write(context, place, addition ? addition : mark.addition);
}
