#include "util/hash.h"

/* xxHash picks its vector code from the flags that this file is compiled with. */
#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t hash_bytes_avx2(struct slice bytes)
{
    return XXH3_64bits(bytes.data, bytes.size);
}
