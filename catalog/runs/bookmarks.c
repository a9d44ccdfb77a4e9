/* Reads and writes the rows of bookmarks. */
#include "catalog/runs/bookmarks.h"

#include "catalog/internal.h"

#include <inttypes.h>

static bool read_bookmarks(Context *context, const char *job, Bookmarks *bookmarks)
{
    g_autoptr(Query) rows = sql(context,
                                "SELECT id, source, table_id, table_name, table_place, partition_keys FROM bookmarks "
                                "WHERE job = ? ORDER BY id",
                                job);
    while (sql_next(rows))
        *list_add(context->arena, bookmarks) = (Bookmark){sql_int(rows, 0),  sql_text(rows, 1), sql_int(rows, 2),
                                                          sql_text(rows, 3), sql_text(rows, 4), sql_text(rows, 5)};
    return true;
}

bool bookmarks_list(Context *context, const char *job, Bookmarks *bookmarks)
{
    *bookmarks = (Bookmarks){0};
    return READING(context, read_bookmarks(context, job, bookmarks));
}

static bool refuse_split(Context *context, const char *slot, const char *key)
{
    return refuse(context, ERROR_REFUSED,
                  "compaction has merged what was consumed before and after that run into '%s%s%s', which can only be "
                  "read whole",
                  slot, *slot ? "/" : "", key);
}

static bool read_files(Context *context, int64_t bookmark, const char *slot, StepRange steps, SlotFiles *files)
{
    g_autoptr(Query) rows = sql(context,
                                "SELECT key, etag, size, first_step, last_step FROM consumed WHERE bookmark_id = ?1 "
                                "AND partition = ?2 AND last_step > ?3 AND first_step <= ?4 "
                                "AND (end_step = 0 OR end_step > ?4) ORDER BY key",
                                bookmark, slot, steps.after, steps.through);
    while (sql_next(rows)) {
        if (sql_int(rows, 3) <= steps.after || sql_int(rows, 4) > steps.through)
            return refuse_split(context, slot, sql_peek_text(rows, 0));
        *list_add(context->arena, files) = (SlotFile){sql_text(rows, 0), sql_text(rows, 1), sql_int(rows, 2)};
    }
    return true;
}

bool bookmark_files(Context *context, int64_t bookmark, const char *slot, StepRange steps, SlotFiles *files)
{
    *files = (SlotFiles){0};
    return !bookmark || READING(context, read_files(context, bookmark, slot, steps, files));
}

static bool find_step(Context *context, const char *kind, const char *job, int64_t run, int64_t *step)
{
    *step = sql_number(context, "SELECT max(step) FROM bookmark_steps WHERE job = ? AND run = ? AND by_run", job, run);
    if (*step)
        return true;
    *step = sql_number(context, "SELECT max(step) FROM bookmark_steps WHERE job = ? AND run < ?", job, run);
    return sql_number(context, "SELECT 1 FROM runs WHERE id = ? AND kind = ? AND name = ?", run, kind, job) ||
           refuse(context, ERROR_NOT_FOUND, "job '%s' has no run %" PRId64, job, run);
}

bool bookmark_step_of_run(Context *context, const char *kind, const char *job, int64_t run, int64_t *step)
{
    return READING(context, find_step(context, kind, job, run, step));
}

static void raise_version(Context *context, const char *job)
{
    sql_run(context, "INSERT INTO bookmark_versions VALUES (?, 1) ON CONFLICT DO UPDATE SET version = version + 1",
            job);
}

static int64_t store_bookmark(Context *context, const char *job, const Bookmark *bookmark)
{
    sql_run(context,
            "INSERT INTO bookmarks VALUES (nullif(?1, 0), ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO UPDATE "
            "SET source = ?3, table_id = ?4, table_name = ?5, table_place = ?6",
            bookmark->id, job, bookmark->source, bookmark->table_id, bookmark->table_name, bookmark->table_place,
            bookmark->partition_keys);
    return bookmark->id ? bookmark->id : sql_last_id(context);
}

