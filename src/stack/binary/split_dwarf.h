/*
 * With -gsplit-dwarf, a binary has only a skeleton of each unit. The rest is in a .dwo file, or in
 * the binary's package (.dwp).
 */
#ifndef STACK_BINARY_SPLIT_DWARF_H
#define STACK_BINARY_SPLIT_DWARF_H

#include <elfutils/libdw.h>

#include "stack/binary/locate.h"

/* `dwarf` is that of `file`. Both must outlive the result. */
struct split_dwarf *split_dwarf_create(const struct wanted_file *wanted,
                                       const struct elf_file *file, Dwarf *dwarf);
void split_dwarf_destroy(struct split_dwarf *split);

bool is_skeleton(Dwarf_Die *unit);

/* The unit that a skeleton stands for, valid until destroy. If there is none, health says why. */
bool split_dwarf_unit(struct split_dwarf *split, const struct wanted_file *wanted,
                      Dwarf_Die *skeleton, Dwarf_Die *unit);

#endif
