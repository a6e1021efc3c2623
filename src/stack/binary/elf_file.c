#include "stack/binary/elf_file.h"

#include <gelf.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/byte_cursor.h"
#include "util/number.h"

/* Deflate cannot do better, so a section that claims more is damaged. */
enum {
    MAX_DEFLATE_RATIO = 1032
};

static struct slice file_bytes(const struct elf_file *file, uint64_t offset, uint64_t size)
{
    struct byte_cursor in = bytes_of(file->image);
    bytes_take(&in, offset);
    return bytes_take(&in, size < in.rest.size ? size : in.rest.size);
}

static void read_program_headers(struct elf_file *file)
{
    size_t count;
    if (elf_getphdrnum(file->elf, &count) != 0 || count > UINT16_MAX)
        return;
    file->segments = arena_alloc(&file->memory, count * sizeof *file->segments);
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr header;
        if (!gelf_getphdr(file->elf, (int)i, &header))
            continue;
        struct slice bytes = file_bytes(file, header.p_offset, header.p_filesz);
        if (header.p_type == PT_LOAD)
            file->segments[file->segment_count++] = (struct elf_segment){
                header.p_vaddr, header.p_memsz, header.p_offset, bytes, header.p_flags & PF_X};
        else if (header.p_type == PT_GNU_EH_FRAME)
            file->eh_frame_hdr = (struct elf_region){header.p_vaddr, bytes};
        else if (header.p_type == PT_NOTE && !file->build_id.size)
            file->build_id = build_id_in_notes(bytes);
    }
}

/* Takes over `file`, whose `elf` may be NULL. */
static struct elf_file *examine(struct elf_file *file)
{
    GElf_Ehdr header;
    if (file->elf)
        file->image.data = elf_rawfile(file->elf, &file->image.size);
    if (!file->image.data || !gelf_getehdr(file->elf, &header)) {
        elf_file_close(file);
        return NULL;
    }
    file->entry = header.e_entry;
    file->eh_frame_hdr.bytes = SLICE("");
    read_program_headers(file);

    /* A debug file's program headers are those of its binary, with offsets that no longer hold. */
    struct build_id in_section =
        build_id_in_notes(elf_file_section(file, ".note.gnu.build-id").bytes);
    if (in_section.size)
        file->build_id = in_section;
    return file;
}

struct elf_file *elf_file_open(int fd)
{
    elf_version(EV_CURRENT);
    struct elf_file *file = must_calloc(1, sizeof *file);
    file->elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
    if (file->elf)
        elf_cntl(file->elf, ELF_C_FDREAD);
    file = examine(file);

    /* Only the section headers are ever changed. If mapping failed, the image is on the heap. */
    GElf_Ehdr header;
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    if (file && (uintptr_t)file->image.data % page == 0 && gelf_getehdr(file->elf, &header) &&
        header.e_shoff <= file->image.size)
        file->droppable_size = (size_t)header.e_shoff / page * page;
    return file;
}

struct elf_file *elf_file_from_image(struct slice image)
{
    elf_version(EV_CURRENT);
    struct elf_file *file = must_calloc(1, sizeof *file);
    char *copy = arena_alloc(&file->memory, image.size);
    file->elf = elf_memory(memcpy(copy, image.data, image.size), image.size);
    return examine(file);
}

void elf_file_close(struct elf_file *file)
{
    if (!file)
        return;
    elf_end(file->elf);
    arena_deinit(&file->memory);
    free(file);
}

void elf_file_drop_pages(const struct elf_file *file)
{
    if (file && file->droppable_size)
        madvise((void *)file->image.data, file->droppable_size, MADV_DONTNEED);
}

struct section {
    Elf_Scn *handle;
    GElf_Shdr header;
    const char *name;
};

/* Start with a zeroed `section`. */
static bool next_section(const struct elf_file *file, struct section *section)
{
    size_t names;
    if (elf_getshdrstrndx(file->elf, &names) != 0)
        return false;
    while ((section->handle = elf_nextscn(file->elf, section->handle))) {
        if (!gelf_getshdr(section->handle, &section->header) ||
            section->header.sh_type == SHT_NOBITS)
            continue;
        const char *name = elf_strptr(file->elf, names, section->header.sh_name);
        section->name = name ? name : "";
        return true;
    }
    return false;
}

struct elf_region elf_file_section(const struct elf_file *file, const char *name)
{
    for (struct section section = {0}; next_section(file, &section);)
        if (strcmp(section.name, name) == 0)
            return (struct elf_region){
                section.header.sh_addr,
                file_bytes(file, section.header.sh_offset, section.header.sh_size)};
    return (struct elf_region){0, SLICE("")};
}

bool elf_file_address_of(const struct elf_file *file, uint64_t offset, uint64_t *address)
{
    for (size_t i = 0; i < file->segment_count; i++) {
        const struct elf_segment *segment = &file->segments[i];
        if (offset - segment->offset < segment->bytes.size) {
            *address = segment->address + (offset - segment->offset);
            return true;
        }
    }
    return false;
}

const struct elf_segment *elf_file_read(const struct elf_file *file, uint64_t address, void *out,
                                        size_t size)
{
    memset(out, 0, size);
    const struct elf_segment *found = NULL;
    for (size_t i = 0; i < file->segment_count; i++) {
        const struct elf_segment *segment = &file->segments[i];
        /* An aligned word can begin before a segment that lld did not align. */
        uint64_t before = saturating_subtract(segment->address, address);
        uint64_t into = address + before - segment->address;
        if (before >= size || into >= segment->memory_size)
            continue;
        found = segment;
        if (into < segment->bytes.size) {
            struct slice part =
                slice_first(slice_after(segment->bytes, (size_t)into), size - (size_t)before);
            memcpy((char *)out + before, part.data, part.size);
        }
    }
    return found;
}

