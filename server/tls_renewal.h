/* Takes up a renewed certificate, key or list of authorities while the ports serve. */
#pragma once

#include "server/tls.h"

#include <glib.h>

typedef struct {
    Tls *tls;                                           /* NULL without TLS */
    const char *certificate, *key, *client_authorities; /* files, as tls_load takes them */
    char *digest;                                       /* of what they last held */
    GSList *former;                                     /* of Tls, which open connections may be using */
} TlsRenewal;

/* tls_load, for the first time. */
MUST_CHECK bool tls_renewal_begin(TlsRenewal *renewal, Error *error);
/* If the files have changed and can be used, new connections get them. Otherwise it logs why not, once. */
void tls_renew(TlsRenewal *renewal);
/* For a new connection, from any thread. */
struct gnutls_certificate_credentials_st *tls_credentials(const Tls *tls);
/* Once all connections have ended. */
void tls_renewal_end(TlsRenewal *renewal);
