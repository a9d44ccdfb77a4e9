/* Rows of `partitions`, with their shared descriptors and their index, for the files of catalog/ that change them. */
#pragma once

#include "catalog/partitions/partitions.h"
#include "catalog/totals/sizes.h"
#include "schema/sort_key.h"

/* A partition on its way into the table. */
typedef struct {
    Partition *partition;
    Partition *old; /* what it replaces, in an alter */
    size_t index;   /* in the caller's batch */
    const char *name, *place;
    bool at_default_location, at_default_place;
} PartitionPlan;
typedef LIST(PartitionPlan) PartitionPlans;

/* Completes a partition that has a descriptor, and fills the rest of its plan. Needs no transaction. */
MUST_CHECK bool partition_plan(Context *context, const Table *table, PartitionPlan *plan);

/* The place of a stored partition. */
const char *partition_stored_place(Context *context, const Table *table, const char *name);
bool partition_row_exists(Context *context, const Table *table, const char *name);

/* With a list, moves the context's error into it and is true. Without one, or if the fault is not the item's, is false.
 */
MUST_CHECK bool partition_reject(Context *context, Rejections *rejected, size_t index);

/* Writes rows of one table in a write transaction. Set the first two members, and finish it. The partitions that it is
 * given must last until then. */
typedef struct {
    Context *context;
    const Table *table;
    const KeyKind *kinds;
    Buffer scratch;
    /* Partitions in a batch mostly share one descriptor, whose count of uses is then updated once. */
    Descriptor descriptor;
    int64_t descriptor_id, new_uses;
    /* The table's totals are updated once too. */
    Tally change;
    bool has_arrivals;
    Arena old_row;
} PartitionWriter;

/* False if it exists. */
bool partition_row_insert(PartitionWriter *writer, const PartitionPlan *plan);
/* Replaces the row that has `old_name`, which may differ from the plan's. What refers to the row follows it. */
void partition_row_update(PartitionWriter *writer, const char *old_name, const PartitionPlan *plan);
/* Replaces only the values, times and parameters. */
void partition_row_update_fields(Context *context, const Table *table, const char *name, const Partition *partition);
void partition_row_delete(PartitionWriter *writer, const char *name);
void partition_writer_finish(PartitionWriter *writer);

/* Records an ALTER_PARTITION event for each plan. */
void partition_plans_announce(Context *context, Table *table, PartitionPlans plans, bool is_truncate);

/* Changes to all of a table's partitions, in the transaction that alters it. */
/* Repoints the partitions that lay in the table's folder, which has moved. None may be in a former home. */
void partition_rows_follow_move(Context *context, const Table *old, const Table *table);
/* Renames and indexes them for the table's new keys. */
void partition_rows_rekey(Context *context, const Table *table);
/* Indexes them anew by each key whose new type sorts otherwise. */
void partition_rows_follow_types(Context *context, const Table *old, const Table *table);
void partition_rows_set_columns(Context *context, const Table *table, bool with_format);
