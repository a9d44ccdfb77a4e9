/* Keeps engines from reading a table through a catalog that is older than its files (marks.h). They would find
 * nothing in a hidden folder that has gone, or only some of a run's partitions.
 *
 * At start-up, each table that skep has written is in doubt. A routine reads their marks, and a reader that comes
 * sooner reads its own table's. Once no doubt is left, asking costs one load from memory. */
#pragma once

#include "catalog/catalog.h"

typedef struct Doubts Doubts;

/* For catalog_open. Starts the routine, and makes no request itself. */
MUST_CHECK bool doubts_start(Context *context);
void doubts_free(Doubts *doubts);

/* Before a client is told of the table's partitions; not in a write transaction. Fails with ERROR_REFUSED, naming the
 * remedy, if the catalog is behind. If the mark cannot be read, only a table that points at a hidden folder fails. */
MUST_CHECK bool table_require_current(Context *context, const Table *table);
/* The same, before a client is given the table itself, whose location counts only if it has no partition keys. */
MUST_CHECK bool table_require_current_location(Context *context, const Table *table);
/* For a list, which must not fail for one table's sake: empties a location that would be refused. */
void table_withhold_stale_location(const Context *context, Table *table);
