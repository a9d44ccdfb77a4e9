/* Replies that may be large, such as tables and lists of partitions. They are read as text, since a Jansson tree takes
 * many times the memory of its text, and longer to build than the server took to answer. */
#pragma once

#include "base/buffer.h"
#include "cli/command.h"
#include "schema/shape.h"

/* The text of a member that the object must have. */
MUST_CHECK bool reply_member(Invocation *invocation, Bytes object, const char *member, Bytes *text);

/* Reads part of a reply back into the zeroed value that it was written from. */
MUST_CHECK bool reply_decode(Invocation *invocation, Arena *arena, Bytes text, const Shape *shape, void *value);
/* The same for one member of an object, into the invocation's arena. */
MUST_CHECK bool reply_decode_member(Invocation *invocation, Bytes object, const char *member, const Shape *shape,
                                    void *value);

/* It must make no call of its own. */
typedef bool ItemVisitor(Invocation *invocation, Bytes item, void *data);

/* Visits the items in `member` of all pages, up to `limit`, in constant memory. */
MUST_CHECK bool reply_each_item(Invocation *invocation, const char *path, const char *member, size_t limit,
                                ItemVisitor *visit, void *data);

/* For `--json`. These two indent for a terminal, and otherwise copy the server's bytes. */
MUST_CHECK bool print_json_text(Invocation *invocation, Bytes text);
/* An object whose `member` holds the items of all pages, up to `limit`, one a line. */
MUST_CHECK bool print_json_list(Invocation *invocation, const char *path, const char *member, size_t limit);
