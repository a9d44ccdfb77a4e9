/* What the operations on stored definitions and on their runs share. */
#pragma once

#include "catalog/runs/definitions.h"
#include "catalog/runs/runs.h"
#include "server/glue/common.h"

typedef struct {
    const char *next_token;
    MaybeInt limit;
    Parameters tags; /* that each must have */
} Listing;

/* Makes a Listing of a request that has members of the same names. */
#define LISTING_OF(request) (&(Listing){(request)->next_token, (request)->limit, (request)->tags})

/* How one kind of definition is shown. */
typedef struct {
    const char *kind;
    const Shape *shape;
    /* Fills a zeroed value of `shape`. */
    bool (*view)(Context *context, const Definition *definition, void *view);
    /* May be NULL. Whether a list is to have it. */
    bool (*passes)(const ApiCall *call, const Definition *definition, const void *view);
} Viewer;

/* Writes a page of views, or only of names, as the reply's `member`. */
MUST_CHECK bool stored_list(ApiCall *call, const Viewer *viewer, const Listing *listing, const char *member,
                            bool names_only);
MUST_CHECK bool stored_view(Context *context, const Viewer *viewer, const char *name, void **view);

typedef struct {
    AnyList found;
    Strings missing;
} BatchReply;

#define BATCH_OF(found_json, missing_json, element)                                                       \
    STRUCT_OF(BatchReply, MEMBER(BatchReply, found, found_json, LIST_OF(element), .flags = FIELD_FILLED), \
              MEMBER(BatchReply, missing, missing_json, &strings_shape, .flags = FIELD_FILLED))

/* Fills the call's BatchReply. */
MUST_CHECK bool stored_batch(ApiCall *call, const Viewer *viewer, Strings names);

/* The run whose id is `text`. Fails with ERROR_NOT_FOUND unless it has that kind and name; either may be NULL. */
MUST_CHECK bool run_find(Context *context, const char *text, const char *kind, const char *name, Run **run);
const char *run_id_text(Arena *arena, int64_t id);
/* Where a page of runs goes on, for runs_list. */
int64_t pager_last_run(const Pager *pager);

/* Of a filter, in seconds. */
typedef struct {
    MaybeDouble after, before;
} TimeRange;

static inline bool time_range_holds(TimeRange range, double time)
{
    return (!range.after.set || time > range.after.value) && (!range.before.set || time < range.before.value);
}

static inline MaybeDouble seconds_of(int64_t milliseconds)
{
    return (MaybeDouble){(double)milliseconds / 1000, milliseconds != 0};
}
