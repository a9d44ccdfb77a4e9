/* Applies a manifest to the catalog. */
#include "catalog/commit/commit.h"
#include "catalog/commit/marks.h"
#include "catalog/objects/databases.h"
#include "catalog/objects/tables.h"
#include "catalog/partitions/partition_cursor.h"
#include "catalog/partitions/partitions.h"
#include "catalog/runs/crawl_memory.h"
#include "catalog/totals/last_crawls.h"
#include "crawler/run.h"
#include "schema/partition_name.h"
#include "schema/wire.h"

enum { BATCH = 2500, MOST_REJECTIONS_TOLD = 10 };

/* One transaction's share of a change. */
typedef struct {
    Context *context;
    const Crawler *crawler;
    Change *change;
    size_t from; /* in each of the change's lists */
    bool first, last;
    Table *table;
    const char **offered; /* the keys of the partitions that `rejected` indexes */
    Rejections rejected;
    int64_t added, deleted;
} Step;

static bool ensure_database(Context *context, const char *name)
{
    Database *database;
    return database_get(context, name, &database) ||
           (error_forgive_missing(context->error) && database_create(context, &(Database){.name = name}));
}

static bool find_table(Step *step)
{
    Context *context = step->context;
    const Change *change = step->change;
    if (!table_get(context, change->report->database, change->report->name, &step->table) ||
        !table_as_settled(context, step->table))
        return false;
    return (step->table->id == change->table_id && table_stamp(context->arena, step->table) == change->stamp) ||
           fail(context->error, ERROR_CONFLICT, "its definition was changed meanwhile");
}

static bool define(Step *step)
{
    Context *context = step->context;
    Change *change = step->change;
    const TableReport *report = change->report;
    if (report->outcome.value == TABLE_DELETED)
        return table_drop(context, report->database, report->name, false);
    if (!change->table)
        return true;
    /* The plan saw the table at its own folder. A job may have pointed it at a hidden one for now. */
    if (change->table_id && change->table->descriptor) {
        if (!table_get(context, report->database, report->name, &step->table))
            return false;
        change->table->descriptor->location = table_location(step->table);
        table_refresh_format(context->arena, change->table);
    }
    AlterTableOptions options = {.cascade = change->cascades, .expected_version = SOME(change->table->version)};
    if (change->table_id ? !table_alter(context, report->database, report->name, change->table, options)
                         : !ensure_database(context, report->database) || !table_create(context, change->table, NULL))
        return false;
    if (!table_get(context, report->database, report->name, &step->table) || !table_as_settled(context, step->table))
        return false;
    change->table_id = step->table->id;
    change->stamp = table_stamp(context->arena, step->table);
    return true;
}

static size_t share(const Step *step, size_t count)
{
    return count > step->from ? MIN(count - step->from, BATCH) : 0;
}

static bool add_partitions(Step *step)
{
    Arena *arena = step->context->arena;
    const Table *table = step->table;
    size_t count = share(step, step->change->partitions.count);
    if (!count)
        return true;
    Partitions partitions = {arena_array(arena, Partition, count), 0, 0};
    step->offered = arena_array(arena, const char *, count);
    for (size_t i = 0; i < count; i++) {
        const NewPartition *found = &step->change->partitions.items[step->from + i];
        /* It would be seen with only some of its files. */
        if (commit_is_publishing(step->context, table, partition_name(arena, table->partition_keys, found->values)))
            continue;
        Descriptor *descriptor = arena_clone(arena, table->descriptor);
        char *location = (char *)location_join(arena, table_location(table), found->key);
        location[strlen(location) - 1] = '\0';
        descriptor->location = location;
        step->offered[partitions.count] = found->key;
        partitions.items[partitions.count++] = (Partition){.values = found->values, .descriptor = descriptor};
    }
    if (!partitions_add(step->context, table->database, table->name, &partitions,
                        (AddPartitionsOptions){true, &step->rejected}))
        return false;
    step->added = (int64_t)partitions.count;
    return true;
}

