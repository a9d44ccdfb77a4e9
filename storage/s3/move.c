/* Moves a folder on S3, which has no rename. Until `finish`, the source is only read, and an object is deleted only
 * when its twin, the object of the same key in the other folder, is known to exist. So a crash at any point loses
 * nothing. */
#include "base/log.h"
#include "storage/s3/s3.h"

typedef LIST(ObjectCopy) Copies;

static void add_copy(Storage *storage, Arena *arena, Copies *copies, const ObjectInfo *object, const char *to)
{
    /* One request copies whichever version is the latest, but parts must all be of the same. */
    bool in_parts = object->size > storage->s3->max_single_copy;
    *list_add(arena, copies) = (ObjectCopy){.from = object->path,
                                            .to = text_concat(arena, to, object->key),
                                            .if_match = in_parts ? object->etag : NULL,
                                            .size = object->size};
}

bool s3_move_begin(Storage *storage, const char *from, const char *to, Error *error)
{
    S3Batch batch = s3_begin(storage, error);
    S3Pager pager = {.batch = &batch, .query.prefix = from};
    bool empty = true;
    while (s3_pager_next(&pager)) {
        Copies copies = {0};
        EACH (object, pager.page.objects)
            add_copy(storage, &pager.arena, &copies, object, to);
        empty &= copies.count == 0;
        batch.stopped = !s3_copy_existing(storage, copies.items, copies.count, error);
    }
    s3_pager_release(&pager);
    return s3_end(&batch) && (!empty || s3_make_folders(storage, &(WantedFolder){.place = to}, 1, error));
}

/* Finds twins, for keys that are asked for in order, by walking along the other folder's listing. */
typedef struct {
    S3Pager pager;
    size_t at;
} Twins;

static const ObjectInfo *twin_of(Twins *twins, const ObjectInfo *object)
{
    for (;; twins->at++) {
        while (twins->at >= twins->pager.page.objects.count) {
            if (!s3_pager_next(&twins->pager))
                return NULL;
            twins->at = 0;
        }
        const ObjectInfo *candidate = &twins->pager.page.objects.items[twins->at];
        int order = strcmp(candidate->key, object->key);
        if (order >= 0)
            return order == 0 ? candidate : NULL;
    }
}

typedef enum { FATE_KEEP, FATE_DELETE, FATE_CARRY_OVER } Fate;
typedef Fate Judge(const ObjectInfo *object, const ObjectInfo *twin);

/* Empties `place`, as far as `judge` allows. An object is deleted only as it was listed, so one that arrives or is
 * overwritten meanwhile stays. */
static bool sweep_once(Storage *storage, const char *place, const char *other, Judge *judge, Error *error)
{
    S3Batch batch = s3_begin(storage, error);
    S3Pager pager = {.batch = &batch, .query.prefix = place};
    Twins twins = {.pager = {.batch = &batch, .query.prefix = other}};
    size_t kept = 0;
    while (s3_pager_next(&pager)) {
        Copies copies = {0};
        Strings doomed = {0}, etags = {0};
        EACH (object, pager.page.objects) {
            Fate fate = judge(object, twin_of(&twins, object));
            if (fate == FATE_CARRY_OVER)
                add_copy(storage, &pager.arena, &copies, object, other);
            kept += fate == FATE_KEEP;
            if (fate == FATE_KEEP)
                continue;
            *list_add(&pager.arena, &doomed) = object->path;
            *list_add(&pager.arena, &etags) = *object->etag ? object->etag : NULL;
        }
        batch.stopped = batch.stopped || !s3_copy_existing(storage, copies.items, copies.count, error);
        s3_submit_deletes_if(&batch, doomed.items, etags.items, doomed.count);
    }
    s3_pager_release(&pager);
    s3_pager_release(&twins.pager);
    if (!s3_end(&batch))
        return false;
    if (kept)
        log_warning("left %zu objects in '%s', since '%s' has no copy of them", kept, place, other);
    return true;
}

static bool sweep(Storage *storage, const char *place, const char *other, Judge *judge, Error *error)
{
    enum { MOST_SWEEPS = 5 };
    for (int sweeps = 1; !sweep_once(storage, place, other, judge, error); sweeps++) {
        if (error->code != ERROR_CONFLICT || sweeps == MOST_SWEEPS)
            return false;
        error_clear(error);
    }
    return true;
}

static Fate judge_source(const ObjectInfo *source, const ObjectInfo *copy)
{
    if (!copy)
        return FATE_CARRY_OVER;
    if (source->size == copy->size && *source->etag && text_equal(source->etag, copy->etag))
        return FATE_DELETE;
    /* Parts and KMS give a true copy another ETag, so the times decide. They may be whole seconds. */
    if (source->mtime_ns >= copy->mtime_ns)
        return FATE_CARRY_OVER;
    return source->size == copy->size ? FATE_DELETE : FATE_KEEP;
}

bool s3_move_finish(Storage *storage, const char *from, const char *to, Error *error)
{
    return sweep(storage, from, to, judge_source, error);
}

/* An object without a twin may be one that the table has deleted since, or another table's. */
static Fate judge_leftover(const ObjectInfo *source, const ObjectInfo *copy)
{
    return (source->size == 0 && s3_is_marker(source)) || judge_source(source, copy) == FATE_DELETE ? FATE_DELETE
                                                                                                    : FATE_KEEP;
}

bool s3_move_finish_late(Storage *storage, const char *from, const char *to, Error *error)
{
    return sweep(storage, from, to, judge_leftover, error);
}

static Fate judge_copy(const ObjectInfo *copy, const ObjectInfo *source)
{
    return source || (copy->size == 0 && s3_is_marker(copy)) ? FATE_DELETE : FATE_KEEP;
}

bool s3_move_undo(Storage *storage, const char *from, const char *to, Error *error)
{
    return sweep(storage, to, from, judge_copy, error);
}
