/* Rows of `kept_folders`. catalog/folders/claims.c reads them. */
#include "catalog/folders/kept_folders.h"

#include "catalog/internal.h"
#include "catalog/partitions/former_homes.h"
#include "catalog/partitions/partition_rows.h"

/* Partitions mostly share their parent folder, which is then looked up once. */
typedef struct {
    const char *parent;
    bool is_managed;
} LastParent;

static bool is_managed_folder(Context *context, const char *place)
{
    return sql_number(context,
                      "SELECT 1 FROM databases WHERE place = ?1 UNION ALL "
                      "SELECT 1 FROM tables WHERE place = ?1 AND type = 'MANAGED_TABLE' UNION ALL "
                      "SELECT 1 FROM partitions p JOIN tables t ON t.id = table_id WHERE p.place = ?1 AND "
                      "type = 'MANAGED_TABLE' UNION ALL "
                      "SELECT 1 FROM former_homes h JOIN tables t ON t.id = table_id WHERE h.place = ?1 AND "
                      "type = 'MANAGED_TABLE'",
                      place);
}

static bool lies_in_managed_folder(Context *context, const char *place, LastParent *last)
{
    const char *end = memrchr(place, '/', strlen(place) - 1);
    size_t length = end ? (size_t)(end - place) + 1 : 0;
    if (last->parent && strlen(last->parent) == length && text_starts_with(place, last->parent))
        return last->is_managed;
    /* What it shares with the last one was not managed then. */
    size_t known = 0;
    while (last->parent && !last->is_managed && known < length && last->parent[known] == place[known])
        known++;
    *last = (LastParent){.parent = arena_strndup(context->arena, place, length)};
    for (const char *slash = strchr(last->parent + known, '/'); slash && !last->is_managed;
         slash = strchr(slash + 1, '/'))
        last->is_managed =
            is_managed_folder(context, arena_strndup(context->arena, last->parent, (size_t)(slash - last->parent) + 1));
    return last->is_managed;
}

static bool is_exposed(Context *context, const Table *table, const char *place, LastParent *last)
{
    return !text_is_empty(place) && !(table->place && place_holds(table->place, place)) &&
           lies_in_managed_folder(context, place, last);
}

bool kept_folders_find(Context *context, const Table *table, Strings *places)
{
    LastParent last = {0};
    if (table->place && (lies_in_managed_folder(context, table->place, &last) ||
                         sql_number(context, "SELECT 1 FROM databases WHERE place = ?", table->place)))
        *list_add(context->arena, places) = table->place;
    g_autoptr(Query) rows = partitions_elsewhere(context, table);
    while (sql_next(rows))
        if (is_exposed(context, table, sql_peek_text(rows, 1), &last))
            *list_add(context->arena, places) = sql_text(rows, 1);
    return true;
}

static void keep(Context *context, const char *place)
{
    sql_run(context, "INSERT OR IGNORE INTO kept_folders VALUES (?)", place);
}

void kept_folders_add(Context *context, Strings places)
{
    EACH (place, places)
        keep(context, *place);
}

void kept_folders_add_partitions(Context *context, const Table *table, Strings names)
{
    LastParent last = {0};
    EACH (name, names) {
        const char *place = partition_stored_place(context, table, *name);
        if (is_exposed(context, table, place, &last))
            keep(context, place);
    }
}

void kept_folders_release(Context *context, const Table *table)
{
    if (table->place && table->partition_keys.count)
        sql_run(context,
                "DELETE FROM kept_folders AS kept WHERE place > ?1 AND place < ?2 AND (EXISTS (SELECT 1 FROM "
                "partitions WHERE table_id = ?3 AND name = rtrim(substr(kept.place, length(?1) + 1), '/')) OR "
                "EXISTS (SELECT 1 FROM partitions p WHERE p.place = kept.place AND +table_id = ?3))",
                table->place, text_concat(context->arena, table->place, "\xff"), table->id);
}

void kept_folders_follow_move(Context *context, const char *from, const char *to)
{
    sql_run(context,
            "UPDATE OR REPLACE kept_folders SET place = ?3 || substr(place, length(?1) + 1) WHERE place > ?1 AND "
            "place < ?2",
            from, text_concat(context->arena, from, "\xff"), to);
}
