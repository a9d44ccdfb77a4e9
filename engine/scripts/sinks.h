/* The tables and folders that a script writes, each with one staging folder for all its sinks. */
#pragma once

#include "catalog/commit/commit.h"
#include "engine/scripts/script.h"

typedef struct {
    int64_t id;
    ScriptSink request;
    const char *folder; /* below the staging folder, with a slash at its end */
    bool is_finished;
    SlotFiles files; /* by their keys below `folder` */
    int64_t rows;
} Sink;

typedef struct {
    const char *name; /* a table's hold_key, or a folder's place */
    bool is_table;
    Staging staging;
    LIST(Sink) sinks;
} Destination;
typedef LIST(Destination) Destinations;

/* `request` must last as long as the destinations, and its columns are respelt. Refuses now whatever the commit would.
 */
MUST_CHECK bool sink_open(Context *context, const char *job, Destinations *destinations, int64_t id,
                          const ScriptSink *request, SinkFolder *folder);
MUST_CHECK bool sink_finish(Context *context, Destinations destinations, int64_t id, int64_t rows);

bool destination_has_files(const Destination *destination);
/* The caller holds the table for writing. */
MUST_CHECK bool destination_table_commit(Context *context, const char *job, const Destination *destination,
                                         TableCommit *commit);
FolderCommit destination_folder_commit(Arena *arena, const Destination *destination);
