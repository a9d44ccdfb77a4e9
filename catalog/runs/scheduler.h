/* Starts runs, on request and on schedule, and records how they end.
 *
 * A run is a thread, which plans, leaves the heavy work to a child process, and commits. A definition that falls due
 * while it is running lets that time pass. Whatever fell due while skep was down runs once when it starts. */
#pragma once

#include "base/child.h"
#include "catalog/runs/runs.h"

typedef struct ActiveRun ActiveRun;

/* What does the runs of one kind. */
typedef struct {
    const char *kind;
    /* Has a thread and a context of its own. May set the run's `summary` and `result`, even if it fails. */
    bool (*work)(Context *context, ActiveRun *active, Run *run);
    int64_t timeout_seconds; /* unless run_set_timeout says otherwise */
} Runner;

typedef struct {
    const Runner *const *runners; /* ended by NULL; they must outlive the scheduler */
    /* Optional. Called once a run's end is recorded and at every tick, on any thread, and may start other runs. */
    void (*follow_up)(Catalog *catalog);
    /* Milliseconds since 1970. With a clock given, nothing looks at schedules unless scheduler_tick is called. */
    int64_t (*clock)(void *data);
    void *clock_data;
    const struct SparkSetup *spark; /* only kept, for engine/spark/submit.h */
} SchedulerOptions;

MUST_CHECK bool scheduler_start(Catalog *catalog, const SchedulerOptions *options, Error *error);
/* Ends the runs that are going, and waits for them. No other call may be in flight. */
void scheduler_stop(Catalog *catalog);
/* Starts whatever is due. */
void scheduler_tick(Catalog *catalog);
int64_t scheduler_now(const Catalog *catalog);
const struct SparkSetup *scheduler_spark(const Catalog *catalog);

typedef struct {
    const char *kind, *name;
    Bytes request;
    size_t most_at_once; /* of this kind and name; 0 means 1 */
    bool undefined;      /* it needs no stored definition */
    /* Optional. Runs in the transaction that records the start, and may refuse it. */
    bool (*along)(Context *context, const void *data);
    const void *data;
    bool may_queue; /* if as many are going as may, it is put on record as waiting */
    int64_t queued; /* the id of such a run, to start it now */
} RunRequest;

/* The run is on record as running, or as waiting, when this returns. Not inside a transaction. Fails with
 * ERROR_RUNNING. */
MUST_CHECK bool run_start(Context *context, const RunRequest *request, int64_t *id);
/* Asks it to stop, and does not wait. Fails with ERROR_REFUSED if it has ended. */
MUST_CHECK bool run_stop(Context *context, int64_t id);
/* As run_get, after waiting up to so long for its end; of one that is still going, with its progress and log so far. */
MUST_CHECK bool run_watch(Context *context, int64_t id, int64_t milliseconds, Run **run);

/* Becomes the one caller of a run that takes calls, and may then act for its thread until run_leave. Fails with
 * ERROR_NOT_FOUND for any other run. */
MUST_CHECK bool run_enter(Context *context, int64_t id, ActiveRun **active, void **state);
void run_leave(ActiveRun *active);

/* The rest is for a run's own thread. */

/* Takes calls, whose callers are given `state`. NULL takes no more, and waits for the caller that has entered. */
void run_take_calls(ActiveRun *active, void *state);

void run_set_timeout(ActiveRun *active, int64_t seconds);
/* Fails once the run is stopped or out of time. The scheduler then records it so, if `work` fails. */
MUST_CHECK bool run_may_go_on(ActiveRun *active, Error *error);
void run_log(ActiveRun *active, const char *format, ...) __attribute__((format(printf, 2, 3)));
void run_set_progress(ActiveRun *active, const char *text);

/* A line that starts so, on a child's standard error, is progress. Other lines go to the run's log. */
#define RUN_PROGRESS_MARK "progress: "
void run_take_line(ActiveRun *active, const char *line);

/* child_run (base/child.h), once one of a few places for a child is free, and for as long as the run may go on. */
MUST_CHECK bool run_child(ActiveRun *active, const char *program, const char *const *arguments, Bytes input,
                          Buffer *output, Error *error);
/* The same, for a caller that looks at the lines itself. */
MUST_CHECK bool run_this_child(ActiveRun *active, const Child *child, Buffer *output, Error *error);
