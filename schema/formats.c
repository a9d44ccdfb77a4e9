/* Writes and reads the parts of a table's definition that say how its files are read. */
#include "schema/formats.h"

#include "schema/spark_schema.h"

#include <glib.h>

#define HIVE "org.apache.hadoop.hive."
#define LAZY_SERDE HIVE "serde2.lazy.LazySimpleSerDe"
#define QUOTED_SERDE HIVE "serde2.OpenCSVSerde"
#define TEXT_FILES "org.apache.hadoop.mapred.TextInputFormat", HIVE "ql.io.HiveIgnoreKeyTextOutputFormat"
#define PARQUET_SERDE HIVE "ql.io.parquet.serde.ParquetHiveSerDe"
#define PARQUET_OUTPUT HIVE "ql.io.parquet.MapredParquetOutputFormat"

#define SPARK_PROVIDER "spark.sql.sources.provider"
#define SPARK_SCHEMA "spark.sql.sources.schema"
#define SPARK_PARTITIONS "spark.sql.partitionProvider"
#define HEADER_LINES "skip.header.line.count"
#define NULL_FORMAT "serialization.null.format"
#define AVRO_SCHEMA "avro.schema.literal"

/* Joda patterns. Hive's own spelling, with a space and no zone, needs none. */
#define ISO_TIMESTAMPS                                                               \
    "yyyy-MM-dd'T'HH:mm:ss,yyyy-MM-dd'T'HH:mm:ss.SSSSSSSSS,yyyy-MM-dd'T'HH:mm:ssZZ," \
    "yyyy-MM-dd'T'HH:mm:ss.SSSSSSSSSZZ,yyyy-MM-dd HH:mm:ssZZ,yyyy-MM-dd HH:mm:ss.SSSSSSSSSZZ,yyyy-MM-dd"

static const struct {
    const char *name, *serde, *input, *output;
    const char *serde_mark; /* part of the name of every SerDe for the format, in lower case */
} formats[] = {
    [FORMAT_UNKNOWN] = {"unknown"},
    [FORMAT_CSV] = {"csv", LAZY_SERDE, TEXT_FILES, "opencsv"},
    [FORMAT_JSON] = {"json", "org.openx.data.jsonserde.JsonSerDe", TEXT_FILES, "jsonserde"},
    [FORMAT_PARQUET] = {"parquet", PARQUET_SERDE, HIVE "ql.io.parquet.MapredParquetInputFormat", PARQUET_OUTPUT,
                        "parquet"},
    [FORMAT_ORC] = {"orc", HIVE "ql.io.orc.OrcSerde", HIVE "ql.io.orc.OrcInputFormat", HIVE "ql.io.orc.OrcOutputFormat",
                    "orcserde"},
    [FORMAT_AVRO] = {"avro", HIVE "serde2.avro.AvroSerDe", HIVE "ql.io.avro.AvroContainerInputFormat",
                     HIVE "ql.io.avro.AvroContainerOutputFormat", "avroserde"},
    /* Abstract classes, so that an engine which does not know Iceberg fails instead of reading every file. */
    [FORMAT_ICEBERG] = {"iceberg", LAZY_SERDE, "org.apache.hadoop.mapred.FileInputFormat",
                        "org.apache.hadoop.mapred.FileOutputFormat", "iceberg"},
    [FORMAT_DELTA] = {"delta", LAZY_SERDE, "org.apache.hadoop.mapred.SequenceFileInputFormat",
                      HIVE "ql.io.HiveSequenceFileOutputFormat"},
    [FORMAT_HUDI] = {"hudi", PARQUET_SERDE, "org.apache.hudi.hadoop.HoodieParquetInputFormat", PARQUET_OUTPUT},
};

const char *format_name(FormatKind kind)
{
    return formats[kind].name;
}

FormatKind format_named(const char *name)
{
    for (size_t kind = 0; kind < G_N_ELEMENTS(formats); kind++)
        if (text_equal_nocase(formats[kind].name, name))
            return (FormatKind)kind;
    return FORMAT_UNKNOWN;
}

static bool mentions(const char *class_name, const char *mark)
{
    return class_name && mark && strcasestr(class_name, mark);
}

