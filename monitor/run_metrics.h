/* The metrics of jobs, crawlers and scheduled compactions. */
#pragma once

#include "monitor/scrape.h"

Collector collect_runs;
