/* Glue's operations that read partitions. What partitions share is rendered once, and spliced into each. */
#include "catalog/commit/doubts.h"
#include "catalog/objects/tables.h"
#include "catalog/partitions/partition_cursor.h"
#include "catalog/partitions/partitions.h"
#include "server/glue/common.h"
#include "server/glue/partition_path.h"

#include <inttypes.h>

enum { LARGEST_PAGE = 1000, MOST_SEGMENTS = 10 };

typedef struct {
    int64_t number, total;
} Segment;

typedef struct {
    const char *catalog_id, *database, *table, *filter, *next_token, *partition;
    Strings values;
    PartitionRefs keys;
    Segment *segment;
    MaybeInt limit;
    bool exclude_columns;
} Request;

typedef struct {
    Partition *partition;
    Partitions partitions;
    PartitionRefs unprocessed;
} Reply;

typedef struct {
    ApiCall *call;
    bool exclude_columns;
    Arena scratch;
    Buffer shared; /* the members of the last row's descriptor, without its location */
    int64_t shared_id;
} Renderer;

static void render_shared(Renderer *renderer, const SharedDescriptor *shared)
{
    Descriptor descriptor = *shared->descriptor;
    if (renderer->exclude_columns)
        descriptor.columns = (Columns){0};
    renderer->shared.size = 0;
    renderer->shared_id = shared->id;
    json_encode_members(&renderer->shared, &descriptor_shape, &descriptor, renderer->call->form);
}

static void render(Renderer *renderer, PartitionCursor *cursor, const PartitionRow *row)
{
    Buffer *out = renderer->call->out;
    if (row->shared->id != renderer->shared_id)
        render_shared(renderer, row->shared);
    arena_reset(&renderer->scratch);
    Partition partition = partitions_decode(cursor, &renderer->scratch);
    const char *location = g_steal_pointer(&partition.descriptor)->location;
    partition.catalog = renderer->call->catalog_id;
    buffer_append_text(out, "{");
    json_encode_members(out, &partition_shape, &partition, renderer->call->form);
    buffer_append_text(out, ",\"StorageDescriptor\":{");
    buffer_append(out, renderer->shared.data, renderer->shared.size);
    if (location) {
        json_put_key(out, "Location");
        json_encode(out, &string_shape, &location, renderer->call->form);
    }
    buffer_append_text(out, "}}");
}

static void render_page(Pager *pager, const Table *table, const PartitionQuery *query)
{
    const Request *request = pager->call->request;
    Renderer renderer = {.call = pager->call, .exclude_columns = request->exclude_columns};
    g_autoptr(PartitionCursor) cursor = partitions_open(pager->call->context, table, query);
    for (const PartitionRow *row; (row = partitions_next(cursor)) && pager_admit(pager, row->name);)
        render(&renderer, cursor, row);
    arena_release(&renderer.scratch);
    buffer_release(&renderer.shared);
}

static bool choose_segment(ApiCall *call, const Segment *segment, PartitionQuery *query)
{
    if (!segment)
        return true;
    query->segment = segment->number;
    query->segment_count = segment->total;
    return (segment->number >= 0 && segment->number < segment->total) ||
           api_fail(call, ERROR_INVALID_ARGUMENT,
                    "Segment: SegmentNumber counts from 0 and must be below TotalSegments, but they are %" PRId64
                    " and %" PRId64,
                    segment->number, segment->total);
}

static bool get_partitions(ApiCall *call)
{
    const Request *request = call->request;
    Context *context = call->context;
    Table *table;
    Pager pager;
    PartitionQuery query = {0};
    if (!table_get(context, request->database, request->table, &table) || !table_require_current(context, table) ||
        !filter_parse(context->arena, request->filter, FILTER_SQL, table->partition_keys, &query.filter,
                      context->error) ||
        !choose_segment(call, request->segment, &query) ||
        !pager_begin(&pager, call, "Partitions", request->next_token, request->limit, LARGEST_PAGE))
        return false;
    query.page = pager.page;
    render_page(&pager, table, &query);
    return pager_end(&pager);
}

static bool batch_get_partition(ApiCall *call)
{
    const Request *request = call->request;
    Reply *reply = call->reply;
    Context *context = call->context;
    Table *table;
    Pager pager;
    Strings names = {.items = arena_array(context->arena, const char *, request->keys.count),
                     .count = request->keys.count};
    if (!table_get(context, request->database, request->table, &table) || !table_require_current(context, table) ||
        !pager_begin(&pager, call, "Partitions", NULL, (MaybeInt){0}, LARGEST_PAGE))
        return false;
    for (size_t i = 0; i < names.count; i++)
        if (!partition_resolve(context, table, request->keys.items[i], &names.items[i]))
            return false;
    render_page(&pager, table, &(PartitionQuery){.names = names});
    buffer_append_text(call->out, "]");
    for (size_t i = 0; pager.has_more && i < names.count; i++)
        if (strcmp(names.items[i], pager.last_key) > 0)
            *list_add(context->arena, &reply->unprocessed) = request->keys.items[i];
    return true;
}

static bool get_partition(ApiCall *call)
{
    Request *request = call->request;
    Reply *reply = call->reply;
    Table *table;
    if (!partition_path_values(call, request->database, request->table, request->partition, &request->values) ||
        !table_get(call->context, request->database, request->table, &table) ||
        !table_require_current(call->context, table) ||
        !partition_get(call->context, table, (PartitionRef){.values = request->values}, &reply->partition))
        return false;
    reply->partition->catalog = call->catalog_id;
    return true;
}

static const Shape segment_shape =
    STRUCT_SHAPE(Segment,
    MEMBER(Segment, number, "SegmentNumber", &i32_shape),
    MEMBER(Segment, total, "TotalSegments", &i32_shape, .most = MOST_SEGMENTS));

/* clang-format off */
const Operation api_partition_read_operations[] = {
    {"GetPartitions", get_partitions,
     STRUCT_OF(Request, IN_TABLE(Request), PAGED(Request, LARGEST_PAGE),
               MEMBER(Request, filter, "Expression", &string_shape),
               MEMBER(Request, segment, "Segment", &segment_shape),
               MEMBER(Request, exclude_columns, "ExcludeColumnSchema", &bool_shape)),
     PAGE_OF("Partitions", &partition_shape),
     .route = "GET " TABLE_PATH "/partitions", .summary = "List the partitions that pass a filter"},
    {"GetPartition", get_partition,
     STRUCT_OF(Request, IN_TABLE(Request), PARTITION_PATH(Request),
               MEMBER(Request, values, "PartitionValues", &strings_shape)),
     STRUCT_OF(Reply, MEMBER(Reply, partition, "Partition", &partition_shape)),
     .route = "GET " TABLE_PATH "/partitions/{partition...}", .summary = "Get a partition"},
    {"BatchGetPartition", batch_get_partition,
     STRUCT_OF(Request, IN_TABLE(Request),
               MEMBER(Request, keys, "PartitionsToGet", &partition_keys_shape, .flags = FIELD_REQUIRED,
                      .most = LARGEST_PAGE)),
     STRUCT_OF(Reply, MEMBER(Reply, partitions, "Partitions", &partitions_shape),
               MEMBER(Reply, unprocessed, "UnprocessedKeys", &partition_keys_shape, .flags = FIELD_FILLED)),
     .route = "POST " TABLE_PATH "/batch-get-partitions", .summary = "Get several partitions"},
    {0},
};
/* clang-format on */
