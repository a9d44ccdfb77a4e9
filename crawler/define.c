/* Names and types a table's columns, and explains them. */
#include "crawler/define.h"

#include "catalog/partitions/discovery.h"
#include "crawler/formats/avro.h"
#include "crawler/formats/readers.h"
#include "crawler/formats/values.h"

Table *define_new_table(Arena *arena, const Crawler *crawler, const TableReport *report)
{
    Table *table = arena_new(arena, Table);
    *table = (Table){.name = report->name,
                     .database = report->database,
                     .type = EXTERNAL_TABLE,
                     .descriptor = arena_new(arena, Descriptor)};
    table->descriptor->location = report->location;
    table->descriptor->bucket_count = -1;
    parameters_set(arena, &table->parameters, "EXTERNAL", "TRUE");
    parameters_set(arena, &table->parameters, CRAWLED_PARAMETER, "file");
    if (crawler->name)
        parameters_set(arena, &table->parameters, CRAWLER_PARAMETER, crawler->name);
    return table;
}

/* Whether a quarter of it is digits, as in 1.234,5 or 1 March 2024. */
static bool looks_numeric(const char *value)
{
    glong digits = 0;
    for (const char *at = value; *at; at = g_utf8_next_char(at))
        digits += g_unichar_isdigit(g_utf8_get_char(at));
    return digits && digits * 4 >= g_utf8_strlen(value, -1);
}

/* For a CSV column that is a string because of the value that its witness quotes. */
static const char *advice_for(Arena *arena, const char *witness)
{
    static const Parameter advice[] = {
        {"^( +-?[0-9.]+ *|-?[0-9.]+ +)$", " (engines parse no number with spaces around it)"},
        {"^0[0-9]+$", " (a leading zero marks a code)"},
        {"^ ?[0-9]{1,4}([-/.])[0-9]{1,2}\\1[0-9]{1,4}",
         " (engines parse dates only as 2024-03-01 or 2024-03-01 10:00:00; a job's strptime() converts others)"},
    };
    const char *value = arena_strndup(arena, witness + 1, (size_t)(strrchr(witness, '\'') - witness - 1));
    if (value_is_null_word(bytes_of(value)))
        return " (if it means NULL, declare the type, and have jobs `resolve` it)";
    if (!looks_numeric(value))
        return "";
    for (size_t i = 0; i < G_N_ELEMENTS(advice); i++)
        if (g_regex_match_simple(advice[i].key, value, 0, 0))
            return advice[i].value;
    return " (engines parse numbers only as -1234.5, and dates as 2024-03-01; a job's SQL can convert others)";
}

static const char *reason_for(Arena *arena, const Merge *merge, const MergedColumn *column)
{
    const Type *type = column->type;
    if (type->kind == TYPE_VOID)
        return "no sampled file has a value for it";
    if (!format_is_text(merge->format.kind))
        return text_concat(arena, "declared so in ", column->file);
    if (type->kind >= TYPE_ARRAY && (type->kind != TYPE_MAP || !type->witness))
        return text_concat(arena, type->kind == TYPE_ARRAY ? "arrays" : "objects", ", last widened by ", column->file);
    if (!type->witness)
        return "the classifier says so";
    const char *example = text_concat(arena, type->witness, " of ", column->file);
    if (type->kind == TYPE_MAP)
        return text_concat(arena, "objects whose keys are too many or cannot be fields, such as ", example);
    if (type->kind == TYPE_STRING)
        return text_concat(arena, example, " fits no narrower type",
                           merge->format.kind == FORMAT_CSV ? advice_for(arena, type->witness) : "");
    if (merge->format.kind == FORMAT_JSON && !type_is_number(type->kind) && type->kind != TYPE_BOOLEAN)
        return text_concat(arena, "JSON has dates only as text, such as ", example);
    const char *values = type_is_integer(type->kind)  ? "whole numbers"
                         : type->kind == TYPE_DOUBLE  ? "numbers with fractions"
                         : type->kind == TYPE_BOOLEAN ? "true or false"
                         : type->kind == TYPE_DATE    ? "dates"
                                                      : "timestamps";
    return text_concat(arena, values, ", such as ", example);
}

/* Only CSV's names are ours to choose, since no engine looks for them in the files. */
static const char *csv_name(Arena *arena, const Merge *merge, const MergedColumn *column)
{
    if (!*column->name || !(merge_has_header(merge) || merge->named))
        return arena_printf(arena, "col%td", column - merge->columns.items);
    char *name = arena_strdup(arena, text_lower(arena, column->name));
    for (char *at = name; *at; at++)
        if (*at == ',' || g_ascii_iscntrl(*at))
            *at = '_';
    return name;
}

