/* The threads behind runs. The state file decides whether a run may start; memory holds only what is going now.
 * `lock` guards the list of active runs and what others may see of each. No transaction begins while it is held. */
#include "catalog/runs/scheduler.h"

#include "base/clock.h"
#include "base/log.h"
#include "catalog/internal.h"
#include "catalog/runs/definitions.h"
#include "catalog/state/read_only.h"

#include <inttypes.h>

enum { MOST_CHILDREN = 8, LONGEST_LOG = 256 << 10, MINUTE = 60000, LOOK_MILLISECONDS = 50, RETRY_MILLISECONDS = 1000 };

struct Scheduler {
    SchedulerOptions options;
    GThread *ticker;
    GMutex lock;
    GCond changed;
    GQueue active;
    size_t children;
    bool closing;
};

struct ActiveRun {
    Catalog *catalog;
    const Runner *runner;
    Arena arena;
    Run run;
    int64_t deadline;
    RunState interruption; /* what run_may_go_on found, or 0 */
    bool stop_wanted;
    void *call_state; /* while it takes calls */
    bool is_entered;
    GString *log;
    char *progress;
};

int64_t scheduler_now(const Catalog *catalog)
{
    const Scheduler *scheduler = catalog->scheduler;
    return scheduler && scheduler->options.clock ? scheduler->options.clock(scheduler->options.clock_data)
                                                 : now_milliseconds();
}

const struct SparkSetup *scheduler_spark(const Catalog *catalog)
{
    return catalog->scheduler ? catalog->scheduler->options.spark : NULL;
}

/* With the lock held. Returns early when anything changes. */
static void wait_for(Scheduler *scheduler, int64_t milliseconds)
{
    g_cond_wait_until(&scheduler->changed, &scheduler->lock, g_get_monotonic_time() + milliseconds * 1000);
}

void run_set_timeout(ActiveRun *active, int64_t seconds)
{
    active->deadline = active->run.start_time + seconds * 1000;
}

bool run_may_go_on(ActiveRun *active, Error *error)
{
    Scheduler *scheduler = active->catalog->scheduler;
    /* The ports close before the scheduler does, and wait for a caller that has entered. */
    bool is_shutting_down = store_is_closing(active->catalog->store);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&scheduler->lock);
    if (active->is_entered && !active->call_state)
        return fail(error, ERROR_REFUSED, "the run is ending");
    if (active->stop_wanted || scheduler->closing || (is_shutting_down && active->call_state)) {
        active->interruption = RUN_STOPPED;
        return fail(error, ERROR_REFUSED,
                    active->stop_wanted ? "it was stopped" : "it was stopped because skep shut down");
    }
    if (scheduler_now(active->catalog) < active->deadline)
        return true;
    active->interruption = RUN_TIMED_OUT;
    return fail(error, ERROR_REFUSED, "it ran for longer than its limit of %" PRId64 " seconds",
                (active->deadline - active->run.start_time) / 1000);
}

void run_log(ActiveRun *active, const char *format, ...)
{
    g_autoptr(GDateTime) now = g_date_time_new_from_unix_utc(scheduler_now(active->catalog) / 1000);
    g_autofree char *time = g_date_time_format_iso8601(now);
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&active->catalog->scheduler->lock);
    GString *log = active->log;
    g_string_append_printf(log, "%s %s\n", time, text);
    /* The start and the end tell most, so the middle goes. */
    if (log->len > LONGEST_LOG) {
        const char *from = strchr(log->str + LONGEST_LOG / 4, '\n') + 1,
                   *to = strchr(log->str + LONGEST_LOG / 2, '\n') + 1;
        gssize at = from - log->str;
        g_string_insert(g_string_erase(log, at, to - from), at, "[lines left out]\n");
    }
}

void run_set_progress(ActiveRun *active, const char *text)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&active->catalog->scheduler->lock);
    g_free(active->progress);
    active->progress = g_strdup(text);
}

void run_take_line(ActiveRun *active, const char *line)
{
    if (text_starts_with(line, RUN_PROGRESS_MARK))
        run_set_progress(active, line + strlen(RUN_PROGRESS_MARK));
    else
        run_log(active, "%s", line);
}

static void take_line(void *active, const char *line)
{
    run_take_line(active, line);
}

static bool child_may_go_on(void *active, Error *error)
{
    return run_may_go_on(active, error);
}

