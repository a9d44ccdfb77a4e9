/* The notification log. Each change records its event in its own transaction, so ids have no gaps and are in commit
 * order. An event keeps the objects themselves; each protocol renders its message from them when it is read. */
#pragma once

#include "catalog/catalog.h"

typedef struct {
    int64_t id, time;
    const char *type; /* Hive's name for it, such as "ADD_PARTITION" */
    const char *database_name, *table_name;

    /* After the change, or before a drop. An alter also sets the `old_` member. */
    Database *database, *old_database;
    Table *table, *old_table;
    Partitions partitions;
    Partition *old_partition;
    bool is_truncate;
    Bytes other;         /* an object of any other kind, in stored form; `type` tells which */
    int64_t table_ahead; /* as stored: in place of `table`, how many events later it stands */
} Event;
typedef LIST(Event) Events;

/* Inside a write transaction. The names default to those of the objects. A long list of partitions is split. */
void event_record(Context *context, Event event);
/* The same for events that have one table, without splitting. The table is stored once, with the last of them, which
 * is the last to expire. */
void events_record(Context *context, Events events);

/* The events after `after`, oldest first: at most `limit`, and fewer where they are large. They may share tables. */
MUST_CHECK bool events_read(Context *context, int64_t after, size_t limit, Events *events);

/* Every condition that is set must hold. */
typedef struct {
    int64_t after;
    MaybeInt last;
    size_t limit;
    const char *database;
    Strings tables, types, skipped_types;
} EventQuery;

/* As events_read, for those that match. */
MUST_CHECK bool events_find(Context *context, const EventQuery *query, Events *events);
MUST_CHECK bool events_count(Context *context, const EventQuery *query, int64_t *count);

/* The oldest and newest ids kept; both 0 in an empty log. */
MUST_CHECK bool events_range(Context *context, int64_t *oldest, int64_t *newest);

/* Deletes those past the retention period, except the newest. */
MUST_CHECK bool events_expire(Context *context);
