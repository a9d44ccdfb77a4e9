/* Adds, reads and drops constraints. */
#include "catalog/objects/constraints.h"

#include "catalog/events.h"
#include "catalog/internal.h"
#include "catalog/objects/tables.h"

#include <inttypes.h>

static const struct {
    const char *prefix, *event;
    bool is_key; /* it may have several columns */
} kinds[CONSTRAINT_KINDS] = {
    [CONSTRAINT_PRIMARY_KEY] = {"pk", "ADD_PRIMARYKEY", true},
    [CONSTRAINT_FOREIGN_KEY] = {"fk", "ADD_FOREIGNKEY", true},
    [CONSTRAINT_UNIQUE] = {"uk", "ADD_UNIQUECONSTRAINT", true},
    [CONSTRAINT_NOT_NULL] = {"nn", "ADD_NOTNULLCONSTRAINT", false},
    [CONSTRAINT_DEFAULT] = {"dc", "ADD_DEFAULTCONSTRAINT", false},
    [CONSTRAINT_CHECK] = {"ck", "ADD_CHECKCONSTRAINT", false},
};

/* Adds the entries of one kind. */
typedef struct {
    Context *context;
    ConstraintKind kind;
    Table *table, *parent;     /* those of the last entry */
    int64_t rows_before;       /* later rows are this call's own */
    const char *invented_name; /* the last one */
} Adder;

static bool check_column(Context *context, const Table *table, const char **column)
{
    *column = text_lower(context->arena, *column);
    return (*column &&
            (columns_find(table_columns(table), *column) >= 0 || columns_find(table->partition_keys, *column) >= 0)) ||
           refuse(context, ERROR_INVALID_OBJECT, "a constraint names column '%s', which table %s.%s does not have",
                  *column ? *column : "", table->database, table->name);
}

static bool settle_name(Adder *adder, Constraint *entry)
{
    Context *context = adder->context;
    const Table *table = adder->table;
    bool is_key = kinds[adder->kind].is_key;
    if (!text_is_empty(entry->name)) {
        entry->name = text_lower(context->arena, entry->name);
    } else if (is_key && entry->position > 1 && adder->invented_name) {
        entry->name = adder->invented_name;
    } else {
        int64_t number = sql_number(context, "SELECT max(rowid) FROM constraints");
        do
            entry->name =
                arena_printf(context->arena, "%s_%s_%" PRId64, kinds[adder->kind].prefix, table->name, ++number);
        while (
            sql_number(context, "SELECT 1 FROM constraints WHERE table_id = ? AND name = ?", table->id, entry->name));
        adder->invented_name = entry->name;
    }
    if (sql_number(context,
                   "SELECT 1 FROM constraints WHERE table_id = ? AND name = ? AND (rowid <= ? OR column_name IS ?)",
                   table->id, entry->name, adder->rows_before, entry->column))
        return refuse(context, ERROR_INVALID_OBJECT, "table %s.%s already has a constraint named '%s'", table->database,
                      table->name, entry->name);
    return adder->kind != CONSTRAINT_PRIMARY_KEY ||
           !sql_number(context, "SELECT 1 FROM constraints WHERE table_id = ? AND kind = ? AND name <> ?", table->id,
                       CONSTRAINT_PRIMARY_KEY, entry->name) ||
           refuse(context, ERROR_INVALID_OBJECT, "table %s.%s already has a primary key", table->database, table->name);
}

static const char *key_with_column(Context *context, int64_t table_id, const char *column)
{
    Strings names =
        sql_strings(context,
                    "SELECT name FROM constraints WHERE table_id = ? AND column_name = ? AND kind IN (?, ?) "
                    "ORDER BY kind, name LIMIT 1",
                    table_id, column, CONSTRAINT_PRIMARY_KEY, CONSTRAINT_UNIQUE);
    return names.count ? names.items[0] : NULL;
}

static bool settle_parent(Adder *adder, Constraint *entry)
{
    if (!table_get_unless_last(adder->context, entry->parent_database, entry->parent_table, &adder->parent) ||
        !check_column(adder->context, adder->parent, &entry->parent_column))
        return false;
    entry->parent_database = adder->parent->database;
    entry->parent_table = adder->parent->name;
    return true;
}

static bool add_entry(Adder *adder, Constraint *entry)
{
    Context *context = adder->context;
    bool on_whole_table = adder->kind == CONSTRAINT_CHECK && text_is_empty(entry->column);
    if (!table_get_unless_last(context, entry->database, entry->table, &adder->table) ||
        (!on_whole_table && !check_column(context, adder->table, &entry->column)) || !settle_name(adder, entry) ||
        (adder->kind == CONSTRAINT_FOREIGN_KEY && !settle_parent(adder, entry)))
        return false;
    entry->catalog = CATALOG_NAME;
    entry->database = adder->table->database;
    entry->table = adder->table->name;
    sql_run(context, "INSERT INTO constraints VALUES (?, ?, ?, ?, nullif(?, 0), ?, ?)", adder->table->id, adder->kind,
            entry->name, entry->column, adder->parent ? adder->parent->id : 0, entry->parent_column,
            sql_blob(context, constraints_shape(adder->kind)->element, entry));
    return true;
}

/* The event's `other` is a ConstraintSet. */
static void record(Context *context, const char *type, ConstraintKind kind, Constraints entries)
{
    ConstraintSet set = {0};
    set.of[kind] = entries;
    event_record(context, (Event){.type = type,
                                  .database_name = entries.items[0].database,
                                  .table_name = entries.items[0].table,
                                  .other = sql_blob(context, &constraint_set_shape, &set)});
}

