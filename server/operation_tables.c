/* The one list of the files of operations. `X(tag)` stands for the array `api_tag_operations`. Its order is that of
 * the OpenAPI document, and that in which routes are tried. */
#include "server/operations.h"

/* clang-format off */
#define EACH_TABLE(X) \
    X(database) \
    X(table) \
    X(version) \
    X(search) \
    X(statistics) \
    X(function) \
    X(tag) \
    X(event) \
    X(lock) \
    X(crawler) \
    X(crawl) \
    X(classifier) \
    X(definition) \
    X(repair) \
    X(job) \
    X(job_run) \
    X(script) \
    X(trigger) \
    X(ruleset) \
    X(evaluation) \
    X(compaction) \
    X(partition_read) \
    X(partition_write) \
    X(import) \
    X(backup) \
    X(key) \
    X(overview)
/* clang-format on */

#define DECLARE(name) extern const Operation api_##name##_operations[];
EACH_TABLE(DECLARE)

#define ROW(name) api_##name##_operations,
const Operation *const api_operation_tables[] = {EACH_TABLE(ROW) NULL};
