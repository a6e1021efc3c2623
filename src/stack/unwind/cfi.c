#include "stack/unwind/cfi.h"

#include <libunwind.h>
#include <stdlib.h>

#include "stack/unwind/libdw_rule.h"
#include "stack/unwind/without_cfi.h"
#include "util/byte_cursor.h"
#include "util/fault_guard.h"

/*
 * A rule is found by letting libunwind take one step from made-up registers. Each register holds
 * a number that names it, and memory answers with the address that was asked for, plus a mark. So
 * the caller's registers spell out where they came from.
 */
#define STORED_MARK (UINT64_C(1) << 63)
#define STORED_TWICE_MARK (UINT64_C(1) << 62)
/* An expression that rounds a register then gives an offset that no real frame has. */
#define MISALIGNED_MIDDLE ((UINT64_C(1) << 40) + 3)
#define FDE_TABLE_ADDRESS (UINT64_C(1) << 61)

enum {
    REGISTER_SHIFT = 48,
    FIRST_REGISTER_NAME = 0x100,
    MAX_READS_IN_STEP = 1 << 16, /* Damaged CFI can loop, or push states without end. */
};

/* Exported, and the way that perf unwinds too, but in no installed header. */
extern int UNW_OBJ(dwarf_search_unwind_table)(unw_addr_space_t space, unw_word_t ip,
                                              unw_dyn_info_t *table, unw_proc_info_t *info,
                                              int needs_rules, void *context);

struct cfi {
    unw_addr_space_t library_space;
    unw_cursor_t cursor;
    struct binaries *binaries;

    /* What the accessors see. */
    const struct address_space *space;
    const struct stack_dump *dump; /* NULL while probing. */
    uint64_t registers[MAX_REGISTERS];
    uint64_t known_registers;
    struct binary *binary; /* Of the frame being left; NULL if it has no file. */
    uint64_t load_bias;
    uint64_t fde_entry;          /* The only one that libunwind is shown. */
    struct elf_region last_read; /* Of the binary, at its address in the process. */
    unsigned reads;
    uint64_t last_stack_read;

    /* What the last step gave. */
    int status;
    bool lacks_cfi;
    bool has_left_dump;
    bool may_be_guess;

    struct caller caller;
};

static void choose_binary(struct cfi *cfi, uint64_t address)
{
    cfi->binary = NULL;
    cfi->last_read.bytes = SLICE("");
    const struct mapping *mapping = address_space_find(cfi->space, address);
    uint64_t own_address;
    if (mapping && binaries_own_address(cfi->binaries, mapping->binary,
                                        position_in_binary(mapping, address), &own_address)) {
        cfi->binary = mapping->binary;
        cfi->load_bias = address - own_address;
    }
}

static int find_procedure(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info,
                          int needs_rules, void *context)
{
    struct cfi *cfi = context;
    int status = -UNW_ENOINFO;
    /* libunwind would search the table through an accessor, one byte at a time. */
    if (cfi->binary && fde_table_find(&cfi->binary->fdes, ip - cfi->load_bias, &cfi->fde_entry)) {
        unw_dyn_info_t table = {
            .start_ip = 0, .end_ip = UINT64_MAX, .format = UNW_INFO_FORMAT_REMOTE_TABLE};
        table.u.rti.segbase = cfi->binary->fdes.base + cfi->load_bias;
        table.u.rti.table_data = FDE_TABLE_ADDRESS;
        table.u.rti.table_len = 1;
        status = UNW_OBJ(dwarf_search_unwind_table)(space, ip, &table, info, needs_rules, cfi);
    }
    /* Told that there is no CFI, unw_step would guess, and call that a success. */
    cfi->lacks_cfi = status == -UNW_ENOINFO;
    return cfi->lacks_cfi ? -UNW_ESTOPUNWIND : status;
}

static bool read_made_up_stack(uint64_t address, uint64_t *value)
{
    if (address & STORED_TWICE_MARK ||
        (address & ~STORED_MARK) >> REGISTER_SHIFT < FIRST_REGISTER_NAME)
        return false;
    *value = address | (address & STORED_MARK ? STORED_TWICE_MARK : STORED_MARK);
    return true;
}

