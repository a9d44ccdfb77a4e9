/* Lays out what a run did. */
#include "cli/run_report.h"

#include "cli/client.h"
#include "cli/output.h"
#include "pipeline/runs.h"

#include <glib.h>
#include <inttypes.h>

enum { PARTITIONS_SHOWN = 5 };

static void print_source(Arena *arena, const json_t *source, const char *verb)
{
    const char *found = member_number(source, "NewPartitions")
                            ? arena_printf(arena, " (%" PRId64 " newly found)", member_number(source, "NewPartitions"))
                            : "";
    print_line("%s %s: %s, %s%s%s%s", verb, member_text(source, "Table"), counted(arena, source, "Files", "file"),
               size_text(arena, member_number(source, "Bytes")), member_number(source, "Partitions") ? ", in " : "",
               member_number(source, "Partitions") ? counted(arena, source, "Partitions", "partition") : "", found);
    size_t i;
    const json_t *path;
    json_array_foreach (json_object_get(source, "Paths"), i, path)
        print_line("  %s", json_string_value(path));
}

static void print_warnings(const json_t *source)
{
    size_t i;
    const json_t *warning;
    json_array_foreach (json_object_get(source, "Warnings"), i, warning)
        print_line("Warning: in %s, %s", member_text(source, "Table"), json_string_value(warning));
}

static void print_preview(Arena *arena, const json_t *report)
{
    Grid grid = {.arena = arena};
    Strings names = {0}, types = {0};
    size_t i, j;
    const json_t *item, *cell;
    json_array_foreach (json_object_get(report, "Columns"), i, item) {
        *list_add(arena, &names) = member_text(item, "Name");
        *list_add(arena, &types) = member_text(item, "Type");
    }
    if (!names.count)
        return;
    grid_add(&grid, names.items, names.count);
    grid_add(&grid, types.items, types.count);
    json_array_foreach (json_object_get(report, "Preview"), i, item) {
        Strings cells = {0};
        json_array_foreach (item, j, cell)
            *list_add(arena, &cells) = json_string_value(cell);
        grid_add(&grid, cells.items, cells.count);
    }
    grid_print(&grid);
}

static void print_findings(Arena *arena, const json_t *report)
{
    size_t i;
    const json_t *item;
    json_array_foreach (json_object_get(report, "Casts"), i, item)
        print_line("Made NULL: %s of %s.%s", counted(arena, item, "Count", "value"), member_text(item, "Source"),
                   member_text(item, "Column"));
    if (member_number(report, "RowsRejected"))
        print_line("Quarantined: %s", counted(arena, report, "RowsRejected", "row"));
    Grid grid = {.arena = arena};
    json_array_foreach (json_object_get(report, "Rules"), i, item)
        grid_row(&grid, json_is_true(json_object_get(item, "Passed")) ? "  PASS" : "  FAIL", member_text(item, "Rule"),
                 member_text(item, "Example") ? text_concat(arena, member_text(item, "Message"), "; '",
                                                            member_text(item, "Example"), "' does not")
                                              : member_text(item, "Message"));
    grid_print(&grid);
}

static void print_output(Arena *arena, const json_t *report)
{
    const json_t *partitions = json_object_get(report, "Partitions");
    size_t count = json_array_size(partitions);
    print_line("Wrote %s: %s, %s, %s%s%s", member_text(report, "Target"), counted(arena, report, "RowsOut", "row"),
               counted(arena, report, "FilesOut", "file"), size_text(arena, member_number(report, "BytesOut")),
               count ? ", in " : "", count ? count_text(arena, count, "partition") : "");
    for (size_t i = 0; i < MIN(count, PARTITIONS_SHOWN); i++)
        print_line("  %s", json_string_value(json_array_get(partitions, i)));
    if (count > PARTITIONS_SHOWN)
        print_line("  and %zu more", count - PARTITIONS_SHOWN);
}

static const char *duration_text(Arena *arena, const json_t *run)
{
    double end = json_number_value(json_object_get(run, "CompletedOn"));
    return end > 0 ? arena_printf(arena, "%.2f s", end - json_number_value(json_object_get(run, "StartedOn"))) : NULL;
}

static const char *phases_text(Arena *arena, const json_t *report)
{
    const char *text = NULL, *name;
    json_t *time;
    json_object_foreach (json_object_get(report, "PhaseMilliseconds"), name, time)
        text = arena_printf(arena, "%s%s%s %" PRId64 " ms", text ? text : "", text ? ", " : " (", name,
                            (int64_t)json_integer_value(time));
    return text ? text_concat(arena, text, ")") : "";
}

void print_run(Arena *arena, const json_t *run)
{
    const json_t *report = json_object_get(run, "Report"), *source;
    bool is_dry = text_equal(member_text(run, "Kind"), DRY_RUN_KIND);
    size_t i;
    if (json_is_true(json_object_get(report, "Empty")) && !member_text(run, "ErrorMessage"))
        print_line("Nothing to do.");
    else
        json_array_foreach (json_object_get(report, "Sources"), i, source)
            if (member_number(source, "Files") || !member_text(run, "ErrorMessage"))
                print_source(arena, source, is_dry ? "Would read" : "Read");
    json_array_foreach (json_object_get(report, "Sources"), i, source)
        print_warnings(source);
    print_preview(arena, report);
    print_findings(arena, report);
    if (json_is_true(json_object_get(report, "Committed")) && member_text(report, "Target"))
        print_output(arena, report);
    const char *duration = duration_text(arena, run);
    print_line("%s %s of %s: %s%s%s%s", is_dry ? "Dry run" : "Run", member_text(run, "Id"), member_text(run, "JobName"),
               member_text(run, "JobRunState"), duration ? " in " : "", duration ? duration : "",
               phases_text(arena, report));
}

static const char *outcome_text(Arena *arena, const json_t *run)
{
    const json_t *report = json_object_get(run, "Report");
    if (member_text(run, "ErrorMessage") || !report || text_equal(member_text(run, "Kind"), DRY_RUN_KIND))
        return member_text(run, "ErrorMessage");
    if (json_is_true(json_object_get(report, "Empty")))
        return "nothing to do";
    /* Nobody counts the rows that a script reads, or that it writes by itself. */
    const char *read =
        text_concat(arena, "read ",
                    member_number(report, "RowsIn") ? counted(arena, report, "RowsIn", "row")
                                                    : size_text(arena, member_number(report, "BytesIn")));
    return json_is_true(json_object_get(report, "Committed")) && member_text(report, "Target")
               ? arena_printf(arena, "%s, wrote %" PRId64, read, member_number(report, "RowsOut"))
               : read;
}

void print_runs(Arena *arena, const json_t *runs)
{
    Grid grid = {.arena = arena};
    grid_row(&grid, "RUN", "KIND", "OF", "STARTED", "BY", "TOOK", "STATE", "OUTCOME");
    size_t i;
    const json_t *run;
    json_array_foreach (runs, i, run)
        grid_row(&grid, member_text(run, "Id"), member_text(run, "Kind"), member_text(run, "JobName"),
                 time_text(arena, member_number(run, "StartedOn")),
                 member_number(run, "Attempt") ? "retry" : member_text(run, "StartedBy"), duration_text(arena, run),
                 member_text(run, "JobRunState"), outcome_text(arena, run));
    grid_print(&grid);
}
