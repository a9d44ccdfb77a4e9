/* Glue's operations on rulesets. server/glue/evaluations.c has those on their runs and results. */
#include "catalog/objects/tags.h"
#include "engine/stored.h"
#include "server/glue/stored.h"

enum { LARGEST_PAGE = 1000 };

typedef struct {
    const char *name, *description;
    TimeRange created, changed;
    GlueTable *table;
} RulesetFilter;

typedef struct {
    Ruleset ruleset; /* first, for RULESET_FIELDS */
    RulesetFilter *filter;
    const char *name, *next_token;
    MaybeInt limit;
    Parameters tags;
} Request;

typedef struct {
    Ruleset ruleset; /* first, for RULESET_FIELDS */
    Definition definition;
} RulesetView;

/* clang-format off */
#define TIMES \
    MEMBER(RulesetView, definition.create_time, "CreatedOn", &i64_shape, .flags = FIELD_TIME), \
    MEMBER(RulesetView, definition.update_time, "LastModifiedOn", &i64_shape, .flags = FIELD_TIME)

static const Shape view_shape = STRUCT_SHAPE(RulesetView, RULESET_FIELDS, TIMES);

static const Shape listed_shape = STRUCT_SHAPE(RulesetView,
    MEMBER(RulesetView, ruleset.name, "Name", &string_shape),
    MEMBER(RulesetView, ruleset.description, "Description", &string_shape),
    MEMBER(RulesetView, ruleset.table, "TargetTable", &glue_table_shape),
    TIMES);

static const Shape filter_shape = STRUCT_SHAPE(RulesetFilter,
    MEMBER(RulesetFilter, name, "Name", &string_shape),
    MEMBER(RulesetFilter, description, "Description", &string_shape),
    MEMBER(RulesetFilter, created.after, "CreatedAfter", &maybe_double_shape),
    MEMBER(RulesetFilter, created.before, "CreatedBefore", &maybe_double_shape),
    MEMBER(RulesetFilter, changed.after, "LastModifiedAfter", &maybe_double_shape),
    MEMBER(RulesetFilter, changed.before, "LastModifiedBefore", &maybe_double_shape),
    MEMBER(RulesetFilter, table, "TargetTable", &glue_table_shape));
/* clang-format on */

static bool view_ruleset(Context *context, const Definition *definition, void *data)
{
    RulesetView *view = data;
    view->definition = *definition;
    return ruleset_of(context, definition, &view->ruleset);
}

static bool passes_filter(const ApiCall *call, const Definition *definition, const void *view)
{
    const RulesetFilter *filter = ((const Request *)call->request)->filter;
    const Ruleset *ruleset = view;
    return !filter || ((!filter->name || text_equal(filter->name, ruleset->name)) &&
                       (!filter->description || text_equal(filter->description, ruleset->description)) &&
                       time_range_holds(filter->created, (double)definition->create_time) &&
                       time_range_holds(filter->changed, (double)definition->update_time) &&
                       (!filter->table || glue_tables_match(filter->table, ruleset->table)));
}

static bool list_rulesets(ApiCall *call)
{
    static const Viewer viewer = {RULESET_KIND, &listed_shape, view_ruleset, passes_filter};
    return stored_list(call, &viewer, LISTING_OF((Request *)call->request), "Rulesets", false);
}

static bool get_ruleset(ApiCall *call)
{
    Definition *definition;
    return definition_get(call->context, RULESET_KIND, ((Request *)call->request)->name, &definition) &&
           view_ruleset(call->context, definition, call->reply);
}

/* A call that is repeated with its token succeeds again. */
static bool create(Context *context, const Request *request)
{
    const Ruleset *ruleset = &request->ruleset;
    Ruleset old = {0};
    if (ruleset->client_token && !ruleset_get(context, ruleset->name, &old) && !error_forgive_missing(context->error))
        return false;
    return (old.client_token && text_equal(old.client_token, ruleset->client_token)) ||
           (ruleset_save(context, ruleset, true) &&
            tags_add(context, (Tagged){RULESET_KIND, ruleset->name}, request->tags));
}

static bool create_ruleset(ApiCall *call)
{
    const Request *request = call->request;
    *(Ruleset *)call->reply = request->ruleset;
    return ATOMICALLY(call->context, create(call->context, request));
}

static bool update(Context *context, const Request *request, Ruleset *ruleset)
{
    if (!ruleset_get(context, request->name, ruleset))
        return false;
    if (request->ruleset.description)
        ruleset->description = request->ruleset.description;
    if (request->ruleset.rules)
        ruleset->rules = request->ruleset.rules;
    return ruleset_save(context, ruleset, false);
}

static bool update_ruleset(ApiCall *call)
{
    return ATOMICALLY(call->context, update(call->context, call->request, call->reply));
}

static bool delete_ruleset(ApiCall *call)
{
    return definition_delete(call->context, RULESET_KIND, ((Request *)call->request)->name);
}

/* clang-format off */
#define NAMED REQUIRED_TEXT(Request, name, "Name")
#define TAGS MEMBER(Request, tags, "Tags", &parameters_shape)
#define CHANGEABLE \
    MEMBER(Ruleset, description, "Description", &string_shape, .most = 2048), \
    MEMBER(Ruleset, rules, "Ruleset", &string_shape, .most = LONGEST_RULES)

const Operation api_ruleset_operations[] = {
    {"ListDataQualityRulesets", list_rulesets,
     STRUCT_OF(Request, PAGED(Request, LARGEST_PAGE), TAGS, MEMBER(Request, filter, "Filter", &filter_shape)),
     PAGE_OF("Rulesets", &listed_shape), .route = "GET /v1/rulesets", .summary = "List rulesets"},
    {"CreateDataQualityRuleset", create_ruleset,
     STRUCT_OF(Request, RULESET_FIELDS, TAGS, MEMBER(Ruleset, client_token, "ClientToken", &string_shape, .most = 255)),
     STRUCT_OF(Ruleset, MEMBER(Ruleset, name, "Name", &string_shape)), .flags = OPERATION_WRITES | OPERATION_CREATES,
     .route = "POST /v1/rulesets", .summary = "Store quality rules"},
    {"GetDataQualityRuleset", get_ruleset, STRUCT_OF(Request, NAMED), &view_shape,
     .route = "GET /v1/rulesets/{name}", .summary = "Get a ruleset"},
    {"UpdateDataQualityRuleset", update_ruleset, STRUCT_OF(Request, NAMED, CHANGEABLE),
     STRUCT_OF(Ruleset, MEMBER(Ruleset, name, "Name", &string_shape), CHANGEABLE), .flags = OPERATION_WRITES,
     .route = "PATCH /v1/rulesets/{name}", .summary = "Change a ruleset's rules or description"},
    {"DeleteDataQualityRuleset", delete_ruleset, STRUCT_OF(Request, NAMED), .flags = OPERATION_WRITES,
     .route = "DELETE /v1/rulesets/{name}", .summary = "Delete a ruleset; its results stay"},
    {0},
};
/* clang-format on */
