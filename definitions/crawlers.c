/* The `classifiers` and `crawlers` sections. An item replaces what is stored, except what only Glue hands back. */
#include "definitions/crawlers.h"

#include "crawler/crawlers.h"
#include "definitions/section.h"

#include <inttypes.h>

enum { MOST_TABLES = 1000000 };

/* By the numbers of crawler/definition.h. The first of each is the default. */
static const char *const recrawl_words[] = {"changes", "new_folders", NULL};
static const char *const update_words[] = {"update", "log", NULL};
static const char *const delete_words[] = {"log", "deprecate", "drop", NULL};
static const char *const guess_words[] = {"guess", "true", "false", NULL};

static MaybeInt read_word(Reader *reader, const NodeEntry *entry, const char *const *words)
{
    const char *text = entry ? read_text(reader, entry) : NULL;
    if (!text)
        return (MaybeInt)SOME(1);
    for (int64_t i = 0; words[i]; i++)
        if (text_equal_nocase(text, words[i]))
            return (MaybeInt)SOME(i + 1);
    g_autofree char *known = g_strjoinv(", ", (char **)words);
    mistake(reader, entry->line, "'%s' is one of %s, not '%.100s'", entry->key, known, text);
    return (MaybeInt)SOME(1);
}

static void write_word(Arena *arena, Node *map, const char *key, MaybeInt choice, const char *const *words)
{
    node_add_text(arena, map, key, choice.value > 1 ? words[choice.value - 1] : NULL);
}

/* A list, or one item alone. */
static Strings read_texts(Reader *reader, const NodeEntry *entry)
{
    Strings texts = {0};
    if (!entry)
        return texts;
    if (entry->value->kind == NODE_TEXT)
        *list_add(reader->arena, &texts) = entry->value->text;
    else if (read_kind(reader, entry, NODE_LIST))
        EACH (item, entry->value->entries) {
            const char *text = read_text(reader, item);
            if (text)
                *list_add(reader->arena, &texts) = text;
        }
    return texts;
}

static void write_text(Arena *arena, Node *map, const char *key, const char *text)
{
    node_add_text(arena, map, key, text_is_empty(text) ? NULL : text);
}

static const char *read_classifier(Reader *reader, const NodeEntry *item, void **declared)
{
    if (!read_mapping(reader, item, "a classifier", "name", "delimiter", "quote", "quoted", "header", "columns",
                      "types", "single_column"))
        return NULL;
    const Node *map = item->value;
    const char *delimiter = read_text(reader, entry_of(map, "delimiter"));
    Classifier *classifier = *declared = arena_new(reader->arena, Classifier);
    *classifier = (Classifier){
        .name = read_text(reader, required_entry(reader, item, "a classifier", "name")),
        .delimiter = text_equal(delimiter, "tab") ? "\t" : delimiter,
        .quote = read_text(reader, entry_of(map, "quote")),
        .serde = read_word(reader, entry_of(map, "quoted"), guess_words),
        .contains_header = read_word(reader, entry_of(map, "header"), guess_words),
        .header = read_texts(reader, entry_of(map, "columns")),
        .types = read_texts(reader, entry_of(map, "types")),
        .has_types = SOME(entry_of(map, "types") != NULL),
        .single_column = SOME(read_flag(reader, entry_of(map, "single_column"), false)),
    };
    Error error = {0};
    if (!classifier_check(classifier, &error))
        mistake(reader, item->line, "%s", error.message);
    return classifier->name;
}

static Node *classifier_settings(Arena *arena, const Classifier *classifier)
{
    Node *map = new_map(arena);
    write_text(arena, map, "name", classifier->name);
    write_text(arena, map, "delimiter", classifier->delimiter);
    write_text(arena, map, "quote", classifier->quote);
    write_word(arena, map, "quoted", classifier->serde, guess_words);
    write_word(arena, map, "header", classifier->contains_header, guess_words);
    write_texts(arena, map, "columns", classifier->header);
    write_texts(arena, map, "types", classifier->has_types.value ? classifier->types : (Strings){0});
    write_text(arena, map, "single_column", classifier->single_column.value ? "true" : NULL);
    return map;
}

