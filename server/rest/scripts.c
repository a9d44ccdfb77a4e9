/* The routes by which a running script's `awsglue` plans its sources, stages its sinks and commits. */
#include "catalog/runs/scheduler.h"
#include "crawler/glob.h"
#include "engine/scripts/script.h"
#include "server/glue/stored.h"

#include <gnutls/gnutls.h>

typedef struct {
    const char *token, *error, *unfinished;
    int64_t run, sink, rows;
    ScriptSource *source;
    ScriptSink *opened;
} Request;

typedef struct {
    InputFiles files;
    Columns columns, partition_keys;
    const char *format, *delimiter, *quote, *null_text;
    int64_t header_lines;
    bool hive_nulls, multi_line, advances;
    Strings json_keys;
    LIST(NamedPartition) partitions;
} Planned;

/* clang-format off */
static const Shape planned_shape = STRUCT_SHAPE(Planned,
    MEMBER(Planned, files, "Files", LIST_OF(STRUCT_OF(InputFile,
           MEMBER(InputFile, path, "Path", &string_shape),
           MEMBER(InputFile, values, "Values", &strings_shape, .flags = FIELD_FILLED))), .flags = FIELD_FILLED),
    MEMBER(Planned, advances, "Advances", &bool_shape),
    MEMBER(Planned, columns, "Columns", &columns_shape, .flags = FIELD_FILLED),
    MEMBER(Planned, partition_keys, "PartitionKeys", &columns_shape, .flags = FIELD_FILLED),
    MEMBER(Planned, format, "Format", &string_shape),
    MEMBER(Planned, delimiter, "Delimiter", &string_shape),
    MEMBER(Planned, quote, "Quote", &string_shape),
    MEMBER(Planned, header_lines, "HeaderLines", &i32_shape),
    MEMBER(Planned, hive_nulls, "HiveNulls", &bool_shape),
    MEMBER(Planned, multi_line, "MultiLine", &bool_shape),
    MEMBER(Planned, null_text, "NullText", &string_shape),
    MEMBER(Planned, json_keys, "JsonKeys", &strings_shape),
    MEMBER(Planned, partitions, "Partitions", LIST_OF(STRUCT_OF(NamedPartition,
           MEMBER(NamedPartition, name, "Name", &string_shape),
           MEMBER(NamedPartition, values, "Values", &strings_shape))), .flags = FIELD_FILLED));

static const Shape folder_shape = STRUCT_SHAPE(SinkFolder,
    MEMBER(SinkFolder, id, "SinkId", &i64_shape),
    MEMBER(SinkFolder, folder, "Folder", &string_shape),
    MEMBER(SinkFolder, columns, "Columns", &columns_shape));
/* clang-format on */

static bool is_token(const char *given, const char *token)
{
    return strlen(given) == strlen(token) && gnutls_memcmp(given, token, strlen(token)) == 0;
}

/* The script's memory may go as soon as the run is left, so `act` copies what it replies. */
static bool in_run(ApiCall *call, bool (*act)(ApiCall *call, Script *script))
{
    const Request *request = call->request;
    ActiveRun *active;
    void *script;
    if (!run_enter(call->context, request->run, &active, &script))
        return false;
    bool ok = is_token(request->token, script_token(script));
    if (ok) {
        ok = act(call, script);
    } else {
        call->status = HTTP_FORBIDDEN;
        call->error_type = "AccessDeniedException";
        error_set(call->context->error, ERROR_REFUSED, "only the run's own script may call this");
    }
    run_leave(active);
    return ok;
}

static void describe_table(Arena *arena, const ScriptInput *input, Planned *planned)
{
    const Table *table = input->plan.table;
    Format format = input->format;
    planned->columns = table_spelled_columns(arena, table);
    planned->partition_keys = table->partition_keys;
    planned->format = format_name(format.kind);
    planned->delimiter = arena_strndup(arena, &format.delimiter, 1);
    planned->quote = arena_strndup(arena, &format.quote, 1);
    planned->header_lines = format.header_lines;
    planned->hive_nulls = format.hive_nulls;
    planned->multi_line = format.multi_line;
    planned->null_text = input->null_text;
    planned->json_keys = input->json_keys;
}

