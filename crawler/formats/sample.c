/* Tells a file's format and compression, and hands it to that format's reader. */
#include "base/codecs.h"
#include "crawler/formats/readers.h"
#include "schema/widen.h"

#include <glib.h>

enum { FOOTER_GUESS = 32 << 10, GROWTH = 8, LEAST_DECODED = 1 << 20, BINARY_PROBE = 4096 };

/* A format that is known by its first bytes. Whatever is none of these is read as text. */
typedef struct {
    const char *name, *extension, *magic;
    bool has_footer;    /* its schema is at the end, and so is the magic again */
    size_t after_magic; /* how many bytes follow that */
    SampleResult (*read)(Arena *arena, const Excerpt *excerpt, Sample *sample, Error *error);
} BinaryFormat;

static const BinaryFormat binary_formats[] = {
    {"Parquet", ".parquet", "PAR1", .has_footer = true, .read = parquet_sample},
    {"ORC", ".orc", "ORC", .has_footer = true, .after_magic = 1, .read = orc_sample},
    {"Avro", ".avro", "Obj\x01", .read = avro_sample},
    {0},
};

/* Engines choose a codec by the extension alone. */
typedef struct {
    const char *name, *extension, *magic;
    Codec codec;
    bool engines_lack_it;
} Compression;

static const Compression compressions[] = {
    {"gzip", ".gz", "\x1f\x8b", CODEC_GZIP, false},
    {"zstd", ".zst", "\x28\xb5\x2f\xfd", CODEC_ZSTD, false},
    {"bzip2", ".bz2", "BZh", CODEC_BZIP2, false},
    {"snappy", "", "\xff\x06", CODEC_FRAMED_SNAPPY, true},
    {"snappy", ".snappy", NULL, CODEC_HADOOP_SNAPPY, false},
    {"lz4", ".lz4", NULL, CODEC_HADOOP_LZ4, false},
    {"deflate", ".deflate", NULL, CODEC_GZIP, false},
};

static const struct {
    const char *magic, *problem;
} foreign[] = {
    {"PK\x03\x04", "is a zip archive or an Excel workbook, which engines cannot read: unpack it, or save it as CSV"},
    {"\xd0\xcf\x11\xe0", "is an Excel workbook or another Office file, which engines cannot read: save it as CSV"},
    {"\xff\xfe", "is UTF-16, which engines cannot read: save it as UTF-8"},
    {"\xfe\xff", "is UTF-16, which engines cannot read: save it as UTF-8"},
    {"\xfd\x37zXZ", "is compressed with xz, which engines cannot read"},
    {"\x04\x22\x4d\x18", "is in LZ4's frame format, and engines read only Hadoop's"},
    {"<?xml", "is XML, which engines cannot read as a table"},
    {"PARE", "is Parquet with an encrypted footer"},
};

void sample_note(Arena *arena, Sample *sample, const char *format, ...)
{
    EACH (note, sample->notes)
        if (note->kind == format)
            return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    *list_add(arena, &sample->notes) = (Note){format, arena_strdup(arena, text)};
}

char *valid_text(Arena *arena, Bytes bytes)
{
    if (!bytes.size || g_utf8_validate_len(bytes.data, bytes.size, NULL))
        return arena_strndup(arena, bytes.size ? bytes.data : "", bytes.size);
    g_autofree char *valid = g_utf8_make_valid(bytes.data, (gssize)bytes.size);
    return arena_strdup(arena, valid);
}

Type *type_of_decimal(Arena *arena, int64_t precision, int64_t scale)
{
    if (precision < 1 || precision > 38 || scale < 0 || scale > precision)
        return NULL;
    return arena_clone(arena, (&(Type){.kind = TYPE_DECIMAL, .precision = (int)precision, .scale = (int)scale}));
}

bool is_plain_field_name(const char *name)
{
    for (const char *at = name; *at; at = g_utf8_next_char(at))
        if (!g_ascii_isalnum(*at) && *at != '_' && !g_unichar_isalpha(g_utf8_get_char(at)))
            return false;
    return *name;
}

