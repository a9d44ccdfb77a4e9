/* skep's own local files. Users' files go through storage/, which checks where they lie. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Makes a file's contents durable, or a folder's entries. */
MUST_CHECK bool path_sync(const char *path, Error *error);

/* After a failure, errno says why. */
MUST_CHECK bool file_write_all(int file, Bytes bytes);

/* Call it every few megabytes of a large file, to send them to the disk as they are written. Gigabytes that went at
 * once would hold up the fsync of every commit. */
void file_write_behind(int file);
