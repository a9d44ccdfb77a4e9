/* Compiles rules to SQL, and runs it. */
#include "engine/quality/measures.h"

#include "engine/compute/cells.h"
#include "engine/compute/types.h"
#include "engine/quality/conditions.h"

typedef struct {
    const char *groups; /* the SQL that tells one from another */
    double rows, distinct, once;
} Frequencies;

typedef struct {
    Session *session;
    Arena *arena;
    const Dialect *dialect;
    const char *primary;
    QueryColumns columns;
    LIST(Frequencies) frequencies;
} Gauge;

/* A rule's part in the shared pass: a value, or a number of rows and the number that it is a share of. */
typedef struct {
    Measure *measure;
    const char *filter;
    const char *part, *whole;
    double rows; /* the value of `whole` */
} Aggregate;

/* SQL that the engine rejects fails its rule. A failure to read or to find memory fails the run. */
static bool blame_rule(Gauge *gauge, Measure *measure)
{
    Error *error = gauge->session->error;
    if (error->code != ERROR_INVALID_ARGUMENT)
        return false;
    measure->problem = arena_strdup(gauge->arena, error->message);
    error_clear(error);
    return true;
}

static double number_in(const char *text)
{
    return text ? g_ascii_strtod(text, NULL) : 0;
}

/* No row can fail among none. */
static void set_share(Gauge *gauge, Measure *measure, double part, double whole, const char *what)
{
    measure->value = whole ? part / whole : 1;
    measure->account = arena_printf(gauge->arena, "%.0f of %.0f %s (%.10g)", part, whole, what, measure->value);
}

static void set_value(Gauge *gauge, Measure *measure, double value)
{
    measure->value = value;
    measure->account = arena_printf(gauge->arena, "measured %.15g", value);
}

static const QueryColumn *find_column(const Gauge *gauge, const char *name)
{
    EACH (column, gauge->columns)
        if (text_equal_nocase(column->name, name))
            return column;
    return NULL;
}

static const char *join_names(const Gauge *gauge, Strings names, const char *suffix, const char *separator)
{
    Arena *arena = gauge->arena;
    Strings quoted = {0};
    EACH (name, names)
        *list_add(arena, &quoted) = text_concat(arena, gauge->dialect->name(arena, *name), suffix);
    return sql_join(arena, quoted, separator);
}

static void test_type(DuckCall call, DuckChunk input, DuckVector output)
{
    Cells cells = {.type = duck.scalar_function_get_extra_info(call)};
    DuckVector vector = duck.data_chunk_get_vector(input, 0);
    const DuckString *texts = duck.vector_get_data(vector);
    const uint64_t *validity = duck.vector_get_validity(vector);
    bool *fits = duck.vector_get_data(output);
    for (size_t row = 0, rows = duck.data_chunk_get_size(input); row < rows; row++)
        fits[row] = duck_is_valid(validity, row) &&
                    !cells_put_text(&cells, 0, (Bytes){duck_string_data(&texts[row]), texts[row].length}, true);
}

/* By skep's strict parser: a CAST would take 1.5 for an integer. */
static const char *has_type(Gauge *gauge, const char *value, const char *name)
{
    Type *type = NULL;
    if (!type_parse(gauge->arena, name, &type, gauge->session->error))
        return "false";
    const char *text = text_concat(gauge->arena, value, "::STRING");
    if (gauge->session->remote)
        return gauge->session->remote->has_type(gauge->session, text, type);
    DuckType result = duck.create_logical_type(DUCK_BOOLEAN);
    const char *function = session_add_function(gauge->session, 1, result, test_type, type);
    duck.destroy_logical_type(&result);
    return text_concat(gauge->arena, function, "(", text, ")");
}

/* NULL unless the rule tests each row. */
static const char *row_test(Gauge *gauge, const Rule *rule, const char *value, TypeKind kind)
{
    Arena *arena = gauge->arena;
    switch (rule->kind) {
    case RULE_IS_COMPLETE:
    case RULE_COMPLETENESS:
    case RULE_IS_PRIMARY_KEY:
        return join_names(gauge, rule->columns, " IS NOT NULL", " AND ");
    case RULE_COLUMN_VALUES:
        return condition_sql(arena, gauge->dialect, &rule->row_condition, value, kind);
    case RULE_COLUMN_LENGTH:
        return condition_sql(arena, gauge->dialect, &rule->row_condition,
                             text_concat(arena, "coalesce(length(", value, "::STRING), 0)"), TYPE_BIGINT);
    case RULE_COLUMN_DATA_TYPE:
        return has_type(gauge, value, rule->data_type);
    case RULE_DATA_FRESHNESS: {
        const char *age = text_concat(arena, "((", gauge->dialect->micros(arena, "now()"), " - ",
                                      time_sql(arena, gauge->dialect, value, kind), ") / 1e6)");
        return text_concat(arena, age, " IS NOT NULL AND ",
                           condition_sql(arena, gauge->dialect, &rule->row_condition, age, TYPE_DOUBLE));
    }
    default:
        return NULL;
    }
}

