/* Calls that read partitions. Lists are spliced from stored bytes and streamed. */
#include "catalog/commit/doubts.h"
#include "catalog/objects/privileges.h"
#include "catalog/objects/tables.h"
#include "catalog/partitions/partition_cursor.h"
#include "catalog/partitions/partitions.h"
#include "schema/partition_name.h"
#include "schema/views.h"
#include "server/thrift/partition_calls.h"
#include "server/thrift/statistics_calls.h"

/* A list's count precedes it, so streaming costs a pass to count. Names are small, and wait longer to avoid it. */
enum { FIRST_PIECE_OF_NAMES = 4 << 20 };

typedef struct {
    Table *table;
    PartitionQuery query;
    const Arguments *arguments;
    bool has_unknown; /* the expression could not be read, so every partition is returned */
} Selection;

typedef bool (*Writer)(Call *call, const Arguments *arguments, Selection *selection);

bool expression_read(Arena *arena, const Table *table, Bytes expression, const Filter **filter)
{
    Error ignored;
    error_clear(&ignored);
    return g_utf8_validate_len(expression.data, expression.size, NULL) &&
           filter_parse(arena, arena_strndup(arena, expression.data, expression.size), FILTER_HIVE,
                        table->partition_keys, filter, &ignored);
}

void partitions_for_hive(Arena *arena, Partitions partitions)
{
    EACH (partition, partitions)
        partition->descriptor = descriptor_for_hive(arena, partition->descriptor);
}

static bool choose(Call *call, const Arguments *arguments, Selection *selection)
{
    if (!table_get(call->context, arguments->database, arguments->table, &selection->table) ||
        !table_require_current(call->context, selection->table))
        return false;
    Columns keys = selection->table->partition_keys;
    PartitionQuery *query = &selection->query;
    query->names = arguments->names;
    query->page.limit = arguments->limit;
    /* One byte of all ones is how Hive 4 says that there is no expression. */
    if (arguments->expression.data && !bytes_equal(arguments->expression, bytes_of("\xff"))) {
        selection->has_unknown = !expression_read(call->arena, selection->table, arguments->expression, &query->filter);
        query->page.limit.set &= !selection->has_unknown;
        return true;
    }
    FilterDialect dialect = call->operation->flags & FILTERS_AS_HIVE_4 ? FILTER_HIVE_4 : FILTER_HIVE;
    return arguments->values.items
               ? filter_of_values(call->arena, keys, arguments->values, &query->filter, call->error)
               : filter_parse(call->arena, arguments->filter, dialect, keys, &query->filter, call->error);
}

static bool select_and(Writer write, Call *call, const Arguments *arguments)
{
    Selection selection = {.arguments = arguments};
    return READING(call->context, choose(call, arguments, &selection) && write(call, arguments, &selection));
}

static bool wants_privileges(const Arguments *arguments, const Table *table)
{
    return arguments->user && table_has_partition_privileges(table);
}

/* Adds to the partition that was just written what few calls ask for. */
static bool put_additions(Call *call, const Arguments *arguments, const Table *table, Bytes name_bytes)
{
    Arena scratch = {0};
    Context *context = call->context;
    context->arena = &scratch;
    const char *name = arena_strndup(&scratch, name_bytes.data, name_bytes.size);
    Securable object = {SOME(SECURABLE_PARTITION), table->database, table->name,
                        .partition_values = partition_name_split(&scratch, name)};
    PrivilegeSet privileges;
    Bytes statistics = {0};
    call->out->size--;
    bool ok =
        (!arguments->wants_statistics || statistics_encode_all(context, table, name, arguments->engine, &statistics)) &&
        (!statistics.data || reply_field(call, PARTITION_STATISTICS_ID, &opaque_shape, &statistics)) &&
        (!wants_privileges(arguments, table) ||
         (privileges_held(context, &object, arguments->user, arguments->groups, &privileges) &&
          reply_field(call, PARTITION_PRIVILEGES_ID, &privilege_set_shape, &privileges)));
    wire_put_byte(call->out, WIRE_STOP);
    context->arena = call->arena;
    arena_release(&scratch);
    return ok;
}

