/* The catalog's own housekeeping. */
#include "base/log.h"
#include "catalog/events.h"
#include "catalog/folders/folder_work.h"
#include "catalog/internal.h"
#include "catalog/partitions/sweep.h"
#include "catalog/routines.h"

#include <malloc.h>

enum { LONGEST_PAUSE_SECONDS = 10 };

static int64_t pause_milliseconds(const Catalog *catalog)
{
    return CLAMP(catalog->event_retention_seconds, 1, LONGEST_PAUSE_SECONDS) * 1000;
}

static int64_t keep_house(Catalog *catalog)
{
    Arena arena = {0};
    Error error = {0};
    Context context = {.catalog = catalog, .arena = &arena, .error = &error};
    if (!events_expire(&context))
        log_error("cannot expire old events: %s", error.message);
    else if (!sweep_dropped_tables(&context))
        log_error("cannot sweep a dropped table's partitions: %s", error.message);
    arena_release(&arena);
    folder_work_retry(catalog);
    store_trim(catalog->store);
    malloc_trim(0);
    return pause_milliseconds(catalog);
}

void janitor_start(Catalog *catalog)
{
    routine_start(catalog, "janitor", keep_house, pause_milliseconds(catalog));
}
