/* Changes to partitions. catalog/partitions/partition_cursor.h reads them. */
#pragma once

#include "catalog/catalog.h"

/* A partition, by its name if that is set, or else by its values. */
typedef struct {
    const char *name;
    Strings values;
} PartitionRef;
typedef LIST(PartitionRef) PartitionRefs;

/* The name as it is stored. The wrong number of values is ERROR_INVALID_ARGUMENT, and a name with other keys than the
 * table's is ERROR_NOT_FOUND. */
MUST_CHECK bool partition_resolve(Context *context, const Table *table, PartitionRef ref, const char **name);
MUST_CHECK bool partition_get(Context *context, const Table *table, PartitionRef ref, Partition **partition);

/* A batch is all or nothing, unless its options have `rejected`: then bad items are listed there and the rest apply. */
typedef struct {
    size_t index;
    ErrorCode code;
    const char *message;
} Rejection;
typedef LIST(Rejection) Rejections;

typedef struct {
    bool if_not_exists;
    Rejections *rejected;
} AddPartitionsOptions;

/* Leaves in `partitions` those that were added, completed. An unset descriptor or location defaults from the table. */
MUST_CHECK bool partitions_add(Context *context, const char *database, const char *table, Partitions *partitions,
                               AddPartitionsOptions options);

typedef struct {
    bool keep_file_counts; /* as for a table */
    bool is_commit;        /* it comes from catalog/commit/, which alone points partitions at hidden folders */
    Rejections *rejected;
} AlterPartitionsOptions;

/* Replaces the partitions that have these values. An unset descriptor or location stays as it was. Moves nothing. */
MUST_CHECK bool partitions_alter(Context *context, const char *database, const char *table, Partitions partitions,
                                 AlterPartitionsOptions options);

/* An alter that also changes the values. Under Hive's rules, a managed partition's folder moves to match. */
MUST_CHECK bool partition_rename(Context *context, const char *database, const char *table, Strings old_values,
                                 Partition *partition);

typedef struct {
    bool delete_data; /* counts only for a managed table under Hive's rules */
    bool if_exists;
    Rejections *rejected;
    Partitions *dropped; /* filled, if set */
} DropPartitionsOptions;

MUST_CHECK bool partitions_drop(Context *context, const char *database, const char *table, PartitionRefs refs,
                                DropPartitionsOptions options);

typedef struct {
    const char *from_database, *from_table, *to_database, *to_table;
    Parameters spec; /* values of the leading keys */
} Exchange;

/* Moves the matching partitions, with their folders, to a table of the same schema. */
MUST_CHECK bool partitions_exchange(Context *context, const Exchange *exchange, Partitions *moved);
