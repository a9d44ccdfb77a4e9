/* DuckDB drops the last three digits of two kinds of Parquet timestamp without a word: INT96, and nanoseconds in UTC.
 * It shows them all in a copy whose footer calls the first twelve plain bytes, and the second a time without a zone. */
#pragma once

#include "engine/compute/source.h"

typedef LIST(size_t) FileIndexes;

/* For files of one schema, before they are scanned. Those with nanoseconds in UTC are replaced by such copies in the
 * source's `files`. Fails for an INT96 that is finer than a microsecond, unless its column is to be truncated. */
MUST_CHECK bool nanoseconds_guard(Source *source, FileIndexes files);