static bool read_binary(struct cfi *cfi, uint64_t address, uint64_t *value)
{
    struct byte_cursor in =
        bytes_at(cfi->last_read.bytes, address - cfi->last_read.address, sizeof *value);
    *value = bytes_u64(&in);
    if (!in.overrun)
        return true;
    const struct elf_segment *segment =
        elf_file_read(cfi->binary->file, address - cfi->load_bias, value, sizeof *value);
    if (segment)
        cfi->last_read = (struct elf_region){segment->address + cfi->load_bias, segment->bytes};
    /* A signal's or a coroutine's stack may lie in .bss, of which the file says nothing. */
    return segment && address < cfi->last_read.address + segment->bytes.size;
}

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value,
                         int is_write, void *context)
{
    (void)space;
    struct cfi *cfi = context;
    if (is_write || ++cfi->reads > MAX_READS_IN_STEP)
        return -UNW_EINVAL;
    if (address == FDE_TABLE_ADDRESS) {
        *value = cfi->fde_entry;
        return 0;
    }
    if (cfi->binary && read_binary(cfi, address, value))
        return 0;
    bool ok = cfi->dump ? dump_word(cfi->dump, address, value) : read_made_up_stack(address, value);
    cfi->last_stack_read = address;
    cfi->has_left_dump |= !ok;
    return ok ? 0 : -UNW_EINVAL;
}

static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value,
                           int is_write, void *context)
{
    (void)space;
    const struct cfi *cfi = context;
    if (is_write || number < 0 || number >= MAX_REGISTERS || !(cfi->known_registers >> number & 1))
        return -UNW_EBADREG;
    *value = cfi->registers[number];
    return 0;
}

static int access_float(unw_addr_space_t space, unw_regnum_t number, unw_fpreg_t *value,
                        int is_write, void *context)
{
    (void)space, (void)number, (void)value, (void)is_write, (void)context;
    return -UNW_EBADREG;
}

static int find_dynamic_info(unw_addr_space_t space, unw_word_t *address, void *context)
{
    (void)space, (void)address, (void)context;
    return -UNW_ENOINFO;
}

static void release_procedure(unw_addr_space_t space, unw_proc_info_t *info, void *context)
{
    (void)space, (void)info, (void)context;
}

struct cfi *cfi_create(struct binaries *binaries)
{
    unw_accessors_t accessors = {
        .find_proc_info = find_procedure,
        .put_unwind_info = release_procedure,
        .get_dyn_info_list_addr = find_dynamic_info,
        .access_mem = access_memory,
        .access_reg = access_register,
        .access_fpreg = access_float,
    };
    struct cfi *cfi = must_calloc(1, sizeof *cfi);
    cfi->binaries = binaries;
    /* Its cache stays off: it goes by address, and processes differ in what is where. */
    cfi->library_space = unw_create_addr_space(&accessors, 0);
    if (!cfi->library_space)
        out_of_memory();
    return cfi;
}

void cfi_destroy(struct cfi *cfi)
{
    unw_destroy_addr_space(cfi->library_space);
    free(cfi);
}

static void set_register(struct cfi *cfi, int number, uint64_t value)
{
    cfi->registers[number] = value;
    cfi->known_registers |= UINT64_C(1) << number;
}

static bool start_cursor(struct cfi *cfi, uint64_t address)
{
    set_register(cfi, host_arch.ip, address);
    cfi->reads = 0;
    return unw_init_remote(&cfi->cursor, cfi->library_space, cfi) == 0;
}

