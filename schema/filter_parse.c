/* Parses Hive filter strings and Glue expressions:
 *
 *     any  := all {OR all}        all := unit {AND unit}        unit := NOT unit | "(" any ")" | test
 *     test := key sign literal | literal sign key | key IS [NOT] NULL
 *           | key [NOT] (IN "(" literal {"," literal} ")" | BETWEEN literal AND literal | LIKE string)
 *
 * NOT is carried down to the tests while parsing. */
#include "schema/filter_tree.h"
#include "schema/partition_name.h"

#include <glib.h>

/* A comparison is the set of outcomes that it accepts. */
enum { LESS = 1, EQUAL = 2, GREATER = 4 };

typedef struct {
    Arena *arena;
    const char *text, *at;
    FilterDialect dialect;
    Columns keys;
    const KeyKind *kinds;
    Error *error;
    const Parameters *arguments; /* NULL if it takes none */
    size_t terms;
} Parser;

static bool expected(Parser *parser, const char *what)
{
    return fail(parser->error, ERROR_INVALID_ARGUMENT, "filter '%.300s' is not valid: expected %s at position %td",
                parser->text, what, parser->at - parser->text + 1);
}

static char peek(Parser *parser)
{
    while (g_ascii_isspace(*parser->at))
        parser->at++;
    return *parser->at;
}

static bool is_word_byte(char byte)
{
    return g_ascii_isalnum(byte) || byte == '_' || (byte & 0x80);
}

/* Takes a keyword or a sign. */
static bool accept(Parser *parser, const char *token)
{
    size_t length = strlen(token);
    if (g_ascii_tolower(peek(parser)) != *token || g_ascii_strncasecmp(parser->at, token, length) != 0 ||
        (is_word_byte(*token) && is_word_byte(parser->at[length])))
        return false;
    parser->at += length;
    return true;
}

static bool require(Parser *parser, const char *token)
{
    return accept(parser, token) || expected(parser, text_concat(parser->arena, "'", token, "'"));
}

static int accept_sign(Parser *parser)
{
    static const struct {
        const char *sign;
        int outcomes;
    } signs[] = {
        {"==", EQUAL},           {"=", EQUAL}, {"!=", LESS | GREATER}, {"<>", LESS | GREATER}, {"<=", LESS | EQUAL},
        {">=", GREATER | EQUAL}, {"<", LESS},  {">", GREATER}};
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if (accept(parser, signs[i].sign))
            return signs[i].outcomes;
    return 0;
}

static bool parse_quoted(Parser *parser, const char **text)
{
    char quote = *parser->at;
    g_autoptr(GString) plain = g_string_new(NULL);
    for (const char *at = parser->at + 1; *at; at++) {
        bool is_escape = parser->dialect == FILTER_SQL && (*at == quote || *at == '\\') && at[1] == quote;
        if (!is_escape && *at == quote) {
            parser->at = at + 1;
            *text = arena_strndup(parser->arena, plain->str, plain->len);
            return true;
        }
        at += is_escape;
        g_string_append_c(plain, *at);
    }
    return expected(parser, "a closing quote for the text");
}

static bool is_quote(char byte)
{
    return byte == '\'' || byte == '"';
}

static bool at_argument(Parser *parser)
{
    return parser->arguments && peek(parser) == '$';
}

static bool parse_argument(Parser *parser, const char **value)
{
    const char *start = ++parser->at;
    while (is_word_byte(*parser->at))
        parser->at++;
    const char *name = arena_strndup(parser->arena, start, (size_t)(parser->at - start));
    *value = parameters_get(*parser->arguments, name);
    return *value || fail(parser->error, ERROR_INVALID_ARGUMENT,
                          "filter '%.300s' needs the argument '%.100s', which is not given", parser->text, name);
}

static bool count_term(Parser *parser)
{
    return ++parser->terms <= FILTER_MAX_TERMS ||
           fail(parser->error, ERROR_TOO_LARGE, "the filter has more than the limit of %d values", FILTER_MAX_TERMS);
}

