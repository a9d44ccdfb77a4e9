/* Drops partitions. */
#include "catalog/commit/commit.h"
#include "catalog/events.h"
#include "catalog/folders/kept_folders.h"
#include "catalog/internal.h"
#include "catalog/objects/table_rows.h"
#include "catalog/objects/tables.h"
#include "catalog/partitions/partition_cursor.h"
#include "catalog/partitions/partition_rows.h"

typedef struct {
    Table *table;
    Strings names;
    Partitions partitions;
    FolderWork work;
} Drop;

static bool find_name(Context *context, const Table *table, PartitionRef ref, const char **name)
{
    return partition_resolve(context, table, ref, name) && commit_require_published(context, table, *name) &&
           (partition_row_exists(context, table, *name) ||
            refuse(context, ERROR_NOT_FOUND, "partition %s of table %s.%s does not exist", *name, table->database,
                   table->name));
}

static bool plan(Context *context, PartitionRefs refs, DropPartitionsOptions options, Drop *drop)
{
    const Table *table = drop->table;
    for (size_t i = 0; i < refs.count; i++) {
        const char *name;
        if (find_name(context, table, refs.items[i], &name))
            *list_add(context->arena, &drop->names) = name;
        else if (!(options.if_exists && error_forgive_missing(context->error)) &&
                 !partition_reject(context, options.rejected, i))
            return false;
    }
    if (drop->names.count == 0)
        return true;
    strings_sort_unique(&drop->names);
    if (options.delete_data && table->managed && context->rules == RULES_HIVE) {
        const char *home = table_home(context, table);
        EACH (name, drop->names) {
            ClaimQuery folder = {.place = partition_stored_place(context, table, *name), .home = home};
            if (!partition_folder_is_borrowed(context, table, folder.place) &&
                !folder_work_delete(context, &drop->work, (FolderJob){.folder = folder, .prune_to = table->place}))
                return false;
        }
    }
    return partitions_list(context, table, &(PartitionQuery){.names = drop->names}, &drop->partitions);
}

static bool commit(Context *context, const Drop *drop)
{
    PartitionWriter writer = {.context = context, .table = drop->table};
    if (!drop->table->managed)
        kept_folders_add_partitions(context, drop->table, drop->names);
    EACH (name, drop->names)
        partition_row_delete(&writer, *name);
    partition_writer_finish(&writer);
    event_record(context, (Event){.type = "DROP_PARTITION", .table = drop->table, .partitions = drop->partitions});
    return true;
}

bool partitions_drop(Context *context, const char *database, const char *table, PartitionRefs refs,
                     DropPartitionsOptions options)
{
    Drop drop = {0};
    if (!commit_make_way_for(context, database, table, refs))
        return false;
    lease_name(context, EXCLUSIVE, database, table);
    bool ok =
        READING(context, table_get(context, database, table, &drop.table) && plan(context, refs, options, &drop)) &&
        (drop.names.count == 0 || WRITING_WITH_FOLDERS(context, &drop.work, (Strings){0}, commit(context, &drop)));
    if (options.dropped)
        *options.dropped = drop.partitions;
    return leases_end(context, ok);
}
