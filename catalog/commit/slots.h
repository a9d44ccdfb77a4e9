/* A slot is what points at one folder of data: a partition, or an unpartitioned table. */
#pragma once

#include "catalog/catalog.h"
#include "storage/objects.h"

typedef struct {
    const char *key; /* below its slot's folder */
    const char *etag;
    int64_t size;
} SlotFile;
typedef LIST(SlotFile) SlotFiles;

extern const Shape slot_files_shape;

typedef struct {
    const char *name;             /* the partition's, or "" */
    Strings values;               /* of the partition */
    Partition *partition;         /* NULL unless it is a registered one */
    const char *location, *place; /* where it points; for a partition that is not registered, the plain folder */
    SlotFiles files;              /* from slots_list, in order of key, without hidden names */
} Slot;
typedef LIST(Slot) Slots;

/* The table need not be stored yet. */
MUST_CHECK bool slot_get(Context *context, const Table *table, const char *name, Slot *slot);
/* The same, but failing that name, a partition whose values are equal by their types, as `month=01` is to `month=1`. */
MUST_CHECK bool slot_get_equal(Context *context, const Table *table, const char *name, Slot *slot);
Slot slot_of_partition(Arena *arena, const Table *table, Partition *partition);

/* Lists their folders, many at once. A missing folder is an empty one. */
MUST_CHECK bool slots_list(Context *context, Slots slots);
MUST_CHECK bool folder_list_files(Context *context, const char *place, SlotFiles *files);

/* In a list that is in order of key. */
const SlotFile *slot_files_find(SlotFiles files, const char *key);
void slot_files_sort(SlotFiles files);
/* Of just their size. The keys and ETags are shared. */
SlotFiles slot_files_copy(Arena *arena, SlotFiles files);
/* The first of `wanted` that is not among `files` with the same ETag, or NULL. */
const SlotFile *slot_files_missing(SlotFiles wanted, SlotFiles files);
int64_t slot_files_bytes(SlotFiles files);

#define OWN_FILE_START "skep-"

/* skep's own files are written once, under a name that is never used again: this start, and then any text. */
const char *own_file_prefix(Arena *arena);
bool is_own_file(const char *key);

/* Whether two files of one key have the same contents. Copies of skep's own do, whatever their ETags. */
static inline bool slot_file_matches(const SlotFile *a, const SlotFile *b)
{
    return a->size == b->size && (text_equal(a->etag, b->etag) || is_own_file(a->key));
}

/* From one place to another, where it is called `key`. Another writer's file is copied only as it was listed. */
ObjectCopy slot_file_copy(Arena *arena, const SlotFile *file, const char *from, const char *to, const char *key);
