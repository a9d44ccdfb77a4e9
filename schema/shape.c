/* The basic shapes, and copying and comparison by shape. */
#include "schema/shape.h"

#include <glib.h>
#include <stdlib.h>

#define PLAIN(kind_, Type)                    \
    {                                         \
        .kind = (kind_), .size = sizeof(Type) \
    }
#define MAYBE(kind_, Type)                                                       \
    {                                                                            \
        .kind = (kind_), .size = sizeof(Type), .set_offset = offsetof(Type, set) \
    }

const Shape bool_shape = PLAIN(SHAPE_BOOL, bool);
const Shape i16_shape = PLAIN(SHAPE_I16, int64_t);
const Shape i32_shape = PLAIN(SHAPE_I32, int64_t);
const Shape i64_shape = PLAIN(SHAPE_I64, int64_t);
const Shape double_shape = PLAIN(SHAPE_DOUBLE, double);
const Shape string_shape = PLAIN(SHAPE_STRING, const char *);
const Shape binary_shape = PLAIN(SHAPE_BINARY, Bytes);
const Shape opaque_shape = {.kind = SHAPE_OPAQUE, .size = sizeof(Bytes), .fields = NO_FIELDS};
const Shape maybe_bool_shape = MAYBE(SHAPE_BOOL, MaybeBool);
const Shape maybe_i8_shape = MAYBE(SHAPE_I8, MaybeInt);
const Shape maybe_i16_shape = MAYBE(SHAPE_I16, MaybeInt);
const Shape maybe_i32_shape = MAYBE(SHAPE_I32, MaybeInt);
const Shape maybe_i64_shape = MAYBE(SHAPE_I64, MaybeInt);
const Shape maybe_double_shape = MAYBE(SHAPE_DOUBLE, MaybeDouble);
const Shape strings_shape = LIST_SHAPE(&string_shape);
const Shape parameters_shape = MAP_SHAPE(Parameter, key, &string_shape, value, &string_shape);
const Shape quoted_i64_shape = {.kind = SHAPE_I64, .size = sizeof(int64_t), .spelling = SPELT_IN_QUOTES};
const Shape maybe_quoted_i64_shape = {
    .kind = SHAPE_I64, .size = sizeof(MaybeInt), .set_offset = offsetof(MaybeInt, set), .spelling = SPELT_IN_QUOTES};
const Shape joined_strings_shape = {
    .kind = SHAPE_LIST, .size = sizeof(Strings), .element = &string_shape, .spelling = SPELT_JOINED};
const Shape json_text_shape = {.kind = SHAPE_STRING, .size = sizeof(const char *), .spelling = SPELT_VERBATIM};

void *field_put(Arena *arena, const Field *field, void *object)
{
    char *value = (char *)object + field->offset;
    if (field->shape->set_offset)
        *(bool *)(value + field->shape->set_offset) = true;
    if (field->shape->kind == SHAPE_STRUCT)
        return *(void **)value = arena_alloc(arena, field->shape->size);
    return value;
}

const Field *shape_missing_field(const Shape *shape, const void *object)
{
    for (const Field *field = shape->fields; field < shape->fields + shape->field_count; field++)
        if ((field->flags & FIELD_REQUIRED) && !field_get(field, object))
            return field;
    return NULL;
}

/* Replaces everything that `value` points at with a copy. */
static void deepen(Arena *arena, const Shape *shape, char *value, bool is_map_entry)
{
    if (shape->kind == SHAPE_STRING) {
        *(char **)value = arena_strdup(arena, *(char **)value);
    } else if (shape->kind == SHAPE_BINARY || shape->kind == SHAPE_OPAQUE) {
        Bytes *bytes = (Bytes *)value;
        if (bytes->data)
            bytes->data = arena_copy(arena, bytes->data, bytes->size);
    } else if (shape->element) {
        AnyList *list = (AnyList *)value;
        list->capacity = 0;
        if (!list->items)
            return;
        list->items = arena_copy(arena, list->items, list->count * shape->element->size);
        for (size_t i = 0; i < list->count; i++)
            deepen(arena, shape->element, (char *)list->items + i * shape->element->size, shape->kind == SHAPE_MAP);
    }
    for (size_t i = 0; i < shape->field_count; i++) {
        const Field *field = &shape->fields[i];
        void **member = (void **)(value + field->offset);
        if (field->shape->kind != SHAPE_STRUCT || is_map_entry)
            deepen(arena, field->shape, value + field->offset, false);
        else if (*member)
            *member = shape_copy(arena, field->shape, *member);
    }
}

