/* Joins the pages of a list without parsing their items. */
#include "cli/long_lists.h"

#include "cli/client.h"
#include "cli/output.h"
#include "schema/json_scan.h"

#include <stdio.h>
#include <unistd.h>

typedef struct {
    const char *member, *token;
    size_t printed, limit;
} Joining;

static bool copy_items(JsonScan *scan, Joining *joining)
{
    if (!json_take(scan, '['))
        return json_expected(scan, "a list");
    for (bool more = !json_take(scan, ']'); more;) {
        const char *start = scan->at;
        if (!json_skip_value(scan, 0))
            return false;
        if (joining->printed < joining->limit) {
            fputs(joining->printed++ ? ",\n" : "\n", stdout);
            fwrite(start, 1, (size_t)(scan->at - start), stdout);
        }
        if (!json_scan_separator(scan, ']', &more))
            return false;
    }
    return true;
}

static bool copy_page(Invocation *invocation, Bytes page, Joining *joining)
{
    JsonScan scan = {invocation->arena, invocation->error, page.data, page.data, page.data + page.size, true};
    if (!json_take(&scan, '{'))
        return json_expected(&scan, "an object");
    joining->token = NULL;
    for (bool more = true; more;) {
        Bytes key, token;
        if (!json_scan_key(&scan, &key))
            return false;
        if (bytes_equal(key, bytes_of("NextToken"))) {
            if (!json_scan_string(&scan, &token))
                return false;
            joining->token = arena_strndup(invocation->arena, token.data, token.size);
        } else if (bytes_equal(key, bytes_of(joining->member)) ? !copy_items(&scan, joining)
                                                               : !json_skip_value(&scan, 0)) {
            return false;
        }
        if (!json_scan_separator(&scan, '}', &more))
            return false;
    }
    return true;
}

bool print_json_list(Invocation *invocation, const char *path, const char *member, size_t limit)
{
    json_t *whole;
    if (isatty(STDOUT_FILENO))
        return client_list(invocation, path, member, limit, &whole) && print_json(whole);
    Joining joining = {.member = member, .limit = limit};
    do {
        Bytes page;
        if (!client_get_text(invocation, rest_query(invocation->arena, path, "NextToken", joining.token), &page))
            return false;
        if (!joining.token)
            printf("{\"%s\": [", member);
        if (!copy_page(invocation, page, &joining))
            return false;
    } while (joining.token && joining.printed < limit);
    puts("]}");
    return true;
}
