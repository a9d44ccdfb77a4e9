/* Lays out what a crawl found. */
#include "cli/crawl_report.h"

#include "cli/client.h"
#include "cli/output.h"

#include <glib.h>

static void print_findings(Arena *arena, const json_t *owner, const char *indent)
{
    size_t i;
    json_t *finding;
    json_array_foreach (json_object_get(owner, "Findings"), i, finding) {
        const char *file = member_text(finding, "File");
        print_line("%s%s: %s%s%s", indent, text_lower(arena, member_text(finding, "Kind")), file ? file : "",
                   file ? " " : "", member_text(finding, "Message"));
    }
    if (member_number(owner, "FindingsLeftOut"))
        print_line("%sand %s", indent, counted(arena, owner, "FindingsLeftOut", "more finding"));
}

static void print_table(Arena *arena, const json_t *table)
{
    const char *outcome = member_text(table, "Outcome"), *format = member_text(table, "Format");
    const char *size =
        member_number(table, "Files") ? text_concat(arena, ", ", counted(arena, table, "Files", "file")) : "";
    if (member_number(table, "Partitions"))
        size = arena_printf(arena, "%s in %s (%d new)", size, counted(arena, table, "Partitions", "partition"),
                            (int)member_number(table, "PartitionsAdded"));
    print_line("%s %s.%s: %s%s%s%s", text_lower(arena, outcome), member_text(table, "DatabaseName"),
               member_text(table, "Name"), format ? format : "", format ? " at " : "", member_text(table, "Location"),
               size);
    bool is_new = text_equal(outcome, "CREATED");
    size_t i;
    json_t *item;
    if (is_new || text_equal(outcome, "SKIPPED"))
        json_array_foreach (json_object_get(table, "Reasons"), i, item)
            print_line("  %s", json_string_value(item));
    Grid grid = {.arena = arena};
    json_array_foreach (json_object_get(table, "Columns"), i, item) {
        const char *was = member_text(item, "Was"), *type = member_text(item, "Type");
        grid_row(&grid,
                 text_concat(arena,
                             is_new ? "    "
                             : was  ? "  ~ "
                                    : "  + ",
                             member_text(item, "Name")),
                 was ? text_concat(arena, was, " -> ", type) : type, member_text(item, "Reason"));
    }
    if (is_new)
        json_array_foreach (json_object_get(table, "PartitionKeys"), i, item)
            grid_row(&grid, text_concat(arena, "    ", json_string_value(item)), "string", "a partition key");
    grid_print(&grid);
    print_findings(arena, table, "  ");
}

const char *crawl_summary_text(Arena *arena, const json_t *summary)
{
    static const char *const parts[][3] = {
        {"TablesCreated", "table", " created"},
        {"TablesUpdated", "table", " updated"},
        {"TablesDeleted", "table", " dropped"},
        {"PartitionsAdded", "partition", " added"},
        {"PartitionsDeleted", "partition", " dropped"},
        {"Drift", "case", " of drift"},
        {"Warnings", "warning", ""},
    };
    const char *text = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (member_number(summary, parts[i][0]))
            text = text_concat(arena, text ? text : "", text ? ", " : "",
                               counted(arena, summary, parts[i][0], parts[i][1]), parts[i][2]);
    return text ? text : "no change";
}

void print_crawl_report(Arena *arena, const json_t *report)
{
    size_t i;
    json_t *table;
    json_array_foreach (json_object_get(report, "Tables"), i, table)
        print_table(arena, table);
    print_findings(arena, report, "");
    const json_t *summary = json_object_get(report, "Summary");
    print_line("Listed %s and sampled %s: %s.%s", counted(arena, summary, "Objects", "object"),
               counted(arena, summary, "FilesSampled", "file"), crawl_summary_text(arena, summary),
               json_is_true(json_object_get(report, "DryRun")) ? " This was a dry run, so nothing was written." : "");
}
