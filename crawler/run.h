/* The server's part of a crawl: see crawler/plan.h. */
#pragma once

#include "catalog/runs/scheduler.h"
#include "crawler/plan.h"

MUST_CHECK bool crawl_plan(Context *context, Crawler *crawler, CrawlPlan *plan);
/* A plan that looks at only these folders of one table, given by their places, and samples each afresh. */
MUST_CHECK bool crawl_plan_folders(Context *context, const Table *table, Strings places, CrawlPlan *plan);

/* Commits table by table, and many partitions in several transactions, so that other writers get their turn. A crash
 * or a stop between two leaves a catalog that the next crawl completes. Fills the report even if it fails. */
MUST_CHECK bool crawl_commit(Context *context, ActiveRun *active, const Crawler *crawler, CrawlManifest *manifest,
                             CrawlReport *report);
/* After that, unless it was a dry run: notes each table's drift and size, for catalog/totals/overview.h. */
MUST_CHECK bool crawl_remember_tables(Context *context, int64_t run, const Crawler *crawler,
                                      const CrawlManifest *manifest);
