/* Opens and deletes the folders that are private to attempts. */
#include "base/log.h"
#include "catalog/commit/journal.h"
#include "catalog/commit/marks.h"
#include "catalog/partitions/discovery.h"
#include "storage/folders.h"
#include "storage/objects.h"

typedef struct {
    Strings places;
} Spared;

static const Shape spared_shape = STRUCT_SHAPE(Spared, FIELD(Spared, 1, places, &strings_shape));

static bool record_attempt(Context *context, const char *location, Staging *staging)
{
    Arena *arena = context->arena;
    const char *step = step_take(context);
    location = location_join(arena, location, text_concat(arena, HIDDEN_FOLDER "/", step_folder(arena, step)));
    *staging = (Staging){location, place_of(arena, location), step_file_prefix(arena, step)};
    return sql_run(context, "INSERT INTO staging VALUES (?, 0, NULL)", staging->place);
}

bool staging_open(Context *context, const Table *table, Staging *staging)
{
    const char *location;
    return table_plain_location(context, table, &location) && staging_open_in(context, location, staging);
}

bool staging_open_in(Context *context, const char *location, Staging *staging)
{
    return mark_require_known(context, place_of(context->arena, location)) &&
           WRITING(context, record_attempt(context, location, staging));
}

/* Hadoop refuses to read a folder whose own name is hidden, but not one that lies in such a folder. */
const char *staging_slot_folder(const char *slot)
{
    return !*slot ? "data" : slot;
}

const char *staging_slot_place(Arena *arena, const Staging *staging, const char *slot)
{
    return text_concat(arena, staging->place, staging_slot_folder(slot), "/");
}

bool staging_claim(Context *context, const Staging *staging, Strings kept, bool has_publications)
{
    strings_sort_unique(&kept);
    Bytes spared = sql_blob(context, &spared_shape, &(Spared){kept});
    if (!sql_run(context, "UPDATE staging SET spared = ? WHERE place = ? AND NOT is_abandoned AND spared IS NULL",
                 spared, staging->place))
        return refuse(context, ERROR_CONFLICT, "the attempt at '%s' is stale, and cannot commit", staging->location);
    if (has_publications)
        sql_run(context, "UPDATE staging SET is_abandoned = 1 WHERE place = ?", staging->place);
    else
        sql_run(context, "DELETE FROM staging WHERE place = ?", staging->place);
    return true;
}

bool hidden_folder_prune(Context *context, const char *place)
{
    const char *mark = g_strrstr(place, "/" HIDDEN_FOLDER "/");
    if (!mark || !place_is_local(place))
        return true;
    /* HIDDEN_FOLDER itself stays, for another attempt may be making its folder there. */
    const char *limit = arena_strndup(context->arena, place, (size_t)(mark - place) + sizeof HIDDEN_FOLDER + 1);
    return folder_prune(context->catalog->storage, text_concat(context->arena, place, "-/"), limit, context->error);
}

typedef struct {
    Arena *arena;
    Strings spared, doomed;
} Clearing;

static bool doom(void *data, const ObjectInfo *object, Error *error)
{
    (void)error;
    Clearing *clearing = data;
    EACH (place, clearing->spared)
        if (place_holds(*place, object->path))
            return true;
    *list_add(clearing->arena, &clearing->doomed) = arena_strdup(clearing->arena, object->path);
    return true;
}

/* On S3 an append needs no --allow-path, which folder_delete would ask for. Without it, Spark's markers stay. */
static bool delete_staged(Context *context, const char *place, Strings spared)
{
    Storage *storage = context->catalog->storage;
    if (place_is_local(place) || storage_permits(storage, place))
        return folder_delete(storage, place, spared, false, context->error);
    Clearing clearing = {.arena = context->arena, .spared = spared};
    return (objects_list(storage, place, LIST_RECURSIVE, doom, &clearing, context->error) ||
            error_forgive_missing(context->error)) &&
           objects_delete(storage, clearing.doomed, context->error);
}

typedef struct {
    const char *place;
    Strings spared;
} Abandoned;
typedef LIST(Abandoned) AbandonedList;

static bool find_abandoned(Context *context, const char *place, AbandonedList *list)
{
    g_autoptr(Query) rows = sql(context,
                                "SELECT place, spared FROM staging WHERE is_abandoned AND (?1 IS NULL OR place = ?1) "
                                "AND NOT EXISTS (SELECT 1 FROM publications WHERE staging = place)",
                                place);
    while (sql_next(rows)) {
        Spared *spared = sql_bytes(rows, 1).size ? sql_object(rows, 1, &spared_shape) : &(Spared){0};
        *list_add(context->arena, list) = (Abandoned){sql_text(rows, 0), spared->places};
    }
    return true;
}

bool staging_sweep(Context *context, const char *place)
{
    AbandonedList list = {0};
    if (!READING(context, find_abandoned(context, place, &list)))
        return false;
    /* One store that is down must not hold up the others. */
    Error own;
    Context each = {.catalog = context->catalog, .arena = context->arena, .error = &own};
    EACH (abandoned, list) {
        error_clear(&own);
        if (!mark_require_known(&each, abandoned->place) ||
            !delete_staged(&each, abandoned->place, abandoned->spared) ||
            !TIDYING(&each, sql_run(&each, "DELETE FROM staging WHERE place = ?", abandoned->place) >= 0))
            error_set(context->error, own.code, "%s", own.message);
    }
    return context->error->code == ERROR_NONE;
}

static bool is_unclaimed(Context *context, const Staging *staging, bool *unclaimed)
{
    *unclaimed = sql_number(context, "SELECT 1 FROM staging WHERE place = ? AND NOT is_abandoned", staging->place);
    return true;
}

/* The row decides, and not the caller: a commit that reported a failure may have lasted all the same. */
void staging_close(Context *caller, const Staging *staging)
{
    Error error = {0};
    Context *context = &(Context){.catalog = caller->catalog, .arena = caller->arena, .error = &error};
    bool unclaimed;
    if (staging->place &&
        !(READING(context, is_unclaimed(context, staging, &unclaimed)) &&
          (!unclaimed || WRITING(context, sql_run(context, "UPDATE staging SET is_abandoned = 1 WHERE place = ?",
                                                  staging->place) >= 0)) &&
          staging_sweep(context, staging->place)))
        log_warning("staged files are left for later: %s", error.message);
}
