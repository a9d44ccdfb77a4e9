/* The routes that sum things up: what needs attention, sizes, lineage, and a log as it grows. */
#include "catalog/totals/overview.h"
#include "base/version.h"
#include "catalog/objects/databases.h"
#include "catalog/objects/tables.h"
#include "catalog/runs/scheduler.h"
#include "pipeline/attention.h"
#include "pipeline/lineage.h"
#include "server/glue/stored.h"

#include <glib.h>
#include <inttypes.h>
#include <zlib.h>

enum { USUAL_PAGE = 100, LARGEST_PAGE = 1000, USUAL_DEPTH = 2, GREATEST_DEPTH = 10 };

typedef struct {
    const char *catalog_id, *database, *table, *run, *after, *next_token;
    MaybeInt kind, limit, depth;
} Request;

typedef struct {
    const char *name, *description;
    int64_t tables;
} DatabaseSummary;

typedef struct {
    const char *name, *comment, *format;
    int64_t columns, fresh_time;
    bool pinned, is_partitioned;
    TableSize *size;
    Concerns concerns;
} TableSummary;

typedef struct {
    const char *text, *last, *state, *progress;
    bool is_whole;
} LogPiece;

typedef struct {
    const char *version;
    MaybeInt thrift_port;
} Server;

/* clang-format off */
static const Shape kind_shape = ENUM_SHAPE("FAILED_GATE", "FAILED_RUN", "DRIFT", "STALE", "SMALL_FILES");

static const Shape size_shape = STRUCT_SHAPE(TableSize,
    MEMBER(TableSize, time, "Time", &i64_shape, .flags = FIELD_TIME),
    MEMBER(TableSize, partitions, "Partitions", &i64_shape),
    MEMBER(TableSize, rows, "Rows", &maybe_i64_shape),
    MEMBER(TableSize, files, "Files", &maybe_i64_shape),
    MEMBER(TableSize, bytes, "Bytes", &maybe_i64_shape),
    MEMBER(TableSize, is_partial, "Partial", &bool_shape));

static const Shape concern_shape = STRUCT_SHAPE(Concern,
    MEMBER(Concern, kind, "Kind", &kind_shape),
    MEMBER(Concern, run_kind, "RunKind", &string_shape),
    MEMBER(Concern, name, "Name", &string_shape),
    MEMBER(Concern, database, "DatabaseName", &string_shape),
    MEMBER(Concern, table, "TableName", &string_shape),
    MEMBER(Concern, run, "RunId", &maybe_quoted_i64_shape),
    MEMBER(Concern, time, "Time", &i64_shape, .flags = FIELD_TIME),
    MEMBER(Concern, message, "Message", &string_shape),
    MEMBER(Concern, size, "Size", &size_shape));

static const Shape database_summary_shape = STRUCT_SHAPE(DatabaseSummary,
    MEMBER(DatabaseSummary, name, "Name", &string_shape),
    MEMBER(DatabaseSummary, description, "Description", &string_shape),
    MEMBER(DatabaseSummary, tables, "Tables", &i64_shape));

static const Shape table_summary_shape = STRUCT_SHAPE(TableSummary,
    MEMBER(TableSummary, name, "Name", &string_shape),
    MEMBER(TableSummary, comment, "Comment", &string_shape),
    MEMBER(TableSummary, format, "Format", &string_shape),
    MEMBER(TableSummary, columns, "Columns", &i64_shape),
    MEMBER(TableSummary, pinned, "Pinned", &bool_shape),
    MEMBER(TableSummary, is_partitioned, "Partitioned", &bool_shape),
    MEMBER(TableSummary, size, "Size", &size_shape),
    MEMBER(TableSummary, fresh_time, "LastDataTime", &i64_shape, .flags = FIELD_TIME),
    MEMBER(TableSummary, concerns, "Concerns", LIST_OF(&concern_shape), .flags = FIELD_FILLED));

static const Shape node_shape = STRUCT_SHAPE(LineageNode,
    MEMBER(LineageNode, id, "Id", &string_shape),
    MEMBER(LineageNode, kind, "Kind", &string_shape),
    MEMBER(LineageNode, name, "Name", &string_shape),
    MEMBER(LineageNode, level, "Level", &i32_shape),
    MEMBER(LineageNode, database, "DatabaseName", &string_shape),
    MEMBER(LineageNode, table, "TableName", &string_shape),
    MEMBER(LineageNode, is_missing, "Missing", &bool_shape),
    MEMBER(LineageNode, state, "LastRunState", &string_shape));

