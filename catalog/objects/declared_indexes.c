/* Records the partition indexes that Glue clients declare. */
#include "catalog/objects/declared_indexes.h"

#include "catalog/internal.h"
#include "catalog/objects/tables.h"

const Shape declared_index_shape = STRUCT_SHAPE(DeclaredIndex,
    FIELD(DeclaredIndex, 1, name, &string_shape, .json = "IndexName", .flags = FIELD_REQUIRED, .most = 255),
    FIELD(DeclaredIndex, 2, keys, &strings_shape, .json = "Keys", .flags = FIELD_REQUIRED, .most = 100));

static const char *unknown_key(const Table *table, const DeclaredIndex *index)
{
    EACH (key, index->keys)
        if (columns_find(table->partition_keys, *key) < 0)
            return *key;
    return NULL;
}

static bool read_indexes(Context *context, const Table *table, DeclaredIndexes *indexes)
{
    g_autoptr(Query) rows =
        sql(context, "SELECT definition FROM declared_indexes WHERE table_id = ? ORDER BY rowid", table->id);
    while (sql_next(rows)) {
        const DeclaredIndex *index = sql_object(rows, 0, &declared_index_shape);
        if (!unknown_key(table, index))
            *list_add(context->arena, indexes) = *index;
    }
    return true;
}

bool declared_indexes_list(Context *context, const Table *table, DeclaredIndexes *indexes)
{
    *indexes = (DeclaredIndexes){0};
    return READING(context, read_indexes(context, table, indexes));
}

static bool insert_index(Context *context, const char *database, const char *name, const DeclaredIndex *index)
{
    Table *table;
    DeclaredIndexes others;
    if (!table_get(context, database, name, &table) || !declared_indexes_list(context, table, &others))
        return false;
    if (text_is_empty(index->name) || index->keys.count == 0)
        return refuse(context, ERROR_INVALID_ARGUMENT, "a partition index needs a name and at least one key");
    if (unknown_key(table, index))
        return refuse(context, ERROR_INVALID_ARGUMENT, "index %s: '%s' is not a partition key of table %s.%s",
                      index->name, unknown_key(table, index), database, name);
    EACH (other, others)
        if (text_equal(other->name, index->name))
            return refuse(context, ERROR_EXISTS, "index %s of table %s.%s already exists", index->name, database, name);
    if (others.count >= MOST_DECLARED_INDEXES)
        return refuse(context, ERROR_REFUSED, "table %s.%s cannot have more than %d partition indexes", database, name,
                      MOST_DECLARED_INDEXES);
    sql_run(context, "INSERT OR REPLACE INTO declared_indexes VALUES (?, ?, ?)", table->id, index->name,
            sql_blob(context, &declared_index_shape, index));
    return true;
}

bool declared_index_add(Context *context, const char *database, const char *table, const DeclaredIndex *index)
{
    return WRITING(context, insert_index(context, database, table, index));
}

static bool delete_index(Context *context, const char *database, const char *table_name, const char *name)
{
    Table *table;
    return table_get(context, database, table_name, &table) &&
           (sql_run(context, "DELETE FROM declared_indexes WHERE table_id = ? AND name = ?", table->id, name) ||
            refuse(context, ERROR_NOT_FOUND, "table %s.%s has no index %s", database, table_name, name));
}

bool declared_index_delete(Context *context, const char *database, const char *table, const char *name)
{
    return WRITING(context, delete_index(context, database, table, name));
}
