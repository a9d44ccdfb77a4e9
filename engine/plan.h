/* What a run's child process is given, and what it hands back.
 *
 * The server runs `skep compute` with a Plan on standard input, and reads a Manifest from standard output, both in
 * Thrift's binary protocol (schema/wire.h; base/child.h has the rest). The child reads its inputs, local ones in place
 * and S3's through storage/ with If-Match, and writes nowhere but in `scratch`. It never touches the target's store or
 * the state file. The server uploads the files that the manifest names, outside any transaction, checks that local
 * inputs are unchanged, commits, and removes `scratch`. */
#pragma once

#include "engine/job.h"

#define COMPUTE_COMMAND "compute"

typedef enum {
    PLAN_TRANSFORM = 1, /* runs `sql` over `sources`, writes its rows as `target` says, and judges them by `quality` */
    PLAN_PREVIEW,       /* the same SQL, for the first `preview_rows` rows and the columns; no files and no gates */
    PLAN_REWRITE,       /* writes each of `rewrites` anew: a compaction, or the second step of a merge */
    PLAN_EVALUATE,      /* judges the first source by `quality`; rules may name the other sources */
} PlanKind;

/* In both directions, partition values are text as the catalog has it: unescaped, and DEFAULT_PARTITION for NULL. */

typedef struct {
    const char *path, *etag; /* as in storage/objects.h */
    int64_t size;
    Strings values; /* of its partition; none in an unpartitioned table */
} InputFile;
typedef LIST(InputFile) InputFiles;

/* A source may have no files, and is then an empty table with these columns. */
typedef struct {
    const char *name;
    Table *table; /* its columns, partition keys and table_format: CSV, JSON or Parquet */
    InputFiles files;
    Resolutions resolve;
} PlanSource;
typedef LIST(PlanSource) PlanSources;

typedef struct {
    /* NULL before the first run. A column that it has is written with its type, wherever that type holds the SQL's
     * (type_widen by WIDEN_DECLARED returns it). The server judges every other difference from the manifest. */
    Table *table;
    Strings partition_by;
    Strings key; /* of a merge. PLAN_TRANSFORM fails if two of its rows have one key in one partition. */
    int64_t file_size, max_partitions; /* never 0 */
    bool needs_file; /* without partitions or rows it still gets one, which replaces those that the table has */
} PlanTarget;

/* Parquet files of one partition, to be read by the columns of `target->table`, which is set and already evolved. With
 * `target->key`, the result is the rows of `fresh`, and the rows of `files` whose key is not among them (NULL equals
 * NULL). Without, it is the rows of `files`. A file with a column that the table lacks fails the step. */
typedef struct {
    InputFiles files;
    Strings fresh; /* files that the PLAN_TRANSFORM before left in `scratch`; they must be kept */
} Rewrite;

typedef struct {
    const char *name;
    double value;
} Metric;
typedef LIST(Metric) Metrics;
typedef LIST(Metrics) MetricHistory; /* of earlier runs, newest first */

typedef struct {
    int64_t kind;        /* PlanKind */
    const char *scratch; /* an empty folder, made by the server, with no slash at its end */
    Strings roots;       /* for storage_new: places that hold every input */
    Limits *limits;      /* may be NULL */

    PlanSources sources;
    const char *sql;
    Parameters arguments; /* the values of `$name` in `sql`; there may be more than it uses */
    const char *quality;  /* may be NULL */
    MetricHistory history;
    PlanTarget *target;
    LIST(Rewrite) rewrites;
    int64_t preview_rows;
} Plan;

/* Snappy Parquet without the partition columns, and never without rows. The server gives it its final name. */
typedef struct {
    const char *file; /* its absolute path, anywhere in `scratch` */
    Strings values;   /* from PLAN_TRANSFORM */
    int64_t rewrite;  /* from PLAN_REWRITE: the index of the rewrite that made it */
    int64_t rows, size;
    bool is_in_store; /* from Spark: `file` is an object in the table's own store, and not in `scratch` */
} OutputFile;
typedef LIST(OutputFile) OutputFiles;

/* Types are Hive's. `partition_keys` are in the order of `partition_by`, and are not among `columns`. */
typedef struct {
    Columns columns, partition_keys;
    OutputFiles files;
} Output;

typedef struct {
    const char *rule, *message; /* the rule as written; what was measured, in words */
    bool passed;
    Metrics metrics;
    const char *example; /* of the values that made it fail, if single values did */
} RuleResult;
typedef LIST(RuleResult) RuleResults;

typedef struct {
    const char *source, *column;
    int64_t count;
} CastCount;
typedef LIST(CastCount) CastCounts;

typedef struct {
    const char *name;
    int64_t milliseconds;
} Phase;
typedef LIST(Phase) Phases;

typedef LIST(Strings) Rows;

/* A rule that does not pass is no failure of the child: it exits with 0, and the server publishes nothing. */
typedef struct {
    Output *output;  /* with its columns, even if there are no rows; NULL from PLAN_EVALUATE */
    Output *rejects; /* quarantined rows, unpartitioned, always with the same columns; NULL if there are none */
    /* From PLAN_REWRITE, the rows of all `files` by their footers. A compaction commits only if as many came out. */
    int64_t rows_in;
    CastCounts casts;
    RuleResults rules;
    Metrics metrics; /* what later runs get as `history` */
    Phases phases;
    Rows preview; /* as text, with NULL spelled out: `columns`, then `partition_keys` */
} Manifest;

extern const Shape plan_shape, manifest_shape;
extern const Shape metrics_shape, rule_results_shape, cast_counts_shape, phases_shape, rows_shape;
