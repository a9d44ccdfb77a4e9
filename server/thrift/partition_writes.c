/* Calls that add, alter and drop partitions. */
#include "catalog/objects/tables.h"
#include "catalog/partitions/partition_cursor.h"
#include "catalog/partitions/partitions.h"
#include "schema/partition_name.h"
#include "server/crowd.h"
#include "server/thrift/partition_calls.h"

MUST_CHECK static bool reply_partitions(Call *call, Partitions partitions)
{
    size_t count_at = reply_begin_list(call, WIRE_STRUCT);
    wire_set_u32(call->out->data + count_at, partitions.count);
    partitions_for_hive(call->arena, partitions);
    /* They share their columns in memory, so their bytes can dwarf both that and the request. */
    EACH (partition, partitions) {
        wire_encode(call->out, &partition_shape, partition, WIRE_CLIENT);
        if (call->out->size >= REPLY_PIECE_BYTES && !reply_flush(call)) {
            error_prefix(call->error, REPLY_DROPPED);
            return false;
        }
    }
    return true;
}

static bool reply_first(Call *call, Partitions partitions)
{
    partitions_for_hive(call->arena, partitions);
    return reply(call, &partition_shape, partitions.items);
}

static bool wants_result(const Arguments *arguments)
{
    return !arguments->need_result.set || arguments->need_result.value;
}

/* Leaves the call's partitions in `partitions`, and their one table in `database` and `table`. */
static bool gather(Call *call, Arguments *arguments)
{
    if (arguments->partition)
        *list_add(call->arena, &arguments->partitions) = *arguments->partition;
    EACH (partition, arguments->partitions) {
        if (!arguments->database && !arguments->table) {
            arguments->database = partition->database;
            arguments->table = partition->table;
        }
        if (!arguments->table || !text_equal_nocase(partition->database, arguments->database) ||
            !text_equal_nocase(partition->table, arguments->table))
            return fail(call->error, ERROR_INVALID_ARGUMENT,
                        "every partition must name the table of its call, and its database");
        if (arguments->shares_columns && arguments->columns.items && partition->descriptor)
            partition->descriptor->columns = arguments->columns;
    }
    return true;
}

static bool add(Call *call, Arguments *arguments)
{
    AddPartitionsOptions options = {.if_not_exists = arguments->if_not_exists};
    return gather(call, arguments) &&
           (arguments->partitions.count == 0 ||
            partitions_add(call->context, arguments->database, arguments->table, &arguments->partitions, options));
}

static bool add_one(Call *call, Arguments *arguments)
{
    return add(call, arguments) && reply_first(call, arguments->partitions);
}

static bool add_many(Call *call, Arguments *arguments)
{
    return add(call, arguments) && reply(call, &i32_shape, &(int64_t){(int64_t)arguments->partitions.count});
}

static bool add_req(Call *call, Arguments *arguments)
{
    if (!add(call, arguments))
        return false;
    if (!wants_result(arguments))
        return true;
    if (!reply_partitions(call, arguments->partitions))
        return false;
    if (arguments->shares_columns && arguments->partitions.count > 0) {
        wire_put_field(call->out, WIRE_LIST, 3);
        wire_encode(call->out, &columns_shape, &arguments->partitions.items[0].descriptor->columns, WIRE_CLIENT);
    }
    return true;
}

typedef struct {
    Strings values;
    int64_t access_time;
    const char *relative_path;
    Parameters parameters;
} BarePartition;

typedef struct {
    LIST(BarePartition) bare;
    Descriptor *descriptor;
    Partitions whole;
} SpecList;

typedef struct {
    const char *database, *table, *catalog;
    SpecList *shared, *listed;
} Spec;

static const Shape bare_shape =
    STRUCT_SHAPE(BarePartition,
    FIELD(BarePartition, 1, values, &strings_shape),
    FIELD(BarePartition, 3, access_time, &i32_shape),
    FIELD(BarePartition, 4, relative_path, &string_shape),
    FIELD(BarePartition, 5, parameters, &parameters_shape));

static const Shape shared_shape =
    STRUCT_SHAPE(SpecList,
    FIELD(SpecList, 1, bare, LIST_OF(&bare_shape)),
    FIELD(SpecList, 2, descriptor, &descriptor_shape, .flags = FIELD_REQUIRED));

static const Shape listed_shape = STRUCT_SHAPE(SpecList,
    FIELD(SpecList, 1, whole, &partitions_shape));

static const Shape spec_shape =
    STRUCT_SHAPE(Spec,
    FIELD(Spec, 1, database, &string_shape),
    FIELD(Spec, 2, table, &string_shape),
    FIELD(Spec, 4, shared, &shared_shape),
    FIELD(Spec, 5, listed, &listed_shape),
    FIELD(Spec, 6, catalog, &string_shape));

