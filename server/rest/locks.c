/* Lets an operator see the locks of Thrift clients, and release one whose holder has died. */
#include "catalog/locks.h"
#include "server/glue/common.h"

#include <inttypes.h>

typedef struct {
    const char *database, *table;
    int64_t id;
} Request;

/* One component of a lock. */
typedef struct {
    int64_t id, acquired_time, heartbeat_time;
    MaybeInt type, blocked_by;
    const char *state;
    LockComponent on;
    LockRequest by;
} LockSummary;

typedef struct {
    LIST(LockSummary) locks;
} Reply;

static bool get_locks(ApiCall *call)
{
    const Request *request = call->request;
    Reply *reply = call->reply;
    Locks locks;
    if (!locks_list(call->context, (LockComponent){.database = request->database, .table = request->table}, &locks))
        return false;
    EACH (lock, locks)
        EACH (component, lock->request->components)
            *list_add(call->context->arena, &reply->locks) = (LockSummary){
                .id = lock->id,
                .acquired_time = lock->acquired_time / 1000,
                .heartbeat_time = lock->heartbeat_time / 1000,
                .type = SOME(component->type),
                .blocked_by = {lock->blocked_by, lock->blocked_by != 0},
                .state = lock->blocked_by ? "WAITING" : "ACQUIRED",
                .on = *component,
                .by = *lock->request,
            };
    return true;
}

/* An operator who mistypes the id should hear of it, although a client's own unlock may be repeated. */
static bool release_lock(ApiCall *call)
{
    const Request *request = call->request;
    Locks locks;
    if (!locks_list(call->context, (LockComponent){0}, &locks))
        return false;
    EACH (lock, locks)
        if (lock->id == request->id)
            return lock_release(call->context, lock->id);
    return api_fail(call, ERROR_NOT_FOUND, "there is no lock %" PRId64, request->id);
}

static const Shape type_shape = ENUM_SHAPE("SHARED_READ", "SHARED_WRITE", "EXCLUSIVE", "EXCL_WRITE");

static const Shape summary_shape = STRUCT_SHAPE(LockSummary,
    MEMBER(LockSummary, id, "Id", &i64_shape),
    MEMBER(LockSummary, state, "State", &string_shape),
    MEMBER(LockSummary, type, "Type", &type_shape),
    MEMBER(LockSummary, blocked_by, "BlockedBy", &maybe_i64_shape),
    MEMBER(LockSummary, on.database, "DatabaseName", &string_shape),
    MEMBER(LockSummary, on.table, "TableName", &string_shape),
    MEMBER(LockSummary, on.partition, "PartitionName", &string_shape),
    MEMBER(LockSummary, by.user, "User", &string_shape),
    MEMBER(LockSummary, by.host, "Host", &string_shape),
    MEMBER(LockSummary, by.agent, "Agent", &string_shape),
    MEMBER(LockSummary, acquired_time, "AcquiredTime", &i64_shape, .flags = FIELD_TIME),
    MEMBER(LockSummary, heartbeat_time, "HeartbeatTime", &i64_shape, .flags = FIELD_TIME));

/* clang-format off */
const Operation api_lock_operations[] = {
    {"GetLocks", get_locks,
     STRUCT_OF(Request, MEMBER(Request, database, "DatabaseName", &string_shape),
               MEMBER(Request, table, "TableName", &string_shape)),
     STRUCT_OF(Reply, MEMBER(Reply, locks, "Locks", LIST_OF(&summary_shape), .flags = FIELD_FILLED)),
     .flags = OPERATION_WAITS | OPERATION_REST_ONLY, /* listing clears the expired ones, so it is no READING */
     .route = "GET /v1/locks", .summary = "List the locks that are held or awaited"},
    {"ReleaseLock", release_lock, STRUCT_OF(Request, MEMBER(Request, id, "Id", &i64_shape)),
     .flags = OPERATION_WRITES | OPERATION_REST_ONLY,
     .route = "DELETE /v1/locks/{id}", .summary = "Release a lock whose holder has died"},
    {0},
};
/* clang-format on */
