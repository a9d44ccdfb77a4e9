/* Runs of bytes: borrowed ones, and a growing buffer whose appends are inlined, since replies are made of them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const char *data; /* NULL when unset */
    size_t size;
} Bytes;

/* A zeroed Buffer is empty and ready. Its owner checks `size` against a ceiling where input decides it. */
typedef struct {
    char *data;
    size_t size, capacity;
} Buffer;

/* Makes room for `extra` more bytes. */
void buffer_reserve(Buffer *buffer, size_t extra);
/* Empties the buffer, and gives its memory back if it has grown past `keep` bytes. */
void buffer_reset(Buffer *buffer, size_t keep);
void buffer_release(Buffer *buffer);
/* In decimal. */
void buffer_append_number(Buffer *out, int64_t number);

/* Appends `size` unwritten bytes and returns their address. */
static inline char *buffer_extend(Buffer *buffer, size_t size)
{
    if (!buffer->data || size > buffer->capacity - buffer->size)
        buffer_reserve(buffer, size);
    buffer->size += size;
    return buffer->data + buffer->size - size;
}

static inline void buffer_append(Buffer *buffer, const void *data, size_t size)
{
    if (size)
        memcpy(buffer_extend(buffer, size), data, size);
}

static inline void buffer_append_text(Buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

static inline Bytes buffer_bytes(const Buffer *buffer)
{
    return (Bytes){buffer->data, buffer->size};
}

static inline Bytes bytes_of(const char *text)
{
    return (Bytes){text, text ? strlen(text) : 0};
}

static inline bool bytes_equal(Bytes a, Bytes b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}
