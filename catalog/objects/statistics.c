/* Stores and deletes column statistics. */
#include "catalog/objects/statistics.h"

#include "catalog/internal.h"
#include "catalog/objects/table_rows.h"
#include "catalog/objects/tables.h"
#include "catalog/partitions/partition_cursor.h"
#include "catalog/partitions/partition_rows.h"
#include "schema/sketch.h"

#include <jansson.h>
#include <time.h>

#define ACCURACY_PARAMETER "COLUMN_STATS_ACCURATE"

/* A table or partition whose statistics are being changed. */
typedef struct {
    Table *table;
    const char *name; /* these two are NULL for the table itself */
    Partition *partition;
    json_t *accuracy; /* its COLUMN_STATS_ACCURATE, under Hive's rules */
} Owner;

static Parameters *parameters_of(const Owner *owner)
{
    return owner->partition ? &owner->partition->parameters : &owner->table->parameters;
}

static bool owner_open(Context *context, Table *table, PartitionCursor *cursor, const char *partition, Owner *owner)
{
    *owner = (Owner){.table = table};
    PartitionRef ref = {.name = partition};
    if (partition &&
        (!partition_resolve(context, table, ref, &owner->name) || !partition_look_up(cursor, ref, &owner->partition)))
        return false;
    if (context->rules != RULES_HIVE)
        return true;
    const char *text = parameters_get(*parameters_of(owner), ACCURACY_PARAMETER);
    owner->accuracy = text ? json_loads(text, 0, NULL) : NULL;
    if (!json_is_object(owner->accuracy)) {
        json_decref(owner->accuracy);
        /* Hive 1 wrote a bare "true". */
        owner->accuracy = text_equal_nocase(text, "true") ? json_pack("{ss}", "BASIC_STATS", "true") : json_object();
    }
    if (!json_is_object(json_object_get(owner->accuracy, "COLUMN_STATS")))
        json_object_set_new(owner->accuracy, "COLUMN_STATS", json_object());
    return true;
}

/* NULL unless Hive's rules apply, which Jansson's functions take as an object that ignores changes. */
static json_t *accurate_columns(const Owner *owner)
{
    return json_object_get(owner->accuracy, "COLUMN_STATS");
}

/* The marks are bookkeeping: they make no version and no event. */
static bool save_accuracy(Context *context, const Owner *owner)
{
    if (json_object_size(accurate_columns(owner)) == 0)
        json_object_del(owner->accuracy, "COLUMN_STATS");
    char *dumped =
        json_object_size(owner->accuracy) ? json_dumps(owner->accuracy, JSON_COMPACT | JSON_SORT_KEYS) : NULL;
    const char *text = arena_strdup(context->arena, dumped);
    free(dumped);
    Parameters *parameters = parameters_of(owner);
    if (text_equal(text, parameters_get(*parameters, ACCURACY_PARAMETER)))
        return true;
    if (text)
        parameters_set(context->arena, parameters, ACCURACY_PARAMETER, text);
    else
        parameters_remove(context->arena, parameters, ACCURACY_PARAMETER);
    if (owner->partition)
        partition_row_update_fields(context, owner->table, owner->name, owner->partition);
    else
        table_row_update(context, owner->table);
    return true;
}

static bool owner_close(Context *context, Owner *owner, bool ok)
{
    ok = ok && (!owner->accuracy || save_accuracy(context, owner));
    json_decref(owner->accuracy);
    return ok;
}

static ColumnStatistic *read_column(Context *context, const Table *table, const char *partition, const char *engine,
                                    const char *column)
{
    g_autoptr(Query) row = sql(context,
                               "SELECT definition FROM column_statistics "
                               "WHERE table_id = ? AND partition_name IS ? AND engine = ? AND column_name = ?",
                               table->id, partition, engine, column);
    return sql_next(row) ? sql_object(row, 0, &column_statistic_shape) : NULL;
}

static int64_t delete_column(Context *context, const Table *table, const char *partition, const char *engine,
                             const char *column)
{
    return sql_run(context,
                   "DELETE FROM column_statistics "
                   "WHERE table_id = ? AND partition_name IS ? AND engine = ? AND column_name = ?",
                   table->id, partition, engine, column);
}

static GHashTable *types_by_name(Columns columns)
{
    GHashTable *types = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (column, columns)
        g_hash_table_insert(types, (char *)column->name, (char *)column->type);
    return types;
}

