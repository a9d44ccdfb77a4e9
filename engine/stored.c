/* Checks and stores jobs, scheduled compactions and rulesets. */
#include "engine/stored.h"

#include "base/cron.h"
#include "catalog/runs/bookmarks.h"
#include "catalog/runs/follow_ups.h"
#include "engine/quality/dqdl.h"
#include "schema/json.h"

#include <glib.h>
#include <jansson.h>

#define invalid(error, ...) fail(error, ERROR_INVALID_OBJECT, __VA_ARGS__)

enum { MOST_UPSTREAM_JOBS = 1000 };

/* What Glue keeps for its own workers. skep hands it back, and reads only their type and number. */
typedef struct {
    const char *role, *mode, *log_uri, *security, *version, *worker_type, *execution_class, *window;
    MaybeBool queuing;
    MaybeInt allocated, workers;
    MaybeDouble capacity;
    struct JobExtrasPart {
        Strings connections;
        MaybeInt delay;
    } * connections, *notification;
} JobExtras;
typedef struct JobExtrasPart JobExtrasPart;

/* clang-format off */
const Shape job_extras_shape = STRUCT_SHAPE(JobExtras,
    MEMBER(JobExtras, role, "Role", &string_shape),
    MEMBER(JobExtras, mode, "JobMode", &string_shape),
    MEMBER(JobExtras, log_uri, "LogUri", &string_shape),
    MEMBER(JobExtras, security, "SecurityConfiguration", &string_shape),
    MEMBER(JobExtras, version, "GlueVersion", &string_shape),
    MEMBER(JobExtras, worker_type, "WorkerType", &string_shape),
    MEMBER(JobExtras, execution_class, "ExecutionClass", &string_shape),
    MEMBER(JobExtras, window, "MaintenanceWindow", &string_shape),
    MEMBER(JobExtras, queuing, "JobRunQueuingEnabled", &maybe_bool_shape),
    MEMBER(JobExtras, allocated, "AllocatedCapacity", &maybe_i32_shape),
    MEMBER(JobExtras, workers, "NumberOfWorkers", &maybe_i32_shape),
    MEMBER(JobExtras, capacity, "MaxCapacity", &maybe_double_shape),
    MEMBER(JobExtras, connections, "Connections",
           STRUCT_OF(JobExtrasPart, MEMBER(JobExtrasPart, connections, "Connections", &strings_shape))),
    MEMBER(JobExtras, notification, "NotificationProperty",
           STRUCT_OF(JobExtrasPart, MEMBER(JobExtrasPart, delay, "NotifyDelayAfter", &maybe_i32_shape))));

const Shape job_command_shape = STRUCT_SHAPE(JobCommand,
    FIELD(JobCommand, 1, name, &string_shape, .json = "Name"),
    FIELD(JobCommand, 2, script, &string_shape, .json = "ScriptLocation"),
    FIELD(JobCommand, 3, python_version, &string_shape, .json = "PythonVersion"),
    FIELD(JobCommand, 4, runtime, &string_shape, .json = "Runtime"));

const Shape job_execution_shape = STRUCT_SHAPE(JobExecution,
    FIELD(JobExecution, 1, most_at_once, &maybe_i32_shape, .json = "MaxConcurrentRuns", .most = MOST_CONCURRENT_RUNS));

static const Shape stored_job_shape = STRUCT_SHAPE(StoredJob, STORED_JOB_FIELDS,
    FIELD(StoredJob, 11, is_confined, &bool_shape));

const Shape glue_table_shape = STRUCT_SHAPE(GlueTable,
    FIELD(GlueTable, 1, catalog_id, &string_shape, .json = "CatalogId"),
    FIELD(GlueTable, 2, database, &string_shape, .json = "DatabaseName", .flags = FIELD_REQUIRED),
    FIELD(GlueTable, 3, name, &string_shape, .json = "TableName", .flags = FIELD_REQUIRED),
    FIELD(GlueTable, 4, options, &parameters_shape, .json = "AdditionalOptions"));

static const Shape ruleset_shape = STRUCT_SHAPE(Ruleset, RULESET_FIELDS,
    FIELD(Ruleset, 5, client_token, &string_shape));
/* clang-format on */

bool stored_job_queues(const StoredJob *job)
{
    json_t *extras = job->glue_extras ? json_loads(job->glue_extras, 0, NULL) : NULL;
    bool queues = json_is_true(json_object_get(extras, "JobRunQueuingEnabled"));
    json_decref(extras);
    return queues;
}

