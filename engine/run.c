/* One run of a job or a ruleset: select, compute, judge, stage, commit, publish. catalog/commit/commit.h says why that
 * order is safe. A run that another writer gets in the way of, before its commit, starts over. */
#include "engine/run.h"

#include "catalog/commit/kept_output.h"
#include "catalog/runs/scheduler.h"
#include "engine/delivery.h"
#include "engine/quality/dqdl.h"
#include "engine/sources.h"
#include "engine/spark/compute.h"
#include "engine/spark/submit.h"
#include "engine/target.h"

enum { PREVIEW_ROWS = 20 };

typedef struct {
    Worker *worker;
    const Job *job;
    const JobRunOptions *options;
    JobTarget rejects; /* without a table if no source quarantines */
    SparkWork *spark;  /* NULL for the embedded engine */
    Hold *hold;
    Selection selection;
    PlanTarget target;
    Manifest manifest;
} Attempt;

/* The files of one change. */
typedef LIST(OutputFiles) FilesByChange;

static void report_selection(Arena *arena, const Selection *selection, RunReport *report)
{
    EACH (source, selection->reports) {
        *list_add(arena, &report->sources) = *source;
        report->bytes_in += source->bytes;
    }
}

static void report_manifest(const Manifest *manifest, RunReport *report)
{
    report->rows_in = (MaybeInt)SOME(manifest->rows_in);
    report->casts = manifest->casts;
    report->rules = manifest->rules;
    report->metrics = manifest->metrics;
}

static bool advances(const JobRunOptions *options)
{
    return options->bookmark == BOOKMARK_ENABLE && !options->dry_run;
}

static bool hold_target(Attempt *attempt, const JobTarget *target)
{
    Context *context = attempt->worker->context;
    TableName name;
    if (!table_name_parse(context->arena, target->table, &name, context->error))
        return false;
    *list_add(context->arena, &attempt->hold->writes) = hold_key(context->arena, name.database, name.name);
    return commit_catch_up(context, name.database, name.name, *attempt->hold);
}

static bool hold_tables(Attempt *attempt)
{
    const Job *job = attempt->job;
    Context *context = attempt->worker->context;
    EACH (source, job->sources) {
        if (job_source_has_bookmark(job, source) && advances(attempt->options))
            attempt->hold->bookmark = job->name;
        EACH (resolution, source->resolve)
            if (resolution->action.value == RESOLVE_QUARANTINE)
                attempt->rejects.table = job_rejects_table(context->arena, job);
    }
    return (attempt->options->dry_run || (hold_target(attempt, job->target) &&
                                          (!attempt->rejects.table || hold_target(attempt, &attempt->rejects)))) &&
           sources_hold(context, job->sources, attempt->hold);
}

static bool require_no_kept_rows(const Attempt *attempt, const JobTarget *target)
{
    Context *context = attempt->worker->context;
    const char *place;
    return !attempt->hold->bookmark ||
           (target_place(context, target, &place) &&
            kept_output_require_cleared(context, attempt->job->name, attempt->options->id, place));
}

static bool select_input(Attempt *attempt)
{
    Context *context = attempt->worker->context;
    const JobRunOptions *options = attempt->options;
    SourceRequest request = {.job = attempt->job,
                             .sources = attempt->job->sources,
                             .arguments = options->arguments,
                             .dry_run = options->dry_run,
                             .active = attempt->worker->active};
    if (!sources_choose_take(context, options, &request))
        return false;
    bool ok = sources_select(context, &request, &attempt->selection);
    report_selection(context->arena, &attempt->selection, attempt->worker->report);
    attempt->selection.step.run = options->id;
    if (!advances(options))
        attempt->selection.step.sources.count = 0;
    return ok;
}

static bool carry_out(const Attempt *attempt, Plan *plan, Manifest *manifest)
{
    return attempt->spark ? spark_compute(attempt->spark, plan, manifest)
                          : worker_compute(attempt->worker, plan, manifest);
}

