/* The threads that empty the outbox (catalog/runs/deliveries.h). */
#include "monitor/webhooks.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/metrics.h"
#include "base/version.h"
#include "catalog/routines.h"
#include "catalog/state/read_only.h"
#include "monitor/incident.h"

#include <curl/curl.h>
#include <glib.h>
#include <inttypes.h>

/* In milliseconds. */
enum {
    REST = 100, /* between looks at the outbox, however busy the catalog is */
    FIRST_PAUSE = 1000,
    LONGEST_PAUSE = 10 * 60 * 1000,
    LONGEST_POST = 15 * 1000,
    LONGEST_LIFE = 3 * 24 * 3600 * 1000,
};

typedef struct {
    Catalog *catalog;
    const char *url, *digest;
    const char *number; /* its place among the options, which is all that the log says of it */
    GThread *thread;
} Receiver;

struct Webhooks {
    Catalog *catalog;
    Arena arena;
    LIST(Receiver) receivers;
};

static size_t drop_reply(const char *data, size_t size, size_t count, void *unused)
{
    (void)data, (void)unused;
    return size * count;
}

static int is_stopping(void *catalog, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d)
{
    (void)a, (void)b, (void)c, (void)d;
    return !routine_rest(catalog, 0);
}

/* NULL if the receiver took it, and otherwise why not. libcurl's fuller messages would quote the URL. */
static const char *post(Arena *arena, const Receiver *receiver, const Delivery *delivery, int64_t *pause_asked)
{
    struct curl_slist *headers = curl_slist_append(NULL, "Content-Type: application/json");
    headers = curl_slist_append(headers, text_concat(arena, "X-Skep-Delivery: ", delivery->id));
    CURL *easy = curl_easy_init();
    curl_easy_setopt(easy, CURLOPT_URL, receiver->url);
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)LONGEST_POST);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "skep/" SKEP_VERSION);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(easy, CURLOPT_POSTFIELDS, delivery->body);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, drop_reply);
    curl_easy_setopt(easy, CURLOPT_XFERINFOFUNCTION, is_stopping);
    curl_easy_setopt(easy, CURLOPT_XFERINFODATA, receiver->catalog);
    curl_easy_setopt(easy, CURLOPT_NOPROGRESS, 0L);
    CURLcode result = curl_easy_perform(easy);
    long status = 0;
    curl_off_t seconds = 0;
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(easy, CURLINFO_RETRY_AFTER, &seconds);
    curl_easy_cleanup(easy);
    curl_slist_free_all(headers);
    *pause_asked = CLAMP(seconds, 0, LONGEST_PAUSE / 1000) * 1000;
    if (status / 100 == 2)
        return NULL;
    return status ? arena_printf(arena, "HTTP status %ld", status) : curl_easy_strerror(result);
}

static void log_attempt(Arena *arena, const char *level, const char *message, const Receiver *receiver,
                        const Delivery *delivery, const char *problem)
{
    log_fields(level, message, "webhook", receiver->number, "delivery", delivery->id, "run",
               text_of_number(arena, delivery->run), "attempts", text_of_number(arena, delivery->attempts), "error",
               problem);
}

/* A full disk is waited out, or the receiver would hear the same news again and again. */
static bool finish(Context *context, const Receiver *receiver, const Delivery *delivery)
{
    while (!delivery_remove(context, delivery)) {
        if (!routine_rest(receiver->catalog, FIRST_PAUSE))
            return false;
        error_clear(context->error);
    }
    return true;
}

static bool attempt(Context *context, const Receiver *receiver, Delivery *delivery)
{
    int64_t pause_asked;
    const char *problem = post(context->arena, receiver, delivery, &pause_asked);
    delivery->attempts++;
    if (problem && !routine_rest(receiver->catalog, 0))
        return true;
    if (!problem || now_milliseconds() - delivery->create_time > LONGEST_LIFE) {
        log_attempt(context->arena, problem ? "error" : "info", problem ? "webhook given up" : "webhook delivered",
                    receiver, delivery, problem);
        return finish(context, receiver, delivery);
    }
    if (delivery->attempts == 1)
        log_attempt(context->arena, "warning", "webhook failed, and will be retried", receiver, delivery, problem);
    delivery->due_time =
        now_milliseconds() + MIN((int64_t)FIRST_PAUSE << MIN(delivery->attempts - 1, 20), LONGEST_PAUSE);
    bool ok = delivery_update(context, delivery);
    /* The receiver's other deliveries wait too, though not for as long: it may dislike only this one. */
    routine_rest(receiver->catalog, MAX(pause_asked, FIRST_PAUSE));
    return ok;
}

