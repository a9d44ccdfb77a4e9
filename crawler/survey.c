/* Surveys one table of plain files.
 *
 * A folder is sampled if it is new or its files have changed, or if it had findings and the table has been altered.
 * It is withheld, that is not made a partition, if engines would fail on it or return wrong values. For a new table the
 * samples are sorted into merges of files that fit together, and the largest becomes the table. */
#include "crawler/survey.h"

#include "crawler/define.h"
#include "crawler/keys.h"
#include "schema/partition_name.h"
#include "schema/widen.h"
#include "schema/wire.h"

enum {
    MOST_MERGES = 8,
    MOST_FOLDER_FINDINGS = 8,
    MOST_TABLE_FINDINGS = 50,
    SMALL_BUDGET = 1 << 20,
    LARGE_BUDGET = 128 << 10
};

typedef struct {
    Merge merge;
    Sample first; /* to say why its files do not fit another merge */
    const char *first_file;
} Candidate;

typedef struct {
    const char *file;
    const Candidate *candidate; /* NULL if it fitted none */
    FormatKind format;
} SampledFile;

typedef struct {
    Survey *survey;
    const Folder *folder;
    Strings values;
    FolderMemory memory;
    bool sampled, has_unreadable;
    LIST(SampledFile) files;
} FolderSurvey;

typedef struct {
    Note note;
    const char *file;
    size_t others;
} Noted;

struct Survey {
    Crawl *crawl;
    const Dataset *dataset;
    const KnownTable *known;
    Change *change;
    TableMemory memory;
    bool memory_changed;
    Columns keys;
    FolderSurvey *folders;
    Candidate *candidates[MOST_MERGES];
    size_t candidate_count;
    LIST(Noted) notes;
    const char *last_fresh_file;
    const Classifier *classifier;
    Arena scratch;
};

const char *table_frozen(const Table *table)
{
    return table->pinned ? "the table is pinned" : table->managed ? "the table is a managed one" : NULL;
}

static int64_t hash_options(Crawl *crawl, const Target *target)
{
    const CrawlPlan *plan = crawl->plan;
    uint64_t hash = (uint64_t)(target->sample_size * 8 + plan->crawler->change_policy->update.value * 2 +
                               crawl->configuration.only_adds_columns);
    EACH (classifier, plan->classifiers)
        hash = hash_bytes(wire_encode_to_arena(crawl->arena, &classifier_shape, classifier, WIRE_STORED), hash);
    return (int64_t)hash;
}

/* Whether samples can be held against the existing table. */
static bool start_from_table(Survey *survey)
{
    Crawl *crawl = survey->crawl;
    const Table *table = survey->known->table;
    MergeLimits limits = {table_frozen(table), crawl->configuration.only_adds_columns};
    if (!limits.frozen && crawl->plan->crawler->change_policy->update.value == UPDATE_LOG)
        limits.frozen = "the crawler's update behaviour is LOG";
    Candidate *candidate = survey->candidates[survey->candidate_count++] = arena_new(crawl->arena, Candidate);
    return merge_start_from_table(&candidate->merge, crawl->arena, table, survey->dataset->root->memory, limits);
}

static bool must_sample(const Survey *survey, const Folder *folder, bool same_options)
{
    const FolderMemory *before = folder->remembered;
    const TableMemory *memory = survey->dataset->root->memory;
    if (!before || !memory)
        return true;
    if (before->findings.count && memory->stamp != survey->change->stamp)
        return true;
    if (survey->crawl->plan->crawler->recrawl->choice.value == RECRAWL_NEW_FOLDERS_ONLY && !before->withheld)
        return false;
    return !same_options || before->fingerprint != (int64_t)(folder->fingerprint | 1);
}

static void place_folder(Survey *survey, FolderSurvey *at, const Folder *folder, bool same_options)
{
    Arena *arena = survey->crawl->arena;
    const char *key = folder->key + strlen(survey->dataset->root->key);
    const ListedFile *newest = folder_file(folder, 0);
    *at = (FolderSurvey){survey, folder, .memory = {key, (int64_t)(folder->fingerprint | 1), newest->rank}};
    Parameters levels = folder_levels(&survey->scratch, key);
    if (levels_fit(levels, survey->keys, survey->memory.keys, !survey->known)) {
        at->values = (Strings){arena_array(arena, const char *, levels.count), levels.count, 0};
        for (size_t i = 0; i < levels.count; i++)
            at->values.items[i] = arena_strdup(arena, levels.items[i].value);
        at->sampled = must_sample(survey, folder, same_options);
    }
    arena_reset(&survey->scratch);
}

