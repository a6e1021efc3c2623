#include "support.h"

#include "stack/binary/symbol_list.h"
#include "stack/unwind/address_space.h"

static void mappings_agree_with_a_plain_array(void **state)
{
    (void)state;
    enum {
        SIZE = 64
    };
    struct binary binaries[3];
    struct {
        const struct binary *binary;
        uint64_t position;
    } expected[SIZE] = {0};
    struct address_space space = {0};
    uint32_t versions = 0;
    uint64_t seed = 4;

    for (int round = 0; round < 3000; round++) {
        uint64_t start = random_below(&seed, SIZE);
        uint64_t end = start + random_below(&seed, SIZE - start + 1) / (1 + random_below(&seed, 6));
        uint64_t which = random_below(&seed, COUNT_OF(binaries) + 1);
        struct mapping mapping = {start, end, random_below(&seed, 1000),
                                  which ? &binaries[which - 1] : NULL};
        address_space_map(&space, mapping, &versions);

        for (uint64_t address = 0; address < SIZE; address++) {
            if (address >= start && address < end) {
                expected[address].binary = mapping.binary;
                expected[address].position = address - start + mapping.offset;
            }
            const struct mapping *found = address_space_find(&space, address);
            assert_ptr_equal(found ? found->binary : NULL, expected[address].binary);
            if (found)
                assert_int_equal(position_in_binary(found, address), expected[address].position);
        }
    }
    address_space_deinit(&space);
}

static const char *name_at(const struct symbol_table *table, uint64_t address)
{
    const struct symbol *symbol = symbol_table_find(table, address);
    return symbol ? symbol->name : "none";
}

static void the_public_alias_is_chosen(void **state)
{
    (void)state;
    struct symbol_table table = {0};
    symbol_table_add(&table, (struct symbol){10, 20, "__GI___libc_read", .is_local = true});
    symbol_table_add(&table, (struct symbol){10, 20, "__read", .is_local = false});
    symbol_table_add(&table, (struct symbol){15, 99, "label", .is_unsized = true});
    symbol_table_add(&table, (struct symbol){10, 20, "read", .is_local = false});
    symbol_table_finish(&table);
    assert_string_equal(name_at(&table, 9), "none");
    assert_string_equal(name_at(&table, 19), "read");
    assert_string_equal(name_at(&table, 20), "none");
    symbol_table_deinit(&table);
}

static void symbols_are_found_whatever_their_order(void **state)
{
    (void)state;
    const uint64_t scatter = UINT64_C(0x9e3779b97f4a7c10);
    for (uint64_t count = 0; count < 70; count++) {
        struct symbol_table table = {0};
        for (uint64_t i = 1; i <= count; i++)
            symbol_table_add(&table, (struct symbol){i * scatter, i * scatter + 8, .name = "f"});
        symbol_table_finish(&table);
        for (uint64_t i = 1; i <= count; i++) {
            assert_int_equal(symbol_table_find(&table, i * scatter + i % 8)->start, i * scatter);
            assert_null(symbol_table_find(&table, i * scatter - 1));
        }
        symbol_table_deinit(&table);
    }
}

static void newer_jit_code_replaces_older(void **state)
{
    (void)state;
    struct buffer text = {0};
    struct symbol_table table = {0};
    buffer_add(&text, SLICE("120 10 old inner\nnot a symbol\n0x100 0x28 new code\r\n200 8 last"));
    parse_perf_map(&text, &table);
    assert_string_equal(name_at(&table, 0x121), "new code");
    assert_string_equal(name_at(&table, 0x129), "old inner");
    assert_string_equal(name_at(&table, 0x207), "last");
    symbol_table_deinit(&table);
    buffer_deinit(&text);
}

static void a_moved_kernel_is_moved_back(void **state)
{
    (void)state;
    struct buffer text = {0};
    struct symbol_table table = {0};
    buffer_add(&text,
               SLICE("9000 T _text\n9100 t vfs_read\n9200 d data\n9300 t xfs_read\t[xfs]\n"));
    parse_kallsyms(&text, SLICE("_text"), 0x1000, &table);
    assert_string_equal(name_at(&table, 0x10ff), "_text");
    assert_string_equal(name_at(&table, 0x1300), "vfs_read");
    symbol_table_deinit(&table);
    buffer_deinit(&text);
}

static void an_ebpf_program_of_today_names_nothing(void **state)
{
    (void)state;
    struct buffer text = {0};
    struct symbol_table table = {0};
    buffer_add(&text, SLICE("9000 t xfs_read\t[xfs]\nc0000000 t bpf_prog_1f_enter\t[bpf]\n"));
    parse_kallsyms(&text, SLICE(""), 0, &table);
    assert_string_equal(name_at(&table, 0x9001), "xfs_read");
    assert_null(symbol_table_find(&table, 0xc0000001));
    symbol_table_deinit(&table);
    buffer_deinit(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mappings_agree_with_a_plain_array),
        cmocka_unit_test(the_public_alias_is_chosen),
        cmocka_unit_test(symbols_are_found_whatever_their_order),
        cmocka_unit_test(newer_jit_code_replaces_older),
        cmocka_unit_test(a_moved_kernel_is_moved_back),
        cmocka_unit_test(an_ebpf_program_of_today_names_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
