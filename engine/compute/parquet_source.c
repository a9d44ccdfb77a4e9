/* Parquet files, read by DuckDB and brought to the catalog's types.
 *
 * Files of one schema are read together. Columns match by name, in any case. Where the catalog's type holds the file's,
 * a CAST does. Any other value goes by its text through the strict parser, after a pass that finds those that fail. */
#include "engine/compute/nanoseconds.h"
#include "engine/compute/records.h"
#include "engine/compute/types.h"

typedef struct {
    Source *source;
    size_t column;
    bool is_json;
    const char *text, *function; /* SQL: the file's value as text, and the name of what parses that */
} Conversion;

typedef struct {
    Source *source;
    FileIndexes files;
    const char *scan;
    LIST(Conversion) conversions;
    Tally tally;
} Group;

static const char *parse_text(const Conversion *conversion, Parser *parser, Cells *cells, size_t row, Bytes text)
{
    return conversion->is_json && cells->type->members.count ? json_put_value(parser, cells, row, text)
                                                             : cells_put_text(cells, row, text, false);
}

static Cells cells_of(const Conversion *conversion, Arena *arena)
{
    Cells cells;
    cells_init(arena, &cells, NULL, conversion->source->row->members.items[conversion->column].type);
    if (conversion->source->resolve[conversion->column] == RESOLVE_TRUNCATE)
        cells_truncate(&cells);
    return cells;
}

static void convert_chunk(DuckCall call, DuckChunk input, DuckVector output)
{
    const Conversion *conversion = duck.scalar_function_get_extra_info(call);
    Parser parser = {.source = conversion->source};
    Cells cells = cells_of(conversion, &parser.scratch);
    cells_attach(&cells, output);
    DuckVector vector = duck.data_chunk_get_vector(input, 0);
    const DuckString *texts = duck.vector_get_data(vector);
    const uint64_t *validity = duck.vector_get_validity(vector);
    for (size_t row = 0, rows = duck.data_chunk_get_size(input); row < rows; row++)
        if (!duck_is_valid(validity, row) ||
            parse_text(conversion, &parser, &cells, row, (Bytes){duck_string_data(&texts[row]), texts[row].length}))
            cells_put_null(&cells, row);
    arena_release(&parser.scratch);
}

static bool has_binary(const Type *type)
{
    EACH (member, type->members)
        if (has_binary(member->type))
            return true;
    return type->kind == TYPE_BINARY;
}

static const char *first_path(const Group *group)
{
    return group->source->plan->files.items[group->files.items[0]].path;
}

/* The SQL for one of the table's columns, given the file's. */
static bool convert_column(Group *group, size_t index, const QueryColumn *found, const char **sql)
{
    Source *source = group->source;
    Arena *arena = source->session->arena;
    const TypeMember *column = &source->row->members.items[index];
    bool rounds = column->type->kind == TYPE_FLOAT || column->type->kind == TYPE_DOUBLE;
    const char *lacking, *value = found ? sql_name(arena, found->name) : "NULL";
    const Type *type = found ? type_from_duck(arena, found->type, &lacking) : column->type;
    DuckKind kind = found ? duck.get_type_id(found->type) : DUCK_NULL;
    if (type && type_holds(arena, column->type, type)) {
        if (kind == DUCK_TIMESTAMP_TZ && column->type->kind == TYPE_TIMESTAMP) /* the CAST would consult a calendar */
            value = text_concat(arena, "make_timestamp(epoch_us(", value, "))");
        *sql = text_concat(arena, "CAST(", value, " AS ", type_sql(arena, column->type), ")");
        return true;
    }
    /* That is how Spark, and so the crawler, declares nanoseconds. */
    if (kind == DUCK_TIMESTAMP_NS && column->type->kind == TYPE_BIGINT) {
        *sql = text_concat(arena, "epoch_ns(", value, ")");
        return true;
    }
    bool nested = kind == DUCK_LIST || kind == DUCK_ARRAY || kind == DUCK_STRUCT || kind == DUCK_MAP;
    if ((source->whole && (nested || rounds)) || (nested && (has_binary(column->type) || (type && has_binary(type)))))
        return fail(source->session->error, ERROR_UNSUPPORTED,
                    "%s has column %s as %s, which the table's %s cannot hold", first_path(group), column->name,
                    type ? type_format(arena, type) : "another type", type_format(arena, column->type));
    Conversion *conversion = arena_new(arena, Conversion); /* its function keeps the address */
    value = nested ? text_concat(arena, "to_json(", value, ")") : value;
    DuckType result = type_to_duck(column->type);
    *conversion = (Conversion){source, index, nested,
                               kind == DUCK_BLOB ? text_concat(arena, "decode(", value, ")")
                                                 : text_concat(arena, "CAST(", value, " AS VARCHAR)"),
                               session_add_function(source->session, 1, result, convert_chunk, conversion)};
    duck.destroy_logical_type(&result);
    *list_add(arena, &group->conversions) = *conversion;
    *sql = text_concat(arena, conversion->function, "(", conversion->text, ")");
    return true;
}