/* By name, so that the order of columns does not depend on when files were written. */
static int compare_requests(const void *a, const void *b)
{
    return strcmp(((const SampleRequest *)a)->file->name, ((const SampleRequest *)b)->file->name);
}

static void request_samples(Survey *survey, const Target *target, SampleRequests *requests)
{
    size_t count = survey->dataset->folders.count, folders = 0;
    for (size_t i = 0; i < count; i++)
        folders += survey->folders[i].sampled;
    bool small = survey->change->report->files <= SMALL_TABLE_FILES;
    size_t quota = target->sample_size ? (size_t)target->sample_size
                   : small             ? SMALL_TABLE_FILES
                                       : MAX(SMALL_TABLE_FILES / MAX(folders, 1), 1);
    const Table *csv =
        survey->known && survey->candidates[0]->merge.format.kind == FORMAT_CSV ? survey->known->table : NULL;
    for (FolderSurvey *at = survey->folders; at < survey->folders + count; at++) {
        const Folder *folder = at->folder;
        size_t taken = at->sampled;
        size_t most = folder->is_suspect && !target->sample_size ? SMALL_TABLE_FILES : quota;
        while (taken && taken < most && folder_file(folder, taken) &&
               (small || folder->is_suspect || file_is_fresh(folder, folder_file(folder, taken)->rank)))
            taken++;
        size_t first = requests->count;
        for (size_t i = 0; i < taken; i++)
            *list_add(survey->crawl->arena, requests) =
                (SampleRequest){folder,
                                folder_file(folder, i),
                                taken == 1 ? folder_file(folder, 1) : NULL,
                                folders <= SMALL_TABLE_FILES ? SMALL_BUDGET : LARGE_BUDGET,
                                csv,
                                at};
        if (taken > 1)
            qsort(&requests->items[first], taken, sizeof *requests->items, compare_requests);
    }
}

Survey *survey_begin(Crawl *crawl, const Target *target, const Dataset *dataset, Change *change,
                     SampleRequests *requests)
{
    Survey *survey = arena_new(crawl->arena, Survey);
    const TableMemory *before = dataset->root->memory;
    *survey = (Survey){.crawl = crawl, .dataset = dataset, .known = dataset->root->known, .change = change};
    if (before)
        survey->memory = *before;
    else if (survey->known)
        survey->memory.columns = table_columns(survey->known->table);
    if (!survey->known)
        survey->memory.keys = keys_of_folders(crawl->arena, dataset);
    survey->keys =
        survey->known ? survey->known->table->partition_keys : keys_to_columns(crawl->arena, survey->memory.keys);
    survey->memory.place = change->place;
    survey->memory.options = hash_options(crawl, target);
    bool same_options = before && before->options == survey->memory.options, any = false;
    survey->memory_changed = !same_options || before->stamp != change->stamp;
    bool can_sample = !survey->known || start_from_table(survey);

    survey->folders = arena_array(crawl->arena, FolderSurvey, dataset->folders.count);
    for (size_t i = 0; i < dataset->folders.count; i++) {
        FolderSurvey *at = &survey->folders[i];
        place_folder(survey, at, dataset->folders.items[i], same_options);
        any |= at->sampled &= can_sample;
        change->report->files += at->folder->files;
        change->report->bytes += at->folder->bytes;
    }
    for (size_t i = 0; i < dataset->folders.count; i++) {
        FolderSurvey *at = &survey->folders[i];
        /* Without a table, nothing is left of earlier samples. */
        at->sampled |= any && !survey->known && at->values.items;
        const char *key = at->memory.key;
        if (!at->sampled && at->values.items && at->folder->remembered && can_sample)
            at->memory = *at->folder->remembered;
        at->memory.key = key;
    }
    survey->memory_changed |= any;
    request_samples(survey, target, requests);
    return survey;
}

static void take_notes(Survey *survey, Notes notes, const char *file)
{
    Arena *arena = survey->crawl->arena;
    EACH (note, notes) {
        Noted *same = NULL;
        EACH (noted, survey->notes)
            same = noted->note.kind == note->kind ? noted : same;
        if (same)
            same->others += same->file != file;
        else
            *list_add(arena, &survey->notes) = (Noted){{note->kind, arena_strdup(arena, note->text)}, file, 0};
    }
}

