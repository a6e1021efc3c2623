#include "input/text/scan.h"

#include <immintrin.h>
#include <stdint.h>

enum {
    STEP = 2 * sizeof(__m256i)
};

static __m256i matches(const char *bytes, char wanted)
{
    return _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)bytes), _mm256_set1_epi8(wanted));
}

static __m256i block_ends(const char *bytes)
{
    return _mm256_andnot_si256(matches(bytes + 1, '\t'), matches(bytes, '\n'));
}

static uint64_t bits_of(__m256i low, __m256i high)
{
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)(uint32_t)_mm256_movemask_epi8(high)
                                                     << 32;
}

static size_t tab_block_size(struct slice text)
{
    size_t at = 0;
    for (; at + STEP < text.size; at += STEP) {
        __m256i low = block_ends(text.data + at);
        __m256i high = block_ends(text.data + at + sizeof(__m256i));
        if (_mm256_movemask_epi8(_mm256_or_si256(low, high)))
            return at + (size_t)__builtin_ctzll(bits_of(low, high)) + 1;
    }
    size_t in_rest = portable_scanner.tab_block_size(slice_after(text, at));
    return in_rest ? at + in_rest : 0;
}

static size_t count_lines(struct slice text)
{
    size_t count = 0;
    size_t at = 0;
    for (; at + STEP <= text.size; at += STEP) {
        const char *bytes = text.data + at;
        uint64_t bits = bits_of(matches(bytes, '\n'), matches(bytes + sizeof(__m256i), '\n'));
        count += (size_t)__builtin_popcountll(bits);
    }
    return count + portable_scanner.count_lines(slice_after(text, at));
}

const struct scanner avx2_scanner = {tab_block_size, count_lines};
