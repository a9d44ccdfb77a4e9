/* Grows and frees buffers. */
#include "base/buffer.h"

#include <glib.h>

void buffer_reserve(Buffer *buffer, size_t extra)
{
    if (buffer->data && extra <= buffer->capacity - buffer->size)
        return;
    buffer->capacity = MAX(MAX(buffer->size + extra, 2 * buffer->capacity), 1000);
    buffer->data = g_realloc(buffer->data, buffer->capacity);
}

void buffer_reset(Buffer *buffer, size_t keep)
{
    if (buffer->capacity > keep)
        buffer_release(buffer);
    buffer->size = 0;
}

void buffer_release(Buffer *buffer)
{
    g_free(buffer->data);
    *buffer = (Buffer){0};
}

void buffer_append_number(Buffer *out, int64_t number)
{
    char digits[20], *at = digits + sizeof digits;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do
        *--at = (char)('0' + rest % 10);
    while (rest /= 10);
    if (number < 0)
        *--at = '-';
    buffer_append(out, at, (size_t)(digits + sizeof digits - at));
}
