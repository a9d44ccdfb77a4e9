/* The routes that back up, check and reconcile the catalog. No caller names a file: a backup is the body of the reply.
 */
#include "catalog/backup/backup.h"
#include "catalog/commit/reconcile.h"
#include "server/glue/common.h"

typedef struct {
    const char *catalog_id, *table;
    bool redo, keep;
} Request;

static bool get_backup(ApiCall *call)
{
    return backup_catalog_unnamed(call->context, &call->reply_file);
}

static bool check(ApiCall *call)
{
    return check_catalog(call->context, call->reply);
}

static bool survey_marks(ApiCall *call)
{
    return marks_survey(call->context, call->reply);
}

static bool reconcile_table(ApiCall *call)
{
    const Request *request = call->request;
    if (request->redo && request->keep)
        return api_fail(call, ERROR_INVALID_ARGUMENT, "choose one of redo and keep");
    ReconcileChoice choice = request->redo ? RECONCILE_REDO : request->keep ? RECONCILE_KEEP : RECONCILE_ASK;
    return reconcile(call->context, request->table, choice, call->reply);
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
    {"ListUnreconciled", survey_marks, &request_shape,
     STRUCT_OF(MarkSurvey, MEMBER(MarkSurvey, behind, "Tables", &strings_shape, .flags = FIELD_FILLED),
               MEMBER(MarkSurvey, unknown, "Failures", &strings_shape, .flags = FIELD_FILLED)),
     .flags = OPERATION_WAITS | OPERATION_ADMIN | OPERATION_REST_ONLY,
     .route = "GET /v1/reconcile", .summary = "List the tables whose files are newer than the catalog"},
    {"Reconcile", reconcile_table,
     STRUCT_OF(Request, REQUIRED_TEXT(Request, table, "Table"), MEMBER(Request, redo, "Redo", &bool_shape),
               MEMBER(Request, keep, "Keep", &bool_shape)),
     STRUCT_OF(Reconciliation, MEMBER(Reconciliation, place, "Location", &string_shape),
               MEMBER(Reconciliation, was_behind, "WasBehind", &bool_shape, .flags = FIELD_FILLED),
               MEMBER(Reconciliation, set_aside, "FilesSetAside", &i64_shape, .flags = FIELD_FILLED),
               MEMBER(Reconciliation, aside, "AsideLocation", &string_shape),
               MEMBER(Reconciliation, kept, "FilesKept", &i64_shape, .flags = FIELD_FILLED),
               MEMBER(Reconciliation, rewritten, "FilesRewritten", &i64_shape, .flags = FIELD_FILLED),
               MEMBER(Reconciliation, repointed, "Repointed", &i64_shape, .flags = FIELD_FILLED),
               MEMBER(Reconciliation, strays, "StrayFolders", &strings_shape, .flags = FIELD_FILLED)),
     .flags = OPERATION_WRITES | OPERATION_ADMIN | OPERATION_REST_ONLY,
     .route = "POST /v1/reconcile", .summary = "Bring a restored catalog into line with a table's files"},
    {0},
};
/* clang-format on */
