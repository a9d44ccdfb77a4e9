/* What `skep import` sends to the server, and what it hears back. Objects travel in Thrift's binary protocol, because
 * their JSON form lacks the fields that Glue has no name for. */
#pragma once

#include "schema/shape.h"

typedef enum {
    IMPORT_DATABASES,
    IMPORT_TABLES,     /* each may carry its column statistics */
    IMPORT_PARTITIONS, /* of one table; likewise */
    IMPORT_STATISTICS, /* only counted, since they come with their owners */
    IMPORT_FUNCTIONS,
    IMPORT_CONSTRAINTS, /* a ConstraintSet for each table */
    IMPORT_ROLES,
    IMPORT_MEMBERSHIPS,
    IMPORT_PRIVILEGES,
    IMPORT_KINDS,
} ImportKind;

typedef struct {
    const char *name;
    const Shape *list; /* of its objects */
} ImportKindInfo;

extern const ImportKindInfo import_kinds[IMPORT_KINDS];

typedef struct {
    const char *kind;    /* its name */
    Bytes objects;       /* an encoded list */
    bool replace;        /* an object that exists and differs */
    bool shares_columns; /* every partition has those of the first, and only that one carries them */
} ImportBatch;

typedef struct {
    const char *kind;
    int64_t copied, unchanged, replaced, left_out;
} ImportTally;

typedef struct {
    LIST(ImportTally) tallies; /* one for each kind, in order */
    Strings problems;          /* one for each object left out: its name, and why */
} ImportReport;

extern const Shape import_batch_shape, import_report_shape;

/* All zeroes. */
ImportReport import_report_new(Arena *arena);
