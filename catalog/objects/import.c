/* Compares another metastore's objects with ours, and copies them. */
#include "catalog/objects/import.h"

#include "catalog/internal.h"
#include "catalog/objects/constraints.h"
#include "catalog/objects/databases.h"
#include "catalog/objects/functions.h"
#include "catalog/objects/privileges.h"
#include "catalog/objects/roles.h"
#include "catalog/objects/rules.h"
#include "catalog/objects/statistics.h"
#include "catalog/objects/tables.h"
#include "catalog/partitions/partition_rows.h"
#include "schema/wire.h"

typedef struct {
    Context *context;
    ImportReport *report;
    bool replace, shares_columns;
} Importer;

typedef enum { COPY, KEEP, REPLACE } Verdict;

/* The name of the first field that Thrift clients see in which they differ, or NULL. */
static const char *difference(const Shape *shape, const void *ours, const void *theirs)
{
    Shape one_field = *shape;
    one_field.field_count = 1;
    for (one_field.fields = shape->fields; one_field.fields < shape->fields + shape->field_count; one_field.fields++)
        if (!(one_field.fields->flags & FIELD_PRIVATE) && !shape_equal(&one_field, ours, theirs))
            return one_field.fields->member;
    return NULL;
}

static bool judge_difference(const Importer *importer, const char *field, Verdict *verdict)
{
    *verdict = field ? REPLACE : KEEP;
    return !field || importer->replace ||
           refuse(importer->context, ERROR_EXISTS, "skep has one that differs in its %s", field);
}

/* `ours` is NULL if there is none. */
static bool judge(const Importer *importer, const Shape *shape, const void *ours, const void *theirs, Verdict *verdict)
{
    *verdict = COPY;
    return !ours || judge_difference(importer, difference(shape, ours, theirs), verdict);
}

/* Counts one object. A failure that is the object's own fault is noted under its name, and forgiven. */
static bool settle(const Importer *importer, ImportKind kind, bool ok, Verdict verdict, const char *name)
{
    Context *context = importer->context;
    ImportTally *tally = &importer->report->tallies.items[kind];
    if (ok) {
        ++*(verdict == COPY ? &tally->copied : verdict == KEEP ? &tally->unchanged : &tally->replaced);
        return true;
    }
    if (context->error->code >= ERROR_IO)
        return false;
    tally->left_out++;
    *list_add(context->arena, &importer->report->problems) =
        text_concat(context->arena, name, ": ", context->error->message);
    error_clear(context->error);
    return true;
}

static const char *or_blank(const char *text)
{
    return text ? text : "";
}

static const char *qualified(Arena *arena, const char *kind, const char *database, const char *name)
{
    return text_concat(arena, kind, " ", or_blank(database), ".", or_blank(name));
}

/* Every catalog starts with a `default` of its own. Until somebody uses it, it gives way. */
static bool is_untouched_default(Context *context, const Database *database)
{
    return text_equal(database->name, DEFAULT_DATABASE) && !database->location && database->parameters.count == 0 &&
           text_equal(database->owner, PUBLIC_ROLE) &&
           !sql_number(context, "SELECT 1 FROM tables WHERE database = ?", database->name);
}

static bool copy_database(const Importer *importer, Database *theirs, Verdict *verdict)
{
    Context *context = importer->context;
    Database *ours = NULL;
    if (!database_get(context, theirs->name, &ours) && !error_forgive_missing(context->error))
        return false;
    theirs->name = text_lower(context->arena, theirs->name);
    theirs->catalog = NULL;
    theirs->privileges = NULL;
    bool gives_way = ours && is_untouched_default(context, ours);
    return judge(importer, &database_shape, gives_way ? NULL : ours, theirs, verdict) &&
           (*verdict == KEEP ||
            (ours ? database_alter(context, theirs->name, theirs) : database_create(context, theirs)));
}

static bool import_database(const Importer *importer, void *object)
{
    Database *database = object;
    Verdict verdict = COPY;
    bool ok = copy_database(importer, database, &verdict);
    return settle(importer, IMPORT_DATABASES, ok, verdict,
                  text_concat(importer->context->arena, "database ", or_blank(database->name)));
}

static bool judge_statistic(const Importer *importer, const Table *table, const char *partition,
                            ColumnStatistic *theirs, Verdict *verdict)
{
    Context *context = importer->context;
    StatisticsQuery query = {.partitions = {.items = partition ? &partition : NULL, .count = partition != NULL},
                             .columns = {.items = &theirs->name, .count = 1}};
    StatisticsSets ours;
    theirs->name = text_lower(context->arena, theirs->name);
    return statistics_get(context, table, &query, &ours) &&
           judge(importer, &column_statistic_shape, ours.count ? ours.items[0].columns.items : NULL, theirs, verdict);
}

