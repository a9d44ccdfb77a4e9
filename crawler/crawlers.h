/* Stored crawlers and classifiers, and starting crawls. A crawl is a run (catalog/runs/runs.h) whose summary is a
 * CrawlSummary and whose result is a CrawlReport. */
#pragma once

#include "catalog/runs/definitions.h"
#include "catalog/runs/scheduler.h"
#include "crawler/definition.h"
#include "crawler/report.h"

#define CRAWLER_KIND "crawler"
#define CLASSIFIER_KIND "classifier"
#define CRAWL_KIND "crawl" /* runs without a stored crawler, named by their database */

extern const Runner crawler_runner, crawl_runner;

typedef struct {
    Crawler crawler;
    Definition definition;
} StoredCrawler;

MUST_CHECK bool crawler_create(Context *context, Crawler *crawler);
/* Replaces it whole. Fails with ERROR_RUNNING while it runs, unless only its schedule changes. */
MUST_CHECK bool crawler_update(Context *context, Crawler *crawler, bool paused);
MUST_CHECK bool crawler_get(Context *context, const char *name, StoredCrawler *stored);
MUST_CHECK bool crawler_of_definition(Context *context, const Definition *definition, StoredCrawler *stored);

MUST_CHECK bool crawler_start(Context *context, const char *name, bool dry_run, int64_t *run);
/* Crawls once, storing no crawler. */
MUST_CHECK bool crawl_start(Context *context, Crawler *crawler, bool dry_run, int64_t *run);

/* Samples folders of a table, given by their places, and writes nothing. `withheld` maps the places that a crawl would
 * not make partitions to the reasons. Call it within a run, and outside any transaction. */
MUST_CHECK bool crawl_judge_folders(Context *context, ActiveRun *active, const Table *table, Strings places,
                                    Parameters *withheld);

bool crawl_is_dry_run(Context *context, const Run *run);
/* Zeroed where the run has none. */
MUST_CHECK bool crawl_summary_of(Context *context, const Run *run, CrawlSummary *summary);
MUST_CHECK bool crawl_report_of(Context *context, const Run *run, CrawlReport *report);

typedef struct {
    Classifier classifier;
    Definition definition;
} StoredClassifier;

MUST_CHECK bool classifier_create(Context *context, const Classifier *classifier);
MUST_CHECK bool classifier_update(Context *context, const Classifier *classifier);
MUST_CHECK bool classifier_get(Context *context, const char *name, StoredClassifier *stored);
MUST_CHECK bool classifier_of_definition(Context *context, const Definition *definition, StoredClassifier *stored);
