/* Checks a request's key. No message repeats what the client sent as its id or secret: it may have swapped them, or
 * sent those of its AWS account. */
#include "server/http/caller.h"

#include <gnutls/gnutls.h>

enum { SKEW_SECONDS = 5 * 60, LONGEST_SCOPE = 200, DAY_LENGTH = 8 };

/* AWS's names, by which its SDKs decide whether to correct their clock and try again. */
#define NO_KEY "MissingAuthenticationTokenException"
#define UNKNOWN_KEY "UnrecognizedClientException"
#define INCOMPLETE "IncompleteSignatureException"
#define INVALID "InvalidSignatureException"

#define deny(exchange, error, type, ...) ((exchange)->refusal = (type), fail(error, ERROR_REFUSED, __VA_ARGS__))

typedef struct {
    const char *id, *scope, *names, *signature, *stamp;
} Claim;

static bool secrets_equal(const char *given, const char *right)
{
    return strlen(given) == strlen(right) && gnutls_memcmp(given, right, strlen(right)) == 0;
}

static bool admit(HttpExchange *exchange, const AccessKey *key)
{
    exchange->caller = (Caller){.name = key->name, .role = (AccessRole)key->role.value};
    return true;
}

static bool check_secret(HttpExchange *exchange, const char *pair, Error *error)
{
    const char *colon = strchr(pair, ':');
    AccessKey key;
    if (colon &&
        access_key_find(exchange->catalog, exchange->arena,
                        arena_strndup(exchange->arena, pair, (size_t)(colon - pair)), &key, NULL, NULL) &&
        secrets_equal(colon + 1, key.secret))
        return admit(exchange, &key);
    return deny(exchange, error, UNKNOWN_KEY, "the access key's id or secret is wrong, or the key has been deleted");
}

static const char *from_base64(Arena *arena, const char *text)
{
    gsize size;
    g_autofree guchar *bytes = g_base64_decode(text, &size);
    return arena_strndup(arena, (const char *)bytes, size);
}

static Claim split_claim(Arena *arena, const char *text)
{
    Claim claim = {0};
    char *rest;
    for (char *part = strtok_r(arena_strdup(arena, text), ", ", &rest); part; part = strtok_r(NULL, ", ", &rest)) {
        char *value = part;
        const char *name = strsep(&value, "=");
        if (text_equal(name, "Credential")) {
            claim.id = strsep(&value, "/");
            claim.scope = value;
        } else if (text_equal(name, "SignedHeaders")) {
            claim.names = value;
        } else if (text_equal(name, "Signature")) {
            claim.signature = value;
        }
    }
    return claim;
}

static bool check_time(HttpExchange *exchange, const Claim *claim, Error *error)
{
    static const char format[] = "%Y%m%dT%H%M%SZ";
    char now_text[sizeof "20130524T000000Z"];
    struct tm parts = {0};
    const char *end = claim->stamp ? strptime(claim->stamp, format, &parts) : NULL;
    if (!end || *end || strlen(claim->stamp) != sizeof now_text - 1)
        return deny(exchange, error, INCOMPLETE, "a signed request needs X-Amz-Date, as in 20130524T000000Z");
    if (strncmp(claim->scope, claim->stamp, DAY_LENGTH) != 0 || claim->scope[DAY_LENGTH] != '/')
        return deny(exchange, error, INVALID, "the day in the signature's Credential is not that of X-Amz-Date");
    time_t now = time(NULL), age = now - timegm(&parts);
    if (age >= -SKEW_SECONDS && age <= SKEW_SECONDS)
        return true;
    strftime(now_text, sizeof now_text, format, gmtime_r(&now, &parts));
    return deny(exchange, error, INVALID,
                "%s: %s is more than %d minutes from the server's time, %s. Check both clocks",
                age > 0 ? "Signature expired" : "Signature not yet current", claim->stamp, SKEW_SECONDS / 60, now_text);
}

static bool read_signed_headers(HttpExchange *exchange, const Claim *claim, Parameters *headers, Error *error)
{
    const char *previous = "";
    for (char *rest = arena_strdup(exchange->arena, claim->names); rest;) {
        const char *name = strsep(&rest, ";"), *value = http_header(exchange, name);
        if (strcmp(previous, name) >= 0 || strpbrk(name, G_CSET_A_2_Z))
            return deny(exchange, error, INCOMPLETE, "SignedHeaders must be sorted and in lower case, without repeats");
        if (!value)
            return deny(exchange, error, INVALID, "the signed header '%.60s' is missing. Did a proxy drop it?", name);
        *list_add(exchange->arena, headers) = (Parameter){name, value};
        previous = name;
    }
    /* GetTable and DeleteTable have the same body. */
    return (parameters_get(*headers, "host") &&
            (!http_header(exchange, "X-Amz-Target") || parameters_get(*headers, "x-amz-target"))) ||
           deny(exchange, error, INCOMPLETE, "SignedHeaders must include host, and x-amz-target if that is sent");
}

