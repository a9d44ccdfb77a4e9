/* Checks the nodes of a document against what is expected of them. */
#include "definitions/reading.h"

#include "storage/location.h"

#include <glib.h>
#include <inttypes.h>

static const char *const kind_names[] = {
    [NODE_NULL] = "empty", [NODE_TEXT] = "text", [NODE_LIST] = "a list", [NODE_MAP] = "a mapping"};

bool read_mapping_of(Reader *reader, const NodeEntry *entry, const char *what, const char *const *keys)
{
    g_autofree char *known = g_strjoinv(", ", (char **)keys);
    if (entry->value->kind != NODE_MAP) {
        mistake(reader, entry->line, "%s is a mapping, not %s. Its keys are: %s", what, kind_names[entry->value->kind],
                known);
        return false;
    }
    EACH (member, entry->value->entries)
        if (!g_strv_contains(keys, member->key))
            mistake(reader, member->line, "unknown key '%.100s' in %s. Its keys are: %s", member->key, what, known);
    return true;
}

const NodeEntry *entry_of(const Node *map, const char *key)
{
    EACH (entry, map->entries)
        if (text_equal(entry->key, key))
            return entry;
    return NULL;
}

const NodeEntry *required_entry(Reader *reader, const NodeEntry *map, const char *what, const char *key)
{
    const NodeEntry *entry = entry_of(map->value, key);
    if (!entry)
        mistake(reader, map->line, "%s needs '%s'", what, key);
    return entry;
}

bool read_kind(Reader *reader, const NodeEntry *entry, NodeKind kind)
{
    if (!entry || (entry->value->kind == NODE_NULL && kind != NODE_TEXT))
        return false;
    if (entry->value->kind != kind)
        mistake(reader, entry->line, "'%.100s' must be %s, but is %s%s", entry->key ? entry->key : "-",
                kind_names[kind], kind_names[entry->value->kind],
                kind == NODE_LIST ? ": start each item with '- '" : "");
    return entry->value->kind == kind;
}

const char *read_text(Reader *reader, const NodeEntry *entry)
{
    return read_kind(reader, entry, NODE_TEXT) ? entry->value->text : NULL;
}

bool read_flag(Reader *reader, const NodeEntry *entry, bool otherwise)
{
    const char *text = read_text(reader, entry);
    if (text_equal_nocase(text, "true") || text_equal_nocase(text, "yes"))
        return true;
    if (text_equal_nocase(text, "false") || text_equal_nocase(text, "no"))
        return false;
    if (text)
        mistake(reader, entry->line, "'%s' is true or false, not '%.100s'", entry->key, text);
    return otherwise;
}

int64_t read_number(Reader *reader, const NodeEntry *entry, int64_t least, int64_t most, int64_t otherwise)
{
    const char *text = read_text(reader, entry);
    int64_t number;
    if (text && g_ascii_string_to_signed(text, 10, least, most, &number, NULL))
        return number;
    if (text)
        mistake(reader, entry->line, "'%s' is a whole number from %" PRId64 " to %" PRId64 ", not '%.100s'", entry->key,
                least, most, text);
    return otherwise;
}

const char *read_location(Reader *reader, const NodeEntry *entry)
{
    const char *text = read_text(reader, entry), *location = NULL;
    Error error = {0};
    if (text && !location_normalise(reader->arena, text, &location, &error))
        mistake(reader, entry->line, "%s", error.message);
    return location;
}

Parameters read_parameters(Reader *reader, const NodeEntry *entry)
{
    Parameters parameters = {0};
    if (read_kind(reader, entry, NODE_MAP))
        EACH (member, entry->value->entries)
            *list_add(reader->arena, &parameters) =
                (Parameter){member->key, member->value->kind == NODE_NULL ? NULL : read_text(reader, member)};
    return parameters;
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(((const NodeEntry *)a)->key, ((const NodeEntry *)b)->key);
}

void write_parameters(Arena *arena, Node *parent, const char *key, Parameters parameters)
{
    if (parameters.count == 0)
        return;
    Node *map = node_add(arena, parent, key, NODE_MAP);
    EACH (parameter, parameters)
        node_add_text(arena, map, parameter->key, parameter->value ? parameter->value : "");
    qsort(map->entries.items, map->entries.count, sizeof(NodeEntry), compare_keys);
}

void write_number(Arena *arena, Node *map, const char *key, int64_t number)
{
    node_add_text(arena, map, key, number ? text_of_number(arena, number) : NULL);
}

void write_texts(Arena *arena, Node *map, const char *key, Strings texts)
{
    if (!texts.count)
        return;
    Node *list = node_add(arena, map, key, NODE_LIST);
    list->on_one_line = true;
    EACH (text, texts)
        node_add_text(arena, list, NULL, *text);
}
