/* What skep asks of Spark's driver, in the terms of the embedded engine. */
#pragma once

#include "engine/compute/source.h"
#include "engine/spark/driver.h"

/* Waits for Spark to start, and makes the session run its SQL there. */
MUST_CHECK bool spark_connect(Session *session, Driver *driver, ActiveRun *active, Parameters arguments);

/* Checks every value of the source, counts its rows and casts, and makes it a view of that name. `rejected` is a view
 * of the rows that it quarantines, or NULL if there are none. */
MUST_CHECK bool spark_open_source(Source *source, const char *name, const char **rejected);

/* As output_write, to a new folder. `written` is a view of the files. */
MUST_CHECK bool spark_write(Session *session, const PlanTarget *target, const char *query, const char *folder,
                            Output *output, const char **written);
