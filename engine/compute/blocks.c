/* Reads, decompresses and cuts text files. */
#include "engine/compute/blocks.h"

#include "base/codecs.h"

#include <bzlib.h>
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <inttypes.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

enum { PACKED_STEP = 256 << 10 };

typedef enum { PLAIN, GZIP, ZSTD, BZIP2, IN_PARTS } Compression;

struct BlockReader {
    const char *file, *name;
    int64_t size, offset;
    char delimiter, quote;
    bool spans_lines; /* JSON */
    char first, last; /* of its text so far, besides white space */
    int descriptor;
    bool ended;
    int64_t blocks, lines;
    Buffer rest; /* the start of a record, left from the block before */

    Compression compression;
    char *packed;
    Bytes unused;   /* of `packed` */
    bool in_stream; /* a file may be several streams, but may not end within one */
    z_stream gzip;
    bz_stream bzip2;
    ZSTD_DStream *zstd;
    Codec codec;  /* of parts */
    Buffer parts; /* `unused` is its end */
};

BlockReader *block_reader_new(const char *file, const char *name, int64_t size, Format format)
{
    BlockReader reader = {file,
                          name,
                          size,
                          .delimiter = format.delimiter,
                          .quote = format.quote,
                          .spans_lines = format.kind == FORMAT_JSON && format.multi_line,
                          .descriptor = -1};
    return g_memdup2(&reader, sizeof reader);
}

void block_reader_free(BlockReader *reader)
{
    if (!reader)
        return;
    if (reader->descriptor >= 0)
        close(reader->descriptor);
    inflateEnd(&reader->gzip);
    BZ2_bzDecompressEnd(&reader->bzip2);
    ZSTD_freeDStream(reader->zstd);
    buffer_release(&reader->rest);
    buffer_release(&reader->parts);
    g_free(reader->packed);
    g_free(reader);
}

static bool open_file(BlockReader *reader, Error *error)
{
    char start[10] = "";
    reader->descriptor = open(reader->file, O_RDONLY | O_CLOEXEC);
    if (reader->descriptor < 0 || pread(reader->descriptor, start, sizeof start, 0) < 0)
        return fail(error, errno == ENOENT ? ERROR_CONFLICT : ERROR_IO, "cannot read %s: %s", reader->name,
                    g_strerror(errno));
    bool is_lz4_frame = !memcmp(start, "\x04\x22\x4d\x18", 4), is_lz4 = g_str_has_suffix(reader->name, ".lz4");
    if (!memcmp(start, "PK\3\4", 4))
        return fail(
            error, ERROR_UNSUPPORTED,
            "%s is a zip archive or an Excel workbook, which jobs cannot read: move it, or start its name with _",
            reader->name);
    if (g_str_has_suffix(reader->name, ".lzo") || g_str_has_suffix(reader->name, ".xz") || is_lz4_frame)
        return fail(error, ERROR_UNSUPPORTED,
                    "%s is compressed as %s; jobs read text in gzip, zstd, bzip2, deflate, Snappy or Hadoop's LZ4",
                    reader->name, is_lz4_frame ? "LZ4 frames" : strrchr(reader->name, '.') + 1);
    reader->codec = !memcmp(start, "\xff\x06\0\0sNaPpY", 10) ? CODEC_FRAMED_SNAPPY
                    : is_lz4                                 ? CODEC_HADOOP_LZ4
                                                             : CODEC_HADOOP_SNAPPY;
    if (reader->codec != CODEC_HADOOP_SNAPPY || g_str_has_suffix(reader->name, ".snappy"))
        reader->compression = IN_PARTS;
    else if (!memcmp(start, "\x1f\x8b", 2) || g_str_has_suffix(reader->name, ".deflate"))
        reader->compression = GZIP;
    else if (!memcmp(start, "\x28\xb5\x2f\xfd", 4))
        reader->compression = ZSTD;
    else if (!memcmp(start, "BZh", 3) && (!memcmp(start + 4, "1AY&SY", 6) || start[4] == '\x17'))
        reader->compression = BZIP2;
    reader->packed = reader->compression ? g_malloc(PACKED_STEP) : NULL;
    return true;
}

