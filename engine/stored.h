/* Jobs, scheduled compactions and rulesets, as the catalog keeps them (catalog/runs/definitions.h). */
#pragma once

#include "catalog/runs/definitions.h"
#include "engine/run.h"

#define RULESET_KIND "ruleset"
#define SQL_COMMAND "sql"
#define SCRIPT_COMMAND "glueetl"

enum { MOST_RETRIES = 10, MOST_CONCURRENT_RUNS = 1000, LONGEST_TIMEOUT_MINUTES = 10080, LONGEST_RULES = 65536 };

typedef struct {
    const char *name, *script, *python_version, *runtime;
} JobCommand;

typedef struct {
    MaybeInt most_at_once;
} JobExecution;

/* A job in Glue's terms. What it runs is `declared`, or else the file that `command` names. Where it and that Job both
 * have a setting, its own counts. */
typedef struct {
    const char *name, *description;
    JobCommand *command;
    Parameters default_arguments, fixed_arguments;
    MaybeInt retries, timeout_minutes;
    JobExecution *execution;
    const char *glue_extras;
    Job *declared;
    bool is_confined; /* no admin defined it, so its job file may not ask for Spark */
} StoredJob;

extern const Shape job_command_shape, job_execution_shape, job_extras_shape;

/* Rows for a struct that starts with a StoredJob. The name has none, since calls spell it in several ways. */
#define STORED_JOB_FIELDS                                                                                           \
    FIELD(StoredJob, 2, description, &string_shape, .json = "Description", .most = 2048),                           \
        FIELD(StoredJob, 3, command, &job_command_shape, .json = "Command"),                                        \
        FIELD(StoredJob, 4, default_arguments, &parameters_shape, .json = "DefaultArguments"),                      \
        FIELD(StoredJob, 5, fixed_arguments, &parameters_shape, .json = "NonOverridableArguments"),                 \
        FIELD(StoredJob, 6, retries, &maybe_i32_shape, .json = "MaxRetries", .most = MOST_RETRIES),                 \
        FIELD(StoredJob, 7, timeout_minutes, &maybe_i32_shape, .json = "Timeout", .most = LONGEST_TIMEOUT_MINUTES), \
        FIELD(StoredJob, 8, execution, &job_execution_shape, .json = "ExecutionProperty"),                          \
        FIELD(StoredJob, 9, glue_extras, &string_shape, .extras = &job_extras_shape),                               \
        FIELD(StoredJob, 10, declared, &job_shape, .json = "Definition", .flags = FIELD_NOT_GLUE)

MUST_CHECK bool stored_job_get(Context *context, const char *name, StoredJob *job);
MUST_CHECK bool stored_job_of(Context *context, const Definition *definition, StoredJob *job);
/* Glue's JobRunQueuingEnabled. */
bool stored_job_queues(const StoredJob *job);
/* Creates it, or replaces it whole. A run that is going keeps the definition that it started with. */
MUST_CHECK bool stored_job_save(Context *context, StoredJob *job, bool is_new);
/* With its runs and bookmarks, but not its output. Fails with ERROR_RUNNING. */
MUST_CHECK bool stored_job_delete(Context *context, const char *name);

/* As in Glue, a command without a name is SCRIPT_COMMAND. */
bool stored_job_is_script(const StoredJob *job);
/* A script, or Spark's SQL, which can call Java. Either runs as the server's user, who can read every key. */
bool stored_job_runs_code(const StoredJob *job);

typedef struct {
    const char *type;
    MaybeInt count;
} Workers;

MUST_CHECK bool stored_job_workers(Context *context, const StoredJob *job, Workers *workers);

/* job_check, and the rules on its settings, its schedule and its quality rules. */
MUST_CHECK bool job_check_whole(Arena *arena, const Job *job, Error *error);

/* What is about to be stored with a job. Returns the kind of that name, or NULL if it has none; sets `after` for a job.
 */
typedef const char *Upcoming(void *data, const char *name, Strings *after);
/* Each name in `after` must be one job or crawler, and none may lead back. `upcoming` may be NULL. Fails with
 * ERROR_INVALID_OBJECT. */
MUST_CHECK bool job_check_after(Context *context, const Job *job, Upcoming *upcoming, void *data);

/* Named by its table. */
typedef struct {
    Compaction compaction;
    const char *schedule;
} StoredCompaction;

MUST_CHECK bool stored_compaction_get(Context *context, const char *table, StoredCompaction *stored);
MUST_CHECK bool stored_compaction_of(Context *context, const Definition *definition, StoredCompaction *stored);
/* Creates or replaces it. */
MUST_CHECK bool stored_compaction_save(Context *context, const StoredCompaction *stored);

typedef struct {
    const char *catalog_id, *database, *name;
    Parameters options; /* of an evaluation's source: the predicates that choose its partitions */
} GlueTable;

/* `other` may be NULL. */
static inline bool glue_tables_match(const GlueTable *table, const GlueTable *other)
{
    return other && text_equal_nocase(table->database, other->database) && text_equal_nocase(table->name, other->name);
}

typedef struct {
    const char *name, *description;
    const char *rules; /* DQDL */
    GlueTable *table;  /* may be NULL */
    const char *client_token;
} Ruleset;

extern const Shape glue_table_shape;

/* Rows for a struct that starts with a Ruleset. */
#define RULESET_FIELDS                                                                      \
    FIELD(Ruleset, 1, name, &string_shape, .json = "Name"),                                 \
        FIELD(Ruleset, 2, description, &string_shape, .json = "Description", .most = 2048), \
        FIELD(Ruleset, 3, rules, &string_shape, .json = "Ruleset", .most = LONGEST_RULES),  \
        FIELD(Ruleset, 4, table, &glue_table_shape, .json = "TargetTable")

/* Fails with ERROR_INVALID_OBJECT unless it is DQDL. */
MUST_CHECK bool rules_check(Arena *arena, const char *rules, Error *error);
MUST_CHECK bool ruleset_get(Context *context, const char *name, Ruleset *ruleset);
MUST_CHECK bool ruleset_of(Context *context, const Definition *definition, Ruleset *ruleset);
MUST_CHECK bool ruleset_save(Context *context, const Ruleset *ruleset, bool is_new);
