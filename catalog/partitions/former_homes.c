/* Rows of `former_homes`. */
#include "catalog/partitions/former_homes.h"

#include "catalog/internal.h"
#include "schema/filter.h"

void former_homes_add(Context *context, const Table *old)
{
    if (table_location(old))
        sql_run(context,
                "INSERT OR IGNORE INTO former_homes SELECT id, table_id, ?, ? FROM descriptors WHERE table_id = ?",
                location_join(context->arena, table_location(old), ""), old->place ? old->place : "", old->id);
}

/* Moves `*after` to the last name of the slice, or to NULL at the end. */
static bool spell_out_slice(Context *context, int64_t table_id, const char **after)
{
    Strings last = sql_strings(
        context, "SELECT name FROM partitions WHERE table_id = ? AND name > ? ORDER BY name LIMIT 1 OFFSET ?", table_id,
        *after, SLICE_ROWS);
    sql_run(
        context,
        "UPDATE partitions AS p SET (location, place) = (SELECT coalesce(p.location, h.location || name), "
        "iif(h.place = '', '', h.place || name || '/') FROM former_homes h WHERE h.descriptor_id = p.descriptor_id) "
        "WHERE table_id = ? AND name > ? AND name <= ? AND place IS NULL AND descriptor_id IN "
        "(SELECT descriptor_id FROM former_homes)",
        table_id, *after, last.count ? last.items[0] : SORT_KEY_END);
    *after = last.count ? last.items[0] : NULL;
    if (!*after)
        sql_run(context, "DELETE FROM former_homes WHERE table_id = ?", table_id);
    return true;
}

static int64_t has_former_homes(Context *context, const Table *table)
{
    return sql_number(context, "SELECT 1 FROM former_homes WHERE table_id = ?", table->id);
}

bool former_homes_spell_out(Context *context, const Table *table)
{
    int64_t any = 0;
    if (!READING(context, (any = has_former_homes(context, table)) >= 0))
        return false;
    for (const char *after = any ? "" : NULL; after; store_give_way(context))
        if (!TIDYING(context, spell_out_slice(context, table->id, &after)))
            return false;
    return true;
}

#define WITH_OWN_PLACES \
    "SELECT name, place FROM partitions WHERE table_id = ?1 AND location IS NOT NULL AND place <> ''"

Query *partitions_elsewhere(Context *context, const Table *table)
{
    if (!has_former_homes(context, table))
        return sql(context, WITH_OWN_PLACES, table->id);
    return sql(context,
               WITH_OWN_PLACES
               " UNION ALL SELECT name, h.place || name || '/' FROM partitions p CROSS JOIN former_homes h "
               "USING (descriptor_id) WHERE p.table_id = ?1 AND p.place IS NULL AND h.place <> ''",
               table->id);
}