static bool compute(Attempt *attempt)
{
    const Job *job = attempt->job;
    const JobTarget *target = job->target;
    attempt->target.partition_by = target->partition_by;
    attempt->target.key = target->key;
    attempt->target.file_size = target->file_size ? target->file_size : DEFAULT_FILE_SIZE;
    attempt->target.max_partitions = target->max_partitions ? target->max_partitions : DEFAULT_MAX_PARTITIONS;
    attempt->target.needs_file = job_mode(job) == MODE_REPLACE_PARTITIONS && !target->partition_by.count;
    Plan plan = {.kind = attempt->options->dry_run ? PLAN_PREVIEW : PLAN_TRANSFORM,
                 .limits = job->limits,
                 .sources = attempt->selection.plans,
                 .sql = job->sql,
                 .arguments = attempt->options->arguments,
                 .quality = job->quality,
                 .history = attempt->options->history,
                 .target = &attempt->target,
                 .preview_rows = PREVIEW_ROWS};
    if (!carry_out(attempt, &plan, &attempt->manifest))
        return false;
    report_manifest(&attempt->manifest, attempt->worker->report);
    return true;
}

/* A dry run judges no rows, but it can tell that a rule will fail whatever they are. */
static bool require_rules_columns(Context *context, const char *quality, Columns columns)
{
    ParsedRuleset ruleset = {0};
    if (!text_is_empty(quality) && !dqdl_parse(context->arena, quality, &ruleset, context->error))
        return false;
    EACH (rule, ruleset.rules)
        EACH (name, rule->columns)
            if (columns_find(columns, text_lower(context->arena, *name)) < 0)
                return fail(context->error, ERROR_INVALID_OBJECT,
                            "the rule %s names '%s', but the SQL returns no such column", rule->text, *name);
    return true;
}

static bool preview(const Attempt *attempt)
{
    Context *context = attempt->worker->context;
    RunReport *report = attempt->worker->report;
    const Output *output = attempt->manifest.output;
    EACH (column, output->columns)
        *list_add(context->arena, &report->columns) = *column;
    EACH (column, output->partition_keys)
        *list_add(context->arena, &report->columns) = *column;
    report->preview = attempt->manifest.preview;
    return target_fit(context, attempt->job->name, attempt->job->target, attempt->target.table, output,
                      &(TableCommit){0}) &&
           require_rules_columns(context, attempt->job->quality, report->columns);
}

static bool pass_gates(const Attempt *attempt)
{
    Context *context = attempt->worker->context;
    const char *failures = "";
    EACH (rule, attempt->manifest.rules)
        if (!rule->passed)
            failures = text_concat(context->arena, failures, *failures ? "; " : "", rule->rule, " (",
                                   rule->message ? rule->message : "failed", ")");
    return !*failures ||
           fail(context->error, ERROR_REFUSED, "quality rules failed, so nothing was published: %s", failures);
}

static bool group_files(Context *context, const Output *output, TableCommit *commit, FilesByChange *groups)
{
    Arena *arena = context->arena;
    const Table *table = commit->table;
    g_autoptr(GHashTable) positions = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (file, output->files) {
        if (file->values.count != table->partition_keys.count)
            return fail(context->error, ERROR_INTERNAL, "the child process wrote a file that has no partition");
        size_t position;
        if (!target_change_for(context, commit, positions, file->values, &position))
            return false;
        if (position == groups->count)
            list_add(arena, groups);
        *list_add(arena, &groups->items[position]) = *file;
    }
    return true;
}

/* The table is read again, now that no other run can change it. */
static bool plan_delivery(const Attempt *attempt, const JobTarget *target, const Output *output, Delivery *delivery,
                          FilesByChange *groups)
{
    Context *context = delivery->context;
    TableName name;
    Table *stored;
    if (!table_name_parse(context->arena, target->table, &name, context->error) ||
        !commit_publish(context, name.database, name.name) || !target_get(context, target, &stored) ||
        !target_fit(context, attempt->job->name, target, stored, output, &delivery->commit))
        return false;
    EACH (column, delivery->commit.table->descriptor->columns)
        if (columns_find(output->columns, column->name) < 0)
            run_log(attempt->worker->active, "the job does not give column '%s', which is NULL in its rows",
                    column->name);
    return READING(context, group_files(context, output, &delivery->commit, groups));
}

/* Files can go straight to a folder that has none, if they appear there together: at once, or with their partition. */
static bool choose_replacements(Delivery *delivery, FilesByChange groups)
{
    Slots listed;
    if (!delivery_list(delivery, &listed))
        return false;
    for (size_t i = 0; i < listed.count; i++) {
        SlotChange *change = &delivery->commit.changes.items[i];
        change->slot = listed.items[i];
        bool is_visible = change->slot.partition || !*change->slot.name;
        change->replaces = change->slot.files.count > 0 || (is_visible && groups.items[i].count > 1);
    }
    return true;
}

