/* Compiles and matches wildcard patterns. */
#include "schema/pattern.h"

#include "base/text.h"

#include <glib.h>

/* Bytes that UTF-8 never uses. */
#define ANY_RUN "\xff"
#define ANY_ONE "\xfe"

struct Pattern {
    Strings alternatives;
    bool any_case;
};

const Pattern *pattern_compile(Arena *arena, const char *text, PatternSyntax syntax)
{
    Pattern *pattern = arena_new(arena, Pattern);
    bool is_sql = syntax == PATTERN_SQL_LIKE, is_names = syntax == PATTERN_NAMES;
    bool takes_sql = is_sql || syntax == PATTERN_EITHER_LIKE;
    bool has_flag = !is_sql && text_starts_with(text, "(?i)");
    pattern->any_case = is_names || has_flag;
    char *out = arena_alloc(arena, strlen(text) + 1);
    *list_add(arena, &pattern->alternatives) = out;
    for (const char *at = text + (has_flag ? 4 : 0); *at; at++) {
        if (*at == '\\' && at[1]) {
            *out++ = *++at;
        } else if (!is_sql && at[0] == '.' && at[1] == '*') {
            *out++ = *ANY_RUN;
            at++;
        } else if (takes_sql ? *at == '%' : is_names && *at == '*') {
            *out++ = *ANY_RUN;
        } else if ((takes_sql && *at == '_') || (!is_sql && *at == '.')) {
            *out++ = *ANY_ONE;
        } else if (is_names && *at == '|') {
            *list_add(arena, &pattern->alternatives) = ++out;
        } else if (!is_names || *at != ' ') {
            *out++ = *at;
        }
    }
    return pattern;
}

static const char *next_character(const char *text)
{
    do
        text++;
    while ((*text & 0xc0) == 0x80);
    return text;
}

static bool matches(const char *pattern, const char *text, bool any_case)
{
    const char *after_run = NULL, *run_end = NULL;
    while (*text) {
        if (*pattern == *ANY_RUN) {
            if (!*++pattern)
                return true;
            after_run = pattern;
            run_end = text;
        } else if (*pattern == *ANY_ONE) {
            pattern++;
            text = next_character(text);
        } else if (*pattern == *text || (any_case && ascii_lower(*pattern) == ascii_lower(*text))) {
            pattern++;
            text++;
        } else if (after_run) {
            pattern = after_run;
            text = run_end = next_character(run_end);
        } else {
            return false;
        }
    }
    while (*pattern == *ANY_RUN)
        pattern++;
    return !*pattern;
}

bool pattern_matches(const Pattern *pattern, const char *text)
{
    if (!pattern)
        return true;
    EACH (alternative, pattern->alternatives)
        if (matches(*alternative, text, pattern->any_case))
            return true;
    return false;
}

const char *pattern_prefix(Arena *arena, const Pattern *pattern)
{
    const char *first = pattern->alternatives.items[0];
    return pattern->any_case ? "" : arena_strndup(arena, first, strcspn(first, ANY_RUN ANY_ONE));
}
