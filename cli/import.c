/* `skep import`: reads a Hive metastore, and sends its objects to the server in batches. The server compares and stores
 * them, so this keeps no state between runs. Only calls that Hive 2.3, 3 and 4 all have are needed. */
#include "schema/import.h"
#include "cli/client.h"
#include "cli/commands.h"
#include "cli/hive_client.h"
#include "cli/output.h"
#include "schema/constraint.h"
#include "schema/function.h"
#include "schema/json.h"
#include "schema/partition_name.h"
#include "schema/privilege.h"
#include "schema/statistics.h"
#include "schema/wire.h"

#include <glib.h>
#include <inttypes.h>

enum {
    BATCH_OBJECTS = 300,   /* as in Hive's own client */
    BATCH_BYTES = 8 << 20, /* what the server takes in one request, once it is base64 */
    PROGRESS_SECONDS = 2,
};

typedef struct {
    LIST(int64_t) values;
} Capabilities;

/* The arguments of every call that is made. */
typedef struct {
    const char *catalog, *database, *table, *engine;
    Strings partitions, columns;
    int64_t limit;
    Principal principal;
    Capabilities *capabilities;
    Securable *object;
} Question;

#define ASKS(...) STRUCT_OF(Question, __VA_ARGS__)
#define TEXT(id, member) FIELD(Question, id, member, &string_shape)
#define TEXTS(id, member) FIELD(Question, id, member, &strings_shape)
#define TABLE_AT(id) TEXT(id, database), TEXT((id) + 1, table)
#define WRAPPED (HIVE_TAKES_REQUEST | HIVE_GIVES_RESPONSE)

static const Shape capabilities_shape = STRUCT_SHAPE(Capabilities, FIELD(Capabilities, 1, values, LIST_OF(&i32_shape)));

static const HiveMethod get_catalogs = {"get_catalogs", NULL, &strings_shape, HIVE_GIVES_RESPONSE};
static const HiveMethod get_databases = {"get_all_databases", NULL, &strings_shape, 0};
static const HiveMethod get_database = {"get_database", ASKS(TEXT(1, database)), &database_shape, 0};
static const HiveMethod get_tables = {"get_all_tables", ASKS(TEXT(1, database)), &strings_shape, 0};
static const HiveMethod get_table = {
    "get_table_req", ASKS(TABLE_AT(1), FIELD(Question, 3, capabilities, &capabilities_shape)), &table_shape, WRAPPED};
static const HiveMethod get_partition_names = {
    "get_partition_names", ASKS(TABLE_AT(1), FIELD(Question, 3, limit, &i16_shape)), &strings_shape, 0};
static const HiveMethod get_partitions = {"get_partitions_by_names", ASKS(TABLE_AT(1), TEXTS(3, partitions)),
                                          &partitions_shape, 0};
static const HiveMethod get_table_statistics = {"get_table_statistics_req",
                                                ASKS(TABLE_AT(1), TEXTS(3, columns), TEXT(6, engine)),
                                                &column_statistics_shape, WRAPPED};
static const HiveMethod get_partition_statistics = {
    "get_partitions_statistics_req", ASKS(TABLE_AT(1), TEXTS(3, columns), TEXTS(4, partitions), TEXT(7, engine)),
    &statistics_sets_shape, WRAPPED};
static const HiveMethod get_functions = {"get_all_functions", NULL, &functions_shape, HIVE_GIVES_RESPONSE};
static const HiveMethod get_role_names = {"get_role_names", NULL, &strings_shape, 0};
static const HiveMethod get_members = {"get_principals_in_role", ASKS(TEXT(1, principal.name)), &memberships_shape,
                                       WRAPPED};
static const HiveMethod get_roles_of = {
    "list_roles", ASKS(TEXT(1, principal.name), FIELD(Question, 2, principal.type, &i32_shape)), &roles_shape, 0};
static const HiveMethod get_privileges = {"list_privileges", ASKS(FIELD(Question, 3, object, &securable_shape)),
                                          &privileges_shape, 0};

#define IN_CATALOG ASKS(TEXT(1, catalog), TABLE_AT(2))

