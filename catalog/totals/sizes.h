/* How large each table is and has been, and when data last arrived in it.
 *
 * The totals are kept as rows are written, from the counts that writers leave in parameters (numRows, numFiles and
 * totalSize), so reading them costs the same at any size. Where those leave files uncounted, a crawl's listing stands
 * in. The history keeps every second of the last minutes, and thins out to one point a day, for HISTORY_DAYS. */
#pragma once

#include "catalog/catalog.h"

enum {
    HISTORY_DAYS = 400,
    /* A table has too many small files if its partitions average this many, and its files less than this size. */
    MANY_FILES = 20,
    SMALL_FILE_BYTES = 16 << 20,
};

/* A table's parameter: how long it may go without new data, such as `90m`, `36h` or `7d`; or `never`. */
#define STALE_PARAMETER "stale_after"

typedef struct {
    int64_t time; /* since when it has been so */
    int64_t partitions;
    MaybeInt rows, files, bytes; /* unset if nobody has counted any */
    bool is_partial;             /* one that is set leaves out partitions that have no such count */
} TableSize;
typedef LIST(TableSize) TableSizes;

/* `fresh_time` is when data last arrived, or 0. */
MUST_CHECK bool size_get(Context *context, int64_t table_id, TableSize *size, int64_t *fresh_time);
/* Newest first, from the present one, or from the one before `before` unless that is 0. */
MUST_CHECK bool sizes_list(Context *context, int64_t table_id, int64_t before, size_t limit, TableSizes *sizes);

/* The rest is for the files of catalog/ that write rows, in their write transaction. */

/* Sums over slots: a table's partitions, or the table itself if it has no partition keys. They wrap rather than
 * overflow, so taking away undoes any adding. */
typedef struct {
    uint64_t partitions, slots, slots_with_rows, slots_with_files, rows, files, bytes;
} Tally;

void tally_add(Tally *tally, Parameters partition_parameters);
/* Takes away a stored partition, given the `fields` of its row. Resets `scratch`. */
void tally_remove(Arena *scratch, Tally *tally, Bytes fields);

/* After partitions were written. `has_arrivals` is false if they were only dropped. */
void sizes_change(Context *context, int64_t table_id, const Tally *change, bool has_arrivals);
/* After the table's own row was written. */
void sizes_follow_table(Context *context, const Table *table);
void sizes_set_listing(Context *context, int64_t table_id, int64_t files, int64_t bytes);

/* At a start: counts the tables that an older skep stored. */
MUST_CHECK bool sizes_catch_up(Context *context);
