/* What needs attention now. An entry goes once its cause has: the next run succeeds, data arrives, files are merged. */
#pragma once

#include "catalog/totals/sizes.h"

typedef enum {
    CONCERN_FAILED_GATE = 1, /* a job's last run, or a table's last evaluation, had a quality rule fail */
    CONCERN_FAILED_RUN,      /* a last run failed otherwise, or timed out */
    CONCERN_DRIFT,           /* these three are as in catalog/totals/overview.h */
    CONCERN_STALE,
    CONCERN_SMALL_FILES,
} ConcernKind;

typedef struct {
    const char *key; /* of its place in the list */
    MaybeInt kind;
    const char *run_kind, *name;  /* of what ran */
    const char *database, *table; /* of the table in trouble */
    MaybeInt run;
    int64_t time;
    const char *message;
    TableSize *size; /* of a table with small files */
} Concern;
typedef LIST(Concern) Concerns;

/* In order of kind, and then of name; only of one kind if that is set. A page goes by `key`. Inside a READING. */
MUST_CHECK bool concerns_list(Context *context, MaybeInt kind, Page page, Concerns *concerns);
/* Drift, staleness and small files. */
MUST_CHECK bool concerns_of_table(Context *context, int64_t table_id, Concerns *concerns);