bool stored_job_of(Context *context, const Definition *definition, StoredJob *job)
{
    if (!stored_decode(context, definition->body, &stored_job_shape, job))
        return false;
    job->name = definition->name;
    return true;
}

bool stored_job_get(Context *context, const char *name, StoredJob *job)
{
    Definition *definition;
    return definition_get(context, JOB_KIND, name, &definition) && stored_job_of(context, definition, job);
}

bool stored_job_is_script(const StoredJob *job)
{
    return job->command && (!job->command->name || text_equal(job->command->name, SCRIPT_COMMAND));
}

bool stored_job_runs_code(const StoredJob *job)
{
    return stored_job_is_script(job) || job_is_on_spark(job->declared);
}

bool stored_job_workers(Context *context, const StoredJob *job, Workers *workers)
{
    JobExtras extras = {0};
    bool ok = !job->glue_extras || json_decode(context->arena, bytes_of(job->glue_extras), &job_extras_shape, &extras,
                                               JSON_SKIP_UNKNOWN, context->error);
    *workers = (Workers){extras.worker_type, extras.workers};
    return ok;
}

bool rules_check(Arena *arena, const char *rules, Error *error)
{
    return rules ? dqdl_parse(arena, rules, &(ParsedRuleset){0}, error) : invalid(error, "a ruleset needs rules");
}

static bool is_within(int64_t number, int64_t most)
{
    return number >= 0 && number <= most;
}

bool job_check_whole(Arena *arena, const Job *job, Error *error)
{
    if (!job_check(arena, job, error))
        return false;
    if (!is_within(job->retries, MOST_RETRIES) || !is_within(job->max_concurrent_runs, MOST_CONCURRENT_RUNS) ||
        !is_within(job->timeout_seconds, (int64_t)LONGEST_TIMEOUT_MINUTES * 60))
        return invalid(error, "job '%s' may have 0 to %d retries, 1 to %d runs at once, and a timeout of up to 7 days",
                       job->name, MOST_RETRIES, MOST_CONCURRENT_RUNS);
    if (job->limits && (!is_within(job->limits->memory_mb, INT32_MAX) || !is_within(job->limits->threads, INT16_MAX)))
        return invalid(error, "job '%s' has a memory or thread limit that is out of range", job->name);
    return (text_is_empty(job->schedule) || cron_parse(job->schedule, &(Cron){0}, error)) &&
           (!job->quality || rules_check(arena, job->quality, error));
}

/* Sets `kind` to NULL if nothing has that name. */
static bool find_upstream(Context *context, const char *name, Upcoming *upcoming, void *data, const char **kind,
                          Strings *after)
{
    *after = (Strings){0};
    *kind = upcoming ? upcoming(data, name, after) : NULL;
    static const char *const kinds[] = {JOB_KIND, "crawler"};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        Definition *definition;
        StoredJob stored = {0};
        if (text_equal(*kind, kinds[i]))
            continue;
        if (!definition_get(context, kinds[i], name, &definition)) {
            if (!error_forgive_missing(context->error))
                return false;
            continue;
        }
        if (*kind)
            return invalid(context->error, "'after' names '%s', which is both a job and a crawler: rename one", name);
        *kind = kinds[i];
        if (text_equal(*kind, JOB_KIND) && !stored_job_of(context, definition, &stored))
            return false;
        *after = stored.declared ? stored.declared->after : (Strings){0};
    }
    return true;
}

bool job_check_after(Context *context, const Job *job, Upcoming *upcoming, void *data)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    Strings queue = {0};
    EACH (name, job->after)
        *list_add(context->arena, &queue) = *name;
    for (size_t i = 0; i < queue.count; i++) {
        const char *name = queue.items[i], *kind;
        Strings after;
        if (text_equal(name, job->name))
            return invalid(context->error, "job '%s' would run after itself, without end", job->name);
        if (!g_hash_table_add(seen, (char *)name))
            continue;
        if (g_hash_table_size(seen) > MOST_UPSTREAM_JOBS)
            return invalid(context->error, "job '%s' comes after more than %d others", job->name, MOST_UPSTREAM_JOBS);
        if (!find_upstream(context, name, upcoming, data, &kind, &after))
            return false;
        if (!kind && i < job->after.count)
            return invalid(context->error, "'after' names '%s', but there is no such job or crawler", name);
        EACH (further, after)
            *list_add(context->arena, &queue) = *further;
    }
    return true;
}

