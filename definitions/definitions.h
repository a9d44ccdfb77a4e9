/* Definition files: plans, applies and exports them. docs/definitions.md describes the file. */
#pragma once

#include "catalog/catalog.h"
#include "definitions/document.h"
#include "schema/diff.h"

/* The numbers are those of a shape's labels. */
typedef enum { ACTION_CREATE = 1, ACTION_UPDATE, ACTION_NONE } Action;

/* What applying does to one object of the file. */
typedef struct {
    const char *kind, *name;
    int64_t line;
    MaybeInt action;
    TableChanges differences;
    int64_t partitions_added, partitions_dropped;
    Strings risks; /* how existing data would become unreadable */
    Strings notes;
    bool runs_code; /* as stored_job_runs_code says */
} Change;
typedef LIST(Change) Changes;

typedef enum {
    APPLY_NOTHING, /* only plan */
    APPLY_SAFELY,  /* unless a change has risks */
    APPLY_BY_FORCE,
} ApplyMode;

typedef struct {
    Reader reader;   /* with the mistakes */
    Changes changes; /* one for each object, unless there are mistakes */
    bool needs_admin;
} Outcome;

/* Applies all of the file in one transaction, or none of it. Mistakes fail with ERROR_INVALID_ARGUMENT, and risks with
 * ERROR_REFUSED; `outcome` has them. Only an admin may make or change a job that runs code: for anyone else that is
 * ERROR_REFUSED, with `needs_admin`. */
MUST_CHECK bool definitions_apply(Context *context, Bytes text, ApplyMode mode, bool is_admin, Outcome *outcome);

/* The file that declares a database with its tables, or one table if that is not NULL. `omissions` says what the file
 * cannot hold; for a table that was asked for by name, that is ERROR_REFUSED. */
MUST_CHECK bool definitions_export(Context *context, const char *database, const char *table, const char **text,
                                   Strings *omissions);
