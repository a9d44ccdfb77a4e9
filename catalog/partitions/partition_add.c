/* Adds partitions. Adders share the table's lease, so that they can share a commit; the insert settles their races. */
#include "catalog/events.h"
#include "catalog/folders/folder_backlog.h"
#include "catalog/internal.h"
#include "catalog/objects/rules.h"
#include "catalog/objects/tables.h"
#include "catalog/partitions/partition_rows.h"

typedef struct {
    Table *table;
    Partitions *partitions;
    AddPartitionsOptions options;
    PartitionPlans plans;
} Batch;

static bool pass_over_existing(Context *context, const Batch *batch, const PartitionPlan *plan)
{
    if (batch->options.if_not_exists)
        return true;
    error_set(context->error, ERROR_EXISTS, "partition %s of table %s.%s already exists", plan->name,
              batch->table->database, batch->table->name);
    return partition_reject(context, batch->options.rejected, plan->index);
}

static bool plan_one(Context *context, const Table *table, PartitionPlan *plan)
{
    Partition *partition = plan->partition;
    if (!partition->descriptor) {
        partition->descriptor =
            table->descriptor ? arena_clone(context->arena, table->descriptor) : arena_new(context->arena, Descriptor);
        partition->descriptor->location = NULL;
    }
    if (context->rules == RULES_HIVE && table_is_view(table) && !text_is_empty(partition->descriptor->location))
        return refuse(context, ERROR_INVALID_ARGUMENT, "a partition of view %s.%s cannot have a location",
                      table->database, table->name);
    return partition_plan(context, table, plan);
}

static bool plan_batch(Context *context, const char *database, const char *name, Batch *batch)
{
    if (!table_get(context, database, name, &batch->table))
        return false;
    for (size_t i = 0; i < batch->partitions->count; i++) {
        PartitionPlan plan = {.partition = &batch->partitions->items[i], .index = i};
        if (!plan_one(context, batch->table, &plan)) {
            if (!partition_reject(context, batch->options.rejected, i))
                return false;
        } else if (context->rules == RULES_HIVE && partition_row_exists(context, batch->table, plan.name)) {
            /* Asked early only so that no folder is made for it. */
            if (!pass_over_existing(context, batch, &plan))
                return false;
        } else {
            *list_add(context->arena, &batch->plans) = plan;
        }
    }
    return true;
}

static bool make_folders(Context *context, const Batch *batch)
{
    Strings places = {0};
    LIST(WantedFolder) folders = {0};
    LIST(PartitionPlan) owners = {0};
    EACH (plan, batch->plans) {
        *list_add(context->arena, &places) = plan->place;
        if (!rules_works_on(context, batch->table, plan->place))
            continue;
        *list_add(context->arena, &folders) =
            (WantedFolder){.place = plan->place, .measure = !rules_has_file_counts(plan->partition->parameters)};
        *list_add(context->arena, &owners) = *plan;
    }
    lease_places(context, SHARED, places);
    if (!folder_backlog_require_clear(context, places, FOLDER_REGISTERED))
        return false;
    if (folders.count && !folders_make(context->catalog->storage, folders.items, folders.count, context->error))
        return false;
    for (size_t i = 0; i < folders.count; i++)
        if (folders.items[i].measure && folders.items[i].size.exists)
            rules_set_file_counts(context, &owners.items[i].partition->parameters, folders.items[i].size);
    return true;
}

static bool commit(Context *context, const Batch *batch, Partitions *added)
{
    PartitionWriter writer = {.context = context, .table = batch->table};
    bool ok = true;
    for (size_t i = 0; ok && i < batch->plans.count; i++) {
        const PartitionPlan *plan = &batch->plans.items[i];
        if (partition_row_insert(&writer, plan))
            *list_add(context->arena, added) = *plan->partition;
        else
            ok = pass_over_existing(context, batch, plan);
    }
    partition_writer_finish(&writer);
    if (ok && added->count > 0)
        event_record(context, (Event){.type = "ADD_PARTITION", .table = batch->table, .partitions = *added});
    return ok;
}

bool partitions_add(Context *context, const char *database, const char *table, Partitions *partitions,
                    AddPartitionsOptions options)
{
    Batch batch = {.partitions = partitions, .options = options};
    Partitions added = {0};
    lease_name(context, SHARED, database, table);
    bool ok = READING(context, plan_batch(context, database, table, &batch)) &&
              (batch.plans.count == 0 ||
               (make_folders(context, &batch) && WRITING(context, commit(context, &batch, &added))));
    if (ok)
        *partitions = added;
    return leases_end(context, ok);
}
