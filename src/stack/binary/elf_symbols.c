#include "stack/binary/elf_symbols.h"

#include <elfutils/libdwfl.h>
#include <errno.h>

/* xz packs symbols to about a fifth, so this holds millions. libdwfl unpacks without a bound. */
enum {
    MAX_MINI_DEBUG_INFO_SIZE = 32 << 20
};

/* What libdwfl makes of a file. It reads the tables that no section header leads to. */
struct dwfl_symbols {
    Dwfl *session;
    Dwfl_Module *module;
    Dwarf_Addr bias;
    int count;
};

static int give_elf(Dwfl_Module *module, void **context, const char *name, Dwarf_Addr base,
                    char **path, Elf **elf)
{
    (void)module, (void)name, (void)base, (void)path;
    const struct elf_file *file = *context;
    *elf = elf_memory((char *)file->image.data, file->image.size);
    return -1;
}

static int give_no_debug_file(Dwfl_Module *module, void **context, const char *name,
                              Dwarf_Addr base, const char *path, const char *link,
                              GElf_Word checksum, char **found)
{
    (void)module, (void)context, (void)name, (void)base, (void)path, (void)link, (void)checksum,
        (void)found;
    return -1;
}

/* End it with dwfl_end. */
static struct dwfl_symbols begin_dwfl(const struct elf_file *file)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = give_elf,
                                             .find_debuginfo = give_no_debug_file};
    struct dwfl_symbols symbols = {.session = dwfl_begin(&callbacks)};
    symbols.module = symbols.session ? dwfl_report_module(symbols.session, "", 0, 1) : NULL;
    if (!symbols.module)
        out_of_memory();
    dwfl_report_end(symbols.session, NULL, NULL);
    void **context;
    dwfl_module_info(symbols.module, &context, NULL, NULL, NULL, NULL, NULL, NULL);
    *context = (void *)file;
    errno = 0;
    if (dwfl_module_getelf(symbols.module, &symbols.bias))
        symbols.count = dwfl_module_getsymtab(symbols.module);
    end_if_out_of_memory();
    return symbols;
}

/* Its name, or NULL. `*home` is the ELF image that has it. */
static const char *dwfl_symbol(const struct dwfl_symbols *symbols, int index, GElf_Sym *entry,
                               Elf **home)
{
    GElf_Addr address;
    const char *name =
        dwfl_module_getsym_info(symbols->module, index, entry, &address, NULL, home, NULL);
    if (name)
        entry->st_value = address - symbols->bias;
    return name;
}

static bool has_sections(const struct elf_file *file)
{
    return elf_file_next_section(file, &(struct elf_section){0});
}

static bool is_symbol_table(const struct elf_section *section)
{
    return section->type == SHT_SYMTAB || section->type == SHT_DYNSYM;
}

/* Most files lack the name, which their strings show much faster than their symbols. */
static bool has_string(const struct elf_file *file, size_t strings, const char *text)
{
    const Elf_Data *data = elf_getdata(elf_getscn(file->elf, strings), NULL);
    return data && data->d_buf && memmem(data->d_buf, data->d_size, text, strlen(text) + 1);
}

static bool defines(const GElf_Sym *entry, const char *own_name, const char *name)
{
    return own_name && entry->st_shndx != SHN_UNDEF && strcmp(own_name, name) == 0;
}

static uint64_t find_without_sections(const struct elf_file *file, const char *name)
{
    struct dwfl_symbols symbols = begin_dwfl(file);
    uint64_t address = 0;
    GElf_Sym entry;
    for (int i = 0; i < symbols.count && !address; i++)
        if (defines(&entry, dwfl_symbol(&symbols, i, &entry, NULL), name))
            address = entry.st_value;
    dwfl_end(symbols.session);
    return address;
}