static bool take_place_for_child(Scheduler *scheduler)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&scheduler->lock);
    if (scheduler->children == MOST_CHILDREN)
        wait_for(scheduler, LOOK_MILLISECONDS);
    return scheduler->children < MOST_CHILDREN && ++scheduler->children;
}

bool run_child(ActiveRun *active, const char *program, const char *const *arguments, Bytes input, Buffer *output,
               Error *error)
{
    Child child = {.program = program,
                   .arguments = arguments,
                   .input = input,
                   .on_line = take_line,
                   .may_go_on = child_may_go_on,
                   .data = active};
    return run_this_child(active, &child, output, error);
}

bool run_this_child(ActiveRun *active, const Child *child, Buffer *output, Error *error)
{
    Scheduler *scheduler = active->catalog->scheduler;
    while (!take_place_for_child(scheduler)) {
        run_set_progress(active, "waiting for other runs to end");
        if (!run_may_go_on(active, error))
            return false;
    }
    Child measured = *child;
    measured.peak_bytes = &active->run.figures.peak_memory;
    bool ok = child_run(&measured, output, error);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&scheduler->lock);
    scheduler->children--;
    g_cond_broadcast(&scheduler->changed);
    return ok;
}

/* Until its end is on record no other run of that name can start, so a full disk is waited out. */
static void record_end(Context *context, const Run *run)
{
    Scheduler *scheduler = context->catalog->scheduler;
    for (bool first = true; error_clear(context->error), !WRITING(context, run_row_end(context, run)); first = false) {
        if (first)
            log_error("cannot record the end of run %" PRId64 ": %s", run->id, context->error->message);
        g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&scheduler->lock);
        if (scheduler->closing)
            return;
        wait_for(scheduler, RETRY_MILLISECONDS);
    }
}

static void retire(ActiveRun *active)
{
    Scheduler *scheduler = active->catalog->scheduler;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&scheduler->lock);
    g_queue_remove(&scheduler->active, active);
    g_string_free(active->log, true);
    g_free(active->progress);
    arena_release(&active->arena);
    g_free(active);
    g_cond_broadcast(&scheduler->changed);
}

/* What is left undone at a shutdown is done after the next start, rather than started only to be stopped. */
static void follow_up(Catalog *catalog)
{
    Scheduler *scheduler = catalog->scheduler;
    g_mutex_lock(&scheduler->lock);
    bool closing = scheduler->closing;
    g_mutex_unlock(&scheduler->lock);
    if (closing)
        return;
    Arena arena = {0};
    Error error = {0};
    if (!runs_redeem(&(Context){.catalog = catalog, .arena = &arena, .error = &error}))
        log_error("cannot record the success of runs that are now published: %s", error.message);
    arena_release(&arena);
    if (scheduler->options.follow_up)
        scheduler->options.follow_up(catalog);
}

static void *do_run(void *data)
{
    ActiveRun *active = data;
    Run *run = &active->run;
    Error error = {0};
    Context context = {
        .catalog = active->catalog, .arena = &active->arena, .error = &error, .author = run->name, .source = run->kind};
    bool ok = active->runner->work(&context, active, run);
    run->state = ok ? RUN_SUCCEEDED : active->interruption ? active->interruption : RUN_FAILED;
    run->error = ok ? NULL : arena_strdup(&active->arena, error.message);
    run->end_time = MAX(scheduler_now(active->catalog), run->start_time);
    run_log(active, "%s%s%s", run_state_name(run->state), ok ? "" : ": ", ok ? "" : run->error);
    run->log = active->log->str;
    log_fields(ok ? "info" : "warning", "run ended", "run", text_of_number(&active->arena, run->id), "kind", run->kind,
               "name", run->name, "state", run_state_name(run->state), "seconds",
               arena_printf(&active->arena, "%.3f", (double)(run->end_time - run->start_time) / 1000), "error",
               run->error);
    record_end(&context, run);
    follow_up(active->catalog);
    retire(active);
    return NULL;
}

