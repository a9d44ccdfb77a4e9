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
        batch.stopped = !s3_copy_for_move(storage, copies.items, copies.count, error);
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

typedef struct {
    const ObjectInfo *object;
    ObjectInfo *twin;   /* NULL if there is none */
    const char *origin; /* the ETag of what the twin was copied from, if their ETags differ and it says */
} Pair;
typedef LIST(Pair) Pairs;

typedef enum { FATE_KEEP, FATE_DELETE, FATE_CARRY_OVER } Fate;
typedef Fate Judge(const Pair *pair);

typedef struct {
    Storage *storage;
    const char *other;
    Judge *judge;
    S3Batch batch;
    S3Pager pager;
    Twins twins;
    Pairs pairs; /* of the page */
    size_t kept;
    bool met_change;
} Sweep;

static bool are_equal(const ObjectInfo *a, const ObjectInfo *b)
{
    return a->size == b->size && *a->etag && text_equal(a->etag, b->etag);
}

static bool take_origin(S3Batch *batch, S3Request *request)
{
    Sweep *sweep = request->context;
    Pair *pair = &sweep->pairs.items[request->index];
    if (request->failure.code)
        return request->failure.code == ERROR_NOT_FOUND || s3_pass_failure(batch, request);
    pair->origin = arena_strdup(&sweep->pager.arena, s3_origin_etag(request, pair->object->path));
    return true;
}

static bool pair_up(Sweep *sweep)
{
    Arena *arena = &sweep->pager.arena;
    sweep->pairs = (Pairs){0};
    EACH (object, sweep->pager.page.objects) {
        const ObjectInfo *twin = twin_of(&sweep->twins, object);
        Pair *pair = list_add(arena, &sweep->pairs);
        *pair = (Pair){object, twin ? arena_clone(arena, twin) : NULL, NULL};
        if (!twin)
            continue;
        pair->twin->key = object->key;
        pair->twin->path = arena_strdup(arena, twin->path);
        pair->twin->etag = arena_strdup(arena, twin->etag);
    }
    for (size_t i = 0; i < sweep->pairs.count && s3_wait_for_room(&sweep->batch); i++) {
        const Pair *pair = &sweep->pairs.items[i];
        if (!pair->twin || are_equal(pair->object, pair->twin))
            continue;
        S3Request *head = s3_request("HEAD", pair->twin->path, "read");
        head->tolerant = true;
        head->done = take_origin;
        head->context = sweep;
        head->index = i;
        s3_submit(&sweep->batch, head);
    }
    return s3_wait_for_all(&sweep->batch);
}

/* Not every store heeds a deletion's ETag, so the page, which starts at `token`, is listed again just before. */
static void delete_unchanged(Sweep *sweep, Pairs doomed, const char *token)
{
    Arena *arena = &sweep->pager.arena;
    Twins present = {.pager = {.batch = &sweep->batch, .query.prefix = sweep->pager.query.prefix, .page.next = token}};
    Strings paths = {0}, etags = {0};
    EACH (pair, doomed) {
        const ObjectInfo *object = pair->object, *now = twin_of(&present, object);
        if (now && text_equal(now->etag, object->etag) && now->mtime_ns == object->mtime_ns) {
            *list_add(arena, &paths) = object->path;
            *list_add(arena, &etags) = *object->etag ? object->etag : NULL;
        } else if (now) {
            sweep->met_change = true;
        }
    }
    s3_pager_release(&present.pager);
    s3_submit_deletes_if(&sweep->batch, paths.items, etags.items, paths.count);
    s3_wait_for_all(&sweep->batch);
}

static void sweep_page(Sweep *sweep, const char *token)
{
    Arena *arena = &sweep->pager.arena;
    Copies copies = {0};
    Pairs doomed = {0};
    EACH (pair, sweep->pairs) {
        Fate fate = sweep->judge(pair);
        if (fate == FATE_CARRY_OVER)
            add_copy(sweep->storage, arena, &copies, pair->object, sweep->other);
        if (fate == FATE_KEEP)
            sweep->kept++;
        else
            *list_add(arena, &doomed) = *pair;
    }
    if (s3_copy_for_move(sweep->storage, copies.items, copies.count, sweep->batch.error))
        delete_unchanged(sweep, doomed, token);
    else
        sweep->batch.stopped = true;
}

/* Empties `place`, as far as `judge` allows. An object is deleted only as it was listed, so one that arrives or is
 * overwritten meanwhile stays, and the latter is ERROR_CONFLICT. */
static bool sweep_once(Storage *storage, const char *place, const char *other, Judge *judge, Error *error)
{
    Sweep sweep = {.storage = storage, .other = other, .judge = judge, .batch = s3_begin(storage, error)};
    sweep.pager = (S3Pager){.batch = &sweep.batch, .query.prefix = place};
    sweep.twins.pager = (S3Pager){.batch = &sweep.batch, .query.prefix = other};
    g_autofree char *token = NULL;
    while (s3_pager_next(&sweep.pager) && pair_up(&sweep)) {
        sweep_page(&sweep, token);
        g_free(token);
        token = g_strdup(sweep.pager.page.next);
    }
    bool ok = s3_end(&sweep.batch);
    s3_pager_release(&sweep.pager);
    s3_pager_release(&sweep.twins.pager);
    if (!ok || sweep.met_change)
        return fail(error, ERROR_CONFLICT, "objects in '%s' keep being overwritten", place);
    if (sweep.kept)
        log_warning("left %zu objects in '%s', since '%s' has no copy of them", sweep.kept, place, other);
    return true;
}

static bool sweep_all(Storage *storage, const char *place, const char *other, Judge *judge, Error *error)
{
    enum { MOST_SWEEPS = 5 };
    for (int sweeps = 1; !sweep_once(storage, place, other, judge, error); sweeps++) {
        if (error->code != ERROR_CONFLICT || sweeps == MOST_SWEEPS)
            return false;
        error_clear(error);
    }
    return true;
}

static Fate judge_source(const Pair *pair)
{
    const ObjectInfo *source = pair->object, *copy = pair->twin;
    if (!copy)
        return FATE_CARRY_OVER;
    if (are_equal(source, copy))
        return FATE_DELETE;
    /* Parts and KMS give a true copy another ETag. */
    if (pair->origin)
        return text_equal(pair->origin, source->etag) ? FATE_DELETE : FATE_CARRY_OVER;
    /* The copy has been overwritten itself, so the times decide. They may be whole seconds. */
    if (source->mtime_ns >= copy->mtime_ns)
        return FATE_CARRY_OVER;
    return source->size == copy->size ? FATE_DELETE : FATE_KEEP;
}

bool s3_move_finish(Storage *storage, const char *from, const char *to, Error *error)
{
    return sweep_all(storage, from, to, judge_source, error);
}

/* An object without a twin may be one that the table has deleted since, or another table's. */
static Fate judge_leftover(const Pair *pair)
{
    const ObjectInfo *source = pair->object;
    return (source->size == 0 && s3_is_marker(source)) || judge_source(pair) == FATE_DELETE ? FATE_DELETE : FATE_KEEP;
}

bool s3_move_finish_late(Storage *storage, const char *from, const char *to, Error *error)
{
    return sweep_all(storage, from, to, judge_leftover, error);
}

static Fate judge_copy(const Pair *pair)
{
    const ObjectInfo *copy = pair->object;
    return pair->twin || (copy->size == 0 && s3_is_marker(copy)) ? FATE_DELETE : FATE_KEEP;
}

bool s3_move_undo(Storage *storage, const char *from, const char *to, Error *error)
{
    return sweep_all(storage, to, from, judge_copy, error);
}
