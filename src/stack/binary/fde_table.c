#include "stack/binary/fde_table.h"

#include <stdlib.h>

#include "util/byte_cursor.h"
#include "util/table.h"

/* Pointer encodings, from the Linux Standard Base. */
enum {
    FORM_MASK = 0x0f,
    FORM_POINTER = 0x00,
    FORM_UNSIGNED_4 = 0x03,
    FORM_UNSIGNED_8 = 0x04,
    FORM_SIGNED_4 = 0x0b,
    FORM_SIGNED_8 = 0x0c,
    FROM_MASK = 0x70,
    FROM_ITSELF = 0x10,
    FROM_HEADER = 0x30,
};

struct fde_entry {
    int32_t start;
    int32_t fde;
};

/* Sets `overrun` for the forms that no 64-bit toolchain writes. */
static uint64_t take_encoded(struct byte_cursor *in, uint8_t encoding)
{
    switch (encoding & FORM_MASK) {
    case FORM_UNSIGNED_4:
        return bytes_u32(in);
    case FORM_SIGNED_4:
        return (uint64_t)(int32_t)bytes_u32(in);
    case FORM_POINTER:
    case FORM_UNSIGNED_8:
    case FORM_SIGNED_8:
        return bytes_u64(in);
    default:
        in->overrun = true;
        return 0;
    }
}

static struct slice entries_in_header(struct slice header)
{
    struct byte_cursor in = bytes_of(header);
    uint8_t version = bytes_u8(&in);
    uint8_t pointer_encoding = bytes_u8(&in);
    uint8_t count_encoding = bytes_u8(&in);
    uint8_t table_encoding = bytes_u8(&in);
    take_encoded(&in, pointer_encoding);
    struct slice entries =
        bytes_take_array(&in, take_encoded(&in, count_encoding), sizeof(struct fde_entry));
    bool is_usable = !in.overrun && version == 1 && table_encoding == (FROM_HEADER | FORM_SIGNED_4);
    return is_usable ? entries : SLICE("");
}

static void skip_leb128(struct byte_cursor *in)
{
    while (bytes_u8(in) & 0x80)
        continue;
}

/* How the FDEs of a CIE encode their start. `in` follows the CIE's id. */
static uint8_t start_encoding_of(struct byte_cursor in)
{
    bytes_u8(&in);
    struct slice augmentation = bytes_string(&in);
    if (!slice_drop_prefix(&augmentation, "z"))
        return FORM_POINTER;
    /* Code and data alignment, return register, and the size of what follows. */
    for (int field = 0; field < 4; field++)
        skip_leb128(&in);
    for (size_t i = 0; i < augmentation.size; i++) {
        if (augmentation.data[i] == 'R')
            return bytes_u8(&in);
        if (augmentation.data[i] == 'L')
            bytes_u8(&in);
        if (augmentation.data[i] == 'P')
            take_encoded(&in, bytes_u8(&in));
    }
    return FORM_POINTER;
}

static int compare_entries(const void *first, const void *second)
{
    const struct fde_entry *a = first;
    const struct fde_entry *b = second;
    return (a->start > b->start) - (a->start < b->start);
}

static void index_section(struct elf_region section, struct buffer *entries)
{
    struct table encodings; /* A CIE's offset -> uint8_t */
    table_init(&encodings, sizeof(uint8_t));
    for (struct byte_cursor in = bytes_of(section.bytes); in.rest.size;) {
        uint64_t offset = section.bytes.size - in.rest.size;
        struct byte_cursor entry = bytes_of(bytes_take(&in, bytes_u32(&in)));
        uint32_t distance_to_cie = bytes_u32(&entry);
        if (distance_to_cie == 0) {
            *(uint8_t *)table_at(&encodings, KEY_OF(offset)) = start_encoding_of(entry);
            continue;
        }

        uint64_t cie = offset + sizeof(uint32_t) - distance_to_cie;
        const uint8_t *encoding = table_get(&encodings, KEY_OF(cie));
        if (!encoding)
            continue;
        uint64_t start = take_encoded(&entry, *encoding);
        start += (*encoding & FROM_MASK) == FROM_ITSELF ? offset + 2 * sizeof(uint32_t)
                                                        : 0 - section.address;
        struct fde_entry indexed = {(int32_t)start, (int32_t)offset};
        if (take_encoded(&entry, *encoding) && !entry.overrun)
            buffer_add(entries, KEY_OF(indexed));
    }
    table_deinit(&encodings);
    if (entries->size)
        qsort(entries->data, entries->size / sizeof(struct fde_entry), sizeof(struct fde_entry),
              compare_entries);
}

struct fde_table fde_table_of(struct elf_file *file)
{
    struct fde_table table = {entries_in_header(file->eh_frame_hdr.bytes),
                              file->eh_frame_hdr.address};
    if (table.entries.size)
        return table;

    struct elf_region section = elf_file_section(file, ".eh_frame");
    struct buffer entries = {0};
    index_section(section, &entries);
    table = (struct fde_table){arena_copy(&file->memory, buffer_slice(&entries)), section.address};
    buffer_deinit(&entries);
    return table;
}

static struct fde_entry entry_at(const struct fde_table *table, size_t index)
{
    struct fde_entry entry;
    memcpy(&entry, table->entries.data + index * sizeof entry, sizeof entry);
    return entry;
}

size_t fde_table_count(const struct fde_table *table)
{
    return table->entries.size / sizeof(struct fde_entry);
}

bool fde_table_index(const struct fde_table *table, uint64_t address, size_t *index)
{
    size_t after = 0;
    for (size_t end = fde_table_count(table); after < end;) {
        size_t middle = after + (end - after) / 2;
        bool is_before = entry_at(table, middle).start <= (int64_t)(address - table->base);
        after = is_before ? middle + 1 : after;
        end = is_before ? end : middle;
    }
    *index = after - 1;
    return after > 0;
}

bool fde_table_find(const struct fde_table *table, uint64_t address, uint64_t *entry)
{
    size_t index;
    if (!fde_table_index(table, address, &index))
        return false;
    memcpy(entry, table->entries.data + index * sizeof *entry, sizeof *entry);
    return true;
}

bool fde_table_start(const struct fde_table *table, uint64_t address, uint64_t *start)
{
    size_t index;
    if (!fde_table_index(table, address, &index))
        return false;
    *start = table->base + (uint64_t)(int64_t)entry_at(table, index).start;
    return true;
}
