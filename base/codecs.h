/* Decompression of bytes in memory: the start of a file, ORC's chunks, and the parts of a file in Snappy or LZ4. */
#pragma once

#include "base/buffer.h"

typedef enum {
    CODEC_GZIP, /* or zlib, by its header; several members may follow each other */
    CODEC_RAW_DEFLATE,
    CODEC_ZSTD,
    CODEC_BZIP2,
    CODEC_RAW_SNAPPY,
    CODEC_RAW_LZ4,
    CODEC_HADOOP_SNAPPY, /* raw blocks, each after its length */
    CODEC_HADOOP_LZ4,
    CODEC_FRAMED_SNAPPY,
} Codec;

typedef enum {
    DECODED_ALL,
    DECODED_TO_LIMIT,
    DECODED_SHORT, /* the input ended within the stream */
    DECODED_BADLY,
} Decoded;

/* Appends to `out` until it holds `limit` bytes, or by up to one block more. A block may have 16 MB. */
Decoded codec_decode(Codec codec, Bytes input, size_t limit, Buffer *out);
/* The same for the next part alone, which it takes from `input`: of bzip2, Hadoop's codecs or framed Snappy. */
Decoded codec_decode_part(Codec codec, Bytes *input, size_t limit, Buffer *out);
