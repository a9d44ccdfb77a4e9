/* Two column types, a line each. Each reads back as it is written, and so does what they widen to. */
#include "schema/widen.h"
#include "tests/fuzz/fuzz.h"

static void check_spelling(Arena *arena, const Type *type)
{
    Type *again;
    if (!type_parse(arena, type_format(arena, type), &again, &(Error){0}) || !type_equal(type, again))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    g_auto(GStrv) lines = g_strsplit(valid_text(&arena, (Bytes){(const char *)data, size}), "\n", 2);
    Type *types[2];
    size_t count = 0;
    for (; lines[count] && type_parse(&arena, lines[count], &types[count], &(Error){0}); count++)
        check_spelling(&arena, types[count]);
    if (count == 2 && type_equal(types[0], types[1]) && !type_may_become(types[0], types[1]))
        abort();
    for (WidenRules rules = WIDEN_DECLARED; count == 2 && rules <= WIDEN_TEXT_FREELY; rules++) {
        const Type *wide = type_widen(&arena, types[0], types[1], &(Widening){.rules = rules});
        if (wide)
            check_spelling(&arena, wide);
    }
    arena_release(&arena);
    return 0;
}
