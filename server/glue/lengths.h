/* AWS's limits on the lengths of text in databases, tables and partitions. They hold for the Glue API, and not for
 * REST.
 *
 * Thrift clients store longer text, and a Glue client that updates such an object, or copies a table's descriptor into
 * a partition, sends it back. So text that the catalog already has there always passes. Each fails with
 * ERROR_TOO_LARGE. */
#pragma once

#include "server/operations.h"

MUST_CHECK bool check_database_lengths(ApiCall *call, const char *name, const Database *database);
MUST_CHECK bool check_table_lengths(ApiCall *call, const Table *table);
/* `values` are those that it has now, if it exists. */
MUST_CHECK bool check_partition_lengths(ApiCall *call, const char *database, const char *table, Strings values,
                                        const Partition *partition);
