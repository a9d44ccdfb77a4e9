/* Signs requests. GnuTLS hashes, since it uses the processor's instructions for it and GLib does not. */
#include "storage/s3/signature.h"

#include <gnutls/crypto.h>
#include <stdlib.h>

static int compare_parameters(const void *a, const void *b)
{
    const Parameter *first = a, *second = b;
    int order = strcmp(first->key, second->key);
    return order ? order : strcmp(first->value, second->value);
}

static const char *hex_of(Arena *arena, const unsigned char digest[SHA256_SIZE])
{
    char *text = arena_alloc(arena, 2 * SHA256_SIZE + 1);
    for (size_t i = 0; i < SHA256_SIZE; i++) {
        text[2 * i] = "0123456789abcdef"[digest[i] >> 4];
        text[2 * i + 1] = "0123456789abcdef"[digest[i] & 15];
    }
    return text;
}

const char *signature_hash(Arena *arena, Bytes bytes)
{
    unsigned char digest[SHA256_SIZE];
    if (gnutls_hash_fast(GNUTLS_DIG_SHA256, bytes.size ? bytes.data : "", bytes.size, digest) < 0)
        g_error("GnuTLS has no SHA-256");
    return hex_of(arena, digest);
}

static SigningKey hmac(Bytes key, Bytes text)
{
    SigningKey digest;
    if (gnutls_hmac_fast(GNUTLS_MAC_SHA256, key.data, key.size, text.data, text.size, digest.bytes) < 0)
        g_error("GnuTLS has no HMAC-SHA256");
    return digest;
}

const char *signature_query(Arena *arena, Parameters query)
{
    Parameters escaped = {0};
    EACH (argument, query)
        *list_add(arena, &escaped) =
            (Parameter){aws_escape(arena, argument->key, false), aws_escape(arena, argument->value, false)};
    if (!escaped.items)
        return "";
    qsort(escaped.items, escaped.count, sizeof *escaped.items, compare_parameters);
    g_autoptr(GString) text = g_string_new(NULL);
    EACH (argument, escaped)
        g_string_append_printf(text, "%s%s=%s", text->len ? "&" : "", argument->key, argument->value);
    return arena_strdup(arena, text->str);
}

SigningKey signature_key(Arena *arena, const char *secret, const char *scope)
{
    size_t length = strcspn(scope, "/");
    SigningKey key = hmac(bytes_of(text_concat(arena, "AWS4", secret)), (Bytes){scope, length});
    while (scope[length]) {
        scope += length + 1;
        length = strcspn(scope, "/");
        key = hmac((Bytes){(const char *)key.bytes, sizeof key.bytes}, (Bytes){scope, length});
    }
    return key;
}

static const char *names_of(Arena *arena, Parameters headers)
{
    Strings parts = {0};
    EACH (header, headers) {
        *list_add(arena, &parts) = header == headers.items ? "" : ";";
        *list_add(arena, &parts) = header->key;
    }
    list_add(arena, &parts);
    return text_concat_array(arena, parts.items);
}

static const char *with_single_spaces(Arena *arena, const char *text)
{
    char *result = g_strstrip(arena_strdup(arena, text)), *end = result;
    for (const char *next = result; *next; next++)
        if (!g_ascii_isspace(*next))
            *end++ = *next;
        else if (!g_ascii_isspace(next[1]))
            *end++ = ' ';
    *end = '\0';
    return result;
}

const char *signature_of(Arena *arena, const CanonicalRequest *request, const SigningKey *key)
{
    Strings lines = {0};
    EACH (header, request->headers)
        *list_add(arena, &lines) = text_concat(arena, header->key, ":", with_single_spaces(arena, header->value), "\n");
    list_add(arena, &lines);
    const char *canonical = text_concat(arena, request->method, "\n", request->path, "\n", request->query, "\n",
                                        text_concat_array(arena, lines.items), "\n", names_of(arena, request->headers),
                                        "\n", request->payload_sha256);
    const char *to_sign = text_concat(arena, SIGNATURE_ALGORITHM, "\n", request->stamp, "\n", request->scope, "\n",
                                      signature_hash(arena, bytes_of(canonical)));
    SigningKey digest = hmac((Bytes){(const char *)key->bytes, sizeof key->bytes}, bytes_of(to_sign));
    return hex_of(arena, digest.bytes);
}

Parameters signature_headers(Arena *arena, const SignedRequest *request, const AwsCredentials *credentials)
{
    char stamp[sizeof "20130524T000000Z"];
    strftime(stamp, sizeof stamp, "%Y%m%dT%H%M%SZ", gmtime_r(&request->time, &(struct tm){0}));
    Parameters headers = {0};
    EACH (header, request->headers)
        *list_add(arena, &headers) = *header;
    *list_add(arena, &headers) = (Parameter){"host", request->address.host};
    *list_add(arena, &headers) = (Parameter){"x-amz-content-sha256", request->payload_sha256};
    *list_add(arena, &headers) = (Parameter){"x-amz-date", arena_strdup(arena, stamp)};
    if (credentials->token)
        *list_add(arena, &headers) = (Parameter){"x-amz-security-token", credentials->token};
    qsort(headers.items, headers.count, sizeof *headers.items, compare_parameters);

    const char *day = arena_strndup(arena, stamp, strlen("20130524"));
    CanonicalRequest canonical = {
        .method = request->method,
        .path = request->address.path,
        .query = request->query,
        .headers = headers,
        .payload_sha256 = request->payload_sha256,
        .stamp = stamp,
        .scope = text_concat(arena, day, "/", request->region, "/", request->service, "/aws4_request"),
    };
    SigningKey key = signature_key(arena, credentials->secret_key, canonical.scope);
    const char *authorization =
        text_concat(arena, SIGNATURE_ALGORITHM, " Credential=", credentials->access_key, "/", canonical.scope,
                    ",SignedHeaders=", names_of(arena, headers), ",Signature=", signature_of(arena, &canonical, &key));
    *list_add(arena, &headers) = (Parameter){"authorization", authorization};
    return headers;
}
