/* Loads each library named on the command line in turn, where the last one was, and calls it. */
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

#ifdef PLUGIN_FUNCTION

#ifndef PLUGIN_BYTES
#define PLUGIN_BYTES 1
#endif

__attribute__((noinline)) ssize_t PLUGIN_FUNCTION(void)
{
    char bytes[PLUGIN_BYTES];
    return read(-1, bytes, sizeof bytes) + 1;
}

ssize_t plugin_entry(void)
{
    return PLUGIN_FUNCTION() + 1;
}

#else

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);
        ssize_t (*entry)(void) = library ? (ssize_t(*)(void))dlsym(library, "plugin_entry") : NULL;
        if (!entry)
            return 1;
        entry();
        printf("%p\n", (void *)entry);
        dlclose(library);
    }
    return 0;
}

#endif
