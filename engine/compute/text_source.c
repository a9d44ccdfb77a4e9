/* CSV and JSON lines as a table function. DuckDB's own readers round, guess and match keys by case, so skep parses.
 *
 * Threads take a file each, and when none is left they share the open ones, a block at a time. The SQL may scan a
 * source several times, or stop early, so each block is counted by the first scan to finish it. Every column is
 * checked whether or not the SQL uses it. */
#include "engine/compute/blocks.h"
#include "engine/compute/records.h"
#include "engine/compute/types.h"

typedef struct {
    GArray *counted; /* of bool, for each block */
    int64_t counted_blocks;
    int64_t blocks; /* -1 until a scan has reached the end */
} FileProgress;

struct TextSource {
    const char *function;
    FileProgress *files; /* under the session's lock */
    bool only_uncounted;
};

typedef struct {
    GMutex lock;
    BlockReader *reader;
    CsvLayout layout;
    int ended; /* atomic */
} OpenFile;

typedef struct {
    Source *source;
    OpenFile *files;
    size_t started, first_open, turn; /* under the session's lock */
} Scan;

typedef struct {
    Arena arena;
    Parser parser;
    Block block;
    Tally tally;
    LIST(uint64_t) columns; /* those that the SQL wants, in its order */
    bool has_file, has_block;
} Worker;

static bool is_counted(const FileProgress *file)
{
    return file->blocks == file->counted_blocks;
}

static void bind_source(DuckCall call)
{
    enum { BYTES_PER_VALUE = 16 };
    const Source *source = duck.bind_get_extra_info(call);
    EACH (column, source->row->members) {
        DuckType type = type_to_duck(column->type);
        duck.bind_add_result_column(call, column->name, type);
        duck.destroy_logical_type(&type);
    }
    uint64_t bytes = 0;
    EACH (file, source->plan->files)
        bytes += (uint64_t)file->size;
    duck.bind_set_cardinality(call, bytes / BYTES_PER_VALUE / source->width + 1, false);
}

static void free_scan(void *data)
{
    Scan *scan = data;
    for (size_t i = 0; i < scan->started; i++) {
        block_reader_free(scan->files[i].reader);
        g_free(scan->files[i].layout.columns);
    }
    g_free(scan->files);
    g_free(scan);
}

static void start_scan(DuckCall call)
{
    Scan *scan = g_new0(Scan, 1);
    scan->source = duck.init_get_extra_info(call);
    scan->files = g_new0(OpenFile, scan->source->files.count);
    duck.init_set_init_data(call, scan, free_scan);
    duck.init_set_max_threads(call, (uint64_t)scan->source->session->threads);
}

static void free_worker(void *data)
{
    Worker *worker = data;
    g_hash_table_destroy(worker->parser.ignored);
    buffer_release(&worker->block.text);
    buffer_release(&worker->tally.rejects);
    arena_release(&worker->parser.scratch);
    arena_release(&worker->arena);
    g_free(worker);
}

static void start_worker(DuckCall call)
{
    Source *source = duck.init_get_extra_info(call);
    Worker *worker = g_new0(Worker, 1);
    worker->parser.source = source;
    worker->parser.ignored = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    worker->tally.casts = arena_array(&worker->arena, int64_t, source->width);
    cells_init(&worker->arena, &worker->parser.row, NULL, source->row);
    for (size_t i = 0; i < source->width; i++)
        if (source->resolve[i] == RESOLVE_TRUNCATE)
            cells_truncate(&worker->parser.row.members[i]);
    for (size_t i = 0; i < source->width; i++)
        worker->parser.row.members[i].name = bytes_of(source_json_key(source, &worker->arena, i));
    for (uint64_t i = 0; i < duck.init_get_column_count(call); i++)
        *list_add(&worker->arena, &worker->columns) = duck.init_get_column_index(call, i);
    duck.init_set_init_data(call, worker, free_worker);
}

static bool choose_file(Scan *scan, size_t *file)
{
    const Source *source = scan->source;
    size_t count = source->files.count;
    g_mutex_lock(&source->session->lock);
    while (source->text->only_uncounted && scan->started < count && is_counted(&source->text->files[scan->started]))
        g_atomic_int_set(&scan->files[scan->started++].ended, true);
    while (scan->first_open < scan->started && g_atomic_int_get(&scan->files[scan->first_open].ended))
        scan->first_open++;
    *file = scan->started < count ? scan->started++ : count;
    for (size_t left = count - scan->first_open; *file == count && left; left--) {
        size_t candidate = scan->first_open + scan->turn++ % (count - scan->first_open);
        *file = g_atomic_int_get(&scan->files[candidate].ended) ? count : candidate;
    }
    g_mutex_unlock(&source->session->lock);
    return *file < count;
}

/* With the file's lock held. Leaves `has_block` false at the file's end. */
static bool read_block(Source *source, OpenFile *open, Worker *worker, Error *error)
{
    Parser *parser = &worker->parser;
    Block *block = &worker->block;
    size_t index = parser->record.file;
    const InputFile *file = &source->plan->files.items[index];
    if (!open->reader)
        open->reader = block_reader_new(source->files.items[index], file->path, file->size, source->format);
    if (!block_read(open->reader, block, error))
        return false;
    if (!block->text.size) {
        block_reader_free(g_steal_pointer(&open->reader));
        g_atomic_int_set(&open->ended, true);
        g_mutex_lock(&source->session->lock);
        source->text->files[index].blocks = block->index;
        g_mutex_unlock(&source->session->lock);
        return true;
    }
    worker->has_block = true;
    parser->at = block->text.data;
    parser->end = parser->at + block->text.size;
    parser->line = block->line;
    parser->list_end = NULL;
    parser->is_ascii = block->is_ascii;
    parser->layout = &open->layout;
    return block->index || source->format.kind != FORMAT_CSV || csv_read_header(parser, &open->layout, error);
}

