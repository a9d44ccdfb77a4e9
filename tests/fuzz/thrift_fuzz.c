/* All that one connection sends to the Thrift port. Whatever comes back must be whole messages. */
#include "schema/wire.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/support/stage.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Bytes replies = stage_send(PORT_THRIFT, (Bytes){(const char *)data, size});
    WireScan scan = {0};
    while (scan.at < replies.size) {
        size_t name = scan.at + (replies.data[scan.at] & 0x80 ? 4 : 8);
        stage_require(name + 4 <= replies.size, "a reply's header is cut short", replies);
        wire_scan_start(&scan, WIRE_STRUCT, name + 8 + wire_get_u32(replies.data + name), SIZE_MAX);
        ScanResult result = wire_scan(&scan, replies);
        stage_require(result == SCAN_COMPLETE, wire_scan_problem(result), replies);
    }
    stage_finish();
    return 0;
}
