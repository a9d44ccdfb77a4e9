/* The crawlers, jobs and tables that a table's data comes from and goes to. */
#pragma once

#include "catalog/catalog.h"

enum { MOST_LINEAGE_NODES = 100 };

typedef struct {
    const char *id;          /* unique in its graph */
    const char *kind, *name; /* "table", "job" or "crawler"; a table's name is DATABASE.TABLE */
    int64_t level;           /* steps from the table asked about; negative upstream */
    const char *database, *table;
    bool is_missing;   /* a table that a job names, and that does not exist */
    const char *state; /* of a job's or crawler's newest run */
} LineageNode;

/* Data flows from the first to the second. */
typedef struct {
    const char *from, *to;
} LineageEdge;

typedef struct {
    LIST(LineageNode) nodes; /* the table itself is the first */
    LIST(LineageEdge) edges;
    bool is_truncated; /* there were more than MOST_LINEAGE_NODES within the depth */
} Lineage;

/* Follows at most `depth` jobs each way. A job's tables are those that it declares, or else those that its last runs
 * reported. Inside a READING. */
MUST_CHECK bool lineage_of(Context *context, const Table *table, int64_t depth, Lineage *lineage);
