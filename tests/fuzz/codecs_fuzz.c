/* Every decompressor. */
#include "base/codecs.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Buffer out = {0};
    for (Codec codec = 0; codec <= CODEC_FRAMED_SNAPPY; codec++, out.size = 0)
        codec_decode(codec, (Bytes){(const char *)data, size}, 1 << 16, &out);
    buffer_release(&out);
    return 0;
}
