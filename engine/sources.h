/* Chooses the files that a run reads, and works out how its bookmarks move if it commits. */
#pragma once

#include "catalog/commit/holds.h"
#include "catalog/runs/bookmarks.h"
#include "engine/run.h"

typedef struct {
    const Job *job; /* NULL if no source has a bookmark */
    JobSources sources;
    Parameters arguments;
    enum {
        TAKE_NEW,      /* what the bookmarks lack */
        TAKE_ALL,      /* whatever they say */
        TAKE_CONSUMED, /* what they gained in `steps` */
        TAKE_NOTHING,  /* but count all as consumed */
    } take;
    StepRange steps;
    bool dry_run;       /* new partitions are read, and not registered */
    ActiveRun *active;  /* for its log; may be NULL */
    FolderJudge *judge; /* without one, too, new partitions are not registered */

    /* For a script, which names one source at a time. */
    bool is_one_of_several; /* so a bookmark of another name is no orphan */
    bool lists_no_files;
    Strings partitions;   /* if set, the names of the only ones to read */
    const Slots *folders; /* if set, the source is these files, and no table */
} SourceRequest;

/* Sets `take`, `steps` and `judge` by the run's options. */
MUST_CHECK bool sources_choose_take(Context *context, const JobRunOptions *options, SourceRequest *request);

typedef struct {
    Table *table;
    Slots slots; /* that pass `where`, with all their files */
} SourceListing;

typedef struct {
    PlanSources plans;
    LIST(SourceListing) listings; /* these two have an item for each plan */
    LIST(SourceReport) reports;
    BookmarkStep step; /* without sources if no bookmark would move; its `run` is unset */
    bool is_empty;     /* the sources that have a bookmark have nothing new; without any, no source has a file */
} Selection;

/* Adds the sources' tables to the hold's `reads`, finishes what is being published to them, and begins the hold. */
MUST_CHECK bool sources_hold(Context *context, JobSources sources, Hold *hold);

/* The caller has that hold, and keeps it until the step is committed. */
MUST_CHECK bool sources_select(Context *context, const SourceRequest *request, Selection *selection);

/* Fails with ERROR_CONFLICT if a local file has changed since. S3 checks that as it is read. */
MUST_CHECK bool sources_check_unchanged(Context *context, const Selection *selection);

/* Refuses a table that is not plain files in one of the formats that jobs read, or, with `writes`, that they write. */
MUST_CHECK bool table_require_format(const Table *table, bool writes, Error *error);
/* Refuses a table that is registered as plain Parquet, but whose folder has a log that says which files count. */
MUST_CHECK bool table_require_no_log(Context *context, const Table *table, bool writes);
/* Refuses a partition whose format is not its table's. */
MUST_CHECK bool slot_require_format(const Table *table, const Slot *slot, Error *error);

InputFile slot_input(Arena *arena, const Slot *slot, const SlotFile *file);
