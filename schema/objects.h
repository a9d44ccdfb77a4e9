/* Databases, tables and partitions, with the fields of Hive 2 to 4 and of Glue. Each `x_shape` describes the type X. */
#pragma once

#include "schema/shape.h"

#define CATALOG_NAME "hive"
#define DEFAULT_DATABASE "default"

#define MANAGED_TABLE "MANAGED_TABLE"
#define EXTERNAL_TABLE "EXTERNAL_TABLE"
#define VIRTUAL_VIEW "VIRTUAL_VIEW"

enum { PRINCIPAL_USER = 1, PRINCIPAL_ROLE, PRINCIPAL_GROUP };

typedef struct {
    const char *name, *type, *comment;
    Parameters parameters;
} Column;
typedef LIST(Column) Columns;

typedef struct {
    const char *name, *library;
    Parameters parameters;
    const char *description, *serializer, *deserializer;
    MaybeInt type;
} SerDe;

typedef struct {
    const char *column;
    int64_t order; /* 1 is ascending */
} SortColumn;

typedef struct {
    Strings values;
    const char *location;
} SkewedLocation;

typedef struct {
    Strings columns;
    LIST(Strings) values;
    LIST(SkewedLocation) locations;
} Skew;

/* Hive's StorageDescriptor: where the files are, and how to read them. */
typedef struct {
    Columns columns;
    const char *location, *input_format, *output_format;
    bool compressed;
    int64_t bucket_count;
    SerDe *serde;
    Strings bucket_columns;
    LIST(SortColumn) sort_columns;
    Parameters parameters;
    Skew *skew;
    bool stored_as_subdirectories;
    Strings additional_locations;
    const char *glue_extras; /* a JSON object of the members that only Glue has and skep only hands back */
} Descriptor;

typedef struct {
    const char *privilege;
    int64_t create_time;
    const char *grantor;
    MaybeInt grantor_type;
    bool grant_option;
} Grant;

typedef struct {
    const char *principal;
    LIST(Grant) grants;
} PrincipalGrants;
typedef LIST(PrincipalGrants) GrantsByPrincipal;

typedef struct {
    GrantsByPrincipal users, groups, roles;
} PrivilegeSet;

typedef struct {
    const char *name, *description, *location;
    Parameters parameters;
    PrivilegeSet *privileges;
    const char *owner;
    MaybeInt owner_type;
    const char *catalog;
    int64_t create_time;
    const char *managed_location;
    MaybeInt type;
    const char *connector, *remote_name;
    const char *glue_extras;
    bool managed;      /* set by the catalog: a drop may delete the folder */
    const char *place; /* set by the catalog: see storage/location.h */
} Database;
typedef LIST(Database) Databases;

typedef struct {
    const char *name, *database, *owner;
    int64_t create_time, access_time, retention;
    Descriptor *descriptor; /* may be NULL unless Hive's rules made the table */
    Columns partition_keys;
    Parameters parameters;
    const char *view_original_text, *view_expanded_text, *type;
    PrivilegeSet *privileges; /* on create only, where it becomes grants */
    MaybeBool temporary, rewrite_enabled;
    Bytes creation_metadata;
    const char *catalog;
    MaybeInt owner_type, write_id;
    Bytes column_statistics; /* an encoded ColumnStatistics, in replies that ask for it; never stored */
    MaybeInt access_type;
    Strings read_capabilities, write_capabilities;
    int64_t id; /* the catalog's; follows a rename, and is never used twice */
    const char *description;
    int64_t update_time, analyzed_time;
    const char *glue_extras;
    bool pinned; /* declared in a file, and only that file changes its columns */

    /* Set by the catalog. */
    bool managed; /* it owns the files, and so moves and deletes them */
    const char *place;
    int64_t version; /* Glue's VersionId: 0 when created, and one more after each alter */
    const char *author, *source;
    bool changes_schema; /* from the version kept before it */
    bool is_routine;     /* differs from the version kept before it in statistics and pointers only */
} Table;
typedef LIST(Table) Tables;

typedef struct {
    Strings values;
    const char *database, *table;
    int64_t create_time, access_time;
    Descriptor *descriptor;
    Parameters parameters;
    const char *catalog;
    MaybeInt write_id;
    Bytes column_statistics; /* as in Table */
    int64_t analyzed_time;
} Partition;
typedef LIST(Partition) Partitions;

/* The ids of the fields that are spliced into stored partitions. */
enum {
    PARTITION_DATABASE_ID = 2,
    PARTITION_TABLE_ID = 3,
    PARTITION_DESCRIPTOR_ID = 6,
    PARTITION_PRIVILEGES_ID = 8,
    PARTITION_CATALOG_ID = 9,
    PARTITION_STATISTICS_ID = 12,
    DESCRIPTOR_LOCATION_ID = 2,
};

extern const Shape principal_type_shape, columns_shape, skew_shape, descriptor_shape;
extern const Shape grant_shape, privilege_set_shape;
extern const Shape database_shape, databases_shape, table_shape, tables_shape, partition_shape, partitions_shape;

/* Its position, or -1. Case does not count. */
int columns_find(Columns columns, const char *name);
/* Whether names and types agree, in order. */
bool columns_match(Columns a, Columns b);

bool table_is_view(const Table *table);
bool table_is_iceberg(const Table *table);

/* For an external table in a format that Hive has no SerDe for, such as CSV or JSON, Spark registers a location that
 * never exists, and keeps the real one in the SerDe's `path`. */
bool descriptor_has_placeholder(const Descriptor *descriptor);
/* Where the files lie, which is `path` in that case. NULL if there is no descriptor or no location. */
const char *descriptor_location(const Descriptor *descriptor);

static inline const char *table_location(const Table *table)
{
    return descriptor_location(table->descriptor);
}

static inline Columns table_columns(const Table *table)
{
    return table->descriptor ? table->descriptor->columns : (Columns){0};
}

/* Whether columns and partition keys match. */
bool table_schemas_match(const Table *a, const Table *b);
