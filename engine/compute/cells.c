/* Parses scalars. */
#include "engine/compute/cells.h"

#include <math.h>

typedef __int128 Wide;

enum { MAX_DIGITS = 38, DATE_LENGTH = 10, SECONDS_PER_DAY = 86400, MICROS = 1000000 };

void cells_init(Arena *arena, Cells *cells, const char *name, const Type *type)
{
    *cells = (Cells){.type = type, .name = bytes_of(name), .members = arena_array(arena, Cells, type->members.count)};
    for (size_t i = 0; i < type->members.count; i++)
        cells_init(arena, &cells->members[i], type->members.items[i].name, type->members.items[i].type);
}

void cells_truncate(Cells *cells)
{
    cells->truncates = true;
    for (size_t i = 0; i < cells->type->members.count; i++)
        cells_truncate(&cells->members[i]);
}

/* Vectors move when a list grows. */
static void locate(Cells *cells, DuckVector vector, bool is_empty)
{
    TypeKind kind = cells->type->kind;
    cells->vector = vector;
    cells->data = vector ? duck.vector_get_data(vector) : NULL;
    cells->validity = vector ? duck.vector_get_validity(vector) : NULL;
    if (is_empty)
        cells->size = cells->capacity = 0;
    DuckVector inner = vector && (kind == TYPE_ARRAY || kind == TYPE_MAP) ? duck.list_vector_get_child(vector) : vector;
    for (size_t i = 0; i < cells->type->members.count; i++)
        locate(&cells->members[i], inner && kind != TYPE_ARRAY ? duck.struct_vector_get_child(inner, i) : inner,
               is_empty);
}

void cells_attach(Cells *cells, DuckVector vector)
{
    locate(cells, vector, true);
}

void cells_put_null(Cells *cells, size_t row)
{
    if (!cells->vector)
        return;
    if (!cells->validity) {
        duck.vector_ensure_validity_writable(cells->vector);
        cells->validity = duck.vector_get_validity(cells->vector);
    }
    cells->validity[row / 64] &= ~(UINT64_C(1) << row % 64);
    if (cells->type->kind == TYPE_ARRAY || cells->type->kind == TYPE_MAP)
        ((DuckList *)cells->data)[row] = (DuckList){0};
    for (size_t i = 0; cells->type->kind == TYPE_STRUCT && i < cells->type->members.count; i++)
        cells_put_null(&cells->members[i], row);
}

static inline void mark_valid(Cells *cells, size_t row)
{
    if (cells->validity)
        cells->validity[row / 64] |= UINT64_C(1) << row % 64;
}

void cells_make_room(Cells *cells, size_t items)
{
    if (!cells->vector || cells->size + items <= cells->capacity)
        return;
    cells->capacity = MAX(2 * (cells->size + items), DUCK_CHUNK_ROWS);
    duck.list_vector_reserve(cells->vector, cells->capacity);
    locate(cells, cells->vector, false);
}

void cells_put_container(Cells *cells, size_t row, size_t items)
{
    mark_valid(cells, row);
    if (!cells->vector || cells->type->kind == TYPE_STRUCT)
        return;
    ((DuckList *)cells->data)[row] = (DuckList){cells->size, items};
    cells->size += items;
    duck.list_vector_set_size(cells->vector, cells->size);
}

#define STORE(cells, Type, row, value) ((cells)->data ? (void)(((Type *)(cells)->data)[row] = (Type)(value)) : (void)0)

static inline bool is_digit(char c)
{
    return (unsigned)(c - '0') < 10;
}

/* digits * 10^exponent. Zeros at the end are in the exponent. */
typedef struct {
    Wide digits;
    int count, exponent; /* with more than MAX_DIGITS, `digits` has only the first */
    bool negative;
    bool is_plain; /* no point and no exponent */
} Number;

static bool read_exponent(const char *at, const char *end, int *exponent)
{
    bool negative = at < end && *at == '-';
    at += at < end && (*at == '-' || *at == '+');
    int value = 0;
    const char *first = at;
    for (; at < end && is_digit(*at); at++)
        value = MIN(value * 10 + *at - '0', MICROS);
    *exponent += negative ? -value : value;
    return at > first && at == end;
}

