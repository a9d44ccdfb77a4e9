/* Roles, their members, and privileges on objects. */
#pragma once

#include "schema/objects.h"

#define ADMIN_ROLE "admin"
#define PUBLIC_ROLE "public"

typedef struct {
    const char *name;
    int64_t create_time;
    const char *owner;
} Role;
typedef LIST(Role) Roles;

typedef struct {
    const char *name;
    int64_t type; /* PRINCIPAL_USER, ... */
} Principal;

typedef struct {
    const char *role;
    Principal member;
    bool grant_option;
    int64_t grant_time;
    const char *grantor;
    MaybeInt grantor_type;
} Membership;
typedef LIST(Membership) Memberships;

enum { SECURABLE_GLOBAL = 1, SECURABLE_DATABASE, SECURABLE_TABLE, SECURABLE_PARTITION, SECURABLE_COLUMN };

/* What a privilege is on. A column may be a table's or a partition's. */
typedef struct {
    MaybeInt type;
    const char *database, *table;
    Strings partition_values;
    const char *column, *catalog;
} Securable;

typedef struct {
    Securable *object;
    Principal holder;
    Grant *grant;
    const char *authorizer;
} Privilege;
typedef LIST(Privilege) Privileges;

extern const Shape role_shape, roles_shape, membership_shape, memberships_shape, securable_shape;
extern const Shape privileges_shape;
