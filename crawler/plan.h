/* How a crawl works. The server writes a plan, which holds all that the catalog knows of the targets. A child process
 * lists, samples and decides, and writes a manifest of changes. The server commits those whose table is still as the
 * plan had it. A dry run stops before that.
 *
 * A key is a path from some folder on. A folder's key ends in a slash, or is empty. */
#pragma once

#include "crawler/definition.h"
#include "crawler/report.h"

#define CRAWLER_PARAMETER "UPDATED_BY_CRAWLER"
#define DEPRECATED_PARAMETER "DEPRECATED_BY_CRAWLER"

typedef struct {
    const char *key;     /* from the table's folder on */
    int64_t fingerprint; /* of its files' names, sizes and ETags; 0 to look again next time */
    int64_t newest;      /* the time of its newest file */
    bool withheld;       /* it was not made a partition */
    Findings findings;   /* repeated for as long as the folder and the table stay as they are */
} FolderMemory;
typedef LIST(FolderMemory) FolderMemories;

/* What the last crawl saw at one place. A user's edit is whatever differs between this and the table. */
typedef struct {
    const char *place;
    int64_t table_id; /* 0 if no table came of it */
    int64_t stamp;    /* table_stamp after that crawl */
    int64_t options;  /* a hash of the crawler's options that bear on sampling */
    bool created;     /* by a crawl */
    Columns columns;  /* named as in the files, and typed as a crawl last left them */
    Strings keys;     /* named as in the folders */
    const char *metadata_location;
    Bytes folders; /* FolderMemories, which only the child decodes */
} TableMemory;

typedef struct {
    const char *name;
    const char *key; /* from the table's folder on; NULL if it lies elsewhere */
    bool deprecated;
} KnownPartition;

typedef struct {
    Table *table;
    LIST(KnownPartition) partitions;
    bool partitions_differ; /* some have other columns than the table */
} KnownTable;

typedef struct {
    const char *database, *location, *place;
    Strings exclusions;
    int64_t sample_size;     /* 0 for the default */
    int64_t only_format;     /* a FormatKind, if tables of other formats are passed over */
    bool known_only;         /* no table is to be created */
    LIST(KnownTable) tables; /* those that lie in it */
    LIST(TableMemory) memories;
    Strings only_folders; /* if there are any, the keys of the only folders to look at */
} Target;

typedef struct {
    Crawler *crawler;
    Classifiers classifiers;
    Strings roots; /* these two as storage_new takes them */
    const char *state;
    Strings taken_names; /* in the crawler's database */
    LIST(Target) targets;
} CrawlPlan;

typedef struct {
    Strings values;
    const char *key; /* from the table's folder on */
} NewPartition;

typedef struct {
    TableReport *report; /* its outcome says what is to be done */
    const char *place;
    int64_t table_id, stamp; /* of the table that the plan had; 0 without one */
    Table *table;            /* the definition to create or to alter to, if any */
    LIST(NewPartition) partitions;
    Parameters vanished; /* names and places of partitions to drop or deprecate, as the crawler's policy says */
    Strings returned;    /* names of deprecated partitions whose files are back */
    TableMemory *memory; /* NULL if it stays; the server fills in the id and the stamp */
    bool forgets;
    bool cascades; /* the table's columns go to its partitions too */
} Change;

typedef struct {
    LIST(Change) changes;
    Findings findings;
    CrawlSummary *summary; /* of listing and reading only */
} CrawlManifest;

extern const Shape folder_memories_shape, table_memory_shape, crawl_plan_shape, crawl_manifest_shape;

/* Not for secrets. Results are stored, so a change costs one full crawl. */
uint64_t hash_bytes(Bytes bytes, uint64_t seed);

/* A hash of all in a definition that a crawl's decisions rest on. */
int64_t table_stamp(Arena *arena, const Table *table);
