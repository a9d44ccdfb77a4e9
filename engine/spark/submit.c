/* Builds spark-submit's command line and environment, and reads its output. */
#include "engine/spark/submit.h"

#include "engine/spark/guard.h"
#include "storage/s3/settings.h"

#include <glib.h>

/* Hiding a shorter value would garble the log, and give the value away. */
enum { SHORTEST_SECRET = 4 };

typedef struct {
    Context *context;
    ActiveRun *active;
    const SparkSetup *setup;
    const Submission *submission;
    Parameters settings, environment;
    Strings secrets;

    bool in_traceback;
    enum { SAID_NOTHING, SAID_IN_JAVA, SAID_IN_PYTHON, SAID_BY_MARK } said;
    Error cause;
} Launch;

bool spark_require(const Catalog *catalog, const char *job, Error *error)
{
    const SparkSetup *setup = scheduler_spark(catalog);
    return (setup && setup->submit) ||
           fail(error, ERROR_UNSUPPORTED,
                "job '%s' runs on Spark, which is off. Start `skep serve` with --spark-submit PATH", job);
}

const char *spark_python_file(Arena *arena, const char *name)
{
    g_autofree char *program = g_file_read_link(CHILD_SELF, NULL);
    g_autofree char *folder = g_path_get_dirname(program ? program : ".");
    return text_concat(arena, folder, "/python", *name ? "/" : "", name);
}

/* Spark's own rule, spark.redaction.regex, and the names of Hadoop's other keys. */
#define SECRET_NAMES "(?i)secret|password|token|access[._-]?key|account[.]key|encryption[.]key|private[._-]?key"

bool spark_name_is_secret(const char *name)
{
    return g_regex_match_simple(SECRET_NAMES, name, 0, 0);
}

static void set_all(Arena *arena, Parameters *values, Parameters more)
{
    EACH (value, more)
        parameters_set(arena, values, value->key, value->value);
}

/* Spark hands the driver's AWS keys to its tasks, so they need no setting. A role is Spark's own to assume. */
static bool point_at_s3(Launch *launch)
{
    static const Parameter keys[] = {{"AWS_ACCESS_KEY_ID", "aws_access_key_id"},
                                     {"AWS_SECRET_ACCESS_KEY", "aws_secret_access_key"},
                                     {"AWS_SESSION_TOKEN", "aws_session_token"}};
    Arena *arena = launch->context->arena;
    Parameters *settings = &launch->settings;
    AwsSettings aws;
    if (!aws_settings_load(arena, &aws, launch->context->error))
        return false;
    parameters_set(arena, settings, "spark.hadoop.fs.s3.impl", "org.apache.hadoop.fs.s3a.S3AFileSystem");
    parameters_set(arena, settings, "spark.hadoop.fs.AbstractFileSystem.s3.impl", "org.apache.hadoop.fs.s3a.S3A");
    if (aws.endpoint) {
        parameters_set(arena, settings, "spark.hadoop.fs.s3a.endpoint", aws.endpoint);
        parameters_set(arena, settings, "spark.hadoop.fs.s3a.endpoint.region", aws.region);
        parameters_set(arena, settings, "spark.hadoop.fs.s3a.path.style.access",
                       text_equal(aws.addressing_style, "virtual") ? "false" : "true");
    }
    if (aws_setting(&aws, keys[0].key, NULL) || aws_setting(&aws, NULL, "role_arn") ||
        aws_setting(&aws, "AWS_WEB_IDENTITY_TOKEN_FILE", "web_identity_token_file"))
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (aws_setting(&aws, NULL, keys[i].value))
            parameters_set(arena, &launch->environment, keys[i].key, aws_setting(&aws, NULL, keys[i].value));
    return true;
}

