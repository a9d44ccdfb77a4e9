/* The pool of readers, and group commit. */
#include "catalog/internal.h"
#include "catalog/state/connection.h"
#include "catalog/state/gathering.h"

#include <semaphore.h>
#include <stdatomic.h>

enum {
    LARGEST_GROUP = 64,
    MOST_IDLE_READERS = 32,
    CHECKPOINT_PAGES = 2000,
    SHARED_CHECKPOINT_PAGES = 64000,
    FORCED_CHECKPOINT_PAGES = 8000,
    FIRST_PATIENCE_MILLISECONDS = 200,
};

/* A writer whose work is done, and who waits for a later one to commit it. */
typedef struct Member Member;
struct Member {
    sem_t settled;
    Error *error;
    bool committed;
    Member *next;
};

struct Store {
    char *path;
    unsigned sharing;

    GMutex pool_lock;
    Connection *idle;
    int idle_count;
    _Atomic uint64_t era; /* a new one begins whenever the log needs the reads so far to end */
    int present_readers, earlier_readers;
    GCond earlier_readers_ended;

    GMutex write_lock;
    atomic_int queued;
    Connection *writer;
    Gathering gathering;
    Member *waiting;
    int group_size;
    bool unsynced;
    int checkpoint_pages, next_forced_checkpoint;
    int64_t patience;

    GMutex news_lock;
    GCond committed, ending;
    uint64_t commit_count;
    bool waits_ended;
};

static bool outwait_readers(Store *store, int64_t deadline)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&store->pool_lock);
    store->era++;
    store->earlier_readers += store->present_readers;
    store->present_readers = 0;
    while (store->earlier_readers > 0)
        if (!g_cond_wait_until(&store->earlier_readers_ended, &store->pool_lock, deadline))
            return false;
    return true;
}

/* The log starts over only when no reader uses it, and readers that always overlap never grant that. So once it is
 * long, writers pause. When the reads that began before the pause have ended, all of the log can be copied; reads that
 * begin after that do not use it, and those in between are waited for. No reader waits.
 *
 * The first try only asks readers to end. Each further one is twice as patient, so the log grows with no more than the
 * logarithm of the longest read. */
static bool force_checkpoint(Store *store, sqlite3 *handle, const char *name, int pages)
{
    int64_t deadline = g_get_monotonic_time() + store->patience;
    int copied = 0;
    bool restarts = outwait_readers(store, deadline) &&
                    sqlite3_wal_checkpoint_v2(handle, name, SQLITE_CHECKPOINT_PASSIVE, NULL, &copied) == SQLITE_OK &&
                    copied == pages &&
                    outwait_readers(store, MAX(deadline, g_get_monotonic_time() + store->patience / 2)) &&
                    sqlite3_wal_checkpoint_v2(handle, name, SQLITE_CHECKPOINT_RESTART, NULL, NULL) == SQLITE_OK;
    store->next_forced_checkpoint = (restarts ? 0 : pages) + FORCED_CHECKPOINT_PAGES;
    store->patience =
        restarts ? 0
                 : CLAMP(2 * store->patience, FIRST_PATIENCE_MILLISECONDS * G_TIME_SPAN_MILLISECOND, G_TIME_SPAN_HOUR);
    return restarts;
}

