/* Column statistics of tables and partitions. They follow a rename, and go with their owner or their column. */
#pragma once

#include "catalog/partitions/partitions.h"
#include "schema/statistics.h"

static inline const char *statistics_engine(const char *named)
{
    return text_is_empty(named) ? "hive" : named;
}

typedef struct {
    const char *engine; /* each engine has statistics of its own; NULL is Hive */
    /* They describe added rows. Columns that COLUMN_STATS_ACCURATE vouches for absorb them; the rest are left alone. */
    bool merge;
} UpdateStatisticsOptions;

/* Replaces the named columns' statistics, all or none. A missing partition is ERROR_NOT_FOUND, and a missing column
 * ERROR_INVALID_ARGUMENT. An unset `analyzed_time` is now. Under Hive's rules COLUMN_STATS_ACCURATE is kept in step. */
MUST_CHECK bool statistics_update(Context *context, const char *database, const char *table, StatisticsSets sets,
                                  UpdateStatisticsOptions options);

typedef struct {
    const char *engine;
    Strings partitions; /* names; unset for the table itself. Repeated ones count once. */
    Strings columns;    /* in any case; unset for all */
} StatisticsQuery;

/* In the order asked for, or by name for all columns. Whatever is missing or has no statistics is left out. */
MUST_CHECK bool statistics_get(Context *context, const Table *table, const StatisticsQuery *query,
                               StatisticsSets *sets);

/* The same in bounded memory: `set` holds only during the call. If `visit` fails, so does the walk. */
MUST_CHECK bool statistics_walk(Context *context, const Table *table, const StatisticsQuery *query,
                                bool (*visit)(void *data, const StatisticsSet *set), void *data);

/* Adds up the partitions' statistics. `complete` counts the partitions that have every column asked for. */
MUST_CHECK bool statistics_aggregate(Context *context, const Table *table, const StatisticsQuery *query,
                                     ColumnStatistics *totals, int64_t *complete);

/* A missing partition is ERROR_NOT_FOUND, but missing statistics only leave `deleted` at 0. */
MUST_CHECK bool statistics_delete(Context *context, const char *database, const char *table,
                                  const StatisticsQuery *query, int64_t *deleted);

/* The rest is for the transactions of other changes. `partition` is NULL for the table itself. */

/* Deletes the statistics of the columns that are dropped, renamed or retyped. */
void statistics_follow_columns(Context *context, const Table *table, const char *partition, Columns old, Columns now);
/* The same for every partition, when the table's columns cascade. The search is long, so it is made beforehand, in a
 * READING, while the table's name is held exclusively. */
typedef LIST(int64_t) StatisticIds;
MUST_CHECK bool statistics_find_outdated(Context *context, const Table *table, StatisticIds *outdated);
void statistics_delete_outdated(Context *context, StatisticIds outdated);
void statistics_follow_exchange(Context *context, const Table *from, const Table *to, const char *partition);
void statistics_forget(Context *context, const Table *table, const char *partition);
