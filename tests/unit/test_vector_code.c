#include "support.h"

#include <stdlib.h>

#include "input/text/scan.h"
#include "util/hash.h"
#include "util/memory.h"

static void portable_scanner_finds_the_block(void **state)
{
    (void)state;
    assert_int_equal(portable_scanner.tab_block_size(SLICE("\ta\n\tb\n\nc")), 6);
    assert_int_equal(portable_scanner.tab_block_size(SLICE("\ta\n\tb\n")), 0);
    assert_int_equal(portable_scanner.count_lines(SLICE("\ta\n\tb\n\nc")), 3);
}

static void vector_code_agrees_with_portable_code(void **state)
{
    (void)state;
    const struct scanner *vector = best_scanner();
    if (vector == &portable_scanner) {
        print_message("this processor runs none of the vector code\n");
        skip();
    }

    uint64_t seed = 2;
    for (int round = 0; round < 5000; round++) {
        /* An allocation of the exact size lets the sanitizer catch a read beyond it. */
        size_t size = random_below(&seed, 700);
        char *bytes = must_malloc(size);
        for (size_t i = 0; i < size; i++) {
            bool leads_frame = i && bytes[i - 1] == '\n' && random_below(&seed, 12);
            bytes[i] = (char)(leads_frame               ? '\t'
                              : random_below(&seed, 15) ? random_below(&seed, 256)
                                                        : '\n');
        }
        struct slice text = {bytes, size};
        assert_int_equal(vector->tab_block_size(text), portable_scanner.tab_block_size(text));
        assert_int_equal(vector->count_lines(text), portable_scanner.count_lines(text));
        assert_int_equal(hash_bytes(text), hash_bytes_portable(text));
        free(bytes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(portable_scanner_finds_the_block),
        cmocka_unit_test(vector_code_agrees_with_portable_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
