/* How a command's argument names a run. */
#pragma once

#include "cli/command.h"

/* A number is a run's id. The name of a job, or else of a crawler, stands for its latest run. */
MUST_CHECK bool argument_run(Invocation *invocation, const char *text, const char **id);
