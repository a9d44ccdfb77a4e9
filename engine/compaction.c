/* Merges a table's small files into large ones, a batch of slots to each commit.
 *
 * Only files that the same bookmarks have consumed are merged, and the result takes their place there. A slot is
 * repointed whole, so the files that are not merged are copied to its hidden folder as they are. */
#include "catalog/objects/tables.h"
#include "catalog/partitions/partition_cursor.h"
#include "catalog/runs/scheduler.h"
#include "engine/delivery.h"
#include "engine/sources.h"

#include <inttypes.h>

enum { BATCH_SLOTS = 200 };
/* A batch ends with the slot that takes it past this, which bounds the scratch space and how long others wait. */
#define BATCH_BYTES ((int64_t)2 << 30)

typedef struct {
    Worker *worker;
    const Compaction *compaction;
    TableName name;
    int64_t file_size;
    Strings slots; /* those that are left */
} Work;

typedef struct {
    const Work *work;
    Delivery *delivery;
    Plan plan; /* with a rewrite for each succession, in order */
    size_t slots_seen;
    int64_t files, bytes;
} Batch;

/* Merging files that are near the size already would gain little, and would never end. */
static bool is_small(const Work *work, const SlotFile *file)
{
    return file->size > 0 && file->size < work->file_size / 4 * 3;
}

static bool choose_merges(const Batch *batch, const Slot *slot, Successions *merges)
{
    Context *context = batch->delivery->context;
    Strings consumers, kinds = {0};
    if (!bookmarks_consumers(context, batch->delivery->commit.table, slot, &consumers))
        return false;
    EACH (kind, consumers)
        if (*kind && !strings_contain(kinds, *kind))
            *list_add(context->arena, &kinds) = *kind;
    EACH (kind, kinds) {
        SlotFiles parts = {0};
        for (size_t i = 0; i < slot->files.count; i++)
            if (text_equal(consumers.items[i], *kind) && is_small(batch->work, &slot->files.items[i]))
                *list_add(context->arena, &parts) = slot->files.items[i];
        if ((int64_t)parts.count > 1 + slot_files_bytes(parts) / batch->work->file_size)
            list_add(context->arena, merges)->parts = parts;
    }
    return true;
}

static bool add_slot(Batch *batch, const Slot *slot)
{
    Context *context = batch->delivery->context;
    SlotChange change = {.slot = *slot, .replaces = true, .keeps_rows = true};
    if (!choose_merges(batch, slot, &change.successions))
        return false;
    if (!change.successions.count)
        return true;
    EACH (merge, change.successions) {
        Rewrite *rewrite = list_add(context->arena, &batch->plan.rewrites);
        EACH (part, merge->parts)
            *list_add(context->arena, &rewrite->files) = slot_input(context->arena, slot, part);
        batch->files += (int64_t)merge->parts.count;
        batch->bytes += slot_files_bytes(merge->parts);
    }
    *list_add(context->arena, &batch->delivery->commit.changes) = change;
    return slot_require_format(batch->delivery->commit.table, slot, context->error);
}

static bool choose_batch(Batch *batch)
{
    Context *context = batch->delivery->context;
    const Work *work = batch->work;
    Table **table = &batch->delivery->commit.table;
    Slots slots = {0};
    if (!table_get(context, work->name.database, work->name.name, table) ||
        !table_require_format(*table, true, context->error))
        return false;
    for (size_t i = 0; i < MIN(work->slots.count, BATCH_SLOTS); i++)
        if (!slot_get(context, *table, work->slots.items[i], list_add(context->arena, &slots)))
            return false;
    if (!slots_list(context, slots))
        return false;
    for (; batch->slots_seen < slots.count && batch->bytes < BATCH_BYTES; batch->slots_seen++) {
        const Slot *slot = &slots.items[batch->slots_seen];
        if ((slot->partition || !*slot->name) && !add_slot(batch, slot))
            return false;
    }
    return true;
}

static bool add_results(const Batch *batch, const Manifest *manifest, RunReport *written)
{
    Context *context = batch->delivery->context;
    typedef struct {
        SlotChange *change;
        Succession *merge;
    } Owner;
    LIST(Owner) owners = {0};
    EACH (change, batch->delivery->commit.changes)
        EACH (merge, change->successions)
            *list_add(context->arena, &owners) = (Owner){change, merge};
    EACH (file, manifest->output->files) {
        if ((size_t)file->rewrite >= owners.count)
            continue;
        Owner owner = owners.items[file->rewrite];
        *list_add(context->arena, &owner.merge->results) = delivery_add(batch->delivery, owner.change, file, written);
        written->rows_out += file->rows;
    }
    return written->rows_out == manifest->rows_in ||
           fail(context->error, ERROR_INTERNAL,
                "%" PRId64 " rows went in but %" PRId64 " came out, so nothing was changed", manifest->rows_in,
                written->rows_out);
}

static bool is_merged(const SlotChange *change, const SlotFile *file)
{
    EACH (merge, change->successions)
        if (slot_files_find(merge->parts, file->key))
            return true;
    return false;
}