static int checkpoint(void *data, sqlite3 *handle, const char *name, int pages)
{
    Store *store = data;
    bool has_started_over = pages < store->next_forced_checkpoint - FORCED_CHECKPOINT_PAGES;
    if (has_started_over) {
        store->next_forced_checkpoint = FORCED_CHECKPOINT_PAGES;
        store->patience = 0;
    }
    if (pages < store->checkpoint_pages)
        return SQLITE_OK;
    if (pages < store->next_forced_checkpoint || !force_checkpoint(store, handle, name, pages))
        sqlite3_wal_checkpoint_v2(handle, name, SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
    return SQLITE_OK;
}

bool store_open(const char *path, unsigned sharing, Store **result, Error *error)
{
    /* Counting memory puts a global lock round every allocation. Once SQLite is in use, this call does nothing. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    Connection *writer;
    if (!connection_open(path, CONNECTION_WRITES | sharing, &writer, error))
        return false;
    if (!connection_migrate(writer, error)) {
        connection_close(writer);
        return false;
    }
    Store *store = *result = g_new0(Store, 1);
    store->path = g_strdup(path);
    store->sharing = sharing;
    store->writer = writer;
    store->next_forced_checkpoint = FORCED_CHECKPOINT_PAGES;
    /* Litestream makes the checkpoints, and always has a reader open. Ours are for when it is down, or held up. */
    store->checkpoint_pages = sharing & CONNECTION_SHARES ? SHARED_CHECKPOINT_PAGES : CHECKPOINT_PAGES;
    sqlite3_wal_hook(writer->handle, checkpoint, store);
    return true;
}

void store_trim(Store *store)
{
    g_mutex_lock(&store->pool_lock);
    Connection *idle = g_steal_pointer(&store->idle);
    store->idle_count = 0;
    g_mutex_unlock(&store->pool_lock);
    for (Connection *next; idle; idle = next) {
        next = idle->next_idle;
        connection_close(idle);
    }
    if (g_mutex_trylock(&store->write_lock)) {
        sqlite3_db_release_memory(store->writer->handle);
        g_mutex_unlock(&store->write_lock);
    }
}

void store_close(Store *store)
{
    store_trim(store);
    connection_close(store->writer);
    buffer_release(&store->gathering.held);
    g_free(store->path);
    g_free(store);
}

/* With the pool's lock held. */
static void count_out(Store *store, uint64_t era)
{
    if (era == store->era)
        store->present_readers--;
    else if (--store->earlier_readers == 0)
        g_cond_signal(&store->earlier_readers_ended);
}

bool catalog_begin_read(Context *context)
{
    Store *store = context->catalog->store;
    if (context->connection) {
        context->depth++;
        return true;
    }
    g_mutex_lock(&store->pool_lock);
    if ((context->connection = store->idle)) {
        store->idle = store->idle->next_idle;
        store->idle_count--;
    }
    uint64_t era = store->era;
    store->present_readers++;
    g_mutex_unlock(&store->pool_lock);
    if (!context->connection && !connection_open(store->path, store->sharing, &context->connection, context->error)) {
        g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&store->pool_lock);
        count_out(store, era);
        return false;
    }
    context->connection->era = era;
    context->depth = 1;
    sql_run(context, "BEGIN");
    return true;
}

bool catalog_end_read(Context *context, bool ok)
{
    Store *store = context->catalog->store;
    Connection *connection = context->connection;
    if (--context->depth > 0)
        return ok && !connection->failed;
    sql_run(context, "COMMIT");
    context->connection = NULL;
    ok = ok && !connection->failed;
    g_mutex_lock(&store->pool_lock);
    count_out(store, connection->era);
    bool keep = !connection->failed && store->idle_count < MOST_IDLE_READERS;
    if (keep) {
        connection->next_idle = store->idle;
        store->idle = connection;
        store->idle_count++;
    }
    g_mutex_unlock(&store->pool_lock);
    if (!keep)
        connection_close(connection);
    return ok;
}

bool catalog_wants_read_to_end(const Context *context)
{
    return context->connection && context->connection->era != context->catalog->store->era;
}

bool store_begin_write(Context *context, bool synced)
{
    Store *store = context->catalog->store;
    if (context->depth++ == 0) {
        store->queued++;
        g_mutex_lock(&store->write_lock);
        store->queued--;
        context->connection = store->writer;
        store->group_size++;
    }
    g_assert(context->connection == store->writer);
    if (context->depth > 1 || store->group_size > 1) {
        sql_run(context, "SAVEPOINT work");
        return true;
    }
    if (store->unsynced == synced &&
        connection_execute(store->writer, synced ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL",
                           context->error))
        store->unsynced = !synced;
    sql_run(context, "BEGIN IMMEDIATE");
    return true;
}

static void announce_commit(Store *store)
{
    g_mutex_lock(&store->news_lock);
    store->commit_count++;
    g_cond_broadcast(&store->committed);
    g_mutex_unlock(&store->news_lock);
}

