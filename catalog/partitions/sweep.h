/* A dropped table's partitions are deleted afterwards, a slice at a time, so that a drop takes the same time at any
 * size and keeps no writer waiting. Until then their rows belong to no table: a query that is not by `table_id` must
 * leave out those of `dropped_tables`. */
#pragma once

#include "catalog/catalog.h"

/* In the transaction that drops the table. */
void sweep_later(Context *context, const Table *table);

/* Deletes all that is waiting, or stops early when the catalog is closing. */
MUST_CHECK bool sweep_dropped_tables(Context *context);
