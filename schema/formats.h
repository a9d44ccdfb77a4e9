/* File formats, and the table definitions under which both Spark and Trino read them.
 *
 * Trino goes by the SerDe. Spark misreads text tables by their SerDe, so those also get its data source properties,
 * which Trino ignores. They repeat the schema and the location, and go stale unless table_refresh_format is called. */
#pragma once

#include "schema/objects.h"

typedef enum {
    FORMAT_UNKNOWN,
    FORMAT_CSV,
    FORMAT_JSON,
    FORMAT_PARQUET,
    FORMAT_ORC,
    FORMAT_AVRO,
    FORMAT_ICEBERG, /* from here on, table formats: their own metadata says which files belong to the table */
    FORMAT_DELTA,
    FORMAT_HUDI,
} FormatKind;

typedef struct {
    FormatKind kind;
    char delimiter;          /* CSV; 0 is a comma */
    char quote;              /* CSV; 0 if nothing is quoted. With quotes, Trino shows every column as varchar. */
    int header_lines;        /* CSV: the lines above the data */
    bool multi_line;         /* a CSV or JSON record may span lines, which only Spark can read */
    bool iso_timestamps;     /* CSV: timestamps may have a `T` or a zone */
    bool hive_nulls;         /* CSV without quotes: NULL is `\N`, not an empty field */
    const char *avro_schema; /* Avro; optional unless it has enums */
} Format;

/* Lower case, as in Glue's `classification`. */
const char *format_name(FormatKind kind);
/* FORMAT_UNKNOWN if there is none of that name. Case does not count. */
FormatKind format_named(const char *name);

static inline bool format_is_text(FormatKind kind)
{
    return kind == FORMAT_CSV || kind == FORMAT_JSON;
}

static inline bool format_is_table_format(FormatKind kind)
{
    return kind >= FORMAT_ICEBERG;
}

/* The format of any table, whoever defined it. `avro_schema` points into the table. */
Format table_format(const Table *table);

/* Sets the SerDe, the input and output formats and the parameters that go with them, and removes those of the format
 * before. Other parameters stay. The columns, partition keys and location must be set already; spell the names of JSON
 * columns as the files do. The descriptor is replaced, not changed, so other copies of the table stay as they were. */
void table_set_format(Arena *arena, Table *table, const Format *format);

/* Takes from `format` what lets the table read more files and no fewer: line breaks in CSV, ISO timestamps and a wider
 * Avro schema. Returns whether that changed anything. Then refreshes the table. */
bool table_extend_format(Arena *arena, Table *table, const Format *format);

/* Brings Spark's copy of the schema and its `path` up to date with the columns, partition keys and location. Names
 * that are all in lower case keep the spelling that the copy had. Does nothing to a table that Spark reads by its
 * SerDe, and replaces the descriptor as table_set_format does. */
void table_refresh_format(Arena *arena, Table *table);

/* Spark's own CSV reader refuses these, so such a CSV table is left to its SerDe. */
bool table_has_nested_columns(const Table *table);

/* Whether Spark goes by its own properties, rather than by the SerDe. */
bool table_is_spark_source(const Table *table);

/* The columns, spelled as in Spark's copy of the schema where there is one. */
Columns table_spelled_columns(Arena *arena, const Table *table);

/* Whether both have Spark's copy of a schema, and the same one. */
bool table_same_spark_schema(Arena *arena, const Table *a, const Table *b);

/* The version in the name of an Iceberg metadata file, `v3.metadata.json` or `00003-UUID.metadata.json`; else -1. */
int64_t iceberg_metadata_version(const char *name);

/* An option of the table's SerDe or of Spark's reader, or NULL. */
const char *table_option(const Table *table, const char *key);
