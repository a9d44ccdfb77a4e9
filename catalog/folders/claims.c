/* Searches the indexes of places, below a folder and above it. */
#include "catalog/folders/claims.h"

#include "catalog/internal.h"
#include "storage/folders.h"

typedef struct {
    Context *context;
    const ClaimQuery *query;
    Claims *claims;
} Search;

static const char *end_of(Arena *arena, const char *prefix)
{
    return text_concat(arena, prefix, "\xff");
}

static bool is_owner(const Search *search, int64_t table_id, const char *partition)
{
    const ClaimQuery *query = search->query;
    if (query->leaving && g_hash_table_contains(query->leaving, &table_id))
        return true;
    return table_id == query->table_id && (!partition || !query->partition || text_equal(partition, query->partition));
}

static void add_claim(const Search *search, const char *place)
{
    if (place_holds(place, search->query->place))
        search->claims->whole = true;
    else
        *list_add(search->context->arena, &search->claims->places) = place;
}

/* The rows have a place, a table's id and a partition's name. */
static void add_rows(const Search *search, Query *rows)
{
    while (!search->claims->whole && sql_next(rows))
        if (!is_owner(search, sql_int(rows, 1), sql_peek_text(rows, 2)))
            add_claim(search, sql_text(rows, 0));
    sql_close(rows);
}

#define AT_DEFAULT_PLACE                                                                                           \
    "SELECT ?1 || name || '/', p.table_id, name FROM partitions p LEFT JOIN former_homes h USING (descriptor_id) " \
    "WHERE p.table_id = ?2 AND p.place IS NULL AND h.place IS iif(?3, ?1, NULL) AND "

/* Partitions at their default place have none stored, and are found by name. */
static void search_home(const Search *search, int64_t table_id, const char *home, bool is_former)
{
    Context *context = search->context;
    const char *place = search->query->place, *below = place_holds(home, place) ? place + strlen(home) : "";
    add_rows(search, sql(context, AT_DEFAULT_PLACE "name >= ?4 AND name < ?5", home, table_id, is_former, below,
                         end_of(context->arena, below)));
    for (const char *slash = strchr(below, '/'); slash; slash = strchr(slash + 1, '/'))
        add_rows(search, sql(context, AT_DEFAULT_PLACE "name = ?4", home, table_id, is_former,
                             arena_strndup(context->arena, below, (size_t)(slash - below))));
}

static void search_former_homes(const Search *search, const char *first, const char *last)
{
    g_autoptr(Query) homes = sql(search->context,
                                 "SELECT DISTINCT place, table_id FROM former_homes WHERE place BETWEEN ? AND ? AND "
                                 "table_id NOT IN dropped_tables",
                                 first, last);
    while (sql_next(homes))
        search_home(search, sql_int(homes, 1), sql_text(homes, 0), true);
}

static void search_above(const Search *search, const char *above)
{
    Context *context = search->context;
    const char *home = search->query->home;
    bool reaches = !home || !place_holds(home, search->query->place) || place_holds(home, above);
    g_autoptr(Query) tables = sql(context, "SELECT id, is_partitioned FROM tables WHERE place = ?", above);
    while (sql_next(tables)) {
        if (sql_int(tables, 1))
            search_home(search, sql_int(tables, 0), above, false);
        else if (reaches && !is_owner(search, sql_int(tables, 0), NULL))
            search->claims->whole = true;
    }
    search_former_homes(search, above, above);
    if (reaches)
        add_rows(search,
                 sql(context,
                     "SELECT place, table_id, name FROM partitions WHERE place = ? AND table_id NOT IN dropped_tables",
                     above));
}

static bool search_registered(const Search *search, Strings *kept)
{
    Context *context = search->context;
    const char *place = search->query->place, *end = end_of(context->arena, place);
    add_rows(search, sql(context,
                         "SELECT place, id, NULL FROM tables WHERE place >= ?1 AND place < ?2 UNION ALL "
                         "SELECT place, -1, NULL FROM databases WHERE place >= ?1 AND place < ?2 UNION ALL "
                         "SELECT place, table_id, name FROM partitions WHERE place >= ?1 AND place < ?2 "
                         "AND table_id NOT IN dropped_tables",
                         place, end));
    search_former_homes(search, place, end);
    for (const char *slash = strchr(place, '/'); slash[1] && !search->claims->whole; slash = strchr(slash + 1, '/'))
        search_above(search, arena_strndup(context->arena, place, (size_t)(slash - place + 1)));
    /* What lies in a managed table's or partition's very folder is its own rows, whoever else read them. */
    if (search->query->with_dropped)
        *kept = sql_strings(context,
                            "SELECT place FROM kept_folders WHERE place >= ?1 AND place < ?2 AND (?3 OR place > ?1)",
                            place, end, search->query->is_database);
    return true;
}

bool claims_find(Context *context, const ClaimQuery *query, Claims *claims)
{
    *claims = (Claims){0};
    Search search = {context, query, claims};
    Strings kept = {0};
    if (!READING(context, search_registered(&search, &kept)))
        return false;
    EACH (place, kept) {
        bool has_files = true;
        if (storage_permits(context->catalog->storage, *place) &&
            !folder_has_files(context->catalog->storage, *place, &has_files, context->error))
            return false;
        if (has_files)
            add_claim(&search, *place);
        else if (!TIDYING(context, sql_run(context, "DELETE FROM kept_folders WHERE place = ?", *place) >= 0))
            return false;
    }
    strings_sort_unique(&claims->places);
    return true;
}
