/* Writes C values in Thrift's JSON protocol. */
#include "schema/wire_json.h"

#include "schema/json.h"

#include <glib.h>

static const char *const type_names[] = {
    [SHAPE_BOOL] = "\"tf\"",    [SHAPE_I8] = "\"i8\"",      [SHAPE_I16] = "\"i16\"",    [SHAPE_I32] = "\"i32\"",
    [SHAPE_I64] = "\"i64\"",    [SHAPE_DOUBLE] = "\"dbl\"", [SHAPE_STRING] = "\"str\"", [SHAPE_BINARY] = "\"str\"",
    [SHAPE_LIST] = "\"lst\"",   [SHAPE_SET] = "\"set\"",    [SHAPE_MAP] = "\"map\"",    [SHAPE_STRUCT] = "\"rec\"",
    [SHAPE_OPAQUE] = "\"rec\"",
};

static void put_type(Buffer *out, const char *before, const Shape *shape, const char *after)
{
    buffer_append_text(out, before);
    buffer_append_text(out, type_names[shape->kind]);
    buffer_append_text(out, after);
}

static void put_list(Buffer *out, const Shape *element, const AnyList *list)
{
    put_type(out, "[", element, ",");
    buffer_append_number(out, (int64_t)list->count);
    for (size_t i = 0; i < list->count; i++) {
        buffer_append_text(out, ",");
        wire_json_encode(out, element, (const char *)list->items + i * element->size);
    }
    buffer_append_text(out, "]");
}

/* Keys are strings, or the lists of a skewed table. Those make invalid JSON, which is what Thrift writes and reads. */
static void put_map(Buffer *out, const Shape *entry, const AnyList *list)
{
    const Field *key = &entry->fields[0], *value = &entry->fields[1];
    put_type(out, "[", key->shape, ",");
    put_type(out, "", value->shape, ",");
    buffer_append_number(out, (int64_t)list->count);
    buffer_append_text(out, ",{");
    for (size_t i = 0; i < list->count; i++) {
        const char *item = (const char *)list->items + i * entry->size;
        json_put_comma(out);
        wire_json_encode(out, key->shape, item + key->offset);
        buffer_append_text(out, ":");
        wire_json_encode(out, value->shape, item + value->offset);
    }
    buffer_append_text(out, "}]");
}

static void put_struct(Buffer *out, const Shape *shape, const void *object)
{
    buffer_append_text(out, "{");
    for (const Field *field = shape->fields; field < shape->fields + shape->field_count; field++) {
        const void *value = field_get(field, object);
        if (!value || (field->flags & FIELD_PRIVATE) || field->shape->kind == SHAPE_OPAQUE)
            continue;
        json_put_comma(out);
        buffer_append_text(out, "\"");
        buffer_append_number(out, field->id);
        put_type(out, "\":{", field->shape, ":");
        wire_json_encode(out, field->shape, value);
        buffer_append_text(out, "}");
    }
    buffer_append_text(out, "}");
}

void wire_json_encode(Buffer *out, const Shape *shape, const void *value)
{
    switch (shape->kind) {
    case SHAPE_BOOL:
        buffer_append_number(out, *(const bool *)value);
        break;
    case SHAPE_I8:
    case SHAPE_I16:
    case SHAPE_I32:
    case SHAPE_I64:
        buffer_append_number(out, *(const int64_t *)value);
        break;
    case SHAPE_DOUBLE:
    case SHAPE_STRING:
    case SHAPE_BINARY:
        json_encode(out, shape, value, JSON_REST);
        break;
    case SHAPE_LIST:
    case SHAPE_SET:
        put_list(out, shape->element, value);
        break;
    case SHAPE_MAP:
        put_map(out, shape->element, value);
        break;
    case SHAPE_STRUCT:
    case SHAPE_OPAQUE: /* it has no rows, and so comes out empty */
        put_struct(out, shape, value);
        break;
    }
}
