/* Infers the types of JSON records in one pass, building no values. Unlike a library's parser it also takes a sample
 * that ends anywhere, numbers of any size, and NaN. */
#include "crawler/formats/readers.h"
#include "crawler/formats/values.h"
#include "schema/widen.h"

#include <glib.h>
#include <jansson.h>

enum { MAX_DEPTH = 64 };

#define CONVERT "; a job can convert the files to Parquet"

typedef struct {
    Arena *arena;
    Sample *sample;
    const char *at, *end;
    size_t line, types, records;
    const char *problem; /* why the last scan failed */
    bool too_wide;
} Scanner;

static bool malformed(Scanner *scanner, const char *problem)
{
    scanner->problem = problem;
    return false;
}

/* The next character that is not white space, or NUL at the end. */
static char peek(Scanner *scanner)
{
    for (; scanner->at < scanner->end; scanner->at++) {
        char c = *scanner->at;
        if (c != ' ' && c != '\n' && c != '\r' && c != '\t')
            return c;
        scanner->line += c == '\n' || (c == '\r' && (scanner->at + 1 == scanner->end || scanner->at[1] != '\n'));
    }
    return '\0';
}

static bool accept(Scanner *scanner, char sign)
{
    if (peek(scanner) != sign)
        return false;
    scanner->at++;
    return true;
}

/* After the opening quote. The content keeps its escapes. */
static bool scan_string(Scanner *scanner, Bytes *content)
{
    const char *start = scanner->at, *at = start, *end = scanner->end;
    while (at < end && *at != '"' && *at != '\n')
        at += *at == '\\' && at + 1 < end ? 2 : 1;
    scanner->at = at;
    if (at == end || *at != '"')
        return malformed(scanner, "a string is not closed");
    scanner->at++;
    *content = (Bytes){start, (size_t)(at - start)};
    return true;
}

static const char *key_text(Arena *arena, Bytes key)
{
    json_t *unescaped =
        memchr(key.data, '\\', key.size) ? json_loadb(key.data - 1, key.size + 2, JSON_DECODE_ANY, NULL) : NULL;
    const char *text = valid_text(arena, unescaped ? bytes_of(json_string_value(unescaped)) : key);
    json_decref(unescaped);
    return text;
}

static bool is_named(const TypeMember *member, Bytes key)
{
    return strnlen(member->name, key.size + 1) == key.size && memcmp(member->name, key.data, key.size) == 0;
}

/* The type of the key's values, or NULL if they are not looked at. `next` is where the key is likely to be. */
static Type *member_type(Scanner *scanner, Type *object, Bytes key, size_t *next)
{
    if (object->kind == TYPE_MAP)
        return object->members.items[1].type;
    size_t count = object->members.count;
    for (size_t tried = 0, i = *next; tried < count; tried++, i++) {
        i = i < count ? i : 0;
        if (is_named(&object->members.items[i], key)) {
            *next = i + 1;
            return object->members.items[i].type;
        }
    }
    Arena *arena = scanner->arena;
    const char *name = key_text(arena, key);
    EACH (member, object->members)
        if (text_equal_nocase(member->name, name)) {
            if (!text_equal(member->name, name))
                sample_note(arena, scanner->sample,
                            "spells one key both '%.100s' and '%.100s'. Trino reads both, but Spark only the first",
                            member->name, name);
            return member->type;
        }
    bool top = object == scanner->sample->row;
    if (!top && (count == JSON_MAX_FIELDS || !is_plain_field_name(name) || g_ascii_isdigit(*name))) {
        *object = *type_struct_to_map(arena, object);
        object->witness = arena_printf(arena, "the key '%s' on line %zu",
                                       valid_text(arena, (Bytes){name, strnlen(name, 40)}), scanner->line);
        return object->members.items[1].type;
    }
    if (!*name) {
        sample_note(arena, scanner->sample, "has an empty key on line %zu, which cannot be a column", scanner->line);
        return NULL;
    }
    if (count == SAMPLE_MAX_COLUMNS || ++scanner->types > SAMPLE_MAX_TYPES) {
        scanner->too_wide = true;
        return NULL;
    }
    type_add_member(arena, object, name, type_of_kind(arena, TYPE_VOID));
    *next = count + 1;
    return object->members.items[count].type;
}

static bool scan_value(Scanner *scanner, Type *type, int depth);

/* After the opening brace. */
static bool scan_object(Scanner *scanner, Type *object, int depth)
{
    if (accept(scanner, '}'))
        return true;
    size_t next = 0;
    do {
        Bytes key;
        if (!accept(scanner, '"'))
            return malformed(scanner, "a key in double quotes should come here");
        if (!scan_string(scanner, &key))
            return false;
        if (!accept(scanner, ':'))
            return malformed(scanner, "a colon should follow the key");
        if (!scan_value(scanner, object && !scanner->too_wide ? member_type(scanner, object, key, &next) : NULL,
                        depth + 1))
            return false;
    } while (accept(scanner, ','));
    return accept(scanner, '}') || malformed(scanner, "a comma or '}' should come here");
}

static bool scan_array(Scanner *scanner, Type *array, int depth)
{
    if (array && !array->members.count)
        type_add_member(scanner->arena, array, NULL, type_of_kind(scanner->arena, TYPE_VOID));
    if (accept(scanner, ']'))
        return true;
    do {
        if (!scan_value(scanner, array ? array->members.items[0].type : NULL, depth + 1))
            return false;
    } while (accept(scanner, ','));
    return accept(scanner, ']') || malformed(scanner, "a comma or ']' should come here");
}

