/* Walks `partition_keys` for a filter. There are no statistics to plan with, and none are needed: the parts of an AND
 * race each other under a growing budget, so the cost follows the most selective one. */
#include "catalog/partitions/partition_index.h"

#include "catalog/internal.h"
#include "schema/partition_name.h"

enum {
    FIRST_BUDGET = 64,
    BUDGET_GROWTH = 4,
    STEPS_PER_SEEK = 8,
    TESTS_PER_ENTRY = 8, /* a scan judges about so many tests in the time that an index entry takes */
    MOST_WEIGHT = 64,    /* bounds the candidates' memory */
    MOST_RACES_WITHIN_RACES = 6,
};

typedef struct {
    Context *context;
    int64_t table_id;
    Candidates *found;
    size_t work_left; /* over the whole search, so that no nesting of groups multiplies the cost */
    int depth;        /* of races, each of which runs its parts many times */
    Arena scratch;
} Search;

static bool spend(Search *search, size_t *budget)
{
    if (*budget == 0 || search->work_left == 0)
        return false;
    --*budget;
    search->work_left--;
    return true;
}

static Strings values_in(Search *search, const char *name)
{
    arena_reset(&search->scratch);
    return partition_name_split(&search->scratch, name);
}

/* Goes from `*low` to `high`, and leaves `*low` NULL. A text key's entries share their verdict with all of that sort
 * key, so after a few that fail it stops, and sets `*low` past them. */
static bool walk_range(Search *search, const Filter *test, const char **low, const char *high, size_t *budget)
{
    Arena *arena = search->context->arena;
    g_autoptr(Query) rows = sql(search->context,
                                "SELECT name, partition_id FROM partition_keys WHERE table_id = ? AND "
                                "position = ? AND sort_key >= ? AND sort_key < ?",
                                search->table_id, test->key, *low, high);
    bool is_plain = filter_is_ranges(test);
    *low = NULL;
    for (size_t failed = 0; spend(search, budget);) {
        if (!sql_next(rows))
            return true;
        Strings values = is_plain ? (Strings){0} : values_in(search, sql_peek_text(rows, 0));
        if (is_plain || filter_passes(&search->scratch, test, values)) {
            *list_add(arena, search->found) = (Candidate){sql_text(rows, 0), sql_int(rows, 1)};
        } else if (test->key_kind == KEY_TEXT && test->key < values.count && ++failed == STEPS_PER_SEEK) {
            *low = sort_key_after(arena, values.items[test->key]); /* a text is its own sort key */
            return true;
        }
    }
    return false;
}

static bool walk_ranges(Search *search, const Filter *test, size_t *budget)
{
    EACH (range, test->ranges)
        for (const char *low = range->low; low;)
            if (!walk_range(search, test, &low, range->high, budget))
                return false;
    return true;
}

/* Under one sort key the names are in order, so each equality can skip ahead to where another one stands. */
static bool intersect_equalities(Search *search, const Filter *all, size_t equalities, size_t *budget)
{
    Arena *arena = search->context->arena;
    const char *candidate = "";
    size_t agreeing = 0;
    for (size_t i = 0;; i = (i + 1) % all->children.count) {
        const Filter *test = &all->children.items[i];
        const char *key = filter_single_key(test);
        if (!key)
            continue;
        if (!spend(search, budget))
            return false;
        g_autoptr(Query) row =
            sql(search->context,
                "SELECT name, partition_id FROM partition_keys WHERE table_id = ? AND position = ? AND sort_key = "
                "? AND name >= ? ORDER BY name",
                search->table_id, test->key, key, candidate);
        if (!sql_next(row))
            return true;
        const char *found = sql_text(row, 0);
        agreeing = text_equal(found, candidate) ? agreeing + 1 : 1;
        candidate = found;
        if (agreeing == equalities) {
            *list_add(arena, search->found) = (Candidate){found, sql_int(row, 1)};
            candidate = sort_key_after(arena, found);
            agreeing = 0;
        }
    }
}

/* Of what `winner` found from `start` on, keeps what passes the other parts too. */
static void keep_passing(Search *search, const Filter *all, const Filter *winner, size_t start)
{
    Candidates *found = search->found;
    size_t kept = start;
    for (size_t i = start; i < found->count; i++) {
        Strings values = values_in(search, found->items[i].name);
        bool passes = true;
        EACH (child, all->children)
            passes = passes && (child == winner || filter_passes(&search->scratch, child, values));
        if (passes)
            found->items[kept++] = found->items[i];
    }
    found->count = kept;
}

static bool gather(Search *search, const Filter *filter, size_t *budget);

static bool race(Search *search, const Filter *all, size_t *budget)
{
    size_t equalities = 0, start = search->found->count;
    EACH (child, all->children)
        equalities += filter_single_key(child) != NULL;
    /* Together, equalities do no worse than the best of them alone. */
    bool intersects = equalities > 1;
    for (size_t allowed = FIRST_BUDGET;; allowed *= BUDGET_GROWTH) {
        allowed = equalities == all->children.count ? *budget : MIN(allowed, *budget);
        for (size_t runner = intersects ? 0 : 1; runner <= all->children.count; runner++) {
            const Filter *child = runner ? &all->children.items[runner - 1] : NULL;
            if (child && intersects && filter_single_key(child))
                continue;
            size_t left = allowed;
            if (child ? gather(search, child, &left) : intersect_equalities(search, all, equalities, &left)) {
                *budget -= allowed - left;
                keep_passing(search, all, child, start);
                return true;
            }
            search->found->count = start;
        }
        if (allowed == *budget || search->work_left == 0)
            return false;
    }
}

static bool gather(Search *search, const Filter *filter, size_t *budget)
{
    if (filter->kind == FILTER_TEST)
        return walk_ranges(search, filter, budget);
    if (filter->kind == FILTER_ALL) {
        bool is_whole = search->depth++ < MOST_RACES_WITHIN_RACES && race(search, filter, budget);
        search->depth--;
        return is_whole;
    }
    EACH (child, filter->children)
        if (!gather(search, child, budget))
            return false;
    return true;
}

bool partition_index_search(Context *context, const Table *table, const Filter *filter, size_t most, Candidates *found)
{
    *found = (Candidates){0};
    most *= CLAMP(filter_size(filter) / TESTS_PER_ENTRY, 1, MOST_WEIGHT);
    Search search = {.context = context, .table_id = table->id, .found = found, .work_left = 2 * most};
    bool is_whole = gather(&search, filter, &most);
    arena_release(&search.scratch);
    return is_whole;
}

bool partition_index_count(Context *context, const Table *table, const Filter *filter, size_t *count)
{
    if (!filter_is_ranges(filter))
        return false;
    *count = 0;
    EACH (range, filter->ranges)
        *count += (size_t)sql_number(context,
                                     "SELECT count(*) FROM partition_keys WHERE table_id = ? AND position = ? AND "
                                     "sort_key >= ? AND sort_key < ?",
                                     table->id, filter->key, range->low, range->high);
    return true;
}
