/* Filters on partition keys. Hive filter strings, Glue expressions and partial specs all become one typed tree.
 *
 * The tree has no NOT, and every comparison is a set of ranges of sort keys, so that the catalog can walk its index.
 * A value that does not fit its key's type is NULL as in SQL: it passes no comparison, nor the negation of one. */
#pragma once

#include "base/error.h"
#include "schema/pattern.h"
#include "schema/sort_key.h"

typedef enum {
    FILTER_HIVE,   /* `like` takes `.*` and `.`; a backslash in a string is plain; floating-point keys are refused */
    FILTER_HIVE_4, /* the same, but `like` takes `%` and `_` too */
    FILTER_SQL,    /* LIKE takes `%` and `_`; a quote is escaped by doubling it, or by a backslash */
} FilterDialect;

enum { FILTER_MAX_DEPTH = 2000, FILTER_MAX_BYTES = 4 << 20, FILTER_MAX_TERMS = 200000 };

/* From `low` up to, but without, `high`. */
typedef struct {
    const char *low, *high;
} KeyRange;
typedef LIST(KeyRange) KeyRanges;

/* Above every sort key, since UTF-8 never has this byte. */
#define SORT_KEY_END "\xff"

/* The least sort key above `key`. */
const char *sort_key_after(Arena *arena, const char *key);

typedef struct Filter Filter;
struct Filter {
    enum { FILTER_TEST, FILTER_ALL, FILTER_ANY } kind;
    LIST(Filter) children;

    /* A test passes a value whose sort key is in `ranges`, and whose text passes `exact` and `pattern` if set. */
    size_t key;
    KeyKind key_kind;
    KeyRanges ranges; /* sorted, and apart from each other */
    const char *exact;
    const Pattern *pattern;
    bool pattern_excludes;
};

/* Text that is NULL or blank gives a NULL filter, which passes everything. Fails with ERROR_INVALID_ARGUMENT, or with
 * ERROR_TOO_LARGE. */
MUST_CHECK bool filter_parse(Arena *arena, const char *text, FilterDialect dialect, Columns keys, const Filter **filter,
                             Error *error);

/* The same, where `$name` stands for that argument as a value, whatever characters it holds. */
MUST_CHECK bool filter_parse_with(Arena *arena, const char *text, FilterDialect dialect, Columns keys,
                                  const Parameters *arguments, const Filter **filter, Error *error);

/* Passes the partitions whose leading values are these, letter for letter. "" stands for any value. */
MUST_CHECK bool filter_of_values(Arena *arena, Columns keys, Strings values, const Filter **filter, Error *error);
/* The same, but by their types, so that `01` is `1` to an integer key. */
MUST_CHECK bool filter_of_equal_values(Arena *arena, Columns keys, Strings values, const Filter **filter, Error *error);

/* `values` has one item for each key. A NULL item passes no test. */
bool filter_passes(Arena *scratch, const Filter *filter, Strings values);

/* Whether a partition with these leading values might pass. With all of them, it is filter_passes. */
bool filter_may_pass(Arena *scratch, const Filter *filter, Strings leading);

/* How many tests the tree holds, which is what it may cost to judge one partition. */
size_t filter_size(const Filter *filter);

/* Whether it is one test that its ranges alone decide. */
bool filter_is_ranges(const Filter *filter);

/* The sort key, if the test passes exactly one; otherwise NULL. */
const char *filter_single_key(const Filter *filter);
