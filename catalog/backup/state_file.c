/* Locks and copies the state file. */
#include "catalog/backup/state_file.h"

#include "base/files.h"
#include "base/log.h"
#include "catalog/internal.h"
#include "catalog/state/read_only.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { STEP_PAGES = 1024, JOURNAL_MODE_OFFSET = 18, ROOM_TO_RECOVER = 1 << 20 };

bool state_file_lock(const char *path, int flags, int *lock, Error *error)
{
    /* SQLite gives its log the same mode. Parameters can hold secrets. */
    *lock = open(path, flags | O_CLOEXEC, 0600);
    if (*lock < 0)
        return fail(error, errno == ENOENT ? ERROR_NOT_FOUND : ERROR_IO, "cannot open state file '%s': %s", path,
                    g_strerror(errno));
    return flock(*lock, LOCK_EX | LOCK_NB) == 0 ||
           fail(error, ERROR_REFUSED, "state file '%s' %s", path,
                errno == EWOULDBLOCK ? "is being served by another skep: stop that first, or give another --data"
                                     : "cannot be locked");
}

static bool is_disk_full(const char *path)
{
    struct statvfs disk;
    return statvfs(path, &disk) == 0 && disk.f_blocks > 0 &&
           (geteuid() == 0 ? disk.f_bfree : disk.f_bavail) * disk.f_frsize < ROOM_TO_RECOVER;
}

/* On a full disk another program could still change the file, so one that is shared needs its locks. */
unsigned state_file_sharing(const char *path, unsigned sharing)
{
    bool is_stuck = access(path, W_OK) == 0 ? !sharing && is_disk_full(path) : errno == EROFS;
    return is_stuck ? CONNECTION_FROZEN : sharing;
}

bool state_file_connect(Context *context, Connection **connection)
{
    const Catalog *catalog = context->catalog;
    return connection_open(location_join(context->arena, catalog->data_folder, STATE_FILE), catalog->sharing,
                           connection, context->error);
}

bool state_file_visit(Arena *arena, const char *folder, StateVisitor *visit, const void *data, Error *error)
{
    const char *path = location_join(arena, folder, STATE_FILE);
    int lock;
    Connection *connection = NULL;
    bool ok = state_file_lock(path, O_RDONLY, &lock, error) &&
              connection_open(path, state_file_sharing(path, CONNECTION_SHARES), &connection, error) &&
              visit(connection, data, error);
    if (connection)
        connection_close(connection);
    if (lock >= 0)
        close(lock);
    return ok;
}

static int copy_pages(sqlite3_backup *backup, Store *store, int file)
{
    int status;
    while ((status = sqlite3_backup_step(backup, STEP_PAGES)) == SQLITE_OK) {
        if (store && store_is_closing(store))
            return SQLITE_INTERRUPT;
        file_write_behind(file);
    }
    return status;
}

bool state_file_copy(Connection *source, Store *store, const Draft *draft, Error *error)
{
    /* Without a transaction of its own, the copy would start over after each commit. */
    if (!connection_execute(source, "BEGIN; SELECT count(*) FROM sqlite_schema", error))
        return false;
    sqlite3 *target;
    sqlite3_backup *backup = NULL;
    if (sqlite3_open_v2(draft->path, &target, SQLITE_OPEN_READWRITE, "unix-none") == SQLITE_OK &&
        sqlite3_exec(target, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF", NULL, NULL, NULL) == SQLITE_OK)
        backup = sqlite3_backup_init(target, "main", source->handle, "main");
    int status = backup ? copy_pages(backup, store, draft->file) : sqlite3_errcode(target), cause = 0;
    sqlite3_backup_finish(backup);
    sqlite3_file_control(target, "main", SQLITE_FCNTL_LAST_ERRNO, &cause);
    sqlite3_close(target);
    if (status != SQLITE_DONE)
        error_set(error, ERROR_IO, "cannot copy '%s' to '%s': %s", sqlite3_db_filename(source->handle, "main"),
                  draft->path, cause ? g_strerror(cause) : sqlite3_errstr(status));
    /* The header is made to say that the copy has no write-ahead log, so that reading it makes no other file. */
    return connection_execute(source, "COMMIT", error) && status == SQLITE_DONE &&
           (pwrite(draft->file, "\1\1", 2, JOURNAL_MODE_OFFSET) == 2 ||
            fail(error, ERROR_IO, "cannot write '%s': %s", draft->path, g_strerror(errno)));
}

bool state_file_keep_format(Connection *connection, int format, Error *error)
{
    Arena arena = {0};
    Draft draft = {0};
    const char *path = arena_printf(&arena, "%s.format-%d", sqlite3_db_filename(connection->handle, "main"), format);
    bool ok = draft_open(&arena, path, NULL, &draft, error) && state_file_copy(connection, NULL, &draft, error) &&
              draft_finish(&draft, error);
    if (ok)
        log_info("upgrading the state file, after a backup to '%s'", path);
    else
        error_prefix(error, "the state file is not upgraded, since it cannot be backed up first: ");
    draft_close(&draft);
    arena_release(&arena);
    return ok;
}

bool backup_catalog(Context *context, const Draft *draft)
{
    g_autoptr(Connection) connection = NULL;
    return state_file_connect(context, &connection) &&
           state_file_copy(connection, context->catalog->store, draft, context->error);
}

bool backup_catalog_unnamed(Context *context, int *file)
{
    g_auto(Draft) draft = {0};
    const char *folder = context->catalog->data_folder;
    /* A backup matters most when the disk is failing. */
    const char *scratch = access(folder, W_OK) == 0 && !catalog_is_read_only(context->catalog)
                              ? location_join(context->arena, folder, SCRATCH_FOLDER)
                              : g_get_tmp_dir();
    if (!draft_create(context->arena, scratch, STATE_FILE, &draft, context->error) || !backup_catalog(context, &draft))
        return false;
    *file = fcntl(draft.file, F_DUPFD_CLOEXEC, 3);
    return *file >= 0 || refuse(context, ERROR_IO, "cannot open '%s': %s", draft.path, g_strerror(errno));
}

static bool copy_to_draft(Connection *connection, const void *draft, Error *error)
{
    return state_file_copy(connection, NULL, draft, error);
}

bool backup_data_folder(Arena *arena, const char *folder, const Draft *draft, Error *error)
{
    return state_file_visit(arena, folder, copy_to_draft, draft, error);
}