static void step_unguarded(void *context)
{
    struct cfi *cfi = context;
    bool shows_before = host_arch.signal_shows_before_step && unw_is_signal_frame(&cfi->cursor) > 0;
    unw_word_t own_sp = 0;
    if (HAS_LINK_REGISTER)
        unw_get_reg(&cfi->cursor, host_arch.sp, &own_sp);
    cfi->status = unw_step(&cfi->cursor);
    if (cfi->status <= 0)
        return;
    /* The last thing that unw_step reads is the return address. */
    cfi->caller.ip_slot = cfi->last_stack_read;
    cfi->caller.was_interrupted =
        host_arch.signal_shows_before_step ? shows_before : unw_is_signal_frame(&cfi->cursor) > 0;
    int ip = !HAS_LINK_REGISTER || cfi->caller.was_interrupted ? host_arch.ip : host_arch.link;
    if (unw_get_reg(&cfi->cursor, ip, &cfi->caller.ip) < 0 ||
        unw_get_reg(&cfi->cursor, host_arch.sp, &cfi->caller.sp) < 0)
        cfi->status = -UNW_EBADFRAME;
    if (unw_get_reg(&cfi->cursor, host_arch.fp, &cfi->caller.fp) < 0)
        cfi->caller.fp = 0;
    /* Where it cannot read the CFI, as that of a function that signs, it assumes a leaf. */
    cfi->may_be_guess = HAS_LINK_REGISTER && cfi->caller.sp == own_sp;
}

/* Leaves the frame at `address`. Sets `status` as unw_step does. */
static void step(struct cfi *cfi, uint64_t address)
{
    choose_binary(cfi, address);
    cfi->reads = 0;
    cfi->last_stack_read = 0;
    cfi->lacks_cfi = cfi->has_left_dump = cfi->may_be_guess = false;
    if (!run_guarded(step_unguarded, cfi))
        cfi->status = -UNW_EBADFRAME;
}

static bool explain(const struct cfi *cfi, uint64_t number, struct rule_value *value)
{
    const int registers[] = {
        [BASE_SP] = host_arch.sp, [BASE_FP] = host_arch.fp, [BASE_LINK] = host_arch.link};
    value->is_stored = number & STORED_MARK;
    for (value->base = 0; value->base < BASE_COUNT; value->base++) {
        uint64_t distance;
        if (value->base == BASE_CALLER_SP)
            distance = number & STORED_TWICE_MARK ? (number & ~STORED_TWICE_MARK) - cfi->caller.sp
                                                  : STORED_MARK;
        else if (registers[value->base] != NO_REGISTER)
            distance = (number & ~STORED_MARK) - cfi->registers[registers[value->base]];
        else
            continue;
        value->offset = (int32_t)distance;
        if ((uint64_t)(int64_t)value->offset == distance)
            return distance % sizeof(uint64_t) == 0;
    }
    return false;
}

static struct unwind_rule probe(struct cfi *cfi, uint64_t address)
{
    for (int number = 0; number < host_arch.register_count; number++) {
        uint64_t name = FIRST_REGISTER_NAME + (uint64_t)number;
        set_register(cfi, number, (name << REGISTER_SHIFT) + MISALIGNED_MIDDLE);
    }
    struct unwind_rule rule = {.kind = RULE_INTRICATE};
    if (!start_cursor(cfi, address))
        return rule;
    step(cfi, address);
    if (cfi->status == 0)
        rule.kind = RULE_OUTERMOST;
    else if (cfi->status > 0 && explain(cfi, cfi->caller.sp, &rule.sp) &&
             rule.sp.base != BASE_CALLER_SP && explain(cfi, cfi->caller.ip, &rule.ip) &&
             explain(cfi, cfi->caller.fp, &rule.fp))
        rule.kind = cfi->caller.was_interrupted ? RULE_SIGNAL : RULE_CALL;
    return rule;
}

/* After a step. False if what libunwind has made of the frame stands. */
static bool find_other_rule(struct cfi *cfi, const struct frame_state *frame,
                            struct unwind_rule *rule)
{
    const struct mapping *mapping = address_space_find(cfi->space, frame->address);
    if (is_root_of_context(cfi->binaries, mapping, frame))
        *rule = (struct unwind_rule){.kind = RULE_OUTERMOST};
    else if (cfi->lacks_cfi)
        *rule = rule_without_cfi(cfi->binaries, mapping, frame);
    else
        return (cfi->status < 0 || cfi->may_be_guess) && !cfi->has_left_dump && cfi->binary &&
               libdw_rule_at(cfi->binaries, cfi->binary, EH_FRAME_TABLE,
                             frame->address - cfi->load_bias, rule);
    return true;
}

