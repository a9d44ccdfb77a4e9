/* Renders Hive's event messages: JSON whose strings hold the objects in Thrift's JSON protocol. */
#include "server/thrift/event_message.h"

#include "catalog/notices.h"
#include "catalog/objects/constraints.h"
#include "catalog/objects/databases.h"
#include "schema/function.h"
#include "schema/json.h"
#include "schema/views.h"
#include "schema/wire.h"
#include "schema/wire_json.h"

#include <glib.h>

typedef struct {
    Context *context;
    Event *event;
    Buffer *out;
    Buffer embedded;
} Writer;

static void put(Writer *writer, const char *key, const Shape *shape, const void *value)
{
    json_put_key(writer->out, key);
    json_encode(writer->out, shape, value, JSON_REST);
}

static void put_text(Writer *writer, const char *key, const char *text)
{
    put(writer, key, &string_shape, &text);
}

static void put_flag(Writer *writer, const char *key, bool flag)
{
    put_text(writer, key, flag ? "true" : "false");
}

static void put_literal(Writer *writer, const char *key, const char *json)
{
    json_put_key(writer->out, key);
    buffer_append_text(writer->out, json);
}

static void embed(Writer *writer, const Shape *shape, const void *object)
{
    writer->embedded.size = 0;
    wire_json_encode(&writer->embedded, shape, object);
    buffer_append_text(writer->out, "\"");
    json_put_escaped(writer->out, buffer_bytes(&writer->embedded));
    buffer_append_text(writer->out, "\"");
}

static void put_object(Writer *writer, const char *key, const Shape *shape, const void *object)
{
    put_literal(writer, key, object ? "" : "null");
    if (object)
        embed(writer, shape, object);
}

static void put_objects(Writer *writer, const char *key, const Shape *shape, const void *items, size_t count)
{
    put_literal(writer, key, "[");
    for (size_t i = 0; i < count; i++) {
        json_put_comma(writer->out);
        embed(writer, shape, (const char *)items + i * shape->size);
    }
    buffer_append_text(writer->out, "]");
}

static bool decode_other(Writer *writer, const Shape *shape, void *value)
{
    return wire_decode(writer->context->arena, writer->event->other, shape, value, WIRE_STORED, writer->context->error);
}

static bool write_database(Writer *writer)
{
    const Event *event = writer->event;
    put_text(writer, "db", event->database_name);
    if (event->old_database)
        put_object(writer, "dbObjBeforeJson", &database_shape, event->old_database);
    put_object(writer, event->old_database ? "dbObjAfterJson" : "dbJson", &database_shape, event->database);
    return true;
}

static void put_table(Writer *writer, const char *key, const Table *table)
{
    put_text(writer, "db", table->database);
    put_text(writer, "table", table->name);
    put_text(writer, "tableType", table->type);
    put_object(writer, key, &table_shape, table);
}

static bool write_dropped_table(Writer *writer)
{
    put_table(writer, "tableObjJson", writer->event->table);
    return true;
}

static bool write_created_table(Writer *writer)
{
    put_table(writer, "tableObjJson", writer->event->table);
    put_literal(writer, "files", "[]");
    return true;
}

static void put_alter_flags(Writer *writer)
{
    put_flag(writer, "isTruncateOp", writer->event->is_truncate);
    put_literal(writer, "writeId", "0");
}

static bool write_altered_table(Writer *writer)
{
    put_table(writer, "tableObjBeforeJson", writer->event->old_table);
    put_object(writer, "tableObjAfterJson", &table_shape, writer->event->table);
    put_alter_flags(writer);
    return true;
}

static void put_key_values(Writer *writer, const Partition *partition)
{
    Columns keys = writer->event->table->partition_keys;
    buffer_append_text(writer->out, "{");
    for (size_t i = 0; i < keys.count && i < partition->values.count; i++) {
        json_put_comma(writer->out);
        json_encode(writer->out, &string_shape, &keys.items[i].name, JSON_REST);
        buffer_append_text(writer->out, ":");
        json_encode(writer->out, &string_shape, &partition->values.items[i], JSON_REST);
    }
    buffer_append_text(writer->out, "}");
}

static bool write_partition_keys(Writer *writer)
{
    put_table(writer, "tableObjJson", writer->event->table);
    put_literal(writer, "partitions", "[");
    EACH (partition, writer->event->partitions) {
        json_put_comma(writer->out);
        put_key_values(writer, partition);
    }
    buffer_append_text(writer->out, "]");
    return true;
}

static bool write_added_partitions(Writer *writer)
{
    Partitions partitions = writer->event->partitions;
    write_partition_keys(writer);
    put_objects(writer, "partitionListJson", &partition_shape, partitions.items, partitions.count);
    put_literal(writer, "partitionFiles", "[]");
    return true;
}

