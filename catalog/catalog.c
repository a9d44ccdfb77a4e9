/* Opens and closes the catalog. */
#include "base/clock.h"
#include "base/log.h"
#include "catalog/access_keys.h"
#include "catalog/backup/schedule.h"
#include "catalog/backup/state_file.h"
#include "catalog/commit/commit.h"
#include "catalog/commit/doubts.h"
#include "catalog/folders/folder_backlog.h"
#include "catalog/internal.h"
#include "catalog/locks.h"
#include "catalog/objects/databases.h"
#include "catalog/routines.h"
#include "catalog/state/read_only.h"
#include "catalog/totals/sizes.h"
#include "storage/folders.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* A state file that was copied into place has whatever mode the copy gave it. */
static void make_private(Arena *arena, const char *state_file)
{
    static const char *const suffixes[] = {"", "-wal", "-shm"};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        const char *path = text_concat(arena, state_file, suffixes[i]);
        struct stat status;
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && (status.st_mode & (S_IRWXG | S_IRWXO)))
            log_warning("'%s' holds secrets, and was open to other users: %s", path,
                        chmod(path, status.st_mode & S_IRWXU) == 0 ? "it is now private"
                                                                   : "its mode cannot be changed");
    }
}

static bool lock_state(Catalog *catalog, const char *state_file, Error *error)
{
    if (g_mkdir_with_parents(catalog->data_folder, 0755) != 0)
        return fail(error, ERROR_IO, "cannot make data folder '%s': %s", catalog->data_folder, g_strerror(errno));
    make_private(&catalog->arena, state_file);
    return state_file_lock(state_file, catalog_is_read_only(catalog) ? O_RDONLY : O_RDWR | O_CREAT, &catalog->lock_file,
                           error);
}

static bool open_storage(Catalog *catalog, const CatalogOptions *options, Error *error)
{
    Arena *arena = &catalog->arena;
    if (!location_normalise(arena, options->warehouse, &catalog->warehouse, error))
        return false;
    Strings roots = {0};
    const char *warehouse = *list_add(arena, &roots) = place_of(arena, catalog->warehouse);
    EACH (location, options->allowed) {
        const char *normal;
        if (!location_normalise(arena, *location, &normal, error))
            return false;
        *list_add(arena, &roots) = place_of(arena, normal);
    }
    const char *state = place_of(arena, catalog->data_folder);
    if (strings_contain(roots, state))
        return fail(error, ERROR_REFUSED, "data folder '%s' cannot also be the warehouse or an allowed path",
                    catalog->data_folder);
    if (place_is_local(warehouse) && g_mkdir_with_parents(warehouse, 0777) != 0)
        return fail(error, ERROR_IO, "cannot make warehouse '%s': %s", catalog->warehouse, g_strerror(errno));
    catalog->storage = storage_new(roots, state);
    return true;
}

static bool read_identity(Context *context)
{
    Strings uuids = sql_strings(context, "SELECT uuid FROM identity");
    context->catalog->uuid = uuids.count ? uuids.items[0] : NULL;
    return true;
}

static bool create_identity(Context *context)
{
    g_autofree char *uuid = g_uuid_string_random();
    sql_run(context, "INSERT INTO identity VALUES (?)", uuid);
    return databases_seed(context) && read_identity(context);
}

/* With all that catalog_close takes for granted. */
static Catalog *new_catalog(const char *data_folder)
{
    Catalog *catalog = g_new0(Catalog, 1);
    g_autofree char *folder = g_canonicalize_filename(data_folder, NULL);
    catalog->data_folder = arena_strdup(&catalog->arena, folder);
    catalog->lock_file = -1;
    catalog->meters = meters_new();
    catalog->backlog = folder_backlog_new();
    return catalog;
}

bool catalog_open(const CatalogOptions *options, Catalog **result, Error *error)
{
    Catalog *catalog = new_catalog(options->data_folder);
    catalog->event_retention_seconds = options->event_retention_seconds;
    catalog->lock_timeout_seconds =
        options->lock_timeout_seconds > 0 ? options->lock_timeout_seconds : DEFAULT_LOCK_TIMEOUT_SECONDS;
    catalog->grace_seconds = options->grace_seconds;
    catalog->opened_at = now_milliseconds();
    const char *state_file = location_join(&catalog->arena, catalog->data_folder, STATE_FILE);
    catalog->sharing = state_file_sharing(state_file, options->shares_state ? CONNECTION_SHARES : 0);
    Context context = {.catalog = catalog, .arena = &catalog->arena, .error = error};
    bool ok = lock_state(catalog, state_file, error) && open_storage(catalog, options, error) &&
              store_open(state_file, catalog->sharing, &catalog->store, error) &&
              READING(&context, read_identity(&context)) &&
              (catalog->uuid || WRITING(&context, create_identity(&context))) && access_keys_load(&context) &&
              doubts_start(&context);
    if (ok && catalog_is_read_only(catalog)) {
        log_warning("'%s' is on a disk that is read-only or full: skep serves only reads until that changes",
                    state_file);
        *result = catalog;
        return true;
    }
    if (!ok || !sizes_catch_up(&context) || !folder_work_recover(&context) || !commit_recover(&context)) {
        catalog_close(catalog);
        return false;
    }
    janitor_start(catalog);
    settler_start(catalog);
    *result = catalog;
    return true;
}

bool catalog_open_keys(const char *data_folder, Catalog **result, Error *error)
{
    Catalog *catalog = *result = new_catalog(data_folder);
    const char *state_file = location_join(&catalog->arena, catalog->data_folder, STATE_FILE);
    /* Shared, since Litestream may have the file open. */
    if (lock_state(catalog, state_file, error) && store_open(state_file, CONNECTION_SHARES, &catalog->store, error) &&
        access_keys_load(&(Context){.catalog = catalog, .arena = &catalog->arena, .error = error}))
        return true;
    catalog_close(catalog);
    return false;
}

void catalog_close(Catalog *catalog)
{
    routines_stop(catalog);
    backups_release(catalog);
    if (catalog->store)
        store_close(catalog->store);
    access_keys_release(catalog);
    era_release(&catalog->era);
    doubts_free(catalog->doubts);
    if (catalog->storage)
        storage_free(catalog->storage);
    /* Last, because closing any descriptor of a file drops the locks that SQLite has on it. */
    if (catalog->lock_file >= 0)
        close(catalog->lock_file);
    meters_free(catalog->meters);
    folder_backlog_free(catalog->backlog);
    arena_release(&catalog->arena);
    g_free(catalog);
}

bool catalog_is_read_only(const Catalog *catalog)
{
    return catalog->sharing & CONNECTION_FROZEN;
}

bool catalog_should_reopen(const Catalog *catalog)
{
    g_autofree char *state_file = g_build_filename(catalog->data_folder, STATE_FILE, NULL);
    return catalog_is_read_only(catalog) && state_file_sharing(state_file, 0) != CONNECTION_FROZEN;
}

Storage *catalog_storage(const Catalog *catalog)
{
    return catalog->storage;
}

const char *catalog_warehouse(const Catalog *catalog)
{
    return catalog->warehouse;
}

const char *catalog_data_folder(const Catalog *catalog)
{
    return catalog->data_folder;
}

const char *catalog_uuid(const Catalog *catalog)
{
    return catalog->uuid;
}

int64_t catalog_open_time(const Catalog *catalog)
{
    return catalog->opened_at / 1000;
}