/* `owner` names the table or partition in messages. */
static bool import_statistics(const Importer *importer, const Table *table, const char *partition, Bytes encoded,
                              const char *owner)
{
    Context *context = importer->context;
    StatisticsReport report = {0};
    StatisticsSet wanted = {.partition = partition};
    if (encoded.data &&
        !wire_decode(context->arena, encoded, &statistics_report_shape, &report, WIRE_CLIENT, context->error))
        return false;
    EACH (column, report.columns) {
        Verdict verdict = COPY;
        bool ok = (statistics_kind(column->data) < STATISTICS_KINDS ||
                   refuse(context, ERROR_INVALID_OBJECT, "they are of no kind that skep knows")) &&
                  judge_statistic(importer, table, partition, column, &verdict);
        if (ok && verdict != KEEP)
            *list_add(context->arena, &wanted.columns) = *column;
        if (!settle(importer, IMPORT_STATISTICS, ok, verdict,
                    text_concat(context->arena, "statistics of column ", column->name, " of ", owner)))
            return false;
    }
    return wanted.columns.count == 0 ||
           statistics_update(context, table->database, table->name, (StatisticsSets){.items = &wanted, .count = 1},
                             (UpdateStatisticsOptions){0});
}

static bool copy_table(const Importer *importer, Table *theirs, Verdict *verdict)
{
    Context *context = importer->context;
    Table *ours = NULL;
    if (!table_get(context, theirs->database, theirs->name, &ours) && !error_forgive_missing(context->error))
        return false;
    theirs->privileges = NULL;
    *verdict = COPY;
    if (!ours)
        return table_create(context, theirs, NULL);
    theirs->database = ours->database;
    theirs->name = ours->name;
    theirs->id = ours->id;
    return rules_table(context, theirs, NULL) && judge(importer, &table_shape, ours, theirs, verdict) &&
           (*verdict == KEEP || table_alter(context, ours->database, ours->name, theirs, (AlterTableOptions){0}));
}

static bool import_table(const Importer *importer, void *object)
{
    Table *table = object;
    Bytes statistics = table->column_statistics;
    const char *name = qualified(importer->context->arena, "table", table->database, table->name);
    Verdict verdict = COPY;
    bool ok = copy_table(importer, table, &verdict);
    return settle(importer, IMPORT_TABLES, ok, verdict, name) &&
           (!ok || import_statistics(importer, table, NULL, statistics, name));
}

/* One that is absent is only judged, so that all of those can be added together. */
static bool copy_partition(const Importer *importer, const Table *table, PartitionPlan *plan, Verdict *verdict)
{
    Context *context = importer->context;
    Partition *theirs = plan->partition, *ours = NULL;
    if (!theirs->descriptor)
        theirs->descriptor = arena_new(context->arena, Descriptor);
    return partition_plan(context, table, plan) &&
           (!partition_row_exists(context, table, plan->name) ||
            partition_get(context, table, (PartitionRef){.name = plan->name}, &ours)) &&
           judge(importer, &partition_shape, ours, theirs, verdict) &&
           (*verdict != REPLACE ||
            partitions_alter(context, table->database, table->name, (Partitions){.items = theirs, .count = 1},
                             (AlterPartitionsOptions){0}));
}

static bool import_partitions(const Importer *importer, Partitions partitions)
{
    Context *context = importer->context;
    Table *table;
    Partitions absent = {0};
    typedef struct {
        const char *partition, *title;
        Bytes statistics;
    } Pending;
    LIST(Pending) pending = {0};
    if (!table_get(context, partitions.items[0].database, partitions.items[0].table, &table))
        return false;
    EACH (partition, partitions) {
        if (!text_equal_nocase(partition->database, table->database) ||
            !text_equal_nocase(partition->table, table->name))
            return refuse(context, ERROR_INVALID_ARGUMENT, "a batch holds the partitions of only one table");
        if (importer->shares_columns && partition->descriptor && partitions.items[0].descriptor)
            partition->descriptor->columns = partitions.items[0].descriptor->columns;
        Bytes statistics = partition->column_statistics;
        PartitionPlan plan = {.partition = partition};
        Verdict verdict = COPY;
        bool ok = copy_partition(importer, table, &plan, &verdict);
        const char *title =
            text_concat(context->arena, "partition ", or_blank(plan.name), " of ", table->database, ".", table->name);
        if (!settle(importer, IMPORT_PARTITIONS, ok, verdict, title))
            return false;
        if (ok && verdict == COPY)
            *list_add(context->arena, &absent) = *partition;
        if (ok && statistics.data)
            *list_add(context->arena, &pending) = (Pending){plan.name, title, statistics};
    }
    if (!partitions_add(context, table->database, table->name, &absent, (AddPartitionsOptions){0}))
        return false;
    EACH (owner, pending)
        if (!import_statistics(importer, table, owner->partition, owner->statistics, owner->title))
            return false;
    return true;
}

