/* Queues of leases on names and places. */
#include "catalog/internal.h"

/* Beyond this, a lease takes its keys' common prefix instead, so that comparing two leases stays cheap. */
enum { MOST_KEYS = 8 };
/* How long ATOMICALLY holds up others for the sake of folder work, and how long it then stands aside at most. */
enum { PATIENCE = 100 * G_TIME_SPAN_MILLISECOND, TIME_ASIDE = 5 * G_TIME_SPAN_SECOND };

struct Lease {
    GList link;
    LeaseMode mode;
    size_t count;
    const char *keys[MOST_KEYS];
};

static bool conflicts(const Lease *a, const Lease *b)
{
    if (a->mode == SHARED && b->mode == SHARED)
        return false;
    for (size_t i = 0; i < a->count; i++)
        for (size_t j = 0; j < b->count; j++)
            if (text_starts_with(a->keys[i], b->keys[j]) || text_starts_with(b->keys[j], a->keys[i]))
                return true;
    return false;
}

static bool is_blocked(const Lease *lease)
{
    for (const GList *earlier = lease->link.prev; earlier; earlier = earlier->prev)
        if (conflicts(earlier->data, lease))
            return true;
    return false;
}

static const char *common_prefix(Arena *arena, Strings keys)
{
    const char *first = NULL;
    size_t length = 0;
    EACH (key, keys) {
        if (*key && !first)
            length = strlen(first = *key);
        while (*key && strncmp(first, *key, length) != 0)
            length--;
    }
    return first ? arena_strndup(arena, first, length) : NULL;
}

/* Joins the queue, and returns with its lock held. */
static void enqueue(Context *context, LeaseQueue *queue, Lease **held, LeaseMode mode, Strings keys)
{
    g_assert(!*held);
    Lease *lease = *held = arena_new(context->arena, Lease);
    lease->link.data = lease;
    lease->mode = mode;
    if (keys.count > MOST_KEYS) {
        lease->keys[0] = common_prefix(context->arena, keys);
        lease->count = lease->keys[0] != NULL;
    } else {
        EACH (key, keys)
            if (*key)
                lease->keys[lease->count++] = *key;
    }
    g_mutex_lock(&queue->lock);
    g_queue_push_tail_link(&queue->leases, &lease->link);
}

static void acquire(Context *context, LeaseQueue *queue, Lease **held, LeaseMode mode, Strings keys)
{
    if (context->depth > 0)
        return;
    enqueue(context, queue, held, mode, keys);
    while (is_blocked(*held))
        g_cond_wait(&queue->released, &queue->lock);
    g_mutex_unlock(&queue->lock);
}

static void release(Context *context, LeaseQueue *queue, Lease **held)
{
    if (context->depth > 0 || !*held)
        return;
    g_mutex_lock(&queue->lock);
    bool blocks_another = false;
    for (const GList *later = (*held)->link.next; later && !blocks_another; later = later->next)
        blocks_another = conflicts(*held, later->data);
    g_queue_unlink(&queue->leases, &(*held)->link);
    if (blocks_another)
        g_cond_broadcast(&queue->released);
    g_mutex_unlock(&queue->lock);
    *held = NULL;
}

static const char *name_key(Context *context, const char *database, const char *table)
{
    return text_lower(context->arena, text_concat(context->arena, database ? database : "", "/", table, "/"));
}

void lease_name(Context *context, LeaseMode mode, const char *database, const char *table)
{
    const char *key = name_key(context, database, table);
    acquire(context, &context->catalog->names, &context->names, mode, (Strings){.items = &key, .count = 1});
}

void lease_two_tables(Context *context, const char *database, const char *table, const char *other_database,
                      const char *other_table)
{
    const char *keys[] = {name_key(context, database, table), name_key(context, other_database, other_table)};
    acquire(context, &context->catalog->names, &context->names, EXCLUSIVE, (Strings){.items = keys, .count = 2});
}

void lease_places(Context *context, LeaseMode mode, Strings places)
{
    acquire(context, &context->catalog->places, &context->places, mode, places);
}

void lease_place(Context *context, LeaseMode mode, const char *place)
{
    lease_places(context, mode, (Strings){.items = &place, .count = 1});
}

void lease_release_names(Context *context)
{
    release(context, &context->catalog->names, &context->names);
}

bool leases_end(Context *context, bool ok)
{
    release(context, &context->catalog->places, &context->places);
    lease_release_names(context);
    return ok;
}

static bool has_folder_work(Catalog *catalog)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&catalog->places.lock);
    for (const GList *link = catalog->places.leases.head; link; link = link->next)
        if (((const Lease *)link->data)->mode == EXCLUSIVE)
            return true;
    return false;
}

/* False, with the lease still queued, if it is kept waiting while folders are deleted or moved. */
static bool acquire_everything(Context *context, LeaseQueue *queue, Lease **held, LeaseMode mode)
{
    const char *everything = "";
    enqueue(context, queue, held, mode, (Strings){.items = &everything, .count = 1});
    for (int64_t deadline = g_get_monotonic_time() + PATIENCE; is_blocked(*held);) {
        if (g_cond_wait_until(&queue->released, &queue->lock, deadline))
            continue;
        g_mutex_unlock(&queue->lock);
        if (has_folder_work(context->catalog))
            return false;
        g_mutex_lock(&queue->lock);
        deadline = g_get_monotonic_time() + PATIENCE;
    }
    g_mutex_unlock(&queue->lock);
    return true;
}

/* Every other write queues behind this one, so it does not wait in the queue for work on S3 that may take minutes. */
bool catalog_begin_atomic(Context *context)
{
    g_assert(context->rules != RULES_HIVE);
    Catalog *catalog = context->catalog;
    while (context->depth == 0 && !(acquire_everything(context, &catalog->names, &context->names, EXCLUSIVE) &&
                                    acquire_everything(context, &catalog->places, &context->places, SHARED))) {
        leases_end(context, true);
        for (int waited = 0; waited < TIME_ASIDE && has_folder_work(catalog); waited += PATIENCE)
            g_usleep(PATIENCE);
    }
    return store_begin_write(context, true);
}

bool catalog_end_atomic(Context *context, bool ok)
{
    return leases_end(context, store_end_write(context, ok));
}
