/* Judges a change by how engines match columns to files: CSV by position, ORC by position in Trino and by name in
 * Spark, and the others by name. */
#include "definitions/risks.h"

#include "definitions/section.h"
#include "schema/widen.h"

typedef struct {
    Arena *arena;
    FormatKind format;
    Strings risks;
} Judge;

#define risk(judge, ...) (*list_add((judge)->arena, &(judge)->risks) = arena_printf((judge)->arena, __VA_ARGS__))

static bool is_positional(FormatKind format)
{
    return format == FORMAT_CSV || format == FORMAT_ORC;
}

static bool type_holds(Arena *arena, FormatKind format, const Type *wide, const Type *narrow);

static bool members_hold(Arena *arena, FormatKind format, const Type *wide, const Type *narrow)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (member, wide->members)
        if (member->name)
            g_hash_table_insert(by_name, (char *)text_lower(arena, member->name), member);
    for (size_t i = 0; i < narrow->members.count; i++) {
        const TypeMember *old = &narrow->members.items[i];
        const TypeMember *in_place = i < wide->members.count ? &wide->members.items[i] : NULL;
        const TypeMember *member = old->name ? g_hash_table_lookup(by_name, text_lower(arena, old->name)) : in_place;
        if (!member || (is_positional(format) && member != in_place) ||
            !type_holds(arena, format, member->type, old->type))
            return false;
    }
    return true;
}

/* Whether every value of `narrow` in files of the format reads the same as `wide`. */
static bool type_holds(Arena *arena, FormatKind format, const Type *wide, const Type *narrow)
{
    if (wide->kind >= TYPE_ARRAY || narrow->kind >= TYPE_ARRAY)
        return wide->kind == narrow->kind ? members_hold(arena, format, wide, narrow)
                                          : format == FORMAT_JSON && wide->kind == TYPE_STRING;
    if (format_is_text(format)) {
        if (wide->kind == TYPE_STRING ||
            (wide->kind == TYPE_DOUBLE && type_is_integer(narrow->kind) && narrow->kind != TYPE_BIGINT))
            return true;
        if (wide->kind == TYPE_DECIMAL && narrow->kind == TYPE_DECIMAL)
            return wide->scale >= narrow->scale && wide->precision - wide->scale >= narrow->precision - narrow->scale;
    }
    if (narrow->kind == TYPE_BINARY && wide->kind != TYPE_BINARY)
        return false;
    return type_widen(arena, wide, narrow, &(Widening){.rules = WIDEN_DECLARED}) == wide;
}

static void judge_type(Judge *judge, FormatKind format, const char *what, const Column *old, const Column *column)
{
    Type *before, *after;
    if (!text_equal(old->type, column->type) && !(type_parse(judge->arena, old->type, &before, &(Error){0}) &&
                                                  type_parse(judge->arena, column->type, &after, &(Error){0}) &&
                                                  type_holds(judge->arena, format, after, before)))
        risk(judge, "%s %s holds %s, which may not read as %s", what, old->name, old->type, column->type);
}

Columns columns_renamed(Arena *arena, Columns before, Columns after)
{
    g_autoptr(GHashTable) had = columns_index(arena, before), has = columns_index(arena, after);
    Columns renamed = {0};
    for (size_t i = 0; i < before.count; i++) {
        Column *column = list_add(arena, &renamed);
        *column = before.items[i];
        if (i < after.count && !g_hash_table_contains(has, text_lower(arena, column->name)) &&
            !g_hash_table_contains(had, text_lower(arena, after.items[i].name)))
            column->name = after.items[i].name;
    }
    return renamed;
}

static void judge_columns(Judge *judge, Columns before, Columns after)
{
    Arena *arena = judge->arena;
    if (judge->format == FORMAT_CSV)
        before = columns_renamed(arena, before, after);
    g_autoptr(GHashTable) has = columns_index(arena, after);
    bool has_moved = false;
    for (size_t i = 0; i < before.count; i++) {
        const Column *old = &before.items[i], *in_place = i < after.count ? &after.items[i] : NULL;
        const Column *column = g_hash_table_lookup(has, text_lower(arena, old->name));
        if (!column) {
            risk(judge, "column %s is removed", old->name);
            continue;
        }
        if (is_positional(judge->format) && column != in_place && !has_moved) {
            risk(judge, "column %s moves, and %s files are read by position", old->name, format_name(judge->format));
            has_moved = true;
        }
        if (judge->format == FORMAT_JSON && !text_equal(old->name, column->name) &&
            !text_equal(old->name, text_lower(arena, old->name)))
            risk(judge, "column %s becomes %s, and Spark heeds the case of JSON keys", old->name, column->name);
        judge_type(judge, judge->format, "column", old, column);
    }
}

bool keys_keep_partitions(Columns before, Columns after)
{
    for (size_t i = 0; i < before.count && i < after.count; i++) {
        int position = columns_find(after, before.items[i].name);
        if (position >= 0 && position != (int)i)
            return false;
    }
    return before.count == after.count;
}

static void judge_keys(Judge *judge, Columns before, Columns after)
{
    if (!keys_keep_partitions(before, after)) {
        risk(judge, "the partition keys change, so only folders of the new keys are read");
        return;
    }
    for (size_t i = 0; i < before.count; i++) {
        const Column *old = &before.items[i], *key = &after.items[i];
        /* A crawler's name for a level of bare folders, which say nothing of their key. */
        if (!text_equal(old->name, key->name) && !text_starts_with(old->name, "partition_"))
            risk(judge, "partition key %s becomes %s, but its folders keep the old name", old->name, key->name);
        judge_type(judge, FORMAT_CSV, "partition key", old, key);
    }
}

static void judge_format(Judge *judge, const Declaration *before, const Declaration *after)
{
    Format was = before->format, is = after->format;
    if (was.kind != is.kind) {
        risk(judge, "existing files are %s, and would be read as %s", format_name(was.kind), format_name(is.kind));
        return;
    }
    /* More spellings of timestamps harm no file, and an Avro schema is judged by the columns that go with it. */
    was.iso_timestamps |= is.iso_timestamps;
    was.avro_schema = was.avro_schema && !is.avro_schema ? was.avro_schema : is.avro_schema;
    if (!formats_equal(judge->arena, &was, &is) ||
        !shape_equal(&parameters_shape, &before->serde_parameters, &after->serde_parameters))
        risk(judge, "existing files would be parsed by other options");
}

Strings risks_of(Arena *arena, const Declaration *before, const Declaration *after)
{
    Judge judge = {.arena = arena, .format = before->format.kind};
    if (before->location && !text_equal(place_of(arena, before->location), place_of(arena, after->location)))
        risk(&judge, before->keys.count ? "the location changes, but no files move, and partitions stay where they are"
                                        : "the location changes, but no files move");
    judge_format(&judge, before, after);
    judge_columns(&judge, before->columns, after->columns);
    judge_keys(&judge, before->keys, after->keys);
    return judge.risks;
}
