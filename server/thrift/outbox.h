/* Sends a connection's replies.
 *
 * A long list goes out in pieces while its snapshot is open, at the client's pace. A snapshot keeps the state file's
 * log from starting over, and holds a cache, so when the catalog wants it back or too many are open, the rest of the
 * list is written to a nameless file at the disk's pace instead, and sent from there. */
#pragma once

#include "catalog/catalog.h"
#include "server/crowd.h"
#include "server/thrift/transport.h"

#include <stdio.h>

/* The socket's timeout for sending: how often a blocked reply looks up. */
enum { OUTBOX_LOOK_MILLISECONDS = 100 };

/* Set the first two members, and zero the rest. */
typedef struct Outbox {
    Transport *transport;
    Guest *guest;
    bool is_streaming, is_one_too_many;
    FILE *spool;
    size_t spooled;
} Outbox;

/* A piece of a reply, from inside READING or not. After a failure the connection must be closed. */
MUST_CHECK bool outbox_put(Outbox *outbox, Context *context, Bytes piece);
/* The rest of a reply, or all of it. Returns once it is sent. */
MUST_CHECK bool outbox_finish(Outbox *outbox, Bytes rest);
/* Forgets a reply that will not be finished. */
void outbox_abandon(Outbox *outbox);
