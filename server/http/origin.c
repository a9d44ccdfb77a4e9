/* Tells a request that a foreign web page made from one that the user's own tools made. */
#include "server/http/origin.h"

#include "server/http/caller.h"

#include <glib.h>

/* A page can point a name of its own at 127.0.0.1, and would then count as the same origin. It cannot do so with an
 * address, or with `localhost`. */
static bool host_is_trusted(Arena *arena, const char *header)
{
    bool bracketed = *header == '[';
    const char *start = header + bracketed;
    const char *host = arena_strndup(arena, start, strcspn(start, bracketed ? "]" : ":"));
    return text_equal_nocase(host, "localhost") || g_hostname_is_ip_address(host);
}

static bool origin_is_host(const char *origin, const char *host)
{
    const char *separator = strstr(origin, "://");
    return separator && text_equal_nocase(separator + strlen("://"), host);
}

bool http_check_origin(const HttpExchange *exchange, Error *error)
{
    const char *host = http_header(exchange, "Host"), *origin = http_header(exchange, "Origin");
    const char *site = http_header(exchange, "Sec-Fetch-Site");
    /* Such a page has no key, and the browser sends none for it: skep sets no cookie and makes no challenge. */
    bool needs_key = http_needs_key(exchange);
    if (host && !needs_key && !host_is_trusted(exchange->arena, host))
        return fail(error, ERROR_REFUSED,
                    "Host '%s' is refused, since a web page could have sent it. Use localhost or an IP address, or "
                    "make an access key",
                    host);
    /* Behind a proxy that changes Host, only the browser knows that the page is skep's own. */
    if (origin && !origin_is_host(origin, host) && !(needs_key && text_equal(site, "same-origin")))
        return fail(error, ERROR_REFUSED, "Origin '%s' is refused: web pages of other sites may not call skep", origin);
    /* Images and scripts are fetched without an Origin. Following a link shows the page nothing. */
    bool is_link =
        text_equal(exchange->method, "GET") && text_equal(http_header(exchange, "Sec-Fetch-Dest"), "document");
    if (site && !text_equal(site, "same-origin") && !text_equal(site, "none") && !is_link)
        return fail(error, ERROR_REFUSED, "Sec-Fetch-Site '%s' is refused: web pages of other sites may not call skep",
                    site);
    return true;
}
