/* Finds the operation that X-Amz-Target names. */
#include "server/glue/glue.h"

#include "catalog/totals/census.h"
#include "server/operations.h"

#include <glib.h>

#define TARGET_PREFIX "AWSGlue."

static bool read_request(HttpExchange *exchange, const Operation *operation, ApiCall *call, void *data)
{
    (void)data;
    /* Newer SDKs send members that skep has never heard of. */
    return json_decode(exchange->arena, exchange->body.size ? exchange->body : bytes_of("{}"), operation->request,
                       call->request, JSON_SKIP_UNKNOWN, call->context->error);
}

static bool asks_for_identity(const HttpExchange *exchange)
{
    g_autoptr(GHashTable) form = g_uri_parse_params(exchange->body.size ? exchange->body.data : "",
                                                    (gssize)MIN(exchange->body.size, 1000), "&", 0, NULL);
    return form && text_equal(g_hash_table_lookup(form, "Action"), "GetCallerIdentity");
}

/* Terraform and Airflow ask for the account, to build ARNs with. */
static void answer_identity(HttpExchange *exchange)
{
    exchange->content_type = "text/xml";
    buffer_append_text(exchange->reply,
                       "<GetCallerIdentityResponse xmlns=\"https://sts.amazonaws.com/doc/2011-06-15/\">"
                       "<GetCallerIdentityResult>"
                       "<Arn>arn:aws:iam::" DEFAULT_ACCOUNT ":root</Arn>"
                       "<UserId>" DEFAULT_ACCOUNT "</UserId>"
                       "<Account>" DEFAULT_ACCOUNT "</Account>"
                       "</GetCallerIdentityResult>"
                       "</GetCallerIdentityResponse>");
}

static const Operation *find_operation(const char *target)
{
    if (!text_starts_with(target, TARGET_PREFIX))
        return NULL;
    EACH_OPERATION (operation)
        if (!(operation->flags & OPERATION_REST_ONLY) && text_equal(operation->name, target + strlen(TARGET_PREFIX)))
            return operation;
    return NULL;
}

static void refuse_unknown(HttpExchange *exchange, const char *target)
{
    Error error = {0};
    if (target)
        error_set(&error, ERROR_UNSUPPORTED, "skep does not support the operation %.200s", target);
    else
        error_set(&error, ERROR_UNSUPPORTED,
                  "the X-Amz-Target header is missing. POST / is the Glue API and STS's GetCallerIdentity; REST is "
                  "under /v1/");
    meters_count(catalog_meters(exchange->catalog), &(MeteredCall){"glue", "unknown", .outcome = error.code});
    api_refuse(exchange, JSON_GLUE, &error, "UnknownOperationException", 0);
}

static void answer(HttpExchange *exchange)
{
    const char *target = http_header(exchange, "X-Amz-Target");
    const Operation *operation = target ? find_operation(target) : NULL;
    if (operation)
        api_answer(exchange, operation, JSON_GLUE, read_request, NULL);
    else if (!target && asks_for_identity(exchange))
        answer_identity(exchange);
    else
        refuse_unknown(exchange, target);
}

/* STS has XML for errors too, and its own names for them. */
static void refuse_identity(HttpExchange *exchange, const Error *error)
{
    static const Parameter codes[] = {{"UnrecognizedClientException", "InvalidClientTokenId"},
                                      {"InvalidSignatureException", "SignatureDoesNotMatch"},
                                      {"MissingAuthenticationTokenException", "MissingAuthenticationToken"}};
    const char *code = "IncompleteSignature";
    for (size_t i = 0; i < G_N_ELEMENTS(codes); i++)
        if (text_equal(codes[i].key, exchange->refusal))
            code = codes[i].value;
    g_autofree char *text = g_markup_printf_escaped(
        "<ErrorResponse><Error><Type>Sender</Type><Code>%s</Code><Message>%s</Message></Error></ErrorResponse>", code,
        error->message);
    exchange->status = HTTP_FORBIDDEN;
    exchange->content_type = "text/xml";
    buffer_append_text(exchange->reply, text);
}

static void refuse(HttpExchange *exchange, int status, const Error *error)
{
    if (status == HTTP_UNAUTHORIZED && asks_for_identity(exchange)) {
        refuse_identity(exchange, error);
        return;
    }
    if (status == HTTP_UNAUTHORIZED)
        status = HTTP_BAD_REQUEST; /* as for every fault of the client's */
    api_refuse(exchange, JSON_GLUE, error, status == HTTP_FORBIDDEN ? "AccessDeniedException" : NULL, status);
}

const HttpProtocol glue_protocol = {.largest_body = API_LARGEST_REQUEST, .answer = answer, .refuse = refuse};
