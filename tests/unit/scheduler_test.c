/* Cron expressions, and the scheduler on a clock that the test moves. */
#include "base/cron.h"
#include "catalog/runs/definitions.h"
#include "catalog/runs/scheduler.h"

#include <ftw.h>
#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#undef fail
#include <cmocka.h>

enum { HOUR = 3600 * 1000, LONG_WAIT = 30000 };

static int64_t seconds_of(const char *text)
{
    g_autofree char *full = g_strconcat(text, ":00Z", NULL);
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(full, NULL);
    return g_date_time_to_unix(time);
}

static void next_times(void **state)
{
    (void)state;
    /* 2024-03-01 is a Friday. */
    static const char *const cases[][3] = {
        {"cron(0 6 * * ? *)", "2024-03-01 06:00", "2024-03-02 06:00"},
        {"cron(0/15 8-17 ? * MON-FRI *)", "2024-03-01 17:45", "2024-03-04 08:00"},
        {"cron(0 0 ? * 1 *)", "2024-03-01 00:00", "2024-03-03 00:00"},
        {"0 0 * * 1", "2024-03-01 00:00", "2024-03-04 00:00"},
        {"0 0 * * 7", "2024-03-01 00:00", "2024-03-03 00:00"},
        {"0 0 13 * fri", "2024-03-08 00:00", "2024-03-13 00:00"},
        {"*/20 22-2 * * *", "2024-03-01 23:40", "2024-03-02 00:00"},
        {"5,10 0 29 feb *", "2024-02-29 00:10", "2028-02-29 00:05"},
        {"cron(0 0 L * ? *)", "2024-02-01 00:00", "2024-02-29 00:00"},
        {"cron(0 0 LW * ? *)", "2024-03-01 00:00", "2024-03-29 00:00"},
        {"cron(0 0 1W 6 ? *)", "2024-03-01 00:00", "2024-06-03 00:00"},
        {"cron(0 0 ? * 6L *)", "2024-03-01 00:00", "2024-03-29 00:00"},
        {"cron(0 0 ? * WED#2 *)", "2024-03-01 00:00", "2024-03-13 00:00"},
        {"cron(15 2 * * ? 2099)", "2024-03-01 00:00", "2099-01-01 02:15"},
        {"cron(0 0 1 1 ? 2020)", "2024-03-01 00:00", "1970-01-01 00:00"},
    };
    Cron cron;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_true(cron_parse(cases[i][0], &cron, &(Error){0}));
        assert_int_equal(cron_next(&cron, seconds_of(cases[i][1])), seconds_of(cases[i][2]));
    }
    static const char *const refused[] = {"",           "* * * *",     "60 * * * *", "* * * * * *",  "0 0 ? * ? *",
                                          "0 0 30 2 *", "*/0 * * * *", "0 6 * * ?",  "1,,2 * * * *", "0 0 ? * 0 *",
                                          "rate(1 day)"};
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        assert_false(cron_parse(refused[i], &cron, &(Error){0}));
}

typedef struct {
    char *folder;
    _Atomic int64_t now;
    Arena arena;
    Error error;
    Context context;
} World;

static int64_t read_clock(void *world)
{
    return ((World *)world)->now;
}

/* A definition's body is a shell script. */
static bool run_script(Context *context, ActiveRun *active, Run *run)
{
    Definition *definition;
    Buffer output = {0};
    bool ok = definition_get(context, run->kind, run->name, &definition) &&
              run_child(active, "/bin/sh", (const char *[]){"sh", NULL}, definition->body, &output, context->error);
    run->result = (Bytes){arena_strndup(context->arena, output.size ? output.data : "", output.size), output.size};
    buffer_release(&output);
    return ok;
}

static void start(World *world)
{
    static const Runner script = {.kind = "script", .work = run_script, .timeout_seconds = 10 * 3600};
    static const Runner *const runners[] = {&script, NULL};
    assert_true(scheduler_start(world->context.catalog,
                                &(SchedulerOptions){.runners = runners, .clock = read_clock, .clock_data = world},
                                &world->error));
}

