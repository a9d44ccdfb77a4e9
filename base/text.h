/* Strings, lists of strings and string maps. Values are immutable and live in an arena. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef LIST(const char *) Strings;

typedef struct {
    const char *key, *value;
} Parameter;

/* A map that keeps its order. */
typedef LIST(Parameter) Parameters;

/* These three take NULL, which equals only NULL. */
static inline bool text_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool text_equal_nocase(const char *a, const char *b);

static inline bool text_is_empty(const char *text)
{
    return !text || !*text;
}

static inline bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* g_ascii_tolower is a call into GLib, which doubles the time of a loop over bytes. */
static inline char ascii_lower(char byte)
{
    return (char)(byte >= 'A' && byte <= 'Z' ? byte + ('a' - 'A') : byte);
}

/* Unicode lower case. Returns `text` itself if that changes nothing; NULL stays NULL. */
const char *text_lower(Arena *arena, const char *text);

/* Joins its arguments, several times faster than arena_printf. */
#define text_concat(arena, ...) text_concat_array(arena, (const char *[]){__VA_ARGS__, NULL})
char *text_concat_array(Arena *arena, const char *const *parts) __attribute__((returns_nonnull));

/* In decimal. */
const char *text_of_number(Arena *arena, int64_t number);
/* A copy in which whatever is not UTF-8 is replaced. */
char *text_valid(Arena *arena, const char *text);
/* Hex digits, for a name that must not be taken already. They are no secret. */
const char *text_random(Arena *arena, size_t digits);

/* For qsort, on strings or on structs that start with one. */
int compare_strings(const void *a, const void *b);
/* Sorts by bytes and removes repeats. */
void strings_sort_unique(Strings *strings);
bool strings_contain(Strings strings, const char *text);

const char *parameters_get(Parameters parameters, const char *key);
bool parameters_is_true(Parameters parameters, const char *key);
/* Both make a new array, so other copies of the map stay as they were. */
void parameters_set(Arena *arena, Parameters *parameters, const char *key, const char *value);
void parameters_remove(Arena *arena, Parameters *parameters, const char *key);
