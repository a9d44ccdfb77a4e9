/* The options of `skep serve` that turn Spark on. */
#pragma once

#include "cli/command.h"
#include "engine/spark/submit.h"

/* The addresses are the two listeners', as HOST:PORT. */
MUST_CHECK bool spark_options(const Invocation *invocation, const char *thrift, const char *http, SparkSetup *setup);