static void inherit_environment(Launch *launch)
{
    Arena *arena = launch->context->arena;
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (!text_starts_with(*name, "SKEP_"))
            *list_add(arena, &launch->environment) = (Parameter){arena_strdup(arena, *name), g_getenv(*name)};
    const char *python = spark_python_file(arena, ""), *path = g_getenv("PYTHONPATH");
    parameters_set(arena, &launch->environment, "PYTHONPATH",
                   text_is_empty(path) ? python : text_concat(arena, python, ":", path));
    parameters_set(arena, &launch->environment, "PYTHONDONTWRITEBYTECODE", "1");
    parameters_set(arena, &launch->environment, "SKEP_PYTHON", python);
    parameters_set(arena, &launch->environment, "SKEP_URL", launch->setup->url);
}

static void note_secrets(Launch *launch, Parameters values)
{
    EACH (value, values)
        if (spark_name_is_secret(value->key) && !text_equal(value->key, "AWS_ACCESS_KEY_ID"))
            *list_add(launch->context->arena, &launch->secrets) = value->value;
}

static bool gather(Launch *launch)
{
    Arena *arena = launch->context->arena;
    Parameters *settings = &launch->settings;
    parameters_set(arena, settings, "spark.sql.catalogImplementation", "hive");
    parameters_set(arena, settings, "spark.hadoop.hive.metastore.uris", launch->setup->thrift_uri);
    parameters_set(arena, settings, "spark.sql.warehouse.dir", catalog_warehouse(launch->context->catalog));
    parameters_set(arena, settings, "spark.redaction.regex", SECRET_NAMES);
    parameters_set(arena, settings, "spark.log.level", "WARN");
    /* It would show the job's SQL and settings to the whole network, and let anyone stop the job. */
    parameters_set(arena, settings, "spark.ui.enabled", "false");
    inherit_environment(launch);
    if (!point_at_s3(launch))
        return false;
    set_all(arena, settings, launch->setup->settings);
    set_all(arena, settings, launch->submission->settings);
    set_all(arena, &launch->environment, launch->submission->environment);
    note_secrets(launch, *settings);
    note_secrets(launch, launch->environment);
    EACH (secret, launch->submission->secrets)
        *list_add(arena, &launch->secrets) = *secret;
    return true;
}

/* Spark reads its own file only if it is given none. */
static GString *spark_defaults(const SparkSetup *setup)
{
    const char *folder = g_getenv("SPARK_CONF_DIR"), *home = g_getenv("SPARK_HOME");
    g_autofree char *program = realpath(setup->submit, NULL);
    g_autofree char *bin = g_path_get_dirname(program ? program : setup->submit);
    g_autofree char *path = folder ? g_build_filename(folder, "spark-defaults.conf", NULL)
                            : home ? g_build_filename(home, "conf/spark-defaults.conf", NULL)
                                   : g_build_filename(bin, "../conf/spark-defaults.conf", NULL);
    g_autofree char *text = NULL;
    return g_string_append(g_string_new(g_file_get_contents(path, &text, NULL, NULL) ? text : ""), "\n\n");
}

/* As java.util.Properties reads it. */
static void append_property_text(GString *file, const char *text)
{
    for (; *text; text++)
        if ((unsigned char)*text <= ' ' || strchr("\\=:#!", *text))
            g_string_append_printf(file, "\\u%04x", *text);
        else
            g_string_append_c(file, *text);
}

static bool add_settings(const Launch *launch, Strings *command)
{
    Arena *arena = launch->context->arena;
    g_autoptr(GString) file = NULL;
    EACH (setting, launch->settings) {
        if (!spark_name_is_secret(setting->key)) {
            *list_add(arena, command) = "--conf";
            *list_add(arena, command) = text_concat(arena, setting->key, "=", setting->value);
            continue;
        }
        file = file ? file : spark_defaults(launch->setup);
        append_property_text(file, setting->key);
        append_property_text(g_string_append_c(file, '='), setting->value);
        g_string_append_c(file, '\n');
    }
    if (!file)
        return true;
    const char *path = text_concat(arena, launch->submission->folder, "/spark.properties");
    *list_add(arena, command) = "--properties-file";
    *list_add(arena, command) = path;
    g_autoptr(GError) problem = NULL;
    return g_file_set_contents_full(path, file->str, (gssize)file->len, G_FILE_SET_CONTENTS_NONE, 0600, &problem) ||
           fail(launch->context->error, ERROR_IO, "cannot write Spark's settings: %s", problem->message);
}

