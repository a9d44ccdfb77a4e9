/* The catalog: every rule about databases, tables and partitions, on one SQLite file.
 *
 * Any number of threads may call it, each with its own Context. A call is atomic, and durable when it returns true.
 * Results live in the context's arena. Names are taken in any case. */
#pragma once

#include "schema/objects.h"
#include "storage/storage.h"

/* In the data folder. The second is emptied at each start. */
#define STATE_FILE "skep.db"
#define SCRATCH_FOLDER "scratch"

typedef struct Catalog Catalog;

typedef struct {
    const char *data_folder;
    const char *warehouse; /* a location */
    Strings allowed;       /* locations, besides the warehouse, where skep may touch files */
    int64_t event_retention_seconds;
    int64_t lock_timeout_seconds; /* 0 is DEFAULT_LOCK_TIMEOUT_SECONDS */
    int64_t grace_seconds;        /* how long files that a run has replaced stay readable */
    bool shares_state;            /* with a program such as Litestream */
} CatalogOptions;

/* Creates or migrates the state, and settles the folder work and the commits that a crash left. */
MUST_CHECK bool catalog_open(const CatalogOptions *options, Catalog **catalog, Error *error);
/* Opens the state for catalog/access_keys.h alone. It needs no warehouse, since it seeds and recovers nothing. */
MUST_CHECK bool catalog_open_keys(const char *data_folder, Catalog **catalog, Error *error);
/* No call may be in flight. */
void catalog_close(Catalog *catalog);

Storage *catalog_storage(const Catalog *catalog);
const char *catalog_warehouse(const Catalog *catalog);
const char *catalog_data_folder(const Catalog *catalog);
const char *catalog_uuid(const Catalog *catalog);
int64_t catalog_open_time(const Catalog *catalog);

typedef enum {
    /* Stores what it is given, and never touches files. What it creates is external. */
    RULES_PLAIN,
    /* Checks names and types, fills in locations, and makes, counts, moves and deletes files as Hive does. */
    RULES_HIVE,
    /* Keeps another metastore's objects as they are, with their times and their managed tables. Touches no files. */
    RULES_COPY,
} Rules;

/* One caller's request. Fill the first six members and zero the rest. */
typedef struct {
    Catalog *catalog;
    Arena *arena;
    Error *error;
    Rules rules;
    const char *author; /* may be NULL */
    const char *source; /* "thrift", "glue", "rest", ... */

    struct Connection *connection;
    int depth;
    struct Lease *names, *places;
} Context;

/* Evaluates `calls` on one snapshot, which writers neither change nor wait for. They must only read. */
#define READING(context, calls) (catalog_begin_read(context) && catalog_end_read(context, calls))

/* Evaluates `calls` as one transaction, with other writers shut out: all of it lasts if it is true, and none if not.
 * A call inside that fails undoes only itself. Not for RULES_HIVE, and no place for a request to S3. */
#define ATOMICALLY(context, calls) (catalog_begin_atomic(context) && catalog_end_atomic(context, calls))

MUST_CHECK bool catalog_begin_read(Context *context);
MUST_CHECK bool catalog_end_read(Context *context, bool ok);
/* Inside READING: whether the log is waiting for this snapshot to end. A reader that waits for a client must ask. */
bool catalog_wants_read_to_end(const Context *context);
MUST_CHECK bool catalog_begin_atomic(Context *context);
MUST_CHECK bool catalog_end_atomic(Context *context, bool ok);

/* To wait for a change without missing one: take the count, look, and then wait for the count to move on. */
uint64_t catalog_commit_count(Catalog *catalog);
/* False once `deadline` (as g_get_monotonic_time counts) has passed, or catalog_end_waits has been called. */
bool catalog_wait_for_commit(Catalog *catalog, uint64_t count, int64_t deadline);
void catalog_end_waits(Catalog *catalog);

/* The same page of any list in name order. Zeroed, it is the whole list. */
typedef struct {
    const char *after;
    MaybeInt limit; /* negative is no limit */
} Page;

static inline bool page_is_full(Page page, size_t count)
{
    return page.limit.set && page.limit.value >= 0 && count >= (size_t)page.limit.value;
}
