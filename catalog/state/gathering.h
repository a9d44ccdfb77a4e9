/* SQLite writes each page of a commit to the log in two system calls, which is a sixth of a small commit's time. This
 * joins them. Nothing is held past the sync, and SQLite shows no commit to readers before that. */
#pragma once

#include "base/buffer.h"

#include <sqlite3.h>

/* Zeroed at first. Its owner releases `held`. */
typedef struct {
    sqlite3_io_methods methods; /* first, so that the file leads here */
    const sqlite3_io_methods *plain;
    sqlite3_file *log; /* NULL unless it is gathering */
    Buffer held;
    sqlite3_int64 offset; /* of what is held */
} Gathering;

/* Only just before a COMMIT with `synchronous = FULL`. */
void gathering_begin(Gathering *gathering, sqlite3 *handle);
/* Just after it, in case it failed or had nothing to sync. Returns SQLite's status. */
int gathering_end(Gathering *gathering);