static const char *unescaped(Arena *arena, const char *text)
{
    g_autofree char *plain = g_uri_unescape_string(text, NULL);
    return plain ? arena_strdup(arena, plain) : text;
}

static const char *canonical_query(const HttpExchange *exchange)
{
    Parameters query = http_query(exchange);
    EACH (argument, query)
        *argument = (Parameter){unescaped(exchange->arena, argument->key), unescaped(exchange->arena, argument->value)};
    return signature_query(exchange->arena, query);
}

/* Any region and service will do. The body is always hashed, whatever X-Amz-Content-Sha256 says of it. */
static bool check_signature(HttpExchange *exchange, const char *text, bool has_body, Error *error)
{
    Arena *arena = exchange->arena;
    Claim claim = split_claim(arena, text);
    claim.stamp = http_header(exchange, "X-Amz-Date");
    if (!claim.scope || !claim.names || !claim.signature || strlen(claim.scope) > LONGEST_SCOPE ||
        !g_str_has_suffix(claim.scope, "/aws4_request"))
        return deny(exchange, error, INCOMPLETE,
                    "the Authorization header needs Credential=ID/DAY/REGION/SERVICE/aws4_request, SignedHeaders and "
                    "Signature");
    AccessKey key;
    SigningKey signing_key;
    if (!access_key_find(exchange->catalog, arena, claim.id, &key, claim.scope, &signing_key))
        return deny(exchange, error, UNKNOWN_KEY, "%s",
                    text_starts_with(claim.id, ACCESS_KEY_PREFIX)
                        ? "there is no access key with this id. It may have been deleted"
                        : "the access key is not one of skep's, whose ids start with " ACCESS_KEY_PREFIX
                          ". Give this client a key from `skep key create`");
    CanonicalRequest request = {.method = exchange->method, .stamp = claim.stamp, .scope = claim.scope};
    if (!check_time(exchange, &claim, error) || !read_signed_headers(exchange, &claim, &request.headers, error))
        return false;
    if (!has_body)
        return true;
    request.path = aws_escape(arena, exchange->path, true);
    request.query = canonical_query(exchange);
    request.payload_sha256 = signature_hash(arena, exchange->body);
    if (secrets_equal(claim.signature, signature_of(arena, &request, &signing_key)))
        return admit(exchange, &key);
    return deny(exchange, error, INVALID,
                "the request's signature does not match. Check the secret, and that no proxy changes the Host header, "
                "the path or the body");
}

static const char *after_scheme(const char *header, const char *scheme)
{
    size_t length = strlen(scheme);
    if (g_ascii_strncasecmp(header, scheme, length) != 0 || header[length] != ' ')
        return NULL;
    return header + length + strspn(header + length, " ");
}

bool http_needs_key(const HttpExchange *exchange)
{
    return exchange->listener->is_exposed || access_keys_exist(exchange->catalog);
}

static bool identify(HttpExchange *exchange, bool has_body, Error *error)
{
    if (exchange->listener->is_owners || !http_needs_key(exchange)) {
        exchange->caller = (Caller){.role = ACCESS_ADMIN, .is_owner = exchange->listener->is_owners};
        return true;
    }
    exchange->caller = (Caller){0};
    const char *header = http_header(exchange, "Authorization"), *rest;
    if (text_is_empty(header))
        return deny(exchange, error, NO_KEY,
                    "this server needs an access key. Sign the request with one, send ID:SECRET as Basic "
                    "authorization, or for the CLI set SKEP_KEY=ID:SECRET");
    if ((rest = after_scheme(header, SIGNATURE_ALGORITHM)))
        return check_signature(exchange, rest, has_body, error);
    if ((rest = after_scheme(header, "Basic")))
        return check_secret(exchange, from_base64(exchange->arena, rest), error);
    if ((rest = after_scheme(header, "Bearer")))
        return check_secret(exchange, rest, error);
    return deny(exchange, error, INCOMPLETE,
                "the Authorization header must be " SIGNATURE_ALGORITHM ", Basic or Bearer");
}

bool http_identify(HttpExchange *exchange, Error *error)
{
    return identify(exchange, true, error);
}

bool http_screen(HttpExchange *exchange, Error *error)
{
    return identify(exchange, false, error);
}

bool caller_require(const Caller *caller, AccessRole role, const char *action, Error *error)
{
    return caller->role >= role ||
           fail(error, ERROR_REFUSED, "%.256s needs the role %s, and the key '%s' has the role %s", action,
                access_role_name(role), caller->name ? caller->name : "", access_role_name(caller->role));
}
