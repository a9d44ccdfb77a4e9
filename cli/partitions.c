/* `skep partitions`, `skep add-partition`, `skep drop-partition` and `skep repair`. */
#include "cli/commands.h"
#include "cli/objects.h"
#include "schema/partition_name.h"

#include <glib.h>

enum { LARGEST_PAGE = 1000, MOST_SHOWN = 20, STATUS_CREATED = 201 };

static const char *append_part(Arena *arena, const char *path, const char *key, const char *value)
{
    g_autofree char *escaped_key = g_uri_escape_string(key, NULL, false);
    g_autofree char *escaped_value = g_uri_escape_string(value, NULL, false);
    return text_concat(arena, path, "/", escaped_key, "=", escaped_value);
}

bool partition_path(Invocation *invocation, const char **path)
{
    Arena *arena = invocation->arena;
    if (!rest_table_path(invocation, argument_at(invocation, 0), "/partitions", path))
        return false;
    for (size_t i = 1; i < invocation->arguments.count; i++) {
        const char *argument = argument_at(invocation, i);
        g_auto(GStrv) pieces = g_strsplit(argument, "/", -1);
        Parameters parts = partition_name_parse(arena, argument);
        if (parts.count != g_strv_length(pieces))
            return fail(invocation->error, ERROR_INVALID_ARGUMENT, "'%s' is not KEY=VALUE; in a value, write / as %%2F",
                        argument);
        EACH (part, parts)
            *path = append_part(arena, *path, part->key, part->value);
    }
    return true;
}

typedef struct {
    Table table;
    Grid grid;
    Arena scratch;
} Listing;

static bool add_partition_row(Invocation *invocation, Bytes item, void *data)
{
    Listing *listing = data;
    Arena *scratch = &listing->scratch;
    Partition partition = {0};
    arena_reset(scratch);
    if (!reply_decode(invocation, scratch, item, &partition_shape, &partition))
        return false;
    grid_row(&listing->grid, partition_name(scratch, listing->table.partition_keys, partition.values),
             time_text(scratch, partition.create_time), partition.descriptor ? partition.descriptor->location : NULL);
    return true;
}

static bool run_partitions(Invocation *invocation)
{
    Arena *arena = invocation->arena;
    const char *name = argument_at(invocation, 0), *path;
    int64_t limit = INT64_MAX;
    if (!option_number(invocation, "limit", 1, INT64_MAX, &limit) ||
        !rest_table_path(invocation, name, "/partitions?exclude_columns=true", &path))
        return false;
    path = rest_query(arena, path, "filter", option_value(invocation, "filter"));
    path = rest_query(arena, path, "limit", text_of_number(arena, MIN(limit, LARGEST_PAGE)));
    if (invocation->json)
        return print_json_list(invocation, path, "Partitions", (size_t)limit);
    Listing listing = {.grid.arena = arena};
    grid_row(&listing.grid, "PARTITION", "CREATED", "LOCATION");
    bool ok = fetch_table(invocation, name, &listing.table) &&
              reply_each_item(invocation, path, "Partitions", (size_t)limit, add_partition_row, &listing);
    if (ok)
        grid_print(&listing.grid);
    arena_release(&listing.scratch);
    return ok;
}

static bool run_add_partition(Invocation *invocation)
{
    const char *location = option_value(invocation, "location"), *path;
    json_t *reply;
    if (!partition_path(invocation, &path))
        return false;
    path = rest_query(invocation->arena, path, "location",
                      location ? location_argument(invocation->arena, location) : NULL);
    if (!client_call(invocation, "PUT", path, json_object(), &reply))
        return false;
    location = member_text(json_object_get(json_object_get(reply, "Partition"), "StorageDescriptor"), "Location");
    if (invocation->json)
        print_json(reply);
    else
        print_line("%s %s.",
                   client_status(invocation) == STATUS_CREATED ? "Added the partition at"
                                                               : "The partition existed, and is at",
                   location ? location : "no location");
    return true;
}

