/* The `databases` section. A declaration is a Database with only the mentioned members set. */
#include "catalog/objects/databases.h"

#include "definitions/section.h"

static const char *read_database(Reader *reader, const NodeEntry *item, void **declared)
{
    if (!read_mapping(reader, item, "a database", "name", "comment", "location", "parameters"))
        return NULL;
    Database *database = *declared = arena_new(reader->arena, Database);
    database->name = text_lower(reader->arena, read_text(reader, required_entry(reader, item, "a database", "name")));
    database->description = read_text(reader, entry_of(item->value, "comment"));
    database->location = read_location(reader, entry_of(item->value, "location"));
    database->parameters = read_parameters(reader, entry_of(item->value, "parameters"));
    return database->name;
}

static bool plan_database(Planner *planner, Step *step)
{
    Context *context = planner->context;
    const Database *declared = step->declared;
    Database *old;
    if (!database_get(context, declared->name, &old)) {
        if (!error_forgive_missing(context->error))
            return false;
        check_new_name(planner, step, declared->name);
        old = arena_clone(context->arena, (&(Database){.name = declared->name, .owner = context->author}));
        step->change.action = (MaybeInt)SOME(ACTION_CREATE);
    }
    Database *database = step->planned = arena_clone(context->arena, old);
    if (declared->description)
        database->description = declared->description;
    database->location = location_declare(context->arena, old->location, declared->location);
    database->parameters = parameters_declare(context->arena, old->parameters, declared->parameters);
    Diff diff = {.arena = context->arena};
    diff_text(&diff, "comment", NULL, old->description, database->description);
    diff_text(&diff, "location", NULL, old->location, database->location);
    diff_parameters(&diff, "parameter", old->parameters, database->parameters);
    step->change.differences = diff.changes;
    return true;
}

static bool apply_database(Planner *planner, Step *step)
{
    return step->change.action.value == ACTION_CREATE
               ? database_create(planner->context, step->planned)
               : database_alter(planner->context, step->change.name, step->planned);
}

const Section databases_section = {
    .key = "databases", .kind = "database", .read = read_database, .plan = plan_database, .apply = apply_database};
