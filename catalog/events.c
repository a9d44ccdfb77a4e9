/* Writes, reads and expires the notification log. */
#include "catalog/events.h"

#include "catalog/internal.h"
#include "schema/partition_name.h"
#include "schema/wire.h"

#include <inttypes.h>
#include <time.h>

enum { PARTITIONS_PER_EVENT = 1000, READ_BYTES = 2 << 20, EXPIRED_PER_TRANSACTION = 1000 };

static const Shape details_shape =
    STRUCT_SHAPE(Event,
    FIELD(Event, 1, database, &database_shape),
    FIELD(Event, 2, old_database, &database_shape),
    FIELD(Event, 3, table, &table_shape),
    FIELD(Event, 4, old_table, &table_shape),
    FIELD(Event, 5, partitions, &partitions_shape),
    FIELD(Event, 6, old_partition, &partition_shape),
    FIELD(Event, 7, is_truncate, &bool_shape),
    FIELD(Event, 8, other, &binary_shape),
    FIELD(Event, 9, table_ahead, &i64_shape));

static const char *default_location(Arena *arena, const Table *table, const Partition *partition)
{
    return location_join(arena, table_location(table), partition_name(arena, table->partition_keys, partition->values));
}

/* Most of a partition's bytes are nearly always the table's: its columns, or its whole descriptor at the default
 * location. Those are left out, and put back on reading. */
static Partition abridged(Arena *arena, const Table *table, Columns *usual, Partition partition)
{
    Descriptor own = *partition.descriptor;
    if (!shape_equal(&columns_shape, &own.columns, usual))
        return partition;
    *usual = own.columns; /* the next one likely shares this very list */
    own.columns = (Columns){0};
    if (table_location(table) && text_equal(own.location, default_location(arena, table, &partition))) {
        Descriptor implied = *table->descriptor;
        implied.columns = own.columns;
        implied.location = own.location;
        partition.descriptor = shape_equal(&descriptor_shape, &own, &implied) ? NULL : partition.descriptor;
    }
    if (partition.descriptor)
        partition.descriptor = arena_clone(arena, &own);
    return partition;
}

static void restore(Arena *arena, const Table *table, Partition *partition)
{
    if (!partition->descriptor) {
        partition->descriptor = arena_clone(arena, table->descriptor);
        partition->descriptor->location = default_location(arena, table, partition);
    } else if (partition->descriptor->columns.count == 0) {
        partition->descriptor->columns = table_columns(table);
    }
}

/* Each `usual` is a list that equals the table's columns. */
static void insert(Context *context, Event event, Columns *usual, Columns *usual_of_old, Buffer *details)
{
    Arena *arena = context->arena;
    Partitions whole = event.partitions;
    event.partitions = (Partitions){0};
    Partition old;
    if (event.table) {
        event.database_name = event.table->database;
        event.table_name = event.table->name;
        EACH (partition, whole)
            *list_add(arena, &event.partitions) = abridged(arena, event.table, usual, *partition);
        if (event.old_partition) {
            old = abridged(arena, event.table, usual_of_old, *event.old_partition);
            event.old_partition = &old;
        }
    } else if (event.database) {
        event.database_name = event.database->name;
    }
    event.table = event.table_ahead ? NULL : event.table;
    details->size = 0;
    wire_encode(details, &details_shape, &event, WIRE_STORED);
    sql_run(context, "INSERT INTO events (time, type, database, table_name, details) VALUES (?, ?, ?, ?, ?)",
            time(NULL), event.type, event.database_name, event.table_name, buffer_bytes(details));
}

void events_record(Context *context, Events events)
{
    Buffer details = {0};
    const Table *table = events.count ? events.items->table : NULL;
    Columns usual = table ? table_columns(table) : (Columns){0}, usual_of_old = usual;
    for (size_t i = 0; i < events.count; i++) {
        events.items[i].table_ahead = (int64_t)(events.count - 1 - i);
        insert(context, events.items[i], &usual, &usual_of_old, &details);
    }
    buffer_release(&details);
}

void event_record(Context *context, Event event)
{
    Partitions all = event.partitions;
    size_t count = MAX(1, (all.count + PARTITIONS_PER_EVENT - 1) / PARTITIONS_PER_EVENT);
    Events parts = {.items = count > 1 ? arena_array(context->arena, Event, count) : &event, .count = count};
    for (size_t i = 0, done = 0; count > 1 && i < count; i++, done += PARTITIONS_PER_EVENT) {
        parts.items[i] = event;
        parts.items[i].partitions =
            (Partitions){.items = all.items + done, .count = MIN(all.count - done, PARTITIONS_PER_EVENT)};
    }
    events_record(context, parts);
}

