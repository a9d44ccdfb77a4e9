/* The history of a table's definition. A version is a Table; its `version`, `update_time`, `author` and `source` say
 * which it is, and who made it when.
 *
 * Every alter makes a version. The one replaced is kept, unless it differed from its own predecessor in statistics and
 * pointers only, or the caller skips archiving and the columns are unchanged. Of the versions that changed no column,
 * only the newest VERSIONS_KEPT stay. */
#pragma once

#include "catalog/catalog.h"

enum { VERSIONS_KEPT = 100 };

/* Newest first, from the current one, or from the one below `before` if that is set. */
MUST_CHECK bool versions_list(Context *context, const char *database, const char *name, MaybeInt before, size_t limit,
                              Tables *versions);
MUST_CHECK bool version_get(Context *context, const char *database, const char *name, int64_t version, Table **table);
/* The current version cannot be deleted. */
MUST_CHECK bool version_delete(Context *context, const char *database, const char *name, int64_t version);

/* Makes a new version with an old one's definition. The name, the location, who owns the files, and the statistics stay
 * as they are now, since they describe today's files. Iceberg tables keep their schema elsewhere, and are refused. */
MUST_CHECK bool version_restore(Context *context, const char *database, const char *name, int64_t version,
                                MaybeInt expected_version, Table **table);

/* Whether the parameter changes with the data rather than the definition. */
bool parameter_is_routine(const char *key);

/* In an alter's transaction: numbers `table`, and keeps `old` if the rules above say so. */
void versions_advance(Context *context, const Table *old, Table *table, bool skip_archive);
