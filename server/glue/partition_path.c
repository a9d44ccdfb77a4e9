/* Reads partition values from a path. */
#include "server/glue/partition_path.h"

#include "catalog/objects/tables.h"
#include "catalog/partitions/partitions.h"

#include <glib.h>

static const Shape partition_key_shape =
    STRUCT_SHAPE(PartitionRef,
    MEMBER(PartitionRef, values, "Values", &strings_shape, .flags = FIELD_REQUIRED));
const Shape partition_keys_shape = LIST_SHAPE(&partition_key_shape);

static bool unescape(ApiCall *call, const char *start, const char *end, const char **text)
{
    g_autofree char *plain = g_uri_unescape_segment(start, end, NULL);
    if (!plain || !g_utf8_validate(plain, -1, NULL))
        return api_fail(call, ERROR_INVALID_ARGUMENT, "'%.100s' is not percent-encoded UTF-8", start);
    *text = arena_strdup(call->context->arena, plain);
    return true;
}

static bool refuse_path(ApiCall *call, const Table *table, const char *path)
{
    const char *form = "";
    EACH (key, table->partition_keys)
        form = text_concat(call->context->arena, form, *form ? "/" : "", key->name, "=VALUE");
    return api_fail(call, ERROR_INVALID_ARGUMENT, "'%.200s' does not name a partition of table %s.%s: write %s", path,
                    table->database, table->name, form);
}

static bool read_segments(ApiCall *call, const Table *table, const char *path, Strings *values)
{
    Columns keys = table->partition_keys;
    g_auto(GStrv) segments = g_strsplit(path, "/", -1);
    if (g_strv_length(segments) != keys.count)
        return refuse_path(call, table, path);
    *values = (Strings){.items = arena_array(call->context->arena, const char *, keys.count), .count = keys.count};
    for (size_t i = 0; i < keys.count; i++) {
        const char *equals = strchr(segments[i], '='), *key = NULL;
        if (equals && !unescape(call, segments[i], equals, &key))
            return false;
        int position = key ? columns_find(keys, key) : (int)i;
        if (position < 0 || values->items[position])
            return refuse_path(call, table, path);
        if (!unescape(call, equals ? equals + 1 : segments[i], NULL, &values->items[position]))
            return false;
    }
    return true;
}

bool partition_path_values(ApiCall *call, const char *database, const char *name, const char *path, Strings *values)
{
    Table *table;
    if (!path)
        return true;
    if (!table_get(call->context, database, name, &table))
        return false;
    if (table->partition_keys.count == 0)
        return api_fail(call, ERROR_INVALID_ARGUMENT, "table %s.%s is not partitioned", table->database, table->name);
    /* A client that is generated from the OpenAPI document encodes the whole name as one segment. */
    const char *first_key = text_concat(call->context->arena, table->partition_keys.items[0].name, "%3D");
    bool is_encoded_whole = !strpbrk(path, "/=") && g_ascii_strncasecmp(path, first_key, strlen(first_key)) == 0;
    return (!is_encoded_whole || unescape(call, path, NULL, &path)) && read_segments(call, table, path, values);
}