static bool check_stored_job(Context *context, StoredJob *job)
{
    Error *error = context->error;
    const JobCommand *command = job->command;
    if (job->retries.value < 0 || (job->timeout_minutes.set && job->timeout_minutes.value < 1) ||
        (job->execution && job->execution->most_at_once.value < 0))
        return invalid(error, "MaxRetries and MaxConcurrentRuns must not be negative, and Timeout is at least 1");
    if (job->declared) {
        job->declared->name = job->name;
        if (command && (!text_equal(command->name, SQL_COMMAND) || !text_is_empty(command->script)))
            return invalid(error, "a job has a Definition or a Command, not both");
        return job_check_whole(context->arena, job->declared, error);
    }
    if (!command)
        return invalid(error, "a job needs a Command or, over REST, a Definition");
    return !text_equal(command->name, SQL_COMMAND) || !text_is_empty(command->script) ||
           invalid(error, "the command '" SQL_COMMAND "' needs a ScriptLocation that names a job file");
}

static bool write_job(Context *context, const StoredJob *job, bool is_new)
{
    Definition definition = {
        .kind = JOB_KIND, .name = job->name, .body = stored_encode(context, &stored_job_shape, job)};
    RunConditions conditions = {0};
    if (job->declared) {
        definition.schedule = job->declared->schedule;
        EACH (name, job->declared->after)
            *list_add(context->arena, &conditions) = (RunCondition){"", *name, RUN_SUCCEEDED};
    }
    if (!(is_new ? definition_create : definition_update)(context, &definition))
        return false;
    conditions_set(context, (Watcher){JOB_KIND, job->name}, conditions);
    return true;
}

bool stored_job_save(Context *context, StoredJob *job, bool is_new)
{
    return check_stored_job(context, job) && ATOMICALLY(context, write_job(context, job, is_new));
}

bool stored_job_delete(Context *context, const char *name)
{
    return ATOMICALLY(context, definition_delete(context, JOB_KIND, name) && bookmarks_forget(context, name, NULL));
}

bool stored_compaction_of(Context *context, const Definition *definition, StoredCompaction *stored)
{
    stored->schedule = definition->schedule;
    return stored_decode(context, definition->body, &compaction_shape, &stored->compaction);
}

bool stored_compaction_get(Context *context, const char *table, StoredCompaction *stored)
{
    Definition *definition;
    return definition_get(context, COMPACTION_KIND, text_lower(context->arena, table), &definition) &&
           stored_compaction_of(context, definition, stored);
}

static bool create_or_update(Context *context, Definition *definition)
{
    return definition_update(context, definition) ||
           (error_forgive_missing(context->error) && definition_create(context, definition));
}

bool stored_compaction_save(Context *context, const StoredCompaction *stored)
{
    Compaction compaction = stored->compaction;
    compaction.table = text_lower(context->arena, compaction.table);
    if (text_is_empty(stored->schedule) || compaction.dry_run || compaction.file_size < 0)
        return invalid(context->error, "a stored compaction needs a schedule, and is no dry run");
    Definition definition = {.kind = COMPACTION_KIND,
                             .name = compaction.table,
                             .body = stored_encode(context, &compaction_shape, &compaction),
                             .schedule = stored->schedule};
    return table_name_parse(context->arena, compaction.table, &(TableName){0}, context->error) &&
           ATOMICALLY(context, create_or_update(context, &definition));
}

bool ruleset_of(Context *context, const Definition *definition, Ruleset *ruleset)
{
    return stored_decode(context, definition->body, &ruleset_shape, ruleset);
}

bool ruleset_get(Context *context, const char *name, Ruleset *ruleset)
{
    Definition *definition;
    return definition_get(context, RULESET_KIND, name, &definition) && ruleset_of(context, definition, ruleset);
}

bool ruleset_save(Context *context, const Ruleset *ruleset, bool is_new)
{
    Definition definition = {
        .kind = RULESET_KIND, .name = ruleset->name, .body = stored_encode(context, &ruleset_shape, ruleset)};
    return rules_check(context->arena, ruleset->rules, context->error) &&
           (is_new ? definition_create : definition_update)(context, &definition);
}
