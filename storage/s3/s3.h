/* The S3 backend's parts, as they use each other. */
#pragma once

#include "storage/s3/client.h"

/* page.c */

typedef struct {
    LIST(ObjectInfo) objects; /* markers included */
    Strings folders;          /* places, when listing one level */
    const char *next;         /* the token for the next page, or NULL; even an empty page may have one */
} S3Page;

typedef struct {
    const char *prefix; /* as a path */
    const char *token;  /* where to go on, or NULL */
    bool one_level;
    int size; /* 0 for a full page */
} S3PageQuery;

S3Request *s3_page_request(const S3Batch *batch, S3PageQuery query, S3Done *done, void *context);
/* For `done`. The page lives in the request's arena. */
MUST_CHECK bool s3_page_parse(S3Batch *batch, S3Request *request, S3Page *page);

/* Whether the object only stands for a folder. */
bool s3_is_marker(const ObjectInfo *object);

/* Goes through a listing in key order, a page at a time. Set `batch` and `query`, and zero the rest. */
typedef struct {
    S3Batch *batch;
    S3PageQuery query;
    Arena arena;
    S3Page page;
    bool arrived, ended;
} S3Pager;

/* Replaces `page`. False at the end, or if the batch has stopped. */
bool s3_pager_next(S3Pager *pager);
void s3_pager_release(S3Pager *pager);

/* list.c */

bool s3_list(Storage *storage, const char *place, unsigned flags, ObjectVisitor *visit, void *context, Error *error);

/* attributes.c. `head` is an answered HEAD request. */

/* The headers that give a copy the object's encryption, storage class and metadata. */
Parameters s3_attributes_of(const S3Batch *batch, S3Request *head, Arena *arena);
/* From the answer to GetObjectTagging. */
void s3_attributes_add_tags(Arena *arena, Parameters *attributes, const XmlNode *tagging);
/* Has the copy say what it was made of, which neither its ETag nor its time does. */
void s3_attributes_add_origin(Arena *arena, Parameters *attributes, const char *source, const char *etag);
/* The ETag that `source` had then, in the request's arena. NULL if the object does not say that it is a copy of it. */
const char *s3_origin_etag(S3Request *head, const char *source);

/* write.c */

bool s3_put(Storage *storage, const ObjectPut *puts, size_t count, Error *error);
bool s3_copy(Storage *storage, const ObjectCopy *copies, size_t count, Error *error);
/* The same, but a source that has vanished is passed over, and each copy names its origin. */
MUST_CHECK bool s3_copy_for_move(Storage *storage, const ObjectCopy *copies, size_t count, Error *error);
/* Submits requests that delete the objects, and waits only for room. */
void s3_submit_deletes(S3Batch *batch, const char *const *paths, size_t count);
/* The same, but one that no longer has its ETag stays, and the batch fails with ERROR_CONFLICT. `etags` may be NULL. */
void s3_submit_deletes_if(S3Batch *batch, const char *const *paths, const char *const *etags, size_t count);

/* folders.c */

bool s3_make_folders(Storage *storage, WantedFolder *folders, size_t count, Error *error);
bool s3_delete_folder(Storage *storage, const char *place, Strings spared, bool keep_folder, Error *error);
bool s3_prune(Storage *storage, const char *place, const char *limit, Error *error);

/* move.c */

bool s3_move_begin(Storage *storage, const char *from, const char *to, Error *error);
bool s3_move_finish(Storage *storage, const char *from, const char *to, Error *error);
bool s3_move_finish_late(Storage *storage, const char *from, const char *to, Error *error);
bool s3_move_undo(Storage *storage, const char *from, const char *to, Error *error);