static Partition unpack(Arena *arena, const Spec *spec, const BarePartition *bare)
{
    Descriptor *descriptor = arena_clone(arena, spec->shared->descriptor);
    descriptor->location = descriptor->location && bare->relative_path
                               ? text_concat(arena, descriptor->location, bare->relative_path)
                               : NULL;
    return (Partition){.values = bare->values,
                       .database = spec->database,
                       .table = spec->table,
                       .access_time = bare->access_time,
                       .descriptor = descriptor,
                       .parameters = bare->parameters};
}

static bool add_specs(Call *call, Arguments *arguments)
{
    for (size_t i = 0; i < arguments->objects.count; i++) {
        Spec *spec = (Spec *)arguments->objects.items + i;
        if (!call_check_catalog(call, spec->catalog, &spec->database))
            return false;
        if (i == 0) {
            arguments->database = spec->database;
            arguments->table = spec->table;
        }
        for (size_t j = 0; spec->listed && j < spec->listed->whole.count; j++)
            *list_add(call->arena, &arguments->partitions) = spec->listed->whole.items[j];
        for (size_t j = 0; spec->shared && j < spec->shared->bare.count; j++)
            *list_add(call->arena, &arguments->partitions) = unpack(call->arena, spec, &spec->shared->bare.items[j]);
    }
    return add_many(call, arguments);
}

static bool append(Call *call, Arguments *arguments)
{
    Table *table;
    if (!text_is_empty(arguments->name)) {
        if (!table_get(call->context, arguments->database, arguments->table, &table))
            return false;
        if (!partition_name_values(call->arena, table->partition_keys, arguments->name, &arguments->values))
            return fail(call->error, ERROR_INVALID_OBJECT, "'%s' does not name the partition keys of table %s.%s",
                        arguments->name, table->database, table->name);
    }
    arguments->partition =
        &(Partition){.values = arguments->values, .database = arguments->database, .table = arguments->table};
    bool ok = add_one(call, arguments);
    arguments->partition = NULL;
    return ok;
}

static bool alter(Call *call, Arguments *arguments)
{
    AlterPartitionsOptions options = {.keep_file_counts =
                                          text_equal_nocase(call_property(arguments, "DO_NOT_UPDATE_STATS"), "true")};
    return gather(call, arguments) &&
           partitions_alter(call->context, arguments->database, arguments->table, arguments->partitions, options);
}

static bool rename_one(Call *call, Arguments *arguments)
{
    if (arguments->values.count == 0)
        return alter(call, arguments);
    return gather(call, arguments) && partition_rename(call->context, arguments->database, arguments->table,
                                                       arguments->values, arguments->partition);
}

static bool exchange(Call *call, const Arguments *arguments, Partitions *moved)
{
    Exchange request = {arguments->database, arguments->table, arguments->other_database, arguments->other_table,
                        arguments->spec};
    return partitions_exchange(call->context, &request, moved);
}

static bool exchange_one(Call *call, Arguments *arguments)
{
    Partitions moved;
    return exchange(call, arguments, &moved) && reply_first(call, moved);
}

static bool exchange_many(Call *call, Arguments *arguments)
{
    Partitions moved;
    return exchange(call, arguments, &moved) && reply_partitions(call, moved);
}

static bool drop_one(Call *call, Arguments *arguments)
{
    PartitionRefs refs = {.items = &(PartitionRef){arguments->values.count ? NULL : arguments->name, arguments->values},
                          .count = 1};
    return partitions_drop(call->context, arguments->database, arguments->table, refs,
                           (DropPartitionsOptions){.delete_data = arguments->delete_data}) &&
           reply(call, &bool_shape, &(bool){true});
}

typedef struct {
    Bytes expression;
} DropExpression;

typedef struct {
    Strings names;
    LIST(DropExpression) expressions;
} DropSpec;

static const Shape drop_expression_shape =
    STRUCT_SHAPE(DropExpression,
    FIELD(DropExpression, 1, expression, &binary_shape, .flags = FIELD_REQUIRED));

static const Shape drop_spec_shape =
    STRUCT_SHAPE(DropSpec,
    FIELD(DropSpec, 1, names, &strings_shape),
    FIELD(DropSpec, 2, expressions, LIST_OF(&drop_expression_shape)));

static bool add_matches(Call *call, const Arguments *arguments, Bytes expression, bool if_exists, Strings *names)
{
    Table *table;
    PartitionQuery query = {0};
    Strings found;
    if (!table_get(call->context, arguments->database, arguments->table, &table))
        return false;
    if (!expression_read(call->arena, table, expression, &query.filter) || !query.filter)
        return fail(call->error, ERROR_UNSUPPORTED,
                    "skep cannot read this expression, so it drops nothing; name the partitions instead");
    if (!partitions_names(call->context, table, &query, &found))
        return false;
    EACH (name, found)
        *list_add(call->arena, names) = *name;
    return found.count > 0 || if_exists ||
           fail(call->error, ERROR_NOT_FOUND, "no partition of table %s.%s matches the expression", table->database,
                table->name);
}

