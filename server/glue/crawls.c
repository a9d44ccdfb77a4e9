/* Starts, stops and shows crawls. */
#include "base/median.h"
#include "crawler/crawlers.h"
#include "server/glue/common.h"

#include <glib.h>
#include <inttypes.h>

enum { LARGEST_PAGE = 1000, USUAL_PAGE = 100, USUAL_HISTORY = 20, LARGEST_BATCH = 100, LONGEST_WAIT = 5 };
enum { BY_ID = 1, BY_STATE, BY_START, BY_END, BY_DPU_HOURS };
enum { GREATER = 1, AT_LEAST, LESS, AT_MOST, EQUAL, UNEQUAL };

typedef struct {
    MaybeInt field, comparison;
    const char *value;
} CrawlFilter;

typedef struct {
    Crawler crawler; /* first, for CRAWLER_FIELDS */
    const char *name, *next_token;
    Strings names;
    LIST(CrawlFilter) filters;
    MaybeInt limit;
    int64_t id;
    double wait;
    bool dry_run;
} Request;

typedef struct {
    const char *id, *state, *summary, *error;
    double start_time;
    MaybeDouble end_time;
    const char *cause, *progress, *log;
    CrawlReport *report;
} CrawlView;

typedef struct {
    const char *name;
    double time_left, last_runtime, median_runtime;
    bool still_estimating;
    CrawlSummary last;
} Metrics;

typedef struct {
    const char *id;
    CrawlView *crawl;
} Reply;

static const Shape crawl_shape = STRUCT_SHAPE(CrawlView,
    MEMBER(CrawlView, id, "CrawlId", &string_shape),
    MEMBER(CrawlView, state, "State", &string_shape),
    MEMBER(CrawlView, start_time, "StartTime", &double_shape),
    MEMBER(CrawlView, end_time, "EndTime", &maybe_double_shape),
    MEMBER(CrawlView, summary, "Summary", &string_shape),
    MEMBER(CrawlView, error, "ErrorMessage", &string_shape),
    MEMBER(CrawlView, cause, "StartedBy", &string_shape, .flags = FIELD_NOT_GLUE),
    MEMBER(CrawlView, progress, "Progress", &string_shape, .flags = FIELD_NOT_GLUE),
    MEMBER(CrawlView, report, "Report", &crawl_report_shape, .flags = FIELD_NOT_GLUE),
    MEMBER(CrawlView, log, "Log", &string_shape, .flags = FIELD_NOT_GLUE));

static const Shape metrics_shape = STRUCT_SHAPE(Metrics,
    MEMBER(Metrics, name, "CrawlerName", &string_shape),
    MEMBER(Metrics, time_left, "TimeLeftSeconds", &double_shape),
    MEMBER(Metrics, still_estimating, "StillEstimating", &bool_shape),
    MEMBER(Metrics, last_runtime, "LastRuntimeSeconds", &double_shape),
    MEMBER(Metrics, median_runtime, "MedianRuntimeSeconds", &double_shape),
    MEMBER(Metrics, last.tables_created, "TablesCreated", &i32_shape),
    MEMBER(Metrics, last.tables_updated, "TablesUpdated", &i32_shape),
    MEMBER(Metrics, last.tables_deleted, "TablesDeleted", &i32_shape));

static const char *id_text(ApiCall *call, int64_t id)
{
    return text_of_number(call->context->arena, id);
}

static bool view_of(ApiCall *call, const Run *run, CrawlView *view)
{
    Context *context = call->context;
    const char *state = !run->end_time                ? "RUNNING"
                        : run->state == RUN_SUCCEEDED ? "COMPLETED"
                        : run->state == RUN_STOPPED   ? "STOPPED"
                                                      : "FAILED";
    *view = (CrawlView){id_text(call, run->id),
                        state,
                        .error = run->error,
                        .start_time = (double)run->start_time / 1000,
                        .end_time = {(double)run->end_time / 1000, run->end_time != 0},
                        .cause = run->cause,
                        .progress = run->progress,
                        .log = run->log};
    CrawlSummary summary;
    if (!crawl_summary_of(context, run, &summary))
        return false;
    if (run->summary.size)
        view->summary = json_encode_to_arena(context->arena, &crawl_summary_shape, &summary, call->form);
    view->report = run->result.size ? arena_new(context->arena, CrawlReport) : NULL;
    return !view->report || crawl_report_of(context, run, view->report);
}

static bool start_crawler(ApiCall *call)
{
    const Request *request = call->request;
    int64_t id;
    if (!crawler_start(call->context, request->name, request->dry_run, &id))
        return false;
    ((Reply *)call->reply)->id = id_text(call, id);
    return true;
}

