/*
 * Sends a thread's Python frames, and the texts of each code object that the reader lacks. They
 * must be taken now: a third of the code objects of an import are gone 10 ms later.
 */
#ifndef RECORD_BPF_KERNEL_PYTHON_H
#define RECORD_BPF_KERNEL_PYTHON_H

#include "record/bpf/kernel/tasks.h"
#include "runtime/python/chain.h"

enum {
    SENT_CODES = 1 << 15,
    SHORT_TEXT_SIZE = 160, /* Most texts fit, and then take one read. */
    WORDS_IN_HASH_ROUND = 8,
};

/* The keys of code objects whose texts are in the ring. */
ARRAY(uint64_t, SENT_CODES, 0) sent_codes SEC(".maps");

struct python_walk {
    struct python_chain chain;
    uint64_t process;
    uint64_t text_addresses[CODE_TEXT_COUNT]; /* Of the last texts that were hashed in this walk, */
    uint64_t text_hashes[CODE_TEXT_COUNT];    /* and their hashes. */
    uint64_t hash;
    uint64_t count;
    struct text_extent extent;
    struct python_stack_record stack;
    struct python_entry entries[MAX_PYTHON_ENTRIES];
    struct python_text_record text;
    char object[MAX_TEXT_SIZE + (WORDS_IN_HASH_ROUND + 1) * sizeof(uint64_t)];
};

ARRAY(struct python_walk, 0, 0) python_walks SEC(".maps"); /* As `walks`. */

CHAIN_FUNCTION bool read_python_memory(struct python_chain *chain, void *into, uint32_t size,
                                       uint64_t address)
{
    (void)chain;
    return bpf_probe_read_user(into, size, as_pointer(address)) == 0;
}

/* Leaves it in `object`, with its `extent`. */
GLOBAL int read_python_text(struct python_walk *walk, uint32_t text)
{
    uint64_t which = opaque(text);
    if (!walk || which >= CODE_TEXT_COUNT)
        return false;
    const struct python_layout *layout = &walk->chain.python.layout;
    uint64_t address = address_of_text(&walk->chain, (uint32_t)which);
    bool fits = address % STACK_PAGE_SIZE <= STACK_PAGE_SIZE - SHORT_TEXT_SIZE;
    uint32_t size = fits ? SHORT_TEXT_SIZE : size_of_text_header(layout, text);
    if (bpf_probe_read_user(walk->object, size, as_pointer(address)))
        return false;
    walk->extent = extent_of_text(layout, walk->object, text);
    uint64_t end = opaque(walk->extent.end);
    if (!end || end > MAX_TEXT_SIZE ||
        (end > size && bpf_probe_read_user(walk->object, (uint32_t)end, as_pointer(address))))
        return false;
    __builtin_memset(walk->object + end, 0, sizeof(uint64_t));
    return true;
}

static long hash_words(uint32_t round, struct python_walk *const *context)
{
    struct python_walk *walk = *context;
    uint64_t at = opaque(walk->extent.start + round * WORDS_IN_HASH_ROUND * sizeof at);
    if (at > MAX_TEXT_SIZE)
        return 1;
    const uint64_t *words = (const void *)(walk->object + at);
    uint64_t left = opaque(walk->extent.end - at);
    uint64_t hash = walk->hash;
#pragma unroll
    for (uint32_t i = 0; i < WORDS_IN_HASH_ROUND; i++) {
        hash = add_to_key(hash, words[i]);
        if (left <= (i + 1) * sizeof at)
            return walk->hash = hash, 1;
    }
    walk->hash = hash;
    return 0;
}

/* Leaves it in `text_hashes`. Frames in a row often have one file. */
GLOBAL int hash_python_text(struct python_walk *walk, uint32_t text)
{
    uint64_t which = opaque(text);
    if (!walk || which >= CODE_TEXT_COUNT)
        return false;
    uint64_t address = address_of_text(&walk->chain, (uint32_t)which);
    if (address == walk->text_addresses[which])
        return true;
    if (!read_python_text(walk, text))
        return false;
    walk->hash = add_to_key(walk->extent.width, (uint64_t)walk->extent.end << 8);
    struct python_walk *context = walk;
    bpf_loop(MAX_TEXT_SIZE / WORDS_IN_HASH_ROUND, hash_words, &context, 0);
    walk->text_addresses[which] = address;
    walk->text_hashes[which] = walk->hash;
    return true;
}