/* Writes the items of a list whose count goes at `count_at`. */
static bool put_rows(Call *call, const Selection *selection, size_t count_at)
{
    Buffer *out = call->out;
    bool names_only = selection->query.names_only, counted = false;
    bool has_additions =
        selection->arguments->wants_statistics || wants_privileges(selection->arguments, selection->table);
    size_t count = 0, piece = names_only ? FIRST_PIECE_OF_NAMES : REPLY_PIECE_BYTES;
    g_autoptr(PartitionCursor) cursor = partitions_open(call->context, selection->table, &selection->query);
    for (const PartitionRow *row; (row = partitions_next(cursor)); count++) {
        if (names_only)
            wire_put_bytes(out, row->name);
        else
            partitions_splice(cursor, out);
        if (has_additions && !put_additions(call, selection->arguments, selection->table, row->name))
            return false;
        if (out->size < piece)
            continue;
        if (!counted && call->peer->outbox) {
            wire_set_u32(out->data + count_at, partitions_total(cursor));
            counted = true;
            piece = REPLY_PIECE_BYTES;
        }
        if (!reply_flush(call))
            return false;
    }
    if (!counted)
        wire_set_u32(out->data + count_at, count);
    return true;
}

static bool put_has_unknown(Call *call, const Arguments *arguments, const Selection *selection)
{
    if (arguments->expression.data) {
        wire_put_field(call->out, WIRE_BOOL, 2);
        wire_put_byte(call->out, selection->has_unknown);
    }
    return true;
}

static bool write_partitions(Call *call, const Arguments *arguments, Selection *selection)
{
    return put_rows(call, selection, reply_begin_list(call, WIRE_STRUCT)) &&
           put_has_unknown(call, arguments, selection);
}

/* One PartitionSpec, which lists whole partitions. */
static bool write_specs(Call *call, const Arguments *arguments, Selection *selection)
{
    Buffer *out = call->out;
    size_t count_at = reply_begin_list(call, WIRE_STRUCT);
    wire_set_u32(out->data + count_at, 1);
    wire_put_text_field(out, 1, bytes_of(selection->table->database));
    wire_put_text_field(out, 2, bytes_of(selection->table->name));
    wire_put_text_field(out, 3, bytes_of(table_location(selection->table)));
    wire_put_text_field(out, 6, bytes_of(CATALOG_NAME));
    wire_put_field(out, WIRE_STRUCT, 5);
    wire_put_field(out, WIRE_LIST, 1);
    wire_put_byte(out, WIRE_STRUCT);
    wire_put_u32(out, 0);
    if (!put_rows(call, selection, out->size - 4))
        return false;
    buffer_append(out, (char[]){WIRE_STOP, WIRE_STOP}, 2);
    return put_has_unknown(call, arguments, selection);
}

typedef struct {
    const char *name;
    Strings sort_keys;
} SortedName;

static int compare_sorted(const void *left, const void *right, void *directions)
{
    const SortedName *a = left, *b = right;
    for (size_t i = 0; i < a->sort_keys.count; i++) {
        int order = strcmp(a->sort_keys.items[i], b->sort_keys.items[i]);
        if (order != 0)
            return ((const char *)directions)[i] == '-' ? -order : order;
    }
    return 0;
}

