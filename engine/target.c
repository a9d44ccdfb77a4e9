/* Defines and evolves the tables that jobs write. */
#include "engine/target.h"

#include "catalog/commit/marks.h"
#include "catalog/objects/databases.h"
#include "catalog/objects/tables.h"
#include "catalog/partitions/discovery.h"
#include "engine/sources.h"
#include "schema/partition_name.h"
#include "schema/widen.h"

static const char *names_of(Arena *arena, Columns columns)
{
    const char *names = "";
    EACH (column, columns)
        names = text_concat(arena, names, *names ? ", " : "", column->name);
    return names;
}

bool target_check_layout(Context *context, const JobTarget *target, const Table *table)
{
    Columns keys = table->partition_keys;
    bool same = keys.count == target->partition_by.count;
    for (size_t i = 0; same && i < keys.count; i++)
        same = text_equal(keys.items[i].name, text_lower(context->arena, target->partition_by.items[i]));
    if (!same)
        return fail(context->error, ERROR_REFUSED, "table %s.%s is partitioned by [%s], and partition_by must say so",
                    table->database, table->name, names_of(context->arena, keys));
    const char *location;
    if (!table_plain_location(context, table, &location))
        return false;
    return !target->location ||
           text_equal(place_of(context->arena, target->location), place_of(context->arena, location)) ||
           fail(context->error, ERROR_REFUSED, "table %s.%s lies at '%s', and not at the job's location, '%s'",
                table->database, table->name, location, target->location);
}

static bool new_location(Context *context, const JobTarget *target, TableName name, const char **location)
{
    Database *database;
    if (!database_get(context, name.database, &database))
        return error_forgive_missing(context->error) &&
               fail(context->error, ERROR_NO_DATABASE,
                    "database %s does not exist, so %s cannot be made: add it under `databases` in a definition file",
                    name.database, target->table);
    return location_normalise(context->arena,
                              target->location
                                  ? target->location
                                  : location_join(context->arena, database_location(context, database), name.name),
                              location, context->error);
}

bool target_get(Context *context, const JobTarget *target, Table **table)
{
    TableName name;
    const char *location;
    if (!table_name_parse(context->arena, target->table, &name, context->error))
        return false;
    if (table_get(context, name.database, name.name, table)) {
        if (!table_require_format(*table, true, context->error) || !target_check_layout(context, target, *table) ||
            !table_require_no_log(context, *table, true))
            return false;
        location = table_location(*table);
    } else {
        *table = NULL;
        if (!error_forgive_missing(context->error) || !new_location(context, target, name, &location))
            return false;
    }
    const char *place = place_of(context->arena, location);
    bool only_adds = !target->mode.set || target->mode.value == MODE_APPEND;
    return ((only_adds && place && place_is_s3(place)) ||
            (storage_require(catalog_storage(context->catalog), place, "write to", context->error) &&
             place_require_listable(catalog_storage(context->catalog), place, context->error))) &&
           mark_require_known(context, place);
}

bool target_place(Context *context, const JobTarget *target, const char **place)
{
    TableName name;
    Table *table;
    const char *location;
    if (!table_name_parse(context->arena, target->table, &name, context->error))
        return false;
    if (table_get(context, name.database, name.name, &table))
        location = table_location(table);
    else if (!error_forgive_missing(context->error) || !new_location(context, target, name, &location))
        return false;
    *place = place_of(context->arena, location);
    return true;
}

bool target_open_staging(Context *context, const JobTarget *target, Staging *staging)
{
    TableName name;
    Table *stored;
    const char *location;
    if (!table_name_parse(context->arena, target->table, &name, context->error) ||
        !target_get(context, target, &stored))
        return false;
    return stored ? staging_open(context, stored, staging)
                  : new_location(context, target, name, &location) && staging_open_in(context, location, staging);
}

