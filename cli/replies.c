/* Finds members and items in the text of a reply. */
#include "cli/replies.h"

#include "cli/client.h"
#include "cli/output.h"
#include "schema/json.h"
#include "schema/json_scan.h"

#include <stdio.h>
#include <unistd.h>

typedef LIST(Bytes) Items;

/* The fault is the server's, and must not pass for a mistake in the command line. */
static bool unreadable(Invocation *invocation, const char *cause)
{
    return fail(invocation->error, ERROR_IO, "cannot read the server's reply: %s", cause);
}

static JsonScan scan_of(Arena *arena, Error *error, Bytes text)
{
    return (JsonScan){arena, error, text.data, text.data, text.data + text.size, .allows_nul = true};
}

static bool scan_value(JsonScan *scan, Bytes *text)
{
    const char *start = scan->at;
    bool ok = json_skip_value(scan, 0);
    *text = (Bytes){start, (size_t)(scan->at - start)};
    return ok;
}

static bool scan_member(JsonScan *scan, const char *member, Bytes *text)
{
    if (!json_take(scan, '{'))
        return json_expected(scan, "an object");
    for (bool more = !json_take(scan, '}'); more;) {
        Bytes key;
        if (!json_scan_key(scan, &key) || !scan_value(scan, text) || !json_scan_separator(scan, '}', &more))
            return false;
        if (bytes_equal(key, bytes_of(member)))
            return true;
    }
    return json_expected(scan, member);
}

bool reply_member(Invocation *invocation, Bytes object, const char *member, Bytes *text)
{
    Error error = {0};
    JsonScan scan = scan_of(invocation->arena, &error, object);
    return scan_member(&scan, member, text) || unreadable(invocation, error.message);
}

bool reply_decode(Invocation *invocation, Arena *arena, Bytes text, const Shape *shape, void *value)
{
    Error error = {0};
    return json_decode(arena, text, shape, value, JSON_SKIP_UNKNOWN, &error) || unreadable(invocation, error.message);
}

bool reply_decode_member(Invocation *invocation, Bytes object, const char *member, const Shape *shape, void *value)
{
    Bytes text;
    return reply_member(invocation, object, member, &text) &&
           reply_decode(invocation, invocation->arena, text, shape, value);
}

static bool scan_items(JsonScan *scan, Items *items)
{
    if (!json_take(scan, '['))
        return json_expected(scan, "a list");
    for (bool more = !json_take(scan, ']'); more;)
        if (!scan_value(scan, list_add(scan->arena, items)) || !json_scan_separator(scan, ']', &more))
            return false;
    return true;
}

static bool scan_page(JsonScan *scan, const char *member, Items *items, Bytes *token)
{
    if (!json_take(scan, '{'))
        return json_expected(scan, "an object");
    for (bool more = !json_take(scan, '}'); more;) {
        Bytes key;
        if (!json_scan_key(scan, &key) ||
            !(bytes_equal(key, bytes_of(member))        ? scan_items(scan, items)
              : bytes_equal(key, bytes_of("NextToken")) ? json_scan_string(scan, token)
                                                        : json_skip_value(scan, 0)) ||
            !json_scan_separator(scan, '}', &more))
            return false;
    }
    return true;
}

bool reply_each_item(Invocation *invocation, const char *path, const char *member, size_t limit, ItemVisitor *visit,
                     void *data)
{
    Arena scratch = {0};
    bool ok = true;
    for (const char *next = path; ok && next && limit > 0;) {
        Bytes page, token = {0};
        Items items = {0};
        Error error = {0};
        if (!(ok = client_get_text(invocation, next, &page)))
            break;
        arena_reset(&scratch);
        JsonScan scan = scan_of(&scratch, &error, page);
        ok = scan_page(&scan, member, &items, &token) || unreadable(invocation, error.message);
        for (size_t i = 0; ok && i < items.count && limit > 0; i++, limit--)
            ok = visit(invocation, items.items[i], data);
        next = token.size ? rest_query(&scratch, path, "NextToken", arena_strndup(&scratch, token.data, token.size))
                          : NULL;
    }
    arena_release(&scratch);
    return ok;
}

bool print_json_text(Invocation *invocation, Bytes text)
{
    if (!isatty(STDOUT_FILENO)) {
        fwrite(text.data, 1, text.size, stdout);
        putchar('\n');
        return true;
    }
    json_error_t problem;
    json_auto_t *json = json_loadb(text.data, text.size, 0, &problem);
    return json ? print_json(json) : unreadable(invocation, problem.text);
}

typedef struct {
    const char *member;
    bool has_begun;
} Joining;

/* Nothing is printed before the server has answered, so that a refusal leaves the output empty. */
static void begin_list(Joining *joining)
{
    printf("{\"%s\": [", joining->member);
    joining->has_begun = true;
}

static bool copy_item(Invocation *invocation, Bytes item, void *data)
{
    (void)invocation;
    Joining *joining = data;
    if (joining->has_begun)
        putchar(',');
    else
        begin_list(joining);
    putchar('\n');
    fwrite(item.data, 1, item.size, stdout);
    return true;
}

bool print_json_list(Invocation *invocation, const char *path, const char *member, size_t limit)
{
    json_t *whole;
    if (isatty(STDOUT_FILENO))
        return client_list(invocation, path, member, limit, &whole) && print_json(whole);
    Joining joining = {.member = member};
    if (!reply_each_item(invocation, path, member, limit, copy_item, &joining))
        return false;
    if (!joining.has_begun)
        begin_list(&joining);
    puts("]}");
    return true;
}
