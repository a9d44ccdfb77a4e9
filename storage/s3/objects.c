/* Reads S3 objects, and holds the S3 backend's table. */
#include "storage/s3/s3.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

/* By a listing, since the answer to a HEAD does not tell a missing object from a missing bucket. */
static bool s3_stat(Storage *storage, Arena *arena, const char *path, ObjectInfo *info, Error *error)
{
    S3Batch batch = s3_begin(storage, error);
    S3Pager pager = {.batch = &batch, .query = {.prefix = path, .one_level = true, .size = 1}};
    while (*s3_key_of(path) && s3_pager_next(&pager) && !pager.page.objects.count && !pager.page.folders.count)
        continue;
    const ObjectInfo *first = pager.page.objects.items;
    bool found = !batch.stopped && first && text_equal(first->path, path);
    if (found) {
        *info = *first;
        info->path = path;
        info->key = path + parent_length(path);
        info->etag = arena_strdup(arena, first->etag);
    }
    s3_pager_release(&pager);
    return s3_end(&batch) && (found || fail(error, ERROR_NOT_FOUND, "there is no file '%s'", path));
}

static S3Request *get_request(const char *path, const char *if_match, S3Done *done, void *context)
{
    S3Request *request = s3_request("GET", path, "read");
    s3_add_etag(request, "if-match", if_match);
    request->tolerant = true;
    request->done = done;
    request->context = context;
    return request;
}

static void set_range(S3Request *request, int64_t offset, uint64_t length)
{
    int64_t last = offset + (int64_t)MIN(length - 1, (uint64_t)(INT64_MAX - 1 - offset));
    parameters_set(&request->arena, &request->headers, "range",
                   arena_printf(&request->arena, "bytes=%" PRId64 "-%" PRId64, offset, last));
}

/* The whole object's size, from a 206 answer. */
static bool read_total(S3Batch *batch, S3Request *request, int64_t *total)
{
    const char *range = s3_header(request, "content-range"), *slash = range ? strchr(range, '/') : NULL;
    return (slash && g_ascii_string_to_signed(slash + 1, 10, 0, INT64_MAX, total, NULL)) ||
           s3_bad_reply(batch, request, "does not give the object's size");
}

typedef struct {
    Arena *arena;
    ObjectRead *reads;
} Reading;

static bool take_range(S3Batch *batch, S3Request *request)
{
    const Reading *reading = request->context;
    ObjectRead *read = &reading->reads[request->index];
    size_t offset = read->tail ? 0 : read->offset;
    if (request->status == 416) { /* the range starts at or after the end */
        const char *size = xml_text(request->xml, "ActualObjectSize");
        read->object_size = size ? g_ascii_strtoll(size, NULL, 10) : (int64_t)offset;
        return true;
    }
    if (request->failure.code) {
        read->failure = request->failure.code;
        read->message = arena_printf(reading->arena, "cannot read '%s': %s", read->path, request->failure.message);
        return true;
    }
    size_t size = request->reply.size, skipped = request->status == 206 ? 0 : MIN(offset, size);
    read->object_size = (int64_t)size;
    char *data = arena_alloc(reading->arena, size - skipped + 1);
    if (size > skipped)
        memcpy(data, request->reply.data + skipped, size - skipped);
    read->data = (Bytes){data, size - skipped};
    return request->status != 206 || read_total(batch, request, &read->object_size);
}

static bool s3_read(Storage *storage, Arena *arena, ObjectRead *reads, size_t count, Error *error)
{
    Reading reading = {arena, reads};
    S3Batch batch = s3_begin(storage, error);
    for (size_t i = 0; i < count && s3_wait_for_room(&batch); i++) {
        S3Request *request = get_request(reads[i].path, reads[i].if_match, take_range, &reading);
        request->index = i;
        request->max_reply = reads[i].length;
        if (reads[i].tail)
            parameters_set(&request->arena, &request->headers, "range",
                           arena_printf(&request->arena, "bytes=-%zu", MIN(reads[i].length, (size_t)INT64_MAX)));
        else
            set_range(request, reads[i].offset, reads[i].length);
        s3_submit(&batch, request);
    }
    return s3_end(&batch);
}

static S3Done take_part;

static void submit_part(S3Batch *batch, const char *path, const char *if_match, const char *file, int64_t offset)
{
    S3Request *request = get_request(path, if_match, take_part, NULL);
    request->file = file;
    request->offset = offset;
    set_range(request, offset, batch->s3->part_size);
    s3_submit(batch, request);
}

/* The first part tells how many more there are, and of which version. */
static bool take_part(S3Batch *batch, S3Request *request)
{
    if (request->failure.code)
        return (request->status == 416 && request->offset == 0) || s3_pass_failure(batch, request);
    if (request->status != 206)
        return request->offset == 0 || s3_bad_reply(batch, request, "ignores the range");
    int64_t total = 0, part = batch->s3->part_size;
    if (!read_total(batch, request, &total))
        return false;
    if (request->position != MIN(part, total - request->offset))
        return s3_bad_reply(batch, request, "is not as long as the range");
    const char *etag = s3_unquote(s3_header(request, "etag"));
    for (int64_t offset = part; request->offset == 0 && offset < total; offset += part)
        submit_part(batch, request->subject, etag, request->file, offset);
    return true;
}

static bool s3_download(Storage *storage, const ObjectDownload *downloads, size_t count, Error *error)
{
    S3Batch batch = s3_begin(storage, error);
    for (size_t i = 0; i < count && s3_wait_for_room(&batch); i++) {
        int file = open(downloads[i].file, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
        if (file < 0) {
            error_set(error, ERROR_IO, "cannot write '%s': %s", downloads[i].file, g_strerror(errno));
            batch.stopped = true;
            break;
        }
        close(file);
        submit_part(&batch, downloads[i].path, downloads[i].if_match, downloads[i].file, 0);
    }
    return s3_end(&batch);
}

static bool s3_delete_objects(Storage *storage, const char *const *paths, size_t count, Error *error)
{
    S3Batch batch = s3_begin(storage, error);
    s3_submit_deletes(&batch, paths, count);
    return s3_end(&batch);
}

const Backend s3_backend = {
    .list = s3_list,
    .stat = s3_stat,
    .read = s3_read,
    .download = s3_download,
    .put = s3_put,
    .copy = s3_copy,
    .delete_objects = s3_delete_objects,
    .make_folders = s3_make_folders,
    .delete_folder = s3_delete_folder,
    .prune = s3_prune,
    .move_begin = s3_move_begin,
    .move_finish = s3_move_finish,
    .move_finish_late = s3_move_finish_late,
    .move_undo = s3_move_undo,
};
