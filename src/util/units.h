/* Numbers as people read them. */
#ifndef UTIL_UNITS_H
#define UTIL_UNITS_H

#include <stdint.h>

struct human {
    char text[96];
};

/* "1,234,567" */
struct human human_count(uint64_t count);

/* "1234567" */
struct human exact_count(uint64_t count);

/* "1 read", "1,200 reads" */
struct human human_amount(uint64_t count, const char *noun);

/* "512 B", "4.0 KiB", "73.4 MiB", "120 GiB" */
struct human human_bytes(uint64_t bytes);

/* "850 ns", "12.5 ms", "340 s" */
struct human human_time(uint64_t nanoseconds);

/* "12.5%". Rounding never makes a part look like none or all. */
struct human human_share(uint64_t part, uint64_t whole);

/* "3 of 200 NOUNS (1.5%)", with the share rounded likewise. */
struct human human_part(uint64_t part, uint64_t whole, const char *nouns);

#endif