static void add_symbol(const struct elf_file *file, const GElf_Sym *entry, size_t strings,
                       struct symbol_table *table)
{
    int type = GELF_ST_TYPE(entry->st_info);
    if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) ||
        entry->st_shndx == SHN_UNDEF || entry->st_shndx >= SHN_LORESERVE)
        return;

    struct symbol symbol = {
        .start = entry->st_value,
        .end = entry->st_value + entry->st_size,
        .name = elf_strptr(file->elf, strings, entry->st_name),
        .is_local = GELF_ST_BIND(entry->st_info) == STB_LOCAL,
        .is_unsized = entry->st_size == 0,
    };
    /* Arm marks code and data with labels such as $x. */
    if (!symbol.name || !symbol.name[0] || symbol.name[0] == '$')
        return;
    if (symbol.is_unsized || type == STT_NOTYPE) {
        GElf_Shdr home;
        if (!gelf_getshdr(elf_getscn(file->elf, entry->st_shndx), &home) ||
            !(home.sh_flags & SHF_EXECINSTR))
            return;
        if (symbol.is_unsized)
            symbol.end = home.sh_addr + home.sh_size;
    }
    symbol_table_add(table, symbol);
}

/* Most files lack the name, which their strings show much faster than their symbols. */
static bool has_string(const struct elf_file *file, size_t strings, const char *text)
{
    const Elf_Data *data = elf_getdata(elf_getscn(file->elf, strings), NULL);
    return data && data->d_buf && memmem(data->d_buf, data->d_size, text, strlen(text) + 1);
}

uint64_t elf_file_find(const struct elf_file *file, const char *name)
{
    for (struct section section = {0}; next_section(file, &section);) {
        if ((section.header.sh_type != SHT_SYMTAB && section.header.sh_type != SHT_DYNSYM) ||
            !has_string(file, section.header.sh_link, name))
            continue;
        Elf_Data *data = elf_getdata(section.handle, NULL);
        GElf_Sym entry;
        for (int i = 0; data && i < INT32_MAX && gelf_getsym(data, i, &entry); i++) {
            const char *own = elf_strptr(file->elf, section.header.sh_link, entry.st_name);
            if (entry.st_shndx != SHN_UNDEF && own && strcmp(own, name) == 0)
                return entry.st_value;
        }
    }
    return 0;
}

void elf_file_add_symbols(const struct elf_file *file, struct symbol_table *table)
{
    for (struct section section = {0}; next_section(file, &section);) {
        if (section.header.sh_type != SHT_SYMTAB && section.header.sh_type != SHT_DYNSYM)
            continue;
        Elf_Data *data = elf_getdata(section.handle, NULL);
        GElf_Sym entry;
        for (int i = 0; data && i < INT32_MAX && gelf_getsym(data, i, &entry); i++)
            add_symbol(file, &entry, section.header.sh_link, table);
    }
}

static bool is_needed(const char *name, bool needs_lines)
{
    static const char *const unused[] = {".debug_loc",     ".debug_loclists", ".debug_macro",
                                         ".debug_macinfo", ".debug_pubnames", ".debug_pubtypes",
                                         ".debug_frame",   ".debug_types"};
    return !SLICE_ANY(slice_is, slice_of(name), unused) &&
           (needs_lines || strcmp(name, ".debug_line") != 0);
}

/* What this leaves compressed, libdw tries in its own way. */
static void inflate_section(struct elf_file *file, struct section *section)
{
    GElf_Chdr header;
    Elf_Data *data = elf_getdata(section->handle, NULL);
    size_t header_size = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
    if (!data || !gelf_getchdr(section->handle, &header) || header.ch_type != ELFCOMPRESS_ZLIB ||
        data->d_size < header_size)
        return;

    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (!inflater)
        out_of_memory();
    size_t size = (size_t)header.ch_size;
    void *inflated = header.ch_size / MAX_DEFLATE_RATIO <= data->d_size
                         ? arena_alloc(&file->memory, size)
                         : NULL;
    if (inflated && libdeflate_zlib_decompress(inflater, (char *)data->d_buf + header_size,
                                               data->d_size - header_size, inflated, size,
                                               NULL) == LIBDEFLATE_SUCCESS) {
        *data = (Elf_Data){inflated, ELF_T_BYTE, EV_CURRENT, size, 0, 1};
        section->header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
    } else {
        section->header.sh_type = SHT_NOBITS;
    }
    libdeflate_free_decompressor(inflater);
}

bool elf_file_prepare_dwarf(struct elf_file *file, bool needs_lines)
{
    if (!elf_file_section(file, ".debug_info").bytes.size &&
        !elf_file_section(file, ".zdebug_info").bytes.size)
        return false;
    for (struct section section = {0}; next_section(file, &section);) {
        if (!(section.header.sh_flags & SHF_COMPRESSED) ||
            !slice_starts(slice_of(section.name), ".debug_"))
            continue;
        if (is_needed(section.name, needs_lines))
            inflate_section(file, &section);
        else
            section.header.sh_type = SHT_NOBITS;
        gelf_update_shdr(section.handle, &section.header);
    }
    return true;
}

uint32_t elf_file_checksum(const struct elf_file *file)
{
    return libdeflate_crc32(0, file->image.data, file->image.size);
}
