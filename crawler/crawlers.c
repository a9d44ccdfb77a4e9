/* Stores crawlers and classifiers, and does their runs. */
#include "crawler/crawlers.h"

#include "base/child.h"
#include "crawler/child.h"
#include "crawler/run.h"
#include "schema/wire.h"

#include <glib.h>
#include <inttypes.h>

enum { TIMEOUT_SECONDS = 24 * 60 * 60, MOST_CRAWLS_OF_A_DATABASE = 32 };

bool classifier_of_definition(Context *context, const Definition *definition, StoredClassifier *stored)
{
    stored->definition = *definition;
    return stored_decode(context, definition->body, &classifier_shape, &stored->classifier);
}

bool classifier_get(Context *context, const char *name, StoredClassifier *stored)
{
    Definition *definition;
    return definition_get(context, CLASSIFIER_KIND, name, &definition) &&
           classifier_of_definition(context, definition, stored);
}

static bool store_classifier(Context *context, const Classifier *classifier, bool (*store)(Context *, Definition *))
{
    return classifier_check(classifier, context->error) &&
           store(context, &(Definition){.kind = CLASSIFIER_KIND,
                                        .name = classifier->name,
                                        .body = stored_encode(context, &classifier_shape, classifier)});
}

bool classifier_create(Context *context, const Classifier *classifier)
{
    return store_classifier(context, classifier, definition_create);
}

bool classifier_update(Context *context, const Classifier *classifier)
{
    return store_classifier(context, classifier, definition_update);
}

bool crawler_of_definition(Context *context, const Definition *definition, StoredCrawler *stored)
{
    stored->definition = *definition;
    if (!stored_decode(context, definition->body, &crawler_shape, &stored->crawler))
        return false;
    stored->crawler.schedule = definition->schedule;
    return true;
}

bool crawler_get(Context *context, const char *name, StoredCrawler *stored)
{
    Definition *definition;
    return definition_get(context, CRAWLER_KIND, name, &definition) &&
           crawler_of_definition(context, definition, stored);
}

static bool check(Context *context, Crawler *crawler)
{
    if (!crawler_check(context->arena, crawler, context->error))
        return false;
    EACH (name, crawler->classifiers)
        if (!classifier_get(context, *name, &(StoredClassifier){0})) {
            if (context->error->code == ERROR_NOT_FOUND)
                context->error->code = ERROR_INVALID_ARGUMENT;
            return false;
        }
    return true;
}

static Definition *definition_of(Context *context, Crawler crawler, bool paused)
{
    Definition definition = {.kind = CRAWLER_KIND,
                             .name = crawler.name,
                             .schedule = crawler.schedule,
                             .paused = paused && !text_is_empty(crawler.schedule)};
    crawler.schedule = NULL;
    definition.body = stored_encode(context, &crawler_shape, &crawler);
    return arena_clone(context->arena, &definition);
}

bool crawler_create(Context *context, Crawler *crawler)
{
    return check(context, crawler) && definition_create(context, definition_of(context, *crawler, false));
}

static bool replace(Context *context, Definition *definition)
{
    Definition *old;
    return definition_get(context, CRAWLER_KIND, definition->name, &old) &&
           (bytes_equal(old->body, definition->body) ||
            runs_require_fewer(context, CRAWLER_KIND, definition->name, 1)) &&
           definition_update(context, definition);
}

bool crawler_update(Context *context, Crawler *crawler, bool paused)
{
    return check(context, crawler) && ATOMICALLY(context, replace(context, definition_of(context, *crawler, paused)));
}

typedef struct {
    Crawler *crawler; /* unless it is stored */
    bool dry_run;
} CrawlRequest;

static const Shape request_shape = STRUCT_SHAPE(CrawlRequest,
    FIELD(CrawlRequest, 1, crawler, &crawler_shape),
    FIELD(CrawlRequest, 2, dry_run, &bool_shape));

static bool start_unstored(Context *context, Crawler *crawler, bool dry_run, int64_t *run)
{
    Bytes request = stored_encode(context, &request_shape, &(CrawlRequest){crawler, dry_run});
    const char *name = crawler->database ? text_lower(context->arena, crawler->database) : "";
    return run_start(context, &(RunRequest){CRAWL_KIND, name, request, MOST_CRAWLS_OF_A_DATABASE, .undefined = true},
                     run);
}

bool crawler_start(Context *context, const char *name, bool dry_run, int64_t *run)
{
    StoredCrawler stored;
    if (dry_run) /* no part of its history */
        return crawler_get(context, name, &stored) && start_unstored(context, &stored.crawler, true, run);
    return run_start(context, &(RunRequest){.kind = CRAWLER_KIND, .name = name}, run);
}

bool crawl_start(Context *context, Crawler *crawler, bool dry_run, int64_t *run)
{
    crawler->name = NULL;
    return check(context, crawler) && start_unstored(context, crawler, dry_run, run);
}

bool crawl_is_dry_run(Context *context, const Run *run)
{
    CrawlRequest request;
    return stored_decode(context, run->request, &request_shape, &request) && request.dry_run;
}

