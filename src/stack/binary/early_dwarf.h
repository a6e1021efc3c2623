/*
 * Unpacks one debug file's DWARF on a second thread, before any address needs it. Debian packs
 * libc's, and unpacking that takes as long as reading tens of megabytes of samples.
 *
 * It is only a head start: it reports nothing, and what it cannot give is read in the usual way.
 */
#ifndef STACK_BINARY_EARLY_DWARF_H
#define STACK_BINARY_EARLY_DWARF_H

#include "stack/binary/dwarf_image.h"
#include "util/worker.h"

/* A zeroed one has nothing to give. It must not be moved. */
struct early_dwarf {
    struct worker worker;
    struct stat status; /* Of the file. */
    enum dwarf_use use;

    /* These are the worker's until it has ended. */
    struct elf_file *file;
    struct dwarf_file opened;
};

/* Starts on the installed debug file of one of these builds, if any is worth it. Call it once. */
void early_dwarf_start(struct early_dwarf *early, const struct build_id *ids, size_t count,
                       enum dwarf_use use);
void early_dwarf_deinit(struct early_dwarf *early);

/* Whether it has been started on this file, and not yet taken. */
bool early_dwarf_is_of(const struct early_dwarf *early, const struct elf_file *file);

/* Gives what dwarf_file_open would, if that is what has been started. Waits for it. */
bool early_dwarf_take(struct early_dwarf *early, const struct elf_file *file, enum dwarf_use use,
                      struct dwarf_file *opened);

#endif
