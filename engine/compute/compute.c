/* The steps of each kind of plan. */
#include "engine/compute/compute.h"

#include "base/child.h"
#include "engine/compute/inputs.h"
#include "engine/compute/output.h"
#include "engine/quality/quality.h"
#include "schema/wire.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    Session session;
    const Plan *plan;
    Manifest *manifest;
    LIST(Source) sources;
    Rejects rejects;
    ParsedRuleset ruleset;
    int64_t phase_start;
} Work;

static bool end_phase(Work *work, const char *name)
{
    int64_t now = g_get_monotonic_time();
    *list_add(work->session.arena, &work->manifest->phases) = (Phase){name, (now - work->phase_start + 500) / 1000};
    work->phase_start = now;
    return true;
}

static bool add_source(Work *work, const PlanSource *plan)
{
    return source_init(list_add(work->session.arena, &work->sources), &work->session, plan, &work->rejects);
}

/* After the last source has been added. */
static bool start(Work *work)
{
    Strings local = {0};
    return inputs_fetch(&work->session, work->plan, work->sources.items, work->sources.count, &local) &&
           end_phase(work, "fetch") && session_open(&work->session, work->plan->limits, local);
}

static bool open_sources(Work *work)
{
    Session *session = &work->session;
    EACH (source, work->plan->sources)
        if (!add_source(work, source))
            return false;
    if (!start(work))
        return false;
    EACH (source, work->sources) {
        const char *relation;
        if (!(source->format.kind == FORMAT_PARQUET ? parquet_source_open : text_source_open)(source, &relation) ||
            !session_run(session, text_concat(session->arena, "CREATE VIEW ",
                                              sql_name(session->arena, source->plan->name), " AS FROM ", relation)))
            return false;
    }
    return end_phase(work, "open");
}

static bool count_sources(Work *work)
{
    EACH (source, work->sources) {
        if (source->text && !text_source_finish(source))
            return false;
        source_report(source, work->manifest);
    }
    return true;
}

static bool write_rejects(Work *work)
{
    if (!work->rejects.count)
        return true;
    Session *session = &work->session;
    Output *output = work->manifest->rejects = arena_new(session->arena, Output);
    output->columns = rejects_columns();
    PlanSource plan = {.name = "rejects",
                       .table = table_in_scratch(session->arena, FORMAT_JSON, output->columns, (Columns){0})};
    *list_add(session->arena, &plan.files) = (InputFile){.path = REJECTS_FILE, .size = ftello(work->rejects.file)};
    Source *source = arena_new(session->arena, Source);
    if (!source_init(source, session, arena_clone(session->arena, &plan), NULL))
        return false;
    *list_add(session->arena, &source->files) = REJECTS_FILE;
    const char *relation;
    return text_source_open(source, &relation) &&
           output_write(session, &(PlanTarget){.file_size = DEFAULT_FILE_SIZE}, relation, output);
}

static bool shape_output(Work *work, const char **shaped)
{
    const char *subquery;
    work->manifest->output = arena_new(work->session.arena, Output);
    return session_subquery(&work->session, work->plan->sql, &subquery) &&
           output_describe(&work->session, work->plan->target, subquery, work->manifest->output, shaped);
}

static bool has_rules(const Plan *plan)
{
    return !text_is_empty(plan->quality);
}

static bool check_output(Work *work)
{
    const Plan *plan = work->plan;
    const char *staged;
    if (!has_rules(plan) && !plan->target->key.count)
        return true;
    return output_open(&work->session, work->manifest->output, &staged) &&
           output_check_key(&work->session, plan->target, work->manifest->output, staged) &&
           (!has_rules(plan) || quality_judge(&work->session, &work->ruleset, staged, plan->history, work->manifest)) &&
           end_phase(work, "quality");
}

static bool transform(Work *work)
{
    const char *shaped;
    return open_sources(work) && shape_output(work, &shaped) &&
           output_write(&work->session, work->plan->target, shaped, work->manifest->output) && count_sources(work) &&
           write_rejects(work) && end_phase(work, "transform") && check_output(work);
}

