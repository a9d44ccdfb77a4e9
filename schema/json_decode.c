/* Reads JSON into C values. */
#include "schema/json.h"
#include "schema/json_scan.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>

enum { FREE_BYTES = 1 << 20, BYTES_PER_INPUT_BYTE = 8 };

typedef struct {
    JsonScan scan;
    JsonUnknown unknown;
    size_t budget;    /* bytes that structs and list items may still take */
    const char *path; /* built on the way out of a failure */
    int depth;
} Reader;

#define invalid(reader, ...) fail((reader)->scan.error, ERROR_INVALID_ARGUMENT, __VA_ARGS__)

/* `field` is the row that the value belongs to. Its limit and flags do not reach the items of a list. */
static bool read_value(Reader *reader, const Shape *shape, const Field *field, void *value);
static const Field no_field;

static char *copy_of(Reader *reader, Bytes text)
{
    return arena_strndup(reader->scan.arena, text.data, text.size);
}

static bool fail_in(Reader *reader, const char *step)
{
    const char *inner = reader->path ? reader->path : "";
    reader->path = text_concat(reader->scan.arena, step, *inner && *inner != '[' ? "." : "", inner);
    return false;
}

static bool spend(Reader *reader, size_t size)
{
    if (size > reader->budget)
        return fail(reader->scan.error, ERROR_TOO_LARGE, "the JSON holds too many empty objects");
    reader->budget -= size;
    return true;
}

static bool parse_label(Reader *reader, const Shape *shape, const char *text, int64_t *number)
{
    for (*number = 1; shape->labels[*number - 1]; ++*number)
        if (text_equal(shape->labels[*number - 1], text))
            return true;
    g_autofree char *labels = g_strjoinv(", ", (char **)shape->labels);
    return invalid(reader, "'%.40s' is not one of %s", text, labels);
}

static bool parse_integer(Reader *reader, const Shape *shape, const Field *field, const char *text, int64_t *number)
{
    if (shape->labels)
        return parse_label(reader, shape, text, number);
    int64_t most = INT64_MAX >> (64 - (8 << (shape->kind - SHAPE_I8)));
    if (field->flags & FIELD_TIME) {
        char *end;
        double seconds = floor(g_ascii_strtod(text, &end));
        if (end == text || *end || !(fabs(seconds) <= MIN((double)most, 0x1p53)))
            return invalid(reader, "'%.40s' is out of range for a time in seconds since 1970", text);
        *number = (int64_t)seconds;
        return true;
    }
    if (!g_ascii_string_to_signed(text, 10, -most - 1, most, number, NULL))
        return invalid(reader, "'%.40s' is not an integer from %" PRId64 " to %" PRId64, text, -most - 1, most);
    return !field->most || *number <= field->most ||
           invalid(reader, "%" PRId64 " is more than the limit of %u", *number, field->most);
}

/* The items of a run of two or more LENGTH$TEXT; otherwise the text itself. */
static Strings parse_joined(Arena *arena, const char *text)
{
    Strings items = {0};
    const char *at = text;
    while (g_ascii_isdigit(*at) && (*at != '0' || at[1] == '$')) {
        char *start;
        uint64_t left = g_ascii_strtoull(at, &start, 10);
        if (*start++ != '$')
            break;
        const char *end = start;
        for (; left > 0 && *end; left--)
            end = g_utf8_next_char(end);
        if (left > 0)
            break;
        *list_add(arena, &items) = arena_strndup(arena, start, (size_t)(end - start));
        at = end;
    }
    if (*at || items.count < 2) {
        items.count = 0;
        *list_add(arena, &items) = text;
    }
    return items;
}

static bool parse_base64(Reader *reader, char *text, Bytes *bytes)
{
    size_t length = strlen(text);
    const char *padding = text + strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+/");
    if (length % 4 != 0 || strlen(padding) > 2 || padding[strspn(padding, "=")])
        return invalid(reader, "the string is not base64");
    *bytes = (Bytes){text, 0};
    if (length > 0)
        g_base64_decode_inplace(text, &bytes->size);
    return true;
}

/* Every value that is written as one token. It takes over `text`. */
static bool parse_scalar(Reader *reader, const Shape *shape, const Field *field, char *text, void *value)
{
    switch (shape->kind) {
    case SHAPE_BOOL:
        *(bool *)value = text_equal_nocase(text, "true");
        return *(bool *)value || text_equal_nocase(text, "false") ||
               invalid(reader, "'%.40s' is neither true nor false", text);
    case SHAPE_DOUBLE: {
        char *end;
        *(double *)value = g_ascii_strtod(text, &end);
        return (end > text && !*end) || invalid(reader, "'%.40s' is not a number", text);
    }
    case SHAPE_STRING:
        *(const char **)value = text;
        return !field->most || g_utf8_strlen(text, -1) <= field->most ||
               fail(reader->scan.error, ERROR_TOO_LARGE, "it is longer than the limit of %u characters", field->most);
    case SHAPE_BINARY:
    case SHAPE_OPAQUE:
        return parse_base64(reader, text, value);
    case SHAPE_LIST:
        *(Strings *)value = parse_joined(reader->scan.arena, text);
        return true;
    default:
        return parse_integer(reader, shape, field, text, value);
    }
}

