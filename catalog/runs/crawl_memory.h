/* What the crawler remembers of each table's folder. It is a cache in a form that only the crawler knows. */
#pragma once

#include "catalog/catalog.h"

typedef LIST(Bytes) CrawlMemories;

/* Those of `place` and the folders below it. */
MUST_CHECK bool crawl_memory_list(Context *context, const char *database, const char *place, CrawlMemories *memories);
/* Unset bytes forget it. Does nothing if there is no such database. */
MUST_CHECK bool crawl_memory_put(Context *context, const char *database, const char *place, Bytes memory);

/* The folders that the last crawl of a table did not make partitions, which jobs then do not register either. Both run
 * in a transaction. */
void withheld_folders_set(Context *context, int64_t table_id, Strings places);
bool folder_is_withheld(Context *context, int64_t table_id, const char *place);
