/* Hive's types as DuckDB has them, and back. */
#pragma once

#include "engine/compute/session.h"

/* A table's columns and then its partition keys, as the members of a struct. Refuses types that jobs cannot read. */
MUST_CHECK bool table_row_type(Arena *arena, const Table *table, Type **row, Error *error);

/* As SQL spells it. */
const char *type_sql(Arena *arena, const Type *type);
/* The caller destroys it. */
DuckType type_to_duck(const Type *type);

/* The Hive type to which a CAST loses nothing, or fails loudly. NULL if there is none: `lacking` then says what is
 * in the way, and what to do. */
Type *type_from_duck(Arena *arena, DuckType from, const char **lacking);

/* The same, for a column of either engine's. */
Type *type_of_column(Arena *arena, const QueryColumn *column, const char **lacking);

/* Whether a CAST from `narrow` to `wide` keeps every value. */
bool type_holds(Arena *arena, const Type *wide, const Type *narrow);
