/* What a kind of store implements, and the helpers that they share. Private to storage/. */
#pragma once

#include "storage/folders.h"
#include "storage/objects.h"

#include <glib.h>

typedef struct S3 S3;

struct Storage {
    Arena arena;
    Strings roots;
    const char *state; /* may be NULL */
    S3 *s3;
    GRWLock pruning; /* shared while a local folder is made, so that a busy pruner cannot keep taking its parents */
};

/* Each callback keeps the contract of the public function of its name. Folder work has been permitted already, and all
 * items of an array belong to this backend. */
typedef struct {
    bool (*list)(Storage *, const char *place, unsigned flags, ObjectVisitor *, void *context, Error *);
    bool (*stat)(Storage *, Arena *, const char *path, ObjectInfo *, Error *);
    bool (*read)(Storage *, Arena *, ObjectRead *, size_t count, Error *);
    bool (*download)(Storage *, const ObjectDownload *, size_t count, Error *);
    bool (*put)(Storage *, const ObjectPut *, size_t count, Error *);
    bool (*copy)(Storage *, const ObjectCopy *, size_t count, Error *);
    bool (*delete_objects)(Storage *, const char *const *paths, size_t count, Error *);

    bool (*make_folders)(Storage *, WantedFolder *, size_t count, Error *);
    /* `spared` is sorted, and lies strictly inside `place`. It includes the roots and the state. */
    bool (*delete_folder)(Storage *, const char *place, Strings spared, bool keep_folder, Error *);
    /* No root lies between `limit` and `place`. */
    bool (*prune)(Storage *, const char *place, const char *limit, Error *);
    /* Neither of `from` and `to` holds the other. */
    bool (*move_begin)(Storage *, const char *from, const char *to, Error *);
    bool (*move_finish)(Storage *, const char *from, const char *to, Error *);
    bool (*move_finish_late)(Storage *, const char *from, const char *to, Error *); /* may be NULL */
    bool (*move_undo)(Storage *, const char *from, const char *to, Error *);
} Backend;

extern const Backend local_backend, s3_backend;

/* Does nothing but allocate: settings and credentials are read when the first request is made. */
S3 *s3_new(void);
void s3_free(S3 *s3);

/* The backend of a place or path. NULL, with ERROR_UNSUPPORTED, for any other scheme. */
const Backend *backend_of(const char *path, Error *error);

/* The backend of an array's first item, whose path is at `path`, and how many items in a `run` share it. */
const Backend *backend_of_run(const char *const *path, size_t item_size, size_t count, size_t *run, Error *error);

/* The innermost root that holds the place or path, or NULL if it is not permitted. */
const char *storage_root_of(const Storage *storage, const char *place);

/* The visitor that adds to a FolderSize, and the listing that it takes. */
bool folder_size_add(void *size, const ObjectInfo *object, Error *error);
#define LIST_FOR_SIZE (LIST_RECURSIVE | LIST_SKIP_HIDDEN)

typedef enum { SPARED_NOT, SPARED_BELOW, SPARED_ITSELF } Sparing;

/* Whether `place` is one of the sorted `spared` places, or leads to one. */
Sparing sparing_of(Strings spared, const char *place);
/* Whether a listed object lies in one of them, or is the marker of a folder that leads to one. */
bool object_is_spared(Arena *arena, Strings spared, const ObjectInfo *object);

/* The length of the place that holds this place or path. */
static inline size_t parent_length(const char *path)
{
    const char *slash = memrchr(path, '/', strlen(path) - 1);
    return slash ? (size_t)(slash - path) + 1 : 0;
}

static inline bool name_is_hidden(const char *name)
{
    return name[0] == '_' || name[0] == '.';
}

static inline bool key_is_hidden(const char *key)
{
    return name_is_hidden(key) || strstr(key, "/_") || strstr(key, "/.");
}