static void consume(Context *context, int64_t bookmark, const char *slot, SlotFiles files, int64_t first, int64_t last)
{
    EACH (file, files)
        sql_run(context, "INSERT OR REPLACE INTO consumed VALUES (?, ?, ?, 0, ?, ?, ?, ?)", bookmark, slot, file->key,
                file->etag ? file->etag : "", file->size, first, last);
}

static bool advance(Context *context, const BookmarkStep *step)
{
    int64_t number = 1 + sql_number(context, "SELECT max(step) FROM bookmark_steps WHERE job = ?", step->job);
    int64_t run = step->run ? step->run : sql_number(context, "SELECT max(id) FROM runs");
    sql_run(context, "INSERT INTO bookmark_steps VALUES (?, ?, ?, ?)", step->job, number, run, step->run != 0);
    raise_version(context, step->job);
    EACH (source, step->sources) {
        int64_t id = store_bookmark(context, step->job, &source->bookmark);
        EACH (slot, source->slots) {
            EACH (file, slot->ended)
                sql_run(context,
                        "UPDATE consumed SET end_step = ? WHERE bookmark_id = ? AND partition = ? AND key = ? "
                        "AND end_step = 0",
                        number, id, slot->slot, file->key);
            consume(context, id, slot->slot, slot->consumed, number, number);
        }
    }
    return true;
}

bool bookmarks_advance(Context *context, const BookmarkStep *step)
{
    return !step->sources.count || WRITING(context, advance(context, step));
}

bool successions_of_copies(Context *context, SlotFiles files, const Strings *keys, SlotFiles listed,
                           Successions *successions)
{
    for (size_t i = 0; i < files.count; i++) {
        SlotFile *file = &files.items[i],
                 *copy = (SlotFile *)slot_files_find(listed, keys ? keys->items[i] : file->key);
        if (!copy || copy->size != file->size)
            return refuse(context, ERROR_CONFLICT, "another writer has changed the copy of '%s'", file->key);
        if (!text_equal(file->key, copy->key) || !slot_file_matches(file, copy))
            *list_add(context->arena, successions) =
                (Succession){.parts = {.items = file, .count = 1}, .results = {.items = copy, .count = 1}};
    }
    return true;
}

typedef LIST(int64_t) Ids;

static Ids bookmarks_on(Context *context, const Table *table)
{
    Ids ids = {0};
    g_autoptr(Query) rows = sql(context, "SELECT id FROM bookmarks WHERE table_id = ? ORDER BY id", table->id);
    while (sql_next(rows))
        *list_add(context->arena, &ids) = sql_int(rows, 0);
    return ids;
}

static bool inherit(Context *context, int64_t bookmark, const char *slot, const Succession *succession)
{
    size_t found = 0;
    int64_t first = INT64_MAX, last = 0;
    EACH (part, succession->parts) {
        g_autoptr(Query) row = sql(context,
                                   "DELETE FROM consumed WHERE bookmark_id = ? AND partition = ? AND key = ? AND "
                                   "end_step = 0 AND size = ? AND (etag = ? OR ?) RETURNING first_step, last_step",
                                   bookmark, slot, part->key, part->size, part->etag, is_own_file(part->key));
        for (; sql_next(row); found++) {
            first = MIN(first, sql_int(row, 0));
            last = MAX(last, sql_int(row, 1));
        }
    }
    if (found == succession->parts.count)
        consume(context, bookmark, slot, succession->results, first, last);
    return found == 0 || found == succession->parts.count ||
           refuse(context, ERROR_CONFLICT, "a bookmark changed while its files were being merged");
}

bool bookmarks_inherit(Context *context, const Table *table, const char *slot, Successions successions)
{
    Ids ids = successions.count ? bookmarks_on(context, table) : (Ids){0};
    EACH (id, ids)
        EACH (succession, successions)
            if (!inherit(context, *id, slot, succession))
                return false;
    return true;
}

