/* Alters and renames tables. */
#include "catalog/commit/commit.h"
#include "catalog/events.h"
#include "catalog/internal.h"
#include "catalog/locks.h"
#include "catalog/objects/constraints.h"
#include "catalog/objects/privileges.h"
#include "catalog/objects/rules.h"
#include "catalog/objects/statistics.h"
#include "catalog/objects/table_rows.h"
#include "catalog/objects/tables.h"
#include "catalog/objects/versions.h"
#include "catalog/partitions/former_homes.h"
#include "catalog/partitions/partition_rows.h"
#include "schema/formats.h"
#include "schema/types.h"
#include "schema/views.h"

#include <inttypes.h>

typedef struct {
    Table *old, *table;
    AlterTableOptions options;
    FolderWork work;
    StatisticIds outdated;
    bool follows_rename; /* the folder moves to the new name's default location */
} Alter;

static bool check_conditions(Context *context, const Table *old, AlterTableOptions options)
{
    if (options.expected_version.set && options.expected_version.value != old->version)
        return refuse(context, ERROR_CONFLICT, "table %s.%s is at version %" PRId64 ", not %" PRId64, old->database,
                      old->name, old->version, options.expected_version.value);
    if (!options.expected_key || !options.expected_value)
        return true;
    /* Iceberg and Trino retry only on these very words. */
    const char *value = parameters_get(old->parameters, options.expected_key);
    return text_equal(value, options.expected_value) ||
           refuse(context, ERROR_CONFLICT,
                  "The table has been modified. The parameter value for key '%s' is '%s'. The expected value was '%s'",
                  options.expected_key, value ? value : "null", options.expected_value);
}

static int64_t version_at(const char *location)
{
    const char *slash = location ? strrchr(location, '/') : NULL;
    return slash ? iceberg_metadata_version(slash + 1) : -1;
}

/* An Iceberg commit names its base. One that the table has moved past comes from a writer whose lock has expired or
 * who took none, or from a stale read, and would undo the commits since. */
static bool check_iceberg_base(Context *context, const Table *old, const Table *table)
{
    const char *current = parameters_get(old->parameters, "metadata_location"),
               *next = parameters_get(table->parameters, "metadata_location"),
               *base = parameters_get(table->parameters, "previous_metadata_location");
    return context->rules == RULES_COPY || text_equal(next, current) || version_at(base) < 0 ||
           version_at(next) != version_at(base) + 1 || version_at(next) > version_at(current) ||
           refuse(context, ERROR_CONFLICT,
                  "The table has been modified. The parameter value for key 'metadata_location' is '%s'. The expected "
                  "value was '%s'. To roll the table back, give its present location as previous_metadata_location",
                  current, base);
}

static bool keys_have_same_names(Columns a, Columns b)
{
    for (size_t i = 0; i < a.count && i < b.count; i++)
        if (!text_equal(a.items[i].name, b.items[i].name))
            return false;
    return a.count == b.count;
}

static bool check_keys(Context *context, const Table *old, const Table *table)
{
    if (keys_have_same_names(old->partition_keys, table->partition_keys))
        return true;
    if (!commit_require_published(context, old, NULL))
        return false;
    if (context->rules == RULES_HIVE)
        return refuse(context, ERROR_REFUSED, "table %s.%s: partition keys can not be changed, except in type",
                      old->database, old->name);
    return old->partition_keys.count == table->partition_keys.count ||
           !sql_number(context, "SELECT 1 FROM partitions WHERE table_id = ?", old->id) ||
           refuse(context, ERROR_REFUSED,
                  "table %s.%s has partitions, so the number of its partition keys cannot change", old->database,
                  old->name);
}

static bool may_become(Arena *arena, const char *from_text, const char *to_text)
{
    Type *from, *to;
    Error ignored;
    error_clear(&ignored);
    return !from_text || text_equal(from_text, to_text) || !type_parse(arena, from_text, &from, &ignored) ||
           !type_parse(arena, to_text, &to, &ignored) || type_may_become(from, to);
}

/* Hive's readers match columns by position. Iceberg's do not. */
static bool check_type_changes(Context *context, const Alter *alter)
{
    const Table *old = alter->old;
    if (context->rules != RULES_HIVE || alter->options.any_type_change || table_is_view(old) ||
        table_is_iceberg(alter->table))
        return true;
    Columns before = table_columns(old), after = table_columns(alter->table);
    for (size_t i = 0; i < before.count && i < after.count; i++)
        if (!may_become(context->arena, before.items[i].type, after.items[i].type))
            return refuse(context, ERROR_REFUSED,
                          "The following columns have types incompatible with the existing columns in their respective "
                          "positions: %s (in table %s.%s, %s cannot become %s)",
                          after.items[i].name, old->database, old->name, before.items[i].type, after.items[i].type);
    return true;
}

