/* The steps of each kind of plan, on Spark. */
#include "engine/spark/compute.h"

#include "catalog/runs/scheduler.h"
#include "engine/compute/output.h"
#include "engine/quality/quality.h"
#include "engine/spark/requests.h"
#include "engine/target.h"
#include "storage/folders.h"

#include <inttypes.h>

enum { INPUTS_PER_CHECK = 1024 };

#define REWRITE_KEY "__skep_rewrite"

struct SparkWork {
    Worker *worker;
    const Job *job;
    const JobTarget *rejects;
    Session session;
    Driver *driver;
    Staging stagings[2]; /* the target's, and that of its rejects */
};

SparkWork *spark_work_new(Worker *worker, const Job *job, const JobTarget *rejects)
{
    Context *context = worker->context;
    return arena_clone(context->arena,
                       (&(SparkWork){worker, job, rejects, .session = {context->arena, context->error}}));
}

static bool start(SparkWork *work, const Plan *plan)
{
    if (work->driver)
        return true;
    if (plan->limits)
        run_log(work->worker->active, "`limits` is for the embedded engine; Spark goes by --spark-conf");
    worker_phase(work->worker, "starting Spark");
    return driver_start(work->worker, work->job->name, &work->driver) &&
           spark_connect(&work->session, work->driver, work->worker->active, plan->arguments);
}

static bool write_files(SparkWork *work, const JobTarget *table, const PlanTarget *target, const char *query,
                        Output *output, const char **written)
{
    Context *context = work->worker->context;
    Staging *staging = &work->stagings[table == work->rejects];
    return (staging->place || target_open_staging(context, table, staging)) &&
           spark_write(&work->session, target, query,
                       text_concat(context->arena, staging->place, "spark", session_new_name(&work->session)), output,
                       written);
}

static bool open_sources(SparkWork *work, const Plan *plan, Manifest *manifest, Strings *rejected)
{
    Arena *arena = work->session.arena;
    LIST(Source) sources = {0};
    EACH (source, plan->sources)
        if (!source_init(list_add(arena, &sources), &work->session, source, NULL))
            return false;
    worker_phase(work->worker, "checking");
    EACH (source, sources) {
        const char *view;
        if (!spark_open_source(source, source->plan->name, &view))
            return false;
        source_report(source, manifest);
        if (view)
            *list_add(arena, rejected) = text_concat(arena, "SELECT * FROM ", view);
    }
    return true;
}

static bool preview(SparkWork *work, const Plan *plan, const char *shaped, Manifest *manifest)
{
    Arena *arena = work->session.arena;
    const Columns both[] = {manifest->output->columns, manifest->output->partition_keys};
    Strings texts = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++)
        EACH (column, both[i])
            *list_add(arena, &texts) =
                text_concat(arena, "coalesce(", spark_dialect.name(arena, column->name), "::STRING, 'NULL')");
    worker_phase(work->worker, "preview");
    manifest->rows_in = 0;
    manifest->casts = (CastCounts){0};
    return session_rows(&work->session,
                        arena_printf(arena, "SELECT %s FROM %s LIMIT %" PRId64, sql_join(arena, texts, ", "), shaped,
                                     plan->preview_rows),
                        &manifest->preview);
}

static bool write_rejects(SparkWork *work, Strings rejected, Manifest *manifest)
{
    Arena *arena = work->session.arena;
    const char *written;
    if (!rejected.count)
        return true;
    manifest->rejects = arena_clone(arena, &(Output){.columns = rejects_columns()});
    return write_files(work, work->rejects, &(PlanTarget){.file_size = DEFAULT_FILE_SIZE, .max_partitions = 1},
                       text_concat(arena, "(", sql_join(arena, rejected, " UNION ALL "), ")"), manifest->rejects,
                       &written);
}

static bool transform(SparkWork *work, const Plan *plan, Manifest *manifest)
{
    Session *session = &work->session;
    Output *output = manifest->output = arena_new(session->arena, Output);
    bool has_rules = !text_is_empty(plan->quality);
    ParsedRuleset ruleset;
    Strings rejected = {0};
    const char *subquery, *shaped, *written;
    if ((has_rules && !dqdl_parse(session->arena, plan->quality, &ruleset, session->error)) ||
        !open_sources(work, plan, manifest, &rejected) || !session_subquery(session, plan->sql, &subquery) ||
        !output_describe(session, plan->target, subquery, output, &shaped))
        return false;
    if (plan->kind == PLAN_PREVIEW)
        return preview(work, plan, shaped, manifest);
    worker_phase(work->worker, "transform");
    if (!write_files(work, work->job->target, plan->target, shaped, output, &written) ||
        !write_rejects(work, rejected, manifest))
        return false;
    worker_phase(work->worker, "quality");
    return output_check_key(session, plan->target, output, written) &&
           (!has_rules || quality_judge(session, &ruleset, written, plan->history, manifest));
}

