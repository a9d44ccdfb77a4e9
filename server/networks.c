/* Parses CIDR notation, and matches addresses against it. */
#include "server/networks.h"

#include <arpa/inet.h>
#include <glib.h>
#include <string.h>

enum { ADDRESS_BITS = 128, IPV4_BITS = 32 };

static struct in6_addr mapped(struct in_addr address)
{
    struct in6_addr result = {.s6_addr = {[10] = 0xff, 0xff}};
    memcpy(result.s6_addr + 12, &address, sizeof address);
    return result;
}

static struct in6_addr first_bits(struct in6_addr address, unsigned bits)
{
    for (unsigned byte = bits / 8; byte < sizeof address; byte++)
        address.s6_addr[byte] &= byte == bits / 8 ? (uint8_t)(0xff00 >> bits % 8) : 0;
    return address;
}

static bool network_contains(const Network *network, struct in6_addr address)
{
    struct in6_addr start = first_bits(address, network->bits);
    return IN6_IS_ADDR_V4MAPPED(&address) == IN6_IS_ADDR_V4MAPPED(&network->address) &&
           memcmp(start.s6_addr, network->address.s6_addr, sizeof start) == 0;
}

bool network_parse(const char *text, Network *network, Error *error)
{
    const char *slash = strchr(text, '/');
    g_autofree char *host = g_strndup(text, strcspn(text, "/"));
    struct in_addr short_address;
    bool is_ipv4 = inet_pton(AF_INET, host, &short_address) == 1;
    guint64 most = is_ipv4 ? IPV4_BITS : ADDRESS_BITS, bits = most;
    if (is_ipv4)
        network->address = mapped(short_address);
    if ((!is_ipv4 && inet_pton(AF_INET6, host, &network->address) != 1) ||
        (slash && !g_ascii_string_to_unsigned(slash + 1, 10, 0, most, &bits, NULL)))
        return fail(error, ERROR_INVALID_ARGUMENT,
                    "'%s' is not an address or a range, such as 10.1.2.3, 10.1.0.0/16 or fd00::/8", text);
    network->bits = (unsigned)(bits + ADDRESS_BITS - most);
    /* 10.1.2.3/8 may be a slip for /28, and would let in sixteen million. */
    return network_contains(network, network->address) ||
           fail(error, ERROR_INVALID_ARGUMENT, "'%s' is not the first address of its range: check both parts", text);
}

bool networks_contain(Networks networks, const struct sockaddr *address)
{
    struct in6_addr wide = address->sa_family == AF_INET6 ? ((const struct sockaddr_in6 *)address)->sin6_addr
                                                          : mapped(((const struct sockaddr_in *)address)->sin_addr);
    EACH (network, networks)
        if (network_contains(network, wide))
            return true;
    return false;
}
