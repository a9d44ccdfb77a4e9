/* Glue's operations on databases. */
#include "catalog/objects/databases.h"
#include "catalog/objects/tags.h"
#include "server/glue/common.h"

enum { LARGEST_PAGE = 100 };

typedef struct {
    const char *catalog_id, *database, *next_token;
    Database *input;
    Parameters tags;
    MaybeInt limit, share_type;
    MaybeBool cascade;
} Request;

typedef struct {
    Database *database;
} Reply;

enum { SHARE_ALL = 1 };

static bool create_database(ApiCall *call)
{
    const Request *request = call->request;
    Context *context = call->context;
    if (request->tags.count == 0)
        return database_create(context, request->input);
    return ATOMICALLY(context, database_create(context, request->input) &&
                                   tags_add(context, (Tagged){"database", request->input->name}, request->tags));
}

static bool get_database(ApiCall *call)
{
    const Request *request = call->request;
    Reply *reply = call->reply;
    if (!database_get(call->context, request->database, &reply->database))
        return false;
    reply->database->catalog = call->catalog_id;
    return true;
}

static bool get_databases(ApiCall *call)
{
    const Request *request = call->request;
    Pager pager;
    Databases databases = {0};
    bool wants_own = !request->share_type.set || request->share_type.value == SHARE_ALL;
    if (!pager_begin(&pager, call, "DatabaseList", request->next_token, request->limit, LARGEST_PAGE) ||
        (wants_own && !databases_list(call->context, NULL, pager.page, &databases)))
        return false;
    EACH (database, databases) {
        database->catalog = call->catalog_id;
        if (!pager_add(&pager, database->name, &database_shape, database))
            break;
    }
    return pager_end(&pager);
}

static bool update_database(ApiCall *call)
{
    const Request *request = call->request;
    Arena *arena = call->context->arena;
    const char *name = request->input->name;
    if (name && !text_equal(text_lower(arena, name), text_lower(arena, request->database)))
        return api_fail(call, ERROR_INVALID_ARGUMENT, "database %s cannot be renamed to %s", request->database, name);
    return database_alter(call->context, request->database, request->input);
}

/* Glue always takes the tables along. Over REST, one stray DELETE should not. */
static bool delete_database(ApiCall *call)
{
    const Request *request = call->request;
    bool cascade = request->cascade.set ? request->cascade.value : call->form == JSON_GLUE;
    if (database_drop(call->context, request->database, (DropDatabaseOptions){.cascade = cascade}))
        return true;
    if (!cascade && call->context->error->code == ERROR_REFUSED)
        error_prefix(call->context->error, "this needs ?cascade=true, or --cascade: ");
    return false;
}

#define NAMED CATALOG_ID(Request), REQUIRED_TEXT(Request, database, "Name")
#define INPUT MEMBER(Request, input, "DatabaseInput", &database_shape, .flags = FIELD_REQUIRED)

static const Shape share_type_shape = ENUM_SHAPE("ALL", "FOREIGN", "FEDERATED");

/* clang-format off */
const Operation api_database_operations[] = {
    {"GetDatabases", get_databases,
     STRUCT_OF(Request, CATALOG_ID(Request), PAGED(Request, LARGEST_PAGE),
               MEMBER(Request, share_type, "ResourceShareType", &share_type_shape)),
     PAGE_OF("DatabaseList", &database_shape),
     .route = "GET /v1/databases", .summary = "List databases"},
    {"CreateDatabase", create_database,
     STRUCT_OF(Request, CATALOG_ID(Request), INPUT, MEMBER(Request, tags, "Tags", &parameters_shape)),
     .flags = OPERATION_WRITES | OPERATION_CREATES,
     .route = "POST /v1/databases", .body = "DatabaseInput", .summary = "Create a database"},
    {"GetDatabase", get_database, STRUCT_OF(Request, NAMED),
     STRUCT_OF(Reply, MEMBER(Reply, database, "Database", &database_shape)),
     .route = "GET " DATABASE_PATH, .summary = "Get a database"},
    {"UpdateDatabase", update_database, STRUCT_OF(Request, NAMED, INPUT), .flags = OPERATION_WRITES,
     .route = "PUT " DATABASE_PATH, .body = "DatabaseInput", .summary = "Replace a database's definition"},
    {"DeleteDatabase", delete_database,
     STRUCT_OF(Request, NAMED, MEMBER(Request, cascade, "Cascade", &maybe_bool_shape)), .flags = OPERATION_WRITES,
     .route = "DELETE " DATABASE_PATH, .summary = "Drop a database; with cascade, its tables and functions too"},
    {0},
};
/* clang-format on */