static bool merge(Attempt *attempt, const TableCommit *commit, FilesByChange groups)
{
    Context *context = attempt->worker->context;
    Plan plan = {.kind = PLAN_REWRITE, .limits = attempt->job->limits, .target = &attempt->target};
    LIST(size_t) owners = {0};
    attempt->target.table = commit->table;
    for (size_t i = 0; i < groups.count; i++) {
        const Slot *slot = &commit->changes.items[i].slot;
        Rewrite rewrite = {0};
        EACH (file, slot->files)
            if (file->size > 0)
                *list_add(context->arena, &rewrite.files) = slot_input(context->arena, slot, file);
        if (!rewrite.files.count)
            continue;
        EACH (file, groups.items[i])
            *list_add(context->arena, &rewrite.fresh) = file->file;
        groups.items[i] = (OutputFiles){0};
        *list_add(context->arena, &plan.rewrites) = rewrite;
        *list_add(context->arena, &owners) = i;
    }
    Manifest merged = {0};
    if (!owners.count || !carry_out(attempt, &plan, &merged))
        return !owners.count;
    EACH (file, merged.output->files)
        if ((size_t)file->rewrite < owners.count)
            *list_add(context->arena, &groups.items[owners.items[file->rewrite]]) = *file;
    EACH (owner, owners)
        if (!groups.items[*owner].count)
            return fail(context->error, ERROR_INTERNAL, "the child process merged a partition into nothing");
    return true;
}

/* A job that reads its own target must replace what it read, and no more. */
static bool check_own_reads(const Attempt *attempt, const Table *table, const Slot *now)
{
    Context *context = attempt->worker->context;
    Slot with_rows = {.place = now->place};
    EACH (file, now->files)
        if (file->size > 0)
            *list_add(context->arena, &with_rows.files) = *file;
    EACH (listing, attempt->selection.listings)
        if (listing->table->id == table->id)
            EACH (read, listing->slots)
                if (text_equal(read->name, now->name) &&
                    !slot_require_unchanged(context, &with_rows, read->files, true))
                    return false;
    return true;
}

static bool check_replacements(const Attempt *attempt, const Delivery *delivery)
{
    Slots now;
    if (!delivery_list(delivery, &now))
        return false;
    for (size_t i = 0; i < now.count; i++)
        if (!slot_require_unchanged(delivery->context, &now.items[i], delivery->commit.changes.items[i].slot.files,
                                    job_mode(attempt->job) == MODE_MERGE) ||
            !check_own_reads(attempt, delivery->commit.table, &now.items[i]))
            return false;
    return true;
}

static bool stage(const Attempt *attempt, Delivery *delivery, FilesByChange groups, RunReport *report)
{
    worker_phase(attempt->worker, "staging");
    if (!delivery_open(delivery))
        return false;
    for (size_t i = 0; i < groups.count; i++)
        EACH (file, groups.items[i])
            delivery_add(delivery, &delivery->commit.changes.items[i], file, report);
    return delivery_upload(delivery, attempt->worker->active);
}

static int64_t rows_of(const Output *output)
{
    int64_t rows = 0;
    if (output)
        EACH (file, output->files)
            rows += file->rows;
    return rows;
}

static bool commit_and_publish(const Attempt *attempt, TableCommit *commits, size_t count)
{
    Context *context = attempt->worker->context;
    RunReport *report = attempt->worker->report;
    worker_phase(attempt->worker, "committing");
    if (!commit_tables(context, commits, count, &attempt->selection.step))
        return false;
    report->committed = true;
    report->rows_out = rows_of(attempt->manifest.output);
    report->rows_rejected = rows_of(attempt->manifest.rejects);
    EACH (change, commits->changes)
        if (*change->slot.name)
            *list_add(context->arena, &report->partitions) = change->slot.name;
    strings_sort_unique(&report->partitions);
    for (size_t i = 0; i < count; i++)
        if (!commit_publish(context, commits[i].table->database, commits[i].table->name))
            return false;
    return true;
}