static bool find_consumers(Context *context, const Table *table, const Slot *slot, Strings consumers)
{
    Ids ids = bookmarks_on(context, table);
    EACH (id, ids) {
        SlotFiles consumed;
        if (!bookmark_files(context, *id, slot->name, ALL_STEPS, &consumed))
            return false;
        for (size_t i = 0; i < slot->files.count; i++) {
            const SlotFile *file = &slot->files.items[i], *known = slot_files_find(consumed, file->key);
            if (known && consumers.items[i])
                consumers.items[i] = slot_file_matches(known, file)
                                         ? arena_printf(context->arena, "%s %" PRId64, consumers.items[i], *id)
                                         : NULL;
        }
    }
    return true;
}

bool bookmarks_consumers(Context *context, const Table *table, const Slot *slot, Strings *consumers)
{
    *consumers = (Strings){0};
    for (size_t i = 0; i < slot->files.count; i++)
        *list_add(context->arena, consumers) = "";
    return READING(context, find_consumers(context, table, slot, *consumers));
}

static bool read_history(Context *context, const char *job, BookmarkHistory *history)
{
    *history = (BookmarkHistory){
        .version = sql_number(context, "SELECT version FROM bookmark_versions WHERE job = ?", job),
        .runs = sql_number(context, "SELECT count(DISTINCT run) FROM bookmark_steps WHERE job = ? AND by_run", job)};
    g_autoptr(Query) rows = sql(
        context, "SELECT DISTINCT run FROM bookmark_steps WHERE job = ? AND by_run ORDER BY step DESC LIMIT 2", job);
    for (int i = 0; sql_next(rows); i++)
        *(i ? &history->previous_run : &history->run) = sql_int(rows, 0);
    return true;
}

bool bookmarks_history(Context *context, const char *job, BookmarkHistory *history)
{
    return READING(context, read_history(context, job, history));
}

static bool measure(Context *context, int64_t bookmark, int64_t *files, int64_t *bytes)
{
    g_autoptr(Query) row =
        sql(context, "SELECT count(*), sum(size) FROM consumed WHERE bookmark_id = ? AND end_step = 0", bookmark);
    if (sql_next(row)) {
        *files = sql_int(row, 0);
        *bytes = sql_int(row, 1);
    }
    return true;
}

bool bookmark_measure(Context *context, int64_t bookmark, int64_t *files, int64_t *bytes)
{
    return READING(context, measure(context, bookmark, files, bytes));
}

static bool forget(Context *context, const char *job, const char *source)
{
    int64_t forgotten = sql_run(
        context, "DELETE FROM bookmarks WHERE job = ?1 AND (?2 IS NULL OR source = ?2 COLLATE NOCASE)", job, source);
    if (!source)
        sql_run(context, "DELETE FROM bookmark_steps WHERE job = ?", job);
    if (forgotten)
        raise_version(context, job);
    return forgotten || !source ||
           refuse(context, ERROR_NOT_FOUND, "job '%s' has no bookmark for a source '%s'", job, source);
}

bool bookmarks_forget(Context *context, const char *job, const char *source)
{
    return WRITING(context, forget(context, job, source));
}

static bool rewind_one(Context *context, int64_t bookmark, int64_t step)
{
    g_autoptr(Query) split = sql(context,
                                 "SELECT partition, key FROM consumed WHERE bookmark_id = ?1 AND first_step <= ?2 "
                                 "AND last_step > ?2",
                                 bookmark, step);
    if (sql_next(split))
        return refuse_split(context, sql_text(split, 0), sql_text(split, 1));
    sql_run(context, "DELETE FROM consumed WHERE bookmark_id = ? AND first_step > ?", bookmark, step);
    sql_run(context, "UPDATE OR REPLACE consumed SET end_step = 0 WHERE bookmark_id = ? AND end_step > ?", bookmark,
            step);
    return true;
}

static bool rewind_all(Context *context, const char *job, int64_t step)
{
    Bookmarks bookmarks;
    if (!bookmarks_list(context, job, &bookmarks))
        return false;
    EACH (bookmark, bookmarks)
        if (!rewind_one(context, bookmark->id, step))
            return false;
    sql_run(context, "DELETE FROM bookmark_steps WHERE job = ? AND step > ?", job, step);
    raise_version(context, job);
    return true;
}

bool bookmarks_rewind(Context *context, const char *job, int64_t step)
{
    return WRITING(context, rewind_all(context, job, step));
}
