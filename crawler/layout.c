/* Builds the tree of a target's folders while it is listed, and then cuts it into tables. */
#include "crawler/layout.h"

#include "catalog/runs/scheduler.h"
#include "crawler/formats/table_formats.h"
#include "crawler/glob.h"
#include "schema/wire.h"
#include "storage/objects.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    LEAST_KEPT = 2,
    MOST_FINDINGS = 50,
    MOST_LISTED_APART = 32,
    MOST_SUSPECTS = 1000,
    PROGRESS_MICROSECONDS = 100000
};

typedef struct {
    Crawl *crawl;
    const Target *target;
    Layout *layout;
    GRegex *exclusions;
    GHashTable *known, *memories, *remembered; /* by key */
    Folders folders;                           /* parents before their children */
    Folder *last;
    size_t suspects;
    GString *scratch;
    int64_t level; /* of the target, where a bucket is 1 */
} Lister;

void crawl_progress(Crawl *crawl, const char *format, ...)
{
    if (g_get_monotonic_time() < crawl->next_progress)
        return;
    crawl->next_progress = g_get_monotonic_time() + PROGRESS_MICROSECONDS;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stderr, RUN_PROGRESS_MARK "%s\n", text);
}

const char *target_location(Arena *arena, const Target *target, const char *key)
{
    size_t length = strlen(key) - g_str_has_suffix(key, "/");
    return length ? location_join(arena, target->location, arena_strndup(arena, key, length)) : target->location;
}

static int64_t count_slashes(const char *text)
{
    int64_t count = 0;
    for (; *text; text++)
        count += *text == '/';
    return count;
}

/* `name` ends in a slash. */
static bool names_partition(const char *name)
{
    if (*name != '=' && strchr(name, '='))
        return true;
    return g_ascii_isdigit(*name) && strspn(name, "0123456789-_.: TZW%A/") == strlen(name);
}

static bool is_hidden(const char *name, bool folder)
{
    return *name == '.' || (*name == '_' && !(folder && strchr(name, '=')));
}

static bool takes_subfolders(const Folder *folder)
{
    return folder->root != folder || (folder->known && folder->known->table->partition_keys.count);
}

static Folder *choose_root(const Lister *lister, Folder *folder, const char *name)
{
    Folder *parent = folder->parent;
    int64_t level = lister->crawl->configuration.table_level;
    if (!parent || folder->known)
        return folder;
    if (takes_subfolders(parent))
        return parent->root;
    return (level ? lister->level + count_slashes(folder->key) > level : names_partition(name)) ? parent : folder;
}

/* The length of the key's folder part. A slash at its very end does not count. */
static size_t parent_length(const char *key, size_t length)
{
    const char *slash = length ? memrchr(key, '/', length - 1) : NULL;
    return slash ? (size_t)(slash - key) + 1 : 0;
}

static Folder *folder_at(Lister *lister, const char *key, size_t length)
{
    if (lister->last && strncmp(lister->last->key, key, length) == 0 && !lister->last->key[length])
        return lister->last;
    g_string_append_len(g_string_truncate(lister->scratch, 0), key, (gssize)length);
    Folder *folder = g_hash_table_lookup(lister->layout->folders, lister->scratch->str);
    if (folder)
        return lister->last = folder;

    Arena *arena = lister->crawl->arena;
    size_t name_at = parent_length(key, length);
    folder = arena_new(arena, Folder);
    folder->key = arena_strndup(arena, key, length);
    folder->parent = length ? folder_at(lister, key, name_at) : NULL;
    folder->known = g_hash_table_lookup(lister->known, folder->key);
    folder->known_as_table_format = folder->known && format_is_table_format(table_format(folder->known->table).kind);
    folder->memory = g_hash_table_lookup(lister->memories, folder->key);
    folder->remembered = g_hash_table_lookup(lister->remembered, folder->key);
    folder->is_suspect = folder->remembered && folder->remembered->findings.count && lister->suspects++ < MOST_SUSPECTS;
    folder->hidden = folder->parent && (folder->parent->hidden || is_hidden(folder->key + name_at, true));
    folder->root = choose_root(lister, folder, folder->key + name_at);
    g_hash_table_insert(lister->layout->folders, (char *)folder->key, folder);
    *list_add(arena, &lister->folders) = folder; /* NOLINT(bugprone-sizeof-expression): a list of pointers */
    return lister->last = folder;
}

