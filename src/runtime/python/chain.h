/*
 * Follows a thread's chain of Python frames. Both the eBPF program and the ptrace recorder compile
 * this, so that they cannot differ. Each defines view_python_memory.
 */
#ifndef RUNTIME_PYTHON_CHAIN_H
#define RUNTIME_PYTHON_CHAIN_H

#include "runtime/python/entry.h"

#define CHAIN_FUNCTION static inline __attribute__((always_inline))

enum {
    GLIBC_KEY_BLOCKS = 0x510, /* Of `specific` in struct pthread, on x86-64. */
    KEYS_IN_BLOCK = 32,
    OWNED_BY_GENERATOR = 1,
    OWNED_BY_NATIVE_FRAME = 3, /* And above. From 3.12, each native frame has one on its stack. */
    CODE_TAG_BITS = 3,
};

struct python_chain {
    /* The caller sets these. */
    struct python_interpreter python;
    uint64_t stack_pointer;

    uint64_t frame;       /* The next. */
    uint64_t is_run_over; /* Before 3.11, after each frame. */
    /* In 3.11, a run ends at the frame of the outer _PyCFrame. */
    uint64_t cframe, outer_cframe, outer_frame, outer_previous;

    /* What a step has found. The caller finds the entry's key. */
    struct python_entry entry;
    struct {
        uint64_t address;
        uint64_t texts[CODE_TEXT_COUNT]; /* Their addresses. */
        int32_t first_line;
        uint32_t version; /* 0 before 3.12. */
    } code;
};

/* A copy that holds until the next call, and is followed by OBJECT_ROOM bytes; or NULL. */
CHAIN_FUNCTION const char *view_python_memory(struct python_chain *chain, uint64_t address,
                                              uint32_t size);

CHAIN_FUNCTION uint64_t word_or_zero(struct python_chain *chain, uint64_t address)
{
    const char *word = view_python_memory(chain, address, sizeof(uint64_t));
    return word ? word_of_object(word, 0) : 0;
}

CHAIN_FUNCTION void enter_cframe(struct python_chain *chain, uint64_t outer)
{
    const struct python_layout *layout = &chain->python.layout;
    chain->cframe = chain->outer_cframe;
    const char *cframe =
        view_python_memory(chain, outer, layout->cframe.previous + (uint32_t)sizeof outer);
    chain->outer_cframe = cframe ? outer : 0;
    chain->outer_frame = cframe ? word_of_object(cframe, layout->cframe.frame) : 0;
    chain->outer_previous = cframe ? word_of_object(cframe, layout->cframe.previous) : 0;
}

/*
 * False if the thread is none of Python's. Only the key of thread-specific data leads to its state
 * while it has released the interpreter's lock, as it has in most I/O.
 */
CHAIN_FUNCTION bool chain_start(struct python_chain *chain, uint64_t thread_pointer)
{
    const struct python_layout *layout = &chain->python.layout;
    uint64_t flag_and_key = word_or_zero(chain, chain->python.runtime + layout->thread_key);
    uint64_t key = flag_and_key >> 32;
    if ((uint32_t)flag_and_key != 1)
        return false;
    uint64_t block =
        word_or_zero(chain, thread_pointer + GLIBC_KEY_BLOCKS + key / KEYS_IN_BLOCK * sizeof block);
    uint64_t value = word_or_zero(chain, block + (2 * (key % KEYS_IN_BLOCK) + 1) * sizeof value);
    const char *state =
        view_python_memory(chain, value, layout->thread.id + (uint32_t)sizeof value);
    if (!state || word_of_object(state, layout->thread.id) != thread_pointer)
        return false;

    chain->frame = word_of_object(state, layout->thread.frame);
    chain->is_run_over = false;
    if (layout->cframe.previous) {
        enter_cframe(chain, chain->frame);
        chain->frame = chain->outer_frame;
    }
    if (layout->minor == 11)
        enter_cframe(chain, chain->outer_previous);
    return true;
}

enum chain_step {
    CHAIN_ENDS, /* Or cannot be read further. */
    CHAIN_SKIPS,
    CHAIN_ENDS_RUN,
    CHAIN_HAS_FRAME,
};