static bool read_scalar(Reader *reader, const Shape *shape, const Field *field, void *value)
{
    JsonScan *scan = &reader->scan;
    if (shape->kind == SHAPE_BOOL) {
        *(bool *)value = json_take_word(scan, "true");
        return *(bool *)value || json_take_word(scan, "false") || json_expected(scan, "true or false");
    }
    bool may_be_either = shape->kind == SHAPE_DOUBLE || shape->spelling == SPELT_IN_QUOTES;
    bool is_string = shape->kind >= SHAPE_STRING || shape->labels || (may_be_either && json_peek(scan) == '"');
    Bytes text;
    return (is_string ? json_scan_string(scan, &text) : json_scan_number(scan, &text)) &&
           parse_scalar(reader, shape, field, copy_of(reader, text), value);
}

static bool read_verbatim(Reader *reader, const char **value)
{
    json_peek(&reader->scan);
    const char *start = reader->scan.at;
    if (!json_skip_value(&reader->scan, reader->depth))
        return false;
    *value = copy_of(reader, (Bytes){start, (size_t)(reader->scan.at - start)});
    return true;
}

static bool read_entry(Reader *reader, const Shape *entry, char *item)
{
    const Field *key = &entry->fields[0], *value = &entry->fields[1];
    Bytes name;
    return json_scan_key(&reader->scan, &name) &&
           parse_scalar(reader, key->shape, key, copy_of(reader, name), item + key->offset) &&
           (read_value(reader, value->shape, value, item + value->offset) || fail_in(reader, copy_of(reader, name)));
}

static bool check_keys_differ(Reader *reader, const Shape *entry, const AnyList *map)
{
    if (map->count < 2 || entry->fields[0].shape->kind != SHAPE_STRING)
        return true;
    const char **keys = arena_array(reader->scan.arena, const char *, map->count);
    for (size_t i = 0; i < map->count; i++)
        keys[i] = *(const char **)((char *)map->items + i * entry->size + entry->fields[0].offset);
    qsort(keys, map->count, sizeof *keys, compare_strings);
    for (size_t i = 1; i < map->count; i++)
        if (strcmp(keys[i - 1], keys[i]) == 0)
            return invalid(reader, "key '%.100s' appears twice", keys[i]);
    return true;
}

static bool check_room(Reader *reader, const Field *field, const AnyList *list)
{
    return !field->most || list->count < field->most ||
           fail(reader->scan.error, ERROR_TOO_LARGE, "it has more than the limit of %u items", field->most);
}

static bool read_items(Reader *reader, const Shape *shape, const Field *field, AnyList *list)
{
    JsonScan *scan = &reader->scan;
    const Shape *element = shape->element;
    bool is_map = shape->kind == SHAPE_MAP;
    char closer = is_map ? '}' : ']';
    if (!json_take(scan, is_map ? '{' : '['))
        return json_expected(scan, is_map ? "an object" : "a list");
    *list = (AnyList){.items = arena_alloc(scan->arena, 0)};
    for (bool more = !json_take(scan, closer); more;) {
        if (!check_room(reader, field, list) || !spend(reader, element->size))
            return false;
        void *item = list_grow(scan->arena, list, element->size);
        if (is_map && !read_entry(reader, element, item))
            return false;
        if (!is_map && !read_value(reader, element, &no_field, item))
            return fail_in(reader, arena_printf(scan->arena, "[%zu]", list->count - 1));
        if (!json_scan_separator(scan, closer, &more))
            return false;
    }
    return !is_map || check_keys_differ(reader, element, list);
}

static const Field *find_field(const Shape *shape, Bytes name)
{
    for (const Field *field = shape->fields; field < shape->fields + shape->field_count; field++)
        if (field->json && name.size && *field->json == *name.data && bytes_equal(bytes_of(field->json), name))
            return field;
    return NULL;
}

const Field *json_field(const Shape *shape, const char *name)
{
    return find_field(shape, bytes_of(name));
}

/* A struct that is being read, and a bit for each of its fields that has come. */
typedef struct {
    const Shape *shape;
    void *object;
    uint64_t seen;
} Filling;

