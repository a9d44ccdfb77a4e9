/* Compares a table's partitions with its folders, and registers and drops the difference. */
#include "catalog/partitions/repair.h"

#include "catalog/commit/commit.h"
#include "catalog/commit/doubts.h"
#include "catalog/internal.h"
#include "catalog/objects/rules.h"
#include "catalog/objects/tables.h"
#include "catalog/partitions/partition_cursor.h"
#include "catalog/partitions/partitions.h"
#include "schema/partition_name.h"

enum { PARTITIONS_PER_TRANSACTION = 10000 };

static bool refuse_table_format(Context *context, const Table *table, FormatKind kind)
{
    return refuse(context, ERROR_REFUSED,
                  "table %s.%s is in the %s format, where its own log, and not its folders, says which files count",
                  table->database, table->name, format_name(kind));
}

static bool check_table(Context *context, const Table *table)
{
    FormatKind kind = table_format(table).kind;
    if (format_is_table_format(kind))
        return refuse_table_format(context, table, kind);
    const char *problem = table_is_view(table)               ? "is a view"
                          : table->partition_keys.count == 0 ? "is not partitioned"
                          : !table_location(table)           ? "has no location"
                                                             : NULL;
    return !problem || refuse(context, ERROR_REFUSED, "table %s.%s %s", table->database, table->name, problem);
}

static const char *location_of(Arena *arena, const PartitionRow *row)
{
    if (!row->location[0].data)
        return NULL;
    char *location = arena_alloc(arena, row->location[0].size + row->location[1].size + 1);
    char *end = mempcpy(location, row->location[0].data, row->location[0].size);
    if (row->location[1].size)
        memcpy(end, row->location[1].data, row->location[1].size);
    return location;
}

static bool read_registered(Context *context, const Table *table, Strings names, SurveyedPartitions *registered)
{
    g_autoptr(PartitionCursor) cursor = partitions_open(context, table, &(PartitionQuery){.names = names});
    for (const PartitionRow *row; (row = partitions_next(cursor));)
        *list_add(context->arena, registered) =
            (SurveyedPartition){.name = arena_strndup(context->arena, row->name.data, row->name.size),
                                .location = location_of(context->arena, row)};
    return true;
}

typedef struct {
    Arena *arena;
    const Table *table;
    const char *place;
    const char *prefix;  /* the table's location, with a slash */
    GHashTable *folders; /* that were found */
    GHashTable *claimed; /* the folders that a partition reads, in whole or in part */
    GHashTable *names;   /* of partitions, to their locations */
    Survey *survey;
} Comparison;

/* The path below the table's folder, or NULL. Most locations are spelled as the table's is, and need no resolving. */
static const char *folder_of(const Comparison *comparison, const char *location)
{
    if (location && text_starts_with(location, comparison->prefix) &&
        g_hash_table_contains(comparison->folders, location + strlen(comparison->prefix)))
        return location + strlen(comparison->prefix);
    const char *place = place_of(comparison->arena, location);
    size_t skipped = strlen(comparison->place);
    if (!place || !place_holds(comparison->place, place) || !place[skipped])
        return NULL;
    return arena_strndup(comparison->arena, place + skipped, strlen(place) - skipped - 1);
}

static void note_registered(const Comparison *comparison, const SurveyedPartition *partition)
{
    g_hash_table_insert(comparison->names, (char *)partition->name, (char *)partition->location);
    const char *folder = folder_of(comparison, partition->location);
    if (!folder || !g_hash_table_contains(comparison->folders, folder))
        *list_add(comparison->arena, &comparison->survey->unseen) = *partition;
    if (!folder)
        return;
    const char *end = strchrnul(folder, '/');
    for (size_t level = 1; *end && level < comparison->table->partition_keys.count; level++)
        end = strchrnul(end + 1, '/');
    g_hash_table_add(comparison->claimed,
                     *end ? arena_strndup(comparison->arena, folder, (size_t)(end - folder)) : (char *)folder);
}

static void note_found(const Comparison *comparison, const PartitionFolder *found)
{
    Arena *arena = comparison->arena;
    if (g_hash_table_contains(comparison->claimed, found->folder))
        return;
    const char *name = partition_name(arena, comparison->table->partition_keys, found->values), *reason = NULL;
    void *elsewhere;
    if (g_hash_table_lookup_extended(comparison->names, name, NULL, &elsewhere))
        reason = text_concat(arena, "partition ", name, " lies at ", elsewhere ? elsewhere : "no location");
    else if (strlen(name) > LONGEST_PARTITION_NAME)
        reason = "its name is too long";
    if (reason) {
        *list_add(arena, &comparison->survey->skipped) = (Skipped){found->folder, reason};
        return;
    }
    char *location = text_concat(arena, comparison->prefix, found->folder);
    g_hash_table_insert(comparison->names, (char *)name, location);
    *list_add(arena, &comparison->survey->unregistered) = (SurveyedPartition){name, location, found->values};
}

