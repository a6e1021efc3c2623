#include "util/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "util/cpu.h"

uint64_t hash_bytes_portable(struct slice bytes)
{
    return XXH3_64bits(bytes.data, bytes.size);
}

uint64_t hash_bytes(struct slice bytes)
{
#if BUILT_WITH_AVX2
    /* XXH3 uses no vectors on shorter input. */
    if (bytes.size > 240 && cpu_has_avx2())
        return hash_bytes_avx2(bytes);
#endif
    return hash_bytes_portable(bytes);
}
