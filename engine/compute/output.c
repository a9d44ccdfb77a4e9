/* Writes Parquet, partitioned in one pass.
 *
 * DuckDB would name folders by its own escaping, cannot end a partition's file at a size, and has no limit on their
 * number. So it partitions by a number, which a function of ours hands out: one for each file of each partition. */
#include "engine/compute/output.h"

#include "engine/compute/inputs.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ROWS_BETWEEN_LOOKS = 1 << 16, ROW_GROUP_ROWS = 122880 };

typedef struct {
    Strings values;
    int32_t slot;  /* where its rows go now */
    int64_t fresh; /* rows since the last look at that file's size */
} Destination;

typedef struct {
    Session *session;
    const PlanTarget *target;
    Columns keys;
    const char *folder;

    GMutex lock;
    Arena arena;
    GHashTable *destinations; /* by their values, each after its length */
    LIST(Strings) slots;      /* the values of each */
    bool has_met_empty;
} Router;

static void open_slot(Router *router, Destination *destination)
{
    destination->slot = (int32_t)router->slots.count;
    *list_add(&router->arena, &router->slots) = destination->values;
}

bool output_fail_as_too_many(const PlanTarget *target, Columns keys, Strings values, Error *error)
{
    Arena arena = {0};
    error_set(error, ERROR_TOO_LARGE,
              "the run would write more than %" PRId64 " partitions, such as %.200s. Partition by something coarser, "
              "such as a date, and not by an id; if so many are meant, raise the target's max_partitions",
              target->max_partitions, partition_name(&arena, keys, values));
    arena_release(&arena);
    return false;
}

static bool add_destination(Router *router, const char *key, Destination **destination, Error *error)
{
    *destination = arena_new(&router->arena, Destination);
    for (char *at = (char *)key; *at;) {
        size_t length = strtoul(at, &at, 10);
        *list_add(&router->arena, &(*destination)->values) = arena_strndup(&router->arena, at + 1, length);
        at += 1 + length;
    }
    if (g_hash_table_size(router->destinations) >= router->target->max_partitions)
        return output_fail_as_too_many(router->target, router->keys, (*destination)->values, error);
    g_hash_table_insert(router->destinations, arena_strdup(&router->arena, key), *destination);
    open_slot(router, *destination);
    return true;
}

/* Rows that DuckDB still holds will follow, so a file is closed a little early. */
static void count_rows(Router *router, Destination *destination, int64_t rows)
{
    if ((destination->fresh += rows) < ROWS_BETWEEN_LOOKS)
        return;
    destination->fresh = 0;
    g_autofree char *file = g_strdup_printf("%s/__skep_slot=%d/data_0.parquet", router->folder, destination->slot);
    struct stat status;
    if (stat(file, &status) == 0 && status.st_size >= router->target->file_size / 10 * 9)
        open_slot(router, destination);
}

typedef struct {
    const DuckString *texts;
    const uint64_t *validity;
} KeyVector;

/* As in Hive, an empty value shares the partition of NULL. */
static bool spell_key(Router *router, const KeyVector *vectors, size_t count, size_t row, GString *key, Error *error)
{
    g_string_truncate(key, 0);
    for (size_t i = 0; i < count; i++) {
        const DuckString *text = &vectors[i].texts[row];
        router->has_met_empty |= duck_is_valid(vectors[i].validity, row) && !text->length;
        Bytes value = duck_is_valid(vectors[i].validity, row) && text->length
                          ? (Bytes){duck_string_data(text), text->length}
                          : bytes_of(DEFAULT_PARTITION);
        if (memchr(value.data, '\0', value.size))
            return fail(error, ERROR_INVALID_OBJECT, "a partition's value cannot have a NUL in it");
        char digits[24], *first = digits + sizeof digits;
        *--first = ':';
        for (size_t size = value.size; size; size /= 10)
            *--first = (char)('0' + size % 10);
        g_string_append_len(key, first, digits + sizeof digits - first);
        g_string_append_len(key, value.data, (gssize)value.size);
    }
    return true;
}

static bool is_like_row_before(const KeyVector *vectors, size_t count, size_t row)
{
    for (size_t i = 0; i < count; i++) {
        const DuckString *text = &vectors[i].texts[row];
        bool valid = duck_is_valid(vectors[i].validity, row);
        if (valid != duck_is_valid(vectors[i].validity, row - 1) ||
            (valid && memcmp(text, text - 1, sizeof *text) != 0))
            return false;
    }
    return true;
}

static void route_chunk(DuckCall call, DuckChunk input, DuckVector output)
{
    Router *router = duck.scalar_function_get_extra_info(call);
    size_t count = router->keys.count;
    KeyVector *vectors = g_new0(KeyVector, count);
    for (size_t i = 0; i < count; i++) {
        DuckVector vector = duck.data_chunk_get_vector(input, i);
        vectors[i] = (KeyVector){duck.vector_get_data(vector), duck.vector_get_validity(vector)};
    }
    int32_t *slots = duck.vector_get_data(output);
    g_autoptr(GString) key = g_string_new(NULL);
    Error error = {0};
    Destination *destination = NULL;
    g_mutex_lock(&router->lock);
    for (size_t row = 0, rows = duck.data_chunk_get_size(input); row < rows; row++) {
        if ((!row || !is_like_row_before(vectors, count, row)) &&
            (!spell_key(router, vectors, count, row, key, &error) ||
             (!(destination = g_hash_table_lookup(router->destinations, key->str)) &&
              !add_destination(router, key->str, &destination, &error))))
            break;
        count_rows(router, destination, 1);
        slots[row] = destination->slot;
    }
    g_mutex_unlock(&router->lock);
    g_free(vectors);
    if (error.code) {
        session_raise(router->session, &error);
        duck.scalar_function_set_error(call, error.message);
    }
}

