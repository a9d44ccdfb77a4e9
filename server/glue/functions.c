/* Glue's operations on user-defined functions. */
#include "catalog/objects/functions.h"
#include "catalog/objects/databases.h"
#include "server/glue/common.h"
#include "server/glue/patterns.h"

enum { LARGEST_PAGE = 100, READ_AT_ONCE = 200 };

typedef struct {
    const char *catalog_id, *database, *function, *pattern, *next_token;
    Function *input;
    MaybeInt limit, kind;
} Request;

typedef struct {
    Function *function;
} Reply;

static bool create_function(ApiCall *call)
{
    const Request *request = call->request;
    request->input->database = request->database;
    return function_create(call->context, request->input);
}

static bool get_function(ApiCall *call)
{
    const Request *request = call->request;
    Reply *reply = call->reply;
    if (!function_get(call->context, request->database, request->function, &reply->function))
        return false;
    reply->function->catalog = call->catalog_id;
    return true;
}

static bool is_of_kind(const Function *function, MaybeInt kind)
{
    return !kind.set || kind.value == (function->glue_kind.set ? function->glue_kind.value : FUNCTION_REGULAR);
}

static bool list_functions(Pager *pager, FunctionQuery query, const GRegex *pattern)
{
    ApiCall *call = pager->call;
    const Request *request = call->request;
    Functions functions;
    do {
        if (!functions_list(call->context, &query, &functions))
            return false;
        EACH (function, functions) {
            query.after_database = function->database;
            query.page.after = function->name;
            function->catalog = call->catalog_id;
            if (is_of_kind(function, request->kind) && name_pattern_matches(call, pattern, function->name) &&
                !pager_add(pager, text_concat(call->context->arena, function->database, "\n", function->name),
                           &function_shape, function))
                return true;
            if (call->context->error->code)
                return false;
        }
    } while (functions.count == READ_AT_ONCE);
    return true;
}

static bool get_functions(ApiCall *call)
{
    const Request *request = call->request;
    FunctionQuery query = {.database = text_equal(request->database, "*") ? NULL : request->database,
                           .page.limit = SOME(READ_AT_ONCE)};
    Database *database;
    Pager pager;
    g_autoptr(GRegex) pattern = NULL;
    if ((query.database && !database_get(call->context, query.database, &database)) ||
        !name_pattern_compile(call, request->pattern, &pattern) ||
        !pager_begin(&pager, call, "UserDefinedFunctions", request->next_token, request->limit, LARGEST_PAGE))
        return false;
    const char *joint = pager.page.after ? strchr(pager.page.after, '\n') : NULL;
    if (joint) {
        query.after_database =
            arena_strndup(call->context->arena, pager.page.after, (size_t)(joint - pager.page.after));
        query.page.after = joint + 1;
    }
    return list_functions(&pager, query, pattern) && pager_end(&pager);
}

static bool update_function(ApiCall *call)
{
    const Request *request = call->request;
    request->input->database = request->database;
    return function_alter(call->context, request->database, request->function, request->input);
}

static bool delete_function(ApiCall *call)
{
    const Request *request = call->request;
    return function_drop(call->context, request->database, request->function);
}

#define NAMED IN_DATABASE(Request), REQUIRED_TEXT(Request, function, "FunctionName")
#define INPUT MEMBER(Request, input, "FunctionInput", &function_shape, .flags = FIELD_REQUIRED)
#define FUNCTION_PATH DATABASE_PATH "/functions/{function}"

/* clang-format off */
const Operation api_function_operations[] = {
    {"GetUserDefinedFunctions", get_functions,
     STRUCT_OF(Request, CATALOG_ID(Request), MEMBER(Request, database, "DatabaseName", &string_shape),
               MEMBER(Request, pattern, "Pattern", &string_shape, .most = 2048),
               MEMBER(Request, kind, "FunctionType", &function_kind_shape), PAGED(Request, LARGEST_PAGE)),
     PAGE_OF("UserDefinedFunctions", &function_shape),
     .route = "GET " DATABASE_PATH "/functions", .summary = "List a database's functions"},
    {"CreateUserDefinedFunction", create_function, STRUCT_OF(Request, IN_DATABASE(Request), INPUT),
     .flags = OPERATION_WRITES | OPERATION_CREATES,
     .route = "POST " DATABASE_PATH "/functions", .body = "FunctionInput", .summary = "Create a function"},
    {"GetUserDefinedFunction", get_function, STRUCT_OF(Request, NAMED),
     STRUCT_OF(Reply, MEMBER(Reply, function, "UserDefinedFunction", &function_shape)),
     .route = "GET " FUNCTION_PATH, .summary = "Get a function"},
    {"UpdateUserDefinedFunction", update_function, STRUCT_OF(Request, NAMED, INPUT), .flags = OPERATION_WRITES,
     .route = "PUT " FUNCTION_PATH, .body = "FunctionInput", .summary = "Replace a function's definition"},
    {"DeleteUserDefinedFunction", delete_function, STRUCT_OF(Request, NAMED), .flags = OPERATION_WRITES,
     .route = "DELETE " FUNCTION_PATH, .summary = "Drop a function"},
    {0},
};
/* clang-format on */
