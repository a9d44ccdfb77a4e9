/* Admits Thrift clients, and carries their bytes. All of it runs on the connection's own thread. */
#include "server/thrift/transport.h"

#include "server/tls_renewal.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <gnutls/gnutls.h>
#include <gnutls/x509.h>

/* A refused client only sees its connection close, so the log must say why. A stranger must not fill it. */
static bool refuse(LogThrottle *throttle, const struct sockaddr_storage *address, socklen_t size, const char *reason)
{
    char text[ADDRESS_SIZE];
    if (log_admits(throttle) && net_describe((const struct sockaddr *)address, size, text))
        log_warning("refused a Thrift connection from %s: %s", text, reason);
    return false;
}

static int shake_hands(Transport *transport, const Tls *tls)
{
    int status = gnutls_init(&transport->session, GNUTLS_SERVER | GNUTLS_NO_SIGNAL);
    if (status < 0) {
        transport->session = NULL;
        return status;
    }
    gnutls_session_t session = transport->session;
    if ((status = gnutls_priority_set(session, tls->priorities)) < 0 ||
        (status = gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, tls_credentials(tls))) < 0)
        return status;
    if (tls->checks_clients) {
        static gnutls_typed_vdata_st purpose = {.type = GNUTLS_DT_KEY_PURPOSE_OID,
                                                .data = (unsigned char *)GNUTLS_KP_TLS_WWW_CLIENT};
        gnutls_certificate_server_set_request(session, GNUTLS_CERT_REQUIRE);
        gnutls_session_set_verify_cert2(session, &purpose, 1, 0);
    }
    gnutls_transport_set_int(session, transport->socket);
    gnutls_handshake_set_timeout(session, HANDSHAKE_SECONDS * 1000);
    int64_t deadline = g_get_monotonic_time() + HANDSHAKE_SECONDS * G_TIME_SPAN_SECOND;
    while ((status = gnutls_handshake(session)) < 0 && !gnutls_error_is_fatal(status))
        if (g_get_monotonic_time() > deadline)
            return GNUTLS_E_TIMEDOUT;
    return status;
}

static const char *handshake_problem(gnutls_session_t session, int status)
{
    switch (status) {
    case GNUTLS_E_NO_CERTIFICATE_FOUND:
    case GNUTLS_E_CERTIFICATE_REQUIRED:
        return "it showed no certificate, and --thrift-client-ca asks for one";
    case GNUTLS_E_CERTIFICATE_VERIFICATION_ERROR: {
        unsigned faults = gnutls_session_get_verify_cert_status(session);
        if (faults & (GNUTLS_CERT_EXPIRED | GNUTLS_CERT_NOT_ACTIVATED))
            return "its certificate has expired, or is not valid yet";
        return faults & GNUTLS_CERT_PURPOSE_MISMATCH ? "its certificate is not meant for a client"
                                                     : "its certificate is not signed by --thrift-client-ca";
    }
    case GNUTLS_E_UNEXPECTED_PACKET:
    case GNUTLS_E_UNEXPECTED_PACKET_LENGTH:
    case GNUTLS_E_UNSUPPORTED_VERSION_PACKET:
        return "it does not speak TLS 1.2 or 1.3. Turn on the client's SSL setting";
    case GNUTLS_E_FATAL_ALERT_RECEIVED:
    case GNUTLS_E_DECRYPTION_FAILED: /* OpenSSL sends that alert in the clear */
        return "it broke off the handshake. Does it trust --tls-cert, and does that name this host?";
    case GNUTLS_E_TIMEDOUT:
        return "its handshake stalled";
    default:
        return gnutls_strerror(status);
    }
}

bool transport_admit(Transport *transport, const Listener *listener, LogThrottle *throttle)
{
    if (!listener->tls && listener->allowed.count == 0 && !listener->only_own_user)
        return true;
    struct sockaddr_storage address = {0};
    socklen_t size = sizeof address;
    if (getpeername(transport->socket, (struct sockaddr *)&address, &size) != 0)
        return false;
    if (listener->allowed.count > 0 && !networks_contain(listener->allowed, (struct sockaddr *)&address))
        return refuse(throttle, &address, size, "--thrift-allow does not list it");
    if (listener->only_own_user && !net_peer_is_own_user(transport->socket))
        return refuse(throttle, &address, size, "that port is for skep's own Spark jobs");
    int status = listener->tls ? shake_hands(transport, listener->tls) : 0;
    if (status >= 0)
        return true;
    /* A load balancer's probe connects and leaves. */
    if (status != GNUTLS_E_PREMATURE_TERMINATION && status != GNUTLS_E_PULL_ERROR)
        refuse(throttle, &address, size, handshake_problem(transport->session, status));
    if (transport->session) {
        gnutls_alert_send_appropriate(transport->session, status);
        gnutls_deinit(g_steal_pointer(&transport->session));
    }
    return false;
}

/* GnuTLS also says "again" after a message of its own, such as a change of keys. Only errno tells of a timeout. */
static bool is_worth_repeating(ssize_t status)
{
    return status == GNUTLS_E_INTERRUPTED || (status == GNUTLS_E_AGAIN && errno != EAGAIN);
}

static ssize_t as_system_result(ssize_t status)
{
    if (status < 0)
        errno = status == GNUTLS_E_AGAIN ? EAGAIN : EPROTO;
    return MAX(status, -1);
}

ssize_t transport_receive(Transport *transport, void *data, size_t size)
{
    if (!transport->session)
        return TEMP_FAILURE_RETRY(recv(transport->socket, data, size, 0));
    ssize_t status;
    do {
        errno = 0;
        status = gnutls_record_recv(transport->session, data, size);
    } while (is_worth_repeating(status));
    return status == GNUTLS_E_PREMATURE_TERMINATION ? 0 : as_system_result(status);
}

ssize_t transport_send(Transport *transport, Bytes bytes)
{
    if (!transport->session)
        return TEMP_FAILURE_RETRY(send(transport->socket, bytes.data, bytes.size, MSG_NOSIGNAL));
    ssize_t status;
    do {
        errno = 0;
        status = gnutls_record_send(transport->session, bytes.data, bytes.size);
    } while (is_worth_repeating(status));
    return as_system_result(status);
}

void transport_release(Transport *transport)
{
    if (!transport->session)
        return;
    /* The farewell must not wait for a client that has stopped reading. */
    fcntl(transport->socket, F_SETFL, O_NONBLOCK);
    gnutls_bye(transport->session, GNUTLS_SHUT_WR);
    gnutls_deinit(g_steal_pointer(&transport->session));
}
