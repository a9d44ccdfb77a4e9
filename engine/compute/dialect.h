/* Where DuckDB's SQL and Spark's differ, in what skep itself writes. All else is spelled so that both read it. */
#pragma once

#include "schema/types.h"

typedef struct {
    const char *(*name)(Arena *arena, const char *name);
    const char *(*literal)(Arena *arena, const char *text);
    const char *(*type)(Arena *arena, const Type *type);
    /* Of a date or time, since 1970. */
    const char *(*micros)(Arena *arena, const char *time);
    /* Whether a regular expression matches the whole of `text`, which is SQL. */
    const char *(*matches)(Arena *arena, const char *text, const char *pattern);
    const char *instant;   /* the type that heeds an offset when it is cast from text */
    const char *hash;      /* the function that gives 64 bits */
    const char *leave_out; /* the word that takes a column from `*` */
    const char *keep_one;  /* advice on choosing one row of each key */
} Dialect;

extern const Dialect duck_dialect, spark_dialect;