GLOBAL int send_python_text(struct python_walk *walk, uint32_t text)
{
    const struct control *control = the_control();
    if (!walk || !control || make_room(control) == NO_ROOM || !read_python_text(walk, text))
        return false;
    walk->text.head = head_of(RECORD_PYTHON_TEXT, walk->stack.head.tid);
    walk->text.head.flags = (uint8_t)text;
    walk->text.code = walk->chain.entry.code;
    walk->text.first_line = first_line_of_code(&walk->chain);
    walk->text.minor = walk->chain.python.layout.minor;
    walk->text.is_free_threaded = walk->chain.python.layout.is_free_threaded;
    uint64_t size = opaque(walk->extent.end);
    return size <= MAX_TEXT_SIZE && send(&walk->text, sizeof walk->text + size);
}

/* Gives the entry its key. */
GLOBAL int identify_code(struct python_walk *walk)
{
    if (!walk)
        return false;
    struct python_chain *chain = &walk->chain;
    uint64_t key = key_by_version(chain, walk->process);
    if (!key) {
        key = add_to_key(chain->python.layout.minor, (uint64_t)first_line_of_code(chain) << 8);
#pragma unroll
        for (uint32_t text = 0; text < CODE_TEXT_COUNT; text++) {
            if (!hash_python_text(walk, text))
                return false;
            key = add_to_key(key, walk->text_hashes[text]) | 1;
        }
    }
    chain->entry.code = key;
    uint64_t *sent = element(&sent_codes, (uint32_t)(key >> 32) % SENT_CODES);
    if (!sent || *sent == key)
        return sent != NULL;
    if (!send_python_text(walk, CODE_NAME) || !send_python_text(walk, CODE_FILE) ||
        !send_python_text(walk, CODE_LINES))
        return false;
    *sent = key;
    return true;
}

GLOBAL int start_python_chain(struct python_chain *chain)
{
    return chain && chain_start(chain, thread_pointer_of(bpf_get_current_task_btf()));
}

GLOBAL int step_python_chain(struct python_chain *chain)
{
    return chain ? (int)chain_step(chain) : CHAIN_ENDS;
}

static long next_python_entry(uint32_t round, struct python_walk *const *context)
{
    (void)round;
    struct python_walk *walk = *context;
    int step = step_python_chain(&walk->chain);
    if (step == CHAIN_ENDS || (step == CHAIN_HAS_FRAME && !identify_code(walk)))
        return 1;
    if (step != CHAIN_SKIPS)
        walk->entries[opaque(walk->count++) % MAX_PYTHON_ENTRIES] = walk->chain.entry;
    return 0;
}

/* `native` is the stack that they belong into. Returns the one that the call is to refer to. */
GLOBAL int add_python_frames(const struct thread_state *thread, const struct runtime_plan *plan,
                             uint32_t lane, uint32_t native)
{
    const struct control *control = the_control();
    struct python_walk *walk =
        element(&python_walks, bpf_get_smp_processor_id() * LANE_COUNT + lane);
    if (!thread || !plan || !control || !walk)
        return STACK_NOT_SENT;
    walk->chain.python = plan->python;
    walk->chain.stack_pointer = thread->leaf.sp;
    if (!start_python_chain(&walk->chain))
        return (int)native;
    const struct task_struct *leader = bpf_get_current_task_btf()->group_leader;
    walk->process =
        add_to_key(add_to_key(add_to_key(0, leader->start_time), bpf_get_current_pid_tgid() >> 32),
                   thread->image);
    walk->count = 0;
    __builtin_memset(walk->text_addresses, 0xff, sizeof walk->text_addresses);
    walk->stack = (struct python_stack_record){head_of(RECORD_PYTHON_STACK, thread->tid), native};
    walk->stack.head.flags = (uint8_t)lane;
    struct python_walk *context = walk;
    bpf_loop(MAX_PYTHON_ENTRIES, next_python_entry, &context, 0);

    uint64_t count = opaque(walk->count);
    return count <= MAX_PYTHON_ENTRIES && make_room(control) != NO_ROOM &&
                   send(&walk->stack, sizeof walk->stack + count * sizeof *walk->entries)
               ? STACK_JUST_SENT
               : STACK_NOT_SENT;
}

#endif
