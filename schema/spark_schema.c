/* Translates between Hive's types and Spark's JSON. */
#include "schema/spark_schema.h"

#include "base/members.h"
#include "schema/types.h"

#include <glib.h>
#include <jansson.h>

/* The types that Spark names otherwise than Hive does. */
static const struct {
    TypeKind kind;
    const char *name;
} spark_names[] = {
    {TYPE_TINYINT, "byte"},        {TYPE_SMALLINT, "short"},
    {TYPE_INT, "integer"},         {TYPE_BIGINT, "long"},
    {TYPE_STRING, "string"},       {TYPE_VARCHAR, "string"},
    {TYPE_CHAR, "string"},         {TYPE_UNION, "string"},
    {TYPE_TIMESTAMP, "timestamp"}, {TYPE_TIMESTAMP_LOCAL, "timestamp"},
};

/* A struct's fields by their names in lower case. */
static json_t *index_fields(Arena *arena, const json_t *type)
{
    json_t *index = json_object(), *field;
    size_t i;
    json_array_foreach (json_object_get(type, "fields"), i, field)
        if (member_text(field, "name"))
            json_object_set(index, text_lower(arena, member_text(field, "name")), field);
    return index;
}

static json_t *spark_type(Arena *arena, const Type *type, const json_t *previous);

static json_t *spark_struct(Arena *arena, const Type *type, const json_t *previous)
{
    json_t *fields = json_array(), *known = index_fields(arena, previous);
    EACH (member, type->members) {
        const json_t *old = json_object_get(known, member->name); /* found only if the name is in lower case */
        const char *name = old ? member_text(old, "name") : member->name;
        old = json_object_get(known, text_lower(arena, member->name));
        json_t *metadata = json_object_get(old, "metadata");
        json_array_append_new(fields, json_pack("{ss so sb so}", "name", name, "type",
                                                spark_type(arena, member->type, json_object_get(old, "type")),
                                                "nullable", !json_is_false(json_object_get(old, "nullable")),
                                                "metadata", metadata ? json_incref(metadata) : json_object()));
    }
    json_decref(known);
    return json_pack("{ss so}", "type", "struct", "fields", fields);
}

static json_t *spark_type(Arena *arena, const Type *type, const json_t *previous)
{
    const TypeMember *members = type->members.items;
    if (type->kind == TYPE_STRUCT)
        return spark_struct(arena, type, previous);
    if (type->kind == TYPE_ARRAY)
        return json_pack("{ss so sb}", "type", "array", "elementType",
                         spark_type(arena, members[0].type, json_object_get(previous, "elementType")), "containsNull",
                         true);
    if (type->kind == TYPE_MAP)
        return json_pack("{ss so so sb}", "type", "map", "keyType",
                         spark_type(arena, members[0].type, json_object_get(previous, "keyType")), "valueType",
                         spark_type(arena, members[1].type, json_object_get(previous, "valueType")),
                         "valueContainsNull", true);
    if (type->kind == TYPE_TIMESTAMP && text_equal(json_string_value(previous), "timestamp_ntz"))
        return json_string("timestamp_ntz");
    for (size_t i = 0; i < G_N_ELEMENTS(spark_names); i++)
        if (spark_names[i].kind == type->kind)
            return json_string(spark_names[i].name);
    return json_string(type_format(arena, type));
}

static void add_members(Arena *arena, Type *row, Columns columns)
{
    EACH (column, columns) {
        TypeMember *member = list_add(arena, &row->members);
        member->name = column->name ? column->name : "";
        Error ignored = {0};
        if (!column->type || !type_parse(arena, column->type, &member->type, &ignored))
            member->type = arena_clone(arena, &(Type){.kind = TYPE_STRING});
    }
}

const char *spark_schema_format(Arena *arena, Columns columns, Columns keys, const char *previous)
{
    Type row = {.kind = TYPE_STRUCT};
    add_members(arena, &row, columns);
    add_members(arena, &row, keys);
    json_t *old = previous ? json_loads(previous, 0, NULL) : NULL;
    json_t *schema = spark_struct(arena, &row, old);
    char *text = json_dumps(schema, JSON_COMPACT);
    const char *result = arena_strdup(arena, text);
    free(text);
    json_decref(schema);
    json_decref(old);
    return result;
}

static bool parse_type(Arena *arena, const json_t *json, int depth, Type **result, Error *error);

static bool parse_member(Arena *arena, Type *type, const char *name, const json_t *json, int depth, Error *error)
{
    TypeMember *member = list_add(arena, &type->members);
    member->name = arena_strdup(arena, name);
    return parse_type(arena, json, depth + 1, &member->type, error);
}

static bool parse_type(Arena *arena, const json_t *json, int depth, Type **result, Error *error)
{
    Type *type = *result = arena_new(arena, Type);
    const char *name = json_string_value(json), *kind = member_text(json, "type");
    for (size_t i = 0; name && i < G_N_ELEMENTS(spark_names); i++)
        if (text_equal(spark_names[i].name, name)) {
            type->kind = spark_names[i].kind;
            return true;
        }
    if (name)
        return type_parse(arena, name, result, error);
    if (depth >= TYPE_MAX_DEPTH)
        return fail(error, ERROR_INVALID_OBJECT, "the schema has more than %d levels of nesting", TYPE_MAX_DEPTH);
    if (text_equal(kind, "array")) {
        type->kind = TYPE_ARRAY;
        return parse_member(arena, type, NULL, json_object_get(json, "elementType"), depth, error);
    }
    if (text_equal(kind, "map")) {
        type->kind = TYPE_MAP;
        return parse_member(arena, type, NULL, json_object_get(json, "keyType"), depth, error) &&
               parse_member(arena, type, NULL, json_object_get(json, "valueType"), depth, error);
    }
    if (!text_equal(kind, "struct"))
        return fail(error, ERROR_INVALID_OBJECT, "the schema has a type that is none of Spark's");
    type->kind = TYPE_STRUCT;
    size_t i;
    json_t *field;
    json_array_foreach (json_object_get(json, "fields"), i, field) {
        if (text_is_empty(member_text(field, "name")))
            return fail(error, ERROR_INVALID_OBJECT, "the schema has a field without a name");
        if (!parse_member(arena, type, member_text(field, "name"), json_object_get(field, "type"), depth, error))
            return false;
    }
    return true;
}

bool spark_schema_parse(Arena *arena, const char *schema, Columns *columns, Error *error)
{
    json_t *json = json_loads(schema, 0, NULL);
    Type *row;
    bool parsed = parse_type(arena, json, 0, &row, error);
    json_decref(json);
    if (!parsed || row->kind != TYPE_STRUCT)
        return fail(error, ERROR_INVALID_OBJECT, "the schema is not a struct");
    *columns = (Columns){0};
    EACH (member, row->members)
        *list_add(arena, columns) = (Column){.name = member->name, .type = type_format(arena, member->type)};
    return true;
}
