/* Looks a call up, decodes its arguments, runs it, and turns its error into the exception that Hive would raise. */
#include "server/thrift/dispatch.h"

#include "base/log.h"
#include "catalog/totals/census.h"
#include "server/thrift/thrift.h"

#include <glib.h>

#define VERSION_1 0x80010000U

enum { MESSAGE_CALL = 1, MESSAGE_REPLY, MESSAGE_EXCEPTION, MESSAGE_ONE_WAY };
enum { UNKNOWN_METHOD = 1, INTERNAL_ERROR = 6, PROTOCOL_ERROR = 7 };
enum { LONGEST_METHOD_NAME = 256 };

extern const Operation service_operations[], database_operations[], table_operations[];
extern const Operation partition_read_operations[], partition_write_operations[];
extern const Operation function_operations[], statistics_operations[], constraint_operations[], privilege_operations[];
extern const Operation lock_operations[], event_operations[];

const Operation *const thrift_tables[] = {
    service_operations,         database_operations, table_operations,      partition_read_operations,
    partition_write_operations, function_operations, statistics_operations, constraint_operations,
    privilege_operations,       lock_operations,     event_operations,      NULL,
};

/* The first of these that the call declares is raised; failing that MetaException, and failing that an internal error.
 */
static const Exception candidates[ERROR_INTERNAL + 1][5] = {
    [ERROR_NO_DATABASE] = {NO_SUCH_OBJECT, UNKNOWN_DB, INVALID_OBJECT, INVALID_OPERATION},
    [ERROR_NO_TABLE] = {NO_SUCH_OBJECT, UNKNOWN_TABLE, INVALID_OBJECT, INVALID_OPERATION},
    [ERROR_NOT_FOUND] = {NO_SUCH_OBJECT, INVALID_OBJECT, INVALID_OPERATION},
    [ERROR_EXISTS] = {ALREADY_EXISTS, INVALID_OPERATION},
    [ERROR_INVALID_OBJECT] = {INVALID_OBJECT, INVALID_OPERATION},
    [ERROR_REFUSED] = {INVALID_OPERATION, CONFIG_VAL_SECURITY},
};

const Shape environment_shape =
    STRUCT_SHAPE(struct Environment,
    FIELD(struct Environment, 1, properties, &parameters_shape));

static const Operation *find_operation(const char *name)
{
    static GHashTable *by_name;
    if (g_once_init_enter(&by_name)) {
        GHashTable *table = g_hash_table_new(g_str_hash, g_str_equal);
        for (size_t i = 0; thrift_tables[i]; i++)
            for (const Operation *row = thrift_tables[i]; row->name; row++)
                g_hash_table_insert(table, (char *)row->name, (Operation *)row);
        g_once_init_leave(&by_name, table);
    }
    return g_hash_table_lookup(by_name, name);
}

ScanResult message_scan(Message *message, Bytes bytes, size_t limit)
{
    if (!message->has_header) {
        if (bytes.size < 8)
            return SCAN_NEEDS_MORE;
        uint32_t head = wire_get_u32(bytes.data), length = wire_get_u32(bytes.data + 4);
        if ((head != (VERSION_1 | MESSAGE_CALL) && head != (VERSION_1 | MESSAGE_ONE_WAY)) ||
            length > LONGEST_METHOD_NAME)
            return SCAN_MALFORMED;
        message->body = 12 + (size_t)length;
        if (bytes.size < message->body)
            return SCAN_NEEDS_MORE;
        message->name.size = length;
        message->sequence = wire_get_u32(bytes.data + 8 + length);
        message->has_header = true;
        wire_scan_start(&message->scan, WIRE_STRUCT, message->body, limit);
    }
    message->name.data = bytes.data + 8;
    return wire_scan(&message->scan, bytes);
}

static void put_header(Buffer *out, const Message *message, uint32_t type)
{
    wire_put_u32(out, VERSION_1 | type);
    wire_put_bytes(out, message->name);
    wire_put_u32(out, message->sequence);
}

