/* The file jit-PID.dump, in which a runtime describes the code that it generates. */
#ifndef STACK_BINARY_JITDUMP_H
#define STACK_BINARY_JITDUMP_H

#include "stack/binary/symbol_table.h"
#include "util/error.h"

/*
 * The table borrows its names from `contents`. Of functions at one address, the last wins.
 * False if it is damaged or cut; the table then has the functions before that place.
 */
bool parse_jitdump(struct slice contents, struct symbol_table *table, struct error *error);

#endif
