/* How each job, crawler and scheduled compaction is doing against its own past. */
#pragma once

#include "catalog/definitions.h"
#include "catalog/run_figures.h"

/* So many earlier runs make a baseline. */
enum { FEWEST_FOR_BASELINE = 5 };

typedef struct {
    MaybeInt latest;
    MaybeInt usual; /* the median of the successful runs before that one */
} Trend;

typedef struct {
    const char *kind, *name;
    RunHistory history;
    bool is_failing; /* a run has failed or timed out since the last success */
    /* Of successful runs that had work to do; the latest memory is also a failed run's. */
    Trend milliseconds, rows, memory;
    MaybeInt rules_passed, rules_failed;
    MaybeInt drift; /* findings of a crawler's last successful crawl */

    /* Of a job. Times are in milliseconds since 1970, or 0. */
    const char *table; /* NULL if it names none */
    int64_t last_write_time, stale_time;
    bool is_stale;
} Health;
typedef LIST(Health) Healths;

MUST_CHECK bool health_list(Context *context, Healths *healths);

/* When a job's table goes stale unless the job writes again, or 0 if nothing says when it should. That is the latest
 * of: an hour after the last write; twice the longest gap between recent writes after it; and the second scheduled
 * time after it. A job without a schedule needs a baseline of writes. One that has never written counts from when it
 * was last defined. */
int64_t health_stale_time(const Definition *job, const RunHistory *history);
