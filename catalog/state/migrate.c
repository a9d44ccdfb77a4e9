/* Applies the files of migrations/ that the state file lacks. Its user_version counts those that it has. */
#include "base/embedded.h"
#include "catalog/backup/state_file.h"
#include "schema/outline.h"
#include "schema/wire.h"

extern const EmbeddedFile migrations[];

#define APPLICATION_ID 0x736b6570 /* "skep" */

static int read_number(void *number, int count, char **values, char **names)
{
    (void)count, (void)names;
    *(gint64 *)number = g_ascii_strtoll(values[0], NULL, 10);
    return 0;
}

bool connection_read_format(Connection *connection, StateFormat *format, Error *error)
{
    sqlite3 *handle = connection->handle;
    const char *path = sqlite3_db_filename(handle, "main");
    gint64 owner = 0, version = 0, objects = 0;
    *format = (StateFormat){0};
    while (migrations[format->newest].path)
        format->newest++;
    /* Litestream adds tables of its own, and may get to a new file first. */
    if (sqlite3_exec(handle, "PRAGMA application_id", read_number, &owner, NULL) != SQLITE_OK ||
        sqlite3_exec(handle, "PRAGMA user_version", read_number, &version, NULL) != SQLITE_OK ||
        sqlite3_exec(handle, "SELECT count(*) FROM sqlite_schema WHERE name NOT GLOB '_litestream_*'", read_number,
                     &objects, NULL) != SQLITE_OK)
        return connection_fail(connection, error);
    if (version < 0 || (owner != APPLICATION_ID && (objects > 0 || version > 0)))
        return fail(error, ERROR_REFUSED, "'%s' is an SQLite file of another program", path);
    format->found = (int)version;
    return format->found <= format->newest ||
           fail(error, ERROR_REFUSED,
                "state file '%s' is from a newer skep: its format is %d, and this one reads up to %d", path,
                format->found, format->newest);
}

/* outline_of(id, definition), for migrations. What is damaged of a definition is left for `skep check` to name. */
static void outline_of(sqlite3_context *call, int count, sqlite3_value **values)
{
    (void)count;
    Arena arena = {0};
    Table table = {0};
    Bytes definition = {.data = sqlite3_value_blob(values[1])};
    definition.size = (size_t)sqlite3_value_bytes(values[1]);
    if (!wire_decode(&arena, definition, &table_shape, &table, WIRE_STORED, &(Error){0}))
        table = (Table){0};
    table.id = sqlite3_value_int64(values[0]);
    TableOutline outline = table_outline(&arena, &table);
    Bytes stored = wire_encode_to_arena(&arena, &table_outline_shape, &outline, WIRE_STORED);
    sqlite3_result_blob64(call, stored.data, stored.size, SQLITE_TRANSIENT);
    arena_release(&arena);
}

bool connection_migrate(Connection *connection, Error *error)
{
    StateFormat format;
    if (!connection_read_format(connection, &format, error))
        return false;
    if (connection->is_frozen)
        return format.found == format.newest ||
               fail(error, ERROR_IO, "state file '%s' needs an upgrade, but its disk is read-only or full",
                    sqlite3_db_filename(connection->handle, "main"));
    if (!connection_execute(connection, "PRAGMA journal_mode = WAL", error))
        return false;
    if (format.found == format.newest)
        return true;
    if (format.found > 0 && !state_file_keep_format(connection, format.found, error))
        return false;

    sqlite3_create_function(connection->handle, "outline_of", 2, SQLITE_UTF8, NULL, outline_of, NULL, NULL);
    /* One transaction, which closing the connection undoes: a failed upgrade leaves the old release able to run. */
    bool ok = connection_execute(connection, "BEGIN IMMEDIATE", error);
    for (int version = format.found; ok && version < format.newest; version++)
        ok = connection_execute(connection, migrations[version].text, error);
    g_autofree char *stamp =
        g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT", APPLICATION_ID, format.newest);
    return ok && connection_execute(connection, stamp, error);
}
