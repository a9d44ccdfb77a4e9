/* `skep databases`, `skep tables`, `skep describe` and `skep drop`. */
#include "cli/commands.h"
#include "cli/objects.h"
#include "schema/formats.h"
#include "schema/partition_name.h"

#include <glib.h>

bool fetch_table(Invocation *invocation, const char *name, Table *table)
{
    const char *path;
    Bytes reply;
    return rest_table_path(invocation, name, "", &path) && client_get_text(invocation, path, &reply) &&
           reply_decode_member(invocation, reply, "Table", &table_shape, table);
}

/* With commas between them. */
static const char *column_names(Arena *arena, Columns columns)
{
    g_autoptr(GString) names = g_string_new(NULL);
    EACH (column, columns)
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", column->name);
    return arena_strdup(arena, names->str);
}

static bool add_database_row(Invocation *invocation, Bytes item, void *grid)
{
    Database database = {0};
    if (!reply_decode(invocation, invocation->arena, item, &database_shape, &database))
        return false;
    grid_row(grid, database.name, database.location ? database.location : "(in the warehouse)", database.description);
    return true;
}

static bool run_databases(Invocation *invocation)
{
    const char *path = rest_path(invocation->arena, "databases");
    if (invocation->json)
        return print_json_list(invocation, path, "DatabaseList", SIZE_MAX);
    Grid grid = {.arena = invocation->arena};
    grid_row(&grid, "NAME", "LOCATION", "COMMENT");
    if (!reply_each_item(invocation, path, "DatabaseList", SIZE_MAX, add_database_row, &grid))
        return false;
    grid_print(&grid);
    return true;
}

static const char *format_text(const Table *table)
{
    return table_is_view(table) ? "view" : format_name(table_format(table).kind);
}

static bool add_table_row(Invocation *invocation, Bytes item, void *grid)
{
    Arena arena = {0};
    Table table = {0};
    bool ok = reply_decode(invocation, &arena, item, &table_shape, &table);
    if (ok)
        grid_row(grid, table.name, format_text(&table),
                 arena_printf(&arena, "%zu", table_spelled_columns(&arena, &table).count),
                 column_names(&arena, table.partition_keys), table.pinned ? "yes" : "no", table_location(&table));
    arena_release(&arena);
    return ok;
}

static bool run_tables(Invocation *invocation)
{
    Arena *arena = invocation->arena;
    const char *path = rest_path(arena, "databases", argument_at(invocation, 0), "tables");
    path = rest_query(arena, path, "pattern", option_value(invocation, "filter"));
    if (invocation->json)
        return print_json_list(invocation, path, "TableList", SIZE_MAX);
    Grid grid = {.arena = arena};
    grid_row(&grid, "NAME", "FORMAT", "COLUMNS", "PARTITIONED BY", "PINNED", "LOCATION");
    if (!reply_each_item(invocation, path, "TableList", SIZE_MAX, add_table_row, &grid))
        return false;
    grid_print(&grid);
    return true;
}

static void add_fact(Grid *grid, const char *title, const char *value)
{
    if (!text_is_empty(value))
        grid_row(grid, title, value);
}

static void print_columns(Arena *arena, const char *title, Columns columns)
{
    Grid grid = {.arena = arena};
    grid_row(&grid, NULL);
    grid_row(&grid, title, "TYPE", "COMMENT");
    EACH (column, columns)
        grid_row(&grid, column->name, column->type, column->comment);
    if (columns.count)
        grid_print(&grid);
}

static void print_parameters(Arena *arena, const char *title, Parameters parameters)
{
    Grid grid = {.arena = arena};
    grid_row(&grid, NULL);
    grid_row(&grid, title, "VALUE");
    EACH (parameter, parameters)
        if (!text_starts_with(parameter->key, "spark.sql.sources.schema")) /* only repeats the columns */
            grid_row(&grid, parameter->key, parameter->value);
    if (grid.rows.count > 2)
        grid_print(&grid);
}

static bool describe_database(Invocation *invocation, Bytes reply)
{
    Database database = {0};
    if (!reply_decode_member(invocation, reply, "Database", &database_shape, &database))
        return false;
    Grid grid = {.arena = invocation->arena};
    add_fact(&grid, "Database", database.name);
    add_fact(&grid, "Comment", database.description);
    add_fact(&grid, "Location", database.location);
    add_fact(&grid, "Created", time_text(invocation->arena, database.create_time));
    grid_print(&grid);
    print_parameters(invocation->arena, "PARAMETER", database.parameters);
    return true;
}

