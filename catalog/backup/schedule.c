/* The routine that takes scheduled backups, and deletes the old ones. */
#include "catalog/backup/schedule.h"

#include "base/cron.h"
#include "base/log.h"
#include "catalog/backup/state_file.h"
#include "catalog/internal.h"
#include "catalog/routines.h"
#include "storage/objects.h"

#include <inttypes.h>
#include <stdatomic.h>

enum { LONGEST_SLEEP_SECONDS = 60, LONGEST_RETRY_SECONDS = 300 };

#define TIME_FORMAT "%Y%m%dT%H%M%SZ"

struct Backups {
    Arena arena;
    Catalog *catalog;
    Storage *storage;
    const char *place, *prefix;
    Cron cron;
    size_t keep;
    int64_t next_look, retry_seconds;
    _Atomic int64_t last_time, due_time, failures;
};

typedef struct {
    const Backups *backups;
    Arena *arena;
    Strings whole, partial;
} Shelf;

/* 0 unless the key is the name of one of this catalog's backups, followed by something that matches `rest`. */
static int64_t time_of(const Backups *backups, const char *key, const char *rest)
{
    if (!text_starts_with(key, backups->prefix))
        return 0;
    struct tm parts = {0};
    const char *end = strptime(key + strlen(backups->prefix), TIME_FORMAT ".db", &parts);
    return end && g_pattern_match_simple(rest, end) ? timegm(&parts) : 0;
}

bool is_scheduled_backup(const char *key)
{
    const char *slash = strrchr(key, '/');
    return g_str_has_suffix(key, "Z.db") && g_pattern_match_simple("skep-*-*T*Z.db", slash ? slash + 1 : key);
}

static bool shelve(void *data, const ObjectInfo *object, Error *error)
{
    (void)error;
    Shelf *shelf = data;
    if (object->kind != OBJECT_FILE)
        return true;
    if (time_of(shelf->backups, object->key, ""))
        *list_add(shelf->arena, &shelf->whole) = arena_strdup(shelf->arena, object->path);
    else if (*object->key == '.' && time_of(shelf->backups, object->key + 1, ".*" DRAFT_SUFFIX))
        *list_add(shelf->arena, &shelf->partial) = arena_strdup(shelf->arena, object->path);
    return true;
}

static bool take(Backups *backups, Context *context, int64_t now)
{
    Arena *arena = context->arena;
    g_autoptr(GDateTime) moment = g_date_time_new_from_unix_utc(now);
    g_autofree char *stamp = g_date_time_format(moment, TIME_FORMAT);
    g_auto(Draft) draft = {0};
    if (!draft_open(arena, text_concat(arena, backups->place, backups->prefix, stamp, ".db"),
                    location_join(arena, backups->catalog->data_folder, SCRATCH_FOLDER), &draft, context->error) ||
        !backup_catalog(context, &draft) || !draft_finish(&draft, context->error))
        return false;
    log_info("backed up %" PRId64 " bytes to '%s'", draft.size, draft.destination);
    return true;
}

static void note_backup(Backups *backups, int64_t time)
{
    int64_t next = cron_next(&backups->cron, time);
    backups->last_time = time;
    backups->due_time = next ? next : INT64_MAX;
}

static bool take_if_due(Backups *backups, Context *context, int64_t now)
{
    Shelf shelf = {.backups = backups, .arena = context->arena};
    if (!objects_list(backups->storage, backups->place, LIST_ONE_LEVEL, shelve, &shelf, context->error) &&
        !error_forgive_missing(context->error))
        return false;
    strings_sort_unique(&shelf.whole);
    /* One that is dated in the future, by a clock that was wrong, must not put off the next. */
    int64_t newest = 0;
    EACH (path, shelf.whole) {
        int64_t time = time_of(backups, *path + strlen(backups->place), "");
        newest = time <= now ? time : newest;
    }
    if (newest)
        note_backup(backups, newest);
    if (backups->due_time > now)
        return true;
    if (!objects_delete(backups->storage, shelf.partial, context->error) || !take(backups, context, now))
        return false;
    note_backup(backups, now);
    shelf.whole.count -= MIN(shelf.whole.count, backups->keep - 1);
    return objects_delete(backups->storage, shelf.whole, context->error);
}

static void look(Backups *backups, int64_t now)
{
    Arena arena = {0};
    Error error = {0};
    if (take_if_due(backups, &(Context){.catalog = backups->catalog, .arena = &arena, .error = &error}, now)) {
        backups->next_look = backups->due_time;
        backups->retry_seconds = 0;
    } else {
        backups->failures++;
        log_error("scheduled backup failed, to be tried again: %s", error.message);
        backups->retry_seconds = CLAMP(2 * backups->retry_seconds, 1, LONGEST_RETRY_SECONDS);
        backups->next_look = time(NULL) + backups->retry_seconds;
    }
    arena_release(&arena);
}

static int64_t keep_schedule(Catalog *catalog)
{
    Backups *backups = catalog->backups;
    int64_t now = time(NULL);
    if (now >= backups->next_look)
        look(backups, now);
    int64_t seconds = backups->next_look - time(NULL);
    return CLAMP(seconds, 1, LONGEST_SLEEP_SECONDS) * 1000;
}

static bool read_options(Backups *backups, const BackupOptions *options, Error *error)
{
    const char *location;
    if (!cron_parse(options->schedule, &backups->cron, error)) {
        error_prefix(error, "--backup-schedule: ");
        return false;
    }
    if (!location_normalise(&backups->arena, options->location, &location, error))
        return false;
    backups->place = place_of(&backups->arena, location);
    backups->prefix = arena_printf(&backups->arena, "skep-%.8s-", backups->catalog->uuid);
    backups->keep = (size_t)options->keep;
    return place_is_local(backups->place) || place_is_s3(backups->place) ||
           fail(error, ERROR_INVALID_ARGUMENT, "--backup-to takes a local folder or one on S3, not '%s'", location);
}

bool backups_start(Catalog *catalog, const BackupOptions *options, Error *error)
{
    if (!options->location)
        return true;
    Backups *backups = catalog->backups = g_new0(Backups, 1);
    backups->catalog = catalog;
    backups->due_time = time(NULL);
    if (!read_options(backups, options, error))
        return false;
    if (storage_permits(catalog->storage, backups->place))
        return fail(
            error, ERROR_REFUSED,
            "--backup-to '%s' lies in the warehouse or an --allow-path, where dropping a table could delete the "
            "backups. Choose a folder outside them",
            backups->place);
    backups->storage = storage_new((Strings){.items = &backups->place, .count = 1}, NULL);
    routine_start(catalog, "backups", keep_schedule, 0);
    return true;
}

void backups_release(Catalog *catalog)
{
    Backups *backups = g_steal_pointer(&catalog->backups);
    if (!backups)
        return;
    storage_free(backups->storage);
    arena_release(&backups->arena);
    g_free(backups);
}

bool backups_status(const Catalog *catalog, BackupStatus *status)
{
    const Backups *backups = catalog->backups;
    if (backups)
        *status = (BackupStatus){backups->last_time, backups->due_time, backups->failures};
    return backups != NULL;
}
