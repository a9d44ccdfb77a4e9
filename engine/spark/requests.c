/* Each request as JSON, and its reply. python/skep_engine/driver.py has the other end. */
#include "engine/spark/requests.h"

#include "base/members.h"
#include "catalog/runs/scheduler.h"
#include "engine/compute/output.h"

typedef struct {
    Remote remote;
    Driver *driver;
    ActiveRun *active;
} Connection;

static bool ask(Session *session, json_t *request, json_t **reply)
{
    return driver_ask(((const Connection *)session->remote)->driver, request, reply);
}

/* A list that lacks an item would be a wrong one, so it becomes NULL, which fails its request. */
static void append(json_t **list, json_t *item)
{
    if (json_array_append_new(*list, item) != 0)
        json_decref(g_steal_pointer(list));
}

static json_t *texts_json(Strings texts)
{
    json_t *list = json_array();
    EACH (text, texts)
        append(&list, json_string(*text));
    return list;
}

static json_t *type_json(Arena *arena, const char *name, const Type *type)
{
    const char *sql = spark_dialect.type(arena, type);
    json_t *members = json_array();
    EACH (member, type->members)
        append(&members, type_json(arena, member->name, member->type));
    return json_pack("{s:s,s:s,s:i,s:i,s:o}", "name", name ? name : "", "sql", sql, "precision", type->precision,
                     "scale", type->scale, "members", members);
}

static const char *text_at(Arena *arena, const json_t *object, const char *key)
{
    return arena_strdup(arena, member_text(object, key));
}

