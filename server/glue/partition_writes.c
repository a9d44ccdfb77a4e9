/* Glue's operations that change partitions, and REST's idempotent PUT. */
#include "catalog/objects/tables.h"
#include "catalog/partitions/partition_cursor.h"
#include "catalog/partitions/partitions.h"
#include "server/glue/common.h"
#include "server/glue/partition_path.h"

enum { LARGEST_BATCH = 100, LARGEST_DELETION = 25 };

typedef struct {
    Strings values;
    Partition *input;
} PartitionUpdate;

typedef struct {
    const char *catalog_id, *database, *table, *partition, *location;
    Strings values;
    Partition *input;
    Partitions inputs;
    LIST(PartitionUpdate) updates;
    PartitionRefs keys;
} Request;

typedef struct {
    Strings values;
    ErrorDetail *detail;
} PartitionError;

typedef struct {
    Partition *partition;
    LIST(PartitionError) errors;
} Reply;

/* An empty value would name the default partition, and is far more often a variable that a script forgot to set. */
static bool check_values(ApiCall *call, Strings values)
{
    return !strings_contain(values, "") ||
           api_fail(call, ERROR_INVALID_ARGUMENT,
                    "a partition's value cannot be empty. For NULL, write __HIVE_DEFAULT_PARTITION__");
}

static bool add(ApiCall *call, Partitions *partitions, AddPartitionsOptions options)
{
    const Request *request = call->request;
    EACH (partition, *partitions)
        if (!check_values(call, partition->values))
            return false;
    return partitions_add(call->context, request->database, request->table, partitions, options);
}

static void report(ApiCall *call, Strings values, ErrorDetail *detail)
{
    Reply *reply = call->reply;
    *list_add(call->context->arena, &reply->errors) = (PartitionError){values, detail};
}

static bool create_partition(ApiCall *call)
{
    const Request *request = call->request;
    return add(call, &(Partitions){.items = request->input, .count = 1}, (AddPartitionsOptions){0});
}

static bool batch_create_partition(ApiCall *call)
{
    const Request *request = call->request;
    Partitions added = request->inputs;
    Rejections rejected = {0};
    if (!add(call, &added, (AddPartitionsOptions){.rejected = &rejected}))
        return false;
    EACH (item, rejected)
        report(call, request->inputs.items[item->index].values, error_detail(call, item->code, item->message));
    return true;
}

/* New values rename the partition, as AWS's Hive client expects. */
static bool update(ApiCall *call, Strings values, Partition *input)
{
    const Request *request = call->request;
    if (input->values.count == 0)
        input->values = values;
    if (shape_equal(&strings_shape, &values, &input->values))
        return partitions_alter(call->context, request->database, request->table,
                                (Partitions){.items = input, .count = 1}, (AlterPartitionsOptions){0});
    return check_values(call, input->values) &&
           partition_rename(call->context, request->database, request->table, values, input);
}

static bool update_partition(ApiCall *call)
{
    const Request *request = call->request;
    return update(call, request->values, request->input);
}

static bool update_each(ApiCall *call)
{
    const Request *request = call->request;
    Table *table;
    if (!table_get(call->context, request->database, request->table, &table))
        return false;
    EACH (entry, request->updates) {
        if (update(call, entry->values, entry->input))
            continue;
        ErrorDetail *detail = error_detail_take(call);
        if (!detail)
            return false;
        report(call, entry->values, detail);
    }
    return true;
}

static bool batch_update_partition(ApiCall *call)
{
    return ATOMICALLY(call->context, update_each(call));
}

static bool delete_partition(ApiCall *call)
{
    Request *request = call->request;
    return partition_path_values(call, request->database, request->table, request->partition, &request->values) &&
           partitions_drop(call->context, request->database, request->table,
                           (PartitionRefs){.items = &(PartitionRef){.values = request->values}, .count = 1},
                           (DropPartitionsOptions){0});
}

static bool batch_delete_partition(ApiCall *call)
{
    const Request *request = call->request;
    Rejections rejected = {0};
    if (!partitions_drop(call->context, request->database, request->table, request->keys,
                         (DropPartitionsOptions){.rejected = &rejected}))
        return false;
    EACH (item, rejected)
        report(call, request->keys.items[item->index].values, error_detail(call, item->code, item->message));
    return true;
}

static bool gives_only_location(const Descriptor *descriptor)
{
    return shape_equal(&descriptor_shape, descriptor, &(Descriptor){.location = descriptor->location});
}

/* What the PUT gives, over what `base` has. */
static Partition overlay(Arena *arena, const Request *request, Partition base)
{
    const Partition *input = request->input;
    const char *location = base.descriptor->location;
    if (input->descriptor && !text_is_empty(input->descriptor->location))
        location = input->descriptor->location;
    if (input->descriptor && !gives_only_location(input->descriptor))
        base.descriptor = input->descriptor;
    base.descriptor = arena_clone(arena, base.descriptor);
    base.descriptor->location = text_is_empty(request->location) ? location : request->location;
    base.parameters = input->parameters.items ? input->parameters : base.parameters;
    base.access_time = input->access_time ? input->access_time : base.access_time;
    base.analyzed_time = input->analyzed_time ? input->analyzed_time : base.analyzed_time;
    return base;
}

