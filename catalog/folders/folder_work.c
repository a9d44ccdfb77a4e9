/* Journals, does and recovers deletions and moves. */
#include "catalog/folders/folder_work.h"

#include "base/log.h"
#include "catalog/folders/folder_backlog.h"
#include "catalog/folders/kept_folders.h"
#include "catalog/folders/work_tokens.h"
#include "catalog/internal.h"
#include "storage/folders.h"

static const Shape job_shape = STRUCT_SHAPE(FolderJob,
    FIELD(FolderJob, 1, folder.place, &string_shape),
    FIELD(FolderJob, 2, folder.home, &string_shape),
    FIELD(FolderJob, 3, folder.table_id, &i64_shape),
    FIELD(FolderJob, 4, folder.partition, &string_shape),
    FIELD(FolderJob, 5, folder.is_database, &bool_shape),
    FIELD(FolderJob, 6, target, &string_shape),
    FIELD(FolderJob, 7, prune_to, &string_shape),
    FIELD(FolderJob, 8, keep_folder, &bool_shape),
    FIELD(FolderJob, 9, committed, &bool_shape),
    FIELD(FolderJob, 10, spared, &strings_shape),
    FIELD(FolderJob, 11, commit_time, &i64_shape),
    FIELD(FolderJob, 12, is_late, &bool_shape));

const Shape folder_work_shape = STRUCT_SHAPE(FolderWork,
    FIELD(FolderWork, 1, jobs, LIST_OF(&job_shape)),
    FIELD(FolderWork, 2, token, &string_shape));

bool folder_is_workable(const Context *context, const char *place)
{
    return context->rules == RULES_HIVE && place && storage_permits(context->catalog->storage, place);
}

bool folder_work_delete(Context *context, FolderWork *work, FolderJob job)
{
    if (!job.folder.place)
        return true;
    *list_add(context->arena, &work->jobs) = job;
    return storage_require(context->catalog->storage, job.folder.place, "delete", context->error);
}

bool folder_work_spare_claimed(Context *context, FolderWork *work, GHashTable *leaving)
{
    EACH (job, work->jobs) {
        Claims claims;
        ClaimQuery query = job->folder;
        query.leaving = leaving;
        if (!claims_find(context, &query, &claims))
            return false;
        job->spared = claims.places;
        if (claims.whole)
            *list_add(context->arena, &job->spared) = query.place;
    }
    return true;
}

bool folder_work_move(Context *context, FolderWork *work, FolderJob job)
{
    const char *from = job.folder.place;
    if (!from || !job.target || text_equal(from, job.target))
        return true;
    if (place_holds(from, job.target) || place_holds(job.target, from))
        return refuse(context, ERROR_REFUSED, "cannot move '%s' to '%s': one holds the other", from, job.target);
    *list_add(context->arena, &work->jobs) = job;
    return storage_require(context->catalog->storage, from, "move", context->error) &&
           storage_require(context->catalog->storage, job.target, "move files to", context->error);
}

static bool check_unclaimed(Context *context, const FolderJob *job, const ClaimQuery *query)
{
    Claims claims;
    return claims_find(context, query, &claims) &&
           ((!claims.whole && claims.places.count == 0) ||
            refuse(context, ERROR_REFUSED, "cannot move '%s' to '%s': another table or partition lies at '%s'",
                   job->folder.place, job->target, claims.whole ? query->place : claims.places.items[0]));
}

static bool check_move(Context *context, const FolderJob *job)
{
    bool occupied;
    ClaimQuery target = job->folder;
    target.place = target.home = job->target;
    return check_unclaimed(context, job, &job->folder) && check_unclaimed(context, job, &target) &&
           folder_has_files(context->catalog->storage, job->target, &occupied, context->error) &&
           (!occupied ||
            refuse(context, ERROR_REFUSED, "cannot move '%s' to '%s', which already exists and holds files",
                   job->folder.place, job->target));
}

static bool journal(Context *context, const FolderWork *work, int64_t *id)
{
    Bytes jobs = sql_blob(context, &folder_work_shape, work);
    if (*id) {
        sql_run(context, "UPDATE folder_work SET job = ? WHERE id = ?", jobs, *id);
    } else {
        sql_run(context, "INSERT INTO folder_work (job) VALUES (?)", jobs);
        *id = sql_last_id(context);
    }
    return true;
}

