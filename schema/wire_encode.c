/* Writes C values in Thrift's binary protocol. */
#include "schema/wire.h"

static inline void put_number(Buffer *out, const void *value, size_t width)
{
    uint64_t bits;
    memcpy(&bits, value, sizeof bits);
    bits = htobe64(bits);
    buffer_append(out, (char *)&bits + sizeof bits - width, width);
}

static void put_items(Buffer *out, const Shape *shape, const AnyList *list, WireForm form)
{
    const Shape *element = shape->element;
    const Field *pair = shape->kind == SHAPE_MAP ? element->fields : NULL;
    wire_put_byte(out, wire_type_of(pair ? pair[0].shape : element));
    if (pair)
        wire_put_byte(out, wire_type_of(pair[1].shape));
    wire_put_u32(out, list->count);
    for (size_t i = 0; i < list->count; i++) {
        const char *item = (const char *)list->items + i * element->size;
        if (pair) {
            wire_encode(out, pair[0].shape, item + pair[0].offset, form);
            wire_encode(out, pair[1].shape, item + pair[1].offset, form);
        } else {
            wire_encode(out, element, item, form);
        }
    }
}

void wire_encode_fields(Buffer *out, const Shape *shape, const void *object, WireForm form)
{
    for (const Field *field = shape->fields; field < shape->fields + shape->field_count; field++) {
        const void *value = field_get(field, object);
        if (!value || (form == WIRE_CLIENT && (field->flags & FIELD_PRIVATE)))
            continue;
        wire_put_field(out, wire_type_of(field->shape), field->id);
        if (field->shape->kind == SHAPE_STRING)
            wire_put_bytes(out, bytes_of(*(const char *const *)value));
        else
            wire_encode(out, field->shape, value, form);
    }
}

void wire_encode(Buffer *out, const Shape *shape, const void *value, WireForm form)
{
    switch (shape->kind) {
    case SHAPE_BOOL:
        wire_put_byte(out, *(const bool *)value);
        break;
    case SHAPE_I8:
        put_number(out, value, 1);
        break;
    case SHAPE_I16:
        put_number(out, value, 2);
        break;
    case SHAPE_I32:
        put_number(out, value, 4);
        break;
    case SHAPE_I64:
    case SHAPE_DOUBLE:
        put_number(out, value, 8);
        break;
    case SHAPE_STRING:
        wire_put_bytes(out, bytes_of(*(const char *const *)value));
        break;
    case SHAPE_BINARY:
        wire_put_bytes(out, *(const Bytes *)value);
        break;
    case SHAPE_OPAQUE:
        buffer_append(out, ((const Bytes *)value)->data, ((const Bytes *)value)->size);
        break;
    case SHAPE_LIST:
    case SHAPE_SET:
    case SHAPE_MAP:
        put_items(out, shape, value, form);
        break;
    case SHAPE_STRUCT:
        wire_encode_fields(out, shape, value, form);
        wire_put_byte(out, WIRE_STOP);
        break;
    }
}

Bytes wire_encode_to_arena(Arena *arena, const Shape *shape, const void *value, WireForm form)
{
    Buffer out = {0};
    wire_encode(&out, shape, value, form);
    Bytes bytes = {arena_copy(arena, out.data, out.size), out.size};
    buffer_release(&out);
    return bytes;
}
