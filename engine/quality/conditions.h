/* What DQDL's conditions mean: for a number that was measured, and as SQL for each row. */
#pragma once

#include "engine/compute/session.h"
#include "engine/quality/dqdl.h"

/* One metric's values in earlier runs, newest first. */
typedef LIST(double) Series;

double operand_value(const Operand *operand, Series history);
bool condition_holds(const Condition *condition, double value, Series history);

/* True for a row that complies, and false or NULL for any other. `value` is SQL, of type `kind`. */
const char *condition_sql(Arena *arena, const Dialect *dialect, const Condition *condition, const char *value,
                          TypeKind kind);

/* SQL for the microseconds since 1970 of a date, a time, or text that is one; else NULL. */
const char *time_sql(Arena *arena, const Dialect *dialect, const char *value, TypeKind kind);

/* SQL as rules have it, made DuckDB's: `primary` is a name and no keyword, and backticks quote names. */
const char *rule_sql(Arena *arena, const char *text);
