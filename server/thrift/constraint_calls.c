/* Calls on constraints. Those that come with a new table are in table_calls.c. */
#include "catalog/objects/constraints.h"
#include "catalog/objects/tables.h"
#include "server/thrift/operation.h"

static bool add(Call *call, Arguments *arguments)
{
    return constraints_add(call->context, &arguments->constraints);
}

static bool drop(Call *call, Arguments *arguments)
{
    return constraint_drop(call->context, arguments->database, arguments->table, arguments->name);
}

/* As in Hive, a missing table has none. */
static bool find(Call *call, const Arguments *arguments, ConstraintSet *set)
{
    Context *context = call->context;
    Table *table;
    *set = (ConstraintSet){0};
    return READING(context, table_get(context, arguments->database, arguments->table, &table) &&
                                constraints_get(context, table, set)) ||
           error_forgive_missing(call->error);
}

static bool get_all(Call *call, Arguments *arguments)
{
    ConstraintSet set;
    return find(call, arguments, &set) && reply(call, &constraint_set_shape, &set);
}

static bool get_kind(Call *call, const Arguments *arguments, ConstraintKind kind)
{
    ConstraintSet set;
    return find(call, arguments, &set) && reply(call, constraints_shape(kind), &set.of[kind]);
}

static bool get_primary_keys(Call *call, Arguments *arguments)
{
    return get_kind(call, arguments, CONSTRAINT_PRIMARY_KEY);
}

static bool get_unique(Call *call, Arguments *arguments)
{
    return get_kind(call, arguments, CONSTRAINT_UNIQUE);
}

static bool get_not_null(Call *call, Arguments *arguments)
{
    return get_kind(call, arguments, CONSTRAINT_NOT_NULL);
}

static bool get_defaults(Call *call, Arguments *arguments)
{
    return get_kind(call, arguments, CONSTRAINT_DEFAULT);
}

static bool get_checks(Call *call, Arguments *arguments)
{
    return get_kind(call, arguments, CONSTRAINT_CHECK);
}

static bool find_foreign_keys(Context *context, const Arguments *arguments, Constraints *keys)
{
    Table *parent = NULL, *child = NULL;
    return (!arguments->other_table ||
            table_get(context, arguments->other_database, arguments->other_table, &parent)) &&
           (!arguments->table || table_get(context, arguments->database, arguments->table, &child)) &&
           constraints_get_foreign_keys(context, parent, child, keys);
}

static bool get_foreign_keys(Call *call, Arguments *arguments)
{
    Constraints keys = {0};
    if (!arguments->table && !arguments->other_table)
        return fail(call->error, ERROR_INVALID_ARGUMENT, "name the parent table, the child table, or both");
    return (READING(call->context, find_foreign_keys(call->context, arguments, &keys)) ||
            error_forgive_missing(call->error)) &&
           reply(call, &foreign_keys_shape, &keys);
}

#define ADDS(kind, shape) \
    ARGS(NEEDED(1, constraints.of[kind], shape)), .throws = {NO_SUCH_OBJECT, META}, .flags = TAKES_REQUEST
#define READS .throws = {META, NO_SUCH_OBJECT}, .flags = TAKES_REQUEST | GIVES_RESPONSE
#define CATALOG_FIRST ARGS(ARG(1, catalog), ARG(2, database), ARG(3, table))
#define CATALOG_LAST ARGS(ARG(1, database), ARG(2, table), ARG(3, catalog))

const Operation constraint_operations[] = {
    {"add_primary_key", add, ADDS(CONSTRAINT_PRIMARY_KEY, &primary_keys_shape)},
    {"add_foreign_key", add, ADDS(CONSTRAINT_FOREIGN_KEY, &foreign_keys_shape)},
    {"add_unique_constraint", add, ADDS(CONSTRAINT_UNIQUE, &unique_constraints_shape)},
    {"add_not_null_constraint", add, ADDS(CONSTRAINT_NOT_NULL, &not_null_constraints_shape)},
    {"add_default_constraint", add, ADDS(CONSTRAINT_DEFAULT, &default_constraints_shape)},
    {"add_check_constraint", add, ADDS(CONSTRAINT_CHECK, &check_constraints_shape)},
    {"drop_constraint", drop, ARGS(ARG(1, database), ARG(2, table), ARG(3, name), ARG(4, catalog)),
     .throws = {NO_SUCH_OBJECT, META}, .flags = TAKES_REQUEST},

    {"get_primary_keys", get_primary_keys, CATALOG_LAST, READS},
    {"get_foreign_keys", get_foreign_keys,
     ARGS(ARG(1, other_database), ARG(2, other_table), ARG(3, database), ARG(4, table), ARG(5, catalog)), READS},
    {"get_unique_constraints", get_unique, CATALOG_FIRST, READS},
    {"get_not_null_constraints", get_not_null, CATALOG_FIRST, READS},
    {"get_default_constraints", get_defaults, CATALOG_FIRST, READS},
    {"get_check_constraints", get_checks, CATALOG_FIRST, READS},
    {"get_all_table_constraints", get_all, CATALOG_LAST, READS},
    {0},
};
