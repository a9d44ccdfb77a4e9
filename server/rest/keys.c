/* The routes that manage access keys, and the one that tells a client which it has. */
#include "base/log.h"
#include "server/glue/common.h"

typedef struct {
    const char *name;
    MaybeInt role;
    bool keys_required;
} Identity;

static bool who_am_i(ApiCall *call)
{
    const Caller *caller = call->caller;
    *(Identity *)call->reply = (Identity){.name = caller->name ? caller->name : "anonymous",
                                          .role = SOME(caller->role),
                                          .keys_required = caller->name || access_keys_exist(call->context->catalog)};
    return true;
}

/* Coming from loopback proves nothing, since a proxy there passes strangers on. */
static bool require_proof(ApiCall *call)
{
    if (call->caller->name || call->caller->is_owner)
        return true;
    call->status = HTTP_FORBIDDEN;
    call->error_type = "AccessDeniedException";
    return api_fail(call, ERROR_REFUSED,
                    "there is no key yet. Make the first on the server's machine, as its user: "
                    "`skep key create NAME --role admin --data DIR`");
}

static const char *changer(const ApiCall *call)
{
    return call->caller->is_owner ? "the data folder's owner" : call->caller->name;
}

static bool create_key(ApiCall *call)
{
    const Identity *request = call->request;
    if (!require_proof(call))
        return false;
    if (!request->role.set)
        return api_fail(call, ERROR_INVALID_ARGUMENT, "Role is missing: give read, write or admin");
    AccessRole role = (AccessRole)request->role.value;
    if (!access_key_create(call->context, request->name, role, call->reply))
        return false;
    log_info("%s made the %s key %s", changer(call), access_role_name(role), request->name);
    return true;
}

static bool list_keys(ApiCall *call)
{
    return access_keys_list(call->context, call->reply);
}

static bool delete_key(ApiCall *call)
{
    const Identity *request = call->request;
    if (!require_proof(call) || !access_key_delete(call->context, request->name, call->caller->is_owner))
        return false;
    log_info("%s deleted the key %s", changer(call), request->name);
    return true;
}

#define NAME REQUIRED_TEXT(Identity, name, "Name")
#define ROLE MEMBER(Identity, role, "Role", &access_role_shape)

/* clang-format off */
const Operation api_key_operations[] = {
    {"WhoAmI", who_am_i, &nothing_shape,
     STRUCT_OF(Identity, NAME, ROLE, MEMBER(Identity, keys_required, "KeysRequired", &bool_shape)),
     .flags = OPERATION_REST_ONLY,
     .route = "GET /v1/whoami", .summary = "Get the name and the role of the request's access key"},
    {"ListKeys", list_keys, &nothing_shape, &access_key_list_shape,
     .flags = OPERATION_ADMIN | OPERATION_REST_ONLY,
     .route = "GET /v1/keys", .summary = "List the access keys, without their secrets"},
    {"CreateKey", create_key, STRUCT_OF(Identity, NAME, ROLE), &access_key_shape,
     .flags = OPERATION_ADMIN | OPERATION_WRITES | OPERATION_CREATES | OPERATION_REST_ONLY,
     .route = "POST /v1/keys", .summary = "Make an access key. No other reply holds its secret"},
    {"DeleteKey", delete_key, STRUCT_OF(Identity, NAME),
     .flags = OPERATION_ADMIN | OPERATION_WRITES | OPERATION_REST_ONLY,
     .route = "DELETE /v1/keys/{name}", .summary = "Delete an access key"},
    {0},
};
/* clang-format on */