static void clear_file(void *file)
{
    g_free(((ListedFile *)file)->name);
}

static void keep_newest(Folder *folder, const char *name, const ObjectInfo *object, int64_t rank, size_t limit)
{
    if (!folder->newest) {
        folder->newest = g_array_sized_new(false, false, sizeof(ListedFile), LEAST_KEPT + 1);
        g_array_set_clear_func(folder->newest, clear_file);
    }
    guint at = folder->newest->len;
    for (const ListedFile *above; at && (above = folder_file(folder, at - 1),
                                        above->rank < rank || (above->rank == rank && strcmp(above->name, name) < 0));)
        at--;
    if (at >= limit)
        return;
    g_array_insert_vals(folder->newest, at, &(ListedFile){g_strdup(name), object->size, rank, object->mtime_ns}, 1);
    if (folder->newest->len > limit)
        g_array_remove_index(folder->newest, folder->newest->len - 1);
}

/* Whether the file is a table format's metadata, which then marks the table's folder. */
static bool note_metadata(Folder *folder, const char *name, const ObjectInfo *object)
{
    if (!folder->parent || folder->parent->hidden)
        return false;
    const char *folder_name = folder->key + strlen(folder->parent->key);
    FormatKind format =
        text_equal(folder_name, "_delta_log/") ? FORMAT_DELTA
        : text_equal(folder_name, ".hoodie/")  ? FORMAT_HUDI
        : text_equal(folder_name, "metadata/") && !is_hidden(name, false) && strstr(name, ".metadata.json")
            ? FORMAT_ICEBERG
            : FORMAT_UNKNOWN;
    Folder *table = folder->parent;
    /* A Delta or Hudi table may keep Iceberg metadata too, as a view of itself. */
    if (!format || format < table->table_format)
        return format;
    if (format != table->table_format && table->newest)
        g_array_set_size(table->newest, 0);
    table->table_format = format;
    int64_t version = format == FORMAT_DELTA ? delta_commit_version(name) : iceberg_metadata_version(name);
    if (version >= 0)
        keep_newest(table, name, object, version, format == FORMAT_DELTA ? SMALL_TABLE_FILES : LEAST_KEPT + 1);
    return true;
}

static FormatKind format_by_extension(const char *name)
{
    for (FormatKind kind = FORMAT_CSV; !format_is_table_format(kind); kind++)
        for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.'))
            if (text_starts_with(dot + 1, format_name(kind)))
                return kind;
    return FORMAT_UNKNOWN;
}

static void add_file(Lister *lister, Folder *folder, const char *name, const ObjectInfo *object)
{
    Folder *root = lister->crawl->configuration.combine ? lister->folders.items[0] : folder->root;
    if (!folder->named_as && lister->crawl->configuration.combine)
        folder->named_as = format_by_extension(name);
    folder->files++;
    folder->bytes += object->size;
    folder->fingerprint += hash_bytes(bytes_of(name), hash_bytes(bytes_of(object->etag), (uint64_t)object->size));
    bool fresh = file_is_fresh(folder, object->mtime_ns);
    root->fresh_folders += fresh && !folder->has_fresh;
    folder->has_fresh |= fresh;
    /* The limit only ever falls, so what is kept at the end is still the newest. */
    int64_t limit = lister->target->sample_size                                      ? lister->target->sample_size
                    : ++root->table_files <= SMALL_TABLE_FILES || folder->is_suspect ? SMALL_TABLE_FILES
                    : fresh ? SMALL_TABLE_FILES / root->fresh_folders
                            : 0;
    if (!folder->table_format)
        keep_newest(folder, name, object, object->mtime_ns, (size_t)MAX(limit, LEAST_KEPT));
}

static bool skip(Lister *lister, const char *key, const char *reason)
{
    Crawl *crawl = lister->crawl;
    g_autofree char *valid = g_utf8_make_valid(key, -1);
    if (crawl->manifest->findings.count < MOST_FINDINGS)
        findings_add(crawl->arena, &crawl->manifest->findings, FINDING_SKIPPED,
                     target_location(crawl->arena, lister->target, valid), "%s", reason);
    return true;
}

static bool has_odd_part(const char *key)
{
    return *key == '/' || strstr(key, "//");
}

