/* The shapes of what runs and bookmarks report. */
#include "engine/bookmarks.h"
#include "engine/run.h"

/* clang-format off */
static const Shape source_report_shape = STRUCT_SHAPE(SourceReport,
    FIELD(SourceReport, 1, name, &string_shape, .json = "Name"),
    FIELD(SourceReport, 2, table, &string_shape, .json = "Table"),
    FIELD(SourceReport, 3, partitions, &i64_shape, .json = "Partitions"),
    FIELD(SourceReport, 4, files, &i64_shape, .json = "Files"),
    FIELD(SourceReport, 5, bytes, &i64_shape, .json = "Bytes"),
    FIELD(SourceReport, 6, new_partitions, &i64_shape, .json = "NewPartitions"),
    FIELD(SourceReport, 7, paths, &strings_shape, .json = "Paths"),
    FIELD(SourceReport, 8, warnings, &strings_shape, .json = "Warnings"));

const Shape run_report_shape = STRUCT_SHAPE(RunReport,
    FIELD(RunReport, 1, sources, LIST_OF(&source_report_shape), .json = "Sources", .flags = FIELD_FILLED),
    FIELD(RunReport, 2, target, &string_shape, .json = "Target"),
    FIELD(RunReport, 3, rows_in, &maybe_i64_shape, .json = "RowsIn"),
    FIELD(RunReport, 4, bytes_in, &i64_shape, .json = "BytesIn"),
    FIELD(RunReport, 5, rows_out, &i64_shape, .json = "RowsOut"),
    FIELD(RunReport, 6, bytes_out, &i64_shape, .json = "BytesOut"),
    FIELD(RunReport, 7, files_out, &i64_shape, .json = "FilesOut"),
    FIELD(RunReport, 8, rows_rejected, &i64_shape, .json = "RowsRejected"),
    FIELD(RunReport, 9, partitions, &strings_shape, .json = "Partitions", .flags = FIELD_FILLED),
    FIELD(RunReport, 10, casts, &cast_counts_shape, .json = "Casts"),
    FIELD(RunReport, 11, rules, &rule_results_shape, .json = "Rules"),
    FIELD(RunReport, 12, metrics, &metrics_shape, .json = "Metrics"),
    FIELD(RunReport, 13, phases, &phases_shape, .json = "PhaseMilliseconds"),
    FIELD(RunReport, 14, empty, &bool_shape, .json = "Empty"),
    FIELD(RunReport, 15, committed, &bool_shape, .json = "Committed"),
    FIELD(RunReport, 16, columns, &columns_shape, .json = "Columns"),
    FIELD(RunReport, 17, preview, &rows_shape, .json = "Preview"));

const Shape compaction_shape = STRUCT_SHAPE(Compaction,
    FIELD(Compaction, 1, table, &string_shape, .json = "Table"),
    FIELD(Compaction, 2, where, &string_shape, .json = "Where"),
    FIELD(Compaction, 3, file_size, &i64_shape, .json = "FileSize"),
    FIELD(Compaction, 4, limits, &limits_shape, .json = "Limits"),
    FIELD(Compaction, 5, dry_run, &bool_shape, .json = "DryRun"));

static const Shape source_bookmark_shape = STRUCT_SHAPE(SourceBookmark,
    FIELD(SourceBookmark, 1, source, &string_shape, .json = "Source"),
    FIELD(SourceBookmark, 2, table, &string_shape, .json = "Table"),
    FIELD(SourceBookmark, 3, objects, &i64_shape, .json = "Objects"),
    FIELD(SourceBookmark, 4, bytes, &i64_shape, .json = "Bytes"));

const Shape job_bookmark_shape = STRUCT_SHAPE(JobBookmark,
    FIELD(JobBookmark, 1, version, &i64_shape, .json = "Version"),
    FIELD(JobBookmark, 2, runs, &i64_shape, .json = "Runs"),
    FIELD(JobBookmark, 3, run, &i64_shape, .json = "Run"),
    FIELD(JobBookmark, 4, previous_run, &i64_shape, .json = "PreviousRun"),
    FIELD(JobBookmark, 5, sources, LIST_OF(&source_bookmark_shape), .json = "Sources", .flags = FIELD_FILLED));
/* clang-format on */
