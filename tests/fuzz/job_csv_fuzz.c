/* Delimited text, as a job reads it: with quotes and a header, and as Hive writes it. */
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/support/job_text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Bytes input = {(const char *)data, size};
    fuzz_job_text(&(Format){.kind = FORMAT_CSV, .delimiter = ',', .quote = '"', .header_lines = 1}, input);
    fuzz_job_text(&(Format){.kind = FORMAT_CSV, .delimiter = ',', .hive_nulls = true}, input);
    return 0;
}
