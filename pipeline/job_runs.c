/* A run of a stored job: finds what to run and with which arguments, and decides whether a failure is retried. */
#include "catalog/runs/metric_history.h"
#include "crawler/crawlers.h"
#include "definitions/job_yaml.h"
#include "engine/spark/submit.h"
#include "pipeline/script_runs.h"
#include "storage/location.h"
#include "storage/objects.h"

#include <glib.h>
#include <inttypes.h>

enum { MOST_DRY_RUNS = 8, FIRST_PAUSE_MILLISECONDS = 250, LONGEST_PAUSE_MILLISECONDS = 60000, LOOK_MILLISECONDS = 50 };

static bool require_sql(Context *context, const StoredJob *stored)
{
    if (stored_job_is_script(stored))
        return fail(context->error, ERROR_UNSUPPORTED,
                    "job '%s' is a script, whose sources are known only as it runs: it has no dry run and no catch-up",
                    stored->name);
    return stored->declared || text_equal(stored->command->name, SQL_COMMAND) ||
           fail(context->error, ERROR_UNSUPPORTED,
                "job '%s' has the command '%s', which skep stores but cannot run. It runs '" SCRIPT_COMMAND
                "', and '" SQL_COMMAND "', whose ScriptLocation names a job file",
                stored->name, stored->command->name);
}

static bool read_script(Context *context, const StoredJob *stored, Job **job)
{
    const char *location;
    if (!location_normalise(context->arena, stored->command->script, &location, context->error))
        return false;
    const char *place = place_of(context->arena, location);
    ObjectRead read = {.path = place_path(context->arena, place), .length = DOCUMENT_LARGEST + 1};
    if (!object_read(catalog_storage(context->catalog), context->arena, &read, context->error) ||
        !job_of_file(context->arena, read.data, stored->name, job, context->error))
        return false;
    return !stored->is_confined || !job_is_on_spark(*job) ||
           fail(context->error, ERROR_REFUSED, "it asks for Spark, so job '%s' must be defined with an admin key",
                stored->name);
}

bool job_resolve(Context *context, const StoredJob *stored, Job **job)
{
    if (!require_sql(context, stored))
        return false;
    if ((*job = stored->declared) || read_script(context, stored, job))
        return true;
    error_prefix(context->error, "job file %s: ", stored->command->script);
    return false;
}

size_t job_most_at_once(const StoredJob *stored)
{
    int64_t most = stored->execution && stored->execution->most_at_once.set ? stored->execution->most_at_once.value
                   : stored->declared                                       ? stored->declared->max_concurrent_runs
                                                                            : 1;
    return (size_t)MAX(most, 1);
}

const char *job_argument_name(Arena *arena, const char *given)
{
    return g_strdelimit(arena_strdup(arena, given + strspn(given, "-")), "-", '_');
}

Parameters job_arguments(Arena *arena, const StoredJob *stored, const Job *job, Parameters given)
{
    const Parameters layers[] = {stored->fixed_arguments, given, stored->default_arguments,
                                 job ? job->arguments : (Parameters){0}};
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    Parameters arguments = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(layers); i++)
        EACH (argument, layers[i]) {
            const char *name = job_argument_name(arena, argument->key);
            if (g_hash_table_add(seen, (char *)name))
                *list_add(arena, &arguments) = (Parameter){name, argument->value};
        }
    return arguments;
}

static bool mentions(const char *text, const char *variable)
{
    for (const char *at = text; at && (at = strstr(at, variable)); at++)
        if (!g_ascii_isalnum(at[strlen(variable)]) && at[strlen(variable)] != '_')
            return true;
    return false;
}

bool job_check_arguments(Context *context, const char *name, Parameters given)
{
    StoredJob stored;
    if (!stored_job_get(context, name, &stored))
        return false;
    const Job *job = stored.declared;
    if (!job)
        return true;
    Parameters arguments = job_arguments(context->arena, &(StoredJob){0}, NULL, given);
    EACH (argument, arguments) {
        const char *variable = text_concat(context->arena, "$", argument->key);
        bool is_known = text_starts_with(argument->key, "job_bookmark_") || mentions(job->sql, variable) ||
                        parameters_get(job->arguments, argument->key);
        EACH (source, job->sources)
            is_known |= mentions(source->where, variable);
        if (!is_known)
            return fail(context->error, ERROR_INVALID_ARGUMENT, "job '%s' has no %.100s in its sql or where", name,
                        variable);
    }
    return true;
}

static bool read_run_id(const char *text, int64_t *id, Error *error)
{
    return !text || g_ascii_string_to_signed(text, 10, 1, INT64_MAX, id, NULL) ||
           fail(error, ERROR_INVALID_ARGUMENT, "'%.100s' is not the id of a run", text);
}

static bool read_bookmark_options(JobRunOptions *options, Error *error)
{
    static const char *const names[] = {[BOOKMARK_ENABLE] = "job-bookmark-enable",
                                        [BOOKMARK_DISABLE] = "job-bookmark-disable",
                                        [BOOKMARK_PAUSE] = "job-bookmark-pause"};
    const char *option = parameters_get(options->arguments, "job_bookmark_option");
    size_t found = 0;
    while (option && found < G_N_ELEMENTS(names) && !text_equal(option, names[found]))
        found++;
    if (found == G_N_ELEMENTS(names))
        return fail(error, ERROR_INVALID_ARGUMENT, "--job-bookmark-option is %s, %s or %s, not '%.100s'", names[0],
                    names[1], names[2], option);
    options->bookmark = (BookmarkOption)found;
    if (!read_run_id(parameters_get(options->arguments, "job_bookmark_from"), &options->from_run, error) ||
        !read_run_id(parameters_get(options->arguments, "job_bookmark_to"), &options->to_run, error))
        return false;
    return (!options->from_run && !options->to_run) ||
           (options->from_run && options->to_run && options->bookmark == BOOKMARK_PAUSE) ||
           fail(error, ERROR_INVALID_ARGUMENT, "a range of runs needs both of its ends, and a paused bookmark");
}

