/* One bounded way to call zlib, zstd, bzip2, Snappy and LZ4. */
#include "base/codecs.h"

#include "base/varint.h"

#include <bzlib.h>
#include <lz4.h>
#include <snappy-c.h>
#include <stdint.h>
#include <zlib.h>
#include <zstd.h>

enum { STEP = 32 << 10, MAX_BLOCK = 16 << 20, LZ4_MAX_RATIO = 255 };

static Decoded decode_zlib(Bytes input, int window_bits, size_t limit, Buffer *out)
{
    z_stream stream = {.next_in = (Bytef *)input.data, .avail_in = (uInt)input.size};
    int status = inflateInit2(&stream, window_bits);
    while (status == Z_OK && out->size < limit) {
        stream.next_out = (Bytef *)buffer_extend(out, STEP);
        stream.avail_out = STEP;
        status = inflate(&stream, Z_NO_FLUSH);
        out->size -= stream.avail_out;
        if (status == Z_STREAM_END && stream.avail_in && *stream.next_in == 0x1f)
            status = inflateReset(&stream);
    }
    inflateEnd(&stream);
    return status == Z_STREAM_END  ? DECODED_ALL
           : status == Z_OK        ? DECODED_TO_LIMIT
           : status == Z_BUF_ERROR ? DECODED_SHORT
                                   : DECODED_BADLY;
}

static Decoded decode_zstd(Bytes input, size_t limit, Buffer *out)
{
    ZSTD_DStream *stream = ZSTD_createDStream();
    ZSTD_inBuffer in = {input.data, input.size, 0};
    Decoded result = DECODED_TO_LIMIT;
    while (result == DECODED_TO_LIMIT && out->size < limit) {
        ZSTD_outBuffer step = {buffer_extend(out, STEP), STEP, 0};
        size_t left = ZSTD_decompressStream(stream, &step, &in);
        out->size -= STEP - step.pos;
        if (ZSTD_isError(left))
            result = DECODED_BADLY;
        else if (in.pos == in.size && (!left || step.pos < STEP))
            result = left ? DECODED_SHORT : DECODED_ALL;
    }
    ZSTD_freeDStream(stream);
    return result;
}

/* Takes one stream from `input`. */
static Decoded decode_bzip2(Bytes *input, size_t limit, Buffer *out)
{
    bz_stream stream = {.next_in = (char *)input->data, .avail_in = (unsigned)input->size};
    int status = BZ2_bzDecompressInit(&stream, 0, 0);
    while (status == BZ_OK && out->size < limit && !stream.avail_out) {
        stream.next_out = buffer_extend(out, STEP);
        stream.avail_out = STEP;
        status = BZ2_bzDecompress(&stream);
        out->size -= stream.avail_out;
    }
    *input = (Bytes){stream.next_in, stream.avail_in};
    BZ2_bzDecompressEnd(&stream);
    if (status == BZ_OK)
        return stream.avail_out ? DECODED_SHORT : DECODED_TO_LIMIT;
    return status == BZ_STREAM_END ? DECODED_ALL : DECODED_BADLY;
}

static Decoded decode_snappy(Bytes block, Buffer *out)
{
    size_t size;
    if (snappy_uncompressed_length(block.data, block.size, &size) != SNAPPY_OK || size > MAX_BLOCK)
        return DECODED_BADLY;
    if (snappy_uncompress(block.data, block.size, buffer_extend(out, size), &size) == SNAPPY_OK)
        return DECODED_ALL;
    out->size -= size;
    return DECODED_BADLY;
}

static Decoded decode_lz4(Bytes block, Buffer *out)
{
    size_t room = block.size < MAX_BLOCK / LZ4_MAX_RATIO ? block.size * LZ4_MAX_RATIO : MAX_BLOCK;
    int size = LZ4_decompress_safe(block.data, buffer_extend(out, room), (int)block.size, (int)room);
    out->size -= room - (size_t)(size < 0 ? 0 : size);
    return size < 0 ? DECODED_BADLY : DECODED_ALL;
}

static bool take_length(Bytes *input, size_t *length)
{
    Bytes bytes;
    if (!take_bytes(input, 4, &bytes))
        return false;
    const uint8_t *at = (const uint8_t *)bytes.data;
    *length = (size_t)at[0] << 24 | (size_t)at[1] << 16 | (size_t)at[2] << 8 | at[3];
    return true;
}

/* The length of some plain text, then as many blocks as it takes to make it. */
static Decoded decode_hadoop_run(Bytes *input, Decoded decode(Bytes, Buffer *), size_t limit, Buffer *out)
{
    size_t plain, size;
    if (!take_length(input, &plain))
        return DECODED_SHORT;
    for (size_t end = out->size + plain; out->size < end;) {
        Bytes block;
        if (out->size >= limit)
            return DECODED_TO_LIMIT;
        if (!take_length(input, &size))
            return DECODED_SHORT;
        if (size > MAX_BLOCK)
            return DECODED_BADLY;
        if (!take_bytes(input, size, &block))
            return DECODED_SHORT;
        if (decode(block, out) != DECODED_ALL)
            return DECODED_BADLY;
    }
    return DECODED_ALL;
}

/* A chunk is its type, three bytes of length, and for types 0 and 1 a checksum and compressed or plain data. */
static Decoded decode_snappy_chunk(Bytes *input, Buffer *out)
{
    Bytes header, chunk, checksum;
    if (!take_bytes(input, 4, &header))
        return DECODED_SHORT;
    const uint8_t *at = (const uint8_t *)header.data;
    if (!take_bytes(input, at[1] | (size_t)at[2] << 8 | (size_t)at[3] << 16, &chunk))
        return DECODED_SHORT;
    if (at[0] >= 0x80)
        return DECODED_ALL;
    if (at[0] > 1 || !take_bytes(&chunk, 4, &checksum))
        return DECODED_BADLY;
    if (at[0] == 0)
        return decode_snappy(chunk, out);
    buffer_append(out, chunk.data, chunk.size);
    return DECODED_ALL;
}

Decoded codec_decode_part(Codec codec, Bytes *input, size_t limit, Buffer *out)
{
    return codec == CODEC_BZIP2 ? decode_bzip2(input, limit, out)
           : codec == CODEC_FRAMED_SNAPPY
               ? decode_snappy_chunk(input, out)
               : decode_hadoop_run(input, codec == CODEC_HADOOP_LZ4 ? decode_lz4 : decode_snappy, limit, out);
}

/* For the codecs whose files are a series of parts. */
static Decoded decode_parts(Codec codec, Bytes input, size_t limit, Buffer *out)
{
    Decoded result = DECODED_ALL;
    while (result == DECODED_ALL && input.size) {
        if (out->size >= limit)
            return DECODED_TO_LIMIT;
        result = codec_decode_part(codec, &input, limit, out);
    }
    return result;
}

Decoded codec_decode(Codec codec, Bytes input, size_t limit, Buffer *out)
{
    switch (codec) {
    case CODEC_GZIP:
        return decode_zlib(input, MAX_WBITS + 32, limit, out);
    case CODEC_RAW_DEFLATE:
        return decode_zlib(input, -MAX_WBITS, limit, out);
    case CODEC_ZSTD:
        return decode_zstd(input, limit, out);
    case CODEC_RAW_SNAPPY:
        return decode_snappy(input, out);
    case CODEC_RAW_LZ4:
        return decode_lz4(input, out);
    default:
        return decode_parts(codec, input, limit, out);
    }
}
