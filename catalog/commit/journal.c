/* Stores the records of commits, and changes slots' entries to match. */
#include "catalog/commit/journal.h"

#include "catalog/events.h"
#include "catalog/objects/statistics.h"
#include "catalog/objects/table_rows.h"
#include "catalog/objects/tables.h"
#include "catalog/partitions/partitions.h"

/* clang-format off */
static const Shape publication_shape = STRUCT_SHAPE(Publication,
    FIELD(Publication, 1, slot, &string_shape),
    FIELD(Publication, 2, from, &string_shape),
    FIELD(Publication, 3, files, &slot_files_shape),
    FIELD(Publication, 4, keys, &strings_shape),
    FIELD(Publication, 5, rows, &maybe_i64_shape));

static const Shape retired_shape = STRUCT_SHAPE(Retired,
    FIELD(Retired, 1, slot, &string_shape),
    FIELD(Retired, 2, location, &string_shape),
    FIELD(Retired, 3, place, &string_shape),
    FIELD(Retired, 4, away, &string_shape),
    FIELD(Retired, 5, recorded, &slot_files_shape),
    FIELD(Retired, 6, copies, &slot_files_shape),
    FIELD(Retired, 7, begun, &bool_shape),
    FIELD(Retired, 8, stalled, &bool_shape));
/* clang-format on */

bool publication_insert(Context *context, const Table *table, const char *staging, const Publication *publication)
{
    sql_run(context, "INSERT INTO publications (table_id, partition, staging, record) VALUES (nullif(?, 0), ?, ?, ?)",
            table ? table->id : 0, publication->slot, staging, sql_blob(context, &publication_shape, publication));
    return true;
}

Publication *publication_of_row(Query *row, int column)
{
    return sql_object(row, column, &publication_shape);
}

RetiredList retired_list(Context *context, const Table *table, const char *slot)
{
    RetiredList list = {0};
    g_autoptr(Query) rows = sql(context,
                                "SELECT record, due_time FROM retired_folders WHERE table_id = ? AND partition "
                                "BETWEEN ? AND ? ORDER BY partition, is_plain DESC",
                                table->id, slot ? slot : "", slot ? slot : "\xff");
    while (sql_next(rows)) {
        Retired *retired = list_add(context->arena, &list);
        *retired = *(Retired *)sql_object(rows, 0, &retired_shape);
        retired->due_time = sql_int(rows, 1);
    }
    return list;
}

bool retired_put(Context *context, const Table *table, const Retired *retired)
{
    sql_run(context, "INSERT OR REPLACE INTO retired_folders VALUES (?, ?, ?, ?, ?, ?)", table->id, retired->slot,
            retired->place, retired->away != NULL, retired->due_time, sql_blob(context, &retired_shape, retired));
    return true;
}

bool retired_delete(Context *context, const Table *table, const Retired *retired)
{
    sql_run(context, "DELETE FROM retired_folders WHERE table_id = ? AND partition = ? AND place = ?", table->id,
            retired->slot, retired->place);
    return true;
}

Retired retired_of(const Context *context, const Slot *slot)
{
    return (Retired){.slot = slot->name,
                     .location = slot->location,
                     .place = slot->place,
                     .recorded = slot->files,
                     .due_time = now_milliseconds() + context->catalog->grace_seconds * 1000};
}

static bool find_plain_location(Context *context, const Table *table, const char **location)
{
    RetiredList retired = retired_list(context, table, "");
    if (retired.count && retired.items->away && text_equal(retired.items->away, table->place))
        *location = retired.items->location;
    return true;
}

bool table_plain_location(Context *context, const Table *table, const char **location)
{
    *location = table_location(table);
    bool may_be_hidden = !table->partition_keys.count && table->place && strstr(table->place, "/" HIDDEN_FOLDER "/");
    return !may_be_hidden || READING(context, find_plain_location(context, table, location));
}

bool table_as_settled(Context *context, Table *table)
{
    const char *location;
    if (!table_plain_location(context, table, &location))
        return false;
    if (location != table_location(table)) {
        table->descriptor = descriptor_pointed_at(context->arena, table->descriptor, location);
        table->place = place_of(context->arena, location);
    }
    return true;
}

static bool is_hidden_folder(Arena *arena, const char *location)
{
    const char *mark = g_strrstr(location, "/" HIDDEN_FOLDER "/"),
               *attempt = mark ? mark + sizeof HIDDEN_FOLDER + 1 : "";
    return g_uuid_string_is_valid(arena_strndup(arena, attempt, strcspn(attempt, "/")));
}

bool commit_has_retired(Context *context, const Table *table, const char *slot, const char *location)
{
    RetiredList list = retired_list(context, table, slot);
    EACH (retired, list)
        if (text_equal(retired->place, place_of(context->arena, location)))
            return !retired->stalled;
    /* One that has been swept is on no record. */
    return location && context->rules != RULES_COPY && is_hidden_folder(context->arena, location);
}

