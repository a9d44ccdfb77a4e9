/* Looks for damage in a state file: in SQLite's structure, in the stored objects, and in what must agree. */
#include "catalog/backup/state_file.h"
#include "catalog/internal.h"
#include "schema/function.h"
#include "schema/lock.h"
#include "schema/outline.h"
#include "schema/partition_name.h"
#include "schema/sort_key.h"
#include "schema/statistics.h"
#include "schema/wire.h"

#include <inttypes.h>

enum { MOST_OF_A_KIND = 10 };

typedef struct {
    Context *context; /* with a connection, and without a catalog */
    CheckReport *report;
    Arena scratch;
    size_t found; /* of the kind that is being looked for */
} Check;

static void add_problem(Check *check, const char *text)
{
    if (check->found++ >= MOST_OF_A_KIND)
        return;
    Arena *arena = check->context->arena;
    *list_add(arena, &check->report->problems) = g_strdelimit(text_valid(arena, text), "\n", ' ');
}

static Query *start(Check *check, const char *text)
{
    check->found = 0;
    return sql_start(check->context, (const SqlValue[]){sql_of_text(text), {0}});
}

/* Each row is a problem. */
static void look_for(Check *check, const char *text)
{
    g_autoptr(Query) rows = start(check, text);
    while (check->found < MOST_OF_A_KIND && sql_next(rows))
        if (!text_equal(sql_peek_text(rows, 0), "ok"))
            add_problem(check, sql_peek_text(rows, 0));
}

/* Rows of a dropped table may still be waiting for their sweep. */
static const char *const disagreements[] = {
    "SELECT format('row %d of %s refers to a missing row of %s', rowid, \"table\", parent) "
    "FROM pragma_foreign_key_check",
    "SELECT 'the catalog has no single identity' WHERE (SELECT count(*) FROM identity) > 1",
    "SELECT format('there are partitions of table %d, which is missing', table_id) FROM "
    "(SELECT DISTINCT table_id FROM partitions) WHERE table_id NOT IN "
    "(SELECT id FROM tables UNION ALL SELECT id FROM dropped_tables)",
    "SELECT format('descriptor %d of table %d has %d partitions, but counts %d', descriptor_id, p.table_id, count(*), "
    "uses) FROM partitions p LEFT JOIN descriptors d ON d.id = descriptor_id AND d.table_id = p.table_id "
    "WHERE p.table_id IN (SELECT id FROM tables) GROUP BY p.table_id, descriptor_id HAVING uses IS NOT count(*)",
    "SELECT format('table %s.%s has no outline', database, name) FROM tables "
    "WHERE (database, name) NOT IN (SELECT database, name FROM table_outlines)",
    "SELECT format('publication %d has lost its staging folder, %Q', id, staging) FROM publications "
    "WHERE staging IS NOT NULL AND staging NOT IN (SELECT place FROM staging WHERE spared IS NOT NULL)",
    "SELECT format('partition %Q of table %d has %d plain folders on record', partition, table_id, count(*)) "
    "FROM retired_folders WHERE is_plain GROUP BY table_id, partition HAVING count(*) > 1",
    "SELECT format('a bookmark of job %Q is ahead of its steps', job) FROM bookmarks b WHERE "
    "(SELECT max(last_step) FROM consumed WHERE bookmark_id = b.id) > "
    "(SELECT total(step) FROM (SELECT max(step) AS step FROM bookmark_steps WHERE job = b.job))",
};

/* For records whose shape is private to their owner: their fields are walked, and none is kept. */
typedef struct {
    bool unused;
} AnyRecord;
static const Shape any_shape = STRUCT_SHAPE(AnyRecord, FIELD(AnyRecord, INT16_MAX, unused, &bool_shape));

/* The queries give a name and a record. */
static const struct {
    const char *query;
    const Shape *shape;
} records[] = {
    {"SELECT 'database ' || name, definition FROM databases", &database_shape},
    {"SELECT format('table %s.%s', database, name), definition FROM tables", &table_shape},
    {"SELECT format('the outline of table %s.%s', database, name), outline FROM table_outlines", &table_outline_shape},
    {"SELECT format('version %d of table %d', version, table_id), definition FROM table_versions", &table_shape},
    {"SELECT format('descriptor %d of table %d', id, table_id), definition FROM descriptors", &descriptor_shape},
    {"SELECT format('partition %s of table %d', name, table_id), fields || x'00' FROM partitions", &partition_shape},
    {"SELECT format('function %s.%s', database, name), definition FROM functions", &function_shape},
    {"SELECT format('a statistic of table %d', table_id), definition FROM column_statistics", &column_statistic_shape},
    {"SELECT 'lock ' || id, request FROM locks", &lock_request_shape},
    {"SELECT 'constraint ' || name, definition FROM constraints", &any_shape},
    {"SELECT 'event ' || id, details FROM events", &any_shape},
    {"SELECT 'folder work ' || id, job FROM folder_work", &any_shape},
    {"SELECT 'publication ' || id, record FROM publications", &any_shape},
    {"SELECT 'staging folder ' || place, spared FROM staging WHERE spared IS NOT NULL", &any_shape},
    {"SELECT 'retired folder ' || place, record FROM retired_folders", &any_shape},
};

