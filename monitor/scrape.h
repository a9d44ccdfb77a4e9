/* Everything that `GET /metrics` reports.
 *
 * To add a gauge, call metric_gauge (base/metrics.h) from a Collector, name that in scrape.c, and give the gauge a row
 * in docs/monitoring.md. */
#pragma once

#include "catalog/catalog.h"

/* Appends whole metrics. If it fails, they are left out, and the scrape goes on. */
typedef bool Collector(Context *context, Buffer *out);

void monitor_scrape(Catalog *catalog, Arena *arena, Buffer *out);
