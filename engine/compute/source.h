/* A source as the SQL sees it: a view with the catalog's columns, over files that are read strictly. */
#pragma once

#include "engine/compute/cells.h"
#include "schema/formats.h"
#include "schema/partition_name.h"

#include <stdio.h>

/* The quarantined rows of all sources, as JSON lines in scratch. */
typedef struct {
    FILE *file;
    int64_t count;
} Rejects;

#define REJECTS_FILE "rejects.json"

typedef struct TextSource TextSource;

typedef struct {
    Session *session;
    const PlanSource *plan;
    Strings files; /* the names by which to open the plan's */
    Format format;
    Bytes null_text; /* what stands for NULL in CSV, if anything does but an empty field */
    Type *row;       /* the columns, then the partition keys */
    size_t width;    /* the number of columns */
    /* For each column, and then for a record that cannot be cut into columns. */
    Resolve *resolve;
    Rejects *rejects;
    TextSource *text;
    bool whole;  /* refuses Parquet files that hold more than the table has columns for */
    bool is_own; /* Parquet files that this run wrote together: they share a schema, and their rows are not counted */

    /* Under the session's lock. */
    int64_t rows, *casts;
    GHashTable *notes;
} Source;

/* Checks the plan's table and resolutions. */
MUST_CHECK bool source_init(Source *source, Session *session, const PlanSource *plan, Rejects *rejects);

/* The key under which JSON has the column; in other formats, its name. */
const char *source_json_key(const Source *source, Arena *arena, size_t column);
/* Adds its rows and its casts. */
void source_report(const Source *source, Manifest *manifest);
/* Those of every rejects table. */
Columns rejects_columns(void);

/* A table of these columns, for reading the run's own files as a source. */
Table *table_in_scratch(Arena *arena, FormatKind format, Columns columns, Columns partition_keys);

/* Both return something to select from. */
MUST_CHECK bool text_source_open(Source *source, const char **relation);
MUST_CHECK bool parquet_source_open(Source *source, const char **relation);

/* Reads whatever the SQL did not, so that every row has been checked and counted, once. */
MUST_CHECK bool text_source_finish(Source *source);

/* What some rows have added to their source's counts. */
typedef struct {
    int64_t rows, rejected;
    int64_t *casts; /* for each column */
    Buffer rejects;
} Tally;

void tally_clear(Tally *tally, const Source *source);

/* A value that does not fit its column. With the source's `width` for a column, a whole record that is at fault. */
typedef struct {
    size_t column;
    Bytes value;
    const char *problem;
} Fault;
typedef LIST(Fault) Faults;

typedef struct {
    size_t file;
    int64_t line; /* or row, from 1; 0 if it is not known */
    Bytes text;
} Record;

/* Always false. */
bool source_fail_on(const Source *source, Record record, const Fault *fault, Error *error);
/* Does as `resolve` says with a record that has faults: fails, or quarantines it, or keeps it and counts the casts. */
MUST_CHECK bool source_resolve(const Source *source, Record record, Faults faults, Tally *tally, bool *keep,
                               Error *error);
/* The caller holds the session's lock. */
MUST_CHECK bool source_add_tally(Source *source, const Tally *tally, Error *error);

/* Logs it once, from any thread. A source has a hundred notes at most. */
void source_note(Source *source, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The value of a file's partition key, or NULL. */
static inline const char *input_key(const InputFile *file, size_t key)
{
    return text_equal(file->values.items[key], DEFAULT_PARTITION) ? NULL : file->values.items[key];
}
