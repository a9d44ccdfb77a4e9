/* The fields of column statistics, and their arithmetic. */
#include "schema/statistics.h"

#include <glib.h>
#include <math.h>

static const Shape decimal_shape =
    STRUCT_SHAPE(Decimal,
    FIELD(Decimal, 1, unscaled, &binary_shape, .json = "UnscaledValue", .flags = FIELD_REQUIRED),
    FIELD(Decimal, 3, scale, &i16_shape, .json = "Scale"));

static const Shape moment_shape = STRUCT_SHAPE(Moment, FIELD(Moment, 1, since_epoch, &i64_shape));

#define NULLS(id) FIELD(Measures, id, nulls, &i64_shape, .json = "NumberOfNulls")
#define DISTINCT(id) FIELD(Measures, id, distinct, &i64_shape, .json = "NumberOfDistinctValues")
#define SKETCH(id) FIELD(Measures, id, sketch, &binary_shape)
#define LENGTHS                                                          \
    FIELD(Measures, 1, max_length, &i64_shape, .json = "MaximumLength"), \
        FIELD(Measures, 2, average_length, &double_shape, .json = "AverageLength")
#define RANGE_SHAPE(low, high, shape, low_json, high_json) \
    STRUCT_SHAPE(Measures, FIELD(Measures, 1, low, shape, .json = (low_json)), \
                 FIELD(Measures, 2, high, shape, .json = (high_json)), NULLS(3), DISTINCT(4), SKETCH(5), \
                 FIELD(Measures, 6, histogram, &binary_shape))

const Shape boolean_measures_shape =
    STRUCT_SHAPE(Measures,
    FIELD(Measures, 1, trues, &i64_shape, .json = "NumberOfTrues"),
    FIELD(Measures, 2, falses, &i64_shape, .json = "NumberOfFalses"), NULLS(3), SKETCH(4));
const Shape string_measures_shape = STRUCT_SHAPE(Measures, LENGTHS, NULLS(3), DISTINCT(4), SKETCH(5));
const Shape binary_measures_shape = STRUCT_SHAPE(Measures, LENGTHS, NULLS(3), SKETCH(4));
const Shape long_measures_shape = RANGE_SHAPE(low_long, high_long, &maybe_i64_shape, "MinimumValue", "MaximumValue");
const Shape double_measures_shape =
    RANGE_SHAPE(low_double, high_double, &maybe_double_shape, "MinimumValue", "MaximumValue");
const Shape decimal_measures_shape =
    RANGE_SHAPE(low_decimal, high_decimal, &decimal_shape, "MinimumValue", "MaximumValue");
static const Shape of_moment = RANGE_SHAPE(low_moment, high_moment, &moment_shape, NULL, NULL);

static const Shape statistics_data_shape = STRUCT_SHAPE(StatisticsData,
    FIELD(StatisticsData, 1, of[STATISTICS_BOOLEAN], &boolean_measures_shape),
    FIELD(StatisticsData, 2, of[STATISTICS_LONG], &long_measures_shape),
    FIELD(StatisticsData, 3, of[STATISTICS_DOUBLE], &double_measures_shape),
    FIELD(StatisticsData, 4, of[STATISTICS_STRING], &string_measures_shape),
    FIELD(StatisticsData, 5, of[STATISTICS_BINARY], &binary_measures_shape),
    FIELD(StatisticsData, 6, of[STATISTICS_DECIMAL], &decimal_measures_shape),
    FIELD(StatisticsData, 7, of[STATISTICS_DATE], &of_moment),
    FIELD(StatisticsData, 8, of[STATISTICS_TIMESTAMP], &of_moment));

const Shape column_statistic_shape = STRUCT_SHAPE(ColumnStatistic,
    FIELD(ColumnStatistic, 1, name, &string_shape, .flags = FIELD_REQUIRED),
    FIELD(ColumnStatistic, 2, type, &string_shape, .flags = FIELD_REQUIRED),
    FIELD(ColumnStatistic, 3, data, &statistics_data_shape, .flags = FIELD_REQUIRED),
    FIELD(ColumnStatistic, 1000, analyzed_time, &i64_shape,
          .flags = FIELD_PRIVATE | FIELD_TIME));
const Shape column_statistics_shape = LIST_SHAPE(&column_statistic_shape);

static const Shape owner_shape =
    STRUCT_SHAPE(StatisticsOwner,
    FIELD(StatisticsOwner, 1, is_table_level, &bool_shape),
    FIELD(StatisticsOwner, 2, database, &string_shape, .flags = FIELD_REQUIRED),
    FIELD(StatisticsOwner, 3, table, &string_shape, .flags = FIELD_REQUIRED),
    FIELD(StatisticsOwner, 4, partition, &string_shape),
    FIELD(StatisticsOwner, 5, analyzed_time, &maybe_i64_shape),
    FIELD(StatisticsOwner, 6, catalog, &string_shape));

