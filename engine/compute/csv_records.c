/* Reads delimited text by the catalog's types. Fields go by position, unless a header puts them in another order. */
#include "engine/compute/records.h"

#include <inttypes.h>

typedef struct {
    LIST(Bytes) fields;
    const char *problem;
} Split;

/* From after the opening quote. */
static Bytes read_quoted(Parser *parser, const char **problem)
{
    char quote = parser->source->format.quote;
    const char *start = parser->at, *at = start;
    size_t doubled = 0;
    for (; at < parser->end && (*at != quote || at[1] == quote); at++) {
        parser->line += *at == '\n';
        doubled += *at == quote;
        at += *at == quote;
    }
    parser->at = at + (at < parser->end);
    if (at == parser->end)
        *problem = "opens a quote that is never closed";
    if (!doubled)
        return (Bytes){start, (size_t)(at - start)};
    char *plain = arena_alloc(&parser->scratch, (size_t)(at - start)), *to = plain;
    for (const char *from = start; from < at; from += 1 + (*from == quote))
        *to++ = *from;
    return (Bytes){plain, (size_t)(to - plain)};
}

static inline const char *field_end(const char *at, const char *end, char delimiter)
{
    const uint64_t ones = 0x0101010101010101;
    for (uint64_t word; end - at >= 8; at += 8) {
        memcpy(&word, at, 8);
        uint64_t a = word ^ ones * (unsigned char)delimiter, b = word ^ ones * '\n', c = word ^ ones * '\r';
        uint64_t zeros = (((a - ones) & ~a) | ((b - ones) & ~b) | ((c - ones) & ~c)) & ones << 7;
        if (zeros)
            return at + __builtin_ctzll(zeros) / 8;
    }
    while (at < end && *at != delimiter && *at != '\n' && *at != '\r')
        at++;
    return at;
}

static void split_record(Parser *parser, Split *split)
{
    const Format *format = &parser->source->format;
    const char *start = parser->at;
    parser->record.line = parser->line;
    *split = (Split){.fields.capacity = parser->source->width + 1};
    split->fields.items = arena_array(&parser->scratch, Bytes, split->fields.capacity);
    for (;; parser->at++) {
        bool quoted = format->quote && *parser->at == format->quote;
        parser->at += quoted;
        Bytes field = quoted ? read_quoted(parser, &split->problem) : (Bytes){0};
        const char *from = parser->at;
        parser->at = field_end(from, parser->end, format->delimiter);
        if (!quoted)
            field = (Bytes){from, (size_t)(parser->at - from)};
        else if (parser->at > from)
            split->problem = "has a quote within a quoted field that is not doubled";
        if (split->fields.count < split->fields.capacity)
            split->fields.items[split->fields.count++] = field;
        else
            *list_add(&parser->scratch, &split->fields) = field;
        if (parser->at == parser->end || *parser->at != format->delimiter)
            break;
        parser->at += parser->layout->padded && parser->at[1] == ' ';
    }
    parser->record.text = (Bytes){start, (size_t)(parser->at - start)};
    parser->at += *parser->at == '\r';
    parser->at += *parser->at == '\n';
    parser->line++;
}

/* Names are compared by their letters and digits, since the catalog's may have been tidied: `User ID` is user_id. */
static bool is_same_name(Bytes a, Bytes b)
{
    size_t i = 0, j = 0;
    for (;; i++, j++) {
        while (i < a.size && (g_ascii_ispunct(a.data[i]) || a.data[i] == ' '))
            i++;
        while (j < b.size && (g_ascii_ispunct(b.data[j]) || b.data[j] == ' '))
            j++;
        if (i == a.size || j == b.size)
            return i == a.size && j == b.size;
        if (g_ascii_tolower(a.data[i]) != g_ascii_tolower(b.data[j]))
            return false;
    }
}

static size_t column_named(const Parser *parser, Bytes name, size_t likeliest)
{
    size_t width = parser->source->width, column = 0;
    if (likeliest < width && is_same_name(parser->row.members[likeliest].name, name))
        return likeliest;
    while (column < width && !is_same_name(parser->row.members[column].name, name))
        column++;
    return column;
}

static bool is_blank(const Split *split)
{
    EACH (field, split->fields)
        for (size_t i = 0; i < field->size; i++)
            if (field->data[i] != ' ')
                return false;
    return !split->problem;
}

/* Whether it has a number, date or boolean where the table has one. */
static bool looks_like_data(const Parser *parser, const Split *split)
{
    bool typed = false;
    for (size_t i = 0; i < MIN(split->fields.count, parser->source->width); i++) {
        const Type *type = parser->row.members[i].type;
        if (type_is_text(type->kind) || type->kind == TYPE_BINARY || !split->fields.items[i].size)
            continue;
        if (cells_put_text(&(Cells){.type = type}, 0, split->fields.items[i], false))
            return false;
        typed = true;
    }
    return typed;
}

