/* What the catalog can tell a monitor about itself. */
#pragma once

#include "base/meters.h"
#include "catalog/catalog.h"

/* Where the servers of this catalog count their calls. */
Meters *catalog_meters(const Catalog *catalog);

typedef struct {
    int64_t databases, tables, partitions, locks;
    int64_t state_bytes;
} Census;

/* Reads no partition. A count is reused for a hundred times as long as it took, so that however large the catalog is,
 * and however often it is asked, counting takes a hundredth of one core. */
MUST_CHECK bool catalog_census(Context *context, Census *census);