static bool start_crawl(ApiCall *call)
{
    Request *request = call->request;
    int64_t id;
    if (!crawl_start(call->context, &request->crawler, request->dry_run, &id))
        return false;
    ((Reply *)call->reply)->id = id_text(call, id);
    return true;
}

static bool stop_crawler(ApiCall *call)
{
    const Request *request = call->request;
    Definition *definition;
    Runs runs;
    if (!definition_get(call->context, CRAWLER_KIND, request->name, &definition) ||
        !runs_list(call->context, CRAWLER_KIND, request->name, 0, 1, &runs))
        return false;
    bool stopping = runs.count && runs.items[0].state == RUN_STOPPING;
    if (!runs.count || runs.items[0].state != RUN_RUNNING)
        error_set(call->context->error, ERROR_REFUSED, "crawler '%s' is %s", request->name,
                  stopping ? "stopping already" : "not running");
    else if (run_stop(call->context, runs.items[0].id))
        return true;
    if (call->context->error->code == ERROR_REFUSED)
        call->error_type = stopping ? "CrawlerStoppingException" : "CrawlerNotRunningException";
    return false;
}

static bool find_crawl(ApiCall *call, Run **run)
{
    const Request *request = call->request;
    if (!(request->wait >= 0 && request->wait <= LONGEST_WAIT))
        return api_fail(call, ERROR_INVALID_ARGUMENT, "wait must be from 0 to %d seconds", LONGEST_WAIT);
    return run_watch(call->context, request->id, (int64_t)(request->wait * 1000), run) &&
           (text_equal((*run)->kind, CRAWLER_KIND) || text_equal((*run)->kind, CRAWL_KIND) ||
            api_fail(call, ERROR_NOT_FOUND, "run %" PRId64 " is not a crawl", request->id));
}

static bool get_crawl(ApiCall *call)
{
    Reply *reply = call->reply;
    Run *run;
    reply->crawl = arena_new(call->context->arena, CrawlView);
    return find_crawl(call, &run) && view_of(call, run, reply->crawl);
}

static bool stop_crawl(ApiCall *call)
{
    Run *run;
    return find_crawl(call, &run) && run_stop(call->context, run->id);
}

/* Times are given in milliseconds since 1970, or in ISO 8601. */
static bool filter_number(ApiCall *call, const CrawlFilter *filter, double *number)
{
    char *end;
    *number = g_ascii_strtod(filter->value, &end);
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) time = *end ? g_date_time_new_from_iso8601(filter->value, utc) : NULL;
    if (time)
        *number = (double)g_date_time_to_unix(time) * 1000;
    return time || (end != filter->value && !*end) ||
           api_fail(call, ERROR_INVALID_ARGUMENT, "'%.100s' is no number or time to filter by", filter->value);
}

static bool filter_passes(ApiCall *call, const CrawlFilter *filter, const Run *run, const CrawlView *view, bool *passes)
{
    int64_t field = filter->field.value;
    double number = 0, own = (double)(field == BY_START ? run->start_time : field == BY_END ? run->end_time : 0);
    if (field > BY_STATE && !filter_number(call, filter, &number))
        return false;
    int order = field > BY_STATE ? (own > number) - (own < number)
                                 : strcmp(field == BY_ID ? view->id : view->state, filter->value);
    const bool outcomes[] = {order > 0, order >= 0, order < 0, order <= 0, order == 0, order != 0};
    *passes &= outcomes[filter->comparison.value - GREATER];
    return true;
}

static bool list_crawls(ApiCall *call)
{
    const Request *request = call->request;
    Pager pager;
    Definition *definition;
    Runs runs;
    if (!pager_begin(&pager, call, "Crawls", request->next_token, request->limit, USUAL_HISTORY) ||
        !definition_get(call->context, CRAWLER_KIND, request->name, &definition) ||
        !runs_list(call->context, CRAWLER_KIND, request->name,
                   pager.page.after ? g_ascii_strtoll(pager.page.after, NULL, 10) : 0, RUNS_KEPT, &runs))
        return false;
    EACH (run, runs) {
        CrawlView view;
        bool passes = true;
        if (!view_of(call, run, &view))
            return false;
        EACH (filter, request->filters)
            if (!filter_passes(call, filter, run, &view, &passes))
                return false;
        if (passes && !pager_add(&pager, view.id, &crawl_shape, &view))
            break;
    }
    return pager_end(&pager);
}

static bool measure(Context *context, const char *name, Metrics *metrics)
{
    Runs runs;
    if (!runs_list(context, CRAWLER_KIND, name, 0, RUNS_KEPT, &runs))
        return false;
    *metrics = (Metrics){.name = name};
    double seconds[RUNS_KEPT];
    size_t count = 0;
    EACH (run, runs) {
        if (!run->end_time)
            continue;
        if (!count && !crawl_summary_of(context, run, &metrics->last))
            return false;
        seconds[count++] = (double)(run->end_time - run->start_time) / 1000;
    }
    if (count) {
        metrics->last_runtime = seconds[0];
        metrics->median_runtime = sort_for_median(seconds, count);
    }
    if (count < runs.count) {
        metrics->still_estimating = !count;
        metrics->time_left = MAX(
            metrics->median_runtime - (double)(scheduler_now(context->catalog) - runs.items[0].start_time) / 1000, 0);
    }
    return true;
}