static bool evaluate(Work *work)
{
    Session *session = &work->session;
    if (!work->plan->sources.count)
        return fail(session->error, ERROR_INVALID_ARGUMENT, "there is no table to judge");
    const char *first =
        text_concat(session->arena, "memory.main.", sql_name(session->arena, work->plan->sources.items[0].name));
    return open_sources(work) && quality_judge(session, &work->ruleset, first, work->plan->history, work->manifest) &&
           count_sources(work) && end_phase(work, "quality");
}

static bool preview(Work *work)
{
    const char *shaped;
    return open_sources(work) && shape_output(work, &shaped) &&
           session_rows(&work->session,
                        arena_printf(work->session.arena,
                                     "SELECT coalesce(COLUMNS(*)::VARCHAR, 'NULL') FROM %s LIMIT %" PRId64, shaped,
                                     work->plan->preview_rows),
                        &work->manifest->preview) &&
           end_phase(work, "preview");
}

/* The old files of each rewrite, and then its fresh ones, as sources without partition keys. */
static bool add_rewrite_sources(Work *work, const Rewrite *rewrite, Table *table)
{
    Arena *arena = work->session.arena;
    PlanSource *old = arena_clone(arena, (&(PlanSource){.name = "target", .table = table})),
               *fresh = arena_clone(arena, old);
    EACH (file, rewrite->files)
        *list_add(arena, &old->files) = (InputFile){.path = file->path, .etag = file->etag, .size = file->size};
    EACH (path, rewrite->fresh) {
        struct stat status;
        if (stat(*path, &status) != 0)
            return fail(work->session.error, ERROR_IO, "cannot read %s: %s", *path, g_strerror(errno));
        *list_add(arena, &fresh->files) = (InputFile){.path = *path, .size = status.st_size};
    }
    return add_source(work, old) && add_source(work, fresh);
}

static bool rewrite_partition(Work *work, size_t index)
{
    Session *session = &work->session;
    Arena *arena = session->arena;
    const PlanTarget *target = work->plan->target;
    Source *old = &work->sources.items[2 * index], *fresh = old + 1;
    const char *query, *newer;
    old->whole = fresh->whole = true;
    if (!parquet_source_open(old, &query) || !parquet_source_open(fresh, &newer))
        return false;
    Strings tests = {0};
    *list_add(arena, &tests) = "true";
    EACH (key, target->key)
        if (columns_find(target->table->partition_keys, *key) < 0)
            *list_add(arena, &tests) = text_concat(arena, "old.", sql_name(arena, *key), " IS NOT DISTINCT FROM fresh.",
                                                   sql_name(arena, *key));
    if (target->key.count)
        query = text_concat(arena, "(FROM ", newer, " UNION ALL FROM ", query, " AS old ANTI JOIN ", newer,
                            " AS fresh ON ", sql_join(arena, tests, " AND "), ")");
    Output part = {0};
    if (!output_write(session, target, query, &part))
        return false;
    int64_t rows = 0;
    EACH (file, part.files) {
        file->rewrite = (int64_t)index;
        rows += file->rows;
        *list_add(arena, &work->manifest->output->files) = *file;
    }
    work->manifest->rows_in += old->rows;
    return (target->key.count ? rows >= fresh->rows && rows <= fresh->rows + old->rows : rows == old->rows) ||
           fail(session->error, ERROR_INTERNAL, "%" PRId64 " rows went into a rewrite, but %" PRId64 " came out",
                old->rows + fresh->rows, rows);
}

static bool rewrite(Work *work)
{
    const Table *table = work->plan->target->table;
    Output *output = work->manifest->output = arena_new(work->session.arena, Output);
    *output = (Output){.columns = table_columns(table), .partition_keys = table->partition_keys};
    Table *bare = table_in_scratch(work->session.arena, FORMAT_PARQUET, output->columns, (Columns){0});
    bare->database = table->database;
    bare->name = table->name;
    EACH (each, work->plan->rewrites)
        if (!add_rewrite_sources(work, each, bare))
            return false;
    bool ok = start(work);
    for (size_t i = 0; ok && i < work->plan->rewrites.count; i++)
        ok = rewrite_partition(work, i);
    return ok && end_phase(work, "rewrite");
}

static void make_paths_absolute(Arena *arena, const char *scratch, Output *output)
{
    if (!output)
        return;
    EACH (file, output->files)
        file->file = text_concat(arena, scratch, "/", file->file);
}

