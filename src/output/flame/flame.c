#include "output/flame/flame.h"

#include <stdlib.h>

#include "stack/frame_layer.h"

enum {
    MAPPED_FACTOR = 100
};

/* A frame's names, found once. A Java frame can have several. */
struct named_frame {
    const uint32_t *names;
    size_t count;
};

struct flame_builder {
    struct flame *flame;
    struct frame_namer namer;
    struct frame_namer
        plain_namer; /* Without lines or addresses, which would hide a runtime's names. */
    struct named_frame *frames; /* By frame id. */
    uint32_t *stacks;           /* By stack id, plus 1. */
    struct arena memory;
    struct buffer key;
    struct buffer numbers;
};

/* The kind comes last in the key, so that keys sort by their text. */
static uint32_t find_name(struct flame_builder *builder, struct slice text, enum name_kind kind)
{
    buffer_set(&builder->key, text);
    buffer_add_char(&builder->key, (char)kind);
    return table_intern(&builder->flame->found_names, buffer_slice(&builder->key));
}

static enum name_kind kind_of(const struct frame_namer *namer, const struct frame *frame,
                              struct slice name)
{
    if (frame->flags & (FRAME_KERNEL | FRAME_JIT) && !(frame->flags & FRAME_SCRIPT))
        return frame->flags & FRAME_KERNEL ? NAME_OF_KERNEL : NAME_OF_JIT;
    return layer_of_frame(namer->store, frame, name, namer->naming.app) == LAYER_APPLICATION
               ? NAME_OF_APPLICATION
               : NAME_OF_LIBRARY;
}

static struct named_frame name_frame(struct flame_builder *builder, frame_id id)
{
    struct named_frame *named = &builder->frames[id];
    if (named->names)
        return *named;
    const struct store *store = builder->namer.store;
    enum name_kind kind =
        kind_of(&builder->namer, store_frame(store, id), frame_name(&builder->plain_namer, id));
    struct buffer numbers = {0};
    for (struct slice parts = frame_name(&builder->namer, id); parts.size; named->count++) {
        uint32_t number = find_name(builder, slice_split(&parts, ";"), kind);
        buffer_add(&numbers, KEY_OF(number));
    }
    named->names = (const void *)arena_copy(&builder->memory, buffer_slice(&numbers)).data;
    buffer_deinit(&numbers);
    return *named;
}

static uint32_t find_stack(struct flame_builder *builder, stack_id id)
{
    if (!builder->stacks[id]) {
        struct stack stack = shown_frames(&builder->namer, id);
        builder->numbers.size = 0;
        const uint32_t *last = NULL;
        for (size_t i = stack.depth; i--;) {
            struct named_frame named = name_frame(builder, stack.frames[i]);
            /* Twenty levels of "[git]" say no more than one. */
            bool has_symbol =
                store_frame(builder->namer.store, stack.frames[i])->symbol != EMPTY_STRING;
            if (has_symbol || !last || *last != *named.names)
                buffer_add(&builder->numbers, (struct slice){(const char *)named.names,
                                                             named.count * sizeof *named.names});
            last = named.count ? named.names : NULL;
        }
        builder->stacks[id] =
            table_intern(&builder->flame->stacks, buffer_slice(&builder->numbers)) + 1;
    }
    return builder->stacks[id] - 1;
}

static enum hue hue_of(const struct profile_row *row)
{
    static const enum hue by_family[FAMILY_COUNT] = {
        [FAMILY_READ] = HUE_OF_READS,  [FAMILY_WRITE] = HUE_OF_WRITES,
        [FAMILY_COPY] = HUE_OF_COPIES, [FAMILY_SYNC] = HUE_OF_SYNCS,
        [FAMILY_OPEN] = HUE_OF_OPENS,  [FAMILY_METADATA] = HUE_OF_METADATA,
        [FAMILY_FAULT] = HUE_OF_FAULTS};
    if (row->key.trait >= TRAIT_UNCHANGED)
        return HUE_OF_UNCHANGED + (row->key.trait - TRAIT_UNCHANGED);
    return row->is_call ? by_family[syscalls[row->syscall].family] : HUE_OF_OTHERS;
}

static uint32_t find_group(struct flame_builder *builder, string_id name, const char *if_empty)
{
    return find_name(builder,
                     name == EMPTY_STRING ? slice_of(if_empty)
                                          : store_string(builder->namer.store, name),
                     NAME_OF_GROUP);
}

static void sort_names(struct flame *flame)
{
    flame->name_count = flame->found_names.count;
    uint32_t *order = table_sorted_ids(&flame->found_names);
    flame->names = must_calloc(flame->name_count + 1, sizeof *flame->names);
    flame->name_indexes = must_calloc(flame->name_count + 1, sizeof *flame->name_indexes);
    for (uint32_t index = 0; index < flame->name_count; index++) {
        struct slice key = table_key(&flame->found_names, order[index]);
        flame->names[index] = (struct flame_name){slice_first(key, key.size - 1),
                                                  (enum name_kind)key.data[key.size - 1]};
        flame->name_indexes[order[index]] = index;
    }
    free(order);
}

