/* One connection to the state file, with the statements that it has prepared. One thread uses it at a time. */
#pragma once

#include "base/error.h"

#include <glib.h>
#include <sqlite3.h>
#include <stdint.h>

typedef struct Connection Connection;
struct Connection {
    sqlite3 *handle;
    GHashTable *queries; /* by the address of their text */
    bool failed;         /* in this transaction */
    bool is_damaged;     /* SQLite has found the file so */
    bool is_frozen;
    uint64_t era; /* of the store, when this read began */
    Connection *next_idle;
};

typedef enum {
    CONNECTION_WRITES = 1 << 0,
    CONNECTION_SHARES = 1 << 1, /* other programs may open the file, at the price of file locks in each transaction */
    CONNECTION_FROZEN = 1 << 2, /* the disk takes no writes, so nobody changes the file, and it needs no locks */
} ConnectionFlags;

MUST_CHECK bool connection_open(const char *path, unsigned flags, Connection **connection, Error *error);
void connection_close(Connection *connection);

/* Runs statements that are not worth keeping. */
MUST_CHECK bool connection_execute(Connection *connection, const char *statements, Error *error);

/* Records SQLite's last error, with its cause and what to do about it. Always false. */
bool connection_fail(Connection *connection, Error *error);

typedef struct {
    int found, newest; /* counts of migrations */
} StateFormat;

/* Refuses the file of another program, or of a newer skep. */
MUST_CHECK bool connection_read_format(Connection *connection, StateFormat *format, Error *error);
/* Brings the file to the newest format, after a backup, or refuses it. */
MUST_CHECK bool connection_migrate(Connection *connection, Error *error);
