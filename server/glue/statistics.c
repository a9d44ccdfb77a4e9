/* Glue's operations on column statistics. Glue names the kind of the data, and gives dates in seconds, not days. */
#include "catalog/objects/statistics.h"
#include "catalog/objects/tables.h"
#include "catalog/partitions/partition_cursor.h"
#include "server/glue/common.h"
#include "server/glue/partition_path.h"

enum { MOST_READ = 100, MOST_WRITTEN = 25, SECONDS_PER_DAY = 86400 };

typedef struct {
    MaybeInt type; /* one more than its StatisticsKind */
    StatisticsData data;
} ColumnStatisticsData;

typedef struct {
    const char *name, *type;
    int64_t analyzed_time;
    ColumnStatisticsData *data;
} GlueStatistics;

typedef struct {
    const char *catalog_id, *database, *table, *partition, *column;
    Strings values, columns;
    LIST(GlueStatistics) list;
} Request;

typedef struct {
    const char *column;
    GlueStatistics *statistics;
    ErrorDetail *detail;
} ColumnError;

typedef struct {
    LIST(GlueStatistics) list;
    LIST(ColumnError) errors;
} Reply;

static Moment *day_of(Arena *arena, MaybeInt seconds)
{
    Moment day = {seconds.value / SECONDS_PER_DAY - (seconds.value % SECONDS_PER_DAY < 0)};
    return seconds.set ? arena_clone(arena, &day) : NULL;
}

static MaybeInt seconds_of(const Moment *day)
{
    MaybeInt seconds = {0};
    seconds.set = day && !__builtin_mul_overflow(day->since_epoch, SECONDS_PER_DAY, &seconds.value);
    return seconds;
}

static bool from_glue(ApiCall *call, const GlueStatistics *given, ColumnStatistic *column)
{
    Arena *arena = call->context->arena;
    StatisticsKind kind = (StatisticsKind)(given->data->type.value - 1);
    if (!given->data->data.of[kind])
        return api_fail(call, ERROR_INVALID_ARGUMENT,
                        "column '%s': StatisticsData lacks the member that its Type names", given->name);
    *column = (ColumnStatistic){given->name, given->type, arena_new(arena, StatisticsData), given->analyzed_time};
    Measures *measures = column->data->of[kind] = arena_clone(arena, given->data->data.of[kind]);
    if (kind == STATISTICS_DATE) {
        measures->low_moment = day_of(arena, measures->low_long);
        measures->high_moment = day_of(arena, measures->high_long);
    }
    return true;
}

static GlueStatistics to_glue(Arena *arena, const ColumnStatistic *column)
{
    StatisticsKind kind = statistics_kind(column->data);
    ColumnStatisticsData data = {SOME(kind + 1), *column->data};
    if (kind == STATISTICS_DATE) {
        data.data.of[kind]->low_long = seconds_of(data.data.of[kind]->low_moment);
        data.data.of[kind]->high_long = seconds_of(data.data.of[kind]->high_moment);
    }
    return (GlueStatistics){column->name, column->type, column->analyzed_time, arena_clone(arena, &data)};
}

/* Leaves `query->partitions` unset if the request is for the table itself. */
static bool find_owner(ApiCall *call, Table **table, StatisticsQuery *query)
{
    Request *request = call->request;
    Context *context = call->context;
    if (!partition_path_values(call, request->database, request->table, request->partition, &request->values) ||
        !table_get(context, request->database, request->table, table))
        return false;
    PartitionRef ref = {.values = request->values};
    Partition *partition;
    return !ref.values.items || (partition_get(context, *table, ref, &partition) &&
                                 partition_resolve(context, *table, ref, list_add(context->arena, &query->partitions)));
}

static const ColumnStatistic *find_column(Arena *arena, StatisticsSets sets, const char *name)
{
    name = text_lower(arena, name);
    EACH (set, sets)
        EACH (column, set->columns)
            if (text_equal(column->name, name) && statistics_kind(column->data) < STATISTICS_TIMESTAMP)
                return column;
    return NULL;
}

