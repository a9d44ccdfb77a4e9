/* Calls on databases. */
#include "catalog/objects/databases.h"
#include "server/thrift/operation.h"

static bool create(Call *call, Arguments *arguments)
{
    return database_create(call->context, arguments->database_object);
}

static bool get(Call *call, Arguments *arguments)
{
    Database *database;
    if (!database_get(call->context, arguments->database, &database))
        return false;
    database_for_hive(call->context, database);
    return reply(call, &database_shape, database);
}

static bool find(Call *call, const char *text, Databases *found)
{
    return databases_list(call->context, text ? pattern_compile(call->arena, text, PATTERN_NAMES) : NULL, (Page){0},
                          found);
}

static bool list_names(Call *call, Arguments *arguments)
{
    Databases found;
    Strings names = {0};
    if (!find(call, arguments->database, &found))
        return false;
    EACH (database, found)
        *list_add(call->arena, &names) = database->name;
    return reply(call, &strings_shape, &names);
}

static bool list_objects(Call *call, Arguments *arguments)
{
    Databases found;
    if (!find(call, arguments->database, &found))
        return false;
    EACH (database, found)
        database_for_hive(call->context, database);
    return reply(call, &databases_shape, &found);
}

static bool alter(Call *call, Arguments *arguments)
{
    return database_alter(call->context, arguments->database, arguments->database_object);
}

static bool drop(Call *call, Arguments *arguments)
{
    DropDatabaseOptions options = {.cascade = arguments->cascade, .delete_data = arguments->delete_data};
    return database_drop(call->context, arguments->database, options) ||
           (arguments->if_exists && error_forgive_missing(call->error));
}

static bool drop_req(Call *call, Arguments *arguments)
{
    return drop(call, arguments) && reply_finished(call);
}

#define NEW_DATABASE(id) NEEDED(id, database_object, &database_shape)

const Operation database_operations[] = {
    {"create_database", create, ARGS(NEW_DATABASE(1)), .throws = {ALREADY_EXISTS, INVALID_OBJECT, META}},
    /* Its request has the fields of a Database, under the same ids. */
    {"create_database_req", create, ARGS(NEW_DATABASE(1)), .throws = {ALREADY_EXISTS, INVALID_OBJECT, META}},
    {"get_database", get, ARGS(ARG(1, database)), .throws = {NO_SUCH_OBJECT, META}},
    {"get_database_req", get, ARGS(ARG(1, database), ARG(2, catalog)), .throws = {NO_SUCH_OBJECT, META},
     .flags = TAKES_REQUEST},
    {"get_all_databases", list_names, .throws = {META}},
    {"get_databases", list_names, ARGS(ARG(1, database)), .throws = {META}},
    {"get_databases_req", list_objects, ARGS(ARG(1, catalog), ARG(2, database)), .throws = {META},
     .flags = TAKES_REQUEST | GIVES_RESPONSE},
    {"alter_database", alter, ARGS(ARG(1, database), NEW_DATABASE(2)), .throws = {META, NO_SUCH_OBJECT}},
    {"alter_database_req", alter, ARGS(ARG(1, database), NEW_DATABASE(2)), .throws = {META, NO_SUCH_OBJECT},
     .flags = TAKES_REQUEST},
    {"drop_database", drop, ARGS(ARG(1, database), ARG(2, delete_data), ARG(3, cascade)),
     .throws = {NO_SUCH_OBJECT, INVALID_OPERATION, META}},
    {"drop_database_req", drop_req,
     ARGS(ARG(1, database), ARG(2, catalog), ARG(3, if_exists), ARG(4, delete_data), ARG(5, cascade)),
     .throws = {NO_SUCH_OBJECT, INVALID_OPERATION, META}, .flags = TAKES_REQUEST},
    {0},
};
