/* Rewrites the schema in a Parquet footer, which is in Thrift's compact protocol. */
#include "engine/compute/nanoseconds.h"

#include "base/compact.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <unistd.h>

enum { TRAILER_SIZE = 8, MAX_FOOTER = 256 << 20, FILE_SCHEMA = 2, COPIES_AT_ONCE = 256 << 20 };

/* A schema element's first field, `type`. */
#define AS_INT96 "\x15\x06"
/* Both by their ids, since a later field overrides an earlier: `type` FIXED_LEN_BYTE_ARRAY, and `type_length` 12. */
#define AS_TWELVE_BYTES "\x05\x02\x0e\x05\x04\x18"
/* In `logicalType`: TIMESTAMP, isAdjustedToUTC, unit, NANOS. */
#define AS_UTC_NANOS "\x8c\x11\x1c\x3c"
/* In place of its second byte: isAdjustedToUTC is false. */
#define NOT_ADJUSTED '\x12'

typedef struct {
    Buffer text; /* rewritten */
    int64_t offset;
    bool has_int96, has_utc_nanos;
} Footer;

static void rewrite_element(Bytes element, Footer *footer)
{
    char *copy = memcpy(buffer_extend(&footer->text, element.size), element.data, element.size);
    char *utc = memmem(copy, element.size, AS_UTC_NANOS, strlen(AS_UTC_NANOS));
    if (element.size > strlen(AS_INT96) && memcmp(copy, AS_INT96, strlen(AS_INT96)) == 0) {
        footer->has_int96 = true;
        footer->text.size--;
        buffer_append(&footer->text, AS_TWELVE_BYTES, sizeof AS_TWELVE_BYTES); /* its NUL ends the element */
    } else if (utc) {
        footer->has_utc_nanos = true;
        utc[1] = NOT_ADJUSTED;
    }
}

static bool rewrite_schema(Bytes old, Footer *footer)
{
    CompactReader reader;
    compact_open(&reader, old);
    size_t count = compact_find_field(&reader, FILE_SCHEMA) ? compact_list_of_structs(&reader) : 0;
    buffer_append(&footer->text, old.data, old.size - reader.rest->size);
    for (size_t i = 0; i < count && !reader.failed; i++) {
        Bytes start = *reader.rest;
        reader.type = T_STRUCT;
        compact_skip(&reader);
        if (!reader.failed)
            rewrite_element((Bytes){start.data, start.size - reader.rest->size}, footer);
    }
    buffer_append(&footer->text, reader.rest->data, reader.rest->size);
    bool ok = count && !reader.failed;
    compact_close(&reader);
    buffer_append(&footer->text, &(uint32_t){GUINT32_TO_LE((uint32_t)footer->text.size)}, sizeof(uint32_t));
    buffer_append_text(&footer->text, "PAR1");
    return ok;
}

static bool read_footer(int file, int64_t size, Footer *footer)
{
    uint32_t length;
    errno = EBADMSG;
    if (pread(file, &length, sizeof length, size - TRAILER_SIZE) != sizeof length ||
        (length = GUINT32_FROM_LE(length)) > MAX_FOOTER)
        return false;
    g_autofree char *old = g_malloc(length);
    footer->offset = size - TRAILER_SIZE - length;
    return pread(file, old, length, footer->offset) == length && rewrite_schema((Bytes){old, length}, footer);
}

static bool write_copy(int file, const Footer *footer, const char *name)
{
    FILE *copy = fopen(name, "we");
    bool ok = copy;
    for (off_t at = 0; ok && at < footer->offset;)
        ok = sendfile(fileno(copy), file, &at, (size_t)(footer->offset - at)) > 0;
    ok = ok && fwrite(footer->text.data, footer->text.size, 1, copy) == 1;
    return (!copy || fclose(copy) == 0) && ok;
}

/* Reads the file's footer, and copies the file if it is given a name to. */
static bool examine(const Source *source, size_t index, const char *copy, Footer *footer)
{
    const InputFile *input = &source->plan->files.items[index];
    int file = open(source->files.items[index], O_RDONLY | O_CLOEXEC);
    *footer = (Footer){0};
    bool ok =
        (file >= 0 && read_footer(file, input->size, footer) && (!copy || write_copy(file, footer, copy))) ||
        fail(source->session->error, ERROR_IO, "cannot check the timestamps of %s: %s", input->path, g_strerror(errno));
    if (file >= 0)
        close(file);
    buffer_release(&footer->text);
    return ok;
}

/* Takes an INT96 in hexadecimal. Its first eight bytes are the nanoseconds of the day, lowest first. */
static void find_fine_digits(DuckCall call, DuckChunk input, DuckVector output)
{
    (void)call;
    DuckVector vector = duck.data_chunk_get_vector(input, 0);
    const DuckString *texts = duck.vector_get_data(vector);
    const uint64_t *validity = duck.vector_get_validity(vector);
    bool *found = duck.vector_get_data(output);
    for (size_t row = 0, rows = duck.data_chunk_get_size(input); row < rows; row++) {
        uint64_t swapped = 0;
        if (duck_is_valid(validity, row) && texts[row].length == 24)
            for (const char *digit = texts[row].pointer; digit < texts[row].pointer + 16; digit++)
                swapped = swapped << 4 | (uint64_t)((*digit & 15) + (*digit > '9' ? 9 : 0));
        found[row] = (int64_t)GUINT64_SWAP_LE_BE(swapped) % 1000 != 0;
    }
}

typedef struct {
    Session *session;
    const char *function;
} Probe;

static const char *fine_test(const Probe *probe, DuckType was, DuckType now, const char *value);

