/* Calls a Hive metastore. */
#include "cli/hive_client.h"

#include "schema/wire.h"

#include <errno.h>
#include <glib.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#define VERSION_1 0x80010000U

enum { MESSAGE_CALL = 1, MESSAGE_REPLY, MESSAGE_EXCEPTION };
enum { UNKNOWN_METHOD = 1 };
/* The port and the wait for a reply are those of Hive's own client. */
enum { DEFAULT_PORT = 9083, CONNECT_SECONDS = 20, REPLY_SECONDS = 600 };
enum { LARGEST_REPLY = 1 << 30, READ_BYTES = 256 << 10 };

/* On Linux the limit for sending also bounds connect. */
static int open_socket(const struct addrinfo *address)
{
    int made = socket(address->ai_family, address->ai_socktype | SOCK_CLOEXEC, address->ai_protocol);
    if (made < 0)
        return -1;
    setsockopt(made, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){.tv_sec = CONNECT_SECONDS}, sizeof(struct timeval));
    setsockopt(made, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = REPLY_SECONDS}, sizeof(struct timeval));
    setsockopt(made, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (connect(made, address->ai_addr, address->ai_addrlen) == 0)
        return made;
    int cause = errno == EINPROGRESS ? ETIMEDOUT : errno;
    close(made);
    errno = cause;
    return -1;
}

