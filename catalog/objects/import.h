/* Takes in another metastore's objects, as they are and without touching files.
 *
 * An object that is absent is copied, and one that is equal is counted. One that differs, or cannot be stored, is left
 * out and named; the rest of its batch still applies. So a batch may be sent any number of times. */
#pragma once

#include "catalog/catalog.h"
#include "schema/import.h"

/* One transaction, under RULES_COPY whatever the context says. */
MUST_CHECK bool import_batch(Context *context, const ImportBatch *batch, ImportReport *report);
