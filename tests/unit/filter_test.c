/* Random filters, run through the parser, the index and the cursor of a real catalog, against a naive evaluator. */
#include "catalog/objects/tables.h"
#include "catalog/partitions/partition_cursor.h"
#include "catalog/partitions/partitions.h"
#include "schema/partition_name.h"

#include <setjmp.h>
#include <stdarg.h>

#undef fail
#include <cmocka.h>
#include <glib/gstdio.h>

enum { KEYS = 3, VALUES = 8, ROWS = VALUES * VALUES * VALUES };

/* A rank gives a value's order within its key. Equal ranks are two spellings, and -1 does not fit the type. */
static const struct {
    const char *name, *type;
    const char *values[VALUES];
    int ranks[VALUES];
} keys[KEYS] = {
    {"s", "string", {"10", "2", "B", "a", "a/b", "ab", "b", "é"}, {0, 1, 2, 3, 4, 5, 6, 7}},
    {"n", "int", {"-10", "-2", "0", "2", "02", "10", "one", DEFAULT_PARTITION}, {0, 1, 2, 3, 3, 4, -1, -1}},
    {"date",
     "date",
     {"2023-12-31", "2024-01-01", "2024-1-2", "2024-01-10", "2024-02-29", "2024-10-01", "2025-01-01", "soon"},
     {0, 1, 2, 3, 4, 5, 6, -1}},
};

/* In this order, AND is the minimum, OR the maximum, and NOT the mirror. */
typedef enum { NO, UNKNOWN, YES } Truth;

typedef struct {
    const char *text;
    Truth of_row[ROWS];
} Case;

static Arena arena;
static Error error;
static Context context = {.arena = &arena, .error = &error};
static Table table = {.name = "t", .database = DEFAULT_DATABASE};
static const char *names[ROWS];
static GRand *seeded;

static int pick(int count)
{
    return g_rand_int_range(seeded, 0, count);
}

static int value_at(int row, int key)
{
    return row >> (3 * key) & (VALUES - 1);
}

static int pick_literal(int key)
{
    int value;
    do
        value = pick(VALUES);
    while (keys[key].ranks[value] < 0);
    return value;
}

static Case *random_test(void)
{
    static const char *const forms[] = {
        "K = A", "K = A", "A = K", "K <> A", "K < A", "A <= K", "K > A", "(K) in (A, B)", "K not between A and B"};
    int key = pick(KEYS), form = pick(G_N_ELEMENTS(forms)), a = pick_literal(key), b = pick_literal(key);
    Case *test = arena_new(&arena, Case);
    test->text = "";
    for (const char *at = forms[form]; *at; at++) {
        const char *literal = text_concat(&arena, "'", keys[key].values[*at == 'A' ? a : b], "'");
        test->text = text_concat(&arena, test->text,
                                 *at == 'K'                 ? keys[key].name
                                 : *at == 'A' || *at == 'B' ? literal
                                                            : (char[]){*at, 0});
    }
    a = keys[key].ranks[a];
    b = keys[key].ranks[b];
    for (int row = 0; row < ROWS; row++) {
        int k = keys[key].ranks[value_at(row, key)];
        bool outcomes[] = {k == a, k == a, k == a, k != a, k<a, a <= k, k> a, k == a || k == b, k < a || k > b};
        test->of_row[row] = k < 0 ? UNKNOWN : outcomes[form] ? YES : NO;
    }
    return test;
}

static Case *random_case(int depth)
{
    if (depth == 0 || pick(5) == 0)
        return random_test();
    Case *left = random_case(depth - 1), *right = random_case(depth - 1);
    bool is_and = pick(3) > 0, negated = pick(5) == 0;
    left->text = text_concat(&arena, negated ? "NOT (" : "(", left->text, is_and ? " and " : " OR ", right->text, ")");
    for (int row = 0; row < ROWS; row++) {
        Truth truth = is_and ? MIN(left->of_row[row], right->of_row[row]) : MAX(left->of_row[row], right->of_row[row]);
        left->of_row[row] = negated ? YES - truth : truth;
    }
    return left;
}

static Strings found(const char *text, FilterDialect dialect, PartitionQuery query)
{
    Strings result = {0};
    if (!filter_parse(&arena, text, dialect, table.partition_keys, &query.filter, &error) ||
        !partitions_names(&context, &table, &query, &result))
        fail_msg("%s: %s", text, error.message);
    return result;
}

