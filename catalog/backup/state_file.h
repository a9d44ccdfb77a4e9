/* The state file as a whole, for the files of catalog/ that lock, copy or examine it. */
#pragma once

#include "catalog/backup/backup.h"
#include "catalog/state/connection.h"
#include "catalog/state/store.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Connection, connection_close)

/* Keeps other skeps off the file until `lock` is closed, which must follow the closing of its connections. `flags` are
 * those of open. `lock` may be set after a failure too. */
MUST_CHECK bool state_file_lock(const char *path, int flags, int *lock, Error *error);

/* CONNECTION_FROZEN if the file is there and its disk is read-only or full, or else `sharing`. */
unsigned state_file_sharing(const char *path, unsigned sharing);

/* A connection outside the pool, for long reads. */
MUST_CHECK bool state_file_connect(Context *context, Connection **connection);

typedef bool StateVisitor(Connection *connection, const void *data, Error *error);
/* Locks the folder's state file, and connects to it. */
MUST_CHECK bool state_file_visit(Arena *arena, const char *folder, StateVisitor *visit, const void *data, Error *error);

/* Writes one snapshot to an empty draft. With a store, it gives up when that is closing. */
MUST_CHECK bool state_file_copy(Connection *source, Store *store, const Draft *draft, Error *error);
/* Leaves a verified copy beside the file, named after its format. */
MUST_CHECK bool state_file_keep_format(Connection *connection, int format, Error *error);

/* Gives a draft the access keys of the state file at `path`, if that can be read and has any. */
void state_file_pass_on_keys(const char *path, const Draft *draft);
/* Moves its event and lock ids past all that a later state of it may have given out. */
MUST_CHECK bool state_file_skip_ids(const Draft *draft, Error *error);

MUST_CHECK bool state_file_check(Arena *arena, Connection *connection, CheckReport *report, Error *error);

/* A draft without a destination, whose name starts with a dot and `name`. */
MUST_CHECK bool draft_create(Arena *arena, const char *folder, const char *name, Draft *draft, Error *error);
#define DRAFT_SUFFIX ".partial"

/* The local or S3 path of a backup's location. */
MUST_CHECK bool backup_path(Arena *arena, const char *location, const char **path, Error *error);
