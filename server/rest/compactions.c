/* The routes that compact a table, now or on a schedule. */
#include "pipeline/runs.h"
#include "server/glue/stored.h"

typedef struct {
    StoredCompaction stored;
    const char *table, *next_token;
    MaybeInt limit;
    Parameters tags;
    int64_t due_time;
} Request;

typedef struct {
    const char *id;
} Reply;

#define SETTINGS                                                              \
    MEMBER(Request, stored.compaction.where, "Where", &string_shape),         \
        MEMBER(Request, stored.compaction.file_size, "FileSize", &i64_shape), \
        MEMBER(Request, stored.compaction.limits, "Limits", &limits_shape)
#define TABLE REQUIRED_TEXT(Request, table, "Table")
#define SCHEDULE REQUIRED_TEXT(Request, stored.schedule, "Schedule")

static const Shape view_shape = STRUCT_SHAPE(Request, TABLE, SETTINGS, SCHEDULE,
                                             MEMBER(Request, due_time, "NextTime", &i64_shape, .flags = FIELD_TIME));

static bool view_compaction(Context *context, const Definition *definition, void *data)
{
    Request *view = data;
    view->table = definition->name;
    view->due_time = definition->due_time;
    return stored_compaction_of(context, definition, &view->stored);
}

static bool list_schedules(ApiCall *call)
{
    static const Viewer viewer = {.kind = COMPACTION_KIND, .shape = &view_shape, .view = view_compaction};
    return stored_list(call, &viewer, LISTING_OF((Request *)call->request), "Compactions", false);
}

static bool put_schedule(ApiCall *call)
{
    Request *request = call->request;
    request->stored.compaction.table = request->table;
    return compaction_schedule(call->context, &request->stored);
}

static bool refuse_if_running(ApiCall *call)
{
    call->error_type = call->context->error->code == ERROR_RUNNING ? "ConcurrentRunsExceededException" : NULL;
    return false;
}

static bool delete_schedule(ApiCall *call)
{
    const Request *request = call->request;
    return definition_delete(call->context, COMPACTION_KIND, text_lower(call->context->arena, request->table)) ||
           refuse_if_running(call);
}

static bool start_compaction(ApiCall *call)
{
    Request *request = call->request;
    int64_t id;
    request->stored.compaction.table = request->table;
    if (!compaction_start(call->context, &request->stored.compaction, &id))
        return refuse_if_running(call);
    ((Reply *)call->reply)->id = run_id_text(call->context->arena, id);
    return true;
}

/* clang-format off */
const Operation api_compaction_operations[] = {
    {"StartCompaction", start_compaction,
     STRUCT_OF(Request, TABLE, SETTINGS, MEMBER(Request, stored.compaction.dry_run, "DryRun", &bool_shape)),
     STRUCT_OF(Reply, MEMBER(Reply, id, "RunId", &string_shape)),
     .flags = OPERATION_WRITES | OPERATION_CREATES | OPERATION_REST_ONLY,
     .route = "POST /v1/compactions/{table}/runs", .summary = "Compact DATABASE.TABLE now"},
    {"ListCompactions", list_schedules, STRUCT_OF(Request, PAGED(Request, 1000)), PAGE_OF("Compactions", &view_shape),
     .flags = OPERATION_REST_ONLY, .route = "GET /v1/compactions", .summary = "List the scheduled compactions"},
    {"ScheduleCompaction", put_schedule, STRUCT_OF(Request, TABLE, SETTINGS, SCHEDULE),
     .flags = OPERATION_WRITES | OPERATION_REST_ONLY,
     .route = "PUT /v1/compactions/{table}", .summary = "Compact DATABASE.TABLE on a schedule"},
    {"UnscheduleCompaction", delete_schedule, STRUCT_OF(Request, TABLE),
     .flags = OPERATION_WRITES | OPERATION_REST_ONLY,
     .route = "DELETE /v1/compactions/{table}", .summary = "Delete a table's scheduled compaction and its history"},
    {0},
};
/* clang-format on */
