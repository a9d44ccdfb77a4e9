/* Creates, reads, alters and drops functions. They have no folders, so each change is one transaction. */
#include "catalog/objects/functions.h"

#include "catalog/events.h"
#include "catalog/internal.h"
#include "catalog/objects/databases.h"
#include "catalog/objects/rules.h"

static bool read_function(Context *context, const char *database, const char *name, Function **function)
{
    if (!database || !name)
        return refuse(context, ERROR_INVALID_ARGUMENT, "the %s's name is missing", database ? "function" : "database");
    g_autoptr(Query) row = sql(context, "SELECT definition FROM functions WHERE database = ? AND name = ?",
                               text_lower(context->arena, database), text_lower(context->arena, name));
    if (sql_next(row)) {
        *function = sql_object(row, 0, &function_shape);
        return true;
    }
    /* Spark looks for "<name> does not exist". */
    bool has_database =
        sql_number(context, "SELECT 1 FROM databases WHERE name = ?", text_lower(context->arena, database));
    return refuse(context, has_database ? ERROR_NOT_FOUND : ERROR_NO_DATABASE, "Function %s.%s does not exist%s",
                  database, name, has_database ? "" : ", nor does its database");
}

bool function_get(Context *context, const char *database, const char *name, Function **function)
{
    return READING(context, read_function(context, database, name, function));
}

static bool list(Context *context, const FunctionQuery *query, Functions *functions)
{
    const char *after = query->page.after ? query->page.after : "";
    g_autoptr(Query) rows =
        query->database
            ? sql(context, "SELECT name, definition FROM functions WHERE database = ? AND name > ? ORDER BY name",
                  text_lower(context->arena, query->database), after)
            : sql(context,
                  "SELECT name, definition FROM functions WHERE (database, name) > (?, ?) ORDER BY database, name",
                  query->after_database ? query->after_database : "", after);
    while (!page_is_full(query->page, functions->count) && sql_next(rows))
        if (pattern_matches(query->pattern, sql_peek_text(rows, 0)))
            *list_add(context->arena, functions) = *(Function *)sql_object(rows, 1, &function_shape);
    return true;
}

bool functions_list(Context *context, const FunctionQuery *query, Functions *functions)
{
    *functions = (Functions){0};
    return READING(context, list(context, query, functions));
}

static bool record(Context *context, const char *type, const Function *function)
{
    event_record(context, (Event){.type = type,
                                  .database_name = function->database,
                                  .other = sql_blob(context, &function_shape, function)});
    return true;
}

static bool insert(Context *context, Function *function)
{
    Database *database;
    if (!rules_name(context, "function", &function->name) || !database_get(context, function->database, &database))
        return false;
    if (context->rules == RULES_HIVE && text_is_empty(function->class_name))
        return refuse(context, ERROR_INVALID_OBJECT, "function %s.%s names no class", database->name, function->name);
    function_complete(context->arena, function);
    if (!sql_run(context, "INSERT OR IGNORE INTO functions VALUES (?, ?, ?)", function->database, function->name,
                 sql_blob(context, &function_shape, function)))
        return refuse(context, ERROR_EXISTS, "Function %s.%s already exists", function->database, function->name);
    return record(context, "CREATE_FUNCTION", function);
}

static bool erase(Context *context, const Function *function)
{
    sql_run(context, "DELETE FROM functions WHERE database = ? AND name = ?", function->database, function->name);
    return record(context, "DROP_FUNCTION", function);
}

bool function_create(Context *context, Function *function)
{
    function->create_time = rules_create_time(context, function->create_time);
    return WRITING(context, insert(context, function));
}

/* Hive has no event for an alter. A drop and a create tell followers the same. */
static bool replace(Context *context, const Function *old, Function *function)
{
    function->name = function->name ? function->name : old->name;
    function->database = function->database ? function->database : old->database;
    function->create_time = context->rules == RULES_COPY ? function->create_time : old->create_time;
    if (context->rules != RULES_PLAIN)
        function->glue_kind = old->glue_kind;
    return erase(context, old) && insert(context, function);
}

bool function_alter(Context *context, const char *database, const char *name, Function *function)
{
    Function *old;
    return WRITING(context, read_function(context, database, name, &old) && replace(context, old, function));
}

bool function_drop(Context *context, const char *database, const char *name)
{
    Function *function;
    return WRITING(context, read_function(context, database, name, &function) && erase(context, function));
}

bool functions_leave_database(Context *context, const char *database, bool cascade)
{
    Functions functions;
    if (!functions_list(context, &(FunctionQuery){.database = database}, &functions))
        return false;
    if (functions.count > 0 && !cascade)
        return refuse(context, ERROR_REFUSED, "Database %s is not empty: it holds function %s", database,
                      functions.items[0].name);
    EACH (function, functions)
        erase(context, function);
    return true;
}
