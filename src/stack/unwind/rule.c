#include "stack/unwind/rule.h"

#include "util/number.h"

enum {
    ENTRY_CODE_SIZE = 64,
    PROLOGUE_SIZE = 256,
    EPILOGUE_SIZE = 8,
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

/* In a function that has set no frame pointer, following it would silently skip a caller. */
static enum frame_shape shape_at(struct binaries *binaries, struct binary *binary, uint64_t address,
                                 bool is_exact)
{
    const struct symbol *symbol = binaries_find_symbol(binaries, binary, address);
    /* Go, and the built-ins that V8 compiles ahead, always have one by the time they call. */
    if (!is_exact &&
        (binary->is_go || (symbol && slice_starts(slice_of(symbol->name), "Builtins_"))))
        return FRAME_HAS_POINTER;
    if (!symbol)
        return FRAME_UNCLEAR;

    char before[PROLOGUE_SIZE];
    char ahead[EPILOGUE_SIZE];
    size_t size =
        address - symbol->start < sizeof before ? (size_t)(address - symbol->start) : sizeof before;
    elf_file_read(binary->file, symbol->start, before, size);
    elf_file_read(binary->file, address, ahead, sizeof ahead);
    return host_arch.shape_of_frame((struct slice){before, size},
                                    (struct slice){ahead, is_exact ? sizeof ahead : 0},
                                    binary->is_go);
}

const struct unwind_rule frame_pointer_rule = {RULE_FRAME_POINTER,
                                               {2 * sizeof(uint64_t), BASE_FP, false},
                                               {0, BASE_FP, true},
                                               {sizeof(uint64_t), BASE_FP, true}};

struct unwind_rule rule_without_cfi(struct binaries *binaries, const struct mapping *mapping,
                                    const struct frame_state *frame)
{
    const int32_t word = sizeof(uint64_t);
    struct unwind_rule rule = frame_pointer_rule;
    struct binary *binary = mapping->binary;
    if (binary->kind == BINARY_JIT)
        return rule;

    binaries_load(binaries, binary);
    uint64_t address;
    if (!binary->file ||
        !elf_file_address_of(binary->file, position_in_binary(mapping, frame->address), &address))
        return (struct unwind_rule){.kind = RULE_NONE};
    const struct symbol *symbol = binaries_find_symbol(binaries, binary, address);
    uint64_t entry = binary->file->entry;
    /* glibc's loader has a second label in its entry code, from where it runs constructors. */
    if (entry && address - entry < ENTRY_CODE_SIZE &&
        (!symbol || symbol->start <= entry || strcmp(symbol->name, "_dl_start_user") == 0))
        return (struct unwind_rule){.kind = RULE_OUTERMOST};

    enum frame_shape shape = shape_at(binaries, binary, address, frame->is_first);
    if (shape == FRAME_ABSENT)
        return (struct unwind_rule){
            RULE_CALL, {word, BASE_SP, false}, {0, BASE_FP, false}, {0, BASE_SP, true}};
    rule.kind = shape == FRAME_UNCLEAR ? RULE_NONE : binary->is_go ? RULE_GO : RULE_FRAME_POINTER;
    return rule;
}