bool hive_connect(HiveClient *client, Arena *arena, const char *uri, Error *error)
{
    *client = (HiveClient){.address = uri, .socket = -1};
    g_autoptr(GUri) parts = g_uri_parse(uri, G_URI_FLAGS_NONE, NULL);
    if (!parts || !text_equal(g_uri_get_scheme(parts), "thrift") || text_is_empty(g_uri_get_host(parts)) ||
        strchr(uri, ','))
        return fail(error, ERROR_INVALID_ARGUMENT, "'%s' is not one metastore's address, as in thrift://HOST:9083",
                    uri);
    int port = g_uri_get_port(parts) > 0 ? g_uri_get_port(parts) : DEFAULT_PORT;
    struct addrinfo *found;
    int status = getaddrinfo(g_uri_get_host(parts), arena_printf(arena, "%d", port),
                             &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (status != 0)
        return fail(error, ERROR_IO, "cannot find the host of %s: %s", uri, gai_strerror(status));
    for (const struct addrinfo *address = found; address && client->socket < 0; address = address->ai_next)
        client->socket = open_socket(address);
    int cause = errno;
    freeaddrinfo(found);
    return client->socket >= 0 || fail(error, ERROR_IO, "cannot connect to %s: %s", uri, g_strerror(cause));
}

void hive_close(HiveClient *client)
{
    if (client->socket >= 0)
        close(client->socket);
    buffer_release(&client->buffer);
}

static bool lost(const HiveClient *client, const char *cause, Error *error)
{
    return fail(
        error, ERROR_IO, "%s: %s%s", client->address, cause,
        client->sequence == 1 ? ". skep reads a metastore's plain Thrift port: no Kerberos, TLS, HTTP or framing" : "");
}

bool hive_send(HiveClient *client, const HiveMethod *method, const void *arguments, Error *error)
{
    Buffer *out = &client->buffer;
    out->size = 0;
    wire_put_u32(out, VERSION_1 | MESSAGE_CALL);
    wire_put_bytes(out, bytes_of(method->name));
    wire_put_u32(out, ++client->sequence);
    if (method->flags & HIVE_TAKES_REQUEST) {
        wire_put_field(out, WIRE_STRUCT, 1);
        wire_encode(out, method->arguments, arguments, WIRE_CLIENT);
    } else if (method->arguments) {
        wire_encode_fields(out, method->arguments, arguments, WIRE_CLIENT);
    }
    wire_put_byte(out, WIRE_STOP);
    for (size_t done = 0; done < out->size;) {
        ssize_t sent = send(client->socket, out->data + done, out->size - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return lost(client, g_strerror(errno), error);
        done += sent < 0 ? 0 : (size_t)sent;
    }
    out->size = 0;
    return true;
}

static bool receive_more(HiveClient *client, Error *error)
{
    Buffer *in = &client->buffer;
    buffer_reserve(in, READ_BYTES);
    ssize_t received = recv(client->socket, in->data + in->size, READ_BYTES, 0);
    in->size += received < 0 ? 0 : (size_t)received;
    return received > 0 || (received < 0 && errno == EINTR) ||
           lost(client,
                received == 0     ? "the connection was closed"
                : errno == EAGAIN ? "no reply came in ten minutes"
                                  : g_strerror(errno),
                error);
}

static bool receive_reply(HiveClient *client, const char *name, bool *is_exception, Bytes *body, Error *error)
{
    Buffer *in = &client->buffer;
    size_t header = 12 + strlen(name);
    while (in->size < header)
        if (!receive_more(client, error))
            return false;
    uint32_t head = wire_get_u32(in->data);
    *is_exception = head == (VERSION_1 | MESSAGE_EXCEPTION);
    if ((!*is_exception && head != (VERSION_1 | MESSAGE_REPLY)) || wire_get_u32(in->data + 4) != strlen(name) ||
        wire_get_u32(in->data + header - 4) != client->sequence)
        return lost(client, "the reply is not a metastore's", error);
    WireScan scan;
    wire_scan_start(&scan, WIRE_STRUCT, header, LARGEST_REPLY);
    ScanResult result;
    while ((result = wire_scan(&scan, buffer_bytes(in))) == SCAN_NEEDS_MORE)
        if (!receive_more(client, error))
            return false;
    *body = (Bytes){in->data + header, scan.at - header};
    return result == SCAN_COMPLETE ||
           fail(error, ERROR_IO, "%s: the reply to %s %s", client->address, name, wire_scan_problem(result));
}

typedef struct {
    const char *message;
    int64_t type; /* of Thrift's own exception */
} Exception;

static const Shape exception_shape =
    STRUCT_SHAPE(Exception,
    FIELD(Exception, 1, message, &string_shape),
    FIELD(Exception, 2, type, &i32_shape));

/* Decodes one field of a struct. Hive leaves some empty lists out. */
static bool decode_field(Arena *arena, Bytes bytes, int16_t id, const Shape *shape, void *value, Error *error)
{
    Field field = {.id = id, .flags = shape->element ? 0 : FIELD_REQUIRED, .shape = shape, .member = "result"};
    Shape holder = {.kind = SHAPE_STRUCT, .name = "the reply", .fields = &field, .field_count = 1};
    return wire_decode(arena, bytes, &holder, value, WIRE_CLIENT, error);
}

bool hive_receive(HiveClient *client, Arena *arena, const HiveMethod *method, void *result, Error *error)
{
    bool is_exception;
    Bytes body;
    if (!receive_reply(client, method->name, &is_exception, &body, error))
        return false;
    /* A reply has one field: the result as 0, or else a declared exception. */
    bool is_declared = !is_exception && body.size > 3 && (body.data[1] || body.data[2]);
    Bytes inside = body.size > 3 ? (Bytes){body.data + 3, body.size - 3} : body;
    if (is_exception || is_declared) {
        Exception exception = {0};
        return wire_decode(arena, is_declared ? inside : body, &exception_shape, &exception, WIRE_CLIENT, error) &&
               fail(error, is_exception && exception.type == UNKNOWN_METHOD ? ERROR_UNSUPPORTED : ERROR_REFUSED,
                    "the source refused %s: %s", method->name,
                    exception.message ? exception.message : "no reason given");
    }
    bool is_wrapped = method->flags & HIVE_GIVES_RESPONSE;
    return decode_field(arena, is_wrapped ? inside : body, is_wrapped ? 1 : 0, method->result, result, error);
}
