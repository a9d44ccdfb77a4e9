/* Rows of `kept_folders`, which catalog/folders/claims.c reads, and of `borrowed_folders`. */
#include "catalog/folders/kept_folders.h"

#include "catalog/internal.h"
#include "catalog/objects/table_rows.h"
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

static bool lies_outside(const Table *table, const char *place)
{
    return !text_is_empty(place) && !(table->place && place_holds(table->place, place));
}

/* An import keeps the times, and numbers the tables by name. */
static bool is_older(const Table *a, const Table *b)
{
    return a->create_time != b->create_time ? a->create_time < b->create_time : a->id < b->id;
}

/* In a partitioned table's folder, only those of its partitions hold its files. `place` may lie above or in one. */
static bool has_files_at(Context *context, const Table *table, const char *top, const char *place)
{
    if (!table->partition_keys.count || !text_equal(top, table->place) || text_equal(top, place))
        return true;
    const char *below = place + strlen(top), *end = below;
    for (size_t level = 0; *end && level < table->partition_keys.count; level++)
        end = strchr(end, '/') + 1;
    return sql_number(context,
                      "SELECT 1 FROM partitions WHERE table_id = ?1 AND name = rtrim(?2, '/') UNION ALL "
                      "SELECT 1 FROM partitions WHERE table_id = ?1 AND name > ?2 AND name < ?2 || ?4 UNION ALL "
                      "SELECT 1 FROM partitions WHERE place >= ?3 AND place < ?3 || ?4 AND +table_id = ?1",
                      table->id, arena_strndup(context->arena, below, (size_t)(end - below)), place, "\xff");
}

/* Rows in the form of those of find_borrowed. */
#define FORMER_HOMES_OUTSIDE_THEIR_TABLES                                                                          \
    "SELECT DISTINCT t.id, NULL, h.place FROM former_homes h CROSS JOIN tables t ON t.id = table_id WHERE type = " \
    "'MANAGED_TABLE' AND instr(h.place, t.place) IS NOT 1 AND "

/* Those in `top`, which is the folder of the table or of one of its partitions. */
static void find_borrowed(Context *context, const Table *table, const char *top, KeptFolders *kept)
{
    g_autoptr(Query) rows = sql(
        context,
        "SELECT id, definition, place FROM tables WHERE place >= ?1 AND place < ?2 AND id != ?3 AND "
        "+type = 'MANAGED_TABLE' UNION ALL "
        "SELECT t.id, NULL, p.place FROM partitions p CROSS JOIN tables t ON t.id = table_id WHERE p.place >= ?1 AND "
        "p.place < ?2 AND +table_id != ?3 AND type = 'MANAGED_TABLE' AND instr(p.place, t.place) IS NOT 1 UNION "
        "ALL " FORMER_HOMES_OUTSIDE_THEIR_TABLES "h.place >= ?1 AND h.place < ?2 AND +table_id != ?3",
        top, text_concat(context->arena, top, "\xff"), table->id);
    while (sql_next(rows)) {
        const Table *other = sql_bytes(rows, 1).size ? table_of_row(rows) : NULL;
        const char *place = sql_text(rows, 2);
        if (other && table_home(context, other) ? text_equal(place, top) && is_older(table, other)
                                                : has_files_at(context, table, top, place))
            *list_add(context->arena, &kept->borrowed) = (BorrowedFolder){sql_int(rows, 0), place};
    }
}

/* In any home, a default place ends in the partition's name, which has a part for each key. NULL if it is too short. */
static const char *slash_before_name(const Table *table, const char *place)
{
    const char *slash = place + strlen(place) - 1;
    for (size_t level = 0; slash && level < table->partition_keys.count; level++)
        slash = memrchr(place, '/', (size_t)(slash - place));
    return slash;
}

/* Whether anything managed lies in the partition's home. `homes` remembers, so a million partitions ask once. */
static bool may_be_borrowed(Context *context, const Table *table, const char *place, GHashTable *homes)
{
    const char *slash = slash_before_name(table, place);
    if (!slash)
        return true;
    g_autofree char *home = g_strndup(place, (size_t)(slash - place) + 1);
    void *known;
    if (g_hash_table_lookup_extended(homes, home, NULL, &known))
        return known;
    bool any = sql_number(context,
                          "SELECT 1 FROM (SELECT id AS owner FROM tables WHERE place >= ?1 AND place < ?2 UNION ALL "
                          "SELECT table_id FROM partitions WHERE place >= ?1 AND place < ?2 UNION ALL "
                          "SELECT table_id FROM former_homes WHERE place >= ?1 AND place < ?2) CROSS JOIN tables ON "
                          "id = owner WHERE +owner != ?3 AND type = 'MANAGED_TABLE'",
                          home, text_concat(context->arena, home, "\xff"), table->id);
    g_hash_table_insert(homes, g_strdup(home), GINT_TO_POINTER(any));
    return any;
}

