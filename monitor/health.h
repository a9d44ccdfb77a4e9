/* How each job, crawler and scheduled compaction is doing against its own past. */
#pragma once

#include "catalog/runs/run_figures.h"

/* So many earlier runs make a baseline. */
enum { FEWEST_FOR_BASELINE = 5 };

typedef struct {
    MaybeInt latest;
    MaybeInt usual; /* the median of the successful runs before that one */
} Trend;

/* By the rule in catalog/totals/overview.h. */
typedef struct {
    const char *table;
    int64_t last_data_time; /* in seconds since 1970, or 0 */
    bool is_stale;
} Freshness;

typedef struct {
    const char *kind, *name;
    RunHistory history;
    bool is_failing; /* a run has failed or timed out since the last success */
    /* Of successful runs that had work to do; the latest memory is also a failed run's. */
    Trend milliseconds, rows, memory;
    MaybeInt rules_passed, rules_failed;
    MaybeInt drift;         /* findings of a crawler's last successful crawl */
    LIST(Freshness) tables; /* those that a job writes, and that exist */
} Health;
typedef LIST(Health) Healths;

MUST_CHECK bool health_list(Context *context, Healths *healths);
