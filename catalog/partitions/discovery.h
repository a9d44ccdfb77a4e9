/* Finds the partition folders that lie in a table's folder. It reads storage only, and never the catalog.
 *
 * As in Hive, a folder is a partition whether or not it holds files. So only the levels above the partitions are
 * listed, many at once, and the cost does not depend on the number of files. */
#pragma once

#include "schema/filter.h"
#include "schema/formats.h"
#include "storage/storage.h"

/* Crawlers, Glue's too, set it on the tables that they make. */
#define CRAWLED_PARAMETER "typeOfData"

typedef struct {
    const char *folder; /* below the table's, as it is spelled there, as in `DT=2024-01-01/shop=a%2Fb` */
    Strings values;
} PartitionFolder;

/* Something that was left alone, and that the user should hear of. Both texts are valid UTF-8. */
typedef struct {
    const char *path, *reason;
} Skipped;
typedef LIST(Skipped) SkippedList;

typedef struct {
    bool exists;             /* the table's folder does */
    FormatKind table_format; /* FORMAT_DELTA or FORMAT_HUDI if their log is there; then nothing else is set */
    LIST(PartitionFolder) partitions;
    SkippedList skipped; /* hidden names are passed over in silence */
} Discovery;

/* A folder is `key=value`, with the key in any case and Hive's escapes. A key that `are_bare` marks also takes a bare
 * value. No folder is entered that `filter`, which may be NULL, rules out. Both lists are in order of path. Fails if
 * any listing does. */
MUST_CHECK bool partition_folders_find(Storage *storage, Arena *arena, const char *place, Columns keys,
                                       const bool *are_bare, const Filter *filter, Discovery *discovery, Error *error);

/* Sets `exists[i]` for each place, asking for many at once. A file of that name counts. Fails if any answer does. */
MUST_CHECK bool places_exist(Storage *storage, Strings places, bool *exists, Error *error);

/* Fails, saying why, unless skep may list the place. Locally it must be permitted; on S3 the credentials decide. */
MUST_CHECK bool place_require_listable(const Storage *storage, const char *place, Error *error);
