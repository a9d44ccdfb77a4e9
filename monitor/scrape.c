/* Runs the collectors, and has those of the process, its calls and the catalog. */
#include "monitor/scrape.h"

#include "base/log.h"
#include "base/metrics.h"
#include "base/version.h"
#include "catalog/backup/schedule.h"
#include "catalog/totals/census.h"
#include "monitor/run_metrics.h"
#include "monitor/webhooks.h"

#include <glib.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

static bool collect_process(Context *context, Buffer *out)
{
    metric_begin(out, "skep_build_info", "gauge", "Always 1, with the release as a label.");
    metric_sample(out, "skep_build_info", LABELS("version", SKEP_VERSION), 1);
    metric_gauge(out, "process_start_time_seconds", "When the server started.",
                 (double)catalog_open_time(context->catalog));
    metric_begin(out, "process_cpu_seconds_total", "counter",
                 "Processor time of the server, without its runs' children.");
    metric_sample(out, "process_cpu_seconds_total", NULL, (double)clock() / CLOCKS_PER_SEC);
    g_autofree char *pages = NULL;
    if (g_file_get_contents("/proc/self/statm", &pages, NULL, NULL))
        metric_gauge(out, "process_resident_memory_bytes", "Memory of the server, without its runs' children.",
                     g_ascii_strtod(strchr(pages, ' '), NULL) * (double)sysconf(_SC_PAGESIZE));
    struct statvfs disk;
    if (statvfs(catalog_data_folder(context->catalog), &disk) == 0)
        metric_gauge(out, "skep_disk_free_bytes", "Room left on the disk of the data folder.",
                     (double)disk.f_bavail * (double)disk.f_frsize);
    return true;
}

static bool collect_calls(Context *context, Buffer *out)
{
    meters_write(catalog_meters(context->catalog), out);
    return true;
}

static bool collect_catalog(Context *context, Buffer *out)
{
    Census census;
    if (!catalog_census(context, &census))
        return false;
    metric_gauge(out, "skep_databases", "Databases in the catalog.", (double)census.databases);
    metric_gauge(out, "skep_tables", "Tables and views in the catalog.", (double)census.tables);
    metric_gauge(out, "skep_partitions", "Partitions in the catalog.", (double)census.partitions);
    metric_gauge(out, "skep_locks", "Locks that are held or waited for.", (double)census.locks);
    metric_gauge(out, "skep_state_bytes", "Size of the state file.", (double)census.state_bytes);
    return true;
}

static bool collect_backups(Context *context, Buffer *out)
{
    BackupStatus status;
    if (!backups_status(context->catalog, &status))
        return true;
    metric_gauge(out, "skep_backup_last_success_timestamp_seconds", "When the newest scheduled backup was taken, or 0.",
                 (double)status.last_time);
    metric_gauge(out, "skep_backup_due_timestamp_seconds", "When the next one is or was due.", (double)status.due_time);
    metric_begin(out, "skep_backup_failures_total", "counter", "Tries at a scheduled backup that failed.");
    metric_sample(out, "skep_backup_failures_total", NULL, (double)status.failures);
    return true;
}

static Collector *const collectors[] = {
    collect_process, collect_calls, collect_catalog, collect_backups, collect_runs, collect_webhooks,
};

void monitor_scrape(Catalog *catalog, Arena *arena, Buffer *out)
{
    int failures = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(collectors); i++) {
        Error error = {0};
        size_t start = out->size;
        if (collectors[i](&(Context){.catalog = catalog, .arena = arena, .error = &error}, out))
            continue;
        log_error("some metrics are left out: %s", error.message);
        out->size = start;
        failures++;
    }
    metric_gauge(out, "skep_failed_collectors", "Groups of metrics that could not be read for this scrape.", failures);
}
