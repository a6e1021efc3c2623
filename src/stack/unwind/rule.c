#include "stack/unwind/rule.h"

#include "util/number.h"

enum {
    ENTRY_CODE_SIZE = 64,
    PROLOGUE_SIZE = 256,
};

bool dump_register(const struct stack_dump *dump, int number, uint64_t *value)
{
    if (number < 0 || number >= host_arch.register_count)
        return false;
    uint64_t bit = UINT64_C(1) << host_arch.perf_numbers[number];
    size_t offset = count_bits(dump->register_mask & (bit - 1)) * sizeof *value;
    if (!(dump->register_mask & bit) || offset + sizeof *value > dump->registers.size)
        return false;
    memcpy(value, dump->registers.data + offset, sizeof *value);
    return true;
}

bool start_frame(struct stack_dump *dump, struct frame_state *state)
{
    *state = (struct frame_state){.is_first = true};
    dump_register(dump, host_arch.fp, &state->bases[BASE_FP]);
    dump_register(dump, host_arch.link, &state->bases[BASE_LINK]);
    if (!dump_register(dump, host_arch.ip, &state->address) ||
        !dump_register(dump, host_arch.sp, &state->bases[BASE_SP]))
        return false;
    dump->stack_start = state->bases[BASE_SP];
    return true;
}

/* In a function that keeps no frame pointer, following it would silently skip callers. */
static bool keeps_frame_pointer(struct binaries *binaries, struct binary *binary, uint64_t address)
{
    const struct symbol *symbol = binaries_find_symbol(binaries, binary, address);
    if (!symbol)
        return false;
    /* V8's built-ins are JIT code that was compiled ahead. */
    if (slice_starts(slice_of(symbol->name), "Builtins_"))
        return true;
    char code[PROLOGUE_SIZE];
    size_t size =
        address - symbol->start < sizeof code ? (size_t)(address - symbol->start) : sizeof code;
    return elf_file_read(binary->file, symbol->start, code, size) &&
           host_arch.sets_frame_pointer((struct slice){code, size});
}

static enum rule_kind kind_without_cfi(struct binaries *binaries, const struct mapping *mapping,
                                       uint64_t address)
{
    struct binary *binary = mapping->binary;
    if (binary->kind == BINARY_JIT)
        return RULE_FRAME_POINTER;
    binaries_load(binaries, binary);
    if (!binary->file ||
        !elf_file_address_of(binary->file, position_in_binary(mapping, address), &address))
        return RULE_NONE;
    if (binary->file->entry && address - binary->file->entry < ENTRY_CODE_SIZE)
        return RULE_OUTERMOST;
    if (binary->is_go)
        return RULE_GO;
    return keeps_frame_pointer(binaries, binary, address) ? RULE_FRAME_POINTER : RULE_NONE;
}

struct unwind_rule rule_without_cfi(struct binaries *binaries, const struct mapping *mapping,
                                    uint64_t address)
{
    return (struct unwind_rule){
        .kind = kind_without_cfi(binaries, mapping, address),
        .sp = {2 * sizeof(uint64_t), BASE_FP, false},
        .fp = {0, BASE_FP, true},
        .ip = {sizeof(uint64_t), BASE_FP, true},
    };
}
