/* Requests to the HTTP port, as stage_request takes them, with a form feed between one and the next. */
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/support/stage.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (const char *at = (const char *)data, *end = at + size, *stop; at < end; at = stop + (stop < end)) {
        stop = memmem(at, (size_t)(end - at), "\n\f\n", 3);
        stage_request((Bytes){at, (size_t)((stop ? stop : end) - at)});
        stop = stop ? stop + 2 : end;
    }
    stage_finish();
    return 0;
}
