/* Tells how a column's numbers are spelled, by ruling out the spellings that its values do not fit. */
#include "crawler/formats/csv_numbers.h"

#include "crawler/formats/readers.h"
#include "crawler/formats/values.h"

#include <glib.h>

enum { GROUP = 3, LONGEST_NUMBER = 40, MOST_NAMED = 5 };

static size_t count_digits(const char *at, const char *end)
{
    size_t count = 0;
    while (at + count < end && g_ascii_isdigit(at[count]))
        count++;
    return count;
}

/* Digits, perhaps in groups of three, and perhaps a fraction. */
static bool is_spelled(Bytes field, char thousands, char decimal)
{
    const char *end = field.data + field.size, *at = field.data + (*field.data == '-');
    size_t lead = count_digits(at, end);
    bool may_group = lead <= GROUP && lead && *at != '0';
    for (at += lead; may_group && at < end && *at == thousands && count_digits(at + 1, end) == GROUP;)
        at += 1 + GROUP;
    return lead && (at == end || (*at == decimal && at + 1 < end && at + 1 + count_digits(at + 1, end) == end));
}

void numbers_observe(Numbers *numbers, Bytes field, size_t line)
{
    if (count_digits(field.data, field.data + field.size) == field.size)
        return;
    unsigned ruled_out = field.size > LONGEST_NUMBER ? NO_SPELLING
                                                     : (is_spelled(field, ',', '.') ? 0 : DECIMAL_POINT) |
                                                           (is_spelled(field, '.', ',') ? 0 : DECIMAL_COMMA);
    if (ruled_out == NO_SPELLING && value_is_null_word(field))
        return;
    numbers->ruled_out |= ruled_out;
    bool comma = memchr(field.data, ',', field.size), point = memchr(field.data, '.', field.size);
    if (!numbers->has_comma && (comma || (point && !numbers->has_point))) {
        numbers->example = field;
        numbers->line = line;
    }
    numbers->has_comma |= comma;
    numbers->has_point |= point;
}

static bool has_decimal_commas(const Numbers *numbers)
{
    return numbers->has_comma && numbers->ruled_out == DECIMAL_POINT;
}

static bool has_thousands_commas(const Numbers *numbers)
{
    return numbers->has_comma && numbers->ruled_out == DECIMAL_COMMA;
}

/* As in 1,250. */
static bool has_doubtful_commas(const Numbers *numbers)
{
    return numbers->has_comma && !numbers->ruled_out;
}

/* As in 1.250. */
static bool has_doubtful_points(const Numbers *numbers)
{
    return numbers->has_point && !numbers->has_comma && !numbers->ruled_out;
}

/* As in "'total', such as '1,5' on line 2"; NULL if no column passes the test. */
static const char *describe(Arena *arena, const Numbers *columns, const Sample *sample, bool (*test)(const Numbers *))
{
    const Numbers *first = NULL;
    const char *names = "";
    size_t count = 0;
    for (size_t i = 0; i < sample->row->members.count; i++) {
        if (!test(&columns[i]) || count++ >= MOST_NAMED)
            continue;
        const char *name = sample->header >= HEADER_LIKELY ? sample->row->members.items[i].name : "";
        names = text_concat(arena, names, first ? ", " : "",
                            *name ? arena_printf(arena, "'%.100s'", name) : arena_printf(arena, "'col%zu'", i));
        first = first ? first : &columns[i];
    }
    return first ? arena_printf(arena, "%s%s, such as '%.*s' on line %zu", names,
                                count > MOST_NAMED ? " and other columns" : "", (int)first->example.size,
                                first->example.data, first->line)
                 : NULL;
}

#define ONLY_AS_STRINGS "Engines read those only as strings: save the file with plain numbers such as 1234.5, or "
#define FROM_DECIMAL_COMMAS "replace(replace(x, '.', ''), ',', '.')"
#define FROM_THOUSANDS_COMMAS "replace(x, ',', '')"

void numbers_note(Arena *arena, const Numbers *columns, Sample *sample)
{
    const char *decimal = describe(arena, columns, sample, has_decimal_commas);
    const char *thousands = describe(arena, columns, sample, has_thousands_commas);
    const char *doubtful = describe(arena, columns, sample, has_doubtful_commas);
    const char *points = decimal ? describe(arena, columns, sample, has_doubtful_points) : NULL;
    if (decimal)
        sample_note(arena, sample,
                    "has decimal commas in %s. " ONLY_AS_STRINGS "convert them in SQL with CAST(" FROM_DECIMAL_COMMAS
                    " AS DOUBLE)",
                    decimal);
    if (thousands)
        sample_note(arena, sample,
                    "has commas between thousands in %s. " ONLY_AS_STRINGS
                    "convert them in SQL with CAST(" FROM_THOUSANDS_COMMAS " AS DOUBLE)",
                    thousands);
    if (doubtful)
        sample_note(arena, sample,
                    "has commas that may mark decimals or thousands in %s. " ONLY_AS_STRINGS
                    "cast them in SQL after " FROM_DECIMAL_COMMAS " for decimals, or " FROM_THOUSANDS_COMMAS
                    " for thousands",
                    doubtful);
    if (points)
        sample_note(arena, sample,
                    "has decimal commas, so the points in %s, may mark thousands, but they are read as decimal points. "
                    "If they do, declare the column a string and convert it as the others",
                    points);
}