/* Leaves `has_block` false when the scan has no more. */
static bool take_block(Scan *scan, Worker *worker, Error *error)
{
    size_t *file = &worker->parser.record.file;
    bool ok = true;
    while (ok && !worker->has_block && (worker->has_file || choose_file(scan, file))) {
        OpenFile *open = &scan->files[*file];
        g_mutex_lock(&open->lock);
        ok = g_atomic_int_get(&open->ended) || read_block(scan->source, open, worker, error);
        if (!ok)
            g_atomic_int_set(&open->ended, true);
        g_mutex_unlock(&open->lock);
        worker->has_file = worker->has_block;
    }
    return ok;
}

static bool finish_block(Source *source, Worker *worker, Error *error)
{
    FileProgress *file = &source->text->files[worker->parser.record.file];
    Tally *tally = &worker->tally;
    bool ok = true;
    g_mutex_lock(&source->session->lock);
    if (!file->counted)
        file->counted = g_array_new(false, true, sizeof(bool));
    g_array_set_size(file->counted, MAX(file->counted->len, (guint)worker->block.index + 1));
    if (!g_array_index(file->counted, bool, worker->block.index)) {
        g_array_index(file->counted, bool, worker->block.index) = true;
        file->counted_blocks++;
        ok = source_add_tally(source, tally, error);
    }
    g_mutex_unlock(&source->session->lock);
    tally_clear(tally, source);
    worker->has_block = false;
    return ok;
}

static void put_partition_keys(Parser *parser, size_t from, size_t to)
{
    const Source *source = parser->source;
    for (size_t i = source->width; i < source->row->members.count; i++) {
        Cells *cells = &parser->row.members[i];
        Bytes value = bytes_of(input_key(&source->plan->files.items[parser->record.file], i - source->width));
        for (size_t row = from; cells->vector && row < to; row++)
            if (!value.data || cells_put_text(cells, row, value, true))
                cells_put_null(cells, row);
    }
}

/* Adds rows until the chunk is full or the block ends. */
static bool parse_rows(Worker *worker, size_t *rows, Error *error)
{
    Parser *parser = &worker->parser;
    bool (*next_row)(Parser *, size_t) = parser->source->format.kind == FORMAT_CSV ? csv_next_row : json_next_row;
    size_t first = *rows;
    bool more = true;
    while (*rows < DUCK_CHUNK_ROWS && (more = next_row(parser, *rows))) {
        bool keep = true;
        if (parser->faults.count &&
            !source_resolve(parser->source, parser->record, parser->faults, &worker->tally, &keep, error))
            return false;
        worker->tally.rows++;
        *rows += keep;
        parser->faults = (Faults){0};
        if (parser->scratch.size)
            arena_reset(&parser->scratch);
    }
    put_partition_keys(parser, first, *rows);
    return more || finish_block(parser->source, worker, error);
}

static void fill_chunk(DuckCall call, DuckChunk chunk)
{
    Scan *scan = duck.function_get_init_data(call);
    Worker *worker = duck.function_get_local_init_data(call);
    for (size_t i = 0; i < worker->columns.count; i++)
        if (worker->columns.items[i] < scan->source->row->members.count) /* count(*) asks for no real column */
            cells_attach(&worker->parser.row.members[worker->columns.items[i]], duck.data_chunk_get_vector(chunk, i));
    Error error = {0};
    size_t rows = 0;
    while (rows < DUCK_CHUNK_ROWS && take_block(scan, worker, &error) && worker->has_block &&
           parse_rows(worker, &rows, &error))
        ;
    if (error.code) {
        session_raise(scan->source->session, &error);
        duck.function_set_error(call, error.message);
    }
    duck.data_chunk_set_size(chunk, error.code ? 0 : rows);
}

bool text_source_open(Source *source, const char **relation)
{
    Session *session = source->session;
    TextSource *text = source->text = arena_new(session->arena, TextSource);
    text->function = session_new_name(session);
    text->files = arena_array(session->arena, FileProgress, source->files.count);
    for (size_t i = 0; i < source->files.count; i++)
        text->files[i].blocks = -1;

    DuckFunction function = duck.create_table_function();
    duck.table_function_set_name(function, text->function);
    duck.table_function_set_extra_info(function, source, NULL);
    duck.table_function_set_bind(function, bind_source);
    duck.table_function_set_init(function, start_scan);
    duck.table_function_set_local_init(function, start_worker);
    duck.table_function_set_function(function, fill_chunk);
    duck.table_function_supports_projection_pushdown(function, true);
    bool ok = !duck.register_table_function(session->connection, function);
    duck.destroy_table_function(&function);
    *relation = text_concat(session->arena, text->function, "()");
    return ok || fail(session->error, ERROR_INTERNAL, "DuckDB refuses the reader of source '%s'", source->plan->name);
}

bool text_source_finish(Source *source)
{
    TextSource *text = source->text;
    text->only_uncounted = false;
    for (size_t i = 0; i < source->files.count; i++)
        text->only_uncounted |= !is_counted(&text->files[i]);
    bool ok = !text->only_uncounted ||
              session_run(source->session,
                          text_concat(source->session->arena, "SELECT count(*) FROM ", text->function, "()"));
    text->only_uncounted = false;
    return ok;
}
