/* Registers Iceberg and Delta tables from their metadata, and keeps Hudi's from being taken for plain Parquet. */
#include "crawler/define.h"
#include "crawler/formats/table_formats.h"
#include "crawler/survey.h"
#include "storage/objects.h"

enum { DELTA_COMMIT_START = 4 << 20, LONGEST_COMMIT_MINUTES = 10 };

typedef struct {
    Crawl *crawl;
    const Target *target;
    const Folder *root;
    Change *change;
} Registration;

static void tell(const Registration *at, FindingKind kind, const char *file, const char *message)
{
    findings_add(at->crawl->arena, &at->change->report->findings, kind, file, "%s", message);
}

static bool read_start(const Registration *at, Arena *arena, const char *key, int64_t length, Bytes *data, Error *error)
{
    ObjectRead read = {.path = text_concat(arena, at->change->place, key), .length = (size_t)MAX(length, 1)};
    if (!object_read(at->crawl->storage, arena, &read, error)) {
        error_prefix(error, "could not be read: ");
        return false;
    }
    at->change->report->files_sampled++;
    at->crawl->manifest->summary->files_sampled++;
    at->crawl->manifest->summary->bytes_read += (int64_t)read.data.size;
    *data = read.data;
    return true;
}

static Table *register_columns(const Registration *at, Columns columns, const char *file)
{
    Arena *arena = at->crawl->arena;
    Change *change = at->change;
    const Table *old = at->root->known ? at->root->known->table : NULL;
    Table *table = change->table =
        old ? shape_copy(arena, &table_shape, old) : define_new_table(arena, at->crawl->plan->crawler, change->report);
    table->descriptor->columns = columns;
    if (!old)
        table_set_format(arena, table, &(Format){.kind = at->root->table_format});
    EACH (column, columns) {
        int before = old ? columns_find(table_columns(old), column->name) : -1;
        const char *was = before < 0 ? NULL : table_columns(old).items[before].type;
        if (!text_equal(was, column->type))
            *list_add(arena, &change->report->columns) = (ColumnReport){
                text_lower(arena, column->name), column->type, was, text_concat(arena, "declared so in ", file)};
    }
    change->report->outcome.value = old ? TABLE_UPDATED : TABLE_CREATED;
    change->memory = arena_clone(arena, (&(TableMemory){.place = change->place, .created = true}));
    return table;
}

/* Once anything has committed through the catalog, the catalog's pointer is the truth: a newer file may belong to a
 * commit that failed or is under way. */
static bool may_follow(const Registration *at, const ListedFile *newest)
{
    const Table *table = at->root->known->table;
    const char *pointer = parameters_get(table->parameters, "metadata_location"),
               *name = pointer ? strrchr(pointer, '/') : NULL;
    return name && at->root->memory && text_equal(at->root->memory->metadata_location, pointer) &&
           !table_frozen(table) && at->crawl->plan->crawler->change_policy->update.value != UPDATE_LOG &&
           newest->rank > iceberg_metadata_version(name + 1);
}

/* A writer puts its file down before it asks a catalog to point there, and deletes it if that fails. Followed too soon,
 * a first commit through skep would find the pointer moved, and take the table's metadata away. Only Hadoop's `vN`
 * files are committed by being there. */
static bool may_be_uncommitted(const ListedFile *file)
{
    return *file->name != 'v' &&
           g_get_real_time() - file->mtime_ns / 1000 < LONGEST_COMMIT_MINUTES * G_TIME_SPAN_MINUTE;
}

