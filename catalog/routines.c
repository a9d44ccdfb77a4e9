/* The threads behind routines. */
#include "catalog/routines.h"

#include "catalog/internal.h"

typedef struct {
    Catalog *catalog;
    Turn *turn;
    int64_t pause;
} Routine;

bool routine_rest(Catalog *catalog, int64_t milliseconds)
{
    return store_sleep(catalog->store, g_get_monotonic_time() + milliseconds * G_TIME_SPAN_MILLISECOND);
}

static void *take_turns(void *data)
{
    g_autofree Routine *routine = data;
    while (routine_rest(routine->catalog, routine->pause))
        routine->pause = routine->turn(routine->catalog);
    return NULL;
}

void routine_start(Catalog *catalog, const char *name, Turn *turn, int64_t first_pause)
{
    Routine *routine = g_new(Routine, 1);
    *routine = (Routine){catalog, turn, first_pause};
    g_queue_push_tail(&catalog->routines, g_thread_new(name, take_turns, routine));
}

void routines_stop(Catalog *catalog)
{
    if (catalog->routines.length)
        catalog_end_waits(catalog);
    for (GThread *thread; (thread = g_queue_pop_head(&catalog->routines));)
        g_thread_join(thread);
}
