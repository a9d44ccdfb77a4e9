/* The rules of folder work that hold on every backend: what is permitted, and what is never removed. */
#include "base/log.h"
#include "storage/backend.h"

static const Backend *permitted_backend(Storage *storage, const char *place, const char *action, Error *error)
{
    return storage_require(storage, place, action, error) ? backend_of(place, error) : NULL;
}

bool folder_size_add(void *context, const ObjectInfo *object, Error *error)
{
    (void)error;
    FolderSize *size = context;
    size->files += object->kind == OBJECT_FILE;
    size->bytes += object->size;
    return true;
}

bool folder_measure(Storage *storage, const char *place, FolderSize *size, Error *error)
{
    const Backend *backend = permitted_backend(storage, place, "read", error);
    *size = (FolderSize){0};
    if (!backend)
        return false;
    size->exists = backend->list(storage, place, LIST_FOR_SIZE, folder_size_add, size, error);
    return size->exists || error_forgive_missing(error);
}

static bool stop_at_file(void *context, const ObjectInfo *object, Error *error)
{
    (void)object, (void)error;
    *(bool *)context = true;
    return false;
}

bool folder_has_files(Storage *storage, const char *place, bool *has_files, Error *error)
{
    const Backend *backend = permitted_backend(storage, place, "read", error);
    if (!backend)
        return false;
    *has_files = false;
    if (!strings_contain(storage->roots, place)) {
        Arena arena = {0};
        ObjectInfo info;
        *has_files = backend->stat(storage, &arena, place_path(&arena, place), &info, error);
        arena_release(&arena);
        if (*has_files || !error_forgive_missing(error))
            return *has_files;
    }
    return backend->list(storage, place, LIST_RECURSIVE, stop_at_file, has_files, error) ||
           error_forgive_missing(error);
}

bool folders_make(Storage *storage, WantedFolder *folders, size_t count, Error *error)
{
    for (size_t i = 0; i < count; i++) {
        folders[i].size = (FolderSize){0};
        if (!storage_require(storage, folders[i].place, "create", error))
            return false;
    }
    for (size_t run; count; folders += run, count -= run) {
        const Backend *backend = backend_of_run(&folders->place, sizeof *folders, count, &run, error);
        if (!backend || !backend->make_folders(storage, folders, run, error))
            return false;
    }
    return true;
}

Sparing sparing_of(Strings spared, const char *place)
{
    size_t low = 0, high = spared.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(spared.items[middle], place) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == spared.count || !place_holds(place, spared.items[low]))
        return SPARED_NOT;
    return text_equal(place, spared.items[low]) ? SPARED_ITSELF : SPARED_BELOW;
}

/* Whether the path is, or lies in, a spared place. The folders in its first `known` bytes are not spared. */
static bool lies_in_spared(Strings spared, const char *path, size_t known)
{
    g_autofree char *place = g_strconcat(path, "/", NULL);
    for (char *slash = strchr(place + known, '/'); slash; slash = strchr(slash + 1, '/')) {
        char kept = slash[1];
        slash[1] = '\0';
        Sparing sparing = sparing_of(spared, place);
        slash[1] = kept;
        if (sparing != SPARED_BELOW)
            return sparing == SPARED_ITSELF;
    }
    return false;
}

bool object_is_spared(Arena *arena, Strings spared, const ObjectInfo *object)
{
    if (spared.count == 0)
        return false;
    if (g_str_has_suffix(object->path, "/") && sparing_of(spared, object->path) != SPARED_NOT)
        return true;
    /* A table at `a//b` has the place `a/b/`, while its keys may keep the doubled slash. */
    return lies_in_spared(spared, object->path, object->key - object->path) ||
           lies_in_spared(spared, place_of(arena, object->path), strlen("s3://"));
}

static bool lies_inside(const char *outer, const char *inner)
{
    return inner && place_holds(outer, inner) && !text_equal(outer, inner);
}

/* A deletion that goes file by file. */
typedef struct {
    Storage *storage;
    Strings spared;
    int64_t time_ns;
    Arena arena;
    Strings doomed;
    size_t newer;
} OlderFiles;

static bool delete_doomed(OlderFiles *older, Error *error)
{
    bool ok = objects_delete(older->storage, older->doomed, error);
    older->doomed = (Strings){0};
    arena_reset(&older->arena);
    return ok;
}

static bool doom_if_older(void *context, const ObjectInfo *object, Error *error)
{
    enum { AT_ONCE = 10000 };
    OlderFiles *older = context;
    if (object->kind != OBJECT_FILE || object_is_spared(&older->arena, older->spared, object))
        return true;
    if (object->mtime_ns > older->time_ns)
        older->newer++;
    else
        *list_add(&older->arena, &older->doomed) = arena_strdup(&older->arena, object->path);
    return older->doomed.count < AT_ONCE || delete_doomed(older, error);
}

