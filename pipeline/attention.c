/* Gathers concerns from the last runs and from the catalog's totals. */
#include "pipeline/attention.h"

#include "catalog/objects/tables.h"
#include "catalog/totals/overview.h"
#include "crawler/crawlers.h"
#include "pipeline/triggers.h"

#include <glib.h>

/* One stretch of the list. A key is a section's letter and then a name. */
typedef struct {
    const char *run_kind;
    ConcernKind kind;
    Trouble trouble; /* without a `run_kind` */
} Section;

/* Whoever starts a dry run or a single crawl is watching it, so those are left out. */
static const Section sections[] = {
    {JOB_KIND, .kind = CONCERN_FAILED_GATE},
    {EVALUATION_KIND, .kind = CONCERN_FAILED_GATE},
    {JOB_KIND, .kind = CONCERN_FAILED_RUN},
    {CRAWLER_KIND, .kind = CONCERN_FAILED_RUN},
    {TRIGGER_KIND, .kind = CONCERN_FAILED_RUN},
    {COMPACTION_KIND, .kind = CONCERN_FAILED_RUN},
    {EVALUATION_KIND, .kind = CONCERN_FAILED_RUN},
    {.kind = CONCERN_DRIFT, .trouble = TROUBLE_DRIFT},
    {.kind = CONCERN_STALE, .trouble = TROUBLE_STALE},
    {.kind = CONCERN_SMALL_FILES, .trouble = TROUBLE_SMALL_FILES},
};

static char letter_of(const Section *section)
{
    return (char)('a' + (section - sections));
}

/* NULL if no rule failed. */
static bool describe_failed_rules(Context *context, const Run *run, const char **message)
{
    RunOutcome outcome = {0};
    bool has_rules = text_equal(run->kind, JOB_KIND) || text_equal(run->kind, EVALUATION_KIND);
    if (has_rules && !run_outcome_of(context, run, &outcome))
        return false;
    *message = NULL;
    size_t others = 0;
    RuleResults rules = outcome.report ? outcome.report->rules : (RuleResults){0};
    EACH (rule, rules)
        if (!rule->passed && *message)
            others++;
        else if (!rule->passed)
            *message = text_concat(context->arena, rule->rule, rule->message ? ": " : NULL, rule->message);
    if (others)
        *message = arena_printf(context->arena, "%s (and %zu more)", *message, others);
    return true;
}

/* The runs of compactions and evaluations are named by a table, and outlast it. */
static bool subject_exists(Context *context, const Run *run, bool *exists)
{
    TableName name;
    Table *table;
    *exists = (!text_equal(run->kind, COMPACTION_KIND) && !text_equal(run->kind, EVALUATION_KIND)) ||
              (table_name_parse(context->arena, run->name, &name, context->error) &&
               table_get(context, name.database, name.name, &table));
    if (context->error->code >= ERROR_IO)
        return false;
    error_clear(context->error);
    return true;
}

/* A run's report and log can be large, so they are read into `scratch`. */
static bool add_run(Context *context, Arena *scratch, const Section *section, int64_t id, Concerns *concerns)
{
    Arena *arena = context->arena;
    Run *run;
    const char *rules;
    bool exists = false;
    context->arena = scratch;
    bool ok = run_get(context, id, &run) && describe_failed_rules(context, run, &rules) &&
              ((rules != NULL) != (section->kind == CONCERN_FAILED_GATE) || subject_exists(context, run, &exists));
    context->arena = arena;
    if (ok && exists)
        *list_add(arena, concerns) = (Concern){arena_printf(arena, "%c%s", letter_of(section), run->name),
                                               SOME(section->kind),
                                               section->run_kind,
                                               arena_strdup(arena, run->name),
                                               .run = SOME(id),
                                               .time = run->end_time / 1000,
                                               .message = arena_strdup(arena, rules ? rules : run->error)};
    return ok;
}

static bool add_runs(Context *context, const Section *section, Page page, Concerns *concerns)
{
    /* An evaluation succeeds whatever its rules say. */
    bool failed_only = section->kind == CONCERN_FAILED_RUN || !text_equal(section->run_kind, EVALUATION_KIND);
    RunIds runs;
    Arena scratch = {0};
    bool ok = last_runs_list(context, section->run_kind, failed_only, page.after, &runs);
    for (size_t i = 0; ok && i < runs.count && !page_is_full(page, concerns->count); i++) {
        arena_reset(&scratch);
        ok = add_run(context, &scratch, section, runs.items[i], concerns);
    }
    arena_release(&scratch);
    return ok;
}

static bool add_tables(Context *context, const Section *section, int64_t table_id, Page page, Concerns *concerns)
{
    Arena *arena = context->arena;
    TroubledTables tables;
    page.limit.value -= (int64_t)concerns->count;
    if (!troubled_tables_list(context, section->trouble, table_id, page, &tables))
        return false;
    EACH (table, tables) {
        TableSize *size = section->kind == CONCERN_SMALL_FILES ? arena_new(arena, TableSize) : NULL;
        if (size && !size_get(context, table->id, size, &(int64_t){0}))
            return false;
        *list_add(arena, concerns) =
            (Concern){arena_printf(arena, "%c%s.%s", letter_of(section), table->database, table->name),
                      SOME(section->kind),
                      .database = table->database,
                      .table = table->name,
                      .run = {table->run, table->run != 0},
                      .time = table->time,
                      .message = table->message,
                      .size = size};
    }
    return true;
}

bool concerns_list(Context *context, MaybeInt kind, Page page, Concerns *concerns)
{
    *concerns = (Concerns){0};
    const char *after = page.after ? page.after : "";
    for (size_t i = 0; i < G_N_ELEMENTS(sections) && !page_is_full(page, concerns->count); i++) {
        const Section *section = &sections[i];
        if ((kind.set && kind.value != section->kind) || letter_of(section) < *after)
            continue;
        Page rest = {letter_of(section) == *after ? after + 1 : NULL, page.limit};
        if (!(section->run_kind ? add_runs(context, section, rest, concerns)
                                : add_tables(context, section, 0, rest, concerns)))
            return false;
    }
    return true;
}

bool concerns_of_table(Context *context, int64_t table_id, Concerns *concerns)
{
    *concerns = (Concerns){0};
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
        if (!sections[i].run_kind && !add_tables(context, &sections[i], table_id, (Page){0}, concerns))
            return false;
    return true;
}
