/* Grants the leases of runs on tables. */
#include "catalog/commit/holds.h"

#include "catalog/internal.h"

enum { LOOK_MICROSECONDS = 50000 };

const char *hold_key(Arena *arena, const char *database, const char *table)
{
    return text_lower(arena, text_concat(arena, database, ".", table));
}

static bool overlap(Strings a, Strings b)
{
    EACH (key, a)
        if (strings_contain(b, *key))
            return true;
    return false;
}

/* Whether `from`, to write, may have to wait for `goal` to stop reading, directly or through others. */
static bool may_wait_for(const Hold *from, const Hold *goal)
{
    for (const GList *link = goal->queue->holds.head; link; link = link->next) {
        Hold *reader = link->data;
        if (reader->visited || !overlap(from->writes, reader->reads))
            continue;
        reader->visited = true;
        if (overlap(reader->writes, goal->reads) || may_wait_for(reader, goal))
            return true;
    }
    return false;
}

static bool try_begin(Hold *hold)
{
    for (const GList *link = hold->queue->holds.head; link; link = link->next) {
        Hold *other = link->data;
        other->visited = false;
        /* Giving way to a waiting writer keeps a stream of readers from starving it. */
        if ((other->state != HOLD_READING && overlap(other->writes, hold->reads)) ||
            (hold->bookmark && text_equal(hold->bookmark, other->bookmark)))
            return false;
    }
    if (may_wait_for(hold, hold))
        return false;
    hold->state = HOLD_READING;
    g_queue_push_tail(&hold->queue->holds, hold);
    return true;
}

static bool try_write(Hold *hold)
{
    hold->state = HOLD_WAITING;
    for (const GList *link = hold->queue->holds.head; link; link = link->next) {
        const Hold *other = link->data;
        if (other != hold && (overlap(hold->writes, other->reads) ||
                              (other->state == HOLD_WRITING && overlap(hold->writes, other->writes))))
            return false;
    }
    hold->state = HOLD_WRITING;
    return true;
}

/* A writer that waits may be waiting for this hold, unless it has nothing yet. */
static bool try_read_too(Hold *hold)
{
    for (const GList *link = hold->queue->holds.head; link; link = link->next) {
        const Hold *other = link->data;
        if ((other->state == HOLD_WRITING || (other->state == HOLD_WAITING && !hold->reads.count)) &&
            overlap(other->writes, hold->wanted))
            return false;
    }
    hold->reads = hold->wanted;
    return true;
}

static bool try_declare_writes(Hold *hold, Strings writes)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&hold->queue->lock);
    for (const GList *link = hold->queue->holds.head; link; link = link->next)
        ((Hold *)link->data)->visited = link->data == hold;
    hold->writes = writes;
    if (!may_wait_for(hold, hold))
        return true;
    hold->writes = (Strings){0};
    return false;
}

static bool may_wait(Context *context, const Hold *hold)
{
    if (hold->may_wait)
        return hold->may_wait(hold->data, context->error);
    if (g_get_monotonic_time() < hold->deadline)
        return true;
    if (hold->bookmark)
        return refuse(context, ERROR_RUNNING, "a run is using the bookmarks of job '%s', or writing to its sources",
                      hold->bookmark);
    return refuse(context, ERROR_RUNNING, "a run is using table %s: try again when it has ended",
                  *(hold->writes.count ? hold->writes : hold->reads).items);
}

static bool wait_to(Context *context, Hold *hold, bool (*try)(Hold *))
{
    HoldQueue *queue = hold->queue;
    for (;;) {
        g_mutex_lock(&queue->lock);
        bool granted = try(hold);
        if (!granted)
            g_cond_wait_until(&queue->changed, &queue->lock, g_get_monotonic_time() + LOOK_MICROSECONDS);
        granted = granted || try(hold);
        g_mutex_unlock(&queue->lock);
        if (granted || !may_wait(context, hold))
            return granted;
    }
}

bool hold_begin(Context *context, Hold *hold)
{
    hold->queue = &context->catalog->holds;
    return wait_to(context, hold, try_begin);
}

bool hold_write(Context *context, Hold *hold)
{
    return wait_to(context, hold, try_write);
}

bool hold_read_too(Context *context, Hold *hold, const char *key)
{
    if (strings_contain(hold->reads, key))
        return true;
    /* A new array, since other threads look at the old one. */
    hold->wanted = (Strings){0};
    EACH (read, hold->reads)
        *list_add(context->arena, &hold->wanted) = *read;
    *list_add(context->arena, &hold->wanted) = key;
    return wait_to(context, hold, try_read_too);
}

bool hold_write_these(Context *context, Hold *hold, Strings writes)
{
    if (!try_declare_writes(hold, writes))
        return refuse(context, ERROR_CONFLICT,
                      "another run reads what this one writes, and waits to write what it reads: run it again");
    return hold_write(context, hold);
}

void hold_end(Hold *hold)
{
    if (!hold->queue)
        return;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&hold->queue->lock);
    g_queue_remove(&hold->queue->holds, hold);
    hold->state = HOLD_NONE;
    g_cond_broadcast(&hold->queue->changed);
}