struct unwind_rule cfi_rule_at(struct cfi *cfi, const struct address_space *space,
                               const struct frame_state *frame)
{
    const struct mapping *mapping = address_space_find(space, frame->address);
    if (host_arch.signal_shows_before_step && mapping->binary->kind == BINARY_VDSO)
        return (struct unwind_rule){.kind = RULE_INTRICATE};

    cfi->space = space;
    cfi->dump = NULL;
    choose_binary(cfi, frame->address);
    /* libdw is the faster, since libunwind blocks signals several times in each step. */
    struct unwind_rule plain;
    if (!host_arch.signal_shows_before_step && cfi->binary &&
        !is_root_of_context(cfi->binaries, mapping, frame) &&
        libdw_rule_at(cfi->binaries, cfi->binary, EH_FRAME_TABLE, frame->address - cfi->load_bias,
                      &plain))
        return plain;
    struct unwind_rule rule = probe(cfi, frame->address);
    struct unwind_rule other;
    if (find_other_rule(cfi, frame, &other))
        rule = other;
    /* A rule has no room for the link register, which the interrupted function may need. */
    if (HAS_LINK_REGISTER && rule.kind == RULE_SIGNAL)
        rule.kind = RULE_INTRICATE;
    return rule;
}

/* Sets `kind` to that of the rule that it has followed. */
static enum step walk_one_frame(struct cfi *cfi, struct frame_state *state, enum rule_kind *kind)
{
    step(cfi, state->address);
    struct unwind_rule rule = {.kind = RULE_CALL};
    bool has_rule = find_other_rule(cfi, state, &rule);
    *kind = has_rule ? rule.kind : RULE_CALL;
    if (!has_rule && cfi->status <= 0)
        return cfi->status == 0 ? STEP_AT_ROOT : cfi->has_left_dump ? STEP_UNREADABLE : STEP_STUCK;
    const struct frame_state callee = *state;
    enum step result = has_rule ? apply_rule(&rule, cfi->dump, state)
                                : enter_caller(state, cfi->dump, cfi->caller);
    if (HAS_LINK_REGISTER && result == STEP_TAKEN && state->is_first &&
        !evaluate(host_arch.link_at_signal, &callee, cfi->dump, &state->bases[BASE_LINK]))
        return STEP_UNREADABLE;
    bool is_signed = cfi->caller.ip & ~host_arch.code_address_mask;
    if (result != STEP_TAKEN || !(has_rule || is_signed))
        return result;

    /* libunwind starts again at the caller, where the other registers are not known. */
    cfi->known_registers = 0;
    set_register(cfi, host_arch.sp, state->bases[BASE_SP]);
    set_register(cfi, host_arch.fp, state->bases[BASE_FP]);
    if (HAS_LINK_REGISTER && state->is_first)
        set_register(cfi, host_arch.link, state->bases[BASE_LINK]);
    return start_cursor(cfi, state->address) ? result : STEP_STUCK;
}

enum cut_cause cfi_walk(struct cfi *cfi, const struct address_space *space,
                        const struct stack_dump *dump, struct frame_state *state,
                        uint64_t addresses[MAX_UNWOUND_FRAMES], size_t *count)
{
    cfi->space = space;
    cfi->dump = dump;
    cfi->known_registers = 0;
    for (int number = 0; number < host_arch.register_count; number++) {
        uint64_t value;
        if (dump_register(dump, number, &value))
            set_register(cfi, number, value);
    }

    enum step result = start_cursor(cfi, state->address) ? STEP_TAKEN : STEP_STUCK;
    enum rule_kind kind = RULE_CALL;
    for (*count = 0; result == STEP_TAKEN;) {
        if (*count == MAX_UNWOUND_FRAMES)
            return CUT_DEPTH_LIMIT;
        if (!can_be_caller(cfi->binaries, address_space_find(space, state->address), state->address,
                           kind))
            break;
        addresses[(*count)++] = state->address;
        result = walk_one_frame(cfi, state, &kind);
    }
    return cause_of_end(result, kind, state, dump);
}
