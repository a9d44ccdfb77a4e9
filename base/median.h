/* The median of some numbers. */
#pragma once

#include <stddef.h>

/* Leaves `values` sorted. There must be at least one. */
double sort_for_median(double *values, size_t count);