static const char *is_dirty(Arena *arena, const Conversion *conversion)
{
    return text_concat(arena, "(", conversion->text, " IS NOT NULL AND ", conversion->function, "(", conversion->text,
                       ") IS NULL)");
}

/* The row is its file, its number, itself as JSON, and the text of each conversion. */
static bool resolve_row(void *context, Strings row, Error *error)
{
    Group *group = context;
    Source *source = group->source;
    Parser parser = {.source = source};
    const char **text = row.items + 3;
    EACH (conversion, group->conversions) {
        Cells cells = cells_of(conversion, &parser.scratch);
        Bytes value = bytes_of(*text++);
        const char *problem = value.data ? parse_text(conversion, &parser, &cells, 0, value) : NULL;
        if (problem)
            parser_add_fault(&parser, conversion->column, value, problem);
    }
    Record record = {group->files.items[atoll(row.items[0])], atoll(row.items[1]) + 1, bytes_of(row.items[2])};
    bool keep, ok = source_resolve(source, record, parser.faults, &group->tally, &keep, error);
    g_mutex_lock(&source->session->lock);
    ok = ok && source_add_tally(source, &group->tally, error);
    g_mutex_unlock(&source->session->lock);
    tally_clear(&group->tally, source);
    arena_release(&parser.scratch);
    return ok;
}

static bool resolve_dirty_rows(Group *group)
{
    Session *session = group->source->session;
    Arena *arena = session->arena;
    Strings texts = {0}, tests = {0};
    EACH (conversion, group->conversions) {
        *list_add(arena, &texts) = conversion->text;
        *list_add(arena, &tests) = is_dirty(arena, conversion);
    }
    group->tally.casts = arena_array(arena, int64_t, group->source->width);
    bool ok = session_each_row(session,
                               text_concat(arena,
                                           "SELECT file_index, file_row_number, CAST(to_json(__skep_row) AS VARCHAR), ",
                                           sql_join(arena, texts, ", "), " FROM ", group->scan, " __skep_row WHERE ",
                                           sql_join(arena, tests, " OR ")),
                               resolve_row, group);
    buffer_release(&group->tally.rejects);
    return ok;
}

/* source_init has checked the values, so a CAST rounds none. */
static const char *partition_key(Group *group, size_t index)
{
    Source *source = group->source;
    Arena *arena = source->session->arena;
    const Type *type = source->row->members.items[index].type;
    Strings values = {0};
    const char *last = NULL;
    bool same = true;
    EACH (file, group->files) {
        const char *value = input_key(&source->plan->files.items[*file], index - source->width);
        same &= !values.count || text_equal(value, last);
        *list_add(arena, &values) = last = value;
    }
    /* By way of a zone, so that an offset is not dropped. */
    const char *step = type->kind == TYPE_TIMESTAMP ? "TIMESTAMPTZ" : "VARCHAR", *sql = type_sql(arena, type);
    if (same)
        return arena_printf(arena, "%s::%s::%s", sql_literal(arena, last), step, sql);
    return arena_printf(arena, "(%s::%s[]::%s[])[file_index::BIGINT + 1]", sql_literal_list(arena, values), step, sql);
}

static bool check_other_columns(const Group *group, QueryColumns columns)
{
    Source *source = group->source;
    const Table *table = source->plan->table;
    EACH (column, columns) {
        bool shadows =
            text_equal_nocase(column->name, "file_index") || text_equal_nocase(column->name, "file_row_number");
        if (shadows && (group->conversions.count || table->partition_keys.count))
            return fail(source->session->error, ERROR_UNSUPPORTED, "%s has a column named %s, which jobs cannot read",
                        first_path(group), column->name);
        if (columns_find(table_columns(table), column->name) >= 0 ||
            columns_find(table->partition_keys, column->name) >= 0)
            continue;
        if (source->whole)
            return fail(source->session->error, ERROR_REFUSED,
                        "%s has a column '%s' that the table lacks, and rewriting it would lose that: add the column",
                        first_path(group), column->name);
        source_note(source, "the files' \"%s\" is not among the table's columns, and is not read", column->name);
    }
    return true;
}