static void put_application_exception(Buffer *out, const Message *message, size_t type, const char *text)
{
    put_header(out, message, MESSAGE_EXCEPTION);
    wire_put_text_field(out, 1, bytes_of(text));
    wire_put_field(out, WIRE_I32, 2);
    wire_put_u32(out, type);
    wire_put_byte(out, WIRE_STOP);
}

bool message_explain(ScanResult result, Error *error)
{
    if (result == SCAN_TOO_LARGE)
        return fail(error, ERROR_TOO_LARGE, "the message is longer than the limit of %d MB",
                    THRIFT_LARGEST_REQUEST >> 20);
    if (result == SCAN_TOO_DEEP)
        return fail(error, ERROR_INVALID_ARGUMENT, "the message is nested more than %d deep", WIRE_MAX_DEPTH);
    return fail(error, ERROR_INVALID_ARGUMENT, "the message %s", wire_scan_problem(result));
}

void message_refuse(const Message *message, const char *problem, Buffer *out)
{
    put_application_exception(out, message, PROTOCOL_ERROR, problem);
}

static int declared_id(const Operation *operation, Exception exception)
{
    for (size_t i = 0; exception && i < G_N_ELEMENTS(operation->throws); i++)
        if (operation->throws[i] == exception)
            return (int)i + 1;
    return 0;
}

static void put_error(Buffer *out, const Message *message, const Operation *operation, const Error *error)
{
    int id = error_is_missing(error) ? declared_id(operation, operation->missing) : 0;
    for (const Exception *candidate = candidates[error->code]; !id && *candidate; candidate++)
        id = declared_id(operation, *candidate);
    id = id ? id : declared_id(operation, META);
    if (!id) {
        put_application_exception(out, message, INTERNAL_ERROR, error->message);
        return;
    }
    put_header(out, message, MESSAGE_REPLY);
    wire_put_field(out, WIRE_STRUCT, id);
    wire_put_text_field(out, 1, bytes_of(error->message));
    buffer_append(out, (char[]){WIRE_STOP, WIRE_STOP}, 2);
}

bool call_check_catalog(Call *call, const char *catalog, const char **database)
{
    const char *mark = database && *database && **database == '@' ? strchr(*database, '#') : NULL;
    if (mark) {
        if (text_is_empty(catalog) || text_equal_nocase(catalog, CATALOG_NAME))
            catalog = arena_strndup(call->arena, *database + 1, (size_t)(mark - *database - 1));
        *database = !mark[1] ? NULL : text_equal(mark + 1, "!") ? "" : mark + 1;
    }
    return text_is_empty(catalog) || text_equal_nocase(catalog, CATALOG_NAME) ||
           fail(call->error, ERROR_UNSUPPORTED,
                "skep has only the catalog '" CATALOG_NAME "', and does not support '%s'", catalog);
}

static bool check_catalogs(Call *call, Arguments *arguments)
{
    Table *table = arguments->table_object;
    Partition *partition = arguments->partition;
    EACH (listed, arguments->partitions)
        if (!call_check_catalog(call, listed->catalog, &listed->database))
            return false;
    for (ConstraintKind kind = 0; kind < CONSTRAINT_KINDS; kind++)
        EACH (entry, arguments->constraints.of[kind])
            if (!call_check_catalog(call, entry->catalog, &entry->database))
                return false;
    return call_check_catalog(call, arguments->catalog, &arguments->database) &&
           call_check_catalog(call, NULL, &arguments->other_database) &&
           (!arguments->database_object || call_check_catalog(call, arguments->database_object->catalog, NULL)) &&
           (!table || call_check_catalog(call, table->catalog, &table->database)) &&
           (!partition || call_check_catalog(call, partition->catalog, &partition->database));
}

const char *call_property(const Arguments *arguments, const char *key)
{
    return arguments->environment ? parameters_get(arguments->environment->properties, key) : NULL;
}

