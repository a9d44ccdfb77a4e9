/* Strict conversion of text to values, written straight into DuckDB's vectors. Nothing is rounded, cut or guessed. */
#pragma once

#include "engine/compute/session.h"

/* Where the values of one column, or of one member of it, go. */
typedef struct Cells Cells;
struct Cells {
    const Type *type;
    Bytes name;        /* of a column or a field */
    DuckVector vector; /* NULL if values are only checked */
    void *data;
    uint64_t *validity;
    Cells *members;        /* as the type's */
    size_t size, capacity; /* of an array or map: the items in its members */
    uint64_t seen_in;      /* for the JSON reader: the last object that had this field */
    bool truncates;        /* timestamps lose their digits beyond the microsecond */
};

void cells_init(Arena *arena, Cells *cells, const char *name, const Type *type);
/* Sets `truncates`, in the members too. */
void cells_truncate(Cells *cells);
/* Starts on an empty vector, or on none. */
void cells_attach(Cells *cells, DuckVector vector);

/* A row may be written again; the last value counts. */
void cells_put_null(Cells *cells, size_t row);

/* For scalar types. Returns NULL, or else why the text does not fit, as in "is not a whole number". `is_ascii` saves
 * the check for UTF-8. */
const char *cells_put_text(Cells *cells, size_t row, Bytes text, bool is_ascii);

/* An array or map has its items written first, from `size` on, after making room for each. A struct has no items. */
void cells_make_room(Cells *cells, size_t items);
void cells_put_container(Cells *cells, size_t row, size_t items);
