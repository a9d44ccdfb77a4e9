/* Fetches a backup, to check it or to put it in the state file's place. */
#include "base/files.h"
#include "catalog/backup/state_file.h"
#include "storage/objects.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static bool download(const char *path, const Draft *draft, Error *error)
{
    Storage *storage = storage_new((Strings){0}, NULL);
    bool ok = objects_download(storage, &(ObjectDownload){.path = path, .file = draft->path}, 1, error);
    storage_free(storage);
    return ok;
}

static bool connect_to_backup(const char *path, Connection **connection, Error *error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return fail(error, ERROR_NOT_FOUND, "there is no file '%s'", path);
    return connection_open(path, CONNECTION_SHARES, connection, error);
}

static bool check_file(Arena *arena, const char *path, CheckReport *report, Error *error)
{
    g_autoptr(Connection) connection = NULL;
    return connect_to_backup(path, &connection, error) && state_file_check(arena, connection, report, error);
}

bool check_backup(Arena *arena, const char *location, CheckReport *report, Error *error)
{
    g_auto(Draft) draft = {0};
    const char *path;
    if (!backup_path(arena, location, &path, error))
        return false;
    if (place_is_local(path))
        return check_file(arena, path, report, error);
    return draft_create(arena, g_get_tmp_dir(), STATE_FILE, &draft, error) && download(path, &draft, error) &&
           check_file(arena, draft.path, report, error);
}

/* A local file goes through SQLite, since a plain copy of a state file may have a log beside it. */
static bool fetch(const char *path, const Draft *draft, Error *error)
{
    if (!place_is_local(path))
        return download(path, draft, error);
    g_autoptr(Connection) connection = NULL;
    return connect_to_backup(path, &connection, error) && state_file_copy(connection, NULL, draft, error);
}

static bool fail_on(const char *action, const char *path, Error *error)
{
    return fail(error, ERROR_IO, "cannot %s '%s': %s", action, path, g_strerror(errno));
}

/* The state file keeps its name meanwhile, so that no crash leaves the folder without one. */
static bool keep_replaced(Arena *arena, const char *folder, const char **replaced, Error *error)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *name = g_date_time_format(now, "/replaced-%Y%m%dT%H%M%SZ-XXXXXX");
    char *kept = text_concat(arena, folder, name);
    if (!g_mkdtemp(kept))
        return fail_on("make", kept, error);
    *replaced = kept;
    static const char *const names[] = {STATE_FILE, STATE_FILE "-wal"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (link(location_join(arena, folder, names[i]), location_join(arena, kept, names[i])) != 0 && errno != ENOENT)
            return fail_on("keep the state file in", kept, error);
    return path_sync(kept, error) && path_sync(folder, error);
}

/* SQLite would apply the old file's log to the new one, and Litestream would go on from the old one's position. */
static bool remove_companions(Arena *arena, const char *folder, const char *replaced, Error *error)
{
    static const char *const names[] = {STATE_FILE "-wal", STATE_FILE "-shm", STATE_FILE "-journal"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (unlink(location_join(arena, folder, names[i])) != 0 && errno != ENOENT)
            return fail_on("delete", names[i], error);
    const char *position = "." STATE_FILE "-litestream";
    if (replaced && rename(location_join(arena, folder, position), location_join(arena, replaced, position)) != 0 &&
        errno != ENOENT)
        return fail_on("move", position, error);
    return path_sync(folder, error);
}

static bool install(Arena *arena, const Draft *draft, const char *folder, const char **replaced, Error *error)
{
    const char *path = location_join(arena, folder, STATE_FILE);
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists)
        state_file_pass_on_keys(path, draft);
    /* Root restores for the user that the service runs as. */
    if (geteuid() == 0 && (exists || stat(folder, &status) == 0) &&
        fchown(draft->file, status.st_uid, status.st_gid) != 0)
        return fail_on("set the owner of", draft->path, error);
    if (fsync(draft->file) != 0)
        return fail_on("write", draft->path, error);
    return (!exists || keep_replaced(arena, folder, replaced, error)) &&
           remove_companions(arena, folder, *replaced, error) &&
           (rename(draft->path, path) == 0 || fail_on("replace", path, error)) && path_sync(folder, error);
}

bool restore_backup(Arena *arena, const char *location, const char *folder, CheckReport *report, const char **replaced,
                    Error *error)
{
    g_auto(Draft) draft = {0};
    const char *path;
    int lock = -1;
    *replaced = NULL;
    bool ok =
        backup_path(arena, location, &path, error) &&
        (state_file_lock(location_join(arena, folder, STATE_FILE), O_RDONLY, &lock, error) ||
         error_forgive_missing(error)) &&
        draft_create(arena, folder, STATE_FILE, &draft, error) && fetch(path, &draft, error) &&
        check_file(arena, draft.path, report, error) &&
        (!report->problems.count || fail(error, ERROR_IO, "the backup is damaged: %s", *report->problems.items)) &&
        state_file_skip_ids(&draft, error);
    if (!ok)
        error_prefix(error, "nothing was restored: ");
    ok = ok && install(arena, &draft, folder, replaced, error);
    if (lock >= 0)
        close(lock);
    return ok;
}
