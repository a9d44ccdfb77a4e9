/* Glue's operations on jobs and their bookmarks. server/glue/job_runs.c has those on their runs. */
#include "catalog/objects/tags.h"
#include "engine/bookmarks.h"
#include "pipeline/runs.h"
#include "server/glue/stored.h"

#include <glib.h>

enum { LARGEST_PAGE = 1000, LARGEST_BATCH = 100 };

typedef struct {
    StoredJob job; /* first, for STORED_JOB_FIELDS */
    StoredJob *update;
    const char *name, *run, *source, *next_token;
    MaybeInt limit;
    Strings names;
    Parameters arguments, tags;
} Request;

typedef struct {
    StoredJob job; /* first, for STORED_JOB_FIELDS */
    Definition definition;
    const char *last_run, *last_state;
    int64_t last_time;
} JobView;

typedef struct {
    const char *job, *run, *previous_run, *text;
    int64_t attempt;
    JobBookmark bookmark;
} BookmarkView;

typedef struct {
    const char *name;
    void *job;
    BookmarkView *bookmark;
} Reply;

/* clang-format off */
static const Shape view_shape = STRUCT_SHAPE(JobView,
    MEMBER(JobView, job.name, "Name", &string_shape),
    STORED_JOB_FIELDS,
    MEMBER(JobView, definition.create_time, "CreatedOn", &i64_shape, .flags = FIELD_TIME),
    MEMBER(JobView, definition.update_time, "LastModifiedOn", &i64_shape, .flags = FIELD_TIME),
    MEMBER(JobView, definition.due_time, "NextTime", &i64_shape, .flags = FIELD_TIME | FIELD_NOT_GLUE),
    MEMBER(JobView, last_run, "LastRunId", &string_shape, .flags = FIELD_NOT_GLUE),
    MEMBER(JobView, last_state, "LastRunState", &string_shape, .flags = FIELD_NOT_GLUE),
    MEMBER(JobView, last_time, "LastRunTime", &i64_shape, .flags = FIELD_TIME | FIELD_NOT_GLUE));

static const Shape bookmark_shape = STRUCT_SHAPE(BookmarkView,
    MEMBER(BookmarkView, job, "JobName", &string_shape),
    MEMBER(BookmarkView, bookmark.version, "Version", &i32_shape),
    MEMBER(BookmarkView, bookmark.runs, "Run", &i32_shape),
    MEMBER(BookmarkView, attempt, "Attempt", &i32_shape),
    MEMBER(BookmarkView, run, "RunId", &string_shape),
    MEMBER(BookmarkView, previous_run, "PreviousRunId", &string_shape),
    MEMBER(BookmarkView, text, "JobBookmark", &string_shape));
/* clang-format on */

/* Glue's clients expect a command and these settings, so a declared job shows its own. */
static void show_settings(Arena *arena, StoredJob *job)
{
    const Job *declared = job->declared;
    if (!job->command)
        job->command = arena_clone(arena, (&(JobCommand){.name = SQL_COMMAND}));
    job->execution = arena_clone(arena, (&(JobExecution){SOME((int64_t)job_most_at_once(job))}));
    if (!job->retries.set)
        job->retries = (MaybeInt)SOME(declared ? declared->retries : 0);
    if (!declared)
        return;
    if (!job->description)
        job->description = declared->description;
    if (!job->timeout_minutes.set && declared->timeout_seconds)
        job->timeout_minutes = (MaybeInt)SOME((declared->timeout_seconds + 59) / 60);
}

static bool view_job(Context *context, const Definition *definition, void *data)
{
    JobView *view = data;
    Runs runs;
    if (!stored_job_of(context, definition, &view->job) || !runs_list(context, JOB_KIND, definition->name, 0, 1, &runs))
        return false;
    view->definition = *definition;
    show_settings(context->arena, &view->job);
    EACH (run, runs) {
        view->last_run = run_id_text(context->arena, run->id);
        view->last_state = run_state_name(run->state);
        view->last_time = run->start_time / 1000;
    }
    return true;
}

static const Viewer viewer = {.kind = JOB_KIND, .shape = &view_shape, .view = view_job};

