/* Reads JSON lines by the catalog's types. Keys match in any case, and a string column takes any value as its text. */
#include "engine/compute/records.h"

#include "engine/compute/blocks.h"
#include "schema/json_scan.h"

enum { MAX_IGNORED_KEYS = 100 };

typedef struct {
    Parser *parser;
    JsonScan scan;
    bool has_escapes;
    const char *problem; /* the first with the value of the current column */
} Reader;

/* All these return false only where the text is not JSON. */
static bool read_value(Reader *reader, Cells *cells, size_t row);

static inline bool read_string(Reader *reader, Bytes *text)
{
    JsonScan *scan = &reader->scan;
    const char *close = !reader->has_escapes && json_peek(scan) == '"'
                            ? memchr(scan->at + 1, '"', (size_t)(scan->end - scan->at - 1))
                            : NULL;
    if (!close)
        return json_scan_string(scan, text);
    *text = (Bytes){scan->at + 1, (size_t)(close - scan->at - 1)};
    scan->at = close + 1;
    return true;
}

static inline bool read_key(Reader *reader, Bytes *key)
{
    return read_string(reader, key) && (json_take(&reader->scan, ':') || json_expected(&reader->scan, "':'"));
}

/* Mostly the key is the one that the table has next, spelled the same. */
static inline bool take_key(JsonScan *scan, Bytes name)
{
    const char *at = scan->at;
    bool found = (size_t)(scan->end - at) > name.size + 2 && at[0] == '"' && at[name.size + 1] == '"' &&
                 at[name.size + 2] == ':' && memcmp(at + 1, name.data, name.size) == 0;
    scan->at += found ? name.size + 3 : 0;
    return found;
}

static inline bool read_separator(JsonScan *scan, char closer, bool *more)
{
    return (*more = json_take(scan, ',')) || json_scan_separator(scan, closer, more);
}

static inline void note_problem(Reader *reader, const char *problem)
{
    reader->problem = reader->problem ? reader->problem : problem;
}

/* Python writes NaN and Infinity, though JSON has neither. */
static bool skip_value(JsonScan *scan)
{
    return json_take_word(scan, "NaN") || json_take_word(scan, "Infinity") || json_take_word(scan, "-Infinity") ||
           json_skip_value(scan, 0);
}

static inline bool read_bare_value(JsonScan *scan, Bytes *text)
{
    const char *start = scan->at, *at = start;
    while (at < scan->end && (unsigned)(*at - '0') < 10)
        at++;
    if (at > start && at < scan->end && (*at == ',' || *at == '}'))
        scan->at = at;
    else if (!skip_value(scan))
        return false;
    *text = (Bytes){start, (size_t)(scan->at - start)};
    return true;
}

static size_t find_field(Reader *reader, const Cells *cells, size_t count, size_t guess, Bytes key)
{
    for (size_t tried = 0, i = guess; tried < count; tried++, i++) {
        i = i < count ? i : 0;
        Bytes name = cells->members[i].name;
        if (name.size == key.size && g_ascii_strncasecmp(name.data, key.data, key.size) == 0)
            return i;
    }
    Parser *parser = reader->parser;
    const char *spelled = arena_strndup(&parser->scratch, key.data, key.size);
    if (!g_str_is_ascii(spelled) && g_utf8_validate(spelled, -1, NULL))
        for (size_t i = 0; i < count; i++)
            if (text_equal(text_lower(&parser->scratch, spelled),
                           text_lower(&parser->scratch, cells->members[i].name.data)))
                return i;
    if (parser->ignored && g_hash_table_size(parser->ignored) < MAX_IGNORED_KEYS &&
        !g_hash_table_contains(parser->ignored, spelled)) {
        g_hash_table_add(parser->ignored, g_strdup(spelled));
        source_note(parser->source, "the key \"%.100s\" is not among the table's columns, and is not read", spelled);
    }
    return count;
}

