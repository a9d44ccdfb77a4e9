/* Finds text that is longer than AWS allows, and new. */
#include "server/glue/lengths.h"

#include "catalog/databases.h"
#include "catalog/partitions.h"
#include "catalog/tables.h"

#include <glib.h>

enum { LONGEST_NAME = 255 };

/* By the member's name in JSON. For a list it is each item's limit, and for a map each value's. */
static const struct {
    const char *member;
    long most;
} limits[] = {
    {"Comment", LONGEST_NAME},
    {"Description", 2048},
    {"Parameters", 512000},
    {"Name", LONGEST_NAME},
    {"Owner", LONGEST_NAME},
    {"TableType", LONGEST_NAME},
    {"SerializationLibrary", LONGEST_NAME},
    {"Type", 131072},
    {"ViewOriginalText", 409600},
    {"ViewExpandedText", 409600},
    {"Location", 2056},
    {"AdditionalLocations", 2056},
    {"LocationUri", 1024},
    {"Values", 1024},
    {"InputFormat", 128},
    {"OutputFormat", 128},
};

enum { LEAST_LIMIT = 128 };

typedef struct {
    const char *text, *member;
    bool is_key;
    long most;
} Excess;
typedef LIST(Excess) Excesses;

static void note_text(Arena *arena, Excess found, Excesses *excesses)
{
    if (strnlen(found.text, LEAST_LIMIT + 1) <= LEAST_LIMIT)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
        if (text_equal(limits[i].member, found.member))
            found.most = found.is_key ? LONGEST_NAME : limits[i].most;
    if (found.most && g_utf8_strlen(found.text, -1) > found.most)
        *list_add(arena, excesses) = found;
}

static void find(Arena *arena, const Shape *shape, const void *value, const char *member, Excesses *excesses)
{
    if (shape->kind == SHAPE_STRING) {
        note_text(arena, (Excess){*(const char *const *)value, .member = member}, excesses);
    } else if (shape == &parameters_shape) {
        EACH (entry, *(const Parameters *)value) {
            note_text(arena, (Excess){entry->key, member, .is_key = true}, excesses);
            note_text(arena, (Excess){entry->value, .member = member}, excesses);
        }
    } else if (shape->kind == SHAPE_LIST) {
        const AnyList *list = value;
        for (size_t i = 0; i < list->count; i++)
            find(arena, shape->element, (const char *)list->items + i * shape->element->size, member, excesses);
    }
    for (size_t i = 0; i < shape->field_count; i++) {
        const Field *field = &shape->fields[i];
        const void *inner = field->json ? field_get(field, value) : NULL;
        if (inner)
            find(arena, field->shape, inner, field->json, excesses);
    }
}

static bool has_excess(ApiCall *call, const Shape *shape, const void *object, Excesses *excesses)
{
    *excesses = (Excesses){0};
    if (call->form == JSON_GLUE)
        find(call->context->arena, shape, object, NULL, excesses);
    return excesses->count > 0;
}

/* `is_found` says how reading `stored` went. One that does not exist excuses nothing. */
static bool excuse(ApiCall *call, bool is_found, const Shape *shape, const void *stored, Excesses *excesses)
{
    if (!is_found)
        return error_forgive_missing(call->context->error);
    Excesses had;
    has_excess(call, shape, stored, &had);
    g_autoptr(GHashTable) texts = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (excess, had)
        g_hash_table_add(texts, (char *)excess->text);
    size_t kept = 0;
    EACH (excess, *excesses)
        if (!g_hash_table_contains(texts, excess->text))
            excesses->items[kept++] = *excess;
    excesses->count = kept;
    return true;
}

static bool refuse_any(ApiCall *call, Excesses excesses)
{
    EACH (excess, excesses)
        return api_fail(call, ERROR_TOO_LARGE,
                        "%s%s: '%.60s...' is longer than Glue's limit of %ld characters. REST and Thrift take it",
                        excess->is_key ? "a key of " : "", excess->member, excess->text, excess->most);
    return true;
}

bool check_database_lengths(ApiCall *call, const char *name, const Database *database)
{
    Excesses excesses;
    Database *stored = NULL;
    if (!has_excess(call, &database_shape, database, &excesses))
        return true;
    if (!name)
        return refuse_any(call, excesses);
    bool is_found = database_get(call->context, name, &stored);
    return excuse(call, is_found, &database_shape, stored, &excesses) && refuse_any(call, excesses);
}

bool check_table_lengths(ApiCall *call, const Table *table)
{
    Excesses excesses;
    Table *stored = NULL;
    if (!has_excess(call, &table_shape, table, &excesses))
        return true;
    bool is_found = table_get(call->context, table->database, table->name, &stored);
    return excuse(call, is_found, &table_shape, stored, &excesses) && refuse_any(call, excesses);
}

bool check_partition_lengths(ApiCall *call, const char *database, const char *table, Strings values,
                             const Partition *partition)
{
    Excesses excesses;
    Table *owner;
    Partition *stored = NULL;
    if (!has_excess(call, &partition_shape, partition, &excesses))
        return true;
    if (!table_get(call->context, database, table, &owner) || !excuse(call, true, &table_shape, owner, &excesses))
        return false;
    if (!values.items)
        return refuse_any(call, excesses);
    bool is_found = partition_get(call->context, owner, (PartitionRef){.values = values}, &stored);
    return excuse(call, is_found, &partition_shape, stored, &excesses) && refuse_any(call, excesses);
}
