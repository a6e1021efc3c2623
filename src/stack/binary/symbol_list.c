#include "stack/binary/symbol_list.h"

#include "util/number.h"

/* kallsyms has no sizes. This keeps the last symbol of a region from naming what lies beyond. */
enum {
    MAX_KERNEL_FUNCTION_SIZE = 128 << 10
};

static struct slice take_line(struct slice *rest)
{
    const char *line_feed = slice_find_char(*rest, '\n');
    struct slice line = line_feed ? slice_between(rest->data, line_feed) : *rest;
    *rest = slice_after(*rest, line.size + (line_feed != NULL));
    return line;
}

static const char *terminated(struct buffer *text, struct slice name)
{
    text->data[slice_end(name) - text->data] = '\0';
    return name.data;
}

static bool take_column(struct slice *line, uint64_t *value)
{
    slice_drop_prefix(line, "0x");
    if (!take_hex(line, value) || !slice_starts(*line, " "))
        return false;
    *line = slice_trim_start(*line);
    return true;
}

bool take_perf_map_line(struct slice *rest, struct perf_map_entry *entry)
{
    entry->name = slice_trim(take_line(rest));
    return take_column(&entry->name, &entry->start) && take_column(&entry->name, &entry->size) &&
           entry->size <= UINT64_MAX - entry->start;
}

void parse_perf_map(struct buffer *text, struct symbol_table *table)
{
    buffer_string(text);
    uint32_t age = UINT32_MAX;
    struct perf_map_entry entry;
    for (struct slice rest = buffer_slice(text); rest.size;)
        if (take_perf_map_line(&rest, &entry))
            symbol_table_add(table, (struct symbol){.start = entry.start,
                                                    .end = entry.start + entry.size,
                                                    .name = terminated(text, entry.name),
                                                    .age = age--});
    symbol_table_finish(table);
}

struct kernel_symbol {
    uint64_t address;
    char type;
    struct slice name;
    bool is_in_module;
};

static bool take_kernel_symbol(struct slice *rest, struct kernel_symbol *symbol)
{
    struct slice line = take_line(rest);
    /* Readers without the right to see addresses get zeros. */
    if (!take_column(&line, &symbol->address) || line.size < 3 || symbol->address == 0)
        return false;
    /* eBPF programs come and go, so the one that has this address now says nothing of then. */
    if (slice_ends(line, "\t[bpf]"))
        return false;
    symbol->type = line.data[0];
    symbol->name = slice_after(line, 2);
    const char *tab = slice_find_char(symbol->name, '\t');
    symbol->is_in_module = tab != NULL;
    if (tab)
        symbol->name = slice_between(symbol->name.data, tab);
    return true;
}

static uint64_t find_shift(struct slice rest, struct slice anchor, uint64_t anchor_address)
{
    struct kernel_symbol symbol;
    while (rest.size && anchor.size && anchor_address)
        if (take_kernel_symbol(&rest, &symbol) && slice_equals(symbol.name, anchor))
            return anchor_address - symbol.address;
    return 0;
}

void parse_kallsyms(struct buffer *text, struct slice anchor, uint64_t anchor_address,
                    struct symbol_table *table)
{
    buffer_string(text);
    uint64_t shift = find_shift(buffer_slice(text), anchor, anchor_address);
    for (struct slice rest = buffer_slice(text); rest.size;) {
        struct kernel_symbol symbol;
        if (!take_kernel_symbol(&rest, &symbol) || !slice_find_char(SLICE("tTwW"), symbol.type) ||
            (shift && symbol.is_in_module))
            continue;
        uint64_t start = symbol.address + shift;
        symbol_table_add(table, (struct symbol){
                                    .start = start,
                                    .end = start + MAX_KERNEL_FUNCTION_SIZE,
                                    .name = terminated(text, symbol.name),
                                    .is_local = symbol.type == 't',
                                    .is_unsized = true,
                                });
    }
    symbol_table_finish(table);
}
