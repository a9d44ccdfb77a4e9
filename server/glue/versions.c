/* Glue's operations on the versions of tables, and REST's diff and restore. */
#include "catalog/objects/versions.h"
#include "catalog/objects/tables.h"
#include "schema/diff.h"
#include "server/glue/common.h"

#include <glib.h>

enum { LARGEST_PAGE = 100, LARGEST_BATCH = 100 };

typedef struct {
    const char *catalog_id, *database, *table, *next_token;
    MaybeInt limit, version, expected_version, from, to;
    LIST(int64_t) versions;
} Request;

typedef struct {
    Table *table;
    int64_t id;
} TableVersion;

typedef struct {
    const char *table;
    int64_t id;
    ErrorDetail *detail;
} TableVersionError;

typedef struct {
    TableVersion *version;
    Table *table;
    LIST(TableVersionError) errors;
    int64_t from, to;
    TableChanges changes;
} Reply;

static const Shape version_shape =
    STRUCT_SHAPE(TableVersion,
    MEMBER(TableVersion, id, "VersionId", &quoted_i64_shape),
    MEMBER(TableVersion, table, "Table", &table_shape));

static TableVersion version_of(const ApiCall *call, Table *table)
{
    table->catalog = call->catalog_id;
    return (TableVersion){table, table->version};
}

static bool get_versions(ApiCall *call)
{
    const Request *request = call->request;
    Pager pager;
    Tables tables;
    if (!pager_begin(&pager, call, "TableVersions", request->next_token, request->limit, LARGEST_PAGE))
        return false;
    MaybeInt before = {.set = pager.page.after != NULL};
    if (before.set && !g_ascii_string_to_signed(pager.page.after, 10, 0, INT64_MAX, &before.value, NULL))
        return api_fail(call, ERROR_INVALID_ARGUMENT, "NextToken belongs to another list");
    if (!versions_list(call->context, request->database, request->table, before, (size_t)pager.page.limit.value,
                       &tables))
        return false;
    EACH (table, tables) {
        TableVersion version = version_of(call, table);
        if (!pager_add(&pager, text_of_number(call->context->arena, version.id), &version_shape, &version))
            break;
    }
    return pager_end(&pager);
}

/* The current version, if `id` is unset. */
static bool find_version(ApiCall *call, MaybeInt id, Table **table)
{
    const Request *request = call->request;
    return id.set ? version_get(call->context, request->database, request->table, id.value, table)
                  : table_get(call->context, request->database, request->table, table);
}

static bool get_version(ApiCall *call)
{
    const Request *request = call->request;
    Reply *reply = call->reply;
    Table *table;
    if (!find_version(call, request->version, &table))
        return false;
    reply->version = arena_new(call->context->arena, TableVersion);
    *reply->version = version_of(call, table);
    return true;
}

static bool delete_version(ApiCall *call)
{
    const Request *request = call->request;
    return version_delete(call->context, request->database, request->table, request->version.value);
}

static bool delete_each(ApiCall *call)
{
    const Request *request = call->request;
    Reply *reply = call->reply;
    Table *table;
    if (!table_get(call->context, request->database, request->table, &table))
        return false;
    EACH (id, request->versions) {
        if (version_delete(call->context, table->database, table->name, *id))
            continue;
        ErrorDetail *detail = error_detail_take(call);
        if (!detail)
            return false;
        *list_add(call->context->arena, &reply->errors) = (TableVersionError){table->name, *id, detail};
    }
    return true;
}

static bool batch_delete_version(ApiCall *call)
{
    return ATOMICALLY(call->context, delete_each(call));
}

/* The first version is compared with itself. */
static bool find_predecessor(ApiCall *call, Table *table, Table **predecessor)
{
    const Request *request = call->request;
    Tables older;
    if (!versions_list(call->context, request->database, request->table, (MaybeInt)SOME(table->version), 1, &older))
        return false;
    *predecessor = older.count ? older.items : table;
    return true;
}

