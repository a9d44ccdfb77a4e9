/* User-defined functions. They block a drop of their database, unless it cascades. */
#pragma once

#include "catalog/catalog.h"
#include "schema/function.h"
#include "schema/pattern.h"

/* Completes `function` with what the catalog fills in. */
MUST_CHECK bool function_create(Context *context, Function *function);
/* Fails with ERROR_NO_DATABASE or ERROR_NOT_FOUND. */
MUST_CHECK bool function_get(Context *context, const char *database, const char *name, Function **function);

typedef struct {
    const char *database; /* NULL for all */
    const Pattern *pattern;
    Page page;
    const char *after_database; /* where `page.after` lies, in a list of all databases */
} FunctionQuery;

/* In order of database and name. Empty for a missing database. */
MUST_CHECK bool functions_list(Context *context, const FunctionQuery *query, Functions *functions);

/* Replaces the definition. Another name or database in it is a rename. */
MUST_CHECK bool function_alter(Context *context, const char *database, const char *name, Function *function);
MUST_CHECK bool function_drop(Context *context, const char *database, const char *name);

/* In the transaction that drops the database. Without `cascade`, a function in it is ERROR_REFUSED. */
MUST_CHECK bool functions_leave_database(Context *context, const char *database, bool cascade);
