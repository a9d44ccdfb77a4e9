/* Local files as objects, and the local backend's table. */
#include "base/files.h"
#include "base/tasks.h"
#include "storage/local/local.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    char text[40];
} Etag;

static void describe(ObjectInfo *info, const struct stat *status, Etag *etag)
{
    info->size = status->st_size;
    info->mtime_ns = (int64_t)((uint64_t)status->st_mtim.tv_sec * 1000000000 + status->st_mtim.tv_nsec);
    snprintf(etag->text, sizeof etag->text, "%" PRIx64 "-%" PRIx64, info->size, info->mtime_ns);
    info->etag = etag->text;
}

static int open_entry(const Storage *storage, const char *path, int flags)
{
    AUTO_ENTRY Entry entry;
    if (!entry_open(&entry, storage, path, OPEN_EXISTING))
        return -1;
    return openat(entry.parent, entry.name, flags | O_NOFOLLOW | O_CLOEXEC);
}

/* Opens a regular file, through a link if that leads to a permitted one. O_NONBLOCK keeps a pipe from hanging. */
static int open_file(const Storage *storage, const char *path, struct stat *status, Error *error)
{
    if (!storage_require(storage, path, "read", error))
        return -1;
    int file = open_entry(storage, path, O_RDONLY | O_NONBLOCK);
    char real[PATH_MAX];
    if (file < 0 && errno == ELOOP && realpath(path, real)) {
        if (!storage_require(storage, real, "follow a link to", error))
            return -1;
        file = open_entry(storage, real, O_RDONLY | O_NONBLOCK);
    }
    if (file >= 0 && fstat(file, status) == 0 && S_ISREG(status->st_mode))
        return file;
    if (file >= 0 || errno == ENOENT || errno == ENOTDIR)
        error_set(error, ERROR_NOT_FOUND, "there is no file '%s'", path);
    else
        local_fail(error, "read", path);
    local_close(&file);
    return -1;
}

/* Called after reading, so that a change during the read counts too. */
static bool still_matches(int file, const char *path, const char *if_match, Error *error)
{
    struct stat status;
    if (!if_match)
        return true;
    if (fstat(file, &status) != 0)
        return local_fail(error, "read", path);
    Etag etag;
    describe(&(ObjectInfo){0}, &status, &etag);
    return text_equal(etag.text, if_match) || fail(error, ERROR_CONFLICT, "'%s' has changed since it was listed", path);
}

typedef struct {
    Storage *storage;
    size_t place_length;
    unsigned flags;
    ObjectVisitor *visit;
    void *context;
} Listing;

static bool list_step(Walk *walk, int parent, const char *name, unsigned char type)
{
    const Listing *listing = walk->context;
    if (listing->flags & LIST_SKIP_HIDDEN && name_is_hidden(name))
        return true;
    ObjectInfo info = {.kind = OBJECT_UNFOLLOWED};
    struct stat status;
    if (type == DT_DIR) {
        if (text_equal(g_string_append_c(walk->path, '/')->str, listing->storage->state))
            return true;
        if (listing->flags & LIST_RECURSIVE) {
            g_string_truncate(walk->path, walk->path->len - 1);
            return walk_into(walk, parent, name);
        }
        info.kind = OBJECT_FOLDER;
    } else if (type == DT_LNK) {
        AUTO_CLOSE int file = open_file(listing->storage, walk->path->str, &status, &(Error){0});
        if (file >= 0)
            info.kind = OBJECT_FILE;
    } else if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
        return errno == ENOENT || local_fail(walk->error, "list", walk->path->str);
    } else if (S_ISREG(status.st_mode)) {
        info.kind = OBJECT_FILE;
    }
    Etag etag;
    if (info.kind == OBJECT_FILE)
        describe(&info, &status, &etag);
    info.path = walk->path->str;
    info.key = info.path + listing->place_length;
    return listing->visit(listing->context, &info, walk->error);
}

bool local_list_open(Storage *storage, int folder, const char *place, unsigned flags, ObjectVisitor *visit,
                     void *context, Error *error)
{
    Listing listing = {storage, strlen(place), flags, visit, context};
    return walk_folder(folder, place, list_step, &listing, error) || error->code == ERROR_NONE;
}

