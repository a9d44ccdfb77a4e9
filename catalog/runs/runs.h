/* The history of runs: crawls, jobs and whatever else catalog/runs/scheduler.h starts. */
#pragma once

#include "catalog/catalog.h"

/* Of each kind and name, the newest are kept. */
enum { RUNS_KEPT = 200 };

/* The numbers are stored. */
typedef enum {
    RUN_RUNNING = 1,
    RUN_STOPPING,
    RUN_SUCCEEDED,
    RUN_FAILED,
    RUN_STOPPED,
    RUN_TIMED_OUT,
    RUN_WAITING
} RunState;

/* What a run measured, for catalog/runs/run_figures.h. */
typedef struct {
    bool is_idle;          /* it had nothing to do, and so is no part of a baseline */
    const char *target;    /* DATABASE.TABLE */
    MaybeInt rows_written; /* set if it committed */
    int64_t peak_memory;   /* of its children, in bytes */
    int64_t rules_passed, rules_failed;
} RunFigures;

typedef struct {
    int64_t id; /* never used twice */
    const char *kind, *name;
    RunState state;
    const char *cause;            /* "schedule", or the source of the call that started it */
    int64_t start_time, end_time; /* in milliseconds since 1970; the end is 0 until then */
    const char *error;
    /* Each kind has its own form for these three. Lists of runs leave out the result and the log. */
    Bytes summary, request, result;
    const char *log;
    const char *progress; /* while it is going, and only from run_watch */
    RunFigures figures;   /* only in the run's own thread */
} Run;
typedef LIST(Run) Runs;

/* As Glue names the states of a job's run. */
const char *run_state_name(RunState state);

MUST_CHECK bool run_get(Context *context, int64_t id, Run **run);
/* Newest first, from the one below the id `before` unless that is 0. A NULL kind or name is any. */
MUST_CHECK bool runs_list(Context *context, const char *kind, const char *name, int64_t before, size_t limit,
                          Runs *runs);

/* Fails with ERROR_RUNNING if `limit` runs or more are going. Queued ones do not count. */
MUST_CHECK bool runs_require_fewer(Context *context, const char *kind, const char *name, size_t limit);

/* The runs that wait for their turn, oldest first. */
MUST_CHECK bool runs_queued(Context *context, Runs *runs);

/* In a run's commit, for each of its tables. Whatever happens to it then, it has succeeded once they are published. */
void run_row_note_commit(Context *context, int64_t id, int64_t table_id);
/* For a run that may yet fail by itself. False if there is no such run. */
bool run_row_note_interim_commit(Context *context, int64_t id);
/* Turns such runs into successes, if they have ended otherwise, and leaves them to be followed up. */
MUST_CHECK bool runs_redeem(Context *context);

/* For the scheduler, each in a transaction. Inserting sets the id. */
bool run_row_insert(Context *context, Run *run);
bool run_row_end(Context *context, const Run *run);
/* Fails with ERROR_CONFLICT if it is no longer queued. */
bool run_row_leave_queue(Context *context, const Run *run);
/* A queued run ends at once. */
bool run_row_set_stopping(Context *context, int64_t id, int64_t now);
size_t run_rows_count_queued(Context *context, const char *kind, const char *name);
/* Fails the runs that an earlier process left going. */
bool run_rows_abandon(Context *context, int64_t now);
