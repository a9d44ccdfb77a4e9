/* Folder work that must agree with a transaction, whenever skep is killed.
 *
 * A deletion is journalled by the transaction that drops its owner, and done afterwards: a crash leaves files that
 * nothing points at, and the next start deletes them.
 *
 * A move is journalled first, then begun, and then one transaction repoints the catalog and marks the move as
 * committed. A crash before that transaction is undone at the next start, and one after it is finished.
 *
 * Work that the store refuses stays in the journal and is tried again (folder_backlog.h). Engines may by then have
 * written to its folders by path, so a late try takes only files that were there at the commit. */
#pragma once

#include "catalog/folders/claims.h"

typedef struct {
    ClaimQuery folder;    /* what to delete, or to move */
    const char *target;   /* of a move */
    const char *prune_to; /* afterwards, empty parents go up to this place */
    bool keep_folder;     /* only empty it */
    Strings spared;       /* by a deletion, besides what is claimed when it is done */
    bool committed;
    int64_t commit_time; /* in microseconds since 1970 */
    bool is_late;        /* a try has failed, or skep was down before a deletion */
} FolderJob;

typedef struct {
    LIST(FolderJob) jobs;
    int64_t id;        /* in the journal */
    const char *token; /* work_tokens.h */
} FolderWork;

extern const Shape folder_work_shape;

/* Whether the rules call for folder work at this place, and skep may do it there. */
bool folder_is_workable(const Context *context, const char *place);

/* Plans a deletion, or refuses one outside the permitted places. A job without a place is passed over. */
MUST_CHECK bool folder_work_delete(Context *context, FolderWork *work, FolderJob job);
/* Makes the deletions planned so far spare what is claimed now, other than by the `leaving` tables. This is for a
 * change that also drops tables without their files: their claims are gone by the time of the deletions. */
MUST_CHECK bool folder_work_spare_claimed(Context *context, FolderWork *work, GHashTable *leaving);
/* Plans a move, or refuses one outside the permitted places. */
MUST_CHECK bool folder_work_move(Context *context, FolderWork *work, FolderJob job);

/* Leases the jobs' places and `others`, checks that the moves take and overwrite nobody's files, and begins them. */
MUST_CHECK bool folder_work_begin(Context *context, FolderWork *work, Strings others);
/* Inside the change's transaction. */
MUST_CHECK bool folder_work_commit(Context *context, FolderWork *work);
/* After that transaction, with its outcome. Finishes or undoes the work, and fails if the change or the work did. */
MUST_CHECK bool folder_work_end(Context *context, FolderWork *work, bool committed);

/* Runs `calls` as the change's transaction, with the folder work round it. */
#define WRITING_WITH_FOLDERS(context, work, others, calls)      \
    folder_work_end(context, work,                              \
                    folder_work_begin(context, work, others) && \
                        WRITING(context, (calls) && folder_work_commit(context, work)))

/* At start-up. Work that came back with an older state file is logged and forgotten. */
MUST_CHECK bool folder_work_recover(Context *context);
/* Tries the backlog once. */
void folder_work_retry(Catalog *catalog);
