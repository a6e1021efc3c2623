#include "stack/unwind/without_cfi.h"

#include "stack/binary/go_symbols.h"
#include "stack/code/instruction.h"
#include "stack/unwind/inference.h"
#include "stack/unwind/libdw_rule.h"

enum {
    ENTRY_CODE_SIZE = 64,
    PROLOGUE_SIZE = 256,
    EPILOGUE_SIZE = 8,
    MAX_STEPS_TO_EXIT = 12,
    MAX_GAP_BEFORE_EXIT = 4, /* Bytes that move a result to the first argument. */
};

/* A stripped, static program has no names, but on x86-64 the root first sets rsp. */
static bool may_be_of_makecontext(const struct elf_file *file, uint64_t address)
{
    struct instruction first;
    return elf_file_find(file, "makecontext") ||
           (decode_instruction(file, address, &first) && first.effect_count == 1 &&
            first.effects[0].kind == SETS_UNKNOWN && first.effects[0].subject == TRACKED_SP);
}

/* No call comes before it, and nothing else in libc is returned to at its very start. */
static bool starts_context(const struct binary *binary, uint64_t address)
{
    uint64_t start;
    return fde_table_start(&binary->fdes, address, &start) && start == address &&
           may_be_of_makecontext(binary->file, address) && can_decode_instructions() &&
           !follows_call(binary->file, address, &(struct instruction){0});
}

/* The built-ins that V8 compiles ahead keep frame pointers, as its other code does. */
static bool is_builtin_of_v8(struct binary *binary, struct slice name)
{
    if (name.size)
        return slice_starts(name, "Builtins_");
    /* A stripped libnode.so, such as Debian's, names only V8's interface. */
    if (!binary->has_sought_v8)
        binary->has_v8 = elf_file_find(binary->file, "_ZN2v82V810GetVersionEv") != 0;
    binary->has_sought_v8 = true;
    return binary->has_v8;
}

bool is_root_of_context(struct binaries *binaries, const struct mapping *mapping,
                        const struct frame_state *frame)
{
    uint64_t address;
    return !frame->is_first &&
           binaries_own_address(binaries, mapping->binary,
                                position_in_binary(mapping, frame->address), &address) &&
           starts_context(mapping->binary, address + 1);
}

static bool returns_from_signal(const struct elf_file *file, uint64_t address)
{
    return host_arch.is_sigreturn(elf_file_code_at(file, address));
}

bool is_in_call(struct binaries *binaries, struct binary *binary, uint64_t position)
{
    uint64_t address;
    if (!binaries_own_address(binaries, binary, position, &address))
        return !binary->file;
    return follows_call(binary->file, address + 1, &(struct instruction){0}) ||
           returns_from_signal(binary->file, address + 1) || starts_context(binary, address + 1);
}

static bool is_entry_code(const struct elf_file *file, const struct symbol *symbol,
                          uint64_t address)
{
    /* glibc's loader has a second label in its entry code, from where it runs constructors. */
    bool is_near =
        file->entry && address - file->entry < ENTRY_CODE_SIZE &&
        (!symbol || symbol->start <= file->entry || strcmp(symbol->name, "_dl_start_user") == 0);
    /* Loaders are shared libraries, but the only ones to define that. */
    return is_near && (file->is_program || elf_file_find(file, "__tls_get_addr"));
}

static bool is_exit_of_libc(const struct elf_file *file, uint64_t address)
{
    return elf_file_find(file, "__libc_start_main") &&
           (address == elf_file_find(file, "exit") ||
            address == elf_file_find(file, "pthread_exit"));
}

static bool goes_on_to_exit(const struct elf_file *file, uint64_t address)
{
    struct instruction next;
    bool has_called_function = follows_call(file, address, &next) && !next.target;
    for (int step = 0; step < MAX_STEPS_TO_EXIT && decode_instruction(file, address, &next);
         step++) {
        if (next.flow == FLOW_CALL && !next.target)
            has_called_function = true;
        else if (next.flow != FLOW_NEXT)
            return next.flow == FLOW_CALL && has_called_function &&
                   is_exit_of_libc(file, next.target);
        address += next.size;
    }
    return false;
}

/*
 * musl runs constructors, main and threads from code that goes straight on to exit(function()).
 * Streams are flushed, and handlers run, in that last call.
 */
static bool is_start_in_libc(const struct elf_file *file, uint64_t address)
{
    struct instruction call;
    if (!follows_call(file, address, &call) || !call.target || !is_exit_of_libc(file, call.target))
        return goes_on_to_exit(file, address);
    for (uint64_t gap = 0; gap <= MAX_GAP_BEFORE_EXIT; gap++)
        if (goes_on_to_exit(file, address - call.size - gap))
            return true;
    return false;
}

static struct slice prologue_before(const struct elf_file *file, const struct symbol *symbol,
                                    uint64_t address)
{
    return slice_first(slice_first(elf_file_code_at(file, symbol->start), PROLOGUE_SIZE),
                       (size_t)(address - symbol->start));
}

