/* A child process that takes its input whole, gives its output whole, and dies with the thread that started it. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <stdint.h>

#define CHILD_SELF "/proc/self/exe"

typedef struct {
    const char *program;
    const char *const *arguments; /* from its name on, ended by NULL */
    Bytes input;
    /* Called with each line of its standard error, as valid UTF-8. */
    void (*on_line)(void *data, const char *line);
    /* Asked many times a second. If it is false, having set the error, the child's process group is killed. */
    bool (*may_go_on)(void *data, Error *error);
    void *data;
    const char *const *environment; /* NAME=VALUE, ended by NULL; by default skep's own */
    bool ends_when_asked;           /* it gets SIGTERM instead, and is waited for */
    /* Optional. Raised to the most memory that it, or any one process that it waited for, held. Linux counts what
     * this process held when it forked, too. */
    int64_t *peak_bytes;
} Child;

/* Appends its standard output. Fails unless it exits with 0; if it exits with 1, its last line is the message. */
MUST_CHECK bool child_run(const Child *child, Buffer *output, Error *error);

/* For the child itself. */
MUST_CHECK bool child_read_input(Buffer *input, Error *error);
MUST_CHECK bool child_write_output(Bytes output, Error *error);
