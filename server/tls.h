/* The server's certificate, and the authorities whose certificates Thrift clients must show. */
#pragma once

#include "base/error.h"

/* TLS 1.2 and 1.3, with forward secrecy and authenticated encryption only. */
#define TLS_PRIORITIES                                                                                \
    "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2:-RSA:-DHE-RSA:-CIPHER-ALL:+AES-128-GCM:+AES-256-GCM:" \
    "+CHACHA20-POLY1305:%SERVER_PRECEDENCE"

typedef struct {
    char *certificate, *key; /* in PEM */
    bool checks_clients;
    struct gnutls_certificate_credentials_st *credentials;
    struct gnutls_priority_st *priorities;
} Tls;

/* Takes the names of PEM files. `client_authorities` may be NULL. Release `tls`, which was zeroed, even on failure. */
MUST_CHECK bool tls_load(Tls *tls, const char *certificate, const char *key, const char *client_authorities,
                         Error *error);
void tls_release(Tls *tls);
