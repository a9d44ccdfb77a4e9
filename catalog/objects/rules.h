/* Checks and defaults that databases, tables and partitions share. */
#pragma once

#include "catalog/catalog.h"
#include "storage/folders.h"

enum { LONGEST_NAME = 255, LONGEST_PARTITION_NAME = 4000 };

/* Checks the name of a new database or table, and lowers its case. `kind` is "database" or "table". */
MUST_CHECK bool rules_name(Context *context, const char *kind, const char **name);

/* Checks that columns have names, and lowers their case. */
MUST_CHECK bool rules_column_names(Context *context, Columns columns);

/* Checks a table's definition and settles its type. `old` is what it replaces, or NULL. */
MUST_CHECK bool rules_table(Context *context, Table *table, const Table *old);

/* Under Hive's rules, fills in transient_lastDdlTime if it is absent. */
void rules_stamp(Context *context, Parameters *parameters);

/* The creation time of a new object. */
int64_t rules_create_time(const Context *context, int64_t given);

/* Whether skep makes and counts this folder of the table. An external table's folders on S3 are left to their owner. */
bool rules_works_on(const Context *context, const Table *table, const char *place);

bool rules_has_file_counts(Parameters parameters);
void rules_set_file_counts(Context *context, Parameters *parameters, FolderSize size);
/* Counts the files anew, if skep works on that folder. */
MUST_CHECK bool rules_recount(Context *context, const Table *table, const char *place, Parameters *parameters);
