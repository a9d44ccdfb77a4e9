/* How Thrift calls are declared. Each is one row: its name, its handler, the ids of its arguments and the exceptions
 * that it declares. All arguments land in one struct, so the old, `_with_environment_context` and `_req` forms of a
 * call differ only in their rows, and share a handler.
 *
 * Each file of calls has one array of rows, which ends in {0} and is named in dispatch.c. */
#pragma once

#include "catalog/catalog.h"
#include "schema/constraint.h"
#include "schema/privilege.h"
#include "schema/wire.h"

typedef struct {
    /* The dispatcher has checked the catalog, and taken `@hive#` off the names of databases. */
    const char *catalog, *database, *table, *other_database, *other_table;
    const char *name, *value, *pattern, *filter, *order;
    Strings names, values, types;
    Parameters spec;
    Columns columns;
    Bytes expression;
    MaybeInt limit;
    bool cascade, delete_data, if_exists, if_not_exists, shares_columns;
    MaybeBool need_result, distinct, ascending, may_be_missing;
    Database *database_object;
    Table *table_object;
    Partition *partition;
    Partitions partitions;
    const char *engine, *user;
    Strings groups;
    bool wants_statistics, is_table_level, merge, succeeded;
    MaybeBool names_only;
    int64_t id, other_id, action;
    MaybeInt last_id;
    ConstraintSet constraints;
    Membership membership;
    struct Environment {
        Parameters properties;
    } * environment;
    /* A struct or a list that one file of calls defines for itself. */
    void *object;
    AnyList objects;
} Arguments;

extern const Shape environment_shape;

#define ARGS(...) STRUCT_OF(Arguments, __VA_ARGS__)
/* clang-format off */
#define ARG(id, member) FIELD(Arguments, id, member, _Generic(((Arguments *)0)->member, \
    const char *: &string_shape, Strings: &strings_shape, Parameters: &parameters_shape, Columns: &columns_shape, \
    Bytes: &binary_shape, bool: &bool_shape, MaybeBool: &maybe_bool_shape, Database *: &database_shape, \
    Table *: &table_shape, Partition *: &partition_shape, Partitions: &partitions_shape, \
    struct Environment *: &environment_shape))
/* clang-format on */
#define NEEDED(id, member, shape) FIELD(Arguments, id, member, shape, .flags = FIELD_REQUIRED)
#define NAMED ARG(1, database), ARG(2, table)
#define NAMED_IN_CATALOG ARG(1, catalog), ARG(2, database), ARG(3, table)
#define LIMIT16(id) FIELD(Arguments, id, limit, &maybe_i16_shape)
#define LIMIT32(id) FIELD(Arguments, id, limit, &maybe_i32_shape)

typedef enum {
    META = 1,
    NO_SUCH_OBJECT,
    ALREADY_EXISTS,
    INVALID_OBJECT,
    INVALID_OPERATION,
    INVALID_INPUT,
    UNKNOWN_TABLE,
    UNKNOWN_DB,
    CONFIG_VAL_SECURITY,
    NO_SUCH_LOCK,
    NEVER_RAISED, /* holds the place of one that skep has no use for */
} Exception;

typedef enum {
    TAKES_REQUEST = 1 << 0,  /* the arguments are the fields of one struct, which is argument 1 */
    GIVES_RESPONSE = 1 << 1, /* the result is field 1 of a struct */
    ONE_WAY = 1 << 2,
    FILTERS_AS_HIVE_4 = 1 << 3,
} OperationFlags;

/* What lasts from call to call on one connection. */
typedef struct {
    char *user;
    char **settings;       /* KEY=VALUE, as g_environ_getenv reads them */
    struct Guest *guest;   /* may be NULL */
    struct Outbox *outbox; /* NULL where the reply cannot be sent in pieces */
} Peer;

enum { REPLY_PIECE_BYTES = 128 << 10 };

typedef struct Operation Operation;

typedef struct {
    Context *context;
    Arena *arena;
    Error *error;
    Peer *peer;
    const Operation *operation;
    Buffer *out;
    int open_structs; /* of the result; the dispatcher ends them */
    bool has_sent;
} Call;

struct Operation {
    const char *name;
    bool (*run)(Call *call, Arguments *arguments);
    const Shape *arguments; /* NULL if none matters */
    Exception throws[6];    /* in the order of their ids */
    OperationFlags flags;
    Exception missing; /* for a missing object, where Hive does not raise the likeliest of `throws` */
};

/* Writes the result. A handler that writes none returns void. Always true, so that it can be chained. */
bool reply(Call *call, const Shape *shape, const void *value);
/* Writes a further field of a response. */
bool reply_field(Call *call, int id, const Shape *shape, const void *value);
/* Writes what comes before a list that the handler writes itself. More fields of a response may follow that. Returns
 * where its count goes in `out`, for wire_set_u32. */
size_t reply_begin_list(Call *call, WireType item_type);
/* For a long reply that is built whole: fails once it is past its limit, or the port has no room for it. */
MUST_CHECK bool reply_fits(Call *call);
/* Sends what has been written, if the peer can take it in pieces; if not, it is reply_fits. */
MUST_CHECK bool reply_flush(Call *call);

/* Refuses any catalog but Hive's default one, whether in `catalog` or in a `@catalog#` prefix, which it takes off. */
MUST_CHECK bool call_check_catalog(Call *call, const char *catalog, const char **database);

/* A property of the call's environment context, or NULL. */
const char *call_property(const Arguments *arguments, const char *key);

/* The value of a setting that setMetaConf can change. */
const char *peer_setting(const Peer *peer, const char *key);

/* The reply to a drop. The newest clients repeat it until they are told that it has finished; older ones skip this. */
bool reply_finished(Call *call);

static inline bool call_do_nothing(Call *call, Arguments *arguments)
{
    (void)call, (void)arguments;
    return true;
}