static void compile(Gauge *gauge, Aggregate *aggregate)
{
    Arena *arena = gauge->arena;
    Measure *measure = aggregate->measure;
    const Rule *rule = measure->rule;
    const char *value = NULL, *lacking;
    TypeKind kind = TYPE_VOID;
    EACH (name, rule->columns) {
        const QueryColumn *column = find_column(gauge, *name);
        if (!column) {
            measure->problem = arena_printf(arena, "there is no column '%s'", *name);
            return;
        }
        const Type *type = type_of_column(arena, column, &lacking);
        kind = type ? type->kind : TYPE_VOID;
        value = gauge->dialect->name(arena, *name);
    }
    const char *filter = rule->where ? text_concat(arena, " FILTER (WHERE ", aggregate->filter, ")") : "";
    const char *rows = text_concat(arena, "count(*)", filter), *test = row_test(gauge, rule, value, kind);
    const char *function = rule->kind == RULE_MEAN                 ? "avg("
                           : rule->kind == RULE_SUM                ? "sum("
                           : rule->kind == RULE_STANDARD_DEVIATION ? "stddev_pop("
                                                                   : NULL;
    if (test) {
        aggregate->part = text_concat(arena, "count(CASE WHEN ", test, " THEN 1 END)", filter);
        aggregate->whole = rows;
        if (rule->row_condition.test)
            measure->culprits = text_concat(arena, " FROM ", gauge->primary, " WHERE ", aggregate->filter,
                                            " AND NOT coalesce(", test, ", false)");
    } else if (function && !type_is_number(kind)) {
        measure->problem = arena_printf(arena, "column '%s' is not a number", rule->columns.items[0]);
    } else if (function) {
        aggregate->part = text_concat(arena, function, value, ")", filter);
    } else if (rule->kind == RULE_ROW_COUNT || rule->kind == RULE_ROW_COUNT_MATCH || rule->selects_rows) {
        aggregate->part = rows;
    }
}

static void read_aggregate(Gauge *gauge, Aggregate *aggregate, const char *const *texts)
{
    Measure *measure = aggregate->measure;
    aggregate->rows = number_in(texts[1]);
    if (!texts[0])
        measure->problem = "there are no values to measure";
    else if (!aggregate->whole)
        set_value(gauge, measure, number_in(texts[0]));
    else
        set_share(gauge, measure, number_in(texts[0]), number_in(texts[1]),
                  measure->rule->row_condition.test ? "rows comply" : "rows have a value");
}

static bool run_aggregates(Gauge *gauge, Aggregate *aggregates, size_t count)
{
    Arena *arena = gauge->arena;
    Strings outputs = {0};
    for (Aggregate *each = aggregates; each < aggregates + count; each++)
        if (each->part)
            *list_add(arena, &outputs) =
                text_concat(arena, "(", each->part, ")::STRING, (", each->whole ? each->whole : "NULL", ")::STRING");
    Rows rows;
    if (!outputs.count)
        return true;
    if (session_rows(gauge->session,
                     text_concat(arena, "SELECT ", sql_join(arena, outputs, ", "), " FROM ", gauge->primary), &rows)) {
        const char *const *texts = rows.items[0].items;
        for (Aggregate *each = aggregates; each < aggregates + count; texts += each++->part ? 2 : 0)
            if (each->part)
                read_aggregate(gauge, each, texts);
        return true;
    }
    /* Halves, until the rule at fault stands alone. */
    Measure unknown;
    return blame_rule(gauge, count == 1 ? aggregates->measure : &unknown) &&
           (count == 1 || (run_aggregates(gauge, aggregates, count / 2) &&
                           run_aggregates(gauge, aggregates + count / 2, count - count / 2)));
}

