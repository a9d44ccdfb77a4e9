/* Alters, renames and exchanges partitions. */
#include "catalog/commit/commit.h"
#include "catalog/events.h"
#include "catalog/internal.h"
#include "catalog/objects/rules.h"
#include "catalog/objects/statistics.h"
#include "catalog/objects/table_rows.h"
#include "catalog/objects/tables.h"
#include "catalog/partitions/partition_cursor.h"
#include "catalog/partitions/partition_rows.h"
#include "schema/partition_name.h"
#include "schema/views.h"

typedef struct {
    Table *table;
    Table *target; /* of an exchange */
    PartitionPlans plans;
    FolderWork work;
    bool is_commit;
} Change;

static const char *old_name(Context *context, const Change *change, const PartitionPlan *plan)
{
    return partition_name(context->arena, change->table->partition_keys, plan->old->values);
}

static Strings places_of(Context *context, PartitionPlans plans)
{
    Strings places = {0};
    EACH (plan, plans)
        *list_add(context->arena, &places) = plan->place;
    return places;
}

static bool plan_replacement(Context *context, const Change *change, PartitionPlan *plan)
{
    const Table *table = change->table;
    Partition *partition = plan->partition;
    if (!partition->descriptor)
        partition->descriptor = arena_clone(context->arena, plan->old->descriptor);
    if (text_is_empty(partition->descriptor->location))
        partition->descriptor->location = plan->old->descriptor->location;
    const char *current = plan->old->descriptor->location, *wanted = partition->descriptor->location;
    if (!change->is_commit && !text_equal(wanted, current) &&
        commit_has_retired(context, table, old_name(context, change, plan), wanted))
        partition->descriptor = descriptor_pointed_at(context->arena, partition->descriptor, current);
    inherit_unsent_fields(context->arena, &partition_shape, partition, plan->old,
                          context->rules == RULES_PLAIN ? SENT_AS_JSON : SENT_BY_HIVE_CLIENT);
    return partition_plan(context, table, plan);
}

static bool commit_replacements(Context *context, Change *change)
{
    PartitionWriter writer = {.context = context, .table = change->table};
    EACH (plan, change->plans) {
        partition_row_update(&writer, old_name(context, change, plan), plan);
        statistics_follow_columns(context, change->table, plan->name, plan->old->descriptor->columns,
                                  plan->partition->descriptor->columns);
    }
    partition_writer_finish(&writer);
    partition_plans_announce(context, change->table, change->plans, false);
    return true;
}

static bool plan_alter(Context *context, Partitions partitions, Rejections *rejected, Change *change)
{
    g_autoptr(PartitionCursor) cursor = partitions_open_for_lookups(context, change->table);
    for (size_t i = 0; i < partitions.count; i++) {
        PartitionPlan plan = {.partition = &partitions.items[i], .index = i};
        if (partition_look_up(cursor, (PartitionRef){.values = plan.partition->values}, &plan.old) &&
            plan_replacement(context, change, &plan))
            *list_add(context->arena, &change->plans) = plan;
        else if (!partition_reject(context, rejected, i))
            return false;
    }
    return true;
}

static bool recount(Context *context, const Change *change)
{
    EACH (plan, change->plans)
        if (!rules_recount(context, change->table, plan->place, &plan->partition->parameters))
            return false;
    return true;
}

bool partitions_alter(Context *context, const char *database, const char *table, Partitions partitions,
                      AlterPartitionsOptions options)
{
    Change change = {.is_commit = options.is_commit};
    /* Shared, like adding: each row is replaced whole, and whatever removes rows is shut out. */
    lease_name(context, SHARED, database, table);
    bool ok = READING(context, table_get(context, database, table, &change.table) &&
                                   plan_alter(context, partitions, options.rejected, &change)) &&
              (options.keep_file_counts || recount(context, &change)) &&
              WRITING_WITH_FOLDERS(context, &change.work, places_of(context, change.plans),
                                   commit_replacements(context, &change));
    return leases_end(context, ok);
}

/* Sends the partition to its default location in `to`, and its files after it. */
static bool plan_move(Context *context, Change *change, const Table *to, PartitionPlan *plan)
{
    const Table *from = change->table;
    const char *name = old_name(context, change, plan);
    plan->partition->descriptor->location = NULL;
    if (!partition_plan(context, to, plan))
        return false;
    ClaimQuery folder = {.place = partition_stored_place(context, from, name),
                         .home = table_home(context, from),
                         .table_id = from->id,
                         .partition = name};
    if (folder.place && (!plan->place || text_equal(folder.place, from->place)))
        return refuse(context, ERROR_REFUSED,
                      "partition %s of table %s.%s has no folder of its own to move, or nowhere to go", name,
                      from->database, from->name);
    return folder_work_move(context, &change->work,
                            (FolderJob){.folder = folder, .target = plan->place, .prune_to = from->place});
}

static bool check_absent(Context *context, const Table *table, const char *name)
{
    return !partition_row_exists(context, table, name) ||
           refuse(context, ERROR_EXISTS, "partition %s of table %s.%s already exists", name, table->database,
                  table->name);
}

