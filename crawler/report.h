/* What a crawl found and did, with its reasons. It is a run's result, and is shown as JSON. */
#pragma once

#include "schema/shape.h"

typedef enum {
    FINDING_DRIFT = 1,  /* the files no longer fit the table, which was left as it is */
    FINDING_UNREADABLE, /* a file could not be understood */
    FINDING_SKIPPED,    /* files that were not catalogued */
    FINDING_ENGINE,     /* Spark or Trino will read something wrongly, or not at all */
    FINDING_VANISHED,
} FindingKind;

typedef struct {
    MaybeInt kind;
    const char *file; /* or folder, from the table's location on; NULL if it concerns the whole table */
    const char *message;
} Finding;
typedef LIST(Finding) Findings;

void findings_add(Arena *arena, Findings *findings, FindingKind kind, const char *file, const char *format, ...)
    __attribute__((format(printf, 5, 6)));

typedef struct {
    const char *name, *type;
    const char *was; /* its type before, if it was widened */
    const char *reason;
} ColumnReport;

typedef enum {
    TABLE_CREATED = 1,
    TABLE_UPDATED,
    TABLE_UNCHANGED,
    TABLE_SKIPPED,
    TABLE_DEPRECATED,
    TABLE_DELETED
} TableOutcome;

typedef struct {
    const char *database, *name, *location, *format;
    MaybeInt outcome;
    Strings reasons;            /* why it is one table, and how its files are written */
    LIST(ColumnReport) columns; /* those that are new or widened */
    Strings keys;
    int64_t files, bytes, files_sampled, partitions, partitions_added, partitions_deleted;
    Findings findings;
    int64_t findings_left_out;
} TableReport;

typedef struct {
    int64_t objects, files_sampled, bytes_read;
    int64_t tables_created, tables_updated, tables_deleted, partitions_added, partitions_deleted;
    int64_t drift, warnings; /* findings of that kind, and of all others */
} CrawlSummary;

/* In milliseconds. */
typedef struct {
    int64_t surveying, committing;
} CrawlPhases;

typedef struct {
    bool dry_run;
    CrawlSummary *summary;
    LIST(TableReport) tables;
    Findings findings; /* of no table; here `file` is a whole location */
    CrawlPhases *phases;
} CrawlReport;

const char *finding_kind_name(const Finding *finding);
const char *table_outcome_name(const TableReport *table);

extern const Shape findings_shape, table_report_shape, crawl_summary_shape, crawl_report_shape;
