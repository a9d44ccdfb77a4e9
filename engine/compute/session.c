/* Sets DuckDB up, and runs statements. */
#include "engine/compute/session.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

static const char *enclose(Arena *arena, const char *text, char quote)
{
    char *result = arena_alloc(arena, 2 * strlen(text) + 3), *to = result;
    *to++ = quote;
    for (; *text; text++) {
        if (*text == quote)
            *to++ = quote;
        *to++ = *text;
    }
    *to = quote;
    return result;
}

const char *sql_name(Arena *arena, const char *name)
{
    return enclose(arena, name, '"');
}

const char *sql_literal(Arena *arena, const char *text)
{
    return text ? enclose(arena, text, '\'') : "NULL";
}

const char *sql_join(Arena *arena, Strings parts, const char *separator)
{
    g_autoptr(GString) joined = g_string_new(NULL);
    EACH (part, parts)
        g_string_append(g_string_append(joined, part == parts.items ? "" : separator), *part);
    return arena_strdup(arena, joined->str);
}

const char *sql_literal_list(Arena *arena, Strings texts)
{
    Strings quoted = {0};
    EACH (text, texts)
        *list_add(arena, &quoted) = sql_literal(arena, *text);
    return text_concat(arena, "[", sql_join(arena, quoted, ", "), "]");
}

const char *session_new_name(Session *session)
{
    return arena_printf(session->arena, "__skep_%d", ++session->names);
}

void session_note(const Session *session, const char *line)
{
    if (session->remote)
        session->remote->note(session, line);
    else
        fprintf(stderr, "%s\n", line);
}

void session_raise(Session *session, const Error *error)
{
    g_mutex_lock(&session->lock);
    error_set(&session->raised, error->code, "%s", error->message);
    g_mutex_unlock(&session->lock);
}

/* DuckDB lists every overload of a function, and an operator has dozens. */
static void cut_long_list_of_candidates(char *text)
{
    enum { MOST_CANDIDATES = 5 };
    char *list = strstr(text, "\n\tCandidate functions:"), *line = list;
    for (int count = 0; line && count <= MOST_CANDIDATES; count++)
        line = strstr(line + 1, "\n\t");
    if (line)
        *list = '\0';
}

/* Keeps the cause, on one line, without the excerpt of SQL that DuckDB appends: that is mostly skep's own. */
static bool fail_as_duckdb(Session *session, const char *message)
{
    Error *error = session->error;
    if (session->raised.code)
        return fail(error, session->raised.code, "%s", session->raised.message);
    char *text = arena_strdup(session->arena, message ? message : "DuckDB failed"),
         *excerpt = strstr(text, "\n\nLINE ");
    if (excerpt)
        *excerpt = '\0';
    if (text_starts_with(text, "Out of Memory"))
        return fail(error, ERROR_TOO_LARGE,
                    "the run is out of memory (%" PRId64 " MB for %" PRId64 " threads) or of scratch space: raise "
                    "limits.memory_mb or lower limits.threads. %.*s",
                    session->memory_mb, session->threads, (int)strcspn(text, "\n"), text);
    /* DuckDB goes on to advise installing it. */
    if (text_starts_with(text, "Missing Extension Error") || strstr(text, "\nINSTALL "))
        return fail(error, ERROR_REFUSED, "a job's SQL may read nothing but its sources, and load no extension. %.*s",
                    (int)strcspn(text, "\n"), text);
    cut_long_list_of_candidates(text);
    g_strdelimit(text, "\r\n\t", ' ');
    if (text_starts_with(text, "Permission Error"))
        return fail(error, ERROR_REFUSED, "a job's SQL may read nothing but its sources. %s", text);
    return fail(error, text_starts_with(text, "IO Error") ? ERROR_IO : ERROR_INVALID_ARGUMENT, "%s", text);
}

static bool bind_arguments(Session *session, DuckStatement statement)
{
    for (uint64_t i = 1; i <= duck.nparams(statement); i++) {
        char *owned = duck.parameter_name(statement, i);
        const char *name = arena_strdup(session->arena, owned), *value = parameters_get(session->arguments, name);
        duck.free(owned);
        if (!value)
            return fail(session->error, ERROR_INVALID_ARGUMENT, "the SQL uses $%s, but the run has no such argument",
                        name);
        if (duck.bind_varchar(statement, i, value))
            return fail(session->error, ERROR_INVALID_ARGUMENT, "the argument '%s' is not UTF-8", name);
    }
    return true;
}

