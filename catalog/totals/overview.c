/* The queries behind overviews. */
#include "catalog/totals/overview.h"

#include "catalog/internal.h"
#include "catalog/runs/runs.h"

/* The narrow table leads, so that only the tables in trouble are looked up. */
#define TROUBLED(columns, from, condition) \
    "SELECT database, name, id, " columns " FROM " from " CROSS JOIN tables ON id = table_id WHERE " condition
#define DRIFTING TROUBLED("time, run, drift", "last_crawls", "drift IS NOT NULL")
#define FRAGMENTED TROUBLED("change_time, 0, NULL", "table_sizes", "has_small_files")
/* Each half is a range of the index. */
#define STALE                                                                    \
    TROUBLED("fresh_time, 0, NULL", "table_sizes",                               \
             "((stale_after > 0) = 1 AND stale_time > 0 AND stale_time < ?1 OR " \
             "(stale_after > 0) = 0 AND stale_time > 0 AND stale_time >= ?1 - 30 * 86400 AND stale_time < ?1)")
#define OF_ONE " AND table_id = ?2"
#define PAGED " AND database || '.' || name > ?2 ORDER BY database || '.' || name LIMIT ?3"

static Query *find(Context *context, Trouble trouble, int64_t table_id, Page page)
{
    int64_t now = g_get_real_time() / G_USEC_PER_SEC, limit = page.limit.set ? page.limit.value : -1;
    const char *after = page.after ? page.after : "";
    if (trouble == TROUBLE_DRIFT)
        return table_id ? sql(context, DRIFTING OF_ONE, now, table_id)
                        : sql(context, DRIFTING PAGED, now, after, limit);
    if (trouble == TROUBLE_SMALL_FILES)
        return table_id ? sql(context, FRAGMENTED OF_ONE, now, table_id)
                        : sql(context, FRAGMENTED PAGED, now, after, limit);
    return table_id ? sql(context, STALE OF_ONE, now, table_id) : sql(context, STALE PAGED, now, after, limit);
}

static bool read_tables(Context *context, Query *query, TroubledTables *tables)
{
    g_autoptr(Query) rows = query;
    while (sql_next(rows))
        *list_add(context->arena, tables) = (TroubledTable){sql_text(rows, 0), sql_text(rows, 1), sql_int(rows, 2),
                                                            sql_int(rows, 3),  sql_int(rows, 4),  sql_text(rows, 5)};
    return true;
}

bool troubled_tables_list(Context *context, Trouble trouble, int64_t table_id, Page page, TroubledTables *tables)
{
    *tables = (TroubledTables){0};
    return READING(context, read_tables(context, find(context, trouble, table_id, page), tables));
}

bool tables_count(Context *context, const char *database, int64_t *count)
{
    return READING(context,
                   (*count = sql_number(context, "SELECT count(*) FROM tables WHERE database = ?", database)) >= 0);
}

/* Steps from name to name through the index, rather than over every run. */
static bool read_last_runs(Context *context, const char *kind, bool failed_only, const char *after, RunIds *runs)
{
    g_autoptr(Query) rows =
        sql(context,
            "WITH RECURSIVE names (at) AS (SELECT min(name) FROM runs WHERE kind = ?1 AND name > ?2 UNION ALL "
            "SELECT (SELECT min(name) FROM runs WHERE kind = ?1 AND name > at) FROM names WHERE at IS NOT NULL) "
            "SELECT id FROM names CROSS JOIN runs ON id = (SELECT id FROM runs WHERE kind = ?1 AND name = at AND "
            "end_time > 0 ORDER BY id DESC LIMIT 1) WHERE NOT ?3 OR state IN (?4, ?5) ORDER BY at",
            kind, after ? after : "", failed_only, RUN_FAILED, RUN_TIMED_OUT);
    while (sql_next(rows))
        *list_add(context->arena, runs) = sql_int(rows, 0);
    return true;
}

bool last_runs_list(Context *context, const char *kind, bool failed_only, const char *after, RunIds *runs)
{
    *runs = (RunIds){0};
    return READING(context, read_last_runs(context, kind, failed_only, after, runs));
}