static bool local_list(Storage *storage, const char *place, unsigned flags, ObjectVisitor *visit, void *context,
                       Error *error)
{
    if (!storage_require(storage, place, "read", error))
        return false;
    int folder = local_open_folder(storage, place, strlen(place), OPEN_EXISTING);
    if (folder < 0)
        return errno == ENOENT ? fail(error, ERROR_NOT_FOUND, "there is no folder '%s'", place)
                               : local_fail(error, "list", place);
    return local_list_open(storage, folder, place, flags, visit, context, error);
}

static bool local_stat(Storage *storage, Arena *arena, const char *path, ObjectInfo *info, Error *error)
{
    struct stat status;
    AUTO_CLOSE int file = open_file(storage, path, &status, error);
    if (file < 0)
        return false;
    *info = (ObjectInfo){.kind = OBJECT_FILE, .path = path, .key = path + parent_length(path)};
    describe(info, &status, arena_new(arena, Etag));
    return true;
}

static bool read_range(Storage *storage, Arena *arena, ObjectRead *read, Error *error)
{
    struct stat status;
    AUTO_CLOSE int file = open_file(storage, read->path, &status, error);
    if (file < 0)
        return false;
    size_t size = status.st_size, start = read->tail ? size - MIN(read->length, size) : MIN((size_t)read->offset, size);
    size_t wanted = MIN(read->length, size - start), got = 0;
    char *data = arena_alloc(arena, wanted + 1);
    for (ssize_t step; got < wanted && (step = pread(file, data + got, wanted - got, start + got)) != 0; got += step)
        if (step < 0)
            return local_fail(error, "read", read->path);
    if (!still_matches(file, read->path, read->if_match, error))
        return false;
    read->data = (Bytes){data, got};
    read->object_size = status.st_size;
    return true;
}

static bool local_read(Storage *storage, Arena *arena, ObjectRead *reads, size_t count, Error *error)
{
    (void)error;
    Error own;
    for (ObjectRead *read = reads; read < reads + count; read++) {
        error_clear(&own);
        if (!read_range(storage, arena, read, &own)) {
            read->failure = own.code;
            read->message = arena_strdup(arena, own.message);
        }
    }
    return true;
}

static bool send_all(int target, int source)
{
    ssize_t sent;
    while ((sent = sendfile(target, source, NULL, 1 << 30)) > 0)
        continue;
    return sent == 0;
}

