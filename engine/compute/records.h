/* Turns the records of a block into rows: JSON lines and CSV. */
#pragma once

#include "engine/compute/source.h"

/* How the fields of one CSV file map to columns. */
typedef struct {
    size_t width;    /* the fields in a record */
    size_t *columns; /* for each field; the source's `width` for one that is not read */
    bool padded;     /* the header has a space after each delimiter, so that is no part of a value */
} CsvLayout;

/* One thread's place in one block. */
typedef struct {
    Source *source;
    Cells row;
    Arena scratch; /* for one record */
    const char *at, *end;
    int64_t line;         /* at `at` */
    const char *list_end; /* of a line of JSON that holds several records, while they are read */
    bool is_ascii;
    const CsvLayout *layout;
    bool has_met_blank;
    uint64_t objects;    /* JSON objects begun */
    GHashTable *ignored; /* JSON keys that have been noted */

    /* Of the last record. A column that has a fault is NULL in the row. */
    Record record;
    Faults faults;
} Parser;

/* Each reads the next record into `row`, and returns false if the block has no more. */
bool json_next_row(Parser *parser, size_t row);
bool csv_next_row(Parser *parser, size_t row);

/* Reads one JSON value. Returns NULL, or else why it does not fit. */
const char *json_put_value(Parser *parser, Cells *cells, size_t row, Bytes json);

/* At the start of a file: passes its header, if it has one. The caller frees `columns` with g_free. */
MUST_CHECK bool csv_read_header(Parser *parser, CsvLayout *layout, Error *error);

static inline void parser_add_fault(Parser *parser, size_t column, Bytes value, const char *problem)
{
    *list_add(&parser->scratch, &parser->faults) = (Fault){column, value, problem};
}

/* A record that cannot be cut into columns has no other fault. */
static inline void parser_reject_record(Parser *parser, const char *problem)
{
    parser->faults.count = 0;
    parser_add_fault(parser, parser->source->width, parser->record.text, problem);
}
