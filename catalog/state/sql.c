/* Connections, and the statements kept on them. */
#include "catalog/state/sql.h"

#include "catalog/state/connection.h"
#include "schema/wire.h"

#include <errno.h>
#include <unistd.h>

struct Query {
    sqlite3_stmt *statement;
    Context *context; /* NULL while nobody uses it */
    Query *twin;      /* the same text, for use inside a loop over this one */
};

static void free_query(void *data)
{
    for (Query *query = data, *twin; query; query = twin) {
        twin = query->twin;
        sqlite3_finalize(query->statement);
        g_free(query);
    }
}

/* SQLite says "disk I/O error" whatever the system said. */
static const char *cause_of(sqlite3 *handle)
{
    int code = sqlite3_errcode(handle), cause = sqlite3_system_errno(handle);
    sqlite3_file *log = NULL;
    if (code == SQLITE_IOERR && !cause)
        sqlite3_file_control(handle, "main", SQLITE_FCNTL_JOURNAL_POINTER, (void *)&log);
    if (log && log->pMethods)
        log->pMethods->xFileControl(log, SQLITE_FCNTL_LAST_ERRNO, &cause);
    return (code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && cause ? g_strerror(cause) : NULL;
}

bool connection_fail(Connection *connection, Error *error)
{
    sqlite3 *handle = connection->handle;
    int code = sqlite3_errcode(handle);
    const char *path = sqlite3_db_filename(handle, "main");
    g_autofree char *message = g_strdup(sqlite3_errmsg(handle));
    const char *detail = cause_of(handle);
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) {
        connection->is_damaged = true;
        detail = "it is damaged; see `skep check` and `skep restore`";
    } else if (code == SQLITE_BUSY) {
        detail = "another program is using it";
    } else if (code == SQLITE_READONLY && connection->is_frozen) {
        detail = access(path, W_OK) == 0 ? "the disk is full" : g_strerror(EROFS);
    }
    connection->failed = true;
    return fail(error, code == SQLITE_TOOBIG ? ERROR_TOO_LARGE : ERROR_IO, "state file '%s': %s%s%s", path ? path : "",
                message, detail ? ": " : "", detail ? detail : "");
}

bool connection_execute(Connection *connection, const char *statements, Error *error)
{
    return sqlite3_exec(connection->handle, statements, NULL, NULL, NULL) == SQLITE_OK ||
           connection_fail(connection, error);
}

/* SQLite can read a log without writing its index only if it has the file to itself. With no log, it would make one. */
static int open_frozen(const char *path, sqlite3 **handle)
{
    g_autofree char *log = g_strconcat(path, "-wal", NULL), *escaped = g_uri_escape_string(path, NULL, false);
    g_autofree char *uri =
        g_strconcat("file:", escaped, g_file_test(log, G_FILE_TEST_EXISTS) ? "" : "?immutable=1", NULL);
    int status =
        sqlite3_open_v2(uri, handle, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_URI, "unix-none");
    if (status != SQLITE_OK)
        return status;
    sqlite3_db_config(*handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    return sqlite3_exec(*handle, "PRAGMA locking_mode = EXCLUSIVE", NULL, NULL, NULL);
}

bool connection_open(const char *path, unsigned flags, Connection **result, Error *error)
{
    Connection *connection = g_new0(Connection, 1);
    connection->queries = g_hash_table_new_full(NULL, NULL, NULL, free_query);
    bool writes = flags & CONNECTION_WRITES, shares = flags & CONNECTION_SHARES;
    /* If this process alone has the file, the WAL's index can live in memory and a read takes no file lock. */
    int mode = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (writes ? SQLITE_OPEN_CREATE : 0);
    connection->is_frozen = flags & CONNECTION_FROZEN;
    int status = connection->is_frozen
                     ? open_frozen(path, &connection->handle)
                     : sqlite3_open_v2(path, &connection->handle, mode, shares ? "unix" : "unix-excl");
    bool ok = status == SQLITE_OK ||
              fail(error, ERROR_IO, "cannot open state file '%s': %s", path, sqlite3_errmsg(connection->handle));
    ok = ok &&
         connection_execute(connection,
                            writes ? "PRAGMA busy_timeout = 20; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
                                     "PRAGMA secure_delete = OFF; PRAGMA temp_store = MEMORY;"
                                     "PRAGMA cache_size = -8000; PRAGMA journal_size_limit = 67108864"
                                   : "PRAGMA busy_timeout = 5000; PRAGMA query_only = ON; PRAGMA cache_size = -6000",
                            error);
    /* Litestream takes the write lock for its checkpoints. */
    ok = ok && (!shares || connection_execute(connection, "PRAGMA busy_timeout = 30000", error));
    if (!ok)
        connection_close(connection);
    *result = ok ? connection : NULL;
    return ok;
}

void connection_close(Connection *connection)
{
    g_hash_table_destroy(connection->queries);
    sqlite3_close(connection->handle);
    g_free(connection);
}

static Query *find_or_prepare(Context *context, const char *text)
{
    Connection *connection = context->connection;
    Query *first = g_hash_table_lookup(connection->queries, text), *query = first;
    while (query && query->context)
        query = query->twin;
    if (query)
        return query;
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v3(connection->handle, text, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL) != SQLITE_OK) {
        connection_fail(connection, context->error);
        return NULL;
    }
    query = g_new(Query, 1);
    *query = (Query){.statement = statement, .twin = first};
    g_hash_table_steal(connection->queries, text);
    g_hash_table_insert(connection->queries, (char *)text, query);
    return query;
}

