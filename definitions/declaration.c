/* Turns tables into declarations, and declarations into tables. */
#include "definitions/declaration.h"

#include "catalog/objects/versions.h"
#include "definitions/section.h"
#include "schema/types.h"
#include "schema/views.h"

#define COMMENT "comment"

bool parameter_is_implied(const char *key)
{
    static const char *const keys[] = {COMMENT,
                                       "EXTERNAL",
                                       "avro.schema.literal",
                                       "classification",
                                       "delimiter",
                                       "skip.header.line.count",
                                       "table_type",
                                       "transactional",
                                       "areColumnsQuoted",
                                       "columnsOrdered",
                                       "compressionType",
                                       "typeOfData",
                                       "UPDATED_BY_CRAWLER",
                                       "spark.sql.create.version",
                                       "spark.sql.partitionProvider",
                                       NULL};
    return g_strv_contains(keys, key) || parameter_is_routine(key) || text_starts_with(key, "spark.sql.sources.") ||
           text_starts_with(key, "CrawlerSchema") || text_starts_with(key, "skep.");
}

bool formats_equal(Arena *arena, const Format *a, const Format *b)
{
    Parameters first = format_options(arena, a), second = format_options(arena, b);
    return a->kind == b->kind && shape_equal(&parameters_shape, &first, &second);
}

bool table_misleads_spark(const Table *table)
{
    Format format = table_format(table);
    return (format.kind == FORMAT_JSON || format.header_lines || format.quote) && !table_is_spark_source(table);
}

const char *table_why_undeclarable(Arena *arena, const Table *table)
{
    FormatKind kind = table_format(table).kind;
    if (!text_equal(table_hive_type(table), MANAGED_TABLE) && !text_equal(table_hive_type(table), EXTERNAL_TABLE))
        return "it is a view";
    if (format_is_table_format(kind))
        return text_concat(arena, "it is in the ", format_name(kind), " format, which keeps its own schema");
    return kind == FORMAT_UNKNOWN ? "its format is none of json, csv, parquet, orc and avro" : NULL;
}

static Columns in_usual_spelling(Arena *arena, Columns columns)
{
    Columns result = {0};
    EACH (column, columns) {
        Column *copy = list_add(arena, &result);
        Type *type;
        *copy = *column;
        if (type_parse(arena, column->type, &type, &(Error){0}))
            copy->type = type_format(arena, type);
        if (text_is_empty(copy->comment) || text_equal(copy->comment, "from deserializer"))
            copy->comment = NULL;
    }
    return result;
}

/* Leaves out what a new table of the format would have anyway. */
static void take_parameters(Arena *arena, const Table *table, Declaration *declaration)
{
    static const char *const meaningless[] = {"path", "paths", "serialization.format", NULL};
    Table plain = {0};
    table_set_format(arena, &plain, &declaration->format);
    Parameters usual = plain.descriptor->serde->parameters, options = table->descriptor->serde->parameters;
    EACH (parameter, table->parameters)
        if (!parameter_is_implied(parameter->key) &&
            !text_equal(parameter->value, parameters_get(usual, parameter->key)))
            *list_add(arena, &declaration->parameters) = *parameter;
    EACH (option, options)
        if (!g_strv_contains(meaningless, option->key) &&
            !text_equal(option->value, parameters_get(usual, option->key)))
            *list_add(arena, &declaration->serde_parameters) = *option;
    /* The one default of a SerDe that differs from skep's own. */
    if (text_equal(table->descriptor->serde->library, plain.descriptor->serde->library) && declaration->format.quote &&
        !parameters_get(options, "escapeChar") && !parameters_get(table->parameters, "escapeChar"))
        *list_add(arena, &declaration->serde_parameters) = (Parameter){"escapeChar", "\""};
}

Declaration declaration_of(Arena *arena, const Table *stored)
{
    Table table = *stored;
    table_for_hive(arena, &table);
    const char *comment = parameters_get(table.parameters, COMMENT);
    comment = text_is_empty(comment) ? table.description : comment;
    Declaration declaration = {.database = table.database,
                               .name = table.name,
                               .comment = text_is_empty(comment) ? NULL : comment,
                               .location = table_location(&table),
                               .format = table_format(&table),
                               .columns = in_usual_spelling(arena, table_spelled_columns(arena, &table)),
                               .keys = in_usual_spelling(arena, table.partition_keys),
                               .pinned = table.pinned};
    take_parameters(arena, &table, &declaration);
    return declaration;
}

