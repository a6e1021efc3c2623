#include "stack/binary/dwarf_image.h"

#include <elfutils/libdw.h>
#include <errno.h>
#include <libdeflate.h>
#include <zstd.h>

#include "util/byte_cursor.h"
#include "util/table.h"

enum {
    COMPRESSED_BY_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which older headers lack. */
    /* Deflate cannot do better. zstd can, but not on real DWARF. */
    MAX_RATIO = 1032,
    HARMLESS_SIZE = 1 << 20,
};

/* Room for a new section's contents. */
static char *begin_section(struct dwarf_image *image, const char *name, size_t size)
{
    size_t offset = image->count ? image->bytes.size : IMAGE_HEADERS_SIZE;
    buffer_room(&image->bytes, offset - image->bytes.size + size);
    image->bytes.size = offset + size;
    image->sections[image->count++] = (struct image_section){name, offset, size};
    return image->bytes.data + offset;
}

void dwarf_image_add(struct dwarf_image *image, const char *name, struct slice contents)
{
    memcpy(begin_section(image, name, contents.size), contents.data, contents.size);
}

static bool find_section(const struct elf_file *file, const char *name, struct elf_section *section)
{
    for (*section = (struct elf_section){0}; elf_file_next_section(file, section);)
        if (section->region.bytes.size && !(section->flags & SHF_GROUP) &&
            (strcmp(section->name, name) == 0 || (slice_starts(slice_of(section->name), ".z") &&
                                                  strcmp(section->name + 2, name + 1) == 0)))
            return true;
    return false;
}

bool has_dwarf_section(const struct elf_file *file, const char *name)
{
    return find_section(file, name, &(struct elf_section){0});
}

static bool is_packed(const struct elf_section *section)
{
    return section->flags & SHF_COMPRESSED || slice_starts(slice_of(section->name), ".zdebug_");
}

/* Leaves the packed bytes in the cursor. */
static GElf_Chdr take_packing(const struct elf_file *file, const struct elf_section *section,
                              struct byte_cursor *in)
{
    GElf_Chdr header = {0};
    if (section->flags & SHF_COMPRESSED) {
        in->overrun = !gelf_getchdr(section->handle, &header);
        bytes_take(in, gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT));
    } else if (slice_is(bytes_take(in, strlen("ZLIB")), "ZLIB")) {
        header = (GElf_Chdr){.ch_type = ELFCOMPRESS_ZLIB, .ch_size = be64toh(bytes_u64(in))};
    }
    return header;
}

static bool inflate_into(char *out, size_t size, struct slice packed)
{
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (!inflater)
        out_of_memory();
    bool ok = libdeflate_zlib_decompress(inflater, packed.data, packed.size, out, size, NULL) ==
              LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return ok;
}

static bool is_plausible(const GElf_Chdr *header, struct slice packed)
{
    return header->ch_size <= HARMLESS_SIZE || header->ch_size / MAX_RATIO <= packed.size;
}

static size_t unpacked_size(const struct elf_file *file, const char *name)
{
    struct elf_section section;
    if (!find_section(file, name, &section))
        return 0;
    struct byte_cursor in = bytes_of(section.region.bytes);
    if (!is_packed(&section))
        return in.rest.size;
    GElf_Chdr header = take_packing(file, &section, &in);
    return is_plausible(&header, in.rest) ? (size_t)header.ch_size : 0;
}

bool dwarf_image_copy(struct dwarf_image *image, const struct elf_file *file, const char *name,
                      struct error *error)
{
    struct elf_section section;
    if (!find_section(file, name, &section))
        return true;
    if (!is_packed(&section)) {
        dwarf_image_add(image, name, section.region.bytes);
        return true;
    }
    struct byte_cursor in = bytes_of(section.region.bytes);
    GElf_Chdr header = take_packing(file, &section, &in);
    if (in.overrun || (header.ch_type != ELFCOMPRESS_ZLIB && header.ch_type != COMPRESSED_BY_ZSTD))
        return fail(error, "%s is compressed in an unknown way", section.name);
    if (!is_plausible(&header, in.rest))
        return fail(error, "%s claims to expand over %d times", section.name, MAX_RATIO);
    size_t size = (size_t)header.ch_size;
    char *out = begin_section(image, name, size);
    errno = 0;
    bool ok = header.ch_type == ELFCOMPRESS_ZLIB
                  ? inflate_into(out, size, in.rest)
                  : ZSTD_decompress(out, size, in.rest.data, in.rest.size) == size;
    if (!ok)
        end_if_out_of_memory();
    return ok || fail(error, "%s is damaged", section.name);
}

struct image_section *dwarf_image_section(struct dwarf_image *image, const char *name)
{
    for (size_t i = 0; i < image->count; i++)
        if (strcmp(image->sections[i].name, name) == 0)
            return &image->sections[i];
    return NULL;
}

