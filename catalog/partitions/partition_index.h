/* Answers a filter through the index on their keys. */
#pragma once

#include "catalog/catalog.h"
#include "schema/filter.h"

typedef struct {
    const char *name;
    int64_t id; /* of its row; 0 if that is not known */
} Candidate;
typedef LIST(Candidate) Candidates;

/* Finds the partitions that pass, in no order and perhaps repeated. False if that takes more than `most` index entries,
 * in which case a scan of the table is no worse. A long filter slows a scan, and so is allowed more. */
bool partition_index_search(Context *context, const Table *table, const Filter *filter, size_t most, Candidates *found);

/* How many pass. False unless the filter is ranges of one key, whose entries need only be counted. */
bool partition_index_count(Context *context, const Table *table, const Filter *filter, size_t *count);
