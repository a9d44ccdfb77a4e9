/* The webhooks' outbox. The transaction that ends a failed run, or any crawl, leaves a blank delivery for each
 * receiver. That is later given a body or removed, and is removed once the receiver has taken it.
 *
 * Only one thread may work on a receiver's deliveries. Times are in milliseconds since 1970. */
#pragma once

#include "catalog/runs/runs.h"

typedef struct {
    const char *receiver;
    int64_t run, create_time, due_time, attempts;
    const char *id, *body; /* NULL while it is blank */
} Delivery;

/* Before the scheduler starts. Whatever waits for them is due at once, and what waited for any other is `dropped`. */
MUST_CHECK bool receivers_set(Context *context, Strings receivers, int64_t *dropped);

/* The one that is due first; blank ones come before any retry. Its `run` is 0 if there is none. */
MUST_CHECK bool delivery_next(Context *context, const char *receiver, Delivery *delivery);
MUST_CHECK bool delivery_update(Context *context, const Delivery *delivery);
MUST_CHECK bool delivery_remove(Context *context, const Delivery *delivery);

/* Digests of the drift that the receiver knows from the last crawl of that kind and name. */
MUST_CHECK bool known_drift_get(Context *context, const char *receiver, const Run *crawl, Strings *digests);
/* Saves a blank delivery's new body, or removes it if it has none. With a `crawl`, also replaces the known drift. */
MUST_CHECK bool delivery_fill(Context *context, const Delivery *delivery, const Run *crawl, Strings digests);

/* Of all receivers. `oldest` is a time of creation, or 0. */
MUST_CHECK bool deliveries_count(Context *context, int64_t *count, int64_t *oldest);
