/* Builds a tree from libyaml's events, within limits, and writes one back. */
#include "definitions/document.h"

#include <glib.h>
#include <yaml.h>

enum { NODE_WEIGHT = 16, LONGEST_MESSAGE = 500 };

void mistake(Reader *reader, int line, const char *format, ...)
{
    if (reader->count++ >= MOST_MISTAKES)
        return;
    char message[LONGEST_MESSAGE];
    va_list values;
    va_start(values, format);
    g_vsnprintf(message, sizeof message, format, values);
    va_end(values);
    Mistake *place = list_add(reader->arena, &reader->mistakes);
    for (; place > reader->mistakes.items && place[-1].line > line; place--)
        *place = place[-1];
    *place = (Mistake){line, text_valid(reader->arena, message)};
}

typedef struct {
    Node *node;
    size_t weight;
} Anchor;

typedef struct {
    Reader *reader;
    Bytes text;
    yaml_parser_t yaml;
    yaml_event_t event;
    GHashTable *anchors;
    size_t weight; /* of everything so far */
} Parser;

#define give_up(parser, ...) (mistake((parser)->reader, line_of(parser), __VA_ARGS__), false)

static int line_of(const Parser *parser)
{
    return (int)parser->event.start_mark.line + 1;
}

static int line_at(Bytes text, size_t offset)
{
    int line = 1;
    for (size_t i = 0; i < MIN(offset, text.size); i++)
        line += text.data[i] == '\n';
    return line;
}