/* Those of the step's share that are still there. */
static bool get_partitions(Step *step, Strings names, Partitions *partitions)
{
    size_t count = share(step, names.count);
    *partitions = (Partitions){0};
    return !count || partitions_list(step->context, step->table,
                                     &(PartitionQuery){.names = {names.items + step->from, count, 0}}, partitions);
}

static bool set_deprecation(Step *step, Partitions partitions, bool deprecated)
{
    Arena *arena = step->context->arena;
    const char *now = text_of_number(arena, scheduler_now(step->context->catalog));
    EACH (partition, partitions)
        if (deprecated)
            parameters_set(arena, &partition->parameters, DEPRECATED_PARAMETER, now);
        else
            parameters_remove(arena, &partition->parameters, DEPRECATED_PARAMETER);
    return !partitions.count || partitions_alter(step->context, step->table->database, step->table->name, partitions,
                                                 (AlterPartitionsOptions){0});
}

/* A partition that was pointed elsewhere during the crawl has not vanished. Nor has one whose hidden folder has gone,
 * which settling or `skep reconcile` points back. */
static bool retire_partitions(Step *step)
{
    Arena *arena = step->context->arena;
    const Change *change = step->change;
    Partitions gone = {0};
    PartitionRefs refs = {0};
    for (size_t i = 0; i < share(step, change->vanished.count); i++) {
        const Parameter *vanished = &change->vanished.items[step->from + i];
        Partition *partition;
        if (!partition_get(step->context, step->table, (PartitionRef){.name = vanished->key}, &partition)) {
            if (!error_forgive_missing(step->context->error))
                return false;
        } else if (text_equal(place_of(arena, partition->descriptor->location), vanished->value) &&
                   text_equal(plain_place(arena, vanished->value), vanished->value)) {
            *list_add(arena, &gone) = *partition;
            list_add(arena, &refs)->name = vanished->key;
        }
    }
    if (step->crawler->change_policy->delete.value != DELETE_FROM_DATABASE)
        return set_deprecation(step, gone, true);
    step->deleted = (int64_t)refs.count;
    return !refs.count ||
           partitions_drop(step->context, step->table->database, step->table->name, refs, (DropPartitionsOptions){0});
}

static bool note_withheld(const Step *step)
{
    Context *context = step->context;
    const Change *change = step->change;
    FolderMemories folders = {0};
    Strings places = {0};
    if (!step->table || !change->memory || !change->memory->folders.size || change->forgets)
        return true;
    if (!wire_decode(context->arena, change->memory->folders, &folder_memories_shape, &folders, WIRE_STORED,
                     context->error))
        return false;
    EACH (folder, folders)
        if (folder->withheld)
            *list_add(context->arena, &places) = text_concat(context->arena, change->place, folder->key);
    withheld_folders_set(context, change->table_id, places);
    return true;
}

static bool remember(Step *step)
{
    Change *change = step->change;
    Bytes bytes = {0};
    if (change->memory && !change->forgets) {
        change->memory->table_id = change->table_id;
        change->memory->stamp = change->stamp;
        bytes = wire_encode_to_arena(step->context->arena, &table_memory_shape, change->memory, WIRE_STORED);
    }
    return (!change->memory && !change->forgets) ||
           crawl_memory_put(step->context, change->report->database, change->place, bytes);
}

static bool take_step(Step *step)
{
    Partitions returned;
    if ((step->change->table_id && !find_table(step)) || (step->first && !define(step)))
        return false;
    if (step->table &&
        (!add_partitions(step) || !retire_partitions(step) ||
         !get_partitions(step, step->change->returned, &returned) || !set_deprecation(step, returned, false)))
        return false;
    return !step->last || (note_withheld(step) && remember(step));
}

