/* Writes Prometheus's text format. All samples of a metric must follow its metric_begin. */
#pragma once

#include "base/buffer.h"

/* `type` is "gauge", "counter" or "histogram". */
void metric_begin(Buffer *out, const char *name, const char *type, const char *help);

/* Names and values in turn. A value may hold any UTF-8. */
#define LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})
/* `labels` may be NULL. */
void metric_sample(Buffer *out, const char *name, const char *const *labels, double value);

/* A whole gauge without labels. */
void metric_gauge(Buffer *out, const char *name, const char *help, double value);
