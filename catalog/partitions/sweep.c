/* Deletes the rows that dropped tables left. */
#include "catalog/partitions/sweep.h"

#include "catalog/internal.h"

void sweep_later(Context *context, const Table *table)
{
    sql_run(context, "INSERT INTO dropped_tables SELECT ?1 WHERE EXISTS (SELECT 1 FROM partitions WHERE table_id = ?1)",
            table->id);
}

/* By a range of the primary key. Given a list of whole keys, SQLite would search by their first two columns alone. */
static int64_t sweep_keys(Context *context, int64_t id)
{
    g_autoptr(Query) row = sql(context,
                               "SELECT position, sort_key, name FROM partition_keys WHERE table_id = ? "
                               "ORDER BY 1, 2, 3 LIMIT 1 OFFSET ?",
                               id, SLICE_ROWS);
    if (!sql_next(row))
        return sql_run(context, "DELETE FROM partition_keys WHERE table_id = ?", id);
    return sql_run(context, "DELETE FROM partition_keys WHERE table_id = ? AND (position, sort_key, name) < (?, ?, ?)",
                   id, sql_int(row, 0), sql_text(row, 1), sql_text(row, 2));
}

/* Statistics go first, since each partition would take any number of them along. */
static bool sweep_slice(Context *context, int64_t id)
{
    if (!sql_run(context,
                 "DELETE FROM column_statistics WHERE rowid IN "
                 "(SELECT rowid FROM column_statistics WHERE table_id = ? LIMIT ?)",
                 id, SLICE_ROWS) &&
        !sql_run(context, "DELETE FROM partitions WHERE id IN (SELECT id FROM partitions WHERE table_id = ? LIMIT ?)",
                 id, SLICE_ROWS) &&
        !sweep_keys(context, id) &&
        !sql_run(context, "DELETE FROM descriptors WHERE id IN (SELECT id FROM descriptors WHERE table_id = ? LIMIT ?)",
                 id, SLICE_ROWS))
        sql_run(context, "DELETE FROM dropped_tables WHERE id = ?", id);
    return true;
}

bool sweep_dropped_tables(Context *context)
{
    int64_t id = 0;
    while (READING(context, (id = sql_number(context, "SELECT min(id) FROM dropped_tables")) >= 0)) {
        if (!id || !store_give_way(context))
            return true;
        if (!TIDYING(context, sweep_slice(context, id)))
            break;
    }
    return false;
}