static Candidate *choose_candidate(Survey *survey, const Sample *sample, const char *file, const char **conflict)
{
    for (size_t i = 0; i < survey->candidate_count; i++)
        if (!(*conflict = merge_conflict(&survey->candidates[i]->merge, &survey->scratch, sample)))
            return survey->candidates[i];
    if (survey->known || survey->candidate_count == MOST_MERGES)
        return NULL;
    Arena *arena = survey->crawl->arena;
    Candidate *candidate = survey->candidates[survey->candidate_count++] = arena_new(arena, Candidate);
    merge_start(&candidate->merge, arena, sample);
    candidate->first =
        (Sample){.format = sample->format, .row = type_copy(arena, sample->row), .header = sample->header};
    candidate->first_file = file;
    return candidate;
}

void survey_take(const Sampled *sampled)
{
    FolderSurvey *at = sampled->request->owner;
    Survey *survey = at->survey;
    Arena *arena = survey->crawl->arena;
    const Sample *sample = &sampled->sample;
    const char *file = text_concat(arena, at->memory.key, sampled->file->name), *conflict = NULL;
    Findings *findings = &at->memory.findings;
    survey->change->report->files_sampled++;
    if (sampled->may_pass)
        at->memory.fingerprint = 0;
    if (sampled->result == SAMPLE_FAILED) {
        at->has_unreadable = true;
        findings_add(arena, findings, FINDING_UNREADABLE, file, "%s", sampled->problem);
    }
    if (sampled->result != SAMPLE_DONE)
        return;
    Candidate *candidate = choose_candidate(survey, sample, file, &conflict);
    *list_add(arena, &at->files) = (SampledFile){file, candidate, sample->format.kind};
    if (candidate) {
        bool fresh =
            sample->has_rows && survey->dataset->root->memory && file_is_fresh(at->folder, sampled->file->rank);
        survey->last_fresh_file = fresh ? file : survey->last_fresh_file;
        survey->classifier = sampled->classifier ? sampled->classifier : survey->classifier;
        merge_add(&candidate->merge, &survey->scratch, sample, file, fresh, findings);
        take_notes(survey, sample->notes, file);
        take_notes(survey, candidate->merge.notes, file);
        candidate->merge.notes.count = 0;
    } else {
        findings_add(arena, findings, survey->known ? FINDING_DRIFT : FINDING_SKIPPED, file, "%s", conflict);
    }
    arena_reset(&survey->scratch);
}

static const Candidate *largest_candidate(const Survey *survey)
{
    const Candidate *largest = NULL;
    for (size_t i = 0; i < survey->candidate_count; i++)
        if (!largest || survey->candidates[i]->merge.files > largest->merge.files)
            largest = survey->candidates[i];
    return largest;
}

/* A file of another format is taken for a stray one, if the folder also has files that fit. */
static void judge_folder(Survey *survey, FolderSurvey *at, const Candidate *winner)
{
    Arena *arena = survey->crawl->arena;
    bool fits = false, clashes = false;
    EACH (file, at->files) {
        fits |= file->candidate == winner;
        clashes |= file->candidate != winner && file->format == winner->merge.format.kind;
        if (!file->candidate || file->candidate == winner)
            continue;
        const char *conflict = merge_conflict(&winner->merge, &survey->scratch, &file->candidate->first);
        if (file->file == file->candidate->first_file && conflict)
            findings_add(arena, &at->memory.findings, FINDING_SKIPPED, file->file, "%s", conflict);
        else
            findings_add(arena, &at->memory.findings, FINDING_SKIPPED, file->file,
                         "is like %s, which does not fit the table's other files", file->candidate->first_file);
        arena_reset(&survey->scratch);
    }
    at->memory.withheld = !winner || clashes || (!fits && (at->files.count || at->has_unreadable));
    at->memory.findings.count = MIN(at->memory.findings.count, MOST_FOLDER_FINDINGS);
    EACH (finding, at->memory.findings)
        if (finding->kind.value == FINDING_UNREADABLE && !at->memory.withheld && at->memory.fingerprint)
            finding->message = text_concat(
                arena, finding->message, ". Engines and jobs read it too, unless you move it or start its name with _");
}