static const HiveMethod get_constraints[CONSTRAINT_KINDS] = {
    {"get_primary_keys", ASKS(TABLE_AT(1)), &primary_keys_shape, WRAPPED},
    {"get_foreign_keys", ASKS(TABLE_AT(3)), &foreign_keys_shape, WRAPPED},
    {"get_unique_constraints", IN_CATALOG, &unique_constraints_shape, WRAPPED},
    {"get_not_null_constraints", IN_CATALOG, &not_null_constraints_shape, WRAPPED},
    {"get_default_constraints", IN_CATALOG, &default_constraints_shape, WRAPPED},
    {"get_check_constraints", IN_CATALOG, &check_constraints_shape, WRAPPED},
};

typedef struct {
    Invocation *invocation;
    Error *error;
    HiveClient hive;
    ImportReport total;
    Strings skipped;                  /* what skep does not support, which is no failure */
    GHashTable *absent_tables;        /* DB.TABLE of those skipped or left out, whose grants must not land on another */
    LIST(ConstraintSet) foreign_keys; /* they wait until every table is there */
    bool lacks_constraints[CONSTRAINT_KINDS];
    int64_t next_progress;
} Import;

static int64_t handled(const Import *import, ImportKind kind)
{
    const ImportTally *tally = &import->total.tallies.items[kind];
    return tally->copied + tally->unchanged + tally->replaced + tally->left_out;
}

static void show_progress(Import *import, const Table *table)
{
    if (g_get_monotonic_time() < import->next_progress)
        return;
    import->next_progress = g_get_monotonic_time() + PROGRESS_SECONDS * G_TIME_SPAN_SECOND;
    print_note("%" PRId64 " tables and %" PRId64 " partitions so far; at %s.%s", handled(import, IMPORT_TABLES),
               handled(import, IMPORT_PARTITIONS), table->database, table->name);
}

static void note_problem(Import *import, const char *problem)
{
    Arena *arena = import->invocation->arena;
    *list_add(arena, &import->total.problems) = arena_strdup(arena, problem);
    print_note("left out %s", problem);
}

static void note_skipped(Import *import, const char *kind, const char *name, const char *reason)
{
    Arena *arena = import->invocation->arena;
    const char *note = *list_add(arena, &import->skipped) = text_concat(arena, kind, " ", name, ": ", reason);
    print_note("skipped %s", note);
}

/* After a failure. Unless a connection is at fault, notes what is left out because of it, and lets the import go on. */
static bool leave_out(Import *import, ImportKind kind, size_t count, const char *what, const char *name)
{
    if (import->error->code >= ERROR_IO)
        return false;
    g_autofree char *problem = g_strconcat(what, " ", name, ": ", import->error->message, NULL);
    note_problem(import, problem);
    import->total.tallies.items[kind].left_out += (int64_t)count;
    error_clear(import->error);
    return true;
}

static bool ask(Import *import, Arena *arena, const HiveMethod *method, Question question, void *answer)
{
    question.catalog = CATALOG_NAME;
    question.engine = "hive";
    question.limit = -1;
    return hive_send(&import->hive, method, &question, import->error) &&
           hive_receive(&import->hive, arena, method, answer, import->error);
}

/* For a call that older versions lack. */
static bool ask_if_known(Import *import, Arena *arena, const HiveMethod *method, Question question, void *answer,
                         bool *is_unknown)
{
    if (*is_unknown || ask(import, arena, method, question, answer))
        return true;
    *is_unknown = import->error->code == ERROR_UNSUPPORTED;
    if (*is_unknown)
        error_clear(import->error);
    return *is_unknown;
}

static bool post(Import *import, ImportKind kind, Bytes objects, bool shares_columns)
{
    Invocation *invocation = import->invocation;
    g_autofree char *encoded = g_base64_encode((const guchar *)objects.data, objects.size);
    json_t *reply, *item;
    size_t i;
    /* None of it needs escaping, which Jansson would spend a quarter of the import's time on. */
    g_autofree char *body =
        g_strconcat("{\"Kind\":\"", import_kinds[kind].name,
                    "\",\"Replace\":", option_is_set(invocation, "replace") ? "true" : "false",
                    shares_columns ? ",\"SharesColumns\":true" : "", ",\"Objects\":\"", encoded, "\"}", NULL);
    if (!client_send(invocation, "POST", "/v1/import", "application/json", body, &reply))
        return false;
    for (ImportKind counted = 0; counted < IMPORT_KINDS; counted++) {
        ImportTally *tally = &import->total.tallies.items[counted];
        item = json_array_get(json_object_get(reply, "Counts"), counted);
        tally->copied += member_number(item, "Copied");
        tally->unchanged += member_number(item, "Unchanged");
        tally->replaced += member_number(item, "Replaced");
        tally->left_out += member_number(item, "LeftOut");
    }
    json_array_foreach (json_object_get(reply, "Problems"), i, item)
        if (json_is_string(item))
            note_problem(import, json_string_value(item));
    client_forget(invocation);
    return true;
}

