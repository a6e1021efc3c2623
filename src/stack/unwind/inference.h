/*
 * Works out a rule from the instructions of code that has no CFI. It follows the stack pointer
 * from the function's start to the address, and from the address to a return. Either is enough;
 * if both give a rule, they must agree.
 */
#ifndef STACK_UNWIND_INFERENCE_H
#define STACK_UNWIND_INFERENCE_H

#include "stack/binary/elf_file.h"
#include "stack/binary/symbol_table.h"
#include "stack/unwind/rule_data.h"

/*
 * `next` is the instruction that the frame goes on with: a return address, unless `is_exact`.
 * `function` may be NULL. Gives RULE_INFERRED, RULE_OUTERMOST or RULE_NONE.
 */
struct unwind_rule infer_rule(const struct elf_file *file, const struct symbol *function,
                              uint64_t next, bool is_exact);

#endif
