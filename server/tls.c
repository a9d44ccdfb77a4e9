/* Reads certificates and keys, so that a mistake in them stops the start rather than the first client. */
#include "server/tls.h"

#include "base/log.h"

#include <glib.h>
#include <gnutls/gnutls.h>
#include <gnutls/x509.h>
#include <string.h>

enum { WARNING_DAYS = 14 };

static gnutls_datum_t datum_of(char *text)
{
    return (gnutls_datum_t){(unsigned char *)text, (unsigned)strlen(text)};
}

static bool read_pem(const char *path, const char *option, const char *holding, char **text, Error *error)
{
    g_autoptr(GError) problem = NULL;
    if (!g_file_get_contents(path, text, NULL, &problem))
        return fail(error, ERROR_INVALID_ARGUMENT, "%s: %s", option, problem->message);
    g_autofree char *mark = g_strconcat(holding, "-----", NULL);
    return strstr(*text, mark) ||
           fail(error, ERROR_INVALID_ARGUMENT, "%s: '%s' holds no %s in PEM form", option, path, holding);
}

static void warn_of_expiry(const Tls *tls, const char *path)
{
    gnutls_x509_crt_t certificate;
    gnutls_datum_t text = datum_of(tls->certificate);
    if (gnutls_x509_crt_init(&certificate) < 0)
        return;
    if (gnutls_x509_crt_import(certificate, &text, GNUTLS_X509_FMT_PEM) >= 0) {
        time_t left = gnutls_x509_crt_get_expiration_time(certificate) - time(NULL);
        if (left < (time_t)WARNING_DAYS * 24 * 3600)
            log_warning("--tls-cert: '%s' %s", path, left < 0 ? "has expired" : "expires within two weeks");
    }
    gnutls_x509_crt_deinit(certificate);
}

static bool trust(Tls *tls, const char *path, Error *error)
{
    g_autofree char *text = NULL;
    if (!read_pem(path, "--thrift-client-ca", "CERTIFICATE", &text, error))
        return false;
    gnutls_datum_t authorities = datum_of(text);
    tls->checks_clients = true;
    return gnutls_certificate_set_x509_trust_mem(tls->credentials, &authorities, GNUTLS_X509_FMT_PEM) > 0 ||
           fail(error, ERROR_INVALID_ARGUMENT, "--thrift-client-ca: the certificates in '%s' cannot be read", path);
}

bool tls_load(Tls *tls, const char *certificate, const char *key, const char *client_authorities, Error *error)
{
    if (!read_pem(certificate, "--tls-cert", "CERTIFICATE", &tls->certificate, error) ||
        !read_pem(key, "--tls-key", "PRIVATE KEY", &tls->key, error))
        return false;
    if (strstr(tls->key, "ENCRYPTED"))
        return fail(error, ERROR_INVALID_ARGUMENT,
                    "--tls-key: '%s' has a passphrase. Take it off with `openssl pkey`, and keep the file private",
                    key);
    if (gnutls_certificate_allocate_credentials(&tls->credentials) < 0 ||
        gnutls_priority_init(&tls->priorities, TLS_PRIORITIES, NULL) < 0)
        return fail(error, ERROR_INTERNAL, "GnuTLS cannot start");
    gnutls_datum_t chain = datum_of(tls->certificate), secret = datum_of(tls->key);
    int status = gnutls_certificate_set_x509_key_mem(tls->credentials, &chain, &secret, GNUTLS_X509_FMT_PEM);
    if (status < 0)
        return fail(error, ERROR_INVALID_ARGUMENT, "cannot use --tls-cert '%s' with --tls-key '%s': %s", certificate,
                    key, gnutls_strerror(status));
    warn_of_expiry(tls, certificate);
    return !client_authorities || trust(tls, client_authorities, error);
}

void tls_release(Tls *tls)
{
    if (tls->credentials)
        gnutls_certificate_free_credentials(tls->credentials);
    if (tls->priorities)
        gnutls_priority_deinit(tls->priorities);
    g_free(tls->certificate);
    g_free(tls->key);
}
