/* Names and uploads a run's files. */
#include "engine/delivery.h"

#include "base/files.h"
#include "catalog/commit/marks.h"
#include "catalog/runs/scheduler.h"

/* Between these, a run can be stopped. */
enum { UPLOAD_STEP_FILES = 64 };

bool delivery_open(Delivery *delivery)
{
    TableCommit *commit = &delivery->commit;
    return commit_check(delivery->context, commit) &&
           (!commit->changes.count || staging_open(delivery->context, commit->table, &commit->staging));
}

SlotFile delivery_add(Delivery *delivery, SlotChange *change, const OutputFile *file, RunReport *report)
{
    Arena *arena = delivery->context->arena;
    const Staging *staging = &delivery->commit.staging;
    size_t number = delivery->puts.count + delivery->copies.count;
    SlotFile staged = {.key = arena_printf(arena, "%s%s%05zu.snappy.parquet", staging->file_prefix,
                                           change->replaces ? REWRITTEN_TAG : "", number),
                       .size = file->size};
    const char *path = text_concat(arena, staging_slot_place(arena, staging, change->slot.name), staged.key);
    if (file->is_in_store)
        *list_add(arena, &delivery->copies) = (ObjectCopy){file->file, path, .size = file->size, .is_immutable = true};
    else
        *list_add(arena, &delivery->puts) = (ObjectPut){.path = path, .file = file->file};
    *list_add(arena, &change->staged) = staged;
    change->rows = (MaybeInt)SOME(change->rows.value + file->rows);
    if (report) {
        report->files_out++;
        report->bytes_out += file->size;
    }
    return staged;
}

static bool copy_within_store(const Delivery *delivery, ActiveRun *active)
{
    Context *context = delivery->context;
    /* A local copy is a link, and Hadoop syncs nothing that it writes. */
    EACH (copy, delivery->copies)
        if (place_is_local(copy->from) && !path_sync(copy->from, context->error))
            return false;
    for (size_t done = 0; done < delivery->copies.count; done += UPLOAD_STEP_FILES)
        if (!run_may_go_on(active, context->error) ||
            !objects_copy(catalog_storage(context->catalog), delivery->copies.items + done,
                          MIN(delivery->copies.count - done, UPLOAD_STEP_FILES), context->error))
            return false;
    return true;
}

bool delivery_upload(Delivery *delivery, ActiveRun *active)
{
    Context *context = delivery->context;
    for (size_t done = 0; done < delivery->puts.count; done += UPLOAD_STEP_FILES)
        if (!run_may_go_on(active, context->error) ||
            !objects_put(catalog_storage(context->catalog), delivery->puts.items + done,
                         MIN(delivery->puts.count - done, UPLOAD_STEP_FILES), context->error))
            return false;
    return copy_within_store(delivery, active) && run_may_go_on(active, context->error);
}

void delivery_close(Delivery *delivery)
{
    staging_close(delivery->context, &delivery->commit.staging);
}

bool delivery_list(const Delivery *delivery, Slots *slots)
{
    *slots = (Slots){0};
    EACH (change, delivery->commit.changes)
        *list_add(delivery->context->arena, slots) = change->slot;
    return slots_list(delivery->context, *slots);
}

bool slot_require_unchanged(Context *context, const Slot *slot, SlotFiles read, bool exactly)
{
    const SlotFile *file = slot_files_missing(read, slot->files);
    if (!file && exactly)
        file = slot_files_missing(slot->files, read);
    return !file || fail(context->error, ERROR_CONFLICT, "another writer has added, changed or deleted '%s%s'",
                         slot->place, file->key);
}
