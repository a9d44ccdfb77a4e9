/* Looks up the latest run of a job or a crawler. */
#include "cli/run_names.h"

#include "cli/client.h"

#include <glib.h>

typedef struct {
    const char *owners, *runs; /* in the path */
    const char *list, *id;     /* in the reply */
} History;

static const History histories[] = {{"jobs", "runs", "JobRuns", "Id"}, {"crawlers", "crawls", "Crawls", "CrawlId"}};

bool argument_run(Invocation *invocation, const char *text, const char **id)
{
    Arena *arena = invocation->arena;
    *id = text;
    if (!text[strspn(text, G_CSET_DIGITS)])
        return true;
    for (const History *history = histories; history < histories + G_N_ELEMENTS(histories); history++) {
        json_t *reply;
        if (client_list(invocation, rest_path(arena, history->owners, text, history->runs), history->list, 1, &reply)) {
            const json_t *latest = json_array_get(json_object_get(reply, history->list), 0);
            *id = arena_strdup(arena, member_text(latest, history->id));
            return *id || fail(invocation->error, ERROR_NOT_FOUND, "'%s' has not run", text);
        }
        if (!error_forgive_missing(invocation->error))
            return false;
    }
    return fail(invocation->error, ERROR_NOT_FOUND, "there is no job or crawler '%s'", text);
}
