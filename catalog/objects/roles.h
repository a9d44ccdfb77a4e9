/* Roles and their members. As in Hive, the catalog keeps and reports them, and engines enforce them. Names keep their
 * case. `admin` and `public` always exist, and every user is in `public` without being listed. */
#pragma once

#include "catalog/catalog.h"
#include "schema/privilege.h"

MUST_CHECK bool role_create(Context *context, Role *role);
MUST_CHECK bool role_get(Context *context, const char *name, Role *role);
MUST_CHECK bool roles_names(Context *context, Strings *names);
/* Its members, memberships and privileges go too. */
MUST_CHECK bool role_drop(Context *context, const char *name);

/* A role cannot come to hold itself. */
MUST_CHECK bool role_grant(Context *context, Membership *membership);
MUST_CHECK bool role_revoke(Context *context, const char *role, Principal member, bool only_grant_option);

/* Direct members and memberships, in name order. */
MUST_CHECK bool role_members(Context *context, const char *role, Memberships *members);
MUST_CHECK bool roles_of(Context *context, Principal member, Memberships *memberships);

/* Appends the roles that it has directly or through other roles. Runs inside a transaction. */
void roles_reached(Context *context, Principal member, Strings *names);

MUST_CHECK bool principal_check(Context *context, Principal principal);
