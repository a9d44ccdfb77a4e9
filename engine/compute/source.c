/* What sources of all formats share: their schema, and what becomes of dirty values. */
#include "engine/compute/source.h"

#include "engine/compute/types.h"
#include "schema/json.h"

#include <errno.h>
#include <inttypes.h>

enum { SHOWN_BYTES = 120, MAX_NOTES = 100 };

static bool read_resolutions(Source *source)
{
    const PlanSource *plan = source->plan;
    Resolve otherwise = RESOLVE_FAIL;
    EACH (resolution, plan->resolve) {
        int column = columns_find(table_columns(plan->table), resolution->column);
        if (column >= 0)
            source->resolve[column] = (Resolve)resolution->action.value;
        else if (text_equal(resolution->column, "*"))
            otherwise = (Resolve)resolution->action.value;
        else
            return fail(source->session->error, ERROR_INVALID_OBJECT,
                        "`resolve` names '%s', which is no column of %s.%s", resolution->column, plan->table->database,
                        plan->table->name);
    }
    for (size_t i = 0; i < source->width; i++)
        source->resolve[i] = source->resolve[i] ? source->resolve[i] : otherwise;
    source->resolve[source->width] = otherwise == RESOLVE_QUARANTINE ? otherwise : RESOLVE_FAIL;
    return true;
}

static bool check_partition_values(const Source *source)
{
    size_t keys = source->row->members.count - source->width;
    EACH (file, source->plan->files) {
        if (file->values.count != keys)
            return fail(source->session->error, ERROR_INTERNAL, "%s comes without its partition's values", file->path);
        for (size_t i = 0; i < keys; i++) {
            const TypeMember *key = &source->row->members.items[source->width + i];
            const char *value = input_key(file, i);
            const char *problem = value ? cells_put_text(&(Cells){.type = key->type}, 0, bytes_of(value), false) : NULL;
            if (problem)
                return fail(source->session->error, ERROR_INVALID_OBJECT, "%s, partition key %s (%s): '%s' %s",
                            file->path, key->name, type_format(source->session->arena, key->type), value, problem);
        }
    }
    return true;
}

/* Those that engines heed, and that would give other rows if they were passed over. */
static bool read_csv_options(Source *source)
{
    static const struct {
        const char *key, *harmless;
    } refused[] = {{"skip.footer.line.count", "0"}, {"escape.delim", ""}, {"comment", ""}};
    const Table *table = source->plan->table;
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        /* As a table's parameter, `comment` is its description. */
        const SerDe *serde = table->descriptor->serde;
        const char *value = !text_equal(refused[i].key, "comment")  ? table_option(table, refused[i].key)
                            : serde && table_is_spark_source(table) ? parameters_get(serde->parameters, "comment")
                                                                    : NULL;
        if (value && !text_equal(value, refused[i].harmless))
            return fail(source->session->error, ERROR_UNSUPPORTED, "table %s.%s sets %s, which jobs do not heed",
                        table->database, table->name, refused[i].key);
    }
    const char *null = table_option(table, "nullValue");
    null = null ? null : table_option(table, "serialization.null.format");
    source->null_text = bytes_of(source->format.hive_nulls ? "\\N" : text_is_empty(null) ? NULL : null);
    return true;
}

static void complete_format(Source *source)
{
    Format *format = &source->format;
    if (format->kind == FORMAT_CSV && !format->delimiter)
        format->delimiter = ',';
    /* Spark heeds quotes in a CSV table of its own kind, though the SerDe has none. */
    if (format->kind == FORMAT_CSV && !format->quote &&
        text_equal_nocase(parameters_get(source->plan->table->parameters, "spark.sql.sources.provider"), "csv"))
        format->quote = '"';
}

bool source_init(Source *source, Session *session, const PlanSource *plan, Rejects *rejects)
{
    const Table *table = plan->table;
    size_t width = table_columns(table).count;
    *source = (Source){
        .session = session,
        .plan = plan,
        .format = table_format(table),
        .width = width,
        .resolve = arena_array(session->arena, Resolve, width + 1),
        .rejects = rejects,
        .casts = arena_array(session->arena, int64_t, width),
    };
    complete_format(source);
    FormatKind kind = source->format.kind;
    if (!session->remote && !format_is_text(kind) && kind != FORMAT_PARQUET)
        return fail(session->error, ERROR_UNSUPPORTED, "the format of %s.%s is %s; jobs read CSV, JSON and Parquet",
                    table->database, table->name, format_name(kind));
    if (!table_row_type(session->arena, table, &source->row, session->error))
        return false;
    EACH (column, source->row->members)
        if (kind == FORMAT_CSV && column->type->members.count)
            return fail(session->error, ERROR_UNSUPPORTED,
                        "jobs read no arrays, maps or structs from CSV: declare column '%s' of %s.%s a string",
                        column->name, table->database, table->name);
    return (kind != FORMAT_CSV || read_csv_options(source)) && read_resolutions(source) &&
           check_partition_values(source);
}

Table *table_in_scratch(Arena *arena, FormatKind format, Columns columns, Columns partition_keys)
{
    Table table = {.database = "scratch", .name = "rows", .partition_keys = partition_keys};
    table.descriptor = &(Descriptor){.columns = columns};
    table_set_format(arena, &table, &(Format){.kind = format});
    return arena_clone(arena, &table);
}

Columns rejects_columns(void)
{
    static Column columns[] = {
        {.name = "source", .type = "string"}, {.name = "file", .type = "string"},
        {.name = "line", .type = "bigint"},   {.name = "column_name", .type = "string"},
        {.name = "value", .type = "string"},  {.name = "reason", .type = "string"},
        {.name = "record", .type = "string"},
    };
    return (Columns){columns, G_N_ELEMENTS(columns), 0};
}

