/* The routes that plan, apply and export definition files. */
#include "definitions/definitions.h"
#include "server/glue/common.h"

typedef struct {
    const char *catalog_id, *database, *table, *text;
    bool force;
} Request;

typedef struct {
    const char *type, *message; /* of a refusal */
    Outcome outcome;
    const char *text;
    Strings omissions;
} Reply;

/* A refusal has the usual members of an error, and also the mistakes or the changes that caused it. */
static bool run(ApiCall *call, ApplyMode mode)
{
    const Request *request = call->request;
    Reply *reply = call->reply;
    Error *error = call->context->error;
    if (definitions_apply(call->context, bytes_of(request->text), mode, call->caller->role == ACCESS_ADMIN,
                          &reply->outcome))
        return true;
    if (reply->outcome.needs_admin) {
        error_clear(error);
        return api_require_role(call, ACCESS_ADMIN, "defining a job that runs on Spark");
    }
    if (reply->outcome.reader.count == 0 && reply->outcome.changes.count == 0)
        return false;
    call->status = reply->outcome.reader.count ? HTTP_BAD_REQUEST : HTTP_CONFLICT;
    reply->type = api_error_type(error->code);
    reply->message = arena_strdup(call->context->arena, error->message);
    error_clear(error);
    return true;
}

static bool plan_definitions(ApiCall *call)
{
    return run(call, APPLY_NOTHING);
}

static bool apply_definitions(ApiCall *call)
{
    const Request *request = call->request;
    return run(call, request->force ? APPLY_BY_FORCE : APPLY_SAFELY);
}

static bool export_definitions(ApiCall *call)
{
    const Request *request = call->request;
    Reply *reply = call->reply;
    return definitions_export(call->context, request->database, request->table, &reply->text, &reply->omissions);
}

#define FILE_TEXT MEMBER(Request, text, "Definitions", &string_shape)

/* clang-format off */
static const Shape action_shape = ENUM_SHAPE("CREATE", "UPDATE", "NONE");

static const Shape change_shape = STRUCT_SHAPE(Change,
    MEMBER(Change, kind, "Kind", &string_shape),
    MEMBER(Change, name, "Name", &string_shape),
    MEMBER(Change, line, "Line", &i64_shape),
    MEMBER(Change, action, "Action", &action_shape),
    MEMBER(Change, differences, "Changes", &table_changes_shape, .flags = FIELD_FILLED),
    MEMBER(Change, partitions_added, "PartitionsAdded", &i64_shape),
    MEMBER(Change, partitions_dropped, "PartitionsDropped", &i64_shape),
    MEMBER(Change, risks, "Risks", &strings_shape, .flags = FIELD_FILLED),
    MEMBER(Change, notes, "Notes", &strings_shape, .flags = FIELD_FILLED));

static const Shape mistake_shape = STRUCT_SHAPE(Mistake,
    MEMBER(Mistake, line, "Line", &i64_shape),
    MEMBER(Mistake, message, "Message", &string_shape));

static const Shape outcome_shape = STRUCT_SHAPE(Reply,
    MEMBER(Reply, type, "__type", &string_shape),
    MEMBER(Reply, message, "Message", &string_shape),
    MEMBER(Reply, outcome.reader.mistakes, "Mistakes", LIST_OF(&mistake_shape)),
    MEMBER(Reply, outcome.changes, "Objects", LIST_OF(&change_shape), .flags = FIELD_FILLED));

static const Shape export_shape = STRUCT_SHAPE(Reply,
    MEMBER(Reply, text, "Definitions", &string_shape),
    MEMBER(Reply, omissions, "Omissions", &strings_shape, .flags = FIELD_FILLED));

const Operation api_definition_operations[] = {
    {"PlanDefinitions", plan_definitions, STRUCT_OF(Request, FILE_TEXT), &outcome_shape,
     .flags = OPERATION_WAITS | OPERATION_REST_ONLY,
     .route = "POST /v1/plan", .body = "Definitions", .summary = "Show what applying a definition file would change"},
    {"ApplyDefinitions", apply_definitions,
     STRUCT_OF(Request, FILE_TEXT, MEMBER(Request, force, "Force", &bool_shape)), &outcome_shape,
     .flags = OPERATION_WRITES | OPERATION_REST_ONLY,
     .route = "POST /v1/apply", .body = "Definitions", .summary = "Apply all of a definition file, or none of it"},
    {"ExportDatabase", export_definitions, STRUCT_OF(Request, IN_DATABASE(Request)), &export_shape,
     .flags = OPERATION_REST_ONLY,
     .route = "GET " DATABASE_PATH "/export", .summary = "Write a database and its tables as a definition file"},
    {"ExportTable", export_definitions, STRUCT_OF(Request, IN_TABLE(Request)), &export_shape,
     .flags = OPERATION_REST_ONLY,
     .route = "GET " TABLE_PATH "/export", .summary = "Write a table as a definition file"},
    {0},
};
/* clang-format on */
