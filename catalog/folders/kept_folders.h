/* Remembers the files of tables that were dropped without them, where they lie in a folder that a later drop deletes.
 * Hive clients cascade by dropping each table and then the database, in any order. The changes run in the transaction
 * of the drop or the move.
 *
 * A managed table or partition that was laid over such files has borrowed its folder, which then outlives its table.
 * But a managed table that was in its default folder first owns that, and its partitions' folders in it, whoever else
 * has read them. Sparing those would bring its rows back in the next table of its name. */
#pragma once

#include "catalog/catalog.h"

typedef struct {
    int64_t table_id;
    const char *place;
} BorrowedFolder;

typedef struct {
    Strings places;
    LIST(BorrowedFolder) borrowed;
} KeptFolders;

/* Adds those of a table that will go without its files. It may read many rows, so it is part of the plan. */
MUST_CHECK bool kept_folders_find(Context *context, const Table *table, KeptFolders *kept);
void kept_folders_add(Context *context, KeptFolders kept);
/* Before an external table's partitions go. */
void kept_folders_add_partitions(Context *context, const Table *table, Strings names);
/* Whether it lies in a folder that the table borrowed. What was borrowed above the table's default folder has no say in
 * there. */
bool folder_is_borrowed(Context *context, const Table *table, const char *place);
/* The same for a partition outside its table's folder. Inside, the next one of its name would bring its rows back. */
bool partition_folder_is_borrowed(Context *context, const Table *table, const char *place);
/* Before a table goes with its files: the folders that it borrowed are spared, and those of its own partitions are not.
 */
void kept_folders_release(Context *context, const Table *table);
void kept_folders_follow_move(Context *context, const char *from, const char *to);