static void random_filters_find_what_the_naive_evaluator_does(void **state)
{
    (void)state;
    for (int round = 0; round < 600; round++) {
        const Case *filter = random_case(pick(5));
        Strings expected = {0};
        for (int row = 0; row < ROWS; row++)
            if (filter->of_row[row] == YES)
                *list_add(&arena, &expected) = names[row];
        strings_sort_unique(&expected);
        Strings indexed = found(filter->text, round % 2 ? FILTER_SQL : FILTER_HIVE, (PartitionQuery){0});
        /* Given names, the cursor evaluates the filter without the index. */
        Strings evaluated = found(filter->text, FILTER_SQL, (PartitionQuery){.names = {.items = names, .count = ROWS}});
        if (!shape_equal(&strings_shape, &expected, &indexed) || !shape_equal(&strings_shape, &expected, &evaluated))
            fail_msg("%s: expected %zu, found %zu and %zu", filter->text, expected.count, indexed.count,
                     evaluated.count);
    }
}

static void pages_and_segments_hold_each_match_once(void **state)
{
    (void)state;
    for (int round = 0; round < 30; round++) {
        const char *text = round ? random_case(2)->text : "";
        Strings whole = found(text, FILTER_SQL, (PartitionQuery){0}), joined = {0}, page;
        for (int segment = 0; segment < 3; segment++) {
            PartitionQuery query = {.page.limit = SOME(25), .segment = segment, .segment_count = 3};
            while ((page = found(text, FILTER_SQL, query)).count > 0)
                EACH (name, page)
                    query.page.after = *list_add(&arena, &joined) = *name;
        }
        assert_int_equal(joined.count, whole.count);
        strings_sort_unique(&joined);
        assert_true(shape_equal(&strings_shape, &joined, &whole));
    }
}

static void nulls_patterns_and_typed_literals(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        FilterDialect dialect;
        size_t values;
    } cases[] = {
        {"n is null", FILTER_SQL, 2},
        {"n IS NOT NULL", FILTER_SQL, 6},
        {"n > 1.5", FILTER_SQL, 3},
        {"n = '" DEFAULT_PARTITION "'", FILTER_SQL, 1},
        {"s like 'a%'", FILTER_SQL, 3},
        {"s not like '_'", FILTER_SQL, 3},
        {"s like 'a.*'", FILTER_HIVE, 3},
        {"s like 'a%'", FILTER_HIVE, 0},
        {"\"s\" = 'it''s'", FILTER_SQL, 0},
        {"date '2024-01-02' <= date", FILTER_HIVE, 5},
        {"`DATE` < 2024-01-10", FILTER_HIVE, 3},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_int_equal(found(cases[i].text, cases[i].dialect, (PartitionQuery){0}).count,
                         cases[i].values * VALUES * VALUES);
}

static void bad_filters_name_their_fault(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {"s =", "a number or quoted text"},
        {"s = 'a", "closing quote"},
        {"x = 1", "'x' is not a partition key"},
        {"n = 'one'", "does not fit partition key 'n'"},
        {"s = 'a' s", "AND, OR or the end"},
        {"(s = 'a'", "')'"},
        {memset(arena_alloc(&arena, 100001), '(', 100000), "levels of parentheses"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const Filter *filter;
        Error problem = {0};
        assert_false(filter_parse(&arena, cases[i][0], FILTER_HIVE, table.partition_keys, &filter, &problem));
        assert_non_null(strstr(problem.message, cases[i][1]));
    }
}

static int fill_catalog(void **state)
{
    char *folder = *state = g_dir_make_tmp("skep-filter-XXXXXX", NULL);
    for (int key = 0; key < KEYS; key++)
        *list_add(&arena, &table.partition_keys) = (Column){.name = keys[key].name, .type = keys[key].type};
    Partitions partitions = {0};
    for (int row = 0; row < ROWS; row++) {
        Partition *partition = list_add(&arena, &partitions);
        for (int key = 0; key < KEYS; key++)
            *list_add(&arena, &partition->values) = keys[key].values[value_at(row, key)];
        names[row] = partition_name(&arena, table.partition_keys, partition->values);
    }
    CatalogOptions options = {
        .data_folder = folder, .warehouse = "s3://unused/warehouse", .event_retention_seconds = 60};
    return !catalog_open(&options, &context.catalog, &error) || !table_create(&context, &table, NULL) ||
           !partitions_add(&context, table.database, table.name, &partitions, (AddPartitionsOptions){0});
}

static int remove_catalog(void **state)
{
    g_autofree char *folder = *state;
    catalog_close(context.catalog);
    return g_remove(location_join(&arena, folder, "skep.db")) || g_rmdir(folder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_filters_find_what_the_naive_evaluator_does),
        cmocka_unit_test(pages_and_segments_hold_each_match_once),
        cmocka_unit_test(nulls_patterns_and_typed_literals),
        cmocka_unit_test(bad_filters_name_their_fault),
    };
    seeded = g_rand_new_with_seed(3);
    return cmocka_run_group_tests_name("filter", tests, fill_catalog, remove_catalog);
}
