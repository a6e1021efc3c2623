/* An ELF file, read by libelf. It may be damaged: what cannot be read is absent. */
#ifndef STACK_BINARY_ELF_FILE_H
#define STACK_BINARY_ELF_FILE_H

#include <sys/stat.h>

#include "stack/binary/build_id.h"
#include "util/arena.h"

/* Addresses here are the file's own, before it is loaded anywhere. */
struct elf_region {
    uint64_t address;
    struct slice bytes; /* Empty if there is no such region. */
};

struct elf_segment {
    uint64_t address;
    uint64_t memory_size;
    uint64_t offset;
    struct slice bytes;
    bool is_executable;
};

struct elf_file {
    struct Elf *elf;
    struct slice image; /* The whole file. */
    struct elf_segment *segments;
    size_t segment_count;
    struct elf_region eh_frame_hdr;
    struct build_id build_id;
    uint64_t entry;
    bool is_program; /* Libraries may have an entry too, where nothing starts. */
    uint16_t machine;
    const char *folder;    /* Where it really is, for the files that it names. May be empty. */
    struct stat status;    /* Zeroed for an image. */
    size_t droppable_size; /* Of the start of the image: mapped, and never written to. */
    struct arena memory;
};

/* These give NULL for what is not ELF. The first does not keep `fd`; the second copies `image`. */
struct elf_file *elf_file_open(int fd);
struct elf_file *elf_file_from_image(struct slice image);
void elf_file_close(struct elf_file *file);

/* Gives back the pages that have been read. They come again when they are needed. */
void elf_file_drop_pages(const struct elf_file *file);

struct elf_section {
    struct Elf_Scn *handle;
    const char *name;
    struct elf_region region; /* As the file has it, perhaps compressed. */
    uint32_t type;
    uint32_t link;
    uint64_t flags;
};

/* Goes through those that have contents. Start with a zeroed `section`. */
bool elf_file_next_section(const struct elf_file *file, struct elf_section *section);

struct elf_region elf_file_section(const struct elf_file *file, const char *name);

/* What the file holds from an address to the end of its segment. Empty unless that is code. */
struct slice elf_file_code_at(const struct elf_file *file, uint64_t address);

/* The address at which the byte at `offset` is loaded. False if it is not. */
bool elf_file_address_of(const struct elf_file *file, uint64_t offset, uint64_t *address);

/*
 * Copies `size` loaded bytes, with zeros for those beyond the file's. Returns their segment, or
 * NULL.
 */
const struct elf_segment *elf_file_read(const struct elf_file *file, uint64_t address, void *out,
                                        size_t size);

/* The checksum by which .gnu_debuglink identifies a debug file. */
uint32_t elf_file_checksum(const struct elf_file *file);

#endif