static bool check_columns(Context *context, const Owner *owner, GHashTable *known, ColumnStatistics columns)
{
    const Table *table = owner->table;
    /* An Avro table's real columns are in its schema, which only engines read. */
    bool takes_any = context->rules == RULES_COPY || g_hash_table_size(known) == 0 ||
                     parameters_get(table->parameters, "avro.schema.url") ||
                     parameters_get(table->parameters, "avro.schema.literal");
    EACH (column, columns) {
        column->name = text_lower(context->arena, column->name);
        if (text_is_empty(column->name) || !column->type || statistics_kind(column->data) == STATISTICS_KINDS)
            return refuse(context, ERROR_INVALID_OBJECT,
                          "table %s.%s: statistics need a column's name, its type, and data of exactly one kind",
                          table->database, table->name);
        if (!takes_any && !g_hash_table_contains(known, column->name) &&
            columns_find(table->partition_keys, column->name) < 0 &&
            (!owner->partition || columns_find(owner->partition->descriptor->columns, column->name) < 0))
            return refuse(context, ERROR_INVALID_ARGUMENT, "table %s.%s has no column '%s'", table->database,
                          table->name, column->name);
    }
    return true;
}

static void merge(Arena *arena, ColumnStatistic *column, const ColumnStatistic *old)
{
    Measures *total = measures_like(column, old), *more = measures_like(old, column);
    if (!total)
        return;
    DistinctCount *distinct = distinct_count_new();
    distinct_count_add(distinct, total);
    distinct_count_add(distinct, more);
    measures_absorb(total, more);
    distinct_count_store(distinct, arena, total);
    distinct_count_free(distinct);
}

static bool write_columns(Context *context, const Owner *owner, ColumnStatistics columns,
                          UpdateStatisticsOptions options)
{
    const char *engine = statistics_engine(options.engine);
    EACH (column, columns) {
        if (options.merge) {
            if (!json_object_get(accurate_columns(owner), column->name))
                continue;
            const ColumnStatistic *old = read_column(context, owner->table, owner->name, engine, column->name);
            if (old)
                merge(context->arena, column, old);
        }
        if (column->analyzed_time == 0)
            column->analyzed_time = time(NULL);
        delete_column(context, owner->table, owner->name, engine, column->name);
        sql_run(context, "INSERT INTO column_statistics VALUES (?, ?, ?, ?, ?)", owner->table->id, owner->name, engine,
                column->name, sql_blob(context, &column_statistic_shape, column));
        json_object_set_new(accurate_columns(owner), column->name, json_string("true"));
    }
    return true;
}

static bool update(Context *context, Table *table, StatisticsSets sets, UpdateStatisticsOptions options)
{
    g_autoptr(PartitionCursor) cursor = partitions_open_for_lookups(context, table);
    g_autoptr(GHashTable) known = types_by_name(table_columns(table));
    EACH (set, sets) {
        Owner owner;
        if (!owner_open(context, table, cursor, set->partition, &owner) ||
            !owner_close(context, &owner,
                         check_columns(context, &owner, known, set->columns) &&
                             write_columns(context, &owner, set->columns, options)))
            return false;
    }
    return true;
}

bool statistics_update(Context *context, const char *database, const char *name, StatisticsSets sets,
                       UpdateStatisticsOptions options)
{
    LeaseMode mode = SHARED;
    EACH (set, sets)
        mode = set->partition ? mode : EXCLUSIVE;
    Table *table;
    lease_name(context, mode, database, name);
    return leases_end(context, table_get(context, database, name, &table) &&
                                   WRITING(context, update(context, table, sets, options)));
}

static bool delete_owned(Context *context, Table *table, PartitionCursor *cursor, const char *partition,
                         const StatisticsQuery *query, int64_t *deleted)
{
    Owner owner;
    if (!owner_open(context, table, cursor, partition, &owner))
        return false;
    const char *engine = statistics_engine(query->engine);
    Strings columns = query->columns.items ? query->columns
                                           : sql_strings(context,
                                                         "SELECT column_name FROM column_statistics "
                                                         "WHERE table_id = ? AND partition_name IS ? AND engine = ?",
                                                         table->id, owner.name, engine);
    EACH (column, columns) {
        const char *name = text_lower(context->arena, *column);
        *deleted += delete_column(context, table, owner.name, engine, name);
        json_object_del(accurate_columns(&owner), name);
    }
    return owner_close(context, &owner, true);
}

static bool delete_all_owned(Context *context, Table *table, const StatisticsQuery *query, int64_t *deleted)
{
    g_autoptr(PartitionCursor) cursor = partitions_open_for_lookups(context, table);
    EACH (partition, query->partitions)
        if (!delete_owned(context, table, cursor, *partition, query, deleted))
            return false;
    return query->partitions.items || delete_owned(context, table, cursor, NULL, query, deleted);
}

