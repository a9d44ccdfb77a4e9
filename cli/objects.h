/* What the commands that show catalog objects share. */
#pragma once

#include "cli/client.h"
#include "cli/output.h"
#include "cli/replies.h"
#include "schema/objects.h"

MUST_CHECK bool fetch_table(Invocation *invocation, const char *name, Table *table);

/* The path of the partition that the arguments name: DB.TABLE, then KEY=VALUE for each key or the partition's name. */
MUST_CHECK bool partition_path(Invocation *invocation, const char **path);
