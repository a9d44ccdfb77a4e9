/* Counts the catalog's objects. */
#include "catalog/totals/census.h"

#include "catalog/internal.h"

enum { REUSE_FACTOR = 100 };

Meters *catalog_meters(const Catalog *catalog)
{
    return catalog->meters;
}

static bool count(Context *context, Census *census)
{
    *census = (Census){
        .databases = sql_number(context, "SELECT count(*) FROM databases"),
        .tables = sql_number(context, "SELECT count(*) FROM tables"),
        .partitions = sql_number(context, "SELECT sum(uses) FROM descriptors WHERE table_id NOT IN dropped_tables"),
        .locks = sql_number(context, "SELECT count(*) FROM locks"),
        .state_bytes = sql_number(context, "PRAGMA page_count") * sql_number(context, "PRAGMA page_size"),
    };
    return true;
}

bool catalog_census(Context *context, Census *census)
{
    Catalog *catalog = context->catalog;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&catalog->census_lock);
    int64_t start = g_get_monotonic_time();
    if (start >= catalog->census_expiry) {
        if (!READING(context, count(context, &catalog->census)))
            return false;
        catalog->census_expiry = start + (g_get_monotonic_time() - start) * REUSE_FACTOR;
    }
    *census = catalog->census;
    return true;
}