static bool take_step(Context *context, const Receiver *receiver)
{
    uint64_t commits = catalog_commit_count(context->catalog);
    Delivery next;
    if (!delivery_next(context, receiver->digest, &next))
        return false;
    int64_t wait = next.run ? next.due_time - now_milliseconds() : LONGEST_PAUSE;
    if (wait <= 0)
        return next.body ? attempt(context, receiver, &next) : incident_describe(context, &next);
    if (routine_rest(receiver->catalog, REST))
        catalog_wait_for_commit(context->catalog, commits, g_get_monotonic_time() + (wait - REST) * 1000);
    return true;
}

static void *serve_receiver(void *data)
{
    const Receiver *receiver = data;
    for (int64_t pause = 0; routine_rest(receiver->catalog, pause);) {
        Arena arena = {0};
        Error error = {0};
        bool ok = take_step(&(Context){.catalog = receiver->catalog, .arena = &arena, .error = &error}, receiver);
        if (!ok)
            log_fields("error", "webhooks are held up", "webhook", receiver->number, "error", error.message);
        pause = ok ? 0 : CLAMP(2 * pause, FIRST_PAUSE, LONGEST_PAUSE / 10);
        arena_release(&arena);
    }
    return NULL;
}

bool webhooks_check(Strings urls, Error *error)
{
    EACH (url, urls) {
        CURLU *parsed = curl_url();
        CURLUcode problem = curl_url_set(parsed, CURLUPART_URL, *url, 0);
        curl_url_cleanup(parsed);
        const char *scheme = g_uri_peek_scheme(*url);
        if (problem || !(text_equal(scheme, "http") || text_equal(scheme, "https")))
            return fail(error, ERROR_INVALID_ARGUMENT, "--webhook number %td is not an http:// or https:// URL%s%s",
                        url - urls.items + 1, problem ? ": " : "", problem ? curl_url_strerror(problem) : "");
    }
    return true;
}

bool webhooks_start(Catalog *catalog, Strings urls, Webhooks **result, Error *error)
{
    Webhooks *webhooks = *result = g_new0(Webhooks, 1);
    webhooks->catalog = catalog;
    if (catalog_is_read_only(catalog))
        return true;
    Arena *arena = &webhooks->arena;
    Strings digests = {0};
    EACH (url, urls) {
        g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, *url, -1);
        if (strings_contain(digests, digest))
            continue;
        const char *kept = *list_add(arena, &digests) = arena_strdup(arena, digest);
        *list_add(arena, &webhooks->receivers) = (Receiver){.catalog = catalog,
                                                            .url = arena_strdup(arena, *url),
                                                            .digest = kept,
                                                            .number = arena_printf(arena, "%td", url - urls.items + 1)};
    }
    if (urls.count)
        curl_global_init(CURL_GLOBAL_DEFAULT);
    int64_t dropped;
    if (!receivers_set(&(Context){.catalog = catalog, .arena = arena, .error = error}, digests, &dropped))
        return false;
    if (dropped)
        log_warning("dropped %" PRId64 " deliveries to webhooks that are no longer set", dropped);
    EACH (receiver, webhooks->receivers)
        receiver->thread = g_thread_new("webhook", serve_receiver, receiver);
    return true;
}

void webhooks_stop(Webhooks *webhooks)
{
    catalog_end_waits(webhooks->catalog);
    EACH (receiver, webhooks->receivers)
        if (receiver->thread)
            g_thread_join(receiver->thread);
    if (webhooks->receivers.count)
        curl_global_cleanup();
    arena_release(&webhooks->arena);
    g_free(webhooks);
}

bool collect_webhooks(Context *context, Buffer *out)
{
    int64_t count, oldest;
    if (!deliveries_count(context, &count, &oldest))
        return false;
    metric_gauge(out, "skep_webhook_deliveries_waiting", "Deliveries that no receiver has taken yet.", (double)count);
    metric_gauge(out, "skep_webhook_longest_wait_seconds", "Age of the oldest of them.",
                 oldest ? (double)(now_milliseconds() - oldest) / 1000 : 0);
    return true;
}
