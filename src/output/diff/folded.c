/* A diff as folded lines with two columns. */
#include <inttypes.h>
#include <stdlib.h>

#include "output/diff/diff.h"
#include "stack/symbol_name.h"
#include "util/number.h"

void write_diff_folded(const struct diff_output *output)
{
    const struct pairs *pairs = &output->comparison->pairs;
    struct frame_namer *namer = &output->comparison->sites.sites.namer;
    enum weight weight = output->comparison->gates.all[0].weight;
    struct table lines;
    table_init(&lines, SIDE_COUNT * sizeof(uint64_t));
    struct buffer line = {0};
    for (uint32_t id = 0; id < pairs->all.count; id++) {
        struct pair_key key = pair_key_at(pairs, id);
        struct both sums = pair_at(pairs, id).sums;
        if (key.is_second_half || !(sums.of[BASE][weight] || sums.of[NEW][weight]))
            continue;
        line.size = 0;
        add_folded_comm(&line, store_string(&pairs->store, key.comm));
        struct stored_stack stack = store_stack(&pairs->store, key.outline);
        for (size_t i = stack.depth; i--;) {
            buffer_add_char(&line, ';');
            buffer_add(&line, frame_name(namer, stack_frame(stack, i)));
        }
        uint64_t *columns = table_at(&lines, buffer_slice(&line));
        for (size_t side = 0; side < SIDE_COUNT; side++)
            columns[side] = saturating_add(columns[side], sums.of[side][weight]);
    }

    uint32_t *order = table_sorted_ids(&lines);
    line.size = 0;
    for (uint32_t i = 0; i < lines.count; i++) {
        const uint64_t *columns = table_value(&lines, order[i]);
        buffer_printf(&line, "%s %" PRIu64 " %" PRIu64 "\n", table_key(&lines, order[i]).data,
                      columns[BASE], columns[NEW]);
        if (line.size >= BUFSIZ || i + 1 == lines.count) {
            destination_write_lines(output->out, buffer_slice(&line));
            line.size = 0;
        }
    }
    free(order);
    buffer_deinit(&line);
    table_deinit(&lines);
}