static bool define(Context *context, const char *job, const JobTarget *target, const Output *output, Table *table)
{
    Arena *arena = context->arena;
    TableName name;
    Descriptor *descriptor = arena_new(arena, Descriptor);
    if (!table_name_parse(arena, target->table, &name, context->error) ||
        !new_location(context, target, name, &descriptor->location))
        return false;
    descriptor->columns = output->columns;
    descriptor->bucket_count = -1;
    *table = (Table){.database = name.database,
                     .name = name.name,
                     .type = EXTERNAL_TABLE,
                     .descriptor = descriptor,
                     .partition_keys = output->partition_keys};
    parameters_set(arena, &table->parameters, "EXTERNAL", "TRUE");
    parameters_set(arena, &table->parameters, CREATED_BY_JOB, job);
    parameters_set(arena, &table->parameters, "parquet.compression", "SNAPPY");
    static const char *const counts[] = {"numFiles", "totalSize", "numRows"};
    for (size_t i = 0; !table->partition_keys.count && i < G_N_ELEMENTS(counts); i++)
        parameters_set(arena, &table->parameters, counts[i], "0");
    table_set_format(arena, table, &(Format){.kind = FORMAT_PARQUET});
    return table_create_dry_run(context, table);
}

/* Sets `type` to what the column must become, or to NULL if it will do as it is. */
static bool widen(Context *context, const Table *table, const Column *had, const Column *found, WidenRules rules,
                  const char **type)
{
    Type *from, *to;
    *type = NULL;
    if (text_equal(had->type, found->type))
        return true;
    if (!type_parse(context->arena, had->type ? had->type : "", &from, context->error) ||
        !type_parse(context->arena, found->type, &to, context->error)) {
        error_prefix(context->error, "column '%s': ", had->name);
        return false;
    }
    const Type *both = type_widen(context->arena, from, to, &(Widening){.rules = rules});
    /* A partition key's type says how its folders' names are read, and so never changes. */
    if (!both || (rules == WIDEN_TEXT && !type_equal(both, from)))
        return fail(context->error, ERROR_REFUSED,
                    "column '%s' of table %s.%s is %s, but the job gives %s, which is incompatible: cast it in the SQL",
                    had->name, table->database, table->name, had->type, found->type);
    *type = type_equal(both, from) ? NULL : type_format(context->arena, both);
    return true;
}

static bool refuse_pinned(Context *context, const Table *table, const Column *column)
{
    return fail(context->error, ERROR_REFUSED,
                "table %s.%s is pinned, and has no column '%s' of type %s: add it in the table's definition file, or "
                "change the SQL",
                table->database, table->name, column->name, column->type);
}

static bool evolve(Context *context, const Output *output, TableCommit *commit)
{
    Arena *arena = context->arena;
    Table *table = commit->table;
    Columns columns = {0};
    const char *type;
    for (size_t i = 0; i < table->partition_keys.count && i < output->partition_keys.count; i++)
        if (!widen(context, table, &table->partition_keys.items[i], &output->partition_keys.items[i], WIDEN_TEXT,
                   &type))
            return false;
    EACH (column, table->descriptor->columns)
        *list_add(arena, &columns) = *column;
    EACH (column, output->columns) {
        int at = columns_find(columns, text_lower(arena, column->name));
        Column *had = at < 0 ? NULL : &columns.items[at];
        if (had && !widen(context, table, had, column, WIDEN_DECLARED, &type))
            return false;
        if (had && !type)
            continue;
        if (table->pinned)
            return refuse_pinned(context, table, column);
        if (had)
            had->type = type;
        else
            *list_add(arena, &columns) = (Column){.name = text_lower(arena, column->name), .type = column->type};
        commit->evolves = true;
    }
    if (commit->evolves) {
        table->descriptor = arena_clone(arena, table->descriptor);
        table->descriptor->columns = columns;
        table_refresh_format(arena, table);
    }
    return true;
}

bool target_fit(Context *context, const char *job, const JobTarget *target, const Table *stored, const Output *output,
                TableCommit *commit)
{
    commit->table = stored ? arena_clone(context->arena, stored) : arena_new(context->arena, Table);
    return stored ? evolve(context, output, commit) : define(context, job, target, output, commit->table);
}

bool target_change_for(Context *context, TableCommit *commit, GHashTable *positions, Strings values, size_t *position)
{
    const Table *table = commit->table;
    const char *name = partition_name(context->arena, table->partition_keys, values);
    void *known;
    if (g_hash_table_lookup_extended(positions, name, NULL, &known)) {
        *position = GPOINTER_TO_SIZE(known);
        return true;
    }
    *position = commit->changes.count;
    g_hash_table_insert(positions, (char *)name, GSIZE_TO_POINTER(*position));
    SlotChange *change = list_add(context->arena, &commit->changes);
    return slot_get_equal(context, table, name, &change->slot) &&
           slot_require_format(table, &change->slot, context->error);
}