static Strings places_of(Context *context, const FolderWork *work)
{
    Strings places = {0};
    EACH (job, work->jobs) {
        *list_add(context->arena, &places) = job->folder.place;
        *list_add(context->arena, &places) = job->target;
    }
    return places;
}

bool folder_work_begin(Context *context, FolderWork *work, Strings others)
{
    Strings changed = places_of(context, work), places = changed;
    bool moves = false;
    EACH (job, work->jobs)
        moves |= job->target != NULL;
    EACH (place, others)
        *list_add(context->arena, &places) = *place;
    lease_places(context, work->jobs.count ? EXCLUSIVE : SHARED, places);
    if (!folder_backlog_require_clear(context, changed, FOLDER_CHANGED) ||
        !folder_backlog_require_clear(context, others, FOLDER_REGISTERED))
        return false;
    EACH (job, work->jobs)
        if (job->target && !check_move(context, job))
            return false;
    int64_t id = 0;
    if (moves && !(work_token_make(context, true, &work->token) && WRITING(context, journal(context, work, &id))))
        return false;
    work->id = id;
    EACH (job, work->jobs)
        if (job->target &&
            !folder_move_begin(context->catalog->storage, job->folder.place, job->target, context->error))
            return false;
    return true;
}

bool folder_work_commit(Context *context, FolderWork *work)
{
    int64_t now = g_get_real_time();
    EACH (job, work->jobs) {
        job->committed = true;
        job->commit_time = now;
        if (job->target)
            kept_folders_follow_move(context, job->folder.place, job->target);
    }
    return work->jobs.count == 0 ||
           ((work->token || work_token_make(context, false, &work->token)) && journal(context, work, &work->id));
}

static bool delete_unclaimed(Context *context, const FolderJob *job)
{
    Storage *storage = context->catalog->storage;
    Claims claims;
    ClaimQuery query = job->folder;
    query.with_dropped = true;
    if (!claims_find(context, &query, &claims))
        return false;
    if (claims.whole)
        return true;
    EACH (place, job->spared)
        *list_add(context->arena, &claims.places) = *place;
    strings_sort_unique(&claims.places);
    return job->is_late && job->commit_time
               ? folder_delete_older(storage, query.place, claims.places, job->keep_folder, job->commit_time * 1000,
                                     context->error)
               : folder_delete(storage, query.place, claims.places, job->keep_folder, context->error);
}

static bool finish_move(Context *context, const FolderJob *job)
{
    Storage *storage = context->catalog->storage;
    if (!job->is_late)
        return folder_move_finish(storage, job->folder.place, job->target, context->error);
    Claims claims;
    return claims_find(context, &(ClaimQuery){.place = job->folder.place, .home = job->folder.home}, &claims) &&
           (claims.whole || claims.places.count ||
            folder_move_finish_late(storage, job->folder.place, job->target, context->error));
}

static bool settle_job(Context *context, const FolderJob *job)
{
    Storage *storage = context->catalog->storage;
    const char *place = job->folder.place;
    if (!job->committed)
        return !job->target || folder_move_undo(storage, place, job->target, context->error);
    return (job->target ? finish_move(context, job) : delete_unclaimed(context, job)) &&
           (!job->prune_to || !storage_permits(storage, job->prune_to) ||
            folder_prune(storage, place, job->prune_to, context->error));
}

static bool forget(Context *context, const FolderWork *work)
{
    sql_run(context, "DELETE FROM folder_work WHERE id = ?", work->id);
    return true;
}

