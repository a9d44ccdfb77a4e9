/* Creates, reads, alters and drops databases. */
#include "catalog/objects/databases.h"

#include "catalog/commit/commit.h"
#include "catalog/events.h"
#include "catalog/folders/folder_backlog.h"
#include "catalog/folders/kept_folders.h"
#include "catalog/internal.h"
#include "catalog/objects/functions.h"
#include "catalog/objects/rules.h"
#include "catalog/objects/table_rows.h"
#include "schema/views.h"

static const char *default_location(const Context *context, const char *name)
{
    const char *warehouse = context->catalog->warehouse;
    return text_equal(name, DEFAULT_DATABASE)
               ? warehouse
               : location_join(context->arena, warehouse, text_concat(context->arena, name, ".db"));
}

const char *database_location(const Context *context, const Database *database)
{
    return text_is_empty(database->location) ? default_location(context, database->name) : database->location;
}

void database_for_hive(const Context *context, Database *database)
{
    database->location = database_location(context, database);
    database->catalog = CATALOG_NAME;
    if (!database->owner_type.set)
        database->owner_type = (MaybeInt)SOME(PRINCIPAL_USER);
}

static bool read_database(Context *context, const char *name, Database **database)
{
    if (!name)
        return refuse(context, ERROR_INVALID_ARGUMENT, "the database's name is missing");
    g_autoptr(Query) row =
        sql(context, "SELECT definition FROM databases WHERE name = ?", text_lower(context->arena, name));
    if (!sql_next(row))
        return refuse(context, ERROR_NO_DATABASE, "database %s does not exist", name);
    *database = sql_object(row, 0, &database_shape);
    return true;
}

bool database_get(Context *context, const char *name, Database **database)
{
    bool found = false;
    return READING(context, found = read_database(context, name, database)) && found;
}

static bool list_databases(Context *context, const Pattern *pattern, Page page, Databases *databases)
{
    g_autoptr(Query) rows = sql(context, "SELECT name, definition FROM databases WHERE name > ? ORDER BY name",
                                page.after ? page.after : "");
    while (!page_is_full(page, databases->count) && sql_next(rows))
        if (pattern_matches(pattern, sql_peek_text(rows, 0)))
            *list_add(context->arena, databases) = *(Database *)sql_object(rows, 1, &database_shape);
    return true;
}

bool databases_list(Context *context, const Pattern *pattern, Page page, Databases *databases)
{
    *databases = (Databases){0};
    return READING(context, list_databases(context, pattern, page, databases));
}

static bool store_database(Context *context, Database *database)
{
    database->catalog = NULL;
    database->privileges = NULL;
    sql_run(context, "INSERT INTO databases VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET place = ?2, definition = ?3",
            database->name, database->place, sql_blob(context, &database_shape, database));
    return true;
}

/* It has no location of its own, and so follows --warehouse. */
bool databases_seed(Context *context)
{
    return store_database(context, &(Database){.name = DEFAULT_DATABASE,
                                               .description = "Default Hive database",
                                               .owner = "public",
                                               .owner_type = SOME(PRINCIPAL_ROLE),
                                               .create_time = rules_create_time(context, 0)});
}

static bool commit_database(Context *context, Database *database, Database *old)
{
    event_record(
        context,
        (Event){.type = old ? "ALTER_DATABASE" : "CREATE_DATABASE", .database = database, .old_database = old});
    return store_database(context, database);
}

static bool create_leased(Context *context, Database *database)
{
    Database *existing;
    if (database_get(context, database->name, &existing))
        return refuse(context, ERROR_EXISTS, "Database %s already exists", database->name);
    if (!error_forgive_missing(context->error))
        return false;
    if (context->rules == RULES_HIVE &&
        !location_normalise(context->arena, database_location(context, database), &database->location, context->error))
        return false;
    database->place = place_of(context->arena, database_location(context, database));
    database->managed = context->rules != RULES_PLAIN;
    database->create_time = rules_create_time(context, database->create_time);
    lease_place(context, SHARED, database->place);
    WantedFolder folder = {.place = database->place};
    return folder_backlog_require_clear_at(context, folder.place, FOLDER_REGISTERED) &&
           (!folder_is_workable(context, folder.place) ||
            folders_make(context->catalog->storage, &folder, 1, context->error)) &&
           WRITING(context, commit_database(context, database, NULL));
}

bool database_create(Context *context, Database *database)
{
    if (!rules_name(context, "database", &database->name))
        return false;
    if (!text_is_empty(database->connector))
        return refuse(context, ERROR_UNSUPPORTED, "database %s: skep does not support remote databases",
                      database->name);
    lease_name(context, EXCLUSIVE, database->name, NULL);
    return leases_end(context, create_leased(context, database));
}

