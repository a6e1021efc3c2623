#include "util/number.h"

const uint8_t hex_digit_ranks[256] = {
    ['0'] = 1,  ['1'] = 2,  ['2'] = 3,  ['3'] = 4,  ['4'] = 5,  ['5'] = 6,  ['6'] = 7,  ['7'] = 8,
    ['8'] = 9,  ['9'] = 10, ['a'] = 11, ['b'] = 12, ['c'] = 13, ['d'] = 14, ['e'] = 15, ['f'] = 16,
    ['A'] = 11, ['B'] = 12, ['C'] = 13, ['D'] = 14, ['E'] = 15, ['F'] = 16,
};

bool take_decimal(struct slice *text, uint64_t *value)
{
    uint64_t sum = 0;
    size_t size = 0;
    for (; size < text->size && is_digit(text->data[size]); size++) {
        uint64_t digit = (uint64_t)(text->data[size] - '0');
        if (size >= 19 && sum > (UINT64_MAX - digit) / 10)
            return false;
        sum = sum * 10 + digit;
    }
    if (size == 0)
        return false;
    *text = slice_after(*text, size);
    *value = sum;
    return true;
}

bool take_integer(struct slice *text, uint64_t *value)
{
    struct slice rest = *text;
    if (slice_drop_prefix(&rest, "0x")) {
        if (!take_hex(&rest, value))
            return false;
    } else {
        bool negative = slice_drop_prefix(&rest, "-");
        if (!take_decimal(&rest, value))
            return false;
        if (negative)
            *value = 0 - *value;
    }
    *text = rest;
    return true;
}

uint32_t take_billionths(struct slice *decimals)
{
    static const uint32_t scales[] = {1000000000, 100000000, 10000000, 1000000, 100000,
                                      10000,      1000,      100,      10,      1};
    struct slice rest = *decimals;
    uint32_t fraction = 0;
    size_t count = 0;
    for (; count < 9 && count < rest.size && is_digit(rest.data[count]); count++)
        fraction = fraction * 10 + (uint32_t)(rest.data[count] - '0');
    rest = slice_after(rest, count);
    while (rest.size && is_digit(rest.data[0]))
        rest = slice_after(rest, 1);
    *decimals = rest;
    return fraction * scales[count];
}

bool take_seconds(struct slice *text, uint64_t *nanoseconds)
{
    struct slice rest = *text;
    uint64_t seconds;
    if (!take_decimal(&rest, &seconds) || seconds >= UINT64_MAX / NANOSECONDS_PER_SECOND)
        return false;
    uint32_t fraction = slice_drop_prefix(&rest, ".") ? take_billionths(&rest) : 0;
    *text = rest;
    *nanoseconds = seconds * NANOSECONDS_PER_SECOND + fraction;
    return true;
}

bool is_all_digits(struct slice text)
{
    for (size_t i = 0; i < text.size; i++)
        if (!is_digit(text.data[i]))
            return false;
    return text.size > 0;
}
