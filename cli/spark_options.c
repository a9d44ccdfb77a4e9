/* Reads and checks --spark-submit, --spark-master and --spark-conf. */
#include "cli/spark_options.h"

#include <glib.h>

/* Messages leave the values out, since they may be secrets. */
static bool read_settings(const Invocation *invocation, Parameters *settings)
{
    Arena *arena = invocation->arena;
    Strings values = option_values(invocation, "spark-conf");
    bool is_split_at_commas = !parameters_get(invocation->options, "spark-conf");
    const char *key = NULL;
    EACH (value, values) {
        const char *equals = text_starts_with(*value, "spark.") ? strchr(*value, '=') : NULL;
        if (equals)
            key = arena_strndup(arena, *value, (size_t)(equals - *value));
        else if (!key || !is_split_at_commas)
            return fail(invocation->error, ERROR_INVALID_ARGUMENT,
                        "--spark-conf takes KEY=VALUE, with a key that starts with 'spark.', not '%.*s'",
                        (int)strcspn(*value, "=: "), *value);
        parameters_set(arena, settings, key,
                       equals ? equals + 1 : text_concat(arena, parameters_get(*settings, key), ",", *value));
    }
    return true;
}

/* The driver runs on this machine. */
static const char *reachable(Arena *arena, const char *scheme, const char *address)
{
    const char *loopback = text_starts_with(address, "0.0.0.0:") ? "127.0.0.1"
                           : text_starts_with(address, "[::]:")  ? "[::1]"
                                                                 : NULL;
    return loopback ? text_concat(arena, scheme, loopback, strrchr(address, ':')) : text_concat(arena, scheme, address);
}

bool spark_options(const Invocation *invocation, const char *thrift, const char *http, SparkSetup *setup)
{
    Arena *arena = invocation->arena;
    const char *submit = option_value(invocation, "spark-submit");
    *setup = (SparkSetup){.master = option_value(invocation, "spark-master"),
                          .thrift_uri = reachable(arena, "thrift://", thrift),
                          .url = reachable(arena, "http://", http)};
    if (!read_settings(invocation, &setup->settings))
        return false;
    if (!submit)
        return (!setup->master && !setup->settings.count) ||
               fail(invocation->error, ERROR_INVALID_ARGUMENT, "--spark-master and --spark-conf need --spark-submit");
    g_autofree char *found = g_find_program_in_path(submit);
    if (!found)
        return fail(invocation->error, ERROR_INVALID_ARGUMENT, "--spark-submit names '%s', which is not a program",
                    submit);
    setup->submit = location_argument(arena, found);
    return true;
}
