/* One Thrift connection's bytes, plain or through TLS. Its socket blocks, and its timeouts hold either way. */
#pragma once

#include "base/buffer.h"
#include "base/log.h"
#include "server/net.h"

#include <sys/types.h>

enum { HANDSHAKE_SECONDS = 10 };

/* Set `socket` and zero the rest. With TLS, bytes may be waiting here when the socket has none, so do not poll it. */
typedef struct Transport {
    int socket;
    struct gnutls_session_int *session; /* NULL on a plain port */
} Transport;

/* Checks the client's address, shakes hands and checks its certificate, as far as the listener asks for each. */
MUST_CHECK bool transport_admit(Transport *transport, const Listener *listener, LogThrottle *throttle);
/* As recv: 0 at the end, and -1 with errno, which is EAGAIN after a timeout. */
ssize_t transport_receive(Transport *transport, void *data, size_t size);
/* As send. After EAGAIN, the next call must start with the same bytes. */
ssize_t transport_send(Transport *transport, Bytes bytes);
/* Leaves the socket open. */
void transport_release(Transport *transport);
