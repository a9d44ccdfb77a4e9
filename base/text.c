/* Strings, lists of strings and string maps. */
#include "base/text.h"

#include "base/buffer.h"

#include <glib.h>
#include <stdlib.h>

bool text_equal_nocase(const char *a, const char *b)
{
    return a && b ? g_ascii_strcasecmp(a, b) == 0 : a == b;
}

const char *text_lower(Arena *arena, const char *text)
{
    const char *at = text;
    while (at && *at && !(*at & 0x80) && !g_ascii_isupper(*at))
        at++;
    if (text_is_empty(at))
        return text;
    char *ascii = arena_strdup(arena, text), *to = ascii + (at - text);
    for (; *to && !(*to & 0x80); to++)
        *to = ascii_lower(*to);
    if (!*to)
        return ascii;
    g_autofree char *lower = g_utf8_validate(text, -1, NULL) ? g_utf8_strdown(text, -1) : g_ascii_strdown(text, -1);
    return arena_strdup(arena, lower);
}

char *text_concat_array(Arena *arena, const char *const *parts)
{
    size_t length = 0;
    for (const char *const *part = parts; *part; part++)
        length += strlen(*part);
    char *joined = arena_alloc(arena, length + 1);
    for (char *end = joined; *parts; parts++)
        end = stpcpy(end, *parts);
    return joined;
}

const char *text_of_number(Arena *arena, int64_t number)
{
    char digits[sizeof "-9223372036854775808"];
    Buffer text = {digits, 0, sizeof digits}; /* any number fits, so it never grows */
    buffer_append_number(&text, number);
    return arena_strndup(arena, digits, text.size);
}

char *text_valid(Arena *arena, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return arena_strdup(arena, valid);
}

const char *text_random(Arena *arena, size_t digits)
{
    char *text = arena_alloc(arena, digits + 1);
    for (size_t i = 0; i < digits; i++)
        text[i] = "0123456789abcdef"[g_random_int() % 16];
    return text;
}

int compare_strings(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void strings_sort_unique(Strings *strings)
{
    size_t in_order = 1;
    while (in_order < strings->count && strcmp(strings->items[in_order - 1], strings->items[in_order]) < 0)
        in_order++;
    if (in_order >= strings->count)
        return;
    qsort(strings->items, strings->count, sizeof *strings->items, compare_strings);
    size_t kept = 1;
    for (size_t i = 1; i < strings->count; i++)
        if (strcmp(strings->items[kept - 1], strings->items[i]) != 0)
            strings->items[kept++] = strings->items[i];
    strings->count = kept;
}

bool strings_contain(Strings strings, const char *text)
{
    EACH (item, strings)
        if (text_equal(*item, text))
            return true;
    return false;
}

const char *parameters_get(Parameters parameters, const char *key)
{
    EACH (parameter, parameters)
        if (strcmp(parameter->key, key) == 0)
            return parameter->value;
    return NULL;
}

bool parameters_is_true(Parameters parameters, const char *key)
{
    return text_equal_nocase(parameters_get(parameters, key), "true");
}

void parameters_set(Arena *arena, Parameters *parameters, const char *key, const char *value)
{
    Parameters copy = {.items = arena_array(arena, Parameter, parameters->count + 1)};
    bool replaced = false;
    EACH (old, *parameters) {
        bool same = strcmp(old->key, key) == 0;
        if (!same || value)
            copy.items[copy.count++] = (Parameter){old->key, same ? value : old->value};
        replaced |= same;
    }
    if (!replaced && value)
        copy.items[copy.count++] = (Parameter){key, value};
    *parameters = copy;
}

void parameters_remove(Arena *arena, Parameters *parameters, const char *key)
{
    if (parameters_get(*parameters, key))
        parameters_set(arena, parameters, key, NULL);
}
