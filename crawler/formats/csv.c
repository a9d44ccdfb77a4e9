/* Infers a delimited file's dialect, header and types.
 *
 * The delimiter is the one that cuts the first records most evenly. The table starts at the first record of full width;
 * what stands above it is a title. That record is a header if it has text where the rows below have other types. */
#include "crawler/formats/csv_numbers.h"
#include "crawler/formats/csv_records.h"
#include "crawler/formats/values.h"

#include <glib.h>

enum { PROBE_RECORDS = 50, MAX_TITLE_RECORDS = 10, MAX_NAME_LENGTH = 150 };

/* On a tie the earlier wins, since text is less likely to hold it by chance. */
static const char delimiters[] = "\x01\t|;,";

typedef struct {
    char delimiter;
    size_t width;   /* the commonest number of fields */
    size_t records; /* looked at */
    double even;    /* the share of records that have that width */
    double split;   /* the share that have a delimiter at all */
    double typed;   /* the share of fields that are numbers, dates and the like */
} Cut;

static Bytes trim(Bytes field)
{
    while (field.size && g_ascii_isspace(*field.data))
        field = (Bytes){field.data + 1, field.size - 1};
    while (field.size && g_ascii_isspace(field.data[field.size - 1]))
        field.size--;
    return field;
}

/* Whether it is a number or a date in any spelling, such as 007, 12,5 or 1/2/2024, or a boolean. No name looks so. */
static bool looks_typed(Bytes field)
{
    field = trim(field);
    bool digit = false, other = false;
    for (size_t i = 0; i < field.size && !other; i++) {
        digit |= g_ascii_isdigit(field.data[i]);
        other = !g_ascii_isdigit(field.data[i]) && !strchr("+-.,:/ %$'()", field.data[i]);
    }
    return (digit && !other) || (field.size && value_kind(field) != TYPE_STRING);
}

static size_t count_filled(const CsvRecord *record)
{
    size_t filled = 0;
    EACH (field, record->fields)
        filled += trim(*field).size > 0;
    return filled;
}

static Cut try_delimiter(Arena *arena, CsvReader reader)
{
    size_t widths[PROBE_RECORDS], fields = 0, typed = 0, split = 0, most = 0, titles = 0;
    Cut cut = {.delimiter = reader.delimiter};
    CsvRecord record = {0};
    while (cut.records < PROBE_RECORDS && csv_next_record(arena, &reader, &record)) {
        if (!count_filled(&record))
            continue;
        titles += titles == cut.records && record.fields.count == 1;
        widths[cut.records++] = record.fields.count;
        /* A quote that does not end at a delimiter speaks against that delimiter. */
        split += record.fields.count > 1 && !record.stray_quote;
        fields += record.fields.count;
        EACH (field, record.fields)
            typed += looks_typed(*field);
    }
    for (size_t i = 0; i < cut.records && most < cut.records; i++) {
        size_t same = 0;
        for (size_t j = 0; j < cut.records; j++)
            same += widths[j] == widths[i];
        if (widths[i] == 1 && same == titles && cut.records - titles >= 2 && titles <= MAX_TITLE_RECORDS)
            continue; /* a title may have more lines than the table */
        if (same > most || (same == most && widths[i] > cut.width)) {
            most = same;
            cut.width = widths[i];
        }
    }
    if (cut.records) {
        cut.even = (double)most / (double)cut.records;
        cut.split = (double)split / (double)cut.records;
        cut.typed = (double)typed / (double)fields;
    }
    return cut;
}

static bool is_better(const Cut *a, const Cut *b)
{
    if ((a->width > 1) != (b->width > 1))
        return a->width > 1;
    if (a->even + a->split != b->even + b->split)
        return a->even + a->split > b->even + b->split;
    return a->typed > b->typed;
}

static Cut choose_delimiter(Arena *arena, CsvReader reader)
{
    if (reader.delimiter)
        return try_delimiter(arena, reader);
    Cut best = {0};
    for (const char *delimiter = delimiters; *delimiter; delimiter++) {
        if (*delimiter != ',' && !memchr(reader.text.data.data, *delimiter, reader.text.data.size))
            continue;
        reader.delimiter = *delimiter;
        Cut cut = try_delimiter(arena, reader);
        if (best.width <= 1 || is_better(&cut, &best))
            best = cut;
    }
    return best;
}

/* As in `country,2022,2023`. */
static bool is_run_of_years(const CsvRecord *record)
{
    int years = 0, last = 0;
    EACH (field, record->fields) {
        if (!looks_typed(*field))
            continue;
        int year = field->size == 4 ? 0 : -1;
        for (size_t i = 0; i < field->size && year >= 0; i++)
            year = g_ascii_isdigit(field->data[i]) ? year * 10 + field->data[i] - '0' : -1;
        if (year < 1900 || year > 2100 || (years++ && year != last + 1))
            return false;
        last = year;
    }
    return years >= 2 && !looks_typed(record->fields.items[0]);
}

static bool has_typed_field(const CsvRecord *record)
{
    EACH (field, record->fields)
        if (looks_typed(*field))
            return !is_run_of_years(record);
    return false;
}

