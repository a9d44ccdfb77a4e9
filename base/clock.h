/* The time of day, in the unit in which runs, locks and commits record it. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Since 1970. */
static inline int64_t now_milliseconds(void)
{
    return g_get_real_time() / G_TIME_SPAN_MILLISECOND;
}
