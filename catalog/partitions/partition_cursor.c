/* A cursor goes through a sorted list of names, given or found in the index, or else scans the table's rows. */
#include "catalog/partitions/partition_cursor.h"

#include "catalog/internal.h"
#include "catalog/partitions/partition_index.h"
#include "catalog/partitions/partitions.h"
#include "catalog/state/connection.h"
#include "schema/partition_name.h"
#include "schema/views.h"
#include "schema/wire.h"

#include <zlib.h>

#define ROW_COLUMNS "descriptor_id, location, analyzed_time, fields"

enum {
    MOST_CANDIDATES = 250000,
    CANDIDATES_PER_ROW = 16, /* of a page: beyond that, matches are dense enough for a scan to fill it sooner */
    LEAST_CANDIDATES = 16000,
    CANDIDATES_GROWTH = 4,
    CACHE_SLOTS = 64,
    CACHE_BYTES = 4 << 20,
};

struct PartitionCursor {
    Context *context;
    const Table *table;
    PartitionQuery query;
    bool by_list, list_is_exact;
    Candidates list;
    size_t next_in_list, given;
    size_t most_candidates, passed_over; /* by the last search of the index, and by the scan since */
    Query *rows;                         /* stands on the current row */
    Query *index;                        /* a scan that passes rows over reads their names alone */
    PartitionRow row;
    Arena scratch, own_cache, *cache_arena;
    SharedDescriptor cache[CACHE_SLOTS];
};

static bool passes_over_rows(const PartitionQuery *query)
{
    return query->filter || query->segment_count > 1;
}

static bool is_wanted(PartitionCursor *cursor, const Filter *filter, const char *name)
{
    const PartitionQuery *query = &cursor->query;
    if (query->segment_count > 1 &&
        (int64_t)crc32_z(0, (const Bytef *)name, strlen(name)) % query->segment_count != query->segment)
        return false;
    if (!filter)
        return true;
    arena_reset(&cursor->scratch);
    return filter_passes(&cursor->scratch, filter, partition_name_split(&cursor->scratch, name));
}

static int compare_candidates(const void *a, const void *b)
{
    return strcmp(((const Candidate *)a)->name, ((const Candidate *)b)->name);
}

static bool is_sorted(Candidates list)
{
    for (size_t i = 1; i < list.count; i++)
        if (compare_candidates(&list.items[i - 1], &list.items[i]) > 0)
            return false;
    return true;
}

/* Keeps those of the list that come after `last`, each once. */
static void use_list(PartitionCursor *cursor, const Filter *filter, const char *last)
{
    Candidates *list = &cursor->list;
    cursor->by_list = true;
    if (!is_sorted(*list))
        qsort(list->items, list->count, sizeof *list->items, compare_candidates);
    size_t kept = 0;
    EACH (candidate, *list) {
        if (strcmp(candidate->name, last) > 0 && is_wanted(cursor, filter, candidate->name)) {
            last = candidate->name;
            list->items[kept++] = *candidate;
        }
    }
    list->count = kept;
}

static bool search_index(PartitionCursor *cursor, size_t most, const char *after)
{
    cursor->most_candidates = MIN(most, MOST_CANDIDATES);
    cursor->passed_over = 0;
    if (partition_index_search(cursor->context, cursor->table, cursor->query.filter, cursor->most_candidates,
                               &cursor->list))
        use_list(cursor, NULL, after);
    return cursor->by_list;
}

static void choose_list(PartitionCursor *cursor)
{
    const PartitionQuery *query = &cursor->query;
    int64_t limit = query->page.limit.set && query->page.limit.value >= 0 ? query->page.limit.value : MOST_CANDIDATES;
    EACH (name, query->names)
        list_add(cursor->context->arena, &cursor->list)->name = *name;
    if (query->names.items)
        use_list(cursor, query->filter, query->page.after);
    else if (query->filter)
        cursor->list_is_exact = search_index(
            cursor, MAX(MIN(limit, MOST_CANDIDATES) * CANDIDATES_PER_ROW, LEAST_CANDIDATES), query->page.after);
}

