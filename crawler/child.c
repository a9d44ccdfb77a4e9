/* Surveys each target of a plan in turn. */
#include "crawler/child.h"

#include "base/child.h"
#include "crawler/survey.h"
#include "schema/wire.h"

#include <inttypes.h>
#include <stdio.h>

enum { LONGEST_TABLE_NAME = 128, HASH_DIGITS = 8 };

typedef struct {
    Crawl crawl;
    GHashTable *names;  /* of tables in the crawler's database */
    GHashTable *places; /* of tables that an earlier target had, after their database's name */
    int64_t tables;
} Walk;

/* The folder's name in letters, digits and `_`. A clash adds a hash of the place, so each crawl gives the same name. */
static const char *name_table(Walk *walk, const char *location, const char *place)
{
    Arena *arena = walk->crawl.arena;
    const char *prefix = walk->crawl.plan->crawler->table_prefix, *folder = strrchr(location, '/') + 1;
    char *name = text_concat(arena, prefix ? prefix : "", *folder ? folder : "root"), *to = name;
    for (const char *from = name; *from && to < name + LONGEST_TABLE_NAME; to++) {
        const char *next = g_utf8_next_char(from);
        *to = g_ascii_isalnum(*from) ? g_ascii_tolower(*from) : '_';
        from = next;
    }
    *to = '\0';
    if (g_hash_table_contains(walk->names, name))
        name = arena_printf(arena, "%.*s_%08" PRIx32, LONGEST_TABLE_NAME - HASH_DIGITS - 1, name,
                            (uint32_t)hash_bytes(bytes_of(place), 0));
    g_hash_table_add(walk->names, name);
    return name;
}

/* NULL if an earlier target had that table. */
static Change *begin_change(Walk *walk, const Target *target, const char *key, const KnownTable *known)
{
    Arena *arena = walk->crawl.arena;
    const char *place = text_concat(arena, target->place, key);
    if (!g_hash_table_add(walk->places, text_concat(arena, target->database, " ", place)))
        return NULL;
    const Table *table = known ? known->table : NULL;
    TableReport *report = arena_new(arena, TableReport);
    *report = (TableReport){.database = target->database,
                            .outcome = SOME(TABLE_UNCHANGED),
                            .location = table ? table_location(table) : target_location(arena, target, key)};
    report->name = table ? table->name : name_table(walk, report->location, place);
    return arena_clone(arena, (&(Change){.report = report,
                                         .place = place,
                                         .table_id = table ? table->id : 0,
                                         .stamp = table ? table_stamp(arena, table) : 0}));
}

typedef struct {
    const Folder *root;
    Change *change;
    Survey *survey; /* NULL for a table format */
} Pending;
typedef LIST(Pending) Pendings;

static void begin_tables(Walk *walk, const Target *target, const Layout *layout, Pendings *tables,
                         SampleRequests *requests)
{
    Crawl *crawl = &walk->crawl;
    EACH (dataset, layout->datasets) {
        const Folder *root = dataset->root;
        if ((target->only_format && target->only_format != root->table_format) || (target->known_only && !root->known))
            continue;
        Pending table = {root, begin_change(walk, target, root->key, root->known), NULL};
        if (!table.change)
            continue;
        if (root->table_format || root->known_as_table_format)
            survey_table_format(crawl, target, root, table.change);
        else
            table.survey = survey_begin(crawl, target, dataset, table.change, requests);
        *list_add(crawl->arena, tables) = table;
    }
}

/* Tables come in the order of their keys, so one that lies in another's folder follows it at once. */
static void report_nesting(Crawl *crawl, const Pending *outer, const Pending *next)
{
    Change *change = outer->change;
    if (outer->survey && change->report->outcome.value != TABLE_SKIPPED && !change->report->keys.count &&
        text_starts_with(next->root->key, outer->root->key))
        findings_add(crawl->arena, &change->report->findings, FINDING_ENGINE,
                     next->root->key + strlen(outer->root->key),
                     "is not part of this table, but lies in its folder, so engines that look into subfolders "
                     "read it too. Move this table's files to a folder of their own");
}

/* The places that an earlier crawl saw, and where this one found no data. */
static bool survey_emptied(Walk *walk, const Target *target, const Layout *layout)
{
    Crawl *crawl = &walk->crawl;
    g_autoptr(GHashTable) tables = g_hash_table_new(g_int64_hash, g_int64_equal);
    EACH (known, target->tables)
        g_hash_table_insert(tables, &known->table->id, known);
    EACH (memory, target->memories) {
        const KnownTable *known = g_hash_table_lookup(tables, &memory->table_id);
        if (known && !text_equal(known->table->place, memory->place))
            known = NULL;
        if (g_hash_table_contains(walk->places, text_concat(crawl->arena, target->database, " ", memory->place)) ||
            (!known && (target->known_only || target->only_format)))
            continue;
        Change forgotten = {.place = memory->place,
                            .forgets = true,
                            .report = arena_clone(crawl->arena, &(TableReport){.database = target->database})};
        Change *change = known ? begin_change(walk, target, memory->place + strlen(target->place), known) : &forgotten;
        if (known && !survey_vanished(crawl, target, layout, known, memory, change))
            return false;
        if (change->forgets || change->table || change->returned.count || change->report->findings.count)
            *list_add(crawl->arena, &crawl->manifest->changes) = *change;
    }
    return true;
}

