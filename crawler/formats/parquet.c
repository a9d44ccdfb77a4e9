/* Reads the schema from a Parquet footer, and stops before the row groups. Numbers are those of parquet.thrift. */
#include "base/compact.h"
#include "crawler/formats/readers.h"

enum { TRAILER_SIZE = 8, MAX_DEPTH = 90, FILE_SCHEMA = 2, REPEATED = 2, UNIT_NANOS = 3 };

typedef enum { BOOLEAN, INT32, INT64, INT96, FLOAT, DOUBLE, BYTE_ARRAY, FIXED_BYTE_ARRAY, GROUP } Physical;

typedef enum {
    LOGICAL_NONE,
    LOGICAL_STRING,
    LOGICAL_MAP,
    LOGICAL_LIST,
    LOGICAL_ENUM,
    LOGICAL_DECIMAL,
    LOGICAL_DATE,
    LOGICAL_TIME,
    LOGICAL_TIMESTAMP,
    LOGICAL_INTEGER = 10,
    LOGICAL_JSON = 12,
    LOGICAL_FLOAT16 = 15,
} Logical;

typedef struct {
    int logical;
    int64_t bits;
    bool is_unsigned;
    int unit;
} Annotation;

/* The older ConvertedType, by its number. */
static const Annotation converted[] = {
    [0] = {.logical = LOGICAL_STRING},      [1] = {.logical = LOGICAL_MAP},
    [2] = {.logical = LOGICAL_MAP},         [3] = {.logical = LOGICAL_LIST},
    [4] = {.logical = LOGICAL_ENUM},        [5] = {.logical = LOGICAL_DECIMAL},
    [6] = {.logical = LOGICAL_DATE},        [7] = {.logical = LOGICAL_TIME},
    [8] = {.logical = LOGICAL_TIME},        [9] = {.logical = LOGICAL_TIMESTAMP},
    [10] = {.logical = LOGICAL_TIMESTAMP},  [11] = {LOGICAL_INTEGER, 8, true, 0},
    [12] = {LOGICAL_INTEGER, 16, true, 0},  [13] = {LOGICAL_INTEGER, 32, true, 0},
    [14] = {LOGICAL_INTEGER, 64, true, 0},  [15] = {LOGICAL_INTEGER, 8, false, 0},
    [16] = {LOGICAL_INTEGER, 16, false, 0}, [19] = {.logical = LOGICAL_JSON},
};

/* The schema is a tree, flattened depth first. */
typedef struct {
    const char *name;
    int64_t physical, children, precision, scale;
    bool repeated;
    Annotation annotation;
} Element;

typedef struct {
    Arena *arena;
    Sample *sample;
    Error *error;
    Element *next, *end;
} Schema;

/* Which member of a union is set. */
static int read_choice(CompactReader *reader)
{
    int choice = 0;
    for (bool entered = compact_enter(reader); entered && compact_next_field(reader); compact_skip(reader))
        choice = reader->id;
    return choice;
}

static void read_logical_type(CompactReader *reader, Element *element)
{
    Annotation *annotation = &element->annotation;
    for (bool entered = compact_enter(reader); entered && compact_next_field(reader);) {
        int logical = reader->id;
        *annotation = (Annotation){.logical = logical};
        for (bool inside = compact_enter(reader); inside && compact_next_field(reader);) {
            if (logical == LOGICAL_DECIMAL && reader->id <= 2)
                *(reader->id == 1 ? &element->scale : &element->precision) = compact_integer(reader);
            else if (logical == LOGICAL_TIMESTAMP && reader->id == 2)
                annotation->unit = read_choice(reader);
            else if (logical == LOGICAL_INTEGER && reader->id == 1)
                annotation->bits = compact_integer(reader);
            else if (logical == LOGICAL_INTEGER && reader->id == 2)
                annotation->is_unsigned = !compact_bool(reader);
            else
                compact_skip(reader);
        }
    }
}

