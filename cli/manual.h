/* The man page and shell completion, made from the commands' declarations. */
#pragma once

#include "cli/command.h"

typedef LIST(const Command *const) Commands;

void print_man_page(Commands commands);
/* False unless `shell` is bash or zsh. */
bool print_completion(Commands commands, const char *shell);
