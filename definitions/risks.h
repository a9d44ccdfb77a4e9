/* Which changes to a table could make its existing files unreadable, or read wrongly, in Spark or Trino. */
#pragma once

#include "definitions/declaration.h"

/* One sentence for each. */
Strings risks_of(Arena *arena, const Declaration *before, const Declaration *after);

/* Whether each value of an existing partition still belongs to the key in its position. */
bool keys_keep_partitions(Columns before, Columns after);

/* `before`, where each column whose position a new name has taken has that name. That is a rename wherever names are
 * not looked for in files: among the columns of CSV, and among partition keys. */
Columns columns_renamed(Arena *arena, Columns before, Columns after);