/* DuckDB knows a Parquet file by its name in scratch. */
static void name_file_in_error(const Work *work, Error *error)
{
    EACH (source, work->sources)
        for (size_t i = 0; source->format.kind == FORMAT_PARQUET && i < source->files.count; i++) {
            const char *path = source->plan->files.items[i].path;
            if (!strstr(error->message, source->files.items[i]))
                continue;
            if (strstr(error->message, "too small to be a Parquet") || strstr(error->message, "No magic bytes"))
                g_snprintf(
                    error->message, sizeof error->message,
                    "%s is not a whole Parquet file. If it is no part of the table, move it or start its name with _",
                    path);
            else
                error_prefix(error, "%s: ", path);
            return;
        }
}

/* People write a source's table, as they would in Trino. */
static void name_sources_in_error(const Work *work, Error *error)
{
    const char *names = "";
    if (!text_starts_with(error->message, "Catalog Error: Table with name"))
        return;
    EACH (source, work->plan->sources)
        names = text_concat(work->session.arena, names, *names ? ", " : "", source->name);
    error_prefix(error, "the SQL can read only the job's sources, by their names there (%.200s). ", names);
}

/* A crawl makes a string of a column whose numbers no engine parses, and DuckDB speaks only of VARCHAR. */
static void explain_text_as_number(Error *error)
{
    if (g_regex_match_simple("^Conversion Error: Could not convert string ['\"]-?[0-9.]+,[0-9.,]+['\"]", error->message,
                             0, 0))
        error_prefix(error, "a number has a comma. Before the cast, use replace(replace(x, '.', ''), ',', '.') if that "
                            "marks decimals, or replace(x, ',', '') if it marks thousands. ");
    else if (g_regex_match_simple("^Binder Error: (No function matches .* '(sum|avg|round|abs|[-+*/])\\([^)]*VARCHAR|"
                                  "Cannot compare values of type VARCHAR and (type )?(INTEGER|DECIMAL|BIGINT|DOUBLE))",
                                  error->message, 0, 0))
        error_prefix(error, "the SQL uses a string as a number: cast it. If it has decimal commas, write "
                            "CAST(replace(replace(x, '.', ''), ',', '.') AS DOUBLE). ");
}

bool compute(Arena *arena, const Plan *plan, Manifest *manifest, Error *error)
{
    Work *work = arena_new(arena, Work);
    *work = (Work){{arena, error, .arguments = plan->arguments}, plan, manifest, .phase_start = g_get_monotonic_time()};
    if ((has_rules(plan) && !dqdl_parse(arena, plan->quality, &work->ruleset, error)) || !duck_load(error))
        return false;
    if (!plan->scratch || chdir(plan->scratch) != 0)
        return fail(error, ERROR_IO, "cannot enter the scratch folder: %s", g_strerror(errno));
    bool ok = plan->kind == PLAN_TRANSFORM ? transform(work)
              : plan->kind == PLAN_PREVIEW ? preview(work)
              : plan->kind == PLAN_REWRITE ? rewrite(work)
                                           : evaluate(work);
    if (!ok) {
        name_file_in_error(work, error);
        name_sources_in_error(work, error);
        explain_text_as_number(error);
    }
    make_paths_absolute(arena, plan->scratch, manifest->output);
    make_paths_absolute(arena, plan->scratch, manifest->rejects);
    return ok;
}

int compute_main(void)
{
    Arena arena = {0};
    Error error = {0};
    Buffer input = {0}, output = {0};
    Plan plan = {0};
    Manifest manifest = {0};
    bool ok = child_read_input(&input, &error) &&
              wire_decode(&arena, buffer_bytes(&input), &plan_shape, &plan, WIRE_STORED, &error) &&
              compute(&arena, &plan, &manifest, &error);
    if (ok)
        wire_encode(&output, &manifest_shape, &manifest, WIRE_STORED);
    if (ok && child_write_output(buffer_bytes(&output), &error))
        return EXIT_SUCCESS;
    fprintf(stderr, "%s\n", g_strdelimit(error.message, "\r\n", ' '));
    return EXIT_FAILURE;
}
