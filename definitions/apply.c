/* Takes a definition file through its stages: read, plan, prepare, and apply in one transaction. */
#include "definitions/section.h"

#include <inttypes.h>

enum { MOST_OBJECTS = 10000 };

/* clang-format off */
static const Section *const sections[] = {
    &databases_section,
    &tables_section,
    &classifiers_section,
    &crawlers_section,
    &jobs_section,
    &compactions_section,
    &rulesets_section,
};
/* clang-format on */

static const char *full_name(Arena *arena, const Section *section, const char *name)
{
    return text_concat(arena, section->kind, " ", name);
}

const Step *planner_find(const Planner *planner, const Section *section, const char *name)
{
    void *found = g_hash_table_lookup(planner->by_name, full_name(planner->reader->arena, section, name));
    return found ? &planner->steps.items[GPOINTER_TO_SIZE(found) - 1] : NULL;
}

static void read_item(Planner *planner, const Section *section, const NodeEntry *item)
{
    Reader *reader = planner->reader;
    Step step = {.section = section, .change = {.kind = section->kind, .line = item->line}};
    const char *name = step.change.name = section->read(reader, item, &step.declared);
    const Step *earlier = name ? planner_find(planner, section, name) : NULL;
    if (earlier) {
        mistake(reader, item->line, "%s %.300s is declared twice: it is on line %" PRId64 " too", section->kind, name,
                earlier->change.line);
    } else if (name) {
        *list_add(reader->arena, &planner->steps) = step;
        g_hash_table_insert(planner->by_name, (char *)full_name(reader->arena, section, name),
                            GSIZE_TO_POINTER(planner->steps.count));
    }
}

static void read_sections(Planner *planner, const Node *root)
{
    Reader *reader = planner->reader;
    if (root->kind == NODE_NULL) {
        mistake(reader, root->line, "the file declares nothing");
        return;
    }
    const char *keys[G_N_ELEMENTS(sections) + 1] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
        keys[i] = sections[i]->key;
    if (!read_mapping_of(reader, &(NodeEntry){.line = root->line, .value = (Node *)root}, "a definition file", keys))
        return;
    size_t count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        const NodeEntry *list = entry_of(root, keys[i]);
        if (!read_kind(reader, list, NODE_LIST))
            continue;
        if ((count += list->value->entries.count) > MOST_OBJECTS) {
            mistake(reader, list->line, "the file declares more than %d objects", MOST_OBJECTS);
            return;
        }
        EACH (item, list->value->entries)
            read_item(planner, sections[i], item);
    }
}

static bool check_mistakes(const Planner *planner)
{
    const Reader *reader = planner->reader;
    return reader->count == 0 ||
           fail(planner->context->error, ERROR_INVALID_ARGUMENT, "the file has %zu mistake%s, so nothing was changed",
                reader->count, reader->count == 1 ? "" : "s");
}

static bool blame(const Planner *planner, const Step *step)
{
    error_prefix(planner->context->error, "%s %s (line %" PRId64 "): ", step->change.kind, step->change.name,
                 step->change.line);
    return false;
}

static bool plan_steps(Planner *planner)
{
    EACH (step, planner->steps) {
        Change *change = &step->change;
        *change = (Change){.kind = change->kind, .name = change->name, .line = change->line};
        if (!step->section->plan(planner, step))
            return blame(planner, step);
        if (!change->action.set)
            change->action = (MaybeInt)SOME(change->differences.count ? ACTION_UPDATE : ACTION_NONE);
    }
    return check_mistakes(planner);
}

static bool prepare_steps(Planner *planner)
{
    EACH (step, planner->steps)
        if (step->section->prepare && !step->section->prepare(planner, step))
            return blame(planner, step);
    return check_mistakes(planner);
}

static bool check_risks(const Planner *planner, ApplyMode mode)
{
    EACH (step, planner->steps)
        if (step->change.risks.count > 0 && mode == APPLY_SAFELY)
            return fail(planner->context->error, ERROR_REFUSED,
                        "nothing was changed, because data of %s %s could become unreadable; to go ahead, use --force",
                        step->change.kind, step->change.name);
    return true;
}

static bool check_rights(const Planner *planner, bool is_admin, Outcome *outcome)
{
    EACH (step, planner->steps)
        outcome->needs_admin |= !is_admin && step->change.runs_code && step->change.action.value != ACTION_NONE;
    return !outcome->needs_admin ||
           fail(planner->context->error, ERROR_REFUSED, "only an admin may define a job that runs on Spark");
}

static bool apply_steps(Planner *planner)
{
    EACH (step, planner->steps)
        if (step->change.action.value != ACTION_NONE && !step->section->apply(planner, step))
            return blame(planner, step);
    return true;
}

static bool changes_anything(const Planner *planner)
{
    EACH (step, planner->steps)
        if (step->change.action.value != ACTION_NONE)
            return true;
    return false;
}

static bool run(Planner *planner, ApplyMode mode, bool is_admin, Outcome *outcome)
{
    Context *context = planner->context;
    if (!check_mistakes(planner) || !READING(context, plan_steps(planner)) || !prepare_steps(planner) ||
        !check_risks(planner, mode))
        return false;
    if (mode == APPLY_NOTHING || !changes_anything(planner))
        return true;
    if (!ATOMICALLY(context, plan_steps(planner) && check_risks(planner, mode) &&
                                 check_rights(planner, is_admin, outcome) && apply_steps(planner)))
        return false;
    EACH (step, planner->steps)
        if (step->section->finish)
            step->section->finish(planner, step);
    return true;
}

bool definitions_apply(Context *context, Bytes text, ApplyMode mode, bool is_admin, Outcome *outcome)
{
    *outcome = (Outcome){.reader = {.arena = context->arena}};
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    Planner planner = {.context = context, .reader = &outcome->reader, .by_name = by_name};
    const Node *root = document_parse(planner.reader, text);
    if (root)
        read_sections(&planner, root);
    bool ok = run(&planner, mode, is_admin, outcome);
    if (ok || context->error->code == ERROR_REFUSED)
        EACH (step, planner.steps)
            *list_add(context->arena, &outcome->changes) = step->change;
    return ok;
}