static int set_up(void **state)
{
    World *world = *state = g_new0(World, 1);
    world->folder = g_dir_make_tmp("skep-XXXXXX", NULL);
    world->now = seconds_of("2024-03-01 00:30") * 1000;
    world->context = (Context){.arena = &world->arena, .error = &world->error};
    CatalogOptions options = {.data_folder = world->folder,
                              .warehouse = location_join(&world->arena, world->folder, "warehouse")};
    assert_true(catalog_open(&options, &world->context.catalog, &world->error));
    start(world);
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static int tear_down(void **state)
{
    World *world = *state;
    scheduler_stop(world->context.catalog);
    catalog_close(world->context.catalog);
    nftw(world->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    arena_release(&world->arena);
    g_free(world->folder);
    g_free(world);
    return 0;
}

static Definition define_hourly(World *world, const char *script)
{
    Definition definition = {.kind = "script", .name = "s", .body = bytes_of(script), .schedule = "0 * * * *"};
    assert_true(definition_create(&world->context, &definition));
    return definition;
}

static Runs runs_after(World *world, int64_t milliseconds)
{
    world->now += milliseconds;
    scheduler_tick(world->context.catalog);
    Runs runs;
    assert_true(runs_list(&world->context, "script", "s", 0, 1000, &runs));
    return runs;
}

static Run *ended(World *world, int64_t id)
{
    Run *run;
    assert_true(run_watch(&world->context, id, LONG_WAIT, &run));
    assert_true(run->end_time);
    return run;
}

static void runs_when_due_and_once_for_all_that_was_missed(void **state)
{
    World *world = *state;
    Definition definition = define_hourly(world, "echo 'progress: half' >&2; echo said >&2; printf made");
    assert_int_equal(runs_after(world, HOUR / 2 - 1).count, 0);
    Run *run = ended(world, runs_after(world, 1).items[0].id);
    assert_int_equal(run->state, RUN_SUCCEEDED);
    assert_string_equal(run->cause, "schedule");
    assert_true(bytes_equal(run->result, bytes_of("made")));
    assert_string_equal(run->log, "2024-03-01T01:00:00Z said\n2024-03-01T01:00:00Z SUCCEEDED\n");
    assert_int_equal(runs_after(world, 0).count, 1);

    scheduler_stop(world->context.catalog);
    world->now += 100LL * HOUR;
    start(world);
    ended(world, runs_after(world, 0).items[0].id);
    assert_int_equal(runs_after(world, HOUR - 1).count, 2);

    definition.paused = true;
    assert_true(definition_update(&world->context, &definition));
    assert_int_equal(runs_after(world, HOUR).count, 2);
    definition.paused = false;
    assert_true(definition_update(&world->context, &definition));
    assert_int_equal(runs_after(world, 0).count, 2);
}

static void runs_never_overlap_and_end_on_time(void **state)
{
    World *world = *state;
    define_hourly(world, "sleep 600");
    int64_t id = runs_after(world, HOUR / 2).items[0].id;
    assert_int_equal(runs_after(world, 3 * HOUR).count, 1);
    assert_false(run_start(&world->context, &(RunRequest){.kind = "script", .name = "s"}, &(int64_t){0}));
    assert_int_equal(world->error.code, ERROR_RUNNING);
    error_clear(&world->error);

    assert_true(run_stop(&world->context, id));
    assert_int_equal(ended(world, id)->state, RUN_STOPPED);
    assert_int_equal(runs_after(world, 0).count, 1);

    id = runs_after(world, HOUR).items[0].id;
    world->now += 10 * HOUR;
    assert_int_equal(ended(world, id)->state, RUN_TIMED_OUT);
}

static void a_failure_keeps_its_last_line_and_both_ends_of_the_log(void **state)
{
    World *world = *state;
    define_hourly(world, "echo first >&2; seq 20000 >&2; printf 'no luck' >&2; exit 1");
    Run *run = ended(world, runs_after(world, HOUR).items[0].id);
    assert_int_equal(run->state, RUN_FAILED);
    assert_string_equal(run->error, "no luck");
    assert_true(g_pattern_match_simple("* first\n*[lines left out]\n* 20000\n*FAILED: no luck\n", run->log));
    assert_true(strlen(run->log) < 300000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(next_times),
        cmocka_unit_test_setup_teardown(runs_when_due_and_once_for_all_that_was_missed, set_up, tear_down),
        cmocka_unit_test_setup_teardown(runs_never_overlap_and_end_on_time, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_failure_keeps_its_last_line_and_both_ends_of_the_log, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
