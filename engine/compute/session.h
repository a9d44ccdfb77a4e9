/* One locked-down DuckDB in memory, and the ways to ask it things. Some of those can be put to Spark instead.
 *
 * The process works in the scratch folder, and SQL names files relative to it, because DuckDB takes `*`, `?` and `[` in
 * any path for a pattern. A session lasts as long as its process. */
#pragma once

#include "base/buffer.h"
#include "engine/compute/dialect.h"
#include "engine/compute/duckdb.h"
#include "engine/plan.h"
#include "schema/types.h"

#include <glib.h>

typedef struct Remote Remote;

typedef struct {
    Arena *arena; /* of the main thread */
    Error *error;
    DuckConnection connection;
    Parameters arguments; /* the values of `$name` */
    int64_t threads, memory_mb;
    int names;            /* given out so far */
    const Remote *remote; /* Spark; NULL for DuckDB */

    GMutex lock;  /* for what follows, and for whatever else callbacks share */
    Error raised; /* by a callback; it replaces DuckDB's account of the failure */
} Session;

/* After duck_load. SQL may then read `inputs`, and use the current folder, but no other file, no network and no
 * extension. */
MUST_CHECK bool session_open(Session *session, const Limits *limits, Strings inputs);

/* Runs one statement. */
MUST_CHECK bool session_run(Session *session, const char *sql);

/* Columns come as text if they are VARCHAR or BIGINT, and otherwise as NULL. The row lasts only for the call. */
typedef bool RowVisitor(void *context, Strings row, Error *error);
MUST_CHECK bool session_each_row(Session *session, const char *sql, RowVisitor *visit, void *context);
MUST_CHECK bool session_rows(Session *session, const char *sql, Rows *rows);

typedef struct {
    const char *name;
    DuckType type;
    const char *spelled; /* instead, from Spark: the type by Hive's grammar, if it has one there */
} QueryColumn;
typedef LIST(QueryColumn) QueryColumns;

/* Without running it. DuckDB gives names that repeat a suffix. */
MUST_CHECK bool session_columns(Session *session, const char *query, QueryColumns *columns);

/* Checks that a user's text is one SELECT, and returns it as something to select from. */
MUST_CHECK bool session_subquery(Session *session, const char *text, const char **subquery);

/* Answers session_run and the three calls above, in a session that was never opened. Rows come as text. */
struct Remote {
    bool (*rows)(Session *session, const char *sql, Rows *rows);
    bool (*columns)(Session *session, const char *query, QueryColumns *columns);
    bool (*subquery)(Session *session, const char *text, const char **subquery);
    /* SQL for whether the SQL `text` is a value of the type, by the rules for sources. NULL after a failure. */
    const char *(*has_type)(Session *session, const char *text, const Type *type);
    void (*note)(const Session *session, const char *line);
};

static inline const Dialect *session_dialect(const Session *session)
{
    return session->remote ? &spark_dialect : &duck_dialect;
}

/* A line for the run's log. */
void session_note(const Session *session, const char *line);

/* A function of `arity` VARCHARs that sees NULLs too, and is called for every row. Returns its name. */
const char *session_add_function(Session *session, size_t arity, DuckType result,
                                 void (*function)(DuckCall, DuckChunk, DuckVector), void *context);
/* One that no user's table or column has. */
const char *session_new_name(Session *session);

/* For callbacks, on any thread. The first is kept. */
void session_raise(Session *session, const Error *error);

const char *sql_name(Arena *arena, const char *name);
/* NULL becomes SQL's NULL. */
const char *sql_literal(Arena *arena, const char *text);
const char *sql_join(Arena *arena, Strings parts, const char *separator);
/* As in ['a', 'b']. */
const char *sql_literal_list(Arena *arena, Strings texts);
