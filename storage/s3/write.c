/* Puts, copies and deletes S3 objects. */
#include "base/log.h"
#include "storage/s3/s3.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

enum { MAX_PARTS = 10000, MAX_DELETES = 1000 };

/* Tells whether an upload was completed, when the answer that said so was lost. */
#define STAMP_HEADER "x-amz-meta-skep-upload"

/* One object to be written from memory, a file or another object. */
typedef struct {
    const char *path;
    const char *data, *file, *source, *if_match;
    int64_t size;
    bool is_move;
    Arena *arena;
    Parameters attributes; /* of the source */

    /* Only when in parts */
    int64_t part_size;
    const char *stamp, *upload_id; /* the id is unset again once the upload is complete */
    const char **etags;
    size_t parts, parts_done;
} Write;

static void set_header(S3Request *request, const char *name, const char *value)
{
    parameters_set(&request->arena, &request->headers, name, value);
}

static S3Request *write_request(Write *write, const char *method, S3Done *done)
{
    S3Request *request = s3_request(method, write->path, "write");
    if (write->source)
        request->action = text_concat(&request->arena, "copy '", write->source, "' to");
    if (write->upload_id)
        s3_add_query(request, "uploadId", write->upload_id);
    request->done = done;
    request->context = write;
    return request;
}

static S3Request *content_request(Write *write, int64_t offset, int64_t length, S3Done *done)
{
    S3Request *request = write_request(write, "PUT", done);
    if (write->source) {
        const char *source = write->source + strlen("s3:/");
        set_header(request, "x-amz-copy-source", aws_escape(&request->arena, source, true));
        s3_add_etag(request, "x-amz-copy-source-if-match", write->if_match);
        if (write->parts)
            set_header(request, "x-amz-copy-source-range",
                       arena_printf(&request->arena, "bytes=%" PRId64 "-%" PRId64, offset, offset + length - 1));
        request->reply_root = write->parts ? "CopyPartResult" : "CopyObjectResult";
        request->slow = true;
    } else if (write->file) {
        request->file = write->file;
        request->offset = offset;
        request->length = length;
    } else if (length) {
        request->body = (Bytes){write->data + offset, length};
    }
    return request;
}

static bool take_stamp(S3Batch *batch, S3Request *request)
{
    Write *write = request->context;
    if (!text_equal(s3_header(request, STAMP_HEADER), write->stamp))
        return fail(batch->error, ERROR_IO, "cannot write '%s': its upload was aborted by someone else", write->path);
    return true;
}

static bool take_completion(S3Batch *batch, S3Request *request)
{
    Write *write = request->context;
    if (request->failure.code && !text_equal(request->code, "NoSuchUpload"))
        return s3_pass_failure(batch, request);
    write->upload_id = NULL;
    if (request->failure.code) {
        S3Request *check = write_request(write, "HEAD", take_stamp);
        check->tolerant = true;
        s3_submit(batch, check);
    }
    return true;
}

static void set_body(S3Request *request, const GString *xml)
{
    request->body = bytes_of(arena_strdup(&request->arena, xml->str));
    set_header(request, "content-type", "application/xml");
}

static bool take_part(S3Batch *batch, S3Request *request)
{
    Write *write = request->context;
    const char *etag = write->source ? xml_text(request->xml, "ETag") : s3_header(request, "etag");
    if (!etag)
        return s3_bad_reply(batch, request, "has no ETag");
    g_autofree char *escaped = g_markup_escape_text(etag, -1);
    write->etags[request->index] = arena_strdup(write->arena, escaped);
    if (++write->parts_done < write->parts)
        return true;

    g_autoptr(GString) xml = g_string_new("<CompleteMultipartUpload>");
    for (size_t i = 0; i < write->parts; i++)
        g_string_append_printf(xml, "<Part><PartNumber>%zu</PartNumber><ETag>%s</ETag></Part>", i + 1, write->etags[i]);
    S3Request *completion = write_request(write, "POST", take_completion);
    set_body(completion, g_string_append(xml, "</CompleteMultipartUpload>"));
    completion->reply_root = "CompleteMultipartUploadResult";
    completion->slow = completion->tolerant = true;
    s3_submit(batch, completion);
    return true;
}

static bool take_upload_id(S3Batch *batch, S3Request *request)
{
    Write *write = request->context;
    write->upload_id = arena_strdup(write->arena, xml_text(request->xml, "UploadId"));
    if (!write->upload_id)
        return s3_bad_reply(batch, request, "has no UploadId");
    for (size_t i = 0; i < write->parts; i++) {
        int64_t offset = (int64_t)i * write->part_size;
        S3Request *part = content_request(write, offset, MIN(write->part_size, write->size - offset), take_part);
        s3_add_query(part, "partNumber", arena_printf(&part->arena, "%zu", i + 1));
        part->index = i;
        s3_submit(batch, part);
    }
    return true;
}

