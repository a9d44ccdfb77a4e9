/* Reads jobs from YAML, and writes them to it. */
#include "definitions/job_yaml.h"

#include "base/cron.h"
#include "definitions/reading.h"
#include "engine/stored.h"

#include <glib.h>
#include <inttypes.h>

enum { MOST_LIST_ITEMS = 100, LEAST_MEMORY_MB = 16, MOST_THREADS = 1024, BITS_PER_UNIT = 10 };

static const char *const size_units[] = {"", "KB", "MB", "GB"};

int64_t size_parse(const char *text)
{
    char *unit;
    int64_t number = g_ascii_strtoll(text, &unit, 10);
    unit += *unit == ' ';
    for (size_t i = 0; i < G_N_ELEMENTS(size_units); i++)
        if (text_equal_nocase(unit, size_units[i]) && number > 0 && number < INT64_MAX >> (BITS_PER_UNIT * i))
            return number << (BITS_PER_UNIT * i);
    return 0;
}

int64_t read_size(Reader *reader, const NodeEntry *entry)
{
    const char *text = read_text(reader, entry);
    int64_t size = text ? size_parse(text) : 0;
    if (text && !size)
        mistake(reader, entry->line, "'%s' is a size such as 128MB, not '%.100s'", entry->key, text);
    return size;
}

void write_size(Arena *arena, Node *map, const char *key, int64_t bytes)
{
    size_t unit = 0;
    for (; bytes && bytes % (1 << BITS_PER_UNIT) == 0 && unit + 1 < G_N_ELEMENTS(size_units); unit++)
        bytes >>= BITS_PER_UNIT;
    node_add_text(arena, map, key, bytes ? arena_printf(arena, "%" PRId64 "%s", bytes, size_units[unit]) : NULL);
}

static MaybeInt read_choice(Reader *reader, const NodeEntry *entry, const Shape *shape)
{
    const char *text = read_text(reader, entry);
    if (!text)
        return (MaybeInt){0};
    for (int64_t i = 0; shape->labels[i]; i++)
        if (text_equal_nocase(text, shape->labels[i]))
            return (MaybeInt)SOME(i + 1);
    g_autofree char *choices = g_strjoinv(", ", (char **)shape->labels);
    mistake(reader, entry->line, "'%.100s' is one of %s, not '%.100s'", entry->key, choices, text);
    return (MaybeInt){0};
}

static void write_choice(Arena *arena, Node *map, const char *key, MaybeInt choice, const Shape *shape)
{
    node_add_text(arena, map, key, choice.value ? shape->labels[choice.value - 1] : NULL);
}

static bool is_short(Reader *reader, const NodeEntry *entry, NodeKind kind)
{
    if (!entry || !read_kind(reader, entry, kind))
        return false;
    if (entry->value->entries.count > MOST_LIST_ITEMS)
        mistake(reader, entry->line, "'%s' has more than %d items", entry->key, MOST_LIST_ITEMS);
    return entry->value->entries.count <= MOST_LIST_ITEMS;
}

/* One name may stand without its brackets. */
static Strings read_names(Reader *reader, const NodeEntry *entry)
{
    Strings names = {0};
    if (!entry)
        return names;
    if (entry->value->kind == NODE_TEXT)
        *list_add(reader->arena, &names) = entry->value->text;
    else if (is_short(reader, entry, NODE_LIST))
        EACH (item, entry->value->entries)
            if (read_kind(reader, item, NODE_TEXT))
                *list_add(reader->arena, &names) = item->value->text;
    return names;
}

Limits *limits_read(Reader *reader, const NodeEntry *entry)
{
    if (!entry || !read_mapping(reader, entry, "limits", "memory_mb", "threads"))
        return NULL;
    Limits *limits = arena_new(reader->arena, Limits);
    limits->memory_mb = read_number(reader, entry_of(entry->value, "memory_mb"), LEAST_MEMORY_MB, INT32_MAX, 0);
    limits->threads = read_number(reader, entry_of(entry->value, "threads"), 1, MOST_THREADS, 0);
    return limits;
}

