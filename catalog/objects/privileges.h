/* Privileges. As in Hive, the catalog keeps and reports them, and engines enforce them. They follow a rename of their
 * object, and go with it. */
#pragma once

#include "catalog/catalog.h"
#include "schema/privilege.h"

/* Both apply all or none. A privilege's name may be a list, as in "SELECT,INSERT". Granting what the same grantor has
 * granted already is ERROR_EXISTS. A revoke takes the privilege whoever granted it. */
MUST_CHECK bool privileges_grant(Context *context, Privileges privileges);
MUST_CHECK bool privileges_revoke(Context *context, Privileges privileges, bool only_grant_option);

/* Whatever is unset in `object` and `holder` matches anything. A missing object has no privileges. */
MUST_CHECK bool privileges_list(Context *context, const Securable *object, Principal holder, Privileges *privileges);

/* What the user, the groups and all their roles hold on the object, with an entry for each even if that is nothing. */
MUST_CHECK bool privileges_held(Context *context, const Securable *object, const char *user, Strings groups,
                                PrivilegeSet *set);

/* In the transaction that creates the table: grants what its `privileges` lists. */
MUST_CHECK bool privileges_grant_with_table(Context *context, const Table *table);
/* Whether each partition has privileges of its own, as in Hive's oldest way of authorizing. */
static inline bool table_has_partition_privileges(const Table *table)
{
    return parameters_is_true(table->parameters, "PARTITION_LEVEL_PRIVILEGE");
}

/* In the transaction that adds a partition to such a table: it starts with the table's privileges. */
void privileges_inherit(Context *context, const Table *table, const char *partition);
/* In an alter's transaction: a column was renamed, or dropped if `name` is NULL. */
void privileges_follow_column(Context *context, const Table *table, const char *old_name, const char *name);