/* Returns NULL, or else what is wrong with the header. */
static const char *match_header(Parser *parser, const Split *header, CsvLayout *layout)
{
    Source *source = parser->source;
    size_t named = 0, moved = 0;
    bool *taken = arena_array(&parser->scratch, bool, source->width + 1);
    for (size_t i = 0; i < layout->width; i++) {
        size_t column = column_named(parser, header->fields.items[i], i);
        column = layout->columns[i] = taken[column] ? source->width : column;
        taken[column] = true;
        named += column < source->width;
        moved += column < source->width && column != i;
    }
    if (!named && layout->width == 1 && source->width > 1)
        return "should be the header, but the table's delimiter is not in it: the file has another, or a title";
    if (!named && looks_like_data(parser, header))
        return "should be the header, but looks like data";
    if (!named && layout->width != source->width)
        return "should be the header, but has neither the names of the table's columns nor their number";
    if (moved && named < MIN(layout->width, source->width))
        return "has columns in another order than the table, and not all under the table's names";
    for (size_t i = 0; i < layout->width; i++) {
        Bytes name = header->fields.items[i];
        if (!moved)
            layout->columns[i] = MIN(i, source->width);
        if (layout->columns[i] == source->width && name.size)
            source_note(source, "the header's \"%.*s\" is not among the table's columns, and is not read",
                        (int)MIN(name.size, 100), name.data);
        else if (!moved && i < source->width && !is_same_name(name, parser->row.members[i].name))
            source_note(source, "the header's \"%.*s\" is read as column %s, by its position", (int)MIN(name.size, 100),
                        name.data, parser->row.members[i].name.data);
    }
    layout->padded = layout->width > 1 && source->format.delimiter != ' ';
    for (size_t i = 1; i < layout->width; i++)
        layout->padded &= header->fields.items[i].size && *header->fields.items[i].data == ' ';
    if (layout->width < source->width)
        source_note(source, "a header has only %zu of the table's %zu columns; the others are NULL", layout->width,
                    source->width);
    return NULL;
}

bool csv_read_header(Parser *parser, CsvLayout *layout, Error *error)
{
    const Source *source = parser->source;
    Split header = {0};
    int lines = source->format.header_lines;
    while (lines && parser->at < parser->end && (parser->line <= lines || is_blank(&header)))
        split_record(parser, &header);
    while (header.fields.count > source->width && !header.fields.items[header.fields.count - 1].size)
        header.fields.count--;
    bool has_header = header.fields.count && !is_blank(&header);
    layout->width = has_header ? header.fields.count : source->width;
    layout->columns = g_new(size_t, layout->width);
    for (size_t i = 0; i < layout->width; i++)
        layout->columns[i] = i;
    if (!has_header)
        return true;
    const char *problem = header.problem ? header.problem : match_header(parser, &header, layout);
    return !problem || fail(error, ERROR_INVALID_OBJECT, "%s, line %" PRId64 ": '%.*s' %s",
                            source->plan->files.items[parser->record.file].path, parser->record.line,
                            (int)MIN(parser->record.text.size, 200), parser->record.text.data, problem);
}

static bool is_header(const Parser *parser, const Split *split)
{
    const CsvLayout *layout = parser->layout;
    if (split->fields.count < MAX(layout->width, 2))
        return false;
    for (size_t i = 0; i < layout->width; i++)
        if (layout->columns[i] < parser->source->width &&
            !is_same_name(split->fields.items[i], parser->row.members[layout->columns[i]].name))
            return false;
    return layout->width > 1;
}

static const char *record_problem(Parser *parser, const Split *split)
{
    size_t count = split->fields.count, width = parser->layout->width;
    while (count > width && !split->fields.items[count - 1].size)
        count--;
    if (split->problem)
        return split->problem;
    if (count > width || (count == 1 && width > 1))
        return arena_printf(&parser->scratch, "has %zu field%s where %zu are expected", count, count == 1 ? "" : "s",
                            width);
    return is_header(parser, split) ? "is a header, where data is expected (see skip.header.line.count)" : NULL;
}

static bool is_null(const Source *source, const Cells *cells, Bytes field)
{
    if (source->null_text.data && bytes_equal(field, source->null_text))
        return true;
    if (type_is_text(cells->type->kind))
        return !field.size && !source->format.hive_nulls;
    while (field.size && field.data[field.size - 1] == ' ')
        field.size--;
    return !field.size;
}

/* A blank line, or an empty row as a spreadsheet saves it. In Hive's own text, that is a row of empty strings. */
static bool is_no_row(Parser *parser, const Split *split)
{
    const Format *format = &parser->source->format;
    Bytes text = parser->record.text;
    if (!is_blank(split))
        return false;
    if (split->fields.count == 1)
        return parser->layout->width > 1 || !text.size;
    if (format->hive_nulls || (format->quote && memchr(text.data, format->quote, text.size)))
        return false;
    if (!parser->has_met_blank)
        source_note(parser->source, "lines with nothing but delimiters are skipped");
    return parser->has_met_blank = true;
}

bool csv_next_row(Parser *parser, size_t row)
{
    const Source *source = parser->source;
    const CsvLayout *layout = parser->layout;
    Split split;
    do {
        if (parser->at == parser->end)
            return false;
        split_record(parser, &split);
    } while (is_no_row(parser, &split));
    const char *problem = record_problem(parser, &split);
    if (problem) {
        parser_reject_record(parser, problem);
        return true;
    }
    for (size_t i = 0; layout->width < source->width && i < source->width; i++)
        cells_put_null(&parser->row.members[i], row);
    for (size_t i = 0; i < layout->width; i++) {
        size_t column = layout->columns[i];
        if (column == source->width)
            continue;
        Cells *cells = &parser->row.members[column];
        bool missing = i >= split.fields.count;
        Bytes field = missing ? parser->record.text : split.fields.items[i];
        bool null = !missing && is_null(source, cells, field);
        problem = missing ? "ends before this column"
                  : null  ? NULL
                          : cells_put_text(cells, row, field, parser->is_ascii);
        if (problem)
            parser_add_fault(parser, column, field, problem);
        if (problem || null)
            cells_put_null(cells, row);
    }
    return true;
}
