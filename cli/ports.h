/* The ports of `skep serve`, with the guards that its options ask for. */
#pragma once

#include "cli/command.h"
#include "server/http/http.h"
#include "server/thrift/thrift.h"
#include "server/tls_renewal.h"

typedef struct {
    Listener thrift, http;
    /* Where skep's own Spark jobs connect. They have no certificate and trust none, so beside a port that would shut
     * them out there is a plain one on loopback: for Thrift it admits only skep's own user, and for HTTP only keys. */
    const Listener *runs_thrift, *runs_http;

    Tls tls;
    TlsRenewal renewal;
    Listener inner_thrift, inner_http;
    ThriftServer *thrift_server, *inner_thrift_server;
    HttpServer *http_server, *inner_http_server, *owners_server;
} Ports;

/* Refuses to open an unguarded port beyond loopback. `ports` is zeroed, and must not move. */
MUST_CHECK bool ports_open(Invocation *invocation, Catalog *catalog, Ports *ports);
MUST_CHECK bool ports_serve(Ports *ports, Catalog *catalog, Error *error);
/* Finishes the calls in flight. It may follow either of those, even one that failed. */
void ports_close(Ports *ports, Catalog *catalog);
