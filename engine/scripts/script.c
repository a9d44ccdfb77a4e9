/* Keeps a running script's sources and sinks, and commits them together. */
#include "engine/scripts/script.h"

#include "catalog/commit/kept_output.h"
#include "catalog/runs/scheduler.h"
#include "engine/compute/source.h"
#include "engine/delivery.h"
#include "engine/scripts/paths.h"
#include "engine/scripts/sinks.h"
#include "engine/sources.h"

#include <gnutls/crypto.h>

enum { TOKEN_BYTES = 24 };

struct Script {
    Catalog *catalog;
    ActiveRun *active;
    const ScriptOptions *options;
    Arena arena;
    const char *token;
    Hold bookmarks;
    RunReport report;
    int64_t sinks_opened;
    Error failure; /* of a commit */

    /* Since the last commit. */
    Hold tables;
    Strings source_names;
    BookmarkStep step;
    Destinations destinations;
    const char *noted_error;
};

/* clang-format off */
const Shape script_source_shape = STRUCT_SHAPE(ScriptSource,
    MEMBER(ScriptSource, name, "Name", &string_shape, .most = 1024),
    MEMBER(ScriptSource, table, "Table", &string_shape),
    MEMBER(ScriptSource, where, "Where", &string_shape),
    MEMBER(ScriptSource, lists_partitions, "ListsPartitions", &bool_shape),
    MEMBER(ScriptSource, partitions, "Partitions", &strings_shape),
    MEMBER(ScriptSource, paths, "Paths", &strings_shape),
    MEMBER(ScriptSource, recurses, "Recurses", &bool_shape),
    MEMBER(ScriptSource, exclusions, "Exclusions", &strings_shape));

const Shape script_sink_shape = STRUCT_SHAPE(ScriptSink,
    MEMBER(ScriptSink, table, "Table", &string_shape),
    MEMBER(ScriptSink, location, "Location", &string_shape),
    MEMBER(ScriptSink, columns, "Columns", &columns_shape),
    MEMBER(ScriptSink, partition_keys, "PartitionKeys", &columns_shape),
    MEMBER(ScriptSink, keeps_schema, "KeepsSchema", &bool_shape));
/* clang-format on */

static Context context_of(Script *script, Error *error)
{
    return (Context){.catalog = script->catalog,
                     .arena = &script->arena,
                     .error = error,
                     .author = script->options->job,
                     .source = JOB_KIND};
}

static Hold patience_of(const Script *script)
{
    return (Hold){.may_wait = worker_may_wait, .data = script->active};
}

static bool advances(const Script *script)
{
    return script->options->run.bookmark == BOOKMARK_ENABLE;
}

static bool may_go_on(const Script *script, Error *error)
{
    return script->failure.code ? fail(error, script->failure.code, "%s", script->failure.message)
                                : run_may_go_on(script->active, error);
}

/* Discards whatever is staged and not committed, and lets the tables go. */
static void start_afresh(Script *script)
{
    Context context = context_of(script, &(Error){0});
    hold_end(&script->tables);
    EACH (destination, script->destinations)
        staging_close(&context, &destination->staging);
    script->tables = patience_of(script);
    script->source_names = (Strings){0};
    script->step = (BookmarkStep){.job = script->options->job, .run = script->options->run.id, .run_goes_on = true};
    script->destinations = (Destinations){0};
    script->noted_error = NULL;
}

bool script_begin(Context *context, ActiveRun *active, const ScriptOptions *options, Script **result)
{
    Script *script = *result = arena_new(context->arena, Script);
    guchar random[TOKEN_BYTES];
    *script = (Script){.catalog = context->catalog, .active = active, .options = options};
    start_afresh(script);
    script->bookmarks = patience_of(script);
    script->bookmarks.bookmark = advances(script) ? options->job : NULL;
    if (gnutls_rnd(GNUTLS_RND_KEY, random, sizeof random) != 0)
        return fail(context->error, ERROR_INTERNAL, "the system gives no random numbers");
    g_autofree char *token = g_base64_encode(random, sizeof random);
    script->token = arena_strdup(context->arena, token);
    return hold_begin(context, &script->bookmarks);
}

void script_end(Script *script, Context *context, RunReport *report)
{
    start_afresh(script);
    hold_end(&script->bookmarks);
    script->report.empty = script->report.sources.count && !script->report.bytes_in && !script->report.committed;
    *report = *(RunReport *)shape_copy(context->arena, &run_report_shape, &script->report);
    arena_release(&script->arena);
}

const char *script_token(const Script *script)
{
    return script->token;
}

static bool begin_tables(Script *script, Context *context)
{
    return script->tables.state != HOLD_NONE || hold_begin(context, &script->tables);
}

