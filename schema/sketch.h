/* Counts the distinct values of several sets of rows together, by merging Hive's sketches (`bitVectors`) of each. */
#pragma once

#include "schema/statistics.h"

typedef struct DistinctCount DistinctCount;

DistinctCount *distinct_count_new(void);
void distinct_count_free(DistinctCount *count);

/* Takes a sketch of any bytes: one that is missing, malformed or of another kind than the first counts as absent. */
void distinct_count_add(DistinctCount *count, const Measures *measures);

/* Sets the total's `distinct`, between the largest of the counts and their sum. Without sketches that is the largest,
 * as in Hive. It gets a sketch only if that covers all the rows. */
void distinct_count_store(const DistinctCount *count, Arena *arena, Measures *total);
