/* Rows of `tables`, for the files of catalog/ that change them. All of it runs inside a transaction. */
#pragma once

#include "catalog/folders/folder_work.h"
#include "catalog/objects/databases.h"
#include "catalog/state/sql.h"

/* From a row that starts with `id, definition`. */
Table *table_of_row(Query *row);

/* Sets the table's id. */
void table_row_insert(Context *context, Table *table);
/* Stores the definition as it is: no version, no event. The caller holds the table's name exclusively. */
void table_row_update(Context *context, const Table *table);
/* Takes the partitions along, and records the event. */
void table_row_delete(Context *context, Table *table, bool deletes_files);

/* Where the table goes by default. */
const char *table_default_location(const Context *context, const Database *database, const char *name);
/* The table's place, if it is the default one; otherwise NULL. */
const char *table_home(Context *context, const Table *table);

/* Plans to delete a managed table's folder, and those of its partitions that lie elsewhere. */
MUST_CHECK bool table_plan_deletion(Context *context, const Table *table, FolderWork *work);
