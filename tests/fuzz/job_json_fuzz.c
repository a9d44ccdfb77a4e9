/* JSON lines, as a job reads them. */
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/support/job_text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_job_text(&(Format){.kind = FORMAT_JSON}, (Bytes){(const char *)data, size});
    return 0;
}