static bool take_whole(S3Batch *batch, S3Request *request)
{
    return !request->failure.code || request->failure.code == ERROR_NOT_FOUND || s3_pass_failure(batch, request);
}

static bool is_in_parts(const S3 *s3, const Write *write)
{
    return write->size > (write->source ? s3->max_single_copy : 2 * s3->part_size);
}

static void set_attributes(S3Request *request, const Write *write)
{
    EACH (header, write->attributes)
        set_header(request, header->key, header->value);
}

static void submit_write(S3Batch *batch, Write *write)
{
    const S3 *s3 = batch->s3;
    Arena *arena = write->arena;
    if (!is_in_parts(s3, write)) {
        S3Request *request = content_request(write, 0, write->size, take_whole);
        set_attributes(request, write);
        if (write->attributes.count)
            set_header(request, "x-amz-metadata-directive", "REPLACE");
        request->tolerant = write->is_move;
        s3_submit(batch, request);
        return;
    }
    write->part_size = MAX(write->source ? s3->copy_part_size : s3->part_size, write->size / MAX_PARTS + 1);
    write->parts = (write->size - 1) / write->part_size + 1;
    write->etags = arena_array(arena, const char *, write->parts);
    write->stamp = text_random(arena, 16);
    S3Request *request = write_request(write, "POST", take_upload_id);
    s3_add_query(request, "uploads", "");
    set_attributes(request, write);
    set_header(request, STAMP_HEADER, write->stamp);
    request->reply_root = "InitiateMultipartUploadResult";
    s3_submit(batch, request);
}

static S3Request *source_request(Write *write, const char *method, S3Done *done)
{
    S3Request *request = s3_request(method, write->source, "copy");
    request->done = done;
    request->context = write;
    return request;
}

static bool take_tags(S3Batch *batch, S3Request *request)
{
    Write *write = request->context;
    s3_attributes_add_tags(write->arena, &write->attributes, request->xml);
    submit_write(batch, write);
    return true;
}

/* A HEAD does not tell a missing object from a missing bucket, so the copy is left to find out which it is. */
static bool take_attributes(S3Batch *batch, S3Request *request)
{
    Write *write = request->context;
    if (request->failure.code && request->failure.code != ERROR_NOT_FOUND)
        return s3_pass_failure(batch, request);
    if (!request->failure.code)
        write->attributes = s3_attributes_of(batch, request, write->arena);
    if (!request->failure.code && write->is_move)
        s3_attributes_add_origin(write->arena, &write->attributes, write->source,
                                 s3_unquote(s3_header(request, "etag")));
    const char *tag_count = s3_header(request, "x-amz-tagging-count");
    if (!is_in_parts(batch->s3, write) || !tag_count || text_equal(tag_count, "0")) {
        submit_write(batch, write);
        return true;
    }
    S3Request *tags = source_request(write, "GET", take_tags);
    s3_add_query(tags, "tagging", "");
    tags->reply_root = "Tagging";
    s3_submit(batch, tags);
    return true;
}

static void begin_write(S3Batch *batch, Arena *arena, Write *write)
{
    write->arena = arena;
    if (!write->source) {
        submit_write(batch, write);
        return;
    }
    S3Request *head = source_request(write, "HEAD", take_attributes);
    head->tolerant = true;
    s3_submit(batch, head);
}

/* The parts of an upload that is neither completed nor aborted are invisible, and billed. */
static void abort_uploads(Storage *storage, Write *writes, size_t count)
{
    Error error = {0};
    S3Batch batch = s3_begin(storage, &error);
    for (Write *write = writes; write < writes + count; write++) {
        if (!write->upload_id)
            continue;
        S3Request *request = write_request(write, "DELETE", NULL);
        request->action = "abort the upload of";
        s3_submit(&batch, request);
    }
    if (!s3_end(&batch))
        log_warning("%s", error.message);
}

static bool run_writes(Storage *storage, Arena *arena, Write *writes, size_t count, Error *error)
{
    S3Batch batch = s3_begin(storage, error);
    for (size_t i = 0; i < count && s3_wait_for_room(&batch); i++)
        begin_write(&batch, arena, &writes[i]);
    bool ok = s3_end(&batch);
    if (!ok)
        abort_uploads(storage, writes, count);
    return ok;
}

