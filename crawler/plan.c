/* The shapes of plans, manifests and memories. */
#include "crawler/plan.h"

#include "schema/wire.h"

#include <glib.h>

static const Shape folder_memory_shape =
    STRUCT_SHAPE(FolderMemory,
    FIELD(FolderMemory, 1, key, &string_shape),
    FIELD(FolderMemory, 2, fingerprint, &i64_shape),
    FIELD(FolderMemory, 3, newest, &i64_shape),
    FIELD(FolderMemory, 4, withheld, &bool_shape),
    FIELD(FolderMemory, 5, findings, &findings_shape));

const Shape folder_memories_shape = LIST_SHAPE(&folder_memory_shape);

const Shape table_memory_shape = STRUCT_SHAPE(TableMemory,
    FIELD(TableMemory, 1, place, &string_shape),
    FIELD(TableMemory, 2, table_id, &i64_shape),
    FIELD(TableMemory, 3, stamp, &i64_shape),
    FIELD(TableMemory, 4, options, &i64_shape),
    FIELD(TableMemory, 5, created, &bool_shape),
    FIELD(TableMemory, 6, columns, &columns_shape),
    FIELD(TableMemory, 7, keys, &strings_shape),
    FIELD(TableMemory, 8, metadata_location, &string_shape),
    FIELD(TableMemory, 9, folders, &binary_shape));

static const Shape known_partition_shape =
    STRUCT_SHAPE(KnownPartition,
    FIELD(KnownPartition, 1, name, &string_shape),
    FIELD(KnownPartition, 2, key, &string_shape),
    FIELD(KnownPartition, 3, deprecated, &bool_shape));

static const Shape known_table_shape =
    STRUCT_SHAPE(KnownTable,
    FIELD(KnownTable, 1, table, &table_shape),
    FIELD(KnownTable, 2, partitions, LIST_OF(&known_partition_shape)),
    FIELD(KnownTable, 3, partitions_differ, &bool_shape));

static const Shape target_shape = STRUCT_SHAPE(Target,
    FIELD(Target, 1, database, &string_shape),
    FIELD(Target, 2, location, &string_shape),
    FIELD(Target, 3, place, &string_shape),
    FIELD(Target, 4, exclusions, &strings_shape),
    FIELD(Target, 5, sample_size, &i64_shape),
    FIELD(Target, 6, only_format, &i64_shape),
    FIELD(Target, 7, known_only, &bool_shape),
    FIELD(Target, 8, tables, LIST_OF(&known_table_shape)),
    FIELD(Target, 9, memories, LIST_OF(&table_memory_shape)),
    FIELD(Target, 10, only_folders, &strings_shape));

const Shape crawl_plan_shape =
    STRUCT_SHAPE(CrawlPlan,
    FIELD(CrawlPlan, 1, crawler, &crawler_shape),
    FIELD(CrawlPlan, 2, classifiers, LIST_OF(&classifier_shape)),
    FIELD(CrawlPlan, 3, roots, &strings_shape),
    FIELD(CrawlPlan, 4, state, &string_shape),
    FIELD(CrawlPlan, 5, taken_names, &strings_shape),
    FIELD(CrawlPlan, 6, targets, LIST_OF(&target_shape)));

static const Shape new_partition_shape = STRUCT_SHAPE(NewPartition,
    FIELD(NewPartition, 1, values, &strings_shape),
    FIELD(NewPartition, 2, key, &string_shape));

static const Shape change_shape = STRUCT_SHAPE(Change,
    FIELD(Change, 1, report, &table_report_shape),
    FIELD(Change, 2, place, &string_shape),
    FIELD(Change, 3, table_id, &i64_shape),
    FIELD(Change, 4, stamp, &i64_shape),
    FIELD(Change, 5, table, &table_shape),
    FIELD(Change, 6, partitions, LIST_OF(&new_partition_shape)),
    FIELD(Change, 7, vanished, &parameters_shape),
    FIELD(Change, 8, returned, &strings_shape),
    FIELD(Change, 9, memory, &table_memory_shape),
    FIELD(Change, 10, forgets, &bool_shape),
    FIELD(Change, 11, cascades, &bool_shape));

const Shape crawl_manifest_shape =
    STRUCT_SHAPE(CrawlManifest,
    FIELD(CrawlManifest, 1, changes, LIST_OF(&change_shape)),
    FIELD(CrawlManifest, 2, findings, &findings_shape),
    FIELD(CrawlManifest, 3, summary, &crawl_summary_shape));

uint64_t hash_bytes(Bytes bytes, uint64_t seed)
{
    uint64_t hash = seed ^ 0xcbf29ce484222325; /* FNV-1a, then a finaliser, so that sums of hashes do not cancel */
    for (size_t i = 0; i < bytes.size; i++)
        hash = (hash ^ (uint8_t)bytes.data[i]) * 0x100000001b3;
    hash = (hash ^ hash >> 33) * 0xff51afd7ed558ccd;
    return hash ^ hash >> 33;
}

int64_t table_stamp(Arena *arena, const Table *table)
{
    Format format = table_format(table);
    const char *dialect = arena_printf(arena, "%d %d %d %d %d %d %d", format.kind, format.delimiter, format.quote,
                                       format.header_lines, format.multi_line, format.iso_timestamps, table->pinned);
    uint64_t stamp = hash_bytes(bytes_of(dialect), hash_bytes(bytes_of(table_location(table)), 0));
    Columns columns = table_columns(table);
    stamp = hash_bytes(wire_encode_to_arena(arena, &columns_shape, &columns, WIRE_CLIENT), stamp);
    return (int64_t)hash_bytes(wire_encode_to_arena(arena, &columns_shape, &table->partition_keys, WIRE_CLIENT), stamp);
}
