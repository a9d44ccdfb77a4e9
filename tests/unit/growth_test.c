/* No operation's cost grows faster than its work. Cost is counted in steps of SQLite's machine, so load has no say. */
#include "catalog/internal.h"
#include "catalog/objects/constraints.h"
#include "catalog/objects/privileges.h"
#include "catalog/objects/statistics.h"
#include "catalog/objects/tables.h"
#include "catalog/partitions/partition_cursor.h"
#include "catalog/partitions/partitions.h"
#include "catalog/partitions/sweep.h"
#include "catalog/totals/overview.h"

#include <ftw.h>
#include <setjmp.h>
#include <sqlite3.h>
#include <stdio.h>

#undef fail
#include <cmocka.h>

enum { FEW = 1000, TIMES = 8, PARTITIONS_PER_OTHER_TABLE = 50, PARTITIONS_PER_COLUMN = 20 };

static _Thread_local int64_t steps;

static int count_step(void *unused)
{
    (void)unused;
    steps++;
    return 0;
}

static int watch_connection(sqlite3 *handle)
{
    sqlite3_progress_handler(handle, 1, count_step, NULL);
    return SQLITE_OK;
}

static void create(Context *context, const char *name)
{
    Table table = {.name = name, .database = "default", .descriptor = &(Descriptor){.location = "s3://lake/t"}};
    *list_add(context->arena, &table.partition_keys) = (Column){"a", .type = "int"};
    *list_add(context->arena, &table.partition_keys) = (Column){"b", .type = "int"};
    assert_true(table_create(context, &table, NULL));
}

static void add(Context *context, int64_t first, int64_t end)
{
    Partitions partitions = {0};
    for (int64_t n = first; n < end; n++) {
        Partition *partition = list_add(context->arena, &partitions);
        *list_add(context->arena, &partition->values) = text_of_number(context->arena, n % 2);
        *list_add(context->arena, &partition->values) = text_of_number(context->arena, n);
    }
    assert_true(partitions_add(context, "default", "t", &partitions, (AddPartitionsOptions){0}));
}

/* Each column has statistics, a grant, and a foreign key to itself. */
static void create_wide(Context *context, int64_t width)
{
    Arena *arena = context->arena;
    Table table = {.name = "wide", .database = "default", .descriptor = arena_new(arena, Descriptor)};
    StatisticsData data = {.of[STATISTICS_LONG] = &(Measures){0}};
    StatisticsSet statistics = {0};
    Grant grant = {.privilege = "SELECT"};
    Privileges privileges = {0};
    ConstraintSet constraints = {0};
    for (int64_t n = 0; n < width; n++) {
        const char *name = text_of_number(arena, n);
        Securable column = {SOME(SECURABLE_COLUMN), "default", "wide", .column = name};
        *list_add(arena, &table.descriptor->columns) = (Column){name, .type = "int"};
        *list_add(arena, &statistics.columns) = (ColumnStatistic){name, "int", .data = &data};
        *list_add(arena, &privileges) =
            (Privilege){arena_clone(arena, &column), {"ann", PRINCIPAL_USER}, .grant = &grant};
        *list_add(arena, &constraints.of[CONSTRAINT_FOREIGN_KEY]) = (Constraint){.database = "default",
                                                                                 .table = "wide",
                                                                                 .column = name,
                                                                                 .parent_database = "default",
                                                                                 .parent_table = "wide",
                                                                                 .parent_column = name};
    }
    assert_true(table_create(context, &table, NULL));
    assert_true(statistics_update(context, "default", "wide", (StatisticsSets){&statistics, .count = 1},
                                  (UpdateStatisticsOptions){0}));
    assert_true(privileges_grant(context, privileges));
    assert_true(constraints_add(context, &constraints));
}

static Table *stored(Context *context, const char *name)
{
    Table *table;
    assert_true(table_get(context, "default", name, &table));
    return table;
}

static size_t count(Context *context, const char *filter)
{
    const Table *table = stored(context, "t");
    PartitionQuery query = {0};
    size_t found = 0;
    assert_true(filter_parse(context->arena, filter, FILTER_SQL, table->partition_keys, &query.filter, context->error));
    assert_true(READING(context, (found = partitions_count(context, table, &query)) > 0));
    return found;
}

static void add_one(Context *context)
{
    add(context, -1, 0);
}

static void count_all(Context *context)
{
    assert_true(count(context, "") > FEW);
}

static void filter_one(Context *context)
{
    assert_int_equal(count(context, "a = 1 AND b > 6 AND b < 9"), 1);
}

