/* The fields of roles, memberships and privileges. */
#include "schema/privilege.h"

const Shape role_shape =
    STRUCT_SHAPE(Role,
    FIELD(Role, 1, name, &string_shape),
    FIELD(Role, 2, create_time, &i32_shape),
    FIELD(Role, 3, owner, &string_shape));
const Shape roles_shape = LIST_SHAPE(&role_shape);

const Shape membership_shape = STRUCT_SHAPE(Membership,
    FIELD(Membership, 1, role, &string_shape),
    FIELD(Membership, 2, member.name, &string_shape),
    FIELD(Membership, 3, member.type, &i32_shape),
    FIELD(Membership, 4, grant_option, &bool_shape),
    FIELD(Membership, 5, grant_time, &i32_shape),
    FIELD(Membership, 6, grantor, &string_shape),
    FIELD(Membership, 7, grantor_type, &principal_type_shape));
const Shape memberships_shape = LIST_SHAPE(&membership_shape);

const Shape securable_shape =
    STRUCT_SHAPE(Securable,
    FIELD(Securable, 1, type, &maybe_i32_shape),
    FIELD(Securable, 2, database, &string_shape),
    FIELD(Securable, 3, table, &string_shape),
    FIELD(Securable, 4, partition_values, &strings_shape),
    FIELD(Securable, 5, column, &string_shape),
    FIELD(Securable, 6, catalog, &string_shape));

static const Shape privilege_shape =
    STRUCT_SHAPE(Privilege,
    FIELD(Privilege, 1, object, &securable_shape, .flags = FIELD_REQUIRED),
    FIELD(Privilege, 2, holder.name, &string_shape),
    FIELD(Privilege, 3, holder.type, &i32_shape),
    FIELD(Privilege, 4, grant, &grant_shape, .flags = FIELD_REQUIRED),
    FIELD(Privilege, 5, authorizer, &string_shape));
const Shape privileges_shape = LIST_SHAPE(&privilege_shape);