static bool alter_leased(Context *context, const char *name, Database *database)
{
    Database *old;
    if (!database_get(context, name, &old))
        return false;
    inherit_unsent_fields(context->arena, &database_shape, database, old,
                          context->rules == RULES_PLAIN ? SENT_AS_JSON : SENT_BY_HIVE_CLIENT);
    database->name = old->name;
    database->create_time = context->rules == RULES_COPY ? database->create_time : old->create_time;
    if (context->rules == RULES_HIVE) {
        if (!database->description)
            database->description = old->description;
        if (!database->owner_type.set)
            database->owner_type = old->owner_type;
        if (text_is_empty(database->location) || text_equal(database->location, database_location(context, old)))
            database->location = old->location;
        else if (!location_normalise(context->arena, database->location, &database->location, context->error))
            return false;
    }
    bool same_location = text_equal(database->location, old->location);
    database->place = same_location ? old->place : place_of(context->arena, database_location(context, database));
    database->managed = old->managed && (context->rules != RULES_PLAIN || text_equal(database->place, old->place));
    lease_place(context, SHARED, database->place);
    return WRITING(context, commit_database(context, database, old));
}

bool database_alter(Context *context, const char *name, Database *database)
{
    lease_name(context, EXCLUSIVE, name, NULL);
    return leases_end(context, alter_leased(context, name, database));
}

static bool spare_external_tables(Context *context, Tables tables, FolderWork *work)
{
    g_autoptr(GHashTable) managed = g_hash_table_new(g_int64_hash, g_int64_equal);
    EACH (table, tables)
        if (table->managed)
            g_hash_table_add(managed, &table->id);
    return g_hash_table_size(managed) == tables.count || folder_work_spare_claimed(context, work, managed);
}

static bool plan_drop(Context *context, const Database *database, DropDatabaseOptions options, Tables *tables,
                      FolderWork *work, KeptFolders *kept)
{
    g_autoptr(Query) rows =
        sql(context, "SELECT id, definition FROM tables WHERE database = ? ORDER BY name", database->name);
    while (sql_next(rows)) {
        Table *table = table_of_row(rows);
        if (!options.cascade)
            return refuse(context, ERROR_REFUSED, "Database %s is not empty: it holds table %s", database->name,
                          table->name);
        if (!commit_require_published(context, table, NULL))
            return false;
        *list_add(context->arena, tables) = *table;
        if (options.delete_data && table->managed ? !table_plan_deletion(context, table, work)
                                                  : !kept_folders_find(context, table, kept))
            return false;
    }
    if (!spare_external_tables(context, *tables, work))
        return false;
    if (!options.delete_data || !database->managed)
        return true;
    bool is_home = text_equal(database->location, default_location(context, database->name));
    ClaimQuery folder = {.place = database->place, .home = is_home ? database->place : NULL, .is_database = true};
    return folder_work_delete(context, work, (FolderJob){.folder = folder});
}

static bool commit_drop(Context *context, Database *database, Tables tables, KeptFolders kept,
                        DropDatabaseOptions options)
{
    if (!functions_leave_database(context, database->name, options.cascade))
        return false;
    kept_folders_add(context, kept);
    EACH (table, tables)
        table_row_delete(context, table, options.delete_data && table->managed);
    sql_run(context, "DELETE FROM databases WHERE name = ?", database->name);
    event_record(context, (Event){.type = "DROP_DATABASE", .database = database});
    return true;
}

static bool drop_leased(Context *context, const char *name, DropDatabaseOptions options)
{
    Database *database;
    Tables tables = {0};
    KeptFolders kept = {0};
    FolderWork work = {0};
    if (!database_get(context, name, &database))
        return false;
    if (text_equal(database->name, DEFAULT_DATABASE))
        return refuse(context, ERROR_INVALID_ARGUMENT, "the default database cannot be dropped");
    return READING(context, plan_drop(context, database, options, &tables, &work, &kept)) &&
           WRITING_WITH_FOLDERS(context, &work, (Strings){0}, commit_drop(context, database, tables, kept, options));
}

bool database_drop(Context *context, const char *name, DropDatabaseOptions options)
{
    options.delete_data &= context->rules == RULES_HIVE;
    if (options.cascade && !commit_make_way(context, name, NULL, NULL))
        return false;
    lease_name(context, EXCLUSIVE, name, NULL);
    return leases_end(context, drop_leased(context, name, options));
}