static bool add(Context *context, ConstraintSet *set)
{
    for (ConstraintKind kind = 0; kind < CONSTRAINT_KINDS; kind++) {
        if (set->of[kind].count == 0)
            continue;
        Adder adder = {context, kind, .rows_before = sql_number(context, "SELECT max(rowid) FROM constraints")};
        EACH (entry, set->of[kind])
            if (!add_entry(&adder, entry))
                return false;
        record(context, kinds[kind].event, kind, set->of[kind]);
    }
    return true;
}

bool constraints_add(Context *context, ConstraintSet *set)
{
    return WRITING(context, add(context, set));
}

bool constraints_add_to_new_table(Context *context, const Table *table, void *data)
{
    ConstraintSet *set = data;
    for (ConstraintKind kind = 0; kind < CONSTRAINT_KINDS; kind++)
        EACH (entry, set->of[kind]) {
            entry->database = table->database;
            entry->table = table->name;
        }
    if (add(context, set))
        return true;
    if (error_is_missing(context->error))
        context->error->code = ERROR_INVALID_OBJECT;
    return false;
}

#define SELECT_CONSTRAINTS                                                                                      \
    "SELECT kind, c.definition, t.database, t.name, column_name, p.database, p.name, parent_column, parent_id " \
    "FROM constraints c JOIN tables t ON t.id = table_id LEFT JOIN tables p ON p.id = parent_id "

static bool read_rows(Context *context, Query *rows, ConstraintSet *set)
{
    for (ConstraintKind kind = 0; kind < CONSTRAINT_KINDS; kind++)
        set->of[kind] = (Constraints){.items = arena_array(context->arena, Constraint, 0)};
    while (sql_next(rows)) {
        ConstraintKind kind = (ConstraintKind)sql_int(rows, 0);
        Constraint *entry = sql_object(rows, 1, constraints_shape(kind)->element);
        entry->database = sql_text(rows, 2);
        entry->table = sql_text(rows, 3);
        entry->column = sql_text(rows, 4);
        entry->parent_database = sql_text(rows, 5);
        entry->parent_table = sql_text(rows, 6);
        entry->parent_column = sql_text(rows, 7);
        if (kind == CONSTRAINT_FOREIGN_KEY && !entry->parent_key)
            entry->parent_key = key_with_column(context, sql_int(rows, 8), entry->parent_column);
        *list_add(context->arena, &set->of[kind]) = *entry;
    }
    sql_close(rows);
    return true;
}

bool constraints_get(Context *context, const Table *table, ConstraintSet *set)
{
    return READING(context,
                   read_rows(context,
                             sql(context, SELECT_CONSTRAINTS "WHERE table_id = ? ORDER BY c.name, c.rowid", table->id),
                             set));
}

static Query *select_foreign_keys(Context *context, const Table *parent, const Table *child)
{
    if (!child)
        return sql(context, SELECT_CONSTRAINTS "WHERE parent_id = ? ORDER BY table_id, c.name, c.rowid", parent->id);
    return sql(context, SELECT_CONSTRAINTS "WHERE table_id = ? AND ? IN (0, parent_id) ORDER BY c.name, c.rowid",
               child->id, parent ? parent->id : 0);
}

bool constraints_get_foreign_keys(Context *context, const Table *parent, const Table *child, Constraints *keys)
{
    ConstraintSet set;
    if (!READING(context, read_rows(context, select_foreign_keys(context, parent, child), &set)))
        return false;
    *keys = set.of[CONSTRAINT_FOREIGN_KEY];
    return true;
}

static bool drop(Context *context, const Table *table, const char *name)
{
    ConstraintSet set;
    read_rows(context, sql(context, SELECT_CONSTRAINTS "WHERE table_id = ? AND c.name = ?", table->id, name), &set);
    for (ConstraintKind kind = 0; kind < CONSTRAINT_KINDS; kind++)
        if (set.of[kind].count > 0)
            record(context, "DROP_CONSTRAINT", kind, set.of[kind]);
    return sql_run(context, "DELETE FROM constraints WHERE table_id = ? AND name = ?", table->id, name) ||
           refuse(context, ERROR_NOT_FOUND, "table %s.%s has no constraint named '%s'", table->database, table->name,
                  name ? name : "");
}

bool constraint_drop(Context *context, const char *database, const char *table_name, const char *name)
{
    Table *table;
    return WRITING(context, table_get(context, database, table_name, &table) &&
                                drop(context, table, text_lower(context->arena, name)));
}

void constraints_follow_column(Context *context, const Table *table, const char *old_name, const char *name)
{
    if (!name) {
        sql_run(context,
                "DELETE FROM constraints WHERE rowid IN (SELECT part.rowid FROM constraints c CROSS JOIN constraints "
                "part USING (table_id, name) WHERE c.table_id = ?1 AND c.column_name = ?2 OR c.parent_id = ?1 AND "
                "c.parent_column = ?2)",
                table->id, old_name);
        return;
    }
    sql_run(context, "UPDATE constraints SET column_name = ? WHERE table_id = ? AND column_name = ?", name, table->id,
            old_name);
    sql_run(context, "UPDATE constraints SET parent_column = ? WHERE parent_id = ? AND parent_column = ?", name,
            table->id, old_name);
}
