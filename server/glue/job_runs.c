/* Starts, stops and shows runs. REST shows those of compactions and rulesets in the shape of a job's. */
#include "pipeline/runs.h"
#include "server/glue/stored.h"

#include <glib.h>

enum { LARGEST_PAGE = 200, USUAL_PAGE = 50, LARGEST_BATCH = 25, LONGEST_WAIT_SECONDS = 5 };

typedef struct {
    const char *name, *kind, *run, *next_token, *worker_type;
    MaybeInt limit, timeout_minutes, workers;
    MaybeBool queuing;
    Strings runs;
    Parameters arguments;
    double wait;
    bool dry_run;
} Request;

typedef struct {
    Run run;
    RunOrder order;
    RunOutcome outcome;
    const char *id, *previous_run, *state;
    MaybeDouble start_time, end_time, change_time;
    MaybeInt timeout_minutes;
    int64_t seconds;
} RunView;

typedef struct {
    const char *job, *run;
    ErrorDetail *error;
} Stop;

typedef struct {
    const char *id;
    RunView *run;
    LIST(Stop) stopped, errors;
} Reply;

/* clang-format off */
static const Shape run_shape = STRUCT_SHAPE(RunView,
    MEMBER(RunView, id, "Id", &string_shape),
    MEMBER(RunView, run.kind, "Kind", &string_shape, .flags = FIELD_NOT_GLUE),
    MEMBER(RunView, run.name, "JobName", &string_shape),
    MEMBER(RunView, state, "JobRunState", &string_shape),
    MEMBER(RunView, run.error, "ErrorMessage", &string_shape),
    MEMBER(RunView, run.cause, "StartedBy", &string_shape, .flags = FIELD_NOT_GLUE),
    MEMBER(RunView, order.trigger, "TriggerName", &string_shape),
    MEMBER(RunView, order.arguments, "Arguments", &parameters_shape),
    MEMBER(RunView, order.attempt, "Attempt", &i32_shape),
    MEMBER(RunView, order.queuing, "JobRunQueuingEnabled", &maybe_bool_shape),
    MEMBER(RunView, previous_run, "PreviousRunId", &string_shape),
    MEMBER(RunView, outcome.is_retried, "IsRetried", &bool_shape, .flags = FIELD_NOT_GLUE),
    MEMBER(RunView, timeout_minutes, "Timeout", &maybe_i32_shape),
    MEMBER(RunView, start_time, "StartedOn", &maybe_double_shape),
    MEMBER(RunView, change_time, "LastModifiedOn", &maybe_double_shape),
    MEMBER(RunView, end_time, "CompletedOn", &maybe_double_shape),
    MEMBER(RunView, seconds, "ExecutionTime", &i32_shape),
    MEMBER(RunView, run.progress, "Progress", &string_shape, .flags = FIELD_NOT_GLUE),
    MEMBER(RunView, outcome.report, "Report", &run_report_shape, .flags = FIELD_NOT_GLUE),
    MEMBER(RunView, run.log, "Log", &string_shape, .flags = FIELD_NOT_GLUE));

static const Shape stop_shape = STRUCT_SHAPE(Stop,
    MEMBER(Stop, job, "JobName", &string_shape),
    MEMBER(Stop, run, "JobRunId", &string_shape),
    MEMBER(Stop, error, "ErrorDetail", &error_detail_shape));
/* clang-format on */

/* A crawl's record has another form, and routes of its own. */
static bool has_report(const char *kind)
{
    return g_strv_contains((const char *[]){JOB_KIND, DRY_RUN_KIND, COMPACTION_KIND, EVALUATION_KIND, NULL}, kind);
}

