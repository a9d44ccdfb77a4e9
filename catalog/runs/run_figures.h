/* What the runs of a stored definition have measured. It outlasts the runs' own records, and goes with the definition.
 */
#pragma once

#include "catalog/runs/runs.h"

/* Of each way to end, this many are kept: the latest, and those that make its baseline. */
enum { FIGURES_KEPT = 21 };

typedef struct {
    RunState state;
    int64_t start_time, end_time;
    RunFigures figures;
} MeasuredRun;

typedef struct {
    struct {
        int64_t count, last_end_time;
    } ended[RUN_TIMED_OUT + 1]; /* by RunState */
    int64_t running_since;      /* the start of the oldest run that is going, or 0 */
    LIST(MeasuredRun) runs;     /* newest first, without those that were idle */
} RunHistory;

MUST_CHECK bool run_history_get(Context *context, const char *kind, const char *name, RunHistory *history);

/* In the transaction that ends the run. */
void run_figures_add(Context *context, const Run *run);
