/*
 * Writes 4321 bytes from `save`, which is reached through code or stacks that no plain file
 * describes. Its generated code is for x86-64.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "gate.h"
#include "ledger.h"

enum {
    PAGE = 4096,
    CODE_OFFSET = 64,
    RELOADS = 40,
    ROUNDS = 3, /* eBPF walks by its rules only after the first. */
};

static char block[4321];

SITE save(void)
{
    int fd = open("/dev/null", O_WRONLY);
    require(write(fd, block, sizeof block) == sizeof block && close(fd) == 0);
}

SITE save_often(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        save();
        usleep(20000);
    }
}

/* push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; ret */
static const unsigned char trampoline[8] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};

static char *generate(int fd)
{
    char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
                      fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd, 0);
    require(page != MAP_FAILED);
    return memcpy(page + CODE_OFFSET, trampoline, sizeof trampoline);
}

static inline __attribute__((always_inline)) void save_through(const char *code)
{
    ((void (*)(void (*)(void)))code)(save_often);
    STAY();
}

/* It prints the map's path. */
static void write_perf_map(const char *code)
{
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    require(map != NULL);
    fprintf(map, "%lx 8 %s\n", (unsigned long)code, getenv("NAME") ? getenv("NAME") : "generated");
    fclose(map);
    puts(path);
}

SITE with_perf_map(void)
{
    char *code = generate(-1);
    write_perf_map(code);
    save_through(code);
}

SITE in_memfd(void)
{
    int fd = memfd_create("code", 0);
    require(ftruncate(fd, PAGE) == 0);
    char *code = generate(fd);
    write_perf_map(code);
    save_through(code);
}

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

SITE with_jitdump(void)
{
    uint64_t code = (uint64_t)generate(-1);
    uint32_t pid = (uint32_t)getpid();
    char path[64];
    snprintf(path, sizeof path, "jit-%u.dump", pid);
    int fd = open(path, O_RDWR | O_CREAT, 0600);
    struct {
        uint32_t magic, version, size, machine, padding, pid;
        uint64_t time, flags;
        struct {
            uint32_t kind, size;
            uint64_t time;
            uint32_t pid, tid;
            uint64_t address, start, code_size, index;
            char name[sizeof "generated"], code[sizeof trampoline];
        } __attribute__((packed)) load;
    } __attribute__((packed)) dump = {
        0x4a695444,
        1,
        40,
        EM_X86_64,
        0,
        pid,
        now(),
        0,
        {0, sizeof dump.load, now(), pid, pid, code, code, sizeof trampoline, 1, "generated", ""}};
    memcpy(dump.load.code, trampoline, sizeof trampoline);
    require(write(fd, &dump, sizeof dump) == sizeof dump);
    require(mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) != MAP_FAILED);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the dump has it as a number. */
    save_through((const char *)code);
}

/* It moves the code of the binary that has the address `inside`. */
static int move_code(struct dl_phdr_info *binary, size_t info_size, void *inside)
{
    (void)info_size;
    for (const ElfW(Phdr) *part = binary->dlpi_phdr; part < binary->dlpi_phdr + binary->dlpi_phnum;
         part++) {
        uintptr_t start = binary->dlpi_addr + part->p_vaddr;
        if (part->p_type != PT_LOAD || (uintptr_t)inside - start >= part->p_memsz)
            continue;
        char *first = (char *)inside - ((uintptr_t)inside - start / PAGE * PAGE);
        size_t size = (start % PAGE + part->p_memsz + PAGE - 1) / PAGE * PAGE;
        char *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        memcpy(copy, first, size);
        /* Only a change of protection makes perf report the new mapping. */
        require(mprotect(copy, size, PROT_READ | PROT_WRITE | PROT_EXEC) == 0 &&
                mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, first) == first &&
                mprotect(first, size, PROT_READ | PROT_EXEC) == 0);
    }
    return 0;
}

