/* Grants, revokes and lists privileges. */
#include "catalog/objects/privileges.h"

#include "catalog/internal.h"
#include "catalog/objects/databases.h"
#include "catalog/objects/roles.h"
#include "catalog/objects/rules.h"
#include "catalog/objects/tables.h"
#include "catalog/partitions/partition_rows.h"
#include "schema/partition_name.h"

/* An object, as its columns in `privileges` name it. */
typedef struct {
    int64_t type;
    const char *database;
    int64_t table_id;
    const char *partition, *column;
    Table *last_table; /* kept from one search to the next */
} Target;

typedef struct {
    int64_t create_time;
    MaybeInt grantor_type;
    const char *authorizer;
} Details;

static const Shape details_shape = STRUCT_SHAPE(Details,
    FIELD(Details, 1, create_time, &i64_shape),
    FIELD(Details, 2, grantor_type, &maybe_i32_shape),
    FIELD(Details, 3, authorizer, &string_shape));

#define ON_TARGET                                                                                                    \
    "table_id IS nullif(?3, 0) AND partition_name IS ?4 AND database IS ?2 AND column_name IS ?5 AND object_type = " \
    "?1 "
#define TARGET_VALUES(target) (target).type, (target).database, (target).table_id, (target).partition, (target).column

static bool find_in_table(Context *context, const Securable *object, Target *target)
{
    if (!table_get_unless_last(context, object->database, object->table, &target->last_table))
        return false;
    const Table *table = target->last_table;
    target->table_id = table->id;
    if (target->type == SECURABLE_COLUMN)
        target->column = text_lower(context->arena, object->column);
    if (target->type == SECURABLE_TABLE || object->partition_values.count == 0)
        return true;
    return partition_resolve(context, table, (PartitionRef){.values = object->partition_values}, &target->partition) &&
           (partition_row_exists(context, table, target->partition) ||
            refuse(context, ERROR_NOT_FOUND, "partition %s of table %s.%s does not exist", target->partition,
                   table->database, table->name));
}

static bool find_target(Context *context, const Securable *object, Target *target)
{
    *target = (Target){.type = object->type.value, .last_table = target->last_table};
    Database *database;
    switch (target->type) {
    case SECURABLE_GLOBAL:
        return true;
    case SECURABLE_DATABASE:
        target->database = text_lower(context->arena, object->database);
        return database_get(context, object->database, &database);
    case SECURABLE_TABLE:
    case SECURABLE_PARTITION:
    case SECURABLE_COLUMN:
        return find_in_table(context, object, target);
    default:
        return refuse(context, ERROR_UNSUPPORTED,
                      "privileges are on everything, a database, a table, a partition or a column");
    }
}

static bool check_privilege(Context *context, const Privilege *privilege, Target *target)
{
    if (!privilege->object || !privilege->grant || text_is_empty(privilege->grant->privilege))
        return refuse(context, ERROR_INVALID_ARGUMENT, "a privilege needs an object and a name");
    return principal_check(context, privilege->holder) && find_target(context, privilege->object, target) &&
           (target->type != SECURABLE_PARTITION || target->partition ||
            refuse(context, ERROR_INVALID_ARGUMENT, "a privilege on a partition needs the partition's values")) &&
           (target->type != SECURABLE_COLUMN || target->column ||
            refuse(context, ERROR_INVALID_ARGUMENT, "a privilege on a column needs the column's name"));
}

/* False if the same grantor has granted it already. */
static bool insert(Context *context, Target target, const Privilege *privilege, const char *name)
{
    const Grant *grant = privilege->grant;
    Details details = {rules_create_time(context, grant->create_time), grant->grantor_type, privilege->authorizer};
    return sql_run(context,
                   "INSERT INTO privileges SELECT ?1, ?2, nullif(?3, 0), ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11 "
                   "WHERE NOT EXISTS (SELECT 1 FROM privileges WHERE " ON_TARGET
                   "AND principal = ?6 AND principal_type = ?7 AND privilege = ?8 AND grantor IS ?9)",
                   TARGET_VALUES(target), privilege->holder.name, privilege->holder.type, name, grant->grantor,
                   grant->grant_option, sql_blob(context, &details_shape, &details));
}

