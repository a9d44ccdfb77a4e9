/* Hands out staging folders to a script's sinks, and turns what Spark left there into commits. */
#include "engine/scripts/sinks.h"

#include "catalog/partitions/discovery.h"
#include "engine/sources.h"
#include "engine/target.h"
#include "schema/partition_name.h"
#include "schema/types.h"

#include <inttypes.h>

#define invalid(context, ...) fail((context)->error, ERROR_INVALID_ARGUMENT, __VA_ARGS__)

static JobTarget target_of(Arena *arena, const ScriptSink *request)
{
    JobTarget target = {.table = request->table, .location = request->location};
    EACH (key, request->partition_keys)
        *list_add(arena, &target.partition_by) = key->name;
    return target;
}

static bool require_same_columns(Context *context, const Table *before, const Table *after)
{
    Columns had = table_columns(before), has = table_columns(after);
    EACH (column, has) {
        int at = columns_find(had, column->name);
        if (at < 0 || !had.items || !text_equal(had.items[at].type, column->type))
            return fail(context->error, ERROR_REFUSED,
                        "table %s.%s has no column '%s' of type %s, and this sink may not change it: drop or cast the "
                        "field, or set enableUpdateCatalog with updateBehavior UPDATE_IN_DATABASE",
                        before->database, before->name, column->name, column->type);
    }
    return true;
}

/* Makes the commit's table hold this sink's rows too. */
static bool fit(Context *context, const char *job, const ScriptSink *request, TableCommit *commit)
{
    JobTarget target = target_of(context->arena, request);
    Table *before = commit->table;
    TableCommit fitted = {0};
    if (!(before ? target_check_layout(context, &target, before) : target_get(context, &target, &before)) ||
        !target_fit(context, job, &target, before, &(Output){request->columns, request->partition_keys, {0}}, &fitted))
        return false;
    if (fitted.evolves && request->keeps_schema && !require_same_columns(context, before, fitted.table))
        return false;
    commit->table = fitted.table;
    commit->evolves |= fitted.evolves;
    return true;
}

static bool fit_finished(Context *context, const char *job, const Destination *destination, TableCommit *commit)
{
    EACH (sink, destination->sinks)
        if (sink->files.count && !fit(context, job, &sink->request, commit))
            return false;
    return true;
}

static bool name_destination(Context *context, const ScriptSink *request, const char **name)
{
    Storage *storage = catalog_storage(context->catalog);
    TableName table;
    const char *location;
    if (request->table) {
        if (!table_name_parse(context->arena, request->table, &table, context->error))
            return false;
        *name = hold_key(context->arena, table.database, table.name);
        return true;
    }
    if (!request->location)
        return invalid(context, "a sink needs a table or a location");
    if (!location_normalise(context->arena, request->location, &location, context->error))
        return false;
    *name = place_of(context->arena, location);
    return (place_is_s3(*name) || storage_require(storage, *name, "write to", context->error)) &&
           place_require_listable(storage, *name, context->error);
}

static bool check_columns(Context *context, const ScriptSink *request)
{
    if (!request->columns.count)
        return invalid(context, "a sink needs a field that is no partition key");
    const Columns both[] = {request->columns, request->partition_keys};
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++)
        EACH (column, both[i])
            if (text_is_empty(column->name) || text_is_empty(column->type))
                return invalid(context, "each of a sink's columns needs a name and a type");
    EACH (key, request->partition_keys)
        if (strchr("_.", key->name[0]))
            return invalid(context, "readers would skip the folders of partition key '%s': rename it", key->name);
    return true;
}

/* As the catalog spells them. */
static bool tidy_columns(Context *context, const ScriptSink *request)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    const Columns both[] = {request->columns, request->partition_keys};
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++)
        EACH (column, both[i]) {
            Type *type;
            column->name = text_lower(context->arena, column->name);
            if (!g_hash_table_add(seen, (char *)column->name))
                return invalid(context, "two fields are named '%s', in upper or lower case", column->name);
            if (!type_parse(context->arena, column->type, &type, context->error)) {
                error_prefix(context->error, "field '%s': ", column->name);
                return false;
            }
            column->type = type_format(context->arena, type);
        }
    return true;
}

bool sink_open(Context *context, const char *job, Destinations *destinations, int64_t id, const ScriptSink *request,
               SinkFolder *folder)
{
    Arena *arena = context->arena;
    Destination fresh = {.is_table = request->table != NULL}, *destination = &fresh;
    TableCommit commit = {0};
    if (!check_columns(context, request) || !name_destination(context, request, &fresh.name))
        return false;
    EACH (known, *destinations)
        if (text_equal(known->name, fresh.name))
            destination = known;
    if (fresh.is_table && !(tidy_columns(context, request) && fit_finished(context, job, destination, &commit) &&
                            fit(context, job, request, &commit) && commit_check(context, &commit)))
        return false;
    if (destination == &fresh) {
        if (!(fresh.is_table ? staging_open(context, commit.table, &fresh.staging)
                             : staging_open_in(context, fresh.name, &fresh.staging)))
            return false;
        destination = list_add(arena, destinations);
        *destination = fresh;
    }
    Sink *sink = list_add(arena, &destination->sinks);
    *sink = (Sink){.id = id, .request = *request, .folder = arena_printf(arena, "%" PRId64 "/", id)};
    *folder = (SinkFolder){id, text_concat(arena, destination->staging.place, sink->folder),
                           commit.table ? table_columns(commit.table) : (Columns){0}};
    return true;
}

