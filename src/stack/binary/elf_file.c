#include "stack/binary/elf_file.h"

#include <errno.h>
#include <gelf.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/byte_cursor.h"
#include "util/file.h"
#include "util/number.h"

static struct slice file_bytes(const struct elf_file *file, uint64_t offset, uint64_t size)
{
    struct byte_cursor in = bytes_of(file->image);
    bytes_take(&in, offset);
    return bytes_take(&in, size < in.rest.size ? size : in.rest.size);
}

static bool is_marked_as_program(struct slice dynamic)
{
    for (struct byte_cursor in = bytes_of(dynamic); in.rest.size;) {
        uint64_t tag = bytes_u64(&in);
        if (bytes_u64(&in) & DF_1_PIE && tag == DT_FLAGS_1)
            return true;
    }
    return false;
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
        file->is_program |= header.p_type == PT_INTERP ||
                            (header.p_type == PT_DYNAMIC && is_marked_as_program(bytes));
    }
}

/* Before Linux 6.0, the files of `perf inject --jit` had no program headers. */
static void take_text_for_segment(struct elf_file *file)
{
    struct elf_region text = elf_file_section(file, ".text");
    if (!text.bytes.size)
        return;
    file->segments = arena_alloc(&file->memory, sizeof *file->segments);
    file->segments[file->segment_count++] =
        (struct elf_segment){text.address, text.bytes.size,
                             (uint64_t)(text.bytes.data - file->image.data), text.bytes, true};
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
    file->is_program = header.e_type == ET_EXEC;
    file->machine = header.e_machine;
    file->folder = "";
    file->eh_frame_hdr.bytes = SLICE("");
    read_program_headers(file);
    if (!file->segment_count)
        take_text_for_segment(file);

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
    errno = 0;
    file->elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
    if (file->elf)
        elf_cntl(file->elf, ELF_C_FDREAD);
    if (!examine(file)) {
        end_if_out_of_memory();
        return NULL;
    }

    fstat(fd, &file->status);
    struct buffer path = {0};
    add_path_of_descriptor(&path, fd);
    const char *name = slice_basename(buffer_slice(&path)).data;
    file->folder = arena_copy(&file->memory, slice_between(buffer_slice(&path).data, name)).data;
    buffer_deinit(&path);

    /* libelf changes only the section headers. If mapping failed, the image is on the heap. */
    GElf_Ehdr header;
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    if ((uintptr_t)file->image.data % page == 0 && gelf_getehdr(file->elf, &header) &&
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

bool elf_file_next_section(const struct elf_file *file, struct elf_section *section)
{
    size_t names;
    if (elf_getshdrstrndx(file->elf, &names) != 0)
        return false;
    for (Elf_Scn *handle = section->handle; (handle = elf_nextscn(file->elf, handle));) {
        GElf_Shdr header;
        if (!gelf_getshdr(handle, &header) || header.sh_type == SHT_NOBITS)
            continue;
        const char *name = elf_strptr(file->elf, names, header.sh_name);
        *section = (struct elf_section){
            handle,
            name ? name : "",
            {header.sh_addr, file_bytes(file, header.sh_offset, header.sh_size)},
            header.sh_type,
            header.sh_link,
            header.sh_flags};
        return true;
    }
    return false;
}

struct elf_region elf_file_section(const struct elf_file *file, const char *name)
{
    for (struct elf_section section = {0}; elf_file_next_section(file, &section);)
        if (strcmp(section.name, name) == 0)
            return section.region;
    return (struct elf_region){0, SLICE("")};
}

struct slice elf_file_code_at(const struct elf_file *file, uint64_t address)
{
    for (size_t i = 0; i < file->segment_count; i++) {
        const struct elf_segment *segment = &file->segments[i];
        if (segment->is_executable && address - segment->address < segment->bytes.size)
            return slice_after(segment->bytes, (size_t)(address - segment->address));
    }
    return SLICE("");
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

uint32_t elf_file_checksum(const struct elf_file *file)
{
    return libdeflate_crc32(0, file->image.data, file->image.size);
}
