/* Ranges of IPv4 and IPv6 addresses, for an allow-list. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <netinet/in.h>

/* An IPv4 range is kept as ::ffff:a.b.c.d, which is also how a socket bound to [::] sees its IPv4 clients. */
typedef struct {
    struct in6_addr address;
    unsigned bits;
} Network;

typedef LIST(Network) Networks;

/* Takes one address, or ADDRESS/BITS. */
MUST_CHECK bool network_parse(const char *text, Network *network, Error *error);
/* No IPv6 range holds an IPv4 address, not even ::/0. */
bool networks_contain(Networks networks, const struct sockaddr *address);
