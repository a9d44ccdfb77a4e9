/* Rows of `runs`. */
#include "catalog/runs.h"

#include "catalog/internal.h"
#include "catalog/run_figures.h"

#include <inttypes.h>

#define SELECT_RUNS "SELECT id, kind, name, state, cause, start_time, end_time, error, summary, request, "

const char *run_state_name(RunState state)
{
    static const char *const names[] = {"RUNNING", "STOPPING", "SUCCEEDED", "FAILED", "STOPPED", "TIMEOUT"};
    return names[state - RUN_RUNNING];
}

static Bytes copy_bytes(Context *context, Query *row, int column)
{
    Bytes bytes = sql_bytes(row, column);
    return (Bytes){bytes.size ? arena_copy(context->arena, bytes.data, bytes.size) : NULL, bytes.size};
}

static bool read_rows(Context *context, Query *query, Runs *runs)
{
    g_autoptr(Query) rows = query;
    *runs = (Runs){0};
    while (sql_next(rows))
        *list_add(context->arena, runs) = (Run){
            .id = sql_int(rows, 0),
            .kind = sql_text(rows, 1),
            .name = sql_text(rows, 2),
            .state = (RunState)sql_int(rows, 3),
            .cause = sql_text(rows, 4),
            .start_time = sql_int(rows, 5),
            .end_time = sql_int(rows, 6),
            .error = sql_text(rows, 7),
            .summary = copy_bytes(context, rows, 8),
            .request = copy_bytes(context, rows, 9),
            .result = copy_bytes(context, rows, 10),
            .log = sql_text(rows, 11),
        };
    return true;
}

bool run_get(Context *context, int64_t id, Run **run)
{
    Runs found;
    if (!READING(context,
                 read_rows(context, sql(context, SELECT_RUNS "result, log FROM runs WHERE id = ?", id), &found)))
        return false;
    *run = found.items;
    return found.count || refuse(context, ERROR_NOT_FOUND, "there is no run %" PRId64, id);
}

bool runs_list(Context *context, const char *kind, const char *name, int64_t before, size_t limit, Runs *runs)
{
    if (!kind || !name) /* apart, so that the usual query keeps its index */
        return READING(context,
                       read_rows(context,
                                 sql(context,
                                     SELECT_RUNS "NULL, NULL FROM runs WHERE kind = ifnull(?, kind) "
                                                 "AND name = ifnull(?, name) AND id < ? ORDER BY id DESC LIMIT ?",
                                     kind, name, before ? before : INT64_MAX, limit),
                                 runs));
    return READING(context,
                   read_rows(context,
                             sql(context,
                                 SELECT_RUNS
                                 "NULL, NULL FROM runs WHERE kind = ? AND name = ? AND id < ? ORDER BY id DESC LIMIT ?",
                                 kind, name, before ? before : INT64_MAX, limit),
                             runs));
}

bool runs_require_fewer(Context *context, const char *kind, const char *name, size_t limit)
{
    return READING(context,
                   (size_t)sql_number(context, "SELECT count(*) FROM runs WHERE kind = ? AND name = ? AND end_time = 0",
                                      kind, name) < limit) ||
           refuse(context, ERROR_RUNNING, "%s '%s' is running", kind, name);
}

bool run_row_insert(Context *context, Run *run)
{
    sql_run(context,
            "INSERT INTO runs (kind, name, state, cause, start_time, end_time, request) VALUES (?, ?, ?, ?, ?, 0, ?)",
            run->kind, run->name, run->state, run->cause, run->start_time, run->request);
    run->id = sql_last_id(context);
    sql_run(context,
            "DELETE FROM runs WHERE kind = ?1 AND name = ?2 AND end_time > 0 AND id <= "
            "(SELECT id FROM runs WHERE kind = ?1 AND name = ?2 ORDER BY id DESC LIMIT 1 OFFSET ?3)",
            run->kind, run->name, RUNS_KEPT);
    return true;
}

bool run_row_end(Context *context, const Run *run)
{
    sql_run(context,
            "UPDATE runs SET state = ?, end_time = ?, error = ?, summary = ?, result = ?, log = ? WHERE id = ?",
            run->state, run->end_time, run->error, run->summary, run->result, run->log, run->id);
    run_figures_add(context, run);
    return true;
}

bool run_row_set_stopping(Context *context, int64_t id)
{
    return sql_run(context, "UPDATE runs SET state = ? WHERE id = ? AND end_time = 0", RUN_STOPPING, id) ||
           refuse(context, ERROR_REFUSED, "run %" PRId64 " is not running", id);
}

bool run_rows_abandon(Context *context, int64_t now)
{
    sql_run(context,
            "UPDATE runs SET state = ?, end_time = ?, error = 'skep ended before the run did' || "
            "iif(has_committed, ', but after its commit: its output is published, so do not run it again', '') WHERE "
            "end_time = 0",
            RUN_FAILED, now);
    return true;
}
