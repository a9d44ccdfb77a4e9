/* Rows of `conditions`, `unheeded_runs` and `waiting_runs`. */
#include "catalog/runs/follow_ups.h"

#include "catalog/internal.h"

static bool read_pending(Context *context, bool *pending)
{
    *pending =
        sql_number(context, "SELECT EXISTS (SELECT 1 FROM unheeded_runs) OR EXISTS (SELECT 1 FROM waiting_runs)");
    return true;
}

bool follow_ups_pending(Context *context, bool *pending)
{
    return READING(context, read_pending(context, pending));
}

static bool read_waiting(Context *context, WaitingRuns *runs)
{
    g_autoptr(Query) rows = sql(context, "SELECT id, kind, name, cause, request FROM waiting_runs ORDER BY id");
    while (sql_next(rows)) {
        Bytes request = sql_bytes(rows, 4);
        request.data = request.size ? arena_copy(context->arena, request.data, request.size) : NULL;
        *list_add(context->arena, runs) =
            (WaitingRun){sql_int(rows, 0), sql_text(rows, 1), sql_text(rows, 2), sql_text(rows, 3), request};
    }
    return true;
}

bool waiting_runs_list(Context *context, WaitingRuns *runs)
{
    *runs = (WaitingRuns){0};
    return READING(context, read_waiting(context, runs));
}

void conditions_set(Context *context, Watcher watcher, RunConditions conditions)
{
    bool *met = arena_array(context->arena, bool, conditions.count);
    EACH (condition, conditions)
        met[condition - conditions.items] = sql_number(
            context,
            "SELECT is_met FROM conditions WHERE kind = ? AND name = ? AND watched_kind = ? AND watched_name = ? "
            "AND state = ?",
            watcher.kind, watcher.name, condition->kind, condition->name, condition->state);
    sql_run(context, "DELETE FROM conditions WHERE kind = ? AND name = ?", watcher.kind, watcher.name);
    EACH (condition, conditions)
        sql_run(context, "INSERT OR IGNORE INTO conditions VALUES (?, ?, ?, ?, ?, ?)", watcher.kind, watcher.name,
                condition->kind, condition->name, condition->state, met[condition - conditions.items]);
}

Watchers conditions_watchers(Context *context, const Run *run)
{
    Watchers watchers = {0};
    g_autoptr(Query) rows =
        sql(context, "SELECT DISTINCT kind, name FROM conditions WHERE watched_name = ? AND watched_kind IN (?, '')",
            run->name, run->kind);
    while (sql_next(rows))
        *list_add(context->arena, &watchers) = (Watcher){sql_text(rows, 0), sql_text(rows, 1)};
    return watchers;
}

bool conditions_meet(Context *context, Watcher watcher, const Run *run, RunState state, bool any)
{
    sql_run(context,
            "UPDATE conditions SET is_met = (state = ?) WHERE kind = ? AND name = ? AND watched_name = ? "
            "AND watched_kind IN (?, '')",
            state, watcher.kind, watcher.name, run->name, run->kind);
    if (!sql_number(context, "SELECT iif(?, max(is_met), min(is_met)) FROM conditions WHERE kind = ? AND name = ?", any,
                    watcher.kind, watcher.name))
        return false;
    sql_run(context, "UPDATE conditions SET is_met = 0 WHERE kind = ? AND name = ?", watcher.kind, watcher.name);
    return true;
}

int64_t unheeded_run_take(Context *context)
{
    int64_t run = sql_number(context, "SELECT run FROM unheeded_runs ORDER BY position LIMIT 1");
    sql_run(context, "DELETE FROM unheeded_runs WHERE run = ?", run);
    return run;
}

void waiting_run_add(Context *context, const WaitingRun *run)
{
    sql_run(context, "INSERT OR IGNORE INTO waiting_runs (kind, name, cause, request) VALUES (?, ?, ?, ifnull(?, x''))",
            run->kind, run->name, run->cause, run->request);
}

bool waiting_run_take(Context *context, int64_t id)
{
    return sql_run(context, "DELETE FROM waiting_runs WHERE id = ?", id) ||
           refuse(context, ERROR_CONFLICT, "the run is no longer waiting");
}
