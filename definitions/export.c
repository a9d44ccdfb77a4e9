/* Writes what the catalog holds as a definition file. */
#include "catalog/commit/commit.h"
#include "catalog/objects/databases.h"
#include "catalog/objects/tables.h"
#include "definitions/crawlers.h"
#include "definitions/declaration.h"
#include "definitions/definitions.h"
#include "definitions/jobs.h"
#include "definitions/reading.h"

typedef struct {
    Arena *arena;
    Node *tables;
    Strings *omissions;
    Context *context;
} Export;

/* Returns why it cannot, or NULL. The entry is read back, so that no export has a mistake. */
static const char *write_table(const Export *export, const Table *table)
{
    Arena *arena = export->arena;
    const char *why = table_why_undeclarable(arena, table);
    if (why)
        return why;
    Declaration declaration = declaration_of(arena, table);
    NodeEntry item = {.value = arena_clone(arena, (&(Node){.kind = NODE_MAP}))};
    Reader reader = {.arena = arena};
    declaration_write(arena, &declaration, item.value);
    declaration_read(&reader, &item, &(Declaration){0});
    if (reader.count > 0)
        return reader.mistakes.items[0].message;
    *list_add(arena, &export->tables->entries) = item;
    if (table->descriptor->bucket_columns.count > 0)
        *list_add(arena, export->omissions) = text_concat(arena, "the buckets of table ", table->database, ".",
                                                          table->name, " are left out; applying keeps them");
    return NULL;
}

static bool visit_table(void *data, Table *table)
{
    const Export *export = data;
    if (!table_as_settled(export->context, table))
        return false;
    const char *why = write_table(export, shape_copy(export->arena, &table_shape, table));
    if (why)
        *list_add(export->arena, export->omissions) =
            text_concat(export->arena, "table ", table->database, ".", table->name, " is left out: ", why);
    return true;
}

static bool export_one(Context *context, const Export *export, const char *database, const char *name)
{
    Table *table;
    if (!table_get(context, database, name, &table) || !table_as_settled(context, table))
        return false;
    const char *why = write_table(export, table);
    return !why ||
           fail(context->error, ERROR_REFUSED, "table %s.%s cannot be declared: %s", table->database, table->name, why);
}

static bool write_all(Context *context, const char *name, const char *table, Node *root, Strings *omissions)
{
    Arena *arena = context->arena;
    Database *database;
    if (!database_get(context, name, &database))
        return false;
    if (strchr(database->name, '.'))
        return fail(context->error, ERROR_REFUSED, "database %s cannot be declared: its name has a dot",
                    database->name);
    Node *map = node_add(arena, node_add(arena, root, "databases", NODE_LIST), NULL, NODE_MAP);
    node_add_text(arena, map, "name", database->name);
    Export export = {arena, node_add(arena, root, "tables", NODE_LIST), omissions, context};
    if (table)
        return export_one(context, &export, name, table);
    node_add_text(arena, map, "comment", text_is_empty(database->description) ? NULL : database->description);
    node_add_text(arena, map, "location", place_of(arena, database->location) ? database->location : NULL);
    write_parameters(arena, map, "parameters", database->parameters);
    return tables_walk(context, &(TableQuery){.database = database->name}, visit_table, &export);
}

bool definitions_export(Context *context, const char *database, const char *table, const char **text,
                        Strings *omissions)
{
    Node root = {.kind = NODE_MAP};
    *omissions = (Strings){0};
    return READING(context, write_all(context, database, table, &root, omissions) &&
                                (table || crawlers_export(context, database, &root, omissions)) &&
                                jobs_export(context, database, table, &root)) &&
           ((*text = document_format(context->arena, &root)) ||
            fail(context->error, ERROR_INTERNAL, "database %s holds text that is not UTF-8", database));
}
