/* Walks the graph of jobs and tables breadth first, so that a graph which is cut short keeps the nearest nodes. */
#include "pipeline/lineage.h"

#include "catalog/objects/tables.h"
#include "catalog/totals/last_crawls.h"
#include "crawler/crawlers.h"
#include "pipeline/runs.h"

#include <glib.h>

#define TABLE_KIND "table"

enum { UPSTREAM = -1, DOWNSTREAM = 1, RUNS_CONSULTED = 10 };

/* A job's tables, in lower case. */
typedef struct {
    const char *job;
    Strings reads, writes;
} Flow;

typedef struct {
    Context *context;
    Lineage *lineage;
    LIST(Flow) flows;
} Walk;

/* A script may also name a folder. */
static void add_table(Arena *arena, Strings *tables, const char *name)
{
    name = text_lower(arena, name);
    if (name && !strchr(name, '/') && !strings_contain(*tables, name))
        *list_add(arena, tables) = name;
}

static void read_declaration(Arena *arena, const Job *job, Flow *flow)
{
    add_table(arena, &flow->writes, job->target->table);
    EACH (source, job->sources) {
        add_table(arena, &flow->reads, source->table);
        EACH (resolution, source->resolve)
            if (resolution->action.value == RESOLVE_QUARANTINE)
                add_table(arena, &flow->writes, job_rejects_table(arena, job));
    }
}

static bool read_reports(Context *context, Flow *flow)
{
    Runs runs;
    if (!runs_list(context, JOB_KIND, flow->job, 0, RUNS_CONSULTED, &runs))
        return false;
    EACH (run, runs) {
        RunOutcome outcome;
        if (!run_outcome_of(context, run, &outcome))
            return false;
        if (!outcome.report)
            continue;
        /* A script may write several. */
        g_auto(GStrv) targets = g_strsplit(outcome.report->target ? outcome.report->target : "", ", ", -1);
        for (char **target = targets; *target; target++)
            add_table(context->arena, &flow->writes, arena_strdup(context->arena, *target));
        EACH (source, outcome.report->sources)
            add_table(context->arena, &flow->reads, source->table);
    }
    return true;
}

static bool read_flows(Walk *walk)
{
    Context *context = walk->context;
    Definitions jobs;
    if (!definitions_list(context, JOB_KIND, (Page){0}, &jobs))
        return false;
    EACH (definition, jobs) {
        StoredJob stored;
        Flow flow = {.job = definition->name};
        if (!stored_job_of(context, definition, &stored) || (!stored.declared && !read_reports(context, &flow)))
            return false;
        if (stored.declared)
            read_declaration(context->arena, stored.declared, &flow);
        *list_add(context->arena, &walk->flows) = flow;
    }
    return true;
}

static void add_edge(Walk *walk, LineageEdge added)
{
    EACH (edge, walk->lineage->edges)
        if (text_equal(edge->from, added.from) && text_equal(edge->to, added.to))
            return;
    *list_add(walk->context->arena, &walk->lineage->edges) = added;
}

/* Joins a neighbour to `node`, adding it if it is new and there is room. */
static void join(Walk *walk, const LineageNode *node, int direction, const char *kind, const char *name)
{
    Lineage *lineage = walk->lineage;
    const char *id = text_concat(walk->context->arena, kind, ":", name);
    bool is_new = true;
    EACH (other, lineage->nodes)
        is_new &= !text_equal(other->id, id);
    if (is_new && lineage->nodes.count == MOST_LINEAGE_NODES) {
        lineage->is_truncated = true;
        return;
    }
    if (is_new)
        *list_add(walk->context->arena, &lineage->nodes) =
            (LineageNode){id, kind, name, .level = node->level + direction};
    add_edge(walk, direction == UPSTREAM ? (LineageEdge){id, node->id} : (LineageEdge){node->id, id});
}

static void join_jobs(Walk *walk, const LineageNode *table, int direction)
{
    EACH (flow, walk->flows)
        if (strings_contain(direction == UPSTREAM ? flow->writes : flow->reads, table->name))
            join(walk, table, direction, JOB_KIND, flow->job);
}

static void join_tables(Walk *walk, const LineageNode *job, int direction)
{
    EACH (flow, walk->flows) {
        Strings tables = direction == UPSTREAM ? flow->reads : flow->writes;
        if (text_equal(flow->job, job->name))
            EACH (name, tables)
                join(walk, job, direction, TABLE_KIND, *name);
    }
}

static bool visit_table(Walk *walk, LineageNode *node, int64_t depth)
{
    Context *context = walk->context;
    TableName name = {node->database, node->table};
    Table *table;
    const char *crawler = NULL;
    node->is_missing = (!name.name && !table_name_parse(context->arena, node->name, &name, context->error)) ||
                       !table_get(context, name.database, name.name, &table);
    if (context->error->code >= ERROR_IO)
        return false;
    error_clear(context->error);
    node->database = name.database;
    node->table = name.name;
    if (!node->is_missing && node->level <= 0 && !last_crawler_get(context, table->id, &crawler))
        return false;
    if (crawler)
        join(walk, node, UPSTREAM, CRAWLER_KIND, crawler);
    if (node->level <= 0 && -node->level < 2 * depth)
        join_jobs(walk, node, UPSTREAM);
    if (node->level >= 0 && node->level < 2 * depth)
        join_jobs(walk, node, DOWNSTREAM);
    return true;
}

static bool visit_runner(Walk *walk, LineageNode *node)
{
    Runs runs;
    if (!runs_list(walk->context, node->kind, node->name, 0, 1, &runs))
        return false;
    node->state = runs.count ? run_state_name(runs.items->state) : NULL;
    if (text_equal(node->kind, JOB_KIND))
        join_tables(walk, node, node->level < 0 ? UPSTREAM : DOWNSTREAM);
    return true;
}

bool lineage_of(Context *context, const Table *table, int64_t depth, Lineage *lineage)
{
    Arena *arena = context->arena;
    Walk walk = {.context = context, .lineage = lineage};
    const char *name = text_concat(arena, table->database, ".", table->name);
    *lineage = (Lineage){0};
    *list_add(arena, &lineage->nodes) = (LineageNode){text_concat(arena, TABLE_KIND ":", name), TABLE_KIND, name,
                                                      .database = table->database, .table = table->name};
    if (!read_flows(&walk))
        return false;
    for (size_t i = 0; i < lineage->nodes.count; i++) {
        LineageNode node = lineage->nodes.items[i]; /* a copy, since the list may move as it grows */
        if (!(text_equal(node.kind, TABLE_KIND) ? visit_table(&walk, &node, depth) : visit_runner(&walk, &node)))
            return false;
        lineage->nodes.items[i] = node;
    }
    return true;
}
