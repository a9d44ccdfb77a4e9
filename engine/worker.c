/* Runs a plan in a child process, and keeps the run's scratch folder and its clock. */
#include "engine/worker.h"

#include "base/child.h"
#include "base/log.h"
#include "catalog/runs/scheduler.h"
#include "schema/wire.h"
#include "storage/folders.h"

#include <errno.h>

static const char *scratch_root(Arena *arena, const Catalog *catalog)
{
    return place_of(arena, location_join(arena, catalog_data_folder(catalog), SCRATCH_FOLDER));
}

/* The catalog's own Storage keeps out of the data folder. */
static void delete_scratch(const char *root, const char *place)
{
    Error error = {0};
    Storage *storage = storage_new((Strings){.items = &root, .count = 1}, NULL);
    if (!folder_delete(storage, place, (Strings){0}, text_equal(root, place), &error))
        log_warning("%s", error.message);
    storage_free(storage);
}

void workers_clear_scratch(const Catalog *catalog)
{
    Arena arena = {0};
    const char *root = scratch_root(&arena, catalog);
    delete_scratch(root, root);
    arena_release(&arena);
}

void worker_close(Worker *worker)
{
    worker_phase(worker, NULL);
    if (worker->scratch)
        delete_scratch(scratch_root(worker->context->arena, worker->context->catalog), worker->scratch);
    worker->scratch = NULL;
}

static void add_time(const Worker *worker, const char *name, int64_t milliseconds)
{
    Arena *arena = worker->context->arena;
    EACH (phase, worker->report->phases)
        if (text_equal(phase->name, name)) {
            phase->milliseconds += milliseconds;
            return;
        }
    *list_add(arena, &worker->report->phases) = (Phase){name, milliseconds};
}

void worker_phase(Worker *worker, const char *name)
{
    int64_t now = g_get_monotonic_time();
    if (worker->phase)
        add_time(worker, worker->phase, (now - worker->phase_start) / G_TIME_SPAN_MILLISECOND);
    worker->phase = name;
    worker->phase_start = now;
    if (name)
        run_set_progress(worker->active, name);
}

bool worker_may_wait(void *active, Error *error)
{
    run_set_progress(active, "waiting for another run to leave a table");
    return run_may_go_on(active, error);
}

static void add_roots(Arena *arena, Strings *roots, const Table *table, InputFiles files)
{
    const char *root = place_of(arena, table_location(table));
    if (root)
        *list_add(arena, roots) = root;
    EACH (file, files)
        if (!root || !place_holds(root, file->path))
            root = *list_add(arena, roots) =
                arena_strndup(arena, file->path, (size_t)(strrchr(file->path, '/') - file->path) + 1);
}

bool worker_make_folder(Worker *worker, const char **folder)
{
    Context *context = worker->context;
    g_autofree char *name = g_uuid_string_random();
    if (!worker->scratch)
        worker->scratch = text_concat(context->arena, scratch_root(context->arena, context->catalog), name, "/");
    *folder = arena_printf(context->arena, "%s%d", worker->scratch, worker->children++);
    return g_mkdir_with_parents(*folder, 0700) == 0 ||
           fail(context->error, ERROR_IO, "cannot make scratch folder '%s': %s", *folder, g_strerror(errno));
}

/* The child times its own phases, and says nothing until it is done. */
static void announce(const Worker *worker, const Plan *plan)
{
    size_t files = 0;
    EACH (source, plan->sources)
        files += source->files.count;
    EACH (rewrite, plan->rewrites)
        files += rewrite->files.count;
    run_set_progress(worker->active, "computing");
    run_log(worker->active, "computing, from %zu file%s", files, files == 1 ? "" : "s");
}

bool worker_compute(Worker *worker, Plan *plan, Manifest *manifest)
{
    Context *context = worker->context;
    EACH (source, plan->sources)
        add_roots(context->arena, &plan->roots, source->table, source->files);
    EACH (rewrite, plan->rewrites)
        add_roots(context->arena, &plan->roots, plan->target->table, rewrite->files);
    strings_sort_unique(&plan->roots);
    *manifest = (Manifest){0};
    worker_phase(worker, NULL);
    announce(worker, plan);
    if (!worker_make_folder(worker, &plan->scratch))
        return false;
    Buffer input = {0}, output = {0};
    wire_encode(&input, &plan_shape, plan, WIRE_STORED);
    bool ok =
        run_child(worker->active, CHILD_SELF, (const char *[]){"skep", COMPUTE_COMMAND, NULL}, buffer_bytes(&input),
                  &output, context->error) &&
        wire_decode(context->arena, buffer_bytes(&output), &manifest_shape, manifest, WIRE_STORED, context->error);
    buffer_release(&input);
    buffer_release(&output);
    EACH (phase, manifest->phases)
        add_time(worker, phase->name, phase->milliseconds);
    return ok && (manifest->output || plan->kind == PLAN_EVALUATE ||
                  fail(context->error, ERROR_INTERNAL, "the child process described no output"));
}
