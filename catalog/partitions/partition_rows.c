/* Writes rows of `partitions`, `descriptors` and `partition_keys`, which always change together. */
#include "catalog/partitions/partition_rows.h"

#include "catalog/events.h"
#include "catalog/internal.h"
#include "catalog/objects/privileges.h"
#include "catalog/objects/rules.h"
#include "schema/filter.h"
#include "schema/partition_name.h"
#include "schema/wire.h"

#include <zlib.h>

bool partition_resolve(Context *context, const Table *table, PartitionRef ref, const char **name)
{
    Columns keys = table->partition_keys;
    if (ref.name && !partition_name_values(context->arena, keys, ref.name, &ref.values))
        return refuse(context, ERROR_NOT_FOUND, "table %s.%s has no partition named '%s'", table->database, table->name,
                      ref.name);
    if (keys.count == 0)
        return refuse(context, ERROR_INVALID_ARGUMENT, "table %s.%s is not partitioned", table->database, table->name);
    if (ref.values.count != keys.count)
        return refuse(context, ERROR_INVALID_ARGUMENT, "table %s.%s has %zu partition keys, but %zu values were given",
                      table->database, table->name, keys.count, ref.values.count);
    *name = partition_name(context->arena, keys, ref.values);
    return strlen(*name) <= LONGEST_PARTITION_NAME ||
           refuse(context, ERROR_INVALID_ARGUMENT, "partition name '%.40s...' is longer than %d bytes", *name,
                  LONGEST_PARTITION_NAME);
}

static const char *default_place(Arena *arena, const Table *table, const char *name)
{
    return table->place ? text_concat(arena, table->place, name, "/") : NULL;
}

bool partition_plan(Context *context, const Table *table, PartitionPlan *plan)
{
    Arena *arena = context->arena;
    Partition *partition = plan->partition;
    if (!partition_resolve(context, table, (PartitionRef){.values = partition->values}, &plan->name) ||
        !rules_column_names(context, partition->descriptor->columns))
        return false;
    const char **location = &partition->descriptor->location;
    const char *usual = table_location(table) ? location_join(arena, table_location(table), plan->name) : NULL;
    bool is_new = !plan->old || !text_equal(*location, plan->old->descriptor->location);
    if (text_is_empty(*location))
        *location = usual;
    else if (context->rules == RULES_HIVE && is_new && !text_equal(*location, usual) &&
             !location_normalise(arena, *location, location, context->error))
        return false;
    const char *usual_place = default_place(arena, table, plan->name);
    plan->at_default_location = text_equal(*location, usual);
    plan->place = plan->at_default_location ? usual_place : place_of(arena, *location);
    plan->at_default_place = text_equal(plan->place, usual_place);
    partition->database = table->database;
    partition->table = table->name;
    partition->catalog = CATALOG_NAME;
    partition->column_statistics = (Bytes){0};
    if (!plan->old)
        partition->create_time = rules_create_time(context, partition->create_time);
    else if (context->rules == RULES_PLAIN || partition->create_time == 0)
        partition->create_time = plan->old->create_time;
    rules_stamp(context, &partition->parameters);
    return true;
}

const char *partition_stored_place(Context *context, const Table *table, const char *name)
{
    g_autoptr(Query) row = sql(context,
                               "SELECT p.place, coalesce(h.place, ?) FROM partitions p LEFT JOIN former_homes h USING "
                               "(descriptor_id) WHERE p.table_id = ? AND name = ?",
                               table->place, table->id, name);
    if (!sql_next(row))
        return NULL;
    const char *own = sql_text(row, 0), *home = sql_peek_text(row, 1);
    if (own)
        return *own ? own : NULL;
    return text_is_empty(home) ? NULL : text_concat(context->arena, home, name, "/");
}

bool partition_row_exists(Context *context, const Table *table, const char *name)
{
    return sql_number(context, "SELECT 1 FROM partitions WHERE table_id = ? AND name = ?", table->id, name);
}

