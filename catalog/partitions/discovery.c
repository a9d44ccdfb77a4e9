/* Walks a table's folder level by level, with a thread for each of several listings. */
#include "catalog/partitions/discovery.h"

#include "base/tasks.h"
#include "schema/partition_name.h"
#include "schema/sort_key.h"
#include "schema/types.h"
#include "storage/objects.h"

#include <glib.h>

/* One level of the walk, which finds the values of one key. */
typedef struct {
    Storage *storage;
    const char *place;
    const Column *key;
    const Filter *filter;
    Type *type; /* NULL if the key's cannot be parsed */
    KeyKind kind;
    bool takes_bare_values;
    const PartitionFolder *parents;

    GMutex lock; /* of what follows */
    Arena *arena;
    Discovery *discovery;
} Level;

typedef struct {
    Level *level;
    const PartitionFolder *parent;
    bool has_stray_files;
} Listing;

static bool value_fits(const Level *level, const char *value)
{
    static const int64_t largest[] = {
        [TYPE_TINYINT] = INT8_MAX, [TYPE_SMALLINT] = INT16_MAX, [TYPE_INT] = INT32_MAX, [TYPE_BIGINT] = INT64_MAX};
    const Type *type = level->type;
    if (!type || text_equal(value, DEFAULT_PARTITION))
        return true;
    if (type_is_integer(type->kind))
        return g_ascii_string_to_signed(value, 10, -largest[type->kind] - 1, largest[type->kind], NULL, NULL);
    if (type->kind == TYPE_BOOLEAN)
        return text_equal_nocase(value, "true") || text_equal_nocase(value, "false");
    if (type->kind == TYPE_VARCHAR || type->kind == TYPE_CHAR)
        return g_utf8_strlen(value, -1) <= type->precision;
    return sort_key_fits(level->kind, sort_key(level->arena, level->kind, value));
}

/* NULL unless the name is one for this level's key. */
static const char *value_in(const Level *level, const char *name)
{
    const char *equals = strchr(name, '=');
    if (!equals)
        return level->takes_bare_values && *name != '_' && *name != '.' ? name : NULL;
    const char *key = partition_unescape(level->arena, name, (size_t)(equals - name));
    if (!text_equal(text_lower(level->arena, key), level->key->name))
        return NULL;
    return partition_unescape(level->arena, equals + 1, strlen(equals + 1));
}

static void skip(const Level *level, const char *path, const char *reason)
{
    *list_add(level->arena, &level->discovery->skipped) = (Skipped){text_valid(level->arena, path), reason};
}

static void take_folder(const Listing *listing, const char *name, bool is_link)
{
    const Level *level = listing->level;
    Arena *arena = level->arena;
    Strings above = listing->parent->values;
    const char *folder = above.count ? text_concat(arena, listing->parent->folder, "/", name) : name;
    bool is_text = g_utf8_validate(name, -1, NULL);
    const char *value = is_text ? value_in(level, name) : NULL;
    if (!value && (*name == '_' || *name == '.')) {
        if (above.count == 0 && (text_equal(name, "_delta_log") || text_equal(name, ".hoodie")))
            level->discovery->table_format = *name == '_' ? FORMAT_DELTA : FORMAT_HUDI;
    } else if (!is_text) {
        skip(level, folder, "its name is not UTF-8");
    } else if (!value) {
        skip(level, folder, text_concat(arena, "its name is not ", level->key->name, "=VALUE"));
    } else if (is_link) {
        skip(level, folder, "it is a link or a special file, which is not followed");
    } else if (!*value) {
        skip(level, folder, "its value is empty");
    } else if (!value_fits(level, value)) {
        skip(level, folder, text_concat(arena, "'", value, "' is not of type ", level->key->type));
    } else {
        Strings values = {.items = arena_array(arena, const char *, above.count + 1), .count = above.count + 1};
        for (size_t i = 0; i < values.count; i++)
            values.items[i] = i < above.count ? above.items[i] : value;
        if (filter_may_pass(arena, level->filter, values))
            *list_add(arena, &level->discovery->partitions) = (PartitionFolder){folder, values};
    }
}

