/* Copies of the state file: taking, checking and restoring them. A backup is one SQLite file that needs no log. */
#pragma once

#include "catalog/catalog.h"

#include <glib.h>

/* A backup on its way to a local file or to S3, under a private name until it is whole. */
typedef struct {
    const char *destination; /* a path */
    const char *path;
    int file;
    int64_t size; /* once it is finished */
} Draft;

/* Refuses to replace a local file that is not a backup. A draft for S3 is kept in the folder `scratch`. */
MUST_CHECK bool draft_open(Arena *arena, const char *location, const char *scratch, Draft *draft, Error *error);
/* Verifies what was written to it, and gives it its name, durably. */
MUST_CHECK bool draft_finish(Draft *draft, Error *error);
/* Deletes what is left. Harmless on a zeroed one. */
void draft_close(Draft *draft);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Draft, draft_close)

/* These write the catalog as it is at one moment. Writers do not wait for them. */
MUST_CHECK bool backup_catalog(Context *context, const Draft *draft);
/* To a file without a name, which the caller closes. It is not verified. */
MUST_CHECK bool backup_catalog_unnamed(Context *context, int *file);
/* Fails with ERROR_REFUSED while a server has the folder. */
MUST_CHECK bool backup_data_folder(Arena *arena, const char *folder, const Draft *draft, Error *error);

typedef struct {
    Strings problems; /* the first few of each kind */
    int64_t tables, partitions;
    bool is_old_format; /* so that only SQLite's own structure was checked */
} CheckReport;

/* Damage is a result. They fail only where they cannot look. */
MUST_CHECK bool check_catalog(Context *context, CheckReport *report);
MUST_CHECK bool check_data_folder(Arena *arena, const char *folder, CheckReport *report, Error *error);
MUST_CHECK bool check_backup(Arena *arena, const char *location, CheckReport *report, Error *error);

/* Checks the backup, and makes it the folder's state file. `replaced` is the folder that keeps the former one, or NULL.
 * Fails with ERROR_REFUSED while a server has the folder. */
MUST_CHECK bool restore_backup(Arena *arena, const char *location, const char *folder, CheckReport *report,
                               const char **replaced, Error *error);
