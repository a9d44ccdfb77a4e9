/* Parses, prints and compares Hive's column types. */
#include "schema/types.h"

#include "base/buffer.h"
#include "base/text.h"

#include <glib.h>
#include <stdint.h>

/* The first row of a kind is its usual spelling. A longer keyword stands before one that it starts with. */
static const struct {
    const char *word;
    TypeKind kind;
} keywords[] = {
    {"string", TYPE_STRING},
    {"int", TYPE_INT},
    {"bigint", TYPE_BIGINT},
    {"timestamp with local time zone", TYPE_TIMESTAMP_LOCAL},
    {"timestamp", TYPE_TIMESTAMP},
    {"double", TYPE_DOUBLE},
    {"boolean", TYPE_BOOLEAN},
    {"date", TYPE_DATE},
    {"decimal", TYPE_DECIMAL},
    {"float", TYPE_FLOAT},
    {"tinyint", TYPE_TINYINT},
    {"smallint", TYPE_SMALLINT},
    {"varchar", TYPE_VARCHAR},
    {"char", TYPE_CHAR},
    {"binary", TYPE_BINARY},
    {"array", TYPE_ARRAY},
    {"map", TYPE_MAP},
    {"struct", TYPE_STRUCT},
    {"uniontype", TYPE_UNION},
    {"void", TYPE_VOID},
    {"variant", TYPE_VARIANT},
    {"interval_year_month", TYPE_INTERVAL_YEAR_MONTH},
    {"interval_day_time", TYPE_INTERVAL_DAY_TIME},
    {"integer", TYPE_INT},
    {"timestamp_ntz", TYPE_TIMESTAMP},
    {"datetime", TYPE_TIMESTAMP},
};

typedef struct {
    Arena *arena;
    const char *text, *at;
    Error *error;
} Parser;

static bool expected(Parser *parser, const char *what)
{
    return fail(parser->error, ERROR_INVALID_OBJECT, "type '%.200s' is not valid: expected %s at position %td",
                parser->text, what, parser->at - parser->text + 1);
}

static void skip_spaces(Parser *parser)
{
    while (g_ascii_isspace(*parser->at))
        parser->at++;
}

static bool accept(Parser *parser, char sign)
{
    skip_spaces(parser);
    if (*parser->at != sign)
        return false;
    parser->at++;
    return true;
}

static bool require(Parser *parser, char sign)
{
    return accept(parser, sign) || expected(parser, (char[]){'\'', sign, '\'', '\0'});
}

static bool parse_keyword(Parser *parser, TypeKind *kind)
{
    skip_spaces(parser);
    for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++) {
        if (g_ascii_tolower(*parser->at) != keywords[i].word[0])
            continue;
        size_t length = strlen(keywords[i].word);
        if (g_ascii_strncasecmp(parser->at, keywords[i].word, length) == 0 && !g_ascii_isalnum(parser->at[length]) &&
            parser->at[length] != '_') {
            parser->at += length;
            *kind = keywords[i].kind;
            return true;
        }
    }
    return expected(
        parser,
        "a Hive type such as string, bigint, int, double, decimal(10,2), boolean, date, timestamp or array<int>");
}

static bool parse_number(Parser *parser, int least, int most, int *number)
{
    skip_spaces(parser);
    char *end;
    guint64 value = g_ascii_strtoull(parser->at, &end, 10);
    if (!g_ascii_isdigit(*parser->at) || value < (guint64)least || value > (guint64)most)
        return expected(parser, arena_printf(parser->arena, "a number from %d to %d", least, most));
    parser->at = end;
    *number = (int)value;
    return true;
}

/* Engines write a field's name bare, whatever it holds, so it runs up to the colon. */
static bool parse_field_name(Parser *parser, const char **name)
{
    bool quoted = accept(parser, '`');
    const char *start = parser->at;
    parser->at += strcspn(start, quoted ? "`" : ":,<>");
    while (quoted && text_starts_with(parser->at, "``"))
        parser->at += 2 + strcspn(parser->at + 2, "`");
    if (parser->at == start)
        return expected(parser, "a field name");
    char *copy = arena_strndup(parser->arena, start, (size_t)(parser->at - start));
    char *to = copy;
    for (const char *from = copy; *from; from += quoted && *from == '`' ? 2 : 1)
        *to++ = *from;
    *to = '\0';
    *name = quoted ? copy : g_strchomp(copy);
    return (!quoted || require(parser, '`')) && require(parser, ':');
}

static bool parse_type(Parser *parser, int depth, Type **result);

