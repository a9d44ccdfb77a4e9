/* Builds and parses partition names. */
#include "schema/partition_name.h"

#include <glib.h>

static char *put_escaped(char *out, const char *text)
{
    static const bool special[256] = {
        ['"'] = 1, ['#'] = 1, ['%'] = 1,  ['\''] = 1, ['*'] = 1, ['/'] = 1, [':'] = 1, ['='] = 1,
        ['?'] = 1, ['['] = 1, ['\\'] = 1, [']'] = 1,  ['^'] = 1, ['{'] = 1, [0x7f] = 1};
    for (const unsigned char *at = (const unsigned char *)(*text ? text : DEFAULT_PARTITION); *at; at++) {
        if (*at < ' ' || special[*at]) {
            *out++ = '%';
            *out++ = "0123456789ABCDEF"[*at >> 4];
            *out++ = "0123456789ABCDEF"[*at & 15];
        } else {
            *out++ = (char)*at;
        }
    }
    return out;
}

const char *partition_name(Arena *arena, Columns keys, Strings values)
{
    size_t count = MIN(keys.count, values.count), most = 1;
    for (size_t i = 0; i < count; i++)
        most += 3 * (strlen(keys.items[i].name) + strlen(values.items[i])) + 2 * sizeof DEFAULT_PARTITION;
    char *name = arena_alloc(arena, most), *out = name;
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            *out++ = '/';
        out = put_escaped(out, keys.items[i].name);
        *out++ = '=';
        out = put_escaped(out, values.items[i]);
    }
    return name;
}

static const char *unescape_in_place(char *plain)
{
    char *out = strchr(plain, '%');
    if (!out)
        return plain;
    for (const char *at = out; *at; at++) {
        /* Hive escapes ASCII only, so anything else after a percent sign is ordinary text. */
        int code = at[0] == '%' && at[1] >= '0' && at[1] <= '7' && g_ascii_isxdigit(at[2])
                       ? g_ascii_xdigit_value(at[1]) << 4 | g_ascii_xdigit_value(at[2])
                       : 0;
        *out++ = (char)(code ? code : *at);
        at += code ? 2 : 0;
    }
    *out = '\0';
    return plain;
}

const char *partition_unescape(Arena *arena, const char *text, size_t length)
{
    return unescape_in_place(arena_strndup(arena, text, length));
}

/* Cuts the next `key=value` off a copy of a name, and leaves both escaped. */
static bool cut_part(char **rest, char **key, char **value)
{
    while (**rest) {
        char *end = strchrnul(*key = *rest, '/');
        char *equals = memchr(*key, '=', (size_t)(end - *key));
        *rest = *end ? end + 1 : end;
        if (equals && equals > *key) {
            *end = *equals = '\0';
            *value = equals + 1;
            return true;
        }
    }
    return false;
}

Parameters partition_name_parse(Arena *arena, const char *name)
{
    Parameters parts = {0};
    for (char *rest = arena_strdup(arena, name), *key, *value; cut_part(&rest, &key, &value);)
        *list_add(arena, &parts) = (Parameter){unescape_in_place(key), unescape_in_place(value)};
    return parts;
}

Strings partition_name_split(Arena *arena, const char *name)
{
    enum { USUAL_KEYS = 4 };
    Strings values = {.items = arena_array(arena, const char *, USUAL_KEYS), .capacity = USUAL_KEYS};
    for (char *rest = arena_strdup(arena, name), *key, *value; cut_part(&rest, &key, &value);)
        *list_add(arena, &values) = unescape_in_place(value);
    return values;
}

bool partition_name_values(Arena *arena, Columns keys, const char *name, Strings *values)
{
    Parameters parts = partition_name_parse(arena, name);
    if (parts.count != keys.count || keys.count == 0)
        return false;
    Strings found = {.items = arena_array(arena, const char *, keys.count), .count = keys.count};
    for (size_t i = 0; i < keys.count; i++) {
        if (!text_equal(text_lower(arena, parts.items[i].key), keys.items[i].name))
            return false;
        found.items[i] = parts.items[i].value;
    }
    *values = found;
    return true;
}
