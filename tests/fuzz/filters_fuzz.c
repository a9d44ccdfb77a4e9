/* Partition filters in each dialect, on keys of every kind. No partition passes both a filter and its negation. */
#include "schema/filter.h"
#include "tests/fuzz/fuzz.h"

enum { KEYS = 7 };

static Column keys[KEYS] = {{.name = "day", .type = "string"},     {.name = "n", .type = "int"},
                            {.name = "d", .type = "date"},         {.name = "ts", .type = "timestamp"},
                            {.name = "m", .type = "decimal(9,2)"}, {.name = "f", .type = "double"},
                            {.name = "b", .type = "boolean"}};

static const char *partitions[][KEYS] = {
    {"a", "1", "2026-01-31", "2026-01-31 23:59:59.5", "1.50", "0.5", "true"},
    {"é%_", "-20", "0001-01-01", "2026-01-31", "-0", "1e300", "false"},
    {"__HIVE_DEFAULT_PARTITION__", "x", "", "__HIVE_DEFAULT_PARTITION__", "1e", "NaN", "2"},
};

static void check(Arena *arena, const Filter *filter, const Filter *negation)
{
    for (size_t i = 0; i < G_N_ELEMENTS(partitions); i++) {
        Strings values = {.items = partitions[i], .count = KEYS};
        if (!filter_passes(arena, filter, values))
            continue;
        if (negation && filter_passes(arena, negation, values))
            abort();
        while (values.count--)
            if (!filter_may_pass(arena, filter, values))
                abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    const char *text = valid_text(&arena, (Bytes){(const char *)data, size});
    Columns columns = {.items = keys, .count = KEYS};
    Parameters arguments = {.items = &(Parameter){"x", "1"}, .count = 1};
    for (FilterDialect dialect = FILTER_HIVE; dialect <= FILTER_SQL; dialect++) {
        const Filter *filter, *negation;
        Error error = {0};
        bool ok = filter_parse_with(&arena, text, dialect, columns, &arguments, &filter, &error);
        if (ok == (error.code != ERROR_NONE))
            abort();
        if (ok && filter_parse_with(&arena, text_concat(&arena, "not (", text, ")"), dialect, columns, &arguments,
                                    &negation, &error))
            check(&arena, filter, negation);
    }
    arena_release(&arena);
    return 0;
}
