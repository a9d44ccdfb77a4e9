/* Rows of `run_figures`, and of `run_tallies`, which a trigger writes. */
#include "catalog/runs/run_figures.h"

#include "catalog/internal.h"

void run_figures_add(Context *context, const Run *run)
{
    const RunFigures *figures = &run->figures;
    if (figures->is_idle)
        return;
    sql_run(context,
            "INSERT INTO run_figures SELECT kind, name, id, state, start_time, end_time, ?, ?, ?, ?, ? "
            "FROM runs JOIN definitions USING (kind, name) WHERE id = ?",
            figures->target, figures->rows_written.set ? figures->rows_written.value : -1, figures->peak_memory,
            figures->rules_passed, figures->rules_failed, run->id);
    sql_run(context,
            "DELETE FROM run_figures WHERE kind = ?1 AND name = ?2 AND run IN (SELECT run FROM run_figures WHERE "
            "kind = ?1 AND name = ?2 AND state = ?3 ORDER BY run DESC LIMIT -1 OFFSET ?4)",
            run->kind, run->name, run->state, FIGURES_KEPT);
}

static bool read_history(Context *context, const char *kind, const char *name, RunHistory *history)
{
    g_autoptr(Query) tallies =
        sql(context, "SELECT state, count, last_end_time FROM run_tallies WHERE kind = ? AND name = ?", kind, name);
    while (sql_next(tallies)) {
        int64_t state = CLAMP(sql_int(tallies, 0), 0, RUN_TIMED_OUT);
        history->ended[state].count = sql_int(tallies, 1);
        history->ended[state].last_end_time = sql_int(tallies, 2);
    }
    history->running_since = sql_number(context,
                                        "SELECT min(start_time) FROM runs INDEXED BY runs_going "
                                        "WHERE kind = ? AND name = ? AND end_time = 0 AND state <> ?",
                                        kind, name, RUN_WAITING);
    g_autoptr(Query) rows = sql(context,
                                "SELECT state, start_time, end_time, target, rows_written, peak_memory, rules_passed, "
                                "rules_failed FROM run_figures WHERE kind = ? AND name = ? ORDER BY run DESC",
                                kind, name);
    while (sql_next(rows))
        *list_add(context->arena, &history->runs) = (MeasuredRun){
            .state = (RunState)sql_int(rows, 0),
            .start_time = sql_int(rows, 1),
            .end_time = sql_int(rows, 2),
            .figures = {.target = sql_text(rows, 3),
                        .rows_written = {sql_int(rows, 4), sql_int(rows, 4) >= 0},
                        .peak_memory = sql_int(rows, 5),
                        .rules_passed = sql_int(rows, 6),
                        .rules_failed = sql_int(rows, 7)},
        };
    return true;
}

bool run_history_get(Context *context, const char *kind, const char *name, RunHistory *history)
{
    *history = (RunHistory){0};
    return READING(context, read_history(context, kind, name, history));
}