/* `now` may have files that arrived while the others were merged. They are kept too. */
static bool keep_others(const Batch *batch, SlotChange *change, const Slot *now)
{
    Context *context = batch->delivery->context;
    Arena *arena = context->arena;
    const char *hidden = staging_slot_place(arena, &batch->delivery->commit.staging, now->name);
    SlotFiles kept = {0};
    LIST(ObjectCopy) copies = {0};
    EACH (merge, change->successions)
        if (!slot_require_unchanged(context, now, merge->parts, false))
            return false;
    change->slot = *now;
    EACH (file, now->files)
        if (!is_merged(change, file)) {
            *list_add(arena, &kept) = *file;
            *list_add(arena, &copies) = slot_file_copy(arena, file, now->place, hidden, file->key);
        }
    if (!kept.count)
        return true;
    change->rows = (MaybeInt){0};
    return objects_copy(catalog_storage(context->catalog), copies.items, copies.count, context->error) &&
           folder_list_files(context, hidden, &change->staged) &&
           successions_of_copies(context, kept, NULL, change->staged, &change->successions);
}

static bool merge_and_commit(Batch *batch, RunReport *written)
{
    Delivery *delivery = batch->delivery;
    Context *context = delivery->context;
    Worker *worker = batch->work->worker;
    Manifest manifest;
    Slots now;
    batch->plan.target = arena_new(context->arena, PlanTarget);
    *batch->plan.target = (PlanTarget){
        .table = delivery->commit.table, .file_size = batch->work->file_size, .max_partitions = BATCH_SLOTS};
    if (!delivery_open(delivery) || !worker_compute(worker, &batch->plan, &manifest))
        return false;
    worker_phase(worker, "staging");
    if (!add_results(batch, &manifest, written) || !delivery_upload(delivery, worker->active) ||
        !delivery_list(delivery, &now))
        return false;
    for (size_t i = 0; i < now.count; i++)
        if (!keep_others(batch, &delivery->commit.changes.items[i], &now.items[i]))
            return false;
    worker_phase(worker, "committing");
    return commit_tables(context, &delivery->commit, 1, NULL);
}

static void report_batch(const Batch *batch, const RunReport *written)
{
    Worker *worker = batch->work->worker;
    RunReport *report = worker->report;
    EACH (change, batch->delivery->commit.changes)
        if (*change->slot.name)
            *list_add(worker->context->arena, &report->partitions) =
                arena_strdup(worker->context->arena, change->slot.name);
    report->sources.items->partitions = (int64_t)report->partitions.count;
    report->sources.items->files += batch->files;
    report->bytes_in = report->sources.items->bytes += batch->bytes;
    report->rows_in.value = report->rows_out += written->rows_out;
    report->files_out += written->files_out;
    report->bytes_out += written->bytes_out;
    report->empty &= batch->files == 0;
    report->committed |= batch->files > 0 && !batch->work->compaction->dry_run;
}

static bool compact_batch(Work *work, Context *context)
{
    const char *key = hold_key(context->arena, work->name.database, work->name.name);
    bool changes = !work->compaction->dry_run;
    g_auto(Hold) hold = {.may_wait = worker_may_wait, .data = work->worker->active};
    *(changes ? &hold.writes : &hold.reads) = (Strings){.items = &key, .count = 1};
    g_auto(Delivery) delivery = {.context = context};
    Batch batch = {work, &delivery, .plan = {.kind = PLAN_REWRITE, .limits = work->compaction->limits}};
    RunReport written = {0};
    worker_phase(work->worker, "waiting");
    if (!run_may_go_on(work->worker->active, context->error) || !hold_begin(context, &hold) ||
        (changes && (!hold_write(context, &hold) || !commit_publish(context, work->name.database, work->name.name))))
        return false;
    worker_phase(work->worker, "listing");
    if (!choose_batch(&batch) || (changes && batch.files && !merge_and_commit(&batch, &written)))
        return false;
    report_batch(&batch, &written);
    work->slots.items += batch.slots_seen;
    work->slots.count -= batch.slots_seen;
    return true;
}

static bool find_slots(Context *context, Work *work)
{
    Table *table;
    PartitionQuery query = {0};
    if (!table_name_parse(context->arena, work->compaction->table, &work->name, context->error) ||
        !table_get(context, work->name.database, work->name.name, &table) ||
        !table_require_format(table, true, context->error) || !table_require_no_log(context, table, true) ||
        !filter_parse(context->arena, work->compaction->where, FILTER_SQL, table->partition_keys, &query.filter,
                      context->error))
        return false;
    if (table->partition_keys.count)
        return partitions_names(context, table, &query, &work->slots);
    *list_add(context->arena, &work->slots) = "";
    return true;
}

bool compaction_run(Context *context, ActiveRun *active, const Compaction *compaction, RunReport *report)
{
    g_auto(Worker) worker = {.context = context, .active = active, .report = report};
    Work work = {&worker, compaction,
                 .file_size = compaction->file_size > 0 ? compaction->file_size : DEFAULT_FILE_SIZE};
    *report = (RunReport){.target = text_lower(context->arena, compaction->table), .rows_in = SOME(0), .empty = true};
    *list_add(context->arena, &report->sources) = (SourceReport){.name = report->target, .table = report->target};
    if (!find_slots(context, &work))
        return false;
    for (int redos = 0; work.slots.count;) {
        Arena arena = {0};
        Context each = *context;
        each.arena = &arena;
        bool ok = compact_batch(&work, &each);
        worker_close(&worker);
        arena_release(&arena);
        redos = ok ? 0 : redos + 1;
        if (ok)
            continue;
        if (context->error->code != ERROR_CONFLICT || redos > MOST_REDOS)
            return false;
        run_log(active, "starting over: %s", context->error->message);
        error_clear(context->error);
    }
    return true;
}
