/* Finds slots in the catalog, and lists their files. */
#include "catalog/commit/slots.h"

#include "base/tasks.h"
#include "catalog/internal.h"
#include "catalog/partitions/discovery.h"
#include "catalog/partitions/partition_cursor.h"
#include "catalog/partitions/partitions.h"
#include "schema/partition_name.h"

enum { OWN_DIGITS = 32 };

/* clang-format off */
const Shape slot_files_shape = LIST_SHAPE(STRUCT_OF(SlotFile,
    FIELD(SlotFile, 1, key, &string_shape),
    FIELD(SlotFile, 2, etag, &string_shape),
    FIELD(SlotFile, 3, size, &i64_shape)));
/* clang-format on */

Slot slot_of_partition(Arena *arena, const Table *table, Partition *partition)
{
    const char *location = partition->descriptor ? partition->descriptor->location : NULL;
    return (Slot){.name = partition_name(arena, table->partition_keys, partition->values),
                  .values = partition->values,
                  .partition = partition,
                  .location = location,
                  .place = place_of(arena, location)};
}

bool slot_get(Context *context, const Table *table, const char *name, Slot *slot)
{
    Arena *arena = context->arena;
    *slot = (Slot){.name = name, .location = table_location(table)};
    if (*name) {
        Partition *partition;
        slot->values = partition_name_split(arena, name);
        if (table->id && partition_get(context, table, (PartitionRef){.name = name}, &partition)) {
            *slot = slot_of_partition(arena, table, partition);
            return true;
        }
        if (table->id && !error_forgive_missing(context->error))
            return false;
        slot->location = slot->location ? location_join(arena, slot->location, name) : NULL;
    }
    slot->place = place_of(arena, slot->location);
    return true;
}

bool slot_get_equal(Context *context, const Table *table, const char *name, Slot *slot)
{
    Arena *arena = context->arena;
    if (!slot_get(context, table, name, slot))
        return false;
    if (slot->partition || !*name || !table->id)
        return true;
    Partitions equal;
    PartitionQuery query = {.page.limit = SOME(1)};
    if (!filter_of_equal_values(arena, table->partition_keys, slot->values, &query.filter, context->error) ||
        !partitions_list(context, table, &query, &equal))
        return false;
    if (equal.count)
        *slot = slot_of_partition(arena, table, equal.items);
    return true;
}

typedef struct {
    Storage *storage;
    Slots slots;
    GMutex lock; /* of the arena */
    Arena *arena;
} Listings;

/* A list that grows in an arena leaves its shorter copies there, so it grows in one of its own. */
typedef struct {
    Listings *all;
    Arena scratch;
    SlotFiles files;
} Listing;

static bool take_file(void *data, const ObjectInfo *object, Error *error)
{
    Listing *listing = data;
    if (object->kind != OBJECT_FILE)
        return fail(error, ERROR_REFUSED, "'%s' is not a file, nor a link to one that skep may read", object->path);
    if (!g_utf8_validate(object->key, -1, NULL))
        return fail(error, ERROR_REFUSED, "the name of '%s' is not UTF-8", object->path);
    Arena *arena = listing->all->arena;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&listing->all->lock);
    *list_add(&listing->scratch, &listing->files) =
        (SlotFile){arena_strdup(arena, object->key), arena_strdup(arena, object->etag), object->size};
    return true;
}

static bool list_slot(void *data, size_t index, Error *error)
{
    Listings *all = data;
    Slot *slot = &all->slots.items[index];
    Listing listing = {.all = all};
    bool ok = place_require_listable(all->storage, slot->place, error) &&
              (objects_list(all->storage, slot->place, LIST_RECURSIVE | LIST_SKIP_HIDDEN, take_file, &listing, error) ||
               error->code == ERROR_NOT_FOUND);
    slot_files_sort(listing.files);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&all->lock);
    slot->files = slot_files_copy(all->arena, listing.files);
    arena_release(&listing.scratch);
    return ok;
}

bool slots_list(Context *context, Slots slots)
{
    Listings all = {.storage = context->catalog->storage, .slots = slots, .arena = context->arena};
    return tasks_run(list_slot, &all, slots.count, context->error);
}

bool folder_list_files(Context *context, const char *place, SlotFiles *files)
{
    Slot slot = {.place = place};
    bool ok = slots_list(context, (Slots){.items = &slot, .count = 1});
    *files = slot.files;
    return ok;
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(((const SlotFile *)a)->key, ((const SlotFile *)b)->key);
}

void slot_files_sort(SlotFiles files)
{
    if (files.count > 1)
        qsort(files.items, files.count, sizeof(SlotFile), compare_keys);
}

SlotFiles slot_files_copy(Arena *arena, SlotFiles files)
{
    return (SlotFiles){.items = files.count ? arena_copy(arena, files.items, files.count * sizeof(SlotFile)) : NULL,
                       .count = files.count};
}

const SlotFile *slot_files_find(SlotFiles files, const char *key)
{
    return files.count ? bsearch(&(SlotFile){.key = key}, files.items, files.count, sizeof(SlotFile), compare_keys)
                       : NULL;
}

const SlotFile *slot_files_missing(SlotFiles wanted, SlotFiles files)
{
    EACH (file, wanted) {
        const SlotFile *found = slot_files_find(files, file->key);
        if (!found || !slot_file_matches(file, found))
            return file;
    }
    return NULL;
}

int64_t slot_files_bytes(SlotFiles files)
{
    int64_t bytes = 0;
    EACH (file, files)
        bytes += file->size;
    return bytes;
}

const char *own_file_prefix(Arena *arena)
{
    return text_concat(arena, OWN_FILE_START, text_random(arena, 32), "-");
}

bool is_own_file(const char *key)
{
    return text_starts_with(key, OWN_FILE_START) &&
           strspn(key + strlen(OWN_FILE_START), "0123456789abcdef") == OWN_DIGITS && g_str_has_suffix(key, ".parquet");
}

ObjectCopy slot_file_copy(Arena *arena, const SlotFile *file, const char *from, const char *to, const char *key)
{
    return (ObjectCopy){.from = text_concat(arena, from, file->key),
                        .to = text_concat(arena, to, key),
                        .if_match = is_own_file(file->key) ? NULL : file->etag,
                        .size = file->size,
                        .is_immutable = is_own_file(file->key) || !file->etag};
}