/* Reads all `size` bytes, which the file had when it was listed. */
static bool read_raw(BlockReader *reader, char *to, size_t size, Error *error)
{
    while (size) {
        ssize_t got = pread(reader->descriptor, to, size, reader->offset);
        if (got <= 0)
            return fail(error, got ? ERROR_IO : ERROR_CONFLICT, "cannot read %s: %s", reader->name,
                        got ? g_strerror(errno) : "it has become shorter since it was listed");
        reader->offset += got;
        to += got;
        size -= (size_t)got;
    }
    return true;
}

/* Moves what it can from `unused` to `out`, and advances both. */
static bool decompress(BlockReader *reader, ZSTD_outBuffer *out)
{
    Bytes *in = &reader->unused;
    char *to = (char *)out->dst + out->pos;
    unsigned room = (unsigned)(out->size - out->pos), left;
    bool ok;
    if (reader->compression == GZIP) {
        z_stream *stream = &reader->gzip;
        if (!reader->in_stream && inflateReset(stream) != Z_OK && inflateInit2(stream, MAX_WBITS + 32) != Z_OK)
            return false;
        stream->next_in = (Bytef *)in->data, stream->avail_in = (uInt)in->size;
        stream->next_out = (Bytef *)to, stream->avail_out = room;
        int status = inflate(stream, Z_NO_FLUSH);
        ok = status == Z_OK || status == Z_STREAM_END || status == Z_BUF_ERROR;
        reader->in_stream = status != Z_STREAM_END;
        out->pos += room - stream->avail_out;
        left = stream->avail_in;
    } else if (reader->compression == BZIP2) {
        bz_stream *stream = &reader->bzip2;
        if (!reader->in_stream && (BZ2_bzDecompressEnd(stream), BZ2_bzDecompressInit(stream, 0, 0)) != BZ_OK)
            return false;
        stream->next_in = (char *)in->data, stream->avail_in = (unsigned)in->size;
        stream->next_out = to, stream->avail_out = room;
        int status = BZ2_bzDecompress(stream);
        ok = status == BZ_OK || status == BZ_STREAM_END;
        reader->in_stream = status != BZ_STREAM_END;
        out->pos += room - stream->avail_out;
        left = stream->avail_in;
    } else {
        reader->zstd = reader->zstd ? reader->zstd : ZSTD_createDStream();
        ZSTD_inBuffer from = {in->data, in->size, 0};
        size_t status = ZSTD_decompressStream(reader->zstd, out, &from);
        ok = !ZSTD_isError(status);
        reader->in_stream = status != 0;
        left = (unsigned)(from.size - from.pos);
    }
    *in = (Bytes){in->data + in->size - left, left};
    return ok;
}

static bool read_parts(BlockReader *reader, Buffer *text, Error *error)
{
    Buffer *parts = &reader->parts;
    for (size_t goal = text->size + BLOCK_SIZE; text->size < goal;) {
        size_t left = (size_t)(reader->size - reader->offset), before = text->size;
        if ((reader->ended = !left && !reader->unused.size))
            break;
        Bytes rest = reader->unused;
        Decoded decoded = codec_decode_part(reader->codec, &rest, before + MAX_RECORD_SIZE, text);
        if (decoded == DECODED_ALL) {
            reader->unused = rest;
            continue;
        }
        if (decoded != DECODED_SHORT || !left || reader->unused.size > MAX_RECORD_SIZE)
            return fail(error, ERROR_INVALID_OBJECT, "%s cannot be decompressed: it is %s", reader->name,
                        decoded == DECODED_BADLY            ? "damaged"
                        : decoded == DECODED_SHORT && !left ? "cut short"
                                                            : "in parts that are too long");
        text->size = before;
        if ((parts->size = reader->unused.size))
            memmove(parts->data, reader->unused.data, parts->size);
        size_t more = MIN(left, MAX(parts->size, PACKED_STEP));
        if (!read_raw(reader, buffer_extend(parts, more), more, error))
            return false;
        reader->unused = buffer_bytes(parts);
    }
    return true;
}