static void read_element(Arena *arena, CompactReader *reader, Element *element)
{
    *element = (Element){.name = "", .physical = GROUP};
    reader->type = T_STRUCT;
    for (bool entered = compact_enter(reader); entered && compact_next_field(reader);) {
        switch (reader->id) {
        case 1:
            element->physical = compact_integer(reader);
            break;
        case 3:
            element->repeated = compact_integer(reader) == REPEATED;
            break;
        case 4:
            element->name = valid_text(arena, compact_bytes(reader));
            break;
        case 5:
            element->children = compact_integer(reader);
            break;
        case 6: {
            uint64_t number = (uint64_t)compact_integer(reader);
            if (number < G_N_ELEMENTS(converted) && !element->annotation.logical)
                element->annotation = converted[number];
            break;
        }
        case 7:
            element->scale = compact_integer(reader);
            break;
        case 8:
            element->precision = compact_integer(reader);
            break;
        case 10:
            read_logical_type(reader, element);
            break;
        default:
            compact_skip(reader);
        }
    }
}

static Type *integer_type(Schema *schema, const Element *element)
{
    const Annotation *annotation = &element->annotation;
    int64_t bits = annotation->bits;
    if (annotation->is_unsigned && bits == 64) {
        sample_note(schema->arena, schema->sample,
                    "has the unsigned 64-bit column '%.100s'. Spark reads it as decimal(20,0), and Trino cannot; a job "
                    "can convert the files",
                    element->name);
        return type_of_decimal(schema->arena, 20, 0);
    }
    if (annotation->is_unsigned && bits == 32)
        sample_note(schema->arena, schema->sample,
                    "has the unsigned 32-bit column '%.100s', whose values from 2147483648 up Trino reads as negative",
                    element->name);
    if (annotation->is_unsigned && bits > 0 && bits < 64)
        bits *= 2;
    return type_of_kind(schema->arena, bits == 8    ? TYPE_TINYINT
                                       : bits == 16 ? TYPE_SMALLINT
                                       : bits == 32 ? TYPE_INT
                                                    : TYPE_BIGINT);
}

static Type *primitive_type(Schema *schema, const Element *element)
{
    static const TypeKind plain[] = {TYPE_BOOLEAN, TYPE_INT,    TYPE_BIGINT, TYPE_TIMESTAMP,
                                     TYPE_FLOAT,   TYPE_DOUBLE, TYPE_BINARY, TYPE_BINARY};
    if (element->physical < 0 || element->physical >= GROUP)
        return NULL;
    switch (element->annotation.logical) {
    case LOGICAL_STRING:
    case LOGICAL_ENUM:
    case LOGICAL_JSON:
        return type_of_kind(schema->arena, TYPE_STRING);
    case LOGICAL_DECIMAL:
        if (element->precision > 38)
            error_set(schema->error, ERROR_INVALID_OBJECT,
                      "has the decimal '%.100s' of more than 38 digits, which engines cannot read", element->name);
        return type_of_decimal(schema->arena, element->precision, element->scale);
    case LOGICAL_DATE:
        return type_of_kind(schema->arena, TYPE_DATE);
    case LOGICAL_INTEGER:
        return integer_type(schema, element);
    case LOGICAL_TIMESTAMP:
        if (element->annotation.unit != UNIT_NANOS)
            return type_of_kind(schema->arena, TYPE_TIMESTAMP);
        sample_note(schema->arena, schema->sample,
                    "has the timestamp '%.100s' in nanoseconds, which Spark reads only as a bigint; a job can convert "
                    "the files",
                    element->name);
        break;
    case LOGICAL_TIME:
    case LOGICAL_FLOAT16:
        sample_note(schema->arena, schema->sample,
                    "has the time of day or 16-bit float '%.100s', for which Hive has no type, so it is declared as it "
                    "is stored",
                    element->name);
        break;
    default:
        break;
    }
    return type_of_kind(schema->arena, plain[element->physical]);
}

static Type *wrap(Arena *arena, TypeKind kind, Type *first, Type *second)
{
    Type *type = type_of_kind(arena, kind);
    type_add_member(arena, type, NULL, first);
    if (second)
        type_add_member(arena, type, NULL, second);
    return type;
}

static Type *next_type(Schema *schema, int depth);