PartitionCursor *partitions_open(Context *context, const Table *table, const PartitionQuery *query)
{
    PartitionCursor *cursor = arena_new(context->arena, PartitionCursor);
    cursor->context = context;
    cursor->table = table;
    cursor->query = *query;
    cursor->cache_arena = &cursor->own_cache;
    const char *after = cursor->query.page.after = query->page.after ? query->page.after : "";
    choose_list(cursor);
    if (cursor->by_list)
        return cursor;
    if (passes_over_rows(query))
        cursor->index = sql(context, "SELECT name, id FROM partitions WHERE table_id = ? AND name > ? ORDER BY name",
                            table->id, after);
    else if (query->names_only)
        cursor->rows =
            sql(context, "SELECT name FROM partitions WHERE table_id = ? AND name > ? ORDER BY name", table->id, after);
    else
        cursor->rows = sql(context,
                           "SELECT name, " ROW_COLUMNS " FROM partitions WHERE table_id = ? AND name > ? "
                           "ORDER BY name",
                           table->id, after);
    return cursor;
}

void partitions_close(PartitionCursor *cursor)
{
    sql_close(cursor->rows);
    sql_close(cursor->index);
    arena_release(&cursor->scratch);
    arena_release(&cursor->own_cache);
}

static SharedDescriptor *find_descriptor(PartitionCursor *cursor, int64_t id)
{
    SharedDescriptor *slot = &cursor->cache[id % CACHE_SLOTS];
    if (slot->id == id)
        return slot;
    if (cursor->own_cache.size > CACHE_BYTES) {
        arena_reset(&cursor->own_cache);
        memset(cursor->cache, 0, sizeof cursor->cache);
    }
    Context context = *cursor->context;
    context.arena = cursor->cache_arena;
    g_autoptr(Query) row = sql(
        &context,
        "SELECT definition, location FROM descriptors LEFT JOIN former_homes ON descriptor_id = id WHERE id = ?", id);
    if (!sql_next(row)) {
        context.connection->failed = true;
        error_set(context.error, ERROR_IO, "the state file lacks a partition's storage descriptor");
        return NULL;
    }
    *slot = (SharedDescriptor){.id = id, .descriptor = sql_object(row, 0, &descriptor_shape)};
    const char *home = sql_text(row, 1), *own = table_location(cursor->table);
    if (home || own)
        slot->home = bytes_of(home ? home : location_join(context.arena, own, ""));
    return slot;
}

static bool go_to(PartitionCursor *cursor, Candidate next)
{
    cursor->row.name = bytes_of(next.name);
    if (cursor->query.names_only && next.id)
        return true;
    sql_close(cursor->rows);
    cursor->rows =
        next.id ? sql(cursor->context, "SELECT NULL, " ROW_COLUMNS " FROM partitions WHERE id = ?", next.id)
                : sql(cursor->context, "SELECT NULL, " ROW_COLUMNS " FROM partitions WHERE table_id = ? AND name = ?",
                      cursor->table->id, next.name);
    return sql_next(cursor->rows);
}

static bool next_listed(PartitionCursor *cursor)
{
    while (cursor->next_in_list < cursor->list.count)
        if (go_to(cursor, cursor->list.items[cursor->next_in_list++]))
            return true;
    return false;
}

/* A scan that is slow to fill its page gives the index another try, with a budget that grows as the scan's cost does.
 */
static bool gives_way_to_index(PartitionCursor *cursor, const char *after)
{
    return cursor->most_candidates && cursor->most_candidates < MOST_CANDIDATES &&
           ++cursor->passed_over == 2 * cursor->most_candidates &&
           search_index(cursor, cursor->most_candidates * CANDIDATES_GROWTH, after);
}

