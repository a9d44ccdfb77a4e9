/* The chain of credential sources. The first that is set up decides: if it fails, no other identity is tried. */
#include "storage/s3/credentials.h"

#include "base/log.h"
#include "base/members.h"
#include "storage/s3/transport.h"
#include "storage/s3/xml.h"

#include <jansson.h>
#include <time.h>

enum {
    RENEW_MARGIN_SECONDS = 300, /* before expiry; credentials without one are read again this often */
    MAX_REPLY = 1 << 20,
    ATTEMPTS = 3,
};

typedef struct {
    Arena *arena;
    AwsSettings settings;
    AwsCredentials *found;
    Error *error;
} Search;

typedef struct {
    const char *url, *method, *header, *form;
    bool on_link; /* a metadata service, which is never behind a proxy, and answers at once if it is there */
    long status;  /* result */
    const char *text;
} Fetch;

static size_t keep_reply(char *data, size_t size, size_t count, void *context)
{
    Buffer *reply = context;
    buffer_append(reply, data, size * count);
    return reply->size > MAX_REPLY ? 0 : size * count;
}

static CURLcode fetch_once(Search *search, Fetch *fetch)
{
    CURL *easy = transport_new(&search->settings, fetch->url);
    struct curl_slist *headers = fetch->header ? curl_slist_append(NULL, fetch->header) : NULL;
    Buffer reply = {0};
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, fetch->method);
    if (fetch->form)
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, fetch->form);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT, fetch->on_link ? 2L : 10L);
    if (fetch->on_link)
        curl_easy_setopt(easy, CURLOPT_NOPROXY, "*");
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, keep_reply);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, &reply);
    CURLcode result = curl_easy_perform(easy);
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &fetch->status);
    fetch->text = g_strstrip(arena_strndup(search->arena, reply.size ? reply.data : "", reply.size));
    buffer_release(&reply);
    curl_easy_cleanup(easy);
    curl_slist_free_all(headers);
    return result;
}

static bool fetch_text(Search *search, Fetch *fetch)
{
    CURLcode result = fetch_once(search, fetch);
    for (int attempt = 1; attempt < ATTEMPTS && (fetch->status >= 500 || fetch->status == 429); attempt++) {
        g_usleep(transport_backoff_us(attempt));
        result = fetch_once(search, fetch);
    }
    if (result != CURLE_OK)
        return fail(search->error, ERROR_IO, "cannot reach %s: %s", fetch->url, curl_easy_strerror(result));
    if (fetch->status == 200)
        return true;
    const char *message = xml_text(xml_child(xml_parse(search->arena, bytes_of(fetch->text)), "Error"), "Message");
    return fail(search->error, ERROR_IO, "%s answered %ld %s", fetch->url, fetch->status, message ? message : "");
}

/* Takes keys from their source. They go into headers, so a line break is refused. */
static bool accept_keys(Search *search, const char *access_key, const char *secret_key, const char *token,
                        const char *expiration)
{
    if (text_is_empty(access_key) || text_is_empty(secret_key))
        return fail(search->error, ERROR_IO, "the access key or the secret key is missing");
    if (strpbrk(access_key, "\r\n") || (token && strpbrk(token, "\r\n")))
        return fail(search->error, ERROR_IO, "the access key or the session token holds a line break");
    g_autoptr(GDateTime) expires = expiration ? g_date_time_new_from_iso8601(expiration, NULL) : NULL;
    if (expiration && !expires)
        return fail(search->error, ERROR_IO, "'%s' is not a time of expiry", expiration);
    *search->found = (AwsCredentials){
        .access_key = arena_strdup(search->arena, access_key),
        .secret_key = arena_strdup(search->arena, secret_key),
        .token = text_is_empty(token) ? NULL : arena_strdup(search->arena, token),
        .expires = expires ? g_date_time_to_unix(expires) : 0,
    };
    return true;
}

static bool accept_json(Search *search, const char *text, const char *token_name)
{
    json_auto_t *reply = json_loads(text, 0, NULL);
    if (!reply)
        return fail(search->error, ERROR_IO, "the answer is not JSON");
    return accept_keys(search, member_text(reply, "AccessKeyId"), member_text(reply, "SecretAccessKey"),
                       member_text(reply, token_name), member_text(reply, "Expiration"));
}

static const char *read_token(Search *search, const char *path)
{
    g_autofree char *text = NULL;
    g_autoptr(GError) problem = NULL;
    if (g_file_get_contents(path, &text, NULL, &problem))
        return arena_strdup(search->arena, g_strstrip(text));
    error_set(search->error, ERROR_IO, "%s", problem->message);
    return NULL;
}

static const char *variable(const Search *search, const char *name)
{
    return aws_setting(&search->settings, name, NULL);
}

