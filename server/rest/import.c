/* The route that `skep import` sends its batches to. */
#include "catalog/objects/import.h"
#include "server/operations.h"

static bool import_objects(ApiCall *call)
{
    return import_batch(call->context, call->request, call->reply);
}

const Operation api_import_operations[] = {
    {"ImportObjects", import_objects, &import_batch_shape, &import_report_shape,
     .flags = OPERATION_ADMIN | OPERATION_WRITES | OPERATION_REST_ONLY, .route = "POST /v1/import",
     .summary = "Copy in a batch of another metastore's objects, as `skep import` does"},
    {0},
};
