/* A whole server inside a fuzz target: both ports, on Unix sockets, before a real catalog in a temporary folder.
 *
 * Every input meets the same catalog, since one that changed it is followed by a fresh copy. It has the database `d`,
 * with the external table `t` and the managed tables `m` and `u`, and one object named `x` of each other kind.
 *
 * No input can start a child, because the targets are linked with child_run replaced. While fuzzing, the kernel also
 * refuses the process every network socket, and every write outside build/fuzz. */
#pragma once

#include "base/buffer.h"

typedef enum { PORT_THRIFT, PORT_HTTP } Port;

/* Sends the bytes on a new connection, and returns all that comes back. That holds until the next call. */
Bytes stage_send(Port port, Bytes request);

/* Sends "METHOD PATH", any headers, an empty line and a body, adding the rest of HTTP. Aborts if the reply blames the
 * server, or claims to be JSON and is not. Returns its status, or 0. */
int stage_request(Bytes request);

/* Ends an input. If that changed the catalog, both protocols must still be able to read all of it. */
void stage_finish(void);

/* Aborts, showing the bytes, unless `holds`. */
void stage_require(bool holds, const char *what, Bytes evidence);
