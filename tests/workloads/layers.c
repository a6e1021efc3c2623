/*
 * Writes 4321 bytes through main, outer, folded_in and save, of which folded_in is inlined. With
 * SECOND_UNIT it is instead a unit to link with that, whose constructor writes 1234 in a like way.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef SECOND_UNIT
#define NAME(name) second_##name
#define SIZE 1234
#else
#define NAME(name) name
#define SIZE 4321
#endif

static char block[SIZE];
static volatile ssize_t written;

__attribute__((noinline)) void NAME(save)(int fd)
{
    written = write(fd, block, sizeof block);
}

/* The unlikely branch gives it several ranges of code. */
static inline __attribute__((always_inline)) void NAME(folded_in)(int fd)
{
    if (__builtin_expect(fd < 0, 0))
        exit((int)written + 1);
    NAME(save)(fd);
    written++;
}

__attribute__((noinline)) void NAME(outer)(int fd)
{
    NAME(folded_in)(fd);
    written++;
}

#ifdef SECOND_UNIT
__attribute__((constructor))
#endif
int NAME(main)(void)
{
    NAME(outer)(open("/dev/null", O_WRONLY));
    return written != SIZE + 2;
}
