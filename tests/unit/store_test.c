/* The state file's log stays short under readers that always overlap. */
#include "catalog/internal.h"

#include <ftw.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>

#undef fail
#include <cmocka.h>

enum { READERS = 3, READ_MILLISECONDS = 60, WRITTEN_MEGABYTES = 256, MEGABYTE = 1 << 20 };

typedef struct {
    Catalog *catalog;
    atomic_bool done;
    atomic_int turns;
} Load;

static bool dawdle(Context *context)
{
    bool has_snapshot = sql_number(context, "SELECT count(*) FROM databases") > 0;
    g_usleep(READ_MILLISECONDS * G_TIME_SPAN_MILLISECOND);
    return has_snapshot;
}

static void *read_on(void *data)
{
    Load *load = data;
    Arena arena = {0};
    Context context = {load->catalog, &arena, .error = &(Error){0}};
    g_usleep((gulong)load->turns++ * READ_MILLISECONDS * G_TIME_SPAN_MILLISECOND / READERS);
    while (!load->done && READING(&context, dawdle(&context)))
        ;
    arena_release(&arena);
    return context.error->code ? NULL : load;
}

static bool write_megabyte(Context *context)
{
    sql_run(context, "CREATE TABLE IF NOT EXISTS filler (id INTEGER PRIMARY KEY, bytes BLOB)");
    sql_run(context, "REPLACE INTO filler VALUES (1, randomblob(1048576))");
    return true;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void overlapping_readers_do_not_let_the_log_grow(void **state)
{
    (void)state;
    g_autofree char *folder = g_dir_make_tmp("skep-store-XXXXXX", NULL);
    Arena arena = {0};
    Error error = {0};
    Load load = {0};
    CatalogOptions options = {folder, text_concat(&arena, folder, "/warehouse"), .event_retention_seconds = 60};
    assert_true(catalog_open(&options, &load.catalog, &error));
    GThread *readers[READERS];
    for (int i = 0; i < READERS; i++)
        readers[i] = g_thread_new("reader", read_on, &load);

    Context context = {load.catalog, &arena, .error = &error};
    off_t largest = 0;
    for (int i = 0; i < WRITTEN_MEGABYTES; i++) {
        struct stat log;
        assert_true(TIDYING(&context, write_megabyte(&context)));
        assert_int_equal(stat(text_concat(&arena, folder, "/skep.db-wal"), &log), 0);
        largest = MAX(largest, log.st_size);
    }
    load.done = true;
    for (int i = 0; i < READERS; i++)
        assert_non_null(g_thread_join(readers[i]));
    catalog_close(load.catalog);
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    arena_release(&arena);
    assert_in_range(largest / MEGABYTE, 32, 200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(overlapping_readers_do_not_let_the_log_grow)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
