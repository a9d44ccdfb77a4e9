/* The Hive metastore's Thrift interface: the binary protocol, plain or framed on its own port, or carried by HTTP. */
#pragma once

#include "catalog/catalog.h"
#include "server/crowd.h"

enum {
    THRIFT_LARGEST_REQUEST = 100 << 20,
    THRIFT_LARGEST_WHOLE_REPLY = 256 << 20, /* a plain connection streams partitions, without limit */
};

typedef struct ThriftServer ThriftServer;

/* Takes over the listener's socket. */
ThriftServer *thrift_start(Catalog *catalog, const Listener *listener);
/* Finishes the calls in flight, and closes every connection. */
void thrift_stop(ThriftServer *server);

/* Answers one whole message, as in an HTTP body. Fails, having changed nothing, if it is not one. `guest` and `user`
 * may be NULL. */
MUST_CHECK bool thrift_answer(Catalog *catalog, Guest *guest, const char *user, Bytes request, Buffer *reply,
                              Error *error);
/* Whether that message can change nothing. Sets `name` to its call's. */
bool thrift_only_reads(Arena *arena, Bytes request, const char **name);
