/* Rows of `table_sizes` and `size_history`. */
#include "catalog/totals/sizes.h"

#include "catalog/internal.h"
#include "catalog/objects/table_rows.h"
#include "catalog/writers.h"
#include "schema/wire.h"

enum {
    MINUTE = 60,
    HOUR = 60 * MINUTE,
    DAY = 24 * HOUR,
    NEVER = -1,
    DAYS_OF_A_HABIT = 3,
    POINTS_BETWEEN_THINNINGS = 32,
    LONGEST_COUNT = 19
};

typedef struct {
    Tally sums;
    int64_t listed_files, listed_bytes; /* by the last crawl; 0 without one */
    int64_t points;                     /* ever added to the history */
} Totals;

typedef struct {
    int64_t table_id, change_time, fresh_time, fresh_days, longest_gap, stale_after;
    Totals totals;
} SizeRow;

/* clang-format off */
static const Shape totals_shape = STRUCT_SHAPE(Totals,
    FIELD(Totals, 1, sums.partitions, &i64_shape),
    FIELD(Totals, 2, sums.slots, &i64_shape),
    FIELD(Totals, 3, sums.slots_with_rows, &i64_shape),
    FIELD(Totals, 4, sums.slots_with_files, &i64_shape),
    FIELD(Totals, 5, sums.rows, &i64_shape),
    FIELD(Totals, 6, sums.files, &i64_shape),
    FIELD(Totals, 7, sums.bytes, &i64_shape),
    FIELD(Totals, 8, listed_files, &i64_shape),
    FIELD(Totals, 9, listed_bytes, &i64_shape),
    FIELD(Totals, 10, points, &i64_shape));
/* clang-format on */

/* Hive and Trino write -1 for a count that they do not know. This runs for every partition written. */
static bool read_count(Parameters parameters, const char *key, uint64_t *count)
{
    const char *text = parameters_get(parameters, key);
    uint64_t number = 0;
    size_t length = 0;
    for (; text && g_ascii_isdigit(text[length]); length++)
        number = number * 10 + (uint64_t)(text[length] - '0');
    if (!length || length > LONGEST_COUNT || text[length])
        return false;
    *count = number;
    return true;
}

static Tally tally_of(Parameters parameters)
{
    Tally tally = {.slots = 1};
    tally.slots_with_rows = read_count(parameters, "spark.sql.statistics.numRows", &tally.rows) ||
                            read_count(parameters, "numRows", &tally.rows);
    tally.slots_with_files =
        read_count(parameters, "numFiles", &tally.files) && read_count(parameters, "totalSize", &tally.bytes);
    if (!tally.slots_with_files)
        tally.files = 0;
    return tally;
}

static void tally_sum(Tally *sums, Tally part, int sign)
{
    uint64_t factor = (uint64_t)sign;
    sums->partitions += factor * part.partitions;
    sums->slots += factor * part.slots;
    sums->slots_with_rows += factor * part.slots_with_rows;
    sums->slots_with_files += factor * part.slots_with_files;
    sums->rows += factor * part.rows;
    sums->files += factor * part.files;
    sums->bytes += factor * part.bytes;
}

void tally_add(Tally *tally, Parameters partition_parameters)
{
    tally_sum(tally, tally_of(partition_parameters), 1);
    tally->partitions++;
}

/* A row's fields lack the byte that ends a struct. If they are damaged, the partition counts as one without counts, so
 * that it can still be dropped. */
static Parameters stored_parameters(Arena *arena, Bytes fields)
{
    Partition partition = {0};
    Bytes whole = {arena_strndup(arena, fields.data, fields.size), fields.size + 1};
    Error ignored;
    error_clear(&ignored);
    return wire_decode(arena, whole, &partition_shape, &partition, WIRE_CLIENT, &ignored) ? partition.parameters
                                                                                          : (Parameters){0};
}

void tally_remove(Arena *scratch, Tally *tally, Bytes fields)
{
    arena_reset(scratch);
    tally_sum(tally, tally_of(stored_parameters(scratch, fields)), -1);
    tally->partitions--;
}

static MaybeInt known(uint64_t sum, bool is_known)
{
    return is_known ? (MaybeInt)SOME((int64_t)MIN(sum, INT64_MAX)) : (MaybeInt){0};
}

static TableSize size_of(const Totals *totals, int64_t time)
{
    const Tally *sums = &totals->sums;
    TableSize size = {time, (int64_t)sums->partitions, .rows = known(sums->rows, sums->slots_with_rows),
                      .is_partial = sums->slots_with_rows && sums->slots_with_rows < sums->slots};
    if (totals->listed_files && sums->slots_with_files < sums->slots) {
        size.files = (MaybeInt)SOME(totals->listed_files);
        size.bytes = (MaybeInt)SOME(totals->listed_bytes);
    } else if (sums->slots_with_files) {
        size.files = known(sums->files, true);
        size.bytes = known(sums->bytes, true);
        size.is_partial |= sums->slots_with_files < sums->slots;
    }
    return size;
}

