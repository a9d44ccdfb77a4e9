/* The routes that back up and check the catalog. No caller names a file: a backup is the body of the reply. */
#include "catalog/backup/backup.h"
#include "server/glue/common.h"

typedef struct {
    const char *catalog_id;
} Request;

static bool get_backup(ApiCall *call)
{
    return backup_catalog_unnamed(call->context, &call->reply_file);
}

static bool check(ApiCall *call)
{
    return check_catalog(call->context, call->reply);
}

static const Shape request_shape = STRUCT_SHAPE(Request, MEMBER(Request, catalog_id, "CatalogId", &string_shape));

/* clang-format off */
const Operation api_backup_operations[] = {
    {"GetBackup", get_backup, &request_shape,
     .flags = OPERATION_WAITS | OPERATION_ADMIN | OPERATION_REST_ONLY | OPERATION_SENDS_FILE,
     .route = "GET /v1/backup", .summary = "Download a copy of the state file"},
    {"CheckCatalog", check, &request_shape,
     STRUCT_OF(CheckReport, MEMBER(CheckReport, problems, "Problems", &strings_shape, .flags = FIELD_FILLED),
               MEMBER(CheckReport, tables, "Tables", &i64_shape, .flags = FIELD_FILLED),
               MEMBER(CheckReport, partitions, "Partitions", &i64_shape, .flags = FIELD_FILLED)),
     .flags = OPERATION_WAITS | OPERATION_ADMIN | OPERATION_REST_ONLY,
     .route = "GET /v1/check", .summary = "Look for damage in the state file"},
    {0},
};
/* clang-format on */
