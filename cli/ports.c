/* Reads the options for TLS and the allow-list, and binds and serves the ports. */
#include "cli/ports.h"

#include "base/log.h"
#include "catalog/access_keys.h"

enum { OWNERS_CONNECTIONS = 16 };

static bool read_allow_list(Invocation *invocation, Networks *allowed)
{
    Strings values = option_values(invocation, "thrift-allow");
    EACH (value, values) {
        g_auto(GStrv) ranges = g_strsplit(*value, ",", -1);
        for (char **range = ranges; *range; range++)
            if (!network_parse(g_strstrip(*range), list_add(invocation->arena, allowed), invocation->error)) {
                error_prefix(invocation->error, "--thrift-allow: ");
                return false;
            }
    }
    return true;
}

static bool read_tls(Invocation *invocation, Ports *ports)
{
    Error *error = invocation->error;
    const char *certificate = option_value(invocation, "tls-cert"), *key = option_value(invocation, "tls-key"),
               *authorities = option_value(invocation, "thrift-client-ca"),
               *only = option_value(invocation, "tls-only");
    if (!certificate && !key && !authorities && !only)
        return true;
    if (!certificate || !key)
        return fail(error, ERROR_INVALID_ARGUMENT, "TLS needs both --tls-cert and --tls-key");
    if (only && !text_equal(only, "thrift") && !text_equal(only, "http"))
        return fail(error, ERROR_INVALID_ARGUMENT, "--tls-only takes thrift or http, not '%s'", only);
    ports->thrift.tls = text_equal(only, "http") ? NULL : &ports->tls;
    ports->http.tls = text_equal(only, "thrift") ? NULL : &ports->tls;
    if (authorities && !ports->thrift.tls)
        return fail(error, ERROR_INVALID_ARGUMENT, "--thrift-client-ca needs TLS on Thrift: leave out --tls-only http");
    ports->renewal = (TlsRenewal){&ports->tls, certificate, key, .client_authorities = authorities};
    return tls_renewal_begin(&ports->renewal, error);
}

static bool open_for_runs(const Invocation *invocation, Ports *ports)
{
    bool runs_spark = option_is_set(invocation, "spark-submit");
    bool for_thrift = runs_spark && (ports->thrift.tls || ports->thrift.allowed.count),
         for_http = runs_spark && ports->http.tls;
    ports->runs_thrift = for_thrift ? &ports->inner_thrift : &ports->thrift;
    ports->runs_http = for_http ? &ports->inner_http : &ports->http;
    if ((for_thrift && !net_listen("127.0.0.1:0", "--spark-submit", NULL, &ports->inner_thrift, invocation->error)) ||
        (for_http && !net_listen("127.0.0.1:0", "--spark-submit", NULL, &ports->inner_http, invocation->error)))
        return false;
    ports->inner_thrift.only_own_user = true;
    ports->inner_http.is_exposed = true;
    return true;
}

static bool read_limits(Invocation *invocation, Ports *ports)
{
    PortLimits *limits = &ports->thrift.limits;
    bool ok = option_number(invocation, "max-connections", 1, 1 << 20, &limits->connections) &&
              option_number(invocation, "idle-timeout", 1, INT32_MAX, &limits->idle_seconds) &&
              option_number(invocation, "stall-timeout", 1, 86400, &limits->stall_seconds) &&
              option_number(invocation, "transfer-memory", 1, 1 << 20, &limits->megabytes);
    ports->http.limits = ports->inner_thrift.limits = ports->inner_http.limits = *limits;
    return ok;
}

bool ports_open(Invocation *invocation, Catalog *catalog, Ports *ports)
{
    if (!read_allow_list(invocation, &ports->thrift.allowed) || !read_tls(invocation, ports) ||
        !read_limits(invocation, ports))
        return false;
    bool has_keys = access_keys_exist(catalog),
         guards_thrift = ports->thrift.allowed.count || ports->tls.checks_clients;
    const char *for_thrift = "a list of the addresses that may connect (--thrift-allow 10.1.0.0/16), or client "
                             "certificates (--thrift-client-ca FILE, with --tls-cert and --tls-key)";
    const char *for_http =
        text_concat(invocation->arena, "an access key. Make one with `skep key create NAME --role admin --data ",
                    catalog_data_folder(catalog), "`");
    if (!net_listen(option_value(invocation, "thrift"), "--thrift", guards_thrift ? NULL : for_thrift, &ports->thrift,
                    invocation->error) ||
        !net_listen(option_value(invocation, "http"), "--http", has_keys ? NULL : for_http, &ports->http,
                    invocation->error))
        return false;
    ports->http.thrift_address = ports->thrift.address;
    if (ports->http.is_exposed && !ports->http.tls)
        log_warning("HTTP on %s is not encrypted, so the network can read replies, and secrets sent as Basic or "
                    "Bearer. Set --tls-cert and --tls-key, unless a proxy does TLS",
                    ports->http.address);
    if (has_keys && !guards_thrift)
        log_warning("Thrift on %s takes no keys, so any user of this machine can change the catalog. "
                    "--thrift-client-ca prevents that",
                    ports->thrift.address);
    return open_for_runs(invocation, ports);
}

/* Without it the server is still of use, and a disk that is full must not keep it from starting. */
static void serve_owner(Ports *ports, Catalog *catalog)
{
    Error error = {0};
    Listener listener;
    bool listens = net_listen_for_owner(catalog_data_folder(catalog), &listener, &error);
    listener.limits.connections = OWNERS_CONNECTIONS;
    if (!listens || !http_start(catalog, &listener, &ports->owners_server, &error))
        log_warning("%s. `skep key --data` will work only while the server is stopped", error.message);
}

bool ports_serve(Ports *ports, Catalog *catalog, Error *error)
{
    serve_owner(ports, catalog);
    ports->thrift_server = thrift_start(catalog, &ports->thrift);
    if (ports->runs_thrift != &ports->thrift)
        ports->inner_thrift_server = thrift_start(catalog, ports->runs_thrift);
    return (ports->runs_http == &ports->http ||
            http_start(catalog, ports->runs_http, &ports->inner_http_server, error)) &&
           http_start(catalog, &ports->http, &ports->http_server, error);
}

void ports_close(Ports *ports, Catalog *catalog)
{
    catalog_end_waits(catalog);
    HttpServer *http[] = {ports->http_server, ports->inner_http_server, ports->owners_server};
    for (size_t i = 0; i < G_N_ELEMENTS(http); i++)
        if (http[i])
            http_stop(http[i]);
    net_remove_owners_socket(catalog_data_folder(catalog));
    if (ports->thrift_server)
        thrift_stop(ports->thrift_server);
    if (ports->inner_thrift_server)
        thrift_stop(ports->inner_thrift_server);
    tls_renewal_end(&ports->renewal);
}
