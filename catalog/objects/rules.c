/* What a definition must satisfy, and what is filled in for it. */
#include "catalog/objects/rules.h"

#include "catalog/folders/folder_work.h"
#include "catalog/internal.h"
#include "schema/types.h"

#include <inttypes.h>
#include <time.h>

bool rules_name(Context *context, const char *kind, const char **name)
{
    if (text_is_empty(*name))
        return refuse(context, ERROR_INVALID_OBJECT, "a %s needs a name", kind);
    if (g_utf8_strlen(*name, -1) > LONGEST_NAME)
        return refuse(context, ERROR_INVALID_OBJECT, "%s name '%.40s...' is longer than %d characters", kind, *name,
                      LONGEST_NAME);
    bool strict = context->rules == RULES_HIVE;
    for (const char *at = *name; *at; at++)
        if (strict ? !g_ascii_isalnum(*at) && *at != '_' : g_ascii_iscntrl(*at))
            return refuse(context, ERROR_INVALID_OBJECT, "'%s' is not a valid %s name: %s", *name, kind,
                          strict ? "use ASCII letters, digits and _" : "it holds a control character");
    *name = text_lower(context->arena, *name);
    return true;
}

bool rules_column_names(Context *context, Columns columns)
{
    EACH (column, columns) {
        if (text_is_empty(column->name))
            return refuse(context, ERROR_INVALID_OBJECT, "column %td has no name", column - columns.items + 1);
        column->name = text_lower(context->arena, column->name);
    }
    return true;
}

static bool check_distinct(Context *context, Columns columns)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (column, columns)
        if (!g_hash_table_add(seen, (char *)column->name))
            return refuse(context, ERROR_INVALID_OBJECT, "column '%s' appears twice", column->name);
    return true;
}

static bool check_types(Context *context, Columns columns, Columns old)
{
    for (size_t i = 0; i < columns.count; i++) {
        const Column *column = &columns.items[i];
        if (!column->type)
            return refuse(context, ERROR_INVALID_OBJECT, "column '%s' has no type", column->name);
        /* Engines write a struct's field names unescaped, so no grammar can judge every struct that they send. */
        Type *type;
        if ((i < old.count && text_equal(column->type, old.items[i].type)) || strstr(column->type, "struct<") ||
            text_equal(column->type, "<derived from deserializer>") ||
            type_parse(context->arena, column->type, &type, context->error))
            continue;
        error_prefix(context->error, "column '%s': ", column->name);
        return false;
    }
    return true;
}

static bool check_for_hive(Context *context, const Table *table, const Table *old)
{
    if (!table->descriptor)
        return refuse(context, ERROR_INVALID_ARGUMENT, "it has no storage descriptor");
    /* Taken for an empty list, a forgotten one would wipe the schema. */
    if (!table->descriptor->columns.items)
        return refuse(context, ERROR_INVALID_ARGUMENT, "its storage descriptor has no list of columns");
    if (table->descriptor->skew)
        EACH (name, table->descriptor->skew->columns)
            if (columns_find(table->descriptor->columns, *name) < 0)
                return refuse(context, ERROR_INVALID_OBJECT, "skewed column '%s' is not one of its columns", *name);
    return check_distinct(context, table->descriptor->columns) &&
           check_types(context, table->descriptor->columns, old ? table_columns(old) : (Columns){0}) &&
           check_types(context, table->partition_keys, old ? old->partition_keys : (Columns){0});
}

/* Only a client that says so makes files the catalog's to delete. */
static void settle_ownership(const Context *context, Table *table, const Table *old)
{
    const char *external = parameters_get(table->parameters, "EXTERNAL");
    if (context->rules == RULES_PLAIN) {
        table->managed = old && old->managed && text_equal(table->type, old->type) &&
                         !text_equal_nocase(external, "true") && text_equal(table->place, old->place);
        return;
    }
    bool was_external = old && context->rules == RULES_HIVE && !old->managed && !table_is_view(old);
    table->managed =
        !table_is_view(table) && !text_equal_nocase(external, "true") &&
        (text_equal_nocase(external, "false") || (!was_external && !text_equal(table->type, EXTERNAL_TABLE)));
    if (text_is_empty(table->type) || text_equal(table->type, MANAGED_TABLE) || text_equal(table->type, EXTERNAL_TABLE))
        table->type = table->managed ? MANAGED_TABLE : EXTERNAL_TABLE;
}

bool rules_table(Context *context, Table *table, const Table *old)
{
    bool ok = rules_column_names(context, table_columns(table)) && rules_column_names(context, table->partition_keys) &&
              check_distinct(context, table->partition_keys) &&
              (context->rules != RULES_HIVE || check_for_hive(context, table, old));
    if (ok && context->rules != RULES_PLAIN && parameters_is_true(table->parameters, "transactional"))
        ok = refuse(context, ERROR_UNSUPPORTED, "skep does not support Hive's ACID tables (transactional=true)");
    if (!ok) {
        error_prefix(context->error, "table %s.%s: ", table->database, table->name);
        return false;
    }
    settle_ownership(context, table, old);
    rules_stamp(context, &table->parameters);
    table->column_statistics = (Bytes){0};
    table->catalog = NULL;
    table->author = context->author;
    table->source = context->source;
    table->update_time = time(NULL);
    return true;
}

void rules_stamp(Context *context, Parameters *parameters)
{
    if (context->rules == RULES_HIVE && !parameters_get(*parameters, "transient_lastDdlTime"))
        parameters_set(context->arena, parameters, "transient_lastDdlTime", text_of_number(context->arena, time(NULL)));
}

int64_t rules_create_time(const Context *context, int64_t given)
{
    return context->rules == RULES_COPY ? given : time(NULL);
}

bool rules_works_on(const Context *context, const Table *table, const char *place)
{
    /* Spark's `path` may be a file or a glob, and Spark would take a count of it for statistics of its own. */
    if (descriptor_has_placeholder(table->descriptor) && text_equal(place, table->place))
        return false;
    return folder_is_workable(context, place) && !table_is_view(table) && (table->managed || place_is_local(place));
}

bool rules_has_file_counts(Parameters parameters)
{
    return parameters_get(parameters, "numFiles") && parameters_get(parameters, "totalSize");
}

void rules_set_file_counts(Context *context, Parameters *parameters, FolderSize size)
{
    parameters_set(context->arena, parameters, "numFiles", text_of_number(context->arena, size.files));
    parameters_set(context->arena, parameters, "totalSize", text_of_number(context->arena, size.bytes));
}

bool rules_recount(Context *context, const Table *table, const char *place, Parameters *parameters)
{
    FolderSize size;
    if (!rules_works_on(context, table, place))
        return true;
    if (!folder_measure(context->catalog->storage, place, &size, context->error))
        return false;
    rules_set_file_counts(context, parameters, size);
    return true;
}
