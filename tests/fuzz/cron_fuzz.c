/* Schedules. Their times go forward by whole minutes, and none is skipped on the way to another. */
#include "base/cron.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    Cron cron;
    int64_t last = 1700000000;
    bool ok = cron_parse(valid_text(&arena, (Bytes){(const char *)data, size}), &cron, &(Error){0});
    for (int64_t turn = 0, next; ok && turn < 3 && (next = cron_next(&cron, last)); turn++, last = next)
        if (next <= last || next % 60 || cron_next(&cron, next - 1) != next ||
            cron_next(&cron, (last + next) / 2) != next)
            abort();
    arena_release(&arena);
    return 0;
}
