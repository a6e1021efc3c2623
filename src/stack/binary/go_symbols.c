#include "stack/binary/go_symbols.h"

#include "util/byte_cursor.h"

#define GO_1_18_MAGIC UINT32_C(0xfffffff0)
#define GO_1_20_MAGIC UINT32_C(0xfffffff1)

struct go_header {
    uint32_t magic;
    uint8_t unused[3];
    uint8_t pointer_size;
    uint64_t function_count;
    uint64_t file_count;
    uint64_t text_start;
    uint64_t names; /* These are offsets from the header. */
    uint64_t other_tables[3];
    uint64_t functions;
};

void add_go_symbols(const struct elf_file *file, struct symbol_table *table)
{
    struct slice whole = elf_file_section(file, ".gopclntab").bytes;
    if (whole.size == 0)
        whole = elf_file_section(file, ".data.rel.ro.gopclntab").bytes;
    struct byte_cursor in = bytes_of(whole);
    struct go_header header;
    bytes_copy(&in, &header, sizeof header);
    if ((header.magic != GO_1_18_MAGIC && header.magic != GO_1_20_MAGIC) ||
        header.pointer_size != sizeof(uint64_t) || !header.text_start ||
        header.names > whole.size || header.functions > whole.size)
        return;

    /* Each function has its start and the place of its details; the next start is its end. */
    struct slice functions = slice_after(whole, (size_t)header.functions);
    struct byte_cursor index = bytes_of(functions);
    uint64_t start = header.text_start + bytes_u32(&index);
    for (uint64_t i = 0; i < header.function_count; i++) {
        struct byte_cursor details = bytes_at(functions, bytes_u32(&index), 2 * sizeof(uint32_t));
        uint64_t end = header.text_start + bytes_u32(&index);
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
           elf_file_section(file, ".gopclntab").bytes.size;
}

bool is_go_function(const struct symbol *symbol, const char *name)
{
    struct slice own = slice_of(symbol ? symbol->name : "");
    slice_drop_suffix(&own, ".abi0");
    return slice_is(own, name);
}
