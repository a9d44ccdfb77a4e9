/* Column statistics, and how those of several partitions add up. */
#pragma once

#include "schema/objects.h"

/* Each is one less than its field id on the wire. */
typedef enum {
    STATISTICS_BOOLEAN,
    STATISTICS_LONG,
    STATISTICS_DOUBLE,
    STATISTICS_STRING,
    STATISTICS_BINARY,
    STATISTICS_DECIMAL,
    STATISTICS_DATE,
    STATISTICS_TIMESTAMP, /* Glue has none */
    STATISTICS_KINDS,
} StatisticsKind;

typedef struct {
    Bytes unscaled; /* big-endian two's complement */
    int64_t scale;
} Decimal;

typedef struct {
    int64_t since_epoch; /* days for a date, seconds for a timestamp */
} Moment;

/* Each kind has some of these. */
typedef struct {
    int64_t nulls, distinct, trues, falses, max_length;
    double average_length;
    MaybeInt low_long, high_long;
    MaybeDouble low_double, high_double;
    Decimal *low_decimal, *high_decimal;
    Moment *low_moment, *high_moment; /* these have no JSON names, since Glue gives a date as plain seconds */
    Bytes sketch, histogram;          /* in Hive's own encodings; see schema/sketch.h */
} Measures;

/* A union: exactly one is set. Glue adds a `Type` that names it. */
typedef struct {
    Measures *of[STATISTICS_KINDS];
} StatisticsData;

typedef struct {
    const char *name, *type;
    StatisticsData *data;
    int64_t analyzed_time;
} ColumnStatistic;
typedef LIST(ColumnStatistic) ColumnStatistics;

/* The statistics of one partition, or of the table itself. */
typedef struct {
    const char *partition; /* its name; NULL for the table */
    ColumnStatistics columns;
} StatisticsSet;
typedef LIST(StatisticsSet) StatisticsSets;

typedef struct {
    bool is_table_level;
    const char *database, *table, *partition;
    MaybeInt analyzed_time;
    const char *catalog;
} StatisticsOwner;

/* The statistics of one table or partition, as Thrift clients send and get them. */
typedef struct {
    StatisticsOwner *owner;
    ColumnStatistics columns;
    MaybeBool is_compliant;
    const char *engine;
} StatisticsReport;
typedef LIST(StatisticsReport) StatisticsReports;

extern const Shape boolean_measures_shape, long_measures_shape, double_measures_shape, string_measures_shape;
extern const Shape binary_measures_shape, decimal_measures_shape;
extern const Shape column_statistic_shape, column_statistics_shape, statistics_report_shape;
extern const Shape statistics_reports_shape, statistics_sets_shape; /* the second is a map by partition name */

/* STATISTICS_KINDS unless exactly one is set. */
StatisticsKind statistics_kind(const StatisticsData *data);

/* Makes `total` cover the rows of `more` too: the outer bounds, the sums of the counts, and the larger length and
 * number of distinct values. Sketches and histograms are dropped. Both are of one kind. */
void measures_absorb(Measures *total, const Measures *more);

/* The column's measures; NULL unless both are of one kind. */
Measures *measures_like(const ColumnStatistic *column, const ColumnStatistic *other);
