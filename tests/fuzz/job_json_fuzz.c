/* JSON as a job reads it, in lines and across them. */
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/support/job_text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Bytes input = {(const char *)data, size};
    fuzz_job_text(&(Format){.kind = FORMAT_JSON}, input);
    fuzz_job_text(&(Format){.kind = FORMAT_JSON, .multi_line = true}, input);
    return 0;
}
