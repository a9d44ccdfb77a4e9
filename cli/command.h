/* How a command declares its arguments, options and help, and how it is run. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <stdint.h>

/* Besides 0 for success and 1 for any other failure. */
enum {
    EXIT_USAGE = 2,       /* a mistake in the command line, or in the file that it names */
    EXIT_MISSING = 3,     /* no such database, table, partition, version or lock */
    EXIT_REFUSED = 4,     /* well formed, but not allowed as things stand */
    EXIT_UNREACHABLE = 5, /* no server answered */
    EXIT_DIFFERENT = 6,   /* --check found something to change */
};

typedef struct {
    const char *name;
    const char *placeholder; /* NULL for a flag */
    const char *help;
    const char *standard; /* the value when it is not given, or NULL */
} Option;

typedef struct Invocation Invocation;

typedef struct {
    const char *name;
    /* As in "DB.TABLE [FILE] KEY=VALUE...". It also says how many are taken: brackets are optional, dots repeat. */
    const char *arguments;
    const char *summary;
    const char *example;
    const Option *options; /* ended by a zeroed one; may be NULL */
    /* Prints its result, or returns false with the invocation's error set. */
    bool (*run)(Invocation *invocation);
    /* Its options are also SKEP_<OPTION> in the environment. Every other command is a client, and takes --json. */
    bool is_server;
} Command;

struct Invocation {
    const Command *command;
    Arena *arena;
    Error *error;
    Strings arguments;  /* UTF-8, and as many as the command declares */
    Parameters options; /* as given, repeats included */
    bool json;
    int exit_code; /* if left 0, it follows from the error */
    struct Client *client;
};

typedef LIST(Option) Options;

/* Its own, and --json where it takes that. */
Options command_options(Arena *arena, const Command *command);
/* With its default. */
const char *option_help(Arena *arena, const Option *option);

/* `argv` starts with the command's name. Reports any failure, and returns the exit code. */
int command_run(const Command *command, int argc, char **argv);

/* NULL if there are not so many. */
const char *argument_at(const Invocation *invocation, size_t position);
/* Splits DB.TABLE at its first dot. */
MUST_CHECK bool argument_table(Invocation *invocation, const char *text, const char **database, const char **table);
/* `what` names the argument or option in the message. */
MUST_CHECK bool argument_number(Invocation *invocation, const char *what, const char *text, int64_t least, int64_t most,
                                int64_t *number);

bool option_is_set(const Invocation *invocation, const char *name);
/* The last value given, or else the standard one. */
const char *option_value(const Invocation *invocation, const char *name);
/* Every value given. In the environment, commas separate them. */
Strings option_values(const Invocation *invocation, const char *name);
/* The same, where each is NAME=VALUE. */
MUST_CHECK bool option_pairs(Invocation *invocation, const char *name, Parameters *pairs);
/* Leaves `number` as it is if the option has no value. */
MUST_CHECK bool option_number(Invocation *invocation, const char *name, int64_t least, int64_t most, int64_t *number);

/* A location from the command line, where a path may be relative. */
const char *location_argument(Arena *arena, const char *text);
