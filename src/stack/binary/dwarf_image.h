/*
 * An ELF image of nothing but DWARF sections, made in memory for libdw to read. Given the file
 * itself, libdw would inflate every section, with the slower zlib, and before 0.189 none of zstd.
 */
#ifndef STACK_BINARY_DWARF_IMAGE_H
#define STACK_BINARY_DWARF_IMAGE_H

#include "stack/binary/elf_file.h"
#include "util/error.h"

enum {
    MAX_IMAGE_SECTIONS = 16,
    IMAGE_HEADERS_SIZE = 2048, /* They come first. */
};

struct image_section {
    const char *name; /* Borrowed. */
    uint64_t offset;
    uint64_t size;
};

/* A zeroed one is empty. */
struct dwarf_image {
    struct buffer bytes;
    struct image_section sections[MAX_IMAGE_SECTIONS];
    size_t count;
};

/* Each name is given once, and is short. */
void dwarf_image_add(struct dwarf_image *image, const char *name, struct slice contents);

/* Adds the file's section of that name unpacked, if it has one. False if that is damaged. */
bool dwarf_image_copy(struct dwarf_image *image, const struct elf_file *file, const char *name,
                      struct error *error);

/* NULL if the image has none. */
struct image_section *dwarf_image_section(struct dwarf_image *image, const char *name);

/* Writes IMAGE_HEADERS_SIZE bytes. */
void dwarf_image_headers(const struct dwarf_image *image, uint16_t machine, char *out);

/* Whether the file has the section, under its own name or as .zdebug_*. */
bool has_dwarf_section(const struct elf_file *file, const char *name);

bool has_packed_section(const struct elf_file *file);

/* An open DWARF. A zeroed one is closed. */
struct dwarf_file {
    struct Dwarf *dwarf;
    struct Elf *elf; /* These two are set if it is read from an image. */
    struct buffer bytes;
};

/* Takes over the image's bytes. */
bool dwarf_file_of_image(struct dwarf_file *opened, struct dwarf_image *image, uint16_t machine,
                         struct error *error);

enum dwarf_use {
    DWARF_FOR_FUNCTIONS,
    DWARF_FOR_LINES, /* And for functions. */
    DWARF_FOR_FRAMES,
};

/* Unless it has a packed section, the file must outlive the result. */
bool dwarf_file_open(struct dwarf_file *opened, const struct elf_file *file, enum dwarf_use use,
                     struct error *error);
void dwarf_file_close(struct dwarf_file *opened);

#endif