static void compare(Comparison *comparison, SurveyedPartitions registered, const Discovery *discovery)
{
    g_autoptr(GHashTable) folders = comparison->folders = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) claimed = comparison->claimed = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) names = comparison->names = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (found, discovery->partitions)
        g_hash_table_add(folders, (char *)found->folder);
    EACH (partition, registered)
        note_registered(comparison, partition);
    /* Backwards, so that of `DT=1` and `dt=1`, Hive's own spelling wins. */
    for (size_t i = discovery->partitions.count; i-- > 0;)
        note_found(comparison, &discovery->partitions.items[i]);
}

/* A crawler names a level of bare folders partition_N. Once that key is renamed, only its partitions tell. */
static const bool *find_bare_keys(Arena *arena, const Table *table, const char *prefix, SurveyedPartitions registered)
{
    Columns keys = table->partition_keys;
    bool *are_bare = arena_array(arena, bool, keys.count);
    for (size_t i = 0; i < keys.count; i++)
        are_bare[i] = text_equal(keys.items[i].name, arena_printf(arena, "partition_%zu", i));
    if (!parameters_get(table->parameters, CRAWLED_PARAMETER))
        return are_bare;
    EACH (partition, registered) {
        if (!partition->location || !text_starts_with(partition->location, prefix))
            continue;
        g_auto(GStrv) folders = g_strsplit(partition->location + strlen(prefix), "/", -1);
        Strings values = partition_name_split(arena, partition->name);
        for (size_t i = 0; i < MIN(keys.count, values.count) && folders[i]; i++)
            are_bare[i] |= text_equal(folders[i], values.items[i]);
        break;
    }
    return are_bare;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const SurveyedPartition *)a)->name, ((const SurveyedPartition *)b)->name);
}

bool partitions_survey(Context *context, const Table *table, const Table *stored, Survey *survey)
{
    return partitions_survey_within(context, table, stored, NULL, survey);
}

bool partitions_survey_within(Context *context, const Table *table, const Table *stored, const Filter *filter,
                              Survey *survey)
{
    Arena *arena = context->arena;
    Storage *storage = context->catalog->storage;
    const char *place = place_of(arena, table_location(table));
    SurveyedPartitions registered = {0};
    Discovery discovery;
    /* The catalog is read first, so that a partition which is dropped with its folder meanwhile does not come back. */
    if (!check_table(context, table) || !place_require_listable(storage, place, context->error) ||
        (stored && !READING(context, read_registered(context, stored, (Strings){0}, &registered))))
        return false;
    const char *prefix = location_join(arena, table_location(table), "");
    if (!partition_folders_find(storage, arena, place, table->partition_keys,
                                find_bare_keys(arena, table, prefix, registered), filter, &discovery, context->error))
        return false;
    if (discovery.table_format)
        return refuse_table_format(context, table, discovery.table_format);
    if (stored && !columns_match(stored->partition_keys, table->partition_keys))
        EACH (partition, registered)
            partition->name =
                partition_name(arena, table->partition_keys, partition_name_split(arena, partition->name));
    *survey = (Survey){.folder_exists = discovery.exists, .skipped = discovery.skipped};
    compare(&(Comparison){.arena = arena, .table = table, .place = place, .prefix = prefix, .survey = survey},
            registered, &discovery);
    if (survey->unregistered.count > 1)
        qsort(survey->unregistered.items, survey->unregistered.count, sizeof(SurveyedPartition), compare_names);
    return true;
}

static bool get_unchanged(Context *context, const Table *surveyed, Table **table)
{
    if (!table_get(context, surveyed->database, surveyed->name, table))
        return false;
    return (text_equal(table_location(*table), table_location(surveyed)) &&
            columns_match((*table)->partition_keys, surveyed->partition_keys)) ||
           refuse(context, ERROR_CONFLICT, "table %s.%s changed while its folder was being listed: try again",
                  surveyed->database, surveyed->name);
}

/* Allocates nothing that outlives the call. */
static bool register_missing(Context *context, const Table *surveyed, SurveyedPartitions *partitions)
{
    Table *table;
    Partitions batch = {0};
    if (!get_unchanged(context, surveyed, &table))
        return false;
    EACH (found, *partitions) {
        /* It would be seen with only some of its files. */
        if (commit_is_publishing(context, table, found->name))
            continue;
        Descriptor *descriptor = arena_clone(context->arena, table->descriptor);
        descriptor->location = found->location;
        *list_add(context->arena, &batch) = (Partition){.values = found->values, .descriptor = descriptor};
    }
    if (!partitions_add(context, table->database, table->name, &batch, (AddPartitionsOptions){.if_not_exists = true}))
        return false;
    size_t kept = 0;
    EACH (found, *partitions)
        if (kept < batch.count && batch.items[kept].values.items == found->values.items)
            partitions->items[kept++] = *found;
    partitions->count = kept;
    return true;
}

