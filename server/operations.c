/* Runs an operation for either API, and words its errors. */
#include "server/operations.h"

#include "base/log.h"
#include "catalog/totals/census.h"
#include "server/http/caller.h"

#include <glib.h>

const Shape nothing_shape = {.kind = SHAPE_STRUCT, .name = "Nothing", .fields = NO_FIELDS};

/* The status is REST's. Glue answers 400 to every fault of the client's. */
static const struct {
    const char *type;
    int status;
} errors[] = {
    [ERROR_NONE] = {"InternalServiceException", HTTP_SERVER_ERROR},
    [ERROR_NO_DATABASE] = {"EntityNotFoundException", HTTP_NOT_FOUND},
    [ERROR_NO_TABLE] = {"EntityNotFoundException", HTTP_NOT_FOUND},
    [ERROR_NOT_FOUND] = {"EntityNotFoundException", HTTP_NOT_FOUND},
    [ERROR_EXISTS] = {"AlreadyExistsException", HTTP_CONFLICT},
    [ERROR_INVALID_OBJECT] = {"InvalidInputException", HTTP_BAD_REQUEST},
    [ERROR_INVALID_ARGUMENT] = {"InvalidInputException", HTTP_BAD_REQUEST},
    [ERROR_REFUSED] = {"InvalidInputException", HTTP_CONFLICT},
    [ERROR_CONFLICT] = {"ConcurrentModificationException", HTTP_CONFLICT},
    [ERROR_RUNNING] = {"CrawlerRunningException", HTTP_CONFLICT},
    [ERROR_UNSUPPORTED] = {"InvalidInputException", HTTP_BAD_REQUEST},
    [ERROR_TOO_LARGE] = {"ValidationException", HTTP_TOO_LARGE},
    [ERROR_IO] = {"InternalServiceException", HTTP_SERVER_ERROR},
    [ERROR_INTERNAL] = {"InternalServiceException", HTTP_SERVER_ERROR},
};

const char *api_error_type(ErrorCode code)
{
    return errors[code].type;
}

static const char *content_type(JsonForm form)
{
    return form == JSON_GLUE ? "application/x-amz-json-1.1" : "application/json";
}

/* A shell's prompt should not follow curl's output on the same line. */
static void end_reply(HttpExchange *exchange, JsonForm form)
{
    exchange->content_type = content_type(form);
    if (form == JSON_REST)
        buffer_append_text(exchange->reply, "\n");
}

void api_refuse(HttpExchange *exchange, JsonForm form, const Error *error, const char *type, int status)
{
    type = exchange->refusal ? exchange->refusal : type;
    Parameter members[] = {{"__type", type ? type : api_error_type(error->code)}, {"Message", error->message}};
    exchange->status = status ? status : errors[error->code].status;
    if (!status && form == JSON_GLUE && exchange->status != HTTP_SERVER_ERROR)
        exchange->status = HTTP_BAD_REQUEST;
    exchange->reply->size = 0;
    json_encode(exchange->reply, &parameters_shape, &(Parameters){.items = members, .count = 2}, form);
    end_reply(exchange, form);
}

/* Without keys neither header is checked: the author is who the client says it is, as over Thrift. */
static const char *author_of(const HttpExchange *exchange)
{
    if (exchange->caller.name)
        return exchange->caller.name;
    const char *author = http_header(exchange, "X-Skep-Author"), *signature = http_header(exchange, "Authorization");
    const char *key = signature ? strstr(signature, "Credential=") : NULL;
    if (text_is_empty(author) && key) {
        key += strlen("Credential=");
        author = arena_strndup(exchange->arena, key, strcspn(key, "/,"));
    }
    if (text_is_empty(author))
        return NULL;
    g_autofree char *valid = g_utf8_make_valid(author, (gssize)strnlen(author, 255));
    return arena_strdup(exchange->arena, valid);
}

static const char *protocol_of(JsonForm form)
{
    return form == JSON_GLUE ? "glue" : "rest";
}

/* skep's own clients name themselves. No other name is taken, since the catalog acts on some (catalog/writers.h). */
static const char *source_of(const HttpExchange *exchange, JsonForm form)
{
    const char *client = http_header(exchange, "X-Skep-Client");
    return text_equal(client, "cli") ? "cli" : text_equal(client, "console") ? "console" : protocol_of(form);
}

