/* Lists a target, and groups its folders into tables by their names alone, so that no schema can split a table.
 *
 * A folder named `key=value`, or by a number or a date, is a partition of the table above it, and so is all below it.
 * A folder named by a word starts a table. An existing table's location, a table level and combining overrule that.
 *
 * Of a folder's files only a count, a fingerprint and the newest few are kept, so memory follows the folders. */
#pragma once

#include "crawler/plan.h"
#include "storage/storage.h"

#include <glib.h>

/* Every file of a table with no more than this is sampled. In a larger one, so many are shared among its folders. */
enum { SMALL_TABLE_FILES = 100 };

typedef struct {
    char *name;
    int64_t size;
    int64_t rank; /* its time; or its version, in a table format's metadata */
    int64_t mtime_ns;
} ListedFile;

typedef struct Folder Folder;
struct Folder {
    const char *key; /* from the target on */
    Folder *parent, *root;
    bool hidden;
    const KnownTable *known; /* the table that lies here */
    bool known_as_table_format;
    const TableMemory *memory;
    const FolderMemory *remembered;
    FormatKind table_format; /* whose metadata it holds; `newest` are then those files */
    int64_t files, bytes;
    uint64_t fingerprint;
    bool is_suspect;      /* it had findings, which a sample of only its newest file could overlook */
    bool has_fresh;       /* a file newer than any that is remembered */
    FormatKind named_as;  /* what its files' extensions say, if anything */
    GArray *newest;       /* of ListedFile, highest rank first */
    const char *excluded; /* one such file's name */

    int64_t table_files, fresh_folders; /* at a root, so far */
};
typedef LIST(Folder *) Folders;

typedef enum { GROUPED_BY_NAMES, GROUPED_BY_TABLE, GROUPED_BY_LEVEL, GROUPED_BY_COMBINING } Grouping;

typedef struct {
    Folder *root;
    Grouping grouping;
    Folders folders; /* those with data, in order */
} Dataset;

typedef struct {
    GHashTable *folders; /* by key: every folder that holds anything, at any depth */
    LIST(Dataset) datasets;
    int64_t objects;
} Layout;

typedef struct {
    Arena *arena;
    Storage *storage;
    const CrawlPlan *plan;
    CrawlerConfiguration configuration;
    CrawlManifest *manifest;
    Error *error;
    int64_t next_progress; /* when it is next worth telling */
} Crawl;

void crawl_progress(Crawl *crawl, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Fails unless the listing is complete. Release the layout either way. */
MUST_CHECK bool layout_read(Crawl *crawl, const Target *target, Layout *layout);
void layout_release(Layout *layout);

static inline ListedFile *folder_file(const Folder *folder, size_t index)
{
    return folder->newest && index < folder->newest->len ? &g_array_index(folder->newest, ListedFile, index) : NULL;
}

static inline bool file_is_fresh(const Folder *folder, int64_t rank)
{
    return !folder->remembered || rank > folder->remembered->newest;
}

/* The location of a key of the target, without a slash at its end. */
const char *target_location(Arena *arena, const Target *target, const char *key);