static bool write_altered_partition(Writer *writer)
{
    const Event *event = writer->event;
    put_table(writer, "tableObjJson", event->table);
    json_put_key(writer->out, "keyValues");
    put_key_values(writer, event->old_partition);
    put_object(writer, "partitionObjBeforeJson", &partition_shape, event->old_partition);
    put_object(writer, "partitionObjAfterJson", &partition_shape, event->partitions.items);
    put_alter_flags(writer);
    return true;
}

static bool write_notice(Writer *writer)
{
    const Event *event = writer->event;
    Notice notice = {0};
    if (!decode_other(writer, &notice_shape, &notice))
        return false;
    put_table(writer, "tableObjJson", event->table);
    put_object(writer, "ptnObjJson", &partition_shape, event->partitions.count ? event->partitions.items : NULL);
    put_flag(writer, text_equal(event->type, "RELOAD") ? "refreshEvent" : "replace", notice.replaces);
    put(writer, "files", &strings_shape, &notice.files);
    return true;
}

static bool write_function(Writer *writer)
{
    Function function = {0};
    if (!decode_other(writer, &function_shape, &function))
        return false;
    put_text(writer, "db", function.database);
    if (text_equal(writer->event->type, "DROP_FUNCTION"))
        put_text(writer, "functionName", function.name);
    else
        put_object(writer, "functionObjJson", &function_shape, &function);
    return true;
}

static bool write_constraints(Writer *writer)
{
    static const char *const keys[CONSTRAINT_KINDS] = {
        "primaryKeyListJson",        "foreignKeyListJson",        "uniqueConstraintListJson",
        "notNullConstraintListJson", "defaultConstraintListJson", "checkConstraintListJson",
    };
    ConstraintSet set = {0};
    if (!decode_other(writer, &constraint_set_shape, &set))
        return false;
    for (ConstraintKind kind = 0; kind < CONSTRAINT_KINDS; kind++) {
        Constraints entries = set.of[kind];
        if (entries.count == 0)
            continue;
        if (text_equal(writer->event->type, "DROP_CONSTRAINT")) {
            put_text(writer, "dbName", entries.items[0].database);
            put_text(writer, "tableName", entries.items[0].table);
            put_text(writer, "constraintName", entries.items[0].name);
        } else {
            put_objects(writer, keys[kind], constraints_shape(kind)->element, entries.items, entries.count);
        }
    }
    return true;
}

static const struct {
    const char *type;
    bool (*write)(Writer *writer);
} writers[] = {
    {"CREATE_DATABASE", write_database},
    {"ALTER_DATABASE", write_database},
    {"DROP_DATABASE", write_database},
    {"CREATE_TABLE", write_created_table},
    {"ALTER_TABLE", write_altered_table},
    {"DROP_TABLE", write_dropped_table},
    {"ADD_PARTITION", write_added_partitions},
    {"ALTER_PARTITION", write_altered_partition},
    {"DROP_PARTITION", write_partition_keys},
    {"INSERT", write_notice},
    {"RELOAD", write_notice},
    {"CREATE_FUNCTION", write_function},
    {"DROP_FUNCTION", write_function},
    {"ADD_PRIMARYKEY", write_constraints},
    {"ADD_FOREIGNKEY", write_constraints},
    {"ADD_UNIQUECONSTRAINT", write_constraints},
    {"ADD_NOTNULLCONSTRAINT", write_constraints},
    {"ADD_DEFAULTCONSTRAINT", write_constraints},
    {"ADD_CHECKCONSTRAINT", write_constraints},
    {"DROP_CONSTRAINT", write_constraints},
};

bool event_type_is_known(const char *type)
{
    for (size_t i = 0; i < G_N_ELEMENTS(writers); i++)
        if (text_equal_nocase(type, writers[i].type))
            return true;
    return false;
}

static void complete_for_hive(Context *context, Event *event)
{
    if (event->database)
        database_for_hive(context, event->database);
    if (event->old_database)
        database_for_hive(context, event->old_database);
    if (event->table)
        table_for_hive(context->arena, event->table);
    if (event->old_table)
        table_for_hive(context->arena, event->old_table);
    if (event->old_partition)
        event->old_partition->descriptor =
            partition_descriptor_for_hive(context->arena, event->table, event->old_partition->descriptor);
    EACH (partition, event->partitions)
        partition->descriptor = partition_descriptor_for_hive(context->arena, event->table, partition->descriptor);
}

bool event_message_write(Context *context, Event *event, Buffer *out)
{
    Writer writer = {context, event, out, .embedded = {0}};
    bool ok = true;
    complete_for_hive(context, event);
    buffer_append_text(out, "{");
    /* Hive's reader refuses a message in which either is null. */
    put_text(&writer, "server", "");
    put_text(&writer, "servicePrincipal", "");
    put(&writer, "timestamp", &i64_shape, &event->time);
    for (size_t i = 0; i < G_N_ELEMENTS(writers); i++)
        if (text_equal(event->type, writers[i].type))
            ok = writers[i].write(&writer);
    buffer_append_text(out, "}");
    buffer_release(&writer.embedded);
    return ok;
}
