/* Decides whether a run's end is news, and words it: `text` for a chat room, and the other members for programs. */
#include "monitor/incident.h"

#include "crawler/crawlers.h"
#include "pipeline/runs.h"
#include "schema/json.h"

#include <glib.h>
#include <inttypes.h>

enum { MOST_DETAILS = 100, MOST_DETAILS_IN_TEXT = 5 };

typedef struct {
    const char *rule, *table, *file, *message;
} Detail;

typedef struct {
    const char *text, *id, *event, *time, *kind, *name;
    int64_t run;
    const char *state, *error;
    LIST(Detail) details;
    int64_t detail_count;
} Incident;

/* clang-format off */
static const Shape detail_shape = STRUCT_SHAPE(Detail,
    MEMBER(Detail, rule, "rule", &string_shape),
    MEMBER(Detail, table, "table", &string_shape),
    MEMBER(Detail, file, "file", &string_shape),
    MEMBER(Detail, message, "message", &string_shape));

static const Shape incident_shape = STRUCT_SHAPE(Incident,
    MEMBER(Incident, text, "text", &string_shape),
    MEMBER(Incident, id, "id", &string_shape),
    MEMBER(Incident, event, "event", &string_shape),
    MEMBER(Incident, time, "time", &string_shape),
    MEMBER(Incident, kind, "kind", &string_shape),
    MEMBER(Incident, name, "name", &string_shape),
    MEMBER(Incident, run, "run", &i64_shape),
    MEMBER(Incident, state, "state", &string_shape),
    MEMBER(Incident, error, "error", &string_shape),
    MEMBER(Incident, details, "details", LIST_OF(&detail_shape)),
    MEMBER(Incident, detail_count, "detail_count", &i64_shape));
/* clang-format on */

static void add_detail(Arena *arena, Incident *incident, Detail detail)
{
    if (incident->detail_count++ < MOST_DETAILS)
        *list_add(arena, &incident->details) = detail;
}

static bool is_crawl(const Run *run)
{
    return text_equal(run->kind, CRAWLER_KIND) || text_equal(run->kind, CRAWL_KIND);
}

static void add_failed_rules(Arena *arena, const RunOutcome *outcome, Incident *incident)
{
    if (outcome->report)
        EACH (rule, outcome->report->rules)
            if (!rule->passed)
                add_detail(arena, incident, (Detail){.rule = rule->rule, .message = rule->message});
}

/* An evaluation succeeds whatever its rules say. */
static bool find_failed_rules(Context *context, const Run *run, Incident *incident)
{
    RunOutcome outcome;
    if (!run_outcome_of(context, run, &outcome))
        return false;
    add_failed_rules(context->arena, &outcome, incident);
    incident->event = incident->detail_count ? "gate_failed" : NULL;
    return true;
}

/* Nobody is told of a dry run, or of a failure that will be retried. */
static bool find_failure(Context *context, const Run *run, Incident *incident)
{
    RunOutcome outcome = {0};
    if (text_equal(run->kind, JOB_KIND) && !run_outcome_of(context, run, &outcome))
        return false;
    if (outcome.is_retried || text_equal(run->kind, DRY_RUN_KIND) || (is_crawl(run) && crawl_is_dry_run(context, run)))
        return true;
    add_failed_rules(context->arena, &outcome, incident);
    incident->event = incident->detail_count ? "gate_failed" : "run_failed";
    return true;
}

