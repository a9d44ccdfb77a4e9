/* Reads the schema from the header of an Avro container file, and merges such schemas. */
#include "crawler/formats/avro.h"

#include "base/members.h"
#include "base/varint.h"
#include "crawler/formats/readers.h"
#include "schema/widen.h"

#include <glib.h>
#include <jansson.h>

enum { MAGIC_SIZE = 4 };

static const struct {
    const char *name;
    TypeKind kind;
} primitives[] = {
    {"null", TYPE_VOID},   {"boolean", TYPE_BOOLEAN}, {"int", TYPE_INT},      {"long", TYPE_BIGINT},
    {"float", TYPE_FLOAT}, {"double", TYPE_DOUBLE},   {"bytes", TYPE_BINARY}, {"string", TYPE_STRING},
    {"enum", TYPE_STRING}, {"fixed", TYPE_BINARY},
};

typedef struct {
    Arena *arena;
    Sample *sample;
    Error *error;
    json_t *named; /* definitions, by their names without a namespace */
    size_t types;
} Schema;

static const char *short_name(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

static Type *convert(Schema *schema, json_t *json, int depth);

static bool add_member(Schema *schema, Type *type, const char *name, json_t *json, int depth)
{
    Type *member = convert(schema, json, depth + 1);
    type_add_member(schema->arena, type, arena_strdup(schema->arena, name), member);
    return member;
}

static Type *convert_union(Schema *schema, json_t *json, int depth)
{
    Type *type = type_of_kind(schema->arena, TYPE_UNION);
    size_t i;
    json_t *branch;
    json_array_foreach (json, i, branch)
        if (!text_equal(json_string_value(branch), "null") && !add_member(schema, type, NULL, branch, depth))
            return NULL;
    const TypeMember *members = type->members.items;
    if (type->members.count <= 1)
        return members ? members[0].type : type_of_kind(schema->arena, TYPE_STRING);
    const Type *wide = type->members.count == 2 && type_is_number(members[0].type->kind)
                           ? type_widen(schema->arena, members[0].type, members[1].type, &(Widening){0})
                           : NULL;
    if (!wide)
        sample_note(schema->arena, schema->sample,
                    "has a union of several types, which Spark cannot read from a Hive table");
    return wide ? (Type *)wide : type;
}

static Type *convert_record(Schema *schema, json_t *json, int depth)
{
    Type *type = type_of_kind(schema->arena, TYPE_STRUCT);
    size_t i;
    json_t *field;
    json_array_foreach (json_object_get(json, "fields"), i, field)
        if (!member_text(field, "name") ||
            !add_member(schema, type, member_text(field, "name"), json_object_get(field, "type"), depth))
            return NULL;
    return type;
}

static Type *convert_logical(Schema *schema, json_t *json)
{
    const char *logical = member_text(json, "logicalType");
    if (text_equal(logical, "decimal"))
        return type_of_decimal(schema->arena, json_integer_value(json_object_get(json, "precision")),
                               json_integer_value(json_object_get(json, "scale")));
    if (text_equal(logical, "timestamp-micros"))
        sample_note(schema->arena, schema->sample,
                    "has timestamps in microseconds, which Hive's Avro reader returns as a bigint; a job can convert "
                    "the files");
    if (text_equal(logical, "date") || text_equal(logical, "timestamp-millis"))
        return type_of_kind(schema->arena, *logical == 'd' ? TYPE_DATE : TYPE_TIMESTAMP);
    return NULL;
}

static Type *convert(Schema *schema, json_t *json, int depth)
{
    if (depth >= TYPE_MAX_DEPTH || ++schema->types > SAMPLE_MAX_TYPES) {
        error_set(schema->error, ERROR_INVALID_OBJECT,
                  "has an Avro schema that contains itself or is too large, which a table cannot describe");
        return NULL;
    }
    if (json_is_array(json))
        return convert_union(schema, json, depth);
    const char *kind = json_is_string(json) ? json_string_value(json) : member_text(json, "type");
    if (!kind)
        return json_is_object(json) ? convert(schema, json_object_get(json, "type"), depth + 1) : NULL;
    if (member_text(json, "name"))
        json_object_set(schema->named, short_name(member_text(json, "name")), json);
    Type *type = convert_logical(schema, json);
    for (size_t i = 0; !type && i < G_N_ELEMENTS(primitives); i++)
        if (text_equal(kind, primitives[i].name))
            type = type_of_kind(schema->arena, primitives[i].kind == TYPE_VOID ? TYPE_STRING : primitives[i].kind);
    if (type)
        return type;
    if (text_equal(kind, "record"))
        return convert_record(schema, json, depth);
    bool map = text_equal(kind, "map");
    if (!map && !text_equal(kind, "array"))
        return convert(schema, json_object_get(schema->named, short_name(kind)), depth + 1);
    type = type_of_kind(schema->arena, map ? TYPE_MAP : TYPE_ARRAY);
    if (map)
        type_add_member(schema->arena, type, NULL, type_of_kind(schema->arena, TYPE_STRING));
    return add_member(schema, type, NULL, json_object_get(json, map ? "values" : "items"), depth) ? type : NULL;
}

static Type *convert_row(Arena *arena, json_t *json, Sample *sample, Error *error)
{
    Schema schema = {arena, sample, error, json_object(), 0};
    Type *row = convert(&schema, json, 0);
    json_decref(schema.named);
    return row && text_equal(member_text(json, "type"), "record") && row->kind == TYPE_STRUCT ? row : NULL;
}

/* Lengths and counts are zigzag-encoded. */
static bool take_string(Bytes *input, Bytes *string)
{
    uint64_t size;
    return take_varint(input, &size) && take_bytes(input, size >> 1, string);
}

/* The header is a map, in blocks. A negative count is followed by the block's size. */
static bool find_schema(Bytes input, Bytes *schema)
{
    for (uint64_t count, size; take_varint(&input, &count);) {
        if (!count)
            return true;
        if (count & 1 && !take_varint(&input, &size))
            return false;
        for (count = (count >> 1) + (count & 1); count; count--) {
            Bytes key, value;
            if (!take_string(&input, &key) || !take_string(&input, &value))
                return false;
            if (bytes_equal(key, bytes_of("avro.schema")))
                *schema = value;
        }
    }
    return false;
}

SampleResult avro_sample(Arena *arena, const Excerpt *excerpt, Sample *sample, Error *error)
{
    Bytes text = bytes_of("");
    if (!find_schema((Bytes){excerpt->data.data + MAGIC_SIZE, excerpt->data.size - MAGIC_SIZE}, &text))
        return sample_want_head(excerpt, sample, error);
    if (sample_repeats(excerpt, FORMAT_AVRO, text, sample))
        return SAMPLE_DONE;
    json_t *json = json_loadb(text.data, text.size, 0, NULL);
    sample->format = (Format){.kind = FORMAT_AVRO, .avro_schema = valid_text(arena, text)};
    sample->declaration = bytes_of(sample->format.avro_schema);
    sample->row = convert_row(arena, json, sample, error);
    json_decref(json);
    return sample->row ? SAMPLE_DONE : unreadable(error, "has an Avro schema that is not valid, or is not a record");
}

/* Makes null the field's first branch and its default, so that files without the field can be read. */
static void make_optional(json_t *field)
{
    if (json_object_get(field, "default"))
        return;
    json_t *type = json_object_get(field, "type"), *branches = json_pack("[s]", "null"), *branch;
    size_t i;
    json_array_foreach (type, i, branch)
        if (!text_equal(json_string_value(branch), "null"))
            json_array_append(branches, branch);
    if (!json_is_array(type) && !text_equal(json_string_value(type), "null"))
        json_array_append(branches, type);
    json_object_set_new(field, "type", branches);
    json_object_set_new(field, "default", json_null());
}

static bool is_nullable(const json_t *field)
{
    size_t i;
    json_t *branch;
    json_array_foreach (json_object_get(field, "type"), i, branch)
        if (text_equal(json_string_value(branch), "null"))
            return true;
    return false;
}

typedef struct {
    json_t *json;
    const Type *row;
} Version;
typedef LIST(Version) Versions;

static json_t *choose_field(Versions versions, const TypeMember *column)
{
    json_t *chosen = NULL;
    size_t required = 0;
    EACH (version, versions)
        EACH (member, version->row->members) {
            if (!text_equal_nocase(member->name, column->name))
                continue;
            json_t *field = json_array_get(json_object_get(version->json, "fields"),
                                           (size_t)(member - version->row->members.items));
            required += !is_nullable(field);
            if (type_equal(member->type, column->type))
                chosen = field;
        }
    if (chosen && required < versions.count) {
        if (!is_nullable(chosen))
            json_object_del(chosen, "default");
        make_optional(chosen);
    }
    return chosen;
}

const char *avro_reader_schema(Arena *arena, Strings schemas, const Type *row)
{
    Versions versions = {0};
    json_t *kept = json_array(), *fields = json_array();
    Error ignored = {0};
    EACH (text, schemas) {
        json_t *json = json_loads(*text, 0, NULL);
        json_array_append_new(kept, json);
        const Type *type = convert_row(arena, json, &(Sample){0}, &ignored);
        if (type)
            *list_add(arena, &versions) = (Version){json, type};
    }
    EACH (column, row->members)
        json_array_append(fields, choose_field(versions, column));
    const char *result = NULL;
    if (versions.count) {
        json_t *newest = versions.items[versions.count - 1].json;
        json_object_set(newest, "fields", fields);
        /* A field may have lost the definition of a type that it names. */
        const Type *merged = convert_row(arena, newest, &(Sample){0}, &ignored);
        g_autofree char *text = merged && type_equal(merged, row) ? json_dumps(newest, JSON_COMPACT) : NULL;
        result = arena_strdup(arena, text);
    }
    json_decref(fields);
    json_decref(kept);
    return result;
}
