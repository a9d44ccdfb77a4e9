/* What must not reach a terminal or a log as it is. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Controls, line separators, and the marks that change the direction of text. */
static inline bool steers_terminal(gunichar character)
{
    bool reorders = (character >= 0x2028 && character <= 0x202e) || (character >= 0x2066 && character <= 0x2069);
    return reorders || g_unichar_iscntrl(character);
}
