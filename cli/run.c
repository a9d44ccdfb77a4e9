/* `skep run`, `skep compact` and `skep evaluate`, which start a run in the server and wait for it. */
#include "cli/client.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/run_report.h"
#include "cli/waiting.h"
#include "definitions/job_yaml.h"

#include <glib.h>
#include <stdio.h>

enum { RETRY_LOOKS = 100, LOOK_MICROSECONDS = 50000 };

static bool has_ended(const json_t *run)
{
    return json_object_get(run, "CompletedOn") != NULL;
}

static const Awaited awaited = {.collection = "runs", .member = "JobRun", .has_ended = has_ended};

/* Moves `id` on to the run that retries it. */
static bool find_retry(Invocation *invocation, const char *job, const char **id)
{
    const char *path = rest_path(invocation->arena, "jobs", job, "runs");
    for (int look = 0; look < RETRY_LOOKS; look++, g_usleep(LOOK_MICROSECONDS)) {
        json_t *reply, *run;
        size_t i;
        if (!client_call(invocation, "GET", path, NULL, &reply))
            return false;
        json_array_foreach (json_object_get(reply, "JobRuns"), i, run)
            if (text_equal(member_text(run, "PreviousRunId"), *id))
                return (*id = arena_strdup(invocation->arena, member_text(run, "Id")));
    }
    return fail(invocation->error, ERROR_IO, "run %s failed, and its retry is waiting for another run to end", *id);
}

/* `run` is left NULL with --no-wait. */
static bool start_and_await(Invocation *invocation, const char *path, json_t *request, const char *member, json_t **run)
{
    json_t *reply;
    *run = NULL;
    hold_interrupts();
    if (!client_call(invocation, "POST", path, request, &reply))
        return false;
    const char *id = arena_strdup(invocation->arena, member_text(reply, member));
    if (option_is_set(invocation, "no-wait")) {
        if (invocation->json)
            return print_json(reply);
        print_line("%s", id);
        return true;
    }
    for (;;) {
        if (!await_end(invocation, &awaited, id, run))
            return false;
        if (!json_is_true(json_object_get(*run, "IsRetried")))
            break;
        print_note("Run %s failed, and is retried: %s", id, member_text(*run, "ErrorMessage"));
        if (!find_retry(invocation, member_text(*run, "JobName"), &id))
            return false;
    }
    if (invocation->json)
        print_json(*run);
    else
        print_run(invocation->arena, *run);
    return text_equal(member_text(*run, "JobRunState"), "SUCCEEDED") ||
           fail(invocation->error, ERROR_IO, "%s", member_text(*run, "ErrorMessage"));
}

static bool run_job(Invocation *invocation)
{
    Arena *arena = invocation->arena;
    Parameters given;
    int64_t minutes = 0;
    if (!option_pairs(invocation, "arg", &given) || !option_number(invocation, "timeout", 1, INT32_MAX, &minutes))
        return false;
    const char *bookmark = option_value(invocation, "bookmark");
    if (bookmark && !g_strv_contains((const char *[]){"enable", "disable", "pause", NULL}, bookmark))
        return fail(invocation->error, ERROR_INVALID_ARGUMENT, "--bookmark is enable, disable or pause, not '%.100s'",
                    bookmark);
    json_t *arguments = json_pack(
        "{ss* ss* ss*}", "--job-bookmark-option", bookmark ? text_concat(arena, "job-bookmark-", bookmark) : NULL,
        "--job-bookmark-from", option_value(invocation, "from"), "--job-bookmark-to", option_value(invocation, "to"));
    EACH (argument, given)
        json_object_set_new(arguments, argument->key, json_string(argument->value));
    json_t *request = json_pack("{so so* sb}", "Arguments", arguments, "Timeout",
                                minutes ? json_integer(minutes) : NULL, "DryRun", option_is_set(invocation, "dry-run")),
           *run;
    return start_and_await(invocation, rest_path(arena, "jobs", argument_at(invocation, 0), "runs"), request,
                           "JobRunId", &run);
}

static bool run_compact(Invocation *invocation)
{
    Arena *arena = invocation->arena;
    const char *table = argument_at(invocation, 0), *size = option_value(invocation, "file-size"),
               *schedule = option_value(invocation, "schedule");
    int64_t bytes = size ? size_parse(size) : 0, memory = 0, threads = 0;
    bool is_dry = option_is_set(invocation, "dry-run"), removes = text_equal(schedule, "none");
    if (size && !bytes)
        return fail(invocation->error, ERROR_INVALID_ARGUMENT, "--file-size is a size such as 128MB, not '%.100s'",
                    size);
    if (schedule && is_dry)
        return fail(invocation->error, ERROR_INVALID_ARGUMENT, "--schedule does not go with --dry-run");
    if (!option_number(invocation, "memory-mb", 1, INT32_MAX, &memory) ||
        !option_number(invocation, "threads", 1, INT16_MAX, &threads))
        return false;
    json_t *request =
               removes ? NULL
                       : json_pack("{ss* sI s{sI sI} ss* so*}", "Where", option_value(invocation, "where"), "FileSize",
                                   (json_int_t)bytes, "Limits", "MemoryMb", (json_int_t)memory, "Threads",
                                   (json_int_t)threads, "Schedule", schedule, "DryRun", is_dry ? json_true() : NULL),
           *reply;
    if (!schedule)
        return start_and_await(invocation, rest_path(arena, "compactions", table, "runs"), request, "RunId", &reply);
    if (!client_call(invocation, removes ? "DELETE" : "PUT", rest_path(arena, "compactions", table), request, &reply))
        return false;
    if (invocation->json)
        return print_json(reply);
    print_line("%s is %s.", table,
               removes ? "no longer compacted on a schedule" : text_concat(arena, "compacted at ", schedule));
    return true;
}

