/* The compute step of a job with `engine: spark`: the plans of engine/plan.h, carried out by one Spark application.
 *
 * skep writes the SQL that shapes and judges the output, as it does for DuckDB, and Spark runs it. Spark writes to a
 * staging folder of the table's that no commit ever claims. The manifest names its files there, to be copied within
 * the store. */
#pragma once

#include "engine/worker.h"

typedef struct SparkWork SparkWork;

/* `rejects` is where quarantined rows would go. Spark starts with the first plan. */
SparkWork *spark_work_new(Worker *worker, const Job *job, const JobTarget *rejects);

/* As worker_compute, for any plan but PLAN_EVALUATE. Fails with ERROR_CONFLICT if an input changed meanwhile. */
MUST_CHECK bool spark_compute(SparkWork *work, const Plan *plan, Manifest *manifest);

/* Waits for Spark's end, and deletes what it wrote. Takes NULL. */
void spark_work_free(SparkWork *work);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SparkWork, spark_work_free)
