/* Counts and times the calls that a server answers. Any thread may count, without a lock. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <stdint.h>

typedef struct Meters Meters;

Meters *meters_new(void);
void meters_free(Meters *meters);
/* Before any call is counted. With 0, as at first, no call is slow. */
void meters_set_slow(Meters *meters, int64_t milliseconds);

typedef struct {
    /* Constants of the program, known by their addresses: never a client's text, so that the labels stay few. */
    const char *protocol, *operation;
    int64_t start;     /* from g_get_monotonic_time; 0 for a call that waits on purpose, which is not timed */
    ErrorCode outcome; /* ERROR_IO and ERROR_INTERNAL are the server's fault, and other errors the client's */
} MeteredCall;

/* Counts a call that has ended, and tells whether it was slow. */
bool meters_count(Meters *meters, const MeteredCall *call);
/* The last three may be NULL. */
void meters_log_slow(const MeteredCall *call, const char *user, const char *database, const char *table);

/* Appends the metrics (base/metrics.h) of each operation that has been called. */
void meters_write(Meters *meters, Buffer *out);
