/* Lists a database's tables: their names, their outlines, or all of each. */
#include "catalog/internal.h"
#include "catalog/objects/table_rows.h"
#include "catalog/objects/tables.h"

#define select_tables(context, query, start)                             \
    sql(context, start " WHERE database = ? AND name > ? ORDER BY name", \
        text_lower((context)->arena, (query)->database), (query)->page.after ? (query)->page.after : "")

static bool is_wanted(const TableQuery *query, const TableOutline *outline)
{
    return outline->type && (query->types.count == 0 || strings_contain(query->types, outline->type)) &&
           (!query->mentioning || outline_may_mention(outline, query->mentioning));
}

static bool next_name(Query *rows, const TableQuery *query, size_t found)
{
    while (!page_is_full(query->page, found) && sql_next(rows))
        if (!query->pattern || pattern_matches(query->pattern, sql_peek_text(rows, 0)))
            return true;
    return false;
}

static bool walk_outlines(Context *context, const TableQuery *query, bool (*visit)(void *, const TableOutline *),
                          void *data)
{
    g_autoptr(Query) rows = select_tables(context, query, "SELECT name, outline FROM table_outlines");
    Arena scratch = {0}, *lasting = context->arena;
    bool more = true;
    for (size_t found = 0; more && next_name(rows, query, found);) {
        arena_reset(context->arena = &scratch);
        TableOutline *outline = sql_object(rows, 1, &table_outline_shape);
        outline->name = sql_text(rows, 0);
        context->arena = lasting;
        if (!is_wanted(query, outline))
            continue;
        more = visit(data, outline);
        found++;
    }
    arena_release(&scratch);
    return context->error->code == ERROR_NONE;
}

bool table_outlines_walk(Context *context, const TableQuery *query,
                         bool (*visit)(void *data, const TableOutline *outline), void *data)
{
    return READING(context, walk_outlines(context, query, visit, data));
}

typedef struct {
    Arena *arena;
    Strings *names;
} Naming;

static bool add_name(void *data, const TableOutline *outline)
{
    const Naming *naming = data;
    *list_add(naming->arena, naming->names) = arena_strdup(naming->arena, outline->name);
    return true;
}

static bool read_names(Context *context, const TableQuery *query, Strings *names)
{
    if (query->types.count)
        return walk_outlines(context, query, add_name, &(Naming){context->arena, names});
    g_autoptr(Query) rows = select_tables(context, query, "SELECT name FROM tables");
    while (next_name(rows, query, names->count))
        *list_add(context->arena, names) = sql_text(rows, 0);
    return true;
}

bool tables_names(Context *context, const TableQuery *query, Strings *names)
{
    *names = (Strings){0};
    return READING(context, read_names(context, query, names));
}

typedef struct {
    Context *context;
    bool (*visit)(void *data, Table *table);
    void *data;
    Arena scratch;
} Walk;

static bool visit_definition(void *data, const TableOutline *outline)
{
    Walk *walk = data;
    Context reading = *walk->context;
    arena_reset(reading.arena = &walk->scratch);
    g_autoptr(Query) row = sql(&reading, "SELECT id, definition FROM tables WHERE id = ?", outline->id);
    Table *table = sql_next(row) ? table_of_row(row) : NULL;
    return table && table->name && walk->visit(walk->data, table);
}

bool tables_walk(Context *context, const TableQuery *query, bool (*visit)(void *data, Table *table), void *data)
{
    Walk walk = {context, visit, .data = data};
    bool ok = table_outlines_walk(context, query, visit_definition, &walk);
    arena_release(&walk.scratch);
    return ok;
}
