/* The forms of a diff that show every stack: two-column folded lines, and flame graphs. */
#include <inttypes.h>
#include <stdlib.h>

#include "output/diff/diff.h"
#include "output/flame/drawing.h"
#include "stack/symbol_name.h"
#include "util/number.h"

static enum weight telling_weight(const struct gates *gates)
{
    for (size_t i = 0; i < gates->count; i++)
        if (gates->all[i].outcome == OUTCOME_REGRESSION)
            return gates->all[i].weight;
    return gates->all[0].weight;
}

void write_diff_folded(const struct diff_output *output)
{
    const struct pairs *pairs = &output->comparison->pairs;
    struct frame_namer *namer = &output->comparison->sites.sites.namer;
    enum weight weight = output->comparison->gates.all[0].weight;
    struct table lines;
    table_init(&lines, SIDE_COUNT * sizeof(uint64_t));
    struct buffer line = {0};
    for (uint32_t id = 0; id < pairs->all.count; id++) {
        const struct pair_key *key = pair_key_at(pairs, id);
        const struct both *sums = &pair_at(pairs, id)->sums;
        if (key->is_second_half || !(sums->of[BASE][weight] || sums->of[NEW][weight]))
            continue;
        line.size = 0;
        add_folded_comm(&line, store_string(&pairs->store, key->comm));
        struct stack stack = store_stack(&pairs->store, key->outline);
        for (size_t i = stack.depth; i--;) {
            buffer_add_char(&line, ';');
            buffer_add(&line, frame_name(namer, stack.frames[i]));
        }
        uint64_t *columns = table_at(&lines, buffer_slice(&line));
        for (size_t side = 0; side < SIDE_COUNT; side++)
            columns[side] = saturating_add(columns[side], sums->of[side][weight]);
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

/* A stack is as wide as on the side with more of it, so one that vanished is still there to see. */
static void split_pair(struct summary *differences, const struct pair_key *key,
                       const struct both *sums, unsigned weights)
{
    for (uint32_t trait = TRAIT_UNCHANGED; trait <= TRAIT_SHRUNK; trait++) {
        struct profile_row part = {0};
        bool has_any = false;
        for (unsigned weight = 0; weight < WEIGHT_COUNT; weight++) {
            uint64_t base = sums->of[BASE][weight];
            uint64_t new = sums->of[NEW][weight];
            uint64_t least = base < new ? base : new;
            if (weights & 1U << weight)
                part.weights[weight] =
                    trait == TRAIT_UNCHANGED ? least : (trait == TRAIT_GROWN ? new : base) - least;
            has_any |= part.weights[weight] > 0;
        }
        if (!has_any)
            continue;
        struct profile_key part_key = {.comm = key->comm, .stack = key->outline, .trait = trait};
        struct profile_row *row = profile_row_at(&differences->profile, &part_key);
        profile_row_add(row, &part);
        timeline_add(differences->timeline, (uint32_t)(row - differences->profile.rows),
                     UNKNOWN_TIME, &part);
    }
}

static void draw(const struct diff_output *output, bool is_page)
{
    struct comparison *comparison = output->comparison;
    const struct pairs *pairs = &comparison->pairs;
    unsigned weights = 0;
    for (size_t i = 0; i < comparison->gates.count; i++)
        weights |= 1U << comparison->gates.all[i].weight;

    struct timeline timeline = {0};
    struct selection nothing = {0};
    struct summary differences;
    summary_init(&differences, &comparison->pairs.store, NULL, &nothing, NULL, 0);
    differences.timeline = &timeline;
    for (uint32_t id = 0; id < pairs->all.count; id++)
        if (!pair_key_at(pairs, id)->is_second_half)
            split_pair(&differences, pair_key_at(pairs, id), &pair_at(pairs, id)->sums, weights);

    struct flame flame;
    flame_init(&flame, &differences,
               &(struct layout){.parts = {PART_COMM, PART_STACK}, .part_count = 2},
               telling_weight(&comparison->gates));
    flame.title = output->title;
    flame.notes = output->notes;
    flame.weights = weights;
    flame.is_difference = true;
    if (is_page)
        write_flame_html(&flame, NULL, output->out->file);
    else
        write_flame_svg(&flame, output->out->file);
    flame_deinit(&flame);
    summary_deinit(&differences);
    timeline_deinit(&timeline);
}

void write_diff_html(const struct diff_output *output)
{
    draw(output, true);
}

void write_diff_svg(const struct diff_output *output)
{
    draw(output, false);
}
