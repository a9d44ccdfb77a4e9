/* Builds filter trees, for the parser. */
#pragma once

#include "schema/filter.h"

/* Sorts the ranges, merges those that touch and drops the empty ones. */
void ranges_normalise(KeyRanges *ranges);

/* What the normalised `ranges` leave out, from `least` upwards. */
KeyRanges ranges_complement(Arena *arena, KeyRanges ranges, const char *least);

/* Flattens nested groups of one kind, and folds a group's plain tests on one key into one. */
void filter_simplify(Arena *arena, Filter *filter, size_t key_count);
