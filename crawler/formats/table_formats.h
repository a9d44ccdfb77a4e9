/* The schemas of Iceberg and Delta tables, from their own metadata. Errors complete "the file ...". */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "schema/formats.h"

enum { METADATA_MAX_SIZE = 64 << 20 };

typedef struct {
    Columns columns;
    const char *location, *uuid;
} IcebergMetadata;

/* Takes a whole metadata file, plain or compressed with gzip. */
MUST_CHECK bool iceberg_read_metadata(Arena *arena, Bytes file, IcebergMetadata *metadata, Error *error);

/* The version in the name of a Delta commit, twenty digits and `.json`; else -1. */
int64_t delta_commit_version(const char *name);

/* Takes a commit, or its start. Leaves `columns` alone unless the commit sets the schema. */
MUST_CHECK bool delta_read_commit(Arena *arena, Bytes file, Columns *columns, Error *error);