bool commit_is_publishing(Context *context, const Table *table, const char *slot)
{
    return sql_number(context, "SELECT 1 FROM publications WHERE table_id = ? AND partition BETWEEN ? AND ?", table->id,
                      slot ? slot : "", slot ? slot : "\xff");
}

bool commit_require_published(Context *context, const Table *table, const char *slot)
{
    return !commit_is_publishing(context, table, slot) ||
           refuse(context, ERROR_REFUSED,
                  "a run's output is still being published to table %s.%s: try again when that has ended",
                  table->database, table->name);
}

/* A count that is not known, before or now, is better absent than wrong. */
static void set_count(Arena *arena, Parameters *parameters, const char *key, MaybeInt count, bool adds)
{
    const char *text = parameters_get(*parameters, key);
    int64_t before = 0;
    if (count.set && (!adds || (text && g_ascii_string_to_signed(text, 10, 0, INT64_MAX / 2, &before, NULL))))
        parameters_set(arena, parameters, key, text_of_number(arena, before + count.value));
    else
        parameters_remove(arena, parameters, key);
}

static void update_counts(Arena *arena, Parameters *parameters, SlotUpdate update)
{
    set_count(arena, parameters, "numFiles", (MaybeInt)SOME((int64_t)update.files.count), update.adds);
    set_count(arena, parameters, "totalSize", (MaybeInt)SOME(slot_files_bytes(update.files)), update.adds);
    if (update.rows.set || !update.keeps_rows)
        set_count(arena, parameters, "numRows", update.rows, update.adds);
    if (update.keeps_rows)
        return;
    Parameters before = *parameters;
    EACH (parameter, before)
        if (text_starts_with(parameter->key, "spark.sql.statistics.") ||
            text_equal(parameter->key, "COLUMN_STATS_ACCURATE") || text_equal(parameter->key, "rawDataSize"))
            parameters_remove(arena, parameters, parameter->key);
}

Descriptor *descriptor_pointed_at(Arena *arena, const Descriptor *old, const char *location)
{
    Descriptor *descriptor = arena_clone(arena, old);
    if (!location)
        return descriptor;
    descriptor->location = location;
    if (old->serde && text_equal(place_of(arena, parameters_get(old->serde->parameters, "path")),
                                 place_of(arena, descriptor_location(old)))) {
        descriptor->serde = arena_clone(arena, old->serde);
        parameters_set(arena, &descriptor->serde->parameters, "path", location);
    }
    return descriptor;
}

/* A pointer and counts make no version. */
static bool update_table(Context *context, Table *old, SlotUpdate update)
{
    Table table = *old;
    table.descriptor = descriptor_pointed_at(context->arena, old->descriptor, update.location);
    table.place = place_of(context->arena, table_location(&table));
    update_counts(context->arena, &table.parameters, update);
    table_row_update(context, &table);
    event_record(context, (Event){.type = "ALTER_TABLE", .table = &table, .old_table = old});
    return true;
}

static bool update_partition(Context *context, const Table *table, const Slot *slot, SlotUpdate update)
{
    Partition partition = slot->partition ? *slot->partition : (Partition){.values = slot->values};
    Partitions one = {.items = &partition, .count = 1};
    if (slot->partition) {
        partition.descriptor = descriptor_pointed_at(context->arena, partition.descriptor, update.location);
    } else {
        partition.descriptor = descriptor_pointed_at(context->arena, table->descriptor,
                                                     update.location ? update.location : slot->location);
        update.adds = false;
    }
    /* Trino reads a partition by its own columns, and the files may have the table's newest. */
    partition.descriptor->columns = table_columns(table);
    update_counts(context->arena, &partition.parameters, update);
    return slot->partition ? partitions_alter(context, table->database, table->name, one,
                                              (AlterPartitionsOptions){.is_commit = true})
                           : partitions_add(context, table->database, table->name, &one, (AddPartitionsOptions){0});
}

bool slot_update(Context *context, const char *database, const char *name, const Slot *read, SlotUpdate update)
{
    Table *table;
    Slot slot;
    if (!table_get(context, database, name, &table) || !slot_get(context, table, read->name, &slot))
        return false;
    if (!text_equal(slot.location, read->location) || (read->partition && !slot.partition))
        return refuse(context, ERROR_CONFLICT, "another writer has moved or dropped %s%s%stable %s.%s",
                      *slot.name ? "partition " : "", slot.name, *slot.name ? " of " : "", database, name);
    if (!update.keeps_rows)
        statistics_forget(context, table, *slot.name ? slot.name : NULL);
    return *slot.name ? update_partition(context, table, &slot, update) : update_table(context, table, update);
}
