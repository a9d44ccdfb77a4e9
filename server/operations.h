/* The operations of the HTTP port. One row serves the Glue API, the REST route, and the OpenAPI document.
 *
 * Each file of operations has one array of rows, which ends in {0} and is named in operation_tables.c. */
#pragma once

#include "schema/json.h"
#include "server/http/exchange.h"

enum {
    API_LARGEST_REQUEST = 100 << 20,
    API_PAGE_BYTES = 16 << 20, /* a page ends once it is this large */
};

#define DEFAULT_ACCOUNT "000000000000"

typedef struct {
    Context *context;
    const Caller *caller;
    const Listener *listener;
    JsonForm form;
    const char *catalog_id; /* as the request gave it, or else DEFAULT_ACCOUNT */
    void *request;
    void *reply; /* zeroed; what the handler sets in it is sent */

    /* The reply's JSON so far, from its opening brace. A handler may write a long list here itself, and leave that
     * member of `reply` unset. */
    Buffer *out;
    int reply_file; /* with OPERATION_SENDS_FILE: an open file, which is sent and then closed */

    /* A handler may set these in place of what the row or the error's code implies. */
    int status; /* for REST */
    const char *error_type;
} ApiCall;

typedef enum {
    /* An operation with neither of these runs inside one READING. */
    OPERATION_WRITES = 1 << 0,
    OPERATION_WAITS = 1 << 1,

    OPERATION_CREATES = 1 << 2,   /* REST answers 201; otherwise 200, or 204 if there is no reply */
    OPERATION_REST_ONLY = 1 << 3, /* Glue has no such call */

    /* It needs a key with the role admin. Otherwise OPERATION_WRITES needs write, and the rest read. */
    OPERATION_ADMIN = 1 << 4,
    OPERATION_SENDS_FILE = 1 << 5, /* the reply is a file, and no JSON */
} OperationFlags;

typedef struct {
    const char *name;
    bool (*run)(ApiCall *call);
    const Shape *request, *reply; /* structs; `reply` may be NULL */
    unsigned flags;

    /* "METHOD /v1/path/{member}", or NULL if REST has no route to it. The path and the query set the request's members
     * by their names in C. A final {member...} takes the rest of the path, still percent-encoded. */
    const char *route;
    /* The JSON name of the member that REST's body fills; NULL if the body is the request. A string takes it as it is.
     */
    const char *body;
    const char *summary;
} Operation;

/* The request of an operation that takes none. */
extern const Shape nothing_shape;

/* Ended by NULL. */
extern const Operation *const api_operation_tables[];

#define EACH_OPERATION(operation)                                                  \
    for (const Operation *const *table_ = api_operation_tables; *table_; table_++) \
        for (const Operation *(operation) = *table_; (operation)->name; (operation)++)

/* Fills `call->request`, which is zeroed, from the HTTP request. */
typedef bool RequestReader(HttpExchange *exchange, const Operation *operation, ApiCall *call, void *data);

/* Reads the request, runs the operation, and writes the reply or the error. */
void api_answer(HttpExchange *exchange, const Operation *operation, JsonForm form, RequestReader *read, void *data);
/* `type` and `status` may be NULL and 0, for those of the error's code. */
void api_refuse(HttpExchange *exchange, JsonForm form, const Error *error, const char *type, int status);

AccessRole api_role_needed(const Operation *operation);
/* For a request that needs more than its operation's role. */
MUST_CHECK bool api_require_role(ApiCall *call, AccessRole role, const char *action);

/* The name of Glue's exception. */
const char *api_error_type(ErrorCode code);

#define api_fail(call, ...) fail((call)->context->error, __VA_ARGS__)
