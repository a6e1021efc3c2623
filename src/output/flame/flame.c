#include "output/flame/flame.h"

#include <stdlib.h>

#include "stack/frame_layer.h"

enum {
    MAPPED_FACTOR = 100
};

/* A frame's names, found once. A Java frame can have several. */
struct named_frame {
    uint32_t first; /* An index in `frame_names`. */
    uint32_t count; /* 0 until they are found. */
};

struct flame_builder {
    struct flame *flame;
    struct store *store;
    struct frame_namer namer;
    /* Without lines or addresses, which would hide a runtime's names. */
    struct frame_namer plain_namer;
    struct named_frame *frames; /* By frame id. */
    uint32_t *stacks;           /* By stack id, plus 1. */
    struct homes first_names;   /* By string id. */
    uint32_t *frame_names;
    size_t frame_name_count, frame_name_capacity;
    struct buffer numbers;
};

static uint32_t find_name(struct flame_builder *builder, string_id text, enum name_kind kind)
{
    struct found_name name = {text, kind};
    return table_intern_at_home(&builder->flame->found_names, KEY_OF(name),
                                home_at(&builder->first_names, text));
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
    if (named->count)
        return *named;
    const struct frame *frame = store_frame(builder->store, id);
    enum name_kind kind =
        kind_of(&builder->namer, frame, passing_frame_name(&builder->plain_namer, id));
    named->first = (uint32_t)builder->frame_name_count;
    for (struct slice parts = passing_frame_name(&builder->namer, id); parts.size; named->count++) {
        struct slice part = slice_split(&parts, ";");
        string_id text = slice_equals(part, store_string(builder->store, frame->symbol))
                             ? frame->symbol
                             : store_add_string(builder->store, part);
        RESERVE(builder->frame_names, builder->frame_name_capacity, builder->frame_name_count + 1);
        builder->frame_names[builder->frame_name_count++] = find_name(builder, text, kind);
    }
    return *named;
}

static uint32_t find_stack(struct flame_builder *builder, stack_id id)
{
    if (!builder->stacks[id]) {
        struct stack stack = shown_frames(&builder->namer, id);
        builder->numbers.size = 0;
        uint32_t last = TABLE_MISSING;
        for (size_t i = stack.depth; i--;) {
            struct named_frame named = name_frame(builder, stack.frames[i]);
            const uint32_t *names = builder->frame_names + named.first;
            /* Twenty levels of "[git]" say no more than one. */
            if (last != *names ||
                store_frame(builder->store, stack.frames[i])->symbol != EMPTY_STRING)
                buffer_add(&builder->numbers,
                           (struct slice){(const char *)names, named.count * sizeof *names});
            last = *names;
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
    return find_name(builder, name ? name : store_add_string(builder->store, slice_of(if_empty)),
                     NAME_OF_GROUP);
}

static struct flame_name name_with_id(const struct flame *flame, uint32_t id)
{
    const struct found_name *name = TABLE_KEY(struct found_name, &flame->found_names, id);
    return (struct flame_name){store_string(flame->summary->store, name->text), name->kind};
}

/* As if each kind were one more byte of the text. */
static int by_text(const void *left, const void *right, void *flame)
{
    struct flame_name a = name_with_id(flame, *(const uint32_t *)left);
    struct flame_name b = name_with_id(flame, *(const uint32_t *)right);
    size_t shared = a.text.size < b.text.size ? a.text.size : b.text.size;
    int order = memcmp(a.text.data, b.text.data, shared);
    if (!order)
        order = (shared < a.text.size ? (uint8_t)a.text.data[shared] : (int)a.kind) -
                (shared < b.text.size ? (uint8_t)b.text.data[shared] : (int)b.kind);
    return order ? order : (a.text.size > b.text.size) - (a.text.size < b.text.size);
}

static void sort_names(struct flame *flame)
{
    uint32_t count = flame->found_names.count;
    flame->sorted_names = must_calloc(count, sizeof *flame->sorted_names);
    for (uint32_t id = 0; id < count; id++)
        flame->sorted_names[id] = id;
    qsort_r(flame->sorted_names, count, sizeof *flame->sorted_names, by_text, flame);
    flame->name_indexes = must_calloc(count, sizeof *flame->name_indexes);
    for (uint32_t index = 0; index < count; index++)
        flame->name_indexes[flame->sorted_names[index]] = index;
}

static void name_rows(struct flame *flame, struct naming naming)
{
    struct store *store = flame->summary->store;
    const struct profile *profile = &flame->summary->profile;
    struct flame_builder builder = {
        .flame = flame,
        .store = store,
        .frames = must_calloc(store->frames.count, sizeof *builder.frames),
        .stacks = must_calloc(store->stacks.count, sizeof *builder.stacks),
    };
    frame_namer_init(&builder.namer, store, naming);
    frame_namer_init(&builder.plain_namer, store, (struct naming){0});
    for (uint32_t i = 0; i < profile_row_count(profile); i++) {
        struct profile_row row = profile_row(profile, i);
        struct flame_row *own = packed_array_at(&flame->rows, i);
        own->stack = find_stack(&builder, row.key.stack);
        own->comm = find_group(&builder, row.key.comm, "[unnamed]");
        own->file = find_group(&builder, row.key.file, "[no file]");
        own->hue = hue_of(&row);
        flame->has_files |= row.key.file != EMPTY_STRING;
    }

    frame_namer_deinit(&builder.namer);
    frame_namer_deinit(&builder.plain_namer);
    free(builder.frames);
    free(builder.stacks);
    homes_deinit(&builder.first_names);
    free(builder.frame_names);
    buffer_deinit(&builder.numbers);
    sort_names(flame);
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
    for (uint32_t i = 0; i < profile_row_count(profile); i++) {
        struct profile_row row = profile_row(profile, i);
        shown |= row.weights[row.shown] ? 1U << row.shown : 0;
        totals[row.shown] = saturating_add(totals[row.shown], row.weights[row.shown]);
        for (unsigned weight = 0; weight < WEIGHT_COUNT; weight++)
            filled |= row.weights[weight] ? 1U << weight : 0;
        counts_periods |= !row.is_call && row.weights[WEIGHT_PERIOD] != row.weights[WEIGHT_CALLS];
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
    };
    table_init(&flame->stacks, 0);
    table_init_fixed(&flame->found_names, sizeof(struct found_name), 0);
    packed_array_init(&flame->rows, sizeof(struct flame_row));
    name_rows(flame, layout->naming);
    flame->is_by_file = layout->parts[0] == PART_FILE && flame->has_files;
    choose_weights(flame, weight);
}

void flame_deinit(struct flame *flame)
{
    packed_array_deinit(&flame->rows);
    free(flame->sorted_names);
    free(flame->name_indexes);
    table_deinit(&flame->stacks);
    table_deinit(&flame->found_names);
}

void flame_set_family(struct flame *flame, uint32_t row, enum family family)
{
    ((struct flame_row *)packed_array_at(&flame->rows, row))->family = family;
}

struct flame_row flame_row(const struct flame *flame, uint32_t number)
{
    struct flame_row row;
    PACKED_GET(&flame->rows, number, row);
    row.comm = flame->name_indexes[row.comm];
    row.file = flame->name_indexes[row.file];
    return row;
}

struct flame_name flame_name(const struct flame *flame, uint32_t index)
{
    return name_with_id(flame, flame->sorted_names[index]);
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
