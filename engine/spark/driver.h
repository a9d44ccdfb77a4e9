/* A Spark driver that does as it is asked (python/skep_engine/driver.py), for as long as a run needs it.
 *
 * Requests and replies are lines of JSON, in two named pipes in the driver's folder. No rows of data travel there, but
 * for a dry run's. The driver ends when its requests do. */
#pragma once

#include "engine/worker.h"

#include <jansson.h>

typedef struct Driver Driver;

/* Does not wait for Spark. `*driver` must be freed even if this fails. */
MUST_CHECK bool driver_start(Worker *worker, const char *job, Driver **driver);

/* Takes `request` over; if it is NULL, its text was not UTF-8. The reply lasts until the next call. SQL that Spark
 * refuses, or that fails on a value, is ERROR_INVALID_ARGUMENT. */
MUST_CHECK bool driver_ask(Driver *driver, json_t *request, json_t **reply);

/* Lets it go, and does not wait. */
void driver_dismiss(Driver *driver);
/* Waits for its end. Takes NULL. */
void driver_free(Driver *driver);
