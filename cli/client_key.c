/* Reads SKEP_KEY, and signs requests with it. */
#include "cli/client_key.h"

#include "catalog/access_keys.h"

bool client_key_read(Arena *arena, AwsCredentials *key, Error *error)
{
    char *secret = arena_strdup(arena, g_getenv("SKEP_KEY"));
    if (text_is_empty(secret))
        return true;
    g_strstrip(secret);
    if (!g_regex_match_simple("^" ACCESS_KEY_PREFIX "\\w+:\\w+$", secret, 0, 0))
        return fail(error, ERROR_INVALID_ARGUMENT,
                    "SKEP_KEY must be ID:SECRET as `skep key create` printed it, with an id that starts "
                    "with " ACCESS_KEY_PREFIX);
    key->access_key = strsep(&secret, ":");
    key->secret_key = secret;
    return true;
}

static Parameters query_of(Arena *arena, const char *text)
{
    Parameters query = {0};
    GUriParamsIter arguments;
    g_uri_params_iter_init(&arguments, text, -1, "&", G_URI_PARAMS_WWW_FORM);
    for (char *name, *value; g_uri_params_iter_next(&arguments, &name, &value, NULL); g_free(name), g_free(value))
        *list_add(arena, &query) = (Parameter){arena_strdup(arena, name), arena_strdup(arena, value)};
    return query;
}

Parameters client_key_headers(Arena *arena, const AwsCredentials *key, const char *method, const char *url, Bytes body)
{
    Parameters headers = {0};
    if (!key->access_key)
        return headers;
    if (text_equal(g_uri_peek_scheme(url), "https")) {
        const char *pair = text_concat(arena, key->access_key, ":", key->secret_key);
        g_autofree char *encoded = g_base64_encode((const guchar *)pair, strlen(pair));
        *list_add(arena, &headers) = (Parameter){"authorization", text_concat(arena, "Basic ", encoded)};
        return headers;
    }
    /* GUri would take `..` out of the path, where it is a possible name. */
    const char *authority = strstr(url, "://") + strlen("://"), *path = authority + strcspn(authority, "/");
    const char *at = memrchr(authority, '@', (size_t)(path - authority)), *host = at ? at + 1 : authority;
    const char *query = path + strcspn(path, "?");
    SignedRequest request = {
        .method = method,
        .region = "local",
        .service = "skep",
        .address = {.host = arena_strndup(arena, host, (size_t)(path - host)),
                    .path = aws_escape(arena, arena_strndup(arena, path, (size_t)(query - path)), true)},
        .query = signature_query(arena, query_of(arena, query + (*query == '?'))),
        .payload_sha256 = signature_hash(arena, body),
        .time = time(NULL),
    };
    return signature_headers(arena, &request, key);
}
