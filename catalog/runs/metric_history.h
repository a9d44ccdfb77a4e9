/* What the quality rules of a job or a ruleset measured in earlier runs, for last(k). It goes with the definition. */
#pragma once

#include "catalog/catalog.h"

enum { METRIC_RUNS_KEPT = 100 };

typedef struct {
    const char *kind, *name; /* of the definition */
    const char *table;       /* that was measured */
    const Shape *shape;      /* of one run's metrics */
} MetricSeries;

/* Fills a LIST of `shape`, newest first. */
MUST_CHECK bool metric_history_get(Context *context, const MetricSeries *series, AnyList *history);
MUST_CHECK bool metric_history_add(Context *context, const MetricSeries *series, int64_t run, const void *metrics);
