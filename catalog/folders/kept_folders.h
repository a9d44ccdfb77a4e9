/* Remembers the files of tables that were dropped without them, where they lie in a folder that a later drop deletes.
 * Hive clients cascade by dropping each table and then the database, in any order. The changes run in the transaction
 * of the drop or the move. */
#pragma once

#include "catalog/catalog.h"

/* Adds to `places` those of a table that will go without its files. It may read many rows, so it is part of the plan.
 */
MUST_CHECK bool kept_folders_find(Context *context, const Table *table, Strings *places);
void kept_folders_add(Context *context, Strings places);
/* Before an external table's partitions go. */
void kept_folders_add_partitions(Context *context, const Table *table, Strings names);
/* Before a table goes with its files: the folders of its own partitions are not spared, whoever else once read them. */
void kept_folders_release(Context *context, const Table *table);
void kept_folders_follow_move(Context *context, const char *from, const char *to);
