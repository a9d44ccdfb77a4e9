/* Reads and aggregates column statistics. */
#include "catalog/internal.h"
#include "catalog/objects/statistics.h"
#include "catalog/partitions/partitions.h"
#include "schema/sketch.h"

enum { STEPS_PER_SEEK = 4 };

typedef struct {
    const char *name;
    size_t position; /* in the query */
} WantedColumn;

/* A query with its names as they are stored, each once, and a cursor on the index. The table itself is one partition
 * named NULL. */
typedef struct {
    Context *context;
    const Table *table;
    const char *engine;
    Strings partitions;
    LIST(WantedColumn) columns; /* by name; unset for all */
    Query *rows;
    const char *partition; /* that was last read */
    bool has_row;
} Reading;

static int compare_wanted(const void *a, const void *b)
{
    return strcmp(((const WantedColumn *)a)->name, ((const WantedColumn *)b)->name);
}

static Reading reading_of(Context *context, const Table *table, const StatisticsQuery *query)
{
    Reading reading = {context, table, .engine = statistics_engine(query->engine)};
    g_autoptr(GHashTable) columns = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) partitions = g_hash_table_new(g_str_hash, g_str_equal);
    if (query->columns.items)
        reading.columns.items = arena_array(context->arena, WantedColumn, query->columns.count);
    EACH (column, query->columns) {
        WantedColumn wanted = {text_lower(context->arena, *column), reading.columns.count};
        if (g_hash_table_add(columns, (char *)wanted.name))
            reading.columns.items[reading.columns.count++] = wanted;
    }
    if (reading.columns.items)
        qsort(reading.columns.items, reading.columns.count, sizeof(WantedColumn), compare_wanted);
    if (!query->partitions.items)
        *list_add(context->arena, &reading.partitions) = NULL;
    EACH (partition, query->partitions) {
        const char *name;
        Error ignored;
        error_clear(&ignored);
        Context quiet = {.arena = context->arena, .error = &ignored};
        if (partition_resolve(&quiet, table, (PartitionRef){.name = *partition}, &name) &&
            g_hash_table_add(partitions, (char *)name))
            *list_add(context->arena, &reading.partitions) = name;
    }
    return reading;
}

#define ROWS "SELECT partition_name, engine, column_name, definition FROM column_statistics WHERE table_id = ?1 AND "

static void seek(Reading *reading, const char *column)
{
    Context *context = reading->context;
    int64_t id = reading->table->id;
    sql_close(reading->rows);
    reading->rows =
        reading->partition
            ? sql(context, ROWS "(partition_name, engine, column_name) >= (?2, ?3, ?4) ORDER BY 1, 2, 3", id,
                  reading->partition, reading->engine, column)
            : sql(context, ROWS "partition_name IS NULL AND (engine, column_name) >= (?2, ?3) ORDER BY 2, 3", id,
                  reading->engine, column);
    reading->has_row = sql_next(reading->rows);
}

/* Whether the cursor's row lies before, among or after those of the partition and engine. */
static int compare_owner(const Reading *reading)
{
    if (!reading->has_row)
        return 1;
    int order = reading->partition ? strcmp(sql_peek_text(reading->rows, 0), reading->partition) : 0;
    return order ? order : strcmp(sql_peek_text(reading->rows, 1), reading->engine);
}

/* Goes forward to the partition's first row from `column` on, and gives that row's column, or NULL. What engines ask
 * for lies close together, and a step costs a fraction of a search. */
static const char *reach(Reading *reading, const char *column)
{
    for (int steps = 0;; steps++) {
        int order = compare_owner(reading);
        const char *found = order == 0 ? sql_peek_text(reading->rows, 2) : NULL;
        if (order > 0 || (found && strcmp(found, column) >= 0))
            return found;
        if (steps == STEPS_PER_SEEK)
            seek(reading, column);
        else
            reading->has_row = sql_next(reading->rows);
    }
}

static ColumnStatistic take(Reading *reading)
{
    ColumnStatistic *column = sql_object(reading->rows, 3, &column_statistic_shape);
    reading->has_row = sql_next(reading->rows);
    return *column;
}

static ColumnStatistics read_columns(Reading *reading, const char *partition)
{
    Arena *arena = reading->context->arena;
    bool goes_forward = reading->partition && strcmp(partition, reading->partition) > 0;
    reading->partition = partition;
    if (!goes_forward)
        seek(reading, reading->columns.count ? reading->columns.items[0].name : "");
    ColumnStatistics columns = {0};
    while (!reading->columns.items && reach(reading, ""))
        *list_add(arena, &columns) = take(reading);
    EACH (wanted, reading->columns) {
        const char *found = reach(reading, wanted->name);
        if (!found)
            break;
        if (!text_equal(found, wanted->name))
            continue;
        if (!columns.items)
            columns.items = arena_array(arena, ColumnStatistic, reading->columns.count);
        columns.items[wanted->position] = take(reading);
    }
    for (size_t i = 0; columns.items && i < reading->columns.count; i++)
        if (columns.items[i].name)
            columns.items[columns.count++] = columns.items[i];
    return columns;
}

