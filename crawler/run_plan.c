/* Writes down what the catalog knows of a crawler's targets. */
#include "catalog/commit/commit.h"
#include "catalog/objects/tables.h"
#include "catalog/partitions/partition_cursor.h"
#include "catalog/runs/crawl_memory.h"
#include "crawler/crawlers.h"
#include "crawler/run.h"
#include "schema/wire.h"

/* From the table's folder on, or NULL. Most partitions lie below its very location, which spares resolving links. */
static const char *key_of(Arena *arena, Arena *scratch, const Table *table, const char *folder, const char *location)
{
    if (!location)
        return NULL;
    if (text_starts_with(location, folder) && !strstr(location + strlen(folder) - 1, "//") && !strstr(location, "/.."))
        return text_concat(arena, location + strlen(folder), g_str_has_suffix(location, "/") ? "" : "/");
    const char *place = place_of(scratch, location);
    return place && place_holds(table->place, place) ? arena_strdup(arena, place + strlen(table->place)) : NULL;
}

static void read_partitions(Context *context, KnownTable *known)
{
    Arena *arena = context->arena, scratch = {0};
    const char *folder = location_join(arena, table_location(known->table), "");
    const PartitionQuery all = {0};
    int64_t compared = 0;
    g_autoptr(PartitionCursor) cursor = partitions_open(context, known->table, &all);
    for (const PartitionRow *row; (row = partitions_next(cursor)); arena_reset(&scratch)) {
        Partition partition = partitions_decode(cursor, &scratch);
        Columns columns = partition.descriptor->columns;
        if (row->shared->id != compared)
            known->partitions_differ |= columns.count && !columns_match(columns, table_columns(known->table));
        compared = row->shared->id;
        *list_add(arena, &known->partitions) = (KnownPartition){
            arena_strndup(arena, row->name.data, row->name.size),
            key_of(arena, &scratch, known->table, folder, partition.descriptor->location),
            parameters_get(partition.parameters, DEPRECATED_PARAMETER),
        };
    }
    arena_release(&scratch);
}

typedef struct {
    Context *context;
    Target *target;
    const char *only; /* a table's name, or NULL */
} Finder;

static bool keep_if_inside(void *data, Table *table)
{
    Finder *finder = data;
    if (!table_as_settled(finder->context, table))
        return false;
    if (table->place && place_holds(finder->target->place, table->place) &&
        (!finder->only || text_equal(finder->only, table->name)))
        list_add(finder->context->arena, &finder->target->tables)->table =
            shape_copy(finder->context->arena, &table_shape, table);
    return true;
}

static bool read_memories(Context *context, Target *target)
{
    CrawlMemories memories;
    if (!crawl_memory_list(context, target->database, target->place, &memories))
        return false;
    EACH (memory, memories)
        if (!wire_decode(context->arena, *memory, &table_memory_shape, list_add(context->arena, &target->memories),
                         WIRE_STORED, context->error))
            return false;
    return true;
}

static bool add_target(Context *context, CrawlPlan *plan, Target given, const char *only_table)
{
    Arena *arena = context->arena;
    Target *target = list_add(arena, &plan->targets);
    *target = given;
    if (!location_normalise(arena, given.location, &target->location, context->error))
        return false;
    target->place = place_of(arena, target->location);
    if ((!place_is_s3(target->place) &&
         !storage_require(catalog_storage(context->catalog), target->place, "crawl", context->error)) ||
        !tables_walk(context, &(TableQuery){.database = target->database}, keep_if_inside,
                     &(Finder){context, target, only_table}))
        return false;
    EACH (known, target->tables)
        if (known->table->partition_keys.count)
            read_partitions(context, known);
    return read_memories(context, target);
}

static bool add_targets(Context *context, CrawlPlan *plan, CrawlerTargetList targets, FormatKind format)
{
    const char *database = text_lower(context->arena, plan->crawler->database);
    EACH (target, targets) {
        Strings paths = target->path ? (Strings){.items = &target->path, .count = 1} : target->paths;
        EACH (path, paths)
            if (!add_target(context, plan,
                            (Target){database, *path, .exclusions = target->exclusions,
                                     .sample_size = target->sample_size.value, .only_format = format},
                            NULL))
                return false;
    }
    return true;
}

static bool add_catalog_targets(Context *context, CrawlPlan *plan, CrawlerTargetList targets)
{
    EACH (target, targets)
        EACH (name, target->paths) {
            Table *table;
            if (!table_get(context, target->database, *name, &table) || !table_as_settled(context, table))
                return false;
            if (!table->place)
                return fail(context->error, ERROR_INVALID_ARGUMENT, "table %s.%s has no location to crawl",
                            table->database, table->name);
            if (!add_target(context, plan, (Target){table->database, table_location(table), .known_only = true},
                            table->name))
                return false;
        }
    return true;
}

static bool fill(Context *context, CrawlPlan *plan)
{
    const Crawler *crawler = plan->crawler;
    EACH (name, crawler->classifiers) {
        StoredClassifier stored;
        if (!classifier_get(context, *name, &stored))
            return false;
        *list_add(context->arena, &plan->classifiers) = stored.classifier;
    }
    const CrawlerTargets *targets = crawler->targets;
    return (text_is_empty(crawler->database) ||
            tables_names(context, &(TableQuery){.database = crawler->database}, &plan->taken_names)) &&
           add_targets(context, plan, targets->s3, FORMAT_UNKNOWN) &&
           add_targets(context, plan, targets->iceberg, FORMAT_ICEBERG) &&
           add_targets(context, plan, targets->delta, FORMAT_DELTA) &&
           add_targets(context, plan, targets->hudi, FORMAT_HUDI) &&
           add_catalog_targets(context, plan, targets->catalog);
}

bool crawl_plan(Context *context, Crawler *crawler, CrawlPlan *plan)
{
    const Storage *storage = catalog_storage(context->catalog);
    *plan = (CrawlPlan){.crawler = crawler, .roots = storage_roots(storage), .state = storage_state(storage)};
    return READING(context, fill(context, plan));
}

bool crawl_plan_folders(Context *context, const Table *table, Strings places, CrawlPlan *plan)
{
    Arena *arena = context->arena;
    const Storage *storage = catalog_storage(context->catalog);
    /* The table stays as it is, so the files must fit it as it is. */
    Crawler crawler = {.change_policy = arena_clone(arena, (&(ChangePolicy){SOME(UPDATE_LOG), SOME(DELETE_LOG)})),
                       .recrawl = arena_clone(arena, (&(CrawlerChoice){SOME(RECRAWL_EVERYTHING)}))};
    *plan = (CrawlPlan){
        .crawler = arena_clone(arena, &crawler), .roots = storage_roots(storage), .state = storage_state(storage)};
    Target *target = list_add(arena, &plan->targets);
    *target = (Target){table->database, table_location(table), table->place, .known_only = true};
    list_add(arena, &target->tables)->table = arena_clone(arena, table);
    EACH (place, places)
        if (place_holds(table->place, *place))
            *list_add(arena, &target->only_folders) = *place + strlen(table->place);
    if (!read_memories(context, target))
        return false;
    EACH (memory, target->memories)
        memory->folders = (Bytes){0};
    return true;
}