/* Lists the files that have rows. */
static bool copy(Session *session, const char *query, const char *folder, const char *options, OutputFiles *files)
{
    Rows written;
    if (!session_rows(session,
                      text_concat(session->arena, "COPY (", query, ") TO '", folder,
                                  "' (FORMAT parquet, COMPRESSION snappy, RETURN_STATS, ", options, ")"),
                      &written))
        return false;
    EACH (row, written)
        if (atoll(row->items[1]))
            *list_add(session->arena, files) =
                (OutputFile){.file = row->items[0], .rows = atoll(row->items[1]), .size = atoll(row->items[2])};
    return true;
}

static bool copy_in_sizes(Session *session, const char *query, int64_t file_size, int64_t group_rows,
                          OutputFiles *files)
{
    const char *folder;
    return scratch_folder(session, "out", &folder) &&
           copy(session, query, folder,
                arena_printf(session->arena, "FILE_SIZE_BYTES %" PRId64 ", ROW_GROUP_SIZE %" PRId64, file_size,
                             group_rows),
                files);
}

static bool copy_partitioned(Session *session, const PlanTarget *target, const char *query, const Output *output,
                             OutputFiles *files)
{
    Arena *arena = session->arena;
    Router *router = arena_clone(arena, (&(Router){session, target, output->partition_keys,
                                                   .destinations = g_hash_table_new(g_str_hash, g_str_equal)}));
    Strings columns = {0}, keys = {0};
    EACH (column, output->columns)
        *list_add(arena, &columns) = sql_name(arena, column->name);
    EACH (key, output->partition_keys)
        *list_add(arena, &keys) = text_concat(arena, sql_name(arena, key->name), "::VARCHAR");
    DuckType number = duck.create_logical_type(DUCK_INTEGER);
    const char *route = session_add_function(session, keys.count, number, route_chunk, router);
    duck.destroy_logical_type(&number);
    const char *routed = text_concat(arena, "SELECT ", sql_join(arena, columns, ", "), ", ", route, "(",
                                     sql_join(arena, keys, ", "), ") AS __skep_slot FROM ", query);
    if (!scratch_folder(session, "out", &router->folder) ||
        !copy(session, routed, router->folder, "PARTITION_BY (__skep_slot)", files))
        return false;
    if (router->has_met_empty)
        fputs("rows with an empty partition value are in the partition of NULL, " DEFAULT_PARTITION "\n", stderr);
    EACH (file, *files)
        file->values = router->slots.items[atoll(strrchr(file->file, '=') + 1)];
    return true;
}

/* A file ends only between row groups, which may be far larger than a small `file_size`. */
static bool split_file(Session *session, const OutputFile *file, int64_t file_size, OutputFiles *files)
{
    enum { GROUPS_PER_FILE = 4 };
    double rows_per_file = (double)file->rows * (double)file_size / (double)file->size;
    int64_t group_rows = CLAMP((int64_t)rows_per_file / GROUPS_PER_FILE, DUCK_CHUNK_ROWS, ROW_GROUP_ROWS), rows = 0;
    OutputFiles parts = {0};
    if (!copy_in_sizes(session,
                       text_concat(session->arena, "FROM read_parquet('", file->file, "', hive_partitioning = false)"),
                       file_size, group_rows, &parts))
        return false;
    EACH (part, parts) {
        part->values = file->values;
        rows += part->rows;
        *list_add(session->arena, files) = *part;
    }
    unlink(file->file);
    return rows == file->rows || fail(session->error, ERROR_INTERNAL, "splitting a file changed its number of rows");
}

static bool write_empty_file(Session *session, const char *query, OutputFiles *files)
{
    const char *folder;
    if (!scratch_folder(session, "out", &folder))
        return false;
    const char *file = text_concat(session->arena, folder, "/empty.parquet");
    Rows written;
    if (!session_rows(session,
                      text_concat(session->arena, "COPY (FROM ", query, " LIMIT 0) TO '", file,
                                  "' (FORMAT parquet, RETURN_STATS)"),
                      &written))
        return false;
    EACH (row, written)
        *list_add(session->arena, files) = (OutputFile){.file = file, .size = atoll(row->items[2])};
    return true;
}

bool output_write(Session *session, const PlanTarget *target, const char *query, Output *output)
{
    OutputFiles files = {0};
    if (!(output->partition_keys.count ? copy_partitioned(session, target, query, output, &files)
                                       : copy_in_sizes(session, text_concat(session->arena, "FROM ", query),
                                                       target->file_size, ROW_GROUP_ROWS, &files)))
        return false;
    EACH (file, files) {
        if (file->size <= target->file_size / 2 * 3 || file->rows <= DUCK_CHUNK_ROWS)
            *list_add(session->arena, &output->files) = *file;
        else if (!split_file(session, file, target->file_size, &output->files))
            return false;
    }
    return files.count || !target->needs_file || write_empty_file(session, query, &output->files);
}

bool output_open(Session *session, const Output *output, const char **relation)
{
    Arena *arena = session->arena;
    PlanSource *plan = arena_new(arena, PlanSource);
    plan->name = "output";
    plan->table = table_in_scratch(arena, FORMAT_PARQUET, output->columns, output->partition_keys);
    Strings names = {0};
    EACH (file, output->files) {
        *list_add(arena, &plan->files) = (InputFile){.path = file->file, .size = file->size, .values = file->values};
        *list_add(arena, &names) = file->file;
    }
    Source *source = arena_new(arena, Source);
    if (!source_init(source, session, plan, NULL))
        return false;
    source->files = names;
    source->is_own = true;
    return parquet_source_open(source, relation);
}