/* The caller destroys the result, whatever is returned. */
static bool execute(Session *session, const char *sql, bool streaming, DuckResult *result)
{
    DuckStatement statement = NULL;
    bool ok = (!duck.prepare(session->connection, sql, &statement) ||
               fail_as_duckdb(session, duck.prepare_error(statement))) &&
              bind_arguments(session, statement) &&
              (!(streaming ? duck.execute_prepared_streaming : duck.execute_prepared)(statement, result) ||
               fail_as_duckdb(session, duck.result_error(result)));
    duck.destroy_prepare(&statement);
    return ok;
}

bool session_run(Session *session, const char *sql)
{
    if (session->remote)
        return session->remote->rows(session, sql, &(Rows){0});
    DuckResult result = {0};
    bool ok = execute(session, sql, false, &result);
    duck.destroy_result(&result);
    return ok;
}

static const char *cell_text(Arena *arena, DuckVector vector, DuckKind kind, size_t row)
{
    if (!duck_is_valid(duck.vector_get_validity(vector), row))
        return NULL;
    if (kind == DUCK_BIGINT || kind == DUCK_UBIGINT)
        return text_of_number(arena, ((const int64_t *)duck.vector_get_data(vector))[row]);
    if (kind != DUCK_VARCHAR)
        return NULL;
    const DuckString *string = (const DuckString *)duck.vector_get_data(vector) + row;
    return arena_strndup(arena, duck_string_data(string), string->length);
}

static bool visit_rows(Session *session, const char *sql, bool streaming, RowVisitor *visit, void *context)
{
    DuckResult result = {0};
    Arena cells = {0};
    bool ok = execute(session, sql, streaming, &result);
    size_t width = ok ? duck.column_count(&result) : 0;
    DuckKind *kinds = arena_array(session->arena, DuckKind, width);
    for (size_t i = 0; i < width; i++) {
        DuckType type = duck.column_logical_type(&result, i);
        kinds[i] = duck.get_type_id(type);
        duck.destroy_logical_type(&type);
    }
    for (DuckChunk chunk; ok && (chunk = duck.fetch_chunk(result)); duck.destroy_data_chunk(&chunk)) {
        for (size_t row = 0; ok && row < duck.data_chunk_get_size(chunk); row++) {
            Strings texts = {0};
            for (size_t i = 0; i < width; i++)
                *list_add(&cells, &texts) = cell_text(&cells, duck.data_chunk_get_vector(chunk, i), kinds[i], row);
            ok = visit(context, texts, session->error);
            arena_reset(&cells);
        }
    }
    if (ok && duck.result_error(&result))
        ok = fail_as_duckdb(session, duck.result_error(&result));
    duck.destroy_result(&result);
    arena_release(&cells);
    return ok;
}

bool session_each_row(Session *session, const char *sql, RowVisitor *visit, void *context)
{
    return visit_rows(session, sql, true, visit, context);
}

typedef struct {
    Arena *arena;
    Rows *rows;
} Collector;

static bool collect_row(void *context, Strings row, Error *error)
{
    (void)error;
    Collector *collector = context;
    Strings *copy = list_add(collector->arena, collector->rows);
    EACH (text, row)
        *list_add(collector->arena, copy) = arena_strdup(collector->arena, *text);
    return true;
}

bool session_rows(Session *session, const char *sql, Rows *rows)
{
    *rows = (Rows){0};
    if (session->remote)
        return session->remote->rows(session, sql, rows);
    return visit_rows(session, sql, false, collect_row, &(Collector){session->arena, rows});
}

bool session_columns(Session *session, const char *query, QueryColumns *columns)
{
    DuckResult result = {0};
    *columns = (QueryColumns){0};
    if (session->remote)
        return session->remote->columns(session, query, columns);
    bool ok = execute(session, text_concat(session->arena, "SELECT * FROM ", query, " LIMIT 0"), false, &result);
    for (size_t i = 0; ok && i < duck.column_count(&result); i++)
        *list_add(session->arena, columns) = (QueryColumn){arena_strdup(session->arena, duck.column_name(&result, i)),
                                                           duck.column_logical_type(&result, i), NULL};
    duck.destroy_result(&result);
    return ok;
}

/* -1 if it does not parse. */
static int64_t count_statements(Session *session, const char *text)
{
    DuckParsed parsed = NULL;
    int64_t count = (int64_t)duck.extract_statements(session->connection, text, &parsed);
    if (!text_is_empty(duck.extract_statements_error(parsed)))
        count = -1;
    duck.destroy_extracted(&parsed);
    return count;
}

