/* Keeps a restore from undoing changes to the access keys. A key that was deleted because it leaked must not work
 * again, and a backup from before the first key must not open the port. */
#include "base/log.h"
#include "catalog/backup/state_file.h"

static bool has_keys(sqlite3 *handle)
{
    sqlite3_stmt *query = NULL;
    bool found = sqlite3_prepare_v2(handle, "SELECT 1 FROM former.access_keys", -1, &query, NULL) == SQLITE_OK &&
                 sqlite3_step(query) == SQLITE_ROW;
    sqlite3_finalize(query);
    return found;
}

void state_file_pass_on_keys(const char *path, const Draft *draft)
{
    /* Only read, since it may be damaged, and is kept as it was found. */
    g_autofree char *escaped = g_uri_escape_string(path, "/", false);
    g_autofree char *attach = g_strconcat("ATTACH 'file:", escaped, "?mode=ro' AS former", NULL);
    sqlite3 *handle = NULL;
    if (sqlite3_open_v2(draft->path, &handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_URI, NULL) == SQLITE_OK &&
        sqlite3_exec(handle, attach, NULL, NULL, NULL) == SQLITE_OK && has_keys(handle) &&
        sqlite3_exec(handle,
                     "BEGIN; DELETE FROM main.access_keys; INSERT INTO main.access_keys "
                     "SELECT name, id, secret, role, created_at, created_by FROM former.access_keys; COMMIT",
                     NULL, NULL, NULL) != SQLITE_OK)
        log_warning("the present access keys cannot be kept (%s): look at `skep key list`", sqlite3_errmsg(handle));
    sqlite3_close(handle);
}