/* All rewrites are one query: their old files and their fresh ones are two tables, partitioned by the rewrite. */
static bool open_rewrites(SparkWork *work, const Plan *plan, const Output *output, Source *old, Source *fresh)
{
    Arena *arena = work->session.arena;
    PlanSource *before = arena_new(arena, PlanSource);
    before->name = "target";
    before->table = table_in_scratch(arena, FORMAT_PARQUET, output->columns, output->partition_keys);
    PlanSource *after = arena_clone(arena, before);
    EACH (rewrite, plan->rewrites) {
        Strings values = {0};
        *list_add(arena, &values) = arena_printf(arena, "%td", rewrite - plan->rewrites.items);
        EACH (file, rewrite->files)
            *list_add(arena, &before->files) = (InputFile){.path = file->path, .values = values};
        EACH (path, rewrite->fresh)
            *list_add(arena, &after->files) = (InputFile){.path = *path, .values = values};
    }
    if (!source_init(old, &work->session, before, NULL) || !source_init(fresh, &work->session, after, NULL))
        return false;
    old->whole = fresh->whole = true;
    const char *none;
    return spark_open_source(old, "__skep_old", &none) && spark_open_source(fresh, "__skep_fresh", &none);
}

static bool merge(SparkWork *work, const Plan *plan, Manifest *manifest)
{
    static Column by_rewrite[] = {{.name = REWRITE_KEY, .type = "int"}};
    Arena *arena = work->session.arena;
    const Table *table = plan->target->table;
    Output *output = manifest->output =
        arena_clone(arena, (&(Output){.columns = table_columns(table), .partition_keys = {by_rewrite, 1, 0}}));
    const char *query = "(SELECT * FROM __skep_fresh UNION ALL SELECT * FROM __skep_old AS o LEFT ANTI JOIN "
                        "__skep_fresh AS f ON o." REWRITE_KEY " = f." REWRITE_KEY,
               *written;
    EACH (key, plan->target->key)
        if (columns_find(table->partition_keys, *key) < 0)
            query = text_concat(arena, query, " AND o.", spark_dialect.name(arena, *key), " <=> f.",
                                spark_dialect.name(arena, *key));
    Source old, fresh;
    worker_phase(work->worker, "rewrite");
    if (!open_rewrites(work, plan, output, &old, &fresh) ||
        !write_files(work, work->job->target, plan->target, text_concat(arena, query, ")"), output, &written))
        return false;
    int64_t rows = 0;
    EACH (file, output->files) {
        file->rewrite = g_ascii_strtoll(file->values.items[0], NULL, 10);
        rows += file->rows;
    }
    return (rows >= fresh.rows && rows <= fresh.rows + old.rows) ||
           fail(work->session.error, ERROR_INTERNAL, "%" PRId64 " rows went into a merge, but %" PRId64 " came out",
                old.rows + fresh.rows, rows);
}

/* Spark reads whatever a path holds by then. */
static bool check_unchanged(Storage *storage, InputFiles files, Error *error)
{
    bool ok = true;
    for (size_t done = 0; ok && done < files.count; done += INPUTS_PER_CHECK) {
        Arena arena = {0};
        size_t count = MIN(files.count - done, INPUTS_PER_CHECK);
        ObjectRead *reads = arena_array(&arena, ObjectRead, count);
        for (size_t i = 0; i < count; i++)
            reads[i] = (ObjectRead){files.items[done + i].path, files.items[done + i].etag, .length = 1};
        ok = objects_read(storage, &arena, reads, count, error);
        for (const ObjectRead *read = reads; ok && read < reads + count; read++)
            if (read->failure == ERROR_CONFLICT || read->failure == ERROR_NOT_FOUND)
                ok = fail(error, ERROR_CONFLICT, "'%s' changed while it was being read", read->path);
            else if (read->failure)
                ok = fail(error, read->failure, "%s", read->message);
        arena_release(&arena);
    }
    return ok;
}

static bool check_inputs(Storage *storage, const Plan *plan, Error *error)
{
    EACH (source, plan->sources)
        if (!check_unchanged(storage, source->files, error))
            return false;
    EACH (rewrite, plan->rewrites)
        if (!check_unchanged(storage, rewrite->files, error))
            return false;
    return true;
}

bool spark_compute(SparkWork *work, const Plan *plan, Manifest *manifest)
{
    Context *context = work->worker->context;
    *manifest = (Manifest){0};
    if (!start(work, plan))
        return false;
    bool ok = (plan->kind == PLAN_REWRITE ? merge : transform)(work, plan, manifest);
    /* The cluster is free for others while this run waits for its table. */
    if (!ok || plan->kind != PLAN_TRANSFORM || !plan->target->key.count)
        driver_dismiss(work->driver);
    Error problem = {0};
    if (!run_may_go_on(work->worker->active, context->error))
        return false;
    if (check_inputs(catalog_storage(context->catalog), plan, &problem))
        return ok;
    /* A changed file explains whatever else went wrong. */
    if (ok || problem.code == ERROR_CONFLICT)
        *context->error = problem;
    return false;
}

void spark_work_free(SparkWork *work)
{
    if (!work)
        return;
    Context *context = work->worker->context;
    Storage *storage = catalog_storage(context->catalog);
    if (work->driver)
        worker_phase(work->worker, "ending Spark");
    driver_free(work->driver);
    for (size_t i = 0; i < G_N_ELEMENTS(work->stagings); i++) {
        const char *place = work->stagings[i].place;
        Error problem = {0};
        /* This takes Hadoop's markers of folders too. */
        if (place && storage_permits(storage, place) && !folder_delete(storage, place, (Strings){0}, false, &problem))
            run_log(work->worker->active, "%s", problem.message);
        staging_close(context, &work->stagings[i]);
    }
}
