/* Transactions on the state file.
 *
 * Readers take a connection from a pool and see a snapshot. Writers take turns on one connection. A writer that finds
 * others queued leaves the transaction open for them, each under a savepoint, and the last one commits for all: so
 * they share one fsync, and none returns before it. A writer that failed waits too, since it may have seen the work of
 * the others. */
#pragma once

#include "catalog/catalog.h"

typedef struct Store Store;

/* `sharing` has those ConnectionFlags that all of its connections get. */
MUST_CHECK bool store_open(const char *path, unsigned sharing, Store **store, Error *error);
void store_close(Store *store);

/* Gives back the memory of idle connections. */
void store_trim(Store *store);

/* Evaluates `calls` in a write transaction, which lasts if they are true. It may nest in another, but not in READING.
 */
#define WRITING(context, calls) (store_begin_write(context, true) && store_end_write(context, calls))

/* The same without an fsync of its own, for bookkeeping that is harmless to lose in a power cut. */
#define TIDYING(context, calls) (store_begin_write(context, false) && store_end_write(context, calls))

MUST_CHECK bool store_begin_write(Context *context, bool synced);
MUST_CHECK bool store_end_write(Context *context, bool ok);

/* Long work goes in transactions of about this many rows, which take a millisecond or two. */
enum { SLICE_ROWS = 500 };

/* Between two such slices, lets the writers that are waiting go first. False once catalog_end_waits has been called. */
bool store_give_way(Context *context);

/* Whether catalog_end_waits has been called. */
bool store_is_closing(Store *store);

/* Sleeps until `deadline`. False if catalog_end_waits cut it short. */
bool store_sleep(Store *store, int64_t deadline);
