/* A library in which hidden code follows exported labels that have no size. For x86-64. */
#include <fcntl.h>
#include <unistd.h>

static char block[4321];

/* It makes the write itself, after a branch over a return. */
long labelled_write(int fd, const void *bytes, size_t size);
__asm__(".text\n.globl labelled_write\n.type labelled_write, @function\n"
        "labelled_write: test %rdx, %rdx\njnz 1f\nret\n1: mov $1, %eax\nsyscall\nret");

static __attribute__((noinline)) long hidden(int fd)
{
    return labelled_write(fd, block, sizeof block) + 1;
}

__attribute__((constructor)) void entry(void)
{
    if (hidden(open("/dev/null", O_WRONLY)) < 0)
        _exit(1);
}