/* Appends about BLOCK_SIZE bytes, or what is left. */
static bool read_text(BlockReader *reader, Buffer *text, Error *error)
{
    if (reader->compression == IN_PARTS)
        return read_parts(reader, text, error);
    if (reader->compression == PLAIN) {
        size_t size = (size_t)MIN(reader->size - reader->offset, BLOCK_SIZE);
        reader->ended = reader->offset + (int64_t)size == reader->size;
        return read_raw(reader, buffer_extend(text, size), size, error);
    }
    ZSTD_outBuffer out = {buffer_extend(text, BLOCK_SIZE), BLOCK_SIZE, 0};
    while (out.pos < out.size) {
        if (!reader->unused.size) {
            reader->unused = (Bytes){reader->packed, (size_t)MIN(reader->size - reader->offset, PACKED_STEP)};
            if (!read_raw(reader, reader->packed, reader->unused.size, error))
                return false;
        }
        size_t before = out.pos;
        bool starved = !reader->unused.size;
        if ((reader->ended = starved && !reader->in_stream))
            break;
        if (!decompress(reader, &out) || (starved && reader->in_stream && out.pos == before))
            return fail(error, ERROR_INVALID_OBJECT, "%s cannot be decompressed: it is %s", reader->name,
                        starved ? "cut short" : "damaged");
    }
    text->size -= out.size - out.pos;
    return true;
}

/* A copy of the state file holds the secrets of access keys, and so do its log and Litestream's replica. */
static bool require_no_database(const BlockReader *reader, Bytes text, Error *error)
{
    static const Bytes signatures[] = {
        {"SQLite format 3\0", 16}, {"\x37\x7f\x06\x82", 4}, {"\x37\x7f\x06\x83", 4}, {"LTX1\0", 5}};
    for (size_t i = 0; i < G_N_ELEMENTS(signatures); i++)
        if (text.size >= signatures[i].size && !memcmp(text.data, signatures[i].data, signatures[i].size))
            return fail(error, ERROR_UNSUPPORTED, "%s is part of an SQLite database, and not text", reader->name);
    return true;
}

static bool drop_byte_order_mark(const BlockReader *reader, Buffer *text, Error *error)
{
    if (text->size >= 2 &&
        (!memcmp(text->data, "\xff\xfe", 2) || !memcmp(text->data, "\xfe\xff", 2) || !text->data[0] != !text->data[1]))
        return fail(error, ERROR_UNSUPPORTED, "%s is UTF-16 or UTF-32: save it as UTF-8", reader->name);
    if (text->size >= 3 && !memcmp(text->data, "\xef\xbb\xbf", 3))
        memmove(text->data, text->data + 3, text->size -= 3);
    return true;
}

/* Just after the last line break in the range, or NULL. A CR at the very end of the text may be half of one. */
static const char *after_last_break(const char *from, const char *to, const char *end)
{
    const char *found = memrchr(from, '\n', (size_t)(to - from));
    if (!found && to > from)
        found = memrchr(from, '\r', (size_t)(to - from) - (to == end));
    return found ? found + 1 : NULL;
}

const char *json_record_start(const char *at, const char *end)
{
    while (at < end && *at && strchr(" \t\r\n[],", *at))
        at++;
    return at;
}

const char *json_record_end(const char *at, const char *end)
{
    bool is_object = at < end && *at == '{', in_string = false;
    for (size_t depth = 0; at < end; at++) {
        if (in_string) {
            in_string = *at != '"' && *at != '\n';
            at += *at == '\\' && at + 1 < end;
        } else if (!is_object && (*at == '\n' || *at == ',')) {
            return at;
        } else if (*at == '}' && is_object && !--depth) {
            return at + 1;
        } else {
            in_string = *at == '"';
            depth += *at == '{';
        }
    }
    return NULL;
}

static size_t whole_json_records(Bytes text)
{
    const char *cut = text.data, *end = cut + text.size;
    for (const char *next; (next = json_record_end(json_record_start(cut, end), end));)
        cut = next;
    return (size_t)(cut - text.data);
}