static void check_records(Check *check, const char *query, const Shape *shape)
{
    g_autoptr(Query) rows = start(check, query);
    Error error;
    while (check->found < MOST_OF_A_KIND && sql_next(rows)) {
        arena_reset(&check->scratch);
        error_clear(&error);
        if (!wire_decode(&check->scratch, sql_bytes(rows, 1), shape, arena_alloc(&check->scratch, shape->size),
                         WIRE_STORED, &error))
            add_problem(check, text_concat(&check->scratch, sql_peek_text(rows, 0), " is damaged: ", error.message));
    }
}

static bool is_indexed(Check *check, const Table *table, const KeyKind *kinds, const char *name, int64_t id)
{
    Parameters parts = partition_name_parse(&check->scratch, name);
    bool found = parts.count == table->partition_keys.count;
    for (size_t i = 0; found && i < parts.count; i++)
        found = id == sql_number(check->context,
                                 "SELECT partition_id FROM partition_keys WHERE table_id = ? AND position = ? AND "
                                 "sort_key = ? AND name = ?",
                                 table->id, i, sort_key(&check->scratch, kinds[i], parts.items[i].value), name);
    return found;
}

/* If every partition is found under each of its keys, and the index has no more entries than that, the two agree. */
static void check_index(Check *check, const Table *table, const KeyKind *kinds, const char *label)
{
    Context *context = check->context;
    int64_t count = 0;
    g_autoptr(Query) rows = sql(context, "SELECT name, id FROM partitions WHERE table_id = ?", table->id);
    for (; sql_next(rows); count++) {
        arena_reset(&check->scratch);
        if (!is_indexed(check, table, kinds, sql_peek_text(rows, 0), sql_int(rows, 1)))
            add_problem(check, arena_printf(&check->scratch, "partition %s of table %s is missing from the index",
                                            sql_peek_text(rows, 0), label));
    }
    int64_t extra = sql_number(context, "SELECT count(*) FROM partition_keys WHERE table_id = ?", table->id) -
                    count * (int64_t)table->partition_keys.count;
    if (extra > 0)
        add_problem(check, arena_printf(&check->scratch, "the index of table %s has %" PRId64 " entries too many",
                                        label, extra));
    check->report->partitions += count;
}

static void check_tables(Check *check)
{
    Arena arena = {0};
    g_autoptr(Query) rows = start(check, "SELECT id, definition, database || '.' || name FROM tables");
    for (; sql_next(rows); check->report->tables++) {
        Table table = {0};
        arena_reset(&arena);
        if (!wire_decode(&arena, sql_bytes(rows, 1), &table_shape, &table, WIRE_STORED, &(Error){0}))
            continue;
        table.id = sql_int(rows, 0);
        check_index(check, &table, key_kinds(&arena, table.partition_keys), sql_peek_text(rows, 2));
    }
    arena_release(&arena);
}

static void check_contents(Check *check)
{
    for (size_t i = 0; i < G_N_ELEMENTS(records); i++)
        check_records(check, records[i].query, records[i].shape);
    for (size_t i = 0; i < G_N_ELEMENTS(disagreements); i++)
        look_for(check, disagreements[i]);
    check_tables(check);
}

bool state_file_check(Arena *arena, Connection *connection, CheckReport *report, Error *error)
{
    Check check = {.context = &(Context){.arena = arena, .error = error, .connection = connection}, .report = report};
    StateFormat format;
    *report = (CheckReport){0};
    if (connection_execute(connection, "BEGIN", error) && connection_read_format(connection, &format, error) &&
        (format.found || fail(error, ERROR_REFUSED, "the file holds no catalog"))) {
        report->is_old_format = format.found < format.newest;
        look_for(&check, "PRAGMA integrity_check");
        if (!report->problems.count && !report->is_old_format)
            check_contents(&check);
    }
    arena_release(&check.scratch);
    if (connection->is_damaged) {
        check.found = 0;
        add_problem(&check, "SQLite cannot read all of the file");
        error_clear(error);
    }
    return error->code == ERROR_NONE;
}

bool check_catalog(Context *context, CheckReport *report)
{
    g_autoptr(Connection) connection = NULL;
    return state_file_connect(context, &connection) &&
           state_file_check(context->arena, connection, report, context->error);
}

typedef struct {
    Arena *arena;
    CheckReport *report;
} Visit;

static bool check_visited(Connection *connection, const void *data, Error *error)
{
    const Visit *visit = data;
    return state_file_check(visit->arena, connection, visit->report, error);
}

bool check_data_folder(Arena *arena, const char *folder, CheckReport *report, Error *error)
{
    return state_file_visit(arena, folder, check_visited, &(Visit){arena, report}, error);
}