bool s3_put(Storage *storage, const ObjectPut *puts, size_t count, Error *error)
{
    Arena arena = {0};
    Write *writes = arena_array(&arena, Write, count);
    for (size_t i = 0; i < count; i++) {
        struct stat status = {.st_size = (off_t)puts[i].data.size};
        if (puts[i].file && stat(puts[i].file, &status) != 0)
            error_set(error, ERROR_IO, "cannot read '%s': %s", puts[i].file, g_strerror(errno));
        writes[i] =
            (Write){.path = puts[i].path, .data = puts[i].data.data, .file = puts[i].file, .size = status.st_size};
    }
    bool ok = !error->code && run_writes(storage, &arena, writes, count, error);
    arena_release(&arena);
    return ok;
}

static bool copy_objects(Storage *storage, const ObjectCopy *copies, size_t count, bool is_move, Error *error)
{
    Arena arena = {0};
    Write *writes = arena_array(&arena, Write, count);
    for (size_t i = 0; i < count; i++) {
        const ObjectCopy *copy = &copies[i];
        writes[i] = (Write){.path = copy->to, .size = copy->size, .is_move = is_move};
        if (copy->size || !g_str_has_suffix(copy->from, "/")) { /* not every store can copy a marker */
            writes[i].source = copy->from;
            writes[i].if_match = copy->if_match;
        }
    }
    bool ok = !error->code && run_writes(storage, &arena, writes, count, error);
    arena_release(&arena);
    return ok;
}

bool s3_copy(Storage *storage, const ObjectCopy *copies, size_t count, Error *error)
{
    return copy_objects(storage, copies, count, false, error);
}

bool s3_copy_for_move(Storage *storage, const ObjectCopy *copies, size_t count, Error *error)
{
    return count == 0 || copy_objects(storage, copies, count, true, error);
}

/* Whether the key survives a trip through XML, whose parsers refuse or change control characters. */
static bool fits_xml(const char *key)
{
    if (!g_utf8_validate(key, -1, NULL))
        return false;
    for (const char *at = key; *at; at = g_utf8_next_char(at))
        if (g_utf8_get_char(at) < ' ' || g_utf8_get_char(at) == 0xFFFE || g_utf8_get_char(at) == 0xFFFF)
            return false;
    return true;
}

static S3Request *delete_request(const char *const *paths, const char *const *etags, size_t count)
{
    if (count == 1) {
        S3Request *request = s3_request("DELETE", paths[0], "delete");
        s3_add_etag(request, "if-match", etags ? etags[0] : NULL);
        request->tolerant = true; /* under a condition, a missing object is an error */
        request->done = take_whole;
        return request;
    }
    g_autoptr(GString) xml = g_string_new("<Delete><Quiet>true</Quiet>");
    for (size_t i = 0; i < count; i++) {
        g_autofree char *key = g_markup_escape_text(s3_key_of(paths[i]), -1);
        g_string_append_printf(xml, "<Object><Key>%s</Key>", key);
        if (etags && etags[i]) {
            g_autofree char *etag = g_markup_escape_text(etags[i], -1);
            g_string_append_printf(xml, "<ETag>%s</ETag>", etag);
        }
        g_string_append(xml, "</Object>");
    }
    S3Request *request = s3_request("POST", paths[0], "delete the objects from");
    set_body(request, g_string_append(xml, "</Delete>"));
    s3_add_query(request, "delete", "");
    request->key = "";
    request->reply_root = "DeleteResult";
    request->slow = true;

    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
    guint8 digest[16];
    g_checksum_update(checksum, (const guchar *)xml->str, (gssize)xml->len);
    g_checksum_get_digest(checksum, digest, &(gsize){sizeof digest});
    g_autofree char *encoded = g_base64_encode(digest, sizeof digest);
    set_header(request, "content-md5", arena_strdup(&request->arena, encoded));
    return request;
}

void s3_submit_deletes_if(S3Batch *batch, const char *const *paths, const char *const *etags, size_t count)
{
    for (size_t run; count && s3_wait_for_room(batch); paths += run, count -= run) {
        if (!*s3_key_of(paths[0])) { /* that request would delete the bucket */
            error_set(batch->error, ERROR_INVALID_ARGUMENT, "cannot delete '%s': it is a bucket", paths[0]);
            batch->stopped = true;
            return;
        }
        size_t bucket_length = s3_key_of(paths[0]) - paths[0];
        for (run = 0; run < MIN(count, MAX_DELETES); run++)
            if (strncmp(paths[run], paths[0], bucket_length) != 0 || !fits_xml(paths[run]))
                break;
        run = MAX(run, 1);
        s3_submit(batch, delete_request(paths, etags, run));
        etags = etags ? etags + run : NULL;
    }
}

void s3_submit_deletes(S3Batch *batch, const char *const *paths, size_t count)
{
    s3_submit_deletes_if(batch, paths, NULL, count);
}