static bool check_pin(Context *context, const Alter *alter)
{
    if (alter->options.declares)
        return true;
    alter->table->pinned = alter->old->pinned;
    return !alter->old->pinned || table_schemas_match(alter->old, alter->table) ||
           refuse(context, ERROR_REFUSED,
                  "table %s.%s is pinned: change its columns in its definition file, and run skep apply",
                  alter->old->database, alter->old->name);
}

static bool is_rename(const Alter *alter)
{
    return !text_equal(alter->old->name, alter->table->name) ||
           !text_equal(alter->old->database, alter->table->database);
}

/* Spark keeps its own copies of the location and the schema, and prefers them. Other clients send them back stale. */
static bool update_sparks_copies(Context *context, const Table *old, Table *table)
{
    SerDe *serde = table->descriptor ? table->descriptor->serde : NULL;
    if (!serde || context->rules == RULES_COPY)
        return true;
    if (old->place && table->place && !text_equal(old->place, table->place) &&
        text_equal(place_of(context->arena, parameters_get(serde->parameters, "path")), old->place))
        parameters_set(context->arena, &serde->parameters, "path", table->descriptor->location);
    if (!table_schemas_match(old, table) && table_same_spark_schema(context->arena, old, table))
        table_refresh_format(context->arena, table);
    return true;
}

static bool plan_rename(Context *context, Alter *alter)
{
    Table *old = alter->old, *table = alter->table;
    Database *database;
    if (!commit_require_published(context, old, NULL) || !database_get(context, table->database, &database) ||
        (!text_equal(old->name, table->name) && !rules_name(context, "table", &table->name)))
        return false;
    if (sql_number(context, "SELECT 1 FROM tables WHERE database = ? AND name = ?", table->database, table->name))
        return refuse(context, ERROR_EXISTS, "new table %s.%s already exists", table->database, table->name);
    alter->follows_rename = context->rules == RULES_HIVE && old->managed && table->managed &&
                            text_equal(old->place, table->place) && table_home(context, old);
    if (!alter->follows_rename)
        return true;
    if (!location_normalise(context->arena, table_default_location(context, database, table->name),
                            &table->descriptor->location, context->error))
        return false;
    table->place = place_of(context->arena, table->descriptor->location);
    ClaimQuery folder = {.place = old->place, .home = old->place, .table_id = old->id};
    return folder_work_move(context, &alter->work, (FolderJob){.folder = folder, .target = table->place});
}

static bool settle_location(Context *context, const Table *old, Table *table)
{
    if (context->rules == RULES_HIVE && table->descriptor && !table_is_view(table) &&
        !descriptor_has_placeholder(table->descriptor)) {
        if (!table_location(table))
            table->descriptor->location = table_location(old);
        else if (!text_equal(table_location(table), table_location(old)) &&
                 !location_normalise(context->arena, table_location(table), &table->descriptor->location,
                                     context->error))
            return false;
    }
    if (table_location(table) && !text_equal(table_location(table), table_location(old)) &&
        commit_has_retired(context, old, "", table_location(table)))
        table->descriptor = descriptor_pointed_at(context->arena, table->descriptor, table_location(old));
    bool unchanged = old->place && text_equal(table_location(table), table_location(old));
    table->place = table_is_view(table) ? NULL
                   : unchanged          ? old->place
                                        : place_of(context->arena, table_location(table));
    return true;
}

static bool plan(Context *context, const char *database, const char *name, Alter *alter)
{
    if (!table_get(context, database, name, &alter->old) || !check_conditions(context, alter->old, alter->options) ||
        !check_iceberg_base(context, alter->old, alter->table))
        return false;
    Table *old = alter->old, *table = alter->table;
    if (!rules_column_names(context, table_columns(table)) || !rules_column_names(context, table->partition_keys))
        return false;
    inherit_unsent_fields(context->arena, &table_shape, table, old,
                          context->rules == RULES_PLAIN ? SENT_AS_JSON : SENT_BY_HIVE_CLIENT);
    table->id = old->id;
    table->create_time = context->rules == RULES_COPY ? table->create_time : old->create_time;
    return settle_location(context, old, table) && rules_table(context, table, old) &&
           check_keys(context, old, table) && check_type_changes(context, alter) && check_pin(context, alter) &&
           (!is_rename(alter) || plan_rename(context, alter)) && update_sparks_copies(context, old, table) &&
           (!alter->options.cascade || statistics_find_outdated(context, table, &alter->outdated));
}

