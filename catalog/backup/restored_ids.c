/* Keeps a restore from giving out event and lock ids a second time. A follower would pass over the events that took
 * the ids which it has seen, and a lock's former holder would take another's lock for its own.
 *
 * How far the lost state had counted is not known, so both go on from the clock, in microseconds. Every follower then
 * finds a gap, on which it reads the catalog afresh. */
#include "catalog/backup/state_file.h"

#include <inttypes.h>

bool state_file_skip_ids(const Draft *draft, Error *error)
{
    int64_t now = g_get_real_time();
    g_autofree char *statements = g_strdup_printf(
        "BEGIN;"
        "UPDATE events SET id = id + (SELECT max(%" PRId64 ", max(id) + 2) - min(id) FROM events);"
        "INSERT INTO sqlite_sequence SELECT 'locks', 0 WHERE 'locks' NOT IN (SELECT name FROM sqlite_sequence);"
        "UPDATE sqlite_sequence SET seq = max(seq, %" PRId64 ") WHERE name = 'locks';"
        "COMMIT",
        now, now);
    sqlite3 *handle = NULL;
    bool ok = (sqlite3_open_v2(draft->path, &handle, SQLITE_OPEN_READWRITE, NULL) == SQLITE_OK &&
               sqlite3_exec(handle, statements, NULL, NULL, NULL) == SQLITE_OK) ||
              fail(error, ERROR_IO, "cannot write '%s': %s", draft->path, sqlite3_errmsg(handle));
    sqlite3_close(handle);
    return ok;
}