/* In a transaction. The run is listed before that commits, so whoever sees its row can also stop it. */
static bool enrol(Context *context, const RunRequest *request, GQueue *enrolled)
{
    Scheduler *scheduler = context->catalog->scheduler;
    const Runner *const *runner = scheduler ? scheduler->options.runners : NULL;
    while (runner && *runner && !text_equal((*runner)->kind, request->kind))
        runner++;
    if (!runner || !*runner)
        return refuse(context, ERROR_UNSUPPORTED, "this server cannot run a %s", request->kind);
    Definition *definition;
    if ((!request->undefined && !definition_get(context, request->kind, request->name, &definition)) ||
        !runs_require_fewer(context, request->kind, request->name, MAX(request->most_at_once, 1)) ||
        (request->along && !request->along(context, request->data)))
        return false;
    ActiveRun *active = g_new(ActiveRun, 1);
    *active = (ActiveRun){.catalog = context->catalog, .runner = *runner, .log = g_string_new(NULL)};
    Bytes bytes = request->request;
    active->run =
        (Run){.kind = (*runner)->kind,
              .name = arena_strdup(&active->arena, request->name),
              .state = RUN_RUNNING,
              .cause = arena_strdup(&active->arena, context->source),
              .start_time = scheduler_now(context->catalog),
              .request = {bytes.data ? arena_copy(&active->arena, bytes.data, bytes.size) : NULL, bytes.size}};
    run_set_timeout(active, (*runner)->timeout_seconds);
    active->run.id = request->queued;
    bool ok = request->queued ? run_row_leave_queue(context, &active->run) : run_row_insert(context, &active->run);
    g_queue_push_tail(enrolled, active);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&scheduler->lock);
    g_queue_push_tail(&scheduler->active, active);
    return ok;
}

static bool launch(GQueue *enrolled, bool committed)
{
    for (ActiveRun *active; (active = g_queue_pop_head(enrolled));)
        if (committed)
            g_thread_unref(g_thread_new("run", do_run, active));
        else
            retire(active);
    return committed;
}

/* A run that may queue does not pass those that wait already. */
static bool enrol_or_queue(Context *context, const RunRequest *request, GQueue *enrolled, int64_t *id)
{
    enum { MOST_QUEUED = RUNS_KEPT / 2 };
    size_t queued = request->may_queue ? run_rows_count_queued(context, request->kind, request->name) : 0;
    if (!queued && enrol(context, request, enrolled))
        return (*id = ((ActiveRun *)g_queue_peek_head(enrolled))->run.id);
    if (!queued && (!request->may_queue || context->error->code != ERROR_RUNNING))
        return false;
    error_clear(context->error);
    if (queued >= MOST_QUEUED)
        return refuse(context, ERROR_RUNNING, "%s '%s' has %d runs queued", request->kind, request->name, MOST_QUEUED);
    Run run = {.kind = request->kind,
               .name = request->name,
               .state = RUN_WAITING,
               .cause = context->source,
               .start_time = scheduler_now(context->catalog),
               .request = request->request};
    return run_row_insert(context, &run) && (*id = run.id);
}

bool run_start(Context *context, const RunRequest *request, int64_t *id)
{
    GQueue enrolled = G_QUEUE_INIT;
    return launch(&enrolled, WRITING(context, enrol_or_queue(context, request, &enrolled, id)));
}

/* With the lock held. */
static ActiveRun *find_active(Scheduler *scheduler, int64_t id)
{
    for (GList *link = scheduler->active.head; link; link = link->next)
        if (((ActiveRun *)link->data)->run.id == id)
            return link->data;
    return NULL;
}

void run_take_calls(ActiveRun *active, void *state)
{
    Scheduler *scheduler = active->catalog->scheduler;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&scheduler->lock);
    active->call_state = state;
    while (active->is_entered)
        g_cond_wait(&scheduler->changed, &scheduler->lock);
}

bool run_enter(Context *context, int64_t id, ActiveRun **active, void **state)
{
    Scheduler *scheduler = context->catalog->scheduler;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&scheduler->lock);
    while ((*active = find_active(scheduler, id)) && (*active)->is_entered)
        g_cond_wait(&scheduler->changed, &scheduler->lock);
    if (!*active || !(*state = (*active)->call_state))
        return refuse(context, ERROR_NOT_FOUND, "run %" PRId64 " is not running a script", id);
    (*active)->is_entered = true;
    return true;
}

void run_leave(ActiveRun *active)
{
    Scheduler *scheduler = active->catalog->scheduler;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&scheduler->lock);
    active->is_entered = false;
    g_cond_broadcast(&scheduler->changed);
}