static bool erase(Context *context, Target target, Principal holder, const char *name, bool only_grant_option)
{
    if (only_grant_option)
        return sql_run(context,
                       "UPDATE privileges SET grant_option = 0 WHERE " ON_TARGET
                       "AND principal = ?6 AND principal_type = ?7 AND privilege = ?8",
                       TARGET_VALUES(target), holder.name, holder.type, name);
    return sql_run(context,
                   "DELETE FROM privileges WHERE " ON_TARGET
                   "AND principal = ?6 AND principal_type = ?7 AND privilege = ?8",
                   TARGET_VALUES(target), holder.name, holder.type, name);
}

typedef enum { GRANT, REVOKE, REVOKE_GRANT_OPTION } Action;

static bool apply(Context *context, Privileges privileges, Action action)
{
    Target target = {0};
    EACH (privilege, privileges) {
        if (!check_privilege(context, privilege, &target))
            return false;
        g_auto(GStrv) names = g_strsplit(privilege->grant->privilege, ",", -1);
        for (char **name = names; *name; name++) {
            g_strstrip(*name);
            if (action == GRANT && !insert(context, target, privilege, *name))
                return refuse(context, ERROR_EXISTS, "%s is already granted to %s by this grantor", *name,
                              privilege->holder.name);
            if (action != GRANT && !erase(context, target, privilege->holder, *name, action == REVOKE_GRANT_OPTION))
                return refuse(context, ERROR_NOT_FOUND, "%s is not granted to %s on this object", *name,
                              privilege->holder.name);
        }
    }
    return true;
}

bool privileges_grant(Context *context, Privileges privileges)
{
    return WRITING(context, apply(context, privileges, GRANT));
}

bool privileges_revoke(Context *context, Privileges privileges, bool only_grant_option)
{
    return WRITING(context, apply(context, privileges, only_grant_option ? REVOKE_GRANT_OPTION : REVOKE));
}

static bool grant_to_each(Context *context, const Table *table, GrantsByPrincipal holders, int64_t type)
{
    EACH (holder, holders)
        EACH (grant, holder->grants) {
            if (!grant->privilege)
                return refuse(context, ERROR_INVALID_OBJECT, "table %s.%s: a privilege of %s has no name",
                              table->database, table->name, holder->principal);
            insert(context, (Target){.type = SECURABLE_TABLE, .table_id = table->id},
                   &(Privilege){.holder = {holder->principal, type}, .grant = grant}, grant->privilege);
        }
    return true;
}

bool privileges_grant_with_table(Context *context, const Table *table)
{
    const PrivilegeSet *set = table->privileges;
    return !set || (grant_to_each(context, table, set->users, PRINCIPAL_USER) &&
                    grant_to_each(context, table, set->groups, PRINCIPAL_GROUP) &&
                    grant_to_each(context, table, set->roles, PRINCIPAL_ROLE));
}

void privileges_inherit(Context *context, const Table *table, const char *partition)
{
    if (context->rules == RULES_COPY || !table_has_partition_privileges(table))
        return;
    sql_run(context,
            "INSERT INTO privileges SELECT iif(column_name IS NULL, ?, object_type), NULL, table_id, ?, column_name, "
            "principal, principal_type, privilege, grantor, grant_option, details FROM privileges "
            "WHERE table_id = ? AND partition_name IS NULL",
            SECURABLE_PARTITION, partition, table->id);
}

void privileges_follow_column(Context *context, const Table *table, const char *old_name, const char *name)
{
    if (name)
        sql_run(context, "UPDATE privileges SET column_name = ? WHERE table_id = ? AND column_name = ?", name,
                table->id, old_name);
    else
        sql_run(context, "DELETE FROM privileges WHERE table_id = ? AND column_name = ?", table->id, old_name);
}

#define SELECT_PRIVILEGES                                                                                       \
    "SELECT object_type, coalesce(p.database, t.database), t.name, partition_name, column_name, principal, "    \
    "principal_type, privilege, grantor, grant_option, details FROM privileges p LEFT JOIN tables t ON t.id = " \
    "table_id "                                                                                                 \
    "WHERE ?1 IN (0, object_type) AND (?5 IS NULL OR column_name = ?5) AND (?6 IS NULL OR principal = ?6) "     \
    "AND ?7 IN (0, principal_type) AND "