void dwarf_image_headers(const struct dwarf_image *image, uint16_t machine, char *out)
{
    enum {
        NAMES = 1, /* The index of their section. */
        FIRST = 2,
    };
    struct image_headers {
        Elf64_Ehdr file;
        Elf64_Shdr sections[FIRST + MAX_IMAGE_SECTIONS];
        char names[IMAGE_HEADERS_SIZE - sizeof(Elf64_Ehdr) -
                   (FIRST + MAX_IMAGE_SECTIONS) * sizeof(Elf64_Shdr)];
    } all = {
        .file = {
            .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
            .e_type = ET_DYN,
            .e_machine = machine,
            .e_version = EV_CURRENT,
            .e_shoff = offsetof(struct image_headers, sections),
            .e_ehsize = sizeof(Elf64_Ehdr),
            .e_shentsize = sizeof(Elf64_Shdr),
            .e_shnum = (Elf64_Half)(FIRST + image->count),
            .e_shstrndx = NAMES,
        }};
    all.sections[NAMES] = (Elf64_Shdr){.sh_type = SHT_STRTAB,
                                       .sh_offset = offsetof(struct image_headers, names),
                                       .sh_size = sizeof all.names};
    char *name = all.names + 1;
    for (size_t i = 0; i < image->count; i++) {
        all.sections[FIRST + i] = (Elf64_Shdr){.sh_name = (Elf64_Word)(name - all.names),
                                               .sh_type = SHT_PROGBITS,
                                               .sh_offset = image->sections[i].offset,
                                               .sh_size = image->sections[i].size,
                                               .sh_addralign = 1};
        name = stpcpy(name, image->sections[i].name) + 1;
    }
    memcpy(out, &all, sizeof all);
}

static bool begin_dwarf(struct dwarf_file *opened, Elf *elf, struct error *error)
{
    errno = 0;
    opened->dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    if (opened->dwarf) {
        dwarf_new_oom_handler(opened->dwarf, out_of_memory);
        return true;
    }
    end_if_out_of_memory();
    dwarf_file_close(opened);
    return fail(error, "%s", dwarf_errmsg(-1));
}

bool dwarf_file_of_image(struct dwarf_file *opened, struct dwarf_image *image, uint16_t machine,
                         struct error *error)
{
    /* libdw refuses a file of only strings, which dwz can make. */
    if (!dwarf_image_section(image, ".debug_frame"))
        dwarf_image_add(image, ".debug_frame", KEY_OF((uint32_t){0}));
    dwarf_image_headers(image, machine, image->bytes.data);
    *opened = (struct dwarf_file){.elf = elf_memory(image->bytes.data, image->bytes.size),
                                  .bytes = image->bytes};
    *image = (struct dwarf_image){0};
    return begin_dwarf(opened, opened->elf, error);
}

bool has_packed_section(const struct elf_file *file)
{
    for (struct elf_section section = {0}; elf_file_next_section(file, &section);)
        if (is_packed(&section))
            return true;
    return false;
}

bool dwarf_file_open(struct dwarf_file *opened, const struct elf_file *file, enum dwarf_use use,
                     struct error *error)
{
    static const char *const all[] = {".debug_frame",    ".debug_line",        ".debug_abbrev",
                                      ".debug_str",      ".debug_line_str",    ".debug_aranges",
                                      ".debug_ranges",   ".debug_str_offsets", ".debug_addr",
                                      ".debug_rnglists", ".debug_info"};
    const char *const *first = all + (use == DWARF_FOR_FRAMES ? 0 : use == DWARF_FOR_LINES ? 1 : 2);
    const char *const *end = all + (use == DWARF_FOR_FRAMES ? 1 : COUNT_OF(all));
    *opened = (struct dwarf_file){0};
    if (!has_packed_section(file) && has_dwarf_section(file, ".debug_info"))
        return begin_dwarf(opened, file->elf, error);

    struct dwarf_image image = {0};
    /* Growing as it goes would break up its huge pages. */
    size_t size = IMAGE_HEADERS_SIZE + sizeof(uint32_t);
    for (const char *const *name = first; name < end; name++)
        size += unpacked_size(file, *name);
    image.bytes = (struct buffer){must_malloc_huge_pages(size + 1), 0, size + 1};
    bool ok = true;
    for (const char *const *name = first; ok && name < end; name++)
        ok = dwarf_image_copy(&image, file, *name, error);
    ok = ok && dwarf_file_of_image(opened, &image, file->machine, error);
    buffer_deinit(&image.bytes);
    return ok;
}

void dwarf_file_close(struct dwarf_file *opened)
{
    dwarf_end(opened->dwarf);
    elf_end(opened->elf);
    buffer_deinit(&opened->bytes);
    *opened = (struct dwarf_file){0};
}
