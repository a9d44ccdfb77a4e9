/* Creates and drops tables. */
#include "catalog/objects/tables.h"

#include "catalog/commit/commit.h"
#include "catalog/events.h"
#include "catalog/folders/folder_backlog.h"
#include "catalog/folders/kept_folders.h"
#include "catalog/internal.h"
#include "catalog/objects/privileges.h"
#include "catalog/objects/rules.h"
#include "catalog/objects/table_rows.h"

static bool check_absent(Context *context, const Table *table, Database **database)
{
    if (!database_get(context, table->database, database))
        return false;
    return !sql_number(context, "SELECT 1 FROM tables WHERE database = ? AND name = ?", (*database)->name,
                       table->name) ||
           refuse(context, ERROR_EXISTS, "Table %s.%s already exists", (*database)->name, table->name);
}

static bool complete(Context *context, Table *table)
{
    Database *database;
    if (!READING(context, check_absent(context, table, &database)))
        return false;
    table->database = database->name;
    if (!rules_table(context, table, NULL))
        return false;
    if (context->rules == RULES_HIVE && !table_is_view(table) && !descriptor_has_placeholder(table->descriptor)) {
        const char *given = table_location(table);
        if (!location_normalise(context->arena, given ? given : table_default_location(context, database, table->name),
                                &table->descriptor->location, context->error))
            return false;
    }
    table->place = table_is_view(table) ? NULL : place_of(context->arena, table_location(table));
    if (context->rules == RULES_HIVE && table->managed && table->place && place_is_root(table->place))
        return refuse(context, ERROR_INVALID_OBJECT,
                      "table %s.%s is managed, so its location must not be root path '%s'", table->database,
                      table->name, table_location(table));
    table->create_time = rules_create_time(context, table->create_time);
    table->version = 0;
    table->changes_schema = true;
    table->is_routine = false;
    return true;
}

static bool make_folder(Context *context, Table *table, bool location_was_given)
{
    bool skips_count = parameters_is_true(table->parameters, "DO_NOT_UPDATE_STATS");
    if (context->rules == RULES_HIVE)
        parameters_remove(context->arena, &table->parameters, "DO_NOT_UPDATE_STATS");
    if (location_was_given ? !rules_works_on(context, table, table->place) : !folder_is_workable(context, table->place))
        return true;
    WantedFolder folder = {.place = table->place};
    folder.measure = !skips_count && table->partition_keys.count == 0 && !rules_has_file_counts(table->parameters);
    if (!folders_make(context->catalog->storage, &folder, 1, context->error))
        return false;
    if (folder.measure && folder.size.exists)
        rules_set_file_counts(context, &table->parameters, folder.size);
    return true;
}

static bool commit_create(Context *context, Table *table, const TableHook *also)
{
    table_row_insert(context, table);
    event_record(context, (Event){.type = "CREATE_TABLE", .table = table});
    return privileges_grant_with_table(context, table) && (!also || also->run(context, table, also->data));
}

static bool create_leased(Context *context, Table *table, const TableHook *also)
{
    bool location_was_given = table_location(table) != NULL;
    if (!complete(context, table))
        return false;
    lease_place(context, SHARED, table->place);
    return folder_backlog_require_clear_at(context, table->place, FOLDER_REGISTERED) &&
           make_folder(context, table, location_was_given) && WRITING(context, commit_create(context, table, also));
}

bool table_create(Context *context, Table *table, const TableHook *also)
{
    if (!rules_name(context, "table", &table->name))
        return false;
    lease_name(context, EXCLUSIVE, table->database, table->name);
    return leases_end(context, create_leased(context, table, also));
}

bool table_create_dry_run(Context *context, Table *table)
{
    return rules_name(context, "table", &table->name) && complete(context, table);
}

static bool commit_drop(Context *context, Table *table, bool deletes_files, KeptFolders kept)
{
    kept_folders_add(context, kept);
    table_row_delete(context, table, deletes_files);
    return true;
}

static bool drop_leased(Context *context, const char *database, const char *name, bool delete_data)
{
    Table *table;
    FolderWork work = {0};
    if (!READING(context, table_get(context, database, name, &table) && commit_require_published(context, table, NULL)))
        return false;
    bool deletes_files = delete_data && table->managed && context->rules == RULES_HIVE;
    KeptFolders kept = {0};
    return READING(context, deletes_files ? table_plan_deletion(context, table, &work)
                                          : kept_folders_find(context, table, &kept)) &&
           WRITING_WITH_FOLDERS(context, &work, (Strings){0}, commit_drop(context, table, deletes_files, kept));
}

bool table_drop(Context *context, const char *database, const char *name, bool delete_data)
{
    if (name && !commit_make_way(context, database, name, NULL))
        return false;
    lease_name(context, EXCLUSIVE, database, name);
    return leases_end(context, drop_leased(context, database, name, delete_data));
}
