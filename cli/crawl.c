/* `skep crawl`, `skep crawlers` and `skep crawl-report`. */
#include "cli/client.h"
#include "cli/commands.h"
#include "cli/crawl_report.h"
#include "cli/output.h"
#include "cli/run_names.h"
#include "cli/waiting.h"
#include "crawler/definition.h"

#include <glib.h>
#include <stdio.h>

enum { HISTORY_SHOWN = 20 };

static json_t *json_of_strings(Strings strings)
{
    json_t *array = json_array();
    EACH (string, strings)
        json_array_append_new(array, json_string(*string));
    return array;
}

static bool request_of_options(Invocation *invocation, json_t **request)
{
    int64_t samples = 0, level = 0;
    if (!option_number(invocation, "sample-size", 1, MOST_SAMPLES, &samples) ||
        !option_number(invocation, "table-level", 1, DEEPEST_LEVEL, &level))
        return false;
    json_t *targets = json_array();
    EACH (location, invocation->arguments)
        json_array_append_new(targets, json_pack("{ss so so*}", "Path", location_argument(invocation->arena, *location),
                                                 "Exclusions", json_of_strings(option_values(invocation, "exclude")),
                                                 "SampleSize", samples ? json_integer(samples) : NULL));
    const char *configuration = crawler_configuration_text(
        invocation->arena,
        (CrawlerConfiguration){.combine = option_is_set(invocation, "combine"), .table_level = level});
    *request = json_pack("{ss s{so} ss* so ss* s{ss}}", "DatabaseName", option_value(invocation, "database"), "Targets",
                         "S3Targets", targets, "TablePrefix", option_value(invocation, "table-prefix"), "Classifiers",
                         json_of_strings(option_values(invocation, "classifier")), "Configuration", configuration,
                         "SchemaChangePolicy", "DeleteBehavior", "LOG");
    return true;
}

static bool start(Invocation *invocation, const char **id)
{
    Arena *arena = invocation->arena;
    const char *crawler = option_value(invocation, "crawler");
    json_t *request = NULL, *reply;
    if (!crawler && (!invocation->arguments.count || !option_value(invocation, "database")))
        return fail(invocation->error, ERROR_INVALID_ARGUMENT,
                    "%s is missing: give a location and --database, or --crawler. Example:  %s",
                    invocation->arguments.count ? "--database" : "LOCATION", invocation->command->example);
    bool has_settings = invocation->arguments.count;
    EACH (option, invocation->options)
        has_settings |=
            !strings_contain((Strings){(const char *[]){"crawler", "dry-run", "check", "json"}, 4, 0}, option->key);
    if (crawler && has_settings)
        return fail(
            invocation->error, ERROR_INVALID_ARGUMENT,
            "a stored crawler has its own targets and settings; --crawler goes only with --dry-run and --check");
    const char *path = crawler ? rest_path(arena, "crawlers", crawler, "start") : rest_path(arena, "crawls");
    if ((!crawler && !request_of_options(invocation, &request)) ||
        !client_call(invocation, "POST",
                     rest_query(arena, path, "dry_run", option_is_set(invocation, "dry-run") ? "true" : NULL), request,
                     &reply))
        return false;
    *id = arena_strdup(arena, member_text(reply, "CrawlId"));
    return true;
}

static bool has_ended(const json_t *crawl)
{
    return !text_equal(member_text(crawl, "State"), "RUNNING");
}

static const Awaited awaited = {.collection = "crawls", .member = "Crawl", .has_ended = has_ended};

static void show(Invocation *invocation, const json_t *crawl)
{
    const json_t *report = json_object_get(crawl, "Report");
    if (invocation->json)
        print_json(crawl);
    else if (report)
        print_crawl_report(invocation->arena, report);
}

static bool run_crawl(Invocation *invocation)
{
    const char *id;
    json_t *crawl;
    hold_interrupts();
    if (!start(invocation, &id) || !await_end(invocation, &awaited, id, &crawl))
        return false;
    show(invocation, crawl);
    if (!text_equal(member_text(crawl, "State"), "COMPLETED"))
        return fail(invocation->error, ERROR_IO, "crawl %s did not finish: %s", id, member_text(crawl, "ErrorMessage"));
    if (!option_is_set(invocation, "check") ||
        !member_number(json_object_get(json_object_get(crawl, "Report"), "Summary"), "Drift"))
        return true;
    invocation->exit_code = EXIT_DIFFERENT;
    return fail(invocation->error, ERROR_REFUSED, "the files have drifted from their tables");
}

static bool run_crawl_report(Invocation *invocation)
{
    const char *id;
    json_t *reply;
    if (!argument_run(invocation, argument_at(invocation, 0), &id) ||
        !client_call(invocation, "GET", rest_path(invocation->arena, "crawls", id), NULL, &reply))
        return false;
    const json_t *crawl = json_object_get(reply, "Crawl");
    if (invocation->json || (!option_is_set(invocation, "log") && json_object_get(crawl, "Report"))) {
        show(invocation, crawl);
        return true;
    }
    print_log(member_text(crawl, "Log"));
    const char *latest = member_text(crawl, json_object_get(crawl, "EndTime") ? "ErrorMessage" : "Progress");
    if (text_is_empty(member_text(crawl, "Log")))
        print_line("%s: %s", member_text(crawl, "State"), latest ? latest : "starting");
    return true;
}

