/* Rows of `runs`. */
#include "catalog/runs/runs.h"

#include "catalog/internal.h"
#include "catalog/runs/run_figures.h"

#include <inttypes.h>

#define SELECT_RUNS "SELECT id, kind, name, state, cause, start_time, end_time, error, summary, request, "

const char *run_state_name(RunState state)
{
    static const char *const names[] = {"RUNNING", "STOPPING", "SUCCEEDED", "FAILED", "STOPPED", "TIMEOUT", "WAITING"};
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
                   (size_t)sql_number(
                       context, "SELECT count(*) FROM runs WHERE kind = ? AND name = ? AND end_time = 0 AND state <> ?",
                       kind, name, RUN_WAITING) < limit) ||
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
    if (run->state == RUN_SUCCEEDED)
        sql_run(context, "DELETE FROM committed_runs WHERE run = ?", run->id);
    return true;
}

bool runs_queued(Context *context, Runs *runs)
{
    return READING(
        context,
        read_rows(context,
                  sql(context,
                      SELECT_RUNS
                      "NULL, NULL FROM runs INDEXED BY runs_going WHERE end_time = 0 AND state = ? ORDER BY id",
                      RUN_WAITING),
                  runs));
}

size_t run_rows_count_queued(Context *context, const char *kind, const char *name)
{
    return (size_t)sql_number(context,
                              "SELECT count(*) FROM runs WHERE kind = ? AND name = ? AND end_time = 0 AND state = ?",
                              kind, name, RUN_WAITING);
}

bool run_row_leave_queue(Context *context, const Run *run)
{
    return sql_run(context, "UPDATE runs SET state = ?, start_time = ? WHERE id = ? AND state = ?", run->state,
                   run->start_time, run->id, RUN_WAITING) ||
           refuse(context, ERROR_CONFLICT, "run %" PRId64 " is no longer queued", run->id);
}

bool run_row_set_stopping(Context *context, int64_t id, int64_t now)
{
    return sql_run(context,
                   "UPDATE runs SET state = ?, end_time = ?, error = 'it was stopped' WHERE id = ? AND state = ?",
                   RUN_STOPPED, now, id, RUN_WAITING) ||
           sql_run(context, "UPDATE runs SET state = ? WHERE id = ? AND end_time = 0", RUN_STOPPING, id) ||
           refuse(context, ERROR_REFUSED, "run %" PRId64 " is not running", id);
}

bool run_row_note_interim_commit(Context *context, int64_t id)
{
    return sql_run(context, "UPDATE runs SET has_committed = 1 WHERE id = ?", id);
}

void run_row_note_commit(Context *context, int64_t id, int64_t table_id)
{
    if (run_row_note_interim_commit(context, id))
        sql_run(context, "INSERT OR IGNORE INTO committed_runs VALUES (?, ?)", id, table_id);
}

static bool find_redeemable(Context *context, int64_t *id)
{
    *id = sql_number(
        context, "SELECT run FROM committed_runs c CROSS JOIN runs ON id = run WHERE end_time > 0 GROUP BY run "
                 "HAVING NOT max(EXISTS (SELECT 1 FROM publications p WHERE p.table_id = c.table_id)) ORDER BY run");
    return true;
}

/* A failure stays counted once a scrape may have seen it, since a counter that falls is taken for a restart. Those that
 * ended at `unseen_time` did so in this transaction. */
static bool redeem_all(Context *context, int64_t unseen_time)
{
    for (int64_t id; find_redeemable(context, &id) && id;) {
        sql_run(context,
                "UPDATE run_tallies SET count = count - 1 WHERE (kind, name, state) = (SELECT kind, name, state FROM "
                "runs WHERE id = ? AND end_time = ?)",
                id, unseen_time);
        sql_run(
            context,
            "INSERT INTO run_tallies SELECT kind, name, ?, 1, end_time FROM runs WHERE id = ? ON CONFLICT DO UPDATE "
            "SET count = count + 1, last_end_time = max(last_end_time, excluded.last_end_time)",
            RUN_SUCCEEDED, id);
        sql_run(context,
                "UPDATE runs SET state = ?, error = NULL, log = ifnull(log, '') || "
                "'SUCCEEDED: the run was cut short after its commit, and skep has since published its output' || "
                "char(10) WHERE id = ?",
                RUN_SUCCEEDED, id);
        sql_run(context, "DELETE FROM committed_runs WHERE run = ?", id);
        sql_run(context, "INSERT INTO unheeded_runs (run) VALUES (?)", id);
    }
    return true;
}

bool runs_redeem(Context *context)
{
    int64_t first;
    return READING(context, find_redeemable(context, &first)) && (!first || TIDYING(context, redeem_all(context, 0)));
}

bool run_rows_abandon(Context *context, int64_t now)
{
    sql_run(context,
            "UPDATE runs SET state = ?, end_time = ?, error = 'skep ended before the run did' || "
            "CASE WHEN id IN (SELECT run FROM committed_runs) "
            "THEN ', and its committed output is not yet published: do not run it again' "
            "WHEN has_committed THEN ', but what it had committed is kept' ELSE '' END WHERE "
            "end_time = 0 AND state <> ?",
            RUN_FAILED, now, RUN_WAITING);
    return redeem_all(context, now);
}
