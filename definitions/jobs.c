/* The `jobs`, `compactions` and `rulesets` sections. An item replaces what is stored, whole, and what differs is found
 * by writing both as the file would. */
#include "definitions/jobs.h"

#include "base/cron.h"
#include "catalog/objects/databases.h"
#include "catalog/objects/tables.h"
#include "definitions/job_yaml.h"
#include "definitions/section.h"
#include "engine/stored.h"
#include "schema/json.h"

static const char *read_job(Reader *reader, const NodeEntry *item, void **declared)
{
    const Job *job = *declared = job_read(reader, item, NULL);
    return job ? job->name : NULL;
}

static const char *upcoming_in_file(void *planner, const char *name, Strings *after)
{
    const Step *job = planner_find(planner, &jobs_section, name);
    if (job) {
        *after = ((const Job *)job->declared)->after;
        return JOB_KIND;
    }
    return planner_find(planner, &crawlers_section, name) ? crawlers_section.kind : NULL;
}

/* With what a file cannot say, but applying one changes: the order of sources, and the settings made through Glue. */
static Node *job_settings(Arena *arena, const StoredJob *stored)
{
    Node *map = new_map(arena);
    if (stored->declared) {
        const Job *job = stored->declared;
        job_write(arena, job, map);
        node_add_text(arena, map, "first source", job->sources.count > 1 ? job->sources.items[0].name : NULL);
    }
    StoredJob own = {.command = stored->command,
                     .default_arguments = stored->default_arguments,
                     .fixed_arguments = stored->fixed_arguments,
                     .retries = stored->retries,
                     .timeout_minutes = stored->timeout_minutes,
                     .execution = stored->execution};
    const char *text = json_encode_to_arena(arena, STRUCT_OF(StoredJob, STORED_JOB_FIELDS), &own, JSON_GLUE);
    node_add_text(arena, map, "settings made through Glue", text_equal(text, "{}") ? NULL : text);
    return map;
}

static bool note_if_missing(Planner *planner, Step *step, const char *kind, const char *name, const char *advice)
{
    Context *context = planner->context;
    *list_add(context->arena, &step->change.notes) =
        arena_printf(context->arena, "%s %s does not exist, and runs fail until it does: %s", kind, name, advice);
    return error_forgive_missing(context->error);
}

/* No mistakes, since a crawl or another job may make them before the first run. */
static bool note_missing_objects(Planner *planner, Step *step, const Job *job)
{
    Context *context = planner->context;
    TableName name;
    Table *table;
    Database *database;
    EACH (source, job->sources)
        if (!table_name_parse(context->arena, source->table, &name, context->error) ||
            (!planner_find(planner, &tables_section, text_lower(context->arena, source->table)) &&
             !table_get(context, name.database, name.name, &table) &&
             !note_if_missing(planner, step, "table", source->table, "check its name, or crawl or write it first")))
            return false;
    return table_name_parse(context->arena, job->target->table, &name, context->error) &&
           (planner_find(planner, &databases_section, name.database) ||
            database_get(context, name.database, &database) ||
            note_if_missing(planner, step, "database", name.database, "add it under `databases`"));
}

static bool plan_job(Planner *planner, Step *step)
{
    Context *context = planner->context;
    Job *job = step->declared;
    StoredJob old = {0};
    if (!stored_job_get(context, job->name, &old) && !plan_new(planner, step))
        return false;
    if (!job_check_after(context, job, upcoming_in_file, planner)) {
        if (context->error->code != ERROR_INVALID_OBJECT)
            return false;
        mistake(planner->reader, (int)step->change.line, "%s", context->error->message);
        error_clear(context->error);
    }
    StoredJob *now = step->planned =
        arena_clone(context->arena, (&(StoredJob){.name = job->name, .glue_extras = old.glue_extras, .declared = job}));
    step->change.runs_code = stored_job_runs_code(now);
    step->change.differences =
        differences(context->arena, job_settings(context->arena, &old), job_settings(context->arena, now));
    return planner->reader->count || note_missing_objects(planner, step, job);
}

static bool apply_job(Planner *planner, Step *step)
{
    return stored_job_save(planner->context, step->planned, is_new(step));
}

const Section jobs_section = {.key = "jobs", .kind = JOB_KIND, .read = read_job, .plan = plan_job, .apply = apply_job};

static bool read_table_name(Reader *reader, const NodeEntry *entry, TableName *name)
{
    Error error = {0};
    const char *text = read_text(reader, entry);
    if (text && !table_name_parse(reader->arena, text, name, &error))
        mistake(reader, entry->line, "%s", error.message);
    return text && !error.code;
}

static const char *read_compaction(Reader *reader, const NodeEntry *item, void **declared)
{
    TableName name;
    if (!read_mapping(reader, item, "a compaction", "table", "where", "file_size", "limits", "schedule") ||
        !read_table_name(reader, required_entry(reader, item, "a compaction", "table"), &name))
        return NULL;
    StoredCompaction *stored = *declared = arena_new(reader->arena, StoredCompaction);
    stored->compaction = (Compaction){.table = text_concat(reader->arena, name.database, ".", name.name),
                                      .where = read_text(reader, entry_of(item->value, "where")),
                                      .file_size = read_size(reader, entry_of(item->value, "file_size")),
                                      .limits = limits_read(reader, entry_of(item->value, "limits"))};
    stored->schedule = read_text(reader, required_entry(reader, item, "a compaction", "schedule"));
    Error error = {0};
    if (stored->schedule && !cron_parse(stored->schedule, &(Cron){0}, &error))
        mistake(reader, item->line, "%s", error.message);
    return stored->compaction.table;
}

