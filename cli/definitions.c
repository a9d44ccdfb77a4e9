/* `skep plan`, `skep apply` and `skep export`. The server does the work. */
#include "cli/client.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "definitions/document.h"

#include <errno.h>
#include <glib.h>
#include <inttypes.h>
#include <stdio.h>

static bool read_file(Invocation *invocation, const char *name, const char **text)
{
    Buffer room = {0};
    FILE *file = text_equal(name, "-") ? stdin : fopen(name, "r");
    size_t size = file ? fread(buffer_extend(&room, DOCUMENT_LARGEST + 1), 1, DOCUMENT_LARGEST + 1, file) : 0;
    if (!file || ferror(file))
        error_set(invocation->error, ERROR_INVALID_ARGUMENT, "cannot read '%s': %s", name, g_strerror(errno));
    if (file && file != stdin)
        fclose(file);
    const char *data = *text = arena_strndup(invocation->arena, room.data, size);
    buffer_release(&room);
    if (size > DOCUMENT_LARGEST)
        return fail(invocation->error, ERROR_TOO_LARGE, "%s is larger than %d MiB", name, DOCUMENT_LARGEST >> 20);
    const char *end;
    if (!g_utf8_validate_len(data, size, &end)) {
        int line = 1;
        for (const char *at = data; at < end; at++)
            line += *at == '\n';
        return fail(invocation->error, ERROR_INVALID_ARGUMENT, "%s:%d: this is not UTF-8 text: save the file as UTF-8",
                    name, line);
    }
    return invocation->error->code == ERROR_NONE;
}

typedef struct {
    size_t created, updated, unchanged, risky;
} Tally;

static Tally tally_of(const json_t *objects)
{
    Tally tally = {0};
    size_t i;
    const json_t *object;
    json_array_foreach (objects, i, object) {
        const char *action = member_text(object, "Action");
        ++*(text_equal(action, "CREATE")   ? &tally.created
            : text_equal(action, "UPDATE") ? &tally.updated
                                           : &tally.unchanged);
        tally.risky += json_array_size(json_object_get(object, "Risks")) > 0;
    }
    return tally;
}

static void print_each(const char *prefix, const json_t *texts)
{
    size_t i;
    const json_t *text;
    json_array_foreach (texts, i, text)
        print_line("%s%s", prefix, json_string_value(text));
}

static void print_object(Arena *arena, const json_t *object)
{
    const char *action = member_text(object, "Action");
    if (text_equal(action, "NONE"))
        return;
    size_t added = member_number(object, "PartitionsAdded"), dropped = member_number(object, "PartitionsDropped");
    print_line("%s %s %s", text_equal(action, "CREATE") ? "+" : "~", member_text(object, "Kind"),
               member_text(object, "Name"));
    print_differences(arena, "    ", json_object_get(object, "Changes"));
    if (dropped)
        print_line("    - %s, but no files", count_text(arena, dropped, "partition"));
    if (added)
        print_line("    + %s", count_text(arena, added, "partition"));
    print_each("    ! ", json_object_get(object, "Risks"));
    print_each("    note: ", json_object_get(object, "Notes"));
    putchar('\n');
}

/* Prints all but the summary. */
static bool send_file(Invocation *invocation, const char *path, Tally *tally)
{
    const char *name = argument_at(invocation, 0), *text;
    json_t *reply, *item;
    size_t i;
    if (!read_file(invocation, name, &text))
        return false;
    bool ok = client_send(invocation, "POST", path, "application/yaml", text, &reply);
    const json_t *objects = json_object_get(reply, "Objects");
    *tally = tally_of(objects);
    if (invocation->json && objects)
        print_json(reply);
    json_array_foreach (json_object_get(reply, "Mistakes"), i, item)
        print_note("%s:%" PRId64 ": %s", name, member_number(item, "Line"), member_text(item, "Message"));
    if (!invocation->json)
        json_array_foreach (objects, i, item)
            print_object(invocation->arena, item);
    return ok;
}

static bool run_plan(Invocation *invocation)
{
    Tally tally;
    if (!send_file(invocation, "/v1/plan", &tally))
        return false;
    if (option_is_set(invocation, "check") && tally.created + tally.updated > 0)
        invocation->exit_code = EXIT_DIFFERENT;
    if (invocation->json)
        return true;
    if (tally.created + tally.updated == 0)
        print_line("No changes.");
    else
        print_line("Plan: %zu to create, %zu to update, %zu unchanged.", tally.created, tally.updated, tally.unchanged);
    if (tally.risky)
        print_line("The changes marked ! could make existing data unreadable, so applying needs --force.");
    return true;
}

static bool run_apply(Invocation *invocation)
{
    Tally tally;
    if (option_is_set(invocation, "dry-run"))
        return run_plan(invocation);
    if (!send_file(invocation, option_is_set(invocation, "force") ? "/v1/apply?force=true" : "/v1/apply", &tally))
        return false;
    if (invocation->json)
        return true;
    if (tally.created + tally.updated == 0)
        print_line("No changes.");
    else
        print_line("Applied: %zu created, %zu updated, %zu unchanged.", tally.created, tally.updated, tally.unchanged);
    return true;
}

static bool run_export(Invocation *invocation)
{
    const char *path;
    json_t *reply, *omission;
    size_t i;
    if (!rest_object_path(invocation, argument_at(invocation, 0), "/export", &path) ||
        !client_call(invocation, "GET", path, NULL, &reply))
        return false;
    if (invocation->json)
        print_json(reply);
    else if (member_text(reply, "Definitions"))
        fputs(member_text(reply, "Definitions"), stdout); /* YAML has escaped the control characters */
    json_array_foreach (json_object_get(reply, "Omissions"), i, omission)
        print_note("skep export: %s", json_string_value(omission));
    return true;
}

const Command plan_command = {
    .name = "plan",
    .arguments = "FILE",
    .summary = "Show what applying a definition file would change",
    .example = "skep plan lake.yaml",
    .options = (const Option[]){{.name = "check", .help = "Exit with 6 if anything would change"}, {0}},
    .run = run_plan,
};

const Command apply_command = {
    .name = "apply",
    .arguments = "FILE",
    .summary = "Make the catalog agree with a definition file",
    .example = "skep apply lake.yaml",
    .options = (const Option[]){{.name = "force", .help = "Also make changes that could leave data unreadable"},
                                {.name = "dry-run", .help = "Show what would change, as `skep plan` does"},
                                {0}},
    .run = run_apply,
};

const Command export_command = {
    .name = "export",
    .arguments = "DB[.TABLE]",
    .summary = "Write a database or a table as a definition file",
    .example = "skep export raw.events > events.yaml",
    .run = run_export,
};
