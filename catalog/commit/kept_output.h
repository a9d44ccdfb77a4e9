/* Rows that `skep reconcile --keep` leaves in a folder came from input that the bookmarks call new. Only the operator
 * can tell which input that was, so no job appends there by its bookmark until that has been set by hand. */
#pragma once

#include "catalog/catalog.h"

/* In a write transaction. Whatever was cleared for the folder before no longer is. */
void kept_output_record(Context *context, const char *place);

/* For after the job's bookmark has been reset, rewound or caught up. */
MUST_CHECK bool kept_output_clear(Context *context, const char *job);

/* Fails with ERROR_REFUSED, naming the ways on, unless the job's run may append to the folder, or to the one that a
 * hidden `place` lies in. */
MUST_CHECK bool kept_output_require_cleared(Context *context, const char *job, int64_t run, const char *place);
