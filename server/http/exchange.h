/* One HTTP request and its reply, as the protocols on the port see them. */
#pragma once

#include "catalog/access_keys.h"
#include "server/net.h"

enum {
    HTTP_OK = 200,
    HTTP_CREATED = 201,
    HTTP_NO_CONTENT = 204,
    HTTP_BAD_REQUEST = 400,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_METHOD_NOT_ALLOWED = 405,
    HTTP_CONFLICT = 409,
    HTTP_GONE = 410,
    HTTP_TOO_LARGE = 413,
    HTTP_SERVER_ERROR = 500,
    HTTP_UNAVAILABLE = 503,
};

typedef struct {
    const char *name; /* of its key; NULL where none is needed, and the role is then admin */
    AccessRole role;
    bool is_owner; /* it came through the socket in the data folder */
} Caller;

typedef struct {
    Catalog *catalog;
    const Listener *listener;
    Arena *arena; /* lasts until the reply is sent */
    struct MHD_Connection *connection;
    struct Guest *guest;
    const char *method;
    const char *path; /* still percent-encoded, so that a slash in a name stays apart from the others */
    Bytes body;
    Caller caller;
    const char *refusal; /* AWS's name for the fault in its key */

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
    bool is_public; /* it tells nothing of the catalog, and so needs no key */
    void (*answer)(HttpExchange *exchange);
    /* Words a refusal, made before the body was read, as the protocol's clients expect. */
    void (*refuse)(HttpExchange *exchange, int status, const Error *error);
} HttpProtocol;
