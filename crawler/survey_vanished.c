/* Finds tables and partitions whose files are gone. Each is judged by its registered location, and only if the complete
 * listing found nothing at all there. Before anything is dropped or marked, the store is asked once more. */
#include "base/clock.h"
#include "crawler/survey.h"
#include "storage/folders.h"

enum { MOST_TOLD = 20 };

static const char *consequence(int64_t policy)
{
    return policy == DELETE_FROM_DATABASE ? "it is dropped from the catalog"
           : policy == DELETE_DEPRECATE   ? "it is marked as deprecated"
                                          : "it stays in the catalog";
}

static bool is_gone(Crawl *crawl, const char *place, bool *gone)
{
    bool has_files;
    if (!folder_has_files(crawl->storage, place, &has_files, crawl->error))
        return false;
    *gone = !has_files;
    return true;
}

static void set_deprecation(Crawl *crawl, const Table *old, Change *change, bool deprecated)
{
    if (deprecated == (parameters_get(old->parameters, DEPRECATED_PARAMETER) != NULL))
        return;
    change->table = change->table ? change->table : arena_clone(crawl->arena, old);
    change->report->outcome.value = deprecated ? TABLE_DEPRECATED : TABLE_UPDATED;
    if (deprecated)
        parameters_set(crawl->arena, &change->table->parameters, DEPRECATED_PARAMETER,
                       text_of_number(crawl->arena, now_milliseconds()));
    else
        parameters_remove(crawl->arena, &change->table->parameters, DEPRECATED_PARAMETER);
}

static bool survey_partitions(Crawl *crawl, const Layout *layout, const KnownTable *known, const char *table_key,
                              int64_t policy, Change *change)
{
    Arena *arena = crawl->arena;
    g_autoptr(GString) key = g_string_new(NULL);
    size_t told = 0;
    EACH (partition, known->partitions) {
        bool gone = partition->key &&
                    !g_hash_table_contains(layout->folders,
                                           g_string_append(g_string_assign(key, table_key), partition->key)->str);
        bool acts = policy == DELETE_FROM_DATABASE || (policy == DELETE_DEPRECATE && !partition->deprecated);
        const char *place = gone && acts ? text_concat(arena, change->place, partition->key) : NULL;
        if (place && !is_gone(crawl, place, &gone))
            return false;
        if (gone && acts)
            *list_add(arena, &change->vanished) = (Parameter){partition->name, place};
        if (!gone && partition->key && partition->deprecated)
            *list_add(arena, &change->returned) = partition->name;
        if (gone && told++ < MOST_TOLD)
            findings_add(arena, &change->report->findings, FINDING_VANISHED, partition->key,
                         "has no files any more; %s", consequence(policy));
        else if (gone)
            change->report->findings_left_out++;
    }
    return true;
}

bool survey_vanished(Crawl *crawl, const Target *target, const Layout *layout, const KnownTable *known,
                     const TableMemory *memory, Change *change)
{
    const Crawler *crawler = crawl->plan->crawler;
    const Table *table = known->table;
    const char *key = change->place + strlen(target->place);
    /* A target with nothing in it is more likely a mistake or an outage than a deletion. */
    bool may_act =
        !table_frozen(table) && layout->objects && crawler->recrawl->choice.value != RECRAWL_NEW_FOLDERS_ONLY;
    int64_t policy = may_act ? crawler->change_policy->delete.value : DELETE_LOG;
    if (g_hash_table_contains(layout->folders, key)) {
        if (!table_frozen(table))
            set_deprecation(crawl, table, change, false);
        return survey_partitions(crawl, layout, known, key, policy, change);
    }
    bool gone = true, ours = memory && memory->created &&
                             text_equal(parameters_get(table->parameters, CRAWLER_PARAMETER), crawler->name);
    EACH (partition, known->partitions)
        ours &= partition->key != NULL;
    policy = ours ? policy : DELETE_LOG;
    if (policy != DELETE_LOG && !is_gone(crawl, change->place, &gone))
        return false;
    if (gone)
        findings_add(crawl->arena, &change->report->findings, FINDING_VANISHED, NULL,
                     "its folder has no files any more; %s", consequence(policy));
    if (gone && policy == DELETE_DEPRECATE)
        set_deprecation(crawl, table, change, true);
    if (gone && policy == DELETE_FROM_DATABASE) {
        change->report->outcome.value = TABLE_DELETED;
        change->forgets = true;
    }
    return true;
}