static bool get_statistics(ApiCall *call)
{
    const Request *request = call->request;
    Reply *reply = call->reply;
    Arena *arena = call->context->arena;
    Table *table;
    StatisticsQuery query = {.columns = request->columns};
    StatisticsSets sets;
    if (!find_owner(call, &table, &query) || !statistics_get(call->context, table, &query, &sets))
        return false;
    EACH (set, sets)
        EACH (column, set->columns)
            if (statistics_kind(column->data) < STATISTICS_TIMESTAMP)
                *list_add(arena, &reply->list) = to_glue(arena, column);
    EACH (name, request->columns) {
        if (find_column(arena, sets, *name))
            continue;
        const char *message = arena_printf(arena, "column '%.255s' has no statistics", *name);
        *list_add(arena, &reply->errors) =
            (ColumnError){.column = *name, .detail = error_detail(call, ERROR_NOT_FOUND, message)};
    }
    return true;
}

static bool update_each(ApiCall *call)
{
    const Request *request = call->request;
    Reply *reply = call->reply;
    Table *table;
    StatisticsQuery query = {0};
    if (!find_owner(call, &table, &query))
        return false;
    EACH (given, request->list) {
        ColumnStatistic column;
        StatisticsSet set = {query.partitions.items ? *query.partitions.items : NULL, {.items = &column, .count = 1}};
        if (from_glue(call, given, &column) &&
            statistics_update(call->context, table->database, table->name, (StatisticsSets){.items = &set, .count = 1},
                              (UpdateStatisticsOptions){0}))
            continue;
        ErrorDetail *detail = error_detail_take(call);
        if (!detail)
            return false;
        *list_add(call->context->arena, &reply->errors) = (ColumnError){.statistics = given, .detail = detail};
    }
    return true;
}

static bool update_statistics(ApiCall *call)
{
    return ATOMICALLY(call->context, update_each(call));
}

static bool delete_statistics(ApiCall *call)
{
    Request *request = call->request;
    Table *table;
    StatisticsQuery query = {.columns = {.items = &request->column, .count = 1}};
    int64_t deleted;
    return find_owner(call, &table, &query) &&
           statistics_delete(call->context, table->database, table->name, &query, &deleted);
}

/* Without a partition, a call that is meant for one would reach the table's own statistics. */
static bool names_partition(ApiCall *call)
{
    const Request *request = call->request;
    return request->partition || request->values.items ||
           api_fail(call, ERROR_INVALID_ARGUMENT, "PartitionValues is missing");
}

static bool get_for_partition(ApiCall *call)
{
    return names_partition(call) && get_statistics(call);
}

static bool update_for_partition(ApiCall *call)
{
    return names_partition(call) && update_statistics(call);
}

static bool delete_for_partition(ApiCall *call)
{
    return names_partition(call) && delete_statistics(call);
}

static const Shape type_shape = ENUM_SHAPE("BOOLEAN", "LONG", "DOUBLE", "STRING", "BINARY", "DECIMAL", "DATE");

static const Shape date_measures_shape =
    STRUCT_SHAPE(Measures,
    MEMBER(Measures, low_long, "MinimumValue", &maybe_i64_shape, .flags = FIELD_TIME),
    MEMBER(Measures, high_long, "MaximumValue", &maybe_i64_shape, .flags = FIELD_TIME),
    MEMBER(Measures, nulls, "NumberOfNulls", &i64_shape),
    MEMBER(Measures, distinct, "NumberOfDistinctValues", &i64_shape));

#define DATA(kind, json, shape) MEMBER(ColumnStatisticsData, data.of[kind], json "ColumnStatisticsData", shape)

static const Shape data_shape = STRUCT_SHAPE(ColumnStatisticsData,
    MEMBER(ColumnStatisticsData, type, "Type", &type_shape, .flags = FIELD_REQUIRED),
    DATA(STATISTICS_BOOLEAN, "Boolean", &boolean_measures_shape),
    DATA(STATISTICS_LONG, "Long", &long_measures_shape),
    DATA(STATISTICS_DOUBLE, "Double", &double_measures_shape),
    DATA(STATISTICS_STRING, "String", &string_measures_shape),
    DATA(STATISTICS_BINARY, "Binary", &binary_measures_shape),
    DATA(STATISTICS_DECIMAL, "Decimal", &decimal_measures_shape),
    DATA(STATISTICS_DATE, "Date", &date_measures_shape));

