/* Thrift's binary protocol, driven by shapes. It is both what clients speak and the form in which objects are stored.
 *
 * Reading has two steps. wire_scan walks bytes as they arrive, without allocating, and bounds their depth and size.
 * wire_decode then builds C values from a whole value. Both are safe on any input. */
#pragma once

#include "base/error.h"
#include "schema/shape.h"

#include <endian.h>

typedef enum {
    WIRE_STOP = 0,
    WIRE_BOOL = 2,
    WIRE_I8 = 3,
    WIRE_DOUBLE = 4,
    WIRE_I16 = 6,
    WIRE_I32 = 8,
    WIRE_I64 = 10,
    WIRE_STRING = 11,
    WIRE_STRUCT = 12,
    WIRE_MAP = 13,
    WIRE_SET = 14,
    WIRE_LIST = 15,
    WIRE_UUID = 16,
} WireType;

enum { WIRE_MAX_DEPTH = 64 };

/* Clients neither see nor set FIELD_PRIVATE fields. */
typedef enum { WIRE_CLIENT, WIRE_STORED } WireForm;

static inline WireType wire_type_of(const Shape *shape)
{
    static const WireType types[] = {
        [SHAPE_BOOL] = WIRE_BOOL,     [SHAPE_I8] = WIRE_I8,         [SHAPE_I16] = WIRE_I16,
        [SHAPE_I32] = WIRE_I32,       [SHAPE_I64] = WIRE_I64,       [SHAPE_DOUBLE] = WIRE_DOUBLE,
        [SHAPE_STRING] = WIRE_STRING, [SHAPE_BINARY] = WIRE_STRING, [SHAPE_LIST] = WIRE_LIST,
        [SHAPE_SET] = WIRE_SET,       [SHAPE_MAP] = WIRE_MAP,       [SHAPE_STRUCT] = WIRE_STRUCT,
        [SHAPE_OPAQUE] = WIRE_STRUCT,
    };
    return types[shape->kind];
}

void wire_encode(Buffer *out, const Shape *shape, const void *value, WireForm form);
/* A struct's fields without the byte that ends them, so that more can be spliced on. */
void wire_encode_fields(Buffer *out, const Shape *shape, const void *object, WireForm form);
Bytes wire_encode_to_arena(Arena *arena, const Shape *shape, const void *value, WireForm form);

/* Fills `value`, which the caller has zeroed or given defaults. Unknown fields, and fields of another type than the
 * shape's, are skipped. Nothing in the result points into `bytes`. Fails with ERROR_INVALID_ARGUMENT, or with
 * ERROR_TOO_LARGE where the result would dwarf the input. */
MUST_CHECK bool wire_decode(Arena *arena, Bytes bytes, const Shape *shape, void *value, WireForm form, Error *error);

typedef enum { SCAN_COMPLETE, SCAN_NEEDS_MORE, SCAN_MALFORMED, SCAN_TOO_DEEP, SCAN_TOO_LARGE } ScanResult;

typedef struct {
    size_t at;    /* bytes walked so far; the end of the value once it is complete */
    size_t limit; /* the value must end here or earlier */
    WireType pending;
    int depth;
    struct {
        bool is_struct;
        uint8_t types[2]; /* of a container's items, in turn */
        uint32_t left;
    } open[WIRE_MAX_DEPTH];
} WireScan;

/* Begins a scan of one value that starts at offset `at`. */
void wire_scan_start(WireScan *scan, WireType type, size_t at, size_t limit);
/* Goes on from where it stopped. `bytes` holds all that has arrived, and may have moved since the last call. */
ScanResult wire_scan(WireScan *scan, Bytes bytes);
/* Says what is wrong, as in "is nested too deeply". */
const char *wire_scan_problem(ScanResult result);

static inline uint32_t wire_get_u32(const char *at)
{
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return be32toh(value);
}

static inline void wire_set_u32(char *at, size_t value)
{
    uint32_t swapped = htobe32((uint32_t)value);
    memcpy(at, &swapped, sizeof swapped);
}

static inline void wire_put_byte(Buffer *out, int value)
{
    *buffer_extend(out, 1) = (char)value;
}

static inline void wire_put_u32(Buffer *out, size_t value)
{
    wire_set_u32(buffer_extend(out, 4), value);
}

static inline void wire_put_bytes(Buffer *out, Bytes bytes)
{
    char *at = buffer_extend(out, 4 + bytes.size);
    wire_set_u32(at, bytes.size);
    if (bytes.size)
        memcpy(at + 4, bytes.data, bytes.size);
}

static inline void wire_put_field(Buffer *out, WireType type, int id)
{
    char *at = buffer_extend(out, 3);
    at[0] = (char)type;
    at[1] = (char)(id >> 8);
    at[2] = (char)id;
}

/* Writes nothing if `text` is unset. */
static inline void wire_put_text_field(Buffer *out, int id, Bytes text)
{
    if (text.data) {
        wire_put_field(out, WIRE_STRING, id);
        wire_put_bytes(out, text);
    }
}