SampleResult sample_want_tail(const Excerpt *excerpt, uint64_t length, Sample *sample, Error *error)
{
    if (length > (uint64_t)excerpt->size)
        return unreadable(error, "is damaged: its footer claims to be longer than the file");
    if (length > SAMPLE_MAX_FOOTER)
        return unreadable(error, "has a footer of more than %d MB", SAMPLE_MAX_FOOTER >> 20);
    sample->wanted = (Range){excerpt->size - (int64_t)length, length};
    return SAMPLE_WANTS_MORE;
}

SampleResult sample_want_head(const Excerpt *excerpt, Sample *sample, Error *error)
{
    if ((int64_t)excerpt->data.size >= excerpt->size)
        return unreadable(error, "is cut short");
    if (excerpt->data.size >= SAMPLE_MAX_TEXT)
        return unreadable(error, "has no whole record in its first %d MB", SAMPLE_MAX_TEXT >> 20);
    size_t length = MIN(MAX(excerpt->data.size * GROWTH, FOOTER_GUESS), SAMPLE_MAX_TEXT);
    sample->wanted = (Range){0, MIN(length, (size_t)excerpt->size)};
    return SAMPLE_WANTS_MORE;
}

bool sample_repeats(const Excerpt *excerpt, FormatKind format, Bytes bytes, Sample *sample)
{
    const Sample *previous = excerpt->previous;
    if (!previous || previous->format.kind != format ||
        !bytes_equal(previous->declaration, (Bytes){bytes.data, MIN(bytes.size, previous->declaration.size)}))
        return false;
    *sample = *previous;
    return true;
}

static bool starts_with(Bytes data, const char *magic)
{
    return data.size >= strlen(magic) && memcmp(data.data, magic, strlen(magic)) == 0;
}

/* Whether the name has one of the extensions, last or before that of a compression. */
static bool has_extension(const char *name, const char *const *extensions)
{
    const char *slash = strrchr(name, '/');
    for (; *extensions; extensions++) {
        size_t length = strlen(*extensions);
        for (const char *dot = strchr(slash ? slash : name, '.'); dot; dot = strchr(dot + 1, '.'))
            if (g_ascii_strncasecmp(dot + 1, *extensions, length) == 0 && (!dot[1 + length] || dot[1 + length] == '.'))
                return true;
    }
    return false;
}
#define HAS_EXTENSION(name, ...) has_extension(name, (const char *const[]){__VA_ARGS__, NULL})

Range sample_first_range(const char *name, int64_t size, size_t budget)
{
    const BinaryFormat *format = binary_formats;
    while (format->name && !g_str_has_suffix(name, format->extension))
        format++;
    size_t length = MIN((size_t)size, format->name ? FOOTER_GUESS : budget);
    return (Range){format->has_footer ? size - (int64_t)length : 0, length};
}

static bool looks_like_json(Bytes data)
{
    size_t at = 0;
    while (at < data.size && g_ascii_isspace(data.data[at]))
        at++;
    return at < data.size && (data.data[at] == '{' || data.data[at] == '[');
}

static SampleResult sample_text(Arena *arena, const char *name, Text text, const CsvHints *hints, Sample *sample,
                                Error *error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(foreign); i++)
        if (starts_with(text.data, foreign[i].magic))
            return unreadable(error, "%s", foreign[i].problem);
    if (starts_with(text.data, "\xef\xbb\xbf"))
        text.data = (Bytes){text.data.data + 3, text.data.size - 3};
    if (!text.data.size)
        return text.whole ? SAMPLE_EMPTY : SAMPLE_WANTS_MORE;
    if (memchr(text.data.data, '\0', MIN(text.data.size, BINARY_PROBE)))
        return unreadable(error, "has NUL bytes, so it is not UTF-8 text, and it is not Parquet, ORC or Avro either");
    const char *valid_end;
    if (!g_utf8_validate_len(text.data.data, text.data.size, &valid_end) &&
        (text.whole || text.data.data + text.data.size - valid_end > 3))
        sample_note(arena, sample,
                    "is not UTF-8 from byte %td on, so engines will garble its letters: save it as UTF-8",
                    valid_end - text.data.data + 1);

    bool named_json = HAS_EXTENSION(name, "json", "jsonl", "ndjson"), named_csv = HAS_EXTENSION(name, "csv", "tsv");
    if (named_json || looks_like_json(text.data)) {
        Sample json = *sample;
        Error problem = {0};
        SampleResult result = json_sample(arena, text, &json, &problem);
        if (result != SAMPLE_FAILED) {
            *sample = json;
            return result;
        }
        if (named_json || (!named_csv && *text.data.data == '{'))
            return unreadable(error, "%s", problem.message);
    }
    if (HAS_EXTENSION(name, "md", "html", "htm", "py", "sql", "sh", "yaml", "yml", "pdf"))
        return unreadable(error, "is a document or a script, not data");
    CsvHints csv = hints ? *hints : (CsvHints){0};
    csv.single_column |= named_csv;
    if (!csv.delimiter && HAS_EXTENSION(name, "tsv") && memchr(text.data.data, '\t', text.data.size))
        csv.delimiter = '\t';
    return csv_sample(arena, text, &csv, sample, error);
}

