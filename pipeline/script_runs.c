/* Turns a Glue job's settings and arguments into a submission, and keeps the script's state while it runs. */
#include "pipeline/script_runs.h"

#include "catalog/access_keys.h"
#include "engine/scripts/script.h"
#include "engine/spark/submit.h"
#include "engine/worker.h"
#include "schema/json.h"
#include "storage/folders.h"
#include "storage/objects.h"

#define invalid(context, ...) fail((context)->error, ERROR_INVALID_ARGUMENT, __VA_ARGS__)

typedef struct {
    const char *name, *cores, *memory;
} WorkerType;

/* An executor has a worker's cores, and five eighths of its memory. */
static const WorkerType worker_types[] = {
    {"Standard", "4", "10g"}, {"G.025X", "2", "2560m"}, {"G.1X", "4", "10g"},    {"G.2X", "8", "20g"},
    {"G.4X", "16", "40g"},    {"G.8X", "32", "80g"},    {"G.12X", "48", "120g"}, {"G.16X", "64", "160g"},
    {"R.1X", "4", "20g"},     {"R.2X", "8", "40g"},     {"R.4X", "16", "80g"},   {"R.8X", "32", "160g"},
};

/* The arguments that name files to go with the script, as job_arguments spells them. */
static const struct {
    const char *argument, *setting;
} attachments[] = {
    {"extra_py_files", "spark.submit.pyFiles"}, {"extra_jars", "spark.jars"}, {"extra_files", "spark.files"}};

static bool chooses_code(const char *argument)
{
    for (size_t i = 0; i < G_N_ELEMENTS(attachments); i++)
        if (text_equal(argument, attachments[i].argument))
            return true;
    return text_equal(argument, "conf");
}

static bool add_workers(Context *context, const StoredJob *stored, const RunOrder *order, Parameters *settings)
{
    Arena *arena = context->arena;
    Workers workers;
    if (!stored_job_workers(context, stored, &workers))
        return false;
    const char *name = order->worker_type ? order->worker_type : workers.type;
    int64_t count = order->workers ? order->workers : workers.count.value;
    const WorkerType *type = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(worker_types); i++)
        if (text_equal(name, worker_types[i].name))
            type = &worker_types[i];
    if (name && !type)
        return invalid(context, "skep knows no WorkerType '%.100s'", name);
    if (type) {
        parameters_set(arena, settings, "spark.executor.cores", type->cores);
        parameters_set(arena, settings, "spark.executor.memory", type->memory);
    }
    /* One worker is the driver's. */
    if (count > 0)
        parameters_set(arena, settings, "spark.executor.instances", text_of_number(arena, MAX(count - 1, 1)));
    return true;
}

/* Glue takes several as one argument: `a=1 --conf b=2`. */
static bool add_conf(Context *context, const char *text, Parameters *settings)
{
    g_auto(GStrv) parts = g_regex_split_simple("(?:^|\\s+)--conf\\s+", text ? text : "", 0, 0);
    for (char **part = parts; *part; part++) {
        const char *value = strchr(g_strstrip(*part), '=');
        if (**part && (!value || value == *part))
            return invalid(context, "--conf takes NAME=VALUE, and then ' --conf ' before each further one");
        if (value)
            parameters_set(context->arena, settings, arena_strndup(context->arena, *part, (size_t)(value - *part)),
                           arena_strdup(context->arena, value + 1));
    }
    return true;
}

/* A standalone cluster counts cores, and not executors. */
static void limit_cores(Arena *arena, Parameters *settings)
{
    const char *executors = parameters_get(*settings, "spark.executor.instances"),
               *cores = parameters_get(*settings, "spark.executor.cores");
    int64_t count, each;
    if (executors && cores && !parameters_get(*settings, "spark.cores.max") &&
        g_ascii_string_to_signed(executors, 10, 1, INT32_MAX, &count, NULL) &&
        g_ascii_string_to_signed(cores, 10, 1, INT32_MAX, &each, NULL))
        parameters_set(arena, settings, "spark.cores.max", text_of_number(arena, count * each));
}

static bool read_settings(Context *context, const StoredJob *stored, const RunOrder *order, Parameters arguments,
                          Parameters *settings)
{
    /* Glue's scripts count on UTC, and on a cast that fails giving NULL. */
    parameters_set(context->arena, settings, "spark.sql.session.timeZone", "UTC");
    parameters_set(context->arena, settings, "spark.executorEnv.TZ", "UTC");
    parameters_set(context->arena, settings, "spark.sql.ansi.enabled", "false");
    if (!add_workers(context, stored, order, settings) ||
        !add_conf(context, parameters_get(arguments, "conf"), settings))
        return false;
    limit_cores(context->arena, settings);
    return true;
}