/* What fails goes to the backlog, and the first failure is reported. After a few, the store is taken to be down. */
static bool settle(Context *context, const FolderWork *work)
{
    enum { MOST_FAILURES = 8 };
    FolderWork left = {.id = work->id, .token = work->token};
    bool changes = false;
    EACH (job, work->jobs) {
        Error cause;
        error_clear(&cause);
        Context own = *context;
        own.error = &cause;
        bool settled = left.jobs.count < MOST_FAILURES && settle_job(&own, job);
        changes |= settled || !job->is_late;
        if (settled)
            continue;
        if (cause.code)
            error_set(context->error, cause.code, "%s", cause.message);
        FolderJob *late = list_add(context->arena, &left.jobs);
        *late = *job;
        late->is_late = true;
    }
    Error failure = {0};
    Context *noting = &(Context){.catalog = context->catalog, .arena = context->arena, .error = &failure};
    if (left.jobs.count) {
        if (changes && !WRITING(noting, journal(noting, &left, &left.id)))
            log_error("cannot note which folder work is left: %s", failure.message);
        folder_backlog_put(context, &left, context->error->message);
        return false;
    }
    /* An emptied or moved folder goes on being written to, so a power cut must not bring its job back. */
    bool stays_in_use = !work->jobs.count || work->jobs.items[0].keep_folder || work->jobs.items[0].target;
    /* Before its id is free for other work. */
    folder_backlog_remove(context, work->id);
    if (stays_in_use ? WRITING(context, forget(context, work)) : TIDYING(context, forget(context, work))) {
        work_token_remove(context, work->token);
        return true;
    }
    folder_backlog_put(context, &left, context->error->message);
    return false;
}

bool folder_work_end(Context *context, FolderWork *work, bool committed)
{
    bool began_moves = work->id && work->jobs.count && work->jobs.items[0].target;
    if (committed ? work->jobs.count == 0 : !began_moves) {
        work_token_remove(context, work->token);
        return committed;
    }
    EACH (job, work->jobs)
        job->committed = committed;
    /* A truncation's owner stays registered, and must not change while it is emptied. */
    if (committed && !work->jobs.items[0].keep_folder)
        lease_release_names(context);
    Error cause = {0};
    Context settling = *context;
    settling.error = &cause;
    if (settle(&settling, work))
        return committed;
    return refuse(context, ERROR_IO, "the catalog was changed, but files were left behind, and skep keeps trying: %s",
                  cause.message);
}

static bool read_journal(Context *context, AnyList *list)
{
    g_autoptr(Query) rows = sql(context, "SELECT id, job FROM folder_work ORDER BY id");
    while (sql_next(rows)) {
        FolderWork *work = list_grow(context->arena, list, sizeof *work);
        *work = *(FolderWork *)sql_object(rows, 1, &folder_work_shape);
        work->id = sql_int(rows, 0);
    }
    return true;
}

static bool give_up(Context *context, const FolderWork *work)
{
    EACH (job, work->jobs)
        log_error("'%s' is left as it is: the state file is a copy, made while that was being %s%s%s, and the folders "
                  "may be in other use by now",
                  job->folder.place, job->target ? "moved to '" : "deleted", job->target ? job->target : "",
                  job->target ? "'" : "");
    return WRITING(context, forget(context, work));
}

bool folder_work_recover(Context *context)
{
    LIST(FolderWork) left = {0};
    if (!READING(context, read_journal(context, (AnyList *)&left)))
        return false;
    Strings tokens = {0};
    EACH (work, left)
        *list_add(context->arena, &tokens) = work->token;
    work_tokens_remove_others(context, tokens);
    EACH (work, left) {
        if (work->jobs.count && !work_token_exists(context, work->token)) {
            if (!give_up(context, work))
                return false;
            continue;
        }
        log_info("settling interrupted work on '%s'", work->jobs.items[0].folder.place);
        EACH (job, work->jobs)
            job->is_late |= !job->target;
        if (!settle(context, work))
            error_clear(context->error);
    }
    return true;
}

void folder_work_retry(Catalog *catalog)
{
    Arena arena = {0};
    Error error = {0};
    Context *context = &(Context){.catalog = catalog, .arena = &arena, .error = &error};
    for (FolderWork work = {0}; !store_is_closing(catalog->store) && folder_backlog_next(context, work.id, &work);) {
        lease_places(context, EXCLUSIVE, places_of(context, &work));
        if (leases_end(context, settle(context, &work)))
            log_info("earlier folder work is now complete");
        error_clear(&error);
        arena_reset(&arena);
    }
    arena_release(&arena);
}
