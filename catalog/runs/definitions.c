/* Rows of `definitions`. */
#include "catalog/runs/definitions.h"

#include "base/cron.h"
#include "catalog/internal.h"
#include "catalog/objects/rules.h"
#include "catalog/runs/runs.h"
#include "catalog/runs/scheduler.h"
#include "schema/wire.h"

#define SELECT_DEFINITIONS \
    "SELECT kind, name, body, schedule, is_paused, due_time, create_time, update_time, version FROM definitions "

static bool read_rows(Context *context, Query *query, Definitions *definitions)
{
    g_autoptr(Query) rows = query;
    *definitions = (Definitions){0};
    while (sql_next(rows)) {
        Bytes body = sql_bytes(rows, 2);
        *list_add(context->arena, definitions) = (Definition){
            sql_text(rows, 0), sql_text(rows, 1), {arena_copy(context->arena, body.data, body.size), body.size},
            sql_text(rows, 3), sql_int(rows, 4),  sql_int(rows, 5),
            sql_int(rows, 6),  sql_int(rows, 7),  sql_int(rows, 8)};
    }
    return true;
}

bool definitions_list(Context *context, const char *kind, Page page, Definitions *definitions)
{
    return READING(context,
                   read_rows(context,
                             sql(context, SELECT_DEFINITIONS "WHERE kind = ? AND name > ? ORDER BY name LIMIT ?", kind,
                                 page.after ? page.after : "", page.limit.set ? page.limit.value : -1),
                             definitions));
}

bool definition_get(Context *context, const char *kind, const char *name, Definition **definition)
{
    Definitions found;
    if (!READING(context, read_rows(context, sql(context, SELECT_DEFINITIONS "WHERE kind = ? AND name = ?", kind, name),
                                    &found)))
        return false;
    *definition = found.items;
    return found.count || refuse(context, ERROR_NOT_FOUND, "there is no %s '%s'", kind, name ? name : "");
}

static bool set_due_time(Context *context, Definition *definition, int64_t now)
{
    Cron cron;
    if (definition->schedule && !cron_parse(definition->schedule, &cron, context->error))
        return false;
    definition->due_time = definition->schedule && !definition->paused ? cron_next(&cron, now) : 0;
    return true;
}

static bool store(Context *context, Definition *definition, const Definition *old)
{
    int64_t now = scheduler_now(context->catalog) / 1000;
    if (text_is_empty(definition->schedule))
        definition->schedule = NULL;
    if (old && text_equal(old->schedule, definition->schedule) && old->paused == definition->paused)
        definition->due_time = old->due_time;
    else if (!set_due_time(context, definition, now))
        return false;
    definition->create_time = old ? old->create_time : now;
    definition->update_time = now;
    definition->version = old ? old->version + 1 : 1;
    sql_run(context, "INSERT OR REPLACE INTO definitions VALUES (?, ?, ?, ?, ?, nullif(?, 0), ?, ?, ?)",
            definition->kind, definition->name, definition->body, definition->schedule, definition->paused,
            definition->due_time, definition->create_time, now, definition->version);
    return true;
}

static bool check_absent(Context *context, const Definition *definition)
{
    return !sql_number(context, "SELECT 1 FROM definitions WHERE kind = ? AND name = ?", definition->kind,
                       definition->name) ||
           refuse(context, ERROR_EXISTS, "%s '%s' already exists", definition->kind, definition->name);
}

bool definition_create(Context *context, Definition *definition)
{
    const char *lowered = definition->name;
    return rules_name(context, definition->kind, &lowered) &&
           WRITING(context, check_absent(context, definition) && store(context, definition, NULL));
}

bool definition_update(Context *context, Definition *definition)
{
    Definition *old;
    return WRITING(context, definition_get(context, definition->kind, definition->name, &old) &&
                                store(context, definition, old));
}

static bool delete_rows(Context *context, const char *kind, const char *name)
{
    sql_run(context, "DELETE FROM definitions WHERE kind = ? AND name = ?", kind, name);
    sql_run(context, "DELETE FROM runs WHERE kind = ? AND name = ?", kind, name);
    return true;
}

bool definition_delete(Context *context, const char *kind, const char *name)
{
    Definition *old;
    return WRITING(context, definition_get(context, kind, name, &old) && runs_require_fewer(context, kind, name, 1) &&
                                delete_rows(context, kind, name));
}

bool definitions_take_due(Context *context, int64_t now, Definitions *due)
{
    read_rows(context, sql(context, SELECT_DEFINITIONS "WHERE due_time <= ? ORDER BY due_time", now), due);
    EACH (definition, *due) {
        if (!set_due_time(context, definition, now))
            return false;
        sql_run(context, "UPDATE definitions SET due_time = nullif(?, 0) WHERE kind = ? AND name = ?",
                definition->due_time, definition->kind, definition->name);
    }
    return true;
}

Bytes stored_encode(Context *context, const Shape *shape, const void *value)
{
    return sql_blob(context, shape, value);
}

bool stored_decode(Context *context, Bytes bytes, const Shape *shape, void *value)
{
    memset(value, 0, shape->size);
    return !bytes.size || wire_decode(context->arena, bytes, shape, value, WIRE_STORED, context->error);
}