/* What an earlier commit left unpublished goes first, since nothing is published to a table that is held. */
static bool hold_source(Script *script, Context *context, const char *table)
{
    TableName name;
    if (!table_name_parse(context->arena, table, &name, context->error))
        return false;
    const char *key = hold_key(context->arena, name.database, name.name);
    return strings_contain(script->tables.reads, key) ||
           (commit_catch_up(context, name.database, name.name, patience_of(script)) && begin_tables(script, context) &&
            hold_read_too(context, &script->tables, key));
}

static bool check_source(const Script *script, const ScriptSource *source, Error *error)
{
    if (!source->table == !source->paths.count)
        return fail(error, ERROR_INVALID_ARGUMENT, "a source needs either a table or paths");
    if (!source->table && (source->where || source->lists_partitions || source->partitions.items))
        return fail(error, ERROR_INVALID_ARGUMENT, "a source of paths has no partitions to choose from");
    if (source->table && source->exclusions.count)
        return fail(error, ERROR_INVALID_ARGUMENT, "a table's files cannot be excluded");
    EACH (name, script->source_names)
        if (text_equal_nocase(*name, source->name))
            return fail(error, ERROR_REFUSED,
                        "transformation_ctx '%s' is used twice before job.commit(): it is a bookmark's key, so give "
                        "each source its own",
                        source->name);
    return true;
}

static void note_selection(Script *script, const JobSource *source, const Selection *selection)
{
    Arena *arena = &script->arena;
    *list_add(arena, &script->report.sources) = *selection->reports.items;
    script->report.bytes_in += selection->reports.items->bytes;
    if (!advances(script) || !source->bookmark.value)
        return;
    *list_add(arena, &script->source_names) = source->name;
    EACH (advance, selection->step.sources)
        *list_add(arena, &script->step.sources) = *advance;
}

static bool describe_format(Context *context, ScriptInput *input)
{
    Session session = {.arena = context->arena, .error = context->error, .remote = &(Remote){0}};
    Source source;
    if (!source_init(&source, &session, &input->plan, NULL))
        return false;
    input->format = source.format;
    input->null_text = source.null_text.data;
    for (size_t i = 0; i < source.width; i++)
        *list_add(context->arena, &input->json_keys) = source_json_key(&source, context->arena, i);
    return true;
}

bool script_read(Script *script, const ScriptSource *given, const GRegex *excluded, ScriptInput *input, Error *error)
{
    Context context = context_of(script, error);
    Arena *arena = &script->arena;
    const ScriptSource *wanted = shape_copy(arena, &script_source_shape, given);
    if (!may_go_on(script, error) || !check_source(script, wanted, error))
        return false;
    const char *read = wanted->table ? wanted->table : *wanted->paths.items;
    JobSource source = {.name = text_is_empty(wanted->name) ? read : wanted->name,
                        .table = read,
                        .where = wanted->where,
                        .bookmark = SOME(!text_is_empty(wanted->name) && !wanted->lists_partitions),
                        .on_rewrite = script->options->on_rewrite};
    Job job = {.name = script->options->job, .engine = SOME(ENGINE_SPARK), .sources = {.items = &source, .count = 1}};
    Slots folders;
    SourceRequest request = {.job = &job,
                             .sources = job.sources,
                             .active = script->active,
                             .is_one_of_several = true,
                             .lists_no_files = wanted->lists_partitions,
                             .partitions = wanted->partitions,
                             .folders = wanted->table ? NULL : &folders};
    Selection selection;
    if (!sources_choose_take(&context, &script->options->run, &request) ||
        !(wanted->table ? hold_source(script, &context, wanted->table)
                        : paths_list(&context, script->active, wanted, excluded, &folders)) ||
        !sources_select(&context, &request, &selection))
        return false;
    *input = (ScriptInput){.plan = *selection.plans.items};
    if (wanted->table && !describe_format(&context, input))
        return false;
    if (wanted->lists_partitions)
        EACH (slot, selection.listings.items->slots)
            *list_add(arena, &input->partitions) = (NamedPartition){slot->name, slot->values};
    else
        note_selection(script, &source, &selection);
    input->advances = advances(script) && source.bookmark.value && input->plan.files.count;
    return true;
}

bool script_open_sink(Script *script, const ScriptSink *sink, SinkFolder *folder, Error *error)
{
    Context context = context_of(script, error);
    return may_go_on(script, error) &&
           sink_open(&context, script->options->job, &script->destinations, ++script->sinks_opened,
                     shape_copy(&script->arena, &script_sink_shape, sink), folder);
}

bool script_finish_sink(Script *script, int64_t id, int64_t rows, Error *error)
{
    Context context = context_of(script, error);
    return may_go_on(script, error) && sink_finish(&context, script->destinations, id, rows);
}

void script_note_error(Script *script, const char *text)
{
    if (!script->noted_error)
        script->noted_error = arena_strdup(&script->arena, text);
}

