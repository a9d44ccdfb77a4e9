/* The tables of types. */
#include "engine/compute/types.h"

#include "schema/widen.h"

static const struct {
    const char *sql;
    DuckKind kind;
} scalars[TYPE_UNION + 1] = {
    [TYPE_VOID] = {"VARCHAR", DUCK_VARCHAR},
    [TYPE_BOOLEAN] = {"BOOLEAN", DUCK_BOOLEAN},
    [TYPE_TINYINT] = {"TINYINT", DUCK_TINYINT},
    [TYPE_SMALLINT] = {"SMALLINT", DUCK_SMALLINT},
    [TYPE_INT] = {"INTEGER", DUCK_INTEGER},
    [TYPE_BIGINT] = {"BIGINT", DUCK_BIGINT},
    [TYPE_DECIMAL] = {"DECIMAL", DUCK_DECIMAL},
    [TYPE_FLOAT] = {"FLOAT", DUCK_FLOAT},
    [TYPE_DOUBLE] = {"DOUBLE", DUCK_DOUBLE},
    [TYPE_STRING] = {"VARCHAR", DUCK_VARCHAR},
    [TYPE_VARCHAR] = {"VARCHAR", DUCK_VARCHAR},
    [TYPE_CHAR] = {"VARCHAR", DUCK_VARCHAR},
    [TYPE_BINARY] = {"BLOB", DUCK_BLOB},
    [TYPE_DATE] = {"DATE", DUCK_DATE},
    [TYPE_TIMESTAMP] = {"TIMESTAMP", DUCK_TIMESTAMP},
    [TYPE_TIMESTAMP_LOCAL] = {"TIMESTAMPTZ", DUCK_TIMESTAMP_TZ},
};

/* HUGEINT is what sum() returns, where Spark returns a bigint; a sum that does not fit fails its CAST. */
static const TypeKind hive_kinds[DUCK_NULL + 1] = {
    [DUCK_BOOLEAN] = TYPE_BOOLEAN,
    [DUCK_TINYINT] = TYPE_TINYINT,
    [DUCK_SMALLINT] = TYPE_SMALLINT,
    [DUCK_INTEGER] = TYPE_INT,
    [DUCK_BIGINT] = TYPE_BIGINT,
    [DUCK_UTINYINT] = TYPE_SMALLINT,
    [DUCK_USMALLINT] = TYPE_INT,
    [DUCK_UINTEGER] = TYPE_BIGINT,
    [DUCK_UBIGINT] = TYPE_DECIMAL,
    [DUCK_HUGEINT] = TYPE_BIGINT,
    [DUCK_UHUGEINT] = TYPE_BIGINT,
    [DUCK_FLOAT] = TYPE_FLOAT,
    [DUCK_DOUBLE] = TYPE_DOUBLE,
    [DUCK_DECIMAL] = TYPE_DECIMAL,
    [DUCK_VARCHAR] = TYPE_STRING,
    [DUCK_ENUM] = TYPE_STRING,
    [DUCK_UUID] = TYPE_STRING,
    [DUCK_BLOB] = TYPE_BINARY,
    [DUCK_DATE] = TYPE_DATE,
    [DUCK_TIMESTAMP] = TYPE_TIMESTAMP,
    [DUCK_TIMESTAMP_S] = TYPE_TIMESTAMP,
    [DUCK_TIMESTAMP_MS] = TYPE_TIMESTAMP,
    [DUCK_TIMESTAMP_TZ] = TYPE_TIMESTAMP,
    [DUCK_LIST] = TYPE_ARRAY,
    [DUCK_ARRAY] = TYPE_ARRAY,
    [DUCK_MAP] = TYPE_MAP,
    [DUCK_STRUCT] = TYPE_STRUCT,
};

static bool is_readable(const Type *type)
{
    EACH (member, type->members)
        if (!is_readable(member->type))
            return false;
    return scalars[type->kind].sql || (type->members.count && type->kind != TYPE_UNION);
}

static bool add_columns(Arena *arena, const Table *table, Columns columns, Type *row, Error *error)
{
    EACH (column, columns) {
        TypeMember *member = list_add(arena, &row->members);
        member->name = column->name;
        if (!type_parse(arena, column->type, &member->type, error))
            return false;
        if (!is_readable(member->type))
            return fail(error, ERROR_UNSUPPORTED, "jobs cannot read column '%s' of %s.%s, which is a %s", column->name,
                        table->database, table->name, column->type);
    }
    return true;
}

bool table_row_type(Arena *arena, const Table *table, Type **row, Error *error)
{
    *row = arena_clone(arena, &(Type){.kind = TYPE_STRUCT});
    if (!table_columns(table).count)
        return fail(error, ERROR_INVALID_OBJECT, "%s.%s has no columns", table->database, table->name);
    return add_columns(arena, table, table_columns(table), *row, error) &&
           add_columns(arena, table, table->partition_keys, *row, error);
}

const char *type_sql(Arena *arena, const Type *type)
{
    if (type->kind == TYPE_DECIMAL)
        return arena_printf(arena, "DECIMAL(%d,%d)", type->precision, type->scale);
    if (scalars[type->kind].sql)
        return scalars[type->kind].sql;
    Strings members = {0};
    EACH (member, type->members)
        *list_add(arena, &members) = text_concat(arena, type->kind == TYPE_STRUCT ? sql_name(arena, member->name) : "",
                                                 " ", type_sql(arena, member->type));
    const char *inside = sql_join(arena, members, ", ");
    return type->kind == TYPE_ARRAY ? text_concat(arena, inside, "[]")
                                    : text_concat(arena, type->kind == TYPE_MAP ? "MAP(" : "STRUCT(", inside, ")");
}