/* Columns are most of a partition's bytes. If all have the first one's, encodes them in that one alone. */
static bool encode_sharing_columns(Buffer *out, Partitions partitions)
{
    EACH (partition, partitions)
        if (!partition->descriptor ||
            !shape_equal(&columns_shape, &partition->descriptor->columns, &partitions.items->descriptor->columns))
            return false;
    wire_put_byte(out, WIRE_STRUCT);
    wire_put_u32(out, partitions.count);
    EACH (partition, partitions) {
        Partition bare = *partition;
        Descriptor descriptor = *partition->descriptor;
        if (partition > partitions.items)
            descriptor.columns = (Columns){0};
        bare.descriptor = &descriptor;
        wire_encode(out, &partition_shape, &bare, WIRE_CLIENT);
    }
    return true;
}

/* Halves the list until each part fits into a request. */
static bool send_objects(Import *import, ImportKind kind, void *items, size_t count)
{
    const Shape *shape = import_kinds[kind].list;
    Buffer encoded = {0};
    bool shares_columns = kind == IMPORT_PARTITIONS && count <= BATCH_OBJECTS &&
                          encode_sharing_columns(&encoded, (Partitions){.items = items, .count = count});
    if (count <= BATCH_OBJECTS && !shares_columns)
        wire_encode(&encoded, shape, &(AnyList){.items = items, .count = count}, WIRE_CLIENT);
    bool fits = count <= 1 || (count <= BATCH_OBJECTS && encoded.size <= BATCH_BYTES);
    bool ok = !fits || count == 0 || post(import, kind, buffer_bytes(&encoded), shares_columns);
    buffer_release(&encoded);
    return fits ? ok
                : send_objects(import, kind, items, count / 2) &&
                      send_objects(import, kind, (char *)items + count / 2 * shape->element->size, count - count / 2);
}

static Question about(Arena *arena, const Table *table)
{
    Question question = {.database = table->database, .table = table->name};
    Columns columns = table_is_view(table) ? (Columns){0} : table_columns(table);
    EACH (column, columns)
        *list_add(arena, &question.columns) = column->name;
    return question;
}

static Bytes encode_statistics(Arena *arena, const Table *table, ColumnStatistics columns)
{
    StatisticsReport report = {&(StatisticsOwner){.database = table->database, .table = table->name},
                               .columns = columns};
    return columns.count ? wire_encode_to_arena(arena, &statistics_report_shape, &report, WIRE_CLIENT) : (Bytes){0};
}

static bool attach_partition_statistics(Import *import, Arena *arena, const Table *table, Question question,
                                        Partitions partitions)
{
    StatisticsSets sets = {0};
    if (question.columns.count > 0 && !ask(import, arena, &get_partition_statistics, question, &sets))
        return false;
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (set, sets)
        g_hash_table_insert(by_name, (char *)set->partition, set);
    EACH (partition, partitions) {
        const StatisticsSet *set =
            partition->values.count == table->partition_keys.count
                ? g_hash_table_lookup(by_name, partition_name(arena, table->partition_keys, partition->values))
                : NULL;
        partition->column_statistics = encode_statistics(arena, table, set ? set->columns : (ColumnStatistics){0});
    }
    return true;
}

static Strings batch_at(Strings names, size_t at)
{
    return at < names.count ? (Strings){.items = names.items + at, .count = MIN(BATCH_OBJECTS, names.count - at)}
                            : (Strings){0};
}

static bool order_partitions(Import *import, const Table *table, Strings names)
{
    Question question = {.database = table->database, .table = table->name, .partitions = names};
    return names.count == 0 || hive_send(&import->hive, &get_partitions, &question, import->error);
}