static bool read_field(Reader *reader, Filling *filling, const Field *field)
{
    uint64_t bit = UINT64_C(1) << (field - filling->shape->fields);
    if (filling->seen & bit)
        return invalid(reader, "member %s appears twice", field->json);
    filling->seen |= bit;
    if (json_take_word(&reader->scan, "null"))
        return true;
    return ((field->shape->kind != SHAPE_STRUCT || spend(reader, field->shape->size)) &&
            read_value(reader, field->shape, field, field_put(reader->scan.arena, field, filling->object))) ||
           fail_in(reader, field->json);
}

static const Field *extras_field(const Shape *shape)
{
    for (const Field *field = shape->fields; field < shape->fields + shape->field_count; field++)
        if (field->extras)
            return field;
    return NULL;
}

static bool read_member(Reader *reader, Filling *own, Filling *extras)
{
    Bytes name;
    if (!json_scan_key(&reader->scan, &name))
        return false;
    const Field *field = find_field(own->shape, name);
    if (field)
        return read_field(reader, own, field);
    const Field *keeper = extras_field(own->shape);
    if (keeper && (field = find_field(keeper->extras, name))) {
        if (!extras->object)
            *extras = (Filling){keeper->extras, arena_alloc(reader->scan.arena, keeper->extras->size), 0};
        return read_field(reader, extras, field);
    }
    if (reader->unknown == JSON_REFUSE_UNKNOWN)
        return invalid(reader, "unknown member '%.100s'", copy_of(reader, name));
    return json_skip_value(&reader->scan, reader->depth) || fail_in(reader, copy_of(reader, name));
}

static bool read_struct(Reader *reader, const Shape *shape, void *object)
{
    JsonScan *scan = &reader->scan;
    Filling own = {shape, object, 0}, extras = {0};
    if (!json_take(scan, '{'))
        return json_expected(scan, "an object");
    if (++reader->depth > JSON_MAX_DEPTH)
        return invalid(reader, "the JSON is nested more than %d deep", JSON_MAX_DEPTH);
    for (bool more = !json_take(scan, '}'); more;)
        if (!read_member(reader, &own, &extras) || !json_scan_separator(scan, '}', &more))
            return false;
    reader->depth--;
    if (extras.object)
        *(const char **)field_put(scan->arena, extras_field(shape), object) =
            json_encode_to_arena(scan->arena, extras.shape, extras.object, JSON_GLUE);
    for (const Field *field = shape->fields; field < shape->fields + shape->field_count; field++)
        if (field->json && (field->flags & FIELD_REQUIRED) && !field_get(field, object))
            return invalid(reader, "%s is missing", field->json);
    return true;
}

static bool read_value(Reader *reader, const Shape *shape, const Field *field, void *value)
{
    if (shape->kind == SHAPE_STRUCT)
        return read_struct(reader, shape, value);
    if (shape->spelling == SPELT_VERBATIM)
        return read_verbatim(reader, value);
    if (shape->element && shape->spelling != SPELT_JOINED)
        return read_items(reader, shape, field, value);
    if (shape->set_offset)
        *(bool *)((char *)value + shape->set_offset) = true;
    return read_scalar(reader, shape, field, value);
}

bool json_decode(Arena *arena, Bytes text, const Shape *shape, void *value, JsonUnknown unknown, Error *error)
{
    const char *start = text.data ? text.data : "", *bad;
    if (!g_utf8_validate_len(start, text.size, &bad))
        return fail(error, ERROR_INVALID_ARGUMENT, "byte %td of the JSON is %s", bad - start + 1,
                    *bad ? "not UTF-8" : "NUL");
    Reader reader = {.scan = {arena, error, start, start, start + text.size},
                     .unknown = unknown,
                     .budget = FREE_BYTES + BYTES_PER_INPUT_BYTE * text.size};
    /* Editors on Windows start a file with a byte order mark. */
    json_take_word(&reader.scan, "\xef\xbb\xbf");
    if (read_value(&reader, shape, &no_field, value) &&
        (!json_peek(&reader.scan) || json_expected(&reader.scan, "nothing more")))
        return true;
    if (reader.path)
        error_prefix(error, "%.300s: ", reader.path);
    return false;
}

bool json_decode_argument(Arena *arena, const char *text, const Field *field, void *object, Error *error)
{
    Reader reader = {.scan = {.arena = arena, .error = error}};
    const Shape *shape = field->shape;
    if (!g_utf8_validate(text, -1, NULL))
        return invalid(&reader, "it is not UTF-8");
    if (shape->element == &string_shape) {
        Strings *list = field_put(arena, field, object);
        if (!check_room(&reader, field, (AnyList *)list))
            return false;
        *list_add(arena, list) = arena_strdup(arena, text);
        return true;
    }
    if (shape->kind > SHAPE_BINARY || shape->spelling == SPELT_VERBATIM)
        return invalid(&reader, "it belongs in the request's body");
    return parse_scalar(&reader, shape, field, arena_strdup(arena, text), field_put(arena, field, object));
}