/* NULL if the column is left out. */
static const char *name_new_column(Arena *arena, const Merge *merge, const MergedColumn *column, const Table *table,
                                   GHashTable *taken)
{
    FormatKind format = merge->format.kind;
    const char *name = format == FORMAT_CSV ? csv_name(arena, merge, column) : column->name;
    if (columns_find(table->partition_keys, name) >= 0) {
        /* Where an engine goes by position, the column must keep its slot, unless only keys follow it. */
        const MergedColumn *next = column + 1, *end = merge->columns.items + merge->columns.count;
        while (next < end && columns_find(table->partition_keys, next->name) >= 0)
            next++;
        if (format != FORMAT_CSV && (format != FORMAT_ORC || next == end))
            return NULL;
        name = text_concat(arena, name, "_in_file");
    }
    const char *unique = name;
    for (int copy = 2; !g_hash_table_add(taken, (char *)text_lower(arena, unique)); copy++)
        unique = arena_printf(arena, "%s_%d", name, copy);
    return unique;
}

static void explain_csv(Arena *arena, const Merge *merge, TableReport *report)
{
    static const char *const headers[] = {
        [HEADER_ABSENT] = "the first row is data",
        [HEADER_UNLIKELY] =
            "the first row is taken for data, since it does not look like names; a classifier can say otherwise",
        [HEADER_LIKELY] =
            "the first row is taken for a header, since it looks like names; a classifier can say otherwise",
        [HEADER_PRESENT] = "the first row is a header",
    };
    char delimiter = merge->format.delimiter;
    *list_add(arena, &report->reasons) = arena_printf(arena, "fields are separated by %s, and %s",
                                                      delimiter == '\t'     ? "tabs"
                                                      : delimiter == '\x01' ? "Ctrl-A"
                                                                            : arena_printf(arena, "'%c'", delimiter),
                                                      headers[merge->header]);
    if (merge->format.quote)
        findings_add(arena, &report->findings, FINDING_ENGINE, NULL,
                     "fields are quoted, and with the SerDe for that Trino shows every column as varchar. Spark keeps "
                     "the types; a job can convert the files to Parquet");
}

static const char *avro_schema_for(const Merge *merge, Columns columns, TableReport *report)
{
    Arena *arena = merge->arena;
    Type *row = type_of_kind(arena, TYPE_STRUCT), *type;
    EACH (column, columns)
        if (type_parse(arena, column->type, &type, &(Error){0}))
            type_add_member(arena, row, column->name, type);
    const char *schema = avro_reader_schema(arena, merge->avro_schemas, row);
    if (!schema)
        findings_add(arena, &report->findings, FINDING_ENGINE, NULL,
                     "no Avro schema of the files has all of the table's columns, so engines may fail on some; set "
                     "avro.schema.literal to one that does");
    return schema;
}

bool define_table(const Merge *merge, Table *table, TableReport *report, TableMemory *memory)
{
    Arena *arena = merge->arena;
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (key, table->partition_keys)
        g_hash_table_add(taken, (char *)key->name);
    Columns columns = {0}, remembered = {0};
    EACH (column, memory->columns)
        *list_add(arena, &remembered) = *column;
    EACH (column, merge->columns) {
        Column defined =
            column->old ? *column->old : (Column){.name = name_new_column(arena, merge, column, table, taken)};
        if (column->old)
            g_hash_table_add(taken, (char *)defined.name);
        if (column->file)
            defined.type = type_format(arena, sample_settle(arena, column->type, merge->format.kind));
        if (defined.name)
            *list_add(arena, &columns) = defined;
        if (column->old && text_equal(defined.type, column->old->type))
            continue;
        size_t index = (size_t)(column - merge->columns.items);
        int at = !column->old                       ? -1
                 : merge->format.kind == FORMAT_CSV ? (int)index
                                                    : columns_find(remembered, column->name);
        if (at >= 0 && (size_t)at < remembered.count)
            remembered.items[at].type = defined.type;
        else if (merge->format.kind != FORMAT_CSV || index == remembered.count)
            *list_add(arena, &remembered) = (Column){.name = column->name, .type = defined.type};
        if (defined.name)
            *list_add(arena, &report->columns) =
                (ColumnReport){text_lower(arena, defined.name), defined.type, column->old ? column->old->type : NULL,
                               reason_for(arena, merge, column)};
    }
    memory->columns = remembered;

    Format format = merge->format;
    bool has_new_avro = merge->avro_schemas.count > (format.avro_schema != NULL) && !merge->frozen;
    if (has_new_avro && (!merge->table || format.avro_schema))
        format.avro_schema = avro_schema_for(merge, columns, report);
    table->descriptor = arena_clone(arena, table->descriptor);
    table->descriptor->columns = columns;
    if (merge->table)
        return table_extend_format(arena, table, &format) || report->columns.count;
    table_set_format(arena, table, &format);
    table->descriptor->compressed = merge->compression;
    parameters_set(arena, &table->parameters, "compressionType", merge->compression ? merge->compression : "none");
    if (format.kind == FORMAT_CSV)
        explain_csv(arena, merge, report);
    return true;
}