/* Adds the table to a request as Glue names it. */
static bool set_source(Invocation *invocation, json_t *parent, const char *key, const char *name)
{
    const char *database, *table;
    return argument_table(invocation, name, &database, &table) &&
           json_object_set_new(parent, key,
                               json_pack("{s{ss ss}}", "GlueTable", "DatabaseName", database, "TableName", table)) == 0;
}

static bool fill_evaluation(Invocation *invocation, json_t *request)
{
    const char *table = option_value(invocation, "table");
    Parameters others;
    if (!option_pairs(invocation, "with", &others) || (table && !set_source(invocation, request, "DataSource", table)))
        return false;
    EACH (other, others)
        if (!set_source(invocation, json_object_get(request, "AdditionalDataSources"), other->key, other->value))
            return false;
    EACH (name, invocation->arguments)
        json_array_append_new(json_object_get(request, "RulesetNames"), json_string(*name));
    return true;
}

static bool run_evaluate(Invocation *invocation)
{
    json_t *request = json_pack("{s[] s{}}", "RulesetNames", "AdditionalDataSources"), *run, *rule;
    if (!fill_evaluation(invocation, request)) {
        json_decref(request);
        return false;
    }
    if (!start_and_await(invocation, "/v1/evaluations", request, "RunId", &run))
        return false;
    size_t i, failed = 0;
    json_array_foreach (json_object_get(json_object_get(run, "Report"), "Rules"), i, rule)
        failed += !json_is_true(json_object_get(rule, "Passed"));
    if (!failed)
        return true;
    invocation->exit_code = EXIT_DIFFERENT;
    return fail(invocation->error, ERROR_REFUSED, "%s did not pass", count_text(invocation->arena, failed, "rule"));
}

#define NO_WAIT                                                             \
    {                                                                       \
        "no-wait", NULL, "Print the run's id, and do not wait for it", NULL \
    }

static const Option run_options[] = {
    {"dry-run", NULL, "Show what would be read and the first rows, and change nothing", NULL},
    {"arg", "NAME=VALUE", "The value of $NAME in sql and where; may be repeated", NULL},
    {"bookmark", "MODE", "enable; disable, to read everything; or pause, to read what is new and not advance", NULL},
    {"from", "RUN", "With --bookmark pause and --to, read again what the runs after this one read", NULL},
    {"to", "RUN", "The last of those runs", NULL},
    {"timeout", "MINUTES", "In place of the job's own", NULL},
    NO_WAIT,
    {0},
};

const Command run_command = {
    .name = "run",
    .arguments = "JOB",
    .summary = "Run a job, and wait for its end",
    .example = "skep run curate_events --arg since=2026-02-16",
    .options = run_options,
    .run = run_job,
};

static const Option compact_options[] = {
    {"where", "FILTER", "Only the partitions that pass", NULL},
    {"file-size", "SIZE", "The size to aim for (default: 256MB)", NULL},
    {"memory-mb", "N", "Use at most so much memory", NULL},
    {"threads", "N", "Use at most so many threads", NULL},
    {"dry-run", NULL, "Show what would be merged, and change nothing", NULL},
    {"schedule", "CRON", "Compact at these times instead of now; 'none' ends that", NULL},
    NO_WAIT,
    {0},
};

const Command compact_command = {
    .name = "compact",
    .arguments = "DB.TABLE",
    .summary = "Merge a table's small Parquet files into large ones",
    .example = "skep compact curated.events --where \"event_date < '2026-03-01'\"",
    .options = compact_options,
    .run = run_compact,
};

static const Option evaluate_options[] = {
    {"table", "DB.TABLE", "The table to judge (default: the ruleset's own)", NULL},
    {"with", "ALIAS=DB.TABLE", "Another table that the rules name; may be repeated", NULL},
    NO_WAIT,
    {0},
};

const Command evaluate_command = {
    .name = "evaluate",
    .arguments = "RULESET...",
    .summary = "Judge a table by stored quality rules; exit with 6 if one fails",
    .example = "skep evaluate event_checks --with users=raw.users",
    .options = evaluate_options,
    .run = run_evaluate,
};