bool partitions_register(Context *context, const Table *surveyed, SurveyedPartitions *partitions)
{
    Arena scratch = {0}, *lasting = context->arena;
    context->arena = &scratch;
    bool ok = register_missing(context, surveyed, partitions);
    context->arena = lasting;
    arena_release(&scratch);
    return ok;
}

static bool find_vanished(Context *context, const Survey *survey, Repair *repair)
{
    Arena *arena = context->arena;
    SurveyedPartitions doubtful = {0};
    Strings places = {0};
    EACH (partition, survey->unseen) {
        const char *place = place_of(arena, partition->location);
        Error why = {0};
        if (place_require_listable(context->catalog->storage, place, &why)) {
            *list_add(arena, &doubtful) = *partition;
            *list_add(arena, &places) = place;
        } else {
            *list_add(arena, &repair->skipped) = (Skipped){partition->name, arena_strdup(arena, why.message)};
        }
    }
    bool *exists = arena_array(arena, bool, places.count);
    if (!places_exist(context->catalog->storage, places, exists, context->error))
        return false;
    for (size_t i = 0; i < doubtful.count; i++)
        if (!exists[i])
            *list_add(arena, &repair->vanished) = doubtful.items[i];
    return true;
}

/* Leaves in `vanished` those that were dropped. One that was repointed since the survey stays. */
static bool drop_vanished(Context *context, const Table *surveyed, SurveyedPartitions *vanished)
{
    Table *table;
    Strings names = {0};
    SurveyedPartitions current = {0};
    PartitionRefs refs = {0};
    EACH (partition, *vanished)
        *list_add(context->arena, &names) = partition->name;
    if (!get_unchanged(context, surveyed, &table) || !read_registered(context, table, names, &current))
        return false;
    EACH (partition, current) {
        const SurveyedPartition *seen =
            bsearch(partition, vanished->items, vanished->count, sizeof *partition, compare_names);
        if (seen && text_equal(seen->location, partition->location)) {
            current.items[refs.count] = *partition;
            list_add(context->arena, &refs)->name = partition->name;
        }
    }
    vanished->count = refs.count;
    for (size_t i = 0; i < refs.count; i++)
        vanished->items[i] = current.items[i];
    return partitions_drop(context, table->database, table->name, refs, (DropPartitionsOptions){0});
}

/* `act` leaves in its list the partitions that it acted on, and so does this. */
static bool in_batches(Context *context, const Table *table, SurveyedPartitions *partitions,
                       bool (*act)(Context *, const Table *, SurveyedPartitions *))
{
    size_t kept = 0;
    for (size_t start = 0; start < partitions->count; start += PARTITIONS_PER_TRANSACTION) {
        SurveyedPartitions batch = {.items = partitions->items + start,
                                    .count = MIN(partitions->count - start, PARTITIONS_PER_TRANSACTION)};
        if (!ATOMICALLY(context, act(context, table, &batch)))
            return false;
        memmove(partitions->items + kept, batch.items, batch.count * sizeof *batch.items);
        kept += batch.count;
    }
    partitions->count = kept;
    return true;
}

bool table_repair(Context *context, const char *database, const char *name, RepairOptions options, Repair *repair)
{
    Table *table;
    Survey survey;
    if (!table_get(context, database, name, &table) || !table_require_current(context, table) ||
        !partitions_survey(context, table, table, &survey))
        return false;
    *repair = (Repair){.added = survey.unregistered, .skipped = survey.skipped};
    if (!find_vanished(context, &survey, repair))
        return false;
    if (!survey.folder_exists) {
        /* A disk that is not mounted looks the same as a table whose every partition has gone. */
        if (options.drop && repair->vanished.count > 0)
            return refuse(context, ERROR_REFUSED,
                          "nothing is dropped, because the folder of table %s.%s, %s, is missing altogether: if that "
                          "is as it should be, make the folder and try again",
                          table->database, table->name, table_location(table));
        *list_add(context->arena, &repair->skipped) = (Skipped){table_location(table), "there is no such folder"};
    }
    return options.dry_run || (in_batches(context, table, &repair->added, partitions_register) &&
                               (!options.drop || in_batches(context, table, &repair->vanished, drop_vanished)));
}