void limits_write(Arena *arena, const Limits *limits, Node *map)
{
    if (!limits || (!limits->memory_mb && !limits->threads))
        return;
    Node *own = node_add(arena, map, "limits", NODE_MAP);
    own->on_one_line = true;
    write_number(arena, own, "memory_mb", limits->memory_mb);
    write_number(arena, own, "threads", limits->threads);
}

static JobSource read_source(Reader *reader, const NodeEntry *entry)
{
    JobSource source = {.name = entry->key};
    const Node *map = entry->value;
    if (map->kind == NODE_TEXT) {
        source.table = map->text;
        return source;
    }
    if (!read_mapping(reader, entry, "a source", "table", "where", "bookmark", "on_rewrite", "resolve"))
        return source;
    source.table = read_text(reader, required_entry(reader, entry, "a source", "table"));
    source.where = read_text(reader, entry_of(map, "where"));
    source.bookmark = (MaybeBool){read_flag(reader, entry_of(map, "bookmark"), false), entry_of(map, "bookmark")};
    source.on_rewrite = read_choice(reader, entry_of(map, "on_rewrite"), &rewritten_shape);
    const NodeEntry *resolve = entry_of(map, "resolve");
    if (read_kind(reader, resolve, NODE_MAP))
        EACH (column, resolve->value->entries)
            *list_add(reader->arena, &source.resolve) =
                (Resolution){column->key, read_choice(reader, column, &resolve_shape)};
    return source;
}

static void write_source(Arena *arena, const JobSource *source, Node *map)
{
    node_add_text(arena, map, "table", source->table);
    node_add_text(arena, map, "where", source->where);
    node_add_text(arena, map, "bookmark", !source->bookmark.set ? NULL : source->bookmark.value ? "true" : "false");
    write_choice(arena, map, "on_rewrite", source->on_rewrite, &rewritten_shape);
    Node *resolve = source->resolve.count ? node_add(arena, map, "resolve", NODE_MAP) : NULL;
    EACH (column, source->resolve)
        write_choice(arena, resolve, column->column, column->action, &resolve_shape);
}

static JobTarget *read_target(Reader *reader, const NodeEntry *entry)
{
    JobTarget *target = arena_new(reader->arena, JobTarget);
    if (!entry || !read_mapping(reader, entry, "a target", "table", "location", "partition_by", "mode", "key",
                                "file_size", "max_partitions", "rejects"))
        return target;
    const Node *map = entry->value;
    target->table = read_text(reader, required_entry(reader, entry, "a target", "table"));
    target->location = read_location(reader, entry_of(map, "location"));
    target->partition_by = read_names(reader, entry_of(map, "partition_by"));
    target->mode = read_choice(reader, entry_of(map, "mode"), &write_mode_shape);
    target->key = read_names(reader, entry_of(map, "key"));
    target->file_size = read_size(reader, entry_of(map, "file_size"));
    target->max_partitions = read_number(reader, entry_of(map, "max_partitions"), 1, INT32_MAX, 0);
    target->rejects = read_text(reader, entry_of(map, "rejects"));
    return target;
}

static void write_target(Arena *arena, const JobTarget *target, Node *map)
{
    node_add_text(arena, map, "table", target->table);
    node_add_text(arena, map, "location", target->location);
    write_texts(arena, map, "partition_by", target->partition_by);
    write_choice(arena, map, "mode", target->mode, &write_mode_shape);
    write_texts(arena, map, "key", target->key);
    write_size(arena, map, "file_size", target->file_size);
    write_number(arena, map, "max_partitions", target->max_partitions);
    node_add_text(arena, map, "rejects", target->rejects);
}

