/* The shapes of a crawl's report. */
#include "crawler/report.h"

#include <glib.h>

void findings_add(Arena *arena, Findings *findings, FindingKind kind, const char *file, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    /* A precision may have cut a letter in two. */
    *list_add(arena, findings) = (Finding){SOME(kind), text_is_empty(file) ? NULL : file, text_valid(arena, message)};
}

static const Shape kind_shape = ENUM_SHAPE("DRIFT", "UNREADABLE", "SKIPPED", "ENGINE", "VANISHED");
static const Shape outcome_shape = ENUM_SHAPE("CREATED", "UPDATED", "UNCHANGED", "SKIPPED", "DEPRECATED", "DELETED");

const char *finding_kind_name(const Finding *finding)
{
    return kind_shape.labels[finding->kind.value - 1];
}

const char *table_outcome_name(const TableReport *table)
{
    return outcome_shape.labels[table->outcome.value - 1];
}

static const Shape finding_shape =
    STRUCT_SHAPE(Finding,
    FIELD(Finding, 1, kind, &kind_shape, .json = "Kind"),
    FIELD(Finding, 2, file, &string_shape, .json = "File"),
    FIELD(Finding, 3, message, &string_shape, .json = "Message"));

const Shape findings_shape = LIST_SHAPE(&finding_shape);

static const Shape column_report_shape =
    STRUCT_SHAPE(ColumnReport,
    FIELD(ColumnReport, 1, name, &string_shape, .json = "Name"),
    FIELD(ColumnReport, 2, type, &string_shape, .json = "Type"),
    FIELD(ColumnReport, 3, was, &string_shape, .json = "Was"),
    FIELD(ColumnReport, 4, reason, &string_shape, .json = "Reason"));

const Shape table_report_shape = STRUCT_SHAPE(TableReport,
    FIELD(TableReport, 1, database, &string_shape, .json = "DatabaseName"),
    FIELD(TableReport, 2, name, &string_shape, .json = "Name"),
    FIELD(TableReport, 3, location, &string_shape, .json = "Location"),
    FIELD(TableReport, 4, format, &string_shape, .json = "Format"),
    FIELD(TableReport, 5, outcome, &outcome_shape, .json = "Outcome"),
    FIELD(TableReport, 6, reasons, &strings_shape, .json = "Reasons", .flags = FIELD_FILLED),
    FIELD(TableReport, 7, columns, LIST_OF(&column_report_shape), .json = "Columns", .flags = FIELD_FILLED),
    FIELD(TableReport, 8, keys, &strings_shape, .json = "PartitionKeys", .flags = FIELD_FILLED),
    FIELD(TableReport, 9, files, &i64_shape, .json = "Files"),
    FIELD(TableReport, 10, bytes, &i64_shape, .json = "Bytes"),
    FIELD(TableReport, 11, files_sampled, &i64_shape, .json = "FilesSampled"),
    FIELD(TableReport, 12, partitions, &i64_shape, .json = "Partitions"),
    FIELD(TableReport, 13, partitions_added, &i64_shape, .json = "PartitionsAdded"),
    FIELD(TableReport, 14, partitions_deleted, &i64_shape, .json = "PartitionsDeleted"),
    FIELD(TableReport, 15, findings, &findings_shape, .json = "Findings", .flags = FIELD_FILLED),
    FIELD(TableReport, 16, findings_left_out, &i64_shape, .json = "FindingsLeftOut"));

const Shape crawl_summary_shape = STRUCT_SHAPE(CrawlSummary,
    FIELD(CrawlSummary, 1, objects, &i64_shape, .json = "Objects"),
    FIELD(CrawlSummary, 2, files_sampled, &i64_shape, .json = "FilesSampled"),
    FIELD(CrawlSummary, 3, bytes_read, &i64_shape, .json = "BytesRead"),
    FIELD(CrawlSummary, 4, tables_created, &i64_shape, .json = "TablesCreated"),
    FIELD(CrawlSummary, 5, tables_updated, &i64_shape, .json = "TablesUpdated"),
    FIELD(CrawlSummary, 6, tables_deleted, &i64_shape, .json = "TablesDeleted"),
    FIELD(CrawlSummary, 7, partitions_added, &i64_shape, .json = "PartitionsAdded"),
    FIELD(CrawlSummary, 8, partitions_deleted, &i64_shape, .json = "PartitionsDeleted"),
    FIELD(CrawlSummary, 9, drift, &i64_shape, .json = "Drift"),
    FIELD(CrawlSummary, 10, warnings, &i64_shape, .json = "Warnings"));

static const Shape crawl_phases_shape =
    STRUCT_SHAPE(CrawlPhases,
    FIELD(CrawlPhases, 1, surveying, &i64_shape, .json = "surveying"),
    FIELD(CrawlPhases, 2, committing, &i64_shape, .json = "committing"));

const Shape crawl_report_shape = STRUCT_SHAPE(CrawlReport,
    FIELD(CrawlReport, 1, dry_run, &bool_shape, .json = "DryRun"),
    FIELD(CrawlReport, 2, summary, &crawl_summary_shape, .json = "Summary"),
    FIELD(CrawlReport, 3, tables, LIST_OF(&table_report_shape), .json = "Tables", .flags = FIELD_FILLED),
    FIELD(CrawlReport, 4, findings, &findings_shape, .json = "Findings", .flags = FIELD_FILLED),
    FIELD(CrawlReport, 5, phases, &crawl_phases_shape, .json = "PhaseMilliseconds"));
