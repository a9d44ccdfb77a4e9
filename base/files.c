/* Writes and syncs local files. */
#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <unistd.h>

bool path_sync(const char *path, Error *error)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool ok = (file >= 0 && fsync(file) == 0) || fail(error, ERROR_IO, "cannot sync '%s': %s", path, g_strerror(errno));
    if (file >= 0)
        close(file);
    return ok;
}

bool file_write_all(int file, Bytes bytes)
{
    for (ssize_t written; bytes.size; bytes.data += written, bytes.size -= (size_t)written)
        if ((written = TEMP_FAILURE_RETRY(write(file, bytes.data, bytes.size))) < 0)
            return false;
    return true;
}

void file_write_behind(int file)
{
    sync_file_range(file, 0, 0, SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE);
}
