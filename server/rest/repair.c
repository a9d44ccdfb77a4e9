/* The route that repairs a table's partitions. */
#include "catalog/partitions/repair.h"
#include "server/glue/common.h"

typedef struct {
    const char *catalog_id, *database, *table;
    bool drop, dry_run;
} Request;

static bool repair_table(ApiCall *call)
{
    const Request *request = call->request;
    return table_repair(call->context, request->database, request->table,
                        (RepairOptions){.drop = request->drop, .dry_run = request->dry_run}, call->reply);
}

/* clang-format off */
static const Shape surveyed_shape = STRUCT_SHAPE(SurveyedPartition,
    MEMBER(SurveyedPartition, name, "Name", &string_shape),
    MEMBER(SurveyedPartition, location, "Location", &string_shape));

static const Shape skipped_shape = STRUCT_SHAPE(Skipped,
    MEMBER(Skipped, path, "Path", &string_shape),
    MEMBER(Skipped, reason, "Reason", &string_shape));

const Operation api_repair_operations[] = {
    {"RepairTable", repair_table,
     STRUCT_OF(Request, IN_TABLE(Request), MEMBER(Request, drop, "Drop", &bool_shape),
               MEMBER(Request, dry_run, "DryRun", &bool_shape)),
     STRUCT_OF(Repair, MEMBER(Repair, added, "Added", LIST_OF(&surveyed_shape), .flags = FIELD_FILLED),
               MEMBER(Repair, vanished, "Vanished", LIST_OF(&surveyed_shape), .flags = FIELD_FILLED),
               MEMBER(Repair, skipped, "Skipped", LIST_OF(&skipped_shape), .flags = FIELD_FILLED)),
     .flags = OPERATION_WRITES | OPERATION_REST_ONLY,
     .route = "POST " TABLE_PATH "/repair", .summary = "Register the partition folders, and report vanished partitions"},
    {0},
};
/* clang-format on */
