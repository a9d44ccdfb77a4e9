/* Shows ThreadSanitizer how GLib synchronises. GLib's locks call futex from code that is not instrumented, so the
 * sanitizer would take all that they guard for races. The linker's --wrap sends skep's calls here. */
#include <glib.h>
#include <pthread.h>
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

/* A pool hands memory from thread to thread under locks that never pass here, so each task gets a plain thread. */
typedef struct {
    GFunc run;
    void *data;
    GQueue tasks;
} Pool;

typedef struct {
    const Pool *pool;
    void *data;
    pthread_t thread;
} Task;

static void *run_task(void *data)
{
    const Task *task = data;
    task->pool->run(task->data, task->pool->data);
    return NULL;
}

static void end_task(void *data)
{
    Task *task = data;
    pthread_join(task->thread, NULL);
    g_free(task);
}

WRAP(Pool *, g_thread_pool_new, GFunc run, void *data, int threads, gboolean exclusive, GError **error)
{
    (void)threads, (void)exclusive, (void)error;
    return g_memdup2(&(Pool){.run = run, .data = data}, sizeof(Pool));
}

WRAP(gboolean, g_thread_pool_push, Pool *pool, void *data, GError **error)
{
    (void)error;
    Task *task = g_memdup2(&(Task){.pool = pool, .data = data}, sizeof(Task));
    g_queue_push_tail(&pool->tasks, task);
    return pthread_create(&task->thread, NULL, run_task, task) == 0;
}

WRAP(void, g_thread_pool_free, Pool *pool, gboolean at_once, gboolean waits)
{
    (void)at_once, (void)waits;
    g_queue_clear_full(&pool->tasks, end_task);
    g_free(pool);
}
/* NOLINTEND(bugprone-reserved-identifier) */
