/* The records of runs, and the runs of compactions and rulesets. pipeline/job_runs.c has those of jobs. */
#include "pipeline/runs.h"

#include "catalog/objects/tables.h"
#include "catalog/runs/metric_history.h"
#include "engine/sources.h"

#include <glib.h>
#include <inttypes.h>

enum { MOST_EVALUATIONS_OF_A_TABLE = 32 };

/* clang-format off */
const Shape data_source_shape = STRUCT_SHAPE(DataSource,
    FIELD(DataSource, 1, table, &glue_table_shape, .json = "GlueTable", .flags = FIELD_REQUIRED));

const Shape other_sources_shape = MAP_SHAPE(OtherSource, alias, &string_shape, source, &data_source_shape);

static const Shape evaluation_shape = STRUCT_SHAPE(Evaluation,
    FIELD(Evaluation, 1, source, &data_source_shape),
    FIELD(Evaluation, 2, rulesets, &strings_shape),
    FIELD(Evaluation, 3, others, &other_sources_shape),
    FIELD(Evaluation, 4, role, &string_shape));

const Shape run_order_shape = STRUCT_SHAPE(RunOrder,
    FIELD(RunOrder, 1, arguments, &parameters_shape),
    FIELD(RunOrder, 2, timeout_minutes, &i64_shape),
    FIELD(RunOrder, 3, attempt, &i64_shape),
    FIELD(RunOrder, 4, previous_run, &i64_shape),
    FIELD(RunOrder, 5, trigger, &string_shape),
    FIELD(RunOrder, 6, compaction, &compaction_shape),
    FIELD(RunOrder, 7, evaluation, &evaluation_shape),
    FIELD(RunOrder, 20, worker_type, &string_shape),
    FIELD(RunOrder, 21, workers, &i64_shape),
    FIELD(RunOrder, 22, queuing, &maybe_bool_shape));

static const Shape outcome_shape = STRUCT_SHAPE(RunOutcome,
    FIELD(RunOutcome, 1, report, &run_report_shape),
    FIELD(RunOutcome, 2, rule_count, &i64_shape),
    FIELD(RunOutcome, 3, rule_counts, LIST_OF(&i64_shape)),
    FIELD(RunOutcome, 4, is_retried, &bool_shape));
/* clang-format on */

bool run_order_of(Context *context, const Run *run, RunOrder *order)
{
    return stored_decode(context, run->request, &run_order_shape, order);
}

bool run_outcome_of(Context *context, const Run *run, RunOutcome *outcome)
{
    return stored_decode(context, run->result.size ? run->result : run->summary, &outcome_shape, outcome);
}

static void log_report(ActiveRun *active, const RunReport *report)
{
    EACH (source, report->sources)
        run_log(active, "source %s: %" PRId64 " files, %" PRId64 " bytes", source->table, source->files, source->bytes);
    EACH (cast, report->casts)
        run_log(active, "%" PRId64 " values of %s.%s became NULL", cast->count, cast->source, cast->column);
    EACH (rule, report->rules)
        run_log(active, "%s %s: %s", rule->passed ? "PASS" : "FAIL", rule->rule, rule->message ? rule->message : "");
    if (report->empty)
        run_log(active, "there was nothing to do");
    else if (report->committed && !report->target)
        run_log(active, "committed the bookmarks");
    else if (report->committed)
        run_log(active, "committed %" PRId64 " rows in %" PRId64 " files to %s", report->rows_out, report->files_out,
                report->target);
}

static void note_figures(const RunReport *report, RunFigures *figures)
{
    /* A script commits even where its sources had nothing new. */
    figures->is_idle = report->empty || (report->committed && !report->bytes_in && !report->rows_out);
    figures->target = report->target;
    figures->rows_written = (MaybeInt){report->rows_out, report->committed && report->target};
    EACH (rule, report->rules)
        ++*(rule->passed ? &figures->rules_passed : &figures->rules_failed);
}

void run_record(Context *context, ActiveRun *active, Run *run, RunOutcome outcome)
{
    RunReport brief = *outcome.report;
    log_report(active, &brief);
    note_figures(&brief, &run->figures);
    outcome.rule_count = (int64_t)brief.rules.count;
    run->result = stored_encode(context, &outcome_shape, &outcome);
    brief.partitions = (Strings){0};
    brief.rules = (RuleResults){0};
    brief.metrics = (Metrics){0};
    brief.preview = (Rows){0};
    outcome.report = &brief;
    run->summary = stored_encode(context, &outcome_shape, &outcome);
}

static bool find_table(Context *context, const char *text, Table **table)
{
    TableName name;
    return table_name_parse(context->arena, text, &name, context->error) &&
           table_get(context, name.database, name.name, table);
}

static bool require_table(Context *context, const char *text)
{
    Table *table;
    return find_table(context, text, &table);
}

static bool start(Context *context, const char *kind, const char *table, const RunOrder *order, size_t most_at_once,
                  int64_t *run)
{
    RunRequest request = {.kind = kind,
                          .name = text_lower(context->arena, table),
                          .request = stored_encode(context, &run_order_shape, order),
                          .most_at_once = most_at_once,
                          .undefined = true};
    return require_table(context, table) && run_start(context, &request, run);
}

/* A run that can never succeed would ask for attention for ever. */
static bool require_compactable(Context *context, const char *name)
{
    Table *table;
    return find_table(context, name, &table) && table_require_format(table, true, context->error);
}