bool partition_reject(Context *context, Rejections *rejected, size_t index)
{
    Error *error = context->error;
    if (!rejected || error->code >= ERROR_IO)
        return false;
    *list_add(context->arena, rejected) = (Rejection){index, error->code, arena_strdup(context->arena, error->message)};
    error_clear(error);
    return true;
}

static int64_t hash_of(Bytes bytes)
{
    return (int64_t)crc32_z(0, (const Bytef *)bytes.data, bytes.size);
}

static void count_uses(Context *context, int64_t descriptor_id, int64_t change)
{
    if (change != 0)
        sql_run(context, "UPDATE descriptors SET uses = uses + ? WHERE id = ?", change, descriptor_id);
    if (change <= 0)
        sql_run(context, "DELETE FROM descriptors WHERE id = ? AND uses = 0", descriptor_id);
}

static void flush_uses(PartitionWriter *writer)
{
    if (writer->descriptor_id)
        count_uses(writer->context, writer->descriptor_id, writer->new_uses);
    writer->descriptor_id = writer->new_uses = 0;
}

static void release_descriptor(PartitionWriter *writer, int64_t id)
{
    if (id == writer->descriptor_id)
        writer->new_uses--;
    else
        count_uses(writer->context, id, -1);
}

static void share_descriptor(PartitionWriter *writer, Descriptor descriptor)
{
    Context *context = writer->context;
    descriptor.location = NULL;
    if (writer->descriptor_id && shape_equal(&descriptor_shape, &descriptor, &writer->descriptor))
        return;
    flush_uses(writer);
    writer->descriptor = descriptor;
    writer->scratch.size = 0;
    wire_encode(&writer->scratch, &descriptor_shape, &descriptor, WIRE_STORED);
    Bytes bytes = buffer_bytes(&writer->scratch);
    int64_t table_id = writer->table->id, hash = hash_of(bytes);
    writer->descriptor_id = sql_number(context,
                                       "SELECT id FROM descriptors WHERE table_id = ? AND hash = ? AND definition = ? "
                                       "AND NOT EXISTS (SELECT 1 FROM former_homes WHERE descriptor_id = id)",
                                       table_id, hash, bytes);
    if (!writer->descriptor_id) {
        sql_run(context, "INSERT INTO descriptors (table_id, hash, uses, definition) VALUES (?, ?, 0, ?)", table_id,
                hash, bytes);
        writer->descriptor_id = sql_last_id(context);
    }
}

static Bytes own_fields(PartitionWriter *writer, Partition partition)
{
    partition.database = partition.table = partition.catalog = NULL;
    partition.descriptor = NULL;
    writer->scratch.size = 0;
    wire_encode_fields(&writer->scratch, &partition_shape, &partition, WIRE_CLIENT);
    return buffer_bytes(&writer->scratch);
}

static void insert_key(Context *context, int64_t table_id, size_t position, const char *key, const char *name,
                       int64_t id)
{
    sql_run(context, "INSERT INTO partition_keys VALUES (?, ?, ?, ?, ?)", table_id, position, key, name, id);
}

/* Without an id, removes the name. The values come from the name, as they do when a filter is checked. */
static void index_name(PartitionWriter *writer, const char *name, int64_t id)
{
    Context *context = writer->context;
    if (!writer->kinds)
        writer->kinds = key_kinds(context->arena, writer->table->partition_keys);
    Parameters parts = partition_name_parse(context->arena, name);
    for (size_t i = 0; i < parts.count; i++) {
        const char *key = sort_key(context->arena, writer->kinds[i], parts.items[i].value);
        if (id)
            insert_key(context, writer->table->id, i, key, name, id);
        else
            sql_run(context,
                    "DELETE FROM partition_keys WHERE table_id = ? AND position = ? AND sort_key = ? AND name = ?",
                    writer->table->id, i, key, name);
    }
}

static const char *stored_location(const PartitionPlan *plan)
{
    return plan->at_default_location ? NULL : plan->partition->descriptor->location;
}