static bool select_group(Group *group, const char **select)
{
    Source *source = group->source;
    Arena *arena = source->session->arena;
    Strings names = {0}, outputs = {0}, filters = {0};
    if (!source->is_own && !nanoseconds_guard(source, group->files))
        return false;
    EACH (file, group->files)
        *list_add(arena, &names) = source->files.items[*file];
    group->scan = text_concat(arena, "read_parquet(", sql_literal_list(arena, names), ", hive_partitioning = false)");
    QueryColumns columns;
    if (!session_columns(source->session, group->scan, &columns))
        return false;
    for (size_t i = 0; i < source->row->members.count; i++) {
        const char *name = source->row->members.items[i].name, *sql = NULL;
        const QueryColumn *found = NULL;
        EACH (column, columns)
            found = !found && text_equal_nocase(column->name, name) ? column : found;
        if (i >= source->width)
            sql = partition_key(group, i);
        else if (!convert_column(group, i, found, &sql))
            return false;
        *list_add(arena, &outputs) = text_concat(arena, sql, " AS ", sql_name(arena, name));
    }
    *list_add(arena, &filters) = "true";
    EACH (conversion, group->conversions)
        if (source->resolve[conversion->column] == RESOLVE_QUARANTINE)
            *list_add(arena, &filters) = is_dirty(arena, conversion);
    *select = text_concat(arena, "SELECT ", sql_join(arena, outputs, ", "), " FROM ", group->scan, " WHERE ",
                          sql_join(arena, filters, " AND NOT "));
    return check_other_columns(group, columns) && (!group->conversions.count || resolve_dirty_rows(group));
}

typedef LIST(Group) Groups;

/* Counts the files' rows, and tells which have the same schema. Both take only their footers. */
static bool survey_files(Source *source, Strings names, Rows *schemas)
{
    Session *session = source->session;
    const char *list = sql_literal_list(session->arena, names);
    Rows total;
    if (!session_rows(
            session, text_concat(session->arena, "SELECT sum(num_rows)::BIGINT FROM parquet_file_metadata(", list, ")"),
            &total))
        return false;
    source->rows += atoll(total.items[0].items[0]);
    return names.count == 1 ||
           session_rows(
               session,
               text_concat(
                   session->arena,
                   "SELECT file_name, bit_xor(hash(concat_ws('/', column_id, name, type, type_length, repetition_type, "
                   "num_children, converted_type, scale, precision, logical_type))) FROM parquet_schema(",
                   list, ") GROUP BY file_name"),
               schemas);
}

static bool group_files(Source *source, Groups *groups)
{
    Arena *arena = source->session->arena;
    Strings names = {0};
    for (size_t i = 0; i < source->files.count; i++)
        if (source->plan->files.items[i].size) /* Hive leaves empty files */
            *list_add(arena, &names) = source->files.items[i];
    Rows schemas = {0};
    if (names.count && !source->is_own && !survey_files(source, names, &schemas))
        return false;
    g_autoptr(GHashTable) schema_of = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal); /* of each schema's group, from 1 */
    EACH (row, schemas)
        g_hash_table_insert(schema_of, (char *)row->items[0], (char *)row->items[1]);
    for (size_t i = 0; i < source->files.count; i++) {
        char *schema = schemas.count ? g_hash_table_lookup(schema_of, source->files.items[i]) : "";
        if (!source->plan->files.items[i].size)
            continue;
        if (!schema)
            return fail(source->session->error, ERROR_INVALID_OBJECT, "%s has no schema",
                        source->plan->files.items[i].path);
        if (!g_hash_table_contains(numbers, schema)) {
            list_add(arena, groups)->source = source;
            g_hash_table_insert(numbers, schema, GSIZE_TO_POINTER(groups->count));
        }
        *list_add(arena, &groups->items[GPOINTER_TO_SIZE(g_hash_table_lookup(numbers, schema)) - 1].files) = i;
    }
    return true;
}

static const char *select_nothing(const Source *source)
{
    Arena *arena = source->session->arena;
    Strings outputs = {0};
    EACH (column, source->row->members)
        *list_add(arena, &outputs) =
            text_concat(arena, "NULL::", type_sql(arena, column->type), " AS ", sql_name(arena, column->name));
    return text_concat(arena, "SELECT ", sql_join(arena, outputs, ", "), " WHERE false");
}

bool parquet_source_open(Source *source, const char **relation)
{
    Arena *arena = source->session->arena;
    Groups groups = {0};
    Strings selects = {0};
    if (!group_files(source, &groups))
        return false;
    EACH (group, groups)
        if (!select_group(group, list_add(arena, &selects)))
            return false;
    *relation =
        text_concat(arena, "(", selects.count ? sql_join(arena, selects, " UNION ALL ") : select_nothing(source), ")");
    return true;
}