static bool make_command(const Launch *launch, Strings *command)
{
    Arena *arena = launch->context->arena;
    const Submission *submission = launch->submission;
    const char *const start[] = {"skep",          GUARD_COMMAND, submission->folder, launch->setup->submit,
                                 "--deploy-mode", "client",      "--name",           submission->job};
    for (size_t i = 0; i < G_N_ELEMENTS(start); i++)
        *list_add(arena, command) = start[i];
    if (launch->setup->master) {
        *list_add(arena, command) = "--master";
        *list_add(arena, command) = launch->setup->master;
    }
    if (!add_settings(launch, command))
        return false;
    *list_add(arena, command) = submission->script;
    EACH (argument, submission->arguments)
        *list_add(arena, command) = *argument;
    list_add(arena, command);
    return true;
}

static void note_cause(Launch *launch, const char *line)
{
    bool is_marked = text_starts_with(line, SPARK_FAILURE_MARK);
    bool ends_traceback = launch->in_traceback && g_ascii_isalpha(*line);
    bool is_java = text_starts_with(line, "Exception in thread") || text_starts_with(line, "Error: ");
    launch->in_traceback = text_starts_with(line, "Traceback (most") || (launch->in_traceback && !ends_traceback);
    unsigned said = is_marked ? SAID_BY_MARK : ends_traceback ? SAID_IN_PYTHON : is_java ? SAID_IN_JAVA : SAID_NOTHING;
    if (said == SAID_NOTHING || said < launch->said)
        return;
    launch->said = said;
    error_clear(&launch->cause);
    error_set(&launch->cause, ERROR_IO, "%s", line + (is_marked ? strlen(SPARK_FAILURE_MARK) : 0));
}

static GString *without_secrets(const Launch *launch, const char *line)
{
    GString *text = g_string_new(line);
    EACH (secret, launch->secrets)
        if (strlen(*secret) >= SHORTEST_SECRET)
            g_string_replace(text, *secret, "[hidden]", 0);
    return text;
}

const char *spark_hide_secrets(Context *context, const char *text)
{
    Context own = {.catalog = context->catalog, .arena = context->arena, .error = &(Error){0}};
    Launch launch = {.context = &own, .setup = scheduler_spark(context->catalog), .submission = &(Submission){0}};
    if (!gather(&launch))
        return arena_strdup(context->arena, own.error->message);
    g_autoptr(GString) hidden = without_secrets(&launch, text);
    return arena_strdup(context->arena, hidden->str);
}

static void take_line(void *data, const char *line)
{
    Launch *launch = data;
    g_autoptr(GString) text = without_secrets(launch, line);
    note_cause(launch, text->str);
    run_take_line(launch->active, text->str);
}

static bool may_go_on(void *data, Error *error)
{
    const Launch *launch = data;
    return run_may_go_on(launch->active, error);
}

bool spark_submit(Context *context, ActiveRun *active, const Submission *submission)
{
    Arena *arena = context->arena;
    Launch launch = {
        .context = context, .active = active, .setup = scheduler_spark(context->catalog), .submission = submission};
    Strings command = {0}, environment = {0};
    if (!spark_require(context->catalog, submission->job, context->error) || !gather(&launch) ||
        !make_command(&launch, &command))
        return false;
    EACH (variable, launch.environment)
        *list_add(arena, &environment) = text_concat(arena, variable->key, "=", variable->value);
    list_add(arena, &environment);
    Child guard = {.program = CHILD_SELF,
                   .arguments = command.items,
                   .on_line = take_line,
                   .may_go_on = may_go_on,
                   .data = &launch,
                   .environment = environment.items,
                   .ends_when_asked = true};
    Buffer output = {0};
    Error problem = {0};
    bool ok = run_this_child(active, &guard, &output, &problem);
    buffer_release(&output);
    if (ok)
        return true;
    const Error *cause = launch.said && problem.code == ERROR_IO ? &launch.cause : &problem;
    return fail(context->error, cause->code, "%s", cause->message);
}
