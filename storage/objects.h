/* Files on local disk and objects on S3, alike.
 *
 * An object's path is a place (storage/location.h) followed by a key: `/lake/t/a.csv`, `s3://bucket/t/a.csv`. Paths are
 * never canonicalised or percent-decoded, since an S3 key may hold `//` or `..`. A local path must be one that
 * storage_permits. On S3 the credentials alone decide.
 *
 * Calls that take an array run their S3 requests in parallel, on the calling thread, and retry what may pass. A missing
 * object is ERROR_NOT_FOUND, and one that no longer has the wanted ETag is ERROR_CONFLICT. A missing bucket is
 * ERROR_IO, so that it is never taken for missing data. */
#pragma once

#include "base/buffer.h"
#include "storage/storage.h"

typedef enum {
    OBJECT_FILE,
    OBJECT_FOLDER,     /* only in a listing of one level; its path is its place */
    OBJECT_UNFOLLOWED, /* local: a device, a pipe, or a link to anything but a permitted file */
} ObjectKind;

typedef struct {
    ObjectKind kind;
    const char *path;
    const char *key; /* the end of `path`, after the listed place */
    int64_t size;
    int64_t mtime_ns; /* since 1970 */
    const char *etag; /* of a file, without quotes; locally made of size and mtime */
} ObjectInfo;

/* Runs on the caller's thread, and may call storage itself. `object` lasts only for the call. Returning false ends the
 * listing, which then fails if `error` was set, and succeeds if not. */
typedef bool ObjectVisitor(void *context, const ObjectInfo *object, Error *error);

typedef enum {
    LIST_ONE_LEVEL = 0,   /* the files and folders in the place itself */
    LIST_RECURSIVE = 1,   /* the files at any depth; on S3, several subfolders at once */
    LIST_SKIP_HIDDEN = 2, /* leave out names that start with `_` or `.`, and all below them */
} ListFlags;

/* Visits each object once, in no promised order (folders may interleave), in memory that does not grow with their
 * number. S3's `key/` markers are not files. Fails with ERROR_NOT_FOUND if the folder does not exist: on S3, if no key
 * starts with it. After any other failure the objects visited so far are only a part. */
MUST_CHECK bool objects_list(Storage *storage, const char *place, unsigned flags, ObjectVisitor *visit, void *context,
                             Error *error);

/* Describes one file. `key` is its base name. */
MUST_CHECK bool object_stat(Storage *storage, Arena *arena, const char *path, ObjectInfo *info, Error *error);

typedef struct {
    const char *path;
    const char *if_match; /* an ETag, or NULL */
    int64_t offset;
    size_t length; /* at most this many bytes, and at least 1; this much memory may be taken */
    bool tail;     /* the last `length` bytes, whatever `offset` is */

    Bytes data;          /* result: shorter than asked, or empty, where the object ends; a NUL follows it */
    int64_t object_size; /* result */
    ErrorCode failure;   /* result: ERROR_NONE, or why this one object could not be read */
    const char *message; /* result: with `failure` */
} ObjectRead;

/* Reads into `arena`. An object that is missing, changed or forbidden sets only its own `failure`. The call fails when
 * the store does: it is unreachable, keeps failing, or there are no credentials. */
MUST_CHECK bool objects_read(Storage *storage, Arena *arena, ObjectRead *reads, size_t count, Error *error);
/* One read, whose `failure` is an error too. */
MUST_CHECK bool object_read(Storage *storage, Arena *arena, ObjectRead *read, Error *error);

typedef struct {
    const char *path;
    const char *if_match; /* an ETag, or NULL */
    const char *file;     /* a scratch file of the caller's, made or overwritten; it needs no permission */
} ObjectDownload;

/* After a failure, the files may be incomplete. They are not synced. */
MUST_CHECK bool objects_download(Storage *storage, const ObjectDownload *downloads, size_t count, Error *error);

/* Puts and copies replace what is there and make missing folders. Each object appears whole or not at all, and is
 * durable on return. After a failure, some of the objects may have been written. Large ones go to S3 in parts. */

typedef struct {
    const char *path;
    const char *file; /* a scratch file of the caller's to send, or NULL to send `data` */
    Bytes data;
} ObjectPut;

MUST_CHECK bool objects_put(Storage *storage, const ObjectPut *puts, size_t count, Error *error);

typedef struct {
    const char *from, *to; /* both local, or both on S3, where no byte passes through skep */
    const char *if_match;  /* an ETag of `from`, or NULL */
    int64_t size;          /* of `from`, as listed; it decides whether to copy in parts */
    bool is_immutable;     /* neither file will ever be written to, so local ones may share their bytes */
} ObjectCopy;

/* On S3 a copy keeps the encryption, storage class, metadata and tags of its source. */
MUST_CHECK bool objects_copy(Storage *storage, const ObjectCopy *copies, size_t count, Error *error);

/* Makes files that another program wrote durable, with the folders that lead to them. S3's are already. */
MUST_CHECK bool objects_sync(Storage *storage, Strings paths, Error *error);

/* A missing object is success. Local folders stay, even if they are left empty. */
MUST_CHECK bool objects_delete(Storage *storage, Strings paths, Error *error);
