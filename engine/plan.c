/* The shapes of plans and manifests. */
#include "engine/plan.h"

/* clang-format off */
static const Shape input_files_shape = LIST_SHAPE(STRUCT_OF(InputFile,
    FIELD(InputFile, 1, path, &string_shape),
    FIELD(InputFile, 2, etag, &string_shape),
    FIELD(InputFile, 3, size, &i64_shape),
    FIELD(InputFile, 4, values, &strings_shape)));

static const Shape plan_source_shape = STRUCT_SHAPE(PlanSource,
    FIELD(PlanSource, 1, name, &string_shape),
    FIELD(PlanSource, 2, table, &table_shape),
    FIELD(PlanSource, 3, files, &input_files_shape),
    FIELD(PlanSource, 4, resolve, &resolutions_shape));

static const Shape plan_target_shape = STRUCT_SHAPE(PlanTarget,
    FIELD(PlanTarget, 1, table, &table_shape),
    FIELD(PlanTarget, 2, partition_by, &strings_shape),
    FIELD(PlanTarget, 3, key, &strings_shape),
    FIELD(PlanTarget, 4, file_size, &i64_shape),
    FIELD(PlanTarget, 5, max_partitions, &i64_shape),
    FIELD(PlanTarget, 6, needs_file, &bool_shape));

static const Shape rewrite_shape = STRUCT_SHAPE(Rewrite,
    FIELD(Rewrite, 1, files, &input_files_shape),
    FIELD(Rewrite, 2, fresh, &strings_shape));

const Shape metrics_shape = MAP_SHAPE(Metric, name, &string_shape, value, &double_shape);

const Shape plan_shape = STRUCT_SHAPE(Plan,
    FIELD(Plan, 1, kind, &i32_shape),
    FIELD(Plan, 2, scratch, &string_shape),
    FIELD(Plan, 3, roots, &strings_shape),
    FIELD(Plan, 4, limits, &limits_shape),
    FIELD(Plan, 5, sources, LIST_OF(&plan_source_shape)),
    FIELD(Plan, 6, sql, &string_shape),
    FIELD(Plan, 7, arguments, &parameters_shape),
    FIELD(Plan, 8, quality, &string_shape),
    FIELD(Plan, 9, history, LIST_OF(&metrics_shape)),
    FIELD(Plan, 10, target, &plan_target_shape),
    FIELD(Plan, 11, rewrites, LIST_OF(&rewrite_shape)),
    FIELD(Plan, 12, preview_rows, &i64_shape));

static const Shape output_file_shape = STRUCT_SHAPE(OutputFile,
    FIELD(OutputFile, 1, file, &string_shape),
    FIELD(OutputFile, 2, values, &strings_shape),
    FIELD(OutputFile, 3, rewrite, &i64_shape),
    FIELD(OutputFile, 4, rows, &i64_shape),
    FIELD(OutputFile, 5, size, &i64_shape));

static const Shape output_shape = STRUCT_SHAPE(Output,
    FIELD(Output, 1, columns, &columns_shape),
    FIELD(Output, 2, partition_keys, &columns_shape),
    FIELD(Output, 3, files, LIST_OF(&output_file_shape)));

const Shape rule_results_shape = LIST_SHAPE(STRUCT_OF(RuleResult,
    FIELD(RuleResult, 1, rule, &string_shape, .json = "Rule"),
    FIELD(RuleResult, 2, message, &string_shape, .json = "Message"),
    FIELD(RuleResult, 3, passed, &bool_shape, .json = "Passed"),
    FIELD(RuleResult, 4, metrics, &metrics_shape, .json = "Metrics"),
    FIELD(RuleResult, 5, example, &string_shape, .json = "Example")));

const Shape cast_counts_shape = LIST_SHAPE(STRUCT_OF(CastCount,
    FIELD(CastCount, 1, source, &string_shape, .json = "Source"),
    FIELD(CastCount, 2, column, &string_shape, .json = "Column"),
    FIELD(CastCount, 3, count, &i64_shape, .json = "Count")));

const Shape phases_shape = MAP_SHAPE(Phase, name, &string_shape, milliseconds, &i64_shape);
const Shape rows_shape = LIST_SHAPE(&strings_shape);

const Shape manifest_shape = STRUCT_SHAPE(Manifest,
    FIELD(Manifest, 1, output, &output_shape),
    FIELD(Manifest, 2, rejects, &output_shape),
    FIELD(Manifest, 3, rows_in, &i64_shape),
    FIELD(Manifest, 4, casts, &cast_counts_shape),
    FIELD(Manifest, 5, rules, &rule_results_shape),
    FIELD(Manifest, 6, metrics, &metrics_shape),
    FIELD(Manifest, 7, phases, &phases_shape),
    FIELD(Manifest, 8, preview, &rows_shape));
/* clang-format on */
