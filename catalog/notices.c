/* Records the events that clients announce. */
#include "catalog/notices.h"

#include "catalog/events.h"
#include "catalog/internal.h"
#include "catalog/objects/tables.h"
#include "catalog/partitions/partition_cursor.h"

const Shape notice_shape = STRUCT_SHAPE(Notice,
    FIELD(Notice, 1, replaces, &bool_shape),
    FIELD(Notice, 2, files, &strings_shape, .flags = FIELD_FILLED),
    FIELD(Notice, 5, partition_values, &strings_shape));

static bool record(Context *context, const char *type, Table *table, Notices notices, int64_t *first_id)
{
    *first_id = sql_number(context, "SELECT max(id) FROM events") + 1;
    g_autoptr(PartitionCursor) cursor = partitions_open_for_lookups(context, table);
    Events events = {0};
    EACH (notice, notices) {
        Event event = {.type = type, .table = table, .other = sql_blob(context, &notice_shape, notice)};
        event.partitions.count = notice->partition_values.count > 0;
        if (event.partitions.count > 0 &&
            !partition_look_up(cursor, (PartitionRef){.values = notice->partition_values}, &event.partitions.items))
            return false;
        *list_add(context->arena, &events) = event;
    }
    events_record(context, events);
    return true;
}

bool notices_record(Context *context, const char *type, const char *database, const char *name, Notices notices,
                    int64_t *first_id)
{
    Table *table;
    return WRITING(context,
                   table_get(context, database, name, &table) && record(context, type, table, notices, first_id));
}
