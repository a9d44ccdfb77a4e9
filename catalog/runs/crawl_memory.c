/* Rows of `crawl_memory` and `withheld_folders`. */
#include "catalog/runs/crawl_memory.h"

#include "catalog/internal.h"

static bool read_rows(Context *context, const char *database, const char *place, CrawlMemories *memories)
{
    g_autoptr(Query) rows =
        sql(context, "SELECT memory FROM crawl_memory WHERE database = ? AND place >= ? AND place < ?", database, place,
            text_concat(context->arena, place, "\xff"));
    while (sql_next(rows)) {
        Bytes bytes = sql_bytes(rows, 0);
        *list_add(context->arena, memories) = (Bytes){arena_copy(context->arena, bytes.data, bytes.size), bytes.size};
    }
    return true;
}

bool crawl_memory_list(Context *context, const char *database, const char *place, CrawlMemories *memories)
{
    *memories = (CrawlMemories){0};
    return READING(context, read_rows(context, database, place, memories));
}

static bool write_row(Context *context, const char *database, const char *place, Bytes memory)
{
    if (memory.data)
        sql_run(context, "INSERT OR REPLACE INTO crawl_memory SELECT name, ?, ? FROM databases WHERE name = ?", place,
                memory, database);
    else
        sql_run(context, "DELETE FROM crawl_memory WHERE database = ? AND place = ?", database, place);
    return true;
}

bool crawl_memory_put(Context *context, const char *database, const char *place, Bytes memory)
{
    return TIDYING(context, write_row(context, database, place, memory));
}

void withheld_folders_set(Context *context, int64_t table_id, Strings places)
{
    sql_run(context, "DELETE FROM withheld_folders WHERE table_id = ?", table_id);
    EACH (place, places)
        sql_run(context, "INSERT OR IGNORE INTO withheld_folders VALUES (?, ?)", table_id, *place);
}

bool folder_is_withheld(Context *context, int64_t table_id, const char *place)
{
    return sql_number(context, "SELECT 1 FROM withheld_folders WHERE table_id = ? AND place = ?", table_id, place);
}
