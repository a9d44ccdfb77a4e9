/* Reads Iceberg's metadata files and Delta's commits. */
#include "crawler/formats/table_formats.h"

#include "base/codecs.h"
#include "base/members.h"
#include "crawler/formats/readers.h"
#include "schema/spark_schema.h"

#include <glib.h>
#include <jansson.h>

enum { DELTA_DIGITS = 20 };

/* By the start of the name, as Iceberg's own Hive catalog converts them. Any other type shows as a string. */
static const struct {
    const char *prefix;
    TypeKind kind;
} iceberg_types[] = {
    {"boolean", TYPE_BOOLEAN},     {"int", TYPE_INT},       {"long", TYPE_BIGINT},
    {"float", TYPE_FLOAT},         {"double", TYPE_DOUBLE}, {"date", TYPE_DATE},
    {"timestamp", TYPE_TIMESTAMP}, {"binary", TYPE_BINARY}, {"fixed", TYPE_BINARY},
};

static Type *iceberg_type(Arena *arena, const json_t *json, int depth);

static bool add_member(Arena *arena, Type *type, const char *name, const json_t *json, int depth)
{
    Type *member = iceberg_type(arena, json, depth + 1);
    type_add_member(arena, type, arena_strdup(arena, name), member);
    return member;
}

static Type *iceberg_type(Arena *arena, const json_t *json, int depth)
{
    const char *name = json_string_value(json), *kind = member_text(json, "type");
    Type *type = type_of_kind(arena, TYPE_STRING);
    if (name && text_starts_with(name, "decimal"))
        return type_parse(arena, name, &type, &(Error){0}) ? type : NULL;
    for (size_t i = 0; name && i < G_N_ELEMENTS(iceberg_types); i++)
        if (text_starts_with(name, iceberg_types[i].prefix))
            type->kind = iceberg_types[i].kind;
    if (name)
        return type;
    if (!kind || depth >= TYPE_MAX_DEPTH)
        return NULL;
    type->kind = text_equal(kind, "list") ? TYPE_ARRAY : text_equal(kind, "map") ? TYPE_MAP : TYPE_STRUCT;
    if (type->kind == TYPE_ARRAY)
        return add_member(arena, type, NULL, json_object_get(json, "element"), depth) ? type : NULL;
    if (type->kind == TYPE_MAP)
        return add_member(arena, type, NULL, json_object_get(json, "key"), depth) &&
                       add_member(arena, type, NULL, json_object_get(json, "value"), depth)
                   ? type
                   : NULL;
    size_t i;
    json_t *field;
    json_array_foreach (json_object_get(json, "fields"), i, field)
        if (text_is_empty(member_text(field, "name")) ||
            !add_member(arena, type, member_text(field, "name"), json_object_get(field, "type"), depth))
            return NULL;
    return type;
}

static const json_t *current_schema(const json_t *metadata)
{
    size_t i;
    json_t *schema;
    json_array_foreach (json_object_get(metadata, "schemas"), i, schema)
        if (json_equal(json_object_get(schema, "schema-id"), json_object_get(metadata, "current-schema-id")))
            return schema;
    return json_object_get(metadata, "schema"); /* format version 1 */
}

bool iceberg_read_metadata(Arena *arena, Bytes file, IcebergMetadata *metadata, Error *error)
{
    Buffer plain = {0};
    if (file.size && *file.data == '\x1f' && codec_decode(CODEC_GZIP, file, METADATA_MAX_SIZE, &plain) == DECODED_ALL)
        file = buffer_bytes(&plain);
    json_t *json = json_loadb(file.data, file.size, 0, NULL);
    buffer_release(&plain);
    const Type *row = iceberg_type(arena, current_schema(json), 0);
    *metadata = (IcebergMetadata){.location = arena_strdup(arena, member_text(json, "location")),
                                  .uuid = arena_strdup(arena, member_text(json, "table-uuid"))};
    json_decref(json);
    if (!row || row->kind != TYPE_STRUCT || !metadata->location)
        return fail(error, ERROR_INVALID_OBJECT, "is not Iceberg metadata with a location and a current schema");
    EACH (member, row->members)
        *list_add(arena, &metadata->columns) = (Column){.name = member->name, .type = type_format(arena, member->type)};
    return true;
}

int64_t delta_commit_version(const char *name)
{
    bool named = strspn(name, "0123456789") == DELTA_DIGITS && text_equal(name + DELTA_DIGITS, ".json");
    return named ? g_ascii_strtoll(name, NULL, 10) : -1;
}

bool delta_read_commit(Arena *arena, Bytes file, Columns *columns, Error *error)
{
    static const char action[] = "{\"metaData\"";
    const char *start = file.size ? memmem(file.data, file.size, action, strlen(action)) : NULL;
    if (!start)
        return true;
    json_t *json = json_loadb(start, file.size - (size_t)(start - file.data), JSON_DISABLE_EOF_CHECK, NULL);
    const char *schema = member_text(json_object_get(json, "metaData"), "schemaString");
    bool parsed = spark_schema_parse(arena, schema ? schema : "", columns, error);
    json_decref(json);
    if (!parsed)
        error_prefix(error, "has Delta metadata in which ");
    return parsed;
}
