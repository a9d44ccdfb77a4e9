/* What each source of a job has consumed: a set of files, and never a time.
 *
 * A file is known by its slot and its key below the slot's folder, so repointing a partition changes nothing here.
 * Each change to a job's bookmarks is a step. Files that are found rewritten or gone are ended by a step, not deleted,
 * so that a rewind can return to any earlier one. */
#pragma once

#include "catalog/commit/slots.h"

typedef struct {
    int64_t id; /* 0 until it is stored */
    const char *source;
    /* The table, as it was at the last step. */
    int64_t table_id;
    const char *table_name, *table_place, *partition_keys;
} Bookmark;
typedef LIST(Bookmark) Bookmarks;

MUST_CHECK bool bookmarks_list(Context *context, const char *job, Bookmarks *bookmarks);

/* The steps after the first of these, up to and with the second. */
typedef struct {
    int64_t after, through;
} StepRange;

#define ALL_STEPS ((StepRange){0, INT64_MAX})

/* In order of key. Fails with ERROR_REFUSED if the range would split a compacted file. */
MUST_CHECK bool bookmark_files(Context *context, int64_t bookmark, const char *slot, StepRange steps, SlotFiles *files);

/* The step that the job's bookmarks had reached when that run ended. ERROR_NOT_FOUND if it is no run of the job. */
MUST_CHECK bool bookmark_step_of_run(Context *context, const char *kind, const char *job, int64_t run, int64_t *step);

typedef struct {
    const char *slot;
    SlotFiles ended, consumed;
} SlotAdvance;

typedef struct {
    Bookmark bookmark;
    LIST(SlotAdvance) slots;
} SourceAdvance;

typedef struct {
    const char *job;
    int64_t run; /* 0 if no run takes the step */
    LIST(SourceAdvance) sources;
    bool run_goes_on; /* a script's commit, which does not make its run a success */
} BookmarkStep;

/* In a write transaction. A step without sources is no step. */
MUST_CHECK bool bookmarks_advance(Context *context, const BookmarkStep *step);

/* Files of a slot whose rows are now in other files, and so are no new data. */
typedef struct {
    SlotFiles parts, results;
} Succession;
typedef LIST(Succession) Successions;

/* Adds those that are needed where `files` have been copied, since a copy has an ETag of its own. `listed` is the
 * folder with the copies. They have `keys`, or, if that is NULL, the same keys as before. */
MUST_CHECK bool successions_of_copies(Context *context, SlotFiles files, const Strings *keys, SlotFiles listed,
                                      Successions *successions);

/* In a write transaction. Fails with ERROR_CONFLICT if a bookmark has consumed only some of a succession's parts. */
MUST_CHECK bool bookmarks_inherit(Context *context, const Table *table, const char *slot, Successions successions);

/* One text for each of the slot's files, equal where the same bookmarks have consumed them. NULL for a file that has
 * changed since one of them did. */
MUST_CHECK bool bookmarks_consumers(Context *context, const Table *table, const Slot *slot, Strings *consumers);

typedef struct {
    int64_t version, runs, run, previous_run;
} BookmarkHistory;

MUST_CHECK bool bookmarks_history(Context *context, const char *job, BookmarkHistory *history);
MUST_CHECK bool bookmark_measure(Context *context, int64_t bookmark, int64_t *files, int64_t *bytes);

/* All of the job's if `source` is NULL. */
MUST_CHECK bool bookmarks_forget(Context *context, const char *job, const char *source);
/* Undoes the steps after this one. Fails with ERROR_REFUSED if that would split a compacted file. */
MUST_CHECK bool bookmarks_rewind(Context *context, const char *job, int64_t step);
