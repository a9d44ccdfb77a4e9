/* Thrift C GLib's compact protocol over bytes in memory, with the bounds on depth and size that it lacks.
 * After a failure every read gives zero, and `failed` stays set. */
#pragma once

#include "base/buffer.h"

#include <stdint.h>
#include <thrift/c_glib/protocol/thrift_protocol.h>

typedef struct {
    ThriftProtocol *protocol;
    Bytes *rest;
    int depth;
    bool failed;
    ThriftType type; /* of the field that compact_next_field found */
    int id;
} CompactReader;

void compact_open(CompactReader *reader, Bytes bytes);
void compact_close(CompactReader *reader);

/* Enters the current field if it is a struct, and skips it if not. Then call compact_next_field until it is false,
 * reading or skipping each field. A new reader stands at a struct. */
bool compact_enter(CompactReader *reader);
bool compact_next_field(CompactReader *reader);
void compact_skip(CompactReader *reader);
/* Enters the struct, and skips to the field of that id. False if there is none. */
bool compact_find_field(CompactReader *reader, int id);

/* Each fails if the current field is of another type. */
int64_t compact_integer(CompactReader *reader);
bool compact_bool(CompactReader *reader);
Bytes compact_bytes(CompactReader *reader);
/* The number of items. Set `type` back to T_STRUCT before entering each. */
size_t compact_list_of_structs(CompactReader *reader);
