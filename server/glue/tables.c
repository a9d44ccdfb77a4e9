/* Glue's operations on tables, and on their partition indexes. */
#include "catalog/objects/tables.h"
#include "catalog/commit/doubts.h"
#include "catalog/objects/databases.h"
#include "catalog/objects/declared_indexes.h"
#include "server/glue/common.h"
#include "server/glue/patterns.h"

enum { LARGEST_PAGE = 100, LARGEST_BATCH = 100 };

typedef struct {
    const char *catalog_id, *database, *table, *pattern, *next_token, *index;
    const char *open_format; /* asks the service to write Iceberg's metadata files */
    Table *input;
    DeclaredIndexes indexes;
    DeclaredIndex *index_input;
    Strings names;
    MaybeInt limit, version;
    bool skip_archive;
} Request;

typedef struct {
    const char *table;
    ErrorDetail *detail;
} TableError;

typedef struct {
    const char *name, *status;
    Columns keys;
} PartitionIndexDescriptor;

typedef struct {
    Table *table;
    LIST(TableError) errors;
    LIST(PartitionIndexDescriptor) indexes;
} Reply;

/* The request names the table, and its definition may name it again. */
static bool check_input(ApiCall *call)
{
    const Request *request = call->request;
    Arena *arena = call->context->arena;
    Table *table = request->input;
    if (request->open_format)
        return api_fail(call, ERROR_UNSUPPORTED,
                        "skep does not write Iceberg's metadata files, so it cannot take an OpenTableFormatInput. Use "
                        "an Iceberg client");
    if (!table)
        return api_fail(call, ERROR_INVALID_ARGUMENT, "TableInput is missing");
    if (!table->name)
        table->name = request->table;
    if (!table->name)
        return api_fail(call, ERROR_INVALID_ARGUMENT, "TableInput: Name is missing");
    if (request->table && !text_equal(text_lower(arena, request->table), text_lower(arena, table->name)))
        return api_fail(call, ERROR_INVALID_ARGUMENT, "the request is for table %s, but its definition names %s",
                        request->table, table->name);
    table->database = request->database;
    table->pinned = false;
    return true;
}

static bool declare_indexes(Context *context, const Table *table, void *data)
{
    EACH (index, *(DeclaredIndexes *)data)
        if (!declared_index_add(context, table->database, table->name, index))
            return false;
    return true;
}

static bool create_table(ApiCall *call)
{
    Request *request = call->request;
    return check_input(call) &&
           table_create(call->context, request->input, &(TableHook){declare_indexes, &request->indexes});
}

static bool get_table(ApiCall *call)
{
    const Request *request = call->request;
    Reply *reply = call->reply;
    if (!table_get(call->context, request->database, request->table, &reply->table) ||
        !table_require_current_location(call->context, reply->table))
        return false;
    reply->table->catalog = call->catalog_id;
    return true;
}

typedef struct {
    Pager pager;
    const GRegex *pattern;
} Listing;

static bool list_table(void *data, Table *table)
{
    Listing *listing = data;
    ApiCall *call = listing->pager.call;
    table->catalog = call->catalog_id;
    if (!name_pattern_matches(call, listing->pattern, table->name))
        return call->context->error->code == ERROR_NONE;
    table_withhold_stale_location(call->context, table);
    return pager_add(&listing->pager, table->name, &table_shape, table);
}

static bool get_tables(ApiCall *call)
{
    const Request *request = call->request;
    Database *database;
    Listing listing;
    g_autoptr(GRegex) pattern = NULL;
    if (!database_get(call->context, request->database, &database) ||
        !name_pattern_compile(call, request->pattern, &pattern) ||
        !pager_begin(&listing.pager, call, "TableList", request->next_token, request->limit, LARGEST_PAGE))
        return false;
    listing.pattern = pattern;
    TableQuery query = {.database = database->name, .page.after = listing.pager.page.after};
    return tables_walk(call->context, &query, list_table, &listing) && pager_end(&listing.pager);
}

static bool update_table(ApiCall *call)
{
    const Request *request = call->request;
    if (!check_input(call))
        return false;
    AlterTableOptions options = {.skip_archive = request->skip_archive, .expected_version = request->version};
    return table_alter(call->context, request->database, request->input->name, request->input, options);
}

static bool delete_table(ApiCall *call)
{
    const Request *request = call->request;
    return table_drop(call->context, request->database, request->table, false);
}

static bool delete_each(ApiCall *call)
{
    const Request *request = call->request;
    Reply *reply = call->reply;
    Database *database;
    if (!database_get(call->context, request->database, &database))
        return false;
    EACH (name, request->names) {
        if (table_drop(call->context, database->name, *name, false))
            continue;
        ErrorDetail *detail = error_detail_take(call);
        if (!detail)
            return false;
        *list_add(call->context->arena, &reply->errors) = (TableError){*name, detail};
    }
    return true;
}

static bool batch_delete_table(ApiCall *call)
{
    return ATOMICALLY(call->context, delete_each(call));
}

static bool create_index(ApiCall *call)
{
    const Request *request = call->request;
    return declared_index_add(call->context, request->database, request->table, request->index_input);
}

