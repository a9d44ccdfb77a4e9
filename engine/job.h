/* A job as its file declares it. Members are named as the file's keys are; zero or unset stands for the default. */
#pragma once

#include "base/error.h"
#include "catalog/writers.h"
#include "schema/objects.h"

enum { DEFAULT_FILE_SIZE = 256 << 20, DEFAULT_MAX_PARTITIONS = 1000 };

/* The numbers of these four are stored. */
typedef enum { MODE_APPEND = 1, MODE_REPLACE_PARTITIONS, MODE_MERGE } WriteMode;
typedef enum { RESOLVE_FAIL = 1, RESOLVE_CAST, RESOLVE_QUARANTINE, RESOLVE_TRUNCATE } Resolve;
typedef enum { REWRITTEN_FAIL = 1, REWRITTEN_REREAD, REWRITTEN_IGNORE } RewrittenPolicy;
typedef enum { ENGINE_EMBEDDED = 1, ENGINE_SPARK } Engine;

typedef struct {
    const char *column;
    MaybeInt action; /* Resolve */
} Resolution;
typedef LIST(Resolution) Resolutions;

typedef struct {
    const char *name;  /* in the SQL, and its bookmark's key */
    const char *table; /* DATABASE.TABLE */
    const char *where; /* on partition keys; `$name` is a run argument */
    MaybeBool bookmark;
    MaybeInt on_rewrite; /* RewrittenPolicy: what to do when data that was consumed has changed */
    Resolutions resolve;
} JobSource;
typedef LIST(JobSource) JobSources;

typedef struct {
    const char *table;    /* DATABASE.TABLE */
    const char *location; /* of a table that the first run creates; by default in the database's folder */
    Strings partition_by;
    MaybeInt mode; /* WriteMode */
    Strings key;   /* of a merge */
    int64_t file_size, max_partitions;
    const char *rejects; /* DATABASE.TABLE for quarantined rows; by default the target's name and `_rejects` */
} JobTarget;

typedef struct {
    int64_t memory_mb, threads;
} Limits;

typedef struct {
    const char *name, *description;
    JobSources sources;
    const char *sql;     /* `$name` is a run argument */
    const char *quality; /* DQDL */
    JobTarget *target;
    Parameters arguments; /* defaults */
    Limits *limits;
    MaybeInt engine; /* Engine */

    /* When it runs. engine/run.h pays these no heed. */
    const char *schedule;
    Strings after;
    int64_t timeout_seconds, retries, max_concurrent_runs;
} Job;

extern const Shape write_mode_shape, resolve_shape, rewritten_shape, engine_shape;
extern const Shape resolutions_shape, limits_shape, job_shape;

/* The rules that need no catalog. Fails with ERROR_INVALID_OBJECT. */
MUST_CHECK bool job_check(Arena *arena, const Job *job, Error *error);

static inline WriteMode job_mode(const Job *job)
{
    return job->target->mode.set ? (WriteMode)job->target->mode.value : MODE_APPEND;
}

/* Where its quarantined rows go, if it has any. */
static inline const char *job_rejects_table(Arena *arena, const Job *job)
{
    return job->target->rejects ? job->target->rejects : text_concat(arena, job->target->table, "_rejects");
}

static inline bool job_is_on_spark(const Job *job)
{
    return job && job->engine.value == ENGINE_SPARK;
}

/* Unless it says, the first source has a bookmark, except with replace_partitions. */
bool job_source_has_bookmark(const Job *job, const JobSource *source);

typedef struct {
    const char *database, *name;
} TableName;

/* Splits DATABASE.TABLE and lowers its case. Fails with ERROR_INVALID_OBJECT. */
MUST_CHECK bool table_name_parse(Arena *arena, const char *text, TableName *name, Error *error);