static void survey_iceberg(const Registration *at, Arena *scratch)
{
    Arena *arena = at->crawl->arena;
    const ListedFile *newest = folder_file(at->root, 0), *rival = folder_file(at->root, 1);
    if (at->root->known && (!newest || !may_follow(at, newest)))
        return;
    if (at->root->known && may_be_uncommitted(newest)) {
        *list_add(arena, &at->change->report->reasons) = arena_printf(
            arena, "metadata/%s is under %d minutes old, so its commit may be under way; a later crawl follows it",
            newest->name, LONGEST_COMMIT_MINUTES);
        /* What a version was built on has been committed. */
        if (!rival || rival->rank != newest->rank - 1 || !may_follow(at, rival))
            return;
        newest = rival;
        rival = folder_file(at->root, 2);
    }
    if (!newest || (rival && rival->rank == newest->rank)) {
        tell(at, FINDING_SKIPPED, "metadata/",
             "has no one newest version, so only its own catalog knows which file is current; register it with "
             "Iceberg's register_table");
        return;
    }
    const char *file = text_concat(arena, "metadata/", newest->name);
    IcebergMetadata metadata;
    Error error = {0};
    Bytes data;
    if (newest->size > METADATA_MAX_SIZE)
        error_set(&error, ERROR_TOO_LARGE, "is larger than %d MB", METADATA_MAX_SIZE >> 20);
    if (error.code || !read_start(at, scratch, file, newest->size, &data, &error) ||
        !iceberg_read_metadata(arena, data, &metadata, &error)) {
        tell(at, FINDING_UNREADABLE, file, error.message);
        return;
    }
    if (!text_equal(place_of(arena, metadata.location), at->change->place))
        tell(at, FINDING_ENGINE, file,
             text_concat(arena, "says that the table lies at ", metadata.location,
                         ", so engines will read the files there and not these"));
    Table *table = register_columns(at, metadata.columns, file);
    const char *previous = parameters_get(table->parameters, "metadata_location");
    if (previous)
        parameters_set(arena, &table->parameters, "previous_metadata_location", previous);
    at->change->memory->metadata_location = location_join(arena, at->change->report->location, file);
    parameters_set(arena, &table->parameters, "metadata_location", at->change->memory->metadata_location);
}

/* Engines take the schema from the log, so the columns here are only for people. */
static void survey_delta(const Registration *at, Arena *scratch)
{
    Arena *arena = at->crawl->arena;
    Columns columns = {0};
    const char *file = NULL;
    const ListedFile *commit;
    for (size_t i = 0; !columns.count && (commit = folder_file(at->root, i)); i++, arena_reset(scratch)) {
        file = text_concat(arena, "_delta_log/", commit->name);
        Error error = {0};
        Bytes data;
        if (!read_start(at, scratch, file, MIN(commit->size, DELTA_COMMIT_START), &data, &error) ||
            !delta_read_commit(arena, data, &columns, &error)) {
            tell(at, FINDING_UNREADABLE, file, error.message);
            return;
        }
    }
    register_columns(at, columns, file);
    if (!columns.count)
        tell(at, FINDING_SKIPPED, "_delta_log/",
             "has no schema in its newest commits, so the catalog shows no columns; engines find them in the log");
    tell(at, FINDING_ENGINE, NULL, "it needs Trino's Delta Lake connector, or Delta's jars in Spark");
}

void survey_table_format(Crawl *crawl, const Target *target, const Folder *root, Change *change)
{
    Registration at = {crawl, target, root, change};
    FormatKind format = root->table_format, known = root->known ? table_format(root->known->table).kind : format;
    Arena scratch = {0};
    change->report->format = format_name(known);
    *list_add(crawl->arena, &change->report->reasons) =
        format ? arena_printf(crawl->arena, "it is one table because it holds %s metadata", format_name(format))
               : "a table lies here already";
    if (format && format != known && !format_is_table_format(known))
        tell(&at, FINDING_DRIFT, NULL,
             arena_printf(crawl->arena,
                          "the folder now holds a %s table. Read as plain %s, it gives deleted rows too; drop the "
                          "table and crawl again",
                          format_name(format), format_name(known)));
    else if (format == FORMAT_ICEBERG && known == format)
        survey_iceberg(&at, &scratch);
    else if (format == FORMAT_DELTA && !root->known)
        survey_delta(&at, &scratch);
    else if (format == FORMAT_HUDI && !root->known)
        tell(&at, FINDING_SKIPPED, NULL,
             "it is a Hudi table, which as plain Parquet would give old versions of rows; register it with Hudi's Hive "
             "sync");
    if (!root->known && !change->table)
        change->report->outcome.value = TABLE_SKIPPED;
    arena_release(&scratch);
}
