/* Tells folder work that a crash left from work that was finished long ago, and is back with an older state file.
 *
 * While work is in the journal it has a token: an empty file in the data folder, which is known by its name and by the
 * time at which it was made. No copy of the state file, nor of the whole folder, brings that back. */
#pragma once

#include "catalog/catalog.h"

/* Work that a power cut must not interrupt for good needs a `durable` one. */
MUST_CHECK bool work_token_make(Context *context, bool durable, const char **token);
/* These two take NULL, which is the token of work from before there were any, and exists. */
bool work_token_exists(Context *context, const char *token);
void work_token_remove(Context *context, const char *token);
/* At start-up. */
void work_tokens_remove_others(Context *context, Strings tokens);
