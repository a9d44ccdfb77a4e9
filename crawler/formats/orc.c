/* Reads the schema from an ORC file's tail: the footer, the postscript, and the postscript's length in the last byte.
 * Both are Protocol Buffers messages, with the numbers of orc_proto.proto. */
#include "base/codecs.h"
#include "base/varint.h"
#include "crawler/formats/readers.h"

#include <glib.h>

enum { POSTSCRIPT_FOOTER_LENGTH = 1, POSTSCRIPT_COMPRESSION = 2, FOOTER_TYPES = 4, CHUNK_HEADER_SIZE = 3 };
enum { NODE_KIND = 1, NODE_SUBTYPES, NODE_NAMES, NODE_LENGTH, NODE_PRECISION, NODE_SCALE };
enum { COMPRESSION_NONE, COMPRESSION_ZLIB, COMPRESSION_SNAPPY, COMPRESSION_LZO, COMPRESSION_LZ4, COMPRESSION_ZSTD };

/* By their numbers. Varchar and char are strings here, since the next file may have longer ones. */
static const TypeKind kinds[] = {
    TYPE_BOOLEAN, TYPE_TINYINT, TYPE_SMALLINT,  TYPE_INT,    TYPE_BIGINT,    TYPE_FLOAT,  TYPE_DOUBLE,
    TYPE_STRING,  TYPE_BINARY,  TYPE_TIMESTAMP, TYPE_ARRAY,  TYPE_MAP,       TYPE_STRUCT, TYPE_UNION,
    TYPE_DECIMAL, TYPE_DATE,    TYPE_STRING,    TYPE_STRING, TYPE_TIMESTAMP,
};

typedef struct {
    uint64_t id, number;
    Bytes bytes; /* unset unless the field has a length */
} ProtoField;

/* False at the end; `message` is then empty unless it is malformed. */
static bool next_field(Bytes *message, ProtoField *field)
{
    Bytes rest = *message, skipped;
    uint64_t tag;
    *field = (ProtoField){0};
    if (!take_varint(&rest, &tag))
        return false;
    field->id = tag >> 3;
    uint64_t wire = tag & 7;
    bool taken = wire == 0   ? take_varint(&rest, &field->number)
                 : wire == 2 ? take_varint(&rest, &field->number) && take_bytes(&rest, field->number, &field->bytes)
                             : (wire == 1 || wire == 5) && take_bytes(&rest, wire == 1 ? 8 : 4, &skipped);
    if (taken)
        *message = rest;
    return taken;
}

/* The types are a tree, flattened depth first. */
typedef struct {
    Arena *arena;
    Sample *sample;
    Bytes footer; /* what is left of it */
    uint64_t taken;
} Schema;

static Type *next_type(Schema *schema, int depth);

static bool add_subtype(Schema *schema, Type *type, uint64_t id, int depth)
{
    Type *member = id == schema->taken ? next_type(schema, depth + 1) : NULL;
    type_add_member(schema->arena, type, NULL, member);
    return member;
}

static Type *finish_type(Schema *schema, Type *type, const uint64_t *numbers, Strings names)
{
    size_t count = type->members.count;
    switch (type->kind) {
    case TYPE_STRUCT:
        for (size_t i = 0; i < MIN(count, names.count); i++)
            type->members.items[i].name = names.items[i];
        return count == names.count ? type : NULL;
    case TYPE_UNION:
        sample_note(schema->arena, schema->sample, "has a union, which Spark cannot read");
        return count ? type : NULL;
    case TYPE_ARRAY:
    case TYPE_MAP:
        return count == (type->kind == TYPE_MAP ? 2 : 1) ? type : NULL;
    case TYPE_DECIMAL: /* Hive 0.11 wrote no precision */
        return numbers[NODE_PRECISION]
                   ? type_of_decimal(schema->arena, (int64_t)numbers[NODE_PRECISION], (int64_t)numbers[NODE_SCALE])
                   : type_of_decimal(schema->arena, 38, 10);
    default:
        return count ? NULL : type;
    }
}