/* The size of the whole records at the start of the text. A quote opens only at the start of a field. */
static size_t whole_records(const BlockReader *reader, Bytes text)
{
    const char *at = text.data, *end = at + text.size, *cut = at;
    while (at < end) {
        const char *open = at;
        while ((open = reader->quote ? memchr(open, reader->quote, (size_t)(end - open)) : NULL) && open > at &&
               open[-1] != reader->delimiter && open[-1] != '\n' && open[-1] != '\r')
            open++;
        const char *found = after_last_break(at, open ? open : end, end);
        cut = found ? found : cut;
        /* A doubled quote closes the field and opens it again. */
        const char *close = open ? memchr(open + 1, reader->quote, (size_t)(end - open - 1)) : NULL;
        at = close ? close + 1 : end;
    }
    return (size_t)(cut - text.data);
}

/* Counts a byte, and looks for any that is not ASCII, sixteen at a time. */
static int64_t survey(Bytes text, char wanted, bool *is_ascii)
{
    typedef signed char Lanes __attribute__((vector_size(16)));
    int64_t count = 0;
    Lanes all = {0};
    size_t at = 0;
    while (text.size - at >= sizeof(Lanes)) {
        Lanes counts = {0}, next;
        for (int step = 0; step < INT8_MAX && text.size - at >= sizeof next; step++, at += sizeof next) {
            memcpy(&next, text.data + at, sizeof next);
            counts -= next == (signed char)wanted;
            all |= next;
        }
        for (size_t lane = 0; lane < sizeof counts; lane++)
            count += counts[lane];
    }
    for (; at < text.size; at++) {
        count += text.data[at] == wanted;
        all[0] |= (signed char)text.data[at];
    }
    *is_ascii = true;
    for (size_t lane = 0; lane < sizeof all; lane++)
        *is_ascii &= all[lane] >= 0;
    return count;
}

/* Otherwise an array that is cut off between two records would pass for a whole one. */
static bool check_closed(BlockReader *reader, Bytes text, Error *error)
{
    for (size_t i = 0; !reader->first && i < text.size; i++)
        reader->first = g_ascii_isspace(text.data[i]) ? '\0' : text.data[i];
    while (text.size && g_ascii_isspace(text.data[text.size - 1]))
        text.size--;
    reader->last = text.size ? text.data[text.size - 1] : reader->last;
    return !reader->ended || reader->first != '[' || reader->last == ']' ||
           fail(error, ERROR_INVALID_OBJECT, "%s is cut short: its JSON array is never closed", reader->name);
}

bool block_read(BlockReader *reader, Block *block, Error *error)
{
    Buffer *text = &block->text;
    bool at_start = reader->descriptor < 0;
    text->size = 0;
    if (at_start && !open_file(reader, error))
        return false;
    buffer_append(text, reader->rest.data, reader->rest.size);
    size_t size = 0;
    for (; !size && !reader->ended; at_start = false) {
        if (text->size > MAX_RECORD_SIZE)
            return fail(error, ERROR_TOO_LARGE, "%s, line %" PRId64 ": the record is longer than %d MB%s", reader->name,
                        reader->lines + 1, MAX_RECORD_SIZE >> 20, reader->quote ? ", or a quote is never closed" : "");
        if (!read_text(reader, text, error) || (at_start && !(require_no_database(reader, buffer_bytes(text), error) &&
                                                              drop_byte_order_mark(reader, text, error))))
            return false;
        size = reader->ended         ? text->size
               : reader->spans_lines ? whole_json_records(buffer_bytes(text))
                                     : whole_records(reader, buffer_bytes(text));
    }
    reader->rest.size = 0;
    if (text->size > size)
        buffer_append(&reader->rest, text->data + size, text->size - size);
    text->size = size;
    *buffer_extend(text, 1) = '\0';
    text->size = size;

    if (reader->spans_lines && !check_closed(reader, buffer_bytes(text), error))
        return false;
    block->index = reader->blocks++;
    block->line = reader->lines + 1;
    int64_t lines = survey(buffer_bytes(text), '\n', &block->is_ascii);
    reader->lines += lines || reader->spans_lines ? lines : survey(buffer_bytes(text), '\r', &block->is_ascii);
    return true;
}