static const Shape edge_shape = STRUCT_SHAPE(LineageEdge,
    MEMBER(LineageEdge, from, "From", &string_shape),
    MEMBER(LineageEdge, to, "To", &string_shape));

static const Shape lineage_shape = STRUCT_SHAPE(Lineage,
    MEMBER(Lineage, nodes, "Nodes", LIST_OF(&node_shape)),
    MEMBER(Lineage, edges, "Edges", LIST_OF(&edge_shape), .flags = FIELD_FILLED),
    MEMBER(Lineage, is_truncated, "Truncated", &bool_shape));

static const Shape log_shape = STRUCT_SHAPE(LogPiece,
    MEMBER(LogPiece, text, "Log", &string_shape),
    MEMBER(LogPiece, is_whole, "Whole", &bool_shape),
    MEMBER(LogPiece, last, "Last", &string_shape),
    MEMBER(LogPiece, state, "State", &string_shape),
    MEMBER(LogPiece, progress, "Progress", &string_shape));
/* clang-format on */

static bool begin_page(Pager *pager, ApiCall *call, const char *member)
{
    const Request *request = call->request;
    return pager_begin(pager, call, member, request->next_token, request->limit, USUAL_PAGE);
}

static bool find_table(ApiCall *call, TableOutline **table)
{
    const Request *request = call->request;
    return table_outline_get(call->context, request->database, request->table, table);
}

static bool list_concerns(ApiCall *call)
{
    Pager pager;
    Concerns concerns;
    if (!begin_page(&pager, call, "Concerns") ||
        !concerns_list(call->context, ((Request *)call->request)->kind, pager.page, &concerns))
        return false;
    EACH (concern, concerns)
        if (!pager_add(&pager, concern->key, &concern_shape, concern))
            break;
    return pager_end(&pager);
}

static bool list_databases(ApiCall *call)
{
    Pager pager;
    Databases databases;
    if (!begin_page(&pager, call, "Databases") || !databases_list(call->context, NULL, pager.page, &databases))
        return false;
    EACH (database, databases) {
        DatabaseSummary summary = {.name = database->name, .description = database->description};
        if (!tables_count(call->context, database->name, &summary.tables))
            return false;
        if (!pager_add(&pager, summary.name, &database_summary_shape, &summary))
            break;
    }
    return pager_end(&pager);
}

static bool summarise(Context *context, const TableOutline *table, TableSummary *summary)
{
    *summary = (TableSummary){.name = table->name,
                              .comment = text_is_empty(table->description) ? table->comment : table->description,
                              .format = table->format,
                              .columns = table->columns,
                              .pinned = table->pinned,
                              .is_partitioned = table->is_partitioned,
                              .size = arena_new(context->arena, TableSize)};
    return size_get(context, table->id, summary->size, &summary->fresh_time) &&
           concerns_of_table(context, table->id, &summary->concerns);
}

static bool add_summary(void *data, const TableOutline *table)
{
    Pager *pager = data;
    TableSummary summary;
    return summarise(pager->call->context, table, &summary) &&
           pager_add(pager, table->name, &table_summary_shape, &summary);
}

static bool list_tables(ApiCall *call)
{
    const Request *request = call->request;
    Database *database;
    Pager pager;
    return database_get(call->context, request->database, &database) && begin_page(&pager, call, "Tables") &&
           table_outlines_walk(call->context, &(TableQuery){.database = database->name, .page = pager.page},
                               add_summary, &pager) &&
           pager_end(&pager);
}

static bool get_summary(ApiCall *call)
{
    TableOutline *table;
    return find_table(call, &table) && summarise(call->context, table, call->reply);
}

static bool list_sizes(ApiCall *call)
{
    TableOutline *table;
    Pager pager;
    TableSizes sizes;
    if (!find_table(call, &table) || !begin_page(&pager, call, "Sizes") ||
        !sizes_list(call->context, table->id, pager.page.after ? g_ascii_strtoll(pager.page.after, NULL, 10) : 0,
                    (size_t)pager.page.limit.value, &sizes))
        return false;
    EACH (size, sizes)
        if (!pager_add(&pager, text_of_number(call->context->arena, size->time), &size_shape, size))
            break;
    return pager_end(&pager);
}

static bool get_lineage(ApiCall *call)
{
    const Request *request = call->request;
    MaybeInt depth = request->depth;
    Table *table;
    if (depth.set && depth.value < 1)
        return api_fail(call, ERROR_INVALID_ARGUMENT, "depth must be at least 1, not %" PRId64, depth.value);
    return table_get(call->context, request->database, request->table, &table) &&
           lineage_of(call->context, table, depth.set ? depth.value : USUAL_DEPTH, call->reply);
}