static bool read_source(ApiCall *call, Script *script)
{
    const ScriptSource *source = ((Request *)call->request)->source;
    Context *context = call->context;
    g_autoptr(GRegex) excluded = NULL;
    ScriptInput input;
    if (!globs_compile(source->exclusions, &excluded, context->error) ||
        !script_read(script, source, excluded, &input, context->error))
        return false;
    Planned planned = {.files = input.plan.files,
                       .advances = input.advances,
                       .partitions = {.items = input.partitions.items, .count = input.partitions.count}};
    if (input.plan.table)
        describe_table(context->arena, &input, &planned);
    *(Planned *)call->reply = *(Planned *)shape_copy(context->arena, &planned_shape, &planned);
    return true;
}

static bool open_sink(ApiCall *call, Script *script)
{
    SinkFolder folder;
    if (!script_open_sink(script, ((Request *)call->request)->opened, &folder, call->context->error))
        return false;
    *(SinkFolder *)call->reply = *(SinkFolder *)shape_copy(call->context->arena, &folder_shape, &folder);
    return true;
}

static bool finish_sink(ApiCall *call, Script *script)
{
    const Request *request = call->request;
    return script_finish_sink(script, request->sink, request->rows, call->context->error);
}

static bool note_error(ApiCall *call, Script *script)
{
    script_note_error(script, ((Request *)call->request)->error);
    return true;
}

static bool commit(ApiCall *call, Script *script)
{
    return script_commit(script, ((Request *)call->request)->unfinished, call->context->error);
}

static bool open_source_call(ApiCall *call)
{
    return in_run(call, read_source);
}

static bool open_sink_call(ApiCall *call)
{
    return in_run(call, open_sink);
}

static bool finish_sink_call(ApiCall *call)
{
    return in_run(call, finish_sink);
}

static bool note_error_call(ApiCall *call)
{
    return in_run(call, note_error);
}

static bool commit_call(ApiCall *call)
{
    return in_run(call, commit);
}

#define OF_A_RUN MEMBER(Request, run, "RunId", &quoted_i64_shape), REQUIRED_TEXT(Request, token, "Token")
#define FLAGS (OPERATION_WRITES | OPERATION_WAITS | OPERATION_REST_ONLY)

/* clang-format off */
const Operation api_script_operations[] = {
    {"OpenScriptSource", open_source_call,
     STRUCT_OF(Request, OF_A_RUN, MEMBER(Request, source, "Source", &script_source_shape, .flags = FIELD_REQUIRED)),
     &planned_shape, .flags = FLAGS,
     .route = "POST /v1/runs/{run}/sources", .summary = "For a run's script: choose the files of a source"},
    {"OpenScriptSink", open_sink_call,
     STRUCT_OF(Request, OF_A_RUN, MEMBER(Request, opened, "Sink", &script_sink_shape, .flags = FIELD_REQUIRED)),
     &folder_shape, .flags = FLAGS | OPERATION_CREATES,
     .route = "POST /v1/runs/{run}/sinks", .summary = "For a run's script: get a staging folder to write to"},
    {"FinishScriptSink", finish_sink_call,
     STRUCT_OF(Request, OF_A_RUN, MEMBER(Request, sink, "SinkId", &i64_shape), MEMBER(Request, rows, "Rows", &i64_shape)),
     .flags = FLAGS,
     .route = "POST /v1/runs/{run}/sinks/{sink}/finish", .summary = "For a run's script: say that a folder is written"},
    {"NoteScriptError", note_error_call, STRUCT_OF(Request, OF_A_RUN, REQUIRED_TEXT(Request, error, "Error")), .flags = FLAGS,
     .route = "POST /v1/runs/{run}/errors", .summary = "For a run's script: say that it has met an error"},
    {"CommitScript", commit_call,
     STRUCT_OF(Request, OF_A_RUN, MEMBER(Request, unfinished, "Unfinished", &string_shape)), .flags = FLAGS,
     .route = "POST /v1/runs/{run}/commit", .summary = "For a run's script: publish its output with its bookmarks"},
    {0},
};
/* clang-format on */