static void log_slow(const MeteredCall *metered, const char *user, const Arguments *arguments)
{
    const Table *table = arguments->table_object;
    const Partition *partition = arguments->partitions.count ? arguments->partitions.items : arguments->partition;
    if (table)
        meters_log_slow(metered, user, table->database, table->name);
    else if (partition)
        meters_log_slow(metered, user, partition->database, partition->table);
    else
        meters_log_slow(metered, user, arguments->database, arguments->table);
}

static bool run(Call *call, Bytes body)
{
    const Operation *operation = call->operation;
    MeteredCall metered = {.protocol = "thrift", .operation = operation->name, .start = g_get_monotonic_time()};
    Arguments plain = {0}, *arguments = &plain;
    Field request = {.id = 1, .flags = FIELD_REQUIRED, .shape = operation->arguments, .member = "request"};
    Shape wrapper = {.kind = SHAPE_STRUCT, .name = operation->name, .fields = &request, .field_count = 1};
    bool ok = true;
    if (operation->flags & TAKES_REQUEST) {
        arguments = NULL;
        ok = wire_decode(call->arena, body, &wrapper, &arguments, WIRE_CLIENT, call->error);
    } else if (operation->arguments) {
        ok = wire_decode(call->arena, body, operation->arguments, arguments, WIRE_CLIENT, call->error);
    }
    ok = ok && arguments && check_catalogs(call, arguments) && operation->run(call, arguments);
    metered.outcome = ok ? ERROR_NONE : call->error->code;
    if (meters_count(catalog_meters(call->context->catalog), &metered))
        log_slow(&metered, call->context->author, arguments ? arguments : &plain);
    return ok;
}

bool message_answer(Catalog *catalog, Peer *peer, Arena *arena, const Message *message, Bytes bytes, Buffer *out)
{
    const char *name = arena_strndup(arena, message->name.data, message->name.size);
    const Operation *operation = find_operation(name);
    bool wants_reply = bytes.data[3] == MESSAGE_CALL && !(operation && (operation->flags & ONE_WAY));
    size_t start = out->size;
    Error error;
    error_clear(&error);
    Context context = {catalog,           arena, &error, RULES_HIVE, .author = arena_strdup(arena, peer->user),
                       .source = "thrift"};
    Call call = {&context, arena, &error, peer, operation, .out = out};
    put_header(out, message, MESSAGE_REPLY);
    if (!operation) {
        out->size = start;
        error_set(&error, ERROR_UNSUPPORTED, "Invalid method name: '%s'", name);
        put_application_exception(out, message, UNKNOWN_METHOD, error.message);
        meters_count(catalog_meters(catalog), &(MeteredCall){"thrift", "unknown", .outcome = error.code});
    } else if (run(&call, (Bytes){bytes.data + message->body, message->scan.at - message->body})) {
        if ((operation->flags & GIVES_RESPONSE) && call.open_structs == 0) {
            wire_put_field(out, WIRE_STRUCT, 0);
            call.open_structs++;
        }
        for (int i = 0; i <= call.open_structs; i++)
            wire_put_byte(out, WIRE_STOP);
    } else {
        if (error.code >= ERROR_IO)
            log_fields("error", "call failed", "protocol", "thrift", "operation", name, "error", error.message);
        if (call.has_sent)
            return false;
        out->size = start;
        put_error(out, message, operation, &error);
    }
    if (!wants_reply)
        out->size = start;
    return true;
}

void peer_release(Peer *peer)
{
    g_free(peer->user);
    g_strfreev(peer->settings);
}

bool thrift_answer(Catalog *catalog, Guest *guest, const char *user, Bytes request, Buffer *reply, Error *error)
{
    Message message = {0};
    ScanResult result = message_scan(&message, request, THRIFT_LARGEST_REQUEST);
    if (result != SCAN_COMPLETE)
        return message_explain(result, error);
    Arena arena = {0};
    Peer peer = {.user = g_strdup(user), .guest = guest};
    bool ok = message_answer(catalog, &peer, &arena, &message, request, reply);
    peer_release(&peer);
    arena_release(&arena);
    return ok;
}
