/*
 * Damaged stack dumps over this machine's libc. The input is words of 32 bits, first for the
 * registers and then for the stack. Each stands for a code address, a stack address or a number.
 */
#include <dlfcn.h>
#include <gnu/libc-version.h>

#include "harness.h"
#include "stack/unwind/unwinder.h"
#include "util/byte_cursor.h"

enum {
    CODE_START = 0x10000000,
    CODE_SIZE = 2 << 20,
    STACK_START = 0x7f000000,
    STACK_WORDS = 512,
};

static struct {
    struct store store;
    struct health health;
    struct binaries binaries;
    struct raw_stacks raw;
    struct address_space space;
    struct unwinder trees[2]; /* With rules, and plain. */
} machine;

static void set_up(void)
{
    store_init(&machine.store);
    binaries_init(&machine.binaries, &machine.store, &machine.health,
                  (struct symbol_options){.skips_inlined = true});
    Dl_info libc;
    REQUIRE(dladdr(gnu_get_libc_version(), &libc));
    struct binary *binary = binaries_get(&machine.binaries, BINARY_FILE, slice_of(libc.dli_fname),
                                         &(struct file_identity){0});
    address_space_map(&machine.space,
                      (struct mapping){CODE_START, CODE_START + CODE_SIZE, 0, binary},
                      &(uint32_t){0});
    raw_stacks_init(&machine.raw);
    for (size_t i = 0; i < COUNT_OF(machine.trees); i++) {
        unwinder_init(&machine.trees[i], &machine.binaries, i);
        machine.trees[i].raw = &machine.raw;
    }
}

static uint64_t value_of(uint32_t word)
{
    uint64_t rest = word / 4;
    if (word % 4 < 2)
        return CODE_START + rest % CODE_SIZE;
    return word % 4 == 2 ? STACK_START + rest % STACK_WORDS * sizeof rest
                         : (uint64_t)((int64_t)(int32_t)word / 4);
}

/* As ptrace does, this reaches below the stack pointer too, where a walk could circle. */
static bool fetch(void *context, uint64_t address, uint64_t *value)
{
    struct stack_dump whole = {.stack = *(struct slice *)context, .stack_start = STACK_START};
    return dump_word(&whole, address, value);
}

void fuzz(struct slice input)
{
    if (!machine.space.count)
        set_up();
    struct byte_cursor in = bytes_of(input);
    uint64_t registers[MAX_REGISTERS];
    uint64_t mask = 0;
    for (int i = 0; i < host_arch.register_count; i++) {
        registers[i] = value_of(bytes_u32(&in));
        mask |= UINT64_C(1) << host_arch.perf_numbers[i];
    }
    uint64_t words[STACK_WORDS];
    size_t count = 0;
    while (count < STACK_WORDS && in.rest.size >= sizeof(uint32_t))
        words[count++] = value_of(bytes_u32(&in));
    struct slice stack = {(const char *)words, count * sizeof *words};

    for (size_t i = 0; i < COUNT_OF(machine.trees); i++) {
        struct unwinder *unwinder = &machine.trees[i];
        struct stack_dump dump = {
            .registers = KEY_OF(registers), .register_mask = mask, .stack = stack};
        if (input.size % 2) {
            dump.stack = SLICE("");
            dump.fetch = fetch;
            dump.context = &stack;
        }
        path_id path = unwinder_start(unwinder);
        enum cut_cause cause = unwinder_unwind(unwinder, &path, &machine.space, &dump);
        stack_id found = unwinder_stack(unwinder, path, cause);
        size_t depth = table_key(&machine.raw.stacks, found).size / sizeof(frame_id);
        REQUIRE(depth && depth <= MAX_UNWOUND_FRAMES + STACK_WORDS);
    }
}
