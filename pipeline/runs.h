/* Starts and does the runs of jobs, compactions and rulesets, and says what their records hold. */
#pragma once

#include "catalog/runs/scheduler.h"
#include "engine/stored.h"

/* Kinds of run, besides JOB_KIND and COMPACTION_KIND. A dry run is no part of its job's history. */
#define DRY_RUN_KIND "dry run"
#define EVALUATION_KIND "evaluation" /* of rulesets; named by its table */

extern const Runner job_runner, dry_runner, compaction_runner, evaluation_runner;

typedef struct {
    GlueTable *table;
} DataSource;

typedef struct {
    const char *alias;
    DataSource source;
} OtherSource;
typedef LIST(OtherSource) OtherSources;

extern const Shape data_source_shape, other_sources_shape;

typedef struct {
    DataSource *source;
    Strings rulesets;
    OtherSources others; /* the tables that rules name */
    const char *role;
} Evaluation;

/* A run's request. A scheduled run has none, which reads as all zero. */
typedef struct {
    Parameters arguments; /* as given: `--day` and `day` are one argument */
    int64_t timeout_minutes;
    int64_t attempt, previous_run; /* of a retry */
    const char *trigger;
    const char *worker_type; /* these two override a script job's own */
    int64_t workers;
    Compaction *compaction;
    Evaluation *evaluation;
    MaybeBool queuing; /* overrides the job's JobRunQueuingEnabled */
} RunOrder;

/* A run's result. Its summary is the same without the report's long lists. */
typedef struct {
    RunReport *report; /* NULL until the run has ended */
    int64_t rule_count;
    LIST(int64_t) rule_counts; /* of an evaluation: how many of the report's rules are each ruleset's */
    bool is_retried;
} RunOutcome;

extern const Shape run_order_shape;

MUST_CHECK bool run_order_of(Context *context, const Run *run, RunOrder *order);
/* From its result, or from its summary where a list of runs has left that out. */
MUST_CHECK bool run_outcome_of(Context *context, const Run *run, RunOutcome *outcome);

/* The table may be one that a job has yet to create. */
MUST_CHECK bool compaction_schedule(Context *context, const StoredCompaction *stored);

/* These three fail with ERROR_RUNNING if as many runs are going as may. */
MUST_CHECK bool job_start(Context *context, const char *name, const RunOrder *order, bool dry_run, int64_t *run);
MUST_CHECK bool compaction_start(Context *context, Compaction *compaction, int64_t *run);
/* Without a source, it judges the first ruleset's own table. */
MUST_CHECK bool evaluation_start(Context *context, Evaluation *evaluation, int64_t timeout_minutes, int64_t *run);

/* Refuses an argument that a declared job never mentions, since a misspelt one would leave the default in force. */
MUST_CHECK bool job_check_arguments(Context *context, const char *name, Parameters given);

size_t job_most_at_once(const StoredJob *stored);
/* What the job runs: its declaration, or its file as that is now. Fails with ERROR_UNSUPPORTED for any other command.
 * Not inside a transaction. */
MUST_CHECK bool job_resolve(Context *context, const StoredJob *stored, Job **job);
/* Without its leading dashes, and with `_` for the others. */
const char *job_argument_name(Arena *arena, const char *given);
/* The job's defaults, overridden by Glue's, by the run's own, and by those that Glue fixes. Names lose their dashes. */
Parameters job_arguments(Arena *arena, const StoredJob *stored, const Job *job, Parameters given);

/* For the runners. */

enum { DEFAULT_TIMEOUT_SECONDS = 48 * 60 * 60 };

/* Logs what the report says, and makes the outcome the run's summary and result. */
void run_record(Context *context, ActiveRun *active, Run *run, RunOutcome outcome);
