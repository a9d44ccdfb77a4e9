/* Calls on tables. */
#include "catalog/commit/doubts.h"
#include "catalog/objects/constraints.h"
#include "catalog/objects/databases.h"
#include "catalog/objects/tables.h"
#include "schema/views.h"
#include "server/thrift/operation.h"
#include "server/thrift/statistics_calls.h"

static bool reply_table(Call *call, Table *table)
{
    table_for_hive(call->arena, table);
    return reply(call, &table_shape, table);
}

static bool create(Call *call, Arguments *arguments)
{
    return table_create(call->context, arguments->table_object,
                        &(TableHook){constraints_add_to_new_table, &arguments->constraints});
}

static bool dry_run(Call *call, Arguments *arguments)
{
    return table_create_dry_run(call->context, arguments->table_object) && reply_table(call, arguments->table_object);
}

static bool get(Call *call, Arguments *arguments)
{
    Table *table;
    return table_get(call->context, arguments->database, arguments->table, &table) &&
           table_require_current_location(call->context, table) &&
           (!arguments->wants_statistics ||
            statistics_encode_all(call->context, table, NULL, arguments->engine, &table->column_statistics)) &&
           reply_table(call, table);
}

static bool get_columns(Call *call, const Arguments *arguments, bool with_keys)
{
    Table *table;
    if (!table_get(call->context, arguments->database, arguments->table, &table))
        return false;
    table_for_hive(call->arena, table);
    Columns columns = table->descriptor->columns;
    for (size_t i = 0; with_keys && i < table->partition_keys.count; i++)
        *list_add(call->arena, &columns) = table->partition_keys.items[i];
    return reply(call, &columns_shape, &columns);
}

static bool get_fields(Call *call, Arguments *arguments)
{
    return get_columns(call, arguments, false);
}

static bool get_schema(Call *call, Arguments *arguments)
{
    return get_columns(call, arguments, true);
}

static const Pattern *name_pattern(Call *call, const char *text)
{
    return text ? pattern_compile(call->arena, text, PATTERN_NAMES) : NULL;
}

static bool list_names(Call *call, Arguments *arguments)
{
    TableQuery query = {.database = arguments->database, .pattern = name_pattern(call, arguments->pattern)};
    if (arguments->name)
        *list_add(call->arena, &query.types) = arguments->name;
    Strings names;
    return tables_names(call->context, &query, &names) && reply(call, &strings_shape, &names);
}

static bool list_by_filter(Call *call, Arguments *arguments)
{
    Strings names;
    return tables_filter(call->context, arguments->database, arguments->filter, arguments->limit, &names) &&
           reply(call, &strings_shape, &names);
}

static bool put_named_tables(Call *call, const char *database, Strings names, const Pattern *pattern, size_t *count)
{
    Arena scratch = {0};
    Context *context = call->context;
    context->arena = &scratch;
    bool ok = true;
    for (size_t i = 0; ok && i < names.count; i++, arena_reset(&scratch)) {
        Table *table;
        if (!pattern_matches(pattern, names.items[i]))
            continue;
        if (table_get(context, database, names.items[i], &table)) {
            table_withhold_stale_location(context, table);
            table_for_hive(&scratch, table);
            wire_encode(call->out, &table_shape, table, WIRE_CLIENT);
            ++*count;
            ok = reply_fits(call);
        } else {
            ok = error_forgive_missing(call->error);
        }
    }
    context->arena = call->arena;
    arena_release(&scratch);
    return ok;
}

static bool put_matching_tables(Call *call, const char *database_pattern, const Pattern *pattern, size_t *count)
{
    Databases databases;
    if (!databases_list(call->context, name_pattern(call, database_pattern), (Page){0}, &databases))
        return false;
    EACH (database, databases) {
        Strings names;
        if (!tables_names(call->context, &(TableQuery){.database = database->name}, &names) ||
            !put_named_tables(call, database->name, names, pattern, count))
            return false;
    }
    return true;
}

static bool put_many(Call *call, const Arguments *arguments, size_t *count)
{
    Database *database;
    Strings names = arguments->names;
    const Pattern *pattern = name_pattern(call, arguments->pattern);
    if (!names.items && !pattern)
        return fail(call->error, ERROR_REFUSED, "the list of table names is missing");
    if (!names.items && arguments->database)
        return put_matching_tables(call, arguments->database, pattern, count);
    EACH (name, names)
        *name = text_lower(call->arena, *name);
    strings_sort_unique(&names);
    return database_get(call->context, arguments->database, &database) &&
           put_named_tables(call, database->name, names, pattern, count);
}