DuckType type_to_duck(const Type *type)
{
    if (type->kind == TYPE_DECIMAL)
        return duck.create_decimal_type((uint8_t)type->precision, (uint8_t)type->scale);
    size_t count = type->members.count;
    if (!count)
        return duck.create_logical_type(scalars[type->kind].kind);
    DuckType *members = g_new0(DuckType, count + 1);
    const char **names = g_new0(const char *, count);
    for (size_t i = 0; i < count; i++) {
        members[i] = type_to_duck(type->members.items[i].type);
        names[i] = type->members.items[i].name;
    }
    DuckType result = type->kind == TYPE_ARRAY ? duck.create_list_type(members[0])
                      : type->kind == TYPE_MAP ? duck.create_map_type(members[0], members[1])
                                               : duck.create_struct_type(members, names, count);
    for (size_t i = 0; i < count; i++)
        duck.destroy_logical_type(&members[i]);
    g_free(members);
    g_free(names);
    return result;
}

/* Takes `member` over. */
static bool add_member(Arena *arena, Type *type, const char *name, DuckType member, const char **lacking)
{
    Type *converted = type_from_duck(arena, member, lacking);
    duck.destroy_logical_type(&member);
    *list_add(arena, &type->members) = (TypeMember){name, converted};
    return converted;
}

static bool add_fields(Arena *arena, Type *type, DuckType from, const char **lacking)
{
    for (size_t i = 0; i < duck.struct_type_child_count(from); i++) {
        char *owned = duck.struct_type_child_name(from, i);
        const char *name = arena_strdup(arena, owned);
        duck.free(owned);
        *lacking = "a struct whose fields have no names: write {name: value}";
        if (!*name || !add_member(arena, type, name, duck.struct_type_child_type(from, i), lacking))
            return false;
    }
    return true;
}

static const char *advice_for(DuckKind kind)
{
    switch (kind) {
    case DUCK_TIMESTAMP_NS:
        return "a timestamp in nanoseconds: CAST it AS TIMESTAMP, which keeps microseconds, or AS VARCHAR";
    case DUCK_INTERVAL:
        return "an INTERVAL: take its seconds with epoch(), or CAST it AS VARCHAR";
    case DUCK_TIME:
    case DUCK_TIME_TZ:
        return "a TIME: CAST it AS VARCHAR";
    default:
        return "of a type that Hive lacks: CAST it to another, such as VARCHAR";
    }
}

Type *type_from_duck(Arena *arena, DuckType from, const char **lacking)
{
    DuckKind kind = duck.get_type_id(from);
    Type *type = arena_clone(arena, &(Type){.kind = kind <= DUCK_NULL ? hive_kinds[kind] : TYPE_VOID});
    bool ok = true;
    if (type->kind == TYPE_VOID && kind != DUCK_NULL) {
        *lacking = advice_for(kind);
        ok = false;
    } else if (type->kind == TYPE_DECIMAL) {
        type->precision = kind == DUCK_UBIGINT ? 20 : duck.decimal_width(from);
        type->scale = kind == DUCK_UBIGINT ? 0 : duck.decimal_scale(from);
    } else if (type->kind == TYPE_ARRAY) {
        DuckType element = (kind == DUCK_LIST ? duck.list_type_child_type : duck.array_type_child_type)(from);
        ok = add_member(arena, type, NULL, element, lacking);
    } else if (type->kind == TYPE_MAP) {
        ok = add_member(arena, type, NULL, duck.map_type_key_type(from), lacking) &&
             add_member(arena, type, NULL, duck.map_type_value_type(from), lacking);
    } else if (type->kind == TYPE_STRUCT) {
        ok = add_fields(arena, type, from, lacking);
    }
    return ok ? type : NULL;
}

Type *type_of_column(Arena *arena, const QueryColumn *column, const char **lacking)
{
    if (!column->spelled)
        return type_from_duck(arena, column->type, lacking);
    Type *type;
    *lacking = text_concat(arena, "of a type that skep does not write, ", column->spelled, ": CAST it to another");
    return type_parse(arena, column->spelled, &type, &(Error){0}) && is_readable(type) ? type : NULL;
}

static const Type *counterpart(const Type *wide, const Type *narrow, const TypeMember *member)
{
    if (wide->kind != TYPE_STRUCT)
        return wide->members.items[member - narrow->members.items].type;
    EACH (field, wide->members)
        if (text_equal_nocase(field->name, member->name))
            return field->type;
    return NULL;
}

bool type_holds(Arena *arena, const Type *wide, const Type *narrow)
{
    if (narrow->kind == TYPE_VOID)
        return true;
    /* A CAST between text and bytes adds or takes away escapes. */
    if (!narrow->members.count)
        return (wide->kind == TYPE_BINARY) == (narrow->kind == TYPE_BINARY) &&
               type_widen(arena, wide, narrow, &(Widening){.rules = WIDEN_DECLARED}) == wide;
    if (wide->kind != narrow->kind)
        return false;
    EACH (member, narrow->members) {
        const Type *other = counterpart(wide, narrow, member);
        if (!other || !type_holds(arena, other, member->type))
            return false;
    }
    return true;
}