static bool local_download(Storage *storage, const ObjectDownload *downloads, size_t count, Error *error)
{
    for (const ObjectDownload *download = downloads; download < downloads + count; download++) {
        struct stat status;
        AUTO_CLOSE int source = open_file(storage, download->path, &status, error);
        if (source < 0)
            return false;
        AUTO_CLOSE int target = open(download->file, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
        if (target < 0 || !send_all(target, source))
            return local_fail(error, "write", download->file);
        if (!still_matches(source, download->path, download->if_match, error))
            return false;
    }
    return true;
}

typedef struct {
    int file; /* or -1 for `data` */
    const char *path, *if_match;
    Bytes data;
} Content;

/* Writes under a hidden name, which readers of the table skip, and renames. */
static bool publish(Storage *storage, const char *path, Content content, Error *error)
{
    if (!storage_require(storage, path, "write", error))
        return false;
    AUTO_ENTRY Entry entry;
    if (!entry_open(&entry, storage, path, OPEN_MAKING_DURABLY))
        return local_fail(error, "write", path);
    char hidden[40];
    snprintf(hidden, sizeof hidden, ".skep-%08x%08x.tmp", g_random_int(), g_random_int());
    AUTO_CLOSE int file = openat(entry.parent, hidden, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0)
        return local_fail(error, "write", path);
    if ((content.file < 0 ? file_write_all(file, content.data) : send_all(file, content.file)) &&
        still_matches(content.file, content.path, content.if_match, error) && fsync(file) == 0 &&
        renameat(entry.parent, hidden, entry.parent, entry.name) == 0 && fsync(entry.parent) == 0)
        return true;
    local_fail(error, "write", path);
    unlinkat(entry.parent, hidden, 0);
    return false;
}

typedef struct {
    Storage *storage;
    const ObjectPut *puts;
    const ObjectCopy *copies;
} Writes;

static bool put_one(void *data, size_t index, Error *error)
{
    const Writes *writes = data;
    const ObjectPut *put = &writes->puts[index];
    AUTO_CLOSE int file = put->file ? open(put->file, O_RDONLY | O_CLOEXEC) : -1;
    if (put->file && file < 0)
        return local_fail(error, "read", put->file);
    return publish(writes->storage, put->path, (Content){.file = file, .data = put->data}, error);
}

/* Files that are synced at the same time share the file system's commits. */
static bool local_put(Storage *storage, const ObjectPut *puts, size_t count, Error *error)
{
    return tasks_run(put_one, &(Writes){storage, .puts = puts}, count, error);
}

/* False where the name is taken, or the file system cannot link these two. */
static bool link_durably(Storage *storage, int file, const char *path)
{
    char source[40];
    snprintf(source, sizeof source, "/proc/self/fd/%d", file);
    AUTO_ENTRY Entry entry;
    return entry_open(&entry, storage, path, OPEN_MAKING_DURABLY) &&
           linkat(AT_FDCWD, source, entry.parent, entry.name, AT_SYMLINK_FOLLOW) == 0 && fsync(entry.parent) == 0;
}

static bool copy_one(void *data, size_t index, Error *error)
{
    const Writes *writes = data;
    const ObjectCopy *copy = &writes->copies[index];
    struct stat status;
    AUTO_CLOSE int file = open_file(writes->storage, copy->from, &status, error);
    Content content = {.file = file, .path = copy->from, .if_match = copy->if_match};
    return file >= 0 && ((copy->is_immutable && !copy->if_match && link_durably(writes->storage, file, copy->to)) ||
                         publish(writes->storage, copy->to, content, error));
}

static bool local_copy(Storage *storage, const ObjectCopy *copies, size_t count, Error *error)
{
    return tasks_run(copy_one, &(Writes){storage, .copies = copies}, count, error);
}

typedef struct {
    Storage *storage;
    Strings paths;
} Syncs;

static bool sync_one(void *data, size_t index, Error *error)
{
    const Syncs *syncs = data;
    const char *path = syncs->paths.items[index];
    struct stat status;
    if (!place_is_local(path))
        return true;
    AUTO_CLOSE int file = open_file(syncs->storage, path, &status, error);
    if (file < 0 || fsync(file) != 0)
        return local_fail(error, "sync", path);
    g_autofree char *folder = g_strdup(path);
    for (char *slash; (slash = strrchr(folder, '/')) != folder;) {
        slash[1] = '\0';
        if (!storage_permits(syncs->storage, folder))
            break;
        AUTO_CLOSE int parent = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (parent < 0 || fsync(parent) != 0)
            return local_fail(error, "sync", folder);
        *slash = '\0';
    }
    return true;
}

bool objects_sync(Storage *storage, Strings paths, Error *error)
{
    return tasks_run(sync_one, &(Syncs){storage, paths}, paths.count, error);
}

static bool local_delete_objects(Storage *storage, const char *const *paths, size_t count, Error *error)
{
    for (size_t i = 0; i < count; i++) {
        if (!storage_require(storage, paths[i], "delete", error))
            return false;
        AUTO_ENTRY Entry entry;
        bool deleted =
            entry_open(&entry, storage, paths[i], OPEN_EXISTING) && unlinkat(entry.parent, entry.name, 0) == 0;
        if (!deleted && errno != ENOENT)
            return local_fail(error, "delete", paths[i]);
    }
    return true;
}

const Backend local_backend = {
    .list = local_list,
    .stat = local_stat,
    .read = local_read,
    .download = local_download,
    .put = local_put,
    .copy = local_copy,
    .delete_objects = local_delete_objects,
    .make_folders = local_make_folders,
    .delete_folder = local_delete_folder,
    .prune = local_prune,
    .move_begin = local_move_begin,
    .move_finish = local_move_finish,
    .move_undo = local_move_undo,
};
