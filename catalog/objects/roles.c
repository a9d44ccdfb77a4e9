/* Creates and drops roles, and keeps their members. */
#include "catalog/objects/roles.h"

#include "catalog/internal.h"
#include "catalog/objects/rules.h"

bool principal_check(Context *context, Principal principal)
{
    return (!text_is_empty(principal.name) && principal.type >= PRINCIPAL_USER && principal.type <= PRINCIPAL_GROUP) ||
           refuse(context, ERROR_INVALID_ARGUMENT, "a principal needs a name, and the type user, role or group");
}

bool role_create(Context *context, Role *role)
{
    if (text_is_empty(role->name))
        return refuse(context, ERROR_INVALID_OBJECT, "a role needs a name");
    role->create_time = rules_create_time(context, role->create_time);
    return WRITING(context, sql_run(context, "INSERT OR IGNORE INTO roles VALUES (?, ?, ?)", role->name,
                                    role->create_time, role->owner) ||
                                refuse(context, ERROR_EXISTS, "Role %s already exists", role->name));
}

static bool read_role(Context *context, const char *name, Role *role)
{
    g_autoptr(Query) row = sql(context, "SELECT create_time, owner FROM roles WHERE name = ?", name);
    if (!sql_next(row))
        return refuse(context, ERROR_NOT_FOUND, "role %s does not exist", name ? name : "");
    *role = (Role){name, sql_int(row, 0), sql_text(row, 1)};
    return true;
}

bool role_get(Context *context, const char *name, Role *role)
{
    return READING(context, read_role(context, name, role));
}

bool roles_names(Context *context, Strings *names)
{
    return READING(context, (*names = sql_strings(context, "SELECT name FROM roles ORDER BY name"), true));
}

static bool erase(Context *context, const char *name)
{
    sql_run(context, "DELETE FROM roles WHERE name = ?", name);
    sql_run(context, "DELETE FROM role_members WHERE principal = ? AND principal_type = ?", name, PRINCIPAL_ROLE);
    sql_run(context, "DELETE FROM privileges WHERE principal = ? AND principal_type = ?", name, PRINCIPAL_ROLE);
    return true;
}

bool role_drop(Context *context, const char *name)
{
    if (text_equal(name, ADMIN_ROLE) || text_equal(name, PUBLIC_ROLE))
        return refuse(context, ERROR_REFUSED, "role %s cannot be dropped", name);
    Role role;
    return WRITING(context, read_role(context, name, &role) && erase(context, name));
}

void roles_reached(Context *context, Principal member, Strings *names)
{
    if (member.type == PRINCIPAL_USER)
        *list_add(context->arena, names) = PUBLIC_ROLE;
    g_autoptr(Query) rows =
        sql(context,
            "WITH RECURSIVE reached (name) AS ("
            "SELECT role FROM role_members WHERE principal = ?1 AND principal_type = ?2 UNION "
            "SELECT role FROM role_members JOIN reached ON principal = name AND principal_type = ?3) "
            "SELECT name FROM reached",
            member.name, member.type, PRINCIPAL_ROLE);
    while (sql_next(rows))
        *list_add(context->arena, names) = sql_text(rows, 0);
}

static bool check_member(Context *context, const char *role, Principal member)
{
    if (text_equal(role, PUBLIC_ROLE))
        return refuse(context, ERROR_REFUSED, "every user is in role public, so its members cannot be changed");
    Role found;
    return principal_check(context, member) && read_role(context, role, &found);
}

static bool check_no_cycle(Context *context, const char *role, const char *member)
{
    Role found;
    Strings above = {0};
    roles_reached(context, (Principal){role, PRINCIPAL_ROLE}, &above);
    return read_role(context, member, &found) &&
           ((!text_equal(role, member) && !strings_contain(above, member)) ||
            refuse(context, ERROR_REFUSED, "cannot grant role %s to role %s: that would make a cycle", role, member));
}

static bool grant(Context *context, const Membership *membership)
{
    Principal member = membership->member;
    return check_member(context, membership->role, member) &&
           (member.type != PRINCIPAL_ROLE || check_no_cycle(context, membership->role, member.name)) &&
           (sql_run(context, "INSERT OR IGNORE INTO role_members VALUES (?, ?, ?, ?, ?, ?, ?)", membership->role,
                    member.name, member.type, membership->grant_option, membership->grant_time, membership->grantor,
                    membership->grantor_type.value) ||
            refuse(context, ERROR_EXISTS, "%s already has role %s", member.name, membership->role));
}

bool role_grant(Context *context, Membership *membership)
{
    membership->grant_time = rules_create_time(context, membership->grant_time);
    return WRITING(context, grant(context, membership));
}

static bool revoke_role(Context *context, const char *role, Principal member, bool only_grant_option)
{
    if (!check_member(context, role, member))
        return false;
    int64_t changed =
        only_grant_option
            ? sql_run(context,
                      "UPDATE role_members SET grant_option = 0 WHERE (role, principal, principal_type) = (?, ?, ?)",
                      role, member.name, member.type)
            : sql_run(context, "DELETE FROM role_members WHERE (role, principal, principal_type) = (?, ?, ?)", role,
                      member.name, member.type);
    return changed || refuse(context, ERROR_NOT_FOUND, "%s does not have role %s", member.name, role);
}

bool role_revoke(Context *context, const char *role, Principal member, bool only_grant_option)
{
    return WRITING(context, revoke_role(context, role, member, only_grant_option));
}

#define SELECT_MEMBERS \
    "SELECT role, principal, principal_type, grant_option, grant_time, grantor, grantor_type FROM role_members "

static bool read_members(Context *context, Query *rows, Memberships *members)
{
    *members = (Memberships){0};
    while (sql_next(rows))
        *list_add(context->arena, members) = (Membership){.role = sql_text(rows, 0),
                                                          .member = {sql_text(rows, 1), sql_int(rows, 2)},
                                                          .grant_option = sql_int(rows, 3),
                                                          .grant_time = sql_int(rows, 4),
                                                          .grantor = sql_text(rows, 5),
                                                          .grantor_type = {sql_int(rows, 6), sql_int(rows, 6) != 0}};
    sql_close(rows);
    return true;
}

bool role_members(Context *context, const char *role, Memberships *members)
{
    return READING(context,
                   read_members(context, sql(context, SELECT_MEMBERS "WHERE role = ? ORDER BY 2, 3", role), members));
}

bool roles_of(Context *context, Principal member, Memberships *memberships)
{
    if (!READING(context,
                 read_members(context,
                              sql(context, SELECT_MEMBERS "WHERE principal = ? AND principal_type = ? ORDER BY 1",
                                  member.name, member.type),
                              memberships)))
        return false;
    if (member.type == PRINCIPAL_USER)
        *list_add(context->arena, memberships) = (Membership){.role = PUBLIC_ROLE, .member = member};
    return true;
}