static bool receive_partitions(Import *import, Arena *arena, const Table *table, const char *span, Strings names,
                               Partitions *partitions)
{
    Question question = about(arena, table);
    question.partitions = names;
    if (!hive_receive(&import->hive, arena, &get_partitions, partitions, import->error)) {
        *partitions = (Partitions){0};
        return leave_out(import, IMPORT_PARTITIONS, names.count, "partitions", span);
    }
    if (partitions->count < names.count) {
        error_set(import->error, ERROR_NOT_FOUND,
                  "the source listed %zu, but gave only %zu; were they dropped meanwhile?", names.count,
                  partitions->count);
        leave_out(import, IMPORT_PARTITIONS, names.count - partitions->count, "some of the partitions", span);
    }
    return attach_partition_statistics(import, arena, table, question, *partitions) ||
           leave_out(import, IMPORT_STATISTICS, 1, "statistics of partitions", span);
}

/* The source gathers each batch while skep stores the one before. */
static bool copy_partitions(Import *import, Arena *arena, const Table *table, const char *name)
{
    Strings all = {0};
    if (table->partition_keys.count > 0 && !ask(import, arena, &get_partition_names, about(arena, table), &all))
        return leave_out(import, IMPORT_PARTITIONS, 1, "the partitions of", name);
    Arena batch = {0};
    bool ok = order_partitions(import, table, batch_at(all, 0));
    for (size_t at = 0; ok && at < all.count; at += BATCH_OBJECTS) {
        arena_reset(&batch);
        Strings names = batch_at(all, at);
        const char *span = arena_printf(&batch, "%s to %s of %s", names.items[0], names.items[names.count - 1], name);
        Partitions partitions = {0};
        ok = receive_partitions(import, &batch, table, span, names, &partitions) &&
             order_partitions(import, table, batch_at(all, at + BATCH_OBJECTS)) &&
             (send_objects(import, IMPORT_PARTITIONS, partitions.items, partitions.count) ||
              leave_out(import, IMPORT_PARTITIONS, partitions.count, "partitions", span));
        show_progress(import, table);
    }
    arena_release(&batch);
    return ok;
}

static bool copy_constraints(Import *import, Arena *arena, const Table *table)
{
    Arena *lasting = import->invocation->arena;
    ConstraintSet set = {0};
    size_t count = 0;
    for (ConstraintKind kind = 0; kind < CONSTRAINT_KINDS; kind++) {
        if (!ask_if_known(import, arena, &get_constraints[kind],
                          (Question){.database = table->database, .table = table->name}, &set.of[kind],
                          &import->lacks_constraints[kind]))
            return false;
        if (kind == CONSTRAINT_FOREIGN_KEY && set.of[kind].count > 0) {
            list_add(lasting, &import->foreign_keys)->of[kind] =
                *(Constraints *)shape_copy(lasting, &foreign_keys_shape, &set.of[kind]);
            set.of[kind] = (Constraints){0};
        }
        count += set.of[kind].count;
    }
    return count == 0 || send_objects(import, IMPORT_CONSTRAINTS, &set, 1);
}

static bool attach_table_statistics(Import *import, Arena *arena, Table *table)
{
    Question question = about(arena, table);
    ColumnStatistics columns = {0};
    bool ok = question.columns.count == 0 || ask(import, arena, &get_table_statistics, question, &columns);
    table->column_statistics = encode_statistics(arena, table, columns);
    return ok;
}