static const char *in_profile(const Search *search, const char *key)
{
    return aws_setting(&search->settings, NULL, key);
}

static bool from_environment(Search *search, const char *access_key)
{
    return accept_keys(search, access_key, variable(search, "AWS_SECRET_ACCESS_KEY"),
                       variable(search, "AWS_SESSION_TOKEN"), NULL);
}

static bool from_profile(Search *search, const char *access_key)
{
    return accept_keys(search, access_key, in_profile(search, "aws_secret_access_key"),
                       in_profile(search, "aws_session_token"), NULL);
}

static bool from_unsupported_profile(Search *search, const char *value)
{
    (void)value;
    return fail(search->error, ERROR_IO,
                "profile '%s' uses SSO or assumes a role, which skep leaves to the AWS CLI: name a profile that has "
                "`credential_process = aws configure export-credentials --profile %s`",
                search->settings.profile_name, search->settings.profile_name);
}

static bool from_process(Search *search, const char *command)
{
    g_autofree char *output = NULL;
    g_autoptr(GError) problem = NULL;
    int status;
    if (!g_spawn_command_line_sync(command, &output, NULL, &status, &problem) ||
        !g_spawn_check_wait_status(status, &problem))
        return fail(search->error, ERROR_IO, "%s", problem->message);
    return accept_json(search, output, "SessionToken");
}

static bool from_web_identity(Search *search, const char *token_file)
{
    Arena *arena = search->arena;
    const AwsSettings *settings = &search->settings;
    const char *role = aws_setting(settings, "AWS_ROLE_ARN", "role_arn");
    const char *session = aws_setting(settings, "AWS_ROLE_SESSION_NAME", "role_session_name");
    if (!role)
        return fail(search->error, ERROR_IO, "AWS_ROLE_ARN is not set");
    const char *token = read_token(search, token_file);
    if (!token)
        return false;
    Fetch fetch = {
        .url = settings->sts_endpoint ? settings->sts_endpoint
                                      : text_concat(arena, "https://", aws_host(arena, "sts", settings->region)),
        .form = text_concat(
            arena, "Action=AssumeRoleWithWebIdentity&Version=2011-06-15&RoleArn=", aws_escape(arena, role, false),
            "&RoleSessionName=", aws_escape(arena, session ? session : "skep", false),
            "&WebIdentityToken=", aws_escape(arena, token, false)),
    };
    if (!fetch_text(search, &fetch))
        return false;
    const XmlNode *reply = xml_parse(arena, bytes_of(fetch.text));
    const XmlNode *keys = xml_child(xml_child(reply, "AssumeRoleWithWebIdentityResult"), "Credentials");
    return accept_keys(search, xml_text(keys, "AccessKeyId"), xml_text(keys, "SecretAccessKey"),
                       xml_text(keys, "SessionToken"), xml_text(keys, "Expiration"));
}

/* As in the SDKs, the token travels in the clear only to this machine, or to the agents of ECS and EKS. */
static bool is_container_agent(const char *url)
{
    static const char *const hosts[] = {"localhost", "::1", "169.254.170.2", "169.254.170.23", "fd00:ec2::23", NULL};
    g_autofree char *host = NULL;
    if (!g_uri_split_network(url, G_URI_FLAGS_NONE, NULL, &host, NULL, NULL))
        return false;
    return g_strv_contains(hosts, host) || (g_hostname_is_ip_address(host) && text_starts_with(host, "127."));
}

