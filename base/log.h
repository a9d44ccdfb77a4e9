/* The log: one line on standard error for each message, in logfmt. It starts with `time`, `level` and `msg`. Values are
 * escaped, so they may hold any bytes. */
#pragma once

void log_line(const char *level, const char *format, ...) __attribute__((format(printf, 2, 3)));

#define log_info(...) log_line("info", __VA_ARGS__)
#define log_warning(...) log_line("warning", __VA_ARGS__)
#define log_error(...) log_line("error", __VA_ARGS__)

/* For what people will search by: log_fields("info", "run ended", "name", name, ...). A NULL value is left out. */
#define log_fields(level, ...) log_pairs(level, (const char *[]){"msg", __VA_ARGS__, NULL})
void log_pairs(const char *level, const char *const *keys_and_values);
