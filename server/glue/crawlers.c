/* Glue's operations on crawlers and their schedules. server/glue/crawls.c has those on their runs. */
#include "crawler/crawlers.h"

#include "catalog/objects/tags.h"
#include "server/glue/common.h"

enum { LARGEST_PAGE = 1000, USUAL_PAGE = 100, LARGEST_BATCH = 100 };

typedef struct {
    Crawler crawler; /* first, for CRAWLER_FIELDS */
    const char *name, *next_token, *schedule;
    Strings names;
    Parameters tags;
    MaybeInt limit;
} Request;

typedef struct {
    const char *expression, *state;
    int64_t due_time;
} Schedule;

typedef struct {
    const char *status, *error;
    int64_t id, start_time;
    CrawlSummary *summary;
} LastCrawl;

typedef struct {
    Crawler crawler; /* first, for CRAWLER_FIELDS */
    Definition definition;
    const char *state;
    int64_t elapsed;
    Schedule *schedule;
    LastCrawl *last;
} CrawlerView;

typedef struct {
    CrawlerView *crawler;
    LIST(CrawlerView) crawlers;
    Strings missing;
} Reply;

static const Shape schedule_shape = STRUCT_SHAPE(Schedule,
    MEMBER(Schedule, expression, "ScheduleExpression", &string_shape),
    MEMBER(Schedule, state, "State", &string_shape),
    MEMBER(Schedule, due_time, "NextTime", &i64_shape, .flags = FIELD_TIME | FIELD_NOT_GLUE));

static const Shape last_crawl_shape =
    STRUCT_SHAPE(LastCrawl,
    MEMBER(LastCrawl, status, "Status", &string_shape),
    MEMBER(LastCrawl, error, "ErrorMessage", &string_shape),
    MEMBER(LastCrawl, start_time, "StartTime", &i64_shape, .flags = FIELD_TIME),
    MEMBER(LastCrawl, id, "Id", &i64_shape, .flags = FIELD_NOT_GLUE),
    MEMBER(LastCrawl, summary, "Summary", &crawl_summary_shape, .flags = FIELD_NOT_GLUE));

static const Shape view_shape = STRUCT_SHAPE(CrawlerView, CRAWLER_FIELDS,
    MEMBER(CrawlerView, state, "State", &string_shape),
    MEMBER(CrawlerView, schedule, "Schedule", &schedule_shape),
    MEMBER(CrawlerView, elapsed, "CrawlElapsedTime", &i64_shape),
    MEMBER(CrawlerView, last, "LastCrawl", &last_crawl_shape),
    MEMBER(CrawlerView, definition.create_time, "CreationTime", &i64_shape, .flags = FIELD_TIME),
    MEMBER(CrawlerView, definition.update_time, "LastUpdated", &i64_shape, .flags = FIELD_TIME),
    MEMBER(CrawlerView, definition.version, "Version", &i64_shape));

/* The state and the last crawl come from the same rows, so READY is never seen before its LastCrawl. */
static bool view_of(Context *context, const Definition *definition, CrawlerView *view)
{
    StoredCrawler stored;
    Runs runs;
    if (!crawler_of_definition(context, definition, &stored) ||
        !runs_list(context, CRAWLER_KIND, definition->name, 0, 2, &runs))
        return false;
    *view = (CrawlerView){stored.crawler, *definition, .state = "READY"};
    if (definition->schedule)
        view->schedule = arena_clone(
            context->arena, (&(Schedule){definition->schedule, definition->paused ? "NOT_SCHEDULED" : "SCHEDULED",
                                         definition->due_time}));
    EACH (run, runs) {
        if (!run->end_time) {
            view->state = run_state_name(run->state);
            view->elapsed = scheduler_now(context->catalog) - run->start_time;
            continue;
        }
        const char *status = run->state == RUN_SUCCEEDED ? "SUCCEEDED"
                             : run->state == RUN_STOPPED ? "CANCELLED"
                                                         : "FAILED";
        view->last = arena_clone(context->arena, (&(LastCrawl){status, run->error, run->id, run->start_time / 1000,
                                                               arena_new(context->arena, CrawlSummary)}));
        return crawl_summary_of(context, run, view->last->summary);
    }
    return true;
}

