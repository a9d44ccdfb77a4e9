/* The queries behind overviews. */
#include "catalog/totals/overview.h"

#include "catalog/internal.h"
#include "catalog/runs/runs.h"

/* The narrow table leads, so that only the tables in trouble are looked up. */
#define TROUBLED(columns, from, condition)                                                                     \
    "SELECT database, name, id, " columns " FROM " from " CROSS JOIN tables ON id = table_id WHERE " condition \
    " AND table_id BETWEEN ?1 AND ?2 AND database || '.' || name > ?3 ORDER BY database || '.' || name LIMIT ?4"

static Query *find(Context *context, Trouble trouble, int64_t table_id, Page page)
{
    int64_t last_id = table_id ? table_id : INT64_MAX, limit = page.limit.set ? page.limit.value : -1;
    const char *after = page.after ? page.after : "";
    if (trouble == TROUBLE_DRIFT)
        return sql(context, TROUBLED("time, run, drift", "last_crawls", "drift IS NOT NULL"), table_id, last_id, after,
                   limit);
    if (trouble == TROUBLE_SMALL_FILES)
        return sql(context, TROUBLED("change_time, 0, NULL", "table_sizes", "has_small_files"), table_id, last_id,
                   after, limit);
    return sql(context,
               TROUBLED("fresh_time, 0, NULL", "table_sizes",
                        "CASE WHEN stale_after > 0 THEN ?5 - iif(fresh_time, fresh_time, change_time) > stale_after "
                        "WHEN stale_after = 0 AND fresh_days >= 3 THEN "
                        "?5 - fresh_time - max(86400, 2 * longest_gap) BETWEEN 1 AND 30 * 86400 END"),
               table_id, last_id, after, limit, g_get_real_time() / G_USEC_PER_SEC);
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