/* A stored crawler may be waiting for its first files, and a place that has tables is not mistyped. */
static bool report_empty(Crawl *crawl, const Target *target)
{
    const char *problem = "holds no files: check its spelling. A target must be a folder, not a file or a pattern";
    if (!crawl->plan->crawler->name && !target->tables.count)
        return fail(crawl->error, ERROR_NOT_FOUND, "it %s", problem);
    findings_add(crawl->arena, &crawl->manifest->findings, FINDING_SKIPPED, target->location, "%s", problem);
    return true;
}

static bool survey_layout(Walk *walk, const Target *target, const Layout *layout)
{
    Crawl *crawl = &walk->crawl;
    Pendings tables = {0};
    SampleRequests requests = {0};
    crawl->manifest->summary->objects += layout->objects;
    if (!layout->objects && !report_empty(crawl, target))
        return false;
    begin_tables(walk, target, layout, &tables, &requests);
    int64_t threshold = crawl->configuration.table_threshold;
    walk->tables += (int64_t)tables.count;
    bool ok = (!threshold || walk->tables <= threshold ||
               fail(crawl->error, ERROR_REFUSED, "found %" PRId64 " tables, more than the threshold of %" PRId64,
                    walk->tables, threshold)) &&
              samples_read(crawl, target, requests, survey_take);
    EACH (table, tables) {
        if (table->survey)
            survey_end(table->survey);
        if (table + 1 < tables.items + tables.count)
            report_nesting(crawl, table, table + 1);
        if (ok && table->root->known)
            ok = survey_vanished(crawl, target, layout, table->root->known, table->root->memory, table->change);
        *list_add(crawl->arena, &crawl->manifest->changes) = *table->change;
    }
    return ok && survey_emptied(walk, target, layout);
}

static bool survey_plan(Arena *arena, const CrawlPlan *plan, CrawlManifest *manifest, Error *error)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (name, plan->taken_names)
        g_hash_table_add(names, (char *)*name);
    Walk walk = {
        {arena, storage_new(plan->roots, plan->state), plan, .manifest = manifest, .error = error}, names, places, 0};
    manifest->summary = arena_new(arena, CrawlSummary);
    bool ok = crawler_configuration(plan->crawler, &walk.crawl.configuration, error);
    for (size_t i = 0; ok && i < plan->targets.count; i++) {
        const Target *target = &plan->targets.items[i];
        Layout layout;
        ok = layout_read(&walk.crawl, target, &layout) && survey_layout(&walk, target, &layout);
        layout_release(&layout);
        if (!ok)
            error_prefix(error, "cannot crawl %s: ", target->location);
    }
    storage_free(walk.crawl.storage);
    return ok;
}

/* getrusage would count the server's memory too, from before the exec. */
static void log_peak_memory(void)
{
    g_autofree char *status = NULL;
    const char *line = g_file_get_contents("/proc/self/status", &status, NULL, NULL) ? strstr(status, "VmHWM:") : NULL;
    if (line)
        fprintf(stderr, "peak memory was %" PRId64 " KiB\n",
                (int64_t)g_ascii_strtoll(line + strlen("VmHWM:"), NULL, 10));
}

int crawl_child_main(void)
{
    Arena arena = {0};
    Buffer buffer = {0};
    Error error = {0};
    CrawlPlan plan = {0};
    CrawlManifest manifest = {0};
    bool ok = child_read_input(&buffer, &error) &&
              wire_decode(&arena, buffer_bytes(&buffer), &crawl_plan_shape, &plan, WIRE_STORED, &error) &&
              (plan.crawler || fail(&error, ERROR_INVALID_ARGUMENT, "this command is for the server to run"));
    buffer_release(&buffer);
    if (ok && (ok = survey_plan(&arena, &plan, &manifest, &error))) {
        wire_encode(&buffer, &crawl_manifest_shape, &manifest, WIRE_STORED);
        ok = child_write_output(buffer_bytes(&buffer), &error);
    }
    /* A look at a few folders goes to a job's log, where this would pass for the job's memory. */
    if (ok && !(plan.targets.count && plan.targets.items->only_folders.count))
        log_peak_memory();
    if (!ok)
        fprintf(stderr, "%s\n", g_strdelimit(error.message, "\n", ' '));
    buffer_release(&buffer);
    arena_release(&arena);
    return !ok;
}