bool crawl_summary_of(Context *context, const Run *run, CrawlSummary *summary)
{
    return stored_decode(context, run->summary, &crawl_summary_shape, summary);
}

bool crawl_report_of(Context *context, const Run *run, CrawlReport *report)
{
    return stored_decode(context, run->result, &crawl_report_shape, report);
}

static void log_findings(ActiveRun *active, const char *table, Findings findings)
{
    EACH (finding, findings)
        run_log(active, "%s: %s%s%s%s%s", finding_kind_name(finding), table ? table : "", table ? ": " : "",
                finding->file ? finding->file : "", finding->file ? " " : "", finding->message);
}

static void log_report(ActiveRun *active, const CrawlReport *report)
{
    const CrawlSummary *summary = report->summary;
    run_log(active, "listed %" PRId64 " objects, and read %" PRId64 " bytes of %" PRId64, summary->objects,
            summary->bytes_read, summary->files_sampled);
    log_findings(active, NULL, report->findings);
    EACH (table, report->tables) {
        if (table->outcome.value != TABLE_UNCHANGED)
            run_log(active, "%s: %s.%s, with %zu columns new or widened and %" PRId64 " partitions added",
                    table_outcome_name(table), table->database, table->name, table->columns.count,
                    table->partitions_added);
        log_findings(active, table->name, table->findings);
    }
}

static bool ask_child(Context *context, ActiveRun *active, Bytes plan, CrawlManifest *manifest)
{
    Buffer output = {0};
    bool ok = run_child(active, CHILD_SELF, (const char *[]){"skep", CRAWL_CHILD_COMMAND, NULL}, plan, &output,
                        context->error) &&
              wire_decode(context->arena, buffer_bytes(&output), &crawl_manifest_shape, manifest, WIRE_STORED,
                          context->error);
    buffer_release(&output);
    return ok;
}

static bool survey(Context *context, ActiveRun *active, Crawler *crawler, CrawlManifest *manifest)
{
    Arena arena = {0};
    Buffer input = {0};
    CrawlPlan plan;
    bool ok =
        crawl_plan(&(Context){.catalog = context->catalog, .arena = &arena, .error = context->error}, crawler, &plan);
    if (ok)
        wire_encode(&input, &crawl_plan_shape, &plan, WIRE_STORED);
    arena_release(&arena);
    ok = ok && ask_child(context, active, buffer_bytes(&input), manifest);
    buffer_release(&input);
    return ok;
}

bool crawl_judge_folders(Context *context, ActiveRun *active, const Table *table, Strings places, Parameters *withheld)
{
    Arena *arena = context->arena;
    CrawlPlan plan;
    CrawlManifest manifest = {0};
    *withheld = (Parameters){0};
    if (!crawl_plan_folders(context, table, places, &plan) ||
        (plan.targets.items->only_folders.count &&
         !ask_child(context, active, wire_encode_to_arena(arena, &crawl_plan_shape, &plan, WIRE_STORED), &manifest)))
        return false;
    EACH (change, manifest.changes) {
        FolderMemories folders = {0};
        if (change->memory && change->memory->folders.size &&
            !wire_decode(arena, change->memory->folders, &folder_memories_shape, &folders, WIRE_STORED, context->error))
            return false;
        EACH (folder, folders) {
            const Finding *first = folder->findings.items;
            if (folder->withheld)
                *list_add(arena, withheld) =
                    (Parameter){text_concat(arena, change->place, folder->key),
                                folder->findings.count ? text_concat(arena, first->file, " ", first->message)
                                                       : "its files do not fit the table"};
        }
    }
    return true;
}

static bool do_crawl(Context *context, ActiveRun *active, Run *run)
{
    CrawlRequest request;
    StoredCrawler stored;
    CrawlManifest manifest = {0};
    if (!stored_decode(context, run->request, &request_shape, &request) ||
        (!request.crawler && !crawler_get(context, run->name, &stored)))
        return false;
    Crawler *crawler = request.crawler ? request.crawler : &stored.crawler;
    int64_t start = g_get_monotonic_time();
    if (!survey(context, active, crawler, &manifest))
        return false;
    int64_t surveyed = g_get_monotonic_time();
    CrawlReport report = {.dry_run = request.dry_run};
    bool ok = crawl_commit(context, active, crawler, &manifest, &report) &&
              (request.dry_run || crawl_remember_tables(context, run->id, crawler, &manifest));
    report.phases = &(CrawlPhases){(surveyed - start) / G_TIME_SPAN_MILLISECOND,
                                   (g_get_monotonic_time() - surveyed) / G_TIME_SPAN_MILLISECOND};
    log_report(active, &report);
    run->summary = stored_encode(context, &crawl_summary_shape, report.summary);
    run->result = stored_encode(context, &crawl_report_shape, &report);
    return ok;
}

const Runner crawler_runner = {.kind = CRAWLER_KIND, .work = do_crawl, .timeout_seconds = TIMEOUT_SECONDS};
const Runner crawl_runner = {.kind = CRAWL_KIND, .work = do_crawl, .timeout_seconds = TIMEOUT_SECONDS};
