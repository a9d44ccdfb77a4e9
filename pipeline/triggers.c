/* Stores and fires triggers, and follows runs up.
 *
 * Firing only leaves runs waiting (catalog/runs/follow_ups.h). One whose job or crawler is busy starts when that is
 * free, so data that arrived during a run is not left lying until the next firing. */
#include "pipeline/triggers.h"

#include "base/log.h"
#include "catalog/runs/follow_ups.h"
#include "crawler/crawlers.h"

#include <glib.h>

#define invalid(context, ...) fail((context)->error, ERROR_INVALID_OBJECT, __VA_ARGS__)

#define CAUSE_TRIGGER "trigger"
#define CAUSE_AFTER "after"

enum { LOGICAL_ANY = 2, MOST_CONDITIONS = 500, FIRING_SECONDS = 60 };

typedef struct ActionExtras {
    const char *security;
    struct ActionExtras *notification;
    MaybeInt delay;
} ActionExtras;

/* clang-format off */
const Shape trigger_type_shape = ENUM_SHAPE("ON_DEMAND", "SCHEDULED", "CONDITIONAL", "EVENT");
const Shape trigger_state_shape = ENUM_SHAPE("CREATED", "ACTIVATED", "DEACTIVATED");
static const Shape logical_shape = ENUM_SHAPE("AND", "ANY");

static const Shape action_extras_shape = STRUCT_SHAPE(ActionExtras,
    MEMBER(ActionExtras, security, "SecurityConfiguration", &string_shape),
    MEMBER(ActionExtras, notification, "NotificationProperty",
           STRUCT_OF(ActionExtras, MEMBER(ActionExtras, delay, "NotifyDelayAfter", &maybe_i32_shape))));

const Shape trigger_actions_shape = LIST_SHAPE(STRUCT_OF(TriggerAction,
    FIELD(TriggerAction, 1, job, &string_shape, .json = "JobName"),
    FIELD(TriggerAction, 2, crawler, &string_shape, .json = "CrawlerName"),
    FIELD(TriggerAction, 3, arguments, &parameters_shape, .json = "Arguments"),
    FIELD(TriggerAction, 4, timeout_minutes, &maybe_i32_shape, .json = "Timeout", .most = LONGEST_TIMEOUT_MINUTES),
    FIELD(TriggerAction, 5, glue_extras, &string_shape, .extras = &action_extras_shape)));

static const Shape condition_shape = STRUCT_SHAPE(TriggerCondition,
    FIELD(TriggerCondition, 1, comparison, &string_shape, .json = "LogicalOperator"),
    FIELD(TriggerCondition, 2, job, &string_shape, .json = "JobName"),
    FIELD(TriggerCondition, 3, state, &string_shape, .json = "State"),
    FIELD(TriggerCondition, 4, crawler, &string_shape, .json = "CrawlerName"),
    FIELD(TriggerCondition, 5, crawl_state, &string_shape, .json = "CrawlState"));

const Shape trigger_predicate_shape = STRUCT_SHAPE(TriggerPredicate,
    FIELD(TriggerPredicate, 1, logical, &logical_shape, .json = "Logical"),
    FIELD(TriggerPredicate, 2, conditions, LIST_OF(&condition_shape), .json = "Conditions", .most = MOST_CONDITIONS));

const Shape trigger_shape = STRUCT_SHAPE(Trigger, TRIGGER_FIELDS,
    FIELD(Trigger, 8, state, &trigger_state_shape, .json = "State"));
/* clang-format on */

bool trigger_of(Context *context, const Definition *definition, Trigger *trigger)
{
    return stored_decode(context, definition->body, &trigger_shape, trigger);
}

bool trigger_get(Context *context, const char *name, Trigger *trigger)
{
    Definition *definition;
    return definition_get(context, TRIGGER_KIND, name, &definition) && trigger_of(context, definition, trigger);
}

static bool read_condition(Context *context, const TriggerCondition *given, RunCondition *condition)
{
    bool is_job = !text_is_empty(given->job);
    if (is_job == !text_is_empty(given->crawler) || (given->comparison && !text_equal(given->comparison, "EQUALS")))
        return invalid(context, "a condition has a JobName or a CrawlerName, and the LogicalOperator EQUALS");
    for (RunState state = RUN_SUCCEEDED; state <= (is_job ? RUN_TIMED_OUT : RUN_STOPPED); state++)
        if (text_equal(is_job ? given->state : given->crawl_state,
                       !is_job && state == RUN_STOPPED ? "CANCELLED" : run_state_name(state))) {
            *condition = (RunCondition){is_job ? JOB_KIND : CRAWLER_KIND, is_job ? given->job : given->crawler, state};
            return true;
        }
    return invalid(context, is_job ? "a condition's State is SUCCEEDED, FAILED, STOPPED or TIMEOUT"
                                   : "a condition's CrawlState is SUCCEEDED, FAILED or CANCELLED");
}

