/* Drives the job engine's readers of CSV and JSON lines. */
#include "tests/fuzz/support/job_text.h"

#include "crawler/formats/readers.h"
#include "engine/compute/blocks.h"
#include "engine/compute/records.h"

#include <jansson.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ROWS = 64, UNWRITTEN = 0xff };

struct DuckHandle {
    const Type *type;
    char *data;
    uint64_t *validity;
    size_t capacity;
    size_t items;         /* of an array or a map */
    DuckVector members[]; /* a map has one, a struct of its keys and values */
};

static size_t value_size(const Type *type)
{
    static const uint8_t sizes[TYPE_UNION + 1] = {
        [TYPE_BOOLEAN] = 1, [TYPE_TINYINT] = 1, [TYPE_SMALLINT] = 2, [TYPE_INT] = 4,       [TYPE_BIGINT] = 8,
        [TYPE_FLOAT] = 4,   [TYPE_DOUBLE] = 8,  [TYPE_DATE] = 4,     [TYPE_TIMESTAMP] = 8, [TYPE_TIMESTAMP_LOCAL] = 8};
    if (type->kind == TYPE_DECIMAL)
        return type->precision <= 4 ? 2 : type->precision <= 9 ? 4 : type->precision <= 18 ? 8 : 16;
    return sizes[type->kind] ? sizes[type->kind] : sizeof(DuckString);
}

static size_t member_count(DuckVector vector)
{
    return vector->type->kind == TYPE_MAP ? 1 : vector->type->members.count;
}

static void *grow(void *memory, size_t had, size_t size)
{
    char *grown = g_realloc(memory, size);
    memset(grown + had, UNWRITTEN, size - had);
    return grown;
}

static size_t validity_size(size_t rows)
{
    return (rows + 63) / 64 * sizeof(uint64_t);
}

static void resize(DuckVector vector, size_t rows)
{
    size_t size = value_size(vector->type);
    vector->data = grow(vector->data, vector->capacity * size, rows * size);
    if (vector->validity)
        vector->validity = grow(vector->validity, validity_size(vector->capacity), validity_size(rows));
    vector->capacity = rows;
    for (size_t i = 0; vector->type->kind == TYPE_STRUCT && i < member_count(vector); i++)
        resize(vector->members[i], rows);
}

static DuckVector vector_new(Arena *arena, const Type *type)
{
    DuckVector vector = arena_alloc(arena, sizeof *vector + type->members.count * sizeof(DuckVector));
    vector->type = type;
    Type *entry = arena_clone(arena, type);
    entry->kind = TYPE_STRUCT;
    for (size_t i = 0; i < member_count(vector); i++)
        vector->members[i] = vector_new(arena, type->kind == TYPE_MAP ? entry : type->members.items[i].type);
    return vector;
}

static void vector_free(DuckVector vector)
{
    g_free(vector->data);
    g_free(vector->validity);
    for (size_t i = 0; i < member_count(vector); i++)
        vector_free(vector->members[i]);
}

static void *get_data(DuckVector vector)
{
    return vector->data;
}

static uint64_t *get_validity(DuckVector vector)
{
    return vector->validity;
}

static void ensure_validity(DuckVector vector)
{
    if (!vector->validity)
        vector->validity = grow(NULL, 0, validity_size(vector->capacity));
}

static void assign_string(DuckVector vector, uint64_t row, const char *text, uint64_t size)
{
    g_free(g_memdup2(text, size));
    ((DuckString *)vector->data)[row].length = (uint32_t)size;
}

static DuckVector get_member(DuckVector vector, uint64_t index)
{
    return vector->members[index];
}

static DuckVector get_items(DuckVector vector)
{
    return vector->members[0];
}

static int reserve_items(DuckVector vector, uint64_t count)
{
    resize(vector->members[0], MAX(count, vector->members[0]->capacity));
    return 0;
}

static int set_items(DuckVector vector, uint64_t count)
{
    vector->items = count;
    return 0;
}

/* DuckDB reads every item up to a list's size, whether or not a row points at it. */
static void check_written(DuckVector vector, size_t rows)
{
    TypeKind kind = vector->type->kind;
    bool is_list = kind == TYPE_ARRAY || kind == TYPE_MAP;
    for (size_t row = 0; row < rows; row++) {
        if (!duck_is_valid(vector->validity, row))
            continue;
        if ((type_is_text(kind) || kind == TYPE_BINARY) && ((DuckString *)vector->data)[row].length == UINT32_MAX)
            abort();
        const DuckList *list = is_list ? (DuckList *)vector->data + row : NULL;
        if (list && (list->offset > vector->items || list->length > vector->items - list->offset))
            abort();
    }
    for (size_t i = 0; i < member_count(vector); i++)
        check_written(vector->members[i], is_list ? vector->items : rows);
}

