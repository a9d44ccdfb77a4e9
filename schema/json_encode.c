/* Writes C values as JSON. */
#include "schema/json.h"

#include <glib.h>
#include <math.h>

static inline void put(Buffer *out, char byte)
{
    *buffer_extend(out, 1) = byte;
}

enum { LONGEST_ESCAPE = 6 };

static char *write_control(char *to, unsigned char byte)
{
    static const char letters[' '] = {['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'}, hex[] = "0123456789abcdef";
    return letters[byte] ? mempcpy(to, (char[]){'\\', letters[byte]}, 2)
                         : mempcpy(to, (char[]){'\\', 'u', '0', '0', hex[byte >> 4], hex[byte & 15]}, LONGEST_ESCAPE);
}

static bool needs_escape(char byte)
{
    static const bool is_special[256] = {[0 ... ' ' - 1] = true, ['"'] = true, ['\\'] = true};
    return is_special[(unsigned char)byte];
}

/* Without a branch on quotes, since JSON inside JSON has one in every few bytes. */
void json_put_escaped(Buffer *out, Bytes text)
{
    enum { PIECE = 1024 };
    for (size_t start = 0; start < text.size; start += PIECE) {
        size_t end = MIN(start + PIECE, text.size);
        char *to = buffer_extend(out, (end - start) * LONGEST_ESCAPE);
        for (size_t i = start; i < end; i++) {
            unsigned char byte = (unsigned char)text.data[i];
            if (byte < ' ') {
                to = write_control(to, byte);
                continue;
            }
            *to = '\\';
            to += needs_escape((char)byte);
            *to++ = (char)byte;
        }
        out->size = (size_t)(to - out->data);
    }
}

/* Most of a reply is short plain strings. This copies as much of one in a single pass, and returns the rest. */
static inline const char *put_plain_start(Buffer *out, const char *text)
{
    enum { SHORT = 32 };
    char *to = buffer_extend(out, SHORT);
    size_t length = 0;
#pragma GCC unroll 32
    for (; length < SHORT; length++) {
        if (needs_escape(text[length]))
            break;
        to[length] = text[length];
    }
    out->size -= SHORT - length;
    return text + length;
}

static void put_string(Buffer *out, const char *text)
{
    put(out, '"');
    text = put_plain_start(out, text ? text : "");
    if (*text)
        json_put_escaped(out, bytes_of(text));
    put(out, '"');
}

void json_put_comma(Buffer *out)
{
    if (out->size > 0 && out->data[out->size - 1] != '{' && out->data[out->size - 1] != '[')
        put(out, ',');
}

void json_put_key(Buffer *out, const char *key)
{
    json_put_comma(out);
    put_string(out, key);
    put(out, ':');
}

static void put_double(Buffer *out, double number)
{
    if (!isfinite(number)) {
        put_string(out, isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity");
        return;
    }
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.15g", number), NULL) != number)
        g_ascii_dtostr(text, sizeof text, number);
    buffer_append_text(out, text);
    if (!strpbrk(text, ".e"))
        buffer_append_text(out, ".0");
}

/* NULL for a number that has no label. */
static const char *label_of(const Shape *shape, int64_t number)
{
    for (int64_t i = 0; shape->labels[i]; i++)
        if (i + 1 == number)
            return shape->labels[i];
    return NULL;
}

static void encode_integer(Buffer *out, const Shape *shape, int64_t number)
{
    if (shape->labels) {
        put_string(out, label_of(shape, number));
    } else if (shape->spelling == SPELT_IN_QUOTES) {
        put(out, '"');
        buffer_append_number(out, number);
        put(out, '"');
    } else {
        buffer_append_number(out, number);
    }
}

/* AWS's Hive client writes each item as LENGTH$TEXT. Other clients send plain text, which is kept as one item. */
static void encode_joined(Buffer *out, Strings items)
{
    put(out, '"');
    EACH (item, items) {
        if (items.count > 1) {
            buffer_append_number(out, g_utf8_strlen(*item, -1));
            put(out, '$');
        }
        json_put_escaped(out, bytes_of(*item));
    }
    put(out, '"');
}

static void encode_items(Buffer *out, const Shape *shape, const AnyList *list, JsonForm form)
{
    const Shape *element = shape->element;
    bool is_map = shape->kind == SHAPE_MAP;
    put(out, is_map ? '{' : '[');
    for (size_t i = 0; i < list->count; i++) {
        const char *item = (const char *)list->items + i * element->size;
        json_put_comma(out);
        if (is_map) {
            json_encode(out, element->fields[0].shape, item + element->fields[0].offset, form);
            put(out, ':');
            json_encode(out, element->fields[1].shape, item + element->fields[1].offset, form);
        } else {
            json_encode(out, element, item, form);
        }
    }
    put(out, is_map ? '}' : ']');
}

static bool is_shown(const Field *field, const void *value, JsonForm form)
{
    if (!field->json || ((field->flags & FIELD_NOT_GLUE) && form == JSON_GLUE))
        return false;
    if (field->flags & FIELD_NONEMPTY)
        return **(const char *const *)value;
    if (field->shape->labels)
        return label_of(field->shape, *(const int64_t *)value);
    return !(field->flags & FIELD_TIME) || field->shape->set_offset || *(const int64_t *)value != 0;
}

void json_encode_members(Buffer *out, const Shape *shape, const void *object, JsonForm form)
{
    for (const Field *field = shape->fields; field < shape->fields + shape->field_count; field++) {
        const void *value = field_get(field, object);
        if (value && field->extras) {
            Bytes extras = bytes_of(*(const char *const *)value);
            if (extras.size > strlen("{}")) {
                json_put_comma(out);
                buffer_append(out, extras.data + 1, extras.size - 2);
            }
        } else if (value && is_shown(field, value, form)) {
            json_put_key(out, field->json);
            if (field->shape == &string_shape)
                put_string(out, *(const char *const *)value);
            else
                json_encode(out, field->shape, value, form);
        }
    }
}

void json_encode(Buffer *out, const Shape *shape, const void *value, JsonForm form)
{
    switch (shape->kind) {
    case SHAPE_BOOL:
        buffer_append_text(out, *(const bool *)value ? "true" : "false");
        break;
    case SHAPE_DOUBLE:
        put_double(out, *(const double *)value);
        break;
    case SHAPE_STRING:
        if (shape->spelling == SPELT_VERBATIM)
            buffer_append_text(out, *(const char *const *)value);
        else
            put_string(out, *(const char *const *)value);
        break;
    case SHAPE_BINARY:
    case SHAPE_OPAQUE: {
        const Bytes *bytes = value;
        g_autofree char *text = g_base64_encode((const guchar *)bytes->data, bytes->size);
        put_string(out, text);
        break;
    }
    case SHAPE_LIST:
    case SHAPE_SET:
    case SHAPE_MAP:
        if (shape->spelling == SPELT_JOINED)
            encode_joined(out, *(const Strings *)value);
        else
            encode_items(out, shape, value, form);
        break;
    case SHAPE_STRUCT:
        put(out, '{');
        json_encode_members(out, shape, value, form);
        put(out, '}');
        break;
    default:
        encode_integer(out, shape, *(const int64_t *)value);
    }
}

const char *json_encode_to_arena(Arena *arena, const Shape *shape, const void *value, JsonForm form)
{
    Buffer out = {0};
    json_encode(&out, shape, value, form);
    const char *text = arena_strndup(arena, out.data, out.size);
    buffer_release(&out);
    return text;
}