static bool parse_literal(Parser *parser, const char **literal)
{
    if (!count_term(parser))
        return false;
    bool is_typed = accept(parser, "date") || accept(parser, "timestamp");
    if (at_argument(parser))
        return parse_argument(parser, literal);
    if (is_quote(peek(parser)))
        return parse_quoted(parser, literal);
    if (accept(parser, "true") || accept(parser, "false")) {
        *literal = g_ascii_tolower(parser->at[-2]) == 'u' ? "true" : "false";
        return true;
    }
    size_t length = strspn(parser->at, G_CSET_DIGITS "+-.");
    if (is_typed || length == 0 || strcspn(parser->at, G_CSET_DIGITS) >= length)
        return expected(parser, "a number or quoted text");
    /* Hive writes a timestamp bare, with a space in it. */
    const char *rest = parser->at + length;
    if (rest[0] == ' ' && strspn(rest + 1, G_CSET_DIGITS) == 2 && rest[3] == ':')
        length += 1 + strspn(rest + 1, G_CSET_DIGITS ":.");
    *literal = arena_strndup(parser->arena, parser->at, length);
    parser->at += length;
    return true;
}

/* Moves on only if a partition key stands here. */
static bool accept_key(Parser *parser, size_t *key)
{
    peek(parser);
    const char *start = parser->at;
    bool quoted = *start == '`' || (*start == '"' && parser->dialect == FILTER_SQL);
    const char *end = quoted ? strchrnul(start + 1, *start) : start;
    while (!quoted && is_word_byte(*end))
        end++;
    if (quoted && !*end)
        return false;
    const char *name = arena_strndup(parser->arena, start + quoted, (size_t)(end - start - quoted));
    int position = columns_find(parser->keys, text_lower(parser->arena, name));
    if (position < 0)
        return false;
    *key = (size_t)position;
    parser->at = end + quoted;
    return true;
}

static bool no_such_key(Parser *parser)
{
    size_t length = 0;
    while (is_word_byte(parser->at[length]))
        length++;
    if (length == 0)
        return expected(parser, "a partition key");
    return fail(parser->error, ERROR_INVALID_ARGUMENT, "filter '%.300s' is not valid: '%.*s' is not a partition key",
                parser->text, (int)MIN(length, 200), parser->at);
}

/* Takes `key` or `(key)`. */
static bool accept_subject(Parser *parser, size_t *key)
{
    const char *start = parser->at;
    if (accept_key(parser, key) || (accept(parser, "(") && accept_key(parser, key) && accept(parser, ")")))
        return true;
    parser->at = start;
    return false;
}

static const char *least_key(const Filter *test)
{
    return test->key_kind == KEY_TEXT ? "" : SORT_KEY_LEAST;
}

static bool key_of_literal(Parser *parser, const Filter *test, const char *literal, bool may_be_null, const char **key)
{
    const Column *column = &parser->keys.items[test->key];
    if (test->key_kind == KEY_FLOATING && parser->dialect != FILTER_SQL)
        return fail(parser->error, ERROR_INVALID_ARGUMENT,
                    "Filtering is supported only on partition keys of type string, integer, decimal, date or "
                    "timestamp, and '%s' is %s",
                    column->name, column->type);
    KeyKind kind = test->key_kind == KEY_INTEGER ? KEY_DECIMAL
                   : test->key_kind == KEY_DATE  ? KEY_TIMESTAMP
                                                 : test->key_kind;
    *key = sort_key(parser->arena, kind, literal);
    if (sort_key_fits(kind, *key) || (may_be_null && text_equal(literal, DEFAULT_PARTITION)))
        return true;
    return fail(parser->error, ERROR_INVALID_ARGUMENT,
                "filter value '%.100s' does not fit partition key '%s', which is %s", literal, column->name,
                column->type);
}

