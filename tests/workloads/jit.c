/* Reads from generated code that keeps a frame pointer, and prints the path of its perf map. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "ledger.h"

/* x86-64: push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; ret */
static const unsigned char trampoline[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};

SITE called_from_jit(void)
{
    char bytes[21];
    if (read(-1, bytes, sizeof bytes) > 0)
        _exit(1);
}

int main(void)
{
    void *code = mmap(NULL, sizeof trampoline, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    if (code == MAP_FAILED || !map)
        return 1;
    fprintf(map, "%lx 8 replaced\n%lx 8 JS:*step a.js:1\n", (unsigned long)code,
            (unsigned long)code);
    fclose(map);
    puts(path);

    memcpy(code, trampoline, sizeof trampoline);
    ((void (*)(void (*)(void)))code)(called_from_jit);
    STAY();
    return 0;
}
