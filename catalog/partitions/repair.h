/* Brings a table's partitions into line with its folders, as MSCK REPAIR does.
 *
 * A survey compares the two with no lock held, and short transactions then act on it. No partition is ever moved, no
 * file is touched, and no folder is registered that a partition reads already, since its rows would then count twice.
 */
#pragma once

#include "catalog/catalog.h"
#include "catalog/partitions/discovery.h"

typedef struct {
    const char *name;
    const char *location; /* may be NULL in a registered one */
    Strings values;       /* of one that is not registered yet */
} SurveyedPartition;
typedef LIST(SurveyedPartition) SurveyedPartitions;

typedef struct {
    bool folder_exists;
    SurveyedPartitions unregistered;
    SurveyedPartitions unseen; /* registered at something other than one of the folders that were found */
    SkippedList skipped;
} Survey;

/* `table` may be a definition that is not stored yet. `stored` is the table whose partitions it has, or NULL. Refuses a
 * table that is not partitioned, one whose files a table format governs, and a place that may not be listed. Call it
 * outside any transaction. */
MUST_CHECK bool partitions_survey(Context *context, const Table *table, const Table *stored, Survey *survey);
/* The same, of the folders that pass the filter. Partitions in other folders count as unseen. */
MUST_CHECK bool partitions_survey_within(Context *context, const Table *table, const Table *stored,
                                         const Filter *filter, Survey *survey);

/* Inside ATOMICALLY: registers those that are still missing and that no run is publishing, and leaves only them in
 * `partitions`. Fails with ERROR_CONFLICT if the table no longer has the location and keys of `surveyed`. */
MUST_CHECK bool partitions_register(Context *context, const Table *surveyed, SurveyedPartitions *partitions);

typedef struct {
    bool drop; /* the vanished partitions, but no files */
    bool dry_run;
} RepairOptions;

typedef struct {
    SurveyedPartitions added;
    SurveyedPartitions vanished; /* nothing is at their registered locations */
    SkippedList skipped;
} Repair;

/* A large repair takes several transactions, so that other writers get their turn. One that failed can be repeated. */
MUST_CHECK bool table_repair(Context *context, const char *database, const char *name, RepairOptions options,
                             Repair *repair);
