/* `skep serve`: reads the settings, opens the catalog, and serves both ports until a signal comes. */
#include "base/log.h"
#include "base/version.h"
#include "catalog/backup/schedule.h"
#include "catalog/state/read_only.h"
#include "catalog/totals/census.h"
#include "cli/commands.h"
#include "cli/ports.h"
#include "cli/spark_options.h"
#include "crawler/crawlers.h"
#include "engine/worker.h"
#include "monitor/webhooks.h"
#include "pipeline/triggers.h"

#include <glib.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>

static bool catalog_options(Invocation *invocation, CatalogOptions *options)
{
    Arena *arena = invocation->arena;
    options->data_folder = option_value(invocation, "data");
    const char *warehouse = option_value(invocation, "warehouse");
    options->warehouse =
        location_argument(arena, warehouse ? warehouse : location_join(arena, options->data_folder, "warehouse"));
    options->shares_state = option_is_set(invocation, "share-state");
    options->allowed = option_values(invocation, "allow-path");
    EACH (location, options->allowed)
        *location = location_argument(arena, *location);
    return option_number(invocation, "event-retention", 1, INT32_MAX, &options->event_retention_seconds) &&
           option_number(invocation, "lock-timeout", 1, INT32_MAX, &options->lock_timeout_seconds) &&
           option_number(invocation, "grace", 0, INT32_MAX, &options->grace_seconds);
}

static bool start_backups(Catalog *catalog, Invocation *invocation)
{
    const char *folder = option_value(invocation, "backup-to");
    BackupOptions options = {.location = folder ? location_argument(invocation->arena, folder) : NULL,
                             .schedule = option_value(invocation, "backup-schedule")};
    if (!folder && (option_is_set(invocation, "backup-schedule") || option_is_set(invocation, "backup-keep")))
        return fail(invocation->error, ERROR_INVALID_ARGUMENT, "scheduled backups need --backup-to");
    return option_number(invocation, "backup-keep", 1, INT32_MAX, &options.keep) &&
           backups_start(catalog, &options, invocation->error);
}

static void print_banner(const Catalog *catalog, const Listener *thrift, const Listener *http)
{
    const char *scheme = http->tls ? "https" : "http";
    fprintf(stderr,
            "skep " SKEP_VERSION " is ready\n"
            "  Thrift      thrift://%s%s\n"
            "  Glue, REST  %s://%s\n"
            "  Console     %s://%s/\n"
            "  State       %s\n"
            "  Warehouse   %s\n"
            "Spark:  spark-sql --conf spark.hadoop.hive.metastore.uris=thrift://%s\n"
            "Trino:  hive.metastore.uri=thrift://%s\n",
            thrift->address, thrift->tls ? " with TLS" : "", scheme, http->address, scheme, http->address,
            catalog_data_folder(catalog), catalog_warehouse(catalog), thrift->address, thrift->address);
}

/* Returns whether the catalog is to be opened again. */
static bool wait_for_end(const Catalog *catalog, Ports *ports, const sigset_t *stop_signals)
{
    while (sigtimedwait(stop_signals, NULL, &(struct timespec){.tv_sec = 1}) < 0) {
        tls_renew(&ports->renewal);
        if (catalog_should_reopen(catalog)) {
            log_info("the disk takes writes again: opening the catalog anew");
            return true;
        }
    }
    log_info("stopping: finishing the calls in flight");
    return false;
}

static bool start_serving(Catalog *catalog, const Invocation *invocation, Ports *ports)
{
    Error *error = invocation->error;
    static const Runner *const runners[] = {&crawler_runner,    &crawl_runner,      &job_runner,     &dry_runner,
                                            &compaction_runner, &evaluation_runner, &trigger_runner, NULL};
    SparkSetup *spark = arena_new(invocation->arena, SparkSetup);
    if (!spark_options(invocation, ports->runs_thrift->address, ports->runs_http->address, spark) ||
        !scheduler_start(
            catalog, &(SchedulerOptions){.runners = runners, .follow_up = pipeline_follow_up, .spark = spark}, error))
        return false;
    if (!ports_serve(ports, catalog, error))
        return false;
    print_banner(catalog, &ports->thrift, &ports->http);
    return true;
}

/* Before any thread starts, so that all inherit it. */
static void prepare_process(sigset_t *stop_signals)
{
    sigemptyset(stop_signals);
    sigaddset(stop_signals, SIGTERM);
    sigaddset(stop_signals, SIGINT);
    pthread_sigmask(SIG_BLOCK, stop_signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    /* Memory that one large call freed serves the next without page faults. The catalog's housekeeping returns it. */
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 8 << 20);
}

