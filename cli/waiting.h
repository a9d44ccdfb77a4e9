/* Waits for a crawl or a run. It is the server's, so an interrupt must be passed on. A second one ends the command. */
#pragma once

#include "cli/client.h"

/* How REST shows one kind of run. */
typedef struct {
    const char *collection; /* the segment after /v1 */
    const char *member;     /* of the reply */
    bool (*has_ended)(const json_t *run);
} Awaited;

/* From here on, an interrupt is kept for await_end. */
void hold_interrupts(void);

/* Shows progress at a terminal. Forgets earlier replies; `run` is part of the last one. */
MUST_CHECK bool await_end(Invocation *invocation, const Awaited *kind, const char *id, json_t **run);