static bool put_if_absent(ApiCall *call, const Table *table, Partition *wanted, bool *added)
{
    const Request *request = call->request;
    Descriptor usual = table->descriptor ? *table->descriptor : (Descriptor){0};
    usual.location = NULL;
    *wanted = overlay(call->context->arena, request, (Partition){.values = request->values, .descriptor = &usual});
    Partitions partitions = {.items = wanted, .count = 1};
    bool ok = add(call, &partitions, (AddPartitionsOptions){.if_not_exists = true});
    *added = ok && partitions.count == 1;
    return ok;
}

/* A PUT that changes nothing writes nothing, so a retry is no new event. */
static bool put_over_existing(ApiCall *call, const Table *table, Partition *wanted)
{
    const Request *request = call->request;
    Partition *old;
    if (!partition_get(call->context, table, (PartitionRef){.values = request->values}, &old))
        return false;
    *wanted = overlay(call->context->arena, request, *old);
    return shape_equal(&partition_shape, wanted, old) || update(call, wanted->values, wanted);
}

static bool put_partition(ApiCall *call)
{
    Request *request = call->request;
    Reply *reply = call->reply;
    Table *table;
    bool added;
    if (!partition_path_values(call, request->database, request->table, request->partition, &request->values) ||
        !table_get(call->context, request->database, request->table, &table))
        return false;
    if (request->input->values.count > 0 && !shape_equal(&strings_shape, &request->input->values, &request->values))
        return api_fail(call, ERROR_INVALID_ARGUMENT, "the body's Values differ from those in the path");
    reply->partition = arena_new(call->context->arena, Partition);
    if (!put_if_absent(call, table, reply->partition, &added) ||
        (!added && !put_over_existing(call, table, reply->partition)))
        return false;
    reply->partition->catalog = call->catalog_id;
    call->status = added ? HTTP_CREATED : HTTP_OK;
    return true;
}

#define INPUT(Type) MEMBER(Type, input, "PartitionInput", &partition_shape, .flags = FIELD_REQUIRED)
#define OLD_VALUES(Type) MEMBER(Type, values, "PartitionValueList", &strings_shape, .flags = FIELD_REQUIRED)
#define ERRORS_BY(json)                                                                                             \
    STRUCT_OF(Reply, MEMBER(Reply, errors, "Errors",                                                                \
                            LIST_OF(STRUCT_OF(PartitionError, MEMBER(PartitionError, values, json, &strings_shape), \
                                              MEMBER(PartitionError, detail, "ErrorDetail", &error_detail_shape))), \
                            .flags = FIELD_FILLED))

static const Shape update_shape = STRUCT_SHAPE(PartitionUpdate, OLD_VALUES(PartitionUpdate), INPUT(PartitionUpdate));

/* clang-format off */
const Operation api_partition_write_operations[] = {
    {"CreatePartition", create_partition, STRUCT_OF(Request, IN_TABLE(Request), INPUT(Request)),
     .flags = OPERATION_WRITES | OPERATION_CREATES,
     .route = "POST " TABLE_PATH "/partitions", .body = "PartitionInput", .summary = "Add a partition"},
    {"PutPartition", put_partition,
     STRUCT_OF(Request, IN_TABLE(Request), PARTITION_PATH(Request), INPUT(Request),
               MEMBER(Request, location, "Location", &string_shape)),
     STRUCT_OF(Reply, MEMBER(Reply, partition, "Partition", &partition_shape)),
     .flags = OPERATION_WRITES | OPERATION_CREATES | OPERATION_REST_ONLY,
     .route = "PUT " TABLE_PATH "/partitions/{partition...}", .body = "PartitionInput",
     .summary = "Register a partition, or update it; safe to repeat"},
    {"UpdatePartition", update_partition, STRUCT_OF(Request, IN_TABLE(Request), OLD_VALUES(Request), INPUT(Request)),
     .flags = OPERATION_WRITES},
    {"DeletePartition", delete_partition,
     STRUCT_OF(Request, IN_TABLE(Request), PARTITION_PATH(Request),
               MEMBER(Request, values, "PartitionValues", &strings_shape)),
     .flags = OPERATION_WRITES,
     .route = "DELETE " TABLE_PATH "/partitions/{partition...}", .summary = "Drop a partition, and leave its files"},
    {"BatchCreatePartition", batch_create_partition,
     STRUCT_OF(Request, IN_TABLE(Request),
               MEMBER(Request, inputs, "PartitionInputList", &partitions_shape, .flags = FIELD_REQUIRED,
                      .most = LARGEST_BATCH)),
     ERRORS_BY("PartitionValues"), .flags = OPERATION_WRITES,
     .route = "POST " TABLE_PATH "/batch-create-partitions", .summary = "Add several partitions"},
    {"BatchUpdatePartition", batch_update_partition,
     STRUCT_OF(Request, IN_TABLE(Request),
               MEMBER(Request, updates, "Entries", LIST_OF(&update_shape), .flags = FIELD_REQUIRED,
                      .most = LARGEST_BATCH)),
     ERRORS_BY("PartitionValueList"), .flags = OPERATION_WRITES,
     .route = "POST " TABLE_PATH "/batch-update-partitions", .summary = "Replace or rename several partitions"},
    {"BatchDeletePartition", batch_delete_partition,
     STRUCT_OF(Request, IN_TABLE(Request),
               MEMBER(Request, keys, "PartitionsToDelete", &partition_keys_shape, .flags = FIELD_REQUIRED,
                      .most = LARGEST_DELETION)),
     ERRORS_BY("PartitionValues"), .flags = OPERATION_WRITES,
     .route = "POST " TABLE_PATH "/batch-delete-partitions", .summary = "Drop several partitions"},
    {0},
};
/* clang-format on */
