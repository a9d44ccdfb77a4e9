/* Calls on roles and privileges. */
#include "catalog/objects/privileges.h"
#include "catalog/objects/roles.h"
#include "server/thrift/operation.h"

enum { GRANT = 1, REVOKE };

static bool reply_true(Call *call)
{
    return reply(call, &bool_shape, &(bool){true});
}

static bool check_action(Call *call, const Arguments *arguments)
{
    return arguments->action == GRANT || arguments->action == REVOKE ||
           fail(call->error, ERROR_INVALID_ARGUMENT, "the request is neither a grant nor a revoke");
}

static bool create_role(Call *call, Arguments *arguments)
{
    return role_create(call->context, arguments->object) && reply_true(call);
}

static bool drop_role(Call *call, Arguments *arguments)
{
    return role_drop(call->context, arguments->name) && reply_true(call);
}

static bool list_role_names(Call *call, Arguments *arguments)
{
    (void)arguments;
    Strings names;
    return roles_names(call->context, &names) && reply(call, &strings_shape, &names);
}

static bool grant_role(Call *call, Arguments *arguments)
{
    return role_grant(call->context, &arguments->membership) && reply_true(call);
}

static bool revoke_role(Call *call, Arguments *arguments)
{
    const Membership *membership = &arguments->membership;
    return role_revoke(call->context, membership->role, membership->member, membership->grant_option) &&
           reply_true(call);
}

static bool change_role(Call *call, Arguments *arguments)
{
    return check_action(call, arguments) && (arguments->action == GRANT ? grant_role : revoke_role)(call, arguments);
}

static bool list_members(Call *call, Arguments *arguments)
{
    Memberships members;
    return role_members(call->context, arguments->name, &members) && reply(call, &memberships_shape, &members);
}

static bool list_memberships(Call *call, Arguments *arguments)
{
    Memberships memberships;
    return roles_of(call->context, arguments->membership.member, &memberships) &&
           reply(call, &memberships_shape, &memberships);
}

static bool find_roles(Context *context, Principal member, Roles *roles)
{
    Memberships memberships;
    if (!roles_of(context, member, &memberships))
        return false;
    EACH (membership, memberships)
        if (!role_get(context, membership->role, list_add(context->arena, roles)))
            return false;
    return true;
}

static bool list_roles(Call *call, Arguments *arguments)
{
    Roles roles = {0};
    return READING(call->context, find_roles(call->context, arguments->membership.member, &roles)) &&
           reply(call, &roles_shape, &roles);
}

typedef struct {
    Privileges privileges;
} Bag;

static const Shape bag_shape = STRUCT_SHAPE(Bag, FIELD(Bag, 1, privileges, &privileges_shape));

static bool check_object(Call *call, Securable *object)
{
    return call_check_catalog(call, object->catalog, &object->database);
}

static bool change_privileges(Call *call, Arguments *arguments)
{
    Privileges privileges = ((Bag *)arguments->object)->privileges;
    EACH (privilege, privileges)
        if (!check_object(call, privilege->object))
            return false;
    return check_action(call, arguments) &&
           (arguments->action == GRANT
                ? privileges_grant(call->context, privileges)
                : privileges_revoke(call->context, privileges, arguments->membership.grant_option)) &&
           reply_true(call);
}

static bool grant_privileges(Call *call, Arguments *arguments)
{
    arguments->action = GRANT;
    return change_privileges(call, arguments);
}

static bool revoke_privileges(Call *call, Arguments *arguments)
{
    arguments->action = REVOKE;
    return change_privileges(call, arguments);
}

static bool list_privileges(Call *call, Arguments *arguments)
{
    Privileges privileges;
    return check_object(call, arguments->object) &&
           privileges_list(call->context, arguments->object, arguments->membership.member, &privileges) &&
           reply(call, &privileges_shape, &privileges);
}

static bool get_privilege_set(Call *call, Arguments *arguments)
{
    PrivilegeSet set;
    return check_object(call, arguments->object) &&
           privileges_held(call->context, arguments->object, arguments->user, arguments->groups, &set) &&
           reply(call, &privilege_set_shape, &set);
}

#define ACTION FIELD(Arguments, 1, action, &i32_shape)
#define PRINCIPAL(id) ARG(id, membership.member.name), FIELD(Arguments, (id) + 1, membership.member.type, &i32_shape)
#define ROLE_AND_MEMBER(id) ARG(id, membership.role), PRINCIPAL((id) + 1)
#define GRANTOR(id)                                                                                          \
    ARG(id, membership.grantor), FIELD(Arguments, (id) + 1, membership.grantor_type, &principal_type_shape), \
        ARG((id) + 2, membership.grant_option)
#define REQUEST_RESPONSE .throws = {META}, .flags = TAKES_REQUEST | GIVES_RESPONSE

const Operation privilege_operations[] = {
    {"create_role", create_role, ARGS(NEEDED(1, object, &role_shape)), .throws = {META}},
    {"drop_role", drop_role, ARGS(ARG(1, name)), .throws = {META}},
    {"get_role_names", list_role_names, .throws = {META}},
    {"grant_role", grant_role, ARGS(ROLE_AND_MEMBER(1), GRANTOR(4)), .throws = {META}},
    {"revoke_role", revoke_role, ARGS(ROLE_AND_MEMBER(1)), .throws = {META}},
    {"grant_revoke_role", change_role, ARGS(ACTION, ROLE_AND_MEMBER(2), GRANTOR(5)), REQUEST_RESPONSE},
    {"list_roles", list_roles, ARGS(PRINCIPAL(1)), .throws = {META}},
    {"get_principals_in_role", list_members, ARGS(ARG(1, name)), REQUEST_RESPONSE},
    {"get_role_grants_for_principal", list_memberships, ARGS(PRINCIPAL(1)), REQUEST_RESPONSE},

    {"grant_privileges", grant_privileges, ARGS(NEEDED(1, object, &bag_shape)), .throws = {META}},
    {"revoke_privileges", revoke_privileges, ARGS(NEEDED(1, object, &bag_shape)), .throws = {META}},
    {"grant_revoke_privileges", change_privileges,
     ARGS(ACTION, NEEDED(2, object, &bag_shape), ARG(3, membership.grant_option)), REQUEST_RESPONSE},
    {"list_privileges", list_privileges, ARGS(PRINCIPAL(1), NEEDED(3, object, &securable_shape)), .throws = {META}},
    {"get_privilege_set", get_privilege_set, ARGS(NEEDED(1, object, &securable_shape), ARG(2, user), ARG(3, groups)),
     .throws = {META}},
    {0},
};
