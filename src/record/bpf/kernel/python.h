/*
 * Sends a thread's Python frames, and the texts of each code object that the reader lacks. They
 * must be taken now: a third of the code objects of an import are gone 10 ms later.
 */
#ifndef RECORD_BPF_KERNEL_PYTHON_H
#define RECORD_BPF_KERNEL_PYTHON_H

#include "record/bpf/kernel/spans.h"
#include "record/bpf/kernel/tasks.h"
#include "runtime/python/chain.h"

enum {
    SENT_CODES = 1 << 15,
    ENTRIES_IN_ROUND = 8,
    WORDS_IN_HASH_ROUND = 8,
    HASH_ROUND_SIZE = WORDS_IN_HASH_ROUND * sizeof(uint64_t),
    SHORT_TEXT_SIZE = 72 + HASH_ROUND_SIZE, /* With the largest header of a string. */
};

/* The keys of code objects whose texts are in the ring. */
ARRAY(uint64_t, SENT_CODES, 0) sent_codes SEC(".maps");

struct python_walk {
    struct python_chain chain; /* First, so that view_python_memory can find the rest. */
    uint64_t process;
    uint64_t text_addresses[CODE_TEXT_COUNT]; /* Of the last texts that were hashed in this walk, */
    uint64_t text_hashes[CODE_TEXT_COUNT];    /* and their hashes. */
    uint64_t hash;
    uint64_t unhashed, unhashed_size;
    uint64_t count;
    struct spans spans;
    struct python_stack_record stack;
    struct python_entry entries[MAX_PYTHON_ENTRIES];
    struct python_text_record text;
    char object[MAX_TEXT_SIZE];
};

ARRAY(struct python_walk, 0, 0) python_walks SEC(".maps"); /* As `walks`. */

CHAIN_FUNCTION const char *view_python_memory(struct python_chain *chain, uint64_t address,
                                              uint32_t size)
{
    /* Each chain ends in a null pointer, and a read that faults takes long. */
    return address ? view_in_spans(&((struct python_walk *)chain)->spans, address, size) : NULL;
}

/* `words` are the next of the text, as many as it has or a round takes. */
static __always_inline void hash_round(struct python_walk *walk, const uint64_t *words)
{
    uint64_t left = opaque(walk->unhashed_size);
    uint64_t hash = walk->hash;
#pragma unroll
    for (uint32_t i = 0; i < WORDS_IN_HASH_ROUND; i++, left -= sizeof hash) {
        if (left <= sizeof hash) {
            walk->hash = add_to_key(hash, words[i] << 8 * (sizeof hash - left));
            walk->unhashed_size = 0;
            return;
        }
        hash = add_to_key(hash, words[i]);
    }
    walk->hash = hash;
    walk->unhashed += HASH_ROUND_SIZE;
    walk->unhashed_size = left;
}

/* Returns whether to go on. After a failure, some of the text is left. */
GLOBAL int hash_more_words(struct python_walk *walk)
{
    if (!walk)
        return false;
    uint64_t left = walk->unhashed_size;
    uint64_t reach = STACK_PAGE_SIZE - walk->unhashed % STACK_PAGE_SIZE + HASH_ROUND_SIZE;
    const void *words =
        view_in_spans(&walk->spans, walk->unhashed, (uint32_t)(left < reach ? left : reach));
    if (words)
        hash_round(walk, words);
    return words && walk->unhashed_size;
}

static long next_hash_round(uint32_t round, struct python_walk *const *walk)
{
    (void)round;
    return !hash_more_words(*walk);
}

