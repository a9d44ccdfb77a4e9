/* The `tables` section.
 *
 * A plan builds the table that the declaration would make, and compares what a file could say of that with what it
 * could say of the stored one. So a second apply finds nothing to do, whatever else engines keep in the table. */
#include "catalog/objects/tables.h"

#include "catalog/commit/commit.h"
#include "catalog/objects/databases.h"
#include "catalog/partitions/partition_cursor.h"
#include "catalog/partitions/partitions.h"
#include "catalog/partitions/repair.h"
#include "definitions/risks.h"
#include "definitions/section.h"
#include "storage/folders.h"

enum { MOST_SKIPPED_NOTES = 10 };

typedef struct {
    Table *old, *table;
    bool reformats;  /* files are parsed otherwise */
    Strings dropped; /* partitions that do not fit the new keys */
    bool seeks_partitions;
} TablePlan;

typedef struct {
    const Table *table; /* as planned then */
    int64_t stored_id;
    Survey survey;
    const char *obstacle; /* why there was no survey */
} Surveyed;

#define note(planner, step, ...) \
    (*list_add((planner)->context->arena, &(step)->change.notes) = arena_printf((planner)->context->arena, __VA_ARGS__))

static const char *read_table(Reader *reader, const NodeEntry *item, void **declared)
{
    Declaration *declaration = *declared = arena_new(reader->arena, Declaration);
    return declaration_read(reader, item, declaration)
               ? text_concat(reader->arena, declaration->database, ".", declaration->name)
               : NULL;
}

static const char *format_text(const Declaration *declaration)
{
    return declaration->format.kind ? format_name(declaration->format.kind) : NULL;
}

static void compare_columns(Diff *diff, const char *part, Columns old, Columns now, bool go_by_position)
{
    Columns renamed = go_by_position ? columns_renamed(diff->arena, old, now) : old;
    for (size_t i = 0; i < old.count; i++)
        diff_text(diff, text_concat(diff->arena, part, " name"), NULL, old.items[i].name, renamed.items[i].name);
    diff_columns(diff, part, renamed, now);
}

static Diff compare(Arena *arena, const Declaration *old, const Declaration *now)
{
    Diff diff = {.arena = arena};
    diff_text(&diff, "comment", NULL, old->comment, now->comment);
    diff_text(&diff, "location", NULL, old->location, now->location);
    diff_text(&diff, "format", NULL, format_text(old), format_text(now));
    diff_parameters(&diff, "format option", format_options(arena, &old->format), format_options(arena, &now->format));
    compare_columns(&diff, "column", old->columns, now->columns, old->format.kind == FORMAT_CSV);
    compare_columns(&diff, "partition key", old->keys, now->keys, keys_keep_partitions(old->keys, now->keys));
    diff_parameters(&diff, "parameter", old->parameters, now->parameters);
    diff_parameters(&diff, "serde parameter", old->serde_parameters, now->serde_parameters);
    if (old->name)
        diff_text(&diff, "pinned", NULL, old->pinned ? "true" : "false", now->pinned ? "true" : "false");
    return diff;
}

static void note_limits(Planner *planner, Step *step, const TablePlan *plan)
{
    Format format = table_format(plan->table);
    if (table_misleads_spark(plan->table))
        note(planner, step, "Spark goes by this table's SerDe, and may misread it");
    if (plan->old && !plan->reformats)
        return;
    if (format.multi_line)
        note(planner, step, "Trino cannot read records that span lines");
    if (format.header_lines > 1)
        note(planner, step, "Spark skips only the first line of the header");
    if (format.quote)
        note(planner, step, "Trino shows every column of quoted CSV as varchar");
}

static bool plan_creation(Planner *planner, Step *step, TablePlan *plan)
{
    Context *context = planner->context;
    Declaration declaration = *(const Declaration *)step->declared;
    const Step *in_file = planner_find(planner, &databases_section, declaration.database);
    Database *database = in_file ? in_file->planned : NULL;
    if (!database && !database_get(context, declaration.database, &database)) {
        mistake(planner->reader, (int)step->change.line, "database %.100s does not exist: add it under `databases`",
                declaration.database);
        return error_forgive_missing(context->error);
    }
    check_new_name(planner, step, declaration.name);
    if (!declaration.location)
        declaration.location = location_join(context->arena, database_location(context, database), declaration.name);
    plan->table = declaration_build(context->arena, &declaration, NULL);
    plan->table->owner = context->author;
    plan->seeks_partitions = declaration.keys.count > 0;
    declaration = declaration_of(context->arena, plan->table);
    step->change.differences = compare(context->arena, &(Declaration){0}, &declaration).changes;
    step->change.action = (MaybeInt)SOME(ACTION_CREATE);
    return true;
}

static bool plan_update(Planner *planner, Step *step, TablePlan *plan)
{
    Arena *arena = planner->context->arena;
    const Table *old = plan->old;
    Change *change = &step->change;
    const char *why = table_why_undeclarable(arena, old);
    if (why) {
        mistake(planner->reader, (int)change->line, "table %s exists, and cannot be declared: %s", change->name, why);
        return true;
    }
    plan->table = declaration_build(arena, step->declared, old);
    Declaration before = declaration_of(arena, old), after = declaration_of(arena, plan->table);
    if (after.format.avro_schema && text_equal(before.format.avro_schema, after.format.avro_schema) &&
        !columns_match(before.columns, after.columns))
        mistake(planner->reader, (int)change->line,
                "engines take the columns of table %s from its Avro schema: change `avro: {schema: ...}` with them",
                change->name);
    Diff diff = compare(arena, &before, &after);
    if (table_misleads_spark(old) && table_is_spark_source(plan->table))
        diff_text(&diff, "read by Spark as", NULL, "a Hive table", "a data source");
    change->differences = diff.changes;
    change->risks = risks_of(arena, &before, &after);
    plan->reformats = !formats_equal(arena, &before.format, &after.format) ||
                      !shape_equal(&parameters_shape, &before.serde_parameters, &after.serde_parameters);
    plan->seeks_partitions =
        after.keys.count > 0 && ((after.pinned && !before.pinned) || !columns_match(before.keys, after.keys) ||
                                 !text_equal(before.location, after.location));
    if (before.keys.count > 0 && !keys_keep_partitions(before.keys, after.keys) &&
        !partitions_names(planner->context, old, &(PartitionQuery){0}, &plan->dropped))
        return false;
    change->partitions_dropped = (int64_t)plan->dropped.count;
    return true;
}

