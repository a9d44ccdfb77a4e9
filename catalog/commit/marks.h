/* Notices that the catalog is older than a table's files, however an older state file came back.
 *
 * Each start of the server is an era, with a random id, and numbers the steps that it takes. The state file counts each
 * era's steps. A restored catalog begins an era of its own, so it never learns of the steps that it missed, and never
 * gives their names to others. An attempt is a step, and its folder and files are named after it.
 *
 * A table's mark, <table>/_skep/mark, names a step. It is renewed after a transaction that decides something about the
 * table's files, and before anything that readers see is changed to match. So a catalog that knows the mark knows all
 * that has been done to those files. One that does not must leave them alone, and not trust its bookmarks either, until
 * they have been reconciled (reconcile.h).
 *
 * The mark names its catalog too. To any other catalog, that one is a writer like Spark or Trino, whose files it may
 * read. It may not write beside them unasked, since its jobs could well be the same ones, with empty bookmarks. */
#pragma once

#include "catalog/commit/slots.h"

#include <glib.h>

/* What the server keeps of its own era. Zeroed, it is ready. */
typedef struct {
    int64_t id; /* 0 until the first step; under the write lock */
    GMutex lock;
    GHashTable *known_places;
} Era;

void era_release(Era *era);

/* Where the name of one of skep's files has this after the attempt's prefix, the file took the place of others. */
#define REWRITTEN_TAG "r"

/* In a write transaction. A step's name is 32 hexadecimal digits. */
const char *step_take(Context *context);
/* In a transaction. An attempt that has not committed is not known. */
bool step_is_known(Context *context, const char *step);
/* The name of the attempt's folder, which has the form of a UUID. */
const char *step_folder(Arena *arena, const char *step);
const char *step_file_prefix(Arena *arena, const char *step);
/* The attempt that wrote the file, by its base name. NULL for anyone else's file. `rewritten` may be NULL. */
const char *step_of_file(Arena *arena, const char *name, bool *rewritten);

/* The table's plain folder, if `place` is a hidden one in that; otherwise `place`. */
const char *plain_place(Arena *arena, const char *place);
/* In a transaction. The table whose plain folder that is, and its DATABASE.TABLE; NULL if there is none. */
Table *marked_table(Context *context, const char *place);
const char *marked_table_name(Context *context, const char *place);
/* Always false. Says what to do about a catalog that is older than the folder. `table` may be NULL. */
bool refuse_as_behind(Context *context, const char *table, const char *place);

typedef struct {
    const char *step;     /* NULL if there is no mark */
    const char *addition; /* the last attempt that added files beside others, or NULL */
    bool is_foreign;      /* another catalog's, rather than a later state's of this one */
} Mark;

/* The rest runs outside any transaction. `place` is a table's plain folder, or a hidden folder in that. */

MUST_CHECK bool mark_read(Context *context, const char *place, Mark *mark);
/* Whether the table's files are newer than this catalog. Another catalog's mark says nothing of that. */
MUST_CHECK bool mark_is_ahead(Context *context, int64_t table_id, const char *place, bool *is_ahead);
/* What tells that where there is no mark, since an engine has deleted the table's whole folder. */
MUST_CHECK bool hidden_folder_has_gone(Context *context, int64_t table_id, bool *has_gone);
/* Fails with ERROR_REFUSED, saying what to do, if the catalog does not know the mark. A catalog falls behind only while
 * it is not served, so a folder that has passed is not looked at again. */
MUST_CHECK bool mark_require_known(Context *context, const char *place);
/* The same, always looking, and then marks the folder with a new step. `added` is the key of a file that is
 * about to be published, or NULL. */
MUST_CHECK bool mark_renew(Context *context, const char *place, const char *added);
/* Without looking at the old one. */
MUST_CHECK bool mark_write(Context *context, const char *place, const char *addition);

/* Deletes what a crash left of a local mark that was being written. The caller holds the table for writing. */
MUST_CHECK bool mark_clear_drafts(Context *context, const char *place);

/* mark_require_known, for a table. */
MUST_CHECK bool table_require_known(Context *context, const Table *table);
/* The same, but a foreign mark passes, unless the table points into a hidden folder, which that catalog will delete. */
MUST_CHECK bool table_require_readable(Context *context, const Table *table);
