/* Finds the tables that need to be reconciled. */
#include "base/tasks.h"
#include "catalog/commit/marks.h"
#include "catalog/commit/reconcile.h"
#include "catalog/internal.h"

typedef struct {
    int64_t id;
    const char *name, *place;
} Subject;

typedef struct {
    Context *context;
    LIST(Subject) tables;
    GMutex lock; /* of the context's arena */
    MarkSurvey *survey;
} Search;

static bool find_tables(Search *search)
{
    g_autoptr(Query) rows =
        sql(search->context, "SELECT id, database || '.' || name, place FROM tables WHERE place != ''");
    while (sql_next(rows))
        *list_add(search->context->arena, &search->tables) =
            (Subject){sql_int(rows, 0), sql_text(rows, 1), sql_text(rows, 2)};
    return true;
}

static bool look_at_table(void *data, size_t index, Error *error)
{
    Search *search = data;
    const Subject *table = &search->tables.items[index];
    Arena arena = {0}, *lasting = search->context->arena;
    Context *context = &(Context){.catalog = search->context->catalog, .arena = &arena, .error = error};
    bool is_behind, is_read = mark_is_ahead(context, table->id, table->place, &is_behind);
    arena_release(&arena);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&search->lock);
    if (!is_read)
        *list_add(lasting, &search->survey->unknown) = text_concat(lasting, table->name, ": ", error->message);
    else if (is_behind)
        *list_add(lasting, &search->survey->behind) = table->name;
    error_clear(error);
    return true;
}

bool marks_survey(Context *context, MarkSurvey *survey)
{
    Search search = {.context = context, .survey = survey};
    *survey = (MarkSurvey){0};
    if (!READING(context, find_tables(&search)) ||
        !tasks_run(look_at_table, &search, search.tables.count, context->error))
        return false;
    strings_sort_unique(&survey->behind);
    strings_sort_unique(&survey->unknown);
    return true;
}
