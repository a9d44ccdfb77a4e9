/* The queue of locks. Every call is a write that first deletes the expired ones, so an expiry is durable before anybody
 * profits from it. */
#include "catalog/locks.h"

#include "base/clock.h"
#include "base/log.h"
#include "catalog/internal.h"

#include <inttypes.h>

enum { LONGEST_SCOPE = 8000 };

static bool expire(Context *context)
{
    const Catalog *catalog = context->catalog;
    int64_t cutoff = now_milliseconds() - catalog->lock_timeout_seconds * 1000;
    if (cutoff < catalog->opened_at)
        return true;
    g_autoptr(Query) rows = sql(context, "DELETE FROM locks WHERE heartbeat_time < ? RETURNING id", cutoff);
    while (sql_next(rows))
        log_warning("lock %" PRId64 " expired after %" PRId64 " seconds without a heartbeat", sql_int(rows, 0),
                    catalog->lock_timeout_seconds);
    return true;
}

static char *scope_of(Arena *arena, const LockComponent *component)
{
    if (!component->table)
        return text_concat(arena, component->database, "/");
    if (!component->partition)
        return text_concat(arena, component->database, "/", component->table, "/");
    return text_concat(arena, component->database, "/", component->table, "/", component->partition, "/");
}

static bool conflict(int64_t type, bool is_database, int64_t other_type, bool other_is_database)
{
    /* Hive reads a database while it changes a table in it. That lock only keeps the database from being dropped. */
    if (is_database != other_is_database && (is_database ? type : other_type) == LOCK_SHARED_READ)
        return false;
    return type == LOCK_EXCLUSIVE || other_type == LOCK_EXCLUSIVE ||
           (type != LOCK_SHARED_READ && other_type != LOCK_SHARED_READ);
}

/* From rows of `lock_id, type, is_database`, which it closes. */
static int64_t first_conflict(Query *rows, const LockComponent *component)
{
    int64_t found = 0;
    while (!found && sql_next(rows))
        if (conflict(component->type, !component->table, sql_int(rows, 1), sql_int(rows, 2)))
            found = sql_int(rows, 0);
    sql_close(rows);
    return found;
}

/* Looks at each scope that holds the component's, and then at those inside it. */
static int64_t find_component_blocker(Context *context, int64_t id, const LockComponent *component)
{
    const char *scope = scope_of(context->arena, component);
    size_t length = strlen(scope);
    int64_t found = 0;
    for (size_t end = 1; !found && end < length; end++) {
        g_autofree char *outer = scope[end - 1] == '/' ? g_strndup(scope, end) : NULL;
        if (outer)
            found = first_conflict(
                sql(context, "SELECT lock_id, type, is_database FROM lock_scopes WHERE scope = ? AND lock_id < ?",
                    outer, id),
                component);
    }
    char *past = arena_strdup(context->arena, scope);
    past[length - 1] = '/' + 1;
    return found ? found
                 : first_conflict(sql(context,
                                      "SELECT lock_id, type, is_database FROM lock_scopes "
                                      "WHERE scope >= ? AND scope < ? AND +lock_id < ?",
                                      scope, past, id),
                                  component);
}

static int64_t find_blocker(Context *context, int64_t id, const LockRequest *request)
{
    int64_t found = 0;
    for (size_t i = 0; !found && i < request->components.count; i++)
        found = find_component_blocker(context, id, &request->components.items[i]);
    return found;
}

static Lock lock_of_row(Context *context, Query *row)
{
    Lock lock = {.id = sql_int(row, 0),
                 .heartbeat_time = sql_int(row, 1),
                 .acquired_time = sql_int(row, 2),
                 .request = sql_object(row, 3, &lock_request_shape)};
    if (!lock.acquired_time)
        lock.blocked_by = find_blocker(context, lock.id, lock.request);
    return lock;
}