bool statistics_delete(Context *context, const char *database, const char *name, const StatisticsQuery *query,
                       int64_t *deleted)
{
    Table *table;
    *deleted = 0;
    lease_name(context, query->partitions.items ? SHARED : EXCLUSIVE, database, name);
    return leases_end(context, table_get(context, database, name, &table) &&
                                   WRITING(context, delete_all_owned(context, table, query, deleted)));
}

/* Added columns count too, so that none inherits what an earlier column of its name left. */
static Strings changed_columns(Arena *arena, Columns old, Columns now)
{
    Strings changed = {0};
    if (columns_match(old, now))
        return changed;
    g_autoptr(GHashTable) gone = types_by_name(old);
    EACH (column, now) {
        if (!text_equal_nocase(g_hash_table_lookup(gone, column->name), column->type))
            *list_add(arena, &changed) = column->name;
        g_hash_table_remove(gone, column->name);
    }
    EACH (column, old)
        if (g_hash_table_contains(gone, column->name))
            *list_add(arena, &changed) = column->name;
    return changed;
}

/* The index has the engine before the column. */
static const char *next_engine(Context *context, const Table *table, const char *partition, const char *after)
{
    Strings found = sql_strings(
        context, "SELECT min(engine) FROM column_statistics WHERE table_id = ? AND partition_name IS ? AND engine > ?",
        table->id, partition, after);
    return found.count ? found.items[0] : NULL;
}

void statistics_follow_columns(Context *context, const Table *table, const char *partition, Columns old, Columns now)
{
    Strings changed = changed_columns(context->arena, old, now);
    for (const char *engine = ""; changed.count && (engine = next_engine(context, table, partition, engine));)
        EACH (column, changed)
            delete_column(context, table, partition, engine, *column);
}

/* Gives each column that changes the set of descriptors in which it does. */
static GHashTable *changes_by_column(Context *context, const Table *table)
{
    GHashTable *changes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_destroy);
    Arena scratch = {0};
    Context reading = *context;
    reading.arena = &scratch;
    g_autoptr(Query) rows = sql(&reading, "SELECT id, definition FROM descriptors WHERE table_id = ?", table->id);
    for (; sql_next(rows); arena_reset(&scratch)) {
        const Descriptor *old = sql_object(rows, 1, &descriptor_shape);
        Strings changed = changed_columns(&scratch, old->columns, table_columns(table));
        EACH (column, changed) {
            GHashTable *ids = g_hash_table_lookup(changes, *column);
            if (!ids)
                g_hash_table_insert(changes, g_strdup(*column), ids = g_hash_table_new(NULL, NULL));
            g_hash_table_add(ids, GSIZE_TO_POINTER(sql_int(rows, 0)));
        }
    }
    arena_release(&scratch);
    return changes;
}

bool statistics_find_outdated(Context *context, const Table *table, StatisticIds *outdated)
{
    g_autoptr(GHashTable) changes = changes_by_column(context, table);
    g_autoptr(Query) rows = sql(context,
                                "SELECT column_name, partition_name, rowid FROM column_statistics "
                                "WHERE table_id = ? AND partition_name IS NOT NULL",
                                table->id);
    while (g_hash_table_size(changes) && sql_next(rows)) {
        GHashTable *ids = g_hash_table_lookup(changes, sql_peek_text(rows, 0));
        int64_t id = ids ? sql_number(context, "SELECT descriptor_id FROM partitions WHERE table_id = ? AND name = ?",
                                      table->id, sql_peek_text(rows, 1))
                         : 0;
        if (id && g_hash_table_contains(ids, GSIZE_TO_POINTER(id)))
            *list_add(context->arena, outdated) = sql_int(rows, 2);
    }
    return true;
}

void statistics_delete_outdated(Context *context, StatisticIds outdated)
{
    EACH (id, outdated)
        sql_run(context, "DELETE FROM column_statistics WHERE rowid = ?", *id);
}

void statistics_follow_exchange(Context *context, const Table *from, const Table *to, const char *partition)
{
    sql_run(context, "UPDATE column_statistics SET table_id = ? WHERE table_id = ? AND partition_name = ?", to->id,
            from->id, partition);
}

void statistics_forget(Context *context, const Table *table, const char *partition)
{
    sql_run(context, "DELETE FROM column_statistics WHERE table_id = ? AND partition_name IS ?", table->id, partition);
}
