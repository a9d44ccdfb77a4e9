/* Tags on databases, tables, crawlers and jobs. They follow a table's rename, and triggers delete them with their
 * object. */
#pragma once

#include "catalog/catalog.h"

enum { MOST_TAGS = 50, LONGEST_TAG_KEY = 128, LONGEST_TAG_VALUE = 256 };

/* The two ends of an ARN's last part, such as "database" and "sales", or "table" and "sales/orders". */
typedef struct {
    const char *kind, *name;
} Tagged;

/* Each fails if the object is missing. The tags come in the order of their keys. */
MUST_CHECK bool tags_get(Context *context, Tagged resource, Parameters *tags);
/* Replaces the values of keys that are there. */
MUST_CHECK bool tags_add(Context *context, Tagged resource, Parameters tags);
MUST_CHECK bool tags_remove(Context *context, Tagged resource, Strings keys);
