/* Rows of `last_crawls`. */
#include "catalog/totals/last_crawls.h"

#include "catalog/internal.h"
#include "catalog/totals/sizes.h"

enum { BATCH = 1000 }; /* so that other writers get their turn */

static bool record(Context *context, TableCrawls crawls)
{
    EACH (crawl, crawls)
        if (sql_run(context,
                    "INSERT INTO last_crawls SELECT id, ?2, ?3, unixepoch(), ?4 FROM tables WHERE id = ?1 ON CONFLICT "
                    "DO UPDATE SET (crawler, run, time, drift) = (ifnull(?2, crawler), ?3, unixepoch(), ?4)",
                    crawl->table_id, crawl->crawler, crawl->run, crawl->drift))
            sizes_set_listing(context, crawl->table_id, crawl->files, crawl->bytes);
    return true;
}

bool last_crawls_record(Context *context, TableCrawls crawls)
{
    for (size_t from = 0; from < crawls.count; from += BATCH) {
        TableCrawls batch = {.items = crawls.items + from, .count = MIN(crawls.count - from, BATCH)};
        if (!TIDYING(context, record(context, batch)))
            return false;
    }
    return true;
}

static bool read_crawler(Context *context, int64_t table_id, const char **crawler)
{
    g_autoptr(Query) row = sql(context, "SELECT crawler FROM last_crawls WHERE table_id = ?", table_id);
    *crawler = sql_next(row) ? sql_text(row, 0) : NULL;
    return true;
}

bool last_crawler_get(Context *context, int64_t table_id, const char **crawler)
{
    return READING(context, read_crawler(context, table_id, crawler));
}

bool table_was_crawled(Context *context, int64_t table_id, bool *was)
{
    int64_t found = 0;
    bool ok =
        READING(context, (found = sql_number(context, "SELECT 1 FROM last_crawls WHERE table_id = ?", table_id)) >= 0);
    *was = found;
    return ok;
}
