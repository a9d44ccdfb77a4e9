/* SearchTables: a walk through every database's tables. */
#include "catalog/objects/databases.h"
#include "catalog/objects/tables.h"
#include "server/glue/common.h"

#include <glib.h>
#include <inttypes.h>

enum { USUAL_PAGE = 100, LARGEST_PAGE = 1000, MOST_FILTERS = 100 };

/* Joins the parts of a page's key. It sorts below every character of a name. */
#define JOINT "\x01"

enum { EQUALS = 1, GREATER, LESS, AT_LEAST, AT_MOST };
enum { ASCENDING = 1, DESCENDING };

typedef struct {
    const char *key, *value;
    MaybeInt comparator;
} PropertyPredicate;

typedef struct {
    const char *field;
    MaybeInt order;
} SortCriterion;

typedef struct {
    const char *catalog_id, *text, *next_token;
    LIST(PropertyPredicate) filters;
    LIST(SortCriterion) sorts;
    MaybeInt limit;
} Request;

typedef struct {
    ApiCall *call;
    const Request *request;
    const char *text; /* in lower case, and without the quotes that ask for a whole value */
    bool is_exact;
    Pager pager;
    Arena scratch;
    Strings keys; /* of all matches, when they must be sorted */
} Search;

static MaybeInt time_named(const Table *table, const char *key)
{
    if (text_equal_nocase(key, "CreateTime"))
        return (MaybeInt)SOME(table->create_time);
    if (text_equal_nocase(key, "UpdateTime"))
        return (MaybeInt)SOME(table->update_time);
    return (MaybeInt){table->access_time, text_equal_nocase(key, "LastAccessTime")};
}