void source_report(const Source *source, Manifest *manifest)
{
    manifest->rows_in += source->rows;
    for (size_t i = 0; i < source->width; i++)
        if (source->casts[i])
            *list_add(source->session->arena, &manifest->casts) =
                (CastCount){source->plan->name, source->row->members.items[i].name, source->casts[i]};
}

const char *source_json_key(const Source *source, Arena *arena, size_t column)
{
    const SerDe *serde = source->plan->table->descriptor->serde;
    const char *name = source->row->members.items[column].name;
    const char *key = serde && source->format.kind == FORMAT_JSON
                          ? parameters_get(serde->parameters, text_concat(arena, "mapping.", name))
                          : NULL;
    return key ? key : name;
}

bool source_fail_on(const Source *source, Record record, const Fault *fault, Error *error)
{
    Arena arena = {0};
    g_autofree char *shown = g_utf8_make_valid(fault->value.data, (gssize)MIN(fault->value.size, SHOWN_BYTES));
    for (char *at = shown; *at; at++)
        *at = g_ascii_iscntrl(*at) ? ' ' : *at;
    const TypeMember *column = fault->column < source->width ? &source->row->members.items[fault->column] : NULL;
    const char *name = column ? column->name : "\"*\"";
    const char *unit = format_is_text(source->format.kind) ? "line" : "row";
    const char *place = record.line ? arena_printf(&arena, ", %s %" PRId64, unit, record.line) : "";
    error_set(
        error, ERROR_INVALID_OBJECT, "%s%s%s: '%s%s' %s. To go on without it, give source '%s' %s",
        source->plan->files.items[record.file].path, place,
        column ? arena_printf(&arena, ", column %s (%.80s)", name, type_format(&arena, column->type)) : "", shown,
        fault->value.size > SHOWN_BYTES ? "..." : "", fault->problem, source->plan->name,
        arena_printf(&arena, column ? "`resolve: {%s: cast}` or `quarantine`" : "`resolve: {%s: quarantine}`", name));
    arena_release(&arena);
    return false;
}

/* Bytes that are not UTF-8, and NULs, are kept as \xNN. */
static void put_member(Buffer *out, const char *key, Bytes text)
{
    if (!text.data)
        return;
    json_put_key(out, key);
    buffer_append_text(out, "\"");
    for (const char *end = text.data + text.size, *stop; text.data < end; text.data = stop + 1) {
        g_utf8_validate_len(text.data, (size_t)(end - text.data), &stop);
        json_put_escaped(out, (Bytes){text.data, (size_t)(stop - text.data)});
        char escape[8];
        if (stop < end)
            buffer_append(out, escape, (size_t)snprintf(escape, sizeof escape, "\\\\x%02X", (unsigned char)*stop));
    }
    buffer_append_text(out, "\"");
}

static void quarantine(const Source *source, Record record, const Fault *fault, Tally *tally)
{
    char start[40];
    Buffer *out = &tally->rejects;
    buffer_append(out, start, (size_t)snprintf(start, sizeof start, "{\"line\":%" PRId64, record.line));
    put_member(out, "source", bytes_of(source->plan->name));
    put_member(out, "file", bytes_of(source->plan->files.items[record.file].path));
    if (fault->column < source->width) {
        put_member(out, "column_name", bytes_of(source->row->members.items[fault->column].name));
        put_member(out, "value", fault->value);
    }
    put_member(out, "reason", bytes_of(fault->problem));
    put_member(out, "record", record.text);
    buffer_append_text(out, "}\n");
    tally->rejected++;
}

bool source_resolve(const Source *source, Record record, Faults faults, Tally *tally, bool *keep, Error *error)
{
    *keep = false;
    EACH (fault, faults) {
        if (source->resolve[fault->column] == RESOLVE_QUARANTINE) {
            quarantine(source, record, fault, tally);
            return true;
        }
    }
    EACH (fault, faults) {
        if (source->resolve[fault->column] != RESOLVE_CAST)
            return source_fail_on(source, record, fault, error);
        tally->casts[fault->column]++;
    }
    *keep = true;
    return true;
}

void tally_clear(Tally *tally, const Source *source)
{
    tally->rows = tally->rejected = 0;
    tally->rejects.size = 0;
    memset(tally->casts, 0, source->width * sizeof *tally->casts);
}

bool source_add_tally(Source *source, const Tally *tally, Error *error)
{
    source->rows += tally->rows;
    for (size_t i = 0; i < source->width; i++)
        source->casts[i] += tally->casts[i];
    if (!tally->rejected)
        return true;
    Rejects *rejects = source->rejects;
    rejects->count += tally->rejected;
    if (!rejects->file)
        rejects->file = fopen(REJECTS_FILE, "we");
    return (rejects->file && fwrite(tally->rejects.data, tally->rejects.size, 1, rejects->file) == 1 &&
            fflush(rejects->file) == 0) ||
           fail(error, ERROR_IO, "cannot keep quarantined rows in scratch: %s", g_strerror(errno));
}

void source_note(Source *source, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *note = g_strdelimit(g_strdup_vprintf(format, arguments), "\r\n", ' ');
    va_end(arguments);
    g_mutex_lock(&source->session->lock);
    if (!source->notes)
        source->notes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (g_hash_table_size(source->notes) < MAX_NOTES && !g_hash_table_contains(source->notes, note)) {
        fprintf(stderr, "source '%s': %s\n", source->plan->name, note);
        g_hash_table_add(source->notes, g_steal_pointer(&note));
    }
    g_mutex_unlock(&source->session->lock);
}
