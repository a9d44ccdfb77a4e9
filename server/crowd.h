/* The connections of one port, and what they hold between them.
 *
 * Only bytes that have really arrived, or that wait to be sent, count: announcing a huge message costs nothing. When
 * there is no room for another connection or for more bytes, whoever has kept the server waiting longest is cut off. If
 * nobody has been slow, the newcomer is refused. */
#pragma once

#include "base/error.h"
#include "base/log.h"
#include "server/net.h"

#include <glib.h>
#include <stdatomic.h>

enum {
    SPARE_CONNECTIONS = 64,      /* past the limit, so many are let in for a moment, to be told why they are refused */
    UNCOUNTED_BYTES = 128 << 10, /* of each connection's request and reply, so that small calls are never refused */
    SPOOL_PER_MEMORY = 4,
};

#define REPLY_DROPPED "the call was carried out, but its reply is dropped: "

typedef enum { IN_MEMORY, ON_DISK } Medium;

typedef struct {
    const char *name;
    PortLimits limits; /* with the defaults filled in */
    GMutex lock;
    GQueue guests;
    size_t held[2]; /* by Medium */
    LogThrottle complaints;
    atomic_int size;
    atomic_int streams; /* replies that are being sent from an open snapshot */
} Crowd;

/* One connection. Only its own thread calls the functions that take it, until crowd_leave. */
typedef struct Guest {
    Crowd *crowd;
    GList link; /* `data` is NULL unless it is in the crowd */
    int socket;
    size_t held[2];
    _Atomic int64_t waiting_since; /* for its client; or else one of two marks */
} Guest;

void crowd_init(Crowd *crowd, const char *name, PortLimits limits);

/* Fills `guest`, which is then waiting. False if the port is full; crowd_explain_full then says so. */
MUST_CHECK bool crowd_enter(Crowd *crowd, Guest *guest, int socket);
void crowd_explain_full(Crowd *crowd, Error *error);
/* Before the socket is closed. */
void crowd_leave(Guest *guest);

/* From now on the server waits for this client, which may be cut off for it. */
void guest_wait(Guest *guest);
/* The wait is over. False if it has been cut off. */
MUST_CHECK bool guest_work(Guest *guest);

/* Sets how much it holds in all. Fails with ERROR_IO, since a retry may pass. */
MUST_CHECK bool guest_hold(Guest *guest, Medium medium, size_t bytes, Error *error);
void guest_let_go(Guest *guest, Medium medium);
/* The same for a finished reply, with a message that owns up to the call having run. */
MUST_CHECK bool guest_hold_reply(Guest *guest, size_t bytes, Error *error);

/* Closing a socket with unread input resets it, and a client that is still sending would never see why it was refused.
 * This reads and drops what comes, for no longer than a stall may last. */
void guest_linger(Guest *guest);
