/* Empties a managed table, or some of its partitions. */
#include "catalog/commit/commit.h"
#include "catalog/events.h"
#include "catalog/internal.h"
#include "catalog/objects/rules.h"
#include "catalog/objects/statistics.h"
#include "catalog/objects/table_rows.h"
#include "catalog/objects/tables.h"
#include "catalog/partitions/partition_cursor.h"
#include "catalog/partitions/partition_rows.h"

typedef struct {
    Table *table;
    PartitionPlans plans;
    FolderWork work;
} Truncation;

static void zero_counts(Context *context, Parameters *parameters)
{
    rules_set_file_counts(context, parameters, (FolderSize){0});
    parameters_set(context->arena, parameters, "numRows", "0");
    parameters_set(context->arena, parameters, "rawDataSize", "0");
    parameters_set(context->arena, parameters, "COLUMN_STATS_ACCURATE", "{\"BASIC_STATS\":\"true\"}");
}

static bool plan_emptying(Context *context, Truncation *truncation, ClaimQuery folder)
{
    const Table *table = truncation->table;
    Claims claims = {0};
    folder.table_id = table->id;
    if (folder.place && !claims_find(context, &folder, &claims))
        return false;
    /* Sparing the files, as a drop does, would leave rows that the caller believes gone. */
    if (claims.whole)
        return refuse(context, ERROR_REFUSED,
                      "cannot truncate table %s.%s: the files in '%s' also belong to another table or partition",
                      table->database, table->name, folder.place);
    return folder_work_delete(context, &truncation->work, (FolderJob){.folder = folder, .keep_folder = true});
}

static bool plan(Context *context, Strings names, Truncation *truncation)
{
    const Table *table = truncation->table;
    if (!table->managed)
        return refuse(context, ERROR_REFUSED, "table %s.%s is not managed, so skep does not delete its files",
                      table->database, table->name);
    if (!commit_require_published(context, table, NULL))
        return false;
    const char *home = table_home(context, table);
    if (table->partition_keys.count == 0 && names.count == 0)
        return plan_emptying(context, truncation, (ClaimQuery){.place = table->place, .home = home});
    bool takes_all = !names.items;
    if (takes_all && !partitions_names(context, table, &(PartitionQuery){0}, &names))
        return false;
    g_autoptr(PartitionCursor) cursor = partitions_open_for_lookups(context, table);
    EACH (name, names) {
        PartitionPlan *plan = list_add(context->arena, &truncation->plans);
        if (!partition_look_up(cursor, (PartitionRef){.name = *name}, &plan->old))
            return false;
        plan->partition = arena_clone(context->arena, plan->old);
        zero_counts(context, &plan->partition->parameters);
        if (!partition_plan(context, table, plan) ||
            !plan_emptying(context, truncation,
                           (ClaimQuery){.place = partition_stored_place(context, table, plan->name),
                                        .home = home,
                                        .partition = takes_all ? NULL : plan->name}))
            return false;
    }
    return true;
}

static bool commit(Context *context, const Truncation *truncation)
{
    Table *table = truncation->table;
    statistics_forget(context, table, NULL);
    if (table->partition_keys.count == 0) {
        Table old = *table;
        zero_counts(context, &table->parameters);
        table_row_update(context, table);
        event_record(context, (Event){.type = "ALTER_TABLE", .table = table, .old_table = &old, .is_truncate = true});
    }
    PartitionWriter writer = {.context = context, .table = table};
    EACH (plan, truncation->plans) {
        partition_row_update(&writer, plan->name, plan);
        statistics_forget(context, table, plan->name);
    }
    partition_writer_finish(&writer);
    partition_plans_announce(context, table, truncation->plans, true);
    return true;
}

bool table_truncate(Context *context, const char *database, const char *name, Strings partitions)
{
    Truncation truncation = {0};
    if (name && !commit_make_way(context, database, name, NULL))
        return false;
    lease_name(context, EXCLUSIVE, database, name);
    bool ok = READING(context, table_get(context, database, name, &truncation.table) &&
                                   plan(context, partitions, &truncation)) &&
              WRITING_WITH_FOLDERS(context, &truncation.work, (Strings){0}, commit(context, &truncation));
    return leases_end(context, ok);
}
