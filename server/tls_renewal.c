/* Watches the PEM files by their contents, since tools renew them in place, by a rename or through a link. */
#include "server/tls_renewal.h"

#include "base/log.h"

static bool files_have_changed(TlsRenewal *renewal)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    for (const char **path = (const char *[]){renewal->certificate, renewal->key, renewal->client_authorities, NULL};
         *path; path++) {
        g_autofree char *text = NULL;
        /* A pipe gives its text only once. */
        if (g_file_test(*path, G_FILE_TEST_IS_REGULAR) && g_file_get_contents(*path, &text, NULL, NULL))
            g_checksum_update(sum, (const guchar *)text, -1);
    }
    g_autofree char *before = renewal->digest;
    renewal->digest = g_strdup(g_checksum_get_string(sum));
    return g_strcmp0(before, renewal->digest) != 0;
}

bool tls_renewal_begin(TlsRenewal *renewal, Error *error)
{
    files_have_changed(renewal);
    return tls_load(renewal->tls, renewal->certificate, renewal->key, renewal->client_authorities, error);
}

static void free_tls(void *tls)
{
    tls_release(tls);
    g_free(tls);
}

void tls_renew(TlsRenewal *renewal)
{
    if (!renewal->tls || !files_have_changed(renewal))
        return;
    Error error = {0};
    Tls *other = g_new0(Tls, 1);
    if (!tls_load(other, renewal->certificate, renewal->key, renewal->client_authorities, &error)) {
        log_warning("TLS goes on with the files as they were: %s", error.message);
        free_tls(other);
        return;
    }
    other->credentials = g_atomic_pointer_exchange(&renewal->tls->credentials, other->credentials);
    renewal->former = g_slist_prepend(renewal->former, other);
    log_info("TLS has taken up its renewed files");
}

struct gnutls_certificate_credentials_st *tls_credentials(const Tls *tls)
{
    return g_atomic_pointer_get(&((Tls *)tls)->credentials);
}

void tls_renewal_end(TlsRenewal *renewal)
{
    g_slist_free_full(renewal->former, free_tls);
    g_free(renewal->digest);
    if (renewal->tls)
        tls_release(renewal->tls);
}
