/* Rows of `metric_history`. */
#include "catalog/runs/metric_history.h"

#include "catalog/internal.h"

#define OF_SERIES "FROM metric_history WHERE kind = ?1 AND name = ?2 AND subject = ?3 "

static bool read_rows(Context *context, const MetricSeries *series, AnyList *history)
{
    g_autoptr(Query) rows =
        sql(context, "SELECT metrics " OF_SERIES "ORDER BY run DESC", series->kind, series->name, series->table);
    size_t size = series->shape->size;
    while (sql_next(rows))
        memcpy(list_grow(context->arena, history, size), sql_object(rows, 0, series->shape), size);
    return true;
}

bool metric_history_get(Context *context, const MetricSeries *series, AnyList *history)
{
    *history = (AnyList){0};
    return READING(context, read_rows(context, series, history));
}

static bool insert_row(Context *context, const MetricSeries *series, int64_t run, const void *metrics)
{
    sql_run(context,
            "INSERT OR REPLACE INTO metric_history SELECT kind, name, ?3, ?4, ?5 FROM definitions "
            "WHERE kind = ?1 AND name = ?2",
            series->kind, series->name, series->table, run, sql_blob(context, series->shape, metrics));
    sql_run(context, "DELETE " OF_SERIES "AND run <= (SELECT run " OF_SERIES "ORDER BY run DESC LIMIT 1 OFFSET ?4)",
            series->kind, series->name, series->table, METRIC_RUNS_KEPT);
    return true;
}

bool metric_history_add(Context *context, const MetricSeries *series, int64_t run, const void *metrics)
{
    /* The end of the run follows at once, and its fsync covers this too. */
    return TIDYING(context, insert_row(context, series, run, metrics));
}