/* With a link register, Go keeps its frame pointer below the stack pointer, where no dump has it.
 */
static struct unwind_rule rule_of_go_by_size(const struct elf_file *file,
                                             const struct symbol *symbol, uint64_t address,
                                             bool is_exact)
{
    static const char *const roots[] = {"runtime.goexit", "runtime.mstart", "runtime.rt0_go"};
    static const char *const stack_switches[] = {"runtime.asmcgocall", "runtime.systemstack",
                                                 "runtime.mcall"};
    if (!symbol)
        return (struct unwind_rule){.kind = RULE_NONE};
    struct slice name = slice_of(symbol->name);
    slice_drop_suffix(&name, ".abi0");
    if (SLICE_ANY(slice_is, name, roots))
        return (struct unwind_rule){.kind = RULE_OUTERMOST};
    int32_t size =
        host_arch.size_of_go_frame(prologue_before(file, symbol, address),
                                   is_exact ? elf_file_code_at(file, address) : SLICE(""));
    if (size < 0 || (!size && !is_exact) || SLICE_ANY(slice_is, name, stack_switches))
        return (struct unwind_rule){.kind = RULE_NONE};
    return (struct unwind_rule){RULE_CALL,
                                {size, BASE_SP, false},
                                {0, BASE_FP, false},
                                {0, size ? BASE_SP : BASE_LINK, size != 0}};
}

/* Go always has a frame pointer by the time it calls. */
static struct unwind_rule rule_of_go(const struct elf_file *file, const struct symbol *symbol,
                                     uint64_t address, bool is_exact)
{
    struct unwind_rule rule = frame_pointer_rule;
    rule.kind = RULE_GO;
    if (!is_exact) {
        /* From Go 1.21 it saves the frame pointer twice, and points it at the inner copy. */
        if (is_go_function(symbol, "crosscall2"))
            return infer_rule(file, symbol, address + 1, false);
        if (is_go_function(symbol, "runtime.asmcgocall") ||
            is_go_function(symbol, "runtime.cgocallback"))
            rule.kind = RULE_CGO;
        return rule;
    }
    enum frame_shape shape = symbol
                                 ? host_arch.shape_of_go_frame(
                                       prologue_before(file, symbol, address),
                                       slice_first(elf_file_code_at(file, address), EPILOGUE_SIZE))
                                 : FRAME_UNCLEAR;
    const int32_t word = sizeof(uint64_t);
    if (shape == FRAME_ABSENT)
        return (struct unwind_rule){
            RULE_CALL, {word, BASE_SP, false}, {0, BASE_FP, false}, {0, BASE_SP, true}};
    return shape == FRAME_HAS_POINTER ? rule : (struct unwind_rule){.kind = RULE_NONE};
}

struct unwind_rule rule_without_cfi(struct binaries *binaries, const struct mapping *mapping,
                                    const struct frame_state *frame)
{
    struct binary *binary = mapping->binary;
    if (binary->kind == BINARY_JIT)
        return frame_pointer_rule;
    uint64_t address;
    if (!binaries_own_address(binaries, binary, position_in_binary(mapping, frame->address),
                              &address))
        return (struct unwind_rule){.kind = RULE_NONE};

    const struct symbol *symbol = binaries_find_symbol(binaries, binary, address);
    struct slice name = slice_of(symbol ? symbol->name : "");
    uint64_t next = address + !frame->is_first;
    /* Boost's fibers return into the function that made them. */
    if (is_entry_code(binary->file, symbol, address) || is_go_function(symbol, "runtime.rt0_go") ||
        (!frame->is_first && slice_is(name, "make_fcontext")))
        return (struct unwind_rule){.kind = RULE_OUTERMOST};
    if (is_go_code(&binary->go, address))
        return (HAS_LINK_REGISTER ? rule_of_go_by_size : rule_of_go)(binary->file, symbol, address,
                                                                     frame->is_first);
    if (returns_from_signal(binary->file, next))
        return host_arch.signal_rule;
    if (!frame->is_first && is_builtin_of_v8(binary, name))
        return frame_pointer_rule;

    struct unwind_rule rule;
    if (libdw_rule_at(binaries, binary, DEBUG_FRAME_TABLE, address, &rule))
        return rule;
    rule = infer_rule(binary->file, symbol, next, frame->is_first);
    /* V8 calls other code to make a frame, so in generated code the way to a return must agree. */
    if (binary->name_flags == FRAME_JIT) {
        bool is_proven =
            rule.kind == RULE_INFERRED &&
            infer_rule(binary->file, NULL, next, frame->is_first).kind == RULE_INFERRED;
        return is_proven ? rule : frame_pointer_rule;
    }
    if (rule.kind != RULE_NONE)
        return rule;
    if (!frame->is_first && is_start_in_libc(binary->file, next))
        rule.kind = RULE_OUTERMOST;
    else if (!can_decode_instructions())
        health_add_symbol_problem(binaries->health, UNREAD_DEBUG_DATA,
                                  "code without unwind tables cannot be "
                                  "followed, since libcapstone is not installed");
    return rule;
}
