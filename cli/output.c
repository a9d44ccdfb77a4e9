/* Prints lines, grids and JSON. */
#include "cli/output.h"

#include "base/members.h"
#include "base/terminal.h"

#include <glib.h>
#include <stdio.h>
#include <unistd.h>

enum { GAP = 2, WIDEST_PADDING = 80 };

static bool is_plain(const char *text)
{
    while (g_ascii_isprint(*text))
        text++;
    return !*text;
}

static char *made_safe(const char *text)
{
    if (is_plain(text))
        return g_strdup(text);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *safe = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character == '\n' || character == '\t')
            g_string_append(safe, character == '\n' ? "\\n" : "\\t");
        else if (steers_terminal(character))
            g_string_append_printf(safe, character < 0x80 ? "\\x%02x" : "\\u%04x", character);
        else
            g_string_append_unichar(safe, character);
    }
    return g_string_free(safe, false);
}

__attribute__((format(printf, 2, 0))) static void print_safely(FILE *out, const char *format, va_list values)
{
    g_autofree char *line = g_strdup_vprintf(format, values), *safe = made_safe(line);
    fprintf(out, "%s\n", safe);
}

void print_line(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    print_safely(stdout, format, values);
    va_end(values);
}

void print_note(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    fflush(stdout);
    print_safely(stderr, format, values);
    va_end(values);
}

void print_log(const char *log)
{
    g_auto(GStrv) lines = g_strsplit(log ? log : "", "\n", -1);
    for (char **line = lines; *line; line++)
        if (**line)
            print_line("%s", *line);
}

void print_progress(const char *text)
{
    g_autofree char *safe = made_safe(text ? text : "");
    fprintf(stderr, "\r\033[K%s", safe);
}

static void dump(const json_t *json, size_t flags)
{
    json_dumpf(json, stdout, flags | JSON_ENCODE_ANY | (isatty(STDOUT_FILENO) ? JSON_ENSURE_ASCII : 0));
    putchar('\n');
}

bool print_json(const json_t *json)
{
    dump(json, JSON_INDENT(2));
    return true;
}

void print_json_line(const json_t *json)
{
    dump(json, JSON_COMPACT);
}

void grid_add(Grid *grid, const char *const *cells, size_t count)
{
    while (count > 0 && text_is_empty(cells[count - 1]))
        count--;
    Strings *row = list_add(grid->arena, &grid->rows);
    *row = (Strings){.items = arena_array(grid->arena, const char *, count), .count = count};
    for (size_t i = 0; i < count; i++) {
        g_autofree char *safe = made_safe(cells[i] ? cells[i] : "");
        row->items[i] = arena_strdup(grid->arena, safe);
    }
}

static size_t width_of(const char *text)
{
    if (is_plain(text))
        return strlen(text);
    size_t width = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        width += g_unichar_iszerowidth(character) ? 0 : g_unichar_iswide(character) ? 2 : 1;
    }
    return width;
}

void grid_print(const Grid *grid)
{
    size_t count = 0;
    EACH (row, grid->rows)
        count = MAX(count, row->count);
    size_t *widths = arena_array(grid->arena, size_t, count);
    EACH (row, grid->rows)
        for (size_t i = 0; i < row->count; i++) {
            size_t width = width_of(row->items[i]);
            /* One huge cell runs over, instead of pushing every row off the screen. */
            if (width <= WIDEST_PADDING)
                widths[i] = MAX(widths[i], width);
        }
    EACH (row, grid->rows) {
        for (size_t i = 0; i < row->count; i++) {
            size_t width = width_of(row->items[i]);
            int padding = i + 1 == row->count ? 0 : (int)(MAX(widths[i], width) - width + GAP);
            printf("%s%*s", row->items[i], padding, "");
        }
        putchar('\n');
    }
}

void print_differences(Arena *arena, const char *indent, const json_t *differences)
{
    Grid grid = {.arena = arena};
    size_t i;
    const json_t *difference;
    json_array_foreach (differences, i, difference) {
        const char *part = member_text(difference, "Part"), *name = member_text(difference, "Name");
        const char *old = member_text(difference, "Old"), *now = member_text(difference, "New");
        const char *sign = !old ? "+" : !now ? "-" : "~";
        char *subject = arena_printf(arena, "%s%s %s %s", indent, sign, part ? part : "", name ? name : "");
        const char *value = old && now ? text_concat(arena, old, " -> ", now) : old ? old : now;
        grid_row(&grid, g_strchomp(subject), value);
    }
    grid_print(&grid);
}

const char *time_text(Arena *arena, int64_t seconds)
{
    g_autoptr(GDateTime) time = seconds ? g_date_time_new_from_unix_utc(seconds) : NULL;
    g_autofree char *text = time ? g_date_time_format(time, "%F %T") : NULL;
    return arena_strdup(arena, text);
}

const char *count_text(Arena *arena, size_t count, const char *noun)
{
    return arena_printf(arena, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

const char *counted(Arena *arena, const json_t *object, const char *member, const char *noun)
{
    return count_text(arena, (size_t)member_number(object, member), noun);
}

const char *size_text(Arena *arena, int64_t bytes)
{
    g_autofree char *text = g_format_size((guint64)bytes);
    g_auto(GStrv) words = g_strsplit(text, "\xc2\xa0", 2); /* GLib's space is a no-break one */
    return text_concat(arena, words[0], words[1] ? " " : NULL, words[1]);
}
