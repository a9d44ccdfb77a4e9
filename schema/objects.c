/* The fields of databases, tables and partitions: Thrift id, C member, shape and Glue name. */
#include "schema/objects.h"

#include "schema/glue_extras.h"

#include <glib.h>

const Shape principal_type_shape = ENUM_SHAPE("USER", "ROLE", "GROUP");

static const Shape column_shape =
    STRUCT_SHAPE(Column,
    FIELD(Column, 1, name, &string_shape, .json = "Name"),
    FIELD(Column, 2, type, &string_shape, .json = "Type"),
    FIELD(Column, 3, comment, &string_shape, .json = "Comment"),
    FIELD(Column, 1000, parameters, &parameters_shape, .json = "Parameters", .flags = FIELD_PRIVATE));
const Shape columns_shape = LIST_SHAPE(&column_shape);

static const Shape serde_shape = STRUCT_SHAPE(SerDe,
    FIELD(SerDe, 1, name, &string_shape, .json = "Name", .flags = FIELD_NONEMPTY),
    FIELD(SerDe, 2, library, &string_shape, .json = "SerializationLibrary", .flags = FIELD_NONEMPTY),
    FIELD(SerDe, 3, parameters, &parameters_shape, .json = "Parameters", .flags = FIELD_FILLED),
    FIELD(SerDe, 4, description, &string_shape),
    FIELD(SerDe, 5, serializer, &string_shape),
    FIELD(SerDe, 6, deserializer, &string_shape),
    FIELD(SerDe, 7, type, &maybe_i32_shape));

static const Shape sort_column_shape =
    STRUCT_SHAPE(SortColumn,
    FIELD(SortColumn, 1, column, &string_shape, .json = "Column"),
    FIELD(SortColumn, 2, order, &i32_shape, .json = "SortOrder"));

static const Shape skewed_locations_shape =
    MAP_SHAPE(SkewedLocation, values, &joined_strings_shape, location, &string_shape);

const Shape skew_shape =
    STRUCT_SHAPE(Skew,
    FIELD(Skew, 1, columns, &strings_shape, .json = "SkewedColumnNames", .flags = FIELD_FILLED),
    FIELD(Skew, 2, values, LIST_OF(&joined_strings_shape), .json = "SkewedColumnValues", .flags = FIELD_FILLED),
    FIELD(Skew, 3, locations, &skewed_locations_shape, .json = "SkewedColumnValueLocationMaps", .flags = FIELD_FILLED));

const Shape descriptor_shape =
    STRUCT_SHAPE(Descriptor,
    FIELD(Descriptor, 1, columns, &columns_shape, .json = "Columns", .flags = FIELD_FILLED | FIELD_SHARED),
    FIELD(Descriptor, DESCRIPTOR_LOCATION_ID, location, &string_shape, .json = "Location"),
    FIELD(Descriptor, 3, input_format, &string_shape, .json = "InputFormat"),
    FIELD(Descriptor, 4, output_format, &string_shape, .json = "OutputFormat"),
    FIELD(Descriptor, 5, compressed, &bool_shape, .json = "Compressed"),
    FIELD(Descriptor, 6, bucket_count, &i32_shape, .json = "NumberOfBuckets"),
    FIELD(Descriptor, 7, serde, &serde_shape, .json = "SerdeInfo"),
    FIELD(Descriptor, 8, bucket_columns, &strings_shape, .json = "BucketColumns", .flags = FIELD_FILLED),
    FIELD(Descriptor, 9, sort_columns, LIST_OF(&sort_column_shape), .json = "SortColumns", .flags = FIELD_FILLED),
    FIELD(Descriptor, 10, parameters, &parameters_shape, .json = "Parameters", .flags = FIELD_FILLED),
    FIELD(Descriptor, 11, skew, &skew_shape, .json = "SkewedInfo"),
    FIELD(Descriptor, 12, stored_as_subdirectories, &bool_shape, .json = "StoredAsSubDirectories"),
    FIELD(Descriptor, 1000, additional_locations, &strings_shape, .json = "AdditionalLocations", .flags = FIELD_PRIVATE),
    FIELD(Descriptor, 1001, glue_extras, &string_shape, .extras = &descriptor_extras_shape, .flags = FIELD_PRIVATE));

const Shape grant_shape = STRUCT_SHAPE(Grant,
    FIELD(Grant, 1, privilege, &string_shape),
    FIELD(Grant, 2, create_time, &i32_shape),
    FIELD(Grant, 3, grantor, &string_shape),
    FIELD(Grant, 4, grantor_type, &principal_type_shape),
    FIELD(Grant, 5, grant_option, &bool_shape));

