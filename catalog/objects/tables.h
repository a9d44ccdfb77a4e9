/* Tables and views. */
#pragma once

#include "catalog/catalog.h"
#include "schema/outline.h"
#include "schema/pattern.h"

/* More work for the transaction of a change, which fails with it. It is given the table as stored. */
typedef struct {
    bool (*run)(Context *context, const Table *table, void *data);
    void *data;
} TableHook;

/* Completes `table` with what the catalog fills in. `also` may be NULL. */
MUST_CHECK bool table_create(Context *context, Table *table, const TableHook *also);

/* Does the checks and completion of table_create, and stores nothing. */
MUST_CHECK bool table_create_dry_run(Context *context, Table *table);

/* Both fail with ERROR_NO_DATABASE or ERROR_NO_TABLE. */
MUST_CHECK bool table_get(Context *context, const char *database, const char *name, Table **table);
MUST_CHECK bool table_outline_get(Context *context, const char *database, const char *name, TableOutline **outline);
/* table_get for each item of a batch: `*last` starts as NULL, and stays if it is the table named. */
MUST_CHECK bool table_get_unless_last(Context *context, const char *database, const char *name, Table **last);

typedef struct {
    const char *database;
    const Pattern *pattern;
    Strings types; /* as Hive clients see them; empty for all */
    /* In lower case. A walk may pass over the tables that do not have it in their texts (schema/outline.h). */
    const char *mentioning;
    Page page;
} TableQuery;

/* All three are in name order, and empty for a missing database. */
MUST_CHECK bool tables_names(Context *context, const TableQuery *query, Strings *names);
/* `table` holds only during the call, so a walk takes bounded memory. `visit` returns false to stop the walk. */
MUST_CHECK bool tables_walk(Context *context, const TableQuery *query, bool (*visit)(void *data, Table *table),
                            void *data);
MUST_CHECK bool table_outlines_walk(Context *context, const TableQuery *query,
                                    bool (*visit)(void *data, const TableOutline *outline), void *data);

/* The names that pass one of Hive's filters on owner, access time, name, type and parameters. */
MUST_CHECK bool tables_filter(Context *context, const char *database, const char *filter, MaybeInt limit,
                              Strings *names);

typedef struct {
    bool cascade;          /* the new columns go to every partition too */
    bool cascade_format;   /* with `cascade`: so do the SerDe and the input and output formats */
    bool keep_file_counts; /* under Hive's rules, numFiles and totalSize are not counted anew */
    bool any_type_change;  /* under Hive's rules, column types are not compared */
    bool skip_archive;     /* the replaced version is not kept, unless the columns change */
    bool declares;         /* it comes from a definition file: `pinned` is taken as given, and binds nothing */
    /* Conditions. A failed one is ERROR_CONFLICT. */
    MaybeInt expected_version;
    const char *expected_key, *expected_value;
} AlterTableOptions;

/* Replaces the definition, and completes `table`. Another name or database in it is a rename. Fields that the caller's
 * protocol lacks are kept. */
MUST_CHECK bool table_alter(Context *context, const char *database, const char *name, Table *table,
                            AlterTableOptions options);

/* `delete_data` counts only for a managed table under Hive's rules. */
MUST_CHECK bool table_drop(Context *context, const char *database, const char *name, bool delete_data);

/* Deletes the files of a managed table, or of the named partitions if `partitions` is set, and zeroes their counts. */
MUST_CHECK bool table_truncate(Context *context, const char *database, const char *name, Strings partitions);
