/* Shapes describe C values as data. A struct's fields are declared once, as rows, and those rows drive the Thrift
 * codec, the JSON codec, copying and comparison. */
#pragma once

#include "base/buffer.h"
#include "base/text.h"

#include <stdint.h>

typedef enum {
    SHAPE_BOOL, /* bool */
    SHAPE_I8,   /* every integer is an int64_t in C; the kind gives its width on the wire */
    SHAPE_I16,
    SHAPE_I32,
    SHAPE_I64,
    SHAPE_DOUBLE, /* double */
    SHAPE_STRING, /* const char *: UTF-8 without NUL */
    SHAPE_BINARY, /* Bytes */
    SHAPE_LIST,   /* LIST of `element` */
    SHAPE_SET,    /* the same */
    SHAPE_MAP,    /* LIST of `element`, a struct whose two fields are the key and the value */
    SHAPE_STRUCT, /* inline as a list's element or a map's key or value; a pointer as a struct's field */
    SHAPE_OPAQUE, /* Bytes: a struct that skep only hands back, as it came on the wire */
} ShapeKind;

/* Scalars that may be unset. The value comes first, so that it reads as the plain scalar does. */
typedef struct {
    int64_t value;
    bool set;
} MaybeInt;

typedef struct {
    double value;
    bool set;
} MaybeDouble;

typedef struct {
    bool value;
    bool set;
} MaybeBool;

typedef struct Shape Shape;

typedef enum {
    FIELD_FILLED = 1 << 0,   /* an unset list or map is written as an empty one */
    FIELD_REQUIRED = 1 << 1, /* a string, list or struct that input must have */
    FIELD_PRIVATE = 1 << 2,  /* stored, and shown in JSON, but unknown to Thrift clients; ids start at 1000 */
    FIELD_TIME = 1 << 3,     /* seconds since 1970; 0 is unset in JSON */
    FIELD_NONEMPTY = 1 << 4, /* "" is unset in JSON, since AWS's clients would refuse to send it back */
    FIELD_NOT_GLUE = 1 << 5, /* skep's own JSON member, which Glue clients are not sent */
    FIELD_SHARED = 1 << 6,   /* a list that a client repeats is decoded once, so copy it before changing it */
} FieldFlags;

typedef struct {
    int16_t id;
    uint16_t flags;
    uint32_t offset;
    const Shape *shape;
    const char *member;  /* its name in C, for messages */
    const char *json;    /* its name in the Glue API; NULL if it has none */
    uint32_t most;       /* JSON input may have no more items or characters, or no greater number; 0 is no limit */
    const Shape *extras; /* the field is a string that keeps, as a JSON object, the members of this struct */
} Field;

/* Where JSON spells a value otherwise than its kind suggests. */
typedef enum {
    SPELT_PLAINLY,
    SPELT_IN_QUOTES, /* an integer, as a string */
    SPELT_JOINED,    /* a list of strings, as one string */
    SPELT_VERBATIM,  /* a string that holds any JSON value, as that value */
} JsonSpelling;

struct Shape {
    ShapeKind kind;
    size_t size;
    size_t set_offset; /* of `set`, in a Maybe scalar; otherwise 0 */
    const char *name;  /* of a struct */
    const Field *fields;
    size_t field_count;
    const Shape *element;
    const char *const *labels; /* an enumeration's names in JSON, from value 1, ended by NULL */
    JsonSpelling spelling;
};

extern const Shape bool_shape, i16_shape, i32_shape, i64_shape, double_shape, string_shape, binary_shape;
extern const Shape maybe_bool_shape, maybe_i8_shape, maybe_i16_shape, maybe_i32_shape, maybe_i64_shape;
extern const Shape maybe_double_shape, opaque_shape, strings_shape, parameters_shape;
extern const Shape quoted_i64_shape, maybe_quoted_i64_shape, joined_strings_shape, json_text_shape;

/* One row. What follows the shape is optional: `.json = "Name"`, `.flags = FIELD_FILLED`. */
#define FIELD(Type, id_, member_, ...)                                                           \
    {                                                                                            \
        .id = (id_), .offset = offsetof(Type, member_), .member = #member_, .shape = __VA_ARGS__ \
    }

/* A row of a struct that is only ever JSON. */
#define MEMBER(Type, member_, json_, ...) FIELD(Type, 0, member_, __VA_ARGS__, .json = (json_))

/* Initialisers, for definitions at file scope. */
#define STRUCT_SHAPE(Type, ...)                                                                            \
    {                                                                                                      \
        .kind = SHAPE_STRUCT, .size = sizeof(Type), .name = #Type, .fields = (const Field[]){__VA_ARGS__}, \
        .field_count = sizeof((const Field[]){__VA_ARGS__}) / sizeof(Field)                                \
    }
/* Not NULL, to which C adds not even the 0 that ends a loop over rows. */
#define NO_FIELDS ((const Field[1]){{0}})
#define LIST_SHAPE(element_)                                               \
    {                                                                      \
        .kind = SHAPE_LIST, .size = sizeof(AnyList), .element = (element_) \
    }
#define MAP_SHAPE(Entry, key_member, key_shape, value_member, value_shape)                     \
    {                                                                                          \
        .kind = SHAPE_MAP, .size = sizeof(AnyList),                                            \
        .element = &(const Shape)STRUCT_SHAPE(Entry, FIELD(Entry, 1, key_member, key_shape), \
                                           FIELD(Entry, 2, value_member, value_shape)) \
    }
#define ENUM_SHAPE(...)                                                                     \
    {                                                                                       \
        .kind = SHAPE_I32, .size = sizeof(MaybeInt), .set_offset = offsetof(MaybeInt, set), \
        .labels = (const char *const[])                                                     \
        {                                                                                   \
            __VA_ARGS__, NULL                                                               \
        }                                                                                   \
    }

/* Shapes written in place, inside a row. */
#define LIST_OF(element) (&(const Shape)LIST_SHAPE(element))
#define STRUCT_OF(...) (&(const Shape)STRUCT_SHAPE(__VA_ARGS__))

/* The address of a field's value, or NULL if it is unset. A struct's pointer is followed. */
static inline const void *field_get(const Field *field, const void *object)
{
    const char *value = (const char *)object + field->offset;
    const Shape *shape = field->shape;
    if (shape->kind < SHAPE_STRING)
        return !shape->set_offset || *(const bool *)(value + shape->set_offset) ? value : NULL;
    const void *first_member = *(const void *const *)value;
    if (shape->kind == SHAPE_STRUCT)
        return first_member;
    return first_member || (field->flags & FIELD_FILLED) ? value : NULL;
}

/* Marks a field as set, making its struct if it is one, and returns the address to fill. */
void *field_put(Arena *arena, const Field *field, void *object);

/* The first FIELD_REQUIRED field that is unset, or NULL. */
const Field *shape_missing_field(const Shape *shape, const void *object);

/* A deep copy. */
void *shape_copy(Arena *arena, const Shape *shape, const void *value);

/* Deep equality. An unset list or map equals an empty one; the order of a map's entries does not count. */
bool shape_equal(const Shape *shape, const void *a, const void *b);

#define SOME(value_)                   \
    {                                  \
        .value = (value_), .set = true \
    }
