/* Numbers as spreadsheets save them, with a decimal comma or with separators between thousands. No engine reads those
 * as numbers, so their columns are strings, and the report must say how to get at the values. */
#pragma once

#include "crawler/formats/sample.h"

enum { DECIMAL_POINT = 1, DECIMAL_COMMA = 2, NO_SPELLING = DECIMAL_POINT | DECIMAL_COMMA };

/* What one column's values have in common. It starts zeroed. */
typedef struct {
    unsigned ruled_out; /* the spellings that some value does not have */
    Bytes example;      /* the first value with a comma, or else the first with a point */
    size_t line;
    bool has_comma, has_point;
} Numbers;

/* Spares ordinary columns the work: a whole number has every spelling, and one plain fraction tells as much as many. */
static inline bool numbers_may_learn(const Numbers *numbers, TypeKind kind)
{
    return kind == TYPE_DOUBLE ? !numbers->ruled_out : !type_is_integer(kind) && numbers->ruled_out != NO_SPELLING;
}

/* The field must last as long as `numbers`. */
void numbers_observe(Numbers *numbers, Bytes field, size_t line);

/* Notes the columns that need it. `columns` has one for each member of the sample's row. */
void numbers_note(Arena *arena, const Numbers *columns, Sample *sample);