static bool has_small_files(const Totals *totals)
{
    TableSize size = size_of(totals, 0);
    uint64_t slots = totals->listed_files ? totals->sums.slots : totals->sums.slots_with_files;
    return slots && (uint64_t)size.files.value / slots >= MANY_FILES &&
           size.bytes.value / size.files.value < SMALL_FILE_BYTES;
}

static SizeRow read_row(Context *context, int64_t table_id)
{
    g_autoptr(Query) row = sql(context,
                               "SELECT change_time, fresh_time, fresh_days, longest_gap, stale_after, tally FROM "
                               "table_sizes WHERE table_id = ?",
                               table_id);
    if (!sql_next(row))
        return (SizeRow){.table_id = table_id};
    return (SizeRow){table_id,
                     sql_int(row, 0),
                     sql_int(row, 1),
                     sql_int(row, 2),
                     sql_int(row, 3),
                     sql_int(row, 4),
                     *(Totals *)sql_object(row, 5, &totals_shape)};
}

/* Keeps the last point of each period, and periods grow with age. */
static void thin_history(Context *context, int64_t table_id, int64_t now)
{
    sql_run(context,
            "DELETE FROM size_history WHERE table_id = ?1 AND time < ?2 - 600 AND time NOT IN (SELECT max(time) FROM "
            "size_history WHERE table_id = ?1 AND time > ?3 GROUP BY time / CASE WHEN time > ?2 - 3 * 3600 THEN 300 "
            "WHEN time > ?2 - 3 * 86400 THEN 3600 ELSE 86400 END)",
            table_id, now, now - (int64_t)HISTORY_DAYS * DAY);
}

/* A long gap is forgotten by a tenth on each day with data, so that a weekend is remembered and an outage is not. */
static void note_arrival(SizeRow *row, int64_t now)
{
    if (now / DAY != row->fresh_time / DAY) {
        row->fresh_days++;
        row->longest_gap -= row->longest_gap / 10;
    }
    if (row->fresh_time)
        row->longest_gap = MAX(row->longest_gap, now - row->fresh_time);
    row->fresh_time = now;
}

/* catalog/totals/overview.h has the rule. 0 is never. */
static int64_t stale_time(const SizeRow *row)
{
    if (row->stale_after > 0)
        return (row->fresh_time ? row->fresh_time : row->change_time) + row->stale_after;
    return !row->stale_after && row->fresh_days >= DAYS_OF_A_HABIT ? row->fresh_time + MAX(DAY, 2 * row->longest_gap)
                                                                   : 0;
}

/* Those two move data that had arrived before. */
static bool is_housekeeping(const Context *context)
{
    return text_equal(context->source, COMPACTION_KIND) || text_equal(context->source, SETTLING_SOURCE);
}

static void write_row(Context *context, const SizeRow *old, SizeRow row, bool has_arrivals)
{
    int64_t now = MAX(g_get_real_time() / G_USEC_PER_SEC, old->change_time);
    if (has_arrivals && !is_housekeeping(context))
        note_arrival(&row, now);
    if (!old->change_time || memcmp(&old->totals, &row.totals, sizeof row.totals) != 0)
        row.change_time = now;
    if (memcmp(old, &row, sizeof row) == 0)
        return;
    if (old->change_time && old->change_time != row.change_time) {
        sql_run(context, "INSERT OR REPLACE INTO size_history VALUES (?, ?, ?)", row.table_id, old->change_time,
                sql_blob(context, &totals_shape, &old->totals));
        if (++row.totals.points % POINTS_BETWEEN_THINNINGS == 0)
            thin_history(context, row.table_id, now);
    }
    sql_run(context,
            "INSERT INTO table_sizes VALUES (?1, ?2, ?3, ?4, ?5, 0, 0, ?6, 0) ON CONFLICT DO UPDATE SET (change_time, "
            "fresh_time, fresh_days, longest_gap, tally) = (?2, ?3, ?4, ?5, ?6)",
            row.table_id, row.change_time, row.fresh_time, row.fresh_days, row.longest_gap,
            sql_blob(context, &totals_shape, &row.totals));
    /* SQLite rewrites the index entry of every column that is set, changed or not. */
    if (row.stale_after != old->stale_after || stale_time(&row) != stale_time(old) ||
        has_small_files(&row.totals) != has_small_files(&old->totals))
        sql_run(context,
                "UPDATE table_sizes SET (stale_after, stale_time, has_small_files) = (?, ?, ?) WHERE table_id = ?",
                row.stale_after, stale_time(&row), has_small_files(&row.totals), row.table_id);
}

