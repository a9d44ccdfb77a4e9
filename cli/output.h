/* What commands print. Names and comments come from anyone who can write to the catalog or the lake, so every character
 * that could steer a terminal is shown as an escape, line breaks included. */
#pragma once

#include "base/text.h"

#include <jansson.h>
#include <stdint.h>

/* One line on standard output, and one on standard error. Both add the line break. */
void print_line(const char *format, ...) __attribute__((format(printf, 1, 2)));
void print_note(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Each line of a run's log, which may be NULL. */
void print_log(const char *log);
/* Replaces the line on standard error, which must be a terminal. NULL clears it. */
void print_progress(const char *text);

/* An indented document, and a record on one line. The first returns true, for `return print_json(...)`. */
bool print_json(const json_t *json);
void print_json_line(const json_t *json);

/* Rows of text in aligned columns. Set `arena` and zero the rest. */
typedef struct {
    Arena *arena;
    LIST(Strings) rows;
} Grid;

/* The cells are copied. NULL is an empty one. */
#define grid_row(grid, ...) \
    grid_add(grid, (const char *[]){__VA_ARGS__}, sizeof((const char *[]){__VA_ARGS__}) / sizeof(const char *))
void grid_add(Grid *grid, const char *const *cells, size_t count);
void grid_print(const Grid *grid);

/* The `Changes` of a diff, each on a line after `indent`. */
void print_differences(Arena *arena, const char *indent, const json_t *differences);

/* In UTC, as in 2024-03-01 10:00:00. NULL for 0. */
const char *time_text(Arena *arena, int64_t seconds);

/* As in "1 table" and "2 tables". */
const char *count_text(Arena *arena, size_t count, const char *noun);
/* The same, for the number in a member of a reply. */
const char *counted(Arena *arena, const json_t *object, const char *member, const char *noun);
/* As in "1.5 MB". */
const char *size_text(Arena *arena, int64_t bytes);
