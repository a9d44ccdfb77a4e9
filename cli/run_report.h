/* Prints runs of jobs, compactions and rulesets, as REST gives them, for people. */
#pragma once

#include "base/arena.h"

#include <jansson.h>

/* All that its report says, and a last line on how it ended. */
void print_run(Arena *arena, const json_t *run);
/* One line each. */
void print_runs(Arena *arena, const json_t *runs);