static const Shape statistics_shape =
    STRUCT_SHAPE(GlueStatistics,
    REQUIRED_TEXT(GlueStatistics, name, "ColumnName"),
    REQUIRED_TEXT(GlueStatistics, type, "ColumnType"),
    MEMBER(GlueStatistics, analyzed_time, "AnalyzedTime", &i64_shape, .flags = FIELD_TIME),
    MEMBER(GlueStatistics, data, "StatisticsData", &data_shape, .flags = FIELD_REQUIRED));

static const Shape column_error_shape =
    STRUCT_SHAPE(ColumnError,
    MEMBER(ColumnError, column, "ColumnName", &string_shape),
    MEMBER(ColumnError, statistics, "ColumnStatistics", &statistics_shape),
    MEMBER(ColumnError, detail, "Error", &error_detail_shape));

#define ERRORS MEMBER(Reply, errors, "Errors", LIST_OF(&column_error_shape), .flags = FIELD_FILLED)

static const Shape errors_shape = STRUCT_SHAPE(Reply, ERRORS);
static const Shape found_shape = STRUCT_SHAPE(Reply, ERRORS,
    MEMBER(Reply, list, "ColumnStatisticsList", LIST_OF(&statistics_shape), .flags = FIELD_FILLED));

#define IN_PARTITION \
    IN_TABLE(Request), PARTITION_PATH(Request), MEMBER(Request, values, "PartitionValues", &strings_shape)
#define COLUMN REQUIRED_TEXT(Request, column, "ColumnName")
#define COLUMNS MEMBER(Request, columns, "ColumnNames", &strings_shape, .most = MOST_READ)
#define NEW_STATISTICS                                                                                 \
    MEMBER(Request, list, "ColumnStatisticsList", LIST_OF(&statistics_shape), .flags = FIELD_REQUIRED, \
           .most = MOST_WRITTEN)
#define OF_TABLE TABLE_PATH "/statistics"
#define OF_PARTITION TABLE_PATH "/partition-statistics/{partition...}"

/* clang-format off */
const Operation api_statistics_operations[] = {
    {"GetColumnStatisticsForTable", get_statistics, STRUCT_OF(Request, IN_TABLE(Request), COLUMNS), &found_shape,
     .route = "GET " OF_TABLE, .summary = "Get a table's column statistics"},
    {"UpdateColumnStatisticsForTable", update_statistics, STRUCT_OF(Request, IN_TABLE(Request), NEW_STATISTICS),
     &errors_shape, .flags = OPERATION_WRITES,
     .route = "PUT " OF_TABLE, .summary = "Set a table's statistics for some columns"},
    {"DeleteColumnStatisticsForTable", delete_statistics, STRUCT_OF(Request, IN_TABLE(Request), COLUMN),
     .flags = OPERATION_WRITES,
     .route = "DELETE " OF_TABLE, .summary = "Delete a table's statistics for a column"},
    {"GetColumnStatisticsForPartition", get_for_partition, STRUCT_OF(Request, IN_PARTITION, COLUMNS), &found_shape,
     .route = "GET " OF_PARTITION, .summary = "Get a partition's column statistics"},
    {"UpdateColumnStatisticsForPartition", update_for_partition, STRUCT_OF(Request, IN_PARTITION, NEW_STATISTICS),
     &errors_shape, .flags = OPERATION_WRITES,
     .route = "PUT " OF_PARTITION, .summary = "Set a partition's statistics for some columns"},
    {"DeleteColumnStatisticsForPartition", delete_for_partition, STRUCT_OF(Request, IN_PARTITION, COLUMN),
     .flags = OPERATION_WRITES,
     .route = "DELETE " OF_PARTITION, .summary = "Delete a partition's statistics for a column"},
    {0},
};
/* clang-format on */
