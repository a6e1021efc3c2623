#include "stack/binary/kernel_symbols.h"

#include <unistd.h>

#include "stack/binary/locate.h"
#include "util/file.h"

enum {
    PROBE_SIZE = 4096
};

/* Hidden symbols are reported, and that must not come later than it would without a thread. */
static bool starts_with_symbols(int fd)
{
    struct buffer text = {0};
    struct symbol_table table = {0};
    ssize_t size = pread(fd, buffer_room(&text, PROBE_SIZE), PROBE_SIZE, 0);
    text.size = size > 0 ? (size_t)size : 0;
    parse_kallsyms(&text, SLICE(""), 0, &table);
    bool has_symbols = table.count > 0;
    symbol_table_deinit(&table);
    buffer_deinit(&text);
    return has_symbols;
}

static void read_all(void *context)
{
    struct kernel_symbols *symbols = context;
    read_and_close(symbols->fd, MAX_SYMBOL_LIST_SIZE, &symbols->text);
    parse_kallsyms(&symbols->text, symbols->anchor, symbols->anchor_address, &symbols->table);
}

void kernel_symbols_start(struct kernel_symbols *symbols, int fd, struct slice anchor,
                          uint64_t anchor_address)
{
    if (fd < 0)
        return;
    *symbols =
        (struct kernel_symbols){.fd = fd, .anchor = anchor, .anchor_address = anchor_address};
    if (starts_with_symbols(fd))
        worker_start(&symbols->worker);
    if (symbols->worker.has_thread)
        worker_give(&symbols->worker, read_all, symbols);
    else
        close(fd);
}

void kernel_symbols_deinit(struct kernel_symbols *symbols)
{
    worker_deinit(&symbols->worker);
    symbol_table_deinit(&symbols->table);
    buffer_deinit(&symbols->text);
}

bool kernel_symbols_take(struct kernel_symbols *symbols, struct buffer *text,
                         struct symbol_table *table)
{
    if (!symbols->worker.has_thread)
        return false;
    worker_deinit(&symbols->worker);
    *text = symbols->text;
    *table = symbols->table;
    *symbols = (struct kernel_symbols){0};
    return true;
}
