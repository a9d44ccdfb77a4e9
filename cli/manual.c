/* Writes roff for man, and completion scripts for bash and zsh. */
#include "cli/manual.h"

#include "base/version.h"
#include "cli/client.h"

#include <glib.h>
#include <stdio.h>

static void put_roff(const char *request, const char *text)
{
    g_autoptr(GString) line = g_string_new(text);
    g_string_replace(line, "\\", "\\e", 0);
    g_string_replace(line, "-", "\\-", 0);
    g_string_replace(line, "'", "\\(aq", 0);
    g_string_replace(line, "\"", "\\(dq", 0);
    g_string_replace(line, "\n", "\n\\&", 0);
    printf("%s\\&%s\n", request, line->str);
}

static void put_man_command(Arena *arena, const Command *command)
{
    put_roff(".SS ", text_concat(arena, "skep ", command->name, command->arguments ? " " : NULL, command->arguments));
    put_roff("", text_concat(arena, command->summary, "."));
    Options options = command_options(arena, command);
    EACH (option, options) {
        put_roff(".TP\n.B ",
                 text_concat(arena, "--", option->name, option->placeholder ? " " : NULL, option->placeholder));
        put_roff("", option_help(arena, option));
    }
    put_roff(".PP\nExample:\n.RS\n.EX\n", command->example);
    puts(".EE\n.RE");
}

void print_man_page(Commands commands)
{
    Arena arena = {0};
    puts(".TH SKEP 1 \"\" \"skep " SKEP_VERSION "\"\n.nh\n.ad l\n"
         ".SH NAME\nskep \\- a Hive-compatible metastore, with crawlers and jobs\n"
         ".SH SYNOPSIS\n.B skep\nCOMMAND [OPTION...] [ARGUMENT...]\n.br\n"
         ".B skep\n\\-\\-help | \\-\\-version | \\-\\-man | \\-\\-completion bash|zsh\n"
         ".SH DESCRIPTION\n.B skep serve\n"
         "keeps databases, tables, partitions and schema versions in SQLite, and serves them over Hive's Thrift\n"
         "interface, the AWS Glue API and REST. Most other commands are clients of that server.\n"
         ".SH COMMANDS");
    EACH (command, commands)
        put_man_command(&arena, *command);
    printf(".SH ENVIRONMENT\n"
           ".TP\n.B SKEP_URL\nWhere clients find the server (default: " DEFAULT_URL ").\n"
           ".TP\n.B SKEP_<OPTION>\nEach option of skep serve, such as SKEP_ALLOW_PATH. Commas separate repeats.\n"
           ".TP\n.B AWS_*\nThe standard settings for S3, AWS_ENDPOINT_URL among them.\n"
           ".SH EXIT STATUS\n"
           ".TP\n0\nSuccess.\n"
           ".TP\n%d\nA mistake in the command line, or in a file that it names.\n"
           ".TP\n%d\nThere is no such object.\n"
           ".TP\n%d\nIt is not allowed as things stand.\n"
           ".TP\n%d\nNo server answered.\n"
           ".TP\n%d\n\\-\\-check found something to change.\n"
           ".TP\n1\nAny other failure.\n"
           ".SH SEE ALSO\nThe manual is installed in share/doc/skep, from README.md on.\n",
           EXIT_USAGE, EXIT_MISSING, EXIT_REFUSED, EXIT_UNREACHABLE, EXIT_DIFFERENT);
    arena_release(&arena);
}

/* Whatever is neither a command nor an option is left to bash, which offers files. */
static void put_bash(Arena *arena, Commands commands)
{
    fputs("_skep() {\n"
          "    local word=${COMP_WORDS[COMP_CWORD]} words=\n"
          "    if ((COMP_CWORD == 1)); then\n"
          "        words='--help --version",
          stdout);
    EACH (command, commands)
        printf(" %s", (*command)->name);
    puts("'\n    elif [[ $word == -* ]]; then\n        case ${COMP_WORDS[1]} in");
    EACH (command, commands) {
        printf("        %s) words='--help", (*command)->name);
        Options options = command_options(arena, *command);
        EACH (option, options)
            printf(" --%s", option->name);
        puts("' ;;");
    }
    puts("        esac\n"
         "    fi\n"
         "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
         "}\n"
         "complete -o default -F _skep skep");
}

static void put_word(const char *word)
{
    g_autofree char *quoted = g_shell_quote(word);
    printf(" \\\n        %s", quoted);
}

static const char *zsh_escaped(Arena *arena, const char *text)
{
    g_autoptr(GString) escaped = g_string_new(NULL);
    for (const char *at = text; *at; at++)
        g_string_append_printf(escaped, strchr("\\[]:", *at) ? "\\%c" : "%c", *at);
    return arena_strdup(arena, escaped->str);
}

static void put_zsh(Arena *arena, Commands commands)
{
    fputs("#compdef skep\nif ((CURRENT == 2)); then\n    local -a names=(", stdout);
    EACH (command, commands)
        put_word(text_concat(arena, (*command)->name, ":", (*command)->summary));
    puts(")\n    _describe command names\n    return\nfi\nshift words\n((CURRENT--))\ncase $words[1] in");
    EACH (command, commands) {
        printf("%s)\n    _arguments '--help[Show the options]' '*:argument:_files'", (*command)->name);
        Options options = command_options(arena, *command);
        EACH (option, options) {
            const char *help = zsh_escaped(arena, option->help);
            put_word(option->placeholder ? text_concat(arena, "*--", option->name, "=[", help,
                                                       "]:", zsh_escaped(arena, option->placeholder), ":_files")
                                         : text_concat(arena, "--", option->name, "[", help, "]"));
        }
        puts(" ;;");
    }
    puts("esac");
}

bool print_completion(Commands commands, const char *shell)
{
    if (!text_equal(shell, "bash") && !text_equal(shell, "zsh"))
        return false;
    Arena arena = {0};
    (text_equal(shell, "bash") ? put_bash : put_zsh)(&arena, commands);
    arena_release(&arena);
    return true;
}