static void print_history(Arena *arena, const json_t *crawls)
{
    Grid grid = {.arena = arena};
    grid_row(&grid, "CRAWL", "STARTED", "BY", "SECONDS", "STATE", "OUTCOME");
    size_t i;
    json_t *crawl;
    json_array_foreach (crawls, i, crawl) {
        double end = json_number_value(json_object_get(crawl, "EndTime")),
               start = json_number_value(json_object_get(crawl, "StartTime"));
        json_t *summary = json_loads(member_text(crawl, "Summary"), 0, NULL);
        const char *error = member_text(crawl, "ErrorMessage");
        grid_row(&grid, member_text(crawl, "CrawlId"), time_text(arena, (int64_t)start),
                 member_text(crawl, "StartedBy"), end > 0 ? arena_printf(arena, "%.1f", end - start) : NULL,
                 member_text(crawl, "State"), error || !summary ? error : crawl_summary_text(arena, summary));
        json_decref(summary);
    }
    grid_print(&grid);
}

static void print_crawlers(Arena *arena, const json_t *crawlers)
{
    Grid grid = {.arena = arena};
    grid_row(&grid, "CRAWLER", "DATABASE", "STATE", "NEXT", "LAST", "OUTCOME");
    size_t i;
    json_t *crawler;
    json_array_foreach (crawlers, i, crawler) {
        const json_t *last = json_object_get(crawler, "LastCrawl");
        const char *error = member_text(last, "ErrorMessage");
        grid_row(&grid, member_text(crawler, "Name"), member_text(crawler, "DatabaseName"),
                 member_text(crawler, "State"),
                 time_text(arena, member_number(json_object_get(crawler, "Schedule"), "NextTime")),
                 time_text(arena, member_number(last, "StartTime")),
                 error || !last ? error : crawl_summary_text(arena, json_object_get(last, "Summary")));
    }
    grid_print(&grid);
}

static bool run_crawlers(Invocation *invocation)
{
    Arena *arena = invocation->arena;
    const char *name = argument_at(invocation, 0), *member = name ? "Crawls" : "Crawlers";
    bool stops = option_is_set(invocation, "stop"), deletes = option_is_set(invocation, "delete");
    json_t *reply;
    if ((stops || deletes) && (!name || stops == deletes))
        return fail(invocation->error, ERROR_INVALID_ARGUMENT, "give a crawler's name, and one of --stop and --delete");
    if (stops || deletes ? !client_call(invocation, stops ? "POST" : "DELETE",
                                        rest_path(arena, "crawlers", name, stops ? "stop" : NULL), NULL, &reply)
                         : !client_list(invocation, rest_path(arena, "crawlers", name, "crawls"), member,
                                        name ? HISTORY_SHOWN : SIZE_MAX, &reply))
        return false;
    if (invocation->json)
        print_json(reply);
    else if (stops || deletes)
        print_line("%s crawler %s", stops ? "Stopping" : "Deleted", name);
    else
        (name ? print_history : print_crawlers)(arena, json_object_get(reply, member));
    return true;
}

static const Option crawl_options[] = {
    {"database", "DB", "Where the tables go; made if it is missing", NULL},
    {"crawler", "NAME", "Run a stored crawler instead", NULL},
    {"dry-run", NULL, "Show what would change, and change nothing", NULL},
    {"check", NULL, "Exit with 6 if files have drifted from their tables", NULL},
    {"exclude", "GLOB", "Pass over these files, as in '**.tmp'; may be repeated", NULL},
    {"table-prefix", "TEXT", "Start each new table's name with this", NULL},
    {"table-level", "N", "Put tables at this depth, where the bucket is 1", NULL},
    {"combine", NULL, "Make partitions of folders that are named by words, too", NULL},
    {"sample-size", "N", "Sample at most so many files of each folder", NULL},
    {"classifier", "NAME", "Try this stored CSV classifier first; may be repeated", NULL},
    {0},
};

const Command crawl_command = {
    .name = "crawl",
    .arguments = "[LOCATION...]",
    .summary = "Find the tables and partitions in a folder",
    .example = "skep crawl s3://lake/raw/ --database raw --dry-run",
    .options = crawl_options,
    .run = run_crawl,
};

const Command crawlers_command = {
    .name = "crawlers",
    .arguments = "[NAME]",
    .summary = "List the stored crawlers, or one's latest crawls",
    .example = "skep crawlers landing",
    .options = (const Option[]){{"stop", NULL, "Stop its crawl", NULL},
                                {"delete", NULL, "Delete it and its history; its tables stay", NULL},
                                {0}},
    .run = run_crawlers,
};

const Command crawl_report_command = {
    .name = "crawl-report",
    .arguments = "CRAWL|CRAWLER",
    .summary = "Show what an earlier crawl, or a crawler's latest, found",
    .example = "skep crawl-report 12",
    .options = (const Option[]){{"log", NULL, "Show its log instead", NULL}, {0}},
    .run = run_crawl_report,
};