static bool commit_change(Context *context, ActiveRun *active, const Crawler *crawler, Change *change)
{
    TableReport *report = change->report;
    size_t longest = MAX(change->partitions.count, MAX(change->vanished.count, change->returned.count));
    if (!longest && !change->table && !change->memory && !change->forgets)
        return true;
    bool ok = true;
    for (size_t from = 0; ok && (!from || from < longest); from += BATCH) {
        Arena arena = {0};
        Context own = {context->catalog, &arena, context->error, .author = crawler->name, .source = "crawler"};
        Step step = {&own, crawler, change, from, .first = from == 0, .last = from + BATCH >= longest};
        ok = run_may_go_on(active, context->error) && ATOMICALLY(&own, take_step(&step));
        if (!ok && !from)
            report->outcome.value = TABLE_SKIPPED;
        report->partitions_added += ok ? step.added : 0;
        report->partitions_deleted += ok ? step.deleted : 0;
        for (size_t i = 0; ok && i < MIN(step.rejected.count, MOST_REJECTIONS_TOLD); i++)
            findings_add(context->arena, &report->findings, FINDING_SKIPPED, step.offered[step.rejected.items[i].index],
                         "%s", step.rejected.items[i].message);
        arena_release(&arena);
    }
    return ok;
}

static void count(CrawlSummary *summary, TableReport *report)
{
    if (report->outcome.value == TABLE_UNCHANGED && (report->partitions_added || report->partitions_deleted))
        report->outcome.value = TABLE_UPDATED;
    report->partitions -= report->partitions_deleted;
    summary->tables_created += report->outcome.value == TABLE_CREATED;
    summary->tables_updated += report->outcome.value == TABLE_UPDATED || report->outcome.value == TABLE_DEPRECATED;
    summary->tables_deleted += report->outcome.value == TABLE_DELETED;
    summary->partitions_added += report->partitions_added;
    summary->partitions_deleted += report->partitions_deleted;
    summary->warnings += report->findings_left_out;
    EACH (finding, report->findings)
        ++*(finding->kind.value == FINDING_DRIFT ? &summary->drift : &summary->warnings);
}

/* What concerns one table alone does not fail the crawl. */
static bool forgive(Context *context, ActiveRun *active, TableReport *report)
{
    Error *error = context->error;
    if (error->code >= ERROR_IO || !run_may_go_on(active, error))
        return false;
    findings_add(context->arena, &report->findings, FINDING_SKIPPED, NULL, "the crawl's changes were not all made: %s",
                 error->message);
    error_clear(error);
    return true;
}

/* The first finding of drift, and how many more there are. */
static const char *describe_drift(Arena *arena, const TableReport *report)
{
    const char *first = NULL;
    size_t others = 0;
    EACH (finding, report->findings)
        if (finding->kind.value == FINDING_DRIFT && first)
            others++;
        else if (finding->kind.value == FINDING_DRIFT)
            first = finding->file ? text_concat(arena, finding->file, " ", finding->message) : finding->message;
    return others ? arena_printf(arena, "%s (and %zu more)", first, others) : first;
}

bool crawl_remember_tables(Context *context, int64_t run, const Crawler *crawler, const CrawlManifest *manifest)
{
    TableCrawls crawls = {0};
    EACH (change, manifest->changes)
        if (change->table_id)
            *list_add(context->arena, &crawls) =
                (TableCrawl){change->table_id,      run,
                             crawler->name,         describe_drift(context->arena, change->report),
                             change->report->files, change->report->bytes};
    return last_crawls_record(context, crawls);
}

bool crawl_commit(Context *context, ActiveRun *active, const Crawler *crawler, CrawlManifest *manifest,
                  CrawlReport *report)
{
    report->summary = manifest->summary;
    report->findings = manifest->findings;
    report->summary->warnings = (int64_t)manifest->findings.count;
    bool ok = true;
    for (size_t i = 0; ok && i < manifest->changes.count; i++) {
        Change *change = &manifest->changes.items[i];
        if (report->dry_run) {
            change->report->partitions_added = (int64_t)change->partitions.count;
            change->report->partitions_deleted =
                crawler->change_policy->delete.value == DELETE_FROM_DATABASE ? (int64_t)change->vanished.count : 0;
        } else {
            run_set_progress(active,
                             arena_printf(context->arena, "writing table %zu of %zu", i + 1, manifest->changes.count));
            ok = commit_change(context, active, crawler, change) || forgive(context, active, change->report);
        }
        if (change->report->name) {
            count(report->summary, change->report);
            *list_add(context->arena, &report->tables) = *change->report;
        }
    }
    return ok;
}
