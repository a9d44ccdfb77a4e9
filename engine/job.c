/* The shapes of a job, and the rules that its definition alone can break. */
#include "engine/job.h"

#include <glib.h>

const Shape write_mode_shape = ENUM_SHAPE("append", "replace_partitions", "merge");
const Shape resolve_shape = ENUM_SHAPE("fail", "cast", "quarantine", "truncate");
const Shape rewritten_shape = ENUM_SHAPE("fail", "reread", "ignore");
const Shape engine_shape = ENUM_SHAPE("embedded", "spark");

/* clang-format off */
const Shape resolutions_shape = MAP_SHAPE(Resolution, column, &string_shape, action, &resolve_shape);

const Shape limits_shape = STRUCT_SHAPE(Limits,
    FIELD(Limits, 1, memory_mb, &i64_shape, .json = "MemoryMb"),
    FIELD(Limits, 2, threads, &i64_shape, .json = "Threads"));

static const Shape job_source_shape = STRUCT_SHAPE(JobSource,
    FIELD(JobSource, 1, name, &string_shape, .json = "Name"),
    FIELD(JobSource, 2, table, &string_shape, .json = "Table"),
    FIELD(JobSource, 3, where, &string_shape, .json = "Where"),
    FIELD(JobSource, 4, bookmark, &maybe_bool_shape, .json = "Bookmark"),
    FIELD(JobSource, 5, on_rewrite, &rewritten_shape, .json = "OnRewrite"),
    FIELD(JobSource, 6, resolve, &resolutions_shape, .json = "Resolve"));

static const Shape job_target_shape = STRUCT_SHAPE(JobTarget,
    FIELD(JobTarget, 1, table, &string_shape, .json = "Table"),
    FIELD(JobTarget, 2, location, &string_shape, .json = "Location"),
    FIELD(JobTarget, 3, partition_by, &strings_shape, .json = "PartitionBy"),
    FIELD(JobTarget, 4, mode, &write_mode_shape, .json = "Mode"),
    FIELD(JobTarget, 5, key, &strings_shape, .json = "Key"),
    FIELD(JobTarget, 6, file_size, &i64_shape, .json = "FileSize"),
    FIELD(JobTarget, 7, max_partitions, &i64_shape, .json = "MaxPartitions"),
    FIELD(JobTarget, 8, rejects, &string_shape, .json = "Rejects"));

const Shape job_shape = STRUCT_SHAPE(Job,
    FIELD(Job, 1, name, &string_shape, .json = "Name"),
    FIELD(Job, 2, description, &string_shape, .json = "Description"),
    FIELD(Job, 3, sources, LIST_OF(&job_source_shape), .json = "Sources"),
    FIELD(Job, 4, sql, &string_shape, .json = "Sql"),
    FIELD(Job, 5, quality, &string_shape, .json = "Quality"),
    FIELD(Job, 6, target, &job_target_shape, .json = "Target"),
    FIELD(Job, 7, arguments, &parameters_shape, .json = "Arguments"),
    FIELD(Job, 8, limits, &limits_shape, .json = "Limits"),
    FIELD(Job, 9, schedule, &string_shape, .json = "Schedule"),
    FIELD(Job, 10, after, &strings_shape, .json = "After"),
    FIELD(Job, 11, timeout_seconds, &i64_shape, .json = "TimeoutSeconds"),
    FIELD(Job, 12, retries, &i64_shape, .json = "Retries"),
    FIELD(Job, 13, max_concurrent_runs, &i64_shape, .json = "MaxConcurrentRuns"),
    FIELD(Job, 14, engine, &engine_shape, .json = "Engine"));
/* clang-format on */

#define invalid(error, ...) fail(error, ERROR_INVALID_OBJECT, __VA_ARGS__)

bool table_name_parse(Arena *arena, const char *text, TableName *name, Error *error)
{
    const char *dot = text ? strchr(text, '.') : NULL;
    if (!dot || dot == text || !dot[1])
        return invalid(error, "a table is named as DATABASE.TABLE, not '%s'", text ? text : "");
    name->database = text_lower(arena, arena_strndup(arena, text, (size_t)(dot - text)));
    name->name = text_lower(arena, dot + 1);
    return true;
}

bool job_source_has_bookmark(const Job *job, const JobSource *source)
{
    if (source->bookmark.set)
        return source->bookmark.value;
    return source == job->sources.items && job_mode(job) != MODE_REPLACE_PARTITIONS;
}

static bool check_source(Arena *arena, const Job *job, const JobSource *source, Error *error)
{
    TableName table;
    if (text_is_empty(source->name))
        return invalid(error, "a source needs a name");
    for (const JobSource *earlier = job->sources.items; earlier < source; earlier++)
        if (text_equal_nocase(earlier->name, source->name))
            return invalid(error, "two sources are named '%s'", source->name);
    if (!table_name_parse(arena, source->table, &table, error))
        return false;
    if (!job_source_has_bookmark(job, source))
        return true;
    if (job_mode(job) == MODE_REPLACE_PARTITIONS)
        return invalid(error,
                       "source '%s' has a bookmark, so replace_partitions would replace whole partitions with only "
                       "their new rows; remove the bookmark, or use merge",
                       source->name);
    if (text_equal_nocase(source->table, job->target->table))
        return invalid(error,
                       "source '%s' has a bookmark on the job's own target, so each run would read the last's output",
                       source->name);
    return true;
}

static bool check_target(Arena *arena, const JobTarget *target, WriteMode mode, Error *error)
{
    TableName table;
    if (!table_name_parse(arena, target->table, &table, error) ||
        (target->rejects && !table_name_parse(arena, target->rejects, &table, error)))
        return false;
    if (text_equal_nocase(target->rejects, target->table))
        return invalid(error, "the rejects table must not be the target");
    if (mode == MODE_MERGE && !target->key.count)
        return invalid(error, "a merge needs a key");
    if (mode != MODE_MERGE && target->key.count)
        return invalid(error, "a key counts only with mode: merge");
    if (target->file_size < 0 || target->max_partitions < 0)
        return invalid(error, "file_size and max_partitions must not be negative");
    EACH (key, target->partition_by)
        for (const char **earlier = target->partition_by.items; earlier < key; earlier++)
            if (text_equal_nocase(*earlier, *key))
                return invalid(error, "partition_by names '%s' twice", *key);
    return true;
}

static bool check_parts(Arena *arena, const Job *job, Error *error)
{
    if (!job->sources.count || text_is_empty(job->sql) || !job->target)
        return invalid(error, "it needs sources, sql and a target");
    if (!check_target(arena, job->target, job_mode(job), error))
        return false;
    EACH (source, job->sources)
        if (!check_source(arena, job, source, error))
            return false;
    return true;
}

bool job_check(Arena *arena, const Job *job, Error *error)
{
    if (text_is_empty(job->name))
        return invalid(error, "a job needs a name");
    if (check_parts(arena, job, error))
        return true;
    error_prefix(error, "job '%s': ", job->name);
    return false;
}