CHAIN_FUNCTION enum chain_step end_run(struct python_chain *chain, uint64_t native_place)
{
    chain->entry.code = 0;
    chain->entry.place = native_place ? (uint32_t)(native_place - chain->stack_pointer) : 0;
    chain->is_run_over = false;
    return CHAIN_ENDS_RUN;
}

CHAIN_FUNCTION enum chain_step take_frame(struct python_chain *chain, const char *frame)
{
    const struct python_layout *layout = &chain->python.layout;
    uint8_t owner = (uint8_t)frame[layout->frame.owner];
    uint64_t instruction = word_of_object(frame, layout->frame.instruction);
    uint64_t copy = (uint32_t)int_of_object(frame, layout->frame.copy_index);
    chain->code.address = word_of_object(frame, layout->frame.code) & ~(uint64_t)CODE_TAG_BITS;

    const char *code = view_python_memory(chain, chain->code.address, layout->code.size);
    if (!code || word_of_object(code, layout->object.type) != chain->python.code_type)
        return CHAIN_ENDS;
    chain->code.texts[CODE_NAME] = word_of_object(code, layout->code.texts[CODE_NAME]);
    chain->code.texts[CODE_FILE] = word_of_object(code, layout->code.texts[CODE_FILE]);
    chain->code.texts[CODE_LINES] = word_of_object(code, layout->code.texts[CODE_LINES]);
    chain->code.first_line = int_of_object(code, layout->code.first_line);
    chain->code.version =
        layout->code.version ? (uint32_t)int_of_object(code, layout->code.version) : 0;
    if (layout->minor < 11) {
        int64_t index = (int32_t)instruction;
        chain->entry.place = index < 0 ? 0 : (uint64_t)index << (layout->minor == 10);
        chain->is_run_over = true;
        return CHAIN_HAS_FRAME;
    }

    int64_t first = 2 * (int64_t)int_of_object(code, layout->code.first_traceable);
    uint64_t bytecode = chain->code.address + layout->code.size;
    if (layout->frame.copy_index && copy)
        bytecode = word_or_zero(chain, word_of_object(code, layout->code.copies) +
                                           (copy + 1) * sizeof bytecode);
    chain->entry.place = instruction - bytecode;
    /* Python's own tracebacks leave out a frame that is still being set up. */
    return (int64_t)chain->entry.place < first && owner != OWNED_BY_GENERATOR ? CHAIN_SKIPS
                                                                              : CHAIN_HAS_FRAME;
}

CHAIN_FUNCTION enum chain_step chain_step(struct python_chain *chain)
{
    const struct python_layout *layout = &chain->python.layout;
    uint64_t frame = chain->frame;
    if (chain->is_run_over)
        return end_run(chain, 0);
    if (layout->minor == 11 && frame == chain->outer_frame && chain->outer_cframe) {
        end_run(chain, chain->cframe);
        enter_cframe(chain, chain->outer_previous);
        return CHAIN_ENDS_RUN;
    }
    const char *copy = view_python_memory(chain, frame, layout->frame.size);
    if (!copy)
        return CHAIN_ENDS;
    chain->frame = word_of_object(copy, layout->frame.previous);
    return layout->minor > 11 && (uint8_t)copy[layout->frame.owner] >= OWNED_BY_NATIVE_FRAME
               ? end_run(chain, frame)
               : take_frame(chain, copy);
}

/*
 * From 3.12, each code object has a version of its own within its process and interpreter. Before,
 * this gives 0: a new one may have all the addresses of one that died, and only its texts differ.
 * `process` is a hash.
 */
CHAIN_FUNCTION uint64_t key_by_version(const struct python_chain *chain, uint64_t process)
{
    if (!chain->code.version)
        return 0;
    uint64_t key = add_to_key(add_to_key(process, chain->code.address), chain->code.version);
    key = add_to_key(key, chain->code.texts[CODE_NAME]);
    key = add_to_key(key, chain->code.texts[CODE_FILE]);
    return add_to_key(key, chain->code.texts[CODE_LINES]) | 1;
}

#endif