static bool serve(Invocation *invocation, Strings urls, const sigset_t *stop_signals, bool *reopens)
{
    CatalogOptions options = {0};
    Catalog *catalog;
    int64_t slow_call;
    if (!option_number(invocation, "slow-call", 0, INT32_MAX, &slow_call) || !catalog_options(invocation, &options) ||
        !catalog_open(&options, &catalog, invocation->error))
        return false;
    meters_set_slow(catalog_meters(catalog), slow_call);
    workers_clear_scratch(catalog);
    Webhooks *webhooks;
    Ports ports = {0};
    bool ok = webhooks_start(catalog, urls, &webhooks, invocation->error) && ports_open(invocation, catalog, &ports) &&
              start_backups(catalog, invocation) && start_serving(catalog, invocation, &ports);
    *reopens = ok && wait_for_end(catalog, &ports, stop_signals);
    ports_close(&ports, catalog);
    scheduler_stop(catalog);
    webhooks_stop(webhooks);
    catalog_close(catalog);
    return ok;
}

static bool run_serve(Invocation *invocation)
{
    sigset_t stop_signals;
    prepare_process(&stop_signals);
    Strings urls = option_values(invocation, "webhook");
    g_unsetenv("SKEP_WEBHOOK"); /* jobs' scripts inherit the environment */
    bool ok = webhooks_check(urls, invocation->error), reopens = true;
    while (ok && reopens)
        ok = serve(invocation, urls, &stop_signals, &reopens);
    return ok;
}

static const Option serve_options[] = {
    {"data", "DIR", "Folder for the state file", DEFAULT_DATA_FOLDER},
    {"warehouse", "URI", "Where managed tables go (default: warehouse, in the data folder)", NULL},
    {"thrift", "HOST:PORT", "Address for Thrift", "127.0.0.1:9083"},
    {"http", "HOST:PORT", "Address for HTTP", "127.0.0.1:9084"},
    {"thrift-allow", "CIDR", "Addresses that may connect to Thrift; may be repeated", NULL},
    {"tls-cert", "FILE", "The server's certificate and its chain, in PEM; turns TLS on", NULL},
    {"tls-key", "FILE", "That certificate's private key, in PEM", NULL},
    {"tls-only", "PORT", "Use TLS only for thrift, or only for http (default: both)", NULL},
    {"thrift-client-ca", "FILE", "Thrift clients must show a certificate from an authority in this PEM file", NULL},
    {"allow-path", "LOCATION", "Another place where skep may touch files; may be repeated", NULL},
    {"event-retention", "SECONDS", "How long events are kept", "86400"},
    {"lock-timeout", "SECONDS", "How long a lock outlives its last heartbeat", "300"},
    {"grace", "SECONDS", "How long files that a job or compaction has replaced stay readable", "3600"},
    {"backup-to", "LOCATION", "A folder, local or on S3, for scheduled backups", NULL},
    {"backup-schedule", "CRON", "When they are taken, in UTC", "0 * * * *"},
    {"backup-keep", "COUNT", "How many of them are kept", "48"},
    {"share-state", NULL, "Let other programs, such as Litestream, open the state file", NULL},
    {"webhook", "URL", "Where to post failed runs, failed gates and drift; may be repeated", NULL},
    {"max-connections", "COUNT", "How many connections each port takes", G_STRINGIFY(DEFAULT_CONNECTIONS)},
    {"idle-timeout", "SECONDS", "How long a connection may go without a call", G_STRINGIFY(DEFAULT_IDLE_SECONDS)},
    {"stall-timeout", "SECONDS", "How long a request or a reply may stand still", G_STRINGIFY(DEFAULT_STALL_SECONDS)},
    {"transfer-memory", "MB", "Each port's room for requests and replies", G_STRINGIFY(DEFAULT_TRANSFER_MEGABYTES)},
    {"slow-call", "MILLISECONDS", "Log each call that takes this long; 0 logs none", "1000"},
    {"spark-submit", "PATH", "Spark's spark-submit; without it, no job runs on Spark", NULL},
    {"spark-master", "URL", "The cluster for Spark jobs, such as spark://HOST:7077", NULL},
    {"spark-conf", "KEY=VALUE", "A setting for Spark jobs; may be repeated", NULL},
    {0},
};

const Command serve_command = {
    .name = "serve",
    .summary = "Run the metastore",
    .example = "skep serve --data /var/lib/skep --warehouse s3://lake/warehouse",
    .options = serve_options,
    .run = run_serve,
    .is_server = true,
};
