/* Reads C values from Thrift's binary protocol. No shape contains itself, so shapes bound the recursion. */
#include "schema/wire.h"

#include <glib.h>

/* One byte on the wire can be an empty struct of hundreds in memory. Real objects stay far below this. */
enum { MEMORY_PER_BYTE = 16, MEMORY_ALLOWANCE = 1 << 20, LARGEST_COPIED_WHOLE = 1 << 20 };

typedef struct {
    Arena *arena;
    const char *at, *end;
    size_t budget;
    WireForm form;
    Error *error;
    char *copy_end; /* of a copy of the input, in which strings are cut out; NULL to copy each by itself */
    struct {
        const Field *field;
        Bytes bytes;
        AnyList list;
    } last_shared;
} Reader;

static bool malformed(Reader *reader, ScanResult result)
{
    return fail(reader->error, ERROR_INVALID_ARGUMENT, "the message %s", wire_scan_problem(result));
}

static inline bool take(Reader *reader, size_t size, const char **data)
{
    if (size > (size_t)(reader->end - reader->at))
        return malformed(reader, SCAN_NEEDS_MORE);
    *data = reader->at;
    reader->at += size;
    return true;
}

static bool spend(Reader *reader, size_t size)
{
    if (size > reader->budget)
        return fail(reader->error, ERROR_TOO_LARGE, "the message holds too many empty objects");
    reader->budget -= size;
    return true;
}

static bool skip(Reader *reader, WireType type)
{
    WireScan scan;
    wire_scan_start(&scan, type, 0, SIZE_MAX);
    ScanResult result = wire_scan(&scan, (Bytes){reader->at, (size_t)(reader->end - reader->at)});
    reader->at += scan.at;
    return result == SCAN_COMPLETE || malformed(reader, result);
}

static inline bool read_number(Reader *reader, size_t width, void *value)
{
    const char *data;
    if (!take(reader, width, &data))
        return false;
    uint64_t bits = (uint64_t)(int64_t)(int8_t)*data;
    for (size_t i = 1; i < width; i++)
        bits = bits << 8 | (uint8_t)data[i];
    memcpy(value, &bits, sizeof bits);
    return true;
}

static inline bool read_bytes(Reader *reader, Bytes *bytes)
{
    const char *length;
    if (!take(reader, 4, &length))
        return false;
    bytes->size = wire_get_u32(length);
    return take(reader, bytes->size, &bytes->data);
}

static inline bool is_plain_ascii(Bytes text)
{
    size_t i = 0;
    for (uint64_t word; i + sizeof word <= text.size; i += sizeof word) {
        memcpy(&word, text.data + i, sizeof word);
        if ((word | (word - 0x0101010101010101)) & 0x8080808080808080)
            return false;
    }
    for (; i < text.size; i++)
        if ((signed char)text.data[i] <= 0)
            return false;
    return true;
}

static inline bool read_string(Reader *reader, const char **string)
{
    Bytes text;
    if (!read_bytes(reader, &text))
        return false;
    if (reader->copy_end) {
        char *end = reader->copy_end - (reader->end - reader->at);
        *end = '\0'; /* over the head of what follows, which is read from the original */
        *string = end - text.size;
        return true;
    }
    *string = arena_strndup(reader->arena, text.data, text.size);
    if (reader->form == WIRE_CLIENT && !is_plain_ascii(text) && !g_utf8_validate_len(text.data, text.size, NULL))
        return fail(reader->error, ERROR_INVALID_ARGUMENT, "the text '%.60s' holds a NUL or is not UTF-8", *string);
    return true;
}

static bool read_value(Reader *reader, const Shape *shape, void *value);
static bool read_struct(Reader *reader, const Shape *shape, void *object);

static bool read_items(Reader *reader, const Shape *shape, AnyList *list)
{
    const Shape *element = shape->element;
    const Field *pair = shape->kind == SHAPE_MAP ? element->fields : NULL;
    const char *head;
    if (!take(reader, pair ? 6 : 5, &head))
        return false;
    size_t count = wire_get_u32(reader->at - 4);
    if (count > (size_t)(reader->end - reader->at))
        return malformed(reader, SCAN_NEEDS_MORE);
    if (count && (head[0] != (char)wire_type_of(pair ? pair[0].shape : element) ||
                  (pair && head[1] != (char)wire_type_of(pair[1].shape))))
        return fail(reader->error, ERROR_INVALID_ARGUMENT, "a list or map holds items of the wrong type");
    if (!spend(reader, count * element->size))
        return false;
    *list = (AnyList){.items = arena_alloc(reader->arena, count * element->size), .count = count};
    for (char *item = list->items; count > 0; count--, item += element->size) {
        bool ok = pair ? read_value(reader, pair[0].shape, item + pair[0].offset) &&
                             read_value(reader, pair[1].shape, item + pair[1].offset)
                  : element->kind == SHAPE_STRUCT ? read_struct(reader, element, item)
                                                  : read_value(reader, element, item);
        if (!ok)
            return false;
    }
    return true;
}

