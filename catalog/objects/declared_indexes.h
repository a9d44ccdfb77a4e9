/* Glue's partition indexes. They are only recorded and reported, since every partition key is indexed anyway. */
#pragma once

#include "catalog/catalog.h"

enum { MOST_DECLARED_INDEXES = 3 };

typedef struct {
    const char *name;
    Strings keys;
} DeclaredIndex;
typedef LIST(DeclaredIndex) DeclaredIndexes;

extern const Shape declared_index_shape;

MUST_CHECK bool declared_index_add(Context *context, const char *database, const char *table,
                                   const DeclaredIndex *index);
MUST_CHECK bool declared_index_delete(Context *context, const char *database, const char *table, const char *name);

/* In the order of their creation. An index is left out once the table lacks one of its keys. */
MUST_CHECK bool declared_indexes_list(Context *context, const Table *table, DeclaredIndexes *indexes);
