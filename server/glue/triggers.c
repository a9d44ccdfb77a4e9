/* Glue's operations on triggers. */
#include "pipeline/triggers.h"

#include "catalog/objects/tags.h"
#include "server/glue/stored.h"

enum { LARGEST_PAGE = 200, LARGEST_BATCH = 100 };

typedef struct {
    Trigger trigger; /* first, for TRIGGER_FIELDS */
    Trigger *update;
    const char *name, *job, *next_token;
    MaybeInt limit;
    Strings names;
    Parameters tags;
    bool starts;
} Request;

typedef struct {
    const char *name;
    void *trigger;
} Reply;

typedef struct {
    Trigger trigger; /* first, for TRIGGER_FIELDS */
    int64_t due_time;
} TriggerView;

static const Shape view_shape =
    STRUCT_SHAPE(TriggerView, TRIGGER_FIELDS,
    MEMBER(TriggerView, trigger.state, "State", &trigger_state_shape),
    MEMBER(TriggerView, due_time, "NextTime", &i64_shape, .flags = FIELD_TIME | FIELD_NOT_GLUE));

static bool view_trigger(Context *context, const Definition *definition, void *view)
{
    ((TriggerView *)view)->due_time = definition->due_time;
    return trigger_of(context, definition, view);
}

static bool starts_job(const ApiCall *call, const Definition *definition, const void *view)
{
    (void)definition;
    const char *job = ((const Request *)call->request)->job;
    EACH (action, ((const Trigger *)view)->actions)
        if (!job || text_equal(action->job, job))
            return true;
    return false;
}

static const Viewer viewer = {TRIGGER_KIND, &view_shape, view_trigger, starts_job};

/* Most replies only repeat the name. */
static const char *name_of(ApiCall *call)
{
    return ((Reply *)call->reply)->name = ((Request *)call->request)->name;
}

static bool create_trigger(ApiCall *call)
{
    Request *request = call->request;
    Context *context = call->context;
    Trigger *trigger = &request->trigger;
    ((Reply *)call->reply)->name = trigger->name;
    if (request->starts && trigger->type.value == TRIGGER_ON_DEMAND)
        return api_fail(call, ERROR_INVALID_ARGUMENT, "an ON_DEMAND trigger cannot have StartOnCreation");
    trigger->state = (MaybeInt)SOME(request->starts ? TRIGGER_ACTIVATED : TRIGGER_CREATED);
    return ATOMICALLY(context, trigger_save(context, trigger, true) &&
                                   tags_add(context, (Tagged){TRIGGER_KIND, trigger->name}, request->tags));
}

static bool get_trigger(ApiCall *call)
{
    return stored_view(call->context, &viewer, name_of(call), &((Reply *)call->reply)->trigger);
}

static bool get_triggers(ApiCall *call)
{
    return stored_list(call, &viewer, LISTING_OF((Request *)call->request), "Triggers", false);
}

static bool list_triggers(ApiCall *call)
{
    return stored_list(call, &viewer, LISTING_OF((Request *)call->request), "TriggerNames", true);
}

static bool batch_get_triggers(ApiCall *call)
{
    return stored_batch(call, &viewer, ((Request *)call->request)->names);
}

static bool update(Context *context, const char *name, Trigger *trigger)
{
    Trigger old;
    if (!trigger_get(context, name, &old))
        return false;
    trigger->name = name;
    keep_unsent_members(&trigger_shape, trigger, &old);
    return trigger_save(context, trigger, false);
}

static bool update_trigger(ApiCall *call)
{
    Trigger *trigger = ((Request *)call->request)->update;
    return ATOMICALLY(call->context, update(call->context, name_of(call), trigger) && get_trigger(call));
}

static bool delete_trigger(ApiCall *call)
{
    Error *error = call->context->error;
    if (definition_delete(call->context, TRIGGER_KIND, name_of(call)) ||
        (call->form == JSON_GLUE && error_forgive_missing(error)))
        return true;
    call->error_type = error->code == ERROR_RUNNING ? "ConcurrentModificationException" : NULL;
    return false;
}

static bool start_trigger(ApiCall *call)
{
    return trigger_start(call->context, name_of(call));
}

static bool stop_trigger(ApiCall *call)
{
    return trigger_stop(call->context, name_of(call));
}

#define NAMED REQUIRED_TEXT(Request, name, "Name")
#define TAGS MEMBER(Request, tags, "Tags", &parameters_shape)
#define LISTED PAGED(Request, LARGEST_PAGE), MEMBER(Request, job, "DependentJobName", &string_shape)

/* clang-format off */
static const Shape update_shape = STRUCT_SHAPE(Trigger, TRIGGER_FIELDS);
static const Shape name_reply = STRUCT_SHAPE(Reply, MEMBER(Reply, name, "Name", &string_shape));
static const Shape trigger_reply = STRUCT_SHAPE(Reply, MEMBER(Reply, trigger, "Trigger", &view_shape));

const Operation api_trigger_operations[] = {
    {"GetTriggers", get_triggers, STRUCT_OF(Request, LISTED), PAGE_OF("Triggers", &view_shape),
     .route = "GET /v1/triggers", .summary = "List triggers"},
    {"ListTriggers", list_triggers, STRUCT_OF(Request, LISTED, TAGS), PAGE_OF("TriggerNames", &string_shape),
     .summary = "List the names of triggers that have some tags"},
    {"BatchGetTriggers", batch_get_triggers,
     STRUCT_OF(Request, MEMBER(Request, names, "TriggerNames", &strings_shape, .flags = FIELD_REQUIRED,
                               .most = LARGEST_BATCH)),
     BATCH_OF("Triggers", "TriggersNotFound", &view_shape), .summary = "Get several triggers"},
    {"CreateTrigger", create_trigger,
     STRUCT_OF(Request, TRIGGER_FIELDS, TAGS, MEMBER(Request, starts, "StartOnCreation", &bool_shape)), &name_reply,
     .flags = OPERATION_WRITES | OPERATION_CREATES, .route = "POST /v1/triggers", .summary = "Create a trigger"},
    {"GetTrigger", get_trigger, STRUCT_OF(Request, NAMED), &trigger_reply,
     .route = "GET /v1/triggers/{name}", .summary = "Get a trigger"},
    {"UpdateTrigger", update_trigger,
     STRUCT_OF(Request, NAMED, MEMBER(Request, update, "TriggerUpdate", &update_shape, .flags = FIELD_REQUIRED)),
     &trigger_reply, .flags = OPERATION_WRITES,
     .route = "PATCH /v1/triggers/{name}", .body = "TriggerUpdate", .summary = "Change members of a trigger"},
    {"DeleteTrigger", delete_trigger, STRUCT_OF(Request, NAMED), &name_reply, .flags = OPERATION_WRITES,
     .route = "DELETE /v1/triggers/{name}", .summary = "Delete a trigger"},
    {"StartTrigger", start_trigger, STRUCT_OF(Request, NAMED), &name_reply, .flags = OPERATION_WRITES,
     .route = "POST /v1/triggers/{name}/start", .summary = "Fire a trigger that is on demand, or activate another"},
    {"StopTrigger", stop_trigger, STRUCT_OF(Request, NAMED), &name_reply, .flags = OPERATION_WRITES,
     .route = "POST /v1/triggers/{name}/stop", .summary = "Deactivate a trigger"},
    {0},
};
/* clang-format on */
