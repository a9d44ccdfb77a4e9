/* Leases keep a change's plan true while it does folder work outside any transaction. They live in memory only.
 *
 * A change takes, in this order and each at most once: a lease on names, a lease on places, the write lock. Holding its
 * names, it can read the objects that it will change, and they stay as read. Whoever registers a place holds it shared,
 * and whoever deletes or moves one holds it exclusively, so that nothing is registered in a folder that is going away.
 *
 * Two leases overlap when a key of one is a prefix of a key of the other. They are granted in order of arrival. */
#pragma once

#include "catalog/catalog.h"

#include <glib.h>

typedef struct Lease Lease;

typedef struct {
    GMutex lock;
    GCond released;
    GQueue leases;
} LeaseQueue;

typedef enum { SHARED, EXCLUSIVE } LeaseMode;

/* Without a table, the whole database. Inside ATOMICALLY, which holds everything, these do nothing. */
void lease_name(Context *context, LeaseMode mode, const char *database, const char *table);
void lease_two_tables(Context *context, const char *database, const char *table, const char *other_database,
                      const char *other_table);
/* NULL places are passed over. */
void lease_places(Context *context, LeaseMode mode, Strings places);
void lease_place(Context *context, LeaseMode mode, const char *place);

/* Lets other changes to these objects go ahead, while this one still works on their folders. */
void lease_release_names(Context *context);
/* Releases both leases and returns `ok`. */
bool leases_end(Context *context, bool ok);