static const char *base_name(const char *key)
{
    const char *slash = strrchr(key, '/');
    return slash ? slash + 1 : key;
}

/* Without a slash at its end. */
static const char *folder_name(Arena *arena, const char *key)
{
    return arena_strndup(arena, key, (size_t)MAX(base_name(key) - key - 1, 0));
}

static bool values_of(Context *context, const Sink *sink, const SlotFile *file, Strings *values)
{
    Columns keys = sink->request.partition_keys;
    const char *folder = folder_name(context->arena, file->key);
    *values = (Strings){0};
    return (keys.count ? partition_name_values(context->arena, keys, folder, values) : !*folder) ||
           invalid(context, "the sink's file '%s' is not in a folder of its partition keys", file->key);
}

static bool take_files(Context *context, const Destination *destination, Sink *sink, int64_t rows)
{
    const char *place = text_concat(context->arena, destination->staging.place, sink->folder);
    SlotFiles files = {0};
    Strings paths = {0}, values;
    /* Spark writes a file even for no rows. */
    if (rows > 0 && !folder_list_files(context, place, &files))
        return false;
    if (rows > 0 && !files.count)
        return fail(context->error, ERROR_REFUSED,
                    "Spark wrote %" PRId64 " rows, but skep finds no file in '%s': both must see the same storage",
                    rows, place);
    EACH (file, files) {
        if (!values_of(context, sink, file, &values))
            return false;
        *list_add(context->arena, &paths) = text_concat(context->arena, place, file->key);
    }
    if (!objects_sync(catalog_storage(context->catalog), paths, context->error))
        return false;
    sink->files = files;
    sink->rows = rows;
    sink->is_finished = true;
    return true;
}

bool sink_finish(Context *context, Destinations destinations, int64_t id, int64_t rows)
{
    if (rows < 0)
        return invalid(context, "a sink's rows must not be negative");
    EACH (destination, destinations)
        EACH (sink, destination->sinks)
            if (sink->id == id && !sink->is_finished)
                return take_files(context, destination, sink, rows);
    return fail(context->error, ERROR_NOT_FOUND, "the run has no open sink %" PRId64, id);
}

bool destination_has_files(const Destination *destination)
{
    EACH (sink, destination->sinks)
        if (sink->files.count)
            return true;
    return false;
}

static SlotFile staged_file(Arena *arena, const Sink *sink, const SlotFile *file)
{
    return (SlotFile){.key = text_concat(arena, sink->folder, file->key), .size = file->size};
}

/* It keeps its endings, by which readers tell its codec. */
static const char *final_name(Arena *arena, const Destination *destination, const SlotFile *file, size_t number)
{
    const char *endings = strchr(base_name(file->key), '.');
    if (endings && text_starts_with(endings, ".c0") && strchr(endings + 1, '.'))
        endings = strchr(endings + 1, '.');
    return arena_printf(arena, "%s%05zu%s", destination->staging.file_prefix, number, endings ? endings : "");
}

static bool add_changes(Context *context, const Destination *destination, TableCommit *commit)
{
    Arena *arena = context->arena;
    g_autoptr(GHashTable) positions = g_hash_table_new(g_str_hash, g_str_equal);
    size_t number = 0;
    int64_t rows = 0;
    EACH (sink, destination->sinks) {
        rows += sink->rows;
        EACH (file, sink->files) {
            Strings values;
            size_t position;
            if (!values_of(context, sink, file, &values) ||
                !target_change_for(context, commit, positions, values, &position))
                return false;
            SlotChange *change = &commit->changes.items[position];
            *list_add(arena, &change->staged) = staged_file(arena, sink, file);
            *list_add(arena, &change->keys) = final_name(arena, destination, file, number++);
        }
    }
    /* Spark counts rows by sink, and not by partition. */
    if (commit->changes.count == 1)
        commit->changes.items->rows = (MaybeInt)SOME(rows);
    return true;
}

bool destination_table_commit(Context *context, const char *job, const Destination *destination, TableCommit *commit)
{
    TableName name;
    *commit = (TableCommit){.staging = destination->staging};
    if (!table_name_parse(context->arena, destination->name, &name, context->error) ||
        !commit_publish(context, name.database, name.name) || !fit_finished(context, job, destination, commit))
        return false;
    const char *place = place_of(context->arena, table_location(commit->table));
    if (place_is_local(place) != place_is_local(destination->staging.place))
        return fail(context->error, ERROR_REFUSED, "table %s has moved to another kind of store", destination->name);
    return READING(context, add_changes(context, destination, commit)) && commit_check(context, commit);
}

FolderCommit destination_folder_commit(Arena *arena, const Destination *destination)
{
    FolderCommit commit = {.place = destination->name, .staging = destination->staging};
    EACH (sink, destination->sinks)
        EACH (file, sink->files) {
            const char *folder = folder_name(arena, file->key),
                       *name = final_name(arena, destination, file, commit.keys.count);
            *list_add(arena, &commit.staged) = staged_file(arena, sink, file);
            *list_add(arena, &commit.keys) = text_concat(arena, folder, *folder ? "/" : "", name);
        }
    return commit;
}