const Shape statistics_report_shape = STRUCT_SHAPE(StatisticsReport,
    FIELD(StatisticsReport, 1, owner, &owner_shape, .flags = FIELD_REQUIRED),
    FIELD(StatisticsReport, 2, columns, &column_statistics_shape, .flags = FIELD_FILLED),
    FIELD(StatisticsReport, 3, is_compliant, &maybe_bool_shape),
    FIELD(StatisticsReport, 4, engine, &string_shape));
const Shape statistics_reports_shape = LIST_SHAPE(&statistics_report_shape);

const Shape statistics_sets_shape =
    MAP_SHAPE(StatisticsSet, partition, &string_shape, columns, &column_statistics_shape);

StatisticsKind statistics_kind(const StatisticsData *data)
{
    StatisticsKind found = STATISTICS_KINDS;
    int count = 0;
    for (StatisticsKind kind = 0; data && kind < STATISTICS_KINDS; kind++)
        if (data->of[kind]) {
            found = kind;
            count++;
        }
    return count == 1 ? found : STATISTICS_KINDS;
}

/* Wide enough for 38 digits, the most that Hive has. */
__extension__ typedef __int128 Wide;

static bool unscaled_value(const Decimal *decimal, Wide *value)
{
    *value = 0;
    for (size_t i = 0; i < decimal->unscaled.size; i++) {
        int byte = (unsigned char)decimal->unscaled.data[i];
        if (__builtin_mul_overflow(*value, 256, value))
            return false;
        *value += i == 0 && byte >= 128 ? byte - 256 : byte;
    }
    return true;
}

/* The sign of a - b, or 0 if either is too long to be a Hive decimal. */
static int decimal_compare(const Decimal *a, const Decimal *b)
{
    int sign = a->scale > b->scale ? -1 : 1;
    const Decimal *coarse = sign > 0 ? a : b, *fine = sign > 0 ? b : a;
    Wide left, right;
    if (!unscaled_value(coarse, &left) || !unscaled_value(fine, &right))
        return 0;
    for (int64_t scale = coarse->scale; scale < fine->scale && left != 0; scale++) {
        int direction = left > 0 ? 1 : -1;
        if (__builtin_mul_overflow(left, 10, &left))
            return sign * direction;
    }
    return sign * ((left > right) - (left < right));
}

static void widen(Measures *total, const Measures *more)
{
    if (more->low_long.set && (!total->low_long.set || more->low_long.value < total->low_long.value))
        total->low_long = more->low_long;
    if (more->high_long.set && (!total->high_long.set || more->high_long.value > total->high_long.value))
        total->high_long = more->high_long;
    if (more->low_double.set && (!total->low_double.set || more->low_double.value < total->low_double.value))
        total->low_double = more->low_double;
    if (more->high_double.set && (!total->high_double.set || more->high_double.value > total->high_double.value))
        total->high_double = more->high_double;
    if (more->low_decimal && (!total->low_decimal || decimal_compare(more->low_decimal, total->low_decimal) < 0))
        total->low_decimal = more->low_decimal;
    if (more->high_decimal && (!total->high_decimal || decimal_compare(more->high_decimal, total->high_decimal) > 0))
        total->high_decimal = more->high_decimal;
    if (more->low_moment && (!total->low_moment || more->low_moment->since_epoch < total->low_moment->since_epoch))
        total->low_moment = more->low_moment;
    if (more->high_moment && (!total->high_moment || more->high_moment->since_epoch > total->high_moment->since_epoch))
        total->high_moment = more->high_moment;
}

/* Impala and Trino write -1 for a count that they do not know. */
static int64_t add_counts(int64_t a, int64_t b)
{
    return a < 0 || b < 0 ? -1 : a > INT64_MAX - b ? INT64_MAX : a + b;
}

void measures_absorb(Measures *total, const Measures *more)
{
    widen(total, more);
    total->nulls = add_counts(total->nulls, more->nulls);
    total->trues = add_counts(total->trues, more->trues);
    total->falses = add_counts(total->falses, more->falses);
    total->distinct = MAX(total->distinct, more->distinct);
    total->max_length = MAX(total->max_length, more->max_length);
    total->average_length = fmax(total->average_length, more->average_length);
    total->sketch = total->histogram = (Bytes){0};
}

Measures *measures_like(const ColumnStatistic *column, const ColumnStatistic *other)
{
    StatisticsKind kind = statistics_kind(other->data);
    return kind != STATISTICS_KINDS && kind == statistics_kind(column->data) ? column->data->of[kind] : NULL;
}
