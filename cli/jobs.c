/* `skep jobs`, `skep runs`, `skep run-report`, `skep stop` and `skep bookmark`. */
#include "cli/client.h"
#include "cli/commands.h"
#include "cli/crawl_report.h"
#include "cli/output.h"
#include "cli/run_names.h"
#include "cli/run_report.h"
#include "crawler/crawlers.h"
#include "pipeline/runs.h"
#include "pipeline/triggers.h"

#include <glib.h>

static const char *starts_text(Arena *arena, const json_t *definition)
{
    const char *text = member_text(definition, "Schedule");
    size_t i;
    const json_t *name;
    json_array_foreach (json_object_get(definition, "After"), i, name)
        text = text_concat(arena, text ? text : "",
                           i      ? " and "
                           : text ? ", and after "
                                  : "after ",
                           json_string_value(name));
    return text;
}

static bool run_jobs(Invocation *invocation)
{
    Arena *arena = invocation->arena;
    const char *doomed = option_value(invocation, "delete");
    json_t *reply, *job;
    size_t i;
    if (doomed ? !client_call(invocation, "DELETE", rest_path(arena, "jobs", doomed), NULL, &reply)
               : !client_list(invocation, "/v1/jobs", "Jobs", SIZE_MAX, &reply))
        return false;
    if (invocation->json)
        return print_json(reply);
    if (doomed) {
        print_line("Deleted job %s, with its runs and bookmarks. Its output stays.", doomed);
        return true;
    }
    Grid grid = {.arena = arena};
    grid_row(&grid, "JOB", "TARGET OR SCRIPT", "STARTS", "NEXT", "LAST", "STATE");
    json_array_foreach (json_object_get(reply, "Jobs"), i, job) {
        const json_t *definition = json_object_get(job, "Definition");
        grid_row(&grid, member_text(job, "Name"),
                 definition ? member_text(json_object_get(definition, "Target"), "Table")
                            : member_text(json_object_get(job, "Command"), "ScriptLocation"),
                 starts_text(arena, definition), time_text(arena, member_number(job, "NextTime")),
                 time_text(arena, member_number(job, "LastRunTime")), member_text(job, "LastRunState"));
    }
    grid_print(&grid);
    return true;
}

static bool check_kind(Invocation *invocation, const char *kind)
{
    static const char *const kinds[] = {JOB_KIND,     DRY_RUN_KIND, COMPACTION_KIND, EVALUATION_KIND,
                                        CRAWLER_KIND, CRAWL_KIND,   TRIGGER_KIND,    NULL};
    g_autofree char *all = g_strjoinv(", ", (char **)kinds);
    return !kind || g_strv_contains(kinds, kind) ||
           fail(invocation->error, ERROR_INVALID_ARGUMENT, "--kind is one of %s; not '%.100s'", all, kind);
}

static bool run_runs(Invocation *invocation)
{
    Arena *arena = invocation->arena;
    const char *path = rest_query(arena, "/v1/runs", "name", argument_at(invocation, 0));
    int64_t limit = 0;
    json_t *reply;
    const char *kind = option_value(invocation, "kind");
    if (!option_number(invocation, "limit", 1, INT32_MAX, &limit) || !check_kind(invocation, kind) ||
        !client_list(invocation, rest_query(arena, path, "kind", kind), "JobRuns", (size_t)limit, &reply))
        return false;
    if (invocation->json)
        return print_json(reply);
    print_runs(arena, json_object_get(reply, "JobRuns"));
    return true;
}

static bool fetch_run(Invocation *invocation, const json_t **run)
{
    Arena *arena = invocation->arena;
    const char *id;
    json_t *reply;
    if (!argument_run(invocation, argument_at(invocation, 0), &id))
        return false;
    bool waits = option_is_set(invocation, "wait");
    const char *path = rest_query(arena, rest_path(arena, "runs", id), "wait", waits ? "5" : NULL);
    do {
        client_forget(invocation);
        if (!client_call(invocation, "GET", path, NULL, &reply))
            return false;
        *run = json_object_get(reply, "JobRun");
    } while (waits && !json_object_get(*run, "CompletedOn"));
    if (waits && !text_equal(member_text(*run, "JobRunState"), "SUCCEEDED"))
        invocation->exit_code = EXIT_FAILURE;
    return true;
}

static bool is_crawl(const json_t *run)
{
    return text_equal(member_text(run, "Kind"), CRAWL_KIND) || text_equal(member_text(run, "Kind"), CRAWLER_KIND);
}

static bool print_report_of_crawl(Invocation *invocation, const char *id)
{
    json_t *reply;
    if (!client_call(invocation, "GET", rest_path(invocation->arena, "crawls", id), NULL, &reply))
        return false;
    const json_t *report = json_object_get(json_object_get(reply, "Crawl"), "Report");
    if (report)
        print_crawl_report(invocation->arena, report);
    return true;
}

static bool run_report(Invocation *invocation)
{
    const json_t *run;
    if (!fetch_run(invocation, &run))
        return false;
    if (invocation->json)
        return print_json(run);
    if (option_is_set(invocation, "log")) {
        print_log(member_text(run, "Log"));
        return true;
    }
    if (is_crawl(run) && !print_report_of_crawl(invocation, member_text(run, "Id")))
        return false;
    print_run(invocation->arena, run);
    const char *detail = member_text(run, json_object_get(run, "Progress") ? "Progress" : "ErrorMessage");
    if (detail)
        print_line("%s", detail);
    return true;
}

