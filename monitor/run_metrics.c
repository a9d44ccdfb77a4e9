/* Turns monitor/health.h into metrics. Their labels are `kind` and `name`, because Prometheus keeps `job` for itself.
 */
#include "monitor/run_metrics.h"

#include "base/metrics.h"
#include "catalog/runs/scheduler.h"
#include "monitor/health.h"

#include <glib.h>

#define OF(health) "kind", (health)->kind, "name", (health)->name

/* Those that are a MaybeInt in Health. */
static const struct {
    const char *name;
    size_t offset;
    double divisor;
    const char *help;
} figures[] = {
    {"skep_run_duration_seconds", offsetof(Health, milliseconds.latest), 1000, "Of the latest success that had work."},
    {"skep_run_usual_duration_seconds", offsetof(Health, milliseconds.usual), 1000, "The median of earlier successes."},
    {"skep_run_rows", offsetof(Health, rows.latest), 1, "Rows that the latest commit wrote."},
    {"skep_run_usual_rows", offsetof(Health, rows.usual), 1, "The median of earlier successes."},
    {"skep_run_memory_bytes", offsetof(Health, memory.latest), 1, "Peak memory of the latest run's child process."},
    {"skep_run_usual_memory_bytes", offsetof(Health, memory.usual), 1, "The median of earlier successes."},
    {"skep_quality_rules_passed", offsetof(Health, rules_passed), 1, "Rules that passed at the job's latest gate."},
    {"skep_quality_rules_failed", offsetof(Health, rules_failed), 1, "Rules that failed at the job's latest gate."},
    {"skep_drift_findings", offsetof(Health, drift), 1, "Drift that the latest successful crawl reported."},
};

static void write_figures(Healths healths, Buffer *out)
{
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
        metric_begin(out, figures[i].name, "gauge", figures[i].help);
        EACH (health, healths) {
            const MaybeInt *figure = (const MaybeInt *)((const char *)health + figures[i].offset);
            if (figure->set)
                metric_sample(out, figures[i].name, LABELS(OF(health)), (double)figure->value / figures[i].divisor);
        }
    }
}

static void write_states(Healths healths, int64_t now, Buffer *out)
{
    metric_begin(out, "skep_runs_total", "counter", "Runs that have ended, by how.");
    EACH (health, healths)
        for (RunState state = RUN_SUCCEEDED; state <= RUN_TIMED_OUT; state++)
            metric_sample(out, "skep_runs_total", LABELS(OF(health), "state", run_state_name(state)),
                          (double)health->history.ended[state].count);
    metric_begin(out, "skep_run_failing", "gauge", "1 if a run has failed or timed out since the last success.");
    EACH (health, healths)
        metric_sample(out, "skep_run_failing", LABELS(OF(health)), health->is_failing);
    metric_begin(out, "skep_run_running_seconds", "gauge", "Age of the oldest run that is going.");
    EACH (health, healths)
        if (health->history.running_since)
            metric_sample(out, "skep_run_running_seconds", LABELS(OF(health)),
                          (double)(now - health->history.running_since) / 1000);
    metric_begin(out, "skep_run_last_success_timestamp_seconds", "gauge", "When the latest success ended.");
    EACH (health, healths)
        if (health->history.ended[RUN_SUCCEEDED].count)
            metric_sample(out, "skep_run_last_success_timestamp_seconds", LABELS(OF(health)),
                          (double)health->history.ended[RUN_SUCCEEDED].last_end_time / 1000);
}

static void write_freshness(Healths healths, Buffer *out)
{
    metric_begin(out, "skep_table_last_data_timestamp_seconds", "gauge", "When data last arrived in a job's table.");
    EACH (health, healths)
        EACH (table, health->tables)
            if (table->last_data_time)
                metric_sample(out, "skep_table_last_data_timestamp_seconds", LABELS(OF(health), "table", table->table),
                              (double)table->last_data_time);
    metric_begin(out, "skep_table_stale", "gauge", "1 if a job's table has gone too long without new data.");
    EACH (health, healths)
        EACH (table, health->tables)
            metric_sample(out, "skep_table_stale", LABELS(OF(health), "table", table->table), table->is_stale);
}

bool collect_runs(Context *context, Buffer *out)
{
    Healths healths;
    if (!health_list(context, &healths))
        return false;
    write_states(healths, scheduler_now(context->catalog), out);
    write_figures(healths, out);
    write_freshness(healths, out);
    return true;
}