static void explain_grouping(Survey *survey)
{
    Arena *arena = survey->crawl->arena;
    const char *reason = "a table lies here already";
    bool named = false;
    EACH (key, survey->memory.keys)
        named |= **key != '\0';
    if (survey->dataset->grouping == GROUPED_BY_LEVEL)
        reason = "it is one table because the table level puts tables at this depth";
    else if (!survey->known && !survey->keys.count)
        reason = "it is one table because its files lie in one folder; a folder named by a word starts a table";
    else if (survey->dataset->grouping == GROUPED_BY_COMBINING)
        reason = "it is one table because schemas are to be combined, and all of its files lie equally deep";
    else if (!survey->known)
        reason = text_concat(arena, "it is one table because the folders in it are named ",
                             named ? "key=value" : "by numbers or dates", ", which makes them partitions");
    *list_add(arena, &survey->change->report->reasons) = reason;
    if (survey->classifier)
        *list_add(arena, &survey->change->report->reasons) =
            arena_printf(arena, "the classifier '%s' fits its files", survey->classifier->name);
}

static void report_finding(Survey *survey, Finding finding)
{
    TableReport *report = survey->change->report;
    if (report->findings.count < MOST_TABLE_FINDINGS)
        *list_add(survey->crawl->arena, &report->findings) = finding;
    else
        report->findings_left_out++;
}

static void report_gone_columns(Survey *survey, const Merge *merge)
{
    EACH (column, merge->columns)
        if (column->in_files && !column->seen_fresh && survey->last_fresh_file)
            findings_add(
                survey->crawl->arena, &survey->change->report->findings, FINDING_DRIFT, survey->last_fresh_file,
                "lacks the column '%.100s', as do all the new files that were sampled; it stays, and is NULL there",
                column->old->name);
}

static void define(Survey *survey, const Candidate *winner)
{
    Arena *arena = survey->crawl->arena;
    Change *change = survey->change;
    Table *table = survey->known ? arena_clone(arena, survey->known->table)
                                 : define_new_table(arena, survey->crawl->plan->crawler, change->report);
    table->partition_keys = survey->keys;
    if (define_table(&winner->merge, table, change->report, &survey->memory)) {
        change->table = table;
        change->cascades = change->report->columns.count > 0;
        change->report->outcome.value = survey->known ? TABLE_UPDATED : TABLE_CREATED;
    }
    survey->memory.created |= !survey->known;
    report_gone_columns(survey, &winner->merge);
    EACH (noted, survey->notes)
        findings_add(arena, &change->report->findings, FINDING_ENGINE, noted->file, "%s%s", noted->note.text,
                     noted->others ? arena_printf(arena, " (and likewise %zu more of the sampled files)", noted->others)
                                   : "");
}

/* Trino parses text by each partition's own columns, so a type that a user has mended must reach those too. */
static void update_partitions(Survey *survey, const Merge *merge)
{
    Change *change = survey->change;
    if (!survey->known || !survey->known->partitions_differ || !survey->memory.created || merge->frozen ||
        !format_is_text(merge->format.kind))
        return;
    change->table = change->table ? change->table : arena_clone(survey->crawl->arena, survey->known->table);
    change->cascades = true;
    change->report->outcome.value = TABLE_UPDATED;
}

typedef struct {
    GHashTable *keys;  /* of the registered partitions */
    GHashTable *names; /* of all partitions; the value is its key, unless it lies elsewhere or is hidden by a job */
} Registered;

static void add_partition(Survey *survey, const FolderSurvey *at, const Registered *registered, Findings *findings)
{
    Arena *arena = survey->crawl->arena;
    Change *change = survey->change;
    const char *key = at->memory.key;
    if (g_hash_table_contains(registered->keys, key))
        return;
    const char *name = partition_name(arena, survey->keys, at->values);
    void *twin = NULL;
    bool taken = g_hash_table_lookup_extended(registered->names, name, NULL, &twin);
    if (twin)
        findings_add(arena, findings, FINDING_SKIPPED, key, "has the same partition values as %s", (char *)twin);
    else if (!taken && at->memory.withheld)
        findings_add(arena, findings, FINDING_SKIPPED, key,
                     "is not made a partition, since engines would fail on it or return wrong values");
    if (taken || at->memory.withheld)
        return;
    g_hash_table_insert(registered->names, (char *)name, (char *)key);
    *list_add(arena, &change->partitions) = (NewPartition){at->values, key};
}

