/* Partitions stay where they are when their table is pointed elsewhere. Their default locations are not stored, so the
 * table's old one is noted beside their descriptors, and no partition's row changes. Later ones get new descriptors. */
#pragma once

#include "catalog/catalog.h"
#include "catalog/state/sql.h"

/* In a write transaction: the present partitions stay under the location of `old`, wherever the table goes. */
void former_homes_add(Context *context, const Table *old);

/* Stores the location of each partition in a former home, before its name changes or its folder moves. No client can
 * tell, so it goes in short transactions of its own. The caller holds the table's name exclusively. */
MUST_CHECK bool former_homes_spell_out(Context *context, const Table *table);

/* Rows of `name, place`, for the partitions that name a folder other than their default in the table's own. */
Query *partitions_elsewhere(Context *context, const Table *table);
