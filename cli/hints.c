/* Finds the name that was probably meant, among commands, options and what the catalog holds. */
#include "cli/hints.h"

#include "cli/client.h"

#include <glib.h>

enum { LONGEST_COMPARED = 128, LETTERS_PER_SLIP = 3, SHORTEST_PREFIX = 3, MOST_NAMES = 1000 };

/* A slip is a letter added, dropped or changed, or two that are swapped. */
static size_t count_slips(const char *a, size_t height, const char *b, size_t width)
{
    uint8_t slips[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1];
    for (size_t i = 0; i <= height; i++)
        for (size_t j = 0; j <= width; j++) {
            size_t least = MAX(i, j);
            if (i && j)
                least = MIN(MIN(slips[i - 1][j], slips[i][j - 1]) + 1, slips[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                least = MIN(least, slips[i - 2][j - 2] + 1U);
            slips[i][j] = (uint8_t)least;
        }
    return slips[height][width];
}

const char *closest_word(const char *typed, Strings words)
{
    g_autofree char *a = g_ascii_strdown(typed, -1);
    size_t length = strlen(a), allowed = length / LETTERS_PER_SLIP, fewest = SIZE_MAX;
    const char *closest = NULL;
    EACH (word, words) {
        g_autofree char *b = g_ascii_strdown(*word, -1);
        if (MAX(length, strlen(b)) > LONGEST_COMPARED)
            continue;
        size_t slips = count_slips(a, length, b, strlen(b));
        if (slips < fewest && (slips <= allowed || (length >= SHORTEST_PREFIX && text_starts_with(b, a)))) {
            fewest = slips;
            closest = *word;
        }
    }
    return closest;
}

/* Whether a whole list lacks the name. If so, sets `closest`. */
static bool is_lacking(Invocation *invocation, const char *path, const char *member, const char *name,
                       const char **closest)
{
    json_t *reply, *item;
    size_t i;
    Strings names = {0};
    if (!client_list(invocation, path, member, MOST_NAMES, &reply))
        return false;
    json_array_foreach (json_object_get(reply, member), i, item)
        if (member_text(item, "Name"))
            *list_add(invocation->arena, &names) = member_text(item, "Name");
    *closest = closest_word(name, names);
    return names.count < MOST_NAMES && !strings_contain(names, name);
}

static const char *hint_for_job(Invocation *invocation, const char *name)
{
    Arena *arena = invocation->arena;
    const char *closest;
    if (!is_lacking(invocation, rest_path(arena, "jobs"), "Jobs", name, &closest))
        return NULL;
    if (g_file_test(name, G_FILE_TEST_IS_REGULAR))
        return text_concat(arena, "That is a file: `skep apply ", name, "` defines its jobs, which then run by name.");
    json_t *reply;
    if (client_call(invocation, "GET", rest_path(arena, "crawlers", name), NULL, &reply))
        return text_concat(arena, "That is a crawler: `skep crawl --crawler ", name, "` runs it.");
    return closest ? text_concat(arena, "Did you mean ", closest, "?")
                   : "`skep apply FILE` defines jobs, and `skep jobs` lists them.";
}

static const char *hint_for_object(Invocation *invocation, const char *name, bool may_be_table)
{
    Arena *arena = invocation->arena;
    const char *dot = strchr(name, '.'), *closest;
    const char *database = dot ? arena_strndup(arena, name, (size_t)(dot - name)) : name;
    if (is_lacking(invocation, rest_path(arena, "databases"), "DatabaseList", database, &closest))
        return closest ? text_concat(arena, "Did you mean ", closest, may_be_table && dot ? dot : "", "?")
               : may_be_table && !dot ? "A table is named DB.TABLE. `skep databases` lists the databases."
                                      : "`skep databases` lists the databases.";
    if (!dot ||
        !is_lacking(invocation, rest_path(arena, "databases", database, "tables"), "TableList", dot + 1, &closest))
        return NULL;
    return closest ? text_concat(arena, "Did you mean ", database, ".", closest, "?")
                   : text_concat(arena, "`skep tables ", database, "` lists its tables.");
}

const char *hint_for_missing(Invocation *invocation)
{
    const char *declared = invocation->command->arguments, *name = argument_at(invocation, 0);
    if (!name || client_status(invocation) != 404)
        return NULL;
    /* Looking must not change the command's own outcome. */
    Invocation lookup = *invocation;
    lookup.error = &(Error){0};
    declared += *declared == '[';
    return text_starts_with(declared, "JOB") ? hint_for_job(&lookup, name)
           : text_starts_with(declared, "DB")
               ? hint_for_object(&lookup, text_lower(lookup.arena, name), strstr(declared, "TABLE"))
               : NULL;
}