static Node *compaction_settings(Arena *arena, const StoredCompaction *stored)
{
    Node *map = new_map(arena);
    node_add_text(arena, map, "table", stored->compaction.table);
    node_add_text(arena, map, "where", stored->compaction.where);
    write_size(arena, map, "file_size", stored->compaction.file_size);
    limits_write(arena, stored->compaction.limits, map);
    node_add_text(arena, map, "schedule", stored->schedule);
    return map;
}

static bool plan_compaction(Planner *planner, Step *step)
{
    Arena *arena = planner->context->arena;
    StoredCompaction old = {0};
    if (!stored_compaction_get(planner->context, step->change.name, &old) && !plan_new(planner, step))
        return false;
    step->change.differences =
        differences(arena, compaction_settings(arena, &old), compaction_settings(arena, step->declared));
    return true;
}

static bool apply_compaction(Planner *planner, Step *step)
{
    return stored_compaction_save(planner->context, step->declared);
}

const Section compactions_section = {.key = "compactions",
                                     .kind = COMPACTION_KIND,
                                     .read = read_compaction,
                                     .plan = plan_compaction,
                                     .apply = apply_compaction};

static const char *read_ruleset(Reader *reader, const NodeEntry *item, void **declared)
{
    if (!read_mapping(reader, item, "a ruleset", "name", "description", "table", "rules"))
        return NULL;
    Ruleset *ruleset = *declared = arena_new(reader->arena, Ruleset);
    ruleset->name = read_text(reader, required_entry(reader, item, "a ruleset", "name"));
    ruleset->description = read_text(reader, entry_of(item->value, "description"));
    const NodeEntry *rules = required_entry(reader, item, "a ruleset", "rules");
    ruleset->rules = read_text(reader, rules);
    Error error = {0};
    if (ruleset->rules && !rules_check(reader->arena, ruleset->rules, &error))
        mistake(reader, rules->line, "%s", error.message);
    TableName name;
    if (read_table_name(reader, entry_of(item->value, "table"), &name))
        ruleset->table = arena_clone(reader->arena, (&(GlueTable){.database = name.database, .name = name.name}));
    return ruleset->name;
}

static Node *ruleset_settings(Arena *arena, const Ruleset *ruleset)
{
    Node *map = new_map(arena);
    const GlueTable *table = ruleset->table;
    node_add_text(arena, map, "name", ruleset->name);
    node_add_text(arena, map, "description", ruleset->description);
    node_add_text(arena, map, "table",
                  table ? text_lower(arena, text_concat(arena, table->database, ".", table->name)) : NULL);
    node_add_text(arena, map, "rules", ruleset->rules);
    return map;
}

static bool plan_ruleset(Planner *planner, Step *step)
{
    Arena *arena = planner->context->arena;
    Ruleset old = {0};
    if (!ruleset_get(planner->context, step->change.name, &old) && !plan_new(planner, step))
        return false;
    step->change.differences =
        differences(arena, ruleset_settings(arena, &old), ruleset_settings(arena, step->declared));
    return true;
}

static bool apply_ruleset(Planner *planner, Step *step)
{
    return ruleset_save(planner->context, step->declared, is_new(step));
}

const Section rulesets_section = {
    .key = "rulesets", .kind = RULESET_KIND, .read = read_ruleset, .plan = plan_ruleset, .apply = apply_ruleset};

/* Leaves the map empty for a job whose definition is in a file of its own. */
static bool item_of(Context *context, const Definition *definition, Node **map)
{
    StoredJob job;
    StoredCompaction compaction;
    Ruleset ruleset;
    *map = new_map(context->arena);
    if (text_equal(definition->kind, JOB_KIND) && stored_job_of(context, definition, &job) && job.declared)
        job_write(context->arena, job.declared, *map);
    if (text_equal(definition->kind, COMPACTION_KIND) && stored_compaction_of(context, definition, &compaction))
        *map = compaction_settings(context->arena, &compaction);
    if (text_equal(definition->kind, RULESET_KIND) && ruleset_of(context, definition, &ruleset))
        *map = ruleset_settings(context->arena, &ruleset);
    return !context->error->code;
}

static bool concerns(Arena *arena, const Node *map, const char *database, const char *table)
{
    const NodeEntry *target = entry_of(map, "target"), *entry = entry_of(target ? target->value : map, "table");
    TableName name;
    return entry && table_name_parse(arena, entry->value->text, &name, &(Error){0}) &&
           text_equal_nocase(name.database, database) && (!table || text_equal_nocase(name.name, table));
}

bool jobs_export(Context *context, const char *database, const char *table, Node *root)
{
    const Section *const sections[] = {&jobs_section, &compactions_section, &rulesets_section};
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        Definitions definitions;
        Node *list = NULL, *map;
        if (!definitions_list(context, sections[i]->kind, (Page){0}, &definitions))
            return false;
        EACH (definition, definitions) {
            if (!item_of(context, definition, &map))
                return false;
            if (!concerns(context->arena, map, database, table))
                continue;
            list = list ? list : node_add(context->arena, root, sections[i]->key, NODE_LIST);
            list_add(context->arena, &list->entries)->value = map;
        }
    }
    return true;
}
