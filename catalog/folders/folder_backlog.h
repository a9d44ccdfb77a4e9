/* Folder work that could not be settled, and waits in memory for another try. Its journal entry stays meanwhile. */
#pragma once

#include "catalog/folders/folder_work.h"

typedef struct FolderBacklog FolderBacklog;

FolderBacklog *folder_backlog_new(void);
void folder_backlog_free(FolderBacklog *backlog);

/* Adds a copy of the work, or replaces the one with its id. The caller leases its places. */
void folder_backlog_put(Context *context, const FolderWork *work, const char *cause);
void folder_backlog_remove(Context *context, int64_t id);
/* Copies the work with the lowest id above `after`. False if there is none. */
bool folder_backlog_next(Context *context, int64_t after, FolderWork *work);

typedef enum {
    FOLDER_REGISTERED, /* kept out of folders that the work has yet to empty */
    FOLDER_CHANGED,    /* deleted, moved or written by a job: also kept out of those that it has yet to compare */
} FolderUse;

/* Fails with ERROR_REFUSED if such work stands in the way. NULL places are passed over. */
MUST_CHECK bool folder_backlog_require_clear(Context *context, Strings places, FolderUse use);
MUST_CHECK bool folder_backlog_require_clear_at(Context *context, const char *place, FolderUse use);
