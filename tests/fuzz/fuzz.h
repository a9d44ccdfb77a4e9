/* What the fuzz targets share. */
#pragma once

#include "crawler/formats/readers.h"

#include <glib.h>
#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Whatever a reader accepts must be a type that the catalog accepts. */
static inline void check_sample(Arena *arena, SampleResult result, const Sample *sample)
{
    if (result != SAMPLE_DONE)
        return;
    EACH (column, sample->row->members) {
        Type *parsed;
        const char *text = type_format(arena, sample_settle(arena, column->type, sample->format.kind));
        if (!type_parse(arena, text, &parsed, &(Error){0}))
            abort();
    }
}

/* Samples the input between two marks, which steer it to one reader. */
static inline int fuzz_file(const char *name, const char *head, const uint8_t *data, size_t size, Bytes tail)
{
    Buffer file = {0};
    buffer_append_text(&file, head);
    buffer_append(&file, data, size);
    buffer_append(&file, tail.data, tail.size);
    char *exact = malloc(file.size); /* so that the sanitizer sees a read past the end */
    if (file.size)
        memcpy(exact, file.data, file.size);
    Arena arena = {0};
    for (int64_t missing = 0; missing <= 1; missing++) {
        Sample sample;
        Excerpt excerpt = {name, (int64_t)file.size + missing, 0, {exact, file.size}, NULL};
        check_sample(&arena, sample_file(&arena, &excerpt, NULL, &sample, &(Error){0}), &sample);
    }
    arena_release(&arena);
    free(exact);
    buffer_release(&file);
    return 0;
}