/* "" is a location that names no folder. */
static const char *stored_place(const PartitionPlan *plan)
{
    return plan->at_default_place ? NULL : plan->place ? plan->place : "";
}

static void count_arrival(PartitionWriter *writer, const PartitionPlan *plan)
{
    tally_add(&writer->change, plan->partition->parameters);
    writer->has_arrivals = true;
}

bool partition_row_insert(PartitionWriter *writer, const PartitionPlan *plan)
{
    share_descriptor(writer, *plan->partition->descriptor);
    if (!sql_run(writer->context, "INSERT OR IGNORE INTO partitions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                 writer->table->id, plan->name, writer->descriptor_id, stored_location(plan), stored_place(plan),
                 plan->partition->analyzed_time, own_fields(writer, *plan->partition)))
        return false;
    writer->new_uses++;
    count_arrival(writer, plan);
    index_name(writer, plan->name, sql_last_id(writer->context));
    privileges_inherit(writer->context, writer->table, plan->name);
    return true;
}

/* Takes a row that is about to be replaced or deleted out of the table's totals, and returns its descriptor's id. */
static int64_t discount_row(PartitionWriter *writer, const char *name)
{
    g_autoptr(Query) row =
        sql(writer->context, "SELECT descriptor_id, fields FROM partitions WHERE table_id = ? AND name = ?",
            writer->table->id, name);
    if (!sql_next(row))
        return 0;
    tally_remove(&writer->old_row, &writer->change, sql_bytes(row, 1));
    return sql_int(row, 0);
}

/* Returns the row's id. */
static int64_t rename_row(Context *context, int64_t table_id, const char *old_name, const char *name)
{
    int64_t id = sql_number(context, "SELECT id FROM partitions WHERE table_id = ? AND name = ?", table_id, old_name);
    if (!text_equal(name, old_name))
        sql_run(context, "UPDATE partitions SET name = ? WHERE id = ?", name, id);
    return id;
}

void partition_row_update(PartitionWriter *writer, const char *old_name, const PartitionPlan *plan)
{
    share_descriptor(writer, *plan->partition->descriptor);
    writer->new_uses++;
    release_descriptor(writer, discount_row(writer, old_name));
    count_arrival(writer, plan);
    sql_run(writer->context,
            "UPDATE partitions SET descriptor_id = ?, location = ?, place = ?, analyzed_time = ?, fields = ? WHERE "
            "table_id = ? AND name = ?",
            writer->descriptor_id, stored_location(plan), stored_place(plan), plan->partition->analyzed_time,
            own_fields(writer, *plan->partition), writer->table->id, old_name);
    if (text_equal(old_name, plan->name))
        return;
    index_name(writer, old_name, 0);
    index_name(writer, plan->name, rename_row(writer->context, writer->table->id, old_name, plan->name));
}

void partition_row_update_fields(Context *context, const Table *table, const char *name, const Partition *partition)
{
    PartitionWriter writer = {.context = context, .table = table};
    if (discount_row(&writer, name))
        tally_add(&writer.change, partition->parameters);
    sql_run(context, "UPDATE partitions SET fields = ? WHERE table_id = ? AND name = ?",
            own_fields(&writer, *partition), table->id, name);
    partition_writer_finish(&writer);
}

void partition_row_delete(PartitionWriter *writer, const char *name)
{
    release_descriptor(writer, discount_row(writer, name));
    sql_run(writer->context, "DELETE FROM partitions WHERE table_id = ? AND name = ?", writer->table->id, name);
    index_name(writer, name, 0);
}

void partition_writer_finish(PartitionWriter *writer)
{
    flush_uses(writer);
    sizes_change(writer->context, writer->table->id, &writer->change, writer->has_arrivals);
    arena_release(&writer->old_row);
    buffer_release(&writer->scratch);
}