static bool save(ApiCall *call, StoredJob *job, bool is_new)
{
    job->is_confined = call->caller->role < ACCESS_ADMIN;
    return (!stored_job_runs_code(job) || api_require_role(call, ACCESS_ADMIN, "defining a job that runs on Spark")) &&
           stored_job_save(call->context, job, is_new) &&
           (!job->declared || job_check_after(call->context, job->declared, NULL, NULL));
}

static bool create_job(ApiCall *call)
{
    Request *request = call->request;
    Context *context = call->context;
    const char *name = ((Reply *)call->reply)->name = request->job.name;
    return ATOMICALLY(context,
                      save(call, &request->job, true) && tags_add(context, (Tagged){JOB_KIND, name}, request->tags));
}

/* An update resets what it leaves out. But Glue's clients never see a declaration, so sending back what they saw keeps
 * it. */
static bool replace(ApiCall *call, StoredJob *job)
{
    StoredJob old;
    if (!stored_job_get(call->context, job->name, &old))
        return false;
    if (!job->declared && job->command && text_equal(job->command->name, SQL_COMMAND) &&
        text_is_empty(job->command->script))
        job->declared = old.declared;
    return save(call, job, false);
}

static bool update_job(ApiCall *call)
{
    const Request *request = call->request;
    ((Reply *)call->reply)->name = request->update->name = request->name;
    return ATOMICALLY(call->context, replace(call, request->update));
}

static bool delete_job(ApiCall *call)
{
    const Request *request = call->request;
    Error *error = call->context->error;
    ((Reply *)call->reply)->name = request->name;
    if (stored_job_delete(call->context, request->name) || (call->form == JSON_GLUE && error_forgive_missing(error)))
        return true;
    call->error_type = error->code == ERROR_RUNNING ? "ConcurrentModificationException" : NULL;
    return false;
}

static bool get_job(ApiCall *call)
{
    return stored_view(call->context, &viewer, ((Request *)call->request)->name, &((Reply *)call->reply)->job);
}

static bool get_jobs(ApiCall *call)
{
    return stored_list(call, &viewer, LISTING_OF((Request *)call->request), "Jobs", false);
}

static bool list_jobs(ApiCall *call)
{
    return stored_list(call, &viewer, LISTING_OF((Request *)call->request), "JobNames", true);
}

static bool batch_get_jobs(ApiCall *call)
{
    return stored_batch(call, &viewer, ((Request *)call->request)->names);
}

/* Ends each operation on a bookmark. */
static bool show_bookmark(ApiCall *call, bool ok)
{
    const Request *request = call->request;
    Context *context = call->context;
    BookmarkView *view = ((Reply *)call->reply)->bookmark = arena_new(context->arena, BookmarkView);
    if (!ok || !bookmark_show(context, request->name, &view->bookmark)) {
        call->error_type = context->error->code == ERROR_RUNNING ? "ConcurrentModificationException" : NULL;
        return false;
    }
    view->job = request->name;
    view->run = run_id_text(context->arena, view->bookmark.run);
    view->previous_run = run_id_text(context->arena, view->bookmark.previous_run);
    view->text = json_encode_to_arena(context->arena, &job_bookmark_shape, &view->bookmark, JSON_REST);
    return true;
}

static bool get_bookmark(ApiCall *call)
{
    const Request *request = call->request;
    if (!text_is_empty(request->run))
        return api_fail(call, ERROR_UNSUPPORTED, "skep shows a bookmark as it is now, not as of a RunId");
    return show_bookmark(call, stored_job_get(call->context, request->name, &(StoredJob){0}));
}

static bool reset_bookmark(ApiCall *call)
{
    const Request *request = call->request;
    Context *context = call->context;
    int64_t run;
    if (!stored_job_get(context, request->name, &(StoredJob){0}))
        return false;
    if (!request->run)
        return show_bookmark(call, bookmark_reset(context, request->name, request->source));
    if (request->source)
        return api_fail(call, ERROR_INVALID_ARGUMENT, "a rewind takes all of a job's sources");
    if (!g_ascii_string_to_signed(request->run, 10, 1, INT64_MAX, &run, NULL))
        return api_fail(call, ERROR_NOT_FOUND, "there is no run '%.100s'", request->run);
    return show_bookmark(call, bookmark_rewind(context, request->name, run));
}

