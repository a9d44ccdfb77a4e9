/* Reads and writes tags. Every kind of definition takes them; any other object needs a row here, and a trigger. */
#include "catalog/objects/tags.h"

#include "catalog/internal.h"
#include "catalog/objects/databases.h"
#include "catalog/objects/tables.h"
#include "catalog/runs/definitions.h"

static bool find_database(Context *context, const char *name, const char **owner)
{
    Database *database;
    if (!database_get(context, name, &database))
        return false;
    *owner = database->name;
    return true;
}

static bool find_table(Context *context, const char *name, const char **owner)
{
    const char *slash = strchr(name, '/');
    Table *table;
    if (!slash)
        return refuse(context, ERROR_INVALID_ARGUMENT, "a table is named as table/DATABASE/TABLE, not table/%s", name);
    if (!table_get(context, arena_strndup(context->arena, name, (size_t)(slash - name)), slash + 1, &table))
        return false;
    *owner = text_of_number(context->arena, table->id);
    return true;
}

static const struct {
    const char *name;
    bool (*find)(Context *context, const char *name, const char **owner);
} kinds[] = {
    {"database", find_database},
    {"table", find_table},
};

static bool find_owner(Context *context, Tagged resource, const char **owner)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (text_equal(kinds[i].name, resource.kind))
            return kinds[i].find(context, resource.name, owner);
    Definition *definition;
    *owner = resource.name;
    return definition_get(context, resource.kind, resource.name, &definition);
}

static bool read_tags(Context *context, Tagged resource, Parameters *tags)
{
    const char *owner;
    if (!find_owner(context, resource, &owner))
        return false;
    g_autoptr(Query) rows =
        sql(context, "SELECT key, value FROM tags WHERE kind = ? AND owner = ? ORDER BY key", resource.kind, owner);
    while (sql_next(rows))
        *list_add(context->arena, tags) = (Parameter){sql_text(rows, 0), sql_text(rows, 1)};
    return true;
}

bool tags_get(Context *context, Tagged resource, Parameters *tags)
{
    *tags = (Parameters){0};
    return READING(context, read_tags(context, resource, tags));
}

static bool check_tag(Context *context, const Parameter *tag)
{
    if (!*tag->key || g_utf8_strlen(tag->key, -1) > LONGEST_TAG_KEY)
        return refuse(context, ERROR_INVALID_ARGUMENT, "tag key '%.40s' must have 1 to %d characters", tag->key,
                      LONGEST_TAG_KEY);
    return g_utf8_strlen(tag->value, -1) <= LONGEST_TAG_VALUE ||
           refuse(context, ERROR_INVALID_ARGUMENT, "the value of tag '%s' is longer than %d characters", tag->key,
                  LONGEST_TAG_VALUE);
}

static bool insert_tags(Context *context, Tagged resource, Parameters tags)
{
    const char *owner;
    if (!find_owner(context, resource, &owner))
        return false;
    EACH (tag, tags) {
        if (!check_tag(context, tag))
            return false;
        sql_run(context, "INSERT OR REPLACE INTO tags VALUES (?, ?, ?, ?)", resource.kind, owner, tag->key, tag->value);
        if (sql_number(context, "SELECT count(*) FROM tags WHERE kind = ? AND owner = ?", resource.kind, owner) >
            MOST_TAGS)
            return refuse(context, ERROR_INVALID_ARGUMENT, "%s %s cannot have more than %d tags", resource.kind,
                          resource.name, MOST_TAGS);
    }
    return true;
}

bool tags_add(Context *context, Tagged resource, Parameters tags)
{
    return WRITING(context, insert_tags(context, resource, tags));
}

static bool delete_tags(Context *context, Tagged resource, Strings keys)
{
    const char *owner;
    if (!find_owner(context, resource, &owner))
        return false;
    EACH (key, keys)
        sql_run(context, "DELETE FROM tags WHERE kind = ? AND owner = ? AND key = ?", resource.kind, owner, *key);
    return true;
}

bool tags_remove(Context *context, Tagged resource, Strings keys)
{
    return WRITING(context, delete_tags(context, resource, keys));
}