static bool get_many(Call *call, Arguments *arguments)
{
    size_t count_at = reply_begin_list(call, WIRE_STRUCT), count = 0;
    if (!READING(call->context, put_many(call, arguments, &count)))
        return false;
    wire_set_u32(call->out->data + count_at, count);
    return true;
}

typedef struct {
    const char *database, *name, *type, *comment, *catalog, *owner;
    MaybeInt owner_type;
} TableMeta;

static const Shape meta_shape =
    STRUCT_SHAPE(TableMeta,
    FIELD(TableMeta, 1, database, &string_shape),
    FIELD(TableMeta, 2, name, &string_shape),
    FIELD(TableMeta, 3, type, &string_shape),
    FIELD(TableMeta, 4, comment, &string_shape),
    FIELD(TableMeta, 5, catalog, &string_shape),
    FIELD(TableMeta, 6, owner, &string_shape),
    FIELD(TableMeta, 7, owner_type, &principal_type_shape));

typedef struct {
    Buffer *out;
    const char *database;
    size_t count;
} MetaList;

static bool put_meta(void *data, const TableOutline *table)
{
    MetaList *list = data;
    TableMeta meta = {list->database, table->name,  table->type,      table->comment,
                      CATALOG_NAME,   table->owner, table->owner_type};
    wire_encode(list->out, &meta_shape, &meta, WIRE_CLIENT);
    list->count++;
    return true;
}

static bool list_meta(Call *call, Arguments *arguments)
{
    Databases databases;
    if (!databases_list(call->context, name_pattern(call, arguments->database), (Page){0}, &databases))
        return false;
    TableQuery query = {.pattern = name_pattern(call, arguments->pattern), .types = arguments->types};
    MetaList list = {.out = call->out};
    size_t count_at = reply_begin_list(call, WIRE_STRUCT);
    EACH (database, databases) {
        query.database = list.database = database->name;
        if (!table_outlines_walk(call->context, &query, put_meta, &list))
            return false;
    }
    wire_set_u32(call->out->data + count_at, list.count);
    return true;
}

/* Rewriting queries with materialized views needs ACID tables. */
static bool list_nothing(Call *call, Arguments *arguments)
{
    (void)arguments;
    return reply(call, &strings_shape, &(Strings){0});
}

static bool alter(Call *call, Arguments *arguments)
{
    AlterTableOptions options = {
        .cascade = arguments->cascade || text_equal_nocase(call_property(arguments, "CASCADE"), "true"),
        .keep_file_counts = text_equal_nocase(call_property(arguments, "DO_NOT_UPDATE_STATS"), "true"),
        .any_type_change =
            text_equal_nocase(peer_setting(call->peer, "metastore.disallow.incompatible.col.type.changes"), "false"),
        .expected_key = arguments->name ? arguments->name : call_property(arguments, "expected_parameter_key"),
        .expected_value = arguments->value ? arguments->value : call_property(arguments, "expected_parameter_value"),
    };
    return table_alter(call->context, arguments->database, arguments->table, arguments->table_object, options);
}

static bool drop(Call *call, Arguments *arguments)
{
    return table_drop(call->context, arguments->database, arguments->table, arguments->delete_data);
}

static bool drop_req(Call *call, Arguments *arguments)
{
    return drop(call, arguments) && reply_finished(call);
}

static bool empty_table(Call *call, Arguments *arguments)
{
    return table_truncate(call->context, arguments->database, arguments->table, arguments->names);
}

#define NEW_TABLE(id) NEEDED(id, table_object, &table_shape)
#define CREATES .throws = {ALREADY_EXISTS, INVALID_OBJECT, META, NO_SUCH_OBJECT}, .missing = INVALID_OBJECT
#define READS_COLUMNS .throws = {META, UNKNOWN_TABLE, UNKNOWN_DB}, .missing = UNKNOWN_TABLE
#define ALTERS .throws = {INVALID_OPERATION, META}

