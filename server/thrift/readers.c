/* Tells which calls a key with the role read may make over HTTP. A call that is not named here needs write. */
#include "server/thrift/dispatch.h"
#include "server/thrift/thrift.h"

#include <glib.h>

static const char *const reading_calls[] = {
    "get*",
    "fetch_partition_names_req",
    "partition_name_*",
    "list_roles",
    "list_privileges",
    "show_locks",
    "show_compact",
    "aliveSince",
    "set_ugi",
    "flushCache",
};

bool thrift_only_reads(Arena *arena, Bytes request, const char **name)
{
    Message message = {0};
    message_scan(&message, request, THRIFT_LARGEST_REQUEST);
    *name = message.has_header ? arena_strndup(arena, message.name.data, message.name.size) : "this message";
    for (size_t i = 0; i < G_N_ELEMENTS(reading_calls); i++)
        if (g_pattern_match_simple(reading_calls[i], *name))
            return true;
    return false;
}