static bool plan_classifier(Planner *planner, Step *step)
{
    Arena *arena = planner->context->arena;
    StoredClassifier old = {0};
    if (!classifier_get(planner->context, step->change.name, &old) && !plan_new(planner, step))
        return false;
    step->change.differences =
        differences(arena, classifier_settings(arena, &old.classifier), classifier_settings(arena, step->declared));
    return true;
}

static bool apply_classifier(Planner *planner, Step *step)
{
    return (is_new(step) ? classifier_create : classifier_update)(planner->context, step->declared);
}

const Section classifiers_section = {.key = "classifiers",
                                     .kind = CLASSIFIER_KIND,
                                     .read = read_classifier,
                                     .plan = plan_classifier,
                                     .apply = apply_classifier};

static const char *read_crawler(Reader *reader, const NodeEntry *item, void **declared)
{
    if (!read_mapping(reader, item, "a crawler", "name", "description", "database", "targets", "exclude", "schedule",
                      "table_prefix", "table_level", "combine", "most_tables", "sample_size", "classifiers", "recrawl",
                      "on_change", "on_vanish"))
        return NULL;
    Arena *arena = reader->arena;
    const Node *map = item->value;
    size_t mistakes = reader->count;
    CrawlerConfiguration configuration = {
        .combine = read_flag(reader, entry_of(map, "combine"), false),
        .table_level = read_number(reader, entry_of(map, "table_level"), 1, DEEPEST_LEVEL, 0),
        .table_threshold = read_number(reader, entry_of(map, "most_tables"), 1, MOST_TABLES, 0),
    };
    ChangePolicy policy = {read_word(reader, entry_of(map, "on_change"), update_words),
                           read_word(reader, entry_of(map, "on_vanish"), delete_words)};
    Crawler *crawler = *declared = arena_new(arena, Crawler);
    *crawler = (Crawler){
        .name = read_text(reader, required_entry(reader, item, "a crawler", "name")),
        .description = read_text(reader, entry_of(map, "description")),
        .database = read_text(reader, required_entry(reader, item, "a crawler", "database")),
        .schedule = read_text(reader, entry_of(map, "schedule")),
        .table_prefix = read_text(reader, entry_of(map, "table_prefix")),
        .classifiers = read_texts(reader, entry_of(map, "classifiers")),
        .targets = arena_new(arena, CrawlerTargets),
        .change_policy = arena_clone(arena, &policy),
        .recrawl = arena_clone(arena, &(CrawlerChoice){read_word(reader, entry_of(map, "recrawl"), recrawl_words)}),
        .configuration = crawler_configuration_text(arena, configuration),
    };
    Strings paths = read_texts(reader, required_entry(reader, item, "a crawler", "targets")),
            exclusions = read_texts(reader, entry_of(map, "exclude"));
    int64_t samples = read_number(reader, entry_of(map, "sample_size"), 1, MOST_SAMPLES, 0);
    EACH (path, paths)
        *list_add(arena, &crawler->targets->s3) =
            (CrawlerTarget){.path = *path, .exclusions = exclusions, .sample_size = {samples, samples != 0}};
    Error error = {0};
    if (reader->count == mistakes && !crawler_check(arena, crawler, &error))
        mistake(reader, item->line, "%s", error.message);
    return crawler->name;
}

/* What a crawler made through Glue has and a file cannot say, or NULL. */
static const char *beyond_files(const Crawler *crawler, const CrawlerConfiguration *configuration)
{
    const CrawlerTargets *targets = crawler->targets;
    if (targets->iceberg.count || targets->delta.count || targets->hudi.count || targets->catalog.count)
        return "Iceberg, Delta, Hudi or catalog targets";
    EACH (target, targets->s3)
        if (!shape_equal(&strings_shape, &target->exclusions, &targets->s3.items->exclusions) ||
            target->sample_size.value != targets->s3.items->sample_size.value)
            return "targets with different settings";
    return configuration->only_adds_columns ? "MergeNewColumns" : NULL;
}

#define BEYOND_FILES "settings made through Glue"

