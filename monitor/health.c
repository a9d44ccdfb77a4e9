/* Works out baselines from the figures of runs, and looks up the freshness of jobs' tables. */
#include "monitor/health.h"

#include "base/median.h"
#include "catalog/objects/tables.h"
#include "catalog/totals/overview.h"
#include "catalog/totals/sizes.h"
#include "crawler/crawlers.h"
#include "engine/stored.h"

#include <glib.h>
#include <stdlib.h>

typedef MaybeInt Measure(const MeasuredRun *run);

static MaybeInt milliseconds_of(const MeasuredRun *run)
{
    return (MaybeInt){run->end_time - run->start_time, run->state == RUN_SUCCEEDED};
}

static MaybeInt rows_of(const MeasuredRun *run)
{
    return run->figures.rows_written;
}

static MaybeInt memory_of(const MeasuredRun *run)
{
    return (MaybeInt){run->figures.peak_memory, run->figures.peak_memory > 0};
}

static Trend trend_of(const RunHistory *history, Measure *measure)
{
    Trend trend = {0};
    double earlier[FIGURES_KEPT - 1];
    size_t count = 0;
    EACH (run, history->runs) {
        MaybeInt value = measure(run);
        if (!trend.latest.set)
            trend.latest = value;
        else if (value.set && run->state == RUN_SUCCEEDED && count < G_N_ELEMENTS(earlier))
            earlier[count++] = (double)value.value;
    }
    if (count >= FEWEST_FOR_BASELINE)
        trend.usual = (MaybeInt){(int64_t)sort_for_median(earlier, count), true};
    return trend;
}

static bool add_table(Context *context, const char *text, Health *health)
{
    TableName name;
    Table *table;
    if (!table_name_parse(context->arena, text, &name, &(Error){0}))
        return true;
    if (!table_get(context, name.database, name.name, &table))
        return error_forgive_missing(context->error);
    Freshness *freshness = list_add(context->arena, &health->tables);
    freshness->table = text_concat(context->arena, table->database, ".", table->name);
    TroubledTables stale;
    if (!size_get(context, table->id, &(TableSize){0}, &freshness->last_data_time) ||
        !troubled_tables_list(context, TROUBLE_STALE, table->id, (Page){0}, &stale))
        return false;
    freshness->is_stale = stale.count > 0;
    return true;
}

static bool judge_job(Context *context, const Definition *definition, Health *health)
{
    StoredJob stored;
    if (!stored_job_of(context, definition, &stored))
        return false;
    const char *targets = stored.declared ? stored.declared->target->table : NULL;
    EACH (run, health->history.runs) {
        const RunFigures *figures = &run->figures;
        targets = targets ? targets : figures->target;
        /* A run that failed before its gate says nothing about quality. */
        if (!health->rules_failed.set &&
            (run->state == RUN_SUCCEEDED || figures->rules_passed + figures->rules_failed)) {
            health->rules_passed = (MaybeInt){figures->rules_passed, true};
            health->rules_failed = (MaybeInt){figures->rules_failed, true};
        }
    }
    g_auto(GStrv) names = g_strsplit(targets ? targets : "", ", ", -1); /* a script may write several */
    for (char **name = names; *name; name++)
        if (!add_table(context, *name, health))
            return false;
    return true;
}

static bool judge_crawler(Context *context, const Definition *definition, Health *health)
{
    Runs runs = {0};
    do {
        if (!runs_list(context, definition->kind, definition->name, runs.count ? runs.items->id : 0, 1, &runs))
            return false;
    } while (runs.count && runs.items->state != RUN_SUCCEEDED);
    CrawlSummary summary = {0};
    if (runs.count && !crawl_summary_of(context, runs.items, &summary))
        return false;
    health->drift = (MaybeInt){summary.drift, runs.count > 0};
    return true;
}

static bool judge(Context *context, const Definition *definition, Health *health)
{
    *health = (Health){.kind = definition->kind, .name = definition->name};
    RunHistory *history = &health->history;
    if (!run_history_get(context, definition->kind, definition->name, history))
        return false;
    health->is_failing = MAX(history->ended[RUN_FAILED].last_end_time, history->ended[RUN_TIMED_OUT].last_end_time) >
                         history->ended[RUN_SUCCEEDED].last_end_time;
    health->milliseconds = trend_of(history, milliseconds_of);
    health->rows = trend_of(history, rows_of);
    health->memory = trend_of(history, memory_of);
    if (text_equal(definition->kind, JOB_KIND))
        return judge_job(context, definition, health);
    return !text_equal(definition->kind, CRAWLER_KIND) || judge_crawler(context, definition, health);
}

static bool judge_kind(Context *context, const char *kind, Healths *healths)
{
    Definitions definitions;
    if (!definitions_list(context, kind, (Page){0}, &definitions))
        return false;
    EACH (definition, definitions)
        if (!judge(context, definition, list_add(context->arena, healths)))
            return false;
    return true;
}

bool health_list(Context *context, Healths *healths)
{
    *healths = (Healths){0};
    return READING(context, judge_kind(context, JOB_KIND, healths) && judge_kind(context, CRAWLER_KIND, healths) &&
                                judge_kind(context, COMPACTION_KIND, healths));
}
