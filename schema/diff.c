/* Compares two definitions of a table, part by part. */
#include "schema/diff.h"

#include "schema/json.h"

#include <glib.h>

static const Shape action_shape = ENUM_SHAPE("ADD", "REMOVE", "CHANGE");

static const Shape change_shape =
    STRUCT_SHAPE(TableChange,
    MEMBER(TableChange, action, "Action", &action_shape),
    MEMBER(TableChange, part, "Part", &string_shape),
    MEMBER(TableChange, name, "Name", &string_shape),
    MEMBER(TableChange, old, "Old", &string_shape),
    MEMBER(TableChange, now, "New", &string_shape));
const Shape table_changes_shape = LIST_SHAPE(&change_shape);

static void compare(Diff *diff, const char *part, const char *name, const char *old, const char *now)
{
    int action = !old ? CHANGE_ADD : !now ? CHANGE_REMOVE : CHANGE_ALTER;
    if (!text_equal(old, now))
        *list_add(diff->arena, &diff->changes) = (TableChange){SOME(action), part, name, old, now};
}

/* Clients differ in whether they send an unset text as an empty one. */
void diff_text(Diff *diff, const char *part, const char *name, const char *old, const char *now)
{
    compare(diff, part, name, text_is_empty(old) ? NULL : old, text_is_empty(now) ? NULL : now);
}

static const char *json_of(Diff *diff, const Shape *shape, const void *value)
{
    const char *text = value ? json_encode_to_arena(diff->arena, shape, value, JSON_REST) : NULL;
    return text_equal(text, "[]") || text_equal(text, "{}") ? NULL : text;
}

/* For the parts that are rare enough to be shown as JSON. Either value may be NULL. */
static void compare_as_json(Diff *diff, const char *part, const char *name, const Shape *shape, const void *old,
                            const void *now)
{
    if (!old || !now || !shape_equal(shape, old, now))
        compare(diff, part, name, json_of(diff, shape, old), json_of(diff, shape, now));
}

static GHashTable *index_parameters(Parameters parameters)
{
    GHashTable *index = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (parameter, parameters)
        g_hash_table_insert(index, (char *)parameter->key, (char *)parameter->value);
    return index;
}

void diff_parameters(Diff *diff, const char *part, Parameters old, Parameters now)
{
    g_autoptr(GHashTable) before = index_parameters(old), after = index_parameters(now);
    EACH (parameter, old)
        compare(diff, part, parameter->key, parameter->value, g_hash_table_lookup(after, parameter->key));
    EACH (parameter, now)
        if (!g_hash_table_contains(before, parameter->key))
            compare(diff, part, parameter->key, NULL, parameter->value);
}

static GHashTable *index_columns(Columns columns)
{
    GHashTable *index = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (column, columns)
        g_hash_table_insert(index, (char *)column->name, column);
    return index;
}

/* The names that the other side has too, in order. */
static const char *shared_names(Arena *arena, Columns columns, GHashTable *other)
{
    g_autoptr(GString) names = g_string_new("");
    EACH (column, columns)
        if (g_hash_table_contains(other, column->name))
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", column->name);
    return arena_strdup(arena, names->str);
}

static const char *type_of(const Column *column)
{
    return !column ? NULL : column->type ? column->type : "";
}

void diff_columns(Diff *diff, const char *part, Columns old, Columns now)
{
    Arena *arena = diff->arena;
    g_autoptr(GHashTable) before = index_columns(old), after = index_columns(now);
    EACH (column, old) {
        const Column *next = g_hash_table_lookup(after, column->name);
        compare(diff, part, column->name, type_of(column), type_of(next));
        if (!next)
            continue;
        diff_text(diff, text_concat(arena, part, " comment"), column->name, column->comment, next->comment);
        compare_as_json(diff, text_concat(arena, part, " parameters"), column->name, &parameters_shape,
                        &column->parameters, &next->parameters);
    }
    EACH (column, now)
        if (!g_hash_table_contains(before, column->name))
            compare(diff, part, column->name, NULL, type_of(column));
    compare(diff, text_concat(arena, part, " order"), NULL, shared_names(arena, old, after),
            shared_names(arena, now, before));
}

static const char *count_text(Arena *arena, int64_t count)
{
    return count > 0 ? text_of_number(arena, count) : NULL;
}

static void compare_storage(Diff *diff, const Descriptor *old, const Descriptor *now)
{
    SerDe old_serde = old->serde ? *old->serde : (SerDe){0}, serde = now->serde ? *now->serde : (SerDe){0};
    diff_text(diff, "location", NULL, old->location, now->location);
    compare_as_json(diff, "additional locations", NULL, &strings_shape, &old->additional_locations,
                    &now->additional_locations);
    diff_text(diff, "input format", NULL, old->input_format, now->input_format);
    diff_text(diff, "output format", NULL, old->output_format, now->output_format);
    diff_text(diff, "serde", NULL, old_serde.library, serde.library);
    diff_text(diff, "serde name", NULL, old_serde.name, serde.name);
    diff_parameters(diff, "serde parameter", old_serde.parameters, serde.parameters);
    diff_parameters(diff, "storage parameter", old->parameters, now->parameters);
    compare_as_json(diff, "compressed", NULL, &bool_shape, &old->compressed, &now->compressed);
    compare_as_json(diff, "stored as subdirectories", NULL, &bool_shape, &old->stored_as_subdirectories,
                    &now->stored_as_subdirectories);
    compare(diff, "buckets", NULL, count_text(diff->arena, old->bucket_count),
            count_text(diff->arena, now->bucket_count));
    compare_as_json(diff, "bucket columns", NULL, &strings_shape, &old->bucket_columns, &now->bucket_columns);
    compare_as_json(diff, "sort columns", NULL, json_field(&descriptor_shape, "SortColumns")->shape, &old->sort_columns,
                    &now->sort_columns);
    compare_as_json(diff, "skew", NULL, &skew_shape, old->skew && old->skew->columns.count ? old->skew : NULL,
                    now->skew && now->skew->columns.count ? now->skew : NULL);
    diff_text(diff, "Glue storage members", NULL, old->glue_extras, now->glue_extras);
}

TableChanges table_diff(Arena *arena, const Table *from, const Table *to)
{
    static const Descriptor none;
    Diff diff = {.arena = arena};
    compare(&diff, "name", NULL, text_concat(arena, from->database, ".", from->name),
            text_concat(arena, to->database, ".", to->name));
    diff_columns(&diff, "column", table_columns(from), table_columns(to));
    diff_columns(&diff, "partition key", from->partition_keys, to->partition_keys);
    compare_storage(&diff, from->descriptor ? from->descriptor : &none, to->descriptor ? to->descriptor : &none);
    diff_text(&diff, "type", NULL, from->type, to->type);
    diff_text(&diff, "owner", NULL, from->owner, to->owner);
    diff_text(&diff, "description", NULL, from->description, to->description);
    diff_text(&diff, "view text", NULL, from->view_original_text, to->view_original_text);
    diff_text(&diff, "expanded view text", NULL, from->view_expanded_text, to->view_expanded_text);
    compare(&diff, "retention", NULL, count_text(arena, from->retention), count_text(arena, to->retention));
    compare_as_json(&diff, "pinned", NULL, &bool_shape, &from->pinned, &to->pinned);
    diff_text(&diff, "Glue members", NULL, from->glue_extras, to->glue_extras);
    diff_parameters(&diff, "parameter", from->parameters, to->parameters);
    return diff.changes;
}