static bool next_scanned(PartitionCursor *cursor)
{
    if (cursor->index) {
        while (sql_next(cursor->index)) {
            const char *name = sql_peek_text(cursor->index, 0);
            if (is_wanted(cursor, cursor->query.filter, name))
                return go_to(cursor, (Candidate){name, sql_int(cursor->index, 1)});
            if (gives_way_to_index(cursor, name))
                return next_listed(cursor);
        }
    } else if (sql_next(cursor->rows)) {
        cursor->row.name = sql_bytes(cursor->rows, 0);
        return true;
    }
    /* A finished statement would start over. */
    sql_close(g_steal_pointer(&cursor->index));
    sql_close(g_steal_pointer(&cursor->rows));
    return false;
}

static inline bool read_row(PartitionCursor *cursor)
{
    PartitionRow *row = &cursor->row;
    if (!(row->shared = find_descriptor(cursor, sql_int(cursor->rows, 1))))
        return false;
    Bytes location = sql_bytes(cursor->rows, 2);
    row->location[0] = location.data ? location : row->shared->home;
    row->location[1] = location.data ? (Bytes){0} : row->name;
    row->fields = sql_bytes(cursor->rows, 4);
    return true;
}

const PartitionRow *partitions_next(PartitionCursor *cursor)
{
    if (page_is_full(cursor->query.page, cursor->given) ||
        !(cursor->by_list ? next_listed(cursor) : next_scanned(cursor)))
        return NULL;
    cursor->given++;
    return cursor->query.names_only || read_row(cursor) ? &cursor->row : NULL;
}

static size_t within_page(Page page, size_t total)
{
    return page_is_full(page, total) ? (size_t)page.limit.value : total;
}

size_t partitions_count(Context *context, const Table *table, const PartitionQuery *query)
{
    size_t total = 0;
    bool is_of_all = !query->names.items && query->segment_count <= 1 && text_is_empty(query->page.after);
    if (is_of_all && !query->filter) {
        total = (size_t)sql_number(context, "SELECT sum(uses) FROM descriptors WHERE table_id = ?", table->id);
    } else if (!is_of_all || !partition_index_count(context, table, query->filter, &total)) {
        PartitionQuery of_names = *query;
        of_names.names_only = true;
        g_autoptr(PartitionCursor) counter = partitions_open(context, table, &of_names);
        while (partitions_next(counter))
            total++;
    }
    return within_page(query->page, total);
}

size_t partitions_total(PartitionCursor *cursor)
{
    return cursor->list_is_exact ? within_page(cursor->query.page, cursor->list.count)
                                 : partitions_count(cursor->context, cursor->table, &cursor->query);
}

static Bytes move_to_arena(Arena *arena, Buffer *buffer)
{
    Bytes bytes = {arena_copy(arena, buffer->data, buffer->size), buffer->size};
    buffer_release(buffer);
    return bytes;
}

static void prepare_splice(PartitionCursor *cursor, SharedDescriptor *shared)
{
    Buffer out = {0};
    wire_put_text_field(&out, PARTITION_DATABASE_ID, bytes_of(cursor->table->database));
    wire_put_text_field(&out, PARTITION_TABLE_ID, bytes_of(cursor->table->name));
    wire_put_text_field(&out, PARTITION_CATALOG_ID, bytes_of(CATALOG_NAME));
    wire_put_field(&out, WIRE_STRUCT, PARTITION_DESCRIPTOR_ID);
    wire_encode_fields(&out, &descriptor_shape,
                       partition_descriptor_for_hive(cursor->cache_arena, cursor->table, shared->descriptor),
                       WIRE_CLIENT);
    shared->hive_fields = move_to_arena(cursor->cache_arena, &out);
}