bool folder_delete_older(Storage *storage, const char *place, Strings spared, bool keep_folder, int64_t time_ns,
                         Error *error)
{
    const Backend *backend = permitted_backend(storage, place, "delete", error);
    if (!backend)
        return false;
    if (!keep_folder && strings_contain(storage->roots, place)) {
        log_warning("left '%s' and its files alone, since it is the warehouse or an --allow-path folder", place);
        return true;
    }
    EACH (other, spared)
        if (place_holds(*other, place))
            return true;

    Arena arena = {0};
    Strings inside = {0};
    EACH (other, spared)
        if (lies_inside(place, *other))
            *list_add(&arena, &inside) = *other;
    EACH (root, storage->roots)
        if (lies_inside(place, *root))
            *list_add(&arena, &inside) = *root;
    if (lies_inside(place, storage->state))
        *list_add(&arena, &inside) = storage->state;
    strings_sort_unique(&inside);
    OlderFiles older = {storage, inside, .time_ns = time_ns};
    bool whole = time_ns == INT64_MAX;
    bool ok = whole || ((backend->list(storage, place, LIST_RECURSIVE, doom_if_older, &older, error) ||
                         error_forgive_missing(error)) &&
                        delete_doomed(&older, error));
    if (older.newer)
        log_warning("left %zu files in '%s', which were written after it was to be emptied", older.newer, place);
    else if (ok && (whole || !keep_folder))
        ok = backend->delete_folder(storage, place, inside, keep_folder, error);
    arena_release(&older.arena);
    arena_release(&arena);
    return ok;
}

bool folder_delete(Storage *storage, const char *place, Strings spared, bool keep_folder, Error *error)
{
    return folder_delete_older(storage, place, spared, keep_folder, INT64_MAX, error);
}

bool folder_prune(Storage *storage, const char *place, const char *limit, Error *error)
{
    if (!limit || !lies_inside(limit, place))
        return true;
    const Backend *backend = permitted_backend(storage, place, "delete", error);
    if (!backend)
        return false;
    const char *root = storage_root_of(storage, place);
    return text_equal(root, place) || backend->prune(storage, place, place_holds(limit, root) ? root : limit, error);
}

/* Why no move between two permitted places is ever begun, or NULL. */
static const char *move_obstacle(const Storage *storage, const char *from, const char *to)
{
    if (place_is_local(from) != place_is_local(to))
        return "they are on different file systems";
    if (place_holds(from, to) || place_holds(to, from))
        return "one lies inside the other";
    EACH (root, storage->roots)
        if (place_holds(from, *root) || place_holds(to, *root))
            return "that would move or replace the warehouse or an --allow-path folder";
    if (lies_inside(from, storage->state) || lies_inside(to, storage->state))
        return "that would move or replace skep's own data folder";
    return NULL;
}

static const Backend *move_backend(Storage *storage, const char *from, const char *to, Error *error)
{
    return permitted_backend(storage, from, "move", error) ? permitted_backend(storage, to, "move files to", error)
                                                           : NULL;
}

bool folder_move_begin(Storage *storage, const char *from, const char *to, Error *error)
{
    const Backend *backend = move_backend(storage, from, to, error);
    if (!backend || text_equal(from, to))
        return backend != NULL;
    const char *obstacle = move_obstacle(storage, from, to);
    if (obstacle)
        return fail(error, ERROR_REFUSED, "cannot move '%s' to '%s': %s", from, to, obstacle);
    return backend->move_begin(storage, from, to, error);
}

bool folder_move_finish(Storage *storage, const char *from, const char *to, Error *error)
{
    const Backend *backend = move_backend(storage, from, to, error);
    return backend && (move_obstacle(storage, from, to) || backend->move_finish(storage, from, to, error));
}

bool folder_move_finish_late(Storage *storage, const char *from, const char *to, Error *error)
{
    /* A local folder was renamed whole, so nothing in `from` is a leftover. */
    const Backend *backend = place_is_local(from) ? &local_backend : move_backend(storage, from, to, error);
    return backend && (!backend->move_finish_late || move_obstacle(storage, from, to) ||
                       backend->move_finish_late(storage, from, to, error));
}

bool folder_move_undo(Storage *storage, const char *from, const char *to, Error *error)
{
    const Backend *backend = move_backend(storage, from, to, error);
    return backend && (move_obstacle(storage, from, to) || backend->move_undo(storage, from, to, error));
}
