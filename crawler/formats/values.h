/* The types of values written as text. A value has a type only in a spelling that both Spark and Trino parse. */
#pragma once

#include "base/buffer.h"
#include "schema/types.h"

/* Void if empty; else boolean, the smallest integer, double, date, timestamp or string. Leading zeros, a plus sign and
 * integers beyond 64 bits make a string: they are codes. */
TypeKind value_kind(Bytes value);

/* Whether it is empty, or what people write for no value, such as N/A. */
bool value_is_null_word(Bytes value);

/* Date, timestamp or string. */
TypeKind value_time_kind(Bytes value);

/* Whether a timestamp has a `T` or a zone. */
bool value_is_iso_timestamp(Bytes value);

/* Widens `type` in place to hold a value of this kind, and makes the value its witness if that changes it. */
void value_observe(Arena *arena, Type *type, TypeKind kind, Bytes value, size_t line);
