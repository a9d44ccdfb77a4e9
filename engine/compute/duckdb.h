/* DuckDB's C API, loaded when a run needs it, so that the rest of skep builds and runs without DuckDB. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

typedef struct DuckHandle *DuckDatabase, *DuckConnection, *DuckConfig, *DuckStatement, *DuckParsed, *DuckType;
typedef struct DuckHandle *DuckChunk, *DuckVector, *DuckFunction, *DuckCall;

typedef struct {
    uint64_t unused[6];
} DuckResult;

enum { DUCK_CHUNK_ROWS = 2048, DUCK_INLINE_LENGTH = 12, DUCK_SELECT_STATEMENT = 1 };

typedef struct {
    uint32_t length;
    union __attribute__((packed)) {
        char inlined[DUCK_INLINE_LENGTH];
        struct __attribute__((packed)) {
            char prefix[4];
            const char *pointer;
        };
    };
} DuckString;

typedef struct {
    uint64_t offset, length;
} DuckList;

/* clang-format off */
typedef enum {
    DUCK_BOOLEAN = 1, DUCK_TINYINT, DUCK_SMALLINT, DUCK_INTEGER, DUCK_BIGINT, DUCK_UTINYINT, DUCK_USMALLINT,
    DUCK_UINTEGER, DUCK_UBIGINT, DUCK_FLOAT, DUCK_DOUBLE, DUCK_TIMESTAMP, DUCK_DATE, DUCK_TIME, DUCK_INTERVAL,
    DUCK_HUGEINT, DUCK_VARCHAR, DUCK_BLOB, DUCK_DECIMAL, DUCK_TIMESTAMP_S, DUCK_TIMESTAMP_MS, DUCK_TIMESTAMP_NS,
    DUCK_ENUM, DUCK_LIST, DUCK_STRUCT, DUCK_MAP, DUCK_UUID, DUCK_UNION, DUCK_BIT, DUCK_TIME_TZ, DUCK_TIMESTAMP_TZ,
    DUCK_UHUGEINT, DUCK_ARRAY, DUCK_ANY, DUCK_BIGNUM, DUCK_NULL,
} DuckKind;

