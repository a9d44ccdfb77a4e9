/* Questions about the whole catalog that indexes and totals answer, without reading a partition or a definition. */
#pragma once

#include "catalog/catalog.h"

typedef enum { TROUBLE_DRIFT, TROUBLE_STALE, TROUBLE_SMALL_FILES } Trouble;

typedef struct {
    const char *database, *name;
    int64_t id;
    int64_t time; /* of the crawl that found drift; of the last data in a stale table; or of the count of files */
    int64_t run;  /* these two are of drift */
    const char *message;
} TroubledTable;
typedef LIST(TroubledTable) TroubledTables;

/* In order of `database.name`, which is also what a page goes by. With a `table_id` other than 0, that table alone.
 *
 * A table is stale once it has had no new data for longer than its STALE_PARAMETER (catalog/totals/sizes.h) says.
 * Without one, it must have had data on three days, and now none for a day and for twice its longest recent gap; after
 * 30 more days it counts as retired. */
MUST_CHECK bool troubled_tables_list(Context *context, Trouble trouble, int64_t table_id, Page page,
                                     TroubledTables *tables);

MUST_CHECK bool tables_count(Context *context, const char *database, int64_t *count);

typedef LIST(int64_t) RunIds;

/* Of each name of this kind, in order of name: the newest run that has ended. */
MUST_CHECK bool last_runs_list(Context *context, const char *kind, bool failed_only, const char *after, RunIds *runs);