bool session_subquery(Session *session, const char *text, const char **subquery)
{
    if (session->remote)
        return session->remote->subquery(session, text, subquery);
    int64_t count = count_statements(session, text);
    DuckStatement statement = NULL;
    bool ok = (count != 1 && count != -1) || !duck.prepare(session->connection, text, &statement) ||
              fail_as_duckdb(session, duck.prepare_error(statement));
    bool is_select = ok && count == 1 && duck.prepared_statement_type(statement) == DUCK_SELECT_STATEMENT;
    duck.destroy_prepare(&statement);
    if (!is_select)
        return fail(session->error, ERROR_INVALID_ARGUMENT, "the SQL must be one SELECT; name its steps with WITH");
    /* The parser knows best which semicolon ends the statement: only comments follow it. */
    const char *end = strchr(text, ';');
    while (end && count_statements(session, end) != 0)
        end = strchr(end + 1, ';');
    *subquery = arena_printf(session->arena, "(%.*s\n)", (int)(end ? (size_t)(end - text) : strlen(text)), text);
    return true;
}

const char *session_add_function(Session *session, size_t arity, DuckType result,
                                 void (*function)(DuckCall, DuckChunk, DuckVector), void *context)
{
    const char *name = session_new_name(session);
    DuckFunction scalar = duck.create_scalar_function();
    DuckType text = duck.create_logical_type(DUCK_VARCHAR);
    duck.scalar_function_set_name(scalar, name);
    for (size_t i = 0; i < arity; i++)
        duck.scalar_function_add_parameter(scalar, text);
    duck.scalar_function_set_return_type(scalar, result);
    duck.scalar_function_set_special_handling(scalar);
    duck.scalar_function_set_volatile(scalar);
    duck.scalar_function_set_extra_info(scalar, context, NULL);
    duck.scalar_function_set_function(scalar, function);
    duck.register_scalar_function(session->connection, scalar); /* a failure shows when it is called */
    duck.destroy_scalar_function(&scalar);
    duck.destroy_logical_type(&text);
    return name;
}

static bool connect_to_new_database(Session *session)
{
    const Parameter settings[] = {
        {"threads", text_of_number(session->arena, session->threads)},
        {"memory_limit", arena_printf(session->arena, "%" PRId64 "MiB", session->memory_mb)},
        {"temp_directory", "spill"},
        {"preserve_insertion_order", "false"},
        {"autoinstall_known_extensions", "false"},
        {"autoload_known_extensions", "false"},
        {"allow_community_extensions", "false"},
        {"allow_persistent_secrets", "false"},
        {"enable_external_file_cache", "false"},
    };
    DuckConfig config = NULL;
    DuckDatabase database = NULL;
    char *message = NULL;
    bool ok = !duck.create_config(&config);
    for (size_t i = 0; ok && i < G_N_ELEMENTS(settings); i++)
        ok = !duck.set_config(config, settings[i].key, settings[i].value) ||
             fail(session->error, ERROR_INTERNAL, "DuckDB refuses %s = %s", settings[i].key, settings[i].value);
    ok = ok && !duck.open_ext(NULL, &database, config, &message) && !duck.connect(database, &session->connection);
    duck.destroy_config(&config);
    return ok || fail_as_duckdb(session, message);
}

/* Half of the machine, or of the container, leaves room for the server and for what DuckDB does not count. */
static int64_t default_memory_mb(void)
{
    int64_t bytes = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    g_autofree char *text = NULL;
    int64_t allowed = g_file_get_contents("/sys/fs/cgroup/memory.max", &text, NULL, NULL) ? atoll(text) : 0;
    return (allowed > 0 ? MIN(allowed, bytes) : bytes) / 2 >> 20;
}

bool session_open(Session *session, const Limits *limits, Strings inputs)
{
    enum { MB_PER_THREAD = 256 };
    Arena *arena = session->arena;
    session->memory_mb = limits && limits->memory_mb ? limits->memory_mb : default_memory_mb();
    int64_t affordable = CLAMP(session->memory_mb / MB_PER_THREAD, 1, (int64_t)g_get_num_processors());
    session->threads = limits && limits->threads ? limits->threads : affordable;

    /* Each partition that is being written has a file open. */
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    g_setenv("TZ", "UTC", true);

    g_autofree char *scratch = g_get_current_dir();
    return connect_to_new_database(session) &&
           session_run(session, arena_printf(arena, "SET partitioned_write_max_open_files = %" PRIu64,
                                             (uint64_t)MIN(files.rlim_max / 2, 1 << 20))) &&
           session_run(session, text_concat(arena, "SET allowed_directories = [", sql_literal(arena, scratch), "]")) &&
           session_run(session, text_concat(arena, "SET allowed_paths = ", sql_literal_list(arena, inputs))) &&
           session_run(session, "SET enable_external_access = false") &&
           session_run(session, "SET lock_configuration = true");
}
