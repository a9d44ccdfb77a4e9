/* Writes the rows of a query as Parquet files in scratch. */
#pragma once

#include "engine/compute/session.h"

/* Sets the output's columns from a user's query, and returns a query that has just those, partition keys last, under
 * the catalog's names and types. */
MUST_CHECK bool output_describe(Session *session, const PlanTarget *target, const char *subquery, Output *output,
                                const char **shaped);

/* Adds files to an output whose columns are set, and are the query's. Their paths are relative to scratch. */
MUST_CHECK bool output_write(Session *session, const PlanTarget *target, const char *query, Output *output);

/* The output's files as something to select from. */
MUST_CHECK bool output_open(Session *session, const Output *output, const char **relation);

/* Fails if the target has a key that occurs twice in a partition of `staged`, the output's files. */
MUST_CHECK bool output_check_key(Session *session, const PlanTarget *target, const Output *output, const char *staged);

/* Always false. `values` are those of a partition past the target's `max_partitions`. */
bool output_fail_as_too_many(const PlanTarget *target, Columns keys, Strings values, Error *error);