void sizes_change(Context *context, int64_t table_id, const Tally *change, bool has_arrivals)
{
    if (!has_arrivals && memcmp(change, &(Tally){0}, sizeof *change) == 0)
        return;
    SizeRow old = read_row(context, table_id), row = old;
    tally_sum(&row.totals.sums, *change, 1);
    write_row(context, &old, row, has_arrivals);
}

/* What is not understood counts as not given: a table's parameters are its owner's to choose. */
static int64_t stale_after_of(const Table *table)
{
    static const char units[] = "smhd";
    static const int64_t seconds[] = {1, MINUTE, HOUR, DAY};
    const char *text = parameters_get(table->parameters, STALE_PARAMETER);
    if (!text || text_equal_nocase(text, "never"))
        return text ? NEVER : 0;
    char *end;
    int64_t count = g_ascii_strtoll(text, &end, 10);
    const char *unit = *end && !end[1] ? strchr(units, g_ascii_tolower(*end)) : NULL;
    return unit && count > 0 && count < INT32_MAX ? count * seconds[unit - units] : 0;
}

void sizes_follow_table(Context *context, const Table *table)
{
    SizeRow old = read_row(context, table->id), row = old;
    Tally *sums = &row.totals.sums;
    row.stale_after = stale_after_of(table);
    if (!sums->partitions)
        *sums = table->partition_keys.count ? (Tally){0} : tally_of(table->parameters);
    /* A job may replace the data with as much again. */
    bool has_arrivals = !table->partition_keys.count && (sums->rows || sums->files) &&
                        (memcmp(sums, &old.totals.sums, sizeof *sums) != 0 || text_equal(context->source, JOB_KIND));
    write_row(context, &old, row, has_arrivals);
}

void sizes_set_listing(Context *context, int64_t table_id, int64_t files, int64_t bytes)
{
    SizeRow old = read_row(context, table_id), row = old;
    row.totals.listed_files = files;
    row.totals.listed_bytes = bytes;
    write_row(context, &old, row, files && (files > old.totals.listed_files || bytes > old.totals.listed_bytes));
}

static bool read_size(Context *context, int64_t table_id, TableSize *size, int64_t *fresh_time)
{
    SizeRow row = read_row(context, table_id);
    *size = size_of(&row.totals, row.change_time);
    *fresh_time = row.fresh_time;
    return true;
}

bool size_get(Context *context, int64_t table_id, TableSize *size, int64_t *fresh_time)
{
    return READING(context, read_size(context, table_id, size, fresh_time));
}

static bool read_sizes(Context *context, int64_t table_id, int64_t before, size_t limit, TableSizes *sizes)
{
    g_autoptr(Query) rows = sql(context,
                                "SELECT change_time, tally FROM table_sizes WHERE table_id = ?1 AND change_time < ?2 "
                                "UNION ALL SELECT time, tally FROM size_history WHERE table_id = ?1 AND time < ?2 "
                                "ORDER BY 1 DESC LIMIT ?3",
                                table_id, before ? before : INT64_MAX, limit);
    while (sql_next(rows))
        *list_add(context->arena, sizes) = size_of(sql_object(rows, 1, &totals_shape), sql_int(rows, 0));
    return true;
}

bool sizes_list(Context *context, int64_t table_id, int64_t before, size_t limit, TableSizes *sizes)
{
    *sizes = (TableSizes){0};
    return READING(context, read_sizes(context, table_id, before, limit, sizes));
}

static void count_table(Context *context, const Table *table)
{
    Tally sums = {0};
    Arena scratch = {0};
    g_autoptr(Query) rows = sql(context, "SELECT fields FROM partitions WHERE table_id = ?", table->id);
    while (sql_next(rows)) {
        arena_reset(&scratch);
        tally_add(&sums, stored_parameters(&scratch, sql_bytes(rows, 0)));
    }
    arena_release(&scratch);
    sizes_follow_table(context, table);
    sizes_change(context, table->id, &sums, false);
}

static bool count_uncounted(Context *context)
{
    Arena scratch = {0}, *lasting = context->arena;
    context->arena = &scratch;
    g_autoptr(Query) rows = sql(context, "SELECT id, definition FROM uncounted_tables JOIN tables ON id = table_id");
    while (sql_next(rows)) {
        count_table(context, table_of_row(rows));
        arena_reset(&scratch);
    }
    context->arena = lasting;
    arena_release(&scratch);
    /* Nobody knows when their data arrived. */
    sql_run(context, "UPDATE table_sizes SET fresh_time = 0, fresh_days = 0 WHERE table_id IN uncounted_tables");
    sql_run(context, "DELETE FROM uncounted_tables");
    return true;
}

bool sizes_catch_up(Context *context)
{
    int64_t any = 0;
    return READING(context, (any = sql_number(context, "SELECT 1 FROM uncounted_tables")) >= 0) &&
           (!any || WRITING(context, count_uncounted(context)));
}