static bool count_frequencies(Gauge *gauge, const Aggregate *aggregate, Frequencies *found)
{
    Arena *arena = gauge->arena;
    const Rule *rule = aggregate->measure->rule;
    const char *columns = join_names(gauge, rule->columns, "", ", ");
    const char *present =
        join_names(gauge, rule->columns, " IS NOT NULL", rule->kind == RULE_IS_PRIMARY_KEY ? " AND " : " OR ");
    const char *from = text_concat(arena, " FROM ", gauge->primary, " WHERE (", present, ") AND ", aggregate->filter);
    const char *groups = text_concat(arena, from, " GROUP BY ", columns);
    EACH (known, gauge->frequencies) {
        *found = *known;
        if (text_equal(known->groups, groups))
            return true;
    }
    /* Where keys should be unique, their hashes mostly prove it, in far less time and memory. */
    const char *by_hash = text_concat(arena, "SELECT n, d, d FROM (SELECT count(*) AS n, count(DISTINCT ",
                                      gauge->dialect->hash, "(", columns, ")) AS d", from, ") WHERE n = d");
    const char *by_value = text_concat(
        arena, "SELECT sum(n)::BIGINT, count(*), count(CASE WHEN n = 1 THEN 1 END) FROM (SELECT count(*) AS n", groups,
        ")");
    bool likely_unique = rule->kind == RULE_IS_UNIQUE || rule->kind == RULE_IS_PRIMARY_KEY;
    Rows rows = {0};
    if ((likely_unique && !session_rows(gauge->session, by_hash, &rows)) ||
        (!rows.count && !session_rows(gauge->session, by_value, &rows)))
        return false;
    const char **texts = rows.items[0].items;
    *list_add(arena, &gauge->frequencies) = *found =
        (Frequencies){groups, number_in(texts[0]), number_in(texts[1]), number_in(texts[2])};
    return true;
}

static bool measure_uniqueness(Gauge *gauge, const Aggregate *aggregate)
{
    Measure *measure = aggregate->measure;
    RuleKind kind = measure->rule->kind;
    Frequencies found;
    if (!count_frequencies(gauge, aggregate, &found))
        return false;
    if (kind != RULE_DISTINCT_VALUES_COUNT && found.once < found.distinct)
        measure->culprits = text_concat(gauge->arena, found.groups, " HAVING count(*) > 1");
    if (kind == RULE_DISTINCT_VALUES_COUNT)
        set_value(gauge, measure, found.distinct);
    else if (kind == RULE_UNIQUE_VALUE_RATIO)
        set_share(gauge, measure, found.once, found.distinct, "distinct values occur once");
    else if (kind == RULE_IS_PRIMARY_KEY)
        set_share(gauge, measure, found.once, aggregate->rows, "rows have a whole key that occurs once");
    else
        set_share(gauge, measure, found.once, found.rows, "values occur once");
    return true;
}

static bool count_rows(Gauge *gauge, const char *relation, double *count)
{
    Rows rows;
    if (!session_rows(gauge->session, text_concat(gauge->arena, "SELECT count(*) FROM ", relation), &rows))
        return false;
    *count = number_in(rows.items[0].items[0]);
    return true;
}

/* Rules are written in Spark's dialect. */
static const char *own_sql(const Gauge *gauge, const char *text)
{
    return gauge->session->remote ? text : rule_sql(gauge->arena, text);
}

static bool measure_custom_sql(Gauge *gauge, Measure *measure)
{
    Session *session = gauge->session;
    const char *query;
    double count = 0;
    Rows rows = {0};
    QueryColumns columns;
    if (!session_subquery(session, own_sql(gauge, measure->rule->sql), &query))
        return false;
    if (measure->rule->selects_rows) {
        if (!count_rows(gauge, query, &count))
            return false;
        set_share(gauge, measure, count, measure->value, "rows are selected");
        return true;
    }
    if (!session_columns(session, query, &columns) ||
        (columns.count == 1 &&
         !session_rows(session, text_concat(gauge->arena, "SELECT n::DOUBLE::STRING FROM ", query, " AS t(n) LIMIT 2"),
                       &rows)))
        return false;
    if (rows.count != 1 || !rows.items[0].items[0])
        measure->problem = "with a condition, the SQL must return one row with one number that is not NULL";
    else
        set_value(gauge, measure, number_in(rows.items[0].items[0]));
    return true;
}

/* A key with a NULL in it is not found. */
static bool measure_references(Gauge *gauge, const Aggregate *aggregate)
{
    Arena *arena = gauge->arena;
    const Rule *rule = aggregate->measure->rule;
    Strings tests = {0};
    for (size_t i = 0; i < rule->columns.count; i++)
        *list_add(arena, &tests) =
            text_concat(arena, "__skep_other.", gauge->dialect->name(arena, rule->reference_columns.items[i]), " = ",
                        gauge->primary, ".", gauge->dialect->name(arena, rule->columns.items[i]));
    const char *found = text_concat(arena, "EXISTS (SELECT 1 FROM ", gauge->dialect->name(arena, rule->reference),
                                    " AS __skep_other WHERE ", sql_join(arena, tests, " AND "), ")");
    const char *from = text_concat(arena, " FROM ", gauge->primary, " WHERE ", aggregate->filter);
    Rows rows;
    if (!session_rows(gauge->session,
                      text_concat(arena, "SELECT count(CASE WHEN found THEN 1 END), count(*) FROM (SELECT ", found,
                                  " AS found", from, ")"),
                      &rows))
        return false;
    aggregate->measure->culprits = text_concat(arena, from, " AND NOT ", found);
    set_share(gauge, aggregate->measure, number_in(rows.items[0].items[0]), number_in(rows.items[0].items[1]),
              "rows have their key there");
    return true;
}

