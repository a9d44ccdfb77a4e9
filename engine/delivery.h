/* Takes files from a run's scratch folder, or from where Spark wrote them, to a table's staging folder, and on through
 * the commit. */
#pragma once

#include "catalog/commit/commit.h"
#include "engine/worker.h"
#include "storage/objects.h"

/* Set the context, and make the commit's table and changes. */
typedef struct {
    Context *context;
    TableCommit commit;
    LIST(ObjectPut) puts;
    LIST(ObjectCopy) copies;
} Delivery;

/* Checks the commit, and opens its staging folder if it has changes. */
MUST_CHECK bool delivery_open(Delivery *delivery);
/* Names a file of the change, and counts it in the change and the report. */
SlotFile delivery_add(Delivery *delivery, SlotChange *change, const OutputFile *file, RunReport *report);
MUST_CHECK bool delivery_upload(Delivery *delivery, ActiveRun *active);
/* Deletes whatever is staged and no longer needed. */
void delivery_close(Delivery *delivery);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Delivery, delivery_close)

/* The slots of the commit's changes, listed anew. */
MUST_CHECK bool delivery_list(const Delivery *delivery, Slots *slots);

/* Fails with ERROR_CONFLICT unless the slot has all the files that were `read`, and, with `exactly`, no others. */
MUST_CHECK bool slot_require_unchanged(Context *context, const Slot *slot, SlotFiles read, bool exactly);

/* How often a run starts over because another writer got in its way. */
enum { MOST_REDOS = 3 };