static bool drop_many(Call *call, Arguments *arguments)
{
    DropSpec *spec = arguments->object;
    Partitions dropped;
    DropPartitionsOptions options = {.delete_data = arguments->delete_data,
                                     .dropped = &dropped,
                                     .if_exists = !arguments->may_be_missing.set || arguments->may_be_missing.value};
    EACH (listed, spec->expressions)
        if (!add_matches(call, arguments, listed->expression, options.if_exists, &spec->names))
            return false;
    PartitionRefs refs = {0};
    EACH (name, spec->names)
        list_add(call->arena, &refs)->name = *name;
    return partitions_drop(call->context, arguments->database, arguments->table, refs, options) &&
           (!wants_result(arguments) || reply_partitions(call, dropped));
}

#define ONE(id) NEEDED(id, partition, &partition_shape)
#define MANY(id) NEEDED(id, partitions, &partitions_shape)
#define ADDS .throws = {INVALID_OBJECT, ALREADY_EXISTS, META}
#define ALTERS .throws = {INVALID_OPERATION, META}
#define DROPS .throws = {NO_SUCH_OBJECT, META}
#define EXCHANGES                                                                                     \
    ARGS(ARG(1, spec), ARG(2, database), ARG(3, table), ARG(4, other_database), ARG(5, other_table)), \
        .throws = {META, NO_SUCH_OBJECT, INVALID_OBJECT, INVALID_INPUT}, .missing = META

const Operation partition_write_operations[] = {
    {"add_partition", add_one, ARGS(ONE(1)), ADDS},
    {"add_partition_with_environment_context", add_one, ARGS(ONE(1)), ADDS},
    {"add_partitions", add_many, ARGS(MANY(1)), ADDS},
    {"add_partitions_pspec", add_specs, ARGS(NEEDED(1, objects, LIST_OF(&spec_shape))), ADDS},
    {"add_partitions_req", add_req,
     ARGS(NAMED, MANY(3), ARG(4, if_not_exists), ARG(5, need_result), ARG(6, catalog), ARG(8, shares_columns),
          ARG(9, columns)),
     ADDS, .flags = TAKES_REQUEST | GIVES_RESPONSE},
    {"append_partition", append, ARGS(NAMED, ARG(3, values)), ADDS},
    {"append_partition_with_environment_context", append, ARGS(NAMED, ARG(3, values)), ADDS},
    {"append_partition_by_name", append, ARGS(NAMED, ARG(3, name)), ADDS},
    {"append_partition_by_name_with_environment_context", append, ARGS(NAMED, ARG(3, name)), ADDS},
    {"append_partition_req", append, ARGS(NAMED_IN_CATALOG, ARG(4, name), ARG(5, values)), ADDS,
     .flags = TAKES_REQUEST},

    {"alter_partition", alter, ARGS(NAMED, ONE(3)), ALTERS},
    {"alter_partition_with_environment_context", alter, ARGS(NAMED, ONE(3), ARG(4, environment)), ALTERS},
    {"alter_partitions", alter, ARGS(NAMED, MANY(3)), ALTERS},
    {"alter_partitions_with_environment_context", alter, ARGS(NAMED, MANY(3), ARG(4, environment)), ALTERS},
    {"alter_partitions_req", alter,
     ARGS(NAMED_IN_CATALOG, MANY(4), ARG(5, environment), ARG(8, shares_columns), ARG(9, columns)), ALTERS,
     .flags = TAKES_REQUEST | GIVES_RESPONSE},
    {"rename_partition", rename_one, ARGS(NAMED, ARG(3, values), ONE(4)), ALTERS},
    {"rename_partition_req", rename_one, ARGS(NAMED_IN_CATALOG, ARG(4, values), ONE(5)), ALTERS,
     .flags = TAKES_REQUEST | GIVES_RESPONSE},
    {"exchange_partition", exchange_one, EXCHANGES},
    {"exchange_partitions", exchange_many, EXCHANGES},

    {"drop_partition", drop_one, ARGS(NAMED, ARG(3, values), ARG(4, delete_data)), DROPS},
    {"drop_partition_with_environment_context", drop_one, ARGS(NAMED, ARG(3, values), ARG(4, delete_data)), DROPS},
    {"drop_partition_by_name", drop_one, ARGS(NAMED, ARG(3, name), ARG(4, delete_data)), DROPS},
    {"drop_partition_by_name_with_environment_context", drop_one, ARGS(NAMED, ARG(3, name), ARG(4, delete_data)),
     DROPS},
    {"drop_partition_req", drop_one, ARGS(NAMED_IN_CATALOG, ARG(4, name), ARG(5, values), ARG(6, delete_data)), DROPS,
     .flags = TAKES_REQUEST},
    {"drop_partitions_req", drop_many,
     ARGS(NAMED, NEEDED(3, object, &drop_spec_shape), ARG(4, delete_data), ARG(5, may_be_missing), ARG(8, need_result),
          ARG(9, catalog)),
     DROPS, .flags = TAKES_REQUEST | GIVES_RESPONSE},
    {0},
};
