/* Calls on column statistics. */
#include "server/thrift/statistics_calls.h"

#include "catalog/objects/statistics.h"
#include "catalog/objects/tables.h"
#include "catalog/partitions/partition_cursor.h"

static bool is_same_table(const StatisticsOwner *a, const StatisticsOwner *b)
{
    return text_equal_nocase(a->database, b->database) && text_equal_nocase(a->table, b->table);
}

static bool store(Call *call, StatisticsReports reports, UpdateStatisticsOptions options)
{
    StatisticsSets sets = {0};
    EACH (report, reports) {
        StatisticsOwner *owner = report->owner;
        if (!call_check_catalog(call, owner->catalog, &owner->database))
            return false;
        if (!is_same_table(owner, reports.items[0].owner))
            return fail(call->error, ERROR_INVALID_ARGUMENT, "one call can set the statistics of only one table");
        if (!owner->is_table_level && !owner->partition)
            return fail(call->error, ERROR_INVALID_ARGUMENT, "a partition's statistics need its name");
        *list_add(call->arena, &sets) =
            (StatisticsSet){owner->is_table_level ? NULL : owner->partition, report->columns};
        options.engine = report->engine ? report->engine : options.engine;
    }
    return (reports.count == 0 || statistics_update(call->context, reports.items[0].owner->database,
                                                    reports.items[0].owner->table, sets, options)) &&
           reply(call, &bool_shape, &(bool){true});
}

static bool update_one(Call *call, Arguments *arguments)
{
    return store(call, (StatisticsReports){.items = arguments->object, .count = 1}, (UpdateStatisticsOptions){0});
}

static bool update_many(Call *call, Arguments *arguments)
{
    return store(call, (StatisticsReports){.items = arguments->objects.items, .count = arguments->objects.count},
                 (UpdateStatisticsOptions){arguments->engine, arguments->merge});
}

/* The old calls name one partition and one column, where the new ones have lists. */
static StatisticsQuery query_of(Arguments *arguments)
{
    return (StatisticsQuery){
        .engine = arguments->engine,
        .partitions = arguments->name ? (Strings){.items = &arguments->name, .count = 1} : arguments->names,
        .columns = arguments->value ? (Strings){.items = &arguments->value, .count = 1} : arguments->values};
}

static bool find(Call *call, Arguments *arguments, Table **table, StatisticsSets *sets)
{
    Context *context = call->context;
    StatisticsQuery query = query_of(arguments);
    *sets = (StatisticsSets){0};
    return READING(context, table_get(context, arguments->database, arguments->table, table) &&
                                statistics_get(context, *table, &query, sets));
}

static ColumnStatistics first_columns(StatisticsSets sets)
{
    return sets.count ? sets.items[0].columns : (ColumnStatistics){0};
}

static Bytes encode_report(Arena *arena, const Table *table, const char *partition, const char *engine,
                           ColumnStatistics columns)
{
    StatisticsOwner owner = {!partition, table->database, table->name, partition, .catalog = CATALOG_NAME};
    EACH (column, columns)
        owner.analyzed_time = (MaybeInt)SOME(MAX(owner.analyzed_time.value, column->analyzed_time));
    StatisticsReport report = {&owner, columns, .engine = statistics_engine(engine)};
    return wire_encode_to_arena(arena, &statistics_report_shape, &report, WIRE_CLIENT);
}

bool statistics_encode_all(Context *context, const Table *table, const char *partition, const char *engine,
                           Bytes *report)
{
    StatisticsSets sets;
    StatisticsQuery query = {engine,
                             .partitions = {.items = partition ? &partition : NULL, .count = partition != NULL}};
    if (!statistics_get(context, table, &query, &sets))
        return false;
    *report = sets.count ? encode_report(context->arena, table, partition, engine, first_columns(sets)) : (Bytes){0};
    return true;
}

static bool fail_for_absence(Call *call, const Arguments *arguments)
{
    return fail(call->error, ERROR_NOT_FOUND, "table %s.%s has no statistics for %s%s%s%s", arguments->database,
                arguments->table, arguments->value ? "column " : "any column", arguments->value ? arguments->value : "",
                arguments->name ? " in partition " : "", arguments->name ? arguments->name : "");
}

static bool get_column(Call *call, Arguments *arguments)
{
    Table *table;
    StatisticsSets sets;
    if (!find(call, arguments, &table, &sets))
        return false;
    if (sets.count == 0)
        return fail_for_absence(call, arguments);
    Bytes report = encode_report(call->arena, table, sets.items[0].partition, NULL, first_columns(sets));
    return reply(call, &opaque_shape, &report);
}

static bool get_for_table(Call *call, Arguments *arguments)
{
    Table *table;
    StatisticsSets sets;
    if (!find(call, arguments, &table, &sets))
        return false;
    ColumnStatistics columns = first_columns(sets);
    return reply(call, &column_statistics_shape, &columns);
}

typedef struct {
    Call *call;
    size_t count;
} SetMap;