static bool scan_word(Scanner *scanner, Bytes *word, TypeKind *kind)
{
    const char *start = scanner->at, *at = start;
    while (at < scanner->end && (g_ascii_isalnum(*at) || *at == '-' || *at == '+' || *at == '.'))
        at++;
    scanner->at = at;
    *word = (Bytes){start, (size_t)(at - start)};
    if (at == start || at == scanner->end)
        return malformed(scanner, "a value should come here");
    *kind = value_kind(*word);
    if (*kind == TYPE_BOOLEAN || type_is_number(*kind))
        return true;
    if (bytes_equal(*word, bytes_of("null")))
        *kind = TYPE_VOID;
    else if (bytes_equal(*word, bytes_of("Infinity")) || bytes_equal(*word, bytes_of("-Infinity")))
        *kind = TYPE_DOUBLE;
    else if (word->size < 19 || !g_ascii_isdigit(start[1])) /* else an integer beyond 64 bits, which stays text */
        return malformed(scanner, "a value should come here");
    return true;
}

static bool scan_value(Scanner *scanner, Type *type, int depth)
{
    if (depth > MAX_DEPTH)
        return malformed(scanner, "it is nested more than 64 deep");
    if (type && type->kind == TYPE_STRING)
        type = NULL;
    char first = peek(scanner);
    Bytes value;
    TypeKind kind = first == '{' ? TYPE_STRUCT : first == '[' ? TYPE_ARRAY : TYPE_STRING;
    if (kind != TYPE_STRING) {
        scanner->at++;
        if (type && !(kind == TYPE_STRUCT && type->kind == TYPE_MAP))
            value_observe(scanner->arena, type, kind, bytes_of(kind == TYPE_STRUCT ? "{...}" : "[...]"), scanner->line);
        type = type && type->kind != TYPE_STRING ? type : NULL;
        return kind == TYPE_STRUCT ? scan_object(scanner, type, depth) : scan_array(scanner, type, depth);
    }
    if (accept(scanner, '"')) {
        if (!scan_string(scanner, &value))
            return false;
        kind = type ? value_time_kind(value) : TYPE_STRING;
    } else if (!scan_word(scanner, &value, &kind)) {
        return false;
    }
    if (type)
        value_observe(scanner->arena, type, kind, value, scanner->line);
    return true;
}

static bool scan_record(Scanner *scanner)
{
    if (!accept(scanner, '{'))
        return malformed(scanner, "a record should be an object");
    if (!scan_object(scanner, scanner->sample->row, 0))
        return false;
    scanner->records++;
    return true;
}

/* One record, or an array of them. */
static bool scan_document(Scanner *scanner)
{
    if (!accept(scanner, '['))
        return scan_record(scanner);
    if (accept(scanner, ']'))
        return true;
    do {
        if (!scan_record(scanner))
            return false;
        sample_note(scanner->arena, scanner->sample,
                    "holds its records in an array, which Spark reads and Trino cannot" CONVERT);
    } while (accept(scanner, ','));
    return accept(scanner, ']') || malformed(scanner, "a comma or ']' should come here");
}

static void note_layout(Scanner *scanner, size_t documents, bool spans_lines, bool shares_line)
{
    Sample *sample = scanner->sample;
    sample->format.multi_line |= spans_lines;
    if (sample->format.multi_line && documents > 1)
        sample_note(
            scanner->arena, sample,
            "has several records that span lines. Trino cannot read them, and Spark reads only the first" CONVERT);
    else if (shares_line)
        sample_note(scanner->arena, sample,
                    "has several records on line %zu, of which engines read only the first" CONVERT, scanner->line);
    else if (spans_lines && !peek(scanner))
        sample_note(scanner->arena, sample,
                    "is one document that spans lines, which Spark reads and Trino cannot" CONVERT);
}

SampleResult json_sample(Arena *arena, Text text, Sample *sample, Error *error)
{
    Scanner scanner = {arena, sample, text.data.data, text.data.data + text.data.size, .line = 1};
    sample->format = (Format){.kind = FORMAT_JSON};
    sample->row = type_of_kind(arena, TYPE_STRUCT);
    size_t documents = 0, bad_lines = 0, last_line = 0;
    const char *first_problem = NULL;
    while (peek(&scanner), scanner.at < scanner.end && bad_lines <= scanner.records + 10) {
        const char *start = scanner.at;
        size_t line = scanner.line;
        bool scanned = scan_document(&scanner), cut = !scanned && scanner.at == scanner.end && !text.whole;
        if (scanned || (cut && !documents)) {
            bool spans_lines = scanner.line > line, shares_line = line == last_line;
            last_line = scanner.line;
            note_layout(&scanner, ++documents, spans_lines, shares_line);
        }
        if (scanned || cut)
            continue;
        if (!bad_lines++)
            first_problem =
                arena_printf(arena, "line %zu: %s", scanner.at == scanner.end ? line : scanner.line, scanner.problem);
        const char *line_end = memchr(start, '\n', (size_t)(scanner.end - start));
        scanner.at = line_end ? line_end : scanner.end;
        scanner.line = line;
    }
    if (scanner.too_wide)
        return unreadable(error, "has more than %d keys at its top, or %d in all", SAMPLE_MAX_COLUMNS,
                          SAMPLE_MAX_TYPES);
    /* In a document that spans lines, the lines after a fault are fragments, and some of them look like records. */
    if (bad_lines && (bad_lines > scanner.records || sample->format.multi_line))
        return unreadable(error, "is not valid JSON at %s", first_problem);
    if (bad_lines)
        sample_note(arena, sample, "is not valid JSON at %s. Trino fails on that line, and Spark reads it as NULLs",
                    first_problem);
    if (!scanner.records && !text.whole)
        return SAMPLE_WANTS_MORE;
    sample->has_rows = true;
    return sample->row->members.count ? SAMPLE_DONE : SAMPLE_EMPTY;
}