static const Compression *compression_of(const Excerpt *excerpt)
{
    for (const Compression *row = compressions; row < compressions + G_N_ELEMENTS(compressions); row++) {
        bool named = g_str_has_suffix(excerpt->name, row->extension);
        /* "BZh" may also start a line of text. */
        if (row->magic && starts_with(excerpt->data, row->magic) &&
            (row->codec != CODEC_BZIP2 || named ||
             (excerpt->data.size > 10 && !memcmp(excerpt->data.data + 4, "1AY&SY", 6))))
            return row;
        if (named && *row->extension)
            return row;
    }
    return NULL;
}

static SampleResult sample_compressed(Arena *arena, const Excerpt *excerpt, const Compression *compression,
                                      const CsvHints *hints, Sample *sample, Error *error)
{
    if (!g_str_has_suffix(excerpt->name, compression->extension))
        return unreadable(error, "is compressed with %s, but engines will not know that unless its name ends in %s",
                          compression->name, compression->extension);
    if (compression->engines_lack_it)
        sample_note(arena, sample,
                    "is in Snappy's frame format, and Spark and Trino read only Hadoop's: compress it with gzip or "
                    "zstd instead");
    sample->compression = compression->name;
    bool whole = (int64_t)excerpt->data.size >= excerpt->size;
    size_t limit = CLAMP(excerpt->data.size * GROWTH, LEAST_DECODED, SAMPLE_MAX_TEXT);
    Buffer plain = {0};
    SampleResult result;
    for (;; limit = SAMPLE_MAX_TEXT, plain.size = 0) {
        Decoded decoded = codec_decode(compression->codec, excerpt->data, limit, &plain);
        if (decoded == DECODED_BADLY || (decoded == DECODED_SHORT && whole)) {
            result = unreadable(error, "is named as %s, but is %s", compression->name,
                                decoded == DECODED_SHORT ? "cut short" : "damaged or not compressed that way");
            break;
        }
        Text text = {buffer_bytes(&plain), whole && decoded == DECODED_ALL};
        result = sample_text(arena, excerpt->name, text, hints, sample, error);
        if (result != SAMPLE_WANTS_MORE || decoded != DECODED_TO_LIMIT)
            break;
        if (limit == SAMPLE_MAX_TEXT) {
            result = unreadable(error, "has no whole record in its first %d MB", SAMPLE_MAX_TEXT >> 20);
            break;
        }
    }
    buffer_release(&plain);
    return result;
}

/* Notes the names that a type's text cannot carry, and refuses those that clash. */
static bool check_names(Arena *arena, const Type *type, bool top, Sample *sample, Error *error)
{
    g_autoptr(GHashTable) seen = type->kind == TYPE_STRUCT ? g_hash_table_new(g_str_hash, g_str_equal) : NULL;
    if (seen && !type->members.count)
        return fail(error, ERROR_INVALID_OBJECT, top ? "has no columns" : "has a struct without fields");
    EACH (member, type->members) {
        if (seen && (!*member->name || !g_hash_table_add(seen, (char *)text_lower(arena, member->name))))
            return fail(error, ERROR_INVALID_OBJECT,
                        "has a field '%.100s' whose name is empty or, case aside, not unique", member->name);
        if (seen && !top && !is_plain_field_name(member->name))
            sample_note(arena, sample, "has a nested field '%.100s', a name that Trino cannot parse in a Hive type",
                        member->name);
        if (member->type->kind >= TYPE_ARRAY && !check_names(arena, member->type, false, sample, error))
            return false;
    }
    return true;
}