static int64_t number_at(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static Strings texts_of(Arena *arena, const json_t *list)
{
    Strings texts = {0};
    for (size_t i = 0; i < json_array_size(list); i++)
        *list_add(arena, &texts) = arena_strdup(arena, json_string_value(json_array_get(list, i)));
    return texts;
}

static bool fetch_rows(Session *session, const char *sql, Rows *rows)
{
    json_t *reply;
    if (!ask(session, json_pack("{s:{s:s}}", "rows", "sql", sql), &reply))
        return false;
    for (size_t i = 0; i < json_array_size(reply); i++)
        *list_add(session->arena, rows) = texts_of(session->arena, json_array_get(reply, i));
    return true;
}

static bool fetch_columns(Session *session, const char *query, QueryColumns *columns)
{
    Arena *arena = session->arena;
    json_t *reply;
    if (!ask(session, json_pack("{s:{s:s}}", "columns", "query", query), &reply))
        return false;
    for (size_t i = 0; i < json_array_size(reply); i++)
        *list_add(arena, columns) = (QueryColumn){.name = text_at(arena, json_array_get(reply, i), "name"),
                                                  .spelled = text_at(arena, json_array_get(reply, i), "type")};
    return true;
}

static bool make_subquery(Session *session, const char *text, const char **subquery)
{
    json_t *reply;
    *subquery = session_new_name(session);
    return ask(session, json_pack("{s:{s:s,s:s}}", "subquery", "sql", text, "view", *subquery), &reply);
}

static const char *has_type(Session *session, const char *text, const Type *type)
{
    json_t *reply,
        *request = json_pack("{s:{s:s,s:o}}", "has_type", "text", text, "wanted", type_json(session->arena, "", type));
    return ask(session, request, &reply) ? text_at(session->arena, reply, "sql") : NULL;
}

static void note(const Session *session, const char *line)
{
    run_log(((const Connection *)session->remote)->active, "%s", line);
}

bool spark_connect(Session *session, Driver *driver, ActiveRun *active, Parameters arguments)
{
    Connection connection = {{fetch_rows, fetch_columns, make_subquery, has_type, note}, driver, active};
    session->remote = arena_clone(session->arena, &connection);
    json_t *pairs = json_array(), *reply;
    EACH (argument, arguments)
        append(&pairs, json_pack("[ss]", argument->key, argument->value));
    return ask(session, json_pack("{s:{s:o}}", "start", "arguments", pairs), &reply);
}

static json_t *source_json(const Source *source)
{
    Arena *arena = source->session->arena;
    const Format *format = &source->format;
    json_t *files = json_array(), *resolve = json_array(), *keys = json_array();
    EACH (file, source->plan->files)
        append(&files, json_pack("[so]", file->path, texts_json(file->values)));
    for (size_t i = 0; i <= source->width; i++)
        append(&resolve, json_string(resolve_shape.labels[source->resolve[i] - 1]));
    for (size_t i = 0; i < source->width; i++)
        append(&keys, json_string(source_json_key(source, arena, i)));
    return json_pack("{s:s,s:s,s:s#,s:s#,s:i,s:b,s:s?,s:b,s:b,s:o,s:o,s:o,s:o}", "name", source->plan->name, "format",
                     format_name(format->kind), "delimiter", &format->delimiter, format->delimiter != 0, "quote",
                     &format->quote, format->quote != 0, "header_lines", format->header_lines, "hive_nulls",
                     format->hive_nulls, "null_text", source->null_text.data, "multi_line", format->multi_line, "whole",
                     source->whole, "row", type_json(arena, "", source->row), "keys", keys, "resolve", resolve, "files",
                     files);
}

static bool fail_on_fault(const Source *source, const json_t *fault)
{
    Arena *arena = source->session->arena;
    Record record = {(size_t)number_at(fault, "file"), number_at(fault, "line"), {0}};
    Fault found = {(size_t)number_at(fault, "column"), bytes_of(text_at(arena, fault, "value")),
                   text_at(arena, fault, "problem")};
    if (record.file >= source->plan->files.count || !found.value.data || !found.problem)
        return fail(source->session->error, ERROR_INTERNAL, "Spark found a dirty value, but did not say which");
    return source_fail_on(source, record, &found, source->session->error);
}

bool spark_open_source(Source *source, const char *name, const char **rejected)
{
    Session *session = source->session;
    json_t *reply;
    *rejected = session_new_name(session);
    if (!ask(session,
             json_pack("{s:{s:o,s:s,s:s}}", "open", "source", source_json(source), "view", name, "rejects", *rejected),
             &reply))
        return false;
    if (json_object_get(reply, "fault"))
        return fail_on_fault(source, json_object_get(reply, "fault"));
    source->rows = number_at(reply, "rows");
    for (size_t i = 0; i < source->width; i++)
        source->casts[i] = json_integer_value(json_array_get(json_object_get(reply, "casts"), i));
    *rejected = number_at(reply, "rejected") ? *rejected : NULL;
    return true;
}

bool spark_write(Session *session, const PlanTarget *target, const char *query, const char *folder, Output *output,
                 const char **written)
{
    Arena *arena = session->arena;
    size_t keys = output->partition_keys.count;
    json_t *reply;
    *written = session_new_name(session);
    if (!ask(session,
             json_pack("{s:{s:s,s:I,s:s,s:I,s:I,s:s}}", "write", "query", query, "keys", (json_int_t)keys, "folder",
                       folder, "file_size", (json_int_t)target->file_size, "max_partitions",
                       (json_int_t)target->max_partitions, "view", *written),
             &reply))
        return false;
    const json_t *files = json_object_get(reply, "files"), *excess = json_object_get(reply, "excess");
    if (excess)
        return output_fail_as_too_many(target, output->partition_keys, texts_of(arena, excess), session->error);
    for (size_t i = 0; i < json_array_size(files); i++) {
        const json_t *file = json_array_get(files, i);
        *list_add(arena, &output->files) =
            (OutputFile){.file = text_concat(arena, folder, "/", text_at(arena, file, "key")),
                         .values = texts_of(arena, json_object_get(file, "values")),
                         .rows = number_at(file, "rows"),
                         .size = number_at(file, "size"),
                         .is_in_store = true};
    }
    return true;
}