const Operation table_operations[] = {
    {"create_table", create, ARGS(NEW_TABLE(1)), CREATES},
    {"create_table_with_environment_context", create, ARGS(NEW_TABLE(1)), CREATES},
    {"create_table_with_constraints", create, ARGS(NEW_TABLE(1), CONSTRAINT_FIELDS(Arguments, 2, constraints.of)),
     CREATES},
    {"create_table_req", create, ARGS(NEW_TABLE(1), CONSTRAINT_FIELDS(Arguments, 3, constraints.of)), CREATES,
     .flags = TAKES_REQUEST},
    {"translate_table_dryrun", dry_run, ARGS(NEW_TABLE(1)), CREATES, .flags = TAKES_REQUEST},

    {"get_table", get, ARGS(NAMED), .throws = {META, NO_SUCH_OBJECT}},
    {"get_table_req", get, ARGS(NAMED, ARG(4, catalog), ARG(7, wants_statistics), ARG(10, engine)),
     .throws = {META, NO_SUCH_OBJECT}, .flags = TAKES_REQUEST | GIVES_RESPONSE},
    {"get_table_objects_by_name", get_many, ARGS(ARG(1, database), ARG(2, names)), .throws = {0}},
    {"get_table_objects_by_name_req", get_many, ARGS(ARG(1, database), ARG(2, names), ARG(4, catalog), ARG(8, pattern)),
     .throws = {META, INVALID_OPERATION, UNKNOWN_DB}, .flags = TAKES_REQUEST | GIVES_RESPONSE},
    {"get_fields", get_fields, ARGS(NAMED), READS_COLUMNS},
    {"get_fields_with_environment_context", get_fields, ARGS(NAMED), READS_COLUMNS},
    {"get_fields_req", get_fields, ARGS(NAMED_IN_CATALOG), READS_COLUMNS, .flags = TAKES_REQUEST | GIVES_RESPONSE},
    {"get_schema", get_schema, ARGS(NAMED), READS_COLUMNS},
    {"get_schema_with_environment_context", get_schema, ARGS(NAMED), READS_COLUMNS},
    {"get_schema_req", get_schema, ARGS(NAMED_IN_CATALOG), READS_COLUMNS, .flags = TAKES_REQUEST | GIVES_RESPONSE},

    {"get_all_tables", list_names, ARGS(ARG(1, database)), .throws = {META}},
    {"get_tables", list_names, ARGS(ARG(1, database), ARG(2, pattern)), .throws = {META}},
    {"get_tables_by_type", list_names, ARGS(ARG(1, database), ARG(2, pattern), ARG(3, name)), .throws = {META}},
    {"get_table_meta", list_meta, ARGS(ARG(1, database), ARG(2, pattern), ARG(3, types)), .throws = {META}},
    {"get_table_names_by_filter", list_by_filter, ARGS(ARG(1, database), ARG(2, filter), LIMIT16(3)),
     .throws = {META, INVALID_OPERATION, UNKNOWN_DB}},
    {"get_materialized_views_for_rewriting", list_nothing, .throws = {META}},
    {"get_all_materialized_view_objects_for_rewriting", list_nothing, .throws = {META}},

    {"alter_table", alter, ARGS(NAMED, NEW_TABLE(3)), ALTERS},
    {"alter_table_with_environment_context", alter, ARGS(NAMED, NEW_TABLE(3), ARG(4, environment)), ALTERS},
    {"alter_table_with_cascade", alter, ARGS(NAMED, NEW_TABLE(3), ARG(4, cascade)), ALTERS},
    {"alter_table_req", alter, ARGS(NAMED_IN_CATALOG, NEW_TABLE(4), ARG(5, environment), ARG(10, name), ARG(11, value)),
     ALTERS, .flags = TAKES_REQUEST | GIVES_RESPONSE},

    {"drop_table", drop, ARGS(NAMED, ARG(3, delete_data)), .throws = {NO_SUCH_OBJECT, META}},
    {"drop_table_with_environment_context", drop, ARGS(NAMED, ARG(3, delete_data)), .throws = {NO_SUCH_OBJECT, META}},
    {"drop_table_req", drop_req, ARGS(NAMED_IN_CATALOG, ARG(4, delete_data)), .throws = {NO_SUCH_OBJECT, META},
     .flags = TAKES_REQUEST},
    {"truncate_table", empty_table, ARGS(NAMED, ARG(3, names)), .throws = {META}},
    {"truncate_table_req", empty_table, ARGS(NAMED, ARG(3, names)), .throws = {META},
     .flags = TAKES_REQUEST | GIVES_RESPONSE},
    {0},
};
