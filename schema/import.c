/* The fields of an import's batches and reports. */
#include "schema/import.h"

#include "schema/constraint.h"
#include "schema/function.h"
#include "schema/privilege.h"

const ImportKindInfo import_kinds[IMPORT_KINDS] = {
    [IMPORT_DATABASES] = {"databases", &databases_shape},
    [IMPORT_TABLES] = {"tables", &tables_shape},
    [IMPORT_PARTITIONS] = {"partitions", &partitions_shape},
    [IMPORT_STATISTICS] = {"column statistics", NULL},
    [IMPORT_FUNCTIONS] = {"functions", &functions_shape},
    [IMPORT_CONSTRAINTS] = {"constraints", LIST_OF(&constraint_set_shape)},
    [IMPORT_ROLES] = {"roles", &roles_shape},
    [IMPORT_MEMBERSHIPS] = {"role members", &memberships_shape},
    [IMPORT_PRIVILEGES] = {"privileges", &privileges_shape},
};

const Shape import_batch_shape =
    STRUCT_SHAPE(ImportBatch,
    MEMBER(ImportBatch, kind, "Kind", &string_shape, .flags = FIELD_REQUIRED),
    MEMBER(ImportBatch, objects, "Objects", &binary_shape, .flags = FIELD_REQUIRED),
    MEMBER(ImportBatch, replace, "Replace", &bool_shape),
    MEMBER(ImportBatch, shares_columns, "SharesColumns", &bool_shape));

static const Shape tally_shape =
    STRUCT_SHAPE(ImportTally,
    MEMBER(ImportTally, kind, "Kind", &string_shape),
    MEMBER(ImportTally, copied, "Copied", &i64_shape),
    MEMBER(ImportTally, unchanged, "Unchanged", &i64_shape),
    MEMBER(ImportTally, replaced, "Replaced", &i64_shape),
    MEMBER(ImportTally, left_out, "LeftOut", &i64_shape));

const Shape import_report_shape = STRUCT_SHAPE(ImportReport,
    MEMBER(ImportReport, tallies, "Counts", LIST_OF(&tally_shape)),
    MEMBER(ImportReport, problems, "Problems", &strings_shape, .flags = FIELD_FILLED));

ImportReport import_report_new(Arena *arena)
{
    ImportReport report = {0};
    for (ImportKind kind = 0; kind < IMPORT_KINDS; kind++)
        list_add(arena, &report.tallies)->kind = import_kinds[kind].name;
    return report;
}