static bool get_indexes(ApiCall *call)
{
    const Request *request = call->request;
    Reply *reply = call->reply;
    Arena *arena = call->context->arena;
    Table *table;
    DeclaredIndexes indexes;
    if (!table_get(call->context, request->database, request->table, &table) ||
        !declared_indexes_list(call->context, table, &indexes))
        return false;
    EACH (index, indexes) {
        PartitionIndexDescriptor *shown = list_add(arena, &reply->indexes);
        *shown = (PartitionIndexDescriptor){.name = index->name, .status = "ACTIVE"};
        EACH (name, index->keys) {
            const Column *key = &table->partition_keys.items[columns_find(table->partition_keys, *name)];
            *list_add(arena, &shown->keys) = (Column){.name = key->name, .type = key->type ? key->type : "string"};
        }
    }
    return true;
}

static bool delete_index(ApiCall *call)
{
    const Request *request = call->request;
    return declared_index_delete(call->context, request->database, request->table, request->index);
}

#define NAMED IN_DATABASE(Request), REQUIRED_TEXT(Request, table, "Name")
#define WITH_INPUT                                                       \
    IN_DATABASE(Request), MEMBER(Request, table, "Name", &string_shape), \
        MEMBER(Request, input, "TableInput", &table_shape)

static const Shape table_error_shape =
    STRUCT_SHAPE(TableError,
    MEMBER(TableError, table, "TableName", &string_shape),
    MEMBER(TableError, detail, "ErrorDetail", &error_detail_shape));

static const Shape index_descriptor_shape = STRUCT_SHAPE(PartitionIndexDescriptor,
    MEMBER(PartitionIndexDescriptor, name, "IndexName", &string_shape),
    MEMBER(PartitionIndexDescriptor, keys, "Keys", &columns_shape),
    MEMBER(PartitionIndexDescriptor, status, "IndexStatus", &string_shape));

/* clang-format off */
const Operation api_table_operations[] = {
    {"GetTables", get_tables,
     STRUCT_OF(Request, IN_DATABASE(Request), PAGED(Request, LARGEST_PAGE),
               MEMBER(Request, pattern, "Expression", &string_shape, .most = 2048)),
     PAGE_OF("TableList", &table_shape),
     .route = "GET " DATABASE_PATH "/tables", .summary = "List a database's tables"},
    {"CreateTable", create_table,
     STRUCT_OF(Request, WITH_INPUT, MEMBER(Request, open_format, "OpenTableFormatInput", &json_text_shape),
               MEMBER(Request, indexes, "PartitionIndexes", LIST_OF(&declared_index_shape))),
     .flags = OPERATION_WRITES | OPERATION_CREATES,
     .route = "POST " DATABASE_PATH "/tables", .body = "TableInput", .summary = "Create a table"},
    {"GetTable", get_table, STRUCT_OF(Request, NAMED), STRUCT_OF(Reply, MEMBER(Reply, table, "Table", &table_shape)),
     .route = "GET " TABLE_PATH, .summary = "Get a table"},
    {"UpdateTable", update_table,
     STRUCT_OF(Request, WITH_INPUT, MEMBER(Request, open_format, "UpdateOpenTableFormatInput", &json_text_shape),
               MEMBER(Request, version, "VersionId", &maybe_quoted_i64_shape),
               MEMBER(Request, skip_archive, "SkipArchive", &bool_shape)),
     .flags = OPERATION_WRITES,
     .route = "PUT " TABLE_PATH, .body = "TableInput", .summary = "Replace a table's definition"},
    {"DeleteTable", delete_table, STRUCT_OF(Request, NAMED), .flags = OPERATION_WRITES,
     .route = "DELETE " TABLE_PATH, .summary = "Drop a table, and leave its files"},
    {"BatchDeleteTable", batch_delete_table,
     STRUCT_OF(Request, IN_DATABASE(Request),
               MEMBER(Request, names, "TablesToDelete", &strings_shape, .flags = FIELD_REQUIRED, .most = LARGEST_BATCH)),
     STRUCT_OF(Reply, MEMBER(Reply, errors, "Errors", LIST_OF(&table_error_shape), .flags = FIELD_FILLED)),
     .flags = OPERATION_WRITES,
     .route = "POST " DATABASE_PATH "/batch-delete-tables", .summary = "Drop several tables"},
    {"GetPartitionIndexes", get_indexes, STRUCT_OF(Request, IN_TABLE(Request)),
     STRUCT_OF(Reply, MEMBER(Reply, indexes, "PartitionIndexDescriptorList", LIST_OF(&index_descriptor_shape),
                             .flags = FIELD_FILLED)),
     .route = "GET " TABLE_PATH "/indexes", .summary = "List the declared partition indexes"},
    {"CreatePartitionIndex", create_index,
     STRUCT_OF(Request, IN_TABLE(Request),
               MEMBER(Request, index_input, "PartitionIndex", &declared_index_shape, .flags = FIELD_REQUIRED)),
     .flags = OPERATION_WRITES | OPERATION_CREATES,
     .route = "POST " TABLE_PATH "/indexes", .body = "PartitionIndex", .summary = "Declare a partition index"},
    {"DeletePartitionIndex", delete_index,
     STRUCT_OF(Request, IN_TABLE(Request), REQUIRED_TEXT(Request, index, "IndexName")), .flags = OPERATION_WRITES,
     .route = "DELETE " TABLE_PATH "/indexes/{index}", .summary = "Forget a partition index"},
    {0},
};
/* clang-format on */