static bool visit(void *data, const ObjectInfo *object, Error *error)
{
    (void)error;
    Lister *lister = data;
    if (++lister->layout->objects % 1024 == 0)
        crawl_progress(lister->crawl, "listed %" PRId64 " objects in %zu folders", lister->layout->objects,
                       lister->folders.count);
    const char *key = object->key;
    size_t length = strlen(key);
    if (!g_utf8_validate_len(key, length, NULL) || has_odd_part(key))
        return skip(lister, key, "has a name that engines cannot use: it is not UTF-8, or has two slashes in a row");
    const char *name = key + parent_length(key, length);
    Folder *folder = folder_at(lister, key, (size_t)(name - key));
    bool excluded = lister->exclusions && g_regex_match(lister->exclusions, key, 0, NULL);
    /* Even when excluded, metadata keeps a table's files from being taken for plain ones. */
    if (note_metadata(folder, name, object) || folder->hidden || is_hidden(name, false))
        return true;
    if (object->kind == OBJECT_UNFOLLOWED) {
        const char *as_folder = text_concat(lister->crawl->arena, key, "/");
        folder_at(lister, as_folder, length + 1); /* what it leads to has not vanished */
        return excluded || skip(lister, key, "is a link that skep does not follow, or no regular file");
    }
    if (!object->size || g_str_has_suffix(name, "_$folder$"))
        return true;
    if (!excluded)
        add_file(lister, folder, name, object);
    else if (!folder->excluded)
        folder->excluded = arena_strdup(lister->crawl->arena, name);
    return true;
}

static bool memory_fits(const TableMemory *memory, const KnownTable *known)
{
    return memory->table_id == (known ? known->table->id : 0);
}

static bool index_plan(Lister *lister)
{
    Crawl *crawl = lister->crawl;
    size_t skipped = strlen(lister->target->place);
    EACH (memory, lister->target->memories)
        g_hash_table_insert(lister->memories, (char *)memory->place + skipped, memory);
    /* Of several tables in one place, the one that was crawled before is crawled again. */
    EACH (known, lister->target->tables) {
        char *key = (char *)known->table->place + skipped;
        const TableMemory *memory = g_hash_table_lookup(lister->memories, key);
        if (!g_hash_table_contains(lister->known, key) || (memory && memory_fits(memory, known)))
            g_hash_table_insert(lister->known, key, known);
    }
    EACH (memory, lister->target->memories) {
        const char *key = memory->place + skipped;
        FolderMemories folders = {0};
        if (!memory_fits(memory, g_hash_table_lookup(lister->known, key)))
            g_hash_table_remove(lister->memories, key);
        else if (memory->folders.size && !wire_decode(crawl->arena, memory->folders, &folder_memories_shape, &folders,
                                                      WIRE_STORED, crawl->error))
            return false;
        EACH (folder, folders)
            g_hash_table_insert(lister->remembered, text_concat(crawl->arena, key, folder->key), folder);
    }
    return true;
}

/* What a folder's data would look like as partitions of `root`. */
typedef struct {
    int64_t depth;
    FormatKind format;
    bool mixed;
} Likeness;

/* Moves each root up to the highest folder under which all data lies equally deep and is named as one format. */
static void combine(Lister *lister)
{
    g_autoptr(GHashTable) below = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    EACH (at, lister->folders) {
        const Folder *folder = *at;
        bool claimed = folder->root->known || folder->root->table_format;
        Likeness own = {count_slashes(folder->key), folder->named_as, claimed};
        for (const Folder *above = folder->root; above && (folder->files || folder->table_format);
             above = above->parent) {
            Likeness *all = g_hash_table_lookup(below, above);
            if (!all)
                g_hash_table_insert(below, (void *)above, all = g_memdup2(&own, sizeof own));
            all->mixed |=
                claimed || all->depth != own.depth || (all->format && own.format && all->format != own.format);
            all->format = MAX(all->format, own.format);
        }
    }
    EACH (at, lister->folders)
        for (Folder *above = (*at)->root; above && (*at)->files; above = above->parent) {
            const Likeness *all = g_hash_table_lookup(below, above);
            if (!all->mixed)
                (*at)->root = above;
        }
}

static int compare_folders(const void *a, const void *b)
{
    const Folder *first = *(Folder *const *)a, *second = *(Folder *const *)b;
    return strcmp(first->root == second->root ? first->key : first->root->key,
                  first->root == second->root ? second->key : second->root->key);
}