static bool add_comparison(Parser *parser, Filter *test, int outcomes, const char *literal)
{
    const char *key;
    if (!key_of_literal(parser, test, literal, outcomes == EQUAL || outcomes == (LESS | GREATER), &key))
        return false;
    const char *after = sort_key_after(parser->arena, key);
    if (outcomes & LESS)
        *list_add(parser->arena, &test->ranges) = (KeyRange){least_key(test), key};
    if (outcomes & EQUAL)
        *list_add(parser->arena, &test->ranges) = (KeyRange){key, after};
    if (outcomes & GREATER)
        *list_add(parser->arena, &test->ranges) =
            (KeyRange){sort_key_fits(test->key_kind, key) ? after : least_key(test), SORT_KEY_END};
    return true;
}

static bool parse_in(Parser *parser, Filter *test)
{
    const char *literal;
    if (!require(parser, "("))
        return false;
    do {
        if (!parse_literal(parser, &literal) || !add_comparison(parser, test, EQUAL, literal))
            return false;
    } while (accept(parser, ","));
    return require(parser, ")");
}

static bool parse_between(Parser *parser, Filter *test)
{
    const char *low, *high;
    if (!parse_literal(parser, &low) || !require(parser, "and") || !parse_literal(parser, &high) ||
        !key_of_literal(parser, test, low, false, &low) || !key_of_literal(parser, test, high, false, &high))
        return false;
    *list_add(parser->arena, &test->ranges) = (KeyRange){low, sort_key_after(parser->arena, high)};
    return true;
}

static const PatternSyntax like_syntax[] = {
    [FILTER_HIVE] = PATTERN_HIVE_LIKE,
    [FILTER_HIVE_4] = PATTERN_EITHER_LIKE,
    [FILTER_SQL] = PATTERN_SQL_LIKE,
};

static bool parse_like(Parser *parser, Filter *test, bool negated)
{
    const char *text;
    if (!is_quote(peek(parser)) && !at_argument(parser))
        return expected(parser, "a quoted pattern");
    if (!parse_literal(parser, &text))
        return false;
    test->pattern = pattern_compile(parser->arena, text, like_syntax[parser->dialect]);
    test->pattern_excludes = negated;
    KeyRange *range = list_add(parser->arena, &test->ranges);
    *range = (KeyRange){least_key(test), SORT_KEY_END};
    if (!negated && test->key_kind == KEY_TEXT) {
        range->low = pattern_prefix(parser->arena, test->pattern);
        range->high = text_concat(parser->arena, range->low, SORT_KEY_END);
    }
    return true;
}

static bool finish_test(Parser *parser, Filter *test, bool negated)
{
    ranges_normalise(&test->ranges);
    if (negated)
        test->ranges = ranges_complement(parser->arena, test->ranges, least_key(test));
    return true;
}

static bool parse_is_null(Parser *parser, Filter *test, bool negated)
{
    negated ^= accept(parser, "not");
    KeyRange *range = list_add(parser->arena, &test->ranges);
    *range = test->key_kind == KEY_TEXT ? (KeyRange){DEFAULT_PARTITION, DEFAULT_PARTITION "\x01"}
                                        : (KeyRange){"", SORT_KEY_LEAST};
    return count_term(parser) && require(parser, "null") && finish_test(parser, test, negated);
}

static bool parse_after_key(Parser *parser, Filter *test, bool negated)
{
    const char *literal;
    test->key_kind = parser->kinds[test->key];
    int outcomes = accept_sign(parser);
    if (outcomes)
        return parse_literal(parser, &literal) && add_comparison(parser, test, outcomes, literal) &&
               finish_test(parser, test, negated);
    if (accept(parser, "is"))
        return parse_is_null(parser, test, negated);
    negated ^= accept(parser, "not");
    if (accept(parser, "like"))
        return parse_like(parser, test, negated);
    if (accept(parser, "in"))
        return parse_in(parser, test) && finish_test(parser, test, negated);
    if (accept(parser, "between"))
        return parse_between(parser, test) && finish_test(parser, test, negated);
    return expected(parser, "a comparison, IN, BETWEEN, LIKE or IS NULL");
}

