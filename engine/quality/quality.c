/* From measures to verdicts, and the names under which later runs find them. */
#include "engine/quality/quality.h"

#include "engine/quality/conditions.h"
#include "engine/quality/measures.h"

#include <math.h>

typedef struct {
    Arena *arena;
    MetricHistory history;
    const Measure *next; /* in the order of list_measures */
    Manifest *manifest;
} Judge;

static void list_measures(Arena *arena, RuleList rules, Measures *measures)
{
    EACH (rule, rules) {
        if (rule->operands.count)
            list_measures(arena, rule->operands, measures);
        else
            list_add(arena, measures)->rule = rule;
    }
}

/* After Glue's, as in Column.id.Completeness. */
static const char *metric_name(Arena *arena, const Rule *rule)
{
    RuleKind kind = rule->kind == RULE_IS_COMPLETE ? RULE_COMPLETENESS
                    : rule->kind == RULE_IS_UNIQUE ? RULE_UNIQUENESS
                                                   : rule->kind;
    const char *what =
        text_concat(arena, rule_kind_name(kind), rule->row_condition.test || rule->selects_rows ? ".Compliance" : "");
    if (rule->columns.count)
        return text_concat(arena, rule->columns.count > 1 ? "Multicolumn." : "Column.",
                           sql_join(arena, rule->columns, ","), ".", what);
    return text_concat(arena, "Dataset.", rule->reference ? rule->reference : "*", ".", what);
}

/* With all else that decides the value, so that last() never finds another rule's. */
static const char *history_name(Arena *arena, const Rule *rule)
{
    const char *name = metric_name(arena, rule);
    if (rule->reference_columns.count)
        name = text_concat(arena, name, " in ", rule->reference, ".", sql_join(arena, rule->reference_columns, ","));
    if (rule->sql || rule->row_condition.test)
        name = text_concat(arena, name, " ", rule->sql ? rule->sql : rule->row_condition.text);
    return rule->where ? text_concat(arena, name, " where ", rule->where) : name;
}

static const Metric *find_metric(Metrics metrics, const char *name)
{
    EACH (metric, metrics)
        if (text_equal(metric->name, name))
            return metric;
    return NULL;
}

static void keep_metric(Arena *arena, Metrics *metrics, const char *name, const Measure *measure)
{
    if (!measure->problem && isfinite(measure->value) && !find_metric(*metrics, name))
        *list_add(arena, metrics) = (Metric){name, measure->value};
}

/* What an expression came to, which the rule's text does not show. */
static const char *show_bounds(Arena *arena, const Condition *condition, Series series)
{
    Strings values = {0};
    bool computed = false;
    EACH (operand, condition->operands) {
        computed |= operand->kind != OPERAND_NUMBER;
        *list_add(arena, &values) = arena_printf(arena, "%.15g", operand_value(operand, series));
    }
    return computed ? text_concat(arena, ", against ", sql_join(arena, values, " and ")) : "";
}

static bool judge_rule(Judge *judge, const Rule *rule, Metrics *metrics, const char **message)
{
    Arena *arena = judge->arena;
    if (rule->operands.count) {
        size_t passed = 0;
        Strings parts = {0};
        EACH (operand, rule->operands) {
            bool passes = judge_rule(judge, operand, metrics, message);
            passed += passes;
            *list_add(arena, &parts) = text_concat(arena, passes ? "(passed: " : "(failed: ", *message, ")");
        }
        *message = sql_join(arena, parts, rule->kind == RULE_ALL ? " and " : " or ");
        return rule->kind == RULE_ALL ? passed == rule->operands.count : passed > 0;
    }
    const Measure *measure = judge->next++;
    const char *name = history_name(arena, rule);
    keep_metric(arena, metrics, metric_name(arena, rule), measure);
    keep_metric(arena, &judge->manifest->metrics, name, measure);
    Series series = {0};
    EACH (earlier, judge->history) {
        const Metric *metric = find_metric(*earlier, name);
        if (metric)
            *list_add(arena, &series) = metric->value;
    }
    *message = measure->problem ? measure->problem
                                : text_concat(arena, measure->account, show_bounds(arena, &rule->condition, series));
    return !measure->problem && rule->condition.test && condition_holds(&rule->condition, measure->value, series);
}

bool quality_judge(Session *session, const ParsedRuleset *ruleset, const char *relation, MetricHistory history,
                   Manifest *manifest)
{
    Arena *arena = session->arena;
    Measures measures = {.items = arena_new(arena, Measure), .capacity = 1};
    list_measures(arena, ruleset->rules, &measures);
    list_measures(arena, ruleset->analyzers, &measures);
    if (!session_run(session,
                     text_concat(arena, "CREATE TEMPORARY VIEW ", session_dialect(session)->name(arena, "primary"),
                                 " AS SELECT * FROM ", relation)) ||
        !measures_take(session, measures))
        return false;
    Judge judge = {arena, history, measures.items, manifest};
    EACH (rule, ruleset->rules) {
        RuleResult *result = list_add(arena, &manifest->rules);
        result->rule = rule->text;
        const Measure *first = judge.next;
        result->passed = judge_rule(&judge, rule, &result->metrics, &result->message);
        if (!result->passed && !rule->operands.count)
            result->example = measure_example(session, first);
    }
    EACH (analyzer, ruleset->analyzers) {
        RuleResult result = {0};
        judge_rule(&judge, analyzer, &result.metrics, &result.message);
        session_note(session, text_concat(arena, "analyzer ", analyzer->text, ": ", result.message));
    }
    return true;
}
