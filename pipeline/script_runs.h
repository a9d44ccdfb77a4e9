/* Runs a job whose command is `glueetl`: its script, as a Spark application. */
#pragma once

#include "pipeline/runs.h"

/* Refuses a run that could not start, or whose own arguments would choose the code that runs. */
MUST_CHECK bool script_run_check(Context *context, const StoredJob *stored, const RunOrder *order);

/* `options` are the run's id, its arguments without their dashes, and its bookmark option. */
MUST_CHECK bool script_run(Context *context, ActiveRun *active, const StoredJob *stored, const RunOrder *order,
                           const JobRunOptions *options, RunReport *report);