uint64_t elf_file_find(const struct elf_file *file, const char *name)
{
    if (!has_sections(file))
        return find_without_sections(file, name);
    for (struct elf_section section = {0}; elf_file_next_section(file, &section);) {
        if (!is_symbol_table(&section) || !has_string(file, section.link, name))
            continue;
        Elf_Data *data = elf_getdata(section.handle, NULL);
        GElf_Sym entry;
        for (int i = 0; data && i < INT32_MAX && gelf_getsym(data, i, &entry); i++)
            if (defines(&entry, elf_strptr(file->elf, section.link, entry.st_name), name))
                return entry.st_value;
    }
    return 0;
}

static bool may_be_function(const GElf_Sym *entry)
{
    int type = GELF_ST_TYPE(entry->st_info);
    return (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE) &&
           entry->st_shndx != SHN_UNDEF && entry->st_shndx < SHN_LORESERVE;
}

/* The end of the section of code that has the symbol, or failing one of the segment; or 0. */
static uint64_t end_of_home(const struct elf_file *file, Elf *home, const GElf_Sym *entry)
{
    GElf_Shdr section;
    if (gelf_getshdr(elf_getscn(home, entry->st_shndx), &section))
        return section.sh_flags & SHF_EXECINSTR ? section.sh_addr + section.sh_size : 0;
    size_t size = elf_file_code_at(file, entry->st_value).size;
    return size ? entry->st_value + size : 0;
}

static void add_function(const struct elf_file *file, Elf *home, const GElf_Sym *entry,
                         const char *name, struct symbol_table *table)
{
    /* Arm marks code and data with labels such as $x. */
    if (!name || !name[0] || name[0] == '$')
        return;
    struct symbol symbol = {
        .start = entry->st_value,
        .end = entry->st_value + entry->st_size,
        .name = name,
        .is_local = GELF_ST_BIND(entry->st_info) == STB_LOCAL,
        .is_unsized = entry->st_size == 0,
    };
    if (symbol.is_unsized || GELF_ST_TYPE(entry->st_info) == STT_NOTYPE) {
        uint64_t end = end_of_home(file, home, entry);
        if (!end)
            return;
        symbol.end = symbol.is_unsized ? end : symbol.end;
    }
    table->has_local_functions |= symbol.is_local && !symbol.is_unsized;
    symbol_table_add(table, symbol);
}

/* Returns whether any symbol came from an image inside the file. */
static bool add_through_dwfl(struct elf_file *file, struct symbol_table *table)
{
    struct dwfl_symbols symbols = begin_dwfl(file);
    const Elf *outer = dwfl_module_getelf(symbols.module, &symbols.bias);
    bool has_inner = false;
    for (int i = 0; i < symbols.count; i++) {
        GElf_Sym entry;
        Elf *home;
        const char *name = dwfl_symbol(&symbols, i, &entry, &home);
        has_inner |= name && home != outer;
        if (name && may_be_function(&entry))
            add_function(file, home, &entry, arena_copy(&file->memory, slice_of(name)).data, table);
    }
    dwfl_end(symbols.session);
    return has_inner;
}

bool elf_file_add_symbols(struct elf_file *file, struct symbol_table *table)
{
    bool is_stripped = true;
    for (struct elf_section section = {0}; elf_file_next_section(file, &section);) {
        Elf_Data *data = is_symbol_table(&section) ? elf_getdata(section.handle, NULL) : NULL;
        GElf_Sym entry;
        for (int i = 0; data && i < INT32_MAX && gelf_getsym(data, i, &entry); i++)
            if (may_be_function(&entry))
                add_function(file, file->elf, &entry,
                             elf_strptr(file->elf, section.link, entry.st_name), table);
        is_stripped &= section.type != SHT_SYMTAB;
    }
    if (!has_sections(file))
        add_through_dwfl(file, table);
    size_t packed_size = is_stripped ? elf_file_section(file, ".gnu_debugdata").bytes.size : 0;
    return !packed_size ||
           (packed_size <= MAX_MINI_DEBUG_INFO_SIZE && add_through_dwfl(file, table));
}