bool run_stop(Context *context, int64_t id)
{
    Scheduler *scheduler = context->catalog->scheduler;
    if (!WRITING(context, run_row_set_stopping(context, id, scheduler_now(context->catalog))))
        return false;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&scheduler->lock);
    ActiveRun *active = find_active(scheduler, id);
    if (active)
        active->stop_wanted = true;
    return true;
}

bool run_watch(Context *context, int64_t id, int64_t milliseconds, Run **run)
{
    Scheduler *scheduler = context->catalog->scheduler;
    int64_t deadline = g_get_monotonic_time() + milliseconds * 1000;
    for (uint64_t commits; commits = catalog_commit_count(context->catalog), milliseconds > 0;) {
        if (!run_get(context, id, run))
            return false;
        if ((*run)->state != RUN_WAITING || !catalog_wait_for_commit(context->catalog, commits, deadline))
            break;
    }
    g_mutex_lock(&scheduler->lock);
    while (find_active(scheduler, id) && g_cond_wait_until(&scheduler->changed, &scheduler->lock, deadline))
        ;
    const ActiveRun *active = find_active(scheduler, id);
    const char *progress = active ? arena_strdup(context->arena, active->progress) : NULL;
    const char *log = active ? arena_strdup(context->arena, active->log->str) : NULL;
    g_mutex_unlock(&scheduler->lock);
    if (!run_get(context, id, run))
        return false;
    if (!(*run)->end_time) {
        (*run)->progress = progress;
        (*run)->log = log;
    }
    return true;
}

/* One transaction moves the schedules on and records the runs, so a crash neither loses a time nor doubles it. */
static bool enrol_due(Context *context, GQueue *enrolled)
{
    Definitions due;
    if (!definitions_take_due(context, scheduler_now(context->catalog) / 1000, &due))
        return false;
    EACH (definition, due) {
        if (enrol(context, &(RunRequest){.kind = definition->kind, .name = definition->name}, enrolled))
            continue;
        if (context->error->code >= ERROR_IO)
            return false;
        log_warning("a scheduled run is left out: %s", context->error->message);
        error_clear(context->error);
    }
    return true;
}

void scheduler_tick(Catalog *catalog)
{
    Arena arena = {0};
    Error error = {0};
    Context context = {.catalog = catalog, .arena = &arena, .error = &error, .source = "schedule"};
    GQueue enrolled = G_QUEUE_INIT;
    if (!launch(&enrolled, WRITING(&context, enrol_due(&context, &enrolled))))
        log_error("cannot start scheduled runs: %s", error.message);
    arena_release(&arena);
    follow_up(catalog);
}

static void *tick_each_minute(void *data)
{
    Catalog *catalog = data;
    Scheduler *scheduler = catalog->scheduler;
    for (bool closing = false; !closing;) {
        int64_t minute = scheduler_now(catalog) / MINUTE;
        scheduler_tick(catalog);
        g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&scheduler->lock);
        for (int64_t now; !scheduler->closing && (now = scheduler_now(catalog)) / MINUTE == minute;)
            wait_for(scheduler, MINUTE - now % MINUTE);
        closing = scheduler->closing;
    }
    return NULL;
}

bool scheduler_start(Catalog *catalog, const SchedulerOptions *options, Error *error)
{
    Scheduler *scheduler = catalog->scheduler = g_new0(Scheduler, 1);
    scheduler->options = *options;
    if (catalog_is_read_only(catalog))
        return true;
    Arena arena = {0};
    Context context = {.catalog = catalog, .arena = &arena, .error = error};
    bool ok = TIDYING(&context, run_rows_abandon(&context, scheduler_now(catalog)));
    arena_release(&arena);
    if (ok && !options->clock)
        scheduler->ticker = g_thread_new("scheduler", tick_each_minute, catalog);
    return ok;
}

void scheduler_stop(Catalog *catalog)
{
    Scheduler *scheduler = catalog->scheduler;
    if (!scheduler)
        return;
    g_mutex_lock(&scheduler->lock);
    scheduler->closing = true;
    g_cond_broadcast(&scheduler->changed);
    g_mutex_unlock(&scheduler->lock);
    if (scheduler->ticker)
        g_thread_join(scheduler->ticker);
    g_mutex_lock(&scheduler->lock);
    while (scheduler->active.length)
        g_cond_wait(&scheduler->changed, &scheduler->lock);
    g_mutex_unlock(&scheduler->lock);
    g_free(g_steal_pointer(&catalog->scheduler));
}
