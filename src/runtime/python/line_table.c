#include "runtime/python/line_table.h"

#include "util/byte_cursor.h"

/* 3.9: each pair is a step in the bytecode, and the step in lines that is taken there. */
static int64_t line_by_steps(struct byte_cursor in, int64_t line, uint64_t offset)
{
    for (uint64_t reached = 0; in.rest.size >= 2;) {
        reached += bytes_u8(&in);
        if (reached > offset)
            break;
        line += (int8_t)bytes_u8(&in);
    }
    return line;
}

/* 3.10: each pair is the size of a range, and the step to its line. */
static int64_t line_by_ranges(struct byte_cursor in, int64_t line, uint64_t offset)
{
    for (uint64_t end = 0; in.rest.size >= 2;) {
        end += bytes_u8(&in);
        int8_t step = (int8_t)bytes_u8(&in);
        line += step == INT8_MIN ? 0 : step;
        if (end > offset)
            return step == INT8_MIN ? 0 : line;
    }
    return 0;
}

static int64_t take_signed_varint(struct byte_cursor *in)
{
    enum {
        BITS = 6,
        GOES_ON = 1 << BITS,
    };
    uint64_t value = 0;
    uint8_t byte = GOES_ON;
    for (unsigned shift = 0; byte & GOES_ON && shift < 32; shift += BITS) {
        byte = bytes_u8(in);
        value |= (uint64_t)(byte % GOES_ON) << shift;
    }
    return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

/* From 3.11: only the first byte of an entry has its top bit set. */
static int64_t line_by_locations(struct byte_cursor in, int64_t line, uint64_t offset)
{
    enum {
        STARTS_ENTRY = 0x80,
        SAME_LINE = 10, /* The next two kinds are one and two lines on. */
        NO_COLUMNS = 13,
        LONG_FORM = 14,
        NO_LINE = 15,
    };
    for (uint64_t end = 0; in.rest.size;) {
        uint8_t first = bytes_u8(&in);
        if (!(first & STARTS_ENTRY))
            continue;
        int kind = first >> 3 & 15;
        end += 2 * ((uint64_t)(first & 7) + 1);
        if (kind == NO_COLUMNS || kind == LONG_FORM)
            line += take_signed_varint(&in);
        else if (kind > SAME_LINE && kind != NO_LINE)
            line += kind - SAME_LINE;
        if (end > offset)
            return kind == NO_LINE || in.overrun ? 0 : line;
    }
    return 0;
}

uint32_t python_line_at(struct slice table, unsigned minor, int32_t first_line, uint64_t offset)
{
    int64_t line = minor < 10    ? line_by_steps(bytes_of(table), first_line, offset)
                   : minor == 10 ? line_by_ranges(bytes_of(table), first_line, offset)
                                 : line_by_locations(bytes_of(table), first_line, offset);
    return line > 0 && line <= INT32_MAX ? (uint32_t)line : 0;
}
