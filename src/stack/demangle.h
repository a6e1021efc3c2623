/* Demangling of C++, Rust and D symbols, by libiberty. */
#ifndef STACK_DEMANGLE_H
#define STACK_DEMANGLE_H

#include "util/buffer.h"

/* A few hundred mangled bytes can stand for gigabytes. Such names stay mangled. */
enum {
    MAX_DEMANGLED_SIZE = 64 << 10
};

enum demangle_detail {
    DEMANGLE_NAME_ONLY,
    DEMANGLE_WITH_PARAMETERS,
};

/*
 * Appends the demangled symbol to `out`, or the symbol itself if it is not mangled. Rust names
 * lose their hash, and half-demangled ones are finished. A suffix such as "@plt" stays.
 */
void demangle(struct slice symbol, enum demangle_detail detail, struct buffer *out);

/* Whether it starts as the names of C++, Rust and D do. */
static inline bool may_be_mangled(struct slice symbol)
{
    return slice_starts(symbol, "_Z") || slice_starts(symbol, "_R") || slice_starts(symbol, "_D");
}

#endif