static bool get_metrics(ApiCall *call)
{
    const Request *request = call->request;
    Pager pager;
    Definitions definitions;
    if (!pager_begin(&pager, call, "CrawlerMetricsList", request->next_token, request->limit, USUAL_PAGE) ||
        !definitions_list(call->context, CRAWLER_KIND, (Page){.after = pager.page.after}, &definitions))
        return false;
    EACH (definition, definitions) {
        Metrics metrics;
        if (request->names.count && !strings_contain(request->names, definition->name))
            continue;
        if (!measure(call->context, definition->name, &metrics))
            return false;
        if (!pager_add(&pager, definition->name, &metrics_shape, &metrics))
            break;
    }
    return pager_end(&pager);
}

static const Shape field_shape = ENUM_SHAPE("CRAWL_ID", "STATE", "START_TIME", "END_TIME", "DPU_HOUR");
static const Shape comparison_shape = ENUM_SHAPE("GT", "GE", "LT", "LE", "EQ", "NE");
static const Shape filter_shape = STRUCT_SHAPE(CrawlFilter,
    MEMBER(CrawlFilter, field, "FieldName", &field_shape, .flags = FIELD_REQUIRED),
    MEMBER(CrawlFilter, comparison, "FilterOperator", &comparison_shape, .flags = FIELD_REQUIRED),
    REQUIRED_TEXT(CrawlFilter, value, "FieldValue"));

#define NAMED REQUIRED_TEXT(Request, name, "Name")
#define ID MEMBER(Request, id, "Id", &i64_shape)
#define DRY_RUN MEMBER(Request, dry_run, "DryRun", &bool_shape, .flags = FIELD_NOT_GLUE)
#define STARTED STRUCT_OF(Reply, MEMBER(Reply, id, "CrawlId", &string_shape, .flags = FIELD_NOT_GLUE))

/* clang-format off */
const Operation api_crawl_operations[] = {
    {"StartCrawler", start_crawler, STRUCT_OF(Request, NAMED, DRY_RUN), STARTED, .flags = OPERATION_WRITES,
     .route = "POST /v1/crawlers/{name}/start", .summary = "Start a crawler"},
    {"StopCrawler", stop_crawler, STRUCT_OF(Request, NAMED), .flags = OPERATION_WRITES,
     .route = "POST /v1/crawlers/{name}/stop", .summary = "Stop a crawler that is running"},
    {"ListCrawls", list_crawls,
     STRUCT_OF(Request, REQUIRED_TEXT(Request, name, "CrawlerName"), PAGED(Request, LARGEST_PAGE),
               MEMBER(Request, filters, "Filters", LIST_OF(&filter_shape), .most = LARGEST_BATCH)),
     PAGE_OF("Crawls", &crawl_shape),
     .route = "GET /v1/crawlers/{name}/crawls", .summary = "List a crawler's crawls, newest first"},
    {"GetCrawlerMetrics", get_metrics,
     STRUCT_OF(Request, PAGED(Request, LARGEST_PAGE),
               MEMBER(Request, names, "CrawlerNameList", &strings_shape, .most = LARGEST_BATCH)),
     PAGE_OF("CrawlerMetricsList", &metrics_shape),
     .route = "GET /v1/crawler-metrics", .summary = "Get how long crawlers run, and what their last crawls changed"},
    {"StartCrawl", start_crawl, STRUCT_OF(Request, CRAWLER_SETTINGS, DRY_RUN), STARTED,
     .flags = OPERATION_WRITES | OPERATION_CREATES | OPERATION_REST_ONLY,
     .route = "POST /v1/crawls", .summary = "Crawl once, without storing a crawler"},
    {"GetCrawl", get_crawl, STRUCT_OF(Request, ID, MEMBER(Request, wait, "Wait", &double_shape)),
     STRUCT_OF(Reply, MEMBER(Reply, crawl, "Crawl", &crawl_shape)), .flags = OPERATION_WAITS | OPERATION_REST_ONLY,
     .route = "GET /v1/crawls/{id}", .summary = "Get a crawl's progress, report and log; with wait, await its end"},
    {"StopCrawl", stop_crawl, STRUCT_OF(Request, ID), .flags = OPERATION_WRITES | OPERATION_REST_ONLY,
     .route = "POST /v1/crawls/{id}/stop", .summary = "Stop a crawl"},
    {0},
};
/* clang-format on */