/* Ends the transaction, gives up the write lock and tells the group how it went. */
static bool settle_group(Context *context, bool commit)
{
    Store *store = context->catalog->store;
    Connection *writer = store->writer;
    Error cause, *own_error = context->error;
    error_clear(&cause);
    context->error = &cause;
    if (commit && !store->unsynced)
        gathering_begin(&store->gathering, writer->handle);
    if (commit)
        sql_run(context, "COMMIT");
    gathering_end(&store->gathering);
    bool committed = commit && !writer->failed;
    if (!committed) {
        error_set(&cause, ERROR_IO, "a write that shared this one's transaction failed: %s", own_error->message);
        sqlite3_exec(writer->handle, "ROLLBACK", NULL, NULL, NULL);
        /* Pages that were read wrong are read again. */
        if (writer->failed)
            sqlite3_db_release_memory(writer->handle);
        error_set(own_error, cause.code, "%s", cause.message);
    }
    context->error = own_error;
    writer->failed = false;
    Member *member = g_steal_pointer(&store->waiting);
    store->group_size = 0;
    g_mutex_unlock(&store->write_lock);

    for (Member *next; member; member = next) {
        next = member->next;
        member->committed = committed;
        if (!committed)
            *member->error = cause;
        sem_post(&member->settled);
    }
    if (committed)
        announce_commit(store);
    return committed;
}

static bool wait_for_group(Context *context)
{
    Store *store = context->catalog->store;
    Member member = {.error = context->error, .next = store->waiting};
    sem_init(&member.settled, 0, 0);
    store->waiting = &member;
    g_mutex_unlock(&store->write_lock);
    while (sem_wait(&member.settled) != 0)
        ;
    sem_destroy(&member.settled);
    return member.committed; /* NOLINT(clang-analyzer-core.StackAddressEscape): the committer has unlinked it */
}

bool store_end_write(Context *context, bool ok)
{
    Store *store = context->catalog->store;
    bool has_savepoint = context->depth > 1 || store->group_size > 1;
    if (has_savepoint && !ok)
        sql_run(context, "ROLLBACK TO work");
    if (has_savepoint)
        sql_run(context, "RELEASE work");
    /* SQLite may roll a whole transaction back on an I/O error, so after one nothing in it can be trusted. */
    bool usable = !store->writer->failed && (ok || has_savepoint);
    if (--context->depth > 0)
        return ok && usable;
    bool share = usable && store->queued > 0 && store->group_size < LARGEST_GROUP && !store->unsynced;
    bool committed = share ? wait_for_group(context) : settle_group(context, usable);
    context->connection = NULL;
    return ok && committed;
}

uint64_t catalog_commit_count(Catalog *catalog)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&catalog->store->news_lock);
    return catalog->store->commit_count;
}

bool catalog_wait_for_commit(Catalog *catalog, uint64_t count, int64_t deadline)
{
    Store *store = catalog->store;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&store->news_lock);
    while (store->commit_count == count && !store->waits_ended)
        if (!g_cond_wait_until(&store->committed, &store->news_lock, deadline))
            return false;
    return !store->waits_ended && g_get_monotonic_time() < deadline;
}

bool store_give_way(Context *context)
{
    Store *store = context->catalog->store;
    uint64_t count = catalog_commit_count(context->catalog);
    if (!context->connection && store->queued > 0)
        catalog_wait_for_commit(context->catalog, count, g_get_monotonic_time() + 10 * G_TIME_SPAN_MILLISECOND);
    return !store_is_closing(store);
}

bool store_is_closing(Store *store)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&store->news_lock);
    return store->waits_ended;
}

bool store_sleep(Store *store, int64_t deadline)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&store->news_lock);
    while (!store->waits_ended && g_cond_wait_until(&store->ending, &store->news_lock, deadline))
        ;
    return !store->waits_ended;
}

void catalog_end_waits(Catalog *catalog)
{
    Store *store = catalog->store;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&store->news_lock);
    store->waits_ended = true;
    g_cond_broadcast(&store->committed);
    g_cond_broadcast(&store->ending);
}
