/* Hive's filters on tables, such as `hive_filter_field_params__table_type like "ICEBERG"`. Each field that the text
 * mentions becomes a key, so the parser and the evaluator are those of partition filters. */
#include "catalog/internal.h"
#include "catalog/objects/tables.h"
#include "schema/filter.h"
#include "schema/views.h"

#define FIELD_PREFIX "hive_filter_field_"
#define PARAMETER_PREFIX FIELD_PREFIX "params__"

enum { OWNER, LAST_ACCESS, NAME, TYPE, FIXED_FIELDS, MOST_FIELDS = 256 };

typedef struct {
    Arena *arena, scratch;
    Columns fields;
    const Filter *filter;
    Page page;
    Strings *names;
} Search;

static bool find_fields(Context *context, const char *text, Columns *fields)
{
    static const Column fixed[FIXED_FIELDS] = {
        [OWNER] = {.name = FIELD_PREFIX "owner__"},
        [LAST_ACCESS] = {.name = FIELD_PREFIX "last_access__", .type = "bigint"},
        [NAME] = {.name = FIELD_PREFIX "tableName__"},
        [TYPE] = {.name = FIELD_PREFIX "tableType__"},
    };
    *fields = (Columns){.items = (Column *)fixed, .count = FIXED_FIELDS};
    for (const char *at = text; at && (at = strstr(at, PARAMETER_PREFIX));) {
        size_t length = strspn(at, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
        const char *name = arena_strndup(context->arena, at, length);
        if (columns_find(*fields, name) < 0)
            list_add(context->arena, fields)->name = name;
        if (fields->count > MOST_FIELDS)
            return refuse(context, ERROR_INVALID_ARGUMENT, "a table filter may name at most %d fields", MOST_FIELDS);
        at += length;
    }
    return true;
}

static bool consider(void *data, Table *table)
{
    Search *search = data;
    if (page_is_full(search->page, search->names->count))
        return false;
    arena_reset(&search->scratch);
    Strings values = {.items = arena_array(&search->scratch, const char *, search->fields.count),
                      .count = search->fields.count};
    values.items[OWNER] = table->owner;
    values.items[LAST_ACCESS] = text_of_number(&search->scratch, table->access_time);
    values.items[NAME] = table->name;
    values.items[TYPE] = table_hive_type(table);
    for (size_t i = FIXED_FIELDS; i < values.count; i++)
        values.items[i] = parameters_get(table->parameters, search->fields.items[i].name + strlen(PARAMETER_PREFIX));
    if (filter_passes(&search->scratch, search->filter, values))
        *list_add(search->arena, search->names) = arena_strdup(search->arena, table->name);
    return true;
}

bool tables_filter(Context *context, const char *database, const char *filter, MaybeInt limit, Strings *names)
{
    *names = (Strings){0};
    Search search = {.arena = context->arena, .page.limit = limit, .names = names};
    bool ok = find_fields(context, filter, &search.fields) &&
              filter_parse(context->arena, filter, FILTER_HIVE, search.fields, &search.filter, context->error) &&
              tables_walk(context, &(TableQuery){.database = database}, consider, &search);
    arena_release(&search.scratch);
    return ok;
}