/* An order is the positions of keys and then their directions, as in "1,0:-+". */
static bool sort_names(Call *call, const Table *table, const char *order, Strings names)
{
    g_auto(GStrv) halves = g_strsplit(order, ":", 2);
    g_auto(GStrv) fields = g_strsplit(halves[0], ",", -1);
    LIST(guint64) positions = {0};
    bool ok =
        halves[1] && g_strv_length(fields) == strlen(halves[1]) && strlen(halves[1]) <= table->partition_keys.count;
    for (char **field = fields; ok && *field; field++)
        ok = g_ascii_string_to_unsigned(*field, 10, 0, table->partition_keys.count - 1,
                                        list_add(call->arena, &positions), NULL);
    if (!ok)
        return fail(call->error, ERROR_INVALID_ARGUMENT, "'%.100s' is not an order of this table's partition keys",
                    order);
    const KeyKind *kinds = key_kinds(call->arena, table->partition_keys);
    SortedName *sorted = arena_array(call->arena, SortedName, names.count);
    for (size_t i = 0; i < names.count; i++) {
        Strings values = partition_name_split(call->arena, sorted[i].name = names.items[i]);
        EACH (at, positions)
            *list_add(call->arena, &sorted[i].sort_keys) = sort_key(call->arena, kinds[*at], values.items[*at]);
    }
    g_qsort_with_data(sorted, (int)names.count, sizeof *sorted, compare_sorted, halves[1]);
    for (size_t i = 0; i < names.count; i++)
        names.items[i] = sorted[i].name;
    return true;
}

static bool write_names(Call *call, const Arguments *arguments, Selection *selection)
{
    if (selection->has_unknown)
        return fail(call->error, ERROR_UNSUPPORTED, "skep cannot read this expression; send a filter string instead");
    selection->query.names_only = true;
    if (text_is_empty(arguments->order))
        return put_rows(call, selection, reply_begin_list(call, WIRE_STRING));
    Strings names;
    Page page = selection->query.page;
    selection->query.page = (Page){0};
    if (!partitions_names(call->context, selection->table, &selection->query, &names) ||
        !sort_names(call, selection->table, arguments->order, names))
        return false;
    names.count = page_is_full(page, names.count) ? (size_t)page.limit.value : names.count;
    return reply(call, &strings_shape, &names);
}

static bool write_count(Call *call, const Arguments *arguments, Selection *selection)
{
    (void)arguments;
    return reply(call, &i32_shape,
                 &(int64_t){(int64_t)partitions_count(call->context, selection->table, &selection->query)});
}

static bool write_values(Call *call, const Arguments *arguments, Selection *selection)
{
    LIST(int) positions = {0};
    EACH (column, arguments->columns)
        if ((*list_add(call->arena, &positions) = columns_find(selection->table->partition_keys, column->name)) < 0)
            return fail(call->error, ERROR_INVALID_ARGUMENT, "'%s' is not a partition key",
                        column->name ? column->name : "");
    Strings names;
    Page page = selection->query.page;
    selection->query.page = (Page){0};
    if (!partitions_names(call->context, selection->table, &selection->query, &names))
        return false;
    bool descending = arguments->ascending.set && !arguments->ascending.value;
    bool distinct = !arguments->distinct.set || arguments->distinct.value;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    size_t count_at = reply_begin_list(call, WIRE_STRUCT), count = 0;
    for (size_t i = 0; i < names.count && !page_is_full(page, count); i++) {
        Strings values = partition_name_split(call->arena, names.items[descending ? names.count - 1 - i : i]),
                row = {0};
        EACH (position, positions)
            *list_add(call->arena, &row) = values.items[*position];
        if (distinct && !g_hash_table_add(seen, (char *)partition_name(call->arena, arguments->columns, row)))
            continue;
        wire_put_field(call->out, WIRE_LIST, 1);
        wire_encode(call->out, &strings_shape, &row, WIRE_CLIENT);
        wire_put_byte(call->out, WIRE_STOP);
        count++;
    }
    wire_set_u32(call->out->data + count_at, count);
    return true;
}

static bool list(Call *call, Arguments *arguments)
{
    return select_and(write_partitions, call, arguments);
}

static bool list_specs(Call *call, Arguments *arguments)
{
    return select_and(write_specs, call, arguments);
}

static bool list_names(Call *call, Arguments *arguments)
{
    return select_and(write_names, call, arguments);
}