static bool read_number(Bytes text, Number *number)
{
    const char *at = text.data, *end = at + text.size;
    *number = (Number){.negative = at < end && *at == '-'};
    at += at < end && (*at == '-' || *at == '+');
    bool any = false, in_fraction = false;
    int zeros = 0;
    for (; at < end && (is_digit(*at) || (*at == '.' && !in_fraction)); at++) {
        if (*at == '.') {
            in_fraction = true;
            continue;
        }
        any = true;
        number->exponent -= in_fraction;
        if (*at == '0') {
            zeros += number->count > 0;
            continue;
        }
        number->count += zeros + 1;
        for (; zeros && number->count <= MAX_DIGITS; zeros--)
            number->digits *= 10;
        if (number->count <= MAX_DIGITS)
            number->digits = number->digits * 10 + (*at - '0');
        zeros = 0;
    }
    number->exponent += zeros;
    number->is_plain = !in_fraction && at == end;
    return any && (at == end || ((*at == 'e' || *at == 'E') && read_exponent(at + 1, end, &number->exponent)));
}

static const char *not_a_number(Bytes text)
{
    return memchr(text.data, ',', text.size) ? "is not a number: write it with a decimal point and without separators, "
                                               "or declare the column a string and use replace() in the SQL"
                                             : "is not a number";
}

/* The number times 10^scale, if that is whole and has at most `precision` digits. */
static const char *read_exact(Bytes text, int precision, int scale, Wide *value)
{
    Number number;
    if (!read_number(text, &number))
        return not_a_number(text);
    int shift = number.count ? number.exponent + scale : 0;
    if (shift < 0)
        return scale ? "has too many decimal places" : "is not a whole number";
    if (number.count + shift > precision)
        return "is out of range";
    for (*value = number.negative ? -number.digits : number.digits; shift; shift--)
        *value *= 10;
    return NULL;
}

static inline bool read_short_integer(Bytes text, Wide *value)
{
    size_t sign = text.size && *text.data == '-';
    if (text.size == sign || text.size > 18)
        return false;
    int64_t sum = 0;
    for (size_t i = sign; i < text.size; i++) {
        if (!is_digit(text.data[i]))
            return false;
        sum = sum * 10 + (text.data[i] - '0');
    }
    *value = sign ? -sum : sum;
    return true;
}

static void store_integer(Cells *cells, size_t row, int bytes, Wide value)
{
    if (!cells->data)
        return;
    if (bytes == 8)
        STORE(cells, int64_t, row, value);
    else if (bytes == 4)
        STORE(cells, int32_t, row, value);
    else /* little-endian, as DuckDB is; its 16-byte values are aligned to 8 only */
        memcpy((char *)cells->data + row * (size_t)bytes, &value, (size_t)bytes);
}

static const char *put_integer(Cells *cells, size_t row, Bytes text)
{
    Wide value = 0;
    const char *problem = read_short_integer(text, &value) ? NULL : read_exact(text, MAX_DIGITS, 0, &value);
    int bytes = 1 << (cells->type->kind - TYPE_TINYINT);
    Wide limit = (Wide)1 << (8 * bytes - 1);
    if (problem || value < -limit || value >= limit)
        return problem ? problem : "is out of range";
    store_integer(cells, row, bytes, value);
    return NULL;
}

static const char *put_decimal(Cells *cells, size_t row, Bytes text)
{
    Wide value = 0;
    int precision = cells->type->precision;
    const char *problem = read_exact(text, precision, cells->type->scale, &value);
    store_integer(cells, row, precision <= 4 ? 2 : precision <= 9 ? 4 : precision <= 18 ? 8 : 16, value);
    return problem;
}

static bool is_word(Bytes text, const char *word)
{
    return text.size == strlen(word) && g_ascii_strncasecmp(text.data, word, text.size) == 0;
}