static bool diff_versions(ApiCall *call)
{
    const Request *request = call->request;
    Reply *reply = call->reply;
    Table *from, *to;
    if (!find_version(call, request->to, &to) ||
        !(request->from.set ? find_version(call, request->from, &from) : find_predecessor(call, to, &from)))
        return false;
    *reply = (Reply){.from = from->version, .to = to->version, .changes = table_diff(call->context->arena, from, to)};
    return true;
}

static bool restore_version(ApiCall *call)
{
    const Request *request = call->request;
    Reply *reply = call->reply;
    if (!version_restore(call->context, request->database, request->table, request->version.value,
                         request->expected_version, &reply->table))
        return false;
    reply->table->catalog = call->catalog_id;
    return true;
}

#define VERSION(flags_) MEMBER(Request, version, "VersionId", &maybe_quoted_i64_shape, .flags = (flags_))

static const Shape version_error_shape = STRUCT_SHAPE(TableVersionError,
    MEMBER(TableVersionError, table, "TableName", &string_shape),
    MEMBER(TableVersionError, id, "VersionId", &quoted_i64_shape),
    MEMBER(TableVersionError, detail, "ErrorDetail", &error_detail_shape));

/* clang-format off */
const Operation api_version_operations[] = {
    {"GetTableVersions", get_versions, STRUCT_OF(Request, IN_TABLE(Request), PAGED(Request, LARGEST_PAGE)),
     PAGE_OF("TableVersions", &version_shape),
     .route = "GET " TABLE_PATH "/versions", .summary = "List a table's versions, newest first"},
    {"GetTableVersion", get_version, STRUCT_OF(Request, IN_TABLE(Request), VERSION(0)),
     STRUCT_OF(Reply, MEMBER(Reply, version, "TableVersion", &version_shape)),
     .route = "GET " TABLE_PATH "/versions/{version}", .summary = "Get a version"},
    {"DeleteTableVersion", delete_version, STRUCT_OF(Request, IN_TABLE(Request), VERSION(FIELD_REQUIRED)),
     .flags = OPERATION_WRITES,
     .route = "DELETE " TABLE_PATH "/versions/{version}", .summary = "Delete an old version"},
    {"BatchDeleteTableVersion", batch_delete_version,
     STRUCT_OF(Request, IN_TABLE(Request),
               MEMBER(Request, versions, "VersionIds", LIST_OF(&quoted_i64_shape), .flags = FIELD_REQUIRED,
                      .most = LARGEST_BATCH)),
     STRUCT_OF(Reply, MEMBER(Reply, errors, "Errors", LIST_OF(&version_error_shape), .flags = FIELD_FILLED)),
     .flags = OPERATION_WRITES,
     .route = "POST " TABLE_PATH "/batch-delete-versions", .summary = "Delete several old versions"},
    {"DiffTableVersions", diff_versions,
     STRUCT_OF(Request, IN_TABLE(Request), MEMBER(Request, from, "From", &maybe_quoted_i64_shape),
               MEMBER(Request, to, "To", &maybe_quoted_i64_shape)),
     STRUCT_OF(Reply, MEMBER(Reply, from, "From", &quoted_i64_shape), MEMBER(Reply, to, "To", &quoted_i64_shape),
               MEMBER(Reply, changes, "Changes", &table_changes_shape, .flags = FIELD_FILLED)),
     .flags = OPERATION_REST_ONLY,
     .route = "GET " TABLE_PATH "/diff", .summary = "Compare two versions; by default, the last two"},
    {"RestoreTableVersion", restore_version,
     STRUCT_OF(Request, IN_TABLE(Request), VERSION(FIELD_REQUIRED),
               MEMBER(Request, expected_version, "ExpectedVersionId", &maybe_quoted_i64_shape)),
     STRUCT_OF(Reply, MEMBER(Reply, table, "Table", &table_shape)),
     .flags = OPERATION_WRITES | OPERATION_REST_ONLY,
     .route = "POST " TABLE_PATH "/versions/{version}/restore", .summary = "Make an old definition the current one"},
    {0},
};
/* clang-format on */
