/* The folder work that Hive does. Each function refuses a place that storage_permits does not, never follows a link
 * out of a permitted place, and never removes a root or the state. What they change is safe to repeat after a crash. */
#pragma once

#include "storage/storage.h"

typedef struct {
    bool exists;
    int64_t files, bytes; /* in subfolders too, without names that start with `_` or `.` */
} FolderSize;

MUST_CHECK bool folder_measure(Storage *storage, const char *place, FolderSize *size, Error *error);

/* Whether any file, hidden or not, lies in or below the folder, or a file has the folder's name. */
MUST_CHECK bool folder_has_files(Storage *storage, const char *place, bool *has_files, Error *error);

typedef struct {
    const char *place;
    bool measure;    /* count the files, if it exists already */
    FolderSize size; /* result: `exists` tells whether it did */
} WantedFolder;

/* Makes the folders that are missing, with their parents; on S3 as marker objects, many at once. Copes with a parent
 * that folder_prune removes meanwhile. */
MUST_CHECK bool folders_make(Storage *storage, WantedFolder *folders, size_t count, Error *error);

/* Deletes the folder and all in it, except the `spared` places (sorted; possibly many) and the folders that lead to
 * them. With `keep_folder`, the emptied folder itself stays. A missing folder is success. Nothing is deleted
 * in a folder that a spared place holds, nor, without `keep_folder`, in a root. */
MUST_CHECK bool folder_delete(Storage *storage, const char *place, Strings spared, bool keep_folder, Error *error);
/* The same for a folder that may be in new use: a file changed after `time_ns` stays, and then so do the folders. */
MUST_CHECK bool folder_delete_older(Storage *storage, const char *place, Strings spared, bool keep_folder,
                                    int64_t time_ns, Error *error);

/* Removes the parents of `place` that are empty, upwards, stopping short of `limit`. Does nothing unless `limit` holds
 * `place`. On S3, leaves a marker at `limit`, so that it goes on existing. */
MUST_CHECK bool folder_prune(Storage *storage, const char *place, const char *limit, Error *error);

/* A move has two steps with a catalog transaction between them. After `begin`, all files are durably at `to`: a local
 * folder is renamed, S3 objects are copied. `to` must hold no files: ask folder_has_files first, since `undo`
 * cannot tell another's files from moved ones. If `from` is missing, `to` is made empty.
 * `finish` removes what is left at `from`, first carrying over any object that arrived or changed since. `undo` puts
 * back a `begin` that got any distance, or none, and never deletes the only copy of a file. */
MUST_CHECK bool folder_move_begin(Storage *storage, const char *from, const char *to, Error *error);
MUST_CHECK bool folder_move_finish(Storage *storage, const char *from, const char *to, Error *error);
/* For when either folder may have been written to since: removes only what `to` has a copy of, and carries nothing. */
MUST_CHECK bool folder_move_finish_late(Storage *storage, const char *from, const char *to, Error *error);
MUST_CHECK bool folder_move_undo(Storage *storage, const char *from, const char *to, Error *error);
