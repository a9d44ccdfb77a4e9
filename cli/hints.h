/* What to tell someone who has mistyped a name. */
#pragma once

#include "cli/command.h"

/* The word that is fewest slips away, or that starts like it; NULL if none is close. */
const char *closest_word(const char *typed, Strings words);

/* After the server did not find something: a line about the job, database or table that the command names, or NULL if
 * that was not it. */
const char *hint_for_missing(Invocation *invocation);
