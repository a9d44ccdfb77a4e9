/* The log: one line on standard error for each message, in logfmt. It starts with `time`, `level` and `msg`. Values are
 * escaped, so they may hold any bytes. */
#pragma once

#include <stdbool.h>

void log_line(const char *level, const char *format, ...) __attribute__((format(printf, 2, 3)));

#define log_info(...) log_line("info", __VA_ARGS__)
#define log_warning(...) log_line("warning", __VA_ARGS__)
#define log_error(...) log_line("error", __VA_ARGS__)

/* For what people will search by: log_fields("info", "run ended", "name", name, ...). A NULL value is left out. */
#define log_fields(level, ...) log_pairs(level, (const char *[]){"msg", __VA_ARGS__, NULL})
void log_pairs(const char *level, const char *const *keys_and_values);

/* For lines that a stranger can cause, and that must not fill the log. It starts zeroed, and threads may share it. */
typedef struct {
    _Atomic long second;
    _Atomic int lines;
} LogThrottle;

/* Whether another line may be written in this second. */
bool log_admits(LogThrottle *throttle);