static bool copy_table(Import *import, Arena *arena, const char *database, const char *table_name)
{
    /* Unless a client claims to know insert-only tables, Hive refuses even to describe one. */
    enum { INSERT_ONLY_TABLES = 2 };
    Capabilities capabilities = {{.items = &(int64_t){INSERT_ONLY_TABLES}, .count = 1}};
    const char *name = text_concat(arena, database, ".", table_name);
    const ImportTally *tally = &import->total.tallies.items[IMPORT_TABLES];
    int64_t left_out = tally->left_out;
    Table *table = NULL;
    g_hash_table_add(import->absent_tables, g_strdup(name));
    if (!ask(import, arena, &get_table,
             (Question){.database = database, .table = table_name, .capabilities = &capabilities}, &table))
        return leave_out(import, IMPORT_TABLES, 1, "table", name);
    if (parameters_is_true(table->parameters, "transactional")) {
        note_skipped(import, "table", name, "skep does not support Hive's ACID tables");
        return true;
    }
    table->database = database;
    table->name = table_name;
    if ((!attach_table_statistics(import, arena, table) &&
         !leave_out(import, IMPORT_STATISTICS, 1, "statistics of", name)) ||
        (!send_objects(import, IMPORT_TABLES, table, 1) && !leave_out(import, IMPORT_TABLES, 1, "table", name)))
        return false;
    /* The table of that name in skep may be another one altogether, so nothing is added to it. */
    if (tally->left_out > left_out)
        return true;
    g_hash_table_remove(import->absent_tables, name);
    show_progress(import, table);
    return copy_partitions(import, arena, table, name) &&
           (table_is_view(table) || copy_constraints(import, arena, table) ||
            leave_out(import, IMPORT_CONSTRAINTS, 1, "constraints of", name));
}

static bool copy_database(Import *import, Arena *arena, const char *name)
{
    Database *database = NULL;
    Strings tables = {0};
    if (!ask(import, arena, &get_database, (Question){.database = name}, &database))
        return leave_out(import, IMPORT_DATABASES, 1, "database", name);
    if (!text_is_empty(database->connector)) {
        note_skipped(import, "database", name, "skep does not support remote databases");
        return true;
    }
    if (!send_objects(import, IMPORT_DATABASES, database, 1))
        return false;
    if (!ask(import, arena, &get_tables, (Question){.database = name}, &tables))
        return leave_out(import, IMPORT_TABLES, 1, "the tables of", name);
    print_note("database %s: %s", name, count_text(arena, tables.count, "table"));
    Arena scratch = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < tables.count; i++) {
        arena_reset(&scratch);
        ok = copy_table(import, &scratch, name, tables.items[i]);
    }
    arena_release(&scratch);
    return ok;
}

static bool copy_databases(Import *import, Arena *arena)
{
    Strings names = {0}, catalogs = {0};
    if (!ask(import, arena, &get_databases, (Question){0}, &names) ||
        !ask_if_known(import, arena, &get_catalogs, (Question){0}, &catalogs, &(bool){false}))
        return false;
    EACH (catalog, catalogs)
        if (!text_equal(*catalog, CATALOG_NAME))
            note_skipped(import, "catalog", *catalog, "skep has only the catalog '" CATALOG_NAME "'");
    EACH (name, names)
        if (!copy_database(import, arena, *name))
            return false;
    return true;
}

static bool is_absent(const Import *import, const char *database, const char *table)
{
    g_autofree char *name = database && table ? g_strconcat(database, ".", table, NULL) : NULL;
    return name && g_hash_table_contains(import->absent_tables, name);
}

static bool copy_foreign_keys(Import *import, Arena *arena)
{
    EACH (set, import->foreign_keys) {
        Constraints *keys = &set->of[CONSTRAINT_FOREIGN_KEY], kept = {0};
        EACH (key, *keys)
            if (!is_absent(import, key->parent_database, key->parent_table))
                *list_add(arena, &kept) = *key;
            else if (key->position <= 1)
                note_skipped(import, "foreign key", key->name ? key->name : "",
                             "the table that it refers to was not copied");
        *keys = kept;
    }
    return send_objects(import, IMPORT_CONSTRAINTS, import->foreign_keys.items, import->foreign_keys.count);
}

static bool copy_functions(Import *import, Arena *arena)
{
    Functions functions = {0};
    return (ask(import, arena, &get_functions, (Question){0}, &functions) &&
            send_objects(import, IMPORT_FUNCTIONS, functions.items, functions.count)) ||
           leave_out(import, IMPORT_FUNCTIONS, 1, "all", "functions");
}

/* Hive describes a role only in the list of one of its members. */
static bool read_role(Import *import, Arena *arena, Role *role, Memberships *memberships)
{
    Memberships members = {0};
    Roles roles = {0};
    if (!ask(import, arena, &get_members, (Question){.principal.name = role->name}, &members) ||
        (members.count > 0 &&
         !ask(import, arena, &get_roles_of, (Question){.principal = members.items[0].member}, &roles)))
        return false;
    EACH (described, roles)
        if (text_equal(described->name, role->name))
            *role = *described;
    EACH (member, members)
        *list_add(arena, memberships) = *member;
    return true;
}