static bool read_rewrite_policy(Context *context, Parameters arguments, MaybeInt *policy)
{
    const char *text = parameters_get(arguments, "on_rewrite");
    for (int64_t i = 0; text && rewritten_shape.labels[i]; i++)
        if (text_equal(text, rewritten_shape.labels[i]))
            *policy = (MaybeInt)SOME(i + 1);
    return !text || policy->set || invalid(context, "--on-rewrite is fail, reread or ignore, not '%.100s'", text);
}

bool script_run_check(Context *context, const StoredJob *stored, const RunOrder *order)
{
    Arena *arena = context->arena;
    Parameters own = job_arguments(arena, &(StoredJob){0}, NULL, order->arguments),
               defined = job_arguments(arena, stored, NULL, (Parameters){0}),
               all = job_arguments(arena, stored, NULL, order->arguments);
    if (!spark_require(context->catalog, stored->name, context->error))
        return false;
    if (text_is_empty(stored->command->script))
        return invalid(context, "job '%s' has no ScriptLocation", stored->name);
    if (text_equal_nocase(parameters_get(all, "job_language"), "scala"))
        return fail(context->error, ERROR_UNSUPPORTED, "job '%s' is in Scala, and skep runs only Python", stored->name);
    /* Whoever may start a job must not thereby run code of their own choice. */
    EACH (argument, own)
        if (text_equal(argument->key, "scriptLocation") ||
            (chooses_code(argument->key) && !text_equal(argument->value, parameters_get(defined, argument->key))))
            return invalid(context, "--%s chooses code to run, so only the job's definition may set it, and not a run",
                           g_strdelimit(arena_strdup(arena, argument->key), "_", '-'));
    return read_rewrite_policy(context, all, &(MaybeInt){0}) &&
           read_settings(context, stored, order, all, &(Parameters){0});
}

/* Into the folder, under its own name. */
static bool fetch(Context *context, const char *location, const char *folder, const char **file)
{
    if (!location_normalise(context->arena, location, &location, context->error))
        return false;
    const char *place = place_of(context->arena, location);
    ObjectDownload download = {.path = place_path(context->arena, place)};
    *file = download.file = text_concat(context->arena, folder, strrchr(location, '/'));
    if (g_file_test(*file, G_FILE_TEST_EXISTS))
        return invalid(context, "two of the job's files are named '%s'", strrchr(location, '/') + 1);
    if (objects_download(catalog_storage(context->catalog), &download, 1, context->error))
        return true;
    error_prefix(context->error, "cannot fetch %s: ", location);
    return false;
}

static bool fetch_attachments(Context *context, Parameters arguments, Submission *submission)
{
    for (size_t i = 0; i < G_N_ELEMENTS(attachments); i++) {
        const char *text = parameters_get(arguments, attachments[i].argument), *file;
        g_auto(GStrv) locations = g_strsplit(text ? text : "", ",", 0);
        for (char **location = locations; *location; location++) {
            const char *before = parameters_get(submission->settings, attachments[i].setting);
            if (!fetch(context, g_strstrip(*location), submission->folder, &file))
                return false;
            parameters_set(context->arena, &submission->settings, attachments[i].setting,
                           before ? text_concat(context->arena, before, ",", file) : file);
        }
    }
    return true;
}

/* Spark wants the folder to exist. */
static bool add_event_log(Context *context, Parameters arguments, Parameters *settings)
{
    const char *location = parameters_get(arguments, "spark_event_logs_path");
    if (text_is_empty(location))
        return true;
    if (!location_normalise(context->arena, location, &location, context->error))
        return false;
    Storage *storage = catalog_storage(context->catalog);
    const char *place = place_of(context->arena, location);
    parameters_set(context->arena, settings, "spark.eventLog.enabled", "true");
    parameters_set(context->arena, settings, "spark.eventLog.dir", location);
    if (place_is_s3(place)
            ? place_is_root(place) || objects_put(storage, &(ObjectPut){.path = place}, 1, context->error)
            : folders_make(storage, &(WantedFolder){.place = place}, 1, context->error))
        return true;
    error_prefix(context->error, "--spark-event-logs-path: ");
    return false;
}

