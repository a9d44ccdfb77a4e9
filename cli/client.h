/* Calls the REST API of the server at SKEP_URL, over one connection. */
#pragma once

#include "base/buffer.h"
#include "base/members.h"
#include "cli/command.h"

#include <jansson.h>

#define DEFAULT_URL "http://127.0.0.1:9084"

/* `path` is escaped already, and may have a query. `body` may be NULL, and is released. `reply` is an object, empty if
 * the server sent none, and lasts until client_forget. A refusal becomes the invocation's error, and sets
 * `reply` too. */
MUST_CHECK bool client_call(Invocation *invocation, const char *method, const char *path, json_t *body, json_t **reply);

/* The same, with a body of any type. */
MUST_CHECK bool client_send(Invocation *invocation, const char *method, const char *path, const char *type,
                            const char *body, json_t **reply);

/* Appends the body of a successful GET to an open file. */
MUST_CHECK bool client_download(Invocation *invocation, const char *path, int file);

/* Gets the pages of a list, and makes `reply` an object whose `member` holds the items of all of them, up to `limit`.
 */
MUST_CHECK bool client_list(Invocation *invocation, const char *path, const char *member, size_t limit, json_t **reply);

/* Gets a reply without parsing it. It holds until the next call. */
MUST_CHECK bool client_get_text(Invocation *invocation, const char *path, Bytes *text);

/* Makes the calls that follow go to the socket in a server's data folder, which needs no key. */
MUST_CHECK bool client_open_as_owner(Invocation *invocation, const char *data_folder);

/* The status of the last reply. */
long client_status(const Invocation *invocation);
/* Frees the replies so far, for a command that goes on calling. */
void client_forget(Invocation *invocation);
void client_close(Invocation *invocation);

/* Joins `/v1` and the segments, each escaped. */
#define rest_path(arena, ...) rest_path_of(arena, (const char *[]){__VA_ARGS__, NULL})
const char *rest_path_of(Arena *arena, const char *const *segments);
/* The path of the table that a DB.TABLE argument names, followed by `rest`. */
MUST_CHECK bool rest_table_path(Invocation *invocation, const char *name, const char *rest, const char **path);
/* The same for DB or DB.TABLE. */
MUST_CHECK bool rest_object_path(Invocation *invocation, const char *name, const char *rest, const char **path);
/* Adds an argument to the path's query, unless `value` is NULL. */
const char *rest_query(Arena *arena, const char *path, const char *name, const char *value);