/* Leaves it in `text_hashes`. */
static __always_inline bool hash_python_text(struct python_walk *walk, uint32_t text)
{
    const struct python_layout *layout = &walk->chain.python.layout;
    uint64_t address = walk->chain.code.texts[text];
    /* Frames in a row often have one file. */
    if (address == walk->text_addresses[text])
        return true;
    bool fits = address % STACK_PAGE_SIZE <= STACK_PAGE_SIZE - SHORT_TEXT_SIZE;
    const char *object = view_in_spans(&walk->spans, address,
                                       fits ? SHORT_TEXT_SIZE : size_of_text_header(layout, text));
    if (!object)
        return false;
    struct text_extent extent = extent_of_text(layout, object, text);
    if (!extent.end)
        return false;
    walk->hash = add_to_key(extent.width, (uint64_t)extent.end << 8);
    walk->unhashed = address + extent.start;
    walk->unhashed_size = extent.end - extent.start;
    if (fits && walk->unhashed_size)
        hash_round(walk, (const void *)(object + (uint8_t)opaque(extent.start)));
    struct python_walk *context = walk;
    if (walk->unhashed_size)
        bpf_loop(MAX_TEXT_SIZE / HASH_ROUND_SIZE, next_hash_round, &context, 0);
    walk->text_addresses[text] = address;
    walk->text_hashes[text] = walk->hash;
    return !walk->unhashed_size;
}

GLOBAL int send_python_text(struct python_walk *walk, uint32_t text)
{
    const struct control *control = the_control();
    uint64_t which = opaque(text);
    if (!walk || !control || which >= CODE_TEXT_COUNT || make_room(control) == NO_ROOM)
        return false;
    const struct python_layout *layout = &walk->chain.python.layout;
    walk->text.head = head_of(RECORD_PYTHON_TEXT, walk->stack.head.tid);
    walk->text.head.flags = (uint8_t)text;
    walk->text.code = walk->chain.entry.code;
    walk->text.first_line = walk->chain.code.first_line;
    walk->text.minor = layout->minor;
    walk->text.is_free_threaded = layout->is_free_threaded;
    const void *object = as_pointer(walk->chain.code.texts[which]);
    if (bpf_probe_read_user(walk->object, size_of_text_header(layout, text), object))
        return false;
    uint32_t end = extent_of_text(layout, walk->object, text).end;
    if (!end)
        return false;
    uint64_t size = opaque(end);
    return size <= MAX_TEXT_SIZE && !bpf_probe_read_user(walk->object, (uint32_t)size, object) &&
           send(&walk->text, sizeof walk->text + size);
}

/* Gives the entry its key. */
static __always_inline bool identify_code(struct python_walk *walk)
{
    struct python_chain *chain = &walk->chain;
    uint64_t key = key_by_version(chain, walk->process);
    if (!key) {
        if (!hash_python_text(walk, CODE_NAME) || !hash_python_text(walk, CODE_FILE) ||
            !hash_python_text(walk, CODE_LINES))
            return false;
        key = add_to_key(chain->python.layout.minor, (uint64_t)chain->code.first_line << 8);
#pragma unroll
        for (uint32_t text = 0; text < CODE_TEXT_COUNT; text++)
            key = add_to_key(key, walk->text_hashes[text]) | 1;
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

GLOBAL int start_python_chain(struct python_walk *walk)
{
    return walk && chain_start(&walk->chain, thread_pointer_of(bpf_get_current_task_btf()));
}

/* Returns whether to go on. */
GLOBAL int add_python_entry(struct python_walk *walk)
{
    if (!walk)
        return false;
    enum chain_step step = chain_step(&walk->chain);
    if (step == CHAIN_ENDS || (step == CHAIN_HAS_FRAME && !identify_code(walk)))
        return false;
    if (step != CHAIN_SKIPS)
        walk->entries[opaque(walk->count++) % MAX_PYTHON_ENTRIES] = walk->chain.entry;
    return true;
}

static long next_python_entries(uint32_t round, struct python_walk *const *context)
{
    (void)round;
    struct python_walk *walk = *context;
#pragma unroll
    for (int i = 0; i < ENTRIES_IN_ROUND; i++)
        if (!add_python_entry(walk))
            return 1;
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
    forget_spans(&walk->spans);
    if (!start_python_chain(walk))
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
    bpf_loop(MAX_PYTHON_ENTRIES / ENTRIES_IN_ROUND, next_python_entries, &context, 0);

    uint64_t count = opaque(walk->count);
    return count <= MAX_PYTHON_ENTRIES && make_room(control) != NO_ROOM &&
                   send(&walk->stack, sizeof walk->stack + count * sizeof *walk->entries)
               ? STACK_JUST_SENT
               : STACK_NOT_SENT;
}

#endif
