/* Serves the console's files from inside the program. */
#include "server/console/console.h"

#include "base/embedded.h"

#include <glib.h>
#include <zlib.h>

extern const EmbeddedFile console_files[];

enum { HTTP_NOT_MODIFIED = 304 };

/* Nothing inline, nothing from elsewhere, and no string may become markup or script. */
#define POLICY                                                                                          \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "     \
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; " \
    "trusted-types 'none'"

static const Parameter headers[] = {
    {"Content-Security-Policy", POLICY}, {"X-Frame-Options", "DENY"},   {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "no-referrer"},  {"Cache-Control", "no-cache"},
};

static const Parameter types[] = {
    {".html", "text/html; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".svg", "image/svg+xml"},
};

static const EmbeddedFile *find_file(const char *path)
{
    if (text_equal(path, "/"))
        path = "/console/index.html";
    else if (!text_starts_with(path, "/console/") || g_str_has_suffix(path, ".html"))
        return NULL;
    for (const EmbeddedFile *file = console_files; file->path; file++)
        if (text_equal(file->path + strlen("server"), path))
            return file;
    return NULL;
}

bool console_serves(const HttpExchange *exchange)
{
    return (text_equal(exchange->method, "GET") || text_equal(exchange->method, "HEAD")) && find_file(exchange->path);
}

void console_answer(HttpExchange *exchange)
{
    Arena *arena = exchange->arena;
    const EmbeddedFile *file = find_file(exchange->path);
    const char *tag = arena_printf(arena, "\"%08lx\"", crc32_z(0, (const Bytef *)file->text, strlen(file->text)));
    *list_add(arena, &exchange->headers) = (Parameter){"ETag", tag};
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++)
        *list_add(arena, &exchange->headers) = headers[i];
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (g_str_has_suffix(file->path, types[i].key))
            exchange->content_type = types[i].value;
    if (text_equal(http_header(exchange, "If-None-Match"), tag))
        exchange->status = HTTP_NOT_MODIFIED;
    else
        buffer_append_text(exchange->reply, file->text);
}
