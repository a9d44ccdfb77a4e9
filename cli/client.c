/* The REST client, on libcurl. */
#include "cli/client.h"

#include "base/buffer.h"
#include "base/files.h"
#include "base/version.h"
#include "cli/client_key.h"
#include "server/net.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <errno.h>
#include <glib.h>
#include <unistd.h>

enum { CONNECT_SECONDS = 10, LARGEST_REPLY = 1 << 30 };

typedef struct Client {
    CURL *curl;
    struct curl_slist *headers;
    const char *url;
    const char *origin; /* for messages: the URL may hold a password */
    AwsCredentials key;
    int folder_file; /* through which the owner's socket is named, or -1 */
    Buffer received;
    long status;
    json_t *replies;
    char problem[CURL_ERROR_SIZE];
} Client;

static size_t receive(char *data, size_t size, size_t count, void *buffer)
{
    if (((Buffer *)buffer)->size + size * count > LARGEST_REPLY)
        return 0;
    buffer_append(buffer, data, size * count);
    return size * count;
}

static bool is_this_machine(const char *host)
{
    struct in_addr v4;
    struct in6_addr v6;
    if (inet_pton(AF_INET, host, &v4) == 1)
        return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET || v4.s_addr == INADDR_ANY;
    if (inet_pton(AF_INET6, host, &v6) == 1)
        return IN6_IS_ADDR_LOOPBACK(&v6) || IN6_IS_ADDR_UNSPECIFIED(&v6);
    return text_equal_nocase(host, "localhost") || g_str_has_suffix(host, ".localhost");
}

static bool open_url(Invocation *invocation, const char *given)
{
    char *url = arena_strdup(invocation->arena, text_is_empty(given) ? DEFAULT_URL : given);
    for (size_t length = strlen(url); length > 0 && url[length - 1] == '/'; length--)
        url[length - 1] = '\0';
    g_autoptr(GUri) parts = g_uri_parse(url, G_URI_FLAGS_NONE, NULL);
    const char *scheme = parts ? g_uri_get_scheme(parts) : NULL;
    if ((!text_equal(scheme, "http") && !text_equal(scheme, "https")) || text_is_empty(g_uri_get_host(parts)))
        return fail(invocation->error, ERROR_INVALID_ARGUMENT, "SKEP_URL must be the server's HTTP address, such as %s",
                    DEFAULT_URL);
    Client *client = invocation->client = arena_new(invocation->arena, Client);
    g_autofree char *origin = g_uri_to_string_partial(parts, G_URI_HIDE_USERINFO);
    client->url = url;
    client->folder_file = -1;
    client->origin = arena_strdup(invocation->arena, origin);
    client->replies = json_array();
    CURL *curl = client->curl = curl_easy_init();
    if (!curl)
        return fail(invocation->error, ERROR_INTERNAL, "libcurl cannot start");
    if (is_this_machine(g_uri_get_host(parts)))
        curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "skep/" SKEP_VERSION);
    curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L); /* `..` is a possible name */
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, client->problem);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &client->received);
    return true;
}

static bool client_open(Invocation *invocation)
{
    if (!open_url(invocation, g_getenv("SKEP_URL")))
        return false;
    Client *client = invocation->client;
    const char *authorities = g_getenv("SKEP_CA_FILE");
    if (!text_is_empty(authorities)) {
        if (access(authorities, R_OK) != 0)
            return fail(invocation->error, ERROR_INVALID_ARGUMENT, "cannot read SKEP_CA_FILE '%s': %s", authorities,
                        g_strerror(errno));
        curl_easy_setopt(client->curl, CURLOPT_CAINFO, authorities);
        curl_easy_setopt(client->curl, CURLOPT_CAPATH, NULL);
    }
    return client_key_read(invocation->arena, &client->key, invocation->error);
}

bool client_open_as_owner(Invocation *invocation, const char *data_folder)
{
    if (!open_url(invocation, "http://localhost"))
        return false;
    g_autofree char *path = net_owners_socket(data_folder, &invocation->client->folder_file);
    return (path && curl_easy_setopt(invocation->client->curl, CURLOPT_UNIX_SOCKET_PATH, path) == CURLE_OK) ||
           fail(invocation->error, ERROR_IO, "cannot open data folder '%s': %s", data_folder, g_strerror(errno));
}