static bool from_container(Search *search, const char *url)
{
    Fetch fetch = {.url = url, .on_link = is_container_agent(url)};
    if (!fetch.on_link && !text_starts_with(url, "https://"))
        return fail(search->error, ERROR_IO, "'%s' is neither HTTPS, nor on loopback, nor the agent of ECS or EKS",
                    url);
    const char *file = variable(search, "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
    const char *token = file ? read_token(search, file) : variable(search, "AWS_CONTAINER_AUTHORIZATION_TOKEN");
    if (file && !token)
        return false;
    if (token && strpbrk(token, "\r\n"))
        return fail(search->error, ERROR_IO, "the authorization token holds a line break");
    fetch.header = token ? text_concat(search->arena, "Authorization: ", token) : NULL;
    return fetch_text(search, &fetch) && accept_json(search, fetch.text, "Token");
}

static bool from_ecs(Search *search, const char *path)
{
    return from_container(search, text_concat(search->arena, "http://169.254.170.2", path));
}

static bool from_instance(Search *search)
{
    Arena *arena = search->arena;
    if (text_equal_nocase(variable(search, "AWS_EC2_METADATA_DISABLED"), "true"))
        return fail(search->error, ERROR_IO, "AWS_EC2_METADATA_DISABLED is set");
    const char *base =
        aws_setting(&search->settings, "AWS_EC2_METADATA_SERVICE_ENDPOINT", "ec2_metadata_service_endpoint");
    base = base ? base : "http://169.254.169.254";
    base = text_concat(arena, base, g_str_has_suffix(base, "/") ? "" : "/", "latest/");
    Fetch token = {.url = text_concat(arena, base, "api/token"),
                   .method = "PUT",
                   .form = "",
                   .header = "X-aws-ec2-metadata-token-ttl-seconds: 60",
                   .on_link = true};
    if (!fetch_text(search, &token))
        return false;
    Fetch fetch = {.url = text_concat(arena, base, "meta-data/iam/security-credentials/"),
                   .header = text_concat(arena, "X-aws-ec2-metadata-token: ", token.text),
                   .on_link = true};
    if (!fetch_text(search, &fetch))
        return false;
    fetch.url = text_concat(arena, fetch.url, arena_strndup(arena, fetch.text, strcspn(fetch.text, "\r\n")));
    return fetch_text(search, &fetch) && accept_json(search, fetch.text, "Token");
}

static const struct {
    const char *variable, *profile_key; /* whichever is set chooses the source, and is passed to it */
    const char *name;
    bool (*load)(Search *, const char *value);
} sources[] = {
    {"AWS_ACCESS_KEY_ID", NULL, "the environment", from_environment},
    {"AWS_WEB_IDENTITY_TOKEN_FILE", "web_identity_token_file", "web identity", from_web_identity},
    {NULL, "role_arn", "the shared files", from_unsupported_profile},
    {NULL, "sso_role_name", "the shared files", from_unsupported_profile},
    {NULL, "aws_access_key_id", "the shared files", from_profile},
    {NULL, "credential_process", "credential_process", from_process},
    {"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", NULL, "the container's role", from_ecs},
    {"AWS_CONTAINER_CREDENTIALS_FULL_URI", NULL, "the container's role", from_container},
};

static bool search_sources(Search *search)
{
    if (!aws_settings_load(search->arena, &search->settings, search->error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
        const char *value = aws_setting(&search->settings, sources[i].variable, sources[i].profile_key);
        if (!value)
            continue;
        if (sources[i].load(search, value))
            return true;
        error_prefix(search->error, "no AWS credentials from %s: ", sources[i].name);
        return false;
    }
    if (from_instance(search))
        return true;
    error_prefix(search->error, "no AWS credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, "
                                "where skep serves (or, for a backup, where the command runs), or give skep a role. "
                                "There is no instance role: ");
    return false;
}

static bool is_usable(const AwsCredentials *credentials)
{
    return credentials->access_key && (!credentials->expires || credentials->expires > time(NULL));
}

static void renew(CredentialCache *cache)
{
    Arena arena = {0};
    AwsCredentials found = {0};
    error_clear(&cache->failure);
    bool ok = search_sources(&(Search){.arena = &arena, .found = &found, .error = &cache->failure});
    int64_t now = time(NULL);
    if (ok) {
        arena_release(&cache->arena);
        cache->arena = arena;
        cache->current = found;
        cache->renew_at = found.expires ? MAX(found.expires - RENEW_MARGIN_SECONDS, now + (found.expires - now) / 2)
                                        : now + RENEW_MARGIN_SECONDS;
        return;
    }
    arena_release(&arena);
    /* The threads that waited for this attempt share its outcome. */
    cache->renew_at = now + 1;
    if (is_usable(&cache->current)) {
        log_warning("keeping the current AWS credentials: %s", cache->failure.message);
        cache->renew_at = cache->current.expires ? MIN(now + 30, cache->current.expires) : now + 30;
    }
}

bool credentials_get(CredentialCache *cache, Arena *arena, AwsCredentials *credentials, Error *error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache->lock);
    if (time(NULL) >= cache->renew_at)
        renew(cache);
    if (cache->failure.code && !is_usable(&cache->current))
        return fail(error, ERROR_IO, "%s", cache->failure.message);
    *credentials = (AwsCredentials){
        .access_key = arena_strdup(arena, cache->current.access_key),
        .secret_key = arena_strdup(arena, cache->current.secret_key),
        .token = arena_strdup(arena, cache->current.token),
        .expires = cache->current.expires,
    };
    return true;
}

void credentials_reject(CredentialCache *cache, const AwsCredentials *refused)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache->lock);
    if (text_equal(refused->access_key, cache->current.access_key) && text_equal(refused->token, cache->current.token))
        cache->renew_at = 0;
}

void credentials_release(CredentialCache *cache)
{
    arena_release(&cache->arena);
}
