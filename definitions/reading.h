/* Takes typed values from a document. What is wrong is noted as a mistake and read as if it were absent, so that
 * reading can go on. */
#pragma once

#include "definitions/document.h"

/* Whether the entry is a mapping. Any key but the listed ones is a mistake. `what` is as in "a table". */
#define read_mapping(reader, entry, what, ...) read_mapping_of(reader, entry, what, (const char *[]){__VA_ARGS__, NULL})
bool read_mapping_of(Reader *reader, const NodeEntry *entry, const char *what, const char *const *keys);

/* NULL if the map has no such key. */
const NodeEntry *entry_of(const Node *map, const char *key);
/* The same, where that is a mistake. */
const NodeEntry *required_entry(Reader *reader, const NodeEntry *map, const char *what, const char *key);

/* The functions below take NULL for an entry that is absent. */

/* Whether the entry is of that kind. An empty value is not, but passes for an empty list or mapping. */
bool read_kind(Reader *reader, const NodeEntry *entry, NodeKind kind);
const char *read_text(Reader *reader, const NodeEntry *entry);
bool read_flag(Reader *reader, const NodeEntry *entry, bool otherwise);
int64_t read_number(Reader *reader, const NodeEntry *entry, int64_t least, int64_t most, int64_t otherwise);
/* Normalised. */
const char *read_location(Reader *reader, const NodeEntry *entry);
/* A null value is NULL, and stands for removal. */
Parameters read_parameters(Reader *reader, const NodeEntry *entry);

/* For export. Each adds nothing for 0 or for what is empty. */
void write_number(Arena *arena, Node *map, const char *key, int64_t number);
void write_texts(Arena *arena, Node *map, const char *key, Strings texts);
/* In order of key. */
void write_parameters(Arena *arena, Node *parent, const char *key, Parameters parameters);