static bool run_drop_partition(Invocation *invocation)
{
    const char *path;
    json_t *reply;
    if (!partition_path(invocation, &path) || !client_call(invocation, "DELETE", path, NULL, &reply))
        return false;
    if (invocation->json)
        print_json(reply);
    else
        print_line("Dropped the partition. Its files are untouched.");
    return true;
}

static size_t add_rows(Grid *grid, const json_t *items, const char *title, const char *first, const char *second)
{
    size_t count = json_array_size(items);
    for (size_t i = 0; i < MIN(count, MOST_SHOWN); i++)
        grid_row(grid, title, member_text(json_array_get(items, i), first),
                 member_text(json_array_get(items, i), second));
    if (count > MOST_SHOWN)
        grid_row(grid, title, arena_printf(grid->arena, "%zu more", count - MOST_SHOWN), "--json lists them all");
    return count;
}

static bool run_repair(Invocation *invocation)
{
    Arena *arena = invocation->arena;
    bool drop = option_is_set(invocation, "drop"), dry_run = option_is_set(invocation, "dry-run");
    const char *path;
    json_t *reply;
    if (!rest_table_path(invocation, argument_at(invocation, 0), "/repair", &path) ||
        !client_call(invocation, "POST", path, json_pack("{sb sb}", "Drop", drop, "DryRun", dry_run), &reply))
        return false;
    if (invocation->json)
        return print_json(reply);
    Grid grid = {.arena = arena};
    bool dropped = drop && !dry_run;
    size_t added = add_rows(&grid, json_object_get(reply, "Added"), dry_run ? "new" : "added", "Name", "Location");
    size_t gone =
        add_rows(&grid, json_object_get(reply, "Vanished"), dropped ? "dropped" : "vanished", "Name", "Location");
    size_t skipped = add_rows(&grid, json_object_get(reply, "Skipped"), "skipped", "Path", "Reason");
    grid_print(&grid);
    print_line("%s %s, %zu %s, %zu skipped.%s", count_text(arena, added, "partition"), dry_run ? "to add" : "added",
               gone, dropped ? "dropped" : "vanished", skipped,
               gone && !drop ? " To drop what has vanished, use --drop." : "");
    return true;
}

static const Option list_options[] = {
    {"filter", "EXPRESSION", "Only the partitions whose keys pass it", NULL},
    {"limit", "COUNT", "At most so many", NULL},
    {0},
};

const Command partitions_command = {
    .name = "partitions",
    .arguments = "DB.TABLE",
    .summary = "List a table's partitions",
    .example = "skep partitions raw.events --filter \"dt >= '2026-02-01'\"",
    .options = list_options,
    .run = run_partitions,
};

static const Option add_options[] = {
    {"location", "LOCATION", "Where its files are (default: its folder in the table's)", NULL},
    {0},
};

const Command add_partition_command = {
    .name = "add-partition",
    .arguments = "DB.TABLE KEY=VALUE...",
    .summary = "Register a partition; safe to repeat",
    .example = "skep add-partition raw.events dt=2026-02-16",
    .options = add_options,
    .run = run_add_partition,
};

const Command drop_partition_command = {
    .name = "drop-partition",
    .arguments = "DB.TABLE KEY=VALUE...",
    .summary = "Drop a partition, and leave its files",
    .example = "skep drop-partition raw.events dt=2026-02-16",
    .run = run_drop_partition,
};

static const Option repair_options[] = {
    {.name = "drop", .help = "Drop the partitions whose folders have vanished"},
    {.name = "dry-run", .help = "Only report"},
    {0},
};

const Command repair_command = {
    .name = "repair",
    .arguments = "DB.TABLE",
    .summary = "Register the partition folders that others wrote",
    .example = "skep repair raw.events",
    .options = repair_options,
    .run = run_repair,
};