static Query *select_privileges(Context *context, Target target, Principal holder)
{
    if (!target.table_id && !target.database && target.type != SECURABLE_GLOBAL)
        return sql(context, SELECT_PRIVILEGES "true ORDER BY p.rowid", TARGET_VALUES(target), holder.name, holder.type);
    if (target.table_id && !target.partition && target.type == SECURABLE_PARTITION)
        return sql(context, SELECT_PRIVILEGES "table_id = ?3 ORDER BY +p.rowid", TARGET_VALUES(target), holder.name,
                   holder.type);
    return sql(context,
               SELECT_PRIVILEGES
               "table_id IS nullif(?3, 0) AND partition_name IS ?4 AND p.database IS ?2 ORDER BY +p.rowid",
               TARGET_VALUES(target), holder.name, holder.type);
}

static Privilege privilege_of_row(Arena *arena, Query *row)
{
    const Details *details = sql_object(row, 10, &details_shape);
    const char *partition = sql_text(row, 3);
    Securable object = {.type = SOME(sql_int(row, 0)),
                        .database = sql_text(row, 1),
                        .table = sql_text(row, 2),
                        .partition_values = partition ? partition_name_split(arena, partition) : (Strings){0},
                        .column = sql_text(row, 4),
                        .catalog = CATALOG_NAME};
    Grant grant = {.privilege = sql_text(row, 7),
                   .create_time = details->create_time,
                   .grantor = sql_text(row, 8),
                   .grantor_type = details->grantor_type,
                   .grant_option = sql_int(row, 9)};
    return (Privilege){.object = arena_clone(arena, &object),
                       .holder = {sql_text(row, 5), sql_int(row, 6)},
                       .grant = arena_clone(arena, &grant),
                       .authorizer = details->authorizer};
}

static bool list(Context *context, const Securable *object, Principal holder, Privileges *privileges)
{
    Target target = {.type = object->type.value};
    bool names_one = object->type.set && object->database && (object->table || target.type == SECURABLE_DATABASE);
    if (names_one && !find_target(context, object, &target))
        return error_forgive_missing(context->error);
    const char *database = object->type.set && target.type != SECURABLE_GLOBAL ? object->database : NULL;
    g_autoptr(Query) rows = select_privileges(context, target, holder);
    while (sql_next(rows))
        if (names_one || !database || text_equal_nocase(database, sql_peek_text(rows, 1)))
            *list_add(context->arena, privileges) = privilege_of_row(context->arena, rows);
    return true;
}

bool privileges_list(Context *context, const Securable *object, Principal holder, Privileges *privileges)
{
    *privileges = (Privileges){0};
    return READING(context, list(context, object, holder, privileges));
}

static GrantsByPrincipal grants_of(Arena *arena, Privileges privileges, Strings names, int64_t type)
{
    GrantsByPrincipal holders = {0};
    EACH (name, names) {
        PrincipalGrants *holder = list_add(arena, &holders);
        holder->principal = *name;
        EACH (privilege, privileges)
            if (privilege->holder.type == type && text_equal(privilege->holder.name, *name))
                *list_add(arena, &holder->grants) = *privilege->grant;
    }
    return holders;
}

static bool gather(Context *context, const Securable *object, const char *user, Strings groups, PrivilegeSet *set)
{
    Privileges privileges;
    Strings roles = {0};
    if (!privileges_list(context, object, (Principal){0}, &privileges))
        return false;
    if (user)
        roles_reached(context, (Principal){user, PRINCIPAL_USER}, &roles);
    EACH (group, groups)
        roles_reached(context, (Principal){*group, PRINCIPAL_GROUP}, &roles);
    strings_sort_unique(&roles);
    set->users =
        grants_of(context->arena, privileges, (Strings){.items = &user, .count = user != NULL}, PRINCIPAL_USER);
    set->groups = grants_of(context->arena, privileges, groups, PRINCIPAL_GROUP);
    set->roles = grants_of(context->arena, privileges, roles, PRINCIPAL_ROLE);
    return true;
}

bool privileges_held(Context *context, const Securable *object, const char *user, Strings groups, PrivilegeSet *set)
{
    /* Left open, the object would stand for all of its type, and the user would seem to hold what any of them grants.
     */
    int64_t type = object->type.value;
    if (!object->type.set || (type != SECURABLE_GLOBAL && !object->database) ||
        (type >= SECURABLE_TABLE && !object->table) || (type == SECURABLE_COLUMN && !object->column) ||
        (type == SECURABLE_PARTITION && object->partition_values.count == 0))
        return refuse(context, ERROR_INVALID_ARGUMENT, "the object whose privileges are wanted is not fully named");
    return READING(context, gather(context, object, user, groups, set));
}