static bool measure_row_count_match(Gauge *gauge, Measure *measure)
{
    double own = measure->value, other = 0;
    if (!count_rows(gauge, gauge->dialect->name(gauge->arena, measure->rule->reference), &other))
        return false;
    if (own && !other)
        measure->problem =
            arena_printf(gauge->arena, "there are %.0f rows, but '%s' has none", own, measure->rule->reference);
    set_share(gauge, measure, own, other, "rows");
    return true;
}

/* After the shared pass. */
static bool finish(Gauge *gauge, const Aggregate *aggregate)
{
    Measure *measure = aggregate->measure;
    switch (measure->rule->kind) {
    case RULE_COLUMN_COUNT:
        set_value(gauge, measure, (double)gauge->columns.count);
        return true;
    case RULE_COLUMN_EXISTS:
        measure->value = 1;
        measure->account = "the column exists";
        return true;
    case RULE_IS_UNIQUE:
    case RULE_IS_PRIMARY_KEY:
    case RULE_UNIQUENESS:
    case RULE_DISTINCT_VALUES_COUNT:
    case RULE_UNIQUE_VALUE_RATIO:
        return measure_uniqueness(gauge, aggregate);
    case RULE_CUSTOM_SQL:
        return measure_custom_sql(gauge, measure);
    case RULE_REFERENTIAL_INTEGRITY:
        return measure_references(gauge, aggregate);
    case RULE_ROW_COUNT_MATCH:
        return measure_row_count_match(gauge, measure);
    default:
        return true;
    }
}

static bool compile_filter(Gauge *gauge, const Rule *rule, const char **filter)
{
    const char *ignored;
    *filter = "true";
    if (!rule->where)
        return true;
    const char *sql = own_sql(gauge, rule->where);
    *filter = text_concat(gauge->arena, "(", sql, "\n)");
    /* Valid with parentheses and without, so it cannot close them. */
    if (session_subquery(gauge->session, text_concat(gauge->arena, "SELECT * FROM ", gauge->primary, " WHERE ", sql),
                         &ignored) &&
        session_subquery(gauge->session,
                         text_concat(gauge->arena, "SELECT * FROM ", gauge->primary, " WHERE ", *filter), &ignored))
        return true;
    error_prefix(gauge->session->error, "the `where` of %.200s: ", rule->text);
    return false;
}

bool measures_take(Session *session, Measures measures)
{
    Gauge gauge = {.session = session, .arena = session->arena, .dialect = session_dialect(session)};
    gauge.primary = gauge.dialect->name(gauge.arena, "primary");
    Aggregate *aggregates = arena_array(session->arena, Aggregate, measures.count);
    if (!session_columns(session, gauge.primary, &gauge.columns))
        return false;
    for (size_t i = 0; i < measures.count; i++) {
        aggregates[i].measure = &measures.items[i];
        if (!compile_filter(&gauge, measures.items[i].rule, &aggregates[i].filter))
            return false;
        compile(&gauge, &aggregates[i]);
        if (session->error->code)
            return false;
    }
    if (!run_aggregates(&gauge, aggregates, measures.count))
        return false;
    for (size_t i = 0; i < measures.count; i++)
        if (!measures.items[i].problem && !finish(&gauge, &aggregates[i]) && !blame_rule(&gauge, &measures.items[i]))
            return false;
    return true;
}

const char *measure_example(Session *session, const Measure *measure)
{
    if (!measure->culprits || measure->problem || measure->value >= 1)
        return NULL;
    Gauge gauge = {.session = session, .arena = session->arena, .dialect = session_dialect(session)};
    Strings texts = {0};
    EACH (name, measure->rule->columns)
        *list_add(gauge.arena, &texts) =
            text_concat(gauge.arena, "coalesce(", gauge.dialect->name(gauge.arena, *name), "::STRING, 'NULL')");
    Rows rows;
    /* The least, so that the same rows give the same report. */
    if (session_rows(session,
                     text_concat(gauge.arena, "SELECT substr(min(__skep_value), 1, 100) FROM (SELECT concat_ws(', ', ",
                                 sql_join(gauge.arena, texts, ", "), ") AS __skep_value", measure->culprits, ")"),
                     &rows))
        return rows.items[0].items[0];
    error_clear(session->error); /* the verdict stands without it */
    return NULL;
}