/* For a folder that lies in a managed one. If that is a former home, its table's partitions may lie here. */
static void keep(Context *context, const char *place, KeptFolders *kept)
{
    *list_add(context->arena, &kept->places) = place;
    for (const char *slash = strchr(place, '/'); slash[1]; slash = strchr(slash + 1, '/')) {
        g_autofree char *above = g_strndup(place, (size_t)(slash - place) + 1);
        g_autoptr(Query) rows = sql(context, FORMER_HOMES_OUTSIDE_THEIR_TABLES "h.place = ?", above);
        while (sql_next(rows))
            *list_add(context->arena, &kept->borrowed) = (BorrowedFolder){sql_int(rows, 0), place};
    }
}

bool kept_folders_find(Context *context, const Table *table, KeptFolders *kept)
{
    LastParent last = {0};
    if (table->place && (lies_in_managed_folder(context, table->place, &last) ||
                         sql_number(context, "SELECT 1 FROM databases WHERE place = ?", table->place)))
        keep(context, table->place, kept);
    if (!text_is_empty(table->place))
        find_borrowed(context, table, table->place, kept);
    g_autoptr(GHashTable) homes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(Query) rows = partitions_elsewhere(context, table);
    while (sql_next(rows)) {
        const char *place = sql_peek_text(rows, 1);
        if (!lies_outside(table, place))
            continue;
        if (lies_in_managed_folder(context, place, &last))
            keep(context, sql_text(rows, 1), kept);
        if (may_be_borrowed(context, table, place, homes))
            find_borrowed(context, table, place, kept);
    }
    return true;
}

/* A borrower may have been dropped since the plan was made. */
void kept_folders_add(Context *context, KeptFolders kept)
{
    EACH (place, kept.places)
        sql_run(context, "INSERT OR IGNORE INTO kept_folders VALUES (?)", *place);
    EACH (folder, kept.borrowed)
        sql_run(context, "INSERT OR IGNORE INTO borrowed_folders SELECT id, ? FROM tables WHERE id = ?", folder->place,
                folder->table_id);
}

void kept_folders_add_partitions(Context *context, const Table *table, Strings names)
{
    LastParent last = {0};
    KeptFolders kept = {0};
    EACH (name, names) {
        const char *place = partition_stored_place(context, table, *name);
        if (lies_outside(table, place) && lies_in_managed_folder(context, place, &last))
            keep(context, place, &kept);
        if (!text_is_empty(place))
            find_borrowed(context, table, place, &kept);
    }
    kept_folders_add(context, kept);
}

bool folder_is_borrowed(Context *context, const Table *table, const char *place)
{
    if (!place || !sql_number(context, "SELECT 1 FROM borrowed_folders WHERE table_id = ?", table->id))
        return false;
    const char *home = table_home(context, table);
    size_t from = home && place_holds(home, place) ? strlen(home) - 1 : 0;
    for (const char *slash = strchr(place + from, '/'); slash; slash = strchr(slash + 1, '/')) {
        g_autofree char *above = g_strndup(place, (size_t)(slash - place) + 1);
        if (sql_number(context, "SELECT 1 FROM borrowed_folders WHERE table_id = ? AND place = ?", table->id, above))
            return true;
    }
    return false;
}

bool partition_folder_is_borrowed(Context *context, const Table *table, const char *place)
{
    return lies_outside(table, place) && folder_is_borrowed(context, table, place);
}

static bool has_partition_at(Context *context, const Table *table, const char *place)
{
    const char *end = place + strlen(place) - 1, *slash = slash_before_name(table, place);
    const char *name = slash ? arena_strndup(context->arena, slash + 1, (size_t)(end - slash - 1)) : "";
    return text_equal(partition_stored_place(context, table, name), place) ||
           sql_number(context, "SELECT 1 FROM partitions WHERE place = ? AND +table_id = ?", place, table->id);
}

void kept_folders_release(Context *context, const Table *table)
{
    Strings inside = {0};
    if (table->place && table->partition_keys.count)
        inside = sql_strings(context, "SELECT place FROM kept_folders WHERE place > ? AND place < ?", table->place,
                             text_concat(context->arena, table->place, "\xff"));
    EACH (place, inside)
        if (has_partition_at(context, table, *place))
            sql_run(context, "DELETE FROM kept_folders WHERE place = ?", *place);
    sql_run(context, "INSERT OR IGNORE INTO kept_folders SELECT place FROM borrowed_folders WHERE table_id = ?",
            table->id);
}

void kept_folders_follow_move(Context *context, const char *from, const char *to)
{
    sql_run(context, "UPDATE OR REPLACE borrowed_folders SET place = ? WHERE place = ?", to, from);
    sql_run(context,
            "UPDATE OR REPLACE kept_folders SET place = ?3 || substr(place, length(?1) + 1) WHERE place > ?1 AND "
            "place < ?2",
            from, text_concat(context->arena, from, "\xff"), to);
}
