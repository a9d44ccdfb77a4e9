/* A text file, plain or compressed, as blocks of whole records that threads can parse apart. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "schema/formats.h"

#include <stdint.h>

enum { BLOCK_SIZE = 1 << 20, MAX_RECORD_SIZE = 64 << 20 };

typedef struct {
    Buffer text;   /* followed by a NUL */
    int64_t index; /* a file is cut the same way every time */
    int64_t line;  /* of its first byte, from 1 */
    bool is_ascii;
} Block;

typedef struct BlockReader BlockReader;

/* Reads `size` bytes of `file`, decompressed as its start or the end of `name` says. Within CSV's quotes, or the
 * brackets of JSON that spans lines, a line break ends no record. The file is opened by the first read. */
BlockReader *block_reader_new(const char *file, const char *name, int64_t size, Format format);
void block_reader_free(BlockReader *reader);

/* The text is empty at the end. Errors name the file. */
MUST_CHECK bool block_read(BlockReader *reader, Block *block, Error *error);

/* For JSON that spans lines, or that lists its records in an array. The first passes what stands between records. The
 * second returns the end of the one that starts at `at`, or NULL if the text ends first. */
const char *json_record_start(const char *at, const char *end);
const char *json_record_end(const char *at, const char *end);
