/* What a list of tables shows of each, which is small however many columns it has. */
#pragma once

#include "schema/objects.h"

typedef struct {
    const char *name; /* not stored */
    int64_t id;
    const char *type; /* as Hive clients see it */
    const char *comment, *description, *owner;
    MaybeInt owner_type;
    const char *format; /* its name, "view", or NULL if it is unknown */
    int64_t columns;    /* with the partition keys */
    bool pinned, is_partitioned;
    Bytes trigrams; /* a Bloom filter of every three bytes in its texts */
} TableOutline;

/* Outlines are stored, so a change to what they hold needs a migration that makes them anew. */
extern const Shape table_outline_shape;

TableOutline table_outline(Arena *arena, const Table *table);

/* What a search looks in, in lower case: names, comments, the owner, the location and the values of parameters. */
Strings table_texts(Arena *arena, const Table *table);
/* False only if none of those holds `text`, which is in lower case. */
bool outline_may_mention(const TableOutline *outline, const char *text);
