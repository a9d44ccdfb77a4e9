/* Calls on functions. */
#include "catalog/objects/functions.h"
#include "server/thrift/operation.h"

static bool create(Call *call, Arguments *arguments)
{
    Function *function = arguments->object;
    return call_check_catalog(call, function->catalog, &function->database) && function_create(call->context, function);
}

static bool get(Call *call, Arguments *arguments)
{
    Function *function;
    return function_get(call->context, arguments->database, arguments->name, &function) &&
           reply(call, &function_shape, function);
}

static bool find(Call *call, const Arguments *arguments, Functions *functions)
{
    FunctionQuery query = {.database = arguments->database};
    if (arguments->pattern)
        query.pattern = pattern_compile(call->arena, arguments->pattern, PATTERN_NAMES);
    return functions_list(call->context, &query, functions);
}

static bool list_names(Call *call, Arguments *arguments)
{
    Functions functions;
    Strings names = {0};
    if (!arguments->database)
        return fail(call->error, ERROR_INVALID_ARGUMENT, "the database's name is missing");
    if (!find(call, arguments, &functions))
        return false;
    EACH (function, functions)
        *list_add(call->arena, &names) = function->name;
    return reply(call, &strings_shape, &names);
}

static bool list_all(Call *call, Arguments *arguments)
{
    Functions functions;
    return find(call, arguments, &functions) && reply(call, &functions_shape, &functions);
}

static bool list_req(Call *call, Arguments *arguments)
{
    if (!arguments->names_only.set || arguments->names_only.value)
        return list_names(call, arguments);
    Functions functions;
    return find(call, arguments, &functions) && reply(call, &strings_shape, &(Strings){0}) &&
           reply_field(call, 2, &functions_shape, &functions);
}

static bool alter(Call *call, Arguments *arguments)
{
    Function *function = arguments->object;
    return call_check_catalog(call, function->catalog, &function->database) &&
           function_alter(call->context, arguments->database, arguments->name, function);
}

static bool drop(Call *call, Arguments *arguments)
{
    return function_drop(call->context, arguments->database, arguments->name);
}

#define NAMED_FUNCTION ARG(1, database), ARG(2, name)

const Operation function_operations[] = {
    {"create_function", create, ARGS(NEEDED(1, object, &function_shape)),
     .throws = {ALREADY_EXISTS, INVALID_OBJECT, META, NO_SUCH_OBJECT}},
    {"get_function", get, ARGS(NAMED_FUNCTION), .throws = {META, NO_SUCH_OBJECT}},
    {"get_functions", list_names, ARGS(ARG(1, database), ARG(2, pattern)), .throws = {META}},
    {"get_functions_req", list_req, ARGS(ARG(1, database), ARG(2, catalog), ARG(3, pattern), ARG(4, names_only)),
     .throws = {META}, .flags = TAKES_REQUEST | GIVES_RESPONSE},
    {"get_all_functions", list_all, .throws = {META}, .flags = GIVES_RESPONSE},
    {"alter_function", alter, ARGS(NAMED_FUNCTION, NEEDED(3, object, &function_shape)), .throws = {NEVER_RAISED, META}},
    {"drop_function", drop, ARGS(NAMED_FUNCTION), .throws = {NO_SUCH_OBJECT, META}},
    {0},
};