Job *job_read(Reader *reader, const NodeEntry *item, const char *name)
{
    size_t mistakes_before = reader->count;
    if (!read_mapping(reader, item, "a job", "name", "description", "sources", "sql", "quality", "target", "arguments",
                      "limits", "schedule", "after", "timeout_seconds", "retries", "max_concurrent_runs", "engine"))
        return NULL;
    const Node *map = item->value;
    Job *job = arena_new(reader->arena, Job);
    job->name = name ? name : read_text(reader, required_entry(reader, item, "a job", "name"));
    job->description = read_text(reader, entry_of(map, "description"));
    const NodeEntry *sources = required_entry(reader, item, "a job", "sources"),
                    *arguments = entry_of(map, "arguments");
    if (is_short(reader, sources, NODE_MAP))
        EACH (source, sources->value->entries)
            *list_add(reader->arena, &job->sources) = read_source(reader, source);
    job->engine = read_choice(reader, entry_of(map, "engine"), &engine_shape);
    job->sql = read_text(reader, required_entry(reader, item, "a job", "sql"));
    job->quality = read_text(reader, entry_of(map, "quality"));
    job->target = read_target(reader, required_entry(reader, item, "a job", "target"));
    if (is_short(reader, arguments, NODE_MAP))
        EACH (argument, arguments->value->entries)
            *list_add(reader->arena, &job->arguments) = (Parameter){argument->key, read_text(reader, argument)};
    job->limits = limits_read(reader, entry_of(map, "limits"));
    job->schedule = read_text(reader, entry_of(map, "schedule"));
    job->after = read_names(reader, entry_of(map, "after"));
    job->timeout_seconds =
        read_number(reader, entry_of(map, "timeout_seconds"), 1, (int64_t)LONGEST_TIMEOUT_MINUTES * 60, 0);
    job->retries = read_number(reader, entry_of(map, "retries"), 0, MOST_RETRIES, 0);
    job->max_concurrent_runs = read_number(reader, entry_of(map, "max_concurrent_runs"), 1, MOST_CONCURRENT_RUNS, 0);
    Error error = {0};
    if (!text_is_empty(job->schedule) && !cron_parse(job->schedule, &(Cron){0}, &error))
        mistake(reader, entry_of(map, "schedule")->line, "%s", error.message);
    error_clear(&error);
    if (job->quality && !rules_check(reader->arena, job->quality, &error))
        mistake(reader, entry_of(map, "quality")->line, "%s", error.message);
    if (reader->count == mistakes_before && !job_check_whole(reader->arena, job, &error))
        mistake(reader, item->line, "%s", error.message);
    return job;
}

void job_write(Arena *arena, const Job *job, Node *map)
{
    node_add_text(arena, map, "name", job->name);
    node_add_text(arena, map, "description", job->description);
    write_choice(arena, map, "engine", job->engine, &engine_shape);
    Node *sources = node_add(arena, map, "sources", NODE_MAP);
    EACH (source, job->sources)
        write_source(arena, source, node_add(arena, sources, source->name, NODE_MAP));
    write_parameters(arena, map, "arguments", job->arguments);
    node_add_text(arena, map, "sql", job->sql);
    node_add_text(arena, map, "quality", job->quality);
    write_target(arena, job->target, node_add(arena, map, "target", NODE_MAP));
    limits_write(arena, job->limits, map);
    node_add_text(arena, map, "schedule", job->schedule);
    write_texts(arena, map, "after", job->after);
    write_number(arena, map, "timeout_seconds", job->timeout_seconds);
    write_number(arena, map, "retries", job->retries);
    write_number(arena, map, "max_concurrent_runs", job->max_concurrent_runs);
}

static Job *pick_job(Reader *reader, const Node *root, const char *name)
{
    const NodeEntry *jobs = root->kind == NODE_MAP ? entry_of(root, "jobs") : NULL;
    if (!jobs)
        return job_read(reader, &(NodeEntry){.line = root->line, .value = (Node *)root}, name);
    if (read_kind(reader, jobs, NODE_LIST))
        EACH (item, jobs->value->entries)
            if (jobs->value->entries.count == 1 || text_equal(read_text(reader, entry_of(item->value, "name")), name))
                return job_read(reader, item, name);
    mistake(reader, jobs->line, "none of its jobs is named '%s'", name);
    return NULL;
}

bool job_of_file(Arena *arena, Bytes text, const char *name, Job **job, Error *error)
{
    Reader reader = {.arena = arena};
    const Node *root = document_parse(&reader, text);
    *job = root ? pick_job(&reader, root, name) : NULL;
    return !reader.count || fail(error, ERROR_INVALID_OBJECT, "line %" PRId64 ": %s", reader.mistakes.items[0].line,
                                 reader.mistakes.items[0].message);
}