static Query *select_events(Context *context, const EventQuery *query)
{
    return sql(context,
               "SELECT id, time, type, database, table_name, details FROM events "
               "WHERE id > ?1 AND id <= ?2 AND (?3 IS NULL OR database = ?3) ORDER BY id",
               query->after, query->last.set ? query->last.value : INT64_MAX,
               text_lower(context->arena, query->database));
}

static bool names_table(Strings tables, const char *name)
{
    EACH (table, tables)
        if (text_equal_nocase(*table, name))
            return true;
    return tables.count == 0;
}

static bool next_match(Query *rows, const EventQuery *query, size_t found)
{
    while (found < query->limit && sql_next(rows)) {
        const char *type = sql_peek_text(rows, 2);
        if ((query->types.count == 0 || strings_contain(query->types, type)) &&
            !strings_contain(query->skipped_types, type) && names_table(query->tables, sql_peek_text(rows, 4)))
            return true;
    }
    return false;
}

/* The event that last lent its table to earlier ones. */
typedef struct {
    int64_t id;
    Table *table;
} Lender;

static bool borrow_table(Context *context, Event *event, Lender *lender)
{
    int64_t id = event->id + event->table_ahead;
    if (lender->id != id) {
        g_autoptr(Query) row = sql(context, "SELECT details FROM events WHERE id = ?", id);
        *lender = (Lender){id, sql_next(row) ? ((Event *)sql_object(row, 0, &details_shape))->table : NULL};
    }
    event->table = lender->table;
    return event->table || refuse(context, ERROR_IO, "the state file lacks the table of event %" PRId64, event->id);
}

static bool read_events(Context *context, const EventQuery *query, Events *events)
{
    Lender lender = {0};
    g_autoptr(Query) rows = select_events(context, query);
    for (size_t bytes = 0; bytes < READ_BYTES && next_match(rows, query, events->count);
         bytes += sql_bytes(rows, 5).size) {
        Event *event = list_add(context->arena, events);
        *event = *(Event *)sql_object(rows, 5, &details_shape);
        event->id = sql_int(rows, 0);
        event->time = sql_int(rows, 1);
        event->type = sql_text(rows, 2);
        event->database_name = sql_text(rows, 3);
        event->table_name = sql_text(rows, 4);
        if (event->table_ahead && !borrow_table(context, event, &lender))
            return false;
        EACH (partition, event->partitions)
            restore(context->arena, event->table, partition);
        if (event->old_partition)
            restore(context->arena, event->table, event->old_partition);
    }
    return true;
}

bool events_find(Context *context, const EventQuery *query, Events *events)
{
    *events = (Events){0};
    return READING(context, read_events(context, query, events));
}

bool events_read(Context *context, int64_t after, size_t limit, Events *events)
{
    return events_find(context, &(EventQuery){.after = after, .limit = limit}, events);
}

static bool count_events(Context *context, const EventQuery *query, int64_t *count)
{
    g_autoptr(Query) rows = select_events(context, query);
    for (*count = 0; next_match(rows, query, (size_t)*count);)
        ++*count;
    return true;
}

bool events_count(Context *context, const EventQuery *query, int64_t *count)
{
    return READING(context, count_events(context, query, count));
}

bool events_range(Context *context, int64_t *oldest, int64_t *newest)
{
    if (!catalog_begin_read(context))
        return false;
    *oldest = sql_number(context, "SELECT min(id) FROM events");
    *newest = sql_number(context, "SELECT max(id) FROM events");
    return catalog_end_read(context, true);
}

/* Only a run from the oldest goes, even if the clock once jumped. */
static bool find_last_expired(Context *context, int64_t *last)
{
    int64_t cutoff = time(NULL) - context->catalog->event_retention_seconds;
    g_autoptr(Query) rows =
        sql(context, "SELECT id, time FROM events WHERE id < (SELECT max(id) FROM events) ORDER BY id LIMIT ?",
            EXPIRED_PER_TRANSACTION);
    for (*last = 0; sql_next(rows) && sql_int(rows, 1) < cutoff;)
        *last = sql_int(rows, 0);
    return true;
}

bool events_expire(Context *context)
{
    int64_t last;
    while (READING(context, find_last_expired(context, &last))) {
        if (last == 0)
            return true;
        if (!TIDYING(context, sql_run(context, "DELETE FROM events WHERE id <= ?", last) >= 0))
            break;
    }
    return false;
}