static bool read_non_finite(Bytes text, double *value)
{
    size_t sign = text.size && (*text.data == '-' || *text.data == '+');
    Bytes word = {text.data + sign, text.size - sign};
    *value = is_word(word, "nan") ? NAN : sign && *text.data == '-' ? -INFINITY : INFINITY;
    return is_word(word, "nan") || is_word(word, "inf") || is_word(word, "infinity");
}

static double nearest(Bytes text, const Number *number, bool single)
{
    static const double tens[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    /* One operation on two exact doubles rounds rightly. */
    if (!single && number->count <= 15 && abs(number->exponent) <= 15) {
        double digits = (double)(int64_t)number->digits * (number->negative ? -1 : 1);
        return number->exponent < 0 ? digits / tens[-number->exponent] : digits * tens[number->exponent];
    }
    char small[64] = "";
    g_autofree char *large = text.size < sizeof small ? NULL : g_strndup(text.data, text.size);
    const char *copy = large ? large : memcpy(small, text.data, text.size);
    return single ? strtof(copy, NULL) : strtod(copy, NULL);
}

static const char *put_floating(Cells *cells, size_t row, Bytes text)
{
    bool single = cells->type->kind == TYPE_FLOAT;
    Number number;
    double value = 0;
    if (read_number(text, &number)) {
        value = nearest(text, &number, single);
        if (isinf(value) || (value == 0 && number.count))
            return "is out of range";
        /* A fraction has no exact form, but a whole number that changes is likely a key. */
        Wide whole = 0;
        if (number.is_plain && fabs(value) >= 1 << 24 && !read_exact(text, 20, 0, &whole) && (Wide)value != whole)
            return "has more digits than the type keeps";
    } else if (!read_non_finite(text, &value)) {
        return not_a_number(text);
    }
    if (single)
        STORE(cells, float, row, value);
    else
        STORE(cells, double, row, value);
    return NULL;
}

/* -1 unless there are two digits. */
static inline int two_digits(const char *at, const char *end)
{
    return end - at >= 2 && is_digit(at[0]) && is_digit(at[1]) ? (at[0] - '0') * 10 + at[1] - '0' : -1;
}

static bool read_date(const char *at, const char *end, int64_t *days)
{
    static const int before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    if (end - at < DATE_LENGTH || (at[4] != '-' && at[4] != '/') || at[7] != at[4])
        return false;
    int century = two_digits(at, end), rest = two_digits(at + 2, end), year = century * 100 + rest;
    int month = two_digits(at + 5, end), day = two_digits(at + 8, end);
    bool leap = (rest ? rest : century) % 4 == 0;
    if (century < 0 || rest < 0 || !year || month < 1 || month > 12 || day < 1 ||
        day > before[month] - before[month - 1] + (leap && month == 2))
        return false;
    int past = year - 1, days_to_1970 = 719162;
    *days = past * 365 + past / 4 - past / 100 + past / 400 + before[month - 1] + (leap && month > 2) + day - 1 -
            days_to_1970;
    return true;
}

/* Nothing, Z, UTC, or +HH, +HHMM or +HH:MM. */
static bool read_offset(const char *at, const char *end, int *seconds)
{
    at += at < end && *at == ' ';
    Bytes zone = {at, (size_t)(end - at)};
    if (!zone.size || (zone.size == 1 && (*at == 'Z' || *at == 'z')) || is_word(zone, "utc"))
        return true;
    int hours = two_digits(at + 1, end);
    int minutes = zone.size == 3                                       ? 0
                  : zone.size == 5 || (zone.size == 6 && at[3] == ':') ? two_digits(end - 2, end)
                                                                       : -1;
    *seconds = (hours * 60 + minutes) * (*at == '-' ? -60 : 60);
    return (*at == '+' || *at == '-') && hours >= 0 && hours <= 18 && minutes >= 0 && minutes < 60;
}

static const char *read_timestamp(Bytes text, bool truncates, int64_t *micros, int *offset)
{
    static const char wrong[] = "is not a date or time as in 2026-01-31 or 2026-01-31 23:59:59; to read another "
                                "spelling, declare the column a string and use strptime() in the SQL";
    const char *at = text.data, *end = at + text.size;
    int64_t days = 0, fraction = 0;
    if (!read_date(at, end, &days))
        return wrong;
    at += DATE_LENGTH;
    *micros = days * SECONDS_PER_DAY * MICROS;
    if (at == end)
        return NULL;
    if (end - at < 6 || (*at != ' ' && *at != 'T' && *at != 't') || at[3] != ':')
        return wrong;
    int hour = two_digits(at + 1, end), minute = two_digits(at + 4, end), second = 0;
    at += 6;
    if (end - at >= 3 && *at == ':') {
        second = two_digits(at + 1, end);
        at += 3;
        if (end - at >= 2 && *at == '.' && is_digit(at[1])) {
            int unit = MICROS / 10;
            for (at++; at < end && is_digit(*at); at++, unit /= 10) {
                if (!unit && *at != '0' && !truncates)
                    return "is finer than a microsecond; to keep it, declare the column a string, and to drop those "
                           "digits, resolve it by `truncate`";
                fraction += unit * (*at - '0');
            }
        }
    }
    if (hour < 0 || hour > 23 || minute < 0 || minute > 59 || second < 0 || second > 59 ||
        !read_offset(at, end, offset))
        return wrong;
    *micros += (int64_t)((hour * 60 + minute) * 60 + second - *offset) * MICROS + fraction;
    return NULL;
}

static const char *put_time(Cells *cells, size_t row, Bytes text)
{
    const int64_t day = (int64_t)SECONDS_PER_DAY * MICROS;
    int64_t micros = 0;
    int offset = 0;
    const char *problem = read_timestamp(text, cells->truncates, &micros, &offset);
    if (cells->type->kind != TYPE_DATE) {
        STORE(cells, int64_t, row, micros);
        return problem;
    }
    STORE(cells, int32_t, row, micros / day);
    return !problem && (micros % day || offset) ? "has a time of day" : problem;
}

static bool is_utf8(Bytes text)
{
    const char *end = text.data + text.size, *stop;
    while (!g_utf8_validate_len(text.data, text.size, &stop)) {
        if (*stop) /* GLib stops at a NUL too */
            return false;
        text = (Bytes){stop + 1, (size_t)(end - stop - 1)};
    }
    return true;
}

static const char *put_string(Cells *cells, size_t row, Bytes text, bool is_ascii)
{
    const Type *type = cells->type;
    if (!is_ascii && type->kind != TYPE_BINARY && !is_utf8(text))
        return "is not UTF-8: save the file as UTF-8";
    if ((type->kind == TYPE_VARCHAR || type->kind == TYPE_CHAR) &&
        g_utf8_strlen(text.data, (gssize)text.size) > type->precision)
        return "is too long";
    if (cells->data && text.size <= DUCK_INLINE_LENGTH) {
        DuckString *string = (DuckString *)cells->data + row;
        *string = (DuckString){.length = (uint32_t)text.size};
        memcpy(string->inlined, text.data, text.size);
    } else if (cells->data) {
        duck.unsafe_vector_assign_string_element_len(cells->vector, row, text.data, text.size);
    }
    return NULL;
}

const char *cells_put_text(Cells *cells, size_t row, Bytes text, bool is_ascii)
{
    TypeKind kind = cells->type->kind;
    mark_valid(cells, row);
    if (type_is_text(kind) || kind == TYPE_BINARY || kind == TYPE_VOID)
        return put_string(cells, row, text, is_ascii);
    while (text.size && *text.data == ' ')
        text = (Bytes){text.data + 1, text.size - 1};
    while (text.size && text.data[text.size - 1] == ' ')
        text.size--;
    if (type_is_integer(kind))
        return put_integer(cells, row, text);
    switch (kind) {
    case TYPE_BOOLEAN:
        STORE(cells, bool, row, text.size == 4);
        return is_word(text, "true") || is_word(text, "false") ? NULL : "is neither true nor false";
    case TYPE_DECIMAL:
        return put_decimal(cells, row, text);
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
        return put_floating(cells, row, text);
    case TYPE_DATE:
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMP_LOCAL:
        return put_time(cells, row, text);
    default:
        return kind == TYPE_ARRAY ? "is not an array" : "is not an object";
    }
}
