/* The way on for a catalog that does not know a folder's mark (marks.h). It deletes no rows. */
#pragma once

#include "catalog/catalog.h"

/* What becomes of files that runs added since. The bookmarks of their jobs have gone back, and they have not. */
typedef enum {
    RECONCILE_ASK,  /* fails with ERROR_REFUSED, changing nothing, if there are any */
    RECONCILE_REDO, /* they are set aside, for the jobs to write again; refused if they may since have been rewritten */
    RECONCILE_KEEP, /* they stay, and jobs do not append there until their bookmarks have been set (kept_output.h) */
} ReconcileChoice;

typedef struct {
    const char *place;
    bool was_behind;
    int64_t set_aside, kept, rewritten; /* files; the last took the place of others, and are kept too */
    const char *aside;                  /* where the first went */
    int64_t repointed;                  /* slots that had been settled since */
    Strings strays;                     /* hidden folders that the catalog does not know, which are left as they are */
} Reconciliation;

/* `what` is DATABASE.TABLE, or the location of a folder that may be no table's. One that failed can be repeated. */
MUST_CHECK bool reconcile(Context *context, const char *what, ReconcileChoice choice, Reconciliation *result);

typedef struct {
    Strings behind;  /* DATABASE.TABLE, in order */
    Strings unknown; /* for each table whose mark cannot be read, its name and why */
} MarkSurvey;

/* Reads every table's mark, many at once. */
MUST_CHECK bool marks_survey(Context *context, MarkSurvey *survey);