static bool view_of(Context *context, const Run *run, RunView *view)
{
    int64_t until = run->end_time ? run->end_time : scheduler_now(context->catalog);
    *view = (RunView){*run,
                      .id = run_id_text(context->arena, run->id),
                      .state = run_state_name(run->state),
                      .start_time = seconds_of(run->start_time),
                      .end_time = seconds_of(run->end_time),
                      .change_time = seconds_of(MAX(run->start_time, run->end_time)),
                      .seconds = run->state == RUN_WAITING ? 0 : (until - run->start_time) / 1000};
    if (has_report(run->kind) &&
        (!run_order_of(context, run, &view->order) || !run_outcome_of(context, run, &view->outcome)))
        return false;
    view->previous_run = run_id_text(context->arena, view->order.previous_run);
    view->timeout_minutes = (MaybeInt){view->order.timeout_minutes, view->order.timeout_minutes > 0};
    return true;
}

static bool start_job_run(ApiCall *call)
{
    const Request *request = call->request;
    Context *context = call->context;
    RunOrder order = {0};
    Run *previous;
    int64_t id;
    if (request->timeout_minutes.set && request->timeout_minutes.value < 1)
        return api_fail(call, ERROR_INVALID_ARGUMENT, "Timeout is at least 1 minute");
    if (request->run && (!run_find(context, request->run, JOB_KIND, request->name, &previous) ||
                         !run_order_of(context, previous, &order)))
        return false;
    order = (RunOrder){.arguments = request->arguments.items ? request->arguments : order.arguments,
                       .timeout_minutes = request->timeout_minutes.value,
                       .worker_type = request->worker_type,
                       .workers = request->workers.value,
                       .previous_run = request->run ? previous->id : 0,
                       .queuing = request->queuing};
    /* Glue's clients add arguments of their own. */
    if (call->form == JSON_REST && !job_check_arguments(context, request->name, order.arguments))
        return false;
    if (job_start(context, request->name, &order, request->dry_run, &id))
        return (((Reply *)call->reply)->id = run_id_text(context->arena, id));
    if (context->error->code == ERROR_RUNNING)
        call->error_type = "ConcurrentRunsExceededException";
    return false;
}

static bool get_run(ApiCall *call)
{
    const Request *request = call->request;
    Context *context = call->context;
    Reply *reply = call->reply;
    Run *run;
    reply->run = arena_new(context->arena, RunView);
    double wait = request->wait > 0 ? MIN(request->wait, LONGEST_WAIT_SECONDS) : 0;
    if (!run_find(context, request->run, request->name ? JOB_KIND : NULL, request->name, &run) ||
        !run_watch(context, run->id, (int64_t)(wait * 1000), &run))
        return false;
    /* Its thread outlasts its end by a moment, in which it starts the runs that follow. Whoever waits sees those too.
     */
    if (wait > 0 && run->end_time && !run_watch(context, run->id, (int64_t)LONGEST_WAIT_SECONDS * 1000, &run))
        return false;
    return view_of(context, run, reply->run);
}

static bool write_runs(ApiCall *call, const char *kind)
{
    const Request *request = call->request;
    Pager pager;
    Runs runs;
    if (!pager_begin(&pager, call, "JobRuns", request->next_token, request->limit, USUAL_PAGE) ||
        !runs_list(call->context, kind, request->name, pager_last_run(&pager), (size_t)pager.page.limit.value, &runs))
        return false;
    EACH (run, runs) {
        RunView view;
        if (!view_of(call->context, run, &view))
            return false;
        if (!pager_add(&pager, view.id, &run_shape, &view))
            break;
    }
    return pager_end(&pager);
}

static bool get_job_runs(ApiCall *call)
{
    return stored_job_get(call->context, ((Request *)call->request)->name, &(StoredJob){0}) &&
           write_runs(call, JOB_KIND);
}

static bool list_runs(ApiCall *call)
{
    return write_runs(call, ((Request *)call->request)->kind);
}

static bool stop_run(ApiCall *call)
{
    Run *run;
    return run_find(call->context, ((Request *)call->request)->run, NULL, NULL, &run) &&
           run_stop(call->context, run->id);
}

