/* Keeps jobs from appending again what a reconciliation has kept. */
#include "catalog/commit/kept_output.h"

#include "catalog/internal.h"

#include <inttypes.h>

void kept_output_record(Context *context, const char *place)
{
    sql_run(context, "DELETE FROM kept_rows WHERE place = ?", place);
    sql_run(context, "INSERT INTO kept_rows VALUES (?)", place);
}

bool kept_output_clear(Context *context, const char *job)
{
    return WRITING(
        context, sql_run(context, "INSERT OR IGNORE INTO kept_rows_cleared SELECT place, ? FROM kept_rows", job) >= 0);
}

static bool require_cleared(Context *context, const char *job, int64_t run, const char *place)
{
    if (!sql_number(context,
                    "SELECT 1 FROM kept_rows WHERE place = ?1 AND NOT EXISTS (SELECT 1 FROM kept_rows_cleared WHERE "
                    "place = ?1 AND job = ?2)",
                    place, job))
        return true;
    const char *table = marked_table_name(context, place);
    return refuse(context, ERROR_REFUSED,
                  "`skep reconcile --keep` left rows in %s that this job may have written, and would write again. If "
                  "they are all of its input so far, run `skep bookmark %s --catch-up`. If none of them is its own, "
                  "run `skep bookmark %s --rewind %" PRId64
                  "`, which leaves the bookmark where it is. Otherwise delete "
                  "the job's rows there, and run `skep bookmark %s --reset`",
                  table ? table : place, job, job, run, job);
}

bool kept_output_require_cleared(Context *context, const char *job, int64_t run, const char *place)
{
    return !place || READING(context, require_cleared(context, job, run, plain_place(context->arena, place)));
}