/* Leaves `lock` as it is if there is none. */
static bool renew(Context *context, int64_t id, Lock *lock)
{
    g_autoptr(Query) row =
        sql(context, "SELECT id, heartbeat_time, acquired_time, request FROM locks WHERE id = ?", id);
    if (!sql_next(row))
        return true;
    *lock = lock_of_row(context, row);
    lock->heartbeat_time = now_milliseconds();
    if (!lock->acquired_time && !lock->blocked_by)
        lock->acquired_time = lock->heartbeat_time;
    sql_run(context, "UPDATE locks SET heartbeat_time = ?, acquired_time = ? WHERE id = ?", lock->heartbeat_time,
            lock->acquired_time, id);
    return true;
}

static void settle_names(Arena *arena, LockComponent *component)
{
    component->database = text_lower(arena, component->database);
    component->table = text_is_empty(component->table) ? NULL : text_lower(arena, component->table);
    if (text_is_empty(component->partition))
        component->partition = NULL;
}

static bool enqueue(Context *context, const LockRequest *request, Lock *lock)
{
    sql_run(context, "INSERT INTO locks (heartbeat_time, acquired_time, request) VALUES (0, 0, ?)",
            sql_blob(context, &lock_request_shape, request));
    int64_t id = sql_last_id(context);
    EACH (component, request->components)
        sql_run(context, "INSERT OR IGNORE INTO lock_scopes VALUES (?, ?, ?, ?)", scope_of(context->arena, component),
                id, component->type, !component->table);
    return renew(context, id, lock);
}

bool lock_request(Context *context, LockRequest *request, Lock *lock)
{
    if (request->components.count == 0)
        return refuse(context, ERROR_INVALID_ARGUMENT, "a lock request needs something to lock");
    EACH (component, request->components) {
        if (!component->database || component->type < LOCK_SHARED_READ || component->type > LOCK_EXCLUSIVE_WRITE)
            return refuse(context, ERROR_INVALID_ARGUMENT, "each part of a lock needs a database and a known type");
        settle_names(context->arena, component);
        if (strlen(scope_of(context->arena, component)) > LONGEST_SCOPE)
            return refuse(context, ERROR_INVALID_ARGUMENT, "the names in a lock are longer than %d bytes",
                          LONGEST_SCOPE);
    }
    return WRITING(context, expire(context) && enqueue(context, request, lock));
}

bool lock_renew(Context *context, int64_t id, Lock *lock)
{
    *lock = (Lock){0};
    return WRITING(context, expire(context) && renew(context, id, lock)) &&
           (lock->id || refuse(context, ERROR_NOT_FOUND,
                               "lock %" PRId64 " does not exist: it was released, or expired after %" PRId64
                               " seconds without a heartbeat (see --lock-timeout)",
                               id, context->catalog->lock_timeout_seconds));
}

bool lock_release(Context *context, int64_t id)
{
    return WRITING(context, sql_run(context, "DELETE FROM locks WHERE id = ?", id) >= 0);
}

int64_t lock_held_on_table(Context *context, const char *database, const char *table)
{
    expire(context);
    return sql_number(context,
                      "SELECT id FROM lock_scopes JOIN locks ON id = lock_id "
                      "WHERE scope = ? AND type = ? AND acquired_time > 0",
                      scope_of(context->arena, &(LockComponent){.database = database, .table = table}), LOCK_EXCLUSIVE);
}

static bool matches(const char *wanted, const char *name)
{
    return text_is_empty(wanted) || text_equal(wanted, name);
}

static bool list(Context *context, LockComponent match, Locks *locks)
{
    g_autoptr(Query) rows = sql(context, "SELECT id, heartbeat_time, acquired_time, request FROM locks ORDER BY id");
    while (sql_next(rows)) {
        Lock lock = lock_of_row(context, rows);
        size_t kept = 0;
        EACH (component, lock.request->components)
            if (matches(match.database, component->database) && matches(match.table, component->table) &&
                matches(match.partition, component->partition))
                lock.request->components.items[kept++] = *component;
        lock.request->components.count = kept;
        if (kept > 0)
            *list_add(context->arena, locks) = lock;
    }
    return true;
}

bool locks_list(Context *context, LockComponent match, Locks *locks)
{
    *locks = (Locks){0};
    settle_names(context->arena, &match);
    return WRITING(context, expire(context) && list(context, match, locks));
}
