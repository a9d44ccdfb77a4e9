/* Runs a Python file as a Spark application, through the operator's spark-submit.
 *
 * The driver runs on this machine (client mode), under a guard (engine/spark/guard.h). It is pointed at this metastore
 * and at skep's S3 endpoint, with s3:// read as s3a://. Its environment is skep's without any SKEP_* variable, plus
 * SKEP_URL and SKEP_PYTHON. That names the `python` folder beside skep's program, which is also first on the driver's
 * PYTHONPATH. Executors do not have the folder: send what they need with SparkContext.addPyFile. */
#pragma once

#include "catalog/runs/scheduler.h"

/* What `skep serve` was told. */
typedef struct SparkSetup {
    const char *submit;  /* an absolute path; NULL if Spark is off */
    const char *master;  /* NULL leaves it to Spark */
    Parameters settings; /* they override skep's own */
    const char *thrift_uri, *url;
} SparkSetup;

/* Fails with ERROR_UNSUPPORTED, naming --spark-submit, unless Spark is on. */
MUST_CHECK bool spark_require(const Catalog *catalog, const char *job, Error *error);

/* The path of a file in the `python` folder. */
const char *spark_python_file(Arena *arena, const char *name);

/* Whether a setting, variable or argument of this name is taken to hold a secret. */
bool spark_name_is_secret(const char *name);

/* The text without the secrets that are in skep's settings for Spark and in its environment. */
const char *spark_hide_secrets(Context *context, const char *text);

/* The rest of a line of output that starts so is the run's message, should the application fail. */
#define SPARK_FAILURE_MARK "failure: "

typedef struct {
    const char *job;    /* names the application */
    const char *folder; /* to work in, private to the run: see worker_make_folder */
    const char *script; /* an absolute local path that ends in .py */
    Strings arguments;  /* every user of the machine can see these, so pass secrets in a file or the environment */
    /* They override the operator's. Those with a secret's name go by a file, and Spark keeps them from its event log.
     */
    Parameters settings;
    Parameters environment; /* for the driver */
    Strings secrets;        /* hidden in the run's log, as are the values of secret settings and variables */
} Submission;

/* Waits for the application's end. Its output goes to the run's log, and RUN_PROGRESS_MARK works. If the run is stopped
 * or out of time, or skep dies, the driver and all that it started are ended, and so the cluster ends the executors.
 * Fails with ERROR_IO and the marked line, or else the last exception that was printed. */
MUST_CHECK bool spark_submit(Context *context, ActiveRun *active, const Submission *submission);
