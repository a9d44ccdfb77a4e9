/* Locations, as clients write them, and places, which identify the folder behind a location.
 *
 * A location is `file:/a/b`, `/a/b`, `s3://bucket/a/b` or a URI of any other scheme. As in Hadoop, it is not
 * percent-encoded: `p=a%2Fb` is a folder of exactly that name.
 *
 * A place is `/a/b/` with links resolved, `s3://bucket/a/b/` for s3, s3a and s3n alike, or `scheme://host/a/b/`. It
 * always ends in a slash, so one folder holds another exactly when its place is a prefix of the other's, and `orders/`
 * never matches `orders_old/`. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* Hive's spelling: a plain path gains `file:`; `.`, `..`, doubled and trailing slashes go. Refuses a relative path. */
MUST_CHECK bool location_normalise(Arena *arena, const char *location, const char **normal, Error *error);

/* `location/child`, with one slash between them. */
const char *location_join(Arena *arena, const char *location, const char *child);

/* NULL if the location is unset, empty or relative. Links are resolved as far as the path exists. */
const char *place_of(Arena *arena, const char *location);

/* Without the final slash: the path of the file, if that is what the place names. */
static inline const char *place_path(Arena *arena, const char *place)
{
    return arena_strndup(arena, place, strlen(place) - 1);
}

static inline bool place_holds(const char *outer, const char *inner)
{
    return text_starts_with(inner, outer);
}

/* The top of a file system or of a bucket. */
static inline bool place_is_root(const char *place)
{
    const char *authority = place[0] == '/' ? NULL : strstr(place, "://");
    return text_equal(authority ? strchr(authority + 3, '/') : place, "/");
}

static inline bool place_is_local(const char *place)
{
    return place[0] == '/';
}

static inline bool place_is_s3(const char *place)
{
    return text_starts_with(place, "s3://");
}