static void find_troubles(Context *context)
{
    TroubledTables tables;
    for (Trouble trouble = TROUBLE_DRIFT; trouble <= TROUBLE_SMALL_FILES; trouble++)
        assert_true(troubled_tables_list(context, trouble, 0, (Page){0}, &tables));
}

static void add_column(Context *context)
{
    Table *table = stored(context, "t");
    *list_add(context->arena, &table->descriptor->columns) = (Column){"c", .type = "int"};
    assert_true(table_alter(context, "default", "t", table, (AlterTableOptions){.cascade = true}));
}

static void point_elsewhere(Context *context)
{
    Table *table = stored(context, "t");
    table->descriptor->location = "s3://lake/elsewhere";
    assert_true(table_alter(context, "default", "t", table, (AlterTableOptions){0}));
}

static void rename_table(Context *context)
{
    Table *table = stored(context, "t");
    table->name = "u";
    assert_true(table_alter(context, "default", "t", table, (AlterTableOptions){0}));
}

static void retype_key(Context *context)
{
    Table *table = stored(context, "u");
    table->partition_keys.items[1].type = "string";
    assert_true(table_alter(context, "default", "u", table, (AlterTableOptions){0}));
}

static void rename_key(Context *context)
{
    Table *table = stored(context, "u");
    table->partition_keys.items[0].name = "z";
    assert_true(table_alter(context, "default", "u", table, (AlterTableOptions){0}));
}

static void drop_and_sweep(Context *context)
{
    assert_true(table_drop(context, "default", "u", false));
    assert_true(sweep_dropped_tables(context));
}

static void read_constraints(Context *context)
{
    ConstraintSet constraints;
    assert_true(constraints_get(context, stored(context, "wide"), &constraints));
}

/* Every other one, so that the statistics of the rest stay in the way. */
static void rename_columns(Context *context)
{
    Table *table = stored(context, "wide");
    Columns columns = table_columns(table);
    for (size_t i = 0; i < columns.count; i += 2)
        columns.items[i].name = text_concat(context->arena, "new", columns.items[i].name);
    assert_true(table_alter(context, "default", "wide", table, (AlterTableOptions){0}));
}

static void drop_columns(Context *context)
{
    Table *table = stored(context, "wide");
    table->descriptor->columns.count /= 2;
    assert_true(table_alter(context, "default", "wide", table, (AlterTableOptions){0}));
}

/* In an order in which they can run. */
static const struct {
    const char *name;
    void (*run)(Context *context);
    bool touches_all;
} operations[] = {
    {"add_one", add_one, false},
    {"count_all", count_all, false},
    {"filter_one", filter_one, false},
    {"find_troubles", find_troubles, false},
    {"add_column", add_column, false},
    {"point_elsewhere", point_elsewhere, false},
    {"rename_table", rename_table, false},
    {"retype_key", retype_key, true},
    {"rename_key", rename_key, true},
    {"drop_and_sweep", drop_and_sweep, true},
    {"read_constraints", read_constraints, true},
    {"rename_columns", rename_columns, true},
    {"drop_columns", drop_columns, true},
};

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void measure(int64_t partitions, int64_t *costs)
{
    g_autofree char *folder = g_dir_make_tmp("skep-growth-XXXXXX", NULL);
    Arena arena = {0};
    Context context = {.arena = &arena, .error = &(Error){0}};
    CatalogOptions options = {folder, text_concat(&arena, folder, "/warehouse"), .event_retention_seconds = 60};
    assert_true(catalog_open(&options, &context.catalog, context.error));
    create(&context, "t");
    add(&context, 0, partitions);
    create_wide(&context, partitions / PARTITIONS_PER_COLUMN);
    for (int64_t n = 0; n < partitions / PARTITIONS_PER_OTHER_TABLE; n++)
        create(&context, text_of_number(&arena, n));
    for (size_t i = 0; i < G_N_ELEMENTS(operations); i++) {
        steps = 0;
        operations[i].run(&context);
        costs[i] = steps;
    }
    catalog_close(context.catalog);
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    arena_release(&arena);
}

static void cost_grows_no_faster_than_work(void **state)
{
    (void)state;
    int64_t small[G_N_ELEMENTS(operations)], large[G_N_ELEMENTS(operations)];
    sqlite3_auto_extension((void (*)(void))watch_connection);
    measure(FEW, small);
    measure((int64_t)FEW * TIMES, large);
    for (size_t i = 0; i < G_N_ELEMENTS(operations); i++)
        print_message("%s: %ld steps, and %ld\n", operations[i].name, small[i], large[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(operations); i++)
        assert_in_range(large[i], 1, small[i] * (operations[i].touches_all ? TIMES : 1) * 5 / 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(cost_grows_no_faster_than_work)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
