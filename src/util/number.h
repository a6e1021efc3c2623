/*
 * Reading and adding numbers. Each take_ function removes a number from the front of `text`.
 * If none is there, or it does not fit, it returns false and leaves `text` alone.
 */
#ifndef UTIL_NUMBER_H
#define UTIL_NUMBER_H

#include <endian.h>
#include <stdint.h>

#include "util/slice.h"

#define NANOSECONDS_PER_SECOND UINT64_C(1000000000)

/* Sums stop here, so that they fit the signed integers of SQL and JSON readers. */
#define SUM_LIMIT ((uint64_t)INT64_MAX)

/* `sum` must not be over SUM_LIMIT already. */
static inline uint64_t saturating_add(uint64_t sum, uint64_t amount)
{
    return amount > SUM_LIMIT - sum ? SUM_LIMIT : sum + amount;
}

static inline uint64_t saturating_multiply(uint64_t count, uint64_t amount)
{
    uint64_t product;
    return __builtin_mul_overflow(count, amount, &product) ? SUM_LIMIT : saturating_add(0, product);
}

static inline uint64_t saturating_subtract(uint64_t sum, uint64_t amount)
{
    return sum > amount ? sum - amount : 0;
}

/* A residue is what a rounded number lacks of its true value, in billionths. */
enum {
    RESIDUE_UNIT = 1000000000
};

/* Corrects `rounded` by 1 where its residue and the earlier ones, in `*carry`, pass a half. */
static inline uint64_t round_with_carry(uint64_t rounded, int32_t residue, int32_t *carry)
{
    *carry += residue;
    int step = (*carry >= RESIDUE_UNIT / 2) - (*carry < -RESIDUE_UNIT / 2);
    *carry -= step * RESIDUE_UNIT;
    return step < 0 ? rounded - 1 : saturating_add(rounded, (uint64_t)step);
}

/* Without a processor flag, the compiler's built-in for this is a library call. */
static inline size_t count_bits(uint64_t bits)
{
    bits -= bits >> 1 & UINT64_C(0x5555555555555555);
    bits = (bits & UINT64_C(0x3333333333333333)) + (bits >> 2 & UINT64_C(0x3333333333333333));
    bits = (bits + (bits >> 4)) & UINT64_C(0x0f0f0f0f0f0f0f0f);
    return (size_t)(bits * UINT64_C(0x0101010101010101) >> 56);
}

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/* A character of a C identifier. */
static inline bool is_word(char c)
{
    return is_letter(c) || is_digit(c) || c == '_';
}

/* One more than the value of each hexadecimal digit; 0 for other bytes. */
extern const uint8_t hex_digit_ranks[256];

static inline bool is_hex_digit(char c)
{
    return hex_digit_ranks[(uint8_t)c] != 0;
}

/* Reads the eight bytes at `digits` at once, if all are digits or a to f. */
static inline bool read_eight_hex_digits(const char *digits, uint64_t *value)
{
    const uint64_t ones = UINT64_C(0x0101010101010101);
    uint64_t bytes;
    memcpy(&bytes, digits, sizeof bytes);
    bytes = be64toh(bytes);

    /* Each byte is turned into its value, and is a digit if that turns back into the same byte. */
    uint64_t nibbles = ((bytes & ones * 0x0f) + (bytes >> 6 & ones) * 9) & ones * 0x0f;
    uint64_t are_letters = (nibbles + ones * 6) >> 4 & ones;
    if (nibbles + ones * '0' + are_letters * ('a' - '0' - 10) != bytes)
        return false;

    uint64_t pairs = (nibbles | nibbles >> 4) & UINT64_C(0x00ff00ff00ff00ff);
    uint64_t fours = (pairs | pairs >> 8) & UINT64_C(0x0000ffff0000ffff);
    *value = (fours | fours >> 16) & UINT32_MAX;
    return true;
}

/* Likewise, if all are decimal digits. */
static inline bool read_eight_digits(const char *digits, uint64_t *value)
{
    const uint64_t ones = UINT64_C(0x0101010101010101);
    uint64_t bytes;
    memcpy(&bytes, digits, sizeof bytes);
    uint64_t units = le64toh(bytes) ^ ones * '0';
    if ((units | (units + ones * 6)) & ones * 0xf0)
        return false;

    uint64_t pairs = (units * 10 + (units >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
    uint64_t fours = (pairs * 100 + (pairs >> 16)) & UINT64_C(0x0000ffff0000ffff);
    *value = (fours * 10000 + (fours >> 32)) & UINT32_MAX;
    return true;
}

/* Hexadecimal digits, without 0x. */
static inline bool take_hex(struct slice *text, uint64_t *value)
{
    uint64_t sum = 0;
    size_t size = text->size >= 8 && read_eight_hex_digits(text->data, &sum) ? 8 : 0;
    for (; size < text->size && is_hex_digit(text->data[size]); size++)
        sum = sum << 4 | (hex_digit_ranks[(uint8_t)text->data[size]] - 1U);
    if (size == 0 || size > 16)
        return false;
    *text = slice_after(*text, size);
    *value = sum;
    return true;
}

bool take_decimal(struct slice *text, uint64_t *value);

/* Decimal, perhaps negative, or hexadecimal after 0x. Negative values are two's complement. */
bool take_integer(struct slice *text, uint64_t *value);

/* The digits after a decimal point, if any. Those beyond the ninth are dropped. */
uint32_t take_billionths(struct slice *decimals);

/* Seconds with optional decimals. */
bool take_seconds(struct slice *text, uint64_t *nanoseconds);

/* Whether `text` is one or more decimal digits and nothing else. */
bool is_all_digits(struct slice text);

#endif
