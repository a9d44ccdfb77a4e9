/* Signatures against AWS's published example, and address ranges against arithmetic. */
#include "server/networks.h"
#include "storage/s3/signature.h"

#include <arpa/inet.h>
#include <setjmp.h>
#include <stdarg.h>
#undef fail
#include <cmocka.h>

/* "get-vanilla", of AWS's test suite for Signature Version 4. */
static void a_signature_is_awss(void **state)
{
    (void)state;
    Arena arena = {0};
    Parameter headers[] = {{"host", "example.amazonaws.com"}, {"x-amz-date", "20150830T123600Z"}};
    CanonicalRequest request = {.method = "GET",
                                .path = "/",
                                .query = "",
                                .headers = {.items = headers, .count = 2},
                                .payload_sha256 = signature_hash(&arena, (Bytes){0}),
                                .stamp = "20150830T123600Z",
                                .scope = "20150830/us-east-1/service/aws4_request"};
    SigningKey key = signature_key(&arena, "wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY", request.scope);
    assert_string_equal(signature_of(&arena, &request, &key),
                        "5fa00fa31553b73ebf1942676e86291e8372ff2a2260956d9b8aae1d763fbf31");
    Parameter query[] = {{"b", "2"}, {"a b", "é/"}, {"b", "1"}, {"a-", ""}};
    assert_string_equal(signature_query(&arena, (Parameters){.items = query, .count = 4}),
                        "a%20b=%C3%A9%2F&a-=&b=1&b=2");
    arena_release(&arena);
}

static bool holds(const char *range, const char *address)
{
    Network network;
    Error error = {0};
    assert_true(network_parse(range, &network, &error));
    struct sockaddr_in short_form = {.sin_family = AF_INET};
    struct sockaddr_in6 long_form = {.sin6_family = AF_INET6};
    bool is_ipv4 = inet_pton(AF_INET, address, &short_form.sin_addr) == 1;
    assert_true(is_ipv4 || inet_pton(AF_INET6, address, &long_form.sin6_addr) == 1);
    return networks_contain((Networks){.items = &network, .count = 1},
                            is_ipv4 ? (struct sockaddr *)&short_form : (struct sockaddr *)&long_form);
}

static void families_stay_apart(void **state)
{
    (void)state;
    assert_true(holds("10.0.0.0/8", "::ffff:10.1.2.3"));
    assert_true(holds("fd00::/8", "fdff::1"));
    assert_true(holds("::1", "::1"));
    assert_false(holds("fd00::/8", "fc00::1"));
    assert_false(holds("2001:db8::/127", "2001:db8::2"));
    assert_false(holds("::/0", "10.1.2.3"));
    assert_false(holds("::/0", "::ffff:10.1.2.3"));
    assert_false(holds("0.0.0.0/0", "::1"));
    static const char *const wrong[] = {"", "/8", "10.0.0.0/", "10/8", "10.0.0.0/-1", "::/129", "10.0.0.1/31", "[::1]"};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
        assert_false(network_parse(wrong[i], &(Network){0}, &(Error){0}));
}

static char *dotted(uint32_t address)
{
    return g_strdup_printf("%u.%u.%u.%u", address >> 24, address >> 16 & 255, address >> 8 & 255, address & 255);
}

static void a_range_holds_what_shares_its_first_bits(void **state)
{
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(8);
    for (unsigned bits = 0; bits <= 32; bits++)
        for (unsigned flipped = 0; flipped < 32; flipped++) {
            uint32_t inside = g_rand_int(random), mask = (uint32_t)(UINT64_MAX << (32 - bits));
            g_autofree char *start = dotted(inside & mask), *range = g_strdup_printf("%s/%u", start, bits);
            g_autofree char *address = dotted(inside ^ (0x80000000U >> flipped));
            assert_int_equal(holds(range, address), flipped >= bits);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_signature_is_awss), cmocka_unit_test(families_stay_apart),
                                       cmocka_unit_test(a_range_holds_what_shares_its_first_bits)};
    return cmocka_run_group_tests_name("access", tests, NULL, NULL);
}
