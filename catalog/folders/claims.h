/* Finds whose files lie in a folder, so that no drop or rename takes another table's files with it. */
#pragma once

#include "catalog/catalog.h"

#include <glib.h>

typedef struct {
    const char *place;
    /* The default folder that the catalog gave the owner, if it has one. An unpartitioned table further up, such as one
     * laid over the whole warehouse, has no claim in there. */
    const char *home;
    /* The owner, if it is still registered: its own claim does not count. */
    int64_t table_id;
    const char *partition; /* NULL for all of the table's */
    bool is_database;
    bool with_dropped;   /* the files that dropped tables left count too (kept_folders.h) */
    GHashTable *leaving; /* the ids of more tables whose claims do not count; may be NULL */
} ClaimQuery;

typedef struct {
    bool whole;     /* all of the folder is somebody else's */
    Strings places; /* or these parts are; sorted */
} Claims;

MUST_CHECK bool claims_find(Context *context, const ClaimQuery *query, Claims *claims);