static bool list_values(Call *call, Arguments *arguments)
{
    return select_and(write_values, call, arguments);
}

static bool count(Call *call, Arguments *arguments)
{
    return select_and(write_count, call, arguments);
}

typedef struct {
    MaybeInt mode;
    Strings filters;
} FilterSpec;

static const Shape filter_spec_shape = STRUCT_SHAPE(FilterSpec,
    FIELD(FilterSpec, 7, mode, &maybe_i32_shape),
    FIELD(FilterSpec, 8, filters, &strings_shape));

/* The projection is not applied: every field is returned. */
static bool list_with_specs(Call *call, Arguments *arguments)
{
    enum { BY_NAMES, BY_VALUES };
    const FilterSpec *spec = arguments->object;
    if (spec && spec->mode.set && spec->mode.value == BY_NAMES) {
        arguments->names = spec->filters;
    } else if (spec && spec->mode.set && spec->mode.value == BY_VALUES) {
        arguments->values = spec->filters;
    } else if (spec) {
        g_autoptr(GString) all = g_string_new(NULL);
        EACH (filter, spec->filters)
            if (**filter)
                g_string_append_printf(all, "%s(%s)", all->len ? " and " : "", *filter);
        arguments->filter = arena_strdup(call->arena, all->str);
    }
    return list_specs(call, arguments);
}

static bool get(Call *call, Arguments *arguments)
{
    Table *table;
    Partition *partition = &(Partition){0};
    Context *context = call->context;
    if (!READING(context,
                 table_get(context, arguments->database, arguments->table, &table) &&
                     table_require_current(context, table) &&
                     partition_get(context, table, (PartitionRef){arguments->name, arguments->values}, &partition)))
        return false;
    partition->descriptor = partition_descriptor_for_hive(call->arena, table, partition->descriptor);
    return reply(call, &partition_shape, partition) &&
           (!wants_privileges(arguments, table) ||
            put_additions(call, arguments, table,
                          bytes_of(partition_name(call->arena, table->partition_keys, partition->values))));
}

static bool name_to_values(Call *call, Arguments *arguments)
{
    Strings values = partition_name_split(call->arena, arguments->name);
    return reply(call, &strings_shape, &values);
}

static bool name_to_spec(Call *call, Arguments *arguments)
{
    Parameters spec = partition_name_parse(call->arena, arguments->name);
    return reply(call, &parameters_shape, &spec);
}

/* Escaping makes every value fit into a name. */
static bool values_are_valid(Call *call, Arguments *arguments)
{
    (void)arguments;
    return reply(call, &bool_shape, &(bool){true});
}

#define META_FIRST .throws = {META, NO_SUCH_OBJECT}
#define META_SECOND .throws = {NO_SUCH_OBJECT, META}
#define REQUEST .flags = TAKES_REQUEST
#define REQUEST_RESPONSE .flags = (TAKES_REQUEST | GIVES_RESPONSE)
#define BY_EXPRESSION ARGS(NAMED, NEEDED(3, expression, &binary_shape), LIMIT16(5), ARG(6, catalog), ARG(7, order))
#define ON_BEHALF_OF(id) ARG(id, user), ARG((id) + 1, groups)
#define VALUES(id) NEEDED(id, values, &strings_shape)