static bool create_crawler(ApiCall *call)
{
    Request *request = call->request;
    Context *context = call->context;
    return ATOMICALLY(context, crawler_create(context, &request->crawler) &&
                                   tags_add(context, (Tagged){CRAWLER_KIND, request->crawler.name}, request->tags));
}

static bool get_crawler(ApiCall *call)
{
    const Request *request = call->request;
    Reply *reply = call->reply;
    Definition *definition;
    reply->crawler = arena_new(call->context->arena, CrawlerView);
    return definition_get(call->context, CRAWLER_KIND, request->name, &definition) &&
           view_of(call->context, definition, reply->crawler);
}

static bool get_crawlers(ApiCall *call)
{
    const Request *request = call->request;
    Pager pager;
    Definitions definitions;
    if (!pager_begin(&pager, call, "Crawlers", request->next_token, request->limit, USUAL_PAGE) ||
        !definitions_list(call->context, CRAWLER_KIND, pager.page, &definitions))
        return false;
    EACH (definition, definitions) {
        CrawlerView view;
        if (!view_of(call->context, definition, &view))
            return false;
        if (!pager_add(&pager, definition->name, &view_shape, &view))
            break;
    }
    return pager_end(&pager);
}

static bool batch_get_crawlers(ApiCall *call)
{
    const Request *request = call->request;
    Reply *reply = call->reply;
    Context *context = call->context;
    EACH (name, request->names) {
        Definition *definition;
        if (definition_get(context, CRAWLER_KIND, *name, &definition)) {
            if (!view_of(context, definition, list_add(context->arena, &reply->crawlers)))
                return false;
        } else if (error_forgive_missing(context->error)) {
            *list_add(context->arena, &reply->missing) = *name;
        } else {
            return false;
        }
    }
    return true;
}

static bool list_crawlers(ApiCall *call)
{
    const Request *request = call->request;
    Pager pager;
    Definitions definitions;
    if (!pager_begin(&pager, call, "CrawlerNames", request->next_token, request->limit, USUAL_PAGE) ||
        !definitions_list(call->context, CRAWLER_KIND, (Page){.after = pager.page.after}, &definitions))
        return false;
    EACH (definition, definitions) {
        Parameters tags;
        if (!tags_get(call->context, (Tagged){CRAWLER_KIND, definition->name}, &tags))
            return false;
        bool matches = true;
        EACH (wanted, request->tags)
            matches &= text_equal(parameters_get(tags, wanted->key), wanted->value);
        if (matches && !pager_add(&pager, definition->name, &string_shape, &definition->name))
            break;
    }
    return pager_end(&pager);
}

/* Glue keeps what an update leaves out. REST's PUT replaces. */
static bool update(ApiCall *call)
{
    Request *request = call->request;
    StoredCrawler stored;
    if (!crawler_get(call->context, request->crawler.name, &stored))
        return false;
    if (call->form == JSON_GLUE)
        keep_unsent_members(&crawler_shape, &request->crawler, &stored.crawler);
    bool stays_paused = stored.definition.paused && text_equal(request->crawler.schedule, stored.crawler.schedule);
    return crawler_update(call->context, &request->crawler, stays_paused);
}

static bool update_crawler(ApiCall *call)
{
    return ATOMICALLY(call->context, update(call));
}

static bool delete_crawler(ApiCall *call)
{
    const Request *request = call->request;
    return definition_delete(call->context, CRAWLER_KIND, request->name);
}

static bool set_schedule(ApiCall *call)
{
    const Request *request = call->request;
    StoredCrawler stored;
    if (!crawler_get(call->context, request->name, &stored))
        return false;
    stored.crawler.schedule = request->schedule;
    return crawler_update(call->context, &stored.crawler, stored.definition.paused);
}

static bool update_schedule(ApiCall *call)
{
    return ATOMICALLY(call->context, set_schedule(call));
}