static const Shape grants_shape = LIST_SHAPE(&grant_shape);
static const Shape by_principal_shape = MAP_SHAPE(PrincipalGrants, principal, &string_shape, grants, &grants_shape);

const Shape privilege_set_shape =
    STRUCT_SHAPE(PrivilegeSet,
    FIELD(PrivilegeSet, 1, users, &by_principal_shape),
    FIELD(PrivilegeSet, 2, groups, &by_principal_shape),
    FIELD(PrivilegeSet, 3, roles, &by_principal_shape));

const Shape database_shape = STRUCT_SHAPE(Database,
    FIELD(Database, 1, name, &string_shape, .json = "Name"),
    FIELD(Database, 2, description, &string_shape, .json = "Description"),
    FIELD(Database, 3, location, &string_shape, .json = "LocationUri", .flags = FIELD_NONEMPTY),
    FIELD(Database, 4, parameters, &parameters_shape, .json = "Parameters", .flags = FIELD_FILLED),
    FIELD(Database, 5, privileges, &privilege_set_shape),
    FIELD(Database, 6, owner, &string_shape),
    FIELD(Database, 7, owner_type, &principal_type_shape),
    FIELD(Database, 8, catalog, &string_shape, .json = "CatalogId"),
    FIELD(Database, 9, create_time, &i32_shape, .json = "CreateTime", .flags = FIELD_TIME),
    FIELD(Database, 10, managed_location, &string_shape),
    FIELD(Database, 11, type, &maybe_i32_shape),
    FIELD(Database, 12, connector, &string_shape),
    FIELD(Database, 13, remote_name, &string_shape),
    FIELD(Database, 1000, glue_extras, &string_shape, .extras = &database_extras_shape, .flags = FIELD_PRIVATE),
    FIELD(Database, 1001, managed, &bool_shape, .flags = FIELD_PRIVATE),
    FIELD(Database, 1002, place, &string_shape, .flags = FIELD_PRIVATE));
const Shape databases_shape = LIST_SHAPE(&database_shape);

const Shape table_shape = STRUCT_SHAPE(Table,
    FIELD(Table, 1, name, &string_shape, .json = "Name"),
    FIELD(Table, 2, database, &string_shape, .json = "DatabaseName"),
    FIELD(Table, 3, owner, &string_shape, .json = "Owner", .flags = FIELD_NONEMPTY),
    FIELD(Table, 4, create_time, &i32_shape, .json = "CreateTime", .flags = FIELD_TIME),
    FIELD(Table, 5, access_time, &i32_shape, .json = "LastAccessTime", .flags = FIELD_TIME),
    FIELD(Table, 6, retention, &i32_shape, .json = "Retention"),
    FIELD(Table, 7, descriptor, &descriptor_shape, .json = "StorageDescriptor"),
    FIELD(Table, 8, partition_keys, &columns_shape, .json = "PartitionKeys", .flags = FIELD_FILLED),
    FIELD(Table, 9, parameters, &parameters_shape, .json = "Parameters", .flags = FIELD_FILLED),
    FIELD(Table, 10, view_original_text, &string_shape, .json = "ViewOriginalText"),
    FIELD(Table, 11, view_expanded_text, &string_shape, .json = "ViewExpandedText"),
    FIELD(Table, 12, type, &string_shape, .json = "TableType"),
    FIELD(Table, 13, privileges, &privilege_set_shape),
    FIELD(Table, 14, temporary, &maybe_bool_shape),
    FIELD(Table, 15, rewrite_enabled, &maybe_bool_shape),
    FIELD(Table, 16, creation_metadata, &opaque_shape),
    FIELD(Table, 17, catalog, &string_shape, .json = "CatalogId"),
    FIELD(Table, 18, owner_type, &principal_type_shape),
    FIELD(Table, 19, write_id, &maybe_i64_shape),
    FIELD(Table, 21, column_statistics, &opaque_shape),
    FIELD(Table, 22, access_type, &maybe_i8_shape),
    FIELD(Table, 23, read_capabilities, &strings_shape),
    FIELD(Table, 24, write_capabilities, &strings_shape),
    FIELD(Table, 25, id, &i64_shape),
    FIELD(Table, 1000, description, &string_shape, .json = "Description", .flags = FIELD_PRIVATE),
    FIELD(Table, 1001, update_time, &i64_shape, .json = "UpdateTime", .flags = FIELD_PRIVATE | FIELD_TIME),
    FIELD(Table, 1002, analyzed_time, &i64_shape, .json = "LastAnalyzedTime", .flags = FIELD_PRIVATE | FIELD_TIME),
    FIELD(Table, 1003, version, &quoted_i64_shape, .json = "VersionId", .flags = FIELD_PRIVATE),
    FIELD(Table, 1004, pinned, &bool_shape, .json = "Pinned", .flags = FIELD_PRIVATE | FIELD_NOT_GLUE),
    FIELD(Table, 1005, glue_extras, &string_shape, .extras = &table_extras_shape, .flags = FIELD_PRIVATE),
    FIELD(Table, 1006, managed, &bool_shape, .flags = FIELD_PRIVATE),
    FIELD(Table, 1007, place, &string_shape, .flags = FIELD_PRIVATE),
    FIELD(Table, 1008, author, &string_shape, .json = "Author", .flags = FIELD_PRIVATE | FIELD_NOT_GLUE),
    FIELD(Table, 1009, source, &string_shape, .json = "Source", .flags = FIELD_PRIVATE | FIELD_NOT_GLUE),
    FIELD(Table, 1010, changes_schema, &bool_shape, .json = "ChangesSchema", .flags = FIELD_PRIVATE | FIELD_NOT_GLUE),
    FIELD(Table, 1011, is_routine, &bool_shape, .flags = FIELD_PRIVATE));