static const char *advice_for(const Client *client, CURLcode code)
{
    bool is_plain = text_equal(g_uri_peek_scheme(client->url), "http");
    if (code == CURLE_PEER_FAILED_VERIFICATION)
        return ". Set SKEP_CA_FILE to the authority of its certificate, and use a host that the certificate names";
    if (is_plain && (code == CURLE_GOT_NOTHING || code == CURLE_RECV_ERROR || code == CURLE_UNSUPPORTED_PROTOCOL))
        return ". Check that this is not its Thrift port. If it has --tls-cert, start SKEP_URL with https://";
    return code == CURLE_SSL_CONNECT_ERROR ? ". If it has no --tls-cert, start SKEP_URL with http://" : "";
}

static bool exchange(Invocation *invocation, const char *method, const char *url, const char *body)
{
    Client *client = invocation->client;
    client->received.size = 0;
    curl_easy_setopt(client->curl, CURLOPT_URL, url);
    if (body)
        curl_easy_setopt(client->curl, CURLOPT_POSTFIELDS, body);
    else
        curl_easy_setopt(client->curl, CURLOPT_HTTPGET, 1L);
    curl_easy_setopt(client->curl, CURLOPT_CUSTOMREQUEST, method);
    CURLcode code = curl_easy_perform(client->curl);
    curl_easy_getinfo(client->curl, CURLINFO_RESPONSE_CODE, &client->status);
    if (code == CURLE_OK)
        return true;
    invocation->exit_code = EXIT_UNREACHABLE;
    if (code == CURLE_COULDNT_CONNECT)
        return fail(invocation->error, ERROR_IO,
                    "no server answers at %s: start one with `skep serve`, or set SKEP_URL", client->origin);
    return fail(invocation->error, ERROR_IO, "no answer from skep's HTTP port at %s: %s%s", client->origin,
                *client->problem ? client->problem : curl_easy_strerror(code), advice_for(client, code));
}

static ErrorCode code_of(long status)
{
    switch (status) {
    case 400:
        return ERROR_INVALID_ARGUMENT;
    case 404:
    case 410:
        return ERROR_NOT_FOUND;
    case 413:
        return ERROR_TOO_LARGE;
    case 401:
    case 403:
    case 409:
    case 501:
        return ERROR_REFUSED;
    default:
        return ERROR_IO;
    }
}

static bool read_reply(Invocation *invocation, json_t **reply)
{
    Client *client = invocation->client;
    Bytes text = buffer_bytes(&client->received);
    *reply = text.size ? json_loadb(text.data, text.size, 0, NULL) : json_object();
    json_array_append_new(client->replies, *reply);
    if (client->status / 100 == 2 && json_is_object(*reply))
        return true;
    if (member_text(*reply, "Message"))
        return fail(invocation->error, code_of(client->status), "%s", member_text(*reply, "Message"));
    return fail(invocation->error, ERROR_IO, "the answer from %s is not skep's (status %ld): check SKEP_URL",
                client->origin, client->status);
}

static void set_headers(Client *client, const char *method, const char *url, const char *type, const char *body)
{
    g_autofree char *author = g_strconcat("X-Skep-Author: ", g_get_user_name(), NULL);
    g_autofree char *content = g_strconcat("Content-Type: ", type, NULL);
    curl_slist_free_all(client->headers);
    client->headers = curl_slist_append(NULL, "Expect:");
    client->headers = curl_slist_append(client->headers, "X-Skep-Client: cli");
    client->headers = curl_slist_append(client->headers, g_strdelimit(author, "\r\n", ' '));
    client->headers = curl_slist_append(client->headers, content);
    Arena arena = {0};
    Parameters proof = client_key_headers(&arena, &client->key, method, url, bytes_of(body));
    EACH (header, proof)
        client->headers = curl_slist_append(client->headers, text_concat(&arena, header->key, ": ", header->value));
    arena_release(&arena);
    curl_easy_setopt(client->curl, CURLOPT_HTTPHEADER, client->headers);
}

static bool request(Invocation *invocation, const char *method, const char *path, const char *type, const char *body)
{
    if (!invocation->client && !client_open(invocation))
        return false;
    g_autofree char *url = g_strconcat(invocation->client->url, path, NULL);
    set_headers(invocation->client, method, url, type, body);
    return exchange(invocation, method, url, body);
}

bool client_send(Invocation *invocation, const char *method, const char *path, const char *type, const char *body,
                 json_t **reply)
{
    *reply = NULL;
    return request(invocation, method, path, type, body) && read_reply(invocation, reply);
}

bool client_get_text(Invocation *invocation, const char *path, Bytes *text)
{
    if (!request(invocation, "GET", path, "application/json", NULL))
        return false;
    *text = buffer_bytes(&invocation->client->received);
    json_t *refusal;
    return (invocation->client->status == 200 && text->size > 0 && text->data[0] == '{') ||
           read_reply(invocation, &refusal);
}

