/* A transport that reads from memory without copying it, and bounded reads on top. */
#include "base/compact.h"

#include <thrift/c_glib/protocol/thrift_compact_protocol.h>

enum { MAX_DEPTH = 32 };

typedef struct {
    ThriftTransport parent;
    Bytes rest;
} BytesTransport;
typedef ThriftTransportClass BytesTransportClass;

GType bytes_transport_get_type(void);
G_DEFINE_TYPE(BytesTransport, bytes_transport, THRIFT_TYPE_TRANSPORT)

static gboolean has_bytes(ThriftTransport *transport, glong count, GError **error)
{
    (void)error;
    return count >= 0 && (size_t)count <= ((BytesTransport *)transport)->rest.size;
}

static gint32 read_bytes(ThriftTransport *transport, gpointer to, guint32 count, GError **error)
{
    Bytes *rest = &((BytesTransport *)transport)->rest;
    if (!has_bytes(transport, count, error))
        return -1;
    memcpy(to, rest->data, count);
    *rest = (Bytes){rest->data + count, rest->size - count};
    return (gint32)count;
}

static void bytes_transport_class_init(BytesTransportClass *class)
{
    class->read = class->read_all = read_bytes;
    class->checkReadBytesAvailable = has_bytes;
}

static void bytes_transport_init(BytesTransport *transport)
{
    (void)transport;
}

void compact_open(CompactReader *reader, Bytes bytes)
{
    BytesTransport *transport = g_object_new(bytes_transport_get_type(), NULL);
    transport->rest = bytes;
    *reader = (CompactReader){.rest = &transport->rest, .type = T_STRUCT};
    reader->protocol = g_object_new(THRIFT_TYPE_COMPACT_PROTOCOL, "transport", transport, NULL);
    g_object_unref(transport);
}

void compact_close(CompactReader *reader)
{
    for (; reader->depth > 0; reader->depth--) /* the protocol does not free its own stack */
        thrift_protocol_read_struct_end(reader->protocol, NULL);
    g_object_unref(reader->protocol);
}

static bool check(CompactReader *reader, bool fine)
{
    reader->failed |= !fine;
    return !reader->failed;
}

bool compact_enter(CompactReader *reader)
{
    if (reader->type != T_STRUCT) {
        compact_skip(reader);
        return false;
    }
    char *name;
    if (!check(reader, reader->depth < MAX_DEPTH))
        return false;
    reader->depth++;
    return thrift_protocol_read_struct_begin(reader->protocol, &name, NULL) >= 0;
}

bool compact_next_field(CompactReader *reader)
{
    char *name;
    gint16 id = 0;
    if (reader->failed ||
        !check(reader, thrift_protocol_read_field_begin(reader->protocol, &name, &reader->type, &id, NULL) >= 0))
        return false;
    reader->id = id;
    if (reader->type != T_STOP)
        return true;
    reader->depth--;
    thrift_protocol_read_struct_end(reader->protocol, NULL);
    return false;
}

int64_t compact_integer(CompactReader *reader)
{
    gint8 byte = 0;
    gint64 value = 0;
    if (reader->type == T_BYTE)
        return check(reader, thrift_protocol_read_byte(reader->protocol, &byte, NULL) >= 0) ? byte : 0;
    bool integer = reader->type == T_I16 || reader->type == T_I32 || reader->type == T_I64;
    return check(reader, integer && thrift_protocol_read_i64(reader->protocol, &value, NULL) >= 0) ? value : 0;
}

bool compact_bool(CompactReader *reader)
{
    gboolean value = FALSE;
    return check(reader, reader->type == T_BOOL && thrift_protocol_read_bool(reader->protocol, &value, NULL) >= 0) &&
           value;
}

static Bytes take(CompactReader *reader, uint64_t size)
{
    Bytes *rest = reader->rest;
    if (!check(reader, size <= rest->size))
        return bytes_of("");
    *rest = (Bytes){rest->data + size, rest->size - size};
    return (Bytes){rest->data - size, size};
}

/* The library would allocate whatever length the input claims. A length is a plain varint, so undo the zigzag. */
Bytes compact_bytes(CompactReader *reader)
{
    gint64 zigzag = 0;
    check(reader, reader->type == T_STRING && thrift_protocol_read_i64(reader->protocol, &zigzag, NULL) >= 0);
    return take(reader, (uint64_t)zigzag << 1 ^ (zigzag < 0 ? UINT64_MAX : 0));
}

static size_t list_begin(CompactReader *reader)
{
    guint32 count = 0;
    bool fine = (reader->type == T_LIST || reader->type == T_SET) &&
                thrift_protocol_read_list_begin(reader->protocol, &reader->type, &count, NULL) >= 0;
    return check(reader, fine && count <= reader->rest->size) ? count : 0;
}

size_t compact_list_of_structs(CompactReader *reader)
{
    size_t count = list_begin(reader);
    return check(reader, reader->type == T_STRUCT) ? count : 0;
}

static void skip_value(CompactReader *reader, int lists)
{
    switch (reader->type) {
    case T_BOOL:
        compact_bool(reader);
        break;
    case T_DOUBLE:
        take(reader, sizeof(double));
        break;
    case T_STRING:
        compact_bytes(reader);
        break;
    case T_STRUCT:
        for (bool entered = compact_enter(reader); entered && compact_next_field(reader);)
            compact_skip(reader);
        break;
    case T_LIST:
    case T_SET: {
        size_t count = check(reader, lists < MAX_DEPTH) ? list_begin(reader) : 0;
        for (ThriftType item = reader->type; count-- && !reader->failed;) {
            reader->type = item;
            skip_value(reader, lists + 1);
        }
        break;
    }
    default: /* fails on a map, of which Parquet has none */
        compact_integer(reader);
    }
}

void compact_skip(CompactReader *reader)
{
    skip_value(reader, 0);
}

bool compact_find_field(CompactReader *reader, int id)
{
    bool found = compact_enter(reader);
    while (found && (found = compact_next_field(reader)) && reader->id != id)
        compact_skip(reader);
    return found;
}
