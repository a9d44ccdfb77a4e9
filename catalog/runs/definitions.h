/* Stored definitions of crawlers, classifiers, jobs and the like. Unlike the names of tables, theirs keep their case.
 * The catalog keeps a body without reading it, and catalog/runs/scheduler.h acts on the schedule. */
#pragma once

#include "catalog/catalog.h"

typedef struct {
    const char *kind, *name; /* the kind is a noun for messages, such as "crawler" */
    Bytes body;
    const char *schedule; /* as base/cron.h takes it; NULL or empty for none */
    bool paused;

    /* Set by the catalog. Times are in seconds; `due_time` is 0 if no run is to come. */
    int64_t due_time, create_time, update_time, version;
} Definition;
typedef LIST(Definition) Definitions;

MUST_CHECK bool definition_create(Context *context, Definition *definition);
/* Replaces the body and the schedule. A run that is due stays due, unless the schedule changes. */
MUST_CHECK bool definition_update(Context *context, Definition *definition);
/* These two fail with ERROR_NOT_FOUND. Deleting takes the runs along, and is ERROR_RUNNING while one is going. */
MUST_CHECK bool definition_get(Context *context, const char *kind, const char *name, Definition **definition);
MUST_CHECK bool definition_delete(Context *context, const char *kind, const char *name);
MUST_CHECK bool definitions_list(Context *context, const char *kind, Page page, Definitions *definitions);

/* A definition's body, or a part of a run's record. No bytes decode to a zeroed value. */
Bytes stored_encode(Context *context, const Shape *shape, const void *value);
MUST_CHECK bool stored_decode(Context *context, Bytes bytes, const Shape *shape, void *value);

/* For the scheduler, in a transaction: those that are due at `now`, each moved on to its next time after that. */
MUST_CHECK bool definitions_take_due(Context *context, int64_t now, Definitions *due);