/* Reads up to the first record of the table. Returns whether a title stood above it. */
static bool read_first_record(Arena *arena, CsvReader *reader, size_t width, CsvRecord *first)
{
    CsvReader top = *reader;
    size_t titles = 0, fullest = 0, widest = 0;
    while (titles <= MAX_TITLE_RECORDS && csv_next_record(arena, reader, first)) {
        size_t filled = count_filled(first);
        if (!filled)
            continue;
        Bytes lead = trim(first->fields.items[0]);
        bool comment = lead.size > 1 && lead.data[0] == '#' && lead.data[1] == ' ' && first->fields.count != width;
        /* A spreadsheet pads its title to the width of the table. */
        bool sparse = lead.size && width > 1 &&
                      (filled == 1 ||
                       (filled * 2 <= width && !titles && !trim(first->fields.items[first->fields.count - 1]).size));
        if (first->fields.count >= width && !sparse && !comment) {
            if (!titles || widest == 1 || (fullest < filled && !has_typed_field(first)))
                return titles;
            break;
        }
        titles++;
        fullest = MAX(fullest, comment ? 1 : filled);
        widest = MAX(widest, comment ? 1 : first->fields.count);
    }
    for (*reader = top; csv_next_record(arena, reader, first) && !count_filled(first);)
        ;
    return false;
}

typedef struct {
    size_t typed, worded; /* values below the first row that look typed, and that are other text */
    bool repeats_first;
} Tally;

typedef struct {
    Arena *arena;
    Sample *sample;
    CsvRecord first;
    Tally *tallies;
    Numbers *numbers;
    size_t rows;
} Scan;

static void observe_record(Scan *scan, const CsvRecord *record)
{
    Sample *sample = scan->sample;
    for (size_t i = 0; i < MIN(record->fields.count, sample->row->members.count); i++) {
        Bytes field = record->fields.items[i];
        Type *type = sample->row->members.items[i].type;
        if (bytes_equal(field, bytes_of("\\N"))) {
            sample->format.hive_nulls = true;
            continue;
        }
        TypeKind kind = type->kind == TYPE_STRING ? TYPE_STRING : value_kind(field);
        sample->format.iso_timestamps |= kind == TYPE_TIMESTAMP && value_is_iso_timestamp(field);
        value_observe(scan->arena, type, kind, field, record->line);
        if (numbers_may_learn(&scan->numbers[i], kind))
            numbers_observe(&scan->numbers[i], field, record->line);
    }
}

static void tally_record(Scan *scan, const CsvRecord *record)
{
    for (size_t i = 0; i < MIN(record->fields.count, scan->first.fields.count); i++) {
        Bytes field = record->fields.items[i];
        Tally *tally = &scan->tallies[i];
        if (looks_typed(field)) {
            tally->typed++;
        } else if (!value_is_null_word(trim(field))) {
            tally->worded++;
            tally->repeats_first |= bytes_equal(field, scan->first.fields.items[i]);
        }
    }
}

static void check_record(Scan *scan, const CsvRecord *record)
{
    Sample *sample = scan->sample;
    size_t width = scan->first.fields.count;
    if (record->quoted && !sample->format.quote)
        sample->format.quote = '"';
    if (record->multi_line) {
        sample->format.multi_line = true;
        sample_note(scan->arena, sample,
                    "has a line break within quotes on line %zu. Spark reads it rightly, but Trino returns broken "
                    "rows; a job can convert the files to Parquet",
                    record->line);
    }
    if (record->stray_quote)
        sample_note(
            scan->arena, sample,
            "has a quote within a quoted field on line %zu that is not doubled, so engines may cut that row wrongly",
            record->line);
    for (size_t i = width; i < record->fields.count; i++)
        if (record->fields.items[i].size)
            sample_note(scan->arena, sample,
                        "has %zu fields on line %zu, but %zu in its first row: engines drop the rest, and a delimiter "
                        "without quotes shifts the values",
                        record->fields.count, record->line, width);
    if (record->fields.count < width)
        sample_note(scan->arena, sample,
                    "has only %zu of its first row's %zu fields on line %zu: engines read the missing ones as NULL",
                    record->fields.count, width, record->line);
}

static bool repeats_first_record(const Scan *scan, const CsvRecord *record)
{
    if (record->fields.count != scan->first.fields.count || record->fields.count < 2)
        return false;
    for (size_t i = 0; i < record->fields.count; i++)
        if (!bytes_equal(record->fields.items[i], scan->first.fields.items[i]))
            return false;
    return !has_typed_field(record);
}

