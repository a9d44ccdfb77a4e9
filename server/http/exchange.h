/* One HTTP request and its reply, as the protocols on the port see them. */
#pragma once

#include "catalog/catalog.h"

enum {
    HTTP_OK = 200,
    HTTP_CREATED = 201,
    HTTP_NO_CONTENT = 204,
    HTTP_BAD_REQUEST = 400,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_METHOD_NOT_ALLOWED = 405,
    HTTP_CONFLICT = 409,
    HTTP_GONE = 410,
    HTTP_TOO_LARGE = 413,
    HTTP_SERVER_ERROR = 500,
};

typedef struct {
    Catalog *catalog;
    Arena *arena; /* lasts until the reply is sent */
    struct MHD_Connection *connection;
    const char *method;
    const char *path; /* still percent-encoded, so that a slash in a name stays apart from the others */
    Bytes body;

    int status;
    const char *content_type;
    Parameters headers;
    Buffer *reply;
    int reply_file; /* if not 0, this file is sent instead, and then closed */
} HttpExchange;

/* NULL if there is none. Case does not count. */
const char *http_header(const HttpExchange *exchange, const char *name);
/* The query's arguments in order, still percent-encoded. One without `=` has the value "". */
Parameters http_query(const HttpExchange *exchange);

/* What answers one kind of request. */
typedef struct {
    size_t largest_body;
    void (*answer)(HttpExchange *exchange);
    /* Words a refusal, made before the body was read, as the protocol's clients expect. */
    void (*refuse)(HttpExchange *exchange, int status, const Error *error);
} HttpProtocol;
