/* Works out baselines and freshness from the figures of runs. */
#include "monitor/health.h"

#include "base/cron.h"
#include "crawler/crawlers.h"
#include "engine/stored.h"

#include <glib.h>
#include <stdlib.h>

enum { HOUR = 3600 * 1000 };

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

static int compare_numbers(const void *first, const void *second)
{
    int64_t a = *(const int64_t *)first, b = *(const int64_t *)second;
    return (a > b) - (a < b);
}

static Trend trend_of(const RunHistory *history, Measure *measure)
{
    Trend trend = {0};
    int64_t earlier[FIGURES_KEPT - 1];
    size_t count = 0;
    EACH (run, history->runs) {
        MaybeInt value = measure(run);
        if (!trend.latest.set)
            trend.latest = value;
        else if (value.set && run->state == RUN_SUCCEEDED && count < G_N_ELEMENTS(earlier))
            earlier[count++] = value.value;
    }
    if (count >= FEWEST_FOR_BASELINE) {
        qsort(earlier, count, sizeof *earlier, compare_numbers);
        trend.usual = (MaybeInt){(earlier[(count - 1) / 2] + earlier[count / 2]) / 2, true};
    }
    return trend;
}

static int64_t last_write_time(const RunHistory *history)
{
    EACH (run, history->runs)
        if (run->has_written)
            return run->end_time;
    return 0;
}

int64_t health_stale_time(const Definition *job, const RunHistory *history)
{
    int64_t writes = 0, later = 0, longest_gap = 0;
    EACH (run, history->runs)
        if (run->has_written && writes++ < FIGURES_KEPT) {
            longest_gap = MAX(longest_gap, later - run->end_time);
            later = run->end_time;
        }
    int64_t since = writes ? last_write_time(history) : job->update_time * 1000;
    int64_t by_habit = since + MAX(2 * longest_gap, HOUR);
    if (!job->schedule)
        return writes >= FEWEST_FOR_BASELINE ? by_habit : 0;
    Cron cron;
    int64_t first = !job->paused && cron_parse(job->schedule, &cron, &(Error){0}) ? cron_next(&cron, since / 1000) : 0;
    int64_t second = first ? cron_next(&cron, first) : 0;
    return second ? MAX(by_habit, second * 1000) : 0;
}

static bool judge_job(Context *context, const Definition *definition, Health *health)
{
    StoredJob stored;
    if (!stored_job_of(context, definition, &stored))
        return false;
    if (stored.declared)
        health->table = text_lower(context->arena, stored.declared->target->table);
    EACH (run, health->history.runs) {
        const RunFigures *figures = &run->figures;
        health->table = health->table ? health->table : figures->target;
        /* A run that failed before its gate says nothing about quality. */
        if (!health->rules_failed.set &&
            (run->state == RUN_SUCCEEDED || figures->rules_passed + figures->rules_failed)) {
            health->rules_passed = (MaybeInt){figures->rules_passed, true};
            health->rules_failed = (MaybeInt){figures->rules_failed, true};
        }
    }
    health->last_write_time = last_write_time(&health->history);
    health->stale_time = health_stale_time(definition, &health->history);
    health->is_stale = health->stale_time && scheduler_now(context->catalog) > health->stale_time;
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
    return !text_equal(definition->kind, KIND_CRAWLER) || judge_crawler(context, definition, health);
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
    return READING(context, judge_kind(context, JOB_KIND, healths) && judge_kind(context, KIND_CRAWLER, healths) &&
                                judge_kind(context, COMPACTION_KIND, healths));
}
