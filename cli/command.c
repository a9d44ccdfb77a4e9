/* Parses a command line by its command's declaration, and turns the outcome into a message and an exit code. */
#include "cli/command.h"

#include "cli/client.h"
#include "cli/hints.h"
#include "cli/output.h"

#include <errno.h>
#include <glib.h>
#include <inttypes.h>
#include <stdio.h>

static const Option json_option = {.name = "json", .help = "Print JSON, for scripts"};

/* Where GLib puts what it finds for one option. */
typedef struct {
    const Option *option;
    gboolean flag;
    char **values;
} Slot;
typedef LIST(Slot) Slots;

Options command_options(Arena *arena, const Command *command)
{
    Options options = {0};
    for (const Option *option = command->options; option && option->name; option++)
        *list_add(arena, &options) = *option;
    if (!command->is_server)
        *list_add(arena, &options) = json_option;
    return options;
}

const char *option_help(Arena *arena, const Option *option)
{
    return option->standard ? text_concat(arena, option->help, " (default: ", option->standard, ")") : option->help;
}

static Slots slots_of(Arena *arena, const Command *command)
{
    Slots slots = {0};
    Options options = command_options(arena, command);
    EACH (option, options)
        list_add(arena, &slots)->option = option;
    return slots;
}

static GOptionContext *new_parser(Arena *arena, const Command *command, Slots slots, char ***arguments)
{
    LIST(GOptionEntry) entries = {0};
    EACH (slot, slots) {
        const Option *option = slot->option;
        *list_add(arena, &entries) =
            (GOptionEntry){.long_name = option->name,
                           .arg = option->placeholder ? G_OPTION_ARG_FILENAME_ARRAY : G_OPTION_ARG_NONE,
                           .arg_data = option->placeholder ? (void *)&slot->values : &slot->flag,
                           .description = option_help(arena, option),
                           .arg_description = option->placeholder};
    }
    *list_add(arena, &entries) = (GOptionEntry){.long_name = G_OPTION_REMAINING,
                                                .arg = G_OPTION_ARG_FILENAME_ARRAY,
                                                .arg_data = arguments,
                                                .arg_description = command->arguments};
    list_add(arena, &entries);
    GOptionContext *parser = g_option_context_new(NULL);
    g_option_context_add_main_entries(parser, entries.items, NULL);
    g_option_context_set_summary(parser, text_concat(arena, command->summary, "."));
    g_option_context_set_description(
        parser,
        text_concat(arena,
                    command->is_server
                        ? "Each option is also SKEP_<OPTION> in the environment."
                        : "The server is at SKEP_URL (default: " DEFAULT_URL
                          "). SKEP_KEY gives an access key, and\nSKEP_CA_FILE the authority of its certificate.",
                    "\n\nExample:\n  ", command->example));
    return parser;
}

static void add_option(Invocation *invocation, const Option *option, const char *value)
{
    *list_add(invocation->arena, &invocation->options) = (Parameter){option->name, value};
    if (option->placeholder && !*value)
        error_set(invocation->error, ERROR_INVALID_ARGUMENT, "--%s needs a value", option->name);
}

static void take_slot(Invocation *invocation, const Slot *slot)
{
    g_auto(GStrv) values = slot->values;
    if (slot->flag)
        add_option(invocation, slot->option, "");
    for (char **value = values; value && *value; value++)
        add_option(invocation, slot->option, arena_strdup(invocation->arena, *value));
}

static bool check_arguments(const Invocation *invocation)
{
    const char *declared = invocation->command->arguments ? invocation->command->arguments : "";
    g_auto(GStrv) words = g_strsplit(declared, " ", -1);
    size_t count = invocation->arguments.count, most = g_strv_length(words);
    if (count < most && *words[count] != '[')
        return fail(invocation->error, ERROR_INVALID_ARGUMENT, "%s is missing. Example:  %s", words[count],
                    invocation->command->example);
    if (count > most && !strstr(declared, "..."))
        return fail(invocation->error, ERROR_INVALID_ARGUMENT, "unexpected argument '%s'. Example:  %s",
                    invocation->arguments.items[most], invocation->command->example);
    EACH (argument, invocation->arguments)
        if (!**argument || !g_utf8_validate(*argument, -1, NULL))
            return fail(invocation->error, ERROR_INVALID_ARGUMENT, "argument %td is %s",
                        argument - invocation->arguments.items + 1, **argument ? "not UTF-8" : "empty");
    return true;
}

static bool refuse_option(Invocation *invocation, const char *typed)
{
    Arena *arena = invocation->arena;
    Strings names = {0};
    const char *all = "";
    Options options = command_options(arena, invocation->command);
    EACH (option, options) {
        *list_add(arena, &names) = option->name;
        all = text_concat(arena, all, *all ? ", --" : "--", option->name);
    }
    const char *name = typed + strspn(typed, "-");
    const char *closest = closest_word(arena_strndup(arena, name, strcspn(name, "=")), names);
    if (closest)
        return fail(invocation->error, ERROR_INVALID_ARGUMENT, "there is no option %.100s. Did you mean --%s?", typed,
                    closest);
    return fail(invocation->error, ERROR_INVALID_ARGUMENT, "there is no option %.100s. It takes %s. Example:  %s",
                typed, all, invocation->command->example);
}

