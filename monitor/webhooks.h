/* Posts news of failed runs, failed gates and drift, at least once each. Every receiver has a thread of its own, so
 * none can hold up a run, a call or another receiver. A URL appears in no message and in no file. */
#pragma once

#include "monitor/scrape.h"

typedef struct Webhooks Webhooks;

MUST_CHECK bool webhooks_check(Strings urls, Error *error);
/* Before the scheduler starts, so that the runs which a crash cut short are told of too. */
MUST_CHECK bool webhooks_start(Catalog *catalog, Strings urls, Webhooks **webhooks, Error *error);
/* Ends the catalog's waits. What is not delivered by then is after the next start. Also follows a start that failed. */
void webhooks_stop(Webhooks *webhooks);

Collector collect_webhooks;