/* The bookmarks would pass over the rows that are missing. */
static bool check_finished(Script *script, const char *unfinished, Error *error)
{
    EACH (destination, script->destinations)
        if (!unfinished && !destination->sinks.items[destination->sinks.count - 1].is_finished)
            unfinished = text_concat(&script->arena, "the last write to ", destination->name, " did not finish");
    if (unfinished && script->step.sources.count)
        return fail(error, ERROR_REFUSED, "nothing was published and the bookmarks stay, because %s", unfinished);
    if (unfinished)
        run_log(script->active, "no bookmark moves, so the commit goes on though %s", unfinished);
    return true;
}

typedef struct {
    LIST(TableCommit) tables;
    LIST(FolderCommit) folders;
} Commits;

static bool commit_all(Context *context, const Commits *commits, const BookmarkStep *step)
{
    EACH (folder, commits->folders)
        if (!commit_folder(context, folder))
            return false;
    return commit_tables(context, commits->tables.items, commits->tables.count, step);
}

static bool try_commit(Script *script, Context *context, Commits *commits)
{
    *commits = (Commits){0};
    EACH (destination, script->destinations) {
        if (!destination_has_files(destination))
            continue;
        if (script->step.sources.count &&
            !kept_output_require_cleared(context, script->step.job, script->step.run, destination->staging.place))
            return false;
        if (!destination->is_table)
            *list_add(context->arena, &commits->folders) = destination_folder_commit(context->arena, destination);
        else if (!destination_table_commit(context, script->options->job, destination,
                                           list_add(context->arena, &commits->tables)))
            return false;
    }
    return run_may_go_on(script->active, context->error) &&
           ATOMICALLY(context, commit_all(context, commits, &script->step));
}

static void report_commit(Script *script, const Commits *commits)
{
    Arena *arena = &script->arena;
    RunReport *report = &script->report;
    report->committed = true;
    EACH (destination, script->destinations) {
        const char *listed = text_concat(arena, ", ", report->target ? report->target : "", ", ");
        if (destination_has_files(destination) && !strstr(listed, text_concat(arena, ", ", destination->name, ", ")))
            report->target =
                report->target ? text_concat(arena, report->target, ", ", destination->name) : destination->name;
        EACH (sink, destination->sinks) {
            report->rows_out += sink->rows;
            report->files_out += (int64_t)sink->files.count;
            report->bytes_out += slot_files_bytes(sink->files);
        }
    }
    EACH (commit, commits->tables)
        EACH (change, commit->changes)
            if (*change->slot.name)
                *list_add(arena, &report->partitions) = change->slot.name;
    strings_sort_unique(&report->partitions);
}

static bool publish(const Script *script, Context *context, const Commits *commits)
{
    EACH (commit, commits->tables)
        if (!commit_publish(context, commit->table->database, commit->table->name))
            return false;
    EACH (folder, commits->folders)
        if (!commit_publish_folder(context, folder->place, patience_of(script)))
            return false;
    return true;
}

static bool has_output(const Script *script)
{
    EACH (destination, script->destinations)
        if (destination_has_files(destination))
            return true;
    return false;
}

static bool commit_and_publish(Script *script, Context *context)
{
    Strings tables = {0};
    Commits commits;
    if (!has_output(script) && !script->step.sources.count)
        return true;
    EACH (destination, script->destinations)
        if (destination->is_table && destination_has_files(destination))
            *list_add(context->arena, &tables) = destination->name;
    if (!begin_tables(script, context) || !hold_write_these(context, &script->tables, tables))
        return false;
    /* The files stay staged, so only the commit need start over. */
    for (int redos = 0; !try_commit(script, context, &commits); redos++) {
        if (context->error->code != ERROR_CONFLICT || redos == MOST_REDOS)
            return false;
        error_clear(context->error);
    }
    report_commit(script, &commits);
    return publish(script, context, &commits);
}

bool script_commit(Script *script, const char *unfinished, Error *error)
{
    Context context = context_of(script, error);
    bool ok =
        may_go_on(script, error) && check_finished(script, unfinished, error) && commit_and_publish(script, &context);
    if (!ok)
        script->failure = *error;
    start_afresh(script);
    run_set_progress(script->active, NULL);
    return ok;
}

bool script_commit_rest(Script *script, Error *error)
{
    const char *unfinished = script->noted_error ? text_concat(&script->arena, "the script went on after an error (",
                                                               script->noted_error, ") and did not call job.commit()")
                                                 : NULL;
    if (script->destinations.count || script->failure.code)
        return script_commit(script, unfinished, error);
    if (script->step.sources.count)
        run_log(script->active, "the script neither committed nor wrote to a sink, so its bookmarks stay");
    return true;
}
