/* Turns a request into a signed transfer, and its answer into an outcome. */
#include "storage/s3/attempt.h"

#include "storage/s3/signature.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    STALL_SECONDS = 20,
    SLOW_STALL_SECONDS = 600,
    MAX_TIMEOUTS = 2,
    MAX_UNREACHABLE_ATTEMPTS = 5,
    MAX_ERROR_REPLY = 1 << 20,
    LARGE_BODY = 1 << 20,
    FILE_BUFFER = 256 << 10,
};

static bool file_failed(S3Request *request, const char *reason)
{
    return fail(&request->failure, ERROR_IO, "'%s': %s", request->file, reason);
}

static int64_t body_size(const S3Request *request)
{
    return request->file ? request->length : (int64_t)request->body.size;
}

static size_t send_body(char *target, size_t size, size_t count, void *context)
{
    S3Request *request = context;
    ssize_t length = MIN((int64_t)(size * count), body_size(request) - request->position);
    if (length == 0)
        return 0;
    if (!request->file) {
        memcpy(target, request->body.data + request->position, length);
    } else if ((length = pread(request->fd, target, length, request->offset + request->position)) <= 0) {
        file_failed(request, length ? g_strerror(errno) : "it shrank while it was being sent");
        return CURL_READFUNC_ABORT;
    }
    request->position += length;
    return length;
}

/* libcurl sends again by itself when a kept connection turns out to be closed. */
static int rewind_body(void *context, curl_off_t offset, int origin)
{
    (void)origin;
    ((S3Request *)context)->position = offset;
    return CURL_SEEKFUNC_OK;
}

static size_t receive_body(char *data, size_t size, size_t count, void *context)
{
    S3Request *request = context;
    size *= count;
    curl_easy_getinfo(request->easy, CURLINFO_RESPONSE_CODE, &request->status);
    bool is_good = request->status / 100 == 2;
    if (is_good && request->file && text_equal(request->method, "GET")) {
        for (ssize_t written, done = 0; (size_t)done < size; done += written, request->position += written)
            if ((written = pwrite(request->fd, data + done, size - done, request->offset + request->position)) < 0)
                return file_failed(request, g_strerror(errno));
        return size;
    }
    size_t limit = is_good ? request->max_reply : MAX_ERROR_REPLY;
    if (size > limit - request->reply.size)
        return fail(&request->failure, ERROR_IO, "%s answered with more than %zu bytes", request->origin, limit);
    buffer_append(&request->reply, data, size);
    return size;
}

static const char *region_of(S3 *s3, const char *bucket)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&s3->lock);
    const char *region = parameters_get(s3->bucket_regions, bucket);
    return region ? region : s3->settings.region;
}

static const char *sign(S3 *s3, S3Request *request)
{
    Arena *arena = &request->arena;
    request->region = region_of(s3, request->bucket);
    /* Hashing a file would take longer than sending it. */
    const char *hash = signature_hash(arena, (Bytes){request->body.data, request->body.size});
    SignedRequest signed_request = {
        .method = request->method,
        .region = request->region,
        .service = "s3",
        .address = s3_address(arena, &s3->settings, request->region, request->bucket, request->key),
        .query = signature_query(arena, request->query),
        .headers = request->headers,
        .payload_sha256 = request->file && text_equal(request->method, "PUT") ? "UNSIGNED-PAYLOAD" : hash,
        .time = time(NULL),
    };
    Parameters headers = signature_headers(arena, &signed_request, &request->credentials);
    /* A semicolon is how libcurl is told to send a header without a value. */
    EACH (header, headers)
        request->header_lines = curl_slist_append(
            request->header_lines, text_concat(arena, header->key, *header->value ? ": " : ";", header->value));
    if (body_size(request) < LARGE_BODY)
        request->header_lines = curl_slist_append(request->header_lines, "Expect:");
    request->origin = signed_request.address.origin;
    return text_concat(arena, request->origin, signed_request.address.path, *signed_request.query ? "?" : "",
                       signed_request.query);
}

