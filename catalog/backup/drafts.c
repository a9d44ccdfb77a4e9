/* Gives a backup its name only once it is whole and verified. */
#include "base/files.h"
#include "catalog/backup/state_file.h"
#include "storage/objects.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

bool backup_path(Arena *arena, const char *location, const char **path, Error *error)
{
    const char *normal;
    if (!location_normalise(arena, location, &normal, error))
        return false;
    const char *place = place_of(arena, normal);
    if (!place || place_is_root(place) || !(place_is_local(place) || place_is_s3(place)))
        return fail(error, ERROR_INVALID_ARGUMENT, "'%s' names no local file and no object on S3", location);
    *path = place_path(arena, place);
    return true;
}

bool draft_create(Arena *arena, const char *folder, const char *name, Draft *draft, Error *error)
{
    char *path = arena_printf(arena, "%s/.%.100s.XXXXXX" DRAFT_SUFFIX, folder, name);
    if (g_mkdir_with_parents(folder, 0700) != 0 || (draft->file = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600)) < 0)
        return fail(error, ERROR_IO, "cannot write in '%s': %s", folder, g_strerror(errno));
    draft->path = path;
    return true;
}

/* The header of a state file that has been served says that it has a log, and that of a backup says it has none. */
static bool may_replace(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return access(path, F_OK) != 0;
    char header[72] = {0};
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool is_backup = file >= 0 && read(file, header, sizeof header) > 0 && text_equal(header, "SQLite format 3") &&
                     header[18] == 1 && memcmp(header + 68, "skep", 4) == 0;
    if (file >= 0)
        close(file);
    return is_backup || status.st_size == 0;
}

bool draft_open(Arena *arena, const char *location, const char *scratch, Draft *draft, Error *error)
{
    if (!backup_path(arena, location, &draft->destination, error))
        return false;
    const char *path = draft->destination;
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    if (place_is_local(path) && (!may_replace(path) || g_str_has_suffix(name, STATE_FILE "-wal")))
        return fail(error, ERROR_EXISTS, "'%s' exists and is not a backup, so it is not replaced: name another file",
                    path);
    return draft_create(arena, place_is_local(path) ? folder : scratch, name, draft, error);
}

static int note_damage(void *error, int count, char **values, char **names)
{
    (void)count, (void)names;
    if (!text_equal(values[0], "ok"))
        error_set(error, ERROR_IO, "%s; run `skep check`", g_strdelimit(values[0], "\n", ' '));
    return 0;
}

/* Reads every page, in time that grows no faster than the file. */
static bool verify(const Draft *draft, Error *error)
{
    g_autoptr(Connection) connection = NULL;
    if (connection_open(draft->path, CONNECTION_SHARES, &connection, error) &&
        connection_execute(connection, "SELECT uuid FROM identity", error) &&
        sqlite3_exec(connection->handle, "PRAGMA quick_check(1)", note_damage, error, NULL) != SQLITE_OK)
        error_set(error, ERROR_IO, "%s; run `skep check`", sqlite3_errmsg(connection->handle));
    if (error->code)
        error_prefix(error, "the copy is damaged, and is not kept: ");
    return error->code == ERROR_NONE;
}

static bool upload(const Draft *draft, Error *error)
{
    Storage *storage = storage_new((Strings){0}, NULL);
    bool ok = objects_put(storage, &(ObjectPut){.path = draft->destination, .file = draft->path}, 1, error);
    storage_free(storage);
    return ok;
}

bool draft_finish(Draft *draft, Error *error)
{
    draft->size = lseek(draft->file, 0, SEEK_END);
    if (!verify(draft, error))
        return false;
    if (!place_is_local(draft->destination))
        return upload(draft, error);
    if (fsync(draft->file) != 0 || rename(draft->path, draft->destination) != 0)
        return fail(error, ERROR_IO, "cannot write '%s': %s", draft->destination, g_strerror(errno));
    g_autofree char *folder = g_path_get_dirname(draft->destination);
    return path_sync(folder, error);
}

void draft_close(Draft *draft)
{
    if (draft->path) {
        unlink(draft->path);
        close(draft->file);
    }
    draft->path = NULL;
}
