/* The base-128 integers of Protocol Buffers and Avro. Each function takes from the front of `input`, or is false. */
#pragma once

#include "base/buffer.h"

#include <stdint.h>

static inline bool take_varint(Bytes *input, uint64_t *value)
{
    *value = 0;
    for (unsigned shift = 0; input->size && shift < 64; shift += 7) {
        uint8_t byte = (uint8_t)*input->data++;
        input->size--;
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

static inline bool take_bytes(Bytes *input, uint64_t size, Bytes *part)
{
    if (size > input->size)
        return false;
    *part = (Bytes){input->data, size};
    *input = (Bytes){input->data + size, input->size - size};
    return true;
}
