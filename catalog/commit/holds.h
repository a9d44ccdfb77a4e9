/* The leases of runs on tables. Unlike those of catalog/folders/leases.h they last for a whole run, and bind only
 * skep's own runs and housekeeping. They live in memory, and are taken before any other lease.
 *
 * A hold shares the tables that it reads from its beginning, and has those that it writes to itself from hold_write
 * on. It begins only if no chain of holds could then wait for itself, so there is no deadlock. */
#pragma once

#include "catalog/catalog.h"

#include <glib.h>

typedef struct {
    GMutex lock;
    GCond changed;
    GQueue holds;
} HoldQueue;

/* Fill the first five members and zero the rest. */
typedef struct {
    Strings reads, writes; /* from hold_key */
    const char *bookmark;  /* a job whose bookmarks no other hold may use meanwhile, or NULL */
    /* Asked while it waits. Without it, the wait fails with ERROR_RUNNING once `deadline` has passed. */
    bool (*may_wait)(void *data, Error *error);
    void *data;

    int64_t deadline; /* as g_get_monotonic_time counts */
    enum { HOLD_NONE, HOLD_READING, HOLD_WAITING, HOLD_WRITING } state;
    HoldQueue *queue;
    Strings wanted; /* what `reads` is about to be */
    bool visited;
} Hold;

const char *hold_key(Arena *arena, const char *database, const char *table);

MUST_CHECK bool hold_begin(Context *context, Hold *hold);
MUST_CHECK bool hold_write(Context *context, Hold *hold);

/* For a run that learns of its tables as it goes. Its hold begins without any. */

/* Adds a table to `reads`, once nobody is writing it. */
MUST_CHECK bool hold_read_too(Context *context, Hold *hold, const char *key);
/* Sets `writes`, and then does as hold_write. Fails with ERROR_CONFLICT where that would wait for ever. */
MUST_CHECK bool hold_write_these(Context *context, Hold *hold, Strings writes);

/* Harmless on a hold that has not begun. */
void hold_end(Hold *hold);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Hold, hold_end)