static Type *next_type(Schema *schema, int depth)
{
    ProtoField node, field;
    do {
        if (!next_field(&schema->footer, &node))
            return NULL;
    } while (node.id != FOOTER_TYPES);
    if (depth >= TYPE_MAX_DEPTH || ++schema->taken > SAMPLE_MAX_TYPES)
        return NULL;

    Type *type = arena_new(schema->arena, Type);
    Strings names = {0};
    uint64_t numbers[NODE_SCALE + 1] = {0};
    while (next_field(&node.bytes, &field)) {
        if (field.id == NODE_SUBTYPES && field.bytes.data) {
            for (uint64_t id; take_varint(&field.bytes, &id);)
                if (!add_subtype(schema, type, id, depth))
                    return NULL;
        } else if (field.id == NODE_SUBTYPES) {
            if (!add_subtype(schema, type, field.number, depth))
                return NULL;
        } else if (field.id == NODE_NAMES && names.count < SAMPLE_MAX_TYPES) {
            *list_add(schema->arena, &names) = valid_text(schema->arena, field.bytes);
        } else if (field.id <= NODE_SCALE) {
            numbers[field.id] = field.number;
        }
    }
    if (node.bytes.size || numbers[NODE_KIND] >= G_N_ELEMENTS(kinds))
        return NULL;
    type->kind = kinds[numbers[NODE_KIND]];
    return finish_type(schema, type, numbers, names);
}

/* Each chunk's header holds its length, and in the lowest bit whether it was left as it is. */
static bool decompress(Bytes input, Codec codec, Buffer *out)
{
    for (Bytes header, chunk; input.size;) {
        if (out->size > SAMPLE_MAX_FOOTER || !take_bytes(&input, CHUNK_HEADER_SIZE, &header))
            return false;
        const uint8_t *at = (const uint8_t *)header.data;
        uint32_t word = at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16;
        if (!take_bytes(&input, word >> 1, &chunk))
            return false;
        if (word & 1)
            buffer_append(out, chunk.data, chunk.size);
        else if (codec_decode(codec, chunk, SAMPLE_MAX_FOOTER, out) != DECODED_ALL)
            return false;
    }
    return true;
}

SampleResult orc_sample(Arena *arena, const Excerpt *excerpt, Sample *sample, Error *error)
{
    static const Codec codecs[] = {[COMPRESSION_ZLIB] = CODEC_RAW_DEFLATE,
                                   [COMPRESSION_SNAPPY] = CODEC_RAW_SNAPPY,
                                   [COMPRESSION_LZ4] = CODEC_RAW_LZ4,
                                   [COMPRESSION_ZSTD] = CODEC_ZSTD};
    Bytes tail = excerpt->data;
    size_t trailer = (size_t)(uint8_t)tail.data[tail.size - 1] + 1;
    if (trailer > tail.size)
        return sample_want_tail(excerpt, trailer, sample, error);
    Bytes postscript = {tail.data + tail.size - trailer, trailer - 1};
    uint64_t length = 0, compression = COMPRESSION_NONE;
    for (ProtoField field; next_field(&postscript, &field);) {
        if (field.id == POSTSCRIPT_FOOTER_LENGTH)
            length = MIN(field.number, (uint64_t)INT64_MAX);
        if (field.id == POSTSCRIPT_COMPRESSION)
            compression = field.number;
    }
    if (postscript.size)
        return unreadable(error, "has a damaged ORC postscript");
    if (compression == COMPRESSION_LZO || compression > COMPRESSION_ZSTD)
        return unreadable(error, "is ORC compressed with LZO or Brotli, which skep cannot read");
    if (length > tail.size - trailer)
        return sample_want_tail(excerpt, length + trailer, sample, error);

    Schema schema = {arena, sample, {tail.data + tail.size - trailer - length, length}, 0};
    Buffer plain = {0};
    if (compression != COMPRESSION_NONE)
        schema.footer = decompress(schema.footer, codecs[compression], &plain) ? buffer_bytes(&plain) : (Bytes){0};
    sample->format.kind = FORMAT_ORC;
    sample->row = next_type(&schema, 0);
    buffer_release(&plain);
    if (!sample->row)
        return unreadable(error, "has a damaged ORC footer");
    return sample->row->kind == TYPE_STRUCT ? SAMPLE_DONE : unreadable(error, "holds bare values, not rows");
}