static const char *describe_misplaced(const Survey *survey)
{
    const char *layout = "";
    EACH (key, survey->keys)
        layout = text_concat(survey->crawl->arena, layout, key->name, "=VALUE/");
    return text_concat(survey->crawl->arena, "is in no partition, so no query reads it: the table's files lie in ",
                       layout);
}

static void conclude_folders(Survey *survey, bool has_table)
{
    Arena *arena = survey->crawl->arena;
    g_autoptr(GHashTable) keys = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; survey->known && i < survey->known->partitions.count; i++) {
        const KnownPartition *partition = &survey->known->partitions.items[i];
        bool visible = partition->key && *partition->key != '_' && !strstr(partition->key, "/_");
        g_hash_table_insert(names, (char *)partition->name, visible ? (char *)partition->key : NULL);
        if (partition->key)
            g_hash_table_add(keys, (char *)partition->key);
    }
    FolderMemories memories = {arena_array(arena, FolderMemory, survey->dataset->folders.count), 0, 0};
    bool told_of_exclusion = false;
    for (const FolderSurvey *at = survey->folders; at < survey->folders + survey->dataset->folders.count; at++) {
        Findings own = {0};
        if (at->values.items)
            memories.items[memories.count++] = at->memory;
        else if (!g_hash_table_contains(keys, at->memory.key))
            findings_add(arena, &own, FINDING_SKIPPED,
                         *at->memory.key ? at->memory.key : arena_strdup(arena, folder_file(at->folder, 0)->name), "%s",
                         survey->keys.count ? describe_misplaced(survey)
                                            : "lies below a table that has no partition keys");
        if (has_table && at->values.count)
            add_partition(survey, at, &(Registered){keys, names}, &own);
        if (has_table && at->values.items && at->folder->excluded && !told_of_exclusion) {
            findings_add(
                arena, &own, FINDING_ENGINE, text_concat(arena, at->memory.key, at->folder->excluded),
                "is excluded, but engines read every file in a table's folders; move it, or start its name with _");
            told_of_exclusion = true;
        }
        EACH (finding, at->memory.findings)
            report_finding(survey, *finding);
        EACH (finding, own)
            report_finding(survey, *finding);
    }
    survey->memory.folders = wire_encode_to_arena(arena, &folder_memories_shape, &memories, WIRE_STORED);
    const TableMemory *before = survey->dataset->root->memory;
    if (survey->memory_changed || !bytes_equal(before->folders, survey->memory.folders))
        survey->change->memory = arena_clone(arena, &survey->memory);
    survey->change->report->partitions = g_hash_table_size(names);
}

void survey_end(Survey *survey)
{
    Arena *arena = survey->crawl->arena;
    TableReport *report = survey->change->report;
    const Candidate *winner = largest_candidate(survey);
    bool usable = false;
    for (FolderSurvey *at = survey->folders; at < survey->folders + survey->dataset->folders.count; at++) {
        if (at->sampled)
            judge_folder(survey, at, winner);
        usable |= at->sampled && !at->memory.withheld;
    }
    explain_grouping(survey);
    if (winner && winner->merge.files && (survey->known || usable))
        define(survey, winner);
    if (survey->change->table && !table_columns(survey->change->table).count) {
        findings_add(arena, &report->findings, FINDING_SKIPPED, NULL,
                     "its files have no columns besides the partition keys");
        survey->change->table = NULL;
    }
    bool has_table = survey->known || survey->change->table;
    if (has_table) {
        update_partitions(survey, &winner->merge);
    } else {
        report->outcome.value = TABLE_SKIPPED;
        report->reasons = (Strings){0};
        *list_add(arena, &report->reasons) = "no table is made: its files are empty, unreadable or at odds with each "
                                             "other, and engines read all the files in a folder";
    }
    report->format = has_table ? format_name(winner->merge.format.kind) : NULL;
    EACH (key, survey->keys)
        *list_add(arena, &report->keys) = key->name;
    conclude_folders(survey, has_table);
    for (size_t i = 0; i < survey->candidate_count; i++)
        merge_release(&survey->candidates[i]->merge);
    arena_release(&survey->scratch);
}