static bool visit(void *data, const ObjectInfo *object, Error *error)
{
    (void)error;
    Listing *listing = data;
    Level *level = listing->level;
    if (object->kind == OBJECT_FILE) {
        listing->has_stray_files |= object->size > 0 && *object->key != '_' && *object->key != '.';
        return true;
    }
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&level->lock);
    take_folder(listing, arena_strndup(level->arena, object->key, strcspn(object->key, "/")),
                object->kind == OBJECT_UNFOLLOWED);
    return true;
}

static bool list_parent(void *data, size_t index, Error *error)
{
    Level *level = data;
    Listing listing = {.level = level, .parent = &level->parents[index]};
    const char *folder = listing.parent->folder;
    g_autofree char *place = g_strconcat(level->place, folder, *folder ? "/" : "", NULL);
    if (!objects_list(level->storage, place, LIST_ONE_LEVEL, visit, &listing, error))
        return error->code == ERROR_NOT_FOUND;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&level->lock);
    level->discovery->exists = true;
    if (listing.has_stray_files)
        skip(level, *folder ? folder : ".", "it holds files that lie in no partition");
    return true;
}

bool partition_folders_find(Storage *storage, Arena *arena, const char *place, Columns keys, const bool *are_bare,
                            const Filter *filter, Discovery *discovery, Error *error)
{
    *discovery = (Discovery){0};
    const KeyKind *kinds = key_kinds(arena, keys);
    const PartitionFolder root = {.folder = ""}, *parents = &root;
    size_t count = 1;
    for (size_t i = 0; i < keys.count && count > 0; i++) {
        Level level = {.storage = storage,
                       .place = place,
                       .key = &keys.items[i],
                       .filter = filter,
                       .kind = kinds[i],
                       .takes_bare_values = are_bare[i],
                       .parents = parents,
                       .arena = arena,
                       .discovery = discovery};
        if (!level.key->type || !type_parse(arena, level.key->type, &level.type, &(Error){0}))
            level.type = NULL;
        memset(&discovery->partitions, 0, sizeof discovery->partitions);
        if (!tasks_run(list_parent, &level, count, error))
            return false;
        if (discovery->table_format)
            *discovery = (Discovery){.exists = true, .table_format = discovery->table_format};
        parents = discovery->partitions.items;
        count = discovery->partitions.count;
    }
    if (count > 1)
        qsort(discovery->partitions.items, count, sizeof(PartitionFolder), compare_strings);
    if (discovery->skipped.count > 1)
        qsort(discovery->skipped.items, discovery->skipped.count, sizeof(Skipped), compare_strings);
    return true;
}

typedef struct {
    Storage *storage;
    Strings places;
    bool *exists;
} Questions;

static bool stop_at_once(void *data, const ObjectInfo *object, Error *error)
{
    (void)data, (void)object, (void)error;
    return false;
}

static bool ask(void *data, size_t index, Error *error)
{
    const Questions *questions = data;
    const char *place = questions->places.items[index];
    Error listing = {0};
    questions->exists[index] = objects_list(questions->storage, place, LIST_ONE_LEVEL, stop_at_once, NULL, &listing);
    if (questions->exists[index])
        return true;
    Arena arena = {0};
    ObjectInfo file;
    const char *path = place_path(&arena, place);
    questions->exists[index] = object_stat(questions->storage, &arena, path, &file, error);
    arena_release(&arena);
    if (questions->exists[index])
        return true;
    if (error->code != ERROR_NOT_FOUND)
        return false;
    error_clear(error);
    return listing.code == ERROR_NOT_FOUND || fail(error, listing.code, "%s", listing.message);
}

bool places_exist(Storage *storage, Strings places, bool *exists, Error *error)
{
    Questions questions = {storage, places, exists};
    return tasks_run(ask, &questions, places.count, error);
}

bool place_require_listable(const Storage *storage, const char *place, Error *error)
{
    if (!place || place_is_local(place))
        return storage_require(storage, place, "list", error);
    return place_is_s3(place) ||
           fail(error, ERROR_UNSUPPORTED, "cannot list '%s': skep reads local folders and S3 only", place);
}