bool attempt_prepare(S3 *s3, S3Request *request)
{
    error_clear(&request->failure);
    request->reply.size = request->position = request->status = 0;
    request->code = NULL;
    request->attempts++;
    if (!aws_name_is_valid(request->bucket))
        return fail(&request->failure, ERROR_INVALID_ARGUMENT, "'%s' is not the name of a bucket", request->bucket);
    EACH (header, request->headers)
        if (strpbrk(header->value, "\r\n"))
            return fail(&request->failure, ERROR_INVALID_ARGUMENT, "its %s holds a line break", header->key);
    if (!credentials_get(&s3->credentials, &request->arena, &request->credentials, &request->failure))
        return false;
    bool sends = text_equal(request->method, "PUT") || text_equal(request->method, "POST");
    if (request->file && (request->fd = open(request->file, (sends ? O_RDONLY : O_WRONLY) | O_CLOEXEC)) < 0)
        return file_failed(request, g_strerror(errno));

    CURL *easy = request->easy = transport_new(&s3->settings, sign(s3, request));
    curl_easy_setopt(easy, CURLOPT_PRIVATE, request);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, request->curl_message);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, request->header_lines);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(easy, CURLOPT_NOBODY, (long)text_equal(request->method, "HEAD"));
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_TIME, (long)(request->slow ? SLOW_STALL_SECONDS : STALL_SECONDS));
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, receive_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, request);
    if (request->file)
        curl_easy_setopt(easy, sends ? CURLOPT_UPLOAD_BUFFERSIZE : CURLOPT_BUFFERSIZE, (long)FILE_BUFFER);
    if (sends) {
        curl_easy_setopt(easy, CURLOPT_UPLOAD, 1L);
        curl_easy_setopt(easy, CURLOPT_INFILESIZE_LARGE, (curl_off_t)body_size(request));
        curl_easy_setopt(easy, CURLOPT_READFUNCTION, send_body);
        curl_easy_setopt(easy, CURLOPT_READDATA, request);
        curl_easy_setopt(easy, CURLOPT_SEEKFUNCTION, rewind_body);
        curl_easy_setopt(easy, CURLOPT_SEEKDATA, request);
    }
    return true;
}

void attempt_release(S3Request *request)
{
    g_clear_pointer(&request->easy, curl_easy_cleanup);
    g_clear_pointer(&request->header_lines, curl_slist_free_all);
    if (request->fd >= 0)
        close(request->fd);
    request->fd = -1;
}

static Outcome retry_within(const S3Request *request, int attempts)
{
    return request->attempts < attempts ? OUTCOME_RETRY : OUTCOME_FAILURE;
}

static Outcome judge_transfer(const S3 *s3, S3Request *request, CURLcode result)
{
    if (request->failure.code)
        return OUTCOME_FAILURE;
    error_set(&request->failure, ERROR_IO, "no answer from %s: %s", request->origin,
              *request->curl_message ? request->curl_message : curl_easy_strerror(result));
    switch (result) {
    case CURLE_PEER_FAILED_VERIFICATION:
        error_prefix(&request->failure, "if the store has its own certificate authority, set AWS_CA_BUNDLE: ");
        return OUTCOME_FAILURE;
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_URL_MALFORMAT:
    case CURLE_UNSUPPORTED_PROTOCOL:
        return OUTCOME_FAILURE;
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR:
        return retry_within(request, MIN(s3->settings.max_attempts, MAX_UNREACHABLE_ATTEMPTS));
    case CURLE_OPERATION_TIMEDOUT:
        return ++request->timeouts < MAX_TIMEOUTS ? retry_within(request, s3->settings.max_attempts) : OUTCOME_FAILURE;
    default:
        return retry_within(request, s3->settings.max_attempts);
    }
}

/* The reply's error, or the first that matters among a batch delete's. */
static const XmlNode *find_error(const XmlNode *root)
{
    if (!root || text_equal(root->name, "Error"))
        return root;
    for (const XmlNode *node = root->children; node; node = node->next)
        if (text_equal(node->name, "Error") && !text_equal(xml_text(node, "Code"), "NoSuchKey"))
            return node;
    return NULL;
}

static bool code_is(const S3Request *request, const char *const *codes)
{
    return request->code && g_strv_contains(codes, request->code);
}