/* NULL unless the request has such a string. */
static const char *text_member(const Operation *operation, const void *request, const char *name)
{
    const Field *field = json_field(operation->request, name);
    const char *const *given = field && field->shape->kind == SHAPE_STRING ? field_get(field, request) : NULL;
    return given && **given ? *given : NULL;
}

static const char *catalog_id_of(const Operation *operation, const void *request)
{
    const char *given = text_member(operation, request, "CatalogId");
    return given ? given : DEFAULT_ACCOUNT;
}

static void meter(const Operation *operation, const ApiCall *call, int64_t start, bool ok)
{
    const Context *context = call->context;
    MeteredCall metered = {protocol_of(call->form), operation->name, operation->flags & OPERATION_WAITS ? 0 : start,
                           ok ? ERROR_NONE : context->error->code};
    if (!meters_count(catalog_meters(context->catalog), &metered))
        return;
    const char *database = text_member(operation, call->request, "DatabaseName");
    const char *table = text_member(operation, call->request, "TableName");
    meters_log_slow(&metered, call->caller->name ? call->caller->name : context->author, database,
                    database && !table ? text_member(operation, call->request, "Name") : table);
}

AccessRole api_role_needed(const Operation *operation)
{
    if (operation->flags & OPERATION_ADMIN)
        return ACCESS_ADMIN;
    return operation->flags & OPERATION_WRITES ? ACCESS_WRITE : ACCESS_READ;
}

bool api_require_role(ApiCall *call, AccessRole role, const char *action)
{
    if (caller_require(call->caller, role, action, call->context->error))
        return true;
    call->status = HTTP_FORBIDDEN;
    call->error_type = "AccessDeniedException";
    return false;
}

static bool run(const Operation *operation, ApiCall *call)
{
    call->catalog_id = catalog_id_of(operation, call->request);
    buffer_append_text(call->out, "{");
    if (!(operation->flags & (OPERATION_WRITES | OPERATION_WAITS) ? operation->run(call)
                                                                  : READING(call->context, operation->run(call))))
        return false;
    if (operation->reply)
        json_encode_members(call->out, operation->reply, call->reply, call->form);
    buffer_append_text(call->out, "}");
    return true;
}

void api_answer(HttpExchange *exchange, const Operation *operation, JsonForm form, RequestReader *read, void *data)
{
    Error error;
    error_clear(&error);
    Context context = {.catalog = exchange->catalog,
                       .arena = exchange->arena,
                       .error = &error,
                       .rules = RULES_PLAIN,
                       .author = operation->flags & OPERATION_WRITES ? author_of(exchange) : NULL,
                       .source = source_of(exchange, form)};
    ApiCall call = {.context = &context,
                    .caller = &exchange->caller,
                    .listener = exchange->listener,
                    .form = form,
                    .request = arena_alloc(exchange->arena, operation->request->size),
                    .reply = operation->reply ? arena_alloc(exchange->arena, operation->reply->size) : NULL,
                    .out = exchange->reply};
    int64_t start = g_get_monotonic_time();
    bool ok = api_require_role(&call, api_role_needed(operation), operation->name) &&
              read(exchange, operation, &call, data) && run(operation, &call);
    meter(operation, &call, start, ok);
    if (!ok) {
        api_refuse(exchange, form, &error, call.error_type, form == JSON_REST ? call.status : 0);
        if (exchange->status == HTTP_SERVER_ERROR)
            log_fields("error", "call failed", "protocol", protocol_of(form), "operation", operation->name, "error",
                       error.message);
        return;
    }
    if (operation->flags & OPERATION_SENDS_FILE) {
        exchange->content_type = "application/octet-stream";
        exchange->reply_file = call.reply_file;
        return;
    }
    if (form == JSON_REST)
        exchange->status = call.status                            ? call.status
                           : operation->flags & OPERATION_CREATES ? HTTP_CREATED
                           : operation->reply                     ? HTTP_OK
                                                                  : HTTP_NO_CONTENT;
    if (exchange->status == HTTP_NO_CONTENT)
        exchange->reply->size = 0;
    else
        end_reply(exchange, form);
}
