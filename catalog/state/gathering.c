/* Stands in for the methods of the log's file, from the start of a commit to its sync. */
#include "catalog/state/gathering.h"

enum { MOST_HELD = 120 << 10 }; /* SQLite's own file takes less than 128 KB in a write */

static Gathering *gathering_of(sqlite3_file *log)
{
    return (Gathering *)log->pMethods;
}

static int write_held(Gathering *gathering)
{
    int size = (int)gathering->held.size;
    gathering->held.size = 0;
    return size ? gathering->plain->xWrite(gathering->log, gathering->held.data, size, gathering->offset) : SQLITE_OK;
}

static int hold(sqlite3_file *log, const void *data, int size, sqlite3_int64 offset)
{
    Gathering *gathering = gathering_of(log);
    Buffer *held = &gathering->held;
    bool joins = offset == gathering->offset + (sqlite3_int64)held->size && held->size + (size_t)size <= MOST_HELD;
    int status = joins ? SQLITE_OK : write_held(gathering);
    if (held->size == 0)
        gathering->offset = offset;
    buffer_append(held, data, (size_t)size);
    return status;
}

/* Any other use of the file ends the gathering. */
static int sync_after(sqlite3_file *log, int flags)
{
    int status = gathering_end(gathering_of(log));
    return status == SQLITE_OK ? log->pMethods->xSync(log, flags) : status;
}

static int read_after(sqlite3_file *log, void *data, int size, sqlite3_int64 offset)
{
    int status = gathering_end(gathering_of(log));
    return status == SQLITE_OK ? log->pMethods->xRead(log, data, size, offset) : status;
}

static int truncate_after(sqlite3_file *log, sqlite3_int64 size)
{
    int status = gathering_end(gathering_of(log));
    return status == SQLITE_OK ? log->pMethods->xTruncate(log, size) : status;
}

static int measure_after(sqlite3_file *log, sqlite3_int64 *size)
{
    int status = gathering_end(gathering_of(log));
    return status == SQLITE_OK ? log->pMethods->xFileSize(log, size) : status;
}

void gathering_begin(Gathering *gathering, sqlite3 *handle)
{
    sqlite3_file *log = NULL;
    sqlite3_file_control(handle, "main", SQLITE_FCNTL_JOURNAL_POINTER, (void *)&log);
    if (!log || !log->pMethods)
        return;
    gathering->log = log;
    gathering->plain = log->pMethods;
    gathering->methods = *log->pMethods;
    gathering->methods.xWrite = hold;
    gathering->methods.xSync = sync_after;
    gathering->methods.xRead = read_after;
    gathering->methods.xTruncate = truncate_after;
    gathering->methods.xFileSize = measure_after;
    log->pMethods = &gathering->methods;
}

int gathering_end(Gathering *gathering)
{
    if (!gathering->log)
        return SQLITE_OK;
    int status = write_held(gathering);
    gathering->log->pMethods = gathering->plain;
    gathering->log = NULL;
    return status;
}
