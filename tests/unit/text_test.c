/* Numbers as text, valid text and random names. */
#include "base/text.h"

#include <glib.h>
#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void numbers_are_written_as_printf_writes_them(void **state)
{
    (void)state;
    static const int64_t numbers[] = {0, 9, 10, -1, -10, INT32_MAX, INT64_MAX, INT64_MIN};
    Arena arena = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        assert_string_equal(text_of_number(&arena, numbers[i]), arena_printf(&arena, "%" PRId64, numbers[i]));
    arena_release(&arena);
}

static void only_broken_letters_are_replaced(void **state)
{
    (void)state;
    Arena arena = {0};
    assert_string_equal(text_valid(&arena, "caf\xc3\xa9"), "caf\xc3\xa9");
    assert_string_equal(text_valid(&arena, "caf\xc3"), "caf\xef\xbf\xbd");
    arena_release(&arena);
}

static void random_names_are_hex_and_differ(void **state)
{
    (void)state;
    Arena arena = {0};
    const char *name = text_random(&arena, 32);
    assert_true(g_regex_match_simple("^[0-9a-f]{32}$", name, 0, 0));
    assert_string_not_equal(name, text_random(&arena, 32));
    arena_release(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_written_as_printf_writes_them),
        cmocka_unit_test(only_broken_letters_are_replaced),
        cmocka_unit_test(random_names_are_hex_and_differ),
    };
    return cmocka_run_group_tests_name("text", tests, NULL, NULL);
}
