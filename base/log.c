/* Writes log lines. */
#include "base/log.h"

#include "base/terminal.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_VALUE = 4000, MOST_LINES_A_SECOND = 10 };

/* A name that a client chose must not forge a line or a field, or drive the terminal. */
static void append_value(GString *line, const char *text)
{
    size_t length = strnlen(text, LONGEST_VALUE);
    if (length && !text[length] && !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-.:/")]) {
        g_string_append(line, text);
        return;
    }
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)length);
    g_string_append_c(line, '"');
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character == '"' || character == '\\' || character == '\n')
            g_string_append_printf(line, "\\%c", character == '\n' ? 'n' : *at);
        else if (steers_terminal(character))
            g_string_append_printf(line, "\\u%04x", character);
        else
            g_string_append_unichar(line, character);
    }
    g_string_append(line, text[length] ? "...\"" : "\"");
}

void log_pairs(const char *level, const char *const *keys_and_values)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *stamp = g_date_time_format(now, "%FT%T");
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "time=%s.%03dZ level=%s", stamp, g_date_time_get_microsecond(now) / 1000, level);
    for (const char *const *pair = keys_and_values; pair[0]; pair += 2)
        if (pair[1]) {
            g_string_append_printf(line, " %s=", pair[0]);
            append_value(line, pair[1]);
        }
    g_string_append_c(line, '\n');
    fputs(line->str, stderr);
}

void log_line(const char *level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    log_fields(level, message);
}

bool log_admits(LogThrottle *throttle)
{
    long now = g_get_monotonic_time() / G_TIME_SPAN_SECOND;
    if (atomic_exchange(&throttle->second, now) != now)
        throttle->lines = 0;
    return throttle->lines++ < MOST_LINES_A_SECOND;
}