static void group(Lister *lister)
{
    Arena *arena = lister->crawl->arena;
    const CrawlerConfiguration *configuration = &lister->crawl->configuration;
    EACH (at, lister->folders) {
        Folder *folder = *at, *above = folder->parent ? folder->parent->root : NULL;
        if (above && (above->table_format || (above->known_as_table_format && !folder->known)))
            folder->root = above;
        else if (folder->table_format)
            folder->root = folder;
    }
    if (configuration->combine && !configuration->table_level)
        combine(lister);
    Folders kept = {0};
    EACH (at, lister->folders)
        if ((*at)->files || (*at)->table_format)
            *list_add(arena, &kept) = *at; /* NOLINT(bugprone-sizeof-expression): a list of pointers */
    if (kept.count)
        qsort(kept.items, kept.count, sizeof(void *), compare_folders);
    Dataset *dataset = NULL;
    EACH (at, kept) {
        Folder *root = (*at)->root;
        if (!dataset || dataset->root != root) {
            dataset = list_add(arena, &lister->layout->datasets);
            *dataset = (Dataset){.root = root, .folders = {.items = at}};
            dataset->grouping = root->known                  ? GROUPED_BY_TABLE
                                : configuration->table_level ? GROUPED_BY_LEVEL
                                : configuration->combine     ? GROUPED_BY_COMBINING
                                                             : GROUPED_BY_NAMES;
        }
        dataset->folders.count++;
    }
}

/* S3 cannot tell an empty prefix from a missing one. On disk, a missing folder may be an unmounted one. */
static bool list_target(Lister *lister)
{
    Crawl *crawl = lister->crawl;
    const char *place = lister->target->place;
    return objects_list(crawl->storage, place, LIST_RECURSIVE, visit, lister, crawl->error) ||
           (place_is_s3(place) && error_forgive_missing(crawl->error));
}

typedef struct {
    Lister *lister;
    GHashTable *wanted; /* the keys of folders */
    const char *listed; /* the key of the folder that is being listed */
} PartialListing;

static bool visit_if_wanted(void *data, const ObjectInfo *object, Error *error)
{
    const PartialListing *partial = data;
    g_autofree char *key = g_strconcat(partial->listed, object->key, NULL);
    g_autofree char *folder = g_strndup(key, parent_length(key, strlen(key)));
    ObjectInfo from_target = *object;
    from_target.key = key;
    return !g_hash_table_contains(partial->wanted, folder) || visit(partial->lister, &from_target, error);
}

/* A few are listed one by one, and many are picked from a listing of all. */
static bool list_only_folders(Lister *lister)
{
    Crawl *crawl = lister->crawl;
    Strings keys = lister->target->only_folders;
    g_autoptr(GHashTable) wanted = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (key, keys)
        g_hash_table_add(wanted, (char *)*key);
    bool are_few = keys.count <= MOST_LISTED_APART;
    for (size_t i = 0; i < (are_few ? keys.count : 1); i++) {
        PartialListing partial = {lister, wanted, are_few ? keys.items[i] : ""};
        if (!objects_list(crawl->storage, text_concat(crawl->arena, lister->target->place, partial.listed),
                          LIST_RECURSIVE, visit_if_wanted, &partial, crawl->error) &&
            !error_forgive_missing(crawl->error))
            return false;
    }
    return true;
}

bool layout_read(Crawl *crawl, const Target *target, Layout *layout)
{
    *layout = (Layout){.folders = g_hash_table_new(g_str_hash, g_str_equal)};
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) memories = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) remembered = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) scratch = g_string_new(NULL);
    g_autoptr(GRegex) exclusions = NULL;
    if (!globs_compile(target->exclusions, &exclusions, crawl->error))
        return false;
    Lister lister = {crawl,
                     target,
                     layout,
                     exclusions,
                     known,
                     memories,
                     remembered,
                     .scratch = scratch,
                     .level = count_slashes(target->place) - (place_is_s3(target->place) ? 2 : 1)};
    if (!index_plan(&lister) || !(target->only_folders.count ? list_only_folders : list_target)(&lister))
        return false;
    group(&lister);
    return true;
}

void layout_release(Layout *layout)
{
    GHashTableIter folders;
    g_hash_table_iter_init(&folders, layout->folders);
    for (void *folder; g_hash_table_iter_next(&folders, NULL, &folder);)
        g_clear_pointer(&((Folder *)folder)->newest, g_array_unref);
    g_hash_table_unref(layout->folders);
}