static void check_rejects(Bytes lines)
{
    for (const char *at = lines.data, *end; at && at < lines.data + lines.size; at = end + 1) {
        end = rawmemchr(at, '\n');
        json_auto_t *record = json_loadb(at, (size_t)(end - at), 0, NULL);
        if (!record)
            abort();
    }
}

static void read_rows(Arena *arena, Parser *parser)
{
    Source *source = parser->source;
    Tally tally = {.casts = arena_array(arena, int64_t, source->width)};
    for (bool more = true; more;) {
        DuckVector chunk = vector_new(arena, source->row);
        resize(chunk, ROWS);
        for (size_t i = 0; i < source->width; i++)
            cells_attach(&parser->row.members[i], chunk->members[i]);
        size_t rows = 0;
        while (rows < ROWS &&
               (more = (source->format.kind == FORMAT_CSV ? csv_next_row : json_next_row)(parser, rows))) {
            bool keep;
            if (!source_resolve(source, parser->record, parser->faults, &tally, &keep, &(Error){0}))
                abort();
            rows += keep;
            parser->faults = (Faults){0};
            arena_reset(&parser->scratch);
        }
        check_written(chunk, rows);
        vector_free(chunk);
    }
    check_rejects(buffer_bytes(&tally.rejects));
    buffer_release(&tally.rejects);
}

static void read_file(Arena *arena, Source *source, Bytes file)
{
    int descriptor = memfd_create("input", 0);
    if (write(descriptor, file.data, file.size) != (ssize_t)file.size)
        abort();
    BlockReader *reader = block_reader_new(arena_printf(arena, "/proc/self/fd/%d", descriptor), "input",
                                           (int64_t)file.size, source->format);
    CsvLayout layout = {0};
    Block block = {0};
    Parser parser = {.source = source, .layout = &layout};
    parser.ignored = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    cells_init(arena, &parser.row, NULL, source->row);
    /* A few compressed bytes can be any amount of text, so the first block has to do. */
    if (block_read(reader, &block, &(Error){0}) && block.text.size) {
        g_autofree char *exact = g_memdup2(block.text.data, block.text.size + 1);
        parser.at = exact;
        parser.end = exact + block.text.size;
        parser.line = block.line;
        parser.is_ascii = block.is_ascii;
        if (source->format.kind != FORMAT_CSV || csv_read_header(&parser, &layout, &(Error){0}))
            read_rows(arena, &parser);
    }
    g_hash_table_destroy(parser.ignored);
    arena_release(&parser.scratch);
    buffer_release(&block.text);
    g_free(layout.columns);
    block_reader_free(reader);
    close(descriptor);
}

void fuzz_job_text(const Format *format, Bytes input)
{
    duck = (DuckApi){.vector_get_data = get_data,
                     .vector_get_validity = get_validity,
                     .vector_ensure_validity_writable = ensure_validity,
                     .unsafe_vector_assign_string_element_len = assign_string,
                     .list_vector_get_child = get_items,
                     .list_vector_reserve = reserve_items,
                     .list_vector_set_size = set_items,
                     .struct_vector_get_child = get_member};
    const char *line_end = input.size ? memchr(input.data, '\n', input.size) : NULL;
    size_t head = line_end ? (size_t)(line_end - input.data) : 0;
    Arena arena = {0};
    Type *row;
    Columns columns = {0};
    if (type_parse(&arena, valid_text(&arena, (Bytes){input.data, head}), &row, &(Error){0}) &&
        row->kind == TYPE_STRUCT)
        EACH (member, row->members)
            *list_add(&arena, &columns) = (Column){.name = member->name, .type = type_format(&arena, member->type)};
    PlanSource plan = {.name = "s", .table = table_in_scratch(&arena, format->kind, columns, (Columns){0})};
    list_add(&arena, &plan.files)->path = "input";
    Session session = {.arena = &arena, .error = &(Error){0}};
    Source source;
    if (columns.count && source_init(&source, &session, &plan, NULL)) {
        source.format = *format;
        for (size_t i = 0; i <= source.width; i++)
            source.resolve[i] = i == 0 || i == source.width ? RESOLVE_QUARANTINE : RESOLVE_CAST;
        read_file(&arena, &source, (Bytes){input.data + head + 1, input.size - head - 1});
        g_clear_pointer(&source.notes, g_hash_table_destroy);
    }
    arena_release(&arena);
}