static bool scan_rows(Scan *scan, CsvReader *reader, Error *error)
{
    CsvRecord record = {0};
    while (csv_next_record(scan->arena, reader, &record)) {
        if (record.unclosed)
            return fail(error, ERROR_INVALID_OBJECT, "opens a quote on line %zu and never closes it", record.line);
        if (!count_filled(&record)) {
            if (record.fields.count > 1)
                sample_note(scan->arena, scan->sample,
                            "has only delimiters on line %zu, which jobs skip and engines read as a row of NULLs",
                            record.line);
            else
                sample_note(scan->arena, scan->sample,
                            "has a blank line %zu, which Spark skips and Trino reads as a row of NULLs", record.line);
            continue;
        }
        if (repeats_first_record(scan, &record)) {
            sample_note(scan->arena, scan->sample, "repeats its first row on line %zu, which engines read as data",
                        record.line);
            continue;
        }
        check_record(scan, &record);
        observe_record(scan, &record);
        if (scan->rows++ < PROBE_RECORDS)
            tally_record(scan, &record);
    }
    return true;
}

static HeaderVerdict judge_header(const Scan *scan)
{
    size_t text_over_typed = 0, typed = 0, odd = 0;
    for (size_t i = 0; i < scan->first.fields.count; i++) {
        Bytes field = trim(scan->first.fields.items[i]);
        const Tally *tally = &scan->tallies[i];
        if (looks_typed(field))
            typed++;
        else if (!value_is_null_word(field))
            text_over_typed += tally->typed > tally->worded;
        odd += tally->repeats_first || field.size > MAX_NAME_LENGTH || memchr(field.data, '@', field.size) ||
               memmem(field.data, field.size, "://", 3);
    }
    if (is_run_of_years(&scan->first) || (text_over_typed && text_over_typed >= typed))
        return HEADER_PRESENT;
    if (typed)
        return HEADER_ABSENT;
    return odd || count_filled(&scan->first) * 2 < scan->first.fields.count ? HEADER_UNLIKELY : HEADER_LIKELY;
}

static const char *field_name(Arena *arena, Bytes field, char quote)
{
    char *name = valid_text(arena, trim(field)), *to = name;
    for (const char *from = name; *from; from++) {
        from += *from == quote && from[1] == quote;
        *to++ = *from;
    }
    *to = '\0';
    return name;
}

/* As in `price` above `1,5`: a spreadsheet writes no semicolon where there is one column. */
static bool may_be_one_column(const Sample *sample)
{
    if (sample->format.delimiter != ',' || sample->format.header_lines != 1 || sample->header >= HEADER_LIKELY ||
        sample->row->members.count != 2)
        return false;
    EACH (member, sample->row->members)
        if (!looks_typed(bytes_of(member->name)))
            return false;
    return true;
}

SampleResult csv_sample(Arena *arena, Text text, const CsvHints *hints, Sample *sample, Error *error)
{
    CsvReader reader = {.text = text, .delimiter = hints->delimiter, .quote = hints->quote ? hints->quote : '"'};
    Cut cut = choose_delimiter(arena, reader);
    if (!text.whole && cut.records < 2)
        return SAMPLE_WANTS_MORE;
    if (!cut.records)
        return SAMPLE_EMPTY;
    if (!hints->single_column && (cut.width < 2 || (cut.even < 0.5 && !hints->delimiter)))
        return unreadable(error, "is text, but neither JSON nor cut evenly by commas, tabs, semicolons or pipes. If it "
                                 "is one column, name it .csv or use a classifier");
    reader.delimiter = cut.delimiter;
    sample->format = (Format){.kind = FORMAT_CSV, .delimiter = cut.delimiter};

    Scan scan = {.arena = arena, .sample = sample};
    bool titled = read_first_record(arena, &reader, cut.width, &scan.first);
    if (scan.first.unclosed)
        return unreadable(error, "opens a quote on line %zu and never closes it", scan.first.line);
    if (scan.first.fields.count > SAMPLE_MAX_COLUMNS)
        return unreadable(error, "has more than %d columns", SAMPLE_MAX_COLUMNS);
    size_t first_end = reader.lines;
    sample->row = type_of_kind(arena, TYPE_STRUCT);
    EACH (field, scan.first.fields)
        type_add_member(arena, sample->row, field_name(arena, *field, reader.quote), type_of_kind(arena, TYPE_VOID));
    scan.tallies = arena_array(arena, Tally, scan.first.fields.count);
    scan.numbers = arena_array(arena, Numbers, scan.first.fields.count);
    check_record(&scan, &scan.first);
    if (!scan_rows(&scan, &reader, error))
        return SAMPLE_FAILED;

    sample->header = hints->header ? hints->header : judge_header(&scan);
    bool header = sample->header >= HEADER_LIKELY;
    if (!header)
        observe_record(&scan, &scan.first);
    numbers_note(arena, scan.numbers, sample);
    sample->has_rows = scan.rows || !header;
    sample->format.header_lines = (int)(header ? first_end : titled ? scan.first.line - 1 : 0);
    if (sample->format.quote)
        sample->format.quote = reader.quote;
    if (titled && may_be_one_column(sample))
        sample_note(arena, sample,
                    "is taken for a title above two columns, but may be one column with decimal commas. If so, crawl "
                    "it with a classifier that has the delimiter ';' and single_column");
    else if (titled)
        sample_note(arena, sample,
                    "has a title above line %zu. Trino skips it, but Spark skips one line only and returns the others "
                    "as rows; a job can convert the files to Parquet",
                    scan.first.line);
    return SAMPLE_DONE;
}