static bool parse_members(Parser *parser, int depth, Type *type)
{
    if (depth >= TYPE_MAX_DEPTH)
        return expected(parser, arena_printf(parser->arena, "at most %d levels of nesting", TYPE_MAX_DEPTH));
    if (!require(parser, '<'))
        return false;
    if (type->kind == TYPE_STRUCT && accept(parser, '>'))
        return true;
    size_t most = type->kind == TYPE_ARRAY ? 1 : type->kind == TYPE_MAP ? 2 : SIZE_MAX;
    do {
        TypeMember *member = list_add(parser->arena, &type->members);
        if ((type->kind == TYPE_STRUCT && !parse_field_name(parser, &member->name)) ||
            !parse_type(parser, depth + 1, &member->type))
            return false;
    } while (type->members.count < most && accept(parser, ','));
    if (type->kind == TYPE_MAP && type->members.count < most)
        return expected(parser, "',' and the type of the map's values");
    return require(parser, '>');
}

static bool parse_type(Parser *parser, int depth, Type **result)
{
    Type *type = *result = arena_new(parser->arena, Type);
    if (!parse_keyword(parser, &type->kind))
        return false;
    if (type->kind >= TYPE_ARRAY)
        return parse_members(parser, depth, type);
    if (type->kind == TYPE_VARCHAR || type->kind == TYPE_CHAR)
        return require(parser, '(') &&
               parse_number(parser, 1, type->kind == TYPE_CHAR ? 255 : 65535, &type->precision) && require(parser, ')');
    if (type->kind != TYPE_DECIMAL)
        return true;
    type->precision = 10;
    return !accept(parser, '(') ||
           (parse_number(parser, 1, 38, &type->precision) &&
            (!accept(parser, ',') || parse_number(parser, 0, type->precision, &type->scale)) && require(parser, ')'));
}

bool type_parse(Arena *arena, const char *text, Type **type, Error *error)
{
    Parser parser = {arena, text, text, error};
    if (!parse_type(&parser, 0, type))
        return false;
    skip_spaces(&parser);
    return !*parser.at || expected(&parser, "the end");
}

static void print_field_name(GString *out, const char *name)
{
    bool quoted =
        strpbrk(name, ":,<>`") || (*name && (g_ascii_isspace(*name) || g_ascii_isspace(name[strlen(name) - 1])));
    g_autoptr(GString) escaped = g_string_new(name);
    g_string_replace(escaped, "`", "``", 0);
    g_string_append_printf(out, quoted ? "`%s`:" : "%s:", escaped->str);
}

static void print_type(GString *out, const Type *type)
{
    size_t row = 0;
    while (keywords[row].kind != type->kind)
        row++;
    g_string_append(out, keywords[row].word);
    if (type->kind == TYPE_DECIMAL)
        g_string_append_printf(out, "(%d,%d)", type->precision, type->scale);
    if (type->kind == TYPE_VARCHAR || type->kind == TYPE_CHAR)
        g_string_append_printf(out, "(%d)", type->precision);
    if (type->kind < TYPE_ARRAY)
        return;
    g_string_append_c(out, '<');
    EACH (member, type->members) {
        if (member != type->members.items)
            g_string_append_c(out, ',');
        if (type->kind == TYPE_STRUCT)
            print_field_name(out, member->name);
        print_type(out, member->type);
    }
    g_string_append_c(out, '>');
}

const char *type_format(Arena *arena, const Type *type)
{
    g_autoptr(GString) out = g_string_new(NULL);
    print_type(out, type);
    return arena_strndup(arena, out->str, out->len);
}

bool type_equal(const Type *a, const Type *b)
{
    if (a->kind != b->kind || a->precision != b->precision || a->scale != b->scale ||
        a->members.count != b->members.count)
        return false;
    for (size_t i = 0; i < a->members.count; i++)
        if (!text_equal_nocase(a->members.items[i].name, b->members.items[i].name) ||
            !type_equal(a->members.items[i].type, b->members.items[i].type))
            return false;
    return true;
}

bool type_may_become(const Type *from, const Type *to)
{
    if (from->kind == TYPE_VOID || type_equal(from, to))
        return true;
    if (type_is_text(to->kind))
        return type_is_text(from->kind) || type_is_number(from->kind) || from->kind == TYPE_DATE ||
               from->kind == TYPE_TIMESTAMP || from->kind == TYPE_TIMESTAMP_LOCAL;
    if (type_is_text(from->kind))
        return to->kind == TYPE_DOUBLE || to->kind == TYPE_DECIMAL;
    return type_is_number(from->kind) && type_is_number(to->kind) && from->kind <= to->kind;
}
