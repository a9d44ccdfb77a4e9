/* Shows ThreadSanitizer how GLib synchronises. GLib's locks call futex from code that is not instrumented, so the
 * sanitizer would take all that they guard for races. The linker's --wrap sends skep's calls here. */
#include <glib.h>
#include <sanitizer/tsan_interface.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): --wrap asks for these names */
#define WRAP(Result, name, ...)        \
    Result __real_##name(__VA_ARGS__); \
    Result __wrap_##name(__VA_ARGS__); \
    Result __wrap_##name(__VA_ARGS__)

static void note_locked(GMutex *mutex)
{
    __tsan_mutex_pre_lock(mutex, 0);
    __tsan_mutex_post_lock(mutex, 0, 0);
}

static void note_unlocking(GMutex *mutex)
{
    __tsan_mutex_pre_unlock(mutex, 0);
    __tsan_mutex_post_unlock(mutex, 0);
}

WRAP(void, g_mutex_lock, GMutex *mutex)
{
    __real_g_mutex_lock(mutex);
    note_locked(mutex);
}

WRAP(gboolean, g_mutex_trylock, GMutex *mutex)
{
    __tsan_mutex_pre_lock(mutex, __tsan_mutex_try_lock);
    gboolean locked = __real_g_mutex_trylock(mutex);
    __tsan_mutex_post_lock(mutex, __tsan_mutex_try_lock | (locked ? 0 : __tsan_mutex_try_lock_failed), 0);
    return locked;
}

WRAP(void, g_mutex_unlock, GMutex *mutex)
{
    note_unlocking(mutex);
    __real_g_mutex_unlock(mutex);
}

WRAP(void, g_cond_wait, GCond *condition, GMutex *mutex)
{
    note_unlocking(mutex);
    __real_g_cond_wait(condition, mutex);
    note_locked(mutex);
}

WRAP(gboolean, g_cond_wait_until, GCond *condition, GMutex *mutex, gint64 deadline)
{
    note_unlocking(mutex);
    gboolean in_time = __real_g_cond_wait_until(condition, mutex, deadline);
    note_locked(mutex);
    return in_time;
}

WRAP(gboolean, g_once_init_enter, volatile void *location)
{
    gboolean is_first = __real_g_once_init_enter(location);
    __tsan_acquire((void *)location);
    return is_first;
}

WRAP(void, g_once_init_leave, volatile void *location, gsize result)
{
    __tsan_release((void *)location);
    __real_g_once_init_leave(location, result);
}

/* A task comes after its push, and before the end of its pool. */
typedef struct {
    GFunc run;
    void *data;
} Pool;

static void run_task(void *task, void *data)
{
    __tsan_acquire(task);
    Pool *pool = data;
    pool->run(task, pool->data);
    __tsan_release(pool);
}

WRAP(GThreadPool *, g_thread_pool_new, GFunc run, void *data, int threads, gboolean exclusive, GError **error)
{
    return __real_g_thread_pool_new(run_task, g_memdup2(&(Pool){run, data}, sizeof(Pool)), threads, exclusive, error);
}

WRAP(gboolean, g_thread_pool_push, GThreadPool *pool, void *task, GError **error)
{
    __tsan_release(task);
    return __real_g_thread_pool_push(pool, task, error);
}

WRAP(void, g_thread_pool_free, GThreadPool *pool, gboolean at_once, gboolean waits)
{
    Pool *own = pool->user_data;
    __real_g_thread_pool_free(pool, at_once, waits);
    __tsan_acquire(own);
    g_free(own);
}
/* NOLINTEND(bugprone-reserved-identifier) */
