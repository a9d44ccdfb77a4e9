/* One run of a job, a compaction or a ruleset, from choosing its input to publishing its output.
 *
 * Each is called from a Runner's `work` (catalog/runs/scheduler.h), with its context and its ActiveRun, and outside any
 * transaction. Each fills its report as far as it got, even if it fails. When runs start, whether they are retried and
 * where their reports are kept is the caller's business. */
#pragma once

#include "catalog/catalog.h"
#include "engine/plan.h"

typedef struct ActiveRun ActiveRun;

typedef struct {
    const char *name, *table; /* with the report's `target`, the run's lineage */
    int64_t partitions, files, bytes;
    int64_t new_partitions; /* folders that the run found and registered */
    Strings paths;          /* in a dry run, the first of the files */
    Strings warnings;       /* the first of the folders that were not read, or not registered */
} SourceReport;

typedef struct {
    LIST(SourceReport) sources;
    const char *target; /* DATABASE.TABLE */
    MaybeInt rows_in;   /* unset for a script, whose rows nobody counts */
    int64_t bytes_in, rows_out, bytes_out, files_out, rows_rejected;
    Strings partitions; /* the names of those written */
    CastCounts casts;
    RuleResults rules;
    Metrics metrics;
    Phases phases;
    bool empty; /* there was nothing to do, and nothing changed */
    /* It passed its commit point. If it failed all the same, skep finishes publishing by itself: do not retry it. */
    bool committed;
    Columns columns; /* these two are from a dry run */
    Rows preview;
} RunReport;

extern const Shape run_report_shape;

typedef enum {
    BOOKMARK_ENABLE,  /* the sources that have a bookmark read what is new, and advance */
    BOOKMARK_DISABLE, /* read everything, and leave the bookmarks alone */
    BOOKMARK_PAUSE,   /* read what is new, and do not advance */
} BookmarkOption;

/* Maps those of a table's folders that engines would fail on or misread to the reasons. Folders are places. */
typedef bool FolderJudge(Context *context, ActiveRun *active, const Table *table, Strings folders, Parameters *unfit);

typedef struct {
    int64_t id;           /* of the run, as bookmarks will know it */
    Parameters arguments; /* all of them, with the job's defaults */
    BookmarkOption bookmark;
    int64_t from_run, to_run; /* with a pause, both or neither: read what runs after the first through the second did */
    MetricHistory history;    /* the `metrics` of earlier reports, for last(k) */
    bool dry_run;             /* changes nothing, and reports what would be read and the first rows */
    FolderJudge *judge;       /* of the sources' new folders, before they are registered */
} JobRunOptions;

/* A rule that does not pass is ERROR_REFUSED. Runs of one job that share a bookmark take turns. */
MUST_CHECK bool job_run(Context *context, ActiveRun *active, const Job *job, const JobRunOptions *options,
                        RunReport *report);

typedef struct {
    const char *table, *where; /* DATABASE.TABLE, and a filter on its partition keys */
    int64_t file_size;         /* 0 is DEFAULT_FILE_SIZE */
    Limits *limits;
    bool dry_run;
} Compaction;

extern const Shape compaction_shape;

/* The report's one source counts the files that were merged. */
MUST_CHECK bool compaction_run(Context *context, ActiveRun *active, const Compaction *compaction, RunReport *report);

/* Judges the first source, read whole; rules may name the others. It succeeds whether or not the rules pass. */
MUST_CHECK bool ruleset_run(Context *context, ActiveRun *active, const char *rules, JobSources sources,
                            MetricHistory history, RunReport *report);