static void add_argument(Arena *arena, Strings *words, const char *name, const char *value)
{
    if (text_starts_with(value, "--")) {
        *list_add(arena, words) = text_concat(arena, name, "=", value);
    } else {
        *list_add(arena, words) = name;
        *list_add(arena, words) = value;
    }
}

/* Every user of the machine sees a command line, so the driver adds the secret arguments from its environment. */
static void add_arguments(Arena *arena, const StoredJob *stored, const RunOrder *order, const char *run,
                          Submission *submission)
{
    Parameter own[] = {{"--JOB_NAME", stored->name}, {"--JOB_ID", stored->name}, {"--JOB_RUN_ID", run}};
    const Parameters layers[] = {{.items = own, .count = G_N_ELEMENTS(own)},
                                 stored->fixed_arguments,
                                 order->arguments,
                                 stored->default_arguments};
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    Strings hidden = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(layers); i++)
        EACH (argument, layers[i]) {
            const char *key = job_argument_name(arena, argument->key),
                       *name = text_concat(arena, "--", argument->key + strspn(argument->key, "-"));
            bool is_secret = spark_name_is_secret(key);
            if (!g_hash_table_add(seen, (char *)key) || text_equal(key, "conf"))
                continue;
            add_argument(arena, is_secret ? &hidden : &submission->arguments, name, argument->value);
            if (is_secret)
                *list_add(arena, &submission->secrets) = argument->value;
        }
    *list_add(arena, &submission->environment) =
        (Parameter){"SKEP_MORE_ARGUMENTS", json_encode_to_arena(arena, &strings_shape, &hidden, JSON_REST)};
}

static bool prepare(Worker *worker, const StoredJob *stored, const RunOrder *order, const JobRunOptions *options,
                    Submission *submission)
{
    Context *context = worker->context;
    Arena *arena = context->arena;
    const char *run = text_of_number(arena, options->id);
    *submission = (Submission){.job = stored->name, .script = spark_python_file(arena, "glue_driver.py")};
    *list_add(arena, &submission->environment) = (Parameter){"SKEP_RUN", run};
    *list_add(arena, &submission->environment) = (Parameter){"TZ", "UTC"};
    if (!worker_make_folder(worker, &submission->folder) ||
        !fetch(context, stored->command->script, submission->folder, list_add(arena, &submission->arguments)) ||
        !read_settings(context, stored, order, options->arguments, &submission->settings) ||
        !fetch_attachments(context, options->arguments, submission) ||
        !add_event_log(context, options->arguments, &submission->settings))
        return false;
    add_arguments(arena, stored, order, run, submission);
    if (parameters_get(options->arguments, "additional_python_modules"))
        run_log(worker->active, "skep does not install --additional-python-modules: Spark's Python must have them");
    return true;
}

static bool submit(Context *context, ActiveRun *active, Script *script, Submission *submission)
{
    Arena *arena = context->arena;
    AccessKey key = access_key_lend(context->catalog, arena, submission->job, ACCESS_WRITE);
    *list_add(arena, &submission->environment) = (Parameter){"SKEP_KEY", text_concat(arena, key.id, ":", key.secret)};
    *list_add(arena, &submission->environment) = (Parameter){"SKEP_RUN_TOKEN", script_token(script)};
    *list_add(arena, &submission->secrets) = key.secret;
    run_take_calls(active, script);
    bool ok = spark_submit(context, active, submission);
    run_take_calls(active, NULL);
    access_key_take_back(context->catalog, key.id);
    return ok;
}

bool script_run(Context *context, ActiveRun *active, const StoredJob *stored, const RunOrder *order,
                const JobRunOptions *options, RunReport *report)
{
    RunReport timed = {0};
    g_auto(Worker) worker = {.context = context, .active = active, .report = &timed};
    ScriptOptions settings = {.job = stored->name, .run = *options};
    Submission submission;
    Script *script;
    if (!parameters_get(options->arguments, "job_bookmark_option"))
        settings.run.bookmark = BOOKMARK_DISABLE;
    worker_phase(&worker, "waiting");
    if (!script_run_check(context, stored, order) ||
        !read_rewrite_policy(context, options->arguments, &settings.on_rewrite) ||
        !script_begin(context, active, &settings, &script))
        return false;
    worker_phase(&worker, "script");
    bool ok = prepare(&worker, stored, order, options, &submission) && submit(context, active, script, &submission) &&
              script_commit_rest(script, context->error);
    script_end(script, context, report);
    worker_phase(&worker, NULL);
    report->phases = timed.phases;
    return ok;
}
