/* What the last crawl of each table found there. */
#pragma once

#include "catalog/catalog.h"

typedef struct {
    int64_t table_id, run;
    const char *crawler;  /* NULL for a crawl without a stored crawler */
    const char *drift;    /* in words; NULL if the files fit the table */
    int64_t files, bytes; /* as listed; 0 if they were not */
} TableCrawl;
typedef LIST(TableCrawl) TableCrawls;

/* Tables that have been dropped meanwhile are skipped. */
MUST_CHECK bool last_crawls_record(Context *context, TableCrawls crawls);
/* The stored crawler that last crawled the table, or NULL. */
MUST_CHECK bool last_crawler_get(Context *context, int64_t table_id, const char **crawler);
MUST_CHECK bool table_was_crawled(Context *context, int64_t table_id, bool *was);