static void name_rows(struct flame *flame, struct naming naming)
{
    const struct store *store = flame->summary->store;
    const struct profile *profile = &flame->summary->profile;
    struct flame_builder builder = {
        .flame = flame,
        .frames = must_calloc(store->frames.count, sizeof *builder.frames),
        .stacks = must_calloc(store->stacks.count, sizeof *builder.stacks),
    };
    frame_namer_init(&builder.namer, store, naming);
    frame_namer_init(&builder.plain_namer, store, (struct naming){0});
    for (size_t i = 0; i < profile->row_count; i++) {
        const struct profile_row *row = &profile->rows[i];
        flame->rows[i].stack = find_stack(&builder, row->key.stack);
        flame->rows[i].comm = find_group(&builder, row->key.comm, "[unnamed]");
        flame->rows[i].file = find_group(&builder, row->key.file, "[no file]");
        flame->rows[i].hue = hue_of(row);
        flame->has_files |= row->key.file != EMPTY_STRING;
    }
    sort_names(flame);
    for (size_t i = 0; i < profile->row_count; i++) {
        flame->rows[i].comm = flame->name_indexes[flame->rows[i].comm];
        flame->rows[i].file = flame->name_indexes[flame->rows[i].file];
    }

    frame_namer_deinit(&builder.namer);
    frame_namer_deinit(&builder.plain_namer);
    free(builder.frames);
    free(builder.stacks);
    arena_deinit(&builder.memory);
    buffer_deinit(&builder.key);
    buffer_deinit(&builder.numbers);
}

/*
 * The weight of the selectors; if they differ, or it is all zeros, the first that shows anything.
 */
static void choose_weights(struct flame *flame, enum weight asked)
{
    const struct profile *profile = &flame->summary->profile;
    unsigned shown = 0;
    unsigned filled = 0;
    bool counts_periods = false;
    uint64_t totals[WEIGHT_COUNT] = {0}; /* Each row by the weight of its selector. */
    for (const struct profile_row *row = profile->rows; row < profile->rows + profile->row_count;
         row++) {
        shown |= row->weights[row->shown] ? 1U << row->shown : 0;
        totals[row->shown] = saturating_add(totals[row->shown], row->weights[row->shown]);
        for (unsigned weight = 0; weight < WEIGHT_COUNT; weight++)
            filled |= row->weights[weight] ? 1U << weight : 0;
        counts_periods |=
            !row->is_call && row->weights[WEIGHT_PERIOD] != row->weights[WEIGHT_CALLS];
    }

    flame->weights = summary_given_weights(flame->summary) | (filled & 1U << WEIGHT_FAILED_OPENS);
    if (!(shown & 1U << WEIGHT_REQUESTED) && asked != WEIGHT_REQUESTED)
        flame->weights &= ~(1U << WEIGHT_REQUESTED);
    if (!counts_periods && flame->weights & 1U << WEIGHT_CALLS)
        flame->weights &= ~(1U << WEIGHT_PERIOD);
    enum weight best = preferred_weight(flame->weights & (flame->weights & shown ? shown : filled));
    /* Page faults move no bytes, so a program that works through mappings would look idle. */
    if (best == WEIGHT_BYTES && totals[WEIGHT_DISK] / MAPPED_FACTOR > totals[WEIGHT_BYTES])
        best = WEIGHT_DISK;
    flame->weight = asked != NO_WEIGHT ? asked : best != NO_WEIGHT ? best : WEIGHT_CALLS;
    flame->weights |= 1U << flame->weight;
}

void flame_init(struct flame *flame, const struct summary *summary, const struct layout *layout,
                enum weight weight)
{
    *flame = (struct flame){
        .summary = summary,
        .shows_comm = layout->parts[0] != PART_STACK,
        .is_reversed = layout->reverse_stacks,
        .rows = must_calloc(summary->profile.row_count + 1, sizeof *flame->rows),
    };
    table_init(&flame->stacks, 0);
    table_init(&flame->found_names, 0);
    name_rows(flame, layout->naming);
    flame->is_by_file = layout->parts[0] == PART_FILE && flame->has_files;
    choose_weights(flame, weight);
}

void flame_deinit(struct flame *flame)
{
    free(flame->names);
    free(flame->rows);
    free(flame->name_indexes);
    table_deinit(&flame->stacks);
    table_deinit(&flame->found_names);
}

const char *flame_weight_label(const struct flame *flame, enum weight weight)
{
    const struct summary *summary = flame->summary;
    bool is_folded = summary_is_folded(summary);
    if (weight == WEIGHT_CALLS && summary->selected_samples && !is_folded)
        return "samples";
    if (weight == WEIGHT_PERIOD && (is_folded || flame->is_difference))
        return "weight";
    if (weight == WEIGHT_PERIOD && summary->fallback_event &&
        summary->fallback_event->name != EMPTY_STRING)
        return store_string(summary->store, summary->fallback_event->name).data;
    if (weight == WEIGHT_PERIOD && summary->selection->event_count == 1)
        return summary->selection->events[0];
    return weight == WEIGHT_PERIOD ? weight_table[weight].name : weight_table[weight].label;
}
