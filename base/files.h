/* skep's own local files. Users' files go through storage/, which checks where they lie. */
#pragma once

#include "base/error.h"

/* Makes a file's contents durable, or a folder's entries. */
MUST_CHECK bool path_sync(const char *path, Error *error);
