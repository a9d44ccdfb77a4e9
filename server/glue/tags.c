/* Glue's operations on tags. */
#include "catalog/objects/tags.h"
#include "engine/stored.h"
#include "server/glue/common.h"

#include <glib.h>

enum { COLONS_IN_ARN = 5 };

typedef struct {
    const char *resource;
    Parameters tags;
    Strings keys;
} Request;

typedef struct {
    Parameters tags;
} Reply;

/* Clients build ARNs themselves, with whatever region and account they have, so only the last part counts. */
static bool find_tagged(ApiCall *call, Tagged *tagged)
{
    const Request *request = call->request;
    Arena *arena = call->context->arena;
    g_autofree char *decoded = call->form == JSON_REST ? g_uri_unescape_string(request->resource, NULL) : NULL;
    const char *part = decoded && g_utf8_validate(decoded, -1, NULL) ? decoded : request->resource;
    if (text_starts_with(part, "arn:"))
        for (int i = 0; i < COLONS_IN_ARN && strchr(part, ':'); i++)
            part = strchr(part, ':') + 1;
    const char *slash = strchr(part, '/');
    if (!slash)
        return api_fail(call, ERROR_INVALID_ARGUMENT, "'%.200s' does not end in KIND/NAME, such as database/sales",
                        request->resource);
    *tagged = (Tagged){arena_strndup(arena, part, (size_t)(slash - part)), arena_strdup(arena, slash + 1)};
    if (text_equal(tagged->kind, "dataQualityRuleset"))
        tagged->kind = RULESET_KIND;
    return true;
}

static bool get_tags(ApiCall *call)
{
    Reply *reply = call->reply;
    Tagged tagged;
    return find_tagged(call, &tagged) && tags_get(call->context, tagged, &reply->tags);
}

static bool tag_resource(ApiCall *call)
{
    const Request *request = call->request;
    Tagged tagged;
    return find_tagged(call, &tagged) && tags_add(call->context, tagged, request->tags);
}

static bool untag_resource(ApiCall *call)
{
    const Request *request = call->request;
    Tagged tagged;
    return find_tagged(call, &tagged) && tags_remove(call->context, tagged, request->keys);
}

#define RESOURCE REQUIRED_TEXT(Request, resource, "ResourceArn")

/* clang-format off */
const Operation api_tag_operations[] = {
    {"GetTags", get_tags, STRUCT_OF(Request, RESOURCE),
     STRUCT_OF(Reply, MEMBER(Reply, tags, "Tags", &parameters_shape, .flags = FIELD_FILLED)),
     .route = "GET /v1/tags/{resource...}", .summary = "Get the tags of an object, such as database/sales"},
    {"TagResource", tag_resource,
     STRUCT_OF(Request, RESOURCE, MEMBER(Request, tags, "TagsToAdd", &parameters_shape, .flags = FIELD_REQUIRED)),
     .flags = OPERATION_WRITES,
     .route = "POST /v1/tags/{resource...}", .body = "TagsToAdd", .summary = "Add or replace tags"},
    {"UntagResource", untag_resource,
     STRUCT_OF(Request, RESOURCE,
               MEMBER(Request, keys, "TagsToRemove", &strings_shape, .flags = FIELD_REQUIRED, .most = MOST_TAGS)),
     .flags = OPERATION_WRITES,
     .route = "DELETE /v1/tags/{resource...}", .summary = "Remove tags"},
    {0},
};
/* clang-format on */
