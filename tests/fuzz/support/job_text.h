/* Reads a file as a job does, into vectors that stand in for DuckDB's and that the sanitizer can watch. */
#pragma once

#include "schema/formats.h"

/* The input's first line is the table's columns, as in `struct<id:int>`, and the rest is the file. Aborts if a row
 * that is kept has a value that was never written, or if a quarantined one is not recorded as JSON. */
void fuzz_job_text(const Format *format, Bytes input);
