#include "stack/binary/go_symbols.h"

#include <elf.h>

#include "util/byte_cursor.h"

#define GO_1_18_MAGIC UINT32_C(0xfffffff0)
#define GO_1_20_MAGIC UINT32_C(0xfffffff1)

enum {
    TEXT_IN_MODULE = 22 * sizeof(uint64_t), /* The member `text` of runtime.moduledata. */
    INDEX_ENTRY_SIZE = 2 * sizeof(uint32_t),
};

struct go_header {
    uint32_t magic;
    uint16_t zero;
    uint8_t instruction_size;
    uint8_t pointer_size;
    uint64_t function_count;
    uint64_t file_count;
    uint64_t text_start; /* 0 from Go 1.26. */
    uint64_t names;      /* These are offsets from the header. */
    uint64_t other_tables[3];
    uint64_t functions;
};

static bool read_header(struct slice whole, struct go_header *header)
{
    struct byte_cursor in = bytes_of(whole);
    bytes_copy(&in, header, sizeof *header);
    return (header->magic == GO_1_18_MAGIC || header->magic == GO_1_20_MAGIC) && !header->zero &&
           header->pointer_size == sizeof(uint64_t) && header->names <= whole.size &&
           header->functions <= whole.size &&
           header->function_count < (whole.size - header->functions) / INDEX_ENTRY_SIZE;
}

/* In a position-independent program, C's linker merges it into a section with other data. */
static bool find_table(const struct elf_file *file, struct elf_region *table,
                       struct go_header *header)
{
    static const char *const sections[] = {".gopclntab", ".data.rel.ro.gopclntab", ".data.rel.ro"};
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        for (*table = elf_file_section(file, sections[i]); table->bytes.size >= sizeof *header;
             table->bytes = slice_after(table->bytes, sizeof(uint64_t)),
            table->address += sizeof(uint64_t))
            if (read_header(table->bytes, header))
                return true;
    return false;
}

/* lld leaves a pointer 0, and has it only in a relocation. */
static uint64_t pointer_at(const struct elf_file *file, uint64_t address)
{
    uint64_t pointer = 0;
    elf_file_read(file, address, &pointer, sizeof pointer);
    for (struct byte_cursor in = bytes_of(elf_file_section(file, ".rela.dyn").bytes);
         !pointer && in.rest.size;) {
        Elf64_Rela relocation;
        bytes_copy(&in, &relocation, sizeof relocation);
        if (relocation.r_offset == address && !ELF64_R_SYM(relocation.r_info))
            pointer = (uint64_t)relocation.r_addend;
    }
    return pointer;
}

struct go_table go_table_of(const struct elf_file *file)
{
    const struct go_table unreadable = {.code_end = UINT64_MAX};
    struct elf_region table;
    struct go_header header;
    if (!is_go_binary(file))
        return (struct go_table){0};
    if (!find_table(file, &table, &header))
        return unreadable;
    struct elf_region module = elf_file_section(file, ".go.module");
    uint64_t start = pointer_at(file, module.bytes.size
                                          ? module.address + TEXT_IN_MODULE
                                          : table.address + offsetof(struct go_header, text_start));
    struct byte_cursor size = bytes_at(
        table.bytes, header.functions + header.function_count * INDEX_ENTRY_SIZE, sizeof(uint32_t));
    return elf_file_code_at(file, start).size
               ? (struct go_table){table.bytes, start, start + bytes_u32(&size)}
               : unreadable;
}

void add_go_symbols(const struct go_table *go, struct symbol_table *table)
{
    struct slice whole = go->bytes;
    struct go_header header;
    if (!read_header(whole, &header))
        return;

    /* Each function has its start and the place of its details; the next start is its end. */
    struct slice functions = slice_after(whole, (size_t)header.functions);
    struct byte_cursor index = bytes_of(functions);
    uint64_t start = go->code_start + bytes_u32(&index);
    for (uint64_t i = 0; i < header.function_count; i++) {
        struct byte_cursor details = bytes_at(functions, bytes_u32(&index), 2 * sizeof(uint32_t));
        uint64_t end = go->code_start + bytes_u32(&index);
        bytes_u32(&details);
        struct byte_cursor names = bytes_of(whole);
        bytes_take(&names, header.names + bytes_u32(&details));
        struct slice name = bytes_string(&names);
        if (index.overrun || details.overrun || names.overrun)
            return;
        if (start < end)
            symbol_table_add(table, (struct symbol){.start = start, .end = end, .name = name.data});
        start = end;
    }
}

bool is_go_binary(const struct elf_file *file)
{
    return elf_file_section(file, ".note.go.buildid").bytes.size ||
           elf_file_section(file, ".go.buildinfo").bytes.size ||
           elf_file_section(file, ".gopclntab").bytes.size;
}

bool is_go_function(const struct symbol *symbol, const char *name)
{
    struct slice own = slice_of(symbol ? symbol->name : "");
    slice_drop_suffix(&own, ".abi0");
    return slice_is(own, name);
}