/* A column keeps what the file does not mention. */
static Columns declare_columns(Arena *arena, Columns current, Columns declared)
{
    g_autoptr(GHashTable) by_name = columns_index(arena, current);
    Columns result = {0};
    EACH (column, declared) {
        const Column *old = g_hash_table_lookup(by_name, text_lower(arena, column->name));
        Column *copy = list_add(arena, &result);
        *copy = *column;
        if (old)
            copy->parameters = old->parameters;
        if (text_is_empty(copy->comment))
            copy->comment = old && !copy->comment ? old->comment : NULL;
    }
    return result;
}

static void lower_names(Arena *arena, Columns columns)
{
    EACH (column, columns)
        column->name = text_lower(arena, column->name);
}

/* Gives Spark its own properties, unless the table has options that they cannot say, or that they would replace. */
static void serve_spark_too(Arena *arena, Table *table)
{
    Declaration before = declaration_of(arena, table);
    Table *trial = shape_copy(arena, &table_shape, table);
    table_set_format(arena, trial, &before.format);
    trial->descriptor->serde->library = table->descriptor->serde->library;
    Declaration after = declaration_of(arena, trial);
    if (before.serde_parameters.count == 0 && shape_equal(&parameters_shape, &before.parameters, &after.parameters))
        *table = *trial;
}

static Table *new_table(Arena *arena, const Declaration *declaration)
{
    Table *table = arena_new(arena, Table);
    *table = (Table){.database = declaration->database, .name = declaration->name, .type = EXTERNAL_TABLE};
    table->descriptor = arena_clone(arena, (&(Descriptor){.bucket_count = -1}));
    parameters_set(arena, &table->parameters, "EXTERNAL", "TRUE");
    return table;
}

static Table *build(Arena *arena, const Declaration *declaration, const Table *old)
{
    Table *table = old ? shape_copy(arena, &table_shape, old) : new_table(arena, declaration);
    Declaration current = old ? declaration_of(arena, old) : (Declaration){0};
    Format format = declaration->format;
    if (format.kind == current.format.kind && !format.avro_schema)
        format.avro_schema = current.format.avro_schema;
    if (text_is_empty(format.avro_schema))
        format.avro_schema = NULL;
    bool reformats = !formats_equal(arena, &format, &current.format);

    Columns columns = declare_columns(arena, current.columns, declaration->columns);
    Columns keys = declare_columns(arena, current.keys, declaration->keys);
    const char *location = location_declare(arena, current.location, declaration->location);
    bool reshapes = reformats || !shape_equal(&columns_shape, &columns, &current.columns) ||
                    !shape_equal(&columns_shape, &keys, &current.keys) || location != current.location;
    if (!table->descriptor)
        table->descriptor = arena_new(arena, Descriptor);
    if (reshapes) {
        table->descriptor->columns = columns;
        table->descriptor->location = location;
        table->partition_keys = keys;
    }
    bool outgrows_spark =
        reshapes && format.kind == FORMAT_CSV && table_is_spark_source(table) && table_has_nested_columns(table);
    if (reformats || outgrows_spark)
        table_set_format(arena, table, &format);
    else if (reshapes)
        table_refresh_format(arena, table);

    if (!table->descriptor->serde)
        table->descriptor->serde = arena_new(arena, SerDe);
    SerDe *serde = table->descriptor->serde;
    serde->parameters = parameters_declare(arena, serde->parameters, declaration->serde_parameters);
    table->parameters = parameters_declare(arena, table->parameters, declaration->parameters);
    if (declaration->comment && !text_equal(declaration->comment, current.comment)) {
        table->description = *declaration->comment ? declaration->comment : NULL;
        parameters_set(arena, &table->parameters, COMMENT, table->description);
    }
    if (table_misleads_spark(table))
        serve_spark_too(arena, table);
    table->pinned = declaration->pinned;
    lower_names(arena, table->descriptor->columns);
    return table;
}

Table *declaration_build(Arena *arena, const Declaration *declaration, const Table *old)
{
    Arena scratch = {0};
    Table *table = shape_copy(arena, &table_shape, build(&scratch, declaration, old));
    arena_release(&scratch);
    return table;
}
