/* Which vector code this build has, and whether this processor runs it. */
#ifndef UTIL_CPU_H
#define UTIL_CPU_H

#include <stdbool.h>

/* The Makefile compiles files named *_avx2.c for AVX2, and only for x86-64. */
#if defined(__x86_64__)
#define BUILT_WITH_AVX2 1

static inline bool cpu_has_avx2(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("popcnt");
}
#else
#define BUILT_WITH_AVX2 0
#endif

#endif
