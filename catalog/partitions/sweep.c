/* Deletes the rows that dropped tables left. */
#include "catalog/partitions/sweep.h"

#include "catalog/internal.h"

void sweep_later(Context *context, const Table *table)
{
    sql_run(context, "INSERT INTO dropped_tables SELECT ?1 WHERE EXISTS (SELECT 1 FROM partitions WHERE table_id = ?1)",
            table->id);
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
        !sql_run(context,
                 "DELETE FROM partition_keys WHERE (table_id, position, sort_key, name) IN "
                 "(SELECT table_id, position, sort_key, name FROM partition_keys WHERE table_id = ? LIMIT ?)",
                 id, SLICE_ROWS) &&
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