/* A long log loses its middle, so an offset comes with a checksum of what lay before it. */
static const char *log_position(Arena *arena, const char *log, size_t offset)
{
    return arena_printf(arena, "%zu-%08lx", offset, crc32_z(0, (const Bytef *)log, offset));
}

static bool get_log(ApiCall *call)
{
    const Request *request = call->request;
    Context *context = call->context;
    Run *run;
    if (!run_find(context, request->run, NULL, NULL, &run) || !run_watch(context, run->id, 0, &run))
        return false;
    const char *log = run->log ? run->log : "";
    size_t length = strlen(log), offset = request->after ? g_ascii_strtoull(request->after, NULL, 10) : 0;
    if (offset > length || !text_equal(request->after, log_position(context->arena, log, offset)))
        offset = 0;
    *(LogPiece *)call->reply = (LogPiece){log + offset, log_position(context->arena, log, length),
                                          run_state_name(run->state), run->progress, offset == 0};
    return true;
}

static bool get_server(ApiCall *call)
{
    Server *server = call->reply;
    const char *address = call->listener->thrift_address;
    server->version = SKEP_VERSION;
    if (address)
        server->thrift_port = (MaybeInt)SOME(g_ascii_strtoll(strrchr(address, ':') + 1, NULL, 10));
    return true;
}

/* clang-format off */
const Operation api_overview_operations[] = {
    {"GetServer", get_server, &nothing_shape,
     STRUCT_OF(Server, MEMBER(Server, version, "Version", &string_shape),
               MEMBER(Server, thrift_port, "ThriftPort", &maybe_i32_shape)),
     .flags = OPERATION_REST_ONLY, .route = "GET /v1/server", .summary = "Get skep's version and its Thrift port"},
    {"ListConcerns", list_concerns,
     STRUCT_OF(Request, MEMBER(Request, kind, "Kind", &kind_shape), PAGED(Request, LARGEST_PAGE)),
     PAGE_OF("Concerns", &concern_shape), .flags = OPERATION_REST_ONLY,
     .route = "GET /v1/attention", .summary = "List failed runs and gates, drift, stale tables and small files"},
    {"ListDatabaseSummaries", list_databases, STRUCT_OF(Request, PAGED(Request, LARGEST_PAGE)),
     PAGE_OF("Databases", &database_summary_shape), .flags = OPERATION_REST_ONLY,
     .route = "GET /v1/database-summaries", .summary = "List databases, with how many tables each has"},
    {"ListTableSummaries", list_tables, STRUCT_OF(Request, IN_DATABASE(Request), PAGED(Request, LARGEST_PAGE)),
     PAGE_OF("Tables", &table_summary_shape), .flags = OPERATION_REST_ONLY,
     .route = "GET " DATABASE_PATH "/table-summaries", .summary = "List tables, with their sizes and concerns"},
    {"GetTableSummary", get_summary, STRUCT_OF(Request, IN_TABLE(Request)), &table_summary_shape,
     .flags = OPERATION_REST_ONLY,
     .route = "GET " TABLE_PATH "/summary", .summary = "Get a table's format, size and concerns"},
    {"ListTableSizes", list_sizes, STRUCT_OF(Request, IN_TABLE(Request), PAGED(Request, LARGEST_PAGE)),
     PAGE_OF("Sizes", &size_shape), .flags = OPERATION_REST_ONLY,
     .route = "GET " TABLE_PATH "/sizes", .summary = "List a table's rows, files and bytes over time, newest first"},
    {"GetLineage", get_lineage,
     STRUCT_OF(Request, IN_TABLE(Request), MEMBER(Request, depth, "Depth", &maybe_i32_shape, .most = GREATEST_DEPTH)),
     &lineage_shape, .flags = OPERATION_REST_ONLY,
     .route = "GET " TABLE_PATH "/lineage", .summary = "Get the crawlers, jobs and tables around a table"},
    {"GetRunLog", get_log,
     STRUCT_OF(Request, REQUIRED_TEXT(Request, run, "RunId"), MEMBER(Request, after, "After", &string_shape)),
     &log_shape, .flags = OPERATION_WAITS | OPERATION_REST_ONLY,
     .route = "GET /v1/runs/{run}/log", .summary = "Get what a run has logged since the last call"},
    {0},
};
/* clang-format on */
