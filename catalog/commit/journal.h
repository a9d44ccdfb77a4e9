/* The records of commit.h, and the steps that its files share. Private to catalog/commit/. */
#pragma once

#include "base/clock.h"
#include "catalog/commit/commit.h"
#include "catalog/internal.h"

#define HIDDEN_FOLDER "_skep"

/* Files that are to be added to a slot. */
typedef struct {
    const char *slot; /* or, without a table, the place of the folder */
    const char *from; /* a place */
    SlotFiles files;  /* with ETags only if another writer made them, who may yet change them */
    Strings keys;     /* what each is to be called */
    MaybeInt rows;
} Publication;

/* A folder that a slot has left. */
typedef struct {
    const char *slot, *location, *place;
    /* Set for a plain folder only: the hidden place that the slot points at until it is settled. */
    const char *away;
    SlotFiles recorded; /* to be deleted; in order of key */
    SlotFiles copies;   /* that settling may have made here, known by key alone; in order of key */
    bool begun;         /* skep may have deleted recorded files itself */
    bool stalled;       /* somebody else has */
    int64_t due_time;
} Retired;
typedef LIST(Retired) RetiredList;

/* All of these run in a transaction. Those that write are always true, so that they can be chained. */

bool publication_insert(Context *context, const Table *table, const char *staging, const Publication *publication);
Publication *publication_of_row(Query *row, int column);

/* In order of slot, and the plain folder first. `slot` NULL is every slot. */
RetiredList retired_list(Context *context, const Table *table, const char *slot);
bool retired_put(Context *context, const Table *table, const Retired *retired);
bool retired_delete(Context *context, const Table *table, const Retired *retired);
/* Records that the slot leaves the folder that it points at, which holds its `files`, for a grace period. */
Retired retired_of(const Context *context, const Slot *slot);

/* Makes sure that this is the attempt's one commit. Once its publications are done, all but `kept` is deleted. */
MUST_CHECK bool staging_claim(Context *context, const Staging *staging, Strings kept, bool has_publications);
/* Below the attempt's folder. */
const char *staging_slot_folder(const char *slot);

/* What a step does to a slot's entry in the catalog. */
typedef struct {
    const char *location; /* NULL if it stays */
    bool adds;            /* the counts are added to those that it has; otherwise they replace them */
    bool keeps_rows;      /* its row count and column statistics stay true */
    SlotFiles files;
    MaybeInt rows;
} SlotUpdate;

/* Fails with ERROR_CONFLICT unless the slot still points where `read` did. Registers a partition that is missing. */
MUST_CHECK bool slot_update(Context *context, const char *database, const char *table, const Slot *read,
                            SlotUpdate update);

/* Ends the settling of a slot, whose `files` are in the plain folder now, among the `settled` ones. */
MUST_CHECK bool slot_point_back(Context *context, const Table *table, const Slot *slot, const Retired *plain,
                                Successions successions, SlotFiles settled);

/* The rest runs outside any transaction. */

/* Deletes the abandoned staging folders: all of them, or the one at `place`. */
MUST_CHECK bool staging_sweep(Context *context, const char *place);
/* Removes a local folder below HIDDEN_FOLDER, and its parents up to that, as far as they are empty. */
MUST_CHECK bool hidden_folder_prune(Context *context, const char *place);
/* Gives up the table's publications, whose files have gone. */
MUST_CHECK bool publications_abandon(Context *context, const Table *table);

/* Settles or sweeps the slot's retired folders that are due by `time`. The caller holds the table for writing, and
 * has published. A folder that somebody else has changed is marked as stalled and logged, which is no failure. */
MUST_CHECK bool slot_tidy(Context *context, const char *database, const char *table, const char *slot, int64_t time);