static Node *crawler_settings(Arena *arena, const Crawler *crawler)
{
    Node *map = new_map(arena);
    CrawlerConfiguration configuration;
    if (!crawler->name || !crawler_configuration(crawler, &configuration, &(Error){0}))
        return map;
    Strings paths = {0};
    EACH (target, crawler->targets->s3)
        *list_add(arena, &paths) = target->path;
    const CrawlerTarget first = paths.count ? crawler->targets->s3.items[0] : (CrawlerTarget){0};
    write_text(arena, map, "name", crawler->name);
    write_text(arena, map, "description", crawler->description);
    write_text(arena, map, "database", crawler->database);
    write_texts(arena, map, "targets", paths);
    write_texts(arena, map, "exclude", first.exclusions);
    write_text(arena, map, "schedule", crawler->schedule);
    write_text(arena, map, "table_prefix", crawler->table_prefix);
    write_number(arena, map, "table_level", configuration.table_level);
    write_text(arena, map, "combine", configuration.combine ? "true" : NULL);
    write_number(arena, map, "most_tables", configuration.table_threshold);
    write_number(arena, map, "sample_size", first.sample_size.value);
    write_texts(arena, map, "classifiers", crawler->classifiers);
    write_word(arena, map, "recrawl", crawler->recrawl->choice, recrawl_words);
    write_word(arena, map, "on_change", crawler->change_policy->update, update_words);
    write_word(arena, map, "on_vanish", crawler->change_policy->delete, delete_words);
    write_text(arena, map, BEYOND_FILES, beyond_files(crawler, &configuration));
    return map;
}

static bool plan_crawler(Planner *planner, Step *step)
{
    Context *context = planner->context;
    StoredCrawler *stored = step->planned = arena_new(context->arena, StoredCrawler);
    if (!crawler_get(context, step->change.name, stored) && !plan_new(planner, step))
        return false;
    Crawler old = stored->crawler, *crawler = &stored->crawler;
    *crawler = *(Crawler *)step->declared;
    crawler->role = old.role;
    crawler->lineage = old.lineage;
    crawler->lake_formation = old.lake_formation;
    crawler->security_configuration = old.security_configuration;
    stored->definition.paused &= text_equal(old.schedule, crawler->schedule);
    EACH (name, crawler->classifiers) {
        if (planner_find(planner, &classifiers_section, *name) ||
            classifier_get(context, *name, &(StoredClassifier){0}))
            continue;
        if (!error_forgive_missing(context->error))
            return false;
        mistake(planner->reader, (int)step->change.line, "there is no classifier '%.100s', here or in the catalog",
                *name);
    }
    step->change.differences =
        differences(context->arena, crawler_settings(context->arena, &old), crawler_settings(context->arena, crawler));
    return true;
}

static bool apply_crawler(Planner *planner, Step *step)
{
    StoredCrawler *stored = step->planned;
    return is_new(step) ? crawler_create(planner->context, &stored->crawler)
                        : crawler_update(planner->context, &stored->crawler, stored->definition.paused);
}

const Section crawlers_section = {
    .key = "crawlers", .kind = CRAWLER_KIND, .read = read_crawler, .plan = plan_crawler, .apply = apply_crawler};

static void add_item(Arena *arena, Node *root, const Section *section, Node *map)
{
    const NodeEntry *entry = entry_of(root, section->key);
    list_add(arena, &(entry ? entry->value : node_add(arena, root, section->key, NODE_LIST))->entries)->value = map;
}

bool crawlers_export(Context *context, const char *database, Node *root, Strings *omissions)
{
    Arena *arena = context->arena;
    Definitions definitions;
    Strings classifiers = {0};
    if (!definitions_list(context, CRAWLER_KIND, (Page){0}, &definitions))
        return false;
    EACH (definition, definitions) {
        StoredCrawler stored;
        if (!crawler_of_definition(context, definition, &stored))
            return false;
        if (!text_equal_nocase(stored.crawler.database, database))
            continue;
        Node *map = crawler_settings(arena, &stored.crawler);
        const NodeEntry *beyond = entry_of(map, BEYOND_FILES);
        if (beyond) {
            *list_add(arena, omissions) =
                arena_printf(arena, "crawler %s is left out: it has %s", definition->name, beyond->value->text);
            continue;
        }
        add_item(arena, root, &crawlers_section, map);
        EACH (name, stored.crawler.classifiers)
            *list_add(arena, &classifiers) = *name;
    }
    strings_sort_unique(&classifiers);
    EACH (name, classifiers) {
        StoredClassifier stored;
        if (classifier_get(context, *name, &stored))
            add_item(arena, root, &classifiers_section, classifier_settings(arena, &stored.classifier));
        else if (!error_forgive_missing(context->error))
            return false;
    }
    return true;
}