void *shape_copy(Arena *arena, const Shape *shape, const void *value)
{
    void *copy = arena_copy(arena, value, shape->size);
    deepen(arena, shape, copy, false);
    return copy;
}

static bool member_equal(const Field *field, const char *a, const char *b)
{
    return shape_equal(field->shape, a + field->offset, b + field->offset);
}

static const char *entry_at(const Shape *entry, const AnyList *map, size_t position)
{
    return (const char *)map->items + position * entry->size;
}

/* NULL unless the keys are text. */
static GHashTable *index_entries(const Shape *entry, const AnyList *map)
{
    const Field *key = &entry->fields[0];
    GHashTable *index = key->shape->kind == SHAPE_STRING ? g_hash_table_new(g_str_hash, g_str_equal) : NULL;
    for (size_t i = 0; index && i < map->count; i++)
        g_hash_table_insert(index, *(char *const *)(entry_at(entry, map, i) + key->offset),
                            (char *)entry_at(entry, map, i));
    return index;
}

static const char *find_entry(const Shape *entry, const AnyList *map, GHashTable *index, const char *wanted)
{
    const Field *key = &entry->fields[0];
    if (index)
        return g_hash_table_lookup(index, *(char *const *)(wanted + key->offset));
    for (size_t i = 0; i < map->count; i++)
        if (member_equal(key, wanted, entry_at(entry, map, i)))
            return entry_at(entry, map, i);
    return NULL;
}

/* Maps mostly come in the same order, and need no index then. */
static bool maps_equal(const Shape *entry, const AnyList *a, const AnyList *b)
{
    g_autoptr(GHashTable) index = NULL;
    for (size_t i = 0; i < a->count; i++) {
        const char *wanted = entry_at(entry, a, i), *found = entry_at(entry, b, i);
        if (!member_equal(&entry->fields[0], wanted, found)) {
            index = index ? index : index_entries(entry, b);
            found = find_entry(entry, b, index, wanted);
        }
        if (!found || !member_equal(&entry->fields[1], wanted, found))
            return false;
    }
    return true;
}

static bool lists_equal(const Shape *shape, const AnyList *a, const AnyList *b)
{
    g_assert(shape->element);
    if (a->count != b->count)
        return false;
    if (a->items == b->items)
        return true;
    if (shape->kind == SHAPE_MAP)
        return maps_equal(shape->element, a, b);
    for (size_t at = 0; at < a->count * shape->element->size; at += shape->element->size)
        if (!shape_equal(shape->element, (const char *)a->items + at, (const char *)b->items + at))
            return false;
    return true;
}

static bool structs_equal(const Shape *shape, const void *a, const void *b)
{
    for (const Field *field = shape->fields; field < shape->fields + shape->field_count; field++) {
        if (field->shape->element) {
            if (!member_equal(field, a, b))
                return false;
            continue;
        }
        const void *left = field_get(field, a), *right = field_get(field, b);
        if (left != right && (!left || !right || !shape_equal(field->shape, left, right)))
            return false;
    }
    return true;
}

bool shape_equal(const Shape *shape, const void *a, const void *b)
{
    switch (shape->kind) {
    case SHAPE_BOOL:
        return *(const bool *)a == *(const bool *)b;
    case SHAPE_STRING:
        return text_equal(*(const char *const *)a, *(const char *const *)b);
    case SHAPE_BINARY:
    case SHAPE_OPAQUE:
        return bytes_equal(*(const Bytes *)a, *(const Bytes *)b);
    case SHAPE_LIST:
    case SHAPE_SET:
    case SHAPE_MAP:
        return lists_equal(shape, a, b);
    case SHAPE_STRUCT:
        return structs_equal(shape, a, b);
    default:
        return memcmp(a, b, sizeof(int64_t)) == 0;
    }
}
