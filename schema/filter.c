/* Simplifies and evaluates filter trees. */
#include "schema/filter_tree.h"

#include <stdlib.h>

const char *sort_key_after(Arena *arena, const char *key)
{
    return text_concat(arena, key, "\x01");
}

static int compare_lows(const void *a, const void *b)
{
    return strcmp(((const KeyRange *)a)->low, ((const KeyRange *)b)->low);
}

void ranges_normalise(KeyRanges *ranges)
{
    if (ranges->count > 1)
        qsort(ranges->items, ranges->count, sizeof *ranges->items, compare_lows);
    size_t kept = 0;
    EACH (range, *ranges) {
        if (strcmp(range->low, range->high) >= 0)
            continue;
        if (kept == 0 || strcmp(ranges->items[kept - 1].high, range->low) < 0)
            ranges->items[kept++] = *range;
        else if (strcmp(ranges->items[kept - 1].high, range->high) < 0)
            ranges->items[kept - 1].high = range->high;
    }
    ranges->count = kept;
}

KeyRanges ranges_complement(Arena *arena, KeyRanges ranges, const char *least)
{
    KeyRanges gaps = {0};
    const char *from = least;
    EACH (range, ranges) {
        if (strcmp(from, range->low) < 0)
            *list_add(arena, &gaps) = (KeyRange){from, range->low};
        if (strcmp(from, range->high) < 0)
            from = range->high;
    }
    if (strcmp(from, SORT_KEY_END) < 0)
        *list_add(arena, &gaps) = (KeyRange){from, SORT_KEY_END};
    return gaps;
}

bool filter_is_ranges(const Filter *filter)
{
    return filter->kind == FILTER_TEST && !filter->pattern && !filter->exact;
}

static void flatten_into(Arena *arena, Filter *flat, const Filter *group, size_t key_count)
{
    EACH (child, group->children) {
        if (child->kind == flat->kind) {
            flatten_into(arena, flat, child, key_count);
        } else {
            filter_simplify(arena, child, key_count);
            *list_add(arena, &flat->children) = *child;
        }
    }
}

void filter_simplify(Arena *arena, Filter *filter, size_t key_count)
{
    if (filter->kind == FILTER_TEST)
        return;
    Filter flat = {.kind = filter->kind};
    flatten_into(arena, &flat, filter, key_count);

    /* An intersection is the complement of the union of complements, so both kinds of group only gather and sort. */
    bool all = filter->kind == FILTER_ALL;
    Filter **folded = arena_array(arena, Filter *, key_count);
    size_t kept = 0;
    EACH (child, flat.children) {
        if (!filter_is_ranges(child)) {
            flat.children.items[kept++] = *child;
            continue;
        }
        KeyRanges ranges = all ? ranges_complement(arena, child->ranges, "") : child->ranges;
        size_t key = child->key;
        if (!folded[key]) {
            folded[key] = &flat.children.items[kept++];
            *folded[key] = (Filter){.key = key, .key_kind = child->key_kind};
        }
        EACH (range, ranges)
            *list_add(arena, &folded[key]->ranges) = *range;
    }
    flat.children.count = kept;
    EACH (child, flat.children) {
        if (!filter_is_ranges(child))
            continue;
        ranges_normalise(&child->ranges);
        if (all)
            child->ranges = ranges_complement(arena, child->ranges, "");
    }
    *filter = kept == 1 ? flat.children.items[0] : flat;
}

static bool of_values(Arena *arena, Columns keys, Strings values, bool exact, const Filter **filter, Error *error)
{
    if (values.count > keys.count)
        return fail(error, ERROR_INVALID_ARGUMENT, "%zu partition values were given for %zu partition keys",
                    values.count, keys.count);
    const KeyKind *kinds = key_kinds(arena, keys);
    Filter *all = arena_new(arena, Filter);
    all->kind = FILTER_ALL;
    for (size_t i = 0; i < values.count; i++) {
        if (!*values.items[i])
            continue;
        Filter *test = list_add(arena, &all->children);
        *test = (Filter){.key = i, .key_kind = kinds[i], .exact = exact ? values.items[i] : NULL};
        const char *key = sort_key(arena, kinds[i], values.items[i]);
        *list_add(arena, &test->ranges) = (KeyRange){key, sort_key_after(arena, key)};
    }
    *filter = all->children.count > 1 ? all : all->children.items;
    return true;
}

bool filter_of_values(Arena *arena, Columns keys, Strings values, const Filter **filter, Error *error)
{
    return of_values(arena, keys, values, true, filter, error);
}

bool filter_of_equal_values(Arena *arena, Columns keys, Strings values, const Filter **filter, Error *error)
{
    return of_values(arena, keys, values, false, filter, error);
}

static int compare_to_range(const void *key, const void *item)
{
    const KeyRange *range = item;
    return strcmp(key, range->low) < 0 ? -1 : strcmp(key, range->high) >= 0;
}

static bool test_passes(Arena *scratch, const Filter *test, const char *value)
{
    if (!value || test->ranges.count == 0 || (test->exact && strcmp(test->exact, value) != 0))
        return false;
    if (test->pattern && pattern_matches(test->pattern, value) == test->pattern_excludes)
        return false;
    return bsearch(sort_key(scratch, test->key_kind, value), test->ranges.items, test->ranges.count, sizeof(KeyRange),
                   compare_to_range) != NULL;
}

static bool passes(Arena *scratch, const Filter *filter, Strings values, bool without_value)
{
    if (!filter)
        return true;
    if (filter->kind == FILTER_TEST)
        return filter->key < values.count ? test_passes(scratch, filter, values.items[filter->key]) : without_value;
    bool all = filter->kind == FILTER_ALL;
    EACH (child, filter->children)
        if (passes(scratch, child, values, without_value) != all)
            return !all;
    return all;
}

bool filter_passes(Arena *scratch, const Filter *filter, Strings values)
{
    return passes(scratch, filter, values, false);
}

bool filter_may_pass(Arena *scratch, const Filter *filter, Strings leading)
{
    return passes(scratch, filter, leading, true);
}

size_t filter_size(const Filter *filter)
{
    size_t size = filter->kind == FILTER_TEST;
    EACH (child, filter->children)
        size += filter_size(child);
    return size;
}

const char *filter_single_key(const Filter *filter)
{
    if (filter->kind != FILTER_TEST || filter->ranges.count != 1)
        return NULL;
    KeyRange range = filter->ranges.items[0];
    return text_starts_with(range.high, range.low) && text_equal(range.high + strlen(range.low), "\x01") ? range.low
                                                                                                         : NULL;
}