const Operation partition_read_operations[] = {
    {"get_partition", get, ARGS(NAMED, ARG(3, values)), META_FIRST},
    {"get_partition_with_auth", get, ARGS(NAMED, ARG(3, values), ON_BEHALF_OF(4)), META_FIRST},
    {"get_partition_by_name", get, ARGS(NAMED, ARG(3, name)), META_FIRST},
    {"get_partition_req", get, ARGS(NAMED_IN_CATALOG, ARG(4, values)), META_FIRST, REQUEST_RESPONSE},

    {"get_partitions", list, ARGS(NAMED, LIMIT16(3)), META_SECOND},
    {"get_partitions_with_auth", list, ARGS(NAMED, LIMIT16(3), ON_BEHALF_OF(4)), META_SECOND},
    {"get_partitions_req", list, ARGS(NAMED_IN_CATALOG, LIMIT16(4)), META_SECOND, REQUEST_RESPONSE},
    {"get_partitions_ps", list, ARGS(NAMED, VALUES(3), LIMIT16(4)), META_FIRST},
    {"get_partitions_ps_with_auth", list, ARGS(NAMED, VALUES(3), LIMIT16(4), ON_BEHALF_OF(5)), META_SECOND},
    {"get_partitions_ps_with_auth_req", list,
     ARGS(NAMED_IN_CATALOG, ARG(4, values), LIMIT16(5), ON_BEHALF_OF(6), ARG(13, names)), META_FIRST, REQUEST_RESPONSE},
    {"get_partitions_by_names", list, ARGS(NAMED, NEEDED(3, names, &strings_shape)), META_FIRST},
    {"get_partitions_by_names_req", list,
     ARGS(NAMED, NEEDED(3, names, &strings_shape), ARG(4, wants_statistics), ARG(7, engine)), META_FIRST,
     REQUEST_RESPONSE},
    {"get_partitions_by_filter", list, ARGS(NAMED, ARG(3, filter), LIMIT16(4)), META_FIRST},
    {"get_partitions_by_filter_req", list, ARGS(NAMED_IN_CATALOG, ARG(4, filter), LIMIT16(5)), META_FIRST,
     .flags = TAKES_REQUEST | FILTERS_AS_HIVE_4},
    {"get_partitions_by_expr", list, BY_EXPRESSION, META_FIRST, REQUEST_RESPONSE},
    {"get_num_partitions_by_filter", count, ARGS(NAMED, ARG(3, filter)), META_FIRST},

    {"get_partitions_pspec", list_specs, ARGS(NAMED, LIMIT32(3)), META_SECOND},
    {"get_part_specs_by_filter", list_specs, ARGS(NAMED, ARG(3, filter), LIMIT32(4)), META_FIRST},
    {"get_partitions_spec_by_expr", list_specs, BY_EXPRESSION, META_FIRST, REQUEST_RESPONSE},
    {"get_partitions_with_specs", list_with_specs,
     ARGS(NAMED_IN_CATALOG, FIELD(Arguments, 8, object, &filter_spec_shape)), .throws = {META}, REQUEST_RESPONSE},

    /* Hive 2 reads id 1 as MetaException, and has no id 2. */
    {"get_partition_names", list_names, ARGS(NAMED, LIMIT16(3)), META_SECOND},
    {"fetch_partition_names_req", list_names, ARGS(NAMED_IN_CATALOG, LIMIT16(4)), META_SECOND, REQUEST},
    {"get_partition_names_ps", list_names, ARGS(NAMED, VALUES(3), LIMIT16(4)), META_FIRST},
    {"get_partition_names_ps_req", list_names, ARGS(NAMED_IN_CATALOG, ARG(4, values), LIMIT16(5)), META_FIRST,
     REQUEST_RESPONSE},
    {"get_partition_names_req", list_names, BY_EXPRESSION, META_FIRST, REQUEST},
    {"get_partition_values", list_values,
     ARGS(NAMED, ARG(3, columns), ARG(4, distinct), ARG(5, filter), ARG(7, ascending),
          FIELD(Arguments, 8, limit, &maybe_i64_shape), ARG(9, catalog)),
     META_FIRST, REQUEST_RESPONSE},

    {"partition_name_to_vals", name_to_values, ARGS(NEEDED(1, name, &string_shape)), .throws = {META}},
    {"partition_name_to_spec", name_to_spec, ARGS(NEEDED(1, name, &string_shape)), .throws = {META}},
    {"partition_name_has_valid_characters", values_are_valid, .throws = {META}},
    {0},
};