static FormatKind kind_of(const Table *table, const Descriptor *descriptor, const SerDe *serde)
{
    FormatKind kind = format_named(parameters_get(table->parameters, "table_type"));
    if (format_is_table_format(kind))
        return kind;
    if (mentions(descriptor->input_format, "hoodie"))
        return FORMAT_HUDI;
    const char *provider = parameters_get(table->parameters, SPARK_PROVIDER);
    if (provider && !text_equal_nocase(provider, "hive"))
        return format_named(provider);
    if (mentions(descriptor->input_format, "symlink"))
        return FORMAT_UNKNOWN;
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (mentions(serde->library, formats[i].serde_mark))
            return (FormatKind)i;
    bool text = text_equal(serde->library, LAZY_SERDE) && mentions(descriptor->input_format, "textinputformat");
    return text ? FORMAT_CSV : FORMAT_UNKNOWN;
}

/* Hive hands a SerDe the table's parameters as well as its own. Spark's options ignore case. */
static const char *option(const Table *table, const SerDe *serde, const char *key)
{
    const char *value = parameters_get(table->parameters, key);
    EACH (parameter, serde->parameters)
        if (!value && text_equal_nocase(parameter->key, key))
            value = parameter->value;
    return value;
}

const char *table_option(const Table *table, const char *key)
{
    return option(table, table->descriptor && table->descriptor->serde ? table->descriptor->serde : &(SerDe){0}, key);
}

static char first_of(const char *text, char otherwise)
{
    return !text || !*text ? otherwise : strcmp(text, "\\t") == 0 ? '\t' : *text;
}

/* LazySimpleSerDe takes a number as the code of a character. */
static char lazy_delimiter(const char *text, char otherwise)
{
    gint64 code;
    return text && g_ascii_string_to_signed(text, 10, -128, 127, &code, NULL) ? (char)code : first_of(text, otherwise);
}

static void read_csv_options(const Table *table, const Descriptor *descriptor, const SerDe *serde, Format *format)
{
    if (mentions(serde->library, "opencsv")) {
        format->delimiter = first_of(option(table, serde, "separatorChar"), ',');
        format->quote = first_of(option(table, serde, "quoteChar"), '"');
    } else if (mentions(descriptor->input_format, "textinputformat")) {
        format->delimiter = lazy_delimiter(option(table, serde, "field.delim"),
                                           lazy_delimiter(option(table, serde, "serialization.format"), '\x01'));
        const char *null = option(table, serde, NULL_FORMAT);
        format->hive_nulls = !null || text_equal(null, "\\N");
    } else { /* made by Spark, with a SerDe that means nothing */
        format->delimiter = first_of(option(table, serde, "sep"), first_of(option(table, serde, "delimiter"), ','));
        format->quote = first_of(option(table, serde, "quote"), '"');
    }
    const char *lines = option(table, serde, HEADER_LINES);
    gint64 count = text_equal_nocase(option(table, serde, "header"), "true");
    if (lines && !g_ascii_string_to_signed(lines, 10, 0, G_MAXINT, &count, NULL))
        count = 0;
    format->header_lines = (int)count;
    format->iso_timestamps = option(table, serde, "timestamp.formats") != NULL;
}

Format table_format(const Table *table)
{
    const Descriptor no_descriptor = {0}, *descriptor = table->descriptor ? table->descriptor : &no_descriptor;
    const SerDe no_serde = {0}, *serde = descriptor->serde ? descriptor->serde : &no_serde;
    Format format = {.kind = kind_of(table, descriptor, serde)};
    if (format.kind == FORMAT_CSV)
        read_csv_options(table, descriptor, serde, &format);
    if (format.kind == FORMAT_AVRO)
        format.avro_schema = option(table, serde, AVRO_SCHEMA);
    format.multi_line = format_is_text(format.kind) && text_equal_nocase(option(table, serde, "multiLine"), "true");
    return format;
}

/* Gives the table a descriptor and a SerDe that it shares with no other. */
static SerDe *own_serde(Arena *arena, Table *table)
{
    Descriptor *descriptor = table->descriptor ? arena_clone(arena, table->descriptor) : arena_new(arena, Descriptor);
    descriptor->serde = descriptor->serde ? arena_clone(arena, descriptor->serde) : arena_new(arena, SerDe);
    if (descriptor_has_placeholder(descriptor))
        descriptor->location = descriptor_location(descriptor); /* `path` is about to be written from it */
    table->descriptor = descriptor;
    return descriptor->serde;
}

static void remove_with_prefix(Arena *arena, Parameters *parameters, const char *prefix)
{
    Parameters before = *parameters;
    EACH (parameter, before)
        if (text_starts_with(parameter->key, prefix))
            parameters_remove(arena, parameters, parameter->key);
}

