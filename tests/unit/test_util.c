#include "support.h"
#include "util/buffer.h"

#include <stdio.h>
#include <stdlib.h>

#include "util/number.h"
#include "util/table.h"

static uint64_t same_hash(const void *owner, uint32_t id)
{
    (void)owner;
    (void)id;
    return 7;
}

static void an_index_offers_every_id_with_the_hash(void **state)
{
    (void)state;
    struct id_index index;
    id_index_init(&index);
    for (uint32_t id = 0; id < 300; id++)
        id_index_add(&index, id * id * id * 80, 7, same_hash, NULL);
    struct id_search search = id_search_for(7);
    for (uint32_t id = 0; id < 300; id++)
        assert_int_equal(id_index_next(&index, &search), id * id * id * 80);
    assert_int_equal(id_index_next(&index, &search), TABLE_MISSING);
    id_index_deinit(&index);
}

static void equal_hashes_do_not_merge_keys(void **state)
{
    (void)state;
    struct table table;
    table_init(&table, 0);
    table_intern(&table, SLICE("kept"));
    assert_int_equal(table_find_hashed(&table, SLICE("kelp"), hash_bytes(SLICE("kept"))),
                     TABLE_MISSING);
    table_deinit(&table);
}

static void values_survive_growth_and_start_at_zero(void **state)
{
    (void)state;
    struct table table;
    table_init(&table, sizeof(uint64_t));
    for (int round = 0; round < 2; round++) {
        for (uint64_t i = 0; i < 30000; i++) {
            uint64_t key = i % 10000;
            *(uint64_t *)table_at(&table, KEY_OF(key)) += key;
        }
        assert_int_equal(table.count, 10000);
        for (uint64_t key = 0; key < 10000; key++)
            assert_int_equal(*(uint64_t *)table_get(&table, KEY_OF(key)), 3 * key);
        table_clear(&table);
    }
    table_deinit(&table);
}

static void hexadecimal_agrees_with_libc(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 100000; round++) {
        char text[20] = {0};
        size_t size = random_below(&seed, sizeof text);
        for (size_t i = 0; i < size; i++)
            text[i] = "0123456789abcdef"[random_below(&seed, 16)];
        char other = (char)random_below(&seed, 256);
        if (size && other != 'x' && other != 'X')
            text[random_below(&seed, size)] = other;

        size_t digits = strspn(text, "0123456789abcdefABCDEF");
        struct slice rest = {text, size};
        uint64_t value = 0;
        assert_int_equal(take_hex(&rest, &value), digits > 0 && digits <= 16);
        if (digits > 0 && digits <= 16) {
            assert_int_equal(value, strtoull(text, NULL, 16));
            assert_int_equal(rest.size, size - digits);
        }
    }
}

static void decimals_are_written_as_libc_does(void **state)
{
    (void)state;
    struct buffer own = {0}, expected = {0};
    for (uint64_t power = 1, count = 0; count < 20; count++, power *= 10) {
        const uint64_t values[] = {power - 1, power, power + 5, UINT64_MAX / power};
        for (size_t i = 0; i < COUNT_OF(values); i++) {
            buffer_add_decimal(&own, values[i]);
            buffer_printf(&expected, "%llu", (unsigned long long)values[i]);
        }
    }
    assert_string_equal(buffer_string(&own), buffer_string(&expected));
    buffer_deinit(&own);
    buffer_deinit(&expected);
}

static void numbers_that_do_not_fit_are_refused(void **state)
{
    (void)state;
    uint64_t value = 0;
    assert_true(take_decimal(&SLICE("18446744073709551615"), &value));
    assert_int_equal(value, UINT64_MAX);
    assert_false(take_decimal(&SLICE("18446744073709551616"), &value));
    assert_false(take_seconds(&SLICE("18446744074.0"), &value));
    assert_true(take_seconds(&SLICE("812.1000000019"), &value));
    assert_int_equal(value, 812100000001);
    assert_int_equal(saturating_add(SUM_LIMIT - 1, UINT64_MAX), SUM_LIMIT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_index_offers_every_id_with_the_hash),
        cmocka_unit_test(equal_hashes_do_not_merge_keys),
        cmocka_unit_test(values_survive_growth_and_start_at_zero),
        cmocka_unit_test(hexadecimal_agrees_with_libc),
        cmocka_unit_test(decimals_are_written_as_libc_does),
        cmocka_unit_test(numbers_that_do_not_fit_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
