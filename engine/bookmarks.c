/* Shows and changes a job's bookmarks between its runs. */
#include "engine/bookmarks.h"

#include "catalog/commit/kept_output.h"
#include "engine/sources.h"

static bool show(Context *context, const char *job, JobBookmark *shown)
{
    BookmarkHistory history;
    Bookmarks bookmarks;
    if (!bookmarks_history(context, job, &history) || !bookmarks_list(context, job, &bookmarks))
        return false;
    *shown = (JobBookmark){
        .version = history.version, .runs = history.runs, .run = history.run, .previous_run = history.previous_run};
    EACH (bookmark, bookmarks) {
        SourceBookmark *source = list_add(context->arena, &shown->sources);
        *source = (SourceBookmark){.source = bookmark->source, .table = bookmark->table_name};
        if (!bookmark_measure(context, bookmark->id, &source->objects, &source->bytes))
            return false;
    }
    return true;
}

bool bookmark_show(Context *context, const char *job, JobBookmark *bookmark)
{
    return READING(context, show(context, job, bookmark));
}

bool bookmark_reset(Context *context, const char *job, const char *source)
{
    g_auto(Hold) hold = {.bookmark = job};
    return hold_begin(context, &hold) && bookmarks_forget(context, job, source) && kept_output_clear(context, job);
}

bool bookmark_rewind(Context *context, const char *job, int64_t run)
{
    g_auto(Hold) hold = {.bookmark = job};
    int64_t step;
    return hold_begin(context, &hold) && bookmark_step_of_run(context, JOB_KIND, job, run, &step) &&
           bookmarks_rewind(context, job, step) && kept_output_clear(context, job);
}

bool bookmark_catch_up(Context *caller, const Job *job, const char *source, Parameters arguments)
{
    Context *context = &(Context){.catalog = caller->catalog,
                                  .arena = caller->arena,
                                  .error = caller->error,
                                  .author = caller->author,
                                  .source = caller->source};
    SourceRequest request = {.job = job, .arguments = arguments, .take = TAKE_NOTHING};
    EACH (candidate, job->sources)
        if (job_source_has_bookmark(job, candidate) && (!source || text_equal_nocase(candidate->name, source))) {
            JobSource *chosen = list_add(context->arena, &request.sources);
            *chosen = *candidate;
            chosen->bookmark = (MaybeBool)SOME(true);
        }
    if (!request.sources.count)
        return fail(context->error, ERROR_NOT_FOUND, "job '%s' has no source%s%s with a bookmark", job->name,
                    source ? " " : "", source ? source : "");
    g_auto(Hold) hold = {.bookmark = job->name};
    Selection selection;
    return sources_hold(context, request.sources, &hold) && sources_select(context, &request, &selection) &&
           bookmarks_advance(context, &selection.step) && kept_output_clear(context, job->name);
}