static bool check(Context *context, const Trigger *trigger, RunConditions *conditions)
{
    int64_t type = trigger->type.value;
    if (type == TRIGGER_EVENT || !text_is_empty(trigger->workflow))
        return fail(context->error, ERROR_UNSUPPORTED, "skep has no workflows, and so no EVENT triggers");
    if (!type || !trigger->actions.count)
        return invalid(context, "a trigger needs a Type and Actions");
    EACH (action, trigger->actions)
        if (text_is_empty(action->job) == text_is_empty(action->crawler) || action->timeout_minutes.value < 0)
            return invalid(context, "an action has a JobName or a CrawlerName, and no negative Timeout");
    if ((type == TRIGGER_SCHEDULED) == text_is_empty(trigger->schedule))
        return invalid(context, "a SCHEDULED trigger needs a Schedule, and no other takes one");
    if (trigger->predicate)
        EACH (condition, trigger->predicate->conditions)
            if (!read_condition(context, condition, list_add(context->arena, conditions)))
                return false;
    return (type == TRIGGER_CONDITIONAL) == (conditions->count > 0) ||
           invalid(context, "a CONDITIONAL trigger needs Conditions, and no other takes any");
}

static bool write_trigger(Context *context, const Trigger *trigger, RunConditions conditions, bool is_new)
{
    Definition definition = {.kind = TRIGGER_KIND,
                             .name = trigger->name,
                             .body = stored_encode(context, &trigger_shape, trigger),
                             .schedule = trigger->schedule,
                             .paused = trigger->state.value != TRIGGER_ACTIVATED};
    if (!(is_new ? definition_create : definition_update)(context, &definition))
        return false;
    conditions_set(context, (Watcher){TRIGGER_KIND, trigger->name},
                   definition.paused ? (RunConditions){0} : conditions);
    return true;
}

bool trigger_save(Context *context, const Trigger *trigger, bool is_new)
{
    RunConditions conditions = {0};
    return check(context, trigger, &conditions) &&
           ATOMICALLY(context, write_trigger(context, trigger, conditions, is_new));
}

static void await_job(Context *context, const char *name, const char *cause, const RunOrder *order)
{
    waiting_run_add(context, &(WaitingRun){.kind = JOB_KIND,
                                           .name = name,
                                           .cause = cause,
                                           .request = stored_encode(context, &run_order_shape, order)});
}

static void fire(Context *context, const Trigger *trigger)
{
    EACH (action, trigger->actions)
        if (text_is_empty(action->job))
            waiting_run_add(context,
                            &(WaitingRun){.kind = CRAWLER_KIND, .name = action->crawler, .cause = CAUSE_TRIGGER});
        else
            await_job(context, action->job, CAUSE_TRIGGER,
                      &(RunOrder){.arguments = action->arguments,
                                  .timeout_minutes = action->timeout_minutes.value,
                                  .trigger = trigger->name});
}

static bool set_state(Context *context, const char *name, TriggerState state)
{
    Trigger trigger;
    if (!trigger_get(context, name, &trigger))
        return false;
    if (trigger.type.value != TRIGGER_ON_DEMAND) {
        trigger.state.value = state;
        return trigger_save(context, &trigger, false);
    }
    if (state != TRIGGER_ACTIVATED)
        return fail(context->error, ERROR_REFUSED, "trigger '%s' fires only on demand, so it cannot be stopped", name);
    EACH (action, trigger.actions) {
        Definition *definition;
        bool is_job = !text_is_empty(action->job);
        if (!definition_get(context, is_job ? JOB_KIND : CRAWLER_KIND, is_job ? action->job : action->crawler,
                            &definition))
            return false;
    }
    fire(context, &trigger);
    return true;
}

bool trigger_start(Context *context, const char *name)
{
    if (!ATOMICALLY(context, set_state(context, name, TRIGGER_ACTIVATED)))
        return false;
    pipeline_follow_up(context->catalog);
    return true;
}

bool trigger_stop(Context *context, const char *name)
{
    return ATOMICALLY(context, set_state(context, name, TRIGGER_DEACTIVATED));
}

static bool fire_by_name(Context *context, const char *name)
{
    Trigger trigger;
    if (!trigger_get(context, name, &trigger))
        return false;
    fire(context, &trigger);
    return true;
}

static bool do_firing(Context *context, ActiveRun *active, Run *run)
{
    (void)active;
    return ATOMICALLY(context, fire_by_name(context, run->name));
}