static bool starts_with_literal(Parser *parser)
{
    char first = peek(parser);
    const char *start = parser->at;
    bool is_typed = (accept(parser, "date") || accept(parser, "timestamp")) && is_quote(peek(parser));
    parser->at = start;
    return is_typed || is_quote(first) || first == '-' || at_argument(parser);
}

static bool parse_literal_first(Parser *parser, Filter *test, bool negated)
{
    const char *literal;
    if (!parse_literal(parser, &literal))
        return false;
    int outcomes = accept_sign(parser);
    if (!outcomes)
        return expected(parser, "a comparison");
    if (!accept_subject(parser, &test->key))
        return no_such_key(parser);
    test->key_kind = parser->kinds[test->key];
    int mirrored = (outcomes & EQUAL) | (outcomes & LESS ? GREATER : 0) | (outcomes & GREATER ? LESS : 0);
    return add_comparison(parser, test, mirrored, literal) && finish_test(parser, test, negated);
}

static bool parse_group(Parser *parser, Filter *group, bool is_or, bool negated, int depth);

static bool parse_unit(Parser *parser, Filter *unit, bool negated, int depth)
{
    while (accept(parser, "not"))
        negated = !negated;
    const char *start = parser->at;
    /* A key may be called `date`, and a typed literal starts with that word too. */
    if (accept_subject(parser, &unit->key) && !is_quote(peek(parser)))
        return parse_after_key(parser, unit, negated);
    parser->at = start;
    if (accept(parser, "("))
        return parse_group(parser, unit, true, negated, depth + 1) && require(parser, ")");
    if (starts_with_literal(parser) || g_ascii_isdigit(*parser->at))
        return parse_literal_first(parser, unit, negated);
    return no_such_key(parser);
}

static bool parse_group(Parser *parser, Filter *group, bool is_or, bool negated, int depth)
{
    if (depth > FILTER_MAX_DEPTH)
        return fail(parser->error, ERROR_INVALID_ARGUMENT, "the filter has more than %d levels of parentheses",
                    FILTER_MAX_DEPTH);
    /* The first member is parsed in place, so that a group of one takes no memory. */
    for (Filter *child = group;; child = list_add(parser->arena, &group->children)) {
        if (is_or ? !parse_group(parser, child, false, negated, depth) : !parse_unit(parser, child, negated, depth))
            return false;
        if (!accept(parser, is_or ? "or" : "and"))
            break;
        if (child == group) {
            Filter *first = arena_clone(parser->arena, group);
            *group = (Filter){.kind = is_or != negated ? FILTER_ANY : FILTER_ALL, .children = {first, .count = 1}};
        }
    }
    return true;
}

bool filter_parse(Arena *arena, const char *text, FilterDialect dialect, Columns keys, const Filter **filter,
                  Error *error)
{
    return filter_parse_with(arena, text, dialect, keys, NULL, filter, error);
}

bool filter_parse_with(Arena *arena, const char *text, FilterDialect dialect, Columns keys, const Parameters *arguments,
                       const Filter **filter, Error *error)
{
    Parser parser = {arena, text, text, dialect, keys, NULL, error, .arguments = arguments};
    *filter = NULL;
    if (!text || !peek(&parser))
        return true;
    if (strnlen(text, FILTER_MAX_BYTES + 1) > FILTER_MAX_BYTES)
        return fail(error, ERROR_TOO_LARGE, "the filter is longer than the limit of %d MB", FILTER_MAX_BYTES >> 20);
    parser.kinds = key_kinds(arena, keys);
    Filter *root = arena_new(arena, Filter);
    if (!parse_group(&parser, root, true, false, 0))
        return false;
    if (peek(&parser))
        return expected(&parser, "AND, OR or the end");
    filter_simplify(arena, root, keys.count);
    *filter = root;
    return true;
}
