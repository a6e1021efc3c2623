/* Numbers as people read them. */
#ifndef UTIL_UNITS_H
#define UTIL_UNITS_H

#include <stdint.h>

struct human {
    char text[64];
};

/* "1,234,567" */
struct human human_count(uint64_t count);

/* "1 read", "1,200 reads" */
struct human human_amount(uint64_t count, const char *noun);

/* "512 B", "4.0 KiB", "73.4 MiB", "120 GiB" */
struct human human_bytes(uint64_t bytes);

#endif