static bool describe_table(Invocation *invocation, Bytes reply)
{
    Arena *arena = invocation->arena;
    Table table = {0};
    if (!reply_decode_member(invocation, reply, "Table", &table_shape, &table))
        return false;
    const SerDe *serde = table.descriptor && table.descriptor->serde ? table.descriptor->serde : &(SerDe){0};
    Grid grid = {.arena = arena};
    add_fact(&grid, "Table", text_concat(arena, table.database, ".", table.name));
    add_fact(&grid, "Comment", table.description ? table.description : parameters_get(table.parameters, "comment"));
    add_fact(&grid, "Type", table.type);
    add_fact(&grid, "Format", format_text(&table));
    add_fact(&grid, "SerDe", serde->library);
    add_fact(&grid, "Location", table_location(&table));
    add_fact(&grid, "Owner", table.owner);
    add_fact(&grid, "Pinned", table.pinned ? "yes" : "no");
    add_fact(&grid, "Version", text_of_number(arena, table.version));
    add_fact(&grid, "Created", time_text(arena, table.create_time));
    add_fact(&grid, "Updated", time_text(arena, table.update_time));
    add_fact(&grid, "Query", table.view_original_text);
    grid_print(&grid);
    print_columns(arena, "COLUMN", table_spelled_columns(arena, &table));
    print_columns(arena, "PARTITION KEY", table.partition_keys);
    print_parameters(arena, "PARAMETER", table.parameters);
    print_parameters(arena, "SERDE PARAMETER", serde->parameters);
    return true;
}

static bool describe_partition(Invocation *invocation, Bytes reply)
{
    Arena *arena = invocation->arena;
    Table table = {0};
    Partition partition = {0};
    if (!reply_decode_member(invocation, reply, "Partition", &partition_shape, &partition) ||
        !fetch_table(invocation, argument_at(invocation, 0), &table))
        return false;
    const Descriptor *descriptor = partition.descriptor ? partition.descriptor : &(Descriptor){0};
    Grid grid = {.arena = arena};
    add_fact(&grid, "Partition", partition_name(arena, table.partition_keys, partition.values));
    add_fact(&grid, "Table", text_concat(arena, table.database, ".", table.name));
    add_fact(&grid, "SerDe", descriptor->serde ? descriptor->serde->library : NULL);
    add_fact(&grid, "Location", descriptor->location);
    add_fact(&grid, "Created", time_text(arena, partition.create_time));
    grid_print(&grid);
    print_columns(arena, "COLUMN", descriptor->columns);
    print_parameters(arena, "PARAMETER", partition.parameters);
    return true;
}

static bool run_describe(Invocation *invocation)
{
    const char *name = argument_at(invocation, 0), *version = option_value(invocation, "version"), *path;
    bool is_partition = invocation->arguments.count > 1, is_table = strchr(name, '.');
    int64_t number;
    Bytes reply;
    if (version && (is_partition || !is_table))
        return fail(invocation->error, ERROR_INVALID_ARGUMENT, "only a table has versions");
    const char *rest = version ? text_concat(invocation->arena, "/versions/", version) : "";
    if (!option_number(invocation, "version", 0, INT64_MAX, &number) ||
        !(is_partition ? partition_path(invocation, &path) : rest_object_path(invocation, name, rest, &path)) ||
        !client_get_text(invocation, path, &reply) ||
        (version && !reply_member(invocation, reply, "TableVersion", &reply)))
        return false;
    return invocation->json ? print_json_text(invocation, reply)
           : is_partition   ? describe_partition(invocation, reply)
           : is_table       ? describe_table(invocation, reply)
                            : describe_database(invocation, reply);
}

static bool run_drop(Invocation *invocation)
{
    const char *name = argument_at(invocation, 0), *path;
    bool is_table = strchr(name, '.'), cascades = option_is_set(invocation, "cascade");
    json_t *reply;
    if (is_table && cascades)
        return fail(invocation->error, ERROR_INVALID_ARGUMENT, "--cascade goes with a database");
    if (!rest_object_path(invocation, name, cascades ? "?cascade=true" : "", &path) ||
        !client_call(invocation, "DELETE", path, NULL, &reply))
        return false;
    if (invocation->json)
        return print_json(reply);
    print_line("Dropped %s %s. Its files are untouched.", is_table ? "table" : "database", name);
    return true;
}

const Command databases_command = {
    .name = "databases",
    .summary = "List the databases",
    .example = "skep databases",
    .run = run_databases,
};

const Command tables_command = {
    .name = "tables",
    .arguments = "DB",
    .summary = "List a database's tables",
    .example = "skep tables raw --filter 'events*'",
    .options = (const Option[]){{"filter", "PATTERN", "Only the tables whose names match", NULL}, {0}},
    .run = run_tables,
};

const Command describe_command = {
    .name = "describe",
    .arguments = "DB[.TABLE] [KEY=VALUE...]",
    .summary = "Show a database, a table or a partition",
    .example = "skep describe raw.events",
    .options = (const Option[]){{"version", "VERSION", "Show the table as it was then", NULL}, {0}},
    .run = run_describe,
};

const Command drop_command = {
    .name = "drop",
    .arguments = "DB[.TABLE]",
    .summary = "Drop a table or an empty database, and leave its files",
    .example = "skep drop raw.events_old",
    .options = (const Option[]){{"cascade", NULL, "Drop a database with all its tables", NULL}, {0}},
    .run = run_drop,
};