bool client_call(Invocation *invocation, const char *method, const char *path, json_t *body, json_t **reply)
{
    g_autofree char *text = body ? json_dumps(body, JSON_COMPACT) : NULL;
    json_decref(body);
    return client_send(invocation, method, path, "application/json", text, reply);
}

typedef struct {
    Client *client;
    int file, failure;
    Buffer piece; /* libcurl hands over 16 KB at a time */
} Download;

enum { DOWNLOAD_PIECE_BYTES = 4 << 20 };

static bool write_piece(Download *download)
{
    if (!file_write_all(download->file, buffer_bytes(&download->piece))) {
        download->failure = errno;
        return false;
    }
    download->piece.size = 0;
    file_write_behind(download->file);
    return true;
}

static size_t receive_file(char *data, size_t size, size_t count, void *state)
{
    Download *download = state;
    Client *client = download->client;
    curl_easy_getinfo(client->curl, CURLINFO_RESPONSE_CODE, &client->status);
    if (client->status / 100 != 2)
        return receive(data, size, count, &client->received);
    buffer_append(&download->piece, data, size * count);
    return download->piece.size < DOWNLOAD_PIECE_BYTES || write_piece(download) ? size * count : 0;
}

bool client_download(Invocation *invocation, const char *path, int file)
{
    if (!invocation->client && !client_open(invocation))
        return false;
    Client *client = invocation->client;
    Download download = {client, .file = file};
    json_t *reply;
    curl_easy_setopt(client->curl, CURLOPT_BUFFERSIZE, (long)CURL_MAX_READ_SIZE);
    curl_easy_setopt(client->curl, CURLOPT_WRITEFUNCTION, receive_file);
    curl_easy_setopt(client->curl, CURLOPT_WRITEDATA, &download);
    bool ok = client_call(invocation, "GET", path, NULL, &reply) && write_piece(&download);
    buffer_release(&download.piece);
    curl_easy_setopt(client->curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(client->curl, CURLOPT_WRITEDATA, &client->received);
    if (!download.failure)
        return ok;
    invocation->exit_code = 0;
    error_clear(invocation->error);
    return fail(invocation->error, ERROR_IO, "cannot write the file: %s", g_strerror(download.failure));
}

bool client_list(Invocation *invocation, const char *path, const char *member, size_t limit, json_t **reply)
{
    if (!client_call(invocation, "GET", path, NULL, reply))
        return false;
    json_t *items = json_object_get(*reply, member), *page = *reply;
    for (const char *token; json_array_size(items) < limit && (token = member_text(page, "NextToken"));) {
        if (!client_call(invocation, "GET", rest_query(invocation->arena, path, "NextToken", token), NULL, &page))
            return false;
        json_array_extend(items, json_object_get(page, member));
    }
    while (json_array_size(items) > limit)
        json_array_remove(items, json_array_size(items) - 1);
    json_object_del(*reply, "NextToken");
    return true;
}

long client_status(const Invocation *invocation)
{
    return invocation->client ? invocation->client->status : 0;
}

void client_forget(Invocation *invocation)
{
    if (invocation->client)
        json_array_clear(invocation->client->replies);
}

void client_close(Invocation *invocation)
{
    Client *client = g_steal_pointer(&invocation->client);
    if (!client)
        return;
    curl_easy_cleanup(client->curl);
    if (client->folder_file >= 0)
        close(client->folder_file);
    curl_slist_free_all(client->headers);
    buffer_release(&client->received);
    json_decref(client->replies);
}

const char *rest_path_of(Arena *arena, const char *const *segments)
{
    const char *path = "/v1";
    for (; *segments; segments++) {
        g_autofree char *escaped = g_uri_escape_string(*segments, NULL, false);
        path = text_concat(arena, path, "/", escaped);
    }
    return path;
}

bool rest_table_path(Invocation *invocation, const char *name, const char *rest, const char **path)
{
    const char *database, *table;
    if (!argument_table(invocation, name, &database, &table))
        return false;
    *path = text_concat(invocation->arena, rest_path(invocation->arena, "databases", database, "tables", table), rest);
    return true;
}

bool rest_object_path(Invocation *invocation, const char *name, const char *rest, const char **path)
{
    if (strchr(name, '.'))
        return rest_table_path(invocation, name, rest, path);
    *path = text_concat(invocation->arena, rest_path(invocation->arena, "databases", name), rest);
    return true;
}

const char *rest_query(Arena *arena, const char *path, const char *name, const char *value)
{
    if (!value)
        return path;
    g_autofree char *escaped = g_uri_escape_string(value, NULL, false);
    return text_concat(arena, path, strchr(path, '?') ? "&" : "?", name, "=", escaped);
}
