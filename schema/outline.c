/* Makes outlines, and asks them about a table's texts. */
#include "schema/outline.h"

#include "schema/formats.h"
#include "schema/views.h"

#include <glib.h>

enum { LEAST_FILTER_BYTES = 16, MOST_FILTER_BYTES = 512 };

/* clang-format off */
const Shape table_outline_shape = STRUCT_SHAPE(TableOutline,
    FIELD(TableOutline, 1, id, &i64_shape),
    FIELD(TableOutline, 2, type, &string_shape),
    FIELD(TableOutline, 3, comment, &string_shape),
    FIELD(TableOutline, 4, description, &string_shape),
    FIELD(TableOutline, 5, owner, &string_shape),
    FIELD(TableOutline, 6, owner_type, &maybe_i32_shape),
    FIELD(TableOutline, 7, format, &string_shape),
    FIELD(TableOutline, 8, columns, &i32_shape),
    FIELD(TableOutline, 9, pinned, &bool_shape),
    FIELD(TableOutline, 10, is_partitioned, &bool_shape),
    FIELD(TableOutline, 11, trigrams, &binary_shape));
/* clang-format on */

static void add_text(Arena *arena, Strings *texts, const char *text)
{
    if (text)
        *list_add(arena, texts) = text_lower(arena, text);
}

static void add_columns(Arena *arena, Strings *texts, Columns columns)
{
    EACH (column, columns) {
        add_text(arena, texts, column->name);
        add_text(arena, texts, column->comment);
    }
}

Strings table_texts(Arena *arena, const Table *table)
{
    const char *own[] = {table->name, table->database, table->description, table->owner, table_location(table)};
    Strings texts = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
        add_text(arena, &texts, own[i]);
    EACH (parameter, table->parameters)
        add_text(arena, &texts, parameter->value);
    add_columns(arena, &texts, table_columns(table));
    add_columns(arena, &texts, table->partition_keys);
    return texts;
}

static bool has_trigram(const char *at)
{
    return at[0] && at[1] && at[2];
}

static size_t bit_of(const char *at, size_t filter_bytes)
{
    uint32_t trigram = (uint32_t)((uint8_t)at[0] << 16 | (uint8_t)at[1] << 8 | (uint8_t)at[2]);
    return (uint64_t)(trigram * UINT32_C(0x9e3779b1)) * filter_bytes * 8 >> 32;
}

/* With a bit for each byte of text. Trigrams repeat, so about a third of the bits get set. */
static Bytes trigrams_of(Arena *arena, Strings texts)
{
    size_t length = 0;
    EACH (text, texts)
        length += strlen(*text);
    size_t size = CLAMP(length / 8, LEAST_FILTER_BYTES, MOST_FILTER_BYTES);
    uint8_t *bits = arena_alloc(arena, size);
    EACH (text, texts) {
        for (const char *at = *text; has_trigram(at); at++) {
            size_t bit = bit_of(at, size);
            bits[bit / 8] |= 1U << bit % 8;
        }
    }
    return (Bytes){(const char *)bits, size};
}

bool outline_may_mention(const TableOutline *outline, const char *text)
{
    for (const char *at = text; outline->trigrams.size && has_trigram(at); at++) {
        size_t bit = bit_of(at, outline->trigrams.size);
        if (!((uint8_t)outline->trigrams.data[bit / 8] >> bit % 8 & 1))
            return false;
    }
    return true;
}

TableOutline table_outline(Arena *arena, const Table *table)
{
    FormatKind format = table_format(table).kind;
    return (TableOutline){
        .name = table->name,
        .id = table->id,
        .type = table_hive_type(table),
        .comment = parameters_get(table->parameters, "comment"),
        .description = table->description,
        .owner = table->owner,
        .owner_type = table->owner_type,
        .format = table_is_view(table)       ? "view"
                  : format == FORMAT_UNKNOWN ? NULL
                                             : format_name(format),
        .columns = (int64_t)(table_columns(table).count + table->partition_keys.count),
        .pinned = table->pinned,
        .is_partitioned = table->partition_keys.count > 0,
        .trigrams = trigrams_of(arena, table_texts(arena, table)),
    };
}