static bool parse(Invocation *invocation, int argc, char **argv)
{
    Arena *arena = invocation->arena;
    Slots slots = slots_of(arena, invocation->command);
    g_auto(GStrv) arguments = NULL;
    g_autoptr(GOptionContext) parser = new_parser(arena, invocation->command, slots, &arguments);
    g_autoptr(GError) problem = NULL;
    if (!g_option_context_parse(parser, &argc, &argv, &problem)) {
        const char *typed = strchr(problem->message, '-'); /* GLib names it nowhere else */
        return problem->code == G_OPTION_ERROR_UNKNOWN_OPTION && typed
                   ? refuse_option(invocation, typed)
                   : fail(invocation->error, ERROR_INVALID_ARGUMENT, "%s", problem->message);
    }
    EACH (slot, slots)
        take_slot(invocation, slot);
    for (char **argument = arguments; argument && *argument; argument++)
        *list_add(arena, &invocation->arguments) = arena_strdup(arena, *argument);
    invocation->json = parameters_get(invocation->options, json_option.name) != NULL;
    return invocation->error->code == ERROR_NONE && check_arguments(invocation);
}

static int exit_code_of(const Error *error)
{
    if (error_is_missing(error))
        return EXIT_MISSING;
    switch (error->code) {
    case ERROR_INVALID_ARGUMENT:
    case ERROR_INVALID_OBJECT:
    case ERROR_TOO_LARGE:
        return EXIT_USAGE;
    case ERROR_EXISTS:
    case ERROR_REFUSED:
    case ERROR_CONFLICT:
    case ERROR_UNSUPPORTED:
        return EXIT_REFUSED;
    default:
        return EXIT_FAILURE;
    }
}

int command_run(const Command *command, int argc, char **argv)
{
    Arena arena = {0};
    Error error = {0};
    Invocation invocation = {.command = command, .arena = &arena, .error = &error};
    g_set_prgname(text_concat(&arena, "skep ", command->name));
    bool ok = parse(&invocation, argc, argv) && command->run(&invocation);
    if (fflush(stdout) != 0 || ferror(stdout))
        ok = fail(&error, ERROR_IO, "cannot write the output: %s", g_strerror(errno));
    if (!ok)
        print_note("skep %s: %s", command->name, error.message);
    const char *hint = ok ? NULL : hint_for_missing(&invocation);
    if (hint)
        print_note("%s", hint);
    client_close(&invocation);
    arena_release(&arena);
    return ok || invocation.exit_code ? invocation.exit_code : exit_code_of(&error);
}

const char *argument_at(const Invocation *invocation, size_t position)
{
    return position < invocation->arguments.count ? invocation->arguments.items[position] : NULL;
}

bool argument_table(Invocation *invocation, const char *text, const char **database, const char **table)
{
    const char *dot = strchr(text, '.');
    if (!dot || dot == text || !dot[1])
        return fail(invocation->error, ERROR_INVALID_ARGUMENT, "'%s' is not a table's name: write DB.TABLE", text);
    *database = arena_strndup(invocation->arena, text, (size_t)(dot - text));
    *table = dot + 1;
    return true;
}

bool argument_number(Invocation *invocation, const char *what, const char *text, int64_t least, int64_t most,
                     int64_t *number)
{
    if (g_ascii_string_to_signed(text, 10, least, most, number, NULL))
        return true;
    const char *limit = most == INT64_MAX ? "up" : arena_printf(invocation->arena, "to %" PRId64, most);
    return fail(invocation->error, ERROR_INVALID_ARGUMENT, "%s takes a whole number from %" PRId64 " %s, not '%s'",
                what, least, limit, text);
}

static const char *from_environment(const Invocation *invocation, const char *name)
{
    if (!invocation->command->is_server)
        return NULL;
    g_autofree char *upper = g_strdelimit(g_ascii_strup(name, -1), "-", '_');
    const char *value = g_getenv(text_concat(invocation->arena, "SKEP_", upper));
    return text_is_empty(value) ? NULL : value;
}

static const char *given_value(const Invocation *invocation, const char *name)
{
    const char *value = from_environment(invocation, name);
    EACH (option, invocation->options)
        if (text_equal(option->key, name))
            value = option->value;
    return value;
}

bool option_is_set(const Invocation *invocation, const char *name)
{
    return given_value(invocation, name) != NULL;
}

const char *option_value(const Invocation *invocation, const char *name)
{
    const char *value = given_value(invocation, name);
    for (const Option *option = invocation->command->options; !value && option->name; option++)
        if (text_equal(option->name, name))
            return option->standard;
    return value;
}

Strings option_values(const Invocation *invocation, const char *name)
{
    Strings values = {0};
    EACH (option, invocation->options)
        if (text_equal(option->key, name))
            *list_add(invocation->arena, &values) = option->value;
    const char *inherited = values.count ? NULL : from_environment(invocation, name);
    g_auto(GStrv) parts = g_strsplit(inherited ? inherited : "", ",", -1);
    for (char **part = parts; *part; part++)
        if (**part)
            *list_add(invocation->arena, &values) = arena_strdup(invocation->arena, *part);
    return values;
}

bool option_pairs(Invocation *invocation, const char *name, Parameters *pairs)
{
    *pairs = (Parameters){0};
    Strings values = option_values(invocation, name);
    EACH (value, values) {
        const char *equals = strchr(*value, '=');
        if (!equals || equals == *value)
            return fail(invocation->error, ERROR_INVALID_ARGUMENT, "--%s takes NAME=VALUE, not '%.100s'", name, *value);
        parameters_set(invocation->arena, pairs, arena_strndup(invocation->arena, *value, (size_t)(equals - *value)),
                       equals + 1);
    }
    return true;
}

bool option_number(Invocation *invocation, const char *name, int64_t least, int64_t most, int64_t *number)
{
    const char *text = option_value(invocation, name);
    return !text || argument_number(invocation, text_concat(invocation->arena, "--", name), text, least, most, number);
}

const char *location_argument(Arena *arena, const char *text)
{
    g_autofree char *path = g_uri_peek_scheme(text) ? NULL : g_canonicalize_filename(text, NULL);
    return path ? arena_strdup(arena, path) : text;
}
