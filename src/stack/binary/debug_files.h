/*
 * Finds the files that hold a binary's debug data: in its container or under --symfs, then on this
 * machine, then by debuginfod. Each gives NULL if there is none. One of another build is passed
 * over, and goes into health if no better one is found.
 */
#ifndef STACK_BINARY_DEBUG_FILES_H
#define STACK_BINARY_DEBUG_FILES_H

#include "stack/binary/locate.h"

/* By build id, or by .gnu_debuglink. */
struct elf_file *locate_debug_file(const struct wanted_file *wanted, const struct elf_file *binary);

/* The file that this machine's packages have for a build, unchecked; or -1. */
int open_installed_debug_file(const struct build_id *id);

/* What dwz has moved out of `dwarf`, to share it between binaries. */
struct supplement_link {
    struct slice name; /* Empty if there is no such file. */
    struct build_id id;
};

struct supplement_link supplement_link_of(const struct elf_file *dwarf);
struct elf_file *locate_supplement(const struct wanted_file *wanted, const struct elf_file *dwarf);

/* The package of the binary's split units: BINARY.dwp. */
struct elf_file *locate_package(const struct wanted_file *wanted);

/* One split unit, where it was built or beside the binary. Whether it fits is left to the caller.
 */
struct elf_file *locate_split_unit(const struct wanted_file *wanted, const char *build_folder,
                                   const char *name);

#endif