static bool put_set(void *data, const StatisticsSet *set)
{
    SetMap *map = data;
    wire_put_bytes(map->call->out, bytes_of(set->partition));
    wire_encode(map->call->out, &column_statistics_shape, &set->columns, WIRE_CLIENT);
    map->count++;
    return reply_fits(map->call);
}

static bool get_for_partitions(Call *call, Arguments *arguments)
{
    Context *context = call->context;
    StatisticsQuery query = query_of(arguments);
    Table *table;
    SetMap map = {.call = call};
    reply(call, &statistics_sets_shape, &(StatisticsSets){0});
    size_t count_at = call->out->size - 4;
    if (!READING(context, table_get(context, arguments->database, arguments->table, &table) &&
                              statistics_walk(context, table, &query, put_set, &map)))
        return false;
    wire_set_u32(call->out->data + count_at, map.count);
    return true;
}

static bool aggregate(Call *call, Arguments *arguments)
{
    Context *context = call->context;
    StatisticsQuery query = query_of(arguments);
    Table *table;
    ColumnStatistics totals;
    int64_t complete;
    return READING(context, table_get(context, arguments->database, arguments->table, &table) &&
                                statistics_aggregate(context, table, &query, &totals, &complete)) &&
           reply(call, &column_statistics_shape, &totals) && reply_field(call, 2, &i64_shape, &complete);
}

static bool delete_one(Call *call, Arguments *arguments)
{
    StatisticsQuery query = query_of(arguments);
    int64_t deleted;
    return statistics_delete(call->context, arguments->database, arguments->table, &query, &deleted) &&
           (deleted > 0 || !arguments->value || fail_for_absence(call, arguments)) &&
           reply(call, &bool_shape, &(bool){true});
}

/* Here an empty list means all. */
static bool delete_many(Call *call, Arguments *arguments)
{
    Table *table;
    if (!table_get(call->context, arguments->database, arguments->table, &table))
        return false;
    if (arguments->values.count == 0)
        arguments->values = (Strings){0};
    if (arguments->is_table_level || table->partition_keys.count == 0)
        arguments->names = (Strings){0};
    else if (arguments->names.count == 0 &&
             !partitions_names(call->context, table, &(PartitionQuery){0}, &arguments->names))
        return false;
    else if (arguments->names.count == 0)
        return reply(call, &bool_shape, &(bool){true});
    return delete_one(call, arguments);
}

#define ONE_REPORT ARGS(NEEDED(1, object, &statistics_report_shape))
#define REPORTS ARGS(NEEDED(1, objects, &statistics_reports_shape), ARG(2, merge), ARG(5, engine))
#define OF_PARTITIONS \
    ARGS(NAMED, NEEDED(3, values, &strings_shape), NEEDED(4, names, &strings_shape), ARG(5, catalog), ARG(7, engine))
#define UPDATES .throws = {NO_SUCH_OBJECT, INVALID_OBJECT, META, INVALID_INPUT}
#define READS_ONE .throws = {NO_SUCH_OBJECT, META, INVALID_INPUT, INVALID_OBJECT}
#define READS .throws = {NO_SUCH_OBJECT, META}, .flags = TAKES_REQUEST | GIVES_RESPONSE
#define DELETES .throws = {NO_SUCH_OBJECT, META, INVALID_OBJECT, INVALID_INPUT}

const Operation statistics_operations[] = {
    {"update_table_column_statistics", update_one, ONE_REPORT, UPDATES},
    {"update_partition_column_statistics", update_one, ONE_REPORT, UPDATES},
    {"update_table_column_statistics_req", update_many, REPORTS, UPDATES, .flags = TAKES_REQUEST | GIVES_RESPONSE},
    {"update_partition_column_statistics_req", update_many, REPORTS, UPDATES, .flags = TAKES_REQUEST | GIVES_RESPONSE},
    {"set_aggr_stats_for", update_many, REPORTS, UPDATES, .flags = TAKES_REQUEST},

    {"get_table_column_statistics", get_column, ARGS(NAMED, NEEDED(3, value, &string_shape)), READS_ONE},
    {"get_partition_column_statistics", get_column,
     ARGS(NAMED, NEEDED(3, name, &string_shape), NEEDED(4, value, &string_shape)), READS_ONE},
    {"get_table_statistics_req", get_for_table,
     ARGS(NAMED, NEEDED(3, values, &strings_shape), ARG(4, catalog), ARG(6, engine)), READS},
    {"get_partitions_statistics_req", get_for_partitions, OF_PARTITIONS, READS},
    {"get_aggr_stats_for", aggregate, OF_PARTITIONS, READS},

    {"delete_table_column_statistics", delete_one, ARGS(NAMED, ARG(3, value), ARG(4, engine)), DELETES},
    {"delete_partition_column_statistics", delete_one,
     ARGS(NAMED, NEEDED(3, name, &string_shape), ARG(4, value), ARG(5, engine)), DELETES},
    {"delete_column_statistics_req", delete_many,
     ARGS(ARG(1, catalog), ARG(2, database), ARG(3, table), ARG(4, names), ARG(5, values), ARG(6, engine),
          ARG(7, is_table_level)),
     DELETES, .flags = TAKES_REQUEST},
    {0},
};
