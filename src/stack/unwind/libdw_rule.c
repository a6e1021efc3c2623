#include "stack/unwind/libdw_rule.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>

#include "stack/unwind/arch.h"

static bool value_in_register(uint64_t number, uint64_t offset, struct rule_value *value)
{
    *value = (struct rule_value){(int32_t)offset, BASE_SP, false};
    if (number == (uint64_t)host_arch.fp)
        value->base = BASE_FP;
    else if (HAS_LINK_REGISTER && number == (uint64_t)host_arch.link)
        value->base = BASE_LINK;
    else if (number != (uint64_t)host_arch.sp)
        return false;
    return (uint64_t)(int64_t)value->offset == offset;
}

struct saved_register {
    Dwarf_Op room[3];
    Dwarf_Op *operations; /* If there are none: NULL for unchanged, else for undefined. */
    size_t count;
};

static bool value_of_saved(const struct saved_register *saved, int number, struct rule_value cfa,
                           struct rule_value *value)
{
    const Dwarf_Op *operations = saved->operations;
    if (!operations || saved->count == 0)
        return value_in_register((uint64_t)number, 0, value);
    bool has_offset = saved->count == 2 && operations[1].atom == DW_OP_plus_uconst;
    if (operations[0].atom != DW_OP_call_frame_cfa || (saved->count > 1 && !has_offset))
        return false;
    uint64_t offset = (uint64_t)(int64_t)cfa.offset + (has_offset ? operations[1].number : 0);
    *value = (struct rule_value){(int32_t)offset, cfa.base, true};
    return (uint64_t)(int64_t)value->offset == offset;
}

static bool rule_of_frame(Dwarf_Frame *frame, struct unwind_rule *rule)
{
    bool is_signal;
    int return_column = dwarf_frame_info(frame, NULL, NULL, &is_signal);
    struct saved_register ip, fp;
    if (return_column < 0 || is_signal ||
        dwarf_frame_register(frame, return_column, ip.room, &ip.operations, &ip.count) != 0 ||
        dwarf_frame_register(frame, host_arch.fp, fp.room, &fp.operations, &fp.count) != 0)
        return false;
    *rule = (struct unwind_rule){.kind = ip.operations && !ip.count ? RULE_OUTERMOST : RULE_CALL};
    Dwarf_Op *cfa;
    size_t count;
    return rule->kind == RULE_OUTERMOST ||
           (dwarf_frame_cfa(frame, &cfa, &count) == 0 && count == 1 && cfa->atom == DW_OP_bregx &&
            value_in_register(cfa->number, cfa->number2, &rule->sp) &&
            value_of_saved(&ip, return_column, rule->sp, &rule->ip) &&
            value_of_saved(&fp, host_arch.fp, rule->sp, &rule->fp));
}

/* `*end` is where the rule ceases to hold. */
static bool ask_libdw(struct binaries *binaries, struct binary *binary, enum frame_table table,
                      uint64_t address, struct unwind_rule *rule, Dwarf_Addr *end)
{
    Dwarf_CFI *cfi = binaries_frame_table(binaries, binary, table);
    Dwarf_Frame *frame;
    if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame) != 0)
        return false;
    /* The linker leaves the functions that it dropped at address 0, from where they may reach. */
    Dwarf_Addr start = 0;
    dwarf_frame_info(frame, &start, end, NULL);
    bool ok = elf_file_code_at(binary->file, start).size && start && rule_of_frame(frame, rule);
    free(frame);
    return ok;
}

bool libdw_rule_at(struct binaries *binaries, struct binary *binary, enum frame_table table,
                   uint64_t address, struct unwind_rule *rule)
{
    size_t fde;
    Dwarf_Addr end = 0;
    if (table != EH_FRAME_TABLE || !fde_table_index(&binary->fdes, address, &fde))
        return ask_libdw(binaries, binary, table, address, rule, &end);
    const struct unwind_rule *known = rule_cache_find(&binary->rules, fde, address);
    if (known) {
        *rule = *known;
        return true;
    }
    if (!ask_libdw(binaries, binary, table, address, rule, &end))
        return false;
    /* libdw's start will not do: after DW_CFA_restore_state it is that of the restored row. */
    rule_cache_add(&binary->rules, &binary->fdes, fde, address, end, *rule);
    return true;
}