static bool set_paused(ApiCall *call, bool paused)
{
    const Request *request = call->request;
    Definition *definition;
    if (!definition_get(call->context, CRAWLER_KIND, request->name, &definition))
        return false;
    if (!definition->schedule || definition->paused == paused) {
        call->error_type = paused                 ? "SchedulerNotRunningException"
                           : definition->schedule ? "SchedulerRunningException"
                                                  : "NoScheduleException";
        return api_fail(call, ERROR_REFUSED, "crawler '%s' %s", request->name,
                        !definition->schedule ? "has no schedule"
                        : paused              ? "has its schedule paused already"
                                              : "is on its schedule already");
    }
    definition->paused = paused;
    return definition_update(call->context, definition);
}

static bool start_schedule(ApiCall *call)
{
    return ATOMICALLY(call->context, set_paused(call, false));
}

static bool stop_schedule(ApiCall *call)
{
    return ATOMICALLY(call->context, set_paused(call, true));
}

#define NAMED REQUIRED_TEXT(Request, name, "Name")
#define SCHEDULED REQUIRED_TEXT(Request, name, "CrawlerName")
#define TAGS MEMBER(Request, tags, "Tags", &parameters_shape)
#define DEFINED CRAWLER_FIELDS, MEMBER(Crawler, schedule, "Schedule", &string_shape)

/* clang-format off */
const Operation api_crawler_operations[] = {
    {"GetCrawlers", get_crawlers, STRUCT_OF(Request, PAGED(Request, LARGEST_PAGE)), PAGE_OF("Crawlers", &view_shape),
     .route = "GET /v1/crawlers", .summary = "List crawlers"},
    {"ListCrawlers", list_crawlers, STRUCT_OF(Request, PAGED(Request, LARGEST_PAGE), TAGS),
     PAGE_OF("CrawlerNames", &string_shape), .summary = "List the names of crawlers that have some tags"},
    {"BatchGetCrawlers", batch_get_crawlers,
     STRUCT_OF(Request, MEMBER(Request, names, "CrawlerNames", &strings_shape, .flags = FIELD_REQUIRED,
                               .most = LARGEST_BATCH)),
     STRUCT_OF(Reply, MEMBER(Reply, crawlers, "Crawlers", LIST_OF(&view_shape), .flags = FIELD_FILLED),
               MEMBER(Reply, missing, "CrawlersNotFound", &strings_shape, .flags = FIELD_FILLED)),
     .summary = "Get several crawlers"},
    {"CreateCrawler", create_crawler, STRUCT_OF(Request, DEFINED, TAGS), .flags = OPERATION_WRITES | OPERATION_CREATES,
     .route = "POST /v1/crawlers", .summary = "Create a crawler"},
    {"GetCrawler", get_crawler, STRUCT_OF(Request, NAMED),
     STRUCT_OF(Reply, MEMBER(Reply, crawler, "Crawler", &view_shape)),
     .route = "GET /v1/crawlers/{name}", .summary = "Get a crawler, with its state and its last crawl"},
    {"UpdateCrawler", update_crawler, STRUCT_OF(Request, DEFINED), .flags = OPERATION_WRITES,
     .route = "PUT /v1/crawlers/{name}", .summary = "Replace a crawler's definition"},
    {"DeleteCrawler", delete_crawler, STRUCT_OF(Request, NAMED), .flags = OPERATION_WRITES,
     .route = "DELETE /v1/crawlers/{name}", .summary = "Delete a crawler and its history; its tables stay"},
    {"UpdateCrawlerSchedule", update_schedule,
     STRUCT_OF(Request, SCHEDULED, MEMBER(Request, schedule, "Schedule", &string_shape)), .flags = OPERATION_WRITES,
     .route = "PUT /v1/crawlers/{name}/schedule", .summary = "Set or remove a crawler's schedule"},
    {"StartCrawlerSchedule", start_schedule, STRUCT_OF(Request, SCHEDULED), .flags = OPERATION_WRITES,
     .route = "POST /v1/crawlers/{name}/schedule/start", .summary = "Resume a crawler's schedule"},
    {"StopCrawlerSchedule", stop_schedule, STRUCT_OF(Request, SCHEDULED), .flags = OPERATION_WRITES,
     .route = "POST /v1/crawlers/{name}/schedule/stop", .summary = "Pause a crawler's schedule"},
    {0},
};
/* clang-format on */