void partition_plans_announce(Context *context, Table *table, PartitionPlans plans, bool is_truncate)
{
    Events events = {.items = arena_array(context->arena, Event, plans.count), .count = plans.count};
    for (size_t i = 0; i < plans.count; i++)
        events.items[i] = (Event){.type = "ALTER_PARTITION",
                                  .table = table,
                                  .old_partition = plans.items[i].old,
                                  .partitions = {.items = plans.items[i].partition, .count = 1},
                                  .is_truncate = is_truncate};
    events_record(context, events);
}

void partition_rows_follow_move(Context *context, const Table *old, const Table *table)
{
    sql_run(context,
            "UPDATE partitions SET location = NULL WHERE table_id = ? AND place IS NULL AND location IS NOT NULL",
            old->id);
    sql_run(context,
            "UPDATE partitions SET location = rtrim(?1 || substr(place, length(?3) + 1), '/'), place = ?2 || "
            "substr(place, length(?3) + 1) "
            "WHERE table_id = ?4 AND location IS NOT NULL AND substr(place, 1, length(?3)) = ?3",
            location_join(context->arena, table_location(table), ""), table->place, old->place, old->id);
}

void partition_rows_rekey(Context *context, const Table *table)
{
    sql_run(context, "DELETE FROM partition_keys WHERE table_id = ?", table->id);
    Strings names = sql_strings(context, "SELECT name FROM partitions WHERE table_id = ?", table->id);
    PartitionWriter writer = {
        .context = context, .table = table, .kinds = key_kinds(context->arena, table->partition_keys)};
    Arena scratch = {0}, *lasting = context->arena;
    context->arena = &scratch;
    EACH (old_name, names) {
        const char *name = partition_name(&scratch, table->partition_keys, partition_name_split(&scratch, *old_name));
        index_name(&writer, name, rename_row(context, table->id, *old_name, name));
        arena_reset(&scratch);
    }
    context->arena = lasting;
    arena_release(&scratch);
}

static void reindex_key(Context *context, int64_t table_id, size_t position, KeyKind kind)
{
    sql_run(context, "DELETE FROM partition_keys WHERE table_id = ? AND position = ?", table_id, position);
    Arena scratch = {0};
    g_autoptr(Query) rows = sql(context, "SELECT name, id FROM partitions WHERE table_id = ?", table_id);
    for (; sql_next(rows); arena_reset(&scratch)) {
        const char *name = sql_peek_text(rows, 0);
        Strings values = partition_name_split(&scratch, name);
        if (position < values.count)
            insert_key(context, table_id, position, sort_key(&scratch, kind, values.items[position]), name,
                       sql_int(rows, 1));
    }
    arena_release(&scratch);
}

void partition_rows_follow_types(Context *context, const Table *old, const Table *table)
{
    const KeyKind *before = key_kinds(context->arena, old->partition_keys),
                  *kinds = key_kinds(context->arena, table->partition_keys);
    for (size_t i = 0; i < table->partition_keys.count; i++)
        if (kinds[i] != before[i])
            reindex_key(context, table->id, i, kinds[i]);
}

void partition_rows_set_columns(Context *context, const Table *table, bool with_format)
{
    LIST(int64_t) ids = {0};
    g_autoptr(Query) rows = sql(context, "SELECT id FROM descriptors WHERE table_id = ?", table->id);
    while (sql_next(rows))
        *list_add(context->arena, &ids) = sql_int(rows, 0);
    EACH (id, ids) {
        g_autoptr(Query) row = sql(context, "SELECT definition FROM descriptors WHERE id = ?", *id);
        if (!sql_next(row))
            return;
        Descriptor *descriptor = sql_object(row, 0, &descriptor_shape);
        descriptor->columns = table_columns(table);
        if (with_format) {
            descriptor->serde = table->descriptor->serde;
            descriptor->input_format = table->descriptor->input_format;
            descriptor->output_format = table->descriptor->output_format;
        }
        Bytes bytes = sql_blob(context, &descriptor_shape, descriptor);
        sql_run(context, "UPDATE descriptors SET hash = ?, definition = ? WHERE id = ?", hash_of(bytes), bytes, *id);
    }
}