static bool copy_roles(Import *import, Arena *arena)
{
    Strings names = {0};
    Roles roles = {0};
    Memberships memberships = {0};
    if (!ask(import, arena, &get_role_names, (Question){0}, &names))
        return leave_out(import, IMPORT_ROLES, 1, "all", "roles");
    EACH (name, names) {
        Role *role = list_add(arena, &roles);
        role->name = *name;
        if (!read_role(import, arena, role, &memberships) &&
            !leave_out(import, IMPORT_MEMBERSHIPS, 1, "the members of role", *name))
            return false;
    }
    return send_objects(import, IMPORT_ROLES, roles.items, roles.count) &&
           send_objects(import, IMPORT_MEMBERSHIPS, memberships.items, memberships.count);
}

static bool copy_privileges(Import *import, Arena *arena)
{
    Privileges all = {0}, wanted = {0};
    if (!ask(import, arena, &get_privileges, (Question){.object = arena_new(arena, Securable)}, &all))
        return leave_out(import, IMPORT_PRIVILEGES, 1, "all", "privileges");
    EACH (privilege, all) {
        const Securable *object = privilege->object;
        if ((!object->catalog || text_equal(object->catalog, CATALOG_NAME)) &&
            !is_absent(import, object->database, object->table))
            *list_add(arena, &wanted) = *privilege;
    }
    return send_objects(import, IMPORT_PRIVILEGES, wanted.items, wanted.count);
}

static void print_counts(const Import *import)
{
    Arena *arena = import->invocation->arena;
    if (import->invocation->json) {
        json_t *report =
            json_loads(json_encode_to_arena(arena, &import_report_shape, &import->total, JSON_REST), 0, NULL);
        json_object_set_new(
            report, "Skipped",
            json_loads(json_encode_to_arena(arena, &strings_shape, &import->skipped, JSON_REST), 0, NULL));
        print_json(report);
        json_decref(report);
        return;
    }
    Grid grid = {.arena = arena};
    grid_row(&grid, "KIND", "COPIED", "UNCHANGED", "REPLACED", "LEFT OUT");
    EACH (tally, import->total.tallies)
        grid_row(&grid, tally->kind, text_of_number(arena, tally->copied), text_of_number(arena, tally->unchanged),
                 text_of_number(arena, tally->replaced), text_of_number(arena, tally->left_out));
    grid_print(&grid);
    EACH (note, import->skipped)
        print_line("Skipped %s", *note);
}

static bool copy_all(Import *import, Arena *arena)
{
    if (!copy_databases(import, arena) || !copy_foreign_keys(import, arena) || !copy_functions(import, arena) ||
        !copy_roles(import, arena) || !copy_privileges(import, arena))
        return false;
    print_counts(import);
    return import->total.problems.count == 0 ||
           fail(import->error, ERROR_REFUSED, "%s named above; everything else is copied.%s",
                count_text(arena, import->total.problems.count, "problem"),
                option_is_set(import->invocation, "replace") ? ""
                                                             : " Where skep's copy differs, --replace overwrites it.");
}

static bool run(Invocation *invocation)
{
    Arena *arena = invocation->arena;
    g_autoptr(GHashTable) absent_tables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Import import = {invocation, invocation->error, .total = import_report_new(arena), .absent_tables = absent_tables,
                     .next_progress = g_get_monotonic_time() + PROGRESS_SECONDS * G_TIME_SPAN_SECOND};
    bool ok = hive_connect(&import.hive, arena, argument_at(invocation, 0), import.error);
    if (!ok && import.error->code == ERROR_IO)
        invocation->exit_code = EXIT_UNREACHABLE;
    ok = ok && copy_all(&import, arena);
    hive_close(&import.hive);
    return ok;
}

static const Option options[] = {
    {"replace", NULL, "Overwrite objects that skep has already and that differ", NULL},
    {0},
};

const Command import_command = {
    .name = "import",
    .arguments = "thrift://HOST:PORT",
    .summary = "Copy a Hive metastore into skep, touching no data",
    .example = "skep import thrift://hive.example.com:9083",
    .options = options,
    .run = run,
};
