/* The server's side of a running Glue script: what it has read, what it has written, and the commit of both.
 *
 * A script names its sources and sinks as it goes. Each source is planned as a job's is (engine/sources.h), and each
 * sink is a folder in an attempt's staging (catalog/commit/commit.h), which Spark fills. A commit takes all of them
 * since the commit before. Nothing else of a script is known here.
 *
 * One thread at a time may use a Script, outside any transaction. It keeps no pointer to a request, and results stay
 * its own. */
#pragma once

#include "engine/run.h"
#include "schema/formats.h"

#include <glib.h>

typedef struct Script Script;

typedef struct {
    const char *job;
    JobRunOptions run;
    MaybeInt on_rewrite; /* RewrittenPolicy */
} ScriptOptions;

/* Waits for its turn at the job's bookmarks. `options` must outlive it. */
MUST_CHECK bool script_begin(Context *context, ActiveRun *active, const ScriptOptions *options, Script **script);
/* Discards what is not committed, and fills the report in the context's arena. */
void script_end(Script *script, Context *context, RunReport *report);

/* A secret that only this run's script is given. */
const char *script_token(const Script *script);

/* A table, or else paths. */
typedef struct {
    const char *name; /* its bookmark's key; without one it is read whole */
    const char *table, *where;
    bool lists_partitions; /* only find those that pass `where` */
    Strings partitions;    /* if set, only these are read */
    Strings paths;
    bool recurses;
    Strings exclusions; /* globs */
} ScriptSource;

typedef struct {
    const char *name;
    Strings values;
} NamedPartition;

typedef struct {
    PlanSource plan; /* without a table if it is of paths */
    Format format;   /* these three say how to read a table's files, as a job would */
    const char *null_text;
    Strings json_keys; /* of the columns */
    LIST(NamedPartition) partitions;
    bool advances; /* the next commit moves a bookmark past these files */
} ScriptInput;

/* `excluded` may be NULL. It is tried on each file's path, and on the part of that below the source's. */
MUST_CHECK bool script_read(Script *script, const ScriptSource *source, const GRegex *excluded, ScriptInput *input,
                            Error *error);

/* A table, which is created at `location` if it is missing; or else that folder alone. */
typedef struct {
    const char *table, *location;
    Columns columns, partition_keys;
    bool keeps_schema;
} ScriptSink;

typedef struct {
    int64_t id;
    const char *folder; /* a place that does not exist yet, for Spark's `key=value/` folders and files */
    Columns columns;    /* of the table as it will be, whose types the files must have */
} SinkFolder;

extern const Shape script_source_shape, script_sink_shape;

MUST_CHECK bool script_open_sink(Script *script, const ScriptSink *sink, SinkFolder *folder, Error *error);
/* Takes what the folder holds now. Until then, no commit includes it. */
MUST_CHECK bool script_finish_sink(Script *script, int64_t id, int64_t rows, Error *error);

/* The script has met this error since its last commit, and may go on all the same. */
void script_note_error(Script *script, const char *text);

/* `unfinished`, if set, is why some rows may not have reached their sinks: the commit then fails rather than move a
 * bookmark. After a failure here, every later call fails in the same way. */
MUST_CHECK bool script_commit(Script *script, const char *unfinished, Error *error);
/* For a script that has ended well: commits what it has written since. If that is nothing, the bookmarks stay. After a
 * noted error, the work counts as unfinished. */
MUST_CHECK bool script_commit_rest(Script *script, Error *error);
