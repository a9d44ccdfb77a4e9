/* What the sections share. */
#include "definitions/section.h"

#include "catalog/objects/rules.h"

Parameters parameters_declare(Arena *arena, Parameters parameters, Parameters declared)
{
    g_autoptr(GHashTable) mentioned = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (parameter, declared)
        g_hash_table_add(mentioned, (char *)parameter->key);
    Parameters result = {0};
    EACH (parameter, parameters)
        if (!g_hash_table_contains(mentioned, parameter->key))
            *list_add(arena, &result) = *parameter;
    EACH (parameter, declared)
        if (parameter->value)
            *list_add(arena, &result) = *parameter;
    return result;
}

void check_new_name(Planner *planner, const Step *step, const char *name)
{
    if (!*name || strlen(name) > LONGEST_NAME || name[strspn(name, G_CSET_a_2_z G_CSET_DIGITS "_-")])
        mistake(planner->reader, (int)step->change.line,
                "'%.100s' is not a valid name for a new %s: use up to %d ASCII letters, digits, _ and -", name,
                step->section->kind, LONGEST_NAME);
}

const char *location_declare(Arena *arena, const char *current, const char *declared)
{
    const char *normal;
    bool is_same = current && location_normalise(arena, current, &normal, &(Error){0}) && text_equal(normal, declared);
    return is_same || !declared ? current : declared;
}

GHashTable *columns_index(Arena *arena, Columns columns)
{
    GHashTable *index = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (column, columns)
        g_hash_table_insert(index, (char *)text_lower(arena, column->name), column);
    return index;
}

Node *new_map(Arena *arena)
{
    return arena_clone(arena, (&(Node){.kind = NODE_MAP}));
}

/* Each setting by its path, such as target.mode. */
static void flatten(Arena *arena, const char *path, const Node *node, Parameters *settings)
{
    const char *text = node->text;
    EACH (entry, node->entries)
        if (node->kind == NODE_LIST)
            text = text ? text_concat(arena, text, ", ", entry->value->text) : entry->value->text;
        else if (path || !text_equal(entry->key, "name"))
            flatten(arena, path ? text_concat(arena, path, ".", entry->key) : entry->key, entry->value, settings);
    if (text)
        *list_add(arena, settings) = (Parameter){path, *text ? text : "''"};
}

static const char *on_one_line(Arena *arena, const char *text)
{
    if (!text)
        return NULL;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        g_strstrip(*line);
    g_autofree char *joined = g_strjoinv(" ", lines);
    return arena_strdup(arena, g_strstrip(joined));
}

TableChanges differences(Arena *arena, const Node *old, const Node *now)
{
    Parameters before = {0}, after = {0};
    flatten(arena, NULL, old, &before);
    flatten(arena, NULL, now, &after);
    Diff diff = {.arena = arena};
    diff_parameters(&diff, "", before, after);
    EACH (change, diff.changes)
        *change = (TableChange){change->action, change->name, NULL, on_one_line(arena, change->old),
                                on_one_line(arena, change->now)};
    return diff.changes;
}

bool plan_new(Planner *planner, Step *step)
{
    step->change.action = (MaybeInt)SOME(ACTION_CREATE);
    return error_forgive_missing(planner->context->error);
}

bool is_new(const Step *step)
{
    return step->change.action.value == ACTION_CREATE;
}
