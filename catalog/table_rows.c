/* Reads and writes rows of `tables`. */
#include "catalog/table_rows.h"

#include "catalog/events.h"
#include "catalog/internal.h"
#include "catalog/statistics.h"
#include "catalog/sweep.h"
#include "catalog/tables.h"
#include "schema/views.h"

Table *table_of_row(Query *row)
{
    Table *table = sql_object(row, 1, &table_shape);
    table->id = sql_int(row, 0);
    return table;
}

static bool read_table(Context *context, const char *database, const char *name, Table **table)
{
    if (!database || !name)
        return refuse(context, ERROR_INVALID_ARGUMENT, "the %s's name is missing", database ? "table" : "database");
    g_autoptr(Query) row = sql(context, "SELECT id, definition FROM tables WHERE database = ? AND name = ?",
                               text_lower(context->arena, database), text_lower(context->arena, name));
    if (sql_next(row)) {
        *table = table_of_row(row);
        return true;
    }
    Database *parent;
    return database_get(context, database, &parent) &&
           refuse(context, ERROR_NO_TABLE, "table %s.%s does not exist", database, name);
}

bool table_get(Context *context, const char *database, const char *name, Table **table)
{
    return READING(context, read_table(context, database, name, table));
}

/* The rows' last two columns are `type, name`. */
static bool next_match(Query *rows, int name_column, const TableQuery *query, size_t found)
{
    while (!page_is_full(query->page, found) && sql_next(rows))
        if ((!query->pattern || pattern_matches(query->pattern, sql_peek_text(rows, name_column))) &&
            (query->types.count == 0 || strings_contain(query->types, sql_peek_text(rows, name_column - 1))))
            return true;
    return false;
}

static bool read_names(Context *context, const TableQuery *query, Strings *names)
{
    const char *database = text_lower(context->arena, query->database),
               *after = query->page.after ? query->page.after : "";
    /* Without types, the index alone answers. */
    g_autoptr(Query) rows =
        query->types.count
            ? sql(context, "SELECT type, name FROM tables WHERE database = ? AND name > ? ORDER BY name", database,
                  after)
            : sql(context, "SELECT name FROM tables WHERE database = ? AND name > ? ORDER BY name", database, after);
    int name_column = query->types.count > 0;
    while (next_match(rows, name_column, query, names->count))
        *list_add(context->arena, names) = sql_text(rows, name_column);
    return true;
}

bool tables_names(Context *context, const TableQuery *query, Strings *names)
{
    *names = (Strings){0};
    return READING(context, read_names(context, query, names));
}

static bool walk(Context *context, const TableQuery *query, bool (*visit)(void *, Table *), void *data)
{
    g_autoptr(Query) rows =
        sql(context, "SELECT id, definition, type, name FROM tables WHERE database = ? AND name > ? ORDER BY name",
            text_lower(context->arena, query->database), query->page.after ? query->page.after : "");
    Arena scratch = {0}, *lasting = context->arena;
    bool more = true;
    for (size_t found = 0; more && next_match(rows, 3, query, found); found++) {
        arena_reset(&scratch);
        context->arena = &scratch;
        Table *table = table_of_row(rows);
        context->arena = lasting;
        more = table->name && visit(data, table);
    }
    arena_release(&scratch);
    return context->error->code == ERROR_NONE;
}

bool tables_walk(Context *context, const TableQuery *query, bool (*visit)(void *data, Table *table), void *data)
{
    return READING(context, walk(context, query, visit, data));
}

static Bytes definition_of(Context *context, Table table)
{
    table.privileges = NULL;
    return sql_blob(context, &table_shape, &table);
}

void table_row_insert(Context *context, Table *table)
{
    sql_run(context,
            "INSERT INTO tables (database, name, type, place, is_partitioned, definition) VALUES (?, ?, ?, ?, ?, ?)",
            table->database, table->name, table_hive_type(table), table->place, table->partition_keys.count > 0,
            definition_of(context, *table));
    table->id = sql_last_id(context);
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
}

void table_row_delete(Context *context, Table *table, bool deletes_files)
{
    if (!deletes_files)
        claims_keep_files(context, table);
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
    if (!folder_work_delete(context, work,
                            (FolderJob){.folder = {.place = table->place, .home = table_home(context, table)}}))
        return false;
    g_autoptr(Query) rows = sql(
        context, "SELECT place FROM partitions WHERE table_id = ? AND location IS NOT NULL AND place <> ''", table->id);
    while (sql_next(rows))
        if ((!table->place || !place_holds(table->place, sql_peek_text(rows, 0))) &&
            !folder_work_delete(context, work, (FolderJob){.folder = {.place = sql_text(rows, 0)}}))
            return false;
    return true;
}
