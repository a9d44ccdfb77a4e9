/* Remembers the files of tables that were dropped without them, where they lie in a folder that a later drop deletes.
 * Hive clients cascade by dropping each table and then the database, in any order. All of this runs in the transaction
 * of the change. */
#pragma once

#include "catalog/catalog.h"

/* Before the table's rows go, without its files. */
void kept_folders_add_table(Context *context, const Table *table);
/* Before an external table's partitions go. */
void kept_folders_add_partitions(Context *context, const Table *table, Strings names);
/* Before a table goes with its files: the folders of its own partitions are not spared, whoever else once read them. */
void kept_folders_release(Context *context, const Table *table);
void kept_folders_follow_move(Context *context, const char *from, const char *to);
