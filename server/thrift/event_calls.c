/* Calls on the notification log. */
#include "catalog/notices.h"
#include "server/thrift/event_message.h"
#include "server/thrift/operation.h"

#include <glib.h>
#include <inttypes.h>

/* A reply ends with the event that passes this size, well short of the 100 MB at which Java's Thrift gives up. */
enum { REPLY_BYTES = 16 << 20 };

static bool put_event(Call *call, Event *event)
{
    Buffer *out = call->out;
    reply_field(call, 1, &i64_shape, &event->id);
    reply_field(call, 2, &i32_shape, &event->time);
    wire_put_text_field(out, 3, bytes_of(event->type));
    wire_put_text_field(out, 4, bytes_of(event->database_name));
    wire_put_text_field(out, 5, bytes_of(event->table_name));
    wire_put_text_field(out, 6, bytes_of(""));
    size_t start = out->size;
    if (!event_message_write(call->context, event, out))
        return false;
    wire_set_u32(out->data + start - 4, out->size - start);
    wire_put_text_field(out, 7, bytes_of(EVENT_MESSAGE_FORMAT));
    wire_put_text_field(out, 8, bytes_of(CATALOG_NAME));
    wire_put_byte(out, WIRE_STOP);
    return true;
}

/* A follower must not pass over events unawares. Doris reloads its catalog when it finds the first sentence. */
static bool check_kept(Call *call, int64_t after)
{
    int64_t oldest, newest;
    return events_range(call->context, &oldest, &newest) &&
           (after <= newest ||
            fail(call->error, ERROR_REFUSED,
                 "Notification events are missing in the meta store. There is no event %" PRId64 ", as happens when an "
                 "older catalog is restored: reload the catalog and go on from the current id",
                 after)) &&
           (after <= 0 || after >= oldest - 1 ||
            fail(call->error, ERROR_REFUSED,
                 "Notification events are missing in the meta store. Events %" PRId64 " to %" PRId64
                 " have expired: reload the catalog and go on from the current id, or raise --event-retention",
                 after + 1, oldest - 1));
}

static EventQuery query_of(const Arguments *arguments)
{
    return (EventQuery){.after = arguments->id,
                        .last = arguments->last_id,
                        .limit = arguments->limit.value > 0 ? (size_t)arguments->limit.value : SIZE_MAX,
                        .database = text_equal(arguments->database, "*") ? NULL : arguments->database,
                        .tables = arguments->names,
                        .types = arguments->types,
                        .skipped_types = arguments->values};
}

static bool put_events(Call *call, EventQuery query)
{
    size_t count_at = reply_begin_list(call, WIRE_STRUCT), count = 0;
    Arena scratch = {0};
    call->context->arena = &scratch;
    bool ok = true;
    for (size_t before = SIZE_MAX; ok && count != before && call->out->size < REPLY_BYTES;) {
        Events events;
        before = count;
        arena_reset(&scratch);
        ok = events_find(call->context, &query, &events);
        for (size_t i = 0; ok && i < events.count && call->out->size < REPLY_BYTES; i++) {
            ok = put_event(call, &events.items[i]);
            query.after = events.items[i].id;
            query.limit--;
            count++;
        }
    }
    call->context->arena = call->arena;
    arena_release(&scratch);
    wire_set_u32(call->out->data + count_at, count);
    return ok;
}

static bool get_next(Call *call, Arguments *arguments)
{
    return READING(call->context, check_kept(call, arguments->id) && put_events(call, query_of(arguments)));
}

static bool get_current_id(Call *call, Arguments *arguments)
{
    (void)arguments;
    int64_t oldest, newest;
    return events_range(call->context, &oldest, &newest) && reply(call, &i64_shape, &newest);
}

static bool count(Call *call, Arguments *arguments)
{
    EventQuery query = query_of(arguments);
    int64_t found;
    return events_count(call->context, &query, &found) && reply(call, &i64_shape, &found);
}

/* A union. */
typedef struct {
    Notice *insert;
    Notices inserts;
    MaybeBool is_refresh;
} Announcement;

static const Shape announcement_shape =
    STRUCT_SHAPE(Announcement,
    FIELD(Announcement, 1, insert, &notice_shape),
    FIELD(Announcement, 2, inserts, LIST_OF(&notice_shape)),
    FIELD(Announcement, 3, is_refresh, &maybe_bool_shape));

static Notices notices_of(Arena *arena, const Arguments *arguments)
{
    const Announcement *announcement = arguments->object;
    Notices notices = announcement->inserts;
    Notice notice = announcement->insert ? *announcement->insert : (Notice){.replaces = announcement->is_refresh.value};
    const Strings *batch = arguments->objects.items;
    for (size_t i = 0; !announcement->inserts.items && i < MAX(arguments->objects.count, 1); i++) {
        notice.partition_values = arguments->objects.count ? batch[i] : arguments->values;
        *list_add(arena, &notices) = notice;
    }
    return notices;
}

static bool fire(Call *call, Arguments *arguments)
{
    const Announcement *announcement = arguments->object;
    if (!announcement->insert && !announcement->inserts.items && !announcement->is_refresh.set)
        return fail(call->error, ERROR_UNSUPPORTED, "clients can announce only inserts and reloads");
    Notices notices = notices_of(call->arena, arguments);
    /* A write that failed has changed nothing. */
    if (!arguments->succeeded)
        notices.count = 0;
    int64_t id;
    if (!notices_record(call->context, announcement->is_refresh.set ? "RELOAD" : "INSERT", arguments->database,
                        arguments->table, notices, &id))
        return false;
    LIST(int64_t) ids = {0};
    while (ids.count < notices.count)
        *list_add(call->arena, &ids) = id++;
    return reply(call, LIST_OF(&i64_shape), &ids);
}

#define AFTER FIELD(Arguments, 1, id, &i64_shape)

const Operation event_operations[] = {
    {"get_next_notification", get_next,
     ARGS(AFTER, LIMIT32(2), ARG(3, values), ARG(4, catalog), ARG(5, database), ARG(6, names), ARG(7, types)),
     .flags = TAKES_REQUEST | GIVES_RESPONSE},
    {"get_current_notificationEventId", get_current_id, .flags = GIVES_RESPONSE},
    {"get_notification_events_count", count,
     ARGS(AFTER, ARG(2, database), ARG(3, catalog), FIELD(Arguments, 4, last_id, &maybe_i64_shape),
          FIELD(Arguments, 5, limit, &maybe_i64_shape), ARG(6, names)),
     .flags = TAKES_REQUEST | GIVES_RESPONSE},
    {"fire_listener_event", fire,
     ARGS(ARG(1, succeeded), NEEDED(2, object, &announcement_shape), ARG(3, database), ARG(4, table), ARG(5, values),
          ARG(6, catalog), FIELD(Arguments, 8, objects, LIST_OF(&strings_shape))),
     .flags = TAKES_REQUEST | GIVES_RESPONSE},
    {0},
};