/* `digests` gets all of the crawl's drift, and the incident what the receiver does not know. */
static bool find_drift(Context *context, const char *receiver, const Run *run, Incident *incident, Strings *digests)
{
    Arena *arena = context->arena;
    CrawlReport report;
    Strings earlier;
    if (!crawl_report_of(context, run, &report) || !known_drift_get(context, receiver, run, &earlier))
        return false;
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (digest, earlier)
        g_hash_table_add(known, (char *)*digest);
    EACH (table, report.tables)
        EACH (finding, table->findings) {
            if (finding->kind.value != FINDING_DRIFT)
                continue;
            Detail detail = {NULL, text_concat(arena, table->database, ".", table->name), finding->file,
                             finding->message};
            g_autofree char *digest = g_compute_checksum_for_string(
                G_CHECKSUM_SHA256, json_encode_to_arena(arena, &detail_shape, &detail, JSON_REST), -1);
            *list_add(arena, digests) = arena_strdup(arena, digest);
            if (!g_hash_table_contains(known, digest))
                add_detail(arena, incident, detail);
        }
    incident->event = incident->detail_count ? "schema_drift" : NULL;
    return true;
}

static const char *text_of(Arena *arena, const Incident *incident)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "skep: run %" PRId64 " of %s '%s' ", incident->run, incident->kind, incident->name);
    if (!incident->detail_count)
        g_string_append_printf(text, "failed: %s", incident->error ? incident->error : incident->state);
    else if (text_equal(incident->kind, EVALUATION_KIND))
        g_string_append(text, "found that quality rules fail");
    else
        g_string_append(text,
                        incident->error ? "failed its quality gate, and published nothing" : "found schema drift");
    for (size_t i = 0; i < MIN(incident->details.count, MOST_DETAILS_IN_TEXT); i++) {
        const Detail *detail = &incident->details.items[i];
        g_string_append_printf(text, "\n- %.300s: %.300s%s%.500s", detail->rule ? detail->rule : detail->table,
                               detail->file ? detail->file : "", detail->file ? " " : "",
                               detail->message ? detail->message : "failed");
    }
    if (incident->detail_count > MOST_DETAILS_IN_TEXT)
        g_string_append_printf(text, "\nand %" PRId64 " more", incident->detail_count - MOST_DETAILS_IN_TEXT);
    /* To Slack these are markup, with which a file's name could make a link or call a whole channel. */
    g_string_replace(text, "&", "&amp;", 0);
    g_string_replace(text, "<", "&lt;", 0);
    g_string_replace(text, ">", "&gt;", 0);
    /* A precision may have cut a letter in two. */
    return text_valid(arena, text->str);
}

static void write_body(Arena *arena, const Run *run, Incident *incident, Delivery *delivery)
{
    g_autofree char *id = g_uuid_string_random();
    g_autoptr(GDateTime) end = g_date_time_new_from_unix_utc(run->end_time / 1000);
    g_autofree char *time = g_date_time_format_iso8601(end);
    incident->id = delivery->id = arena_strdup(arena, id);
    incident->time = arena_strdup(arena, time);
    incident->kind = run->kind;
    incident->name = run->name;
    incident->run = run->id;
    incident->state = run_state_name(run->state);
    incident->error = run->error;
    incident->text = text_of(arena, incident);
    delivery->body = json_encode_to_arena(arena, &incident_shape, incident, JSON_REST);
    delivery->due_time = delivery->create_time;
}

bool incident_describe(Context *context, Delivery *delivery)
{
    Run *run;
    if (!run_get(context, delivery->run, &run))
        return error_forgive_missing(context->error) && delivery_remove(context, delivery);
    Incident incident = {0};
    Strings digests = {0};
    bool has_failed = run->state == RUN_FAILED || run->state == RUN_TIMED_OUT;
    bool has_crawled = run->state == RUN_SUCCEEDED && is_crawl(run) && !crawl_is_dry_run(context, run);
    bool has_judged = run->state == RUN_SUCCEEDED && text_equal(run->kind, EVALUATION_KIND);
    if ((has_failed && !find_failure(context, run, &incident)) ||
        (has_judged && !find_failed_rules(context, run, &incident)) ||
        (has_crawled && !find_drift(context, delivery->receiver, run, &incident, &digests)))
        return false;
    if (incident.event)
        write_body(context->arena, run, &incident, delivery);
    return delivery_fill(context, delivery, has_crawled ? run : NULL, digests);
}
