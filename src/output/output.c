#include "output/output.h"

const struct output_format output_formats[OUTPUT_FORMAT_COUNT] = {
    {"folded", true, write_folded},
    {"classic", false, write_classic},
};

unsigned layout_needed_parts(const struct layout *layout)
{
    unsigned parts = 0;
    for (size_t i = 0; i < layout->part_count; i++)
        parts |= 1U << layout->parts[i];
    if (parts & 1U << PART_COMM && (layout->comm_with_pid || layout->comm_with_tid))
        parts |= 1U << PART_PID | (layout->comm_with_tid ? 1U << PART_TID : 0);
    return parts | (parts & 1U << PART_FOLDER ? 1U << PART_FILE : 0);
}