/* Each is `duckdb_NAME` in the library. Those that return an int return 0 for success. */
#define DUCK_FUNCTIONS(F) \
    F(const char *, library_version, void) \
    F(void, free, void *) \
    F(int, create_config, DuckConfig *) \
    F(int, set_config, DuckConfig, const char *, const char *) \
    F(void, destroy_config, DuckConfig *) \
    F(int, open_ext, const char *, DuckDatabase *, DuckConfig, char **) \
    F(int, connect, DuckDatabase, DuckConnection *) \
    F(uint64_t, extract_statements, DuckConnection, const char *, DuckParsed *) \
    F(const char *, extract_statements_error, DuckParsed) \
    F(void, destroy_extracted, DuckParsed *) \
    F(int, prepare, DuckConnection, const char *, DuckStatement *) \
    F(const char *, prepare_error, DuckStatement) \
    F(int, prepared_statement_type, DuckStatement) \
    F(uint64_t, nparams, DuckStatement) \
    F(char *, parameter_name, DuckStatement, uint64_t) \
    F(int, bind_varchar, DuckStatement, uint64_t, const char *) \
    F(int, execute_prepared, DuckStatement, DuckResult *) \
    F(int, execute_prepared_streaming, DuckStatement, DuckResult *) \
    F(void, destroy_prepare, DuckStatement *) \
    F(const char *, result_error, DuckResult *) \
    F(uint64_t, column_count, DuckResult *) \
    F(const char *, column_name, DuckResult *, uint64_t) \
    F(DuckType, column_logical_type, DuckResult *, uint64_t) \
    F(DuckChunk, fetch_chunk, DuckResult) \
    F(void, destroy_result, DuckResult *) \
    F(uint64_t, data_chunk_get_size, DuckChunk) \
    F(void, data_chunk_set_size, DuckChunk, uint64_t) \
    F(DuckVector, data_chunk_get_vector, DuckChunk, uint64_t) \
    F(void, destroy_data_chunk, DuckChunk *) \
    F(void *, vector_get_data, DuckVector) \
    F(uint64_t *, vector_get_validity, DuckVector) \
    F(void, vector_ensure_validity_writable, DuckVector) \
    F(void, unsafe_vector_assign_string_element_len, DuckVector, uint64_t, const char *, uint64_t) \
    F(DuckVector, list_vector_get_child, DuckVector) \
    F(int, list_vector_reserve, DuckVector, uint64_t) \
    F(int, list_vector_set_size, DuckVector, uint64_t) \
    F(DuckVector, struct_vector_get_child, DuckVector, uint64_t) \
    F(DuckType, create_logical_type, DuckKind) \
    F(DuckType, create_decimal_type, uint8_t, uint8_t) \
    F(DuckType, create_list_type, DuckType) \
    F(DuckType, create_map_type, DuckType, DuckType) \
    F(DuckType, create_struct_type, DuckType *, const char **, uint64_t) \
    F(void, destroy_logical_type, DuckType *) \
    F(DuckKind, get_type_id, DuckType) \
    F(uint8_t, decimal_width, DuckType) \
    F(uint8_t, decimal_scale, DuckType) \
    F(DuckType, list_type_child_type, DuckType) \
    F(DuckType, array_type_child_type, DuckType) \
    F(DuckType, map_type_key_type, DuckType) \
    F(DuckType, map_type_value_type, DuckType) \
    F(uint64_t, struct_type_child_count, DuckType) \
    F(char *, struct_type_child_name, DuckType, uint64_t) \
    F(DuckType, struct_type_child_type, DuckType, uint64_t) \
    F(DuckFunction, create_table_function, void) \
    F(void, table_function_set_name, DuckFunction, const char *) \
    F(void, table_function_set_extra_info, DuckFunction, void *, void (*)(void *)) \
    F(void, table_function_set_bind, DuckFunction, void (*)(DuckCall)) \
    F(void, table_function_set_init, DuckFunction, void (*)(DuckCall)) \
    F(void, table_function_set_local_init, DuckFunction, void (*)(DuckCall)) \
    F(void, table_function_set_function, DuckFunction, void (*)(DuckCall, DuckChunk)) \
    F(void, table_function_supports_projection_pushdown, DuckFunction, bool) \
    F(int, register_table_function, DuckConnection, DuckFunction) \
    F(void, destroy_table_function, DuckFunction *) \
    F(void *, bind_get_extra_info, DuckCall) \
    F(void, bind_add_result_column, DuckCall, const char *, DuckType) \
    F(void, bind_set_cardinality, DuckCall, uint64_t, bool) \
    F(void *, init_get_extra_info, DuckCall) \
    F(uint64_t, init_get_column_count, DuckCall) \
    F(uint64_t, init_get_column_index, DuckCall, uint64_t) \
    F(void, init_set_max_threads, DuckCall, uint64_t) \
    F(void, init_set_init_data, DuckCall, void *, void (*)(void *)) \
    F(void *, function_get_init_data, DuckCall) \
    F(void *, function_get_local_init_data, DuckCall) \
    F(void, function_set_error, DuckCall, const char *) \
    F(DuckFunction, create_scalar_function, void) \
    F(void, scalar_function_set_name, DuckFunction, const char *) \
    F(void, scalar_function_add_parameter, DuckFunction, DuckType) \
    F(void, scalar_function_set_return_type, DuckFunction, DuckType) \
    F(void, scalar_function_set_special_handling, DuckFunction) \
    F(void, scalar_function_set_volatile, DuckFunction) \
    F(void, scalar_function_set_extra_info, DuckFunction, void *, void (*)(void *)) \
    F(void, scalar_function_set_function, DuckFunction, void (*)(DuckCall, DuckChunk, DuckVector)) \
    F(int, register_scalar_function, DuckConnection, DuckFunction) \
    F(void, destroy_scalar_function, DuckFunction *) \
    F(void *, scalar_function_get_extra_info, DuckCall) \
    F(void, scalar_function_set_error, DuckCall, const char *)

typedef struct {
#define DUCK_MEMBER(Result, name, ...) Result (*name)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses) */
    DUCK_FUNCTIONS(DUCK_MEMBER)
} DuckApi;
/* clang-format on */

/* Global as the library's symbols are: DuckDB's callbacks need these functions to reach their own context. */
extern DuckApi duck;

/* Fills `duck` from $SKEP_DUCKDB, or else from libduckdb.so beside the program. The error says how to get it. */
MUST_CHECK bool duck_load(Error *error);

static inline bool duck_is_valid(const uint64_t *validity, size_t row)
{
    return !validity || (validity[row / 64] >> (row % 64) & 1);
}

static inline const char *duck_string_data(const DuckString *string)
{
    return string->length <= DUCK_INLINE_LENGTH ? string->inlined : string->pointer;
}