static bool catch_up(ApiCall *call)
{
    const Request *request = call->request;
    Context *context = call->context;
    StoredJob stored;
    Job *job;
    return show_bookmark(call, stored_job_get(context, request->name, &stored) && job_resolve(context, &stored, &job) &&
                                   bookmark_catch_up(context, job, request->source,
                                                     job_arguments(context->arena, &stored, job, request->arguments)));
}

#define NAMED REQUIRED_TEXT(Request, name, "JobName")
#define TAGS MEMBER(Request, tags, "Tags", &parameters_shape)
#define RUN MEMBER(Request, run, "RunId", &string_shape)
#define SOURCE MEMBER(Request, source, "Source", &string_shape, .flags = FIELD_NOT_GLUE)

/* clang-format off */
static const Shape update_shape = STRUCT_SHAPE(StoredJob, STORED_JOB_FIELDS);
static const Shape name_reply = STRUCT_SHAPE(Reply, MEMBER(Reply, name, "JobName", &string_shape));
static const Shape bookmark_reply = STRUCT_SHAPE(Reply, MEMBER(Reply, bookmark, "JobBookmarkEntry", &bookmark_shape));

const Operation api_job_operations[] = {
    {"GetJobs", get_jobs, STRUCT_OF(Request, PAGED(Request, LARGEST_PAGE)), PAGE_OF("Jobs", &view_shape),
     .route = "GET /v1/jobs", .summary = "List jobs"},
    {"ListJobs", list_jobs, STRUCT_OF(Request, PAGED(Request, LARGEST_PAGE), TAGS),
     PAGE_OF("JobNames", &string_shape), .summary = "List the names of jobs that have some tags"},
    {"BatchGetJobs", batch_get_jobs,
     STRUCT_OF(Request, MEMBER(Request, names, "JobNames", &strings_shape, .flags = FIELD_REQUIRED,
                               .most = LARGEST_BATCH)),
     BATCH_OF("Jobs", "JobsNotFound", &view_shape), .summary = "Get several jobs"},
    {"CreateJob", create_job, STRUCT_OF(Request, REQUIRED_TEXT(Request, job.name, "Name"), STORED_JOB_FIELDS, TAGS),
     STRUCT_OF(Reply, MEMBER(Reply, name, "Name", &string_shape)), .flags = OPERATION_WRITES | OPERATION_CREATES,
     .route = "POST /v1/jobs", .summary = "Create a job"},
    {"GetJob", get_job, STRUCT_OF(Request, NAMED), STRUCT_OF(Reply, MEMBER(Reply, job, "Job", &view_shape)),
     .route = "GET /v1/jobs/{name}", .summary = "Get a job"},
    {"UpdateJob", update_job,
     STRUCT_OF(Request, NAMED, MEMBER(Request, update, "JobUpdate", &update_shape, .flags = FIELD_REQUIRED)),
     &name_reply, .flags = OPERATION_WRITES,
     .route = "PUT /v1/jobs/{name}", .body = "JobUpdate", .summary = "Replace a job's definition"},
    {"DeleteJob", delete_job, STRUCT_OF(Request, NAMED), &name_reply, .flags = OPERATION_WRITES,
     .route = "DELETE /v1/jobs/{name}", .summary = "Delete a job with its runs and bookmarks; its output stays"},
    {"GetJobBookmark", get_bookmark, STRUCT_OF(Request, NAMED, RUN), &bookmark_reply, .flags = OPERATION_WAITS,
     .route = "GET /v1/jobs/{name}/bookmark", .summary = "Show what a job has consumed"},
    {"ResetJobBookmark", reset_bookmark, STRUCT_OF(Request, NAMED, RUN, SOURCE), &bookmark_reply,
     .flags = OPERATION_WRITES,
     .route = "POST /v1/jobs/{name}/bookmark/reset", .summary = "Forget what a job has consumed, or rewind to a run"},
    {"CatchUpJobBookmark", catch_up,
     STRUCT_OF(Request, NAMED, SOURCE, MEMBER(Request, arguments, "Arguments", &parameters_shape)), &bookmark_reply,
     .flags = OPERATION_WRITES | OPERATION_REST_ONLY,
     .route = "POST /v1/jobs/{name}/bookmark/catch-up", .summary = "Mark all present input as consumed, without a run"},
    {0},
};
/* clang-format on */