/* Thrift takes fields in any order, so the descriptor goes last, and its location last within it. */
void partitions_splice(PartitionCursor *cursor, Buffer *out)
{
    const PartitionRow *row = &cursor->row;
    if (!row->shared->hive_fields.data)
        prepare_splice(cursor, row->shared);
    buffer_append(out, row->fields.data, row->fields.size);
    buffer_append(out, row->shared->hive_fields.data, row->shared->hive_fields.size);
    if (row->location[0].data) {
        wire_put_field(out, WIRE_STRING, DESCRIPTOR_LOCATION_ID);
        wire_put_u32(out, row->location[0].size + row->location[1].size);
        buffer_append(out, row->location[0].data, row->location[0].size);
        buffer_append(out, row->location[1].data, row->location[1].size);
    }
    buffer_append(out, (char[]){WIRE_STOP, WIRE_STOP}, 2);
}

Partition partitions_decode(PartitionCursor *cursor, Arena *arena)
{
    const PartitionRow *row = &cursor->row;
    Partition partition = {.database = cursor->table->database,
                           .table = cursor->table->name,
                           .catalog = CATALOG_NAME,
                           .analyzed_time = sql_int(cursor->rows, 3),
                           .descriptor = arena_clone(arena, row->shared->descriptor)};
    /* The NUL after the copy is the stop byte that the stored fields lack. */
    Bytes fields = {arena_strndup(arena, row->fields.data, row->fields.size), row->fields.size + 1};
    if (!wire_decode(arena, fields, &partition_shape, &partition, WIRE_STORED, cursor->context->error))
        cursor->context->connection->failed = true;
    if (row->location[0].data)
        partition.descriptor->location =
            text_concat(arena, arena_strndup(arena, row->location[0].data, row->location[0].size),
                        arena_strndup(arena, row->location[1].data, row->location[1].size));
    return partition;
}

static bool list(Context *context, const Table *table, const PartitionQuery *query, Partitions *partitions)
{
    g_autoptr(PartitionCursor) cursor = partitions_open(context, table, query);
    cursor->cache_arena = context->arena;
    while (partitions_next(cursor))
        *list_add(context->arena, partitions) = partitions_decode(cursor, context->arena);
    return true;
}

bool partitions_list(Context *context, const Table *table, const PartitionQuery *query, Partitions *partitions)
{
    *partitions = (Partitions){0};
    return READING(context, list(context, table, query, partitions));
}

static bool list_names(Context *context, const Table *table, PartitionQuery query, Strings *names)
{
    query.names_only = true;
    g_autoptr(PartitionCursor) cursor = partitions_open(context, table, &query);
    for (const PartitionRow *row; (row = partitions_next(cursor));)
        *list_add(context->arena, names) = arena_strndup(context->arena, row->name.data, row->name.size);
    return true;
}

bool partitions_names(Context *context, const Table *table, const PartitionQuery *query, Strings *names)
{
    *names = (Strings){0};
    return READING(context, list_names(context, table, *query, names));
}

PartitionCursor *partitions_open_for_lookups(Context *context, const Table *table)
{
    PartitionCursor *cursor = arena_new(context->arena, PartitionCursor);
    cursor->context = context;
    cursor->table = table;
    cursor->cache_arena = context->arena;
    return cursor;
}

bool partition_look_up(PartitionCursor *cursor, PartitionRef ref, Partition **partition)
{
    Context *context = cursor->context;
    const Table *table = cursor->table;
    const char *name;
    if (!partition_resolve(context, table, ref, &name))
        return false;
    if (!go_to(cursor, (Candidate){.name = name}) || !read_row(cursor))
        return refuse(context, ERROR_NOT_FOUND, "partition %s of table %s.%s does not exist", name, table->database,
                      table->name);
    *partition = arena_new(context->arena, Partition);
    **partition = partitions_decode(cursor, context->arena);
    sql_close(g_steal_pointer(&cursor->rows)); /* its caller may change the row */
    return true;
}

static bool get(Context *context, const Table *table, PartitionRef ref, Partition **partition)
{
    g_autoptr(PartitionCursor) cursor = partitions_open_for_lookups(context, table);
    return partition_look_up(cursor, ref, partition);
}

bool partition_get(Context *context, const Table *table, PartitionRef ref, Partition **partition)
{
    return READING(context, get(context, table, ref, partition));
}