static bool import_function(const Importer *importer, void *object)
{
    Context *context = importer->context;
    Function *theirs = object, *ours = NULL;
    Verdict verdict = COPY;
    function_complete(context->arena, theirs);
    bool ok = (function_get(context, theirs->database, theirs->name, &ours) || error_forgive_missing(context->error)) &&
              judge(importer, &function_shape, ours, theirs, &verdict) &&
              (verdict == KEEP ||
               (ours ? function_alter(context, ours->database, ours->name, theirs) : function_create(context, theirs)));
    return settle(importer, IMPORT_FUNCTIONS, ok, verdict,
                  qualified(context->arena, "function", theirs->database, theirs->name));
}

static int by_name_and_position(const void *left, const void *right)
{
    const Constraint *a = left, *b = right;
    int order = g_ascii_strcasecmp(or_blank(a->name), or_blank(b->name));
    return order ? order : (a->position > b->position) - (a->position < b->position);
}

static const char *constraint_difference(ConstraintKind kind, Constraints ours, Constraints theirs)
{
    if (ours.count != theirs.count)
        return "columns";
    qsort(ours.items, ours.count, sizeof *ours.items, by_name_and_position);
    for (size_t i = 0; i < ours.count; i++) {
        Constraint entry = theirs.items[i];
        entry.catalog = CATALOG_NAME;
        entry.name = ours.items[i].name;
        entry.parent_key = entry.parent_key ? entry.parent_key : ours.items[i].parent_key;
        const char *field = difference(constraints_shape(kind)->element, &ours.items[i], &entry);
        if (field)
            return field;
    }
    return NULL;
}

static bool copy_constraint(const Importer *importer, ConstraintKind kind, Constraints theirs, Verdict *verdict)
{
    Context *context = importer->context;
    const Constraint *first = theirs.items;
    Table *table;
    ConstraintSet all, wanted = {0};
    Constraints ours = {0};
    if (!table_get(context, first->database, first->table, &table) || !constraints_get(context, table, &all))
        return false;
    EACH (entry, all.of[kind])
        if (text_equal_nocase(entry->name, first->name))
            *list_add(context->arena, &ours) = *entry;
    wanted.of[kind] = theirs;
    return (ours.count == 0 || judge_difference(importer, constraint_difference(kind, ours, theirs), verdict)) &&
           (*verdict == KEEP || WRITING(context, (*verdict == COPY || constraint_drop(context, table->database,
                                                                                      table->name, first->name)) &&
                                                     constraints_add(context, &wanted)));
}

static bool import_constraints(const Importer *importer, void *object)
{
    Arena *arena = importer->context->arena;
    for (ConstraintKind kind = 0; kind < CONSTRAINT_KINDS; kind++) {
        Constraints all = ((ConstraintSet *)object)->of[kind];
        if (all.count > 0)
            qsort(all.items, all.count, sizeof *all.items, by_name_and_position);
        for (size_t at = 0; at < all.count;) {
            Constraints one = {.items = &all.items[at], .count = 1};
            while (++at < all.count && text_equal_nocase(all.items[at].name, one.items->name))
                one.count++;
            const char *title = qualified(arena, text_concat(arena, "constraint ", or_blank(one.items->name), " of"),
                                          one.items->database, one.items->table);
            Verdict verdict = COPY;
            bool ok = copy_constraint(importer, kind, one, &verdict);
            if (!settle(importer, IMPORT_CONSTRAINTS, ok, verdict, title))
                return false;
        }
    }
    return true;
}

/* Hive tells a role's owner only to its members, so an unknown one is no difference. */
static bool import_role(const Importer *importer, void *object)
{
    Context *context = importer->context;
    Role *theirs = object, ours = {0};
    Verdict verdict = COPY;
    bool ok = role_get(context, theirs->name, &ours) || error_forgive_missing(context->error);
    if (ok && !ours.name)
        ok = role_create(context, theirs);
    else if (ok)
        ok = judge_difference(importer, !theirs->owner || text_equal(ours.owner, theirs->owner) ? NULL : "owner",
                              &verdict);
    if (ok && verdict == REPLACE)
        sql_run(context, "UPDATE roles SET owner = ? WHERE name = ?", theirs->owner, theirs->name);
    return settle(importer, IMPORT_ROLES, ok, verdict, text_concat(context->arena, "role ", or_blank(theirs->name)));
}

