/* Chooses the protocol of a request, and answers the smallest: the health check, metrics and Thrift. */
#include "server/http/protocols.h"

#include "monitor/scrape.h"
#include "server/console/console.h"
#include "server/glue/glue.h"
#include "server/http/caller.h"
#include "server/rest/rest.h"
#include "server/thrift/thrift.h"

#include <glib.h>

#define THRIFT_TYPE "application/x-thrift"

static void refuse_in_text(HttpExchange *exchange, int status, const Error *error)
{
    exchange->status = status;
    exchange->content_type = "text/plain; charset=utf-8";
    exchange->reply->size = 0;
    buffer_append_text(exchange->reply, text_concat(exchange->arena, error->message, "\n"));
}

static void answer_health(HttpExchange *exchange)
{
    exchange->content_type = "text/plain";
    buffer_append_text(exchange->reply, "ok\n");
}

static void answer_metrics(HttpExchange *exchange)
{
    exchange->content_type = "text/plain; version=0.0.4; charset=utf-8";
    monitor_scrape(exchange->catalog, exchange->arena, exchange->reply);
}

static void answer_thrift(HttpExchange *exchange)
{
    Error error = {0};
    const char *user = exchange->caller.name ? exchange->caller.name : http_header(exchange, "x-actor-username"), *call;
    if (exchange->caller.role < ACCESS_WRITE && !thrift_only_reads(exchange->arena, exchange->body, &call) &&
        !caller_require(&exchange->caller, ACCESS_WRITE, call, &error)) {
        refuse_in_text(exchange, HTTP_FORBIDDEN, &error);
        return;
    }
    exchange->content_type = THRIFT_TYPE;
    if (user && !g_utf8_validate(user, -1, NULL))
        error_set(&error, ERROR_INVALID_ARGUMENT, "x-actor-username is not UTF-8");
    if (error.code || !thrift_answer(exchange->catalog, exchange->guest, user, exchange->body, exchange->reply, &error))
        refuse_in_text(exchange, error.code == ERROR_TOO_LARGE ? HTTP_TOO_LARGE : HTTP_BAD_REQUEST, &error);
}

const HttpProtocol *http_protocol_for(const HttpExchange *exchange)
{
    static const HttpProtocol health = {.is_public = true, .answer = answer_health, .refuse = refuse_in_text};
    static const HttpProtocol metrics = {.answer = answer_metrics, .refuse = refuse_in_text};
    static const HttpProtocol console = {.is_public = true, .answer = console_answer, .refuse = refuse_in_text};
    static const HttpProtocol thrift = {
        .largest_body = THRIFT_LARGEST_REQUEST, .answer = answer_thrift, .refuse = refuse_in_text};

    if (text_equal(exchange->method, "POST")) {
        /* Hive's client posts to a path from its settings, and Trino to that of its URI, so the type decides. */
        const char *type = http_header(exchange, "Content-Type");
        if (text_equal(exchange->path, "/metastore") || (type && text_starts_with(type, THRIFT_TYPE)))
            return &thrift;
        if (text_equal(exchange->path, "/") || http_header(exchange, "X-Amz-Target"))
            return &glue_protocol;
    } else if (text_equal(exchange->path, "/healthz")) {
        return &health;
    } else if (text_equal(exchange->path, "/metrics")) {
        return &metrics;
    } else if (console_serves(exchange)) {
        return &console;
    }
    return &rest_protocol;
}