static bool plan_rename(Context *context, Strings old_values, Partition *partition, Change *change)
{
    const Table *table = change->table;
    PartitionPlan *plan = list_add(context->arena, &change->plans);
    plan->partition = partition;
    if (!partition_get(context, table, (PartitionRef){.values = old_values}, &plan->old) ||
        !plan_replacement(context, change, plan) ||
        !commit_require_published(context, table, old_name(context, change, plan)))
        return false;
    if (context->rules != RULES_HIVE)
        return text_equal(plan->name, old_name(context, change, plan)) || check_absent(context, table, plan->name);
    return check_absent(context, table, plan->name) && (!table->managed || plan_move(context, change, table, plan));
}

bool partition_rename(Context *context, const char *database, const char *table, Strings old_values,
                      Partition *partition)
{
    Change change = {0};
    if (!commit_make_way_for(context, database, table,
                             (PartitionRefs){.items = &(PartitionRef){.values = old_values}, .count = 1}))
        return false;
    lease_name(context, EXCLUSIVE, database, table);
    bool ok = READING(context, table_get(context, database, table, &change.table) &&
                                   plan_rename(context, old_values, partition, &change)) &&
              WRITING_WITH_FOLDERS(context, &change.work, places_of(context, change.plans),
                                   commit_replacements(context, &change));
    return leases_end(context, ok);
}

static bool find_exchanged(Context *context, const Table *table, Parameters spec, Partitions *found)
{
    Strings values = {0};
    EACH (key, table->partition_keys) {
        const char *value = parameters_get(spec, key->name);
        if (text_is_empty(value))
            break;
        *list_add(context->arena, &values) = value;
    }
    size_t given = 0; /* Hive's callers leave the other keys out, or give them empty values */
    EACH (entry, spec)
        given += !text_is_empty(entry->value);
    if (values.count == 0 || values.count != given)
        return refuse(context, ERROR_INVALID_ARGUMENT,
                      "an exchange needs values for the leading partition keys of table %s.%s, and no others",
                      table->database, table->name);
    PartitionQuery query = {0};
    return filter_of_values(context->arena, table->partition_keys, values, &query.filter, context->error) &&
           partitions_list(context, table, &query, found) &&
           (found->count > 0 ||
            refuse(context, ERROR_INVALID_ARGUMENT, "table %s.%s has no partition under %s", table->database,
                   table->name, partition_name(context->arena, table->partition_keys, values)));
}

static bool plan_exchange(Context *context, const Exchange *exchange, Change *change, Partitions *old,
                          Partitions *moved)
{
    if (!table_get(context, exchange->from_database, exchange->from_table, &change->table) ||
        !table_get(context, exchange->to_database, exchange->to_table, &change->target))
        return false;
    const Table *from = change->table, *to = change->target;
    if (!table_schemas_match(from, to))
        return refuse(context, ERROR_INVALID_ARGUMENT, "tables %s.%s and %s.%s have different schemas", from->database,
                      from->name, to->database, to->name);
    if (!commit_require_published(context, from, NULL) || !commit_require_published(context, to, NULL) ||
        !find_exchanged(context, from, exchange->spec, old))
        return false;
    *moved = (Partitions){.items = arena_copy(context->arena, old->items, old->count * sizeof(Partition)),
                          .count = old->count};
    for (size_t i = 0; i < old->count; i++) {
        PartitionPlan *plan = list_add(context->arena, &change->plans);
        *plan = (PartitionPlan){.partition = &moved->items[i], .old = &old->items[i]};
        plan->partition->descriptor = arena_clone(context->arena, plan->old->descriptor);
        if (!plan_move(context, change, to, plan) || !check_absent(context, to, plan->name))
            return false;
    }
    return true;
}

static bool commit_exchange(Context *context, const Change *change, Partitions old, Partitions moved)
{
    PartitionWriter from = {.context = context, .table = change->table},
                    to = {.context = context, .table = change->target};
    EACH (plan, change->plans) {
        partition_row_insert(&to, plan);
        statistics_follow_exchange(context, change->table, change->target, plan->name);
        partition_row_delete(&from, plan->name);
    }
    partition_writer_finish(&from);
    partition_writer_finish(&to);
    event_record(context, (Event){.type = "ADD_PARTITION", .table = change->target, .partitions = moved});
    event_record(context, (Event){.type = "DROP_PARTITION", .table = change->table, .partitions = old});
    return true;
}

bool partitions_exchange(Context *context, const Exchange *exchange, Partitions *moved)
{
    Change change = {0};
    Partitions old;
    if (exchange->from_table && !commit_make_way(context, exchange->from_database, exchange->from_table, NULL))
        return false;
    lease_two_tables(context, exchange->from_database, exchange->from_table, exchange->to_database, exchange->to_table);
    bool ok = READING(context, plan_exchange(context, exchange, &change, &old, moved)) &&
              WRITING_WITH_FOLDERS(context, &change.work, places_of(context, change.plans),
                                   commit_exchange(context, &change, old, *moved));
    return leases_end(context, ok);
}