static void forget_format(Arena *arena, Table *table, SerDe *serde)
{
    static const char *const keys[] = {"field.delim",   "serialization.format",
                                       "separatorChar", "quoteChar",
                                       "escapeChar",    "sep",
                                       "quote",         "escape",
                                       "header",        "multiLine",
                                       "path",          "timestamp.formats",
                                       "nullValue",     NULL_FORMAT,
                                       "delimiter",     HEADER_LINES,
                                       AVRO_SCHEMA,     SPARK_PROVIDER,
                                       SPARK_PARTITIONS};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        parameters_remove(arena, &serde->parameters, keys[i]);
        parameters_remove(arena, &table->parameters, keys[i]);
    }
}

static void write_csv_options(Arena *arena, Table *table, SerDe *serde, const Format *format)
{
    Parameters *options = &serde->parameters;
    const char *delimiter = format->delimiter ? arena_strndup(arena, &format->delimiter, 1) : ",";
    if (format->quote) {
        const char *quote = arena_strndup(arena, &format->quote, 1);
        serde->library = QUOTED_SERDE;
        parameters_set(arena, options, "separatorChar", delimiter);
        parameters_set(arena, options, "quoteChar", quote);
        /* The SerDe drops its escape character wherever it stands, so it must be one that data lacks. */
        parameters_set(arena, options, "escapeChar", format->delimiter == '\x01' ? "\x02" : "\x01");
        parameters_set(arena, options, "quote", quote);
        parameters_set(arena, options, "escape", quote);
    } else {
        parameters_set(arena, options, "field.delim", delimiter);
        parameters_set(arena, options, NULL_FORMAT, format->hive_nulls ? "\\N" : "");
        if (format->hive_nulls)
            parameters_set(arena, options, "nullValue", "\\N");
    }
    if (format->iso_timestamps)
        parameters_set(arena, options, "timestamp.formats", ISO_TIMESTAMPS);
    parameters_set(arena, options, "sep", delimiter);
    parameters_set(arena, options, "header", format->header_lines ? "true" : "false");
    parameters_set(arena, &table->parameters, "delimiter", delimiter);
    if (format->header_lines)
        parameters_set(arena, &table->parameters, HEADER_LINES, arena_printf(arena, "%d", format->header_lines));
}

bool table_has_nested_columns(const Table *table)
{
    EACH (column, table_columns(table))
        if (column->type && strchr(column->type, '<'))
            return true;
    return false;
}

void table_set_format(Arena *arena, Table *table, const Format *format)
{
    SerDe *serde = own_serde(arena, table);
    forget_format(arena, table, serde);
    serde->library = formats[format->kind].serde;
    table->descriptor->input_format = formats[format->kind].input;
    table->descriptor->output_format = formats[format->kind].output;
    parameters_set(arena, &table->parameters, "classification", format_name(format->kind));
    if (format->kind == FORMAT_CSV)
        write_csv_options(arena, table, serde, format);
    if (format->multi_line)
        parameters_set(arena, &serde->parameters, "multiLine", "true");
    if (format->avro_schema)
        parameters_set(arena, &table->parameters, AVRO_SCHEMA, format->avro_schema);
    if (format->kind == FORMAT_ICEBERG || format->kind == FORMAT_DELTA)
        parameters_set(arena, &table->parameters, "table_type", format->kind == FORMAT_DELTA ? "delta" : "ICEBERG");
    bool is_hive_text = format->kind == FORMAT_CSV && table_has_nested_columns(table);
    if ((format_is_text(format->kind) && !is_hive_text) || format->kind == FORMAT_DELTA || format->kind == FORMAT_HUDI)
        parameters_set(arena, &table->parameters, SPARK_PROVIDER, format_name(format->kind));
    else
        remove_with_prefix(arena, &table->parameters, SPARK_SCHEMA);
    table_refresh_format(arena, table);
}

bool table_extend_format(Arena *arena, Table *table, const Format *format)
{
    Format old = table_format(table);
    SerDe *serde = own_serde(arena, table);
    bool lines = format->multi_line && !old.multi_line, times = format->iso_timestamps && !old.iso_timestamps;
    bool avro = format->avro_schema && !text_equal(format->avro_schema, old.avro_schema);
    if (lines)
        parameters_set(arena, &serde->parameters, "multiLine", "true");
    if (times)
        parameters_set(arena, &serde->parameters, "timestamp.formats", ISO_TIMESTAMPS);
    if (avro)
        parameters_set(arena, &table->parameters, AVRO_SCHEMA, format->avro_schema);
    table_refresh_format(arena, table);
    return lines || times || avro;
}