const Runner trigger_runner = {.kind = TRIGGER_KIND, .work = do_firing, .timeout_seconds = FIRING_SECONDS};

static bool tell(Context *context, Watcher watcher, const Run *run)
{
    RunState state = run->state == RUN_TIMED_OUT && text_equal(run->kind, CRAWLER_KIND) ? RUN_FAILED : run->state;
    if (text_equal(watcher.kind, JOB_KIND)) {
        if (conditions_meet(context, watcher, run, state, false))
            await_job(context, watcher.name, CAUSE_AFTER, &(RunOrder){0});
        return true;
    }
    /* As in Glue, so that a run by hand does not set off a chain of triggers. */
    if (!text_equal(run->cause, CAUSE_TRIGGER))
        return true;
    Trigger trigger;
    if (!trigger_get(context, watcher.name, &trigger))
        return false;
    if (conditions_meet(context, watcher, run, state, trigger.predicate->logical.value == LOGICAL_ANY))
        fire(context, &trigger);
    return true;
}

/* Nobody is told of a failure that will be retried. */
static bool heed(Context *context, const Run *run)
{
    RunOrder order = {0};
    RunOutcome outcome = {0};
    if (text_equal(run->kind, JOB_KIND) &&
        (!run_order_of(context, run, &order) || !run_outcome_of(context, run, &outcome)))
        return false;
    if (outcome.is_retried) {
        order.attempt++;
        order.previous_run = run->id;
        await_job(context, run->name, run->cause, &order);
        return true;
    }
    Watchers watchers = conditions_watchers(context, run);
    EACH (watcher, watchers)
        if (!tell(context, *watcher, run))
            return false;
    return true;
}

static bool heed_all(Context *context)
{
    Run *run;
    for (int64_t id; (id = unheeded_run_take(context));)
        if (run_get(context, id, &run) ? !heed(context, run) : !error_forgive_missing(context->error))
            return false;
    return true;
}

static bool take_waiting(Context *context, const void *waiting)
{
    return waiting_run_take(context, ((const WaitingRun *)waiting)->id);
}

static bool start_waiting(Context *context, const WaitingRun *waiting)
{
    Error *error = context->error;
    StoredJob job = {0};
    int64_t id;
    context->source = waiting->cause;
    if ((!text_equal(waiting->kind, JOB_KIND) || stored_job_get(context, waiting->name, &job)) &&
        run_start(context,
                  &(RunRequest){waiting->kind, waiting->name, waiting->request, job_most_at_once(&job),
                                .along = take_waiting, .data = waiting},
                  &id))
        return true;
    if (error->code == ERROR_NOT_FOUND) {
        log_warning("a trigger cannot start its action: %s", error->message);
        error_clear(error);
        if (ATOMICALLY(context, take_waiting(context, waiting)))
            return true;
    }
    if (error->code != ERROR_RUNNING && error->code != ERROR_CONFLICT)
        return false;
    error_clear(error);
    return true;
}

static bool start_queued(Context *context, const Run *run)
{
    StoredJob job;
    int64_t id;
    context->source = run->cause;
    if (stored_job_get(context, run->name, &job) &&
        run_start(context, &(RunRequest){run->kind, run->name, run->request, job_most_at_once(&job), .queued = run->id},
                  &id))
        return true;
    if (error_forgive_missing(context->error))
        return run_stop(context, run->id);
    return false;
}

/* Each job's in order: after one that must wait on, none is tried. */
static bool start_all_queued(Context *context)
{
    Runs queued;
    Strings busy = {0};
    if (!runs_queued(context, &queued))
        return false;
    EACH (run, queued) {
        if (strings_contain(busy, run->name) || start_queued(context, run))
            continue;
        if (context->error->code >= ERROR_IO)
            return false;
        if (context->error->code == ERROR_RUNNING)
            *list_add(context->arena, &busy) = run->name;
        error_clear(context->error);
    }
    return true;
}

static bool follow_up(Context *context)
{
    bool pending;
    WaitingRuns runs = {0};
    if (!follow_ups_pending(context, &pending) ||
        (pending && (!ATOMICALLY(context, heed_all(context)) || !waiting_runs_list(context, &runs))))
        return false;
    EACH (waiting, runs)
        if (!start_waiting(context, waiting))
            return false;
    return start_all_queued(context);
}

void pipeline_follow_up(Catalog *catalog)
{
    Arena arena = {0};
    Error error = {0};
    if (!follow_up(&(Context){.catalog = catalog, .arena = &arena, .error = &error}))
        log_error("cannot start the runs that follow others, and will try again within a minute: %s", error.message);
    arena_release(&arena);
}
