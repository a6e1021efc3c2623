/*
 * Rules from CFI of the plain kind, by libdw. It also reads what libunwind cannot: .debug_frame,
 * and the CFI of functions that sign their return address.
 */
#ifndef STACK_UNWIND_LIBDW_RULE_H
#define STACK_UNWIND_LIBDW_RULE_H

#include "stack/binary/binary.h"
#include "stack/unwind/rule_data.h"

/* At one of the binary's own addresses. False if no CFI covers it, or none of the plain kind. */
bool libdw_rule_at(struct binaries *binaries, struct binary *binary, enum frame_table table,
                   uint64_t address, struct unwind_rule *rule);

#endif
