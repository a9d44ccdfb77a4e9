/* `skep history`, `skep diff` and `skep restore`. */
#include "cli/commands.h"
#include "cli/objects.h"
#include "schema/diff.h"

#include <glib.h>

enum { MOST_IN_SUMMARY = 4 };

static const char *summary_of(Arena *arena, const Table *before, const Table *table)
{
    static const char *const signs[] = {[CHANGE_ADD] = "+", [CHANGE_REMOVE] = "-", [CHANGE_ALTER] = "~"};
    if (!before)
        return table->version == 0 ? "created" : NULL;
    TableChanges changes = table_diff(arena, before, table);
    const char *summary = "";
    size_t count = 0;
    EACH (change, changes)
        if (!(change->name && text_starts_with(change->name, "spark.sql.sources.schema")) && count++ < MOST_IN_SUMMARY)
            summary = text_concat(arena, summary, *summary ? ", " : "", signs[change->action.value], change->part,
                                  change->name ? " " : NULL, change->name);
    return count > MOST_IN_SUMMARY ? arena_printf(arena, "%s and %zu more", summary, count - MOST_IN_SUMMARY) : summary;
}

static bool add_version(Invocation *invocation, Bytes item, void *data)
{
    Tables *versions = data;
    return reply_decode_member(invocation, item, "Table", &table_shape, list_add(invocation->arena, versions));
}

static bool run_history(Invocation *invocation)
{
    Arena *arena = invocation->arena;
    const char *path;
    Tables versions = {0};
    if (!rest_table_path(invocation, argument_at(invocation, 0), "/versions", &path))
        return false;
    if (invocation->json)
        return print_json_list(invocation, path, "TableVersions", SIZE_MAX);
    if (!reply_each_item(invocation, path, "TableVersions", SIZE_MAX, add_version, &versions))
        return false;
    Grid grid = {.arena = arena};
    grid_row(&grid, "VERSION", "TIME", "AUTHOR", "SOURCE", "CHANGES");
    EACH (table, versions)
        grid_row(&grid, text_of_number(arena, table->version), time_text(arena, table->update_time), table->author,
                 table->source,
                 summary_of(arena, table + 1 < versions.items + versions.count ? table + 1 : NULL, table));
    grid_print(&grid);
    return true;
}

static bool check_version(Invocation *invocation, const char *what, const char *text)
{
    int64_t number;
    return !text || argument_number(invocation, what, text, 0, INT64_MAX, &number);
}

static bool run_diff(Invocation *invocation)
{
    Arena *arena = invocation->arena;
    const char *from = argument_at(invocation, 1), *to = argument_at(invocation, 2), *path;
    json_t *reply;
    if (!check_version(invocation, "FROM", from) || !check_version(invocation, "TO", to) ||
        !rest_table_path(invocation, argument_at(invocation, 0), "/diff", &path) ||
        !client_call(invocation, "GET", rest_query(arena, rest_query(arena, path, "from", from), "to", to), NULL,
                     &reply))
        return false;
    if (invocation->json)
        return print_json(reply);
    json_t *changes = json_object_get(reply, "Changes");
    /* Spark's copy of the schema is long, and says nothing that the columns do not. */
    if (text_equal(member_text(json_array_get(changes, 0), "Part"), "column"))
        for (size_t i = json_array_size(changes); i-- > 0;)
            if (text_equal(member_text(json_array_get(changes, i), "Name"), "spark.sql.sources.schema"))
                json_array_remove(changes, i);
    print_line("From version %s to %s:%s", member_text(reply, "From"), member_text(reply, "To"),
               json_array_size(changes) ? "" : " no changes.");
    print_differences(arena, "  ", changes);
    return true;
}

static bool run_restore(Invocation *invocation)
{
    const char *version = argument_at(invocation, 1), *path;
    json_t *reply;
    if (!version)
        return restore_from_backup(invocation);
    if (!check_version(invocation, "VERSION", version) ||
        !rest_table_path(invocation, argument_at(invocation, 0),
                         text_concat(invocation->arena, "/versions/", version, "/restore"), &path) ||
        !client_call(invocation, "POST", path, json_object(), &reply))
        return false;
    if (invocation->json)
        print_json(reply);
    else
        print_line("Restored version %s as version %s.", version,
                   member_text(json_object_get(reply, "Table"), "VersionId"));
    return true;
}

const Command history_command = {
    .name = "history",
    .arguments = "DB.TABLE",
    .summary = "List the versions of a table's definition",
    .example = "skep history raw.events",
    .run = run_history,
};

const Command diff_command = {
    .name = "diff",
    .arguments = "DB.TABLE [FROM] [TO]",
    .summary = "Compare two versions of a table; by default, the last two",
    .example = "skep diff raw.events 0 3",
    .run = run_diff,
};

const Command restore_command = {
    .name = "restore",
    .arguments = "FILE|DB.TABLE [VERSION]",
    .summary = "Restore the catalog from a backup, or an old version of a table's definition",
    .example = "skep restore raw.events 2\n  skep restore catalog.db --data /var/lib/skep",
    .options = (const Option[]){{"data", "DIR", "With FILE, the data folder of the stopped server", NULL}, {0}},
    .run = run_restore,
};
