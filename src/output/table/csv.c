/* CSV as in RFC 4180, in UTF-8, with a line of column names. A list is joined by ';'. */
#include <stdlib.h>

#include "output/table/cell.h"
#include "util/utf8.h"

enum {
    WRITE_SIZE = 256 << 10
};

struct csv {
    struct table_layout layout;
    struct destination *out;
    struct buffer lines;
    struct slice *names; /* By string id, as cells; `data` is NULL until one is needed. */
    size_t name_capacity;
    struct table lists; /* The address of its levels, and its type -> struct slice, as a cell */
    struct arena memory;
    struct buffer text, cell;
};

static void *create(struct table_layout layout, struct destination *out, bool may_use_threads)
{
    (void)may_use_threads;
    struct csv *csv = must_malloc(sizeof *csv);
    *csv = (struct csv){.layout = layout, .out = out};
    table_init(&csv->lists, sizeof(struct slice));
    for (size_t i = 0; i < layout.column_count; i++)
        buffer_printf(&csv->lines, "%s%c", layout.columns[i].name,
                      i + 1 < layout.column_count ? ',' : '\n');
    return csv;
}

static void destroy(void *table)
{
    struct csv *csv = table;
    buffer_deinit(&csv->lines);
    free(csv->names);
    table_deinit(&csv->lists);
    arena_deinit(&csv->memory);
    buffer_deinit(&csv->text);
    buffer_deinit(&csv->cell);
    free(csv);
}

/* A text that starts with the guard gets one too, so that a reader can always drop the first. */
static bool needs_guard(struct slice text)
{
    while (slice_drop_prefix(&text, " "))
        continue;
    return text.size && slice_find_char(SLICE("=+-@\t\r\n'"), text.data[0]);
}

/* Always in quotes, since some spreadsheets also split at semicolons, tabs or blanks. */
static void add_text(struct buffer *out, struct slice text)
{
    char *to = buffer_room(out, 2 * text.size + 3);
    *to++ = '"';
    if (needs_guard(text))
        *to++ = '\'';
    for (size_t i = 0; i < text.size; i++) {
        *to++ = text.data[i];
        if (text.data[i] == '"')
            *to++ = '"';
    }
    *to++ = '"';
    out->size = (size_t)(to - out->data);
}

static struct slice keep_text_as_cell(struct csv *csv)
{
    csv->cell.size = 0;
    add_text(&csv->cell, buffer_slice(&csv->text));
    csv->text.size = 0;
    return arena_copy(&csv->memory, buffer_slice(&csv->cell));
}

static struct slice name_as_cell(struct csv *csv, string_id id)
{
    RESERVE_ZEROED(csv->names, csv->name_capacity, (size_t)id + 1);
    if (!csv->names[id].data) {
        add_valid_utf8(&csv->text, store_string(csv->layout.store, id));
        csv->names[id] = keep_text_as_cell(csv);
    }
    return csv->names[id];
}

static struct slice list_as_cell(struct csv *csv, const struct cell *cell, enum cell_type type)
{
    const uintptr_t key[] = {(uintptr_t)cell->data, type};
    struct slice *known = table_at(&csv->lists, KEY_OF(key));
    if (known->data)
        return *known;
    for (size_t i = 0; i < (size_t)cell->integer; i++) {
        buffer_add(&csv->text, i ? SLICE(";") : SLICE(""));
        add_valid_utf8(&csv->text, store_string(csv->layout.store, cell_item(cell, type, i)));
    }
    return *known = keep_text_as_cell(csv);
}

static void add_address(struct buffer *out, uint64_t address)
{
    char digits[sizeof "0x" + 2 * sizeof address];
    size_t start = sizeof digits;
    do
        digits[--start] = "0123456789abcdef"[address % 16];
    while (address /= 16);
    buffer_add(out, SLICE("0x"));
    buffer_add(out, (struct slice){digits + start, sizeof digits - start});
}

static void add_cell(struct csv *csv, const struct cell *cell, enum cell_type type)
{
    if (type == CELL_NAME)
        buffer_add(&csv->lines, name_as_cell(csv, (string_id)cell->integer));
    else if (type == CELL_TEXT)
        add_text(&csv->lines, cell_text(cell));
    else if (type == CELL_FUNCTIONS || type == CELL_SOURCES)
        buffer_add(&csv->lines, list_as_cell(csv, cell, type));
    else if (type == CELL_ADDRESS)
        add_address(&csv->lines, (uint64_t)cell->integer);
    else
        buffer_add_signed(&csv->lines, cell->integer);
}

static void finish(void *table, struct slice verdict)
{
    (void)verdict;
    struct csv *csv = table;
    destination_write_lines(csv->out, buffer_slice(&csv->lines));
    csv->lines.size = 0;
}

static void add_row(void *table, const struct cell *cells)
{
    struct csv *csv = table;
    for (size_t i = 0; i < csv->layout.column_count; i++) {
        if (cells[i].is_known)
            add_cell(csv, &cells[i], csv->layout.columns[i].type);
        buffer_add_char(&csv->lines, i + 1 < csv->layout.column_count ? ',' : '\n');
    }
    if (csv->lines.size >= WRITE_SIZE)
        finish(csv, SLICE(""));
}

const struct table_format csv_format = {".csv", create, add_row, finish, destroy};
