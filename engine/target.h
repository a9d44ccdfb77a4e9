/* The table that a job writes: how the first run defines it, and how later runs may change it. */
#pragma once

#include "catalog/commit/commit.h"
#include "engine/plan.h"

/* A parameter of the tables that jobs create, with the job's name. */
#define CREATED_BY_JOB "skep.created_by_job"

/* `table` is NULL if only its database exists. Refuses a table that jobs cannot write, or that `target` contradicts. */
MUST_CHECK bool target_get(Context *context, const JobTarget *target, Table **table);

/* Where the table lies, or will. */
MUST_CHECK bool target_place(Context *context, const JobTarget *target, const char **place);

/* Refuses other partition keys than the table's, or another location. */
MUST_CHECK bool target_check_layout(Context *context, const JobTarget *target, const Table *table);

/* Sets the commit's table to one that holds `output`: a new one, or `stored` with more columns or wider types. Refuses
 * any other change, and any change to a pinned table. */
MUST_CHECK bool target_fit(Context *context, const char *job, const JobTarget *target, const Table *stored,
                           const Output *output, TableCommit *commit);

/* In a transaction: finds the commit's change to the partition with these values, or adds it. `positions` is a table
 * with string keys, empty at first. */
MUST_CHECK bool target_change_for(Context *context, TableCommit *commit, GHashTable *positions, Strings values,
                                  size_t *position);

/* A staging folder of the table's, whether or not that exists yet. */
MUST_CHECK bool target_open_staging(Context *context, const JobTarget *target, Staging *staging);