static int bind(sqlite3_stmt *statement, int index, const SqlValue *value)
{
    switch (value->kind) {
    case SQL_INTEGER:
        return sqlite3_bind_int64(statement, index, value->integer);
    case SQL_REAL:
        return sqlite3_bind_double(statement, index, value->real);
    case SQL_TEXT:
        return sqlite3_bind_text(statement, index, value->text, -1, SQLITE_STATIC);
    default:
        return sqlite3_bind_blob64(statement, index, value->blob.data, value->blob.size, SQLITE_STATIC);
    }
}

/* After a failure there is no query, and NULL stands for one without rows. */
Query *sql_start(Context *context, const SqlValue *text_and_values)
{
    g_assert(context->connection);
    Query *query = context->connection->failed ? NULL : find_or_prepare(context, text_and_values[0].text);
    if (!query)
        return NULL;
    query->context = context;
    for (int index = 1; text_and_values[index].kind != SQL_END; index++)
        if (bind(query->statement, index, &text_and_values[index]) != SQLITE_OK)
            connection_fail(context->connection, context->error);
    return query;
}

bool sql_next(Query *query)
{
    if (!query || query->context->connection->failed)
        return false;
    int status = sqlite3_step(query->statement);
    return status == SQLITE_ROW ||
           (status != SQLITE_DONE && connection_fail(query->context->connection, query->context->error));
}

void sql_close(Query *query)
{
    if (query) {
        sqlite3_reset(query->statement);
        query->context = NULL;
    }
}

int64_t sql_finish(Query *query)
{
    while (sql_next(query))
        ;
    Connection *connection = query ? query->context->connection : NULL;
    sql_close(query);
    return connection && !connection->failed ? sqlite3_changes64(connection->handle) : 0;
}

int64_t sql_first_number(Query *query)
{
    int64_t number = sql_next(query) ? sql_int(query, 0) : 0;
    sql_close(query);
    return number;
}

Strings sql_all_strings(Query *query)
{
    Strings strings = {0};
    while (sql_next(query))
        *list_add(query->context->arena, &strings) = sql_text(query, 0);
    sql_close(query);
    return strings;
}

int64_t sql_int(Query *query, int column)
{
    return sqlite3_column_int64(query->statement, column);
}

Bytes sql_bytes(Query *query, int column)
{
    sqlite3_value *value = sqlite3_column_value(query->statement, column);
    Bytes bytes = {.data = sqlite3_value_blob(value)};
    bytes.size = (size_t)sqlite3_value_bytes(value);
    if (!bytes.data && sqlite3_value_type(value) != SQLITE_NULL)
        bytes.data = "";
    return bytes;
}

const char *sql_peek_text(Query *query, int column)
{
    return (const char *)sqlite3_column_text(query->statement, column);
}

const char *sql_text(Query *query, int column)
{
    Bytes text = sql_bytes(query, column);
    return text.data ? arena_strndup(query->context->arena, text.data, text.size) : NULL;
}

void *sql_object(Query *query, int column, const Shape *shape)
{
    Context *context = query->context;
    void *object = arena_alloc(context->arena, shape->size);
    Error cause;
    error_clear(&cause);
    if (wire_decode(context->arena, sql_bytes(query, column), shape, object, WIRE_STORED, &cause))
        return object;
    context->connection->failed = true;
    error_set(context->error, ERROR_IO, "the state file holds a damaged object: %s", cause.message);
    return memset(object, 0, shape->size);
}

Bytes sql_blob(Context *context, const Shape *shape, const void *value)
{
    return wire_encode_to_arena(context->arena, shape, value, WIRE_STORED);
}

int64_t sql_last_id(Context *context)
{
    return sqlite3_last_insert_rowid(context->connection->handle);
}
