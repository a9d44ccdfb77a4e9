/* The durable steps from one run to the next: an end is noted, meets conditions, and leaves a run waiting to start.
 * Each step is taken in one transaction with the removal of the one before, so a crash neither loses nor doubles it. */
#pragma once

#include "catalog/runs/runs.h"

typedef struct {
    const char *kind, *name; /* an empty kind is any */
    RunState state;
} RunCondition;
typedef LIST(RunCondition) RunConditions;

/* A definition that has conditions. */
typedef struct {
    const char *kind, *name;
} Watcher;
typedef LIST(Watcher) Watchers;

typedef struct {
    int64_t id;
    const char *kind, *name, *cause;
    Bytes request;
} WaitingRun;
typedef LIST(WaitingRun) WaitingRuns;

/* Whether a run has ended unheeded, or one is waiting. */
MUST_CHECK bool follow_ups_pending(Context *context, bool *pending);
/* Oldest first. */
MUST_CHECK bool waiting_runs_list(Context *context, WaitingRuns *runs);

/* The rest are for use inside ATOMICALLY. */

/* Replaces the watcher's conditions. One that stays keeps whether it is met. */
void conditions_set(Context *context, Watcher watcher, RunConditions conditions);
Watchers conditions_watchers(Context *context, const Run *run);
/* The watcher's conditions on that job or crawler are now met, or no longer, by `state`. Returns true, and starts
 * afresh, if that leaves all of its conditions met, or any with `any`. */
bool conditions_meet(Context *context, Watcher watcher, const Run *run, RunState state, bool any);

/* Takes the id of the job's or crawler's run that has been unheeded longest; 0 if there is none. */
int64_t unheeded_run_take(Context *context);

/* Does nothing if the same run is waiting already. */
void waiting_run_add(Context *context, const WaitingRun *run);
/* Fails with ERROR_CONFLICT if someone else has taken it. */
MUST_CHECK bool waiting_run_take(Context *context, int64_t id);
