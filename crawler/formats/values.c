/* Tells the types of values in text. */
#include "crawler/formats/values.h"

#include "crawler/formats/readers.h"
#include "schema/widen.h"

#include <glib.h>

enum { WITNESS_LENGTH = 40, DATE_LENGTH = 10, TIMESTAMP_LENGTH = 19 };

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static const char *skip_digits(const char *at, const char *end)
{
    while (at < end && is_digit(*at))
        at++;
    return at;
}

static TypeKind integer_kind(const char *digits, size_t count, bool negative)
{
    if (count > 19)
        return TYPE_STRING;
    uint64_t value = 0;
    for (size_t i = 0; i < count; i++)
        value = value * 10 + (uint64_t)(digits[i] - '0');
    value -= negative && value;
    return value <= INT8_MAX    ? TYPE_TINYINT
           : value <= INT16_MAX ? TYPE_SMALLINT
           : value <= INT32_MAX ? TYPE_INT
           : value <= INT64_MAX ? TYPE_BIGINT
                                : TYPE_STRING;
}

static TypeKind number_kind(Bytes value)
{
    const char *end = value.data + value.size, *digits = value.data + (*value.data == '-');
    const char *at = skip_digits(digits, end);
    size_t count = (size_t)(at - digits);
    if (count > 1 && *digits == '0')
        return TYPE_STRING;
    if (at == end)
        return count ? integer_kind(digits, count, digits != value.data) : TYPE_STRING;
    if (*at == '.') {
        const char *fraction = at + 1;
        at = skip_digits(fraction, end);
        count += (size_t)(at - fraction);
    }
    if (end - at > 1 && (*at == 'e' || *at == 'E')) {
        const char *exponent = at + 1 + (at[1] == '-' || at[1] == '+');
        at = skip_digits(exponent, end);
        if (at == exponent || at - exponent > 3)
            return TYPE_STRING;
    }
    return count && at == end ? TYPE_DOUBLE : TYPE_STRING;
}

/* In the pattern, 0 stands for any digit. */
static bool has_shape(const char *at, const char *pattern)
{
    for (; *pattern; at++, pattern++)
        if (*pattern == '0' ? !is_digit(*at) : *at != *pattern)
            return false;
    return true;
}

static int two_digits(const char *at)
{
    return (at[0] - '0') * 10 + at[1] - '0';
}

TypeKind value_time_kind(Bytes value)
{
    const char *at = value.data, *end = at + value.size;
    if (value.size < DATE_LENGTH || !has_shape(at, "0000-00-00") ||
        !g_date_valid_dmy((GDateDay)two_digits(at + 8), (GDateMonth)two_digits(at + 5),
                          (GDateYear)(two_digits(at) * 100 + two_digits(at + 2))))
        return TYPE_STRING;
    if (value.size == DATE_LENGTH)
        return TYPE_DATE;
    if (value.size < TIMESTAMP_LENGTH || (at[10] != ' ' && at[10] != 'T') || !has_shape(at + 11, "00:00:00") ||
        two_digits(at + 11) > 23 || two_digits(at + 14) > 59 || two_digits(at + 17) > 59)
        return TYPE_STRING;
    at += TIMESTAMP_LENGTH;
    if (at < end && *at == '.') {
        const char *fraction = at + 1;
        at = skip_digits(fraction, end);
        if (at == fraction || at - fraction > 9)
            return TYPE_STRING;
    }
    bool zone =
        (end - at == 1 && *at == 'Z') || (end - at == 6 && (has_shape(at, "+00:00") || has_shape(at, "-00:00")));
    return at == end || zone ? TYPE_TIMESTAMP : TYPE_STRING;
}

bool value_is_iso_timestamp(Bytes value)
{
    char sign = value.data[value.size - 6];
    return value.data[DATE_LENGTH] == 'T' || value.data[value.size - 1] == 'Z' || sign == '+' || sign == '-';
}

static bool is_word(Bytes value, const char *word)
{
    return value.size == strlen(word) && g_ascii_strncasecmp(value.data, word, value.size) == 0;
}

bool value_is_null_word(Bytes value)
{
    static const char *const words[] = {"", "\\N", "N/A", "#N/A", "NA", "null", "None", "-"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (is_word(value, words[i]))
            return true;
    return false;
}

TypeKind value_kind(Bytes value)
{
    if (!value.size)
        return TYPE_VOID;
    char first = *value.data;
    if (is_digit(first) || first == '-' || first == '.') {
        TypeKind kind = number_kind(value);
        return kind == TYPE_STRING ? value_time_kind(value) : kind;
    }
    if (bytes_equal(value, bytes_of("NaN")))
        return TYPE_DOUBLE;
    return is_word(value, "true") || is_word(value, "false") ? TYPE_BOOLEAN : TYPE_STRING;
}

static const char *witness(Arena *arena, Bytes value, size_t line)
{
    size_t length = MIN(value.size, WITNESS_LENGTH);
    while (length && length < value.size && (value.data[length] & 0xC0) == 0x80)
        length--;
    char *shown = valid_text(arena, (Bytes){value.data, length});
    for (char *at = shown; *at; at++)
        if (g_ascii_iscntrl(*at))
            *at = ' ';
    char digits[24], *number = digits + sizeof digits - 1;
    *number = '\0';
    do /* printf would take a third of the time of a small file */
        *--number = (char)('0' + line % 10);
    while (line /= 10);
    return text_concat(arena, "'", shown, length < value.size ? "...' on line " : "' on line ", number);
}

void value_observe(Arena *arena, Type *type, TypeKind kind, Bytes value, size_t line)
{
    if (kind == type->kind)
        return;
    const Type found = {.kind = kind}, *wide = type_widen(arena, type, &found, &(Widening){.rules = WIDEN_TEXT_FREELY});
    if (wide != type)
        *type = (Type){.kind = wide->kind, .witness = witness(arena, value, line)};
}