static bool ends_with(Bytes data, const char *magic, size_t before)
{
    size_t length = strlen(magic) + before;
    return data.size >= length && memcmp(data.data + data.size - length, magic, strlen(magic)) == 0;
}

static SampleResult sample_any(Arena *arena, const Excerpt *excerpt, const CsvHints *hints, Sample *sample,
                               Error *error)
{
    Bytes data = excerpt->data;
    bool head = excerpt->offset == 0, tail = excerpt->offset + (int64_t)data.size >= excerpt->size;
    const BinaryFormat *format;
    for (format = binary_formats; format->name; format++)
        if (format->has_footer && tail && ends_with(data, format->magic, format->after_magic) &&
            (!head || starts_with(data, format->magic)))
            return format->read(arena, excerpt, sample, error);
    if (!head)
        return unreadable(error,
                          "does not end as Parquet or ORC does: it is cut short, encrypted or of another format");
    for (format = binary_formats; format->name && !starts_with(data, format->magic);)
        format++;
    if (format->name && !format->has_footer)
        return format->read(arena, excerpt, sample, error);
    if (format->name && memchr(data.data, '\0', MIN(data.size, BINARY_PROBE)))
        return tail ? unreadable(error, "starts as %s but has no footer: it is cut short or still being written",
                                 format->name)
                    : sample_want_tail(excerpt, (uint64_t)MIN(excerpt->size - 1, FOOTER_GUESS), sample, error);
    for (format = binary_formats; format->name; format++)
        if (HAS_EXTENSION(excerpt->name, format->extension + 1))
            return unreadable(error, "is not of the format that its name says");
    const Compression *compression = compression_of(excerpt);
    SampleResult result = compression ? sample_compressed(arena, excerpt, compression, hints, sample, error)
                                      : sample_text(arena, excerpt->name, (Text){data, tail}, hints, sample, error);
    return result == SAMPLE_WANTS_MORE ? sample_want_head(excerpt, sample, error) : result;
}

SampleResult sample_file(Arena *arena, const Excerpt *excerpt, const CsvHints *hints, Sample *sample, Error *error)
{
    *sample = (Sample){0};
    if (!excerpt->data.size)
        return SAMPLE_EMPTY;
    SampleResult result = sample_any(arena, excerpt, hints, sample, error);
    if (result != SAMPLE_DONE || format_is_text(sample->format.kind) ||
        (excerpt->previous && sample->row == excerpt->previous->row))
        return result;
    sample->has_rows = true;
    return check_names(arena, sample->row, true, sample, error) ? SAMPLE_DONE : SAMPLE_FAILED;
}

Type *sample_settle(Arena *arena, const Type *seen, FormatKind format)
{
    bool declared = !seen->witness && seen->kind != TYPE_VOID && seen->kind < TYPE_ARRAY;
    if (!format_is_text(format) || declared)
        return (Type *)seen;
    if (seen->witness && seen->kind == TYPE_STRUCT && seen->members.count > JSON_MAX_FIELDS)
        seen = type_struct_to_map(arena, seen);
    Type *type = type_of_kind(arena, seen->kind);
    type->witness = seen->witness;
    bool time = seen->kind == TYPE_DATE || seen->kind == TYPE_TIMESTAMP;
    if (seen->kind == TYPE_VOID || (seen->kind == TYPE_STRUCT && !seen->members.count) ||
        (time && format == FORMAT_JSON))
        type->kind = TYPE_STRING;
    if (type_is_integer(seen->kind))
        type->kind = TYPE_BIGINT;
    EACH (member, seen->members)
        type_add_member(arena, type, member->name, sample_settle(arena, member->type, format));
    return type;
}
