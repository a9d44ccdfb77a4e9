/* GET /v1/events: the notification log, with a wait for the next change. */
#include "catalog/events.h"
#include "schema/partition_name.h"
#include "server/glue/common.h"
#include "server/thrift/event_message.h"

#include <glib.h>
#include <inttypes.h>

enum { LARGEST_PAGE = 1000, LONGEST_WAIT_SECONDS = 3600 };

typedef struct {
    const char *after, *database, *table, *type;
    double wait;
    MaybeInt limit;
} Request;

typedef struct {
    const char *name, *location;
    Strings values;
} EventPartition;

typedef struct {
    int64_t id, time;
    const char *type, *database, *table, *old_database, *old_table;
    MaybeInt version;
    LIST(EventPartition) partitions;
} EventSummary;

typedef struct {
    LIST(EventSummary) events;
    int64_t last;
} Reply;

static const Shape event_partition_shape =
    STRUCT_SHAPE(EventPartition,
    MEMBER(EventPartition, name, "Name", &string_shape),
    MEMBER(EventPartition, values, "Values", &strings_shape),
    MEMBER(EventPartition, location, "Location", &string_shape));

static const Shape summary_shape = STRUCT_SHAPE(EventSummary,
    MEMBER(EventSummary, id, "Id", &i64_shape),
    MEMBER(EventSummary, time, "Time", &i64_shape, .flags = FIELD_TIME),
    MEMBER(EventSummary, type, "Type", &string_shape),
    MEMBER(EventSummary, database, "DatabaseName", &string_shape),
    MEMBER(EventSummary, table, "TableName", &string_shape),
    MEMBER(EventSummary, old_database, "OldDatabaseName", &string_shape),
    MEMBER(EventSummary, old_table, "OldTableName", &string_shape),
    MEMBER(EventSummary, version, "VersionId", &maybe_quoted_i64_shape),
    MEMBER(EventSummary, partitions, "Partitions", LIST_OF(&event_partition_shape)));

typedef struct {
    ApiCall *call;
    MaybeInt last; /* the id up to which the log has been read; unset before the oldest event kept */
    int64_t room;  /* for more events in the reply */
    bool has_given, has_caught_up;
} Follower;

static EventSummary summarise(Arena *arena, const Event *event)
{
    EventSummary summary = {.id = event->id,
                            .time = event->time,
                            .type = event->type,
                            .database = event->database_name,
                            .table = event->table_name};
    if (!event->table)
        return summary;
    summary.version = (MaybeInt)SOME(event->table->version);
    const Table *old = event->old_table;
    if (old && (!text_equal(old->database, summary.database) || !text_equal(old->name, summary.table))) {
        summary.old_database = old->database;
        summary.old_table = old->name;
    }
    EACH (partition, event->partitions)
        *list_add(arena, &summary.partitions) =
            (EventPartition){partition_name(arena, event->table->partition_keys, partition->values),
                             partition->descriptor->location, partition->values};
    return summary;
}

static bool is_about(const Request *request, const char *database, const char *table)
{
    return (!request->database || text_equal(request->database, database)) &&
           (!request->table || text_equal(request->table, table));
}

static bool is_wanted(const Request *request, const Event *event)
{
    const Table *old = event->old_table;
    return (!request->type || text_equal_nocase(request->type, event->type)) &&
           (is_about(request, event->database_name, event->table_name) ||
            (old && is_about(request, old->database, old->name)));
}

/* A follower must never take a gap in the log for a quiet time. */
static bool check_position(Follower *follower, Context *context)
{
    int64_t oldest, newest;
    if (!events_range(context, &oldest, &newest))
        return false;
    if (!follower->last.set)
        follower->last = (MaybeInt)SOME(MAX(oldest - 1, 0));
    int64_t last = follower->last.value;
    if (last > newest)
        return fail(context->error, ERROR_INVALID_ARGUMENT,
                    "there is no event %" PRId64 ": the newest is %" PRId64 ". Is the id from another catalog?", last,
                    newest);
    if (last >= oldest - 1)
        return true;
    follower->call->status = HTTP_GONE;
    follower->call->error_type = "EventsExpiredException";
    return fail(context->error, ERROR_NOT_FOUND,
                "events %" PRId64 " to %" PRId64 " have expired, and the oldest kept is %" PRId64
                ". Read the catalog afresh, and go on with after=now",
                last + 1, oldest - 1, oldest);
}

