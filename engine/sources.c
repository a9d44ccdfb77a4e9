/* Lists the sources of a run, and compares them with its bookmarks.
 *
 * A file is new if its bookmark lacks its key, whatever its time. It has been rewritten if the bookmark has its key
 * with other contents, or if its slot has also lost a consumed file, whose rows it may well hold. */
#include "engine/sources.h"

#include "catalog/backup/schedule.h"
#include "catalog/commit/commit.h"
#include "catalog/commit/marks.h"
#include "catalog/folders/claims.h"
#include "catalog/objects/tables.h"
#include "catalog/partitions/partition_cursor.h"
#include "catalog/partitions/repair.h"
#include "catalog/runs/crawl_memory.h"
#include "catalog/runs/scheduler.h"
#include "catalog/totals/last_crawls.h"
#include "engine/target.h"
#include "storage/objects.h"

enum { PATHS_SHOWN = 100, MOST_WARNINGS = 20 };

bool table_require_format(const Table *table, bool writes, Error *error)
{
    FormatKind kind = table_format(table).kind;
    const char *does =
        writes ? "skep writes only to Parquet tables" : "jobs read only CSV, JSON, Parquet, ORC and Avro tables";
    if (table_is_view(table))
        return fail(error, ERROR_UNSUPPORTED, "%s.%s is a view, and %s", table->database, table->name, does);
    if (kind != FORMAT_PARQUET && (writes || !kind || format_is_table_format(kind))) {
        const SerDe *serde = table->descriptor ? table->descriptor->serde : NULL;
        return fail(error, ERROR_UNSUPPORTED, "the format of table %s.%s is %s, and %s", table->database, table->name,
                    kind                      ? format_name(kind)
                    : serde && serde->library ? serde->library
                                              : "not given",
                    does);
    }
    if (parameters_is_true(table->parameters, "transactional"))
        return fail(error, ERROR_UNSUPPORTED, "%s.%s is one of Hive's ACID tables", table->database, table->name);
    if (!table_location(table))
        return fail(error, ERROR_REFUSED, "table %s.%s has no location", table->database, table->name);
    bool is_bucketed = table->descriptor->bucket_columns.count ||
                       parameters_get(table->parameters, "spark.sql.sources.schema.numBuckets");
    return !writes || !is_bucketed ||
           fail(error, ERROR_UNSUPPORTED, "table %s.%s is bucketed, and skep does not write buckets", table->database,
                table->name);
}

