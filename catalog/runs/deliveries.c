/* Rows of `receivers`, `deliveries` and `known_drift`. A write that a power cut loses only makes a receiver hear the
 * same id again, so only the one that gives a delivery its id is synced. */
#include "catalog/runs/deliveries.h"

#include "catalog/internal.h"

static bool replace_receivers(Context *context, Strings receivers, int64_t *dropped)
{
    Strings known = sql_strings(context, "SELECT digest FROM receivers");
    EACH (receiver, known)
        if (!strings_contain(receivers, *receiver)) {
            *dropped += sql_number(context, "SELECT count(*) FROM deliveries WHERE receiver = ?", *receiver);
            sql_run(context, "DELETE FROM receivers WHERE digest = ?", *receiver);
        }
    EACH (receiver, receivers)
        sql_run(context, "INSERT OR IGNORE INTO receivers VALUES (?)", *receiver);
    sql_run(context, "UPDATE deliveries SET due_time = 1 WHERE due_time > 1");
    return true;
}

bool receivers_set(Context *context, Strings receivers, int64_t *dropped)
{
    *dropped = 0;
    return TIDYING(context, replace_receivers(context, receivers, dropped));
}

static bool read_next(Context *context, Delivery *delivery)
{
    g_autoptr(Query) row = sql(context,
                               "SELECT run, create_time, due_time, attempts, id, body FROM deliveries "
                               "WHERE receiver = ? ORDER BY due_time, run LIMIT 1",
                               delivery->receiver);
    if (sql_next(row))
        *delivery = (Delivery){delivery->receiver, sql_int(row, 0),  sql_int(row, 1), sql_int(row, 2),
                               sql_int(row, 3),    sql_text(row, 4), sql_text(row, 5)};
    return true;
}

bool delivery_next(Context *context, const char *receiver, Delivery *delivery)
{
    *delivery = (Delivery){.receiver = receiver};
    return READING(context, read_next(context, delivery));
}

static bool update(Context *context, const Delivery *delivery)
{
    sql_run(context,
            "UPDATE deliveries SET due_time = ?, attempts = ?, id = ?, body = ? WHERE receiver = ? AND run = ?",
            delivery->due_time, delivery->attempts, delivery->id, delivery->body, delivery->receiver, delivery->run);
    return true;
}

bool delivery_update(Context *context, const Delivery *delivery)
{
    return TIDYING(context, update(context, delivery));
}

static bool remove_row(Context *context, const Delivery *delivery)
{
    sql_run(context, "DELETE FROM deliveries WHERE receiver = ? AND run = ?", delivery->receiver, delivery->run);
    return true;
}

bool delivery_remove(Context *context, const Delivery *delivery)
{
    return TIDYING(context, remove_row(context, delivery));
}

static bool read_drift(Context *context, const char *receiver, const Run *crawl, Strings *digests)
{
    *digests = sql_strings(context, "SELECT digest FROM known_drift WHERE receiver = ? AND kind = ? AND name = ?",
                           receiver, crawl->kind, crawl->name);
    return true;
}

bool known_drift_get(Context *context, const char *receiver, const Run *crawl, Strings *digests)
{
    return READING(context, read_drift(context, receiver, crawl, digests));
}

static bool fill(Context *context, const Delivery *delivery, const Run *crawl, Strings digests)
{
    if (crawl) {
        sql_run(context, "DELETE FROM known_drift WHERE receiver = ? AND kind = ? AND name = ?", delivery->receiver,
                crawl->kind, crawl->name);
        EACH (digest, digests)
            sql_run(context, "INSERT OR IGNORE INTO known_drift VALUES (?, ?, ?, ?)", delivery->receiver, crawl->kind,
                    crawl->name, *digest);
    }
    return (delivery->body ? update : remove_row)(context, delivery);
}

bool delivery_fill(Context *context, const Delivery *delivery, const Run *crawl, Strings digests)
{
    return delivery->body ? WRITING(context, fill(context, delivery, crawl, digests))
                          : TIDYING(context, fill(context, delivery, crawl, digests));
}

static bool read_count(Context *context, int64_t *count, int64_t *oldest)
{
    *count = sql_number(context, "SELECT count(*) FROM deliveries");
    *oldest = sql_number(context, "SELECT min(create_time) FROM deliveries");
    return true;
}

bool deliveries_count(Context *context, int64_t *count, int64_t *oldest)
{
    return READING(context, read_count(context, count, oldest));
}