static void blame_column(Reader *reader, size_t column, size_t row, const char *start)
{
    Bytes value = {start, (size_t)(reader->scan.at - start)};
    if (value.size > 1 && *start == '"')
        value = (Bytes){start + 1, value.size - 2};
    parser_add_fault(reader->parser, column, value, reader->problem);
    cells_put_null(&reader->parser->row.members[column], row);
    reader->problem = NULL;
}

static bool read_fields(Reader *reader, Cells *cells, size_t row)
{
    JsonScan *scan = &reader->scan;
    bool is_row = cells == &reader->parser->row;
    size_t count = is_row ? reader->parser->source->width : cells->type->members.count, next = 0, found = 0;
    uint64_t object = ++reader->parser->objects;
    for (bool more = !json_take(scan, '}'); more;) {
        size_t field = next;
        Bytes key;
        json_peek(scan);
        if (next == count || !take_key(scan, cells->members[next].name)) {
            if (!read_key(reader, &key))
                return false;
            field = find_field(reader, cells, count, next, key);
        }
        json_peek(scan);
        const char *start = scan->at;
        if (field < count) {
            Cells *member = &cells->members[field];
            if (member->seen_in == object)
                note_problem(reader, "comes under a key that its object has twice");
            found += member->seen_in != object;
            member->seen_in = object;
            next = field + 1;
        }
        if (!(field < count ? read_value(reader, &cells->members[field], row) : skip_value(scan)))
            return false;
        if (is_row && reader->problem)
            blame_column(reader, field, row, start);
        if (!read_separator(scan, '}', &more))
            return false;
    }
    for (size_t i = 0; found < count && i < count; i++)
        if (cells->members[i].seen_in != object)
            cells_put_null(&cells->members[i], row);
    cells_put_container(cells, row, 0);
    return true;
}

static int compare_bytes(const void *left, const void *right)
{
    const Bytes *a = left, *b = right;
    return a->size != b->size ? (a->size < b->size ? -1 : 1) : memcmp(a->data, b->data, a->size);
}

static bool has_repeats(Bytes *keys, size_t count)
{
    if (count > 1)
        qsort(keys, count, sizeof *keys, compare_bytes);
    for (size_t i = 1; i < count; i++)
        if (bytes_equal(keys[i - 1], keys[i]))
            return true;
    return false;
}

static bool read_items(Reader *reader, Cells *cells, size_t row, char closer)
{
    bool is_map = cells->type->kind == TYPE_MAP;
    LIST(Bytes) keys = {0};
    size_t count = 0;
    for (bool more = !json_take(&reader->scan, closer); more; count++) {
        cells_make_room(cells, count + 1);
        if (is_map) {
            Bytes *key = list_add(&reader->parser->scratch, &keys);
            if (!read_key(reader, key))
                return false;
            note_problem(reader, cells_put_text(&cells->members[0], cells->size + count, *key, false));
        }
        if (!read_value(reader, &cells->members[is_map], cells->size + count) ||
            !read_separator(&reader->scan, closer, &more))
            return false;
    }
    if (has_repeats(keys.items, keys.count))
        note_problem(reader, "has a key twice");
    if (!reader->problem) /* DuckDB must not see items that were left half written */
        cells_put_container(cells, row, count);
    return true;
}

