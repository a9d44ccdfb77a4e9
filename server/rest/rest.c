/* Routes a REST request to its operation, and gathers the request from the path, the query and the body. */
#include "server/rest/rest.h"

#include "catalog/totals/census.h"
#include "server/rest/openapi.h"
#include "server/rest/routes.h"

#include <glib.h>

/* An argument goes by the member's name in C, or by its name in Glue. */
static const Field *argument_field(const Shape *shape, const char *name)
{
    for (const Field *field = shape->fields; field < shape->fields + shape->field_count; field++)
        if (text_equal(field->member, name))
            return field;
    return json_field(shape, name);
}

static bool set_argument(const Operation *operation, ApiCall *call, Parameter argument, bool is_in_path)
{
    Context *context = call->context;
    bool stays_encoded = is_in_path && g_str_has_suffix(argument.key, "...");
    const char *name =
        stays_encoded ? arena_strndup(context->arena, argument.key, strcspn(argument.key, ".")) : argument.key;
    const Field *field = argument_field(operation->request, name);
    if (!field || (!is_in_path && route_sets(context->arena, operation, field)))
        return api_fail(call, ERROR_INVALID_ARGUMENT, "%s takes no argument '%.100s'", operation->route, name);
    g_autofree char *text = stays_encoded ? g_strdup(argument.value) : g_uri_unescape_string(argument.value, NULL);
    if (!text)
        return api_fail(call, ERROR_INVALID_ARGUMENT, "%s: '%.100s' is not percent-encoded text. Write %% as %%25",
                        name, argument.value);
    if (json_decode_argument(context->arena, text, field, call->request, context->error))
        return true;
    error_prefix(context->error, "%s: ", name);
    return false;
}

static bool set_arguments(const Operation *operation, ApiCall *call, Parameters arguments, bool are_in_path)
{
    EACH (argument, arguments)
        if (!set_argument(operation, call, *argument, are_in_path))
            return false;
    return true;
}

static bool read_body(const Operation *operation, ApiCall *call, Bytes body)
{
    Context *context = call->context;
    const Field *field = operation->body ? json_field(operation->request, operation->body) : NULL;
    void *value = field ? field_put(context->arena, field, call->request) : call->request;
    if (field && field->shape == &string_shape) {
        const char *text = *(const char **)value = arena_strndup(context->arena, body.data, body.size);
        return g_utf8_validate_len(text, body.size, NULL) ||
               api_fail(call, ERROR_INVALID_ARGUMENT, "the body is not UTF-8 text");
    }
    /* People write these by hand, and a misspelt member must not pass for an absent one. */
    return json_decode(context->arena, body.size ? body : bytes_of("{}"), field ? field->shape : operation->request,
                       value, JSON_REFUSE_UNKNOWN, context->error);
}

static bool read_request(HttpExchange *exchange, const Operation *operation, ApiCall *call, void *data)
{
    const Parameters *in_path = data;
    /* The path comes before the body, which may require its members, and again after it, to have the last word. */
    if (!set_arguments(operation, call, *in_path, true) ||
        !set_arguments(operation, call, http_query(exchange), false) ||
        ((route_has_body(operation) || exchange->body.size > 0) &&
         (!read_body(operation, call, exchange->body) || !set_arguments(operation, call, *in_path, true))))
        return false;
    const Field *missing = shape_missing_field(operation->request, call->request);
    return !missing || api_fail(call, ERROR_INVALID_ARGUMENT, "argument %s is missing", missing->member);
}

static void refuse_route(HttpExchange *exchange, const char *allowed)
{
    Error error = {0};
    if (allowed) {
        *list_add(exchange->arena, &exchange->headers) = (Parameter){"Allow", allowed};
        error_set(&error, ERROR_UNSUPPORTED, "%.300s takes %s, not %.20s", exchange->path, allowed, exchange->method);
    } else {
        error_set(&error, ERROR_NOT_FOUND, "there is no route %.300s. The routes are listed at " OPENAPI_PATH,
                  exchange->path);
    }
    meters_count(catalog_meters(exchange->catalog), &(MeteredCall){"rest", "unknown", .outcome = error.code});
    api_refuse(exchange, JSON_REST, &error, "UnknownOperationException", allowed ? HTTP_METHOD_NOT_ALLOWED : 0);
}

static void answer(HttpExchange *exchange)
{
    Arena *arena = exchange->arena;
    const char *method = text_equal(exchange->method, "HEAD") ? "GET" : exchange->method, *allowed = NULL;
    if (text_equal(exchange->path, OPENAPI_PATH)) {
        if (text_equal(method, "GET")) {
            exchange->content_type = "application/json";
            openapi_write(arena, exchange->reply);
            return;
        }
        allowed = "GET";
    }
    /* A final slash is not forgiven: in a script's DELETE it is an empty variable, and would name the parent. */
    EACH_OPERATION (operation) {
        Parameters arguments;
        if (!operation->route || !route_match(arena, operation, exchange->path, &arguments))
            continue;
        const char *wanted = route_method(arena, operation);
        if (text_equal(wanted, method)) {
            api_answer(exchange, operation, JSON_REST, read_request, &arguments);
            return;
        }
        allowed = allowed ? text_concat(arena, allowed, ", ", wanted) : wanted;
    }
    refuse_route(exchange, allowed);
}

static void refuse(HttpExchange *exchange, int status, const Error *error)
{
    api_refuse(exchange, JSON_REST, error, status == HTTP_FORBIDDEN ? "AccessDeniedException" : NULL, status);
}

const HttpProtocol rest_protocol = {.largest_body = API_LARGEST_REQUEST, .answer = answer, .refuse = refuse};
