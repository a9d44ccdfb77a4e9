/* Constraints. The catalog checks that their columns exist, and keeps them; it is for engines to enforce them. They
 * follow renames of tables and columns, and go with either table or any column that they name. */
#pragma once

#include "catalog/catalog.h"
#include "schema/constraint.h"

/* Adds all or none, and completes them: those without a name get one. A name is unique within its table. */
MUST_CHECK bool constraints_add(Context *context, ConstraintSet *set);
/* A TableHook's function, whose data is a ConstraintSet for the new table. */
MUST_CHECK bool constraints_add_to_new_table(Context *context, const Table *table, void *set);

/* Every list is set, in order of name and position. */
MUST_CHECK bool constraints_get(Context *context, const Table *table, ConstraintSet *set);
/* The foreign keys from `child` to `parent`. One of them may be NULL, for any table. */
MUST_CHECK bool constraints_get_foreign_keys(Context *context, const Table *parent, const Table *child,
                                             Constraints *keys);

MUST_CHECK bool constraint_drop(Context *context, const char *database, const char *table, const char *name);

/* In an alter's transaction: a column was renamed, or dropped if `name` is NULL. */
void constraints_follow_column(Context *context, const Table *table, const char *old_name, const char *name);