static bool stop_run(Invocation *invocation)
{
    const char *id;
    json_t *reply;
    if (!argument_run(invocation, argument_at(invocation, 0), &id) ||
        !client_call(invocation, "POST", rest_path(invocation->arena, "runs", id, "stop"), NULL, &reply))
        return false;
    if (invocation->json)
        return print_json(reply);
    print_line("Stopping run %s.", id);
    return true;
}

static void print_bookmark(Arena *arena, const json_t *entry)
{
    json_t *bookmark = json_loads(member_text(entry, "JobBookmark"), 0, NULL), *source;
    const json_t *sources = json_object_get(bookmark, "Sources");
    Grid grid = {.arena = arena};
    size_t i;
    grid_row(&grid, "SOURCE", "TABLE", "FILES", "SIZE");
    json_array_foreach (sources, i, source)
        grid_row(&grid, member_text(source, "Source"), member_text(source, "Table"),
                 text_of_number(arena, member_number(source, "Objects")),
                 size_text(arena, member_number(source, "Bytes")));
    if (json_array_size(sources))
        grid_print(&grid);
    else
        print_line("Job %s has consumed nothing.", member_text(entry, "JobName"));
    if (json_array_size(sources) && member_text(entry, "RunId"))
        print_line("Last advanced by run %s.", member_text(entry, "RunId"));
    json_decref(bookmark);
}

static bool run_bookmark(Invocation *invocation)
{
    Arena *arena = invocation->arena;
    const char *run = option_value(invocation, "rewind"), *source = option_value(invocation, "source");
    bool resets = option_is_set(invocation, "reset"), catches_up = option_is_set(invocation, "catch-up");
    int changes = resets + catches_up + (run != NULL);
    Parameters given;
    if (!option_pairs(invocation, "arg", &given))
        return false;
    if (changes > 1 || (source && !resets && !catches_up) || (given.count && !catches_up))
        return fail(invocation->error, ERROR_INVALID_ARGUMENT,
                    "give one of --reset, --rewind and --catch-up; --source goes with the first and the last, --arg "
                    "with the last");
    json_t *request = changes ? json_pack("{ss* ss* so*}", "RunId", run, "Source", source, "Arguments",
                                          catches_up ? json_object() : NULL)
                              : NULL,
           *reply;
    EACH (argument, given)
        json_object_set_new(json_object_get(request, "Arguments"), argument->key, json_string(argument->value));
    const char *action = catches_up ? "catch-up" : changes ? "reset" : NULL;
    if (!client_call(invocation, changes ? "POST" : "GET",
                     rest_path(arena, "jobs", argument_at(invocation, 0), "bookmark", action), request, &reply))
        return false;
    if (invocation->json)
        return print_json(reply);
    print_bookmark(arena, json_object_get(reply, "JobBookmarkEntry"));
    if (resets || run)
        print_line("No output was removed, so an appending job will write again what it reads again.");
    return true;
}

const Command jobs_command = {
    .name = "jobs",
    .summary = "List the jobs",
    .example = "skep jobs",
    .options =
        (const Option[]){{"delete", "JOB", "Delete a job with its runs and bookmarks; its output stays", NULL}, {0}},
    .run = run_jobs,
};

static const Option runs_options[] = {
    {"kind", "KIND", "Only those of a job, compaction, evaluation, crawler or trigger", NULL},
    {"limit", "COUNT", "Show at most so many", "20"},
    {0},
};

const Command runs_command = {
    .name = "runs",
    .arguments = "[NAME]",
    .summary = "List the latest runs, or those of one job or DB.TABLE",
    .example = "skep runs curate_events",
    .options = runs_options,
    .run = run_runs,
};

const Command run_report_command = {
    .name = "run-report",
    .arguments = "RUN|JOB",
    .summary = "Show what a run, or a job's latest, read, measured and wrote",
    .example = "skep run-report 12 --log",
    .options = (const Option[]){{"log", NULL, "Show its log instead", NULL},
                                {"wait", NULL, "Wait for its end, and exit with 0 only on success", NULL},
                                {0}},
    .run = run_report,
};

const Command stop_command = {
    .name = "stop",
    .arguments = "RUN|JOB",
    .summary = "Stop a run, or a job's latest",
    .example = "skep stop 12",
    .run = stop_run,
};

static const Option bookmark_options[] = {
    {"reset", NULL, "Forget it, so that the next run reads everything", NULL},
    {"rewind", "RUN", "Return to where it stood after that run", NULL},
    {"catch-up", NULL, "Mark all present input as consumed, without a run", NULL},
    {"source", "NAME", "Reset or catch up only this source", NULL},
    {"arg", "NAME=VALUE", "With --catch-up, the value of $NAME in where; may be repeated", NULL},
    {0},
};

const Command bookmark_command = {
    .name = "bookmark",
    .arguments = "JOB",
    .summary = "Show or change what a job has consumed",
    .example = "skep bookmark curate_events --rewind 12",
    .options = bookmark_options,
    .run = run_bookmark,
};