/* The fields of a group, whose element has been taken. */
static Type *struct_type(Schema *schema, const Element *group, int depth)
{
    Type *type = type_of_kind(schema->arena, TYPE_STRUCT);
    for (int64_t i = 0; i < group->children; i++) {
        const Element *field = schema->next;
        Type *member = next_type(schema, depth + 2);
        if (!member)
            return NULL;
        bool wrapper = group->annotation.logical == LOGICAL_LIST;
        if (field->repeated && field->children <= 0 && !wrapper)
            sample_note(schema->arena, schema->sample,
                        "repeats '%.100s' without marking it as a list, which Spark reads and Trino cannot; a job can "
                        "convert the files",
                        field->name);
        type_add_member(schema->arena, type, field->name,
                        field->repeated ? wrap(schema->arena, TYPE_ARRAY, member, NULL) : member);
    }
    return type;
}

/* A list or a map is a group around one repeated field. In older lists that field is the element; in newer ones it is
 * another group around the element. The format's rules for telling them apart follow. */
static Type *collection_type(Schema *schema, const Element *group, int depth)
{
    const Element *inner = schema->next;
    bool map = group->annotation.logical == LOGICAL_MAP;
    if (map) /* old writers put the mark on the inner group too */
        schema->next->annotation.logical = LOGICAL_NONE;
    Type *item = next_type(schema, depth + 1);
    if (!item)
        return NULL;
    const TypeMember *members = item->members.items;
    if (map && item->kind == TYPE_STRUCT && item->members.count == 2)
        return wrap(schema->arena, TYPE_MAP, members[0].type, members[1].type);
    bool wrapper = item->kind == TYPE_STRUCT && item->members.count == 1 && !inner[1].repeated &&
                   !text_equal(inner->name, "array") &&
                   !text_equal(inner->name, text_concat(schema->arena, group->name, "_tuple"));
    return wrap(schema->arena, TYPE_ARRAY, wrapper ? members[0].type : item, NULL);
}

/* Takes one element and all below it. Whether it is repeated is left to the caller. */
static Type *next_type(Schema *schema, int depth)
{
    if (schema->next == schema->end || depth > MAX_DEPTH)
        return NULL;
    const Element *element = schema->next++;
    if (element->children <= 0 && element->physical != GROUP)
        return primitive_type(schema, element);
    int logical = element->annotation.logical;
    if ((logical == LOGICAL_LIST || logical == LOGICAL_MAP) && element->children == 1 && schema->next < schema->end &&
        schema->next->repeated)
        return collection_type(schema, element, depth);
    return struct_type(schema, element, depth);
}

static void read_schema(Schema *schema, Bytes footer)
{
    CompactReader reader;
    compact_open(&reader, footer);
    size_t count = compact_find_field(&reader, FILE_SCHEMA) ? compact_list_of_structs(&reader) : 0;
    if (count > SAMPLE_MAX_TYPES) {
        error_set(schema->error, ERROR_INVALID_OBJECT, "has more than %d fields", SAMPLE_MAX_TYPES);
        count = 0;
    }
    schema->next = arena_array(schema->arena, Element, count);
    for (size_t i = 0; i < count; i++)
        read_element(schema->arena, &reader, &schema->next[i]);
    schema->end = schema->next + (reader.failed ? 0 : count);
    size_t size = footer.size - reader.rest->size;
    schema->sample->declaration = (Bytes){arena_copy(schema->arena, footer.data, size), size};
    compact_close(&reader);
}

SampleResult parquet_sample(Arena *arena, const Excerpt *excerpt, Sample *sample, Error *error)
{
    Bytes tail = excerpt->data;
    if (tail.size < TRAILER_SIZE)
        return sample_want_tail(excerpt, TRAILER_SIZE, sample, error);
    uint32_t length;
    memcpy(&length, tail.data + tail.size - TRAILER_SIZE, sizeof length);
    length = GUINT32_FROM_LE(length);
    if (length > tail.size - TRAILER_SIZE)
        return sample_want_tail(excerpt, (uint64_t)length + TRAILER_SIZE, sample, error);

    Bytes footer = {tail.data + tail.size - TRAILER_SIZE - length, length};
    if (sample_repeats(excerpt, FORMAT_PARQUET, footer, sample))
        return SAMPLE_DONE;
    Schema schema = {.arena = arena, .sample = sample, .error = error};
    read_schema(&schema, footer);
    sample->format.kind = FORMAT_PARQUET;
    sample->row = schema.next < schema.end ? struct_type(&schema, schema.next++, 0) : NULL;
    return sample->row ? SAMPLE_DONE : unreadable(error, "has a damaged Parquet footer");
}