static bool plan_table(Planner *planner, Step *step)
{
    Context *context = planner->context;
    const Declaration *declaration = step->declared;
    TablePlan *plan = step->planned = arena_new(context->arena, TablePlan);
    bool ok = table_get(context, declaration->database, declaration->name, &plan->old)
                  ? table_as_settled(context, plan->old) && plan_update(planner, step, plan)
                  : error_forgive_missing(context->error) && plan_creation(planner, step, plan);
    if (ok && step->change.differences.count > 0)
        note_limits(planner, step, plan);
    return ok;
}

/* The stored table whose partitions the planned one keeps, or NULL. */
static const Table *predecessor(const TablePlan *plan)
{
    return plan->old && keys_keep_partitions(plan->old->partition_keys, plan->table->partition_keys) ? plan->old : NULL;
}

static void report_survey(Planner *planner, Step *step)
{
    const Surveyed *surveyed = step->prepared;
    SkippedList skipped = surveyed->survey.skipped;
    step->change.partitions_added = (int64_t)surveyed->survey.unregistered.count;
    if (surveyed->obstacle)
        note(planner, step, "no partitions were looked for: %s", surveyed->obstacle);
    for (size_t i = 0; i < MIN(skipped.count, MOST_SKIPPED_NOTES); i++)
        note(planner, step, "skipped %s: %s", skipped.items[i].path, skipped.items[i].reason);
    if (skipped.count > MOST_SKIPPED_NOTES)
        note(planner, step, "skipped %zu more, which `skep repair --dry-run` lists",
             skipped.count - MOST_SKIPPED_NOTES);
}

static bool prepare_table(Planner *planner, Step *step)
{
    Context *context = planner->context;
    const TablePlan *plan = step->planned;
    if (!plan->seeks_partitions)
        return true;
    Surveyed *surveyed = step->prepared = arena_new(context->arena, Surveyed);
    const Table *stored = predecessor(plan);
    surveyed->table = plan->table;
    surveyed->stored_id = stored ? stored->id : 0;
    Error obstacle = {0};
    if (!place_require_listable(catalog_storage(context->catalog),
                                place_of(context->arena, table_location(plan->table)), &obstacle)) {
        surveyed->obstacle = arena_strdup(context->arena, obstacle.message);
    } else if (!partitions_survey(context, plan->table, stored, &surveyed->survey)) {
        if (context->error->code != ERROR_REFUSED)
            return false;
        mistake(planner->reader, (int)step->change.line, "%s", context->error->message);
        error_clear(context->error);
    }
    report_survey(planner, step);
    return true;
}

static bool update_table(Context *context, const TablePlan *plan)
{
    const Table *old = plan->old;
    PartitionRefs refs = {0};
    EACH (name, plan->dropped)
        list_add(context->arena, &refs)->name = *name;
    /* Engines read a partition by its own copy of the columns and the format. */
    AlterTableOptions options = {.declares = true,
                                 .cascade =
                                     plan->reformats || !columns_match(table_columns(old), table_columns(plan->table)),
                                 .cascade_format = plan->reformats};
    return (refs.count == 0 || partitions_drop(context, old->database, old->name, refs, (DropPartitionsOptions){0})) &&
           table_alter(context, old->database, old->name, plan->table, options);
}

static bool apply_table(Planner *planner, Step *step)
{
    Context *context = planner->context;
    const TablePlan *plan = step->planned;
    Surveyed *surveyed = step->prepared;
    if (!(plan->old ? update_table(context, plan) : table_create(context, plan->table, NULL)))
        return false;
    if (!plan->seeks_partitions)
        return true;
    if (!surveyed || surveyed->stored_id != (predecessor(plan) ? plan->old->id : 0))
        return fail(context->error, ERROR_CONFLICT, "it changed while folders were being listed: try again");
    if (!partitions_register(context, surveyed->table, &surveyed->survey.unregistered))
        return false;
    report_survey(planner, step);
    return true;
}

/* Engines fail on a local table without a folder. */
static void make_folder(Planner *planner, Step *step)
{
    const TablePlan *plan = step->planned;
    Storage *storage = catalog_storage(planner->context->catalog);
    WantedFolder folder = {.place = plan->table->place};
    Error error = {0};
    bool is_new =
        step->change.action.value != ACTION_NONE && (!plan->old || !text_equal(plan->old->place, folder.place));
    if (is_new && storage_permits(storage, folder.place) && place_is_local(folder.place) &&
        !folders_make(storage, &folder, 1, &error))
        note(planner, step, "%s", error.message);
}

const Section tables_section = {.key = "tables",
                                .kind = "table",
                                .read = read_table,
                                .plan = plan_table,
                                .prepare = prepare_table,
                                .apply = apply_table,
                                .finish = make_folder};