const Shape tables_shape = LIST_SHAPE(&table_shape);

const Shape partition_shape = STRUCT_SHAPE(Partition,
    FIELD(Partition, 1, values, &strings_shape, .json = "Values", .flags = FIELD_FILLED),
    FIELD(Partition, PARTITION_DATABASE_ID, database, &string_shape, .json = "DatabaseName"),
    FIELD(Partition, PARTITION_TABLE_ID, table, &string_shape, .json = "TableName"),
    FIELD(Partition, 4, create_time, &i32_shape, .json = "CreationTime", .flags = FIELD_TIME),
    FIELD(Partition, 5, access_time, &i32_shape, .json = "LastAccessTime", .flags = FIELD_TIME),
    FIELD(Partition, PARTITION_DESCRIPTOR_ID, descriptor, &descriptor_shape, .json = "StorageDescriptor"),
    FIELD(Partition, 7, parameters, &parameters_shape, .json = "Parameters", .flags = FIELD_FILLED),
    FIELD(Partition, PARTITION_CATALOG_ID, catalog, &string_shape, .json = "CatalogId"),
    FIELD(Partition, 10, write_id, &maybe_i64_shape),
    FIELD(Partition, PARTITION_STATISTICS_ID, column_statistics, &opaque_shape),
    FIELD(Partition, 1000, analyzed_time, &i64_shape, .json = "LastAnalyzedTime", .flags = FIELD_PRIVATE | FIELD_TIME));
const Shape partitions_shape = LIST_SHAPE(&partition_shape);

int columns_find(Columns columns, const char *name)
{
    EACH (column, columns)
        if (text_equal_nocase(column->name, name))
            return (int)(column - columns.items);
    return -1;
}

bool columns_match(Columns a, Columns b)
{
    if (a.count != b.count)
        return false;
    for (size_t i = 0; i < a.count; i++)
        if (!text_equal_nocase(a.items[i].name, b.items[i].name) ||
            !text_equal_nocase(a.items[i].type, b.items[i].type))
            return false;
    return true;
}

bool descriptor_has_placeholder(const Descriptor *descriptor)
{
    return descriptor && descriptor->location && g_str_has_suffix(descriptor->location, "-__PLACEHOLDER__") &&
           descriptor->serde && !text_is_empty(parameters_get(descriptor->serde->parameters, "path"));
}

const char *descriptor_location(const Descriptor *descriptor)
{
    if (descriptor_has_placeholder(descriptor))
        return parameters_get(descriptor->serde->parameters, "path");
    return descriptor && !text_is_empty(descriptor->location) ? descriptor->location : NULL;
}

bool table_is_view(const Table *table)
{
    return text_equal(table->type, VIRTUAL_VIEW);
}

bool table_is_iceberg(const Table *table)
{
    return text_equal_nocase(parameters_get(table->parameters, "table_type"), "iceberg");
}

bool table_schemas_match(const Table *a, const Table *b)
{
    return columns_match(table_columns(a), table_columns(b)) && columns_match(a->partition_keys, b->partition_keys);
}