bool job_start(Context *context, const char *name, const RunOrder *order, bool dry_run, int64_t *run)
{
    StoredJob stored;
    if (!stored_job_get(context, name, &stored) ||
        !(stored_job_is_script(&stored) && !dry_run ? script_run_check(context, &stored, order)
                                                    : require_sql(context, &stored)))
        return false;
    if (job_is_on_spark(stored.declared) && !spark_require(context->catalog, name, context->error))
        return false;
    JobRunOptions options = {.arguments = job_arguments(context->arena, &stored, stored.declared, order->arguments)};
    RunRequest request = {.kind = dry_run ? DRY_RUN_KIND : JOB_KIND,
                          .name = name,
                          .request = stored_encode(context, &run_order_shape, order),
                          .most_at_once = dry_run ? MOST_DRY_RUNS : job_most_at_once(&stored),
                          .undefined = dry_run,
                          .may_queue =
                              !dry_run && (order->queuing.set ? order->queuing.value : stored_job_queues(&stored))};
    return read_bookmark_options(&options, context->error) && run_start(context, &request, run);
}

/* The retry holds the job's place meanwhile, and can be stopped. */
static bool pause_before_retry(Context *context, ActiveRun *active, const RunOrder *order)
{
    int64_t pause = MIN((int64_t)FIRST_PAUSE_MILLISECONDS << (order->attempt - 1), LONGEST_PAUSE_MILLISECONDS);
    run_log(active, "retry %" PRId64 ", after run %" PRId64 " failed", order->attempt, order->previous_run);
    run_set_progress(active, "pausing before the retry");
    for (; pause > 0; pause -= LOOK_MILLISECONDS) {
        if (!run_may_go_on(active, context->error))
            return false;
        g_usleep((gulong)LOOK_MILLISECONDS * 1000);
    }
    return true;
}

static void set_timeout(ActiveRun *active, const RunOrder *order, const StoredJob *stored, int64_t seconds)
{
    int64_t minutes = order->timeout_minutes ? order->timeout_minutes : stored->timeout_minutes.value;
    if (minutes || seconds)
        run_set_timeout(active, minutes ? minutes * 60 : seconds);
}

static bool attempt_script(Context *context, ActiveRun *active, const Run *run, const RunOrder *order,
                           const StoredJob *stored, RunReport *report)
{
    JobRunOptions options = {.id = run->id,
                             .arguments = job_arguments(context->arena, stored, NULL, order->arguments),
                             .judge = crawl_judge_folders};
    set_timeout(active, order, stored, 0);
    return read_bookmark_options(&options, context->error) &&
           script_run(context, active, stored, order, &options, report);
}

static bool attempt(Context *context, ActiveRun *active, const Run *run, const RunOrder *order, const StoredJob *stored,
                    const Job *job, RunReport *report)
{
    set_timeout(active, order, stored, job->timeout_seconds);
    if (!stored->declared && (job->schedule || job->after.count || job->max_concurrent_runs))
        run_log(active, "schedule, after and max_concurrent_runs count only in a file that is applied");
    JobRunOptions options = {.id = run->id,
                             .arguments = job_arguments(context->arena, stored, job, order->arguments),
                             .dry_run = text_equal(run->kind, DRY_RUN_KIND),
                             .judge = crawl_judge_folders};
    MetricSeries series = {JOB_KIND, job->name, text_lower(context->arena, job->target->table), &metrics_shape};
    if (!read_bookmark_options(&options, context->error) ||
        !metric_history_get(context, &series, (AnyList *)&options.history) ||
        !job_run(context, active, job, &options, report))
        return false;
    /* The output is published, so nothing may fail the run now. */
    if (!options.dry_run && report->metrics.count && !metric_history_add(context, &series, run->id, &report->metrics)) {
        run_log(active, "later runs will not know this one's metrics: %s", context->error->message);
        error_clear(context->error);
    }
    return true;
}

static bool do_job(Context *context, ActiveRun *active, Run *run)
{
    RunOrder order;
    StoredJob stored;
    if (!run_order_of(context, run, &order) || (order.attempt && !pause_before_retry(context, active, &order)) ||
        !stored_job_get(context, run->name, &stored))
        return false;
    Job *job = NULL;
    RunReport report = {0};
    bool ok = stored_job_is_script(&stored) && text_equal(run->kind, JOB_KIND)
                  ? attempt_script(context, active, run, &order, &stored, &report)
                  : job_resolve(context, &stored, &job) && attempt(context, active, run, &order, &stored, job, &report);
    int64_t retries = stored.retries.set ? stored.retries.value : job ? job->retries : 0;
    bool is_retried = !ok && !report.committed && order.attempt < retries && text_equal(run->kind, JOB_KIND) &&
                      run_may_go_on(active, &(Error){0});
    run_record(context, active, run, (RunOutcome){.report = &report, .is_retried = is_retried});
    return ok;
}

const Runner job_runner = {.kind = JOB_KIND, .work = do_job, .timeout_seconds = DEFAULT_TIMEOUT_SECONDS};
