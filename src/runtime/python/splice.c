#include "runtime/python/splice.h"

#include <stdlib.h>

#include "stack/frame_layer.h"

/* A wider gap between two frames leads from a signal's stack to the thread's own. */
enum {
    LARGEST_NATIVE_FRAME = 1 << 16
};

struct splicer {
    struct python_codes *codes;
    const struct placed_stack *natives;
    struct placed_stack result;
    size_t next_native;
    const struct python_entry *next_entry;
};

static bool has_name_of_evaluator(const struct python_codes *codes, frame_id id)
{
    const struct unwinder *unwinder = codes->unwinder;
    const struct raw_frame *frame = (const void *)table_key(&unwinder->raw->frames, id).data;
    if (frame->kind != RAW_IN_BINARY || !id_set_has(&codes->interpreters, frame->owner))
        return false;
    struct binary *binary = binary_numbered(unwinder->binaries, frame->owner);
    binaries_load(unwinder->binaries, binary);
    uint64_t address;
    if (!binary->file || !elf_file_address_of(binary->file, frame->position, &address))
        return false;
    const struct symbol *symbol = binaries_find_symbol(unwinder->binaries, binary, address);
    return symbol && slice_starts(slice_of(symbol->name), PYTHON_EVALUATOR);
}

/* A place needs no symbol, which the rarely run part of a stripped evaluator lacks. */
static bool evaluates_run(const struct splicer *splicer, size_t index, uint64_t place)
{
    const struct placed_stack *natives = splicer->natives;
    if (!place || natives->depth < 2 || !natives->frames[1].height)
        return has_name_of_evaluator(splicer->codes, natives->frames[index].frame);
    if (index + 1 == natives->depth)
        return false;
    uint32_t height = natives->frames[index].height;
    uint32_t size = natives->frames[index + 1].height - height;
    return size <= LARGEST_NATIVE_FRAME && (uint32_t)place - height < size;
}

static void copy_natives(struct splicer *splicer, size_t end)
{
    for (; splicer->next_native < end; splicer->next_native++)
        placed_stack_add(&splicer->result, splicer->natives->frames[splicer->next_native]);
}

static void copy_entries(struct splicer *splicer, const struct python_entry *end)
{
    for (; splicer->next_entry < end; splicer->next_entry++)
        if (splicer->next_entry->code)
            placed_stack_add(
                &splicer->result,
                (struct placed_frame){python_frame_of(splicer->codes, *splicer->next_entry), 0});
}

void splice_python_frames(struct python_codes *codes, struct placed_stack *stack,
                          const struct python_entry *entries, size_t count)
{
    struct splicer splicer = {codes, stack, .next_entry = entries};
    const struct python_entry *last_end = entries;
    for (const struct python_entry *entry = entries;
         entry < entries + count && (!entry->code || python_codes_have(codes, entry->code));
         entry++) {
        if (entry->code)
            continue;
        last_end = entry;
        size_t index = splicer.next_native;
        while (index < stack->depth && !evaluates_run(&splicer, index, entry->place))
            index++;
        /* A run without a native frame joins the next. */
        if (index == stack->depth)
            continue;
        copy_natives(&splicer, index);
        copy_entries(&splicer, entry);
        splicer.next_native++;
    }

    /* Those that are left have their native frames beyond the cut, or else none. */
    if (stack->depth &&
        (stack->frames[stack->depth - 1].frame == TRUNCATED_FRAME || !splicer.next_native))
        copy_natives(&splicer, stack->depth - 1);
    copy_entries(&splicer, last_end);
    copy_natives(&splicer, stack->depth);
    free(stack->frames);
    *stack = splicer.result;
}
