/* Reads a table's partitions in name order, in bounded memory. A cursor lives inside one READING. */
#pragma once

#include "catalog/partitions/partitions.h"
#include "schema/filter.h"

#include <glib.h>

/* Every condition that is set must hold. */
typedef struct {
    const Filter *filter;
    Strings names; /* missing ones are skipped, and repeated ones count once */
    Page page;
    int64_t segment, segment_count; /* one of so many disjoint parts */
    bool names_only;
} PartitionQuery;

/* What partitions share. It has no location, and must not be changed. */
typedef struct {
    int64_t id; /* equal ids mean equal contents, within one READING */
    Descriptor *descriptor;
    Bytes home; /* what precedes the name in a default location */
    Bytes hive_fields;
} SharedDescriptor;

/* All of it holds until the next row. With `names_only`, only `name` is set. */
typedef struct {
    Bytes name;        /* not ended by NUL */
    Bytes location[2]; /* to be joined; the first is unset if there is no location */
    Bytes fields;      /* values, times and parameters */
    SharedDescriptor *shared;
} PartitionRow;

typedef struct PartitionCursor PartitionCursor;

PartitionCursor *partitions_open(Context *context, const Table *table, const PartitionQuery *query);
/* NULL at the end, and after a failure, which ends the READING. */
const PartitionRow *partitions_next(PartitionCursor *cursor);
/* How many rows the cursor gives in all. It may be asked at any point. */
size_t partitions_total(PartitionCursor *cursor);
/* The same without a cursor, inside a READING. */
size_t partitions_count(Context *context, const Table *table, const PartitionQuery *query);
void partitions_close(PartitionCursor *cursor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PartitionCursor, partitions_close)

/* Appends the current row as a Thrift Partition, by copying alone. */
void partitions_splice(PartitionCursor *cursor, Buffer *out);
/* Decodes the current row. The descriptor is its own, but what that points at is shared and holds until the next row.
 */
Partition partitions_decode(PartitionCursor *cursor, Arena *arena);

/* A cursor for many calls of partition_get, whose results then share their descriptors' contents. Those last as long as
 * the context's arena, and no descriptor may change meanwhile. */
PartitionCursor *partitions_open_for_lookups(Context *context, const Table *table);
MUST_CHECK bool partition_look_up(PartitionCursor *cursor, PartitionRef ref, Partition **partition);

/* Whole results, in the context's arena. These need no READING. Partitions share their lists of columns. */
MUST_CHECK bool partitions_list(Context *context, const Table *table, const PartitionQuery *query,
                                Partitions *partitions);
MUST_CHECK bool partitions_names(Context *context, const Table *table, const PartitionQuery *query, Strings *names);