/* Each batch has an arena of its own, since a long wait may pass over any number of unwanted events. */
static bool read_batch(Follower *follower)
{
    ApiCall *call = follower->call;
    Arena arena = {0};
    Context context = *call->context;
    context.arena = &arena;
    Events events = {0};
    bool ok = READING(&context, check_position(follower, &context) &&
                                    events_read(&context, follower->last.value, LARGEST_PAGE, &events));
    follower->has_caught_up = events.count == 0;
    for (size_t i = 0; ok && i < events.count && follower->room > 0; i++) {
        follower->last.value = events.items[i].id;
        if (!is_wanted(call->request, &events.items[i]))
            continue;
        EventSummary summary = summarise(&arena, &events.items[i]);
        json_put_comma(call->out);
        json_encode(call->out, &summary_shape, &summary, call->form);
        follower->has_given = true;
        follower->room = call->out->size > API_PAGE_BYTES ? 0 : follower->room - 1;
    }
    arena_release(&arena);
    return ok;
}

static bool find_start(ApiCall *call, const char *after, MaybeInt *start)
{
    int64_t oldest;
    start->set = after != NULL;
    if (text_equal(after, "now"))
        return events_range(call->context, &oldest, &start->value);
    return !after || g_ascii_string_to_signed(after, 10, 0, INT64_MAX, &start->value, NULL) ||
           api_fail(call, ERROR_INVALID_ARGUMENT, "after: '%.40s' is neither an event's id nor 'now'", after);
}

static bool get_events(ApiCall *call)
{
    Request *request = call->request;
    Reply *reply = call->reply;
    Catalog *catalog = call->context->catalog;
    Follower follower = {.call = call, .room = request->limit.set ? request->limit.value : LARGEST_PAGE};
    if (!(request->wait >= 0 && request->wait <= LONGEST_WAIT_SECONDS))
        return api_fail(call, ERROR_INVALID_ARGUMENT, "wait must be from 0 to %d seconds", LONGEST_WAIT_SECONDS);
    if (follower.room < 1)
        return api_fail(call, ERROR_INVALID_ARGUMENT, "limit must be at least 1");
    /* Whoever waits for a mistyped one would wait for ever. */
    if (request->type && !event_type_is_known(request->type))
        return api_fail(call, ERROR_INVALID_ARGUMENT,
                        "no event has the type '%.40s'. Types are Hive's, such as CREATE_TABLE and ADD_PARTITION",
                        request->type);
    if (!find_start(call, request->after, &follower.last))
        return false;
    request->database = text_lower(call->context->arena, request->database);
    request->table = text_lower(call->context->arena, request->table);
    int64_t deadline = g_get_monotonic_time() + (int64_t)(request->wait * G_TIME_SPAN_SECOND);
    buffer_append_text(call->out, "\"Events\":[");
    while (follower.room > 0) {
        uint64_t commits = catalog_commit_count(catalog);
        if (!read_batch(&follower))
            return false;
        if (follower.has_caught_up && (follower.has_given || !catalog_wait_for_commit(catalog, commits, deadline)))
            break;
    }
    buffer_append_text(call->out, "]");
    reply->last = follower.last.value;
    return true;
}

/* clang-format off */
const Operation api_event_operations[] = {
    {"GetEvents", get_events,
     STRUCT_OF(Request, MEMBER(Request, after, "After", &string_shape), MEMBER(Request, wait, "Wait", &double_shape),
               MEMBER(Request, database, "DatabaseName", &string_shape),
               MEMBER(Request, table, "TableName", &string_shape), MEMBER(Request, type, "Type", &string_shape),
               MEMBER(Request, limit, "MaxResults", &maybe_i32_shape, .most = LARGEST_PAGE)),
     STRUCT_OF(Reply, MEMBER(Reply, events, "Events", LIST_OF(&summary_shape)),
               MEMBER(Reply, last, "Last", &i64_shape)),
     .flags = OPERATION_WAITS | OPERATION_REST_ONLY,
     .route = "GET /v1/events", .summary = "List the changes after an event, or wait for the next"},
    {0},
};
/* clang-format on */
