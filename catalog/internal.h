/* What the files of catalog/ share, and nobody else needs. */
#pragma once

#include "catalog/catalog.h"
#include "catalog/commit/holds.h"
#include "catalog/commit/marks.h"
#include "catalog/folders/leases.h"
#include "catalog/state/sql.h"
#include "catalog/state/store.h"
#include "catalog/totals/census.h"

typedef struct Backups Backups;
typedef struct Scheduler Scheduler;
typedef struct KeyRing KeyRing;

struct Catalog {
    Arena arena;
    Store *store;
    Storage *storage;
    KeyRing *keys;
    Scheduler *scheduler; /* NULL unless it has been started */
    Backups *backups;     /* likewise */
    LeaseQueue names, places;
    HoldQueue holds;
    Meters *meters;
    GMutex census_lock;
    Census census;
    int64_t census_expiry;
    struct FolderBacklog *backlog;
    const char *data_folder, *warehouse, *uuid;
    int64_t event_retention_seconds, lock_timeout_seconds, grace_seconds;
    int64_t opened_at; /* milliseconds since 1970 */
    Era era;
    struct Doubts *doubts;
    int lock_file;
    unsigned sharing; /* as store_open takes it */
    GQueue routines;  /* their threads */
};

#define refuse(context, ...) fail((context)->error, __VA_ARGS__)