static const char *const passing_codes[] = {
    "InternalError",  "ServiceUnavailable",         "SlowDown",   "SlowDownWrite",
    "RequestTimeout", "OperationAborted",           "Throttling", "IncompleteBody",
    "BadDigest",      "ConditionalRequestConflict", NULL,
};
static const char *const credential_codes[] = {
    "ExpiredToken",          "InvalidToken", "InvalidTokenId", "TokenRefreshRequired", "InvalidAccessKeyId",
    "SignatureDoesNotMatch", NULL,
};

/* Remembers the bucket's region, if the answer names another than the one that was asked. */
static bool learn_region(S3 *s3, S3Request *request)
{
    const char *region = s3_header(request, "x-amz-bucket-region");
    region = region ? region : xml_text(request->xml, "Region");
    if (request->redirected || !region || !aws_name_is_valid(region) || text_equal(region, request->region))
        return false;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&s3->lock);
    if (!text_equal(parameters_get(s3->bucket_regions, request->bucket), region))
        parameters_set(&s3->arena, &s3->bucket_regions, arena_strdup(&s3->arena, request->bucket),
                       arena_strdup(&s3->arena, region));
    return request->redirected = true;
}

static Outcome judge_refusal(S3 *s3, S3Request *request, const XmlNode *error)
{
    long status = request->status;
    request->code = xml_text(error, "Code");
    const char *message = xml_text(error, "Message"), *key = error != request->xml ? xml_text(error, "Key") : NULL;
    bool missing = text_equal(request->code, "NoSuchKey") || (status == 404 && text_equal(request->method, "HEAD"));
    bool changed = status == 412 || text_equal(request->code, "PreconditionFailed");
    ErrorCode kind = missing ? ERROR_NOT_FOUND : changed ? ERROR_CONFLICT : ERROR_IO;
    error_set(&request->failure, kind, "%s%s answered %ld%s%s%s%s%s%s",
              changed ? "it has changed since it was listed: " : "", request->origin, status, request->code ? " " : "",
              request->code ? request->code : "", key ? " for " : "", key ? key : "", message ? ": " : "",
              message ? message : "");

    if ((status == 301 || status == 307 || status == 400) && learn_region(s3, request))
        return OUTCOME_RETRY;
    /* The answer to a HEAD has no code, so any refusal may be about the credentials. */
    if (code_is(request, credential_codes) ||
        (text_equal(request->method, "HEAD") && (status == 400 || status == 403))) {
        if (request->renewed)
            return request->code ? OUTCOME_FAILURE : OUTCOME_OBJECT_FAILURE;
        credentials_reject(&s3->credentials, &request->credentials);
        request->renewed = true;
        return OUTCOME_RETRY;
    }
    if ((status >= 500 && status != 501) || status == 429 || status == 408 || code_is(request, passing_codes))
        return retry_within(request, s3->settings.max_attempts);
    static const char *const object_codes[] = {"AccessDenied", "InvalidObjectState", "NoSuchUpload", NULL};
    return missing || changed || status == 416 || code_is(request, object_codes) ? OUTCOME_OBJECT_FAILURE
                                                                                 : OUTCOME_FAILURE;
}

Outcome attempt_judge(S3 *s3, S3Request *request, CURLcode result)
{
    if (result != CURLE_OK)
        return judge_transfer(s3, request, result);
    curl_easy_getinfo(request->easy, CURLINFO_RESPONSE_CODE, &request->status);
    bool is_good = request->status / 100 == 2;
    if (is_good && !request->reply_root)
        return OUTCOME_SUCCESS;
    request->xml = xml_parse(&request->arena, buffer_bytes(&request->reply));
    const XmlNode *error = find_error(request->xml);
    if (error || !is_good)
        return judge_refusal(s3, request, error);
    if (request->xml && text_equal(request->xml->name, request->reply_root))
        return OUTCOME_SUCCESS;
    error_set(&request->failure, ERROR_IO, "%s did not answer with a whole %s; is it an S3 endpoint?", request->origin,
              request->reply_root);
    return retry_within(request, MIN(s3->settings.max_attempts, MAX_UNREACHABLE_ATTEMPTS));
}