static const char *fine_test_of_items(const Probe *probe, DuckType was, DuckType now, const char *list)
{
    const char *item = session_new_name(probe->session), *test = fine_test(probe, was, now, item);
    duck.destroy_logical_type(&was);
    duck.destroy_logical_type(&now);
    return test ? text_concat(probe->session->arena, "list_contains(list_transform(", list, ", lambda ", item, ": ",
                              test, "), true)")
                : NULL;
}

static const char *either(Arena *arena, const char *a, const char *b)
{
    return a && b ? text_concat(arena, "(", a, " OR ", b, ")") : a ? a : b;
}

/* SQL that is true if the value holds such an INT96. NULL if it holds none at all: the two types are the same. */
static const char *fine_test(const Probe *probe, DuckType was, DuckType now, const char *value)
{
    Arena *arena = probe->session->arena;
    DuckKind kind = duck.get_type_id(was);
    const char *test = NULL;
    if (kind != duck.get_type_id(now))
        return duck.get_type_id(now) == DUCK_BLOB ? text_concat(arena, probe->function, "(hex(", value, "))") : NULL;
    if (kind == DUCK_LIST)
        return fine_test_of_items(probe, duck.list_type_child_type(was), duck.list_type_child_type(now), value);
    if (kind == DUCK_MAP)
        return either(arena,
                      fine_test_of_items(probe, duck.map_type_key_type(was), duck.map_type_key_type(now),
                                         text_concat(arena, "map_keys(", value, ")")),
                      fine_test_of_items(probe, duck.map_type_value_type(was), duck.map_type_value_type(now),
                                         text_concat(arena, "map_values(", value, ")")));
    for (uint64_t i = 0; kind == DUCK_STRUCT && i < duck.struct_type_child_count(was); i++) {
        DuckType before = duck.struct_type_child_type(was, i), after = duck.struct_type_child_type(now, i);
        test = either(
            arena, test,
            fine_test(probe, before, after, arena_printf(arena, "struct_extract_at(%s, %d)", value, (int)i + 1)));
        duck.destroy_logical_type(&before);
        duck.destroy_logical_type(&after);
    }
    return test;
}

static const char *scan_of(Arena *arena, Strings names)
{
    return text_concat(arena, "read_parquet(", sql_literal_list(arena, names),
                       ", hive_partitioning = false, filename = '__skep_file')");
}

static bool check_copies(const Source *source, const Probe *probe, const char *original, Strings copies)
{
    Session *session = source->session;
    Arena *arena = session->arena;
    const char *scan = scan_of(arena, copies), *cases = "";
    QueryColumns was, now;
    if (!session_columns(session, scan_of(arena, (Strings){&original, 1, 0}), &was) ||
        !session_columns(session, scan, &now))
        return false;
    for (size_t i = 0; i < MIN(was.count, now.count); i++) {
        const char *name = now.items[i].name,
                   *test = fine_test(probe, was.items[i].type, now.items[i].type, sql_name(arena, name));
        int column = test ? columns_find(table_columns(source->plan->table), name) : -1;
        if (column >= 0 && source->resolve[column] != RESOLVE_TRUNCATE)
            cases = text_concat(arena, cases, " WHEN ", test, " THEN ", sql_literal(arena, name));
    }
    Rows found = {0};
    if (*cases &&
        !session_rows(session,
                      text_concat(arena, "FROM (SELECT __skep_file, CASE", cases, " END AS __skep_column FROM ", scan,
                                  ") WHERE __skep_column IS NOT NULL LIMIT 1"),
                      &found))
        return false;
    if (!found.count)
        return true;
    const char *column = found.items[0].items[1];
    return fail(session->error, ERROR_INVALID_OBJECT, "%s, column %s: an INT96 timestamp is finer than a microsecond%s",
                source->plan->files.items[atoll(strrchr(found.items[0].items[0], '.') + 1)].path, column,
                source->whole
                    ? ", and rewriting the file would lose those digits"
                    : arena_printf(arena, ". To drop those digits, give source '%s' `resolve: {%s: truncate}`",
                                   source->plan->name, column));
}

bool nanoseconds_guard(Source *source, FileIndexes files)
{
    Session *session = source->session;
    Footer first, footer;
    if (!examine(source, files.items[0], NULL, &first))
        return false;
    if (!first.has_int96 && !first.has_utc_nanos)
        return true;
    if (first.has_int96 && first.has_utc_nanos)
        return fail(session->error, ERROR_UNSUPPORTED,
                    "%s has both INT96 timestamps and ones in nanoseconds, which jobs cannot read exactly",
                    source->plan->files.items[files.items[0]].path);
    DuckType truth = duck.create_logical_type(DUCK_BOOLEAN);
    Probe probe = {session, session_add_function(session, 1, truth, find_fine_digits, NULL)};
    duck.destroy_logical_type(&truth);
    Strings copies = {0};
    int64_t bytes = 0;
    EACH (file, files) {
        const char **name = &source->files.items[*file], *copy = arena_printf(session->arena, "%s.%zu", *name, *file);
        if (!examine(source, *file, copy, &footer))
            return false;
        if (first.has_utc_nanos) {
            *name = copy;
            continue;
        }
        *list_add(session->arena, &copies) = copy;
        if ((bytes += footer.offset) < COPIES_AT_ONCE && file + 1 < files.items + files.count)
            continue;
        if (!check_copies(source, &probe, *name, copies))
            return false;
        while (copies.count)
            unlink(copies.items[--copies.count]);
        bytes = 0;
    }
    return true;
}