/* libyaml's words for the commonest slips, and what to do about them. */
static const char *advice_for(const char *problem)
{
    static const char *const advice[][2] = {
        {"mapping values are not allowed", ". Line this key up with those above it, or quote a value that holds ': '"},
        {"did not find expected key", ". Line this key up with those above it"},
        {"did not find expected '-'", ". Line this up with the items or keys above it"},
        {"did not find expected alphabetic", ". Quote a value that starts with * or &, as in \"*/5 * * * *\""},
        {"did not find expected node content", ". Quote a value that starts with a sign, as in \",\""},
        {"cannot start any token", ". Quote a value that starts with @, % or `"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(advice); i++)
        if (strstr(problem, advice[i][0]))
            return advice[i][1];
    return "";
}

static void note_syntax(const Parser *parser)
{
    const yaml_parser_t *yaml = &parser->yaml;
    Arena *arena = parser->reader->arena;
    Bytes text = parser->text;
    int line =
        yaml->error == YAML_READER_ERROR ? line_at(text, yaml->problem_offset) : (int)yaml->problem_mark.line + 1;
    int begun = (int)yaml->context_mark.line + 1;
    const char *problem = yaml->problem ? yaml->problem : "it cannot be read";
    if (strstr(problem, "cannot start any token") && memchr(text.data, '\t', text.size))
        problem = "a tab, or another character that cannot start a value: indent with spaces";
    if (yaml->context && begun != line)
        problem = arena_printf(arena, "%s, %s from line %d", problem, yaml->context, begun);
    /* Text copied from a web page has these, and nobody can see them. */
    const char *invisible = memmem(text.data, text.size, "\u00a0", strlen("\u00a0"));
    if (invisible)
        problem = arena_printf(arena, "%s; line %d has a no-break space, which YAML does not take for a space", problem,
                               line_at(text, (size_t)(invisible - text.data)));
    mistake(parser->reader, line, "not YAML: %s%s", problem, advice_for(problem));
}

static bool advance(Parser *parser)
{
    yaml_event_delete(&parser->event);
    if (yaml_parser_parse(&parser->yaml, &parser->event))
        return true;
    note_syntax(parser);
    return false;
}

static bool weigh(Parser *parser, size_t weight)
{
    parser->weight += weight;
    return parser->weight <= DOCUMENT_LARGEST_EXPANDED ||
           give_up(parser, "with its aliases spelled out, the file is larger than %d MiB",
                   DOCUMENT_LARGEST_EXPANDED >> 20);
}

static bool spells_null(const char *text)
{
    return !*text || text_equal(text, "~") || text_equal(text, "null") || text_equal(text, "Null") ||
           text_equal(text, "NULL");
}

static bool parse_scalar(Parser *parser, Node *node)
{
    const char *value = (const char *)parser->event.data.scalar.value;
    size_t length = parser->event.data.scalar.length;
    if (strlen(value) != length)
        return give_up(parser, "a value cannot hold a NUL character");
    node->text = arena_strndup(parser->reader->arena, value, length);
    node->kind = parser->event.data.scalar.plain_implicit && spells_null(value) ? NODE_NULL : NODE_TEXT;
    return weigh(parser, length);
}

static bool parse_node(Parser *parser, int depth, Node **result);

static bool parse_list(Parser *parser, int depth, Node *list)
{
    list->kind = NODE_LIST;
    while (advance(parser)) {
        if (parser->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        NodeEntry entry = {.line = line_of(parser)};
        if (!parse_node(parser, depth + 1, &entry.value))
            return false;
        *list_add(parser->reader->arena, &list->entries) = entry;
    }
    return false;
}

/* Where a key stands in its map, and whether it was written there rather than merged in. */
typedef struct {
    size_t position;
    bool is_own;
} Key;

static void put_entry(Parser *parser, Node *map, GHashTable *keys, NodeEntry entry, bool is_own)
{
    Key *key = g_hash_table_lookup(keys, entry.key);
    if (!key) {
        g_hash_table_insert(keys, (char *)entry.key, g_memdup2(&(Key){map->entries.count, is_own}, sizeof(Key)));
        *list_add(parser->reader->arena, &map->entries) = entry;
    } else if (is_own && key->is_own) {
        mistake(parser->reader, entry.line, "'%s' is repeated: it is on line %d too", entry.key,
                map->entries.items[key->position].line);
    } else if (is_own) {
        key->is_own = true;
        map->entries.items[key->position] = entry;
    }
}

static void merge(Parser *parser, Node *map, GHashTable *keys, NodeEntry from, bool may_be_list)
{
    bool is_list = from.value->kind == NODE_LIST && may_be_list;
    if (!is_list && from.value->kind != NODE_MAP) {
        mistake(parser->reader, from.line, "<< takes a mapping, or a list of them");
        return;
    }
    EACH (entry, from.value->entries) {
        if (is_list)
            merge(parser, map, keys, *entry, false);
        else
            put_entry(parser, map, keys, *entry, false);
    }
}

static bool parse_map(Parser *parser, int depth, Node *map)
{
    g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    map->kind = NODE_MAP;
    while (advance(parser)) {
        if (parser->event.type == YAML_MAPPING_END_EVENT)
            return true;
        NodeEntry entry = {.line = line_of(parser)};
        bool is_plain = parser->event.type == YAML_SCALAR_EVENT && parser->event.data.scalar.plain_implicit;
        Node *key;
        if (!parse_node(parser, depth + 1, &key))
            return false;
        if (!(entry.key = key->text))
            return give_up(parser, "a key must be text");
        if (!advance(parser) || !parse_node(parser, depth + 1, &entry.value))
            return false;
        if (is_plain && text_equal(entry.key, "<<"))
            merge(parser, map, keys, entry, true);
        else
            put_entry(parser, map, keys, entry, true);
    }
    return false;
}

/* An anchor counts only once its node is complete, so there are no cycles. */
static bool parse_alias(Parser *parser, Node **result)
{
    const char *name = (const char *)parser->event.data.alias.anchor;
    const Anchor *anchor = g_hash_table_lookup(parser->anchors, name);
    if (!anchor)
        return give_up(parser, "*%s is an alias, but no &%s ends before it; if it is text, put it in quotes", name,
                       name);
    *result = anchor->node;
    return weigh(parser, anchor->weight);
}

static bool parse_node(Parser *parser, int depth, Node **result)
{
    const yaml_event_t *event = &parser->event;
    if (event->type == YAML_ALIAS_EVENT)
        return parse_alias(parser, result);
    if (depth > DOCUMENT_DEEPEST)
        return give_up(parser, "there are more than %d levels of nesting", DOCUMENT_DEEPEST);
    Arena *arena = parser->reader->arena;
    bool is_scalar = event->type == YAML_SCALAR_EVENT, is_map = event->type == YAML_MAPPING_START_EVENT;
#define PROPERTY(name)                                        \
    (const char *)(is_scalar ? event->data.scalar.name        \
                   : is_map  ? event->data.mapping_start.name \
                             : event->data.sequence_start.name)
    const char *tag = PROPERTY(tag), *anchor = arena_strdup(arena, PROPERTY(anchor));
#undef PROPERTY
    if (tag && !(is_scalar && text_equal(tag, YAML_STR_TAG)))
        return give_up(parser, "the tag %s means nothing to skep; if it is text, put it in quotes", tag);
    size_t before = parser->weight;
    Node *node = *result = arena_new(arena, Node);
    node->line = line_of(parser);
    if (!weigh(parser, NODE_WEIGHT) ||
        !(is_scalar ? parse_scalar(parser, node) : (is_map ? parse_map : parse_list)(parser, depth, node)))
        return false;
    if (anchor)
        g_hash_table_insert(parser->anchors, (char *)anchor,
                            arena_clone(arena, (&(Anchor){node, parser->weight - before})));
    return true;
}

/* Empty documents do not count, since people end files with `---`. */
static bool parse_stream(Parser *parser, Node **root)
{
    while (advance(parser)) {
        if (parser->event.type == YAML_STREAM_END_EVENT)
            return true;
        if (parser->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        Node *node;
        if (!advance(parser) || !parse_node(parser, 1, &node))
            return false;
        if (node->kind != NODE_NULL && (*root)->kind != NODE_NULL) {
            mistake(parser->reader, node->line, "a second document starts here: a file holds only one");
            return false;
        }
        if (node->kind != NODE_NULL)
            *root = node;
    }
    return false;
}

const Node *document_parse(Reader *reader, Bytes text)
{
    if (text.size > DOCUMENT_LARGEST) {
        mistake(reader, 1, "the file is larger than %d MiB", DOCUMENT_LARGEST >> 20);
        return NULL;
    }
    g_autoptr(GHashTable) anchors = g_hash_table_new(g_str_hash, g_str_equal);
    Parser parser = {.reader = reader, .text = text, .anchors = anchors};
    Node *root = arena_clone(reader->arena, (&(Node){.line = 1, .text = ""}));
    if (!yaml_parser_initialize(&parser.yaml))
        g_error("out of memory");
    yaml_parser_set_input_string(&parser.yaml, (const unsigned char *)(text.data ? text.data : ""), text.size);
    bool ok = parse_stream(&parser, &root);
    yaml_event_delete(&parser.event);
    yaml_parser_delete(&parser.yaml);
    return ok ? root : NULL;
}

Node *node_add(Arena *arena, Node *parent, const char *key, NodeKind kind)
{
    Node *node = arena_clone(arena, (&(Node){.kind = kind}));
    *list_add(arena, &parent->entries) = (NodeEntry){.key = key, .value = node};
    return node;
}

Node *node_add_text(Arena *arena, Node *parent, const char *key, const char *text)
{
    Node *node = text ? node_add(arena, parent, key, NODE_TEXT) : NULL;
    if (node)
        node->text = text;
    return node;
}

static bool emit_text(yaml_emitter_t *emitter, const char *text)
{
    yaml_event_t event;
    bool needs_quotes = spells_null(text) || text_equal(text, "<<") || strchr(text, '\n');
    return yaml_scalar_event_initialize(&event, NULL, NULL, (const yaml_char_t *)text, -1, true, true,
                                        needs_quotes ? YAML_DOUBLE_QUOTED_SCALAR_STYLE : YAML_ANY_SCALAR_STYLE) &&
           yaml_emitter_emit(emitter, &event);
}

static bool emit_node(yaml_emitter_t *emitter, const Node *node)
{
    if (node->text)
        return emit_text(emitter, node->text);
    yaml_event_t event;
    bool is_map = node->kind == NODE_MAP;
    if (is_map)
        yaml_mapping_start_event_initialize(&event, NULL, NULL, true,
                                            node->on_one_line ? YAML_FLOW_MAPPING_STYLE : YAML_BLOCK_MAPPING_STYLE);
    else
        yaml_sequence_start_event_initialize(&event, NULL, NULL, true,
                                             node->on_one_line ? YAML_FLOW_SEQUENCE_STYLE : YAML_BLOCK_SEQUENCE_STYLE);
    if (!yaml_emitter_emit(emitter, &event))
        return false;
    EACH (entry, node->entries)
        if ((is_map && !emit_text(emitter, entry->key)) || !emit_node(emitter, entry->value))
            return false;
    return (is_map ? yaml_mapping_end_event_initialize : yaml_sequence_end_event_initialize)(&event) &&
           yaml_emitter_emit(emitter, &event);
}

static int append(void *buffer, unsigned char *data, size_t size)
{
    buffer_append(buffer, data, size);
    return true;
}

const char *document_format(Arena *arena, const Node *root)
{
    Buffer out = {0};
    yaml_emitter_t emitter;
    yaml_event_t event;
    if (!yaml_emitter_initialize(&emitter))
        g_error("out of memory");
    yaml_emitter_set_output(&emitter, append, &out);
    yaml_emitter_set_unicode(&emitter, true);
    yaml_emitter_set_width(&emitter, -1);
    bool ok = yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING) && yaml_emitter_emit(&emitter, &event) &&
              yaml_document_start_event_initialize(&event, NULL, NULL, NULL, true) &&
              yaml_emitter_emit(&emitter, &event) && emit_node(&emitter, root) &&
              yaml_document_end_event_initialize(&event, true) && yaml_emitter_emit(&emitter, &event);
    const char *text = ok ? arena_strndup(arena, out.data, out.size) : NULL;
    yaml_emitter_delete(&emitter);
    buffer_release(&out);
    return text;
}