static const char *put_base64(Reader *reader, Cells *cells, size_t row, Bytes text)
{
    char *copy = arena_strndup(&reader->parser->scratch, text.data, text.size);
    size_t digits = strspn(copy, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+/"), size = 0;
    if (text.size % 4 || text.size - digits > 2 || strspn(copy + digits, "=") != text.size - digits)
        return "is not base64";
    if (text.size)
        g_base64_decode_inplace(copy, &size);
    return cells_put_text(cells, row, (Bytes){copy, size}, false);
}

static bool read_value(Reader *reader, Cells *cells, size_t row)
{
    JsonScan *scan = &reader->scan;
    TypeKind kind = cells->type->kind;
    char first = json_peek(scan);
    if (first == 'n' && json_take_word(scan, "null")) {
        cells_put_null(cells, row);
        return true;
    }
    if (kind == TYPE_STRUCT && json_take(scan, '{'))
        return read_fields(reader, cells, row);
    if (kind == TYPE_MAP && json_take(scan, '{'))
        return read_items(reader, cells, row, '}');
    if (kind == TYPE_ARRAY && json_take(scan, '['))
        return read_items(reader, cells, row, ']');
    Bytes text;
    if (!(first == '"' ? read_string(reader, &text) : read_bare_value(scan, &text)))
        return false;
    note_problem(reader, kind == TYPE_BINARY ? put_base64(reader, cells, row, text)
                                             : cells_put_text(cells, row, text, reader->parser->is_ascii));
    return true;
}

static Reader reader_of(Parser *parser, Bytes json, Error *error)
{
    error_clear(error);
    return (Reader){parser,
                    {&parser->scratch, error, json.data, json.data, json.data + json.size, .allows_nul = true},
                    .has_escapes = memchr(json.data, '\\', json.size)};
}

const char *json_put_value(Parser *parser, Cells *cells, size_t row, Bytes json)
{
    Error error;
    Reader reader = reader_of(parser, json, &error);
    return read_value(&reader, cells, row) ? reader.problem : "is not JSON";
}

static void advance(Parser *parser, const char *to)
{
    for (const char *at = parser->at; (at = memchr(at, '\n', (size_t)(to - at))); at++)
        parser->line++;
    parser->at = to;
}

/* The next of the records that only their braces set apart. */
static bool take_braced(Parser *parser, const char *limit)
{
    advance(parser, json_record_start(parser->at, limit));
    if (parser->at == limit)
        return false;
    const char *end = json_record_end(parser->at, limit);
    parser->record.line = parser->line;
    parser->record.text = (Bytes){parser->at, (size_t)((end ? end : limit) - parser->at)};
    advance(parser, parser->at + parser->record.text.size);
    return true;
}

static bool starts_list(const char *at, const char *end)
{
    if (*at != '[')
        return false;
    const char *first = json_record_start(at, end), *last = end - 1;
    while (g_ascii_isspace(*last))
        last--;
    return *last == ']' && (first == end || *first == '{');
}

static bool take_record(Parser *parser)
{
    if (parser->source->format.multi_line)
        return take_braced(parser, parser->end);
    while (!parser->list_end || !take_braced(parser, parser->list_end)) {
        while (parser->at < parser->end &&
               (*parser->at == '\n' || *parser->at == '\r' || *parser->at == ' ' || *parser->at == '\t'))
            parser->line += *parser->at++ == '\n';
        if (parser->at == parser->end)
            return false;
        const char *start = parser->at, *end = memchr(start, '\n', (size_t)(parser->end - start));
        end = end ? end : parser->end;
        bool is_list = starts_list(start, end);
        parser->list_end = is_list ? end : NULL;
        if (is_list)
            continue;
        parser->at = end;
        parser->record.line = parser->line;
        parser->record.text = (Bytes){start, (size_t)(end - start) - (end[-1] == '\r')};
        break;
    }
    return true;
}

bool json_next_row(Parser *parser, size_t row)
{
    if (!take_record(parser))
        return false;
    Error error;
    Reader reader = reader_of(parser, parser->record.text, &error);
    JsonScan *scan = &reader.scan;
    bool ok = (json_take(scan, '{') || json_expected(scan, "an object")) && read_fields(&reader, &parser->row, row);
    if (json_peek(scan) == '{' && ok) { /* as Firehose writes them, with nothing between */
        parser->record.text.size = (size_t)(scan->at - parser->record.text.data);
        parser->list_end = parser->at;
        parser->at = scan->at;
    } else if (!ok || (scan->at < scan->end && !json_expected(scan, "the end of the line"))) {
        bool by_lines = !parser->source->format.multi_line,
             may_go_on = by_lines && parser->record.line == 1 && (scan->at == scan->end || *scan->start == '[');
        parser_reject_record(
            parser,
            text_concat(&parser->scratch, "is not one JSON object", by_lines ? " on one line: " : ": ", error.message,
                        may_go_on ? ". If records span lines, give the table `json: {multi_line: true}`" : ""));
    }
    return true;
}