/* Columns are most of a batch of partitions, and nearly always the same in each. */
static bool read_shared(Reader *reader, const Field *field, AnyList *list)
{
    const char *start = reader->at;
    Bytes last = reader->last_shared.bytes;
    if (field == reader->last_shared.field &&
        bytes_equal(last, (Bytes){start, MIN(last.size, (size_t)(reader->end - start))})) {
        reader->at += last.size;
        *list = reader->last_shared.list;
        return true;
    }
    if (!read_items(reader, field->shape, list))
        return false;
    reader->last_shared.field = field;
    reader->last_shared.bytes = (Bytes){start, (size_t)(reader->at - start)};
    reader->last_shared.list = *list;
    return true;
}

/* Fields mostly come in the order of their rows, so the search starts after the last one found. */
static inline const Field *find_field(const Shape *shape, int id, size_t *next)
{
    for (size_t tried = 0; tried < shape->field_count; tried++) {
        if (*next == shape->field_count)
            *next = 0;
        const Field *field = &shape->fields[(*next)++];
        if (field->id == id)
            return field;
    }
    return NULL;
}

static bool read_struct(Reader *reader, const Shape *shape, void *object)
{
    const char *type, *id;
    size_t next = 0;
    while (take(reader, 1, &type)) {
        if (*type == WIRE_STOP) {
            const Field *missing = reader->form == WIRE_CLIENT ? shape_missing_field(shape, object) : NULL;
            return !missing || fail(reader->error, ERROR_INVALID_ARGUMENT, "%s lacks field %d (%s)", shape->name,
                                    missing->id, missing->member);
        }
        if (!take(reader, 2, &id))
            return false;
        const Field *field = find_field(shape, (int16_t)((uint8_t)id[0] << 8 | (uint8_t)id[1]), &next);
        bool ok;
        if (!field || *type != (char)wire_type_of(field->shape) ||
            (reader->form == WIRE_CLIENT && (field->flags & FIELD_PRIVATE)))
            ok = skip(reader, (uint8_t)*type);
        else if (field->shape->kind == SHAPE_STRING)
            ok = read_string(reader, (const char **)((char *)object + field->offset));
        else if (reader->form == WIRE_CLIENT && (field->flags & FIELD_SHARED))
            ok = read_shared(reader, field, field_put(reader->arena, field, object));
        else
            ok = spend(reader, field->shape->size) &&
                 read_value(reader, field->shape, field_put(reader->arena, field, object));
        if (!ok)
            return false;
    }
    return false;
}

static bool read_copy(Reader *reader, const Shape *shape, Bytes *bytes)
{
    *bytes = (Bytes){.data = reader->at};
    if (shape->kind == SHAPE_BINARY ? !read_bytes(reader, bytes) : !skip(reader, WIRE_STRUCT))
        return false;
    bytes->size = (size_t)(reader->at - bytes->data);
    bytes->data = arena_copy(reader->arena, bytes->data, bytes->size);
    return true;
}

static bool read_value(Reader *reader, const Shape *shape, void *value)
{
    const char *data;
    switch (shape->kind) {
    case SHAPE_BOOL:
        if (!take(reader, 1, &data))
            return false;
        *(bool *)value = *data != 0;
        return true;
    case SHAPE_I8:
        return read_number(reader, 1, value);
    case SHAPE_I16:
        return read_number(reader, 2, value);
    case SHAPE_I32:
        return read_number(reader, 4, value);
    case SHAPE_I64:
    case SHAPE_DOUBLE:
        return read_number(reader, 8, value);
    case SHAPE_STRING:
        return read_string(reader, value);
    case SHAPE_BINARY:
    case SHAPE_OPAQUE:
        return read_copy(reader, shape, value);
    case SHAPE_STRUCT:
        return read_struct(reader, shape, value);
    default:
        return read_items(reader, shape, value);
    }
}

bool wire_decode(Arena *arena, Bytes bytes, const Shape *shape, void *value, WireForm form, Error *error)
{
    Reader reader = {arena, bytes.data, bytes.data + bytes.size, SIZE_MAX, form, .error = error};
    if (form == WIRE_CLIENT)
        reader.budget = MEMORY_ALLOWANCE + MEMORY_PER_BYTE * bytes.size;
    else if (bytes.size <= LARGEST_COPIED_WHOLE)
        reader.copy_end = arena_strndup(arena, bytes.data, bytes.size) + bytes.size;
    return read_value(&reader, shape, value);
}
