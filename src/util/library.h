/* Libraries that few runs need are loaded at their first use, since each would slow every start. */
#ifndef UTIL_LIBRARY_H
#define UTIL_LIBRARY_H

#include <dlfcn.h>
#include <stddef.h>

#include "util/memory.h"

enum {
    LARGEST_LIBRARY = 32 << 20 /* With those that it needs. */
};

static inline void *library_symbol(const char *library, const char *name)
{
    void *loaded = dlopen(library, RTLD_LAZY);
    if (!loaded)
        require_room(LARGEST_LIBRARY);
    return loaded ? dlsym(loaded, name) : NULL;
}

/* The function, with the type that its header declares; or NULL. The library stays loaded. */
#define LIBRARY_FUNCTION(library, name) ((__typeof__(&(name)))library_symbol(library, #name))

#endif