bool table_require_no_log(Context *context, const Table *table, bool writes)
{
    static const char *const folders[] = {"_delta_log/", ".hoodie/", "_spark_metadata/"};
    static const char *const kinds[] = {"a delta table", "a hudi table", "the output of a Spark stream"};
    Storage *storage = catalog_storage(context->catalog);
    const char *location;
    if (!table_plain_location(context, table, &location))
        return false;
    const char *place = place_of(context->arena, location);
    if (table_format(table).kind != FORMAT_PARQUET || parameters_get(table->parameters, CREATED_BY_JOB) ||
        !place_require_listable(storage, place, &(Error){0}))
        return true;
    Strings logs = {0};
    bool exists[G_N_ELEMENTS(folders)] = {0};
    /* A stream only ever adds files, so they can be read without its log. */
    for (size_t i = 0; i < G_N_ELEMENTS(folders) - !writes; i++)
        *list_add(context->arena, &logs) = text_concat(context->arena, place, folders[i]);
    if (!places_exist(storage, logs, exists, context->error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
        if (exists[i])
            return fail(context->error, ERROR_UNSUPPORTED,
                        "the files in '%s' are %s, whose log says which of them count", location, kinds[i]);
    return true;
}

bool slot_require_format(const Table *table, const Slot *slot, Error *error)
{
    Descriptor *own = slot->partition ? slot->partition->descriptor : NULL;
    const SerDe *serde = table->descriptor->serde;
    if (!own || !own->serde || !own->serde->library || (serde && text_equal(own->serde->library, serde->library)))
        return true;
    FormatKind kind = table_format(&(Table){.descriptor = own}).kind;
    return kind == table_format(table).kind ||
           fail(error, ERROR_UNSUPPORTED, "the format of partition %s is %s, unlike that of its table, %s.%s",
                slot->name, kind ? format_name(kind) : own->serde->library, table->database, table->name);
}

InputFile slot_input(Arena *arena, const Slot *slot, const SlotFile *file)
{
    return (InputFile){text_concat(arena, slot->place, file->key), file->etag, file->size, slot->values};
}

bool sources_hold(Context *context, JobSources sources, Hold *hold)
{
    EACH (source, sources) {
        TableName name;
        if (!table_name_parse(context->arena, source->table, &name, context->error) ||
            !commit_catch_up(context, name.database, name.name, *hold))
            return false;
        *list_add(context->arena, &hold->reads) = hold_key(context->arena, name.database, name.name);
    }
    return hold_begin(context, hold);
}

bool sources_choose_take(Context *context, const JobRunOptions *options, SourceRequest *request)
{
    request->judge = options->judge;
    request->take = options->bookmark == BOOKMARK_DISABLE ? TAKE_ALL : TAKE_NEW;
    if (!options->from_run && !options->to_run)
        return true;
    request->take = TAKE_CONSUMED;
    if (options->bookmark != BOOKMARK_PAUSE || !options->from_run || !options->to_run)
        return fail(context->error, ERROR_INVALID_ARGUMENT, "a range of runs needs both ends, and a paused bookmark");
    return bookmark_step_of_run(context, JOB_KIND, request->job->name, options->from_run, &request->steps.after) &&
           bookmark_step_of_run(context, JOB_KIND, request->job->name, options->to_run, &request->steps.through);
}

typedef struct {
    Context *context;
    const SourceRequest *request;
    const JobSource *source;
    Bookmarks stored;
    SourceListing *listing;
    PlanSource *plan;
    SourceReport *report;
    SourceAdvance advance;
    Slots taken;   /* with the files to read */
    Arena scratch; /* for what is needed only while one slot is compared with the bookmark */
} Reading;

static void warn(const Reading *reading, const char *text)
{
    if (reading->report->warnings.count == MOST_WARNINGS)
        return;
    *list_add(reading->context->arena, &reading->report->warnings) = text;
    if (reading->request->active)
        run_log(reading->request->active, "source %s: %s", reading->source->name, text);
}

static void warn_of_skipped(const Reading *reading, SkippedList skipped)
{
    EACH (folder, skipped)
        warn(reading, text_equal(folder->path, ".") ? "the files that lie beside the partitions' folders are not read"
                                                    : text_concat(reading->context->arena, "folder '", folder->path,
                                                                  "' is not read: ", folder->reason));
}

/* Leaves in `found` what is unfit, or a crawl has withheld. A job reads those strictly, but engines would not. */
static bool register_fit(const Reading *reading, GHashTable *unfit, SurveyedPartitions *found)
{
    Context *context = reading->context;
    const Table *table = reading->listing->table;
    SurveyedPartitions fit = {0}, withheld = {0};
    EACH (folder, *found) {
        const char *place = place_of(context->arena, folder->location);
        bool is_fit = !g_hash_table_contains(unfit, place) && !folder_is_withheld(context, table->id, place);
        *list_add(context->arena, is_fit ? &fit : &withheld) = *folder;
    }
    *found = withheld;
    if (fit.count && !partitions_register(context, table, &fit))
        return false;
    reading->report->new_partitions = (int64_t)fit.count;
    return true;
}

static bool register_found(const Reading *reading, SurveyedPartitions *found)
{
    Context *context = reading->context;
    Strings places = {0};
    Parameters reasons;
    EACH (folder, *found)
        *list_add(context->arena, &places) = place_of(context->arena, folder->location);
    if (!reading->request->judge(context, reading->request->active, reading->listing->table, places, &reasons))
        return false;
    g_autoptr(GHashTable) unfit = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (reason, reasons) {
        g_hash_table_add(unfit, (char *)reason->key);
        warn(reading, text_concat(context->arena,
                                  "a folder is not made a partition, since engines would misread it: ", reason->value));
    }
    return ATOMICALLY(context, register_fit(reading, unfit, found));
}

/* Sets `found` to the folders that are to be read although they are not registered.
 * Whoever writes a managed table, or a job's, registers its partitions; a folder without one was dropped. */
static bool discover(const Reading *reading, const Filter *filter, SurveyedPartitions *found)
{
    Context *context = reading->context;
    const Table *table = reading->listing->table;
    Survey survey;
    if (table->managed || parameters_get(table->parameters, CREATED_BY_JOB) || reading->request->partitions.items)
        return true;
    if (!partitions_survey_within(context, table, table, filter, &survey))
        return false;
    warn_of_skipped(reading, survey.skipped);
    *found = survey.unregistered;
    reading->report->new_partitions = (int64_t)found->count;
    return !found->count || reading->request->dry_run || !reading->request->judge || register_found(reading, found);
}

static void keep_named(Slots *slots, Strings names)
{
    g_autoptr(GHashTable) wanted = g_hash_table_new(g_str_hash, g_str_equal);
    size_t kept = 0;
    EACH (name, names)
        g_hash_table_add(wanted, (char *)*name);
    EACH (slot, *slots)
        if (g_hash_table_contains(wanted, slot->name))
            slots->items[kept++] = *slot;
    slots->count = kept;
}

static bool find_partitions(const Reading *reading, const Filter *filter)
{
    Context *context = reading->context;
    SourceListing *listing = reading->listing;
    SurveyedPartitions found = {0};
    Partitions partitions;
    if (!discover(reading, filter, &found) ||
        !partitions_list(context, listing->table, &(PartitionQuery){.filter = filter}, &partitions))
        return false;
    EACH (partition, partitions)
        *list_add(context->arena, &listing->slots) = slot_of_partition(context->arena, listing->table, partition);
    EACH (folder, found)
        *list_add(context->arena, &listing->slots) = (Slot){.name = folder->name,
                                                            .values = folder->values,
                                                            .location = folder->location,
                                                            .place = place_of(context->arena, folder->location)};
    if (reading->request->partitions.items)
        keep_named(&listing->slots, reading->request->partitions);
    EACH (slot, listing->slots)
        if (!slot_require_format(listing->table, slot, context->error))
            return false;
    return true;
}

/* An empty file has no rows yet. If it gains some, it is new then. */
static void leave_out_empty_files(Slot *slot)
{
    size_t kept = 0;
    EACH (file, slot->files)
        if (file->size > 0)
            slot->files.items[kept++] = *file;
    slot->files.count = kept;
}

static bool list_unpartitioned(const Reading *reading)
{
    Context *context = reading->context;
    Slot *slot = list_add(context->arena, &reading->listing->slots);
    return slot_get(context, reading->listing->table, "", slot) &&
           place_require_listable(catalog_storage(context->catalog), slot->place, context->error);
}

static void leave_out_folders(Arena *arena, Slot *slot, GHashTable *keys)
{
    size_t kept = 0;
    EACH (file, slot->files) {
        bool is_inside = false;
        for (const char *slash = strchr(file->key, '/'); slash && !is_inside; slash = strchr(slash + 1, '/'))
            is_inside = g_hash_table_contains(keys, arena_strndup(arena, file->key, (size_t)(slash - file->key) + 1));
        if (!is_inside)
            slot->files.items[kept++] = *file;
    }
    slot->files.count = kept;
}

/* Subfolders are read, as Hive's own writers need. But where a crawl made a table of the files beside other tables'
 * folders, those are no part of it. */
static bool heed_inner_tables(const Reading *reading, Slot *slot)
{
    Context *context = reading->context;
    const Table *table = reading->listing->table;
    bool has_subfolders = false, was_crawled;
    EACH (file, slot->files)
        has_subfolders |= strchr(file->key, '/') != NULL;
    if (!has_subfolders)
        return true;
    Claims claims;
    if (!claims_find(context, &(ClaimQuery){.place = slot->place, .home = slot->place, .table_id = table->id},
                     &claims) ||
        !table_was_crawled(context, table->id, &was_crawled))
        return false;
    g_autoptr(GHashTable) keys = g_hash_table_new(g_str_hash, g_str_equal);
    const char *told = NULL;
    EACH (place, claims.places) {
        if (told && place_holds(told, *place))
            continue;
        const char *key = (told = *place) + strlen(slot->place);
        g_hash_table_add(keys, (char *)key);
        warn(reading, text_concat(context->arena, "folder '", key, "' is another table's, and is ",
                                  was_crawled ? "not read" : "read as part of this one too"));
    }
    if (was_crawled)
        leave_out_folders(context->arena, slot, keys);
    return true;
}

static bool require_engine(const Reading *reading)
{
    const Table *table = reading->listing->table;
    FormatKind kind = table_format(table).kind;
    return (kind != FORMAT_ORC && kind != FORMAT_AVRO) || job_is_on_spark(reading->request->job) ||
           fail(reading->context->error, ERROR_UNSUPPORTED,
                "the format of table %s.%s is %s, which only a job with `engine: spark` reads", table->database,
                table->name, format_name(kind));
}

static bool list_source(const Reading *reading)
{
    Context *context = reading->context;
    SourceListing *listing = reading->listing;
    TableName name;
    const Filter *filter;
    if (!table_name_parse(context->arena, reading->source->table, &name, context->error) ||
        !table_get(context, name.database, name.name, &listing->table) ||
        !READING(context, commit_require_published(context, listing->table, NULL)) ||
        !table_require_format(listing->table, false, context->error) || !require_engine(reading) ||
        !table_require_no_log(context, listing->table, false) || !table_require_readable(context, listing->table) ||
        !filter_parse_with(context->arena, reading->source->where, FILTER_SQL, listing->table->partition_keys,
                           &reading->request->arguments, &filter, context->error) ||
        !(listing->table->partition_keys.count ? find_partitions(reading, filter) : list_unpartitioned(reading)) ||
        (!reading->request->lists_no_files && !slots_list(context, listing->slots)))
        return false;
    EACH (slot, listing->slots) {
        leave_out_empty_files(slot);
        if (!listing->table->partition_keys.count && !heed_inner_tables(reading, slot))
            return false;
    }
    return true;
}

static bool describe_bookmark(const Reading *reading, Bookmark *bookmark)
{
    Context *context = reading->context;
    const Table *table = reading->listing->table;
    const char *location, *keys = "";
    if (!table) {
        *bookmark =
            (Bookmark){.source = reading->source->name, .table_name = reading->report->table, .partition_keys = keys};
        return true;
    }
    if (!table_plain_location(context, table, &location))
        return false;
    EACH (key, table->partition_keys)
        keys = text_concat(context->arena, keys, key->name, "/");
    *bookmark = (Bookmark){.source = reading->source->name,
                           .table_id = table->id,
                           .table_name = reading->report->table,
                           .table_place = place_of(context->arena, location),
                           .partition_keys = keys};
    return true;
}

/* A table that was renamed has its id, and one that was dropped and defined again has its name and its folder. */
static bool is_same_table(const Bookmark *a, const Bookmark *b)
{
    return text_equal(a->partition_keys, b->partition_keys) &&
           (a->table_id == b->table_id ||
            (text_equal(a->table_name, b->table_name) && text_equal(a->table_place, b->table_place)));
}

static bool is_orphan(const Job *job, const Bookmark *bookmark)
{
    EACH (source, job->sources)
        if (text_equal_nocase(source->name, bookmark->source))
            return false;
    return true;
}

static bool find_bookmark(Reading *reading)
{
    Error *error = reading->context->error;
    Bookmark *wanted = &reading->advance.bookmark, *orphan = NULL, *heir = NULL;
    size_t orphans = 0;
    if (!describe_bookmark(reading, wanted))
        return false;
    EACH (stored, reading->stored) {
        if (text_equal_nocase(stored->source, wanted->source)) {
            wanted->id = stored->id;
            return is_same_table(stored, wanted) ||
                   fail(error, ERROR_REFUSED,
                        "its bookmark is of table %s, but it now has another table, folder or partition keys: reset "
                        "the bookmark to read all of %s",
                        stored->table_name, wanted->table_name);
        }
        if (!reading->request->is_one_of_several && is_orphan(reading->request->job, stored)) {
            orphan = stored;
            orphans += is_same_table(stored, wanted);
            heir = is_same_table(stored, wanted) ? stored : heir;
        }
    }
    if (heir && orphans == 1) {
        if (reading->request->active)
            run_log(reading->request->active, "source %s takes over the bookmark of %s, which read the same table",
                    wanted->source, heir->source);
        wanted->id = heir->id;
        heir->source = wanted->source;
        return true;
    }
    return !orphan || reading->request->take == TAKE_NOTHING ||
           fail(
               error, ERROR_REFUSED,
               "it has no bookmark, but source '%s', which the job no longer has, had one: give it that name, or reset "
               "that bookmark to read all of %s",
               orphan->source, wanted->table_name);
}

static void take(Reading *reading, const Slot *slot, SlotFiles files)
{
    SourceReport *report = reading->report;
    report->partitions += files.count > 0 && *slot->name;
    report->files += (int64_t)files.count;
    report->bytes += slot_files_bytes(files);
    Slot *taken = list_add(reading->context->arena, &reading->taken);
    *taken = *slot;
    taken->files = files;
}

/* All at once, since there may be millions, and a list that grows takes twice its size. */
static void plan_taken(const Reading *reading)
{
    Arena *arena = reading->context->arena;
    InputFiles *inputs = &reading->plan->files;
    inputs->items = arena_array(arena, InputFile, (size_t)reading->report->files);
    EACH (slot, reading->taken)
        EACH (file, slot->files)
            inputs->items[inputs->count++] = slot_input(arena, slot, file);
    for (size_t i = 0; reading->request->dry_run && i < MIN(inputs->count, PATHS_SHOWN); i++)
        *list_add(arena, &reading->report->paths) = inputs->items[i].path;
}

/* Makes a list of some of the slot's files outlast the scratch arena. */
static SlotFiles lasting(const Reading *reading, const Slot *slot, SlotFiles some)
{
    return some.count == slot->files.count ? slot->files : slot_files_copy(reading->context->arena, some);
}

static bool refuse_rewritten(const Reading *reading, const Slot *slot, const SlotFile *old, const SlotFile *now)
{
    Arena *arena = reading->context->arena;
    return fail(reading->context->error, ERROR_REFUSED,
                "'%s%s' was consumed, and has been rewritten since%s. Its rows could arrive twice: set on_rewrite to "
                "reread or ignore, or reset the bookmark",
                slot->place, old->key,
                old == now ? "" : text_concat(arena, ": it has gone, and '", now->key, "' is new"));
}

static bool take_new(Reading *reading, const Slot *slot, SlotFiles consumed)
{
    Arena *arena = reading->context->arena, *scratch = &reading->scratch;
    SlotAdvance advance = {.slot = slot->name};
    SlotFiles lost = {0}, gained = {0}, changed = {0};
    EACH (file, consumed)
        if (!slot_files_find(slot->files, file->key))
            *list_add(scratch, &lost) = *file;
    EACH (file, slot->files) {
        const SlotFile *known = slot_files_find(consumed, file->key);
        if (known && slot_file_matches(known, file))
            continue;
        *list_add(scratch, known ? &changed : &gained) = *file;
        *list_add(scratch, &advance.consumed) = *file;
    }
    if (!advance.consumed.count)
        return true;
    bool catches_up = reading->request->take == TAKE_NOTHING, was_replaced = lost.count && gained.count;
    RewrittenPolicy policy = reading->source->on_rewrite.set ? reading->source->on_rewrite.value : REWRITTEN_FAIL;
    if (!catches_up && policy == REWRITTEN_FAIL && (changed.count || was_replaced))
        return changed.count ? refuse_rewritten(reading, slot, changed.items, changed.items)
                             : refuse_rewritten(reading, slot, lost.items, gained.items);
    advance.consumed = lasting(reading, slot, advance.consumed);
    if (was_replaced)
        advance.ended = *(SlotFiles *)shape_copy(arena, &slot_files_shape, &lost);
    EACH (file, changed)
        *list_add(arena, &advance.ended) = *file;
    *list_add(arena, &reading->advance.slots) = advance;
    if (catches_up)
        return true;
    if (advance.ended.count)
        run_log(reading->request->active, "source %s: %zu rewritten files in '%s' are %s", reading->source->name,
                changed.count + (was_replaced ? gained.count : 0), slot->location,
                policy == REWRITTEN_IGNORE ? "ignored" : "read again");
    take(reading, slot,
         policy != REWRITTEN_IGNORE ? advance.consumed
         : was_replaced             ? (SlotFiles){0}
                                    : lasting(reading, slot, gained));
    return true;
}

static bool take_consumed(Reading *reading, const Slot *slot, SlotFiles consumed)
{
    const SlotFile *missing = slot_files_missing(consumed, slot->files);
    if (missing)
        return fail(reading->context->error, ERROR_REFUSED, "'%s%s', which those runs read, has changed or gone since",
                    slot->place, missing->key);
    EACH (file, consumed)
        *file = *slot_files_find(slot->files, file->key);
    take(reading, slot, lasting(reading, slot, consumed));
    return true;
}

static bool take_by_bookmark(Reading *reading)
{
    bool replays = reading->request->take == TAKE_CONSUMED;
    if (!find_bookmark(reading))
        return false;
    Context brief = *reading->context;
    brief.arena = &reading->scratch;
    EACH (slot, reading->listing->slots) {
        SlotFiles consumed;
        arena_reset(&reading->scratch);
        if (!bookmark_files(&brief, reading->advance.bookmark.id, slot->name,
                            replays ? reading->request->steps : ALL_STEPS, &consumed) ||
            !(replays ? take_consumed(reading, slot, consumed) : take_new(reading, slot, consumed)))
            return false;
    }
    return true;
}

/* Any S3 folder can be made a table, and Spark would read a backup as text, secrets and all. */
static bool require_no_backup(Slots slots, Error *error)
{
    EACH (slot, slots)
        EACH (file, slot->files)
            if (is_scheduled_backup(file->key))
                return fail(error, ERROR_REFUSED, "'%s%s' is a backup of a catalog, which no job may read", slot->place,
                            file->key);
    return true;
}

static bool read_source(Reading *reading, bool has_bookmark)
{
    if (reading->request->folders)
        reading->listing->slots = *reading->request->folders;
    else if (!list_source(reading))
        return false;
    if (!require_no_backup(reading->listing->slots, reading->context->error))
        return false;
    *reading->plan = (PlanSource){reading->source->name, reading->listing->table, .resolve = reading->source->resolve};
    if (has_bookmark)
        return READING(reading->context, take_by_bookmark(reading));
    EACH (slot, reading->listing->slots)
        take(reading, slot, slot->files);
    return true;
}

bool sources_select(Context *context, const SourceRequest *request, Selection *selection)
{
    Arena *arena = context->arena;
    const Job *job = request->take == TAKE_ALL ? NULL : request->job;
    Bookmarks stored = {0};
    size_t bookmarks = 0, files = 0, new_files = 0, moves = 0;
    *selection = (Selection){.step.job = job ? job->name : NULL};
    if (job && !bookmarks_list(context, job->name, &stored))
        return false;
    EACH (source, request->sources) {
        Reading reading = {context,
                           request,
                           source,
                           stored,
                           list_add(arena, &selection->listings),
                           list_add(arena, &selection->plans),
                           .report = list_add(arena, &selection->reports)};
        *reading.report = (SourceReport){.name = source->name,
                                         .table = request->folders ? source->table : text_lower(arena, source->table)};
        bool has_bookmark = job && job_source_has_bookmark(job, source);
        bool ok = read_source(&reading, has_bookmark);
        arena_release(&reading.scratch);
        if (!ok) {
            error_prefix(context->error, "source %s: ", source->name);
            return false;
        }
        plan_taken(&reading);
        bookmarks += has_bookmark;
        files += reading.plan->files.count;
        new_files += has_bookmark ? reading.plan->files.count : 0;
        moves += reading.advance.slots.count;
        if (has_bookmark)
            *list_add(arena, &selection->step.sources) = reading.advance;
    }
    selection->step.sources.count = moves ? selection->step.sources.count : 0;
    selection->is_empty = (bookmarks ? new_files : files) == 0;
    return true;
}

static bool check_unchanged(Context *context, Arena *scratch, const InputFile *file)
{
    ObjectInfo now = {0};
    arena_reset(scratch);
    return (object_stat(catalog_storage(context->catalog), scratch, file->path, &now, context->error) ||
            error_forgive_missing(context->error)) &&
           (text_equal(now.etag, file->etag) ||
            fail(context->error, ERROR_CONFLICT, "'%s' changed while it was being read", file->path));
}

bool sources_check_unchanged(Context *context, const Selection *selection)
{
    Arena scratch = {0};
    bool ok = true;
    EACH (plan, selection->plans)
        EACH (file, plan->files)
            ok = ok && (!place_is_local(file->path) || check_unchanged(context, &scratch, file));
    arena_release(&scratch);
    return ok;
}