static bool batch_stop(ApiCall *call)
{
    const Request *request = call->request;
    Context *context = call->context;
    Reply *reply = call->reply;
    EACH (id, request->runs) {
        Run *run;
        Stop stop = {.job = request->name, .run = *id};
        if ((!run_find(context, *id, JOB_KIND, request->name, &run) || !run_stop(context, run->id)) &&
            !(stop.error = error_detail_take(call)))
            return false;
        *list_add(context->arena, stop.error ? &reply->errors : &reply->stopped) = stop;
    }
    return true;
}

#define NAMED REQUIRED_TEXT(Request, name, "JobName")
#define RUN REQUIRED_TEXT(Request, run, "RunId")
#define WAIT MEMBER(Request, wait, "Wait", &double_shape, .flags = FIELD_NOT_GLUE)

/* clang-format off */
static const Shape run_reply = STRUCT_SHAPE(Reply, MEMBER(Reply, run, "JobRun", &run_shape));

const Operation api_job_run_operations[] = {
    {"StartJobRun", start_job_run,
     STRUCT_OF(Request, NAMED, MEMBER(Request, arguments, "Arguments", &parameters_shape, .most = 1000),
               MEMBER(Request, timeout_minutes, "Timeout", &maybe_i32_shape, .most = LONGEST_TIMEOUT_MINUTES),
               MEMBER(Request, run, "JobRunId", &string_shape),
               MEMBER(Request, worker_type, "WorkerType", &string_shape),
               MEMBER(Request, workers, "NumberOfWorkers", &maybe_i32_shape),
               MEMBER(Request, queuing, "JobRunQueuingEnabled", &maybe_bool_shape),
               MEMBER(Request, dry_run, "DryRun", &bool_shape, .flags = FIELD_NOT_GLUE)),
     STRUCT_OF(Reply, MEMBER(Reply, id, "JobRunId", &string_shape)), .flags = OPERATION_WRITES | OPERATION_CREATES,
     .route = "POST /v1/jobs/{name}/runs", .summary = "Start a run of a job"},
    {"GetJobRuns", get_job_runs, STRUCT_OF(Request, NAMED, PAGED(Request, LARGEST_PAGE)),
     PAGE_OF("JobRuns", &run_shape), .route = "GET /v1/jobs/{name}/runs", .summary = "List a job's runs, newest first"},
    {"GetJobRun", get_run, STRUCT_OF(Request, NAMED, RUN), &run_reply, .flags = OPERATION_WAITS,
     .summary = "Get a run of a job"},
    {"BatchStopJobRun", batch_stop,
     STRUCT_OF(Request, NAMED,
               MEMBER(Request, runs, "JobRunIds", &strings_shape, .flags = FIELD_REQUIRED, .most = LARGEST_BATCH)),
     STRUCT_OF(Reply, MEMBER(Reply, stopped, "SuccessfulSubmissions", LIST_OF(&stop_shape), .flags = FIELD_FILLED),
               MEMBER(Reply, errors, "Errors", LIST_OF(&stop_shape), .flags = FIELD_FILLED)),
     .flags = OPERATION_WRITES, .summary = "Stop runs of a job"},
    {"ListRuns", list_runs,
     STRUCT_OF(Request, MEMBER(Request, kind, "Kind", &string_shape), MEMBER(Request, name, "Name", &string_shape),
               PAGED(Request, LARGEST_PAGE)),
     PAGE_OF("JobRuns", &run_shape), .flags = OPERATION_REST_ONLY,
     .route = "GET /v1/runs", .summary = "List runs of every kind, newest first"},
    {"GetRun", get_run, STRUCT_OF(Request, RUN, WAIT), &run_reply, .flags = OPERATION_WAITS | OPERATION_REST_ONLY,
     .route = "GET /v1/runs/{run}", .summary = "Get a run with its report and log, or wait for its end"},
    {"StopRun", stop_run, STRUCT_OF(Request, RUN), .flags = OPERATION_WRITES | OPERATION_REST_ONLY,
     .route = "POST /v1/runs/{run}/stop", .summary = "Stop a run"},
    {0},
};
/* clang-format on */