static bool read_sets(Reading reading, StatisticsSets *sets)
{
    EACH (partition, reading.partitions) {
        ColumnStatistics columns = read_columns(&reading, *partition);
        if (columns.count > 0)
            *list_add(reading.context->arena, sets) = (StatisticsSet){*partition, columns};
    }
    sql_close(reading.rows);
    return true;
}

bool statistics_get(Context *context, const Table *table, const StatisticsQuery *query, StatisticsSets *sets)
{
    *sets = (StatisticsSets){0};
    return READING(context, read_sets(reading_of(context, table, query), sets));
}

static bool walk(Reading reading, bool (*visit)(void *, const StatisticsSet *), void *data)
{
    Context *context = reading.context;
    Arena scratch = {0}, *lasting = context->arena;
    bool ok = true;
    for (size_t i = 0; ok && i < reading.partitions.count; i++) {
        arena_reset(context->arena = &scratch);
        StatisticsSet set = {reading.partitions.items[i], read_columns(&reading, reading.partitions.items[i])};
        context->arena = lasting;
        ok = set.columns.count == 0 || visit(data, &set);
    }
    sql_close(reading.rows);
    arena_release(&scratch);
    return ok;
}

bool statistics_walk(Context *context, const Table *table, const StatisticsQuery *query,
                     bool (*visit)(void *data, const StatisticsSet *set), void *data)
{
    return READING(context, walk(reading_of(context, table, query), visit, data));
}

/* What is known of one column's total besides its measures. */
typedef struct {
    size_t position;
    DistinctCount *distinct; /* NULL while it has only one partition's, whose measures stay as they are */
} Total;

static void total_free(void *total)
{
    g_clear_pointer(&((Total *)total)->distinct, distinct_count_free);
    g_free(total);
}

/* Where partitions disagree on a column's kind, after a change of type, the most recently analyzed kind counts. */
static void add_to_totals(Arena *arena, GHashTable *by_name, ColumnStatistics *totals, const ColumnStatistic *column)
{
    Total *total = g_hash_table_lookup(by_name, column->name);
    if (!total) {
        g_hash_table_insert(by_name, g_strdup(column->name),
                            g_memdup2(&(Total){.position = totals->count}, sizeof *total));
        *list_add(arena, totals) = *column;
        return;
    }
    ColumnStatistic *sum = &totals->items[total->position];
    Measures *measures = measures_like(sum, column), *more = measures_like(column, sum);
    if (measures) {
        if (!total->distinct)
            distinct_count_add(total->distinct = distinct_count_new(), measures);
        distinct_count_add(total->distinct, more);
        measures_absorb(measures, more);
        sum->analyzed_time = MAX(sum->analyzed_time, column->analyzed_time);
    } else if (column->analyzed_time > sum->analyzed_time) {
        *sum = *column;
        g_clear_pointer(&total->distinct, distinct_count_free);
    }
}

/* Two arenas take turns, each with some partitions and a copy of the totals, so memory does not grow with their number.
 */
static bool aggregate(Context *context, Reading reading, ColumnStatistics *totals, int64_t *complete)
{
    enum { PARTITIONS_PER_TURN = 16 };
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, total_free);
    Arena turns[2] = {0}, *lasting = context->arena;
    for (size_t i = 0; i < reading.partitions.count; i++) {
        if (i % PARTITIONS_PER_TURN == 0) {
            arena_reset(context->arena = &turns[i / PARTITIONS_PER_TURN % 2]);
            *totals = *(ColumnStatistics *)shape_copy(context->arena, &column_statistics_shape, totals);
        }
        ColumnStatistics columns = read_columns(&reading, reading.partitions.items[i]);
        *complete += columns.count > 0 && columns.count >= reading.columns.count;
        EACH (column, columns)
            if (column->name)
                add_to_totals(context->arena, by_name, totals, column);
    }
    context->arena = lasting;
    *totals = *(ColumnStatistics *)shape_copy(lasting, &column_statistics_shape, totals);
    EACH (sum, *totals) {
        const Total *total = g_hash_table_lookup(by_name, sum->name);
        if (total->distinct)
            distinct_count_store(total->distinct, lasting, measures_like(sum, sum));
    }
    arena_release(&turns[0]);
    arena_release(&turns[1]);
    sql_close(reading.rows);
    return true;
}

bool statistics_aggregate(Context *context, const Table *table, const StatisticsQuery *query, ColumnStatistics *totals,
                          int64_t *complete)
{
    *totals = (ColumnStatistics){0};
    *complete = 0;
    return READING(context, aggregate(context, reading_of(context, table, query), totals, complete));
}