/* Spark cuts a long schema into numbered parts. */
static const char *stored_spark_schema(Arena *arena, Parameters parameters)
{
    const char *whole = parameters_get(parameters, SPARK_SCHEMA), *part;
    if (whole)
        return whole;
    g_autoptr(GString) joined = g_string_new(NULL);
    for (int i = 0; (part = parameters_get(parameters, arena_printf(arena, SPARK_SCHEMA ".part.%d", i))); i++)
        g_string_append(joined, part);
    return arena_strdup(arena, joined->str);
}

static void write_spark_keys(Arena *arena, Table *table, const char *schema)
{
    size_t count = table->partition_keys.count, first = table->descriptor->columns.count;
    Columns spelled;
    Error ignored = {0};
    if (!count || !spark_schema_parse(arena, schema, &spelled, &ignored))
        return;
    parameters_set(arena, &table->parameters, SPARK_SCHEMA ".numPartCols", arena_printf(arena, "%zu", count));
    for (size_t i = 0; i < count; i++)
        parameters_set(arena, &table->parameters, arena_printf(arena, SPARK_SCHEMA ".partCol.%zu", i),
                       spelled.items[first + i].name);
    parameters_set(arena, &table->parameters, SPARK_PARTITIONS, "catalog");
}

bool table_is_spark_source(const Table *table)
{
    const char *provider = parameters_get(table->parameters, SPARK_PROVIDER);
    return provider && !text_equal_nocase(provider, "hive");
}

/* Where Spark found no SerDe for a format, it stores this column, and its copy is the only true schema. */
static bool is_placeholder(Columns columns)
{
    return columns.count == 1 && text_equal(columns.items->name, "col") &&
           text_equal(columns.items->comment, "from deserializer");
}

Columns table_spelled_columns(Arena *arena, const Table *table)
{
    Columns columns = table_columns(table), spark, result = {0};
    if (!spark_schema_parse(arena, stored_spark_schema(arena, table->parameters), &spark, &(Error){0}))
        return columns;
    g_autoptr(GHashTable) spellings = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (column, spark) {
        g_hash_table_insert(spellings, (char *)text_lower(arena, column->name), (char *)column->name);
        if (is_placeholder(columns) && columns_find(table->partition_keys, column->name) < 0)
            *list_add(arena, &result) = *column;
    }
    if (is_placeholder(columns))
        return result;
    EACH (column, columns) {
        const char *spelling = g_hash_table_lookup(spellings, column->name);
        Column *copy = list_add(arena, &result);
        *copy = *column;
        copy->name = spelling ? spelling : column->name;
    }
    return result;
}

void table_refresh_format(Arena *arena, Table *table)
{
    const char *provider = parameters_get(table->parameters, SPARK_PROVIDER);
    const char *previous = stored_spark_schema(arena, table->parameters);
    bool data_source = table_is_spark_source(table);
    if (!data_source && !*previous)
        return;
    SerDe *serde = own_serde(arena, table);
    const Descriptor *descriptor = table->descriptor;
    if (data_source && descriptor->location)
        parameters_set(arena, &serde->parameters, "path", descriptor->location);
    if (*previous && is_placeholder(descriptor->columns))
        return;
    if (format_is_table_format(format_named(provider)))
        return;
    const char *schema = spark_schema_format(arena, descriptor->columns, table->partition_keys, previous);
    remove_with_prefix(arena, &table->parameters, SPARK_SCHEMA ".part");
    parameters_remove(arena, &table->parameters, SPARK_SCHEMA ".numParts");
    parameters_remove(arena, &table->parameters, SPARK_SCHEMA ".numPartCols");
    parameters_set(arena, &table->parameters, SPARK_SCHEMA, schema);
    write_spark_keys(arena, table, schema);
}

bool table_same_spark_schema(Arena *arena, const Table *a, const Table *b)
{
    const char *schema = stored_spark_schema(arena, a->parameters);
    return *schema && text_equal(schema, stored_spark_schema(arena, b->parameters));
}

int64_t iceberg_metadata_version(const char *name)
{
    const char *digits = name + (*name == 'v');
    size_t count = strspn(digits, "0123456789");
    bool named = g_str_has_suffix(name, ".metadata.json") || g_str_has_suffix(name, ".metadata.json.gz");
    return named && count && count < 10 && strchr(".-", digits[count]) ? g_ascii_strtoll(digits, NULL, 10) : -1;
}
