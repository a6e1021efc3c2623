/* XXH3, from xxHash. Every variant gives the same value. */
#ifndef UTIL_HASH_H
#define UTIL_HASH_H

#include <stdint.h>

#include "util/slice.h"

/* Uses the fastest variant that the processor runs. */
uint64_t hash_bytes(struct slice bytes);

uint64_t hash_bytes_portable(struct slice bytes);
uint64_t hash_bytes_avx2(struct slice bytes);

#endif
