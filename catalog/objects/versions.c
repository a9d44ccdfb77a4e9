/* Keeps, prunes, reads and restores the versions of tables. */
#include "catalog/objects/versions.h"

#include "catalog/internal.h"
#include "catalog/objects/table_rows.h"
#include "catalog/objects/tables.h"

#include <inttypes.h>

bool parameter_is_routine(const char *key)
{
    static const char *const keys[] = {
        "transient_lastDdlTime",
        "numFiles",
        "totalSize",
        "numRows",
        "rawDataSize",
        "numFilesErasureCoded",
        "numPartitions",
        "COLUMN_STATS_ACCURATE",
        "STATS_GENERATED_VIA_STATS_TASK",
        "last_modified_by",
        "last_modified_time",
        "metadata_location",
        "previous_metadata_location",
        "metadata_hash",
        "snapshot-count",
        "trino_query_id",
        "trino_version",
        "presto_query_id",
        "presto_version",
        "trino_last_transaction_version",
        "objectCount",
        "recordCount",
        "sizeKey",
        "averageRecordSize",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (strcmp(key, keys[i]) == 0)
            return true;
    return text_starts_with(key, "spark.sql.statistics.") || text_starts_with(key, "current-snapshot-") ||
           text_starts_with(key, "impala.events.") || text_starts_with(key, "impala.lastComputeStats");
}

static void add_parameters(Arena *arena, Parameters *to, Parameters from, bool routine)
{
    EACH (parameter, from)
        if (parameter_is_routine(parameter->key) == routine)
            *list_add(arena, to) = *parameter;
}

static Table without_routine(Arena *arena, const Table *table)
{
    Table bare = *table;
    bare.parameters = (Parameters){0};
    add_parameters(arena, &bare.parameters, table->parameters, false);
    bare.access_time = bare.update_time = bare.analyzed_time = bare.version = 0;
    bare.author = bare.source = NULL;
    bare.changes_schema = bare.is_routine = false;
    bare.privileges = NULL;
    /* Clients of different generations send these back differently. */
    bare.temporary = bare.rewrite_enabled = (MaybeBool){0};
    bare.write_id = bare.access_type = bare.owner_type = (MaybeInt){0};
    return bare;
}

void versions_advance(Context *context, const Table *old, Table *table, bool skip_archive)
{
    bool same_schema = table_schemas_match(old, table);
    bool keeps_old = !old->is_routine && !(skip_archive && same_schema);
    /* A version that is dropped hands what it changed on to its successor. */
    bool inherits = !keeps_old && !old->is_routine;
    Table before = without_routine(context->arena, old), after = without_routine(context->arena, table);
    table->version = old->version + 1;
    table->changes_schema = !same_schema || (inherits && old->changes_schema);
    table->is_routine = !inherits && shape_equal(&table_shape, &before, &after);
    if (!keeps_old)
        return;
    sql_run(context, "INSERT INTO table_versions VALUES (?, ?, ?, ?)", old->id, old->version, old->changes_schema,
            sql_blob(context, &table_shape, old));
    if (old->version >= VERSIONS_KEPT && !old->changes_schema)
        sql_run(context,
                "DELETE FROM table_versions WHERE rowid IN (SELECT rowid FROM table_versions "
                "WHERE table_id = ? AND NOT changes_schema ORDER BY version DESC LIMIT -1 OFFSET ?)",
                old->id, VERSIONS_KEPT);
}

static bool list(Context *context, const char *database, const char *name, MaybeInt before, size_t limit,
                 Tables *versions)
{
    Table *current;
    if (!table_get(context, database, name, &current))
        return false;
    int64_t below = before.set ? before.value : INT64_MAX;
    if (current->version < below && limit > 0)
        *list_add(context->arena, versions) = *current;
    g_autoptr(Query) rows =
        sql(context,
            "SELECT table_id, definition FROM table_versions WHERE table_id = ? AND version < ? ORDER BY version DESC",
            current->id, below);
    while (versions->count < limit && sql_next(rows))
        *list_add(context->arena, versions) = *table_of_row(rows);
    return true;
}

bool versions_list(Context *context, const char *database, const char *name, MaybeInt before, size_t limit,
                   Tables *versions)
{
    *versions = (Tables){0};
    return READING(context, list(context, database, name, before, limit, versions));
}

bool version_get(Context *context, const char *database, const char *name, int64_t version, Table **table)
{
    Tables found;
    if (!versions_list(context, database, name, (MaybeInt)SOME(MIN(version, INT64_MAX - 1) + 1), 1, &found))
        return false;
    *table = found.items;
    return (found.count == 1 && found.items->version == version) ||
           refuse(context, ERROR_NOT_FOUND, "table %s.%s has no version %" PRId64, database, name, version);
}

static bool delete_version(Context *context, const char *database, const char *name, int64_t version)
{
    Table *current, *doomed;
    if (!table_get(context, database, name, &current) || !version_get(context, database, name, version, &doomed))
        return false;
    if (version == current->version)
        return refuse(context, ERROR_REFUSED, "version %" PRId64 " is the current one of table %s.%s", version,
                      database, name);
    sql_run(context, "DELETE FROM table_versions WHERE table_id = ? AND version = ?", current->id, version);
    /* The current version may now be the only record of its definition. */
    current->changes_schema |= current->is_routine && doomed->changes_schema;
    current->is_routine = false;
    table_row_update(context, current);
    return true;
}

bool version_delete(Context *context, const char *database, const char *name, int64_t version)
{
    lease_name(context, EXCLUSIVE, database, name);
    return leases_end(context, WRITING(context, delete_version(context, database, name, version)));
}

static void keep_todays_files(Arena *arena, Table *table, const Table *current)
{
    Parameters parameters = {0};
    add_parameters(arena, &parameters, table->parameters, false);
    add_parameters(arena, &parameters, current->parameters, true);
    parameters_set(arena, &parameters, "EXTERNAL", parameters_get(current->parameters, "EXTERNAL"));
    table->parameters = parameters;
    table->database = current->database;
    table->name = current->name;
    table->type = current->type;
    if (!table->descriptor)
        table->descriptor = arena_new(arena, Descriptor);
    table->descriptor->location = table_location(current);
    SerDe *serde = table->descriptor->serde;
    if (serde && parameters_get(serde->parameters, "path"))
        parameters_set(arena, &serde->parameters, "path", table_location(current));
}

bool version_restore(Context *context, const char *database, const char *name, int64_t version,
                     MaybeInt expected_version, Table **table)
{
    Table *current;
    if (!table_get(context, database, name, &current) || !version_get(context, database, name, version, table))
        return false;
    if (table_is_iceberg(current))
        return refuse(context, ERROR_REFUSED,
                      "table %s.%s is an Iceberg table, whose schema is in its own metadata: change it through Iceberg",
                      database, name);
    keep_todays_files(context->arena, *table, current);
    AlterTableOptions options = {.expected_version =
                                     expected_version.set ? expected_version : (MaybeInt)SOME(current->version)};
    return table_alter(context, database, name, *table, options);
}
