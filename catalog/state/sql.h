/* Runs SQL inside a context's transaction.
 *
 * The text must be a string literal: prepared statements are kept by its address. Values are bound by their C type
 * (integers, double, strings, Bytes; NULL strings and unset Bytes are NULL) and must outlive the query.
 *
 * A failure sticks. It is recorded in the context's error, every later statement does nothing, and the transaction
 * fails when it ends. So callers need not check each step, but must not act outside the database before that end. */
#pragma once

#include "catalog/catalog.h"

#include <glib.h>

typedef struct Query Query;

/* Use as `g_autoptr(Query) rows = sql(context, "SELECT ...", value, ...);`. */
#define sql(context, ...) sql_start(context, SQL_VALUES(__VA_ARGS__))
/* Runs to the end, and returns how many rows it changed. */
#define sql_run(context, ...) sql_finish(sql(context, __VA_ARGS__))
/* The first column of the first row; 0 without one. */
#define sql_number(context, ...) sql_first_number(sql(context, __VA_ARGS__))
/* The first column of every row. */
#define sql_strings(context, ...) sql_all_strings(sql(context, __VA_ARGS__))

bool sql_next(Query *query);
void sql_close(Query *query);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Query, sql_close)

int64_t sql_int(Query *query, int column);
/* These two hold until the next row. */
Bytes sql_bytes(Query *query, int column);
const char *sql_peek_text(Query *query, int column);
/* These two copy into the context's arena. sql_object decodes a stored value; it is zeroed if that fails. */
const char *sql_text(Query *query, int column);
void *sql_object(Query *query, int column, const Shape *shape);

/* A value in stored form, to bind. */
Bytes sql_blob(Context *context, const Shape *shape, const void *value);
int64_t sql_last_id(Context *context);

typedef struct {
    enum { SQL_END, SQL_INTEGER, SQL_REAL, SQL_TEXT, SQL_BLOB } kind;
    union {
        int64_t integer;
        double real;
        const char *text;
        Bytes blob;
    };
} SqlValue;

Query *sql_start(Context *context, const SqlValue *text_and_values);
int64_t sql_finish(Query *query);
int64_t sql_first_number(Query *query);
Strings sql_all_strings(Query *query);

static inline SqlValue sql_of_integer(int64_t integer)
{
    return (SqlValue){.kind = SQL_INTEGER, .integer = integer};
}

static inline SqlValue sql_of_size(size_t size)
{
    return sql_of_integer((int64_t)size);
}

static inline SqlValue sql_of_real(double real)
{
    return (SqlValue){.kind = SQL_REAL, .real = real};
}

static inline SqlValue sql_of_text(const char *text)
{
    return (SqlValue){.kind = SQL_TEXT, .text = text};
}

static inline SqlValue sql_of_blob(Bytes blob)
{
    return (SqlValue){.kind = SQL_BLOB, .blob = blob};
}

/* clang-format off */
#define SQL_1(value) _Generic((value), char *: sql_of_text, const char *: sql_of_text, Bytes: sql_of_blob, \
                              double: sql_of_real, size_t: sql_of_size, default: sql_of_integer)(value)
#define SQL_2(value, ...) SQL_1(value), SQL_1(__VA_ARGS__)
#define SQL_3(value, ...) SQL_1(value), SQL_2(__VA_ARGS__)
#define SQL_4(value, ...) SQL_1(value), SQL_3(__VA_ARGS__)
#define SQL_5(value, ...) SQL_1(value), SQL_4(__VA_ARGS__)
#define SQL_6(value, ...) SQL_1(value), SQL_5(__VA_ARGS__)
#define SQL_7(value, ...) SQL_1(value), SQL_6(__VA_ARGS__)
#define SQL_8(value, ...) SQL_1(value), SQL_7(__VA_ARGS__)
#define SQL_9(value, ...) SQL_1(value), SQL_8(__VA_ARGS__)
#define SQL_10(value, ...) SQL_1(value), SQL_9(__VA_ARGS__)
#define SQL_11(value, ...) SQL_1(value), SQL_10(__VA_ARGS__)
#define SQL_12(value, ...) SQL_1(value), SQL_11(__VA_ARGS__)
#define SQL_PICK(a, b, c, d, e, f, g, h, i, j, k, l, name, ...) name
#define SQL_VALUES(...) ((const SqlValue[]){SQL_PICK(__VA_ARGS__, SQL_12, SQL_11, SQL_10, SQL_9, SQL_8, SQL_7, SQL_6, \
                                                     SQL_5, SQL_4, SQL_3, SQL_2, SQL_1, 0)("" __VA_ARGS__), {0}})
/* clang-format on */
