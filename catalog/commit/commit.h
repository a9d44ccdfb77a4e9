/* How a run's files become part of a table, whenever skep is killed.
 *
 *   stage     A row in `staging` names a folder that is private to the attempt, <table>/_skep/<attempt>/. The files
 *             are put there, durably. Readers skip the folder, for its name starts with an underscore.
 *   commit    One transaction claims that row, advances the bookmarks, creates or evolves the table, points each
 *             replaced slot at its staged folder, and records the other slots' files in `publications`.
 *   publish   Those files are copied to where their slots point. One transaction then registers new partitions,
 *             counts the rows, and removes the records. Only after that are the staged copies deleted.
 *   settle    A grace period after a replacement, the plain folder's recorded files are deleted, what the hidden
 *             folder holds is copied there, and the slot is pointed back, if it still points at the hidden one.
 *   sweep     A grace period after a slot left a hidden folder, that folder's recorded files are deleted. Any others
 *             are published first.
 *
 * Invariants:
 *  1. Nothing of an attempt is visible before its commit, and all of it is after, sooner or later. At start-up, staging
 *     that no commit claimed is deleted, and publications are finished. Copying a file twice leaves one file.
 *  2. No file is deleted in a folder that a slot points at, and none appears there before it is committed.
 *  3. Outside staging, a file is deleted only if a durable record names it, with the ETag that it still has. A copy is
 *     recorded before it is made, so that it is never mistaken for somebody else's file.
 *  4. Whoever changes a table's files has it to itself (holds.h), and first finishes its publications. So a file is
 *     never replaced or compacted and then published again.
 *  5. Files that carry rows on from others inherit their place in every bookmark, in the transaction that shows them.
 *  6. None of this is done by a catalog that is older than the table's files (marks.h).
 *
 * Order of locks: a hold, then the catalog's leases, then the write lock. No request to a store is made under the
 * last two. */
#pragma once

#include "catalog/commit/holds.h"
#include "catalog/partitions/partitions.h"
#include "catalog/runs/bookmarks.h"

typedef struct {
    const char *location, *place;
    const char *file_prefix; /* for the names of the attempt's files */
} Staging;

/* Where the table lies when it is settled: its location, unless it is unpartitioned and points at a hidden folder. */
MUST_CHECK bool table_plain_location(Context *context, const Table *table, const char **location);

/* Points this copy of the table there, for those to whom a hidden folder would look like drift. */
MUST_CHECK bool table_as_settled(Context *context, Table *table);

/* The table need not be stored yet. */
MUST_CHECK bool staging_open(Context *context, const Table *table, Staging *staging);
/* The same, in a folder that is no table's. */
MUST_CHECK bool staging_open_in(Context *context, const char *location, Staging *staging);
const char *staging_slot_place(Arena *arena, const Staging *staging, const char *slot);
/* Deletes the folder, unless a commit has claimed it; if that fails, housekeeping will. Leaves the error alone. */
void staging_close(Context *caller, const Staging *staging);

typedef struct {
    Slot slot;        /* as it was read under the hold */
    SlotFiles staged; /* in its staging folder */
    Strings keys;     /* of an append only: if set, their names to be, and `staged` are below the attempt's folder */
    MaybeInt rows;    /* in those */
    bool replaces;    /* the slot's `files` give way to them */
    bool keeps_rows;  /* a compaction: `successions` say which files became which */
    Successions successions;
} SlotChange;

typedef struct {
    Table *table; /* as it is to be; one without an id is created */
    bool evolves; /* its columns differ from those stored at its `version` */
    Staging staging;
    LIST(SlotChange) changes;
} TableCommit;

/* Refuses what could not be published or settled: a folder that skep may not touch, or that holds others' files. */
MUST_CHECK bool commit_check(Context *context, const TableCommit *commit);

/* The commit point. The caller holds the tables for writing. Fails with ERROR_CONFLICT, changing nothing, if a table or
 * a replaced slot is not as it was read, or if the attempt has been given up. `step` names the run, if it is a job's.
 */
MUST_CHECK bool commit_tables(Context *context, TableCommit *commits, size_t count, const BookmarkStep *step);

/* Finishes the table's publications. The caller holds it for writing. After a failure, housekeeping tries again. */
MUST_CHECK bool commit_publish(Context *context, const char *database, const char *table);
/* The same, under a hold of its own that waits as `patience` does, and only if there is anything to publish. */
MUST_CHECK bool commit_catch_up(Context *context, const char *database, const char *table, Hold patience);

/* Files to be added to a folder that the catalog does not describe. They are published as a table's are. */
typedef struct {
    const char *place;
    Staging staging;
    SlotFiles staged; /* by their keys below the staging folder */
    Strings keys;     /* what each is to be called, below `place` */
} FolderCommit;

/* In the transaction of a commit_tables. */
MUST_CHECK bool commit_folder(Context *context, const FolderCommit *commit);
/* Finishes the folder's publications, under a hold of its own that waits as `patience` does. */
MUST_CHECK bool commit_publish_folder(Context *context, const char *place, Hold patience);

/* For other changes to the catalog. `slot` NULL is every slot, and `table` NULL every table of the database. */

/* Before a drop, rename or truncation takes its leases: publishes, settles and sweeps, grace or no grace. Inside a
 * transaction it does nothing, and the files then stay where they are. */
MUST_CHECK bool commit_make_way(Context *caller, const char *database, const char *table, const char *slot);
/* The same for these partitions. One that is not valid is passed over. */
MUST_CHECK bool commit_make_way_for(Context *context, const char *database, const char *table, PartitionRefs refs);
/* These three run inside a transaction. */
bool commit_is_publishing(Context *context, const Table *table, const char *slot);
/* Fails with ERROR_REFUSED if it is. */
MUST_CHECK bool commit_require_published(Context *context, const Table *table, const char *slot);
/* Whether the slot has left this location, whose files are deleted or soon will be. An alter that names it was read
 * before. */
bool commit_has_retired(Context *context, const Table *table, const char *slot, const char *location);

/* A copy, at that location unless it is NULL. The SerDe's `path` follows, since Spark prefers it to the location. */
Descriptor *descriptor_pointed_at(Arena *arena, const Descriptor *old, const char *location);

/* For catalog_open: what a crash left is discarded or finished. What the store refuses is logged, and tried later. */
MUST_CHECK bool commit_recover(Context *context);
/* The routine (catalog/routines.h) that retries, settles and sweeps. */
void settler_start(Catalog *catalog);