static bool recount(Context *context, Alter *alter)
{
    Table *table = alter->table;
    bool skips = alter->options.keep_file_counts || parameters_is_true(table->parameters, "DO_NOT_UPDATE_STATS");
    if (context->rules == RULES_HIVE)
        parameters_remove(context->arena, &table->parameters, "DO_NOT_UPDATE_STATS");
    return skips || alter->follows_rename || table->partition_keys.count > 0 ||
           rules_recount(context, table, table->place, &table->parameters);
}

static bool leave_home(Context *context, const Table *old)
{
    former_homes_add(context, old);
    return true;
}

/* A location that is relative to a former home can follow neither a new name nor a moving folder. */
static bool keep_partitions_in_place(Context *context, const Alter *alter)
{
    const Table *old = alter->old;
    if (old->partition_keys.count == 0)
        return true;
    if (!keys_have_same_names(old->partition_keys, alter->table->partition_keys))
        return TIDYING(context, leave_home(context, old)) && former_homes_spell_out(context, old);
    return !alter->follows_rename || former_homes_spell_out(context, old);
}

static void update_partitions(Context *context, const Alter *alter)
{
    const Table *old = alter->old, *table = alter->table;
    if (alter->follows_rename)
        partition_rows_follow_move(context, old, table);
    else if (!text_equal(table_location(old), table_location(table)))
        former_homes_add(context, old);
    if (keys_have_same_names(old->partition_keys, table->partition_keys))
        partition_rows_follow_types(context, old, table);
    else
        partition_rows_rekey(context, table);
    if (alter->options.cascade)
        partition_rows_set_columns(context, table, alter->options.cascade_format);
}

static GHashTable *names_of(Columns columns)
{
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (column, columns)
        g_hash_table_add(names, (char *)column->name);
    return names;
}

/* An alter does not say what it renames. A column was renamed if a new name has taken its position. */
static void follow_columns(Context *context, const Table *table, Columns old, Columns now)
{
    if (columns_match(old, now))
        return;
    g_autoptr(GHashTable) old_names = names_of(old);
    g_autoptr(GHashTable) names = names_of(now);
    for (size_t i = 0; i < old.count; i++) {
        if (g_hash_table_contains(names, old.items[i].name))
            continue;
        const char *name =
            i < now.count && !g_hash_table_contains(old_names, now.items[i].name) ? now.items[i].name : NULL;
        constraints_follow_column(context, table, old.items[i].name, name);
        privileges_follow_column(context, table, old.items[i].name, name);
    }
    statistics_follow_columns(context, table, NULL, old, now);
}

/* The holder of a lock reads the pointer and then replaces it unconditionally, which would undo a commit in between. */
static bool check_unlocked(Context *context, const Table *old, const Table *table)
{
    if (context->rules != RULES_PLAIN || text_equal(parameters_get(old->parameters, "metadata_location"),
                                                    parameters_get(table->parameters, "metadata_location")))
        return true;
    int64_t lock = lock_held_on_table(context, old->database, old->name);
    return !lock || refuse(context, ERROR_CONFLICT,
                           "another writer is committing to table %s.%s, under lock %" PRId64 ": try again",
                           old->database, old->name, lock);
}

static bool commit(Context *context, Alter *alter)
{
    if (!check_unlocked(context, alter->old, alter->table))
        return false;
    statistics_delete_outdated(context, alter->outdated);
    versions_advance(context, alter->old, alter->table, alter->options.skip_archive);
    table_row_update(context, alter->table);
    follow_columns(context, alter->table, table_columns(alter->old), table_columns(alter->table));
    follow_columns(context, alter->table, alter->old->partition_keys, alter->table->partition_keys);
    if (alter->old->partition_keys.count > 0)
        update_partitions(context, alter);
    event_record(context, (Event){.type = "ALTER_TABLE", .table = alter->table, .old_table = alter->old});
    return true;
}

bool table_alter(Context *context, const char *database, const char *name, Table *table, AlterTableOptions options)
{
    table->database = text_lower(context->arena, table->database ? table->database : database);
    table->name = text_lower(context->arena, table->name ? table->name : name);
    Alter alter = {.table = table, .options = options};
    Strings registered = {.items = &table->place, .count = 1};
    bool renames = !text_equal_nocase(database, table->database) || !text_equal_nocase(name, table->name);
    if (renames && name && !commit_make_way(context, database, name, NULL))
        return false;
    lease_two_tables(context, database, name, table->database, table->name);
    return leases_end(context, READING(context, plan(context, database, name, &alter)) && recount(context, &alter) &&
                                   keep_partitions_in_place(context, &alter) &&
                                   WRITING_WITH_FOLDERS(context, &alter.work, registered, commit(context, &alter)));
}
