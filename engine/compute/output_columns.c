/* The target's columns: names and types that Hive, Spark and Trino all take. */
#include "engine/compute/output.h"
#include "engine/compute/types.h"

/* In DuckDB, a subquery would rename the second `id` to `id_1`. */
static bool check_names(Session *session, const char *subquery, QueryColumns columns)
{
    Rows described = {0};
    Strings names = {0};
    if (!session->remote && !session_rows(session, text_concat(session->arena, "DESCRIBE ", subquery), &described))
        return false;
    for (size_t i = 0; i < columns.count; i++) {
        const char *name =
            text_lower(session->arena, i < described.count ? described.items[i].items[0] : columns.items[i].name);
        if (strings_contain(names, name))
            return fail(session->error, ERROR_INVALID_OBJECT,
                        "the SQL returns two columns named '%s': rename one with AS, or leave it out with %s", name,
                        session_dialect(session)->leave_out);
        if (strpbrk(name, ",;:()'\"`=\n\t") || text_starts_with(name, "__skep"))
            return fail(session->error, ERROR_INVALID_OBJECT,
                        "the SQL's column %s needs a plain name: give it one with AS", name);
        *list_add(session->arena, &names) = name;
    }
    return true;
}

static bool choose_type(Session *session, const QueryColumn *column, Columns existing, Type **type)
{
    const char *lacking = NULL;
    if (!(*type = type_of_column(session->arena, column, &lacking)))
        return fail(session->error, ERROR_UNSUPPORTED, "column '%s' cannot be stored, since it is or holds %s",
                    column->name, lacking);
    Type *had = NULL;
    EACH (old, existing)
        if (text_equal_nocase(old->name, column->name) && !type_parse(session->arena, old->type, &had, session->error))
            return false;
    if (had && type_holds(session->arena, had, *type))
        *type = had;
    Type *again;
    if (!type_parse(session->arena, type_format(session->arena, *type), &again, session->error)) {
        error_prefix(session->error, "column '%s': ", column->name);
        return false;
    }
    return true;
}

static bool add_column(Session *session, const PlanTarget *target, const QueryColumn *column, bool is_key,
                       Output *output, Strings *selected)
{
    Arena *arena = session->arena;
    const Dialect *dialect = session_dialect(session);
    const Table *table = target->table;
    Type *type;
    if (!choose_type(session, column,
                     !table   ? (Columns){0}
                     : is_key ? table->partition_keys
                              : table_columns(table),
                     &type))
        return false;
    if (is_key &&
        (type->members.count || type->kind == TYPE_BINARY || type->kind == TYPE_FLOAT || type->kind == TYPE_DOUBLE))
        return fail(session->error, ERROR_INVALID_OBJECT, "'%s' is a %s, which cannot be a partition key: CAST it",
                    column->name, type_format(arena, type));
    const char *name = text_lower(arena, column->name);
    *list_add(arena, is_key ? &output->partition_keys : &output->columns) =
        (Column){.name = name, .type = type_format(arena, type)};
    *list_add(arena, selected) = text_concat(arena, "CAST(", dialect->name(arena, column->name), " AS ",
                                             dialect->type(arena, type), ") AS ", dialect->name(arena, name));
    return true;
}

static bool find_column(Session *session, QueryColumns columns, const char *name, const char *use,
                        const QueryColumn **found)
{
    EACH (column, columns) {
        *found = column;
        if (text_equal_nocase(column->name, name))
            return true;
    }
    return fail(session->error, ERROR_INVALID_OBJECT, "`%s` names '%s', but the SQL returns no such column", use, name);
}

bool output_describe(Session *session, const PlanTarget *target, const char *subquery, Output *output,
                     const char **shaped)
{
    QueryColumns columns;
    Strings selected = {0};
    const QueryColumn *found = NULL;
    if (!session_columns(session, subquery, &columns) || !check_names(session, subquery, columns))
        return false;
    EACH (column, columns) {
        bool is_key = false;
        EACH (key, target->partition_by)
            is_key |= text_equal_nocase(*key, column->name);
        if (!is_key && !add_column(session, target, column, false, output, &selected))
            return false;
    }
    EACH (key, target->partition_by)
        if (!find_column(session, columns, *key, "partition_by", &found) ||
            !add_column(session, target, found, true, output, &selected))
            return false;
    EACH (key, target->key)
        if (!find_column(session, columns, *key, "key", &found))
            return false;
    *shaped =
        text_concat(session->arena, "(SELECT ", sql_join(session->arena, selected, ", "), " FROM ", subquery, ")");
    return output->columns.count ||
           fail(session->error, ERROR_INVALID_OBJECT, "the SQL returns only partition keys; files need another column");
}

bool output_check_key(Session *session, const PlanTarget *target, const Output *output, const char *staged)
{
    if (!target->key.count)
        return true;
    const Dialect *dialect = session_dialect(session);
    Arena *arena = session->arena;
    Strings names = {0}, shown = {0};
    EACH (key, target->key) {
        *list_add(arena, &names) = dialect->name(arena, *key);
        *list_add(arena, &shown) = text_concat(arena, dialect->literal(arena, *key), " || ' = ' || coalesce(",
                                               dialect->name(arena, *key), "::STRING, 'NULL')");
    }
    EACH (key, output->partition_keys)
        *list_add(arena, &names) = dialect->name(arena, key->name);
    Rows twice;
    return session_rows(session,
                        text_concat(arena, "SELECT concat_ws(', ', ", sql_join(arena, shown, ", "), "), count(*) FROM ",
                                    staged, " GROUP BY ", sql_join(arena, names, ", "), " HAVING count(*) > 1 LIMIT 1"),
                        &twice) &&
           (!twice.count ||
            fail(session->error, ERROR_INVALID_OBJECT,
                 "the SQL returns %s rows with %.300s in one partition, so a merge cannot tell which to "
                 "keep: choose one, as with %s",
                 twice.items[0].items[1], twice.items[0].items[0], dialect->keep_one));
}
