/* Picks the command. */
#include "base/version.h"
#include "cli/commands.h"
#include "cli/hints.h"
#include "cli/manual.h"
#include "cli/output.h"
#include "crawler/child.h"
#include "engine/compute/compute.h"
#include "engine/spark/guard.h"

#include <glib.h>
#include <locale.h>
#include <stdio.h>
#include <unistd.h>

/* clang-format off */
static const Command *const commands[] = {
    &serve_command,
    &databases_command,
    &tables_command,
    &partitions_command,
    &describe_command,
    &history_command,
    &diff_command,
    &restore_command,
    &drop_command,
    &add_partition_command,
    &drop_partition_command,
    &repair_command,
    &plan_command,
    &apply_command,
    &export_command,
    &jobs_command,
    &run_command,
    &runs_command,
    &run_report_command,
    &stop_command,
    &bookmark_command,
    &compact_command,
    &evaluate_command,
    &rulesets_command,
    &triggers_command,
    &events_command,
    &locks_command,
    &unlock_command,
    &import_command,
    &backup_command,
    &check_command,
    &key_command,
    &reconcile_command,
    &crawl_command,
    &crawlers_command,
    &crawl_report_command,
};
/* clang-format on */

static void print_usage(FILE *out)
{
    fputs("Usage: skep COMMAND [OPTION...]\n\nCommands:\n", out);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(out, "  %-16s%s\n", commands[i]->name, commands[i]->summary);
    fputs("\nRun `skep COMMAND --help` for its options and an example.\n"
          "skep --version, --man and --completion bash|zsh print the release, a man page and shell completion.\n",
          out);
}

static int refuse_command(const char *typed)
{
    const char *names[G_N_ELEMENTS(commands)];
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        names[i] = commands[i]->name;
    const char *closest = closest_word(typed, (Strings){names, G_N_ELEMENTS(names), 0});
    if (closest)
        print_note("skep: '%s' is not a command. Did you mean `skep %s`?", typed, closest);
    else
        print_note("skep: '%s' is not a command. `skep --help` lists them, and `skep serve` starts the server.", typed);
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    if (argc == 3 && text_equal(argv[1], "help")) {
        argv[1] = argv[2];
        argv[2] = "--help";
    }
    const char *name = argc > 1 ? argv[1] : "";
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (text_equal(name, commands[i]->name))
            return command_run(commands[i], argc - 1, argv + 1);
    if (text_equal(name, CRAWL_CHILD_COMMAND))
        return crawl_child_main();
    if (text_equal(name, COMPUTE_COMMAND))
        _exit(compute_main());
    if (text_equal(name, GUARD_COMMAND) && argc > 3)
        return guard_main(argv + 2);
    if (text_equal(name, "--version") || text_equal(name, "version")) {
        puts("skep " SKEP_VERSION);
        return EXIT_SUCCESS;
    }
    Commands all = {.items = commands, .count = G_N_ELEMENTS(commands)};
    if (text_equal(name, "--man")) {
        print_man_page(all);
        return EXIT_SUCCESS;
    }
    if (text_equal(name, "--completion")) {
        if (argc == 3 && print_completion(all, argv[2]))
            return EXIT_SUCCESS;
        print_note("skep: --completion takes bash or zsh");
        return EXIT_USAGE;
    }
    bool asked = text_equal(name, "--help") || text_equal(name, "-h") || text_equal(name, "help");
    if (!asked && *name)
        return refuse_command(name);
    print_usage(asked ? stdout : stderr);
    return asked ? EXIT_SUCCESS : EXIT_USAGE;
}
