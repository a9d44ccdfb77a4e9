/* `--json` for lists that may be too long to parse whole. */
#pragma once

#include "cli/command.h"

/* Prints an object whose `member` holds the items of all pages, up to `limit`. Unless a person is reading, the server's
 * bytes are copied page by page, in constant memory. */
MUST_CHECK bool print_json_list(Invocation *invocation, const char *path, const char *member, size_t limit);