/* Any other key names a parameter. */
static const char *text_named(const Search *search, const Table *table, const char *key)
{
    const Parameter texts[] = {
        {"Name", table->name},      {"DatabaseName", table->database},   {"Owner", table->owner},
        {"TableType", table->type}, {"Description", table->description}, {"CatalogId", search->call->catalog_id},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (text_equal_nocase(key, texts[i].key))
            return texts[i].value;
    return parameters_get(table->parameters, key);
}

/* Seconds since 1970, or ISO 8601. */
static bool parse_time(const char *text, double *seconds)
{
    char *end;
    *seconds = g_ascii_strtod(text, &end);
    if (end > text && !*end)
        return true;
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autofree char *full = g_strconcat(text, strchr(text, ':') ? "" : "T00:00:00", NULL);
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(full, utc);
    *seconds = time ? (double)g_date_time_to_unix(time) : 0;
    return time != NULL;
}

static bool time_passes(const PropertyPredicate *filter, double time)
{
    double bound;
    parse_time(filter->value, &bound);
    const bool passes[] = {[0] = time == bound,   [EQUALS] = time == bound,   [GREATER] = time > bound,
                           [LESS] = time < bound, [AT_LEAST] = time >= bound, [AT_MOST] = time <= bound};
    return passes[filter->comparator.value];
}

/* As in Glue, `link` is in `customer-link`, but not in `hyperlink`. */
static bool holds_token(const char *text, const char *token)
{
    size_t length = strlen(token);
    for (const char *at = text; length && (at = strstr(at, token)); at++)
        if ((at == text || !g_ascii_isalnum(at[-1])) && !g_ascii_isalnum(at[length]))
            return true;
    return false;
}

static bool passes_filter(Search *search, const Table *table, const PropertyPredicate *filter)
{
    MaybeInt time = time_named(table, filter->key);
    if (time.set)
        return time_passes(filter, (double)time.value);
    const char *text = text_lower(&search->scratch, text_named(search, table, filter->key));
    if (!text || !filter->value)
        return text != NULL;
    /* Clients use this filter to stay within one database, so `sales` must not bring in `sales_old`. */
    const char *wanted = text_lower(&search->scratch, filter->value);
    return text_equal_nocase(filter->key, "DatabaseName") ? text_equal(text, wanted) : holds_token(text, wanted);
}

static bool table_mentions(Search *search, const Table *table)
{
    Strings texts = table_texts(&search->scratch, table);
    EACH (text, texts)
        if (search->is_exact ? text_equal(*text, search->text) : strstr(*text, search->text) != NULL)
            return true;
    return false;
}

static bool matches(Search *search, const Table *table)
{
    arena_reset(&search->scratch);
    EACH (filter, search->request->filters)
        if (!passes_filter(search, table, filter))
            return false;
    return text_is_empty(search->text) || table_mentions(search, table);
}

static bool give(Search *search, const char *key, Table *table)
{
    table->catalog = search->call->catalog_id;
    return pager_add(&search->pager, key, &table_shape, table);
}

static bool give_match(void *data, Table *table)
{
    Search *search = data;
    return !matches(search, table) ||
           give(search, text_concat(&search->scratch, table->database, JOINT, table->name), table);
}

static bool collect_match(void *data, Table *table)
{
    Search *search = data;
    Arena *arena = search->call->context->arena;
    if (!matches(search, table))
        return true;
    const char *field = search->request->sorts.items[0].field;
    MaybeInt time = time_named(table, field);
    const char *value =
        time.set ? arena_printf(&search->scratch, "%020" PRId64, time.value) : text_named(search, table, field);
    g_autofree char *start = value ? g_utf8_substring(value, 0, MIN(g_utf8_strlen(value, -1), 255)) : NULL;
    *list_add(arena, &search->keys) =
        text_concat(arena, start ? start : "", JOINT, table->database, JOINT, table->name);
    return true;
}

/* The database and table at the end of a key. */
static void split_key(Arena *arena, const char *key, const char **database, const char **table)
{
    char *copy = arena_strdup(arena, key), *joint = strrchr(copy, *JOINT);
    *table = joint ? joint + 1 : "";
    if (joint)
        *joint = '\0';
    joint = strrchr(copy, *JOINT);
    *database = joint ? joint + 1 : copy;
}

static bool walk(Search *search, const char *after, bool (*visit)(void *, Table *))
{
    Context *context = search->call->context;
    TableQuery query = {.mentioning = search->text};
    split_key(context->arena, after ? after : "", &query.database, &query.page.after);
    Databases databases;
    if (!tables_walk(context, &query, visit, search) ||
        !databases_list(context, NULL, (Page){.after = query.database}, &databases))
        return false;
    query.page.after = NULL;
    EACH (database, databases) {
        query.database = database->name;
        if (!search->pager.has_more && !tables_walk(context, &query, visit, search))
            return false;
    }
    return true;
}

static bool give_sorted(Search *search)
{
    Context *context = search->call->context;
    const char *after = search->pager.page.after;
    bool descends = search->request->sorts.items[0].order.value == DESCENDING;
    if (!walk(search, NULL, collect_match))
        return false;
    strings_sort_unique(&search->keys);
    for (size_t i = 0; i < search->keys.count && !search->pager.has_more; i++) {
        const char *key = search->keys.items[descends ? search->keys.count - 1 - i : i], *database, *name;
        if (after && (descends ? strcmp(key, after) >= 0 : strcmp(key, after) <= 0))
            continue;
        split_key(context->arena, key, &database, &name);
        Table *table;
        if (!table_get(context, database, name, &table))
            return false;
        give(search, key, table);
    }
    return true;
}

static bool check_filters(ApiCall *call, const Request *request)
{
    double ignored;
    EACH (filter, request->filters)
        if (time_named(&(Table){0}, filter->key).set && (!filter->value || !parse_time(filter->value, &ignored)))
            return api_fail(call, ERROR_INVALID_ARGUMENT,
                            "the filter on %s needs a Value in seconds since 1970, or such as 2026-02-16T08:00:00Z",
                            filter->key);
    return true;
}

static bool search_tables(ApiCall *call)
{
    const Request *request = call->request;
    Arena *arena = call->context->arena;
    Search search = {.call = call, .request = request, .text = text_lower(arena, request->text)};
    size_t length = search.text ? strlen(search.text) : 0;
    search.is_exact = length > 2 && search.text[0] == '"' && search.text[length - 1] == '"';
    if (search.is_exact)
        search.text = arena_strndup(arena, search.text + 1, length - 2);
    bool ok = check_filters(call, request) &&
              pager_begin(&search.pager, call, "TableList", request->next_token, request->limit, USUAL_PAGE) &&
              (request->sorts.count ? give_sorted(&search) : walk(&search, search.pager.page.after, give_match)) &&
              pager_end(&search.pager);
    arena_release(&search.scratch);
    return ok;
}

static const Shape comparator_shape =
    ENUM_SHAPE("EQUALS", "GREATER_THAN", "LESS_THAN", "GREATER_THAN_EQUALS", "LESS_THAN_EQUALS");
static const Shape order_shape = ENUM_SHAPE("ASC", "DESC");

static const Shape predicate_shape = STRUCT_SHAPE(PropertyPredicate,
    REQUIRED_TEXT(PropertyPredicate, key, "Key"),
    MEMBER(PropertyPredicate, value, "Value", &string_shape, .most = 1024),
    MEMBER(PropertyPredicate, comparator, "Comparator", &comparator_shape));

static const Shape criterion_shape =
    STRUCT_SHAPE(SortCriterion,
    REQUIRED_TEXT(SortCriterion, field, "FieldName"),
    MEMBER(SortCriterion, order, "Sort", &order_shape));

/* clang-format off */
const Operation api_search_operations[] = {
    {"SearchTables", search_tables,
     STRUCT_OF(Request, CATALOG_ID(Request), PAGED(Request, LARGEST_PAGE),
               MEMBER(Request, text, "SearchText", &string_shape, .most = 1024),
               MEMBER(Request, filters, "Filters", LIST_OF(&predicate_shape), .most = MOST_FILTERS),
               MEMBER(Request, sorts, "SortCriteria", LIST_OF(&criterion_shape), .most = 1)),
     PAGE_OF("TableList", &table_shape),
     .route = "GET /v1/search", .summary = "Find tables by their names, columns, comments and parameters"},
    {0},
};
/* clang-format on */
