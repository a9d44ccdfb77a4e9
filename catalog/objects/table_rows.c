/* Reads and writes rows of `tables`. */
#include "catalog/objects/table_rows.h"

#include "catalog/events.h"
#include "catalog/folders/kept_folders.h"
#include "catalog/internal.h"
#include "catalog/objects/statistics.h"
#include "catalog/objects/tables.h"
#include "catalog/partitions/former_homes.h"
#include "catalog/partitions/sweep.h"
#include "catalog/totals/sizes.h"
#include "schema/views.h"

Table *table_of_row(Query *row)
{
    Table *table = sql_object(row, 1, &table_shape);
    table->id = sql_int(row, 0);
    return table;
}

static bool refuse_missing(Context *context, const char *database, const char *name)
{
    if (!database || !name)
        return refuse(context, ERROR_INVALID_ARGUMENT, "the %s's name is missing", database ? "table" : "database");
    Database *parent;
    return database_get(context, database, &parent) &&
           refuse(context, ERROR_NO_TABLE, "table %s.%s does not exist", database, name);
}

static bool read_table(Context *context, const char *database, const char *name, Table **table)
{
    g_autoptr(Query) row = sql(context, "SELECT id, definition FROM tables WHERE database = ? AND name = ?",
                               text_lower(context->arena, database), text_lower(context->arena, name));
    if (!sql_next(row))
        return refuse_missing(context, database, name);
    *table = table_of_row(row);
    return true;
}

bool table_get(Context *context, const char *database, const char *name, Table **table)
{
    return READING(context, read_table(context, database, name, table));
}

bool table_get_unless_last(Context *context, const char *database, const char *name, Table **last)
{
    return (*last && text_equal_nocase((*last)->database, database) && text_equal_nocase((*last)->name, name)) ||
           table_get(context, database, name, last);
}

static bool read_outline(Context *context, const char *database, const char *name, TableOutline **outline)
{
    g_autoptr(Query) row = sql(context, "SELECT outline, name FROM table_outlines WHERE database = ? AND name = ?",
                               text_lower(context->arena, database), text_lower(context->arena, name));
    if (!sql_next(row))
        return refuse_missing(context, database, name);
    *outline = sql_object(row, 0, &table_outline_shape);
    (*outline)->name = sql_text(row, 1);
    return true;
}

bool table_outline_get(Context *context, const char *database, const char *name, TableOutline **outline)
{
    return READING(context, read_outline(context, database, name, outline));
}

static Bytes definition_of(Context *context, Table table)
{
    table.privileges = NULL;
    return sql_blob(context, &table_shape, &table);
}

/* What is kept beside a table's row. */
static void derive(Context *context, const Table *table)
{
    TableOutline outline = table_outline(context->arena, table);
    sql_run(context,
            "INSERT INTO table_outlines VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET outline = ?3 WHERE outline <> ?3",
            table->database, table->name, sql_blob(context, &table_outline_shape, &outline));
    sizes_follow_table(context, table);
}

void table_row_insert(Context *context, Table *table)
{
    sql_run(context,
            "INSERT INTO tables (database, name, type, place, is_partitioned, definition) VALUES (?, ?, ?, ?, ?, ?)",
            table->database, table->name, table_hive_type(table), table->place, table->partition_keys.count > 0,
            definition_of(context, *table));
    table->id = sql_last_id(context);
    derive(context, table);
}

void table_row_update(Context *context, const Table *table)
{
    /* SQLite rewrites the index entry of every column that is set, changed or not. */
    sql_run(context,
            "UPDATE tables SET database = ?2, name = ?3, place = ?4 WHERE id = ?1 AND (database, name, place) IS NOT "
            "(?2, ?3, ?4)",
            table->id, table->database, table->name, table->place);
    sql_run(context, "UPDATE tables SET type = ?, is_partitioned = ?, definition = ? WHERE id = ?",
            table_hive_type(table), table->partition_keys.count > 0, definition_of(context, *table), table->id);
    derive(context, table);
}

void table_row_delete(Context *context, Table *table, bool deletes_files)
{
    if (deletes_files)
        kept_folders_release(context, table);
    statistics_forget(context, table, NULL);
    sweep_later(context, table);
    sql_run(context, "DELETE FROM tables WHERE id = ?", table->id);
    event_record(context, (Event){.type = "DROP_TABLE", .table = table});
}

const char *table_default_location(const Context *context, const Database *database, const char *name)
{
    return location_join(context->arena, database_location(context, database), name);
}

const char *table_home(Context *context, const Table *table)
{
    Database *database;
    if (!table->place || !database_get(context, table->database, &database))
        return NULL;
    const char *location = table_default_location(context, database, table->name);
    return text_equal(location, table_location(table)) || text_equal(place_of(context->arena, location), table->place)
               ? table->place
               : NULL;
}

bool table_plan_deletion(Context *context, const Table *table, FolderWork *work)
{
    if (!folder_is_borrowed(context, table, table->place) &&
        !folder_work_delete(context, work,
                            (FolderJob){.folder = {.place = table->place, .home = table_home(context, table)}}))
        return false;
    g_autoptr(Query) rows = partitions_elsewhere(context, table);
    while (sql_next(rows))
        if ((!table->place || !place_holds(table->place, sql_peek_text(rows, 1))) &&
            !folder_is_borrowed(context, table, sql_peek_text(rows, 1)) &&
            !folder_work_delete(context, work, (FolderJob){.folder = {.place = sql_text(rows, 1)}}))
            return false;
    return true;
}
