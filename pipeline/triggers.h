/* Glue's triggers, and all else that makes one run lead to another: a job's `after`, and its retries. */
#pragma once

#include "pipeline/runs.h"

#define TRIGGER_KIND "trigger"

/* The numbers are stored. */
typedef enum { TRIGGER_ON_DEMAND = 1, TRIGGER_SCHEDULED, TRIGGER_CONDITIONAL, TRIGGER_EVENT } TriggerType;
typedef enum { TRIGGER_CREATED = 1, TRIGGER_ACTIVATED, TRIGGER_DEACTIVATED } TriggerState;

typedef struct {
    const char *job, *crawler;
    Parameters arguments;
    MaybeInt timeout_minutes;
    const char *glue_extras;
} TriggerAction;

typedef struct {
    const char *comparison, *job, *state, *crawler, *crawl_state;
} TriggerCondition;

typedef struct {
    MaybeInt logical; /* AND or ANY */
    LIST(TriggerCondition) conditions;
} TriggerPredicate;

typedef struct {
    const char *name, *description, *schedule, *workflow;
    MaybeInt type, state;
    LIST(TriggerAction) actions;
    TriggerPredicate *predicate;
} Trigger;

extern const Shape trigger_shape, trigger_type_shape, trigger_state_shape, trigger_actions_shape,
    trigger_predicate_shape;

/* Rows for a struct that starts with a Trigger: all but its state. */
#define TRIGGER_FIELDS                                                                      \
    FIELD(Trigger, 1, name, &string_shape, .json = "Name"),                                 \
        FIELD(Trigger, 2, description, &string_shape, .json = "Description", .most = 2048), \
        FIELD(Trigger, 3, schedule, &string_shape, .json = "Schedule"),                     \
        FIELD(Trigger, 4, workflow, &string_shape, .json = "WorkflowName"),                 \
        FIELD(Trigger, 5, type, &trigger_type_shape, .json = "Type"),                       \
        FIELD(Trigger, 6, actions, &trigger_actions_shape, .json = "Actions", .most = 50),  \
        FIELD(Trigger, 7, predicate, &trigger_predicate_shape, .json = "Predicate")

MUST_CHECK bool trigger_get(Context *context, const char *name, Trigger *trigger);
MUST_CHECK bool trigger_of(Context *context, const Definition *definition, Trigger *trigger);
MUST_CHECK bool trigger_save(Context *context, const Trigger *trigger, bool is_new);
/* Fires a trigger that is on demand, and activates any other. Not inside a transaction. */
MUST_CHECK bool trigger_start(Context *context, const char *name);
MUST_CHECK bool trigger_stop(Context *context, const char *name);

/* Fires a scheduled trigger. */
extern const Runner trigger_runner;

/* For SchedulerOptions: heeds the runs that have ended, and starts the waiting runs that may start. */
void pipeline_follow_up(Catalog *catalog);
