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

/* Rows of `name, id, type`. Without types to compare, the index alone answers. */
static Query *select_tables(Context *context, const TableQuery *query)
{
    const char *database = text_lower(context->arena, query->database),
               *after = query->page.after ? query->page.after : "";
    return query->types.count
               ? sql(context, "SELECT name, id, type FROM tables WHERE database = ? AND name > ? ORDER BY name",
                     database, after)
               : sql(context, "SELECT name, id FROM tables WHERE database = ? AND name > ? ORDER BY name", database,
                     after);
}

static bool next_match(Query *rows, const TableQuery *query, size_t found)
{
    while (!page_is_full(query->page, found) && sql_next(rows))
        if ((!query->pattern || pattern_matches(query->pattern, sql_peek_text(rows, 0))) &&
            (query->types.count == 0 || strings_contain(query->types, sql_peek_text(rows, 2))))
            return true;
    return false;
}

static bool read_names(Context *context, const TableQuery *query, Strings *names)
{
    /* The id that nobody reads here would add a tenth to the time. */
    g_autoptr(Query) rows =
        query->types.count
            ? select_tables(context, query)
            : sql(context, "SELECT name FROM tables WHERE database = ? AND name > ? ORDER BY name",
                  text_lower(context->arena, query->database), query->page.after ? query->page.after : "");
    while (next_match(rows, query, names->count))
        *list_add(context->arena, names) = sql_text(rows, 0);
    return true;
}

bool tables_names(Context *context, const TableQuery *query, Strings *names)
{
    *names = (Strings){0};
    return READING(context, read_names(context, query, names));
}

/* Sets the bit that tells ASCII's cases apart in every byte, a word at a time. */
static Bytes folded(Arena *arena, Bytes bytes)
{
    size_t count = bytes.size / sizeof(uint64_t) + 1;
    uint64_t *words = memcpy(arena_array(arena, uint64_t, count), bytes.data, bytes.size);
    for (size_t i = 0; i < count; i++)
        words[i] |= UINT64_C(0x2020202020202020);
    return (Bytes){(const char *)words, bytes.size};
}

/* The longest run of ASCII, folded. The cases of other letters differ in more than a bit. */
static Bytes clue_to(Arena *arena, const char *text)
{
    Bytes longest = {"", 0};
    for (const char *start = text, *at = text; at && *at; at++) {
        if (*at & 0x80)
            start = at + 1;
        else if ((size_t)(at - start) >= longest.size)
            longest = (Bytes){start, (size_t)(at - start) + 1};
    }
    return folded(arena, longest);
}

static bool may_mention(Arena *scratch, Bytes definition, Bytes clue)
{
    return clue.size == 0 || memmem(folded(scratch, definition).data, definition.size, clue.data, clue.size);
}

static bool walk(Context *context, const TableQuery *query, bool (*visit)(void *, Table *), void *data)
{
    g_autoptr(Query) rows = select_tables(context, query);
    Arena scratch = {0}, *lasting = context->arena;
    Bytes clue = clue_to(lasting, query->mentioning);
    bool more = true;
    for (size_t found = 0; more && next_match(rows, query, found);) {
        arena_reset(&scratch);
        g_autoptr(Query) row = sql(context, "SELECT id, definition FROM tables WHERE id = ?", sql_int(rows, 1));
        if (!sql_next(row) || !may_mention(&scratch, sql_bytes(row, 1), clue))
            continue;
        context->arena = &scratch;
        Table *table = table_of_row(row);
        context->arena = lasting;
        more = table->name && visit(data, table);
        found++;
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
    sizes_follow_table(context, table);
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
    sizes_follow_table(context, table);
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
    if (!folder_work_delete(context, work,
                            (FolderJob){.folder = {.place = table->place, .home = table_home(context, table)}}))
        return false;
    g_autoptr(Query) rows = partitions_elsewhere(context, table);
    while (sql_next(rows))
        if ((!table->place || !place_holds(table->place, sql_peek_text(rows, 1))) &&
            !folder_work_delete(context, work, (FolderJob){.folder = {.place = sql_text(rows, 1)}}))
            return false;
    return true;
}