static bool copy_membership(const Importer *importer, Membership *theirs, Verdict *verdict)
{
    Context *context = importer->context;
    Memberships memberships;
    const Membership *ours = NULL;
    if (!roles_of(context, theirs->member, &memberships))
        return false;
    EACH (membership, memberships)
        ours = text_equal(membership->role, theirs->role) ? membership : ours;
    return judge(importer, &membership_shape, ours, theirs, verdict) &&
           (*verdict == KEEP || WRITING(context, (!ours || role_revoke(context, ours->role, ours->member, false)) &&
                                                     role_grant(context, theirs)));
}

static bool import_membership(const Importer *importer, void *object)
{
    Membership *theirs = object;
    Verdict verdict = COPY;
    bool ok = copy_membership(importer, theirs, &verdict);
    return settle(importer, IMPORT_MEMBERSHIPS, ok, verdict,
                  text_concat(importer->context->arena, "member ", or_blank(theirs->member.name), " of role ",
                              or_blank(theirs->role)));
}

/* A revoke takes the privilege from every grantor, so those of the others are granted again. */
static bool copy_privilege(const Importer *importer, Privilege *theirs, Verdict *verdict)
{
    Context *context = importer->context;
    Privileges held, others = {0}, wanted = {.items = theirs, .count = 1};
    const Grant *ours = NULL;
    if (!privileges_list(context, theirs->object, theirs->holder, &held))
        return false;
    EACH (privilege, held) {
        if (!text_equal_nocase(privilege->grant->privilege, theirs->grant->privilege))
            continue;
        if (text_equal(privilege->grant->grantor, theirs->grant->grantor))
            ours = privilege->grant;
        else
            *list_add(context->arena, &others) = *privilege;
    }
    if (!ours)
        return privileges_grant(context, wanted);
    return judge_difference(importer, ours->grant_option == theirs->grant->grant_option ? NULL : "grant_option",
                            verdict) &&
           (*verdict == KEEP ||
            WRITING(context, privileges_revoke(context, wanted, false) && privileges_grant(context, others) &&
                                 privileges_grant(context, wanted)));
}

static bool import_privilege(const Importer *importer, void *object)
{
    Privilege *theirs = object;
    const Securable *on = theirs->object;
    Verdict verdict = COPY;
    bool ok = copy_privilege(importer, theirs, &verdict);
    return settle(importer, IMPORT_PRIVILEGES, ok, verdict,
                  text_concat(importer->context->arena, "privilege ", or_blank(theirs->grant->privilege), " of ",
                              or_blank(theirs->holder.name), " on ", on->database ? on->database : "everything",
                              on->table ? "." : "", or_blank(on->table)));
}

static bool import_all(const Importer *importer, ImportKind kind, AnyList objects)
{
    static bool (*const importers[IMPORT_KINDS])(const Importer *, void *) = {
        [IMPORT_DATABASES] = import_database,   [IMPORT_TABLES] = import_table,
        [IMPORT_FUNCTIONS] = import_function,   [IMPORT_CONSTRAINTS] = import_constraints,
        [IMPORT_ROLES] = import_role,           [IMPORT_MEMBERSHIPS] = import_membership,
        [IMPORT_PRIVILEGES] = import_privilege,
    };
    if (kind == IMPORT_PARTITIONS)
        return import_partitions(importer, (Partitions){.items = objects.items, .count = objects.count});
    for (size_t i = 0; i < objects.count; i++)
        if (!importers[kind](importer, (char *)objects.items + i * import_kinds[kind].list->element->size))
            return false;
    return true;
}

bool import_batch(Context *context, const ImportBatch *batch, ImportReport *report)
{
    ImportKind kind = 0;
    while (kind < IMPORT_KINDS && !(import_kinds[kind].list && text_equal(import_kinds[kind].name, batch->kind)))
        kind++;
    if (kind == IMPORT_KINDS)
        return refuse(context, ERROR_INVALID_ARGUMENT, "'%s' is not a kind of object that can be imported",
                      batch->kind);
    AnyList objects = {0};
    if (!wire_decode(context->arena, batch->objects, import_kinds[kind].list, &objects, WIRE_CLIENT, context->error))
        return false;
    context->rules = RULES_COPY;
    context->source = "import";
    *report = import_report_new(context->arena);
    Importer importer = {context, report, batch->replace, batch->shares_columns};
    return objects.count == 0 || ATOMICALLY(context, import_all(&importer, kind, objects));
}