static bool deliver(Attempt *attempt)
{
    Context *context = attempt->worker->context;
    const Manifest *manifest = &attempt->manifest;
    WriteMode mode = job_mode(attempt->job);
    bool has_rejects = attempt->rejects.table && rows_of(manifest->rejects) > 0;
    g_auto(Delivery) output = {.context = context}, rejects = {.context = context};
    FilesByChange files = {0}, rejected = {0};
    RunReport written = {0};
    worker_phase(attempt->worker, "waiting");
    if (!hold_write(context, attempt->hold))
        return false;
    worker_phase(attempt->worker, "staging");
    if (!plan_delivery(attempt, attempt->job->target, manifest->output, &output, &files) ||
        (has_rejects && !plan_delivery(attempt, &attempt->rejects, manifest->rejects, &rejects, &rejected)) ||
        (mode != MODE_APPEND && !choose_replacements(&output, files)) ||
        (mode == MODE_MERGE && !merge(attempt, &output.commit, files)) || !stage(attempt, &output, files, &written) ||
        (has_rejects && !stage(attempt, &rejects, rejected, NULL)) ||
        !sources_check_unchanged(context, &attempt->selection) ||
        (mode != MODE_APPEND && !check_replacements(attempt, &output)))
        return false;
    bool ok = commit_and_publish(attempt, (TableCommit[]){output.commit, rejects.commit}, 1 + has_rejects);
    if (attempt->worker->report->committed) {
        attempt->worker->report->files_out = written.files_out;
        attempt->worker->report->bytes_out = written.bytes_out;
    }
    return ok;
}

static bool run_once(Context *context, ActiveRun *active, const Job *job, const JobRunOptions *options,
                     RunReport *report)
{
    g_auto(Worker) worker = {.context = context, .active = active, .report = report};
    g_auto(Hold) hold = {.may_wait = worker_may_wait, .data = active};
    Attempt attempt = {.worker = &worker, .job = job, .options = options, .hold = &hold};
    g_autoptr(SparkWork) spark = job_is_on_spark(job) ? spark_work_new(&worker, job, &attempt.rejects) : NULL;
    attempt.spark = spark;
    *report = (RunReport){.target = text_lower(context->arena, job->target->table), .rows_in = SOME(0)};
    worker_phase(&worker, "waiting");
    if (!hold_tables(&attempt))
        return false;
    worker_phase(&worker, "listing");
    if (!target_get(context, job->target, &attempt.target.table) ||
        (job_mode(job) == MODE_APPEND && !require_no_kept_rows(&attempt, job->target)) ||
        (attempt.rejects.table && !require_no_kept_rows(&attempt, &attempt.rejects)) || !select_input(&attempt))
        return false;
    report->empty = attempt.selection.is_empty;
    if (options->dry_run)
        return compute(&attempt) && preview(&attempt);
    /* Its bookmarks move only past rewritten files that the job ignores. */
    if (report->empty)
        return bookmarks_advance(context, &attempt.selection.step);
    return compute(&attempt) && pass_gates(&attempt) && deliver(&attempt);
}

bool job_run(Context *context, ActiveRun *active, const Job *job, const JobRunOptions *options, RunReport *report)
{
    *report = (RunReport){0};
    if (!job_check(context->arena, job, context->error) ||
        (job_is_on_spark(job) && !spark_require(context->catalog, job->name, context->error)))
        return false;
    for (int redos = 0; !run_once(context, active, job, options, report); redos++) {
        if (context->error->code != ERROR_CONFLICT || report->committed || redos == MOST_REDOS)
            return false;
        run_log(active, "starting over: %s", context->error->message);
        error_clear(context->error);
    }
    return true;
}

bool ruleset_run(Context *context, ActiveRun *active, const char *rules, JobSources sources, MetricHistory history,
                 RunReport *report)
{
    g_auto(Worker) worker = {.context = context, .active = active, .report = report};
    g_auto(Hold) hold = {.may_wait = worker_may_wait, .data = active};
    Selection selection = {0};
    Manifest manifest;
    *report = (RunReport){0};
    worker_phase(&worker, "listing");
    bool ok =
        sources_hold(context, sources, &hold) &&
        sources_select(context, &(SourceRequest){.sources = sources, .take = TAKE_ALL, .active = active}, &selection);
    report_selection(context->arena, &selection, report);
    Plan plan = {.kind = PLAN_EVALUATE, .sources = selection.plans, .quality = rules, .history = history};
    if (!ok || !worker_compute(&worker, &plan, &manifest))
        return false;
    report_manifest(&manifest, report);
    return true;
}
