/* `skep events`, `skep locks` and `skep unlock`. */
#include "cli/client.h"
#include "cli/commands.h"
#include "cli/output.h"

#include <glib.h>
#include <inttypes.h>
#include <stdio.h>

#define WAIT_SECONDS "30"

enum { LARGEST_PAGE = 1000 };

/* `path`, narrowed to the DB or DB.TABLE argument if there is one. */
static bool scoped_path(Invocation *invocation, const char *path, const char **scoped)
{
    const char *database = argument_at(invocation, 0), *table = NULL;
    if (database && strchr(database, '.') && !argument_table(invocation, database, &database, &table))
        return false;
    *scoped = rest_query(invocation->arena, rest_query(invocation->arena, path, "database", database), "table", table);
    return true;
}

static const char *object_of(Arena *arena, const json_t *item)
{
    const char *database = member_text(item, "DatabaseName"), *table = member_text(item, "TableName");
    return text_concat(arena, database ? database : "", table ? "." : NULL, table);
}

/* The widths are fixed, since later events are not known yet. */
static void print_event(Arena *arena, const json_t *event)
{
    const json_t *partitions = json_object_get(event, "Partitions");
    size_t count = json_array_size(partitions);
    const char *time = time_text(arena, member_number(event, "Time"));
    print_line("%-8" PRId64 "  %-19s  %-16s  %s%s%s%s", member_number(event, "Id"), time ? time : "",
               member_text(event, "Type"), object_of(arena, event), count ? " " : "",
               count ? member_text(json_array_get(partitions, 0), "Name") : "",
               count > 1 ? arena_printf(arena, " and %zu more", count - 1) : "");
}

typedef struct {
    const char *path;
    const char *after; /* NULL for the oldest event kept */
    char last[24];
    int64_t left;
    bool waits;
} Tail;

static bool print_page(Invocation *invocation, Tail *tail, size_t *count)
{
    Arena arena = {0};
    const char *path = rest_query(&arena, tail->path, "after", tail->after);
    path = rest_query(&arena, path, "limit", arena_printf(&arena, "%d", (int)MIN(tail->left, LARGEST_PAGE)));
    json_t *reply, *event;
    bool ok = client_call(invocation, "GET", rest_query(&arena, path, "wait", tail->waits ? WAIT_SECONDS : NULL), NULL,
                          &reply);
    size_t i;
    json_array_foreach (json_object_get(reply, "Events"), i, event) {
        if (invocation->json)
            print_json_line(event);
        else
            print_event(&arena, event);
    }
    arena_release(&arena);
    if (!ok)
        return false;
    *count = i;
    tail->left -= (int64_t)i;
    g_snprintf(tail->last, sizeof tail->last, "%" PRId64, member_number(reply, "Last"));
    tail->after = tail->last;
    client_forget(invocation);
    return fflush(stdout) == 0;
}

static bool run_events(Invocation *invocation)
{
    Tail tail = {
        .after = option_value(invocation, "after"), .left = INT64_MAX, .waits = option_is_set(invocation, "follow")};
    if (tail.waits && !tail.after)
        tail.after = "now";
    if (!option_number(invocation, "limit", 1, INT64_MAX, &tail.left) ||
        !scoped_path(invocation, rest_query(invocation->arena, "/v1/events", "type", option_value(invocation, "type")),
                     &tail.path))
        return false;
    for (size_t count = 1; tail.left > 0 && (count > 0 || tail.waits);)
        if (!print_page(invocation, &tail, &count)) {
            if (*tail.last)
                error_prefix(invocation->error, "stopped after event %s: ", tail.last);
            return false;
        }
    return true;
}

static bool run_locks(Invocation *invocation)
{
    Arena *arena = invocation->arena;
    const char *path;
    json_t *reply, *lock;
    size_t i;
    if (!scoped_path(invocation, "/v1/locks", &path) || !client_call(invocation, "GET", path, NULL, &reply))
        return false;
    if (invocation->json)
        return print_json(reply);
    Grid grid = {.arena = arena};
    grid_row(&grid, "ID", "STATE", "TYPE", "ON", "USER", "HOST", "LAST HEARD");
    json_array_foreach (json_object_get(reply, "Locks"), i, lock) {
        int64_t blocker = member_number(lock, "BlockedBy");
        const char *partition = member_text(lock, "PartitionName");
        grid_row(&grid, text_of_number(arena, member_number(lock, "Id")),
                 blocker ? arena_printf(arena, "waits for %" PRId64, blocker) : "held", member_text(lock, "Type"),
                 text_concat(arena, object_of(arena, lock), partition ? " " : NULL, partition),
                 member_text(lock, "User"), member_text(lock, "Host"),
                 time_text(arena, member_number(lock, "HeartbeatTime")));
    }
    grid_print(&grid);
    return true;
}

static bool run_unlock(Invocation *invocation)
{
    const char *id = argument_at(invocation, 0);
    int64_t number;
    json_t *reply;
    if (!argument_number(invocation, "ID", id, 1, INT64_MAX, &number) ||
        !client_call(invocation, "DELETE", rest_path(invocation->arena, "locks", id), NULL, &reply))
        return false;
    if (invocation->json)
        print_json(reply);
    else
        print_line("Released lock %" PRId64 ".", number);
    return true;
}

static const Option event_options[] = {
    {.name = "follow", .help = "Wait for new events, and print them as they come"},
    {"after", "ID", "Start after this event (default: the oldest kept, or now with --follow)", NULL},
    {"type", "TYPE", "Only events of this type, such as ADD_PARTITION", NULL},
    {"limit", "COUNT", "Stop after so many", NULL},
    {0},
};

const Command events_command = {
    .name = "events",
    .arguments = "[DB[.TABLE]]",
    .summary = "Print the catalog's changes",
    .example = "skep events raw.events --follow --type ADD_PARTITION",
    .options = event_options,
    .run = run_events,
};

const Command locks_command = {
    .name = "locks",
    .arguments = "[DB[.TABLE]]",
    .summary = "List the locks that are held or awaited",
    .example = "skep locks curated.events",
    .run = run_locks,
};

const Command unlock_command = {
    .name = "unlock",
    .arguments = "ID",
    .summary = "Release a lock whose holder has died",
    .example = "skep unlock 42",
    .run = run_unlock,
};
