/* What the commands that show catalog objects share. */
#pragma once

#include "cli/client.h"
#include "cli/output.h"
#include "schema/objects.h"

/* Reads part of a reply back into the object that it was written from. */
MUST_CHECK bool reply_decode(Invocation *invocation, const json_t *json, const Shape *shape, void *object);

MUST_CHECK bool fetch_table(Invocation *invocation, const char *name, Table *table);

/* The path of the partition that the arguments name: DB.TABLE, then KEY=VALUE for each key or the partition's name. */
MUST_CHECK bool partition_path(Invocation *invocation, const char **path);
