/* Numbers as spreadsheets save them, with a decimal comma or with separators between thousands. No engine reads those
 * as numbers, so their columns are strings, and the report must say how to get at the values. */
#pragma once

#include "crawler/formats/sample.h"

/* What one column's values have in common. It starts zeroed. */
typedef struct {
    unsigned ruled_out; /* the spellings that some value does not have */
    Bytes example;      /* the first value with a comma, or else the first with a point */
    size_t line;
    bool has_comma, has_point;
} Numbers;

/* The field must last as long as `numbers`. */
void numbers_observe(Numbers *numbers, Bytes field, size_t line);

/* Notes the columns that need it. `columns` has one for each member of the sample's row. */
void numbers_note(Arena *arena, const Numbers *columns, Sample *sample);
