/* A catalog that was opened on a read-only or full disk serves reads. It recovers nothing, keeps no house and starts
 * no runs, and it stays so until it is opened again. */
#pragma once

#include "catalog/catalog.h"

bool catalog_is_read_only(const Catalog *catalog);
/* Whether it is read-only, although its disk now takes writes. */
bool catalog_should_reopen(const Catalog *catalog);
