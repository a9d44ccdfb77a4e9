/* Databases. */
#pragma once

#include "catalog/catalog.h"
#include "schema/pattern.h"

/* Completes `database` with what the catalog fills in. */
MUST_CHECK bool database_create(Context *context, Database *database);
MUST_CHECK bool database_get(Context *context, const char *name, Database **database);
MUST_CHECK bool databases_list(Context *context, const Pattern *pattern, Page page, Databases *databases);

/* Replaces the definition, but never the name. An unset location stays as it was under Hive's rules. Moves nothing. */
MUST_CHECK bool database_alter(Context *context, const char *name, Database *database);

typedef struct {
    bool cascade;     /* its tables and functions go too, instead of blocking the drop */
    bool delete_data; /* under Hive's rules */
} DropDatabaseOptions;

MUST_CHECK bool database_drop(Context *context, const char *name, DropDatabaseOptions options);

/* Where its tables go by default: its location, or else its folder in the warehouse. */
const char *database_location(const Context *context, const Database *database);

/* Fills in what Hive clients count on. */
void database_for_hive(const Context *context, Database *database);

/* Makes `default`, in the transaction that first fills a state file. */
MUST_CHECK bool databases_seed(Context *context);
