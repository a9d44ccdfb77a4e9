/* Keeps unsettled folder work, and keeps other changes out of its folders. */
#include "catalog/folders/folder_backlog.h"

#include "base/log.h"
#include "catalog/internal.h"

typedef struct {
    Arena arena;
    FolderWork work;
    const char *cause;
    GHashTable *closed[FOLDER_CHANGED + 1]; /* for each use, the places that are closed to it */
} Entry;

struct FolderBacklog {
    GMutex lock;
    GQueue entries; /* by id */
};

static void entry_free(void *data)
{
    Entry *entry = data;
    for (size_t use = 0; use < G_N_ELEMENTS(entry->closed); use++)
        g_hash_table_destroy(entry->closed[use]);
    arena_release(&entry->arena);
    g_free(entry);
}

FolderBacklog *folder_backlog_new(void)
{
    return g_new0(FolderBacklog, 1);
}

void folder_backlog_free(FolderBacklog *backlog)
{
    g_queue_clear_full(&backlog->entries, entry_free);
    g_free(backlog);
}

static void copy_work(Arena *arena, const FolderWork *from, FolderWork *to)
{
    *to = *(FolderWork *)shape_copy(arena, &folder_work_shape, from);
    to->id = from->id;
}

static void close_places(const Context *context, Entry *entry, const FolderJob *job)
{
    bool undoes = job->target && !job->committed;
    const char *emptied = undoes ? job->target : job->folder.place, *other = undoes ? job->folder.place : job->target;
    /* Whoever registers such a folder keeps its files. Only an undoing must not be given up. */
    if (!undoes && !storage_permits(context->catalog->storage, emptied))
        return;
    if (!job->keep_folder)
        g_hash_table_add(entry->closed[FOLDER_REGISTERED], (char *)emptied);
    g_hash_table_add(entry->closed[FOLDER_CHANGED], (char *)emptied);
    if (other)
        g_hash_table_add(entry->closed[FOLDER_CHANGED], (char *)other);
}

/* With the lock held. */
static GList *first_from(FolderBacklog *backlog, int64_t id)
{
    GList *link = backlog->entries.head;
    while (link && ((Entry *)link->data)->work.id < id)
        link = link->next;
    return link;
}

void folder_backlog_put(Context *context, const FolderWork *work, const char *cause)
{
    FolderBacklog *backlog = context->catalog->backlog;
    Entry *entry = g_new0(Entry, 1);
    copy_work(&entry->arena, work, &entry->work);
    entry->cause = arena_strdup(&entry->arena, cause);
    for (size_t use = 0; use < G_N_ELEMENTS(entry->closed); use++)
        entry->closed[use] = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (job, entry->work.jobs)
        close_places(context, entry, job);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&backlog->lock);
    GList *link = first_from(backlog, work->id);
    if (link && ((Entry *)link->data)->work.id == work->id) {
        entry_free(link->data);
        link->data = entry;
        return;
    }
    log_error("folder work is incomplete, and will be tried again: %s", cause);
    g_queue_insert_before(&backlog->entries, link, entry);
}

void folder_backlog_remove(Context *context, int64_t id)
{
    FolderBacklog *backlog = context->catalog->backlog;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&backlog->lock);
    GList *link = first_from(backlog, id);
    if (link && ((Entry *)link->data)->work.id == id) {
        entry_free(link->data);
        g_queue_delete_link(&backlog->entries, link);
    }
}

bool folder_backlog_next(Context *context, int64_t after, FolderWork *work)
{
    FolderBacklog *backlog = context->catalog->backlog;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&backlog->lock);
    const GList *link = first_from(backlog, after + 1);
    if (link)
        copy_work(context->arena, &((Entry *)link->data)->work, work);
    return link;
}

/* A change of a folder that holds closed ones is refused only for a move's, whose files are live. */
static const char *obstacle(const Entry *entry, const char *place, FolderUse use)
{
    g_autofree char *above = g_strdup(place);
    for (char *slash; (slash = strrchr(above, '/')); *slash = '\0') {
        slash[1] = '\0';
        const char *closed = g_hash_table_lookup(entry->closed[use], above);
        if (closed)
            return closed;
    }
    EACH (job, entry->work.jobs) {
        if (use != FOLDER_CHANGED || !job->target)
            break;
        if (g_hash_table_contains(entry->closed[use], job->target) &&
            (place_holds(place, job->target) || place_holds(place, job->folder.place)))
            return job->folder.place;
    }
    return NULL;
}

bool folder_backlog_require_clear(Context *context, Strings places, FolderUse use)
{
    FolderBacklog *backlog = context->catalog->backlog;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&backlog->lock);
    for (const GList *link = backlog->entries.head; link; link = link->next) {
        const Entry *entry = link->data;
        EACH (place, places) {
            const char *closed = *place ? obstacle(entry, *place, use) : NULL;
            if (closed)
                return refuse(context, ERROR_REFUSED,
                              "an earlier %s at '%s' is unfinished. skep keeps trying, and last found: %s",
                              entry->work.jobs.items[0].target ? "move" : "deletion", closed, entry->cause);
        }
    }
    return true;
}

bool folder_backlog_require_clear_at(Context *context, const char *place, FolderUse use)
{
    return folder_backlog_require_clear(context, (Strings){.items = &place, .count = 1}, use);
}
