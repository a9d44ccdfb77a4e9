/* The server's end of a run's child processes, and their scratch folder. */
#pragma once

#include "engine/run.h"

#include <glib.h>

/* Fill the first three members and zero the rest. */
typedef struct {
    Context *context;
    ActiveRun *active;
    RunReport *report;

    const char *scratch;
    int children;
    const char *phase;
    int64_t phase_start;
} Worker;

/* Gives the plan a scratch folder and its roots, and adds the child's phases to the report. */
MUST_CHECK bool worker_compute(Worker *worker, Plan *plan, Manifest *manifest);
/* Makes an empty, private folder in the run's scratch folder. Its path has no slash at its end. */
MUST_CHECK bool worker_make_folder(Worker *worker, const char **folder);
/* Deletes what the children wrote. */
void worker_close(Worker *worker);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Worker, worker_close)

/* Ends the phase before, and counts the time from here towards this one. NULL only ends. */
void worker_phase(Worker *worker, const char *name);

/* For a Hold's `may_wait`, with the ActiveRun as its data. */
bool worker_may_wait(void *active, Error *error);

/* At start-up: deletes the scratch folders that a crash left. */
void workers_clear_scratch(const Catalog *catalog);