bool compaction_schedule(Context *context, const StoredCompaction *stored)
{
    return (require_compactable(context, stored->compaction.table) || error_forgive_missing(context->error)) &&
           stored_compaction_save(context, stored);
}

bool compaction_start(Context *context, Compaction *compaction, int64_t *run)
{
    if (compaction->file_size < 0)
        return fail(context->error, ERROR_INVALID_ARGUMENT, "the file size must not be negative");
    return require_compactable(context, compaction->table) &&
           start(context, compaction->dry_run ? DRY_RUN_KIND : COMPACTION_KIND, compaction->table,
                 &(RunOrder){.compaction = compaction}, 1, run);
}

static bool do_compaction(Context *context, ActiveRun *active, Run *run)
{
    RunOrder order;
    StoredCompaction stored;
    if (!run_order_of(context, run, &order) ||
        (!order.compaction && !stored_compaction_get(context, run->name, &stored)))
        return false;
    RunReport report = {0};
    bool ok = compaction_run(context, active, order.compaction ? order.compaction : &stored.compaction, &report);
    run_record(context, active, run, (RunOutcome){.report = &report});
    return ok;
}

static bool do_dry_run(Context *context, ActiveRun *active, Run *run)
{
    RunOrder order;
    return run_order_of(context, run, &order) &&
           (order.compaction ? do_compaction : job_runner.work)(context, active, run);
}

static const char *full_name(Arena *arena, const GlueTable *table)
{
    return text_concat(arena, table->database, ".", table->name);
}

bool evaluation_start(Context *context, Evaluation *evaluation, int64_t timeout_minutes, int64_t *run)
{
    Arena *arena = context->arena;
    EACH (name, evaluation->rulesets) {
        Ruleset ruleset;
        if (!ruleset_get(context, *name, &ruleset))
            return false;
        if (!evaluation->source && ruleset.table)
            evaluation->source = arena_clone(arena, &(DataSource){ruleset.table});
    }
    if (!evaluation->rulesets.count || !evaluation->source)
        return fail(context->error, ERROR_INVALID_ARGUMENT, "an evaluation needs a ruleset, and a table to judge");
    EACH (other, evaluation->others)
        if (!require_table(context, full_name(arena, other->source.table)))
            return false;
    return start(context, EVALUATION_KIND, full_name(arena, evaluation->source->table),
                 &(RunOrder){.evaluation = evaluation, .timeout_minutes = timeout_minutes}, MOST_EVALUATIONS_OF_A_TABLE,
                 run);
}

static JobSource source_of(Arena *arena, const char *name, const GlueTable *table)
{
    const char *first = parameters_get(table->options, "pushDownPredicate"),
               *second = parameters_get(table->options, "catalogPartitionPredicate");
    return (JobSource){.name = name,
                       .table = full_name(arena, table),
                       .where = text_is_empty(first)    ? second
                                : text_is_empty(second) ? first
                                                        : text_concat(arena, "(", first, ") AND (", second, ")")};
}

/* Adds one ruleset's findings to the outcome. */
static bool judge(Context *context, ActiveRun *active, const Run *run, const char *name, JobSources sources,
                  RunOutcome *outcome)
{
    MetricSeries series = {RULESET_KIND, name, run->name, &metrics_shape};
    MetricHistory history;
    Ruleset ruleset;
    RunReport report = {0};
    if (!ruleset_get(context, name, &ruleset) || !metric_history_get(context, &series, (AnyList *)&history) ||
        !ruleset_run(context, active, ruleset.rules, sources, history, &report) ||
        !metric_history_add(context, &series, run->id, &report.metrics))
        return false;
    RuleResults rules = outcome->report->rules;
    EACH (rule, report.rules)
        *list_add(context->arena, &rules) = *rule;
    *list_add(context->arena, &outcome->rule_counts) = (int64_t)report.rules.count;
    *outcome->report = report;
    outcome->report->rules = rules;
    return true;
}

static bool do_evaluation(Context *context, ActiveRun *active, Run *run)
{
    RunOrder order;
    if (!run_order_of(context, run, &order))
        return false;
    if (order.timeout_minutes > 0)
        run_set_timeout(active, order.timeout_minutes * 60);
    JobSources sources = {0};
    *list_add(context->arena, &sources) = source_of(context->arena, "primary", order.evaluation->source->table);
    EACH (other, order.evaluation->others)
        *list_add(context->arena, &sources) = source_of(context->arena, other->alias, other->source.table);
    RunOutcome outcome = {.report = arena_new(context->arena, RunReport)};
    bool ok = true;
    EACH (name, order.evaluation->rulesets)
        ok = ok && judge(context, active, run, *name, sources, &outcome);
    run_record(context, active, run, outcome);
    return ok;
}

const Runner dry_runner = {.kind = DRY_RUN_KIND, .work = do_dry_run, .timeout_seconds = DEFAULT_TIMEOUT_SECONDS};
const Runner compaction_runner = {
    .kind = COMPACTION_KIND, .work = do_compaction, .timeout_seconds = DEFAULT_TIMEOUT_SECONDS};
const Runner evaluation_runner = {
    .kind = EVALUATION_KIND, .work = do_evaluation, .timeout_seconds = DEFAULT_TIMEOUT_SECONDS};
