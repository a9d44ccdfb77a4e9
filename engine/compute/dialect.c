/* The two dialects. */
#include "engine/compute/dialect.h"

#include "engine/compute/types.h"

static const char *duck_micros(Arena *arena, const char *time)
{
    return text_concat(arena, "epoch_us(", time, ")");
}

static const char *duck_matches(Arena *arena, const char *text, const char *pattern)
{
    return text_concat(arena, "regexp_full_match(", text, ", ", sql_literal(arena, pattern), ")");
}

const Dialect duck_dialect = {
    .name = sql_name,
    .literal = sql_literal,
    .type = type_sql,
    .micros = duck_micros,
    .matches = duck_matches,
    .instant = "TIMESTAMPTZ",
    .hash = "hash",
    .leave_out = "EXCLUDE",
    .keep_one = "QUALIFY row_number() OVER (PARTITION BY ... ORDER BY ...) = 1",
};

static const char *spark_name(Arena *arena, const char *name)
{
    g_autoptr(GString) escaped = g_string_new(name);
    g_string_replace(escaped, "`", "``", 0);
    return text_concat(arena, "`", escaped->str, "`");
}

static const char *spark_literal(Arena *arena, const char *text)
{
    g_autoptr(GString) escaped = g_string_new(text);
    g_string_replace(escaped, "\\", "\\\\", 0);
    g_string_replace(escaped, "'", "\\'", 0);
    return text_concat(arena, "'", escaped->str, "'");
}

static const char *spark_type(Arena *arena, const Type *type)
{
    if (type_is_text(type->kind) || type->kind == TYPE_VOID)
        return "string";
    if (!type->members.count)
        return type->kind == TYPE_TIMESTAMP_LOCAL ? "timestamp" : type_format(arena, type);
    Strings members = {0};
    EACH (member, type->members)
        *list_add(arena, &members) = type->kind == TYPE_STRUCT ? text_concat(arena, spark_name(arena, member->name),
                                                                             ":", spark_type(arena, member->type))
                                                               : spark_type(arena, member->type);
    const char *kind = type->kind == TYPE_ARRAY ? "array<" : type->kind == TYPE_MAP ? "map<" : "struct<";
    return text_concat(arena, kind, sql_join(arena, members, ","), " >");
}

static const char *spark_micros(Arena *arena, const char *time)
{
    return text_concat(arena, "unix_micros(CAST(", time, " AS TIMESTAMP))");
}

static const char *spark_matches(Arena *arena, const char *text, const char *pattern)
{
    return text_concat(arena, "regexp_like(", text, ", ",
                       spark_literal(arena, text_concat(arena, "\\A(?:", pattern, ")\\z")), ")");
}

const Dialect spark_dialect = {
    .name = spark_name,
    .literal = spark_literal,
    .type = spark_type,
    .micros = spark_micros,
    .matches = spark_matches,
    .instant = "TIMESTAMP",
    .hash = "xxhash64",
    .leave_out = "EXCEPT",
    .keep_one = "a filter on row_number() OVER (PARTITION BY ... ORDER BY ...)",
};
