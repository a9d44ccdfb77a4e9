/* Backups that the server takes by itself.
 *
 * They are called `skep-CATALOG-TIME.db`, where CATALOG is the start of the catalog's id, and no file of another name
 * is ever deleted. The folder is the only record: a backup is due if the schedule has fired since the newest there. */
#pragma once

#include "catalog/catalog.h"

typedef struct {
    const char *location; /* of a folder; NULL for no backups */
    const char *schedule; /* as base/cron.h takes it */
    int64_t keep;
} BackupOptions;

MUST_CHECK bool backups_start(Catalog *catalog, const BackupOptions *options, Error *error);
/* For catalog_close, once the routines have stopped. Harmless if they were not started. */
void backups_release(Catalog *catalog);

/* By its name, whichever catalog's it is. */
bool is_scheduled_backup(const char *key);

typedef struct {
    int64_t last_time, due_time; /* seconds since 1970; the first is 0 while none is known */
    int64_t failures;
} BackupStatus;

/* False if there is no schedule. */
bool backups_status(const Catalog *catalog, BackupStatus *status);
