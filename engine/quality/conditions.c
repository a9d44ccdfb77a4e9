/* Evaluates conditions, and compiles them. */
#include "engine/quality/conditions.h"

#include "base/median.h"

#include <math.h>

/* A short history gives what it has, and none gives 0, as in Glue. */
static double summarise(const Operand *operand, Series history)
{
    size_t count = MIN(history.count, (size_t)operand->runs);
    const char *summary = operand->text;
    if (!count || text_equal(summary, "index"))
        return operand->number < (double)count ? history.items[(size_t)operand->number] : 0;
    g_autofree double *sorted = g_memdup2(history.items, count * sizeof *sorted);
    double median = sort_for_median(sorted, count), sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++)
        sum += sorted[i];
    /* So that the mean of equal values is that value, to the last bit. */
    double mean = CLAMP(sum / (double)count, sorted[0], sorted[count - 1]);
    for (size_t i = 0; i < count; i++)
        squares += (sorted[i] - mean) * (sorted[i] - mean);
    return text_equal(summary, "min")      ? sorted[0]
           : text_equal(summary, "max")    ? sorted[count - 1]
           : text_equal(summary, "median") ? median
           : text_equal(summary, "sum")    ? sum
           : text_equal(summary, "avg")    ? mean
                                           : sqrt(squares / (double)count);
}

double operand_value(const Operand *operand, Series history)
{
    if (operand->kind != OPERAND_ARITHMETIC)
        return operand->kind == OPERAND_HISTORY ? summarise(operand, history) : operand->number;
    double left = operand_value(operand->left, history);
    if (!operand->right)
        return fabs(left);
    double right = operand_value(operand->right, history);
    char sign = *operand->text;
    return sign == '+' ? left + right : sign == '-' ? left - right : sign == '*' ? left * right : left / right;
}

bool condition_holds(const Condition *condition, double value, Series history)
{
    bool holds = false, is_defined = !isnan(value);
    EACH (operand, condition->operands) {
        holds |= value == operand_value(operand, history);
        is_defined &= !isnan(operand_value(operand, history));
    }
    double first = operand_value(condition->operands.items, history);
    if (condition->test == TEST_BETWEEN)
        holds = value > first && value < operand_value(&condition->operands.items[1], history);
    if (condition->test == TEST_ORDER)
        holds = (*condition->order == '<' ? value < first : value > first) || (condition->order[1] && holds);
    return is_defined && holds != condition->negated;
}

static bool is_time(TypeKind kind)
{
    return kind >= TYPE_DATE && kind <= TYPE_TIMESTAMP_LOCAL;
}

const char *time_sql(Arena *arena, const Dialect *dialect, const char *value, TypeKind kind)
{
    return dialect->micros(
        arena, is_time(kind) ? value : text_concat(arena, "TRY_CAST(", value, "::STRING AS ", dialect->instant, ")"));
}

static const char *compare(Arena *arena, const Dialect *dialect, const char *value, TypeKind kind, const char *sign,
                           const Operand *operand)
{
    const char *text = text_concat(arena, value, "::STRING"), *time = time_sql(arena, dialect, value, kind);
    const char *number = type_is_number(kind) ? value : text_concat(arena, "TRY_CAST(", text, " AS DOUBLE)");
    switch (operand->kind) {
    case OPERAND_NULL:
        return text_concat(arena, value, " IS NULL");
    case OPERAND_EMPTY:
        return text_concat(arena, text, " = ''");
    case OPERAND_BLANK:
        return dialect->matches(arena, text, "\\s+");
    case OPERAND_NOW:
        return arena_printf(arena, "%s %s %s + %.0f", time, sign, dialect->micros(arena, "now()"),
                            operand->number * 1e6);
    case OPERAND_TEXT:
        if (is_time(kind) || *sign != '=')
            return text_concat(arena, time, sign,
                               dialect->micros(arena, text_concat(arena, dialect->literal(arena, operand->text),
                                                                  "::", dialect->instant)));
        return type_is_number(kind)
                   ? text_concat(arena, value, " = TRY_CAST(", dialect->literal(arena, operand->text), " AS DOUBLE)")
                   : text_concat(arena, text, " = ", dialect->literal(arena, operand->text));
    case OPERAND_NUMBER: /* as written, since a double would lose a long key's last digits */
        return text_concat(arena, number, " ", sign, " ", operand->text);
    default:
        return arena_printf(arena, "%s %s '%.17g'::DOUBLE", number, sign, operand_value(operand, (Series){0}));
    }
}

const char *condition_sql(Arena *arena, const Dialect *dialect, const Condition *condition, const char *value,
                          TypeKind kind)
{
    const Operand *first = condition->operands.items;
    const char *negation = condition->negated ? "NOT " : "";
    if (condition->test == TEST_ORDER)
        return compare(arena, dialect, value, kind, condition->order, first);
    if (condition->test == TEST_BETWEEN)
        return text_concat(arena, negation, "(", compare(arena, dialect, value, kind, ">", first), " AND ",
                           compare(arena, dialect, value, kind, "<", first + 1), ")");
    if (condition->test == TEST_MATCHES)
        return text_concat(arena, negation,
                           dialect->matches(arena, text_concat(arena, value, "::STRING"), first->text));
    Strings tests = {0}, texts = {0};
    EACH (operand, condition->operands) {
        if (operand->kind == OPERAND_TEXT && type_is_text(kind))
            *list_add(arena, &texts) = dialect->literal(arena, operand->text);
        else
            *list_add(arena, &tests) = compare(arena, dialect, value, kind, "=", operand);
    }
    if (texts.count)
        *list_add(arena, &tests) = text_concat(arena, value, " IN (", sql_join(arena, texts, ", "), ")");
    /* So a NULL fails `in` and passes `not in`, unless the list names it. */
    return text_concat(arena, negation, "coalesce(", sql_join(arena, tests, " OR "), ", false)");
}

const char *rule_sql(Arena *arena, const char *text)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    for (const char *at = text, *end; *at; at = end) {
        bool is_quote = strchr("'\"`", *at);
        end = is_quote                     ? strchrnul(at + 1, *at)
              : text_starts_with(at, "--") ? strchrnul(at, '\n')
                                           : at + MAX(strspn(at, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_"), 1);
        bool is_closed = is_quote && *end;
        end += is_closed;
        if (*at == '`' && is_closed)
            g_string_append(sql, sql_name(arena, arena_strndup(arena, at + 1, (size_t)(end - at - 2))));
        else if (end - at == 7 && g_ascii_strncasecmp(at, "primary", 7) == 0)
            g_string_append(sql, "\"primary\"");
        else
            g_string_append_len(sql, at, end - at);
    }
    return arena_strdup(arena, sql->str);
}