SITE move_program(void)
{
    dl_iterate_phdr(move_code, (void *)save);
}

SITE move_libc(void)
{
    dl_iterate_phdr(move_code, dlsym(RTLD_DEFAULT, "write"));
}

/* The generated code takes the place of a library's. */
SITE after_unloading(void)
{
    void *library = dlopen("./a.so", RTLD_NOW);
    require(library != NULL);
    char *entry = dlsym(library, "plugin_entry");
    dlclose(library);
    require(mmap(entry - (uintptr_t)entry % PAGE, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED);
    write_perf_map(memcpy(entry, trampoline, sizeof trampoline));
    save_through(entry);
}

SITE on_made_stack(void)
{
    static ucontext_t own, made;
    static char stack[64 << 10];
    getcontext(&made);
    made.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    made.uc_link = &own;
    makecontext(&made, save_often, 0);
    swapcontext(&own, &made);
}

/* Nothing shows how far this moves the stack pointer. */
void opaque(void (*callee)(void));
__asm__(".text\n.type opaque, @function\nopaque: push %rbx\nmov %rsp, %rbx\nand $-64, %rsp\n"
        "call *%rdi\nmov %rbx, %rsp\npop %rbx\nret\n.size opaque, . - opaque");

SITE through_opaque_code(void)
{
    opaque(save_often);
    STAY();
}

/* By its instructions, this returns to the start of `save`, where no call was made. */
void misleading(void (*callee)(void), void (*decoy)(void));
__asm__(".text\n.type misleading, @function\nmisleading: push %rbx\nmov %rsp, %rbx\njmp 2f\n"
        ".size misleading, . - misleading\n2: add $2, %rsi\npush %rsi\npush %rsi\ncall *%rdi\n"
        "test %rbx, %rbx\njnz 1f\npop %rax\nret\n1: mov %rbx, %rsp\npop %rbx\nret");

SITE through_misleading_code(void)
{
    misleading(save_often, save);
    STAY();
}

/* a.so and b.so take turns as p.so. Each reads once, and is unloaded at once. */
static void reload(int deletes)
{
    for (int round = 0; round < RELOADS; round++) {
        int from = open(round % 2 ? "b.so" : "a.so", O_RDONLY);
        int to = open("p.so", O_WRONLY | O_CREAT | O_TRUNC, 0700);
        require(sendfile(to, from, NULL, 1 << 20) > 0 && close(from) == 0 && close(to) == 0);
        void *library = dlopen("./p.so", RTLD_NOW);
        require(library != NULL);
        ((ssize_t(*)(void))dlsym(library, "plugin_entry"))();
        dlclose(library);
        if (deletes && round + 1 < RELOADS)
            unlink("p.so");
    }
}

SITE deleting(void)
{
    reload(1);
}

SITE rewriting(void)
{
    reload(0);
}

/* It runs ./app from a memfd, and deletes the file. */
SITE run_from_memfd(void)
{
    int fd = memfd_create("app", MFD_CLOEXEC);
    require(sendfile(fd, open("app", O_RDONLY), NULL, 1 << 24) > 0 && unlink("app") == 0);
    fexecve(fd, (char *[]){"app", NULL}, environ);
    abort();
}

int main(int argc, char **argv)
{
    static const struct named_site sites[] = {NAMED(save_often),
                                              NAMED(wait_at_gate),
                                              NAMED(with_perf_map),
                                              NAMED(in_memfd),
                                              NAMED(with_jitdump),
                                              NAMED(move_program),
                                              NAMED(move_libc),
                                              NAMED(after_unloading),
                                              NAMED(on_made_stack),
                                              NAMED(through_opaque_code),
                                              NAMED(through_misleading_code),
                                              NAMED(deleting),
                                              NAMED(rewriting),
                                              NAMED(run_from_memfd),
                                              {NULL, NULL}};
    int status = run_named(sites, argc, argv);
    STAY();
    return status;
}
