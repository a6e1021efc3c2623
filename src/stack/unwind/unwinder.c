#include "stack/unwind/unwinder.h"

#include <stdlib.h>

#include "stack/unwind/without_cfi.h"

enum {
    EMPTY_PATH = 0,
    RECENT_CALLERS = 1 << 14,
    RECENT_LEAVES = 1 << 8,
    RECENT_PCS = RECENT_CALLERS + RECENT_LEAVES,
    CACHE_LINE = 64,
    LEAF_FRAMES_SIZE = 256,
    MAX_NEW_FRAMES_SIZE = 4096,
    PCS_LIMIT = 24 << 20,
    RECENT_PATHS = 64,
    LONGEST_RECENT_PATH = 30,
};

struct pc_key {
    struct binary *binary; /* NULL where nothing is mapped. */
    uint64_t position;
    uint64_t shown_after;
};

struct pc {
    uint32_t frame_size; /* Not 0 if the rule is the usual one: see usual_frame_size. */
    struct unwind_rule rule;
    uint32_t frames;     /* The frame_id of one. For more, their index in `inlined_frames`. */
    uint8_t frame_count; /* 0 until they are needed. */
    bool is_mapped;
    bool is_prepared : 1; /* By binaries_prepare_frames. */
    bool is_in_call : 1;  /* It has passed the check on a callee's inferred rule. */
    uint8_t noted_cut;    /* The last enum cut_cause that health has been told of. */
};

_Static_assert(MAX_INLINE_DEPTH <= UINT8_MAX, "widen frame_count");

struct recent_pc {
    uint64_t position;
    uint32_t context; /* The binary and the kind of address; 0 if unused. */
    uint32_t pc;
    uint32_t frame_size; /* The pc's, or 0. With this copy, a walk need not wait for the pc. */
};

/* The stacks of syscalls mostly come again at once. */
struct recent_path {
    uint16_t count; /* 0 if unused. */
    bool is_truncated;
    stack_id stack;
    uint32_t pcs[LONGEST_RECENT_PATH];
};

void unwinder_init(struct unwinder *unwinder, struct binaries *binaries, bool is_plain)
{
    *unwinder = (struct unwinder){
        .binaries = binaries,
        .cfi = cfi_create(binaries),
        .uses_rules = !is_plain,
        .recent_pcs = must_calloc(RECENT_PCS, sizeof(struct recent_pc)),
        .recent_paths = must_calloc(RECENT_PATHS, sizeof(struct recent_path)),
        .addresses = must_malloc(MAX_UNWOUND_FRAMES * sizeof *unwinder->addresses),
    };
    table_init_fixed(&unwinder->pcs, sizeof(struct pc_key), sizeof(struct pc));
}

void unwinder_deinit(struct unwinder *unwinder)
{
    cfi_destroy(unwinder->cfi);
    table_deinit(&unwinder->pcs);
    free(unwinder->inlined_frames);
    free(unwinder->recent_pcs);
    free(unwinder->recent_paths);
    free(unwinder->path);
    free(unwinder->addresses);
    free(unwinder->frames);
}

bool unwinder_is_full(const struct unwinder *unwinder)
{
    return table_footprint(&unwinder->pcs) + unwinder->inlined_count * sizeof(frame_id) > PCS_LIMIT;
}

path_id unwinder_start(struct unwinder *unwinder)
{
    if (unwinder_is_full(unwinder)) {
        table_clear(&unwinder->pcs);
        unwinder->inlined_count = 0;
        memset(unwinder->recent_pcs, 0, RECENT_PCS * sizeof *unwinder->recent_pcs);
        memset(unwinder->recent_paths, 0, RECENT_PATHS * sizeof *unwinder->recent_paths);
    }
    return EMPTY_PATH;
}

static struct pc *pc_at(const struct unwinder *unwinder, uint32_t id)
{
    return (struct pc *)(void *)unwinder->pcs.values + id;
}

static const struct pc_key *key_of_pc(const struct unwinder *unwinder, uint32_t id)
{
    return TABLE_KEY(struct pc_key, &unwinder->pcs, id);
}

/* Callers are mostly in the mapping of their callees. Where there is no code, it has no binary. */
static inline const struct mapping *mapping_at(struct unwinder *unwinder,
                                               const struct address_space *space, uint64_t address)
{
    struct mapping *last = &unwinder->last_mapping;
    if (space->version != unwinder->last_version ||
        address - last->start >= last->end - last->start) {
        const struct mapping *found = address_space_find(space, address);
        *last = found ? *found : (struct mapping){0};
        unwinder->last_version = space->version;
    }
    return last;
}

/* The leaves of CPU samples rarely come again, so they are kept from pushing the callers out. */
static inline struct recent_pc *recent_pc_at(const struct unwinder *unwinder, uint64_t position,
                                             bool is_leaf)
{
    return &unwinder->recent_pcs[is_leaf ? RECENT_CALLERS +
                                               (position ^ position / RECENT_LEAVES) % RECENT_LEAVES
                                         : (position ^ position / RECENT_CALLERS) % RECENT_CALLERS];
}

static uint32_t intern_pc(struct unwinder *unwinder, struct binary *binary, uint64_t position,
                          bool is_return_address)
{
    struct pc_key key = {binary, position, is_return_address};
    uint32_t id = table_intern(&unwinder->pcs, KEY_OF(key));
    pc_at(unwinder, id)->is_mapped = binary != NULL;
    return id;
}

static inline struct recent_pc *find_pc(struct unwinder *unwinder,
                                        const struct address_space *space, uint64_t address,
                                        bool is_return_address, bool is_leaf)
{
    /* The call is the instruction before, and may be the last of its function. */
    uint64_t inside = address - is_return_address;
    const struct mapping *mapping = mapping_at(unwinder, space, inside);
    uint64_t position = position_in_binary(mapping, inside);
    uint32_t context = 2 * (mapping->binary ? mapping->binary->number + 2 : 1) + is_return_address;
    struct recent_pc *recent = recent_pc_at(unwinder, position, is_leaf);
    if (recent->position != position || recent->context != context)
        *recent = (struct recent_pc){
            position, context, intern_pc(unwinder, mapping->binary, position, is_return_address),
            0};
    return recent;
}

static inline path_id add_pc(struct unwinder *unwinder, path_id parent, uint32_t pc)
{
    RESERVE(unwinder->path, unwinder->path_capacity, (size_t)parent + 1);
    unwinder->path[parent] = pc;
    return parent + 1;
}

path_id unwinder_extend(struct unwinder *unwinder, path_id parent,
                        const struct address_space *space, uint64_t address, bool is_return_address)
{
    return add_pc(unwinder, parent,
                  find_pc(unwinder, space, address, is_return_address, parent == EMPTY_PATH)->pc);
}

/*
 * Most frames have a fixed size, end in the return address, and keep the frame pointer or save it.
 */
static uint32_t usual_frame_size(const struct unwind_rule *rule)
{
    int32_t size = rule->sp.offset;
    bool keeps_fp = !rule->fp.is_stored && rule->fp.base == BASE_FP && rule->fp.offset == 0;
    bool saves_fp = rule->fp.is_stored && rule->fp.base == BASE_SP && rule->fp.offset >= 0 &&
                    rule->fp.offset < size - 8;
    bool is_usual = rule->kind == RULE_CALL && rule->sp.base == BASE_SP && !rule->sp.is_stored &&
                    size >= 8 && rule->ip.base == BASE_SP && rule->ip.is_stored &&
                    rule->ip.offset == size - 8 && (keeps_fp || saves_fp);
    return is_usual ? (uint32_t)size : 0;
}

static const struct pc *pc_with_rule(struct unwinder *unwinder, uint32_t id,
                                     const struct address_space *space,
                                     const struct frame_state *frame)
{
    struct pc *pc = pc_at(unwinder, id);
    if (pc->rule.kind == RULE_UNKNOWN) {
        pc->rule = cfi_rule_at(unwinder->cfi, space, frame);
        pc->frame_size = usual_frame_size(&pc->rule);
    }
    return pc;
}

struct unwind_rule unwinder_rule_at(struct unwinder *unwinder, const struct address_space *space,
                                    const struct frame_state *frame)
{
    return pc_with_rule(unwinder, find_pc(unwinder, space, frame->address, false, false)->pc, space,
                        frame)
        ->rule;
}

bool unwinder_pop(const struct unwinder *unwinder, path_id *path, struct placed_rule *last)
{
    if (*path == EMPTY_PATH)
        return false;
    uint32_t id = unwinder->path[--*path];
    const struct pc_key *key = key_of_pc(unwinder, id);
    *last = (struct placed_rule){key->binary, key->position, pc_at(unwinder, id)->rule};
    return true;
}

static bool passes_check(struct unwinder *unwinder, uint32_t id)
{
    const struct pc_key *key = key_of_pc(unwinder, id);
    struct pc *pc = pc_at(unwinder, id);
    pc->is_in_call = pc->is_in_call || is_in_call(unwinder->binaries, key->binary, key->position);
    return pc->is_in_call;
}

/* `kind` is that of the rule that has given the address. */
static inline bool add_caller(struct unwinder *unwinder, path_id *path,
                              const struct address_space *space, uint64_t address,
                              enum rule_kind kind)
{
    uint32_t caller = find_pc(unwinder, space, address, false, *path == EMPTY_PATH)->pc;
    if (!pc_at(unwinder, caller)->is_mapped ||
        (kind == RULE_INFERRED && !passes_check(unwinder, caller)))
        return false;
    *path = add_pc(unwinder, *path, caller);
    return true;
}

bool unwinder_add_caller(struct unwinder *unwinder, path_id *path,
                         const struct address_space *space, uint64_t address)
{
    enum rule_kind kind =
        *path ? pc_at(unwinder, unwinder->path[*path - 1])->rule.kind : RULE_UNKNOWN;
    return add_caller(unwinder, path, space, address, kind);
}

static void remember_read(struct unwinder *unwinder, size_t depth, uint64_t offset)
{
    unwinder->last_reads[depth % REMEMBERED_READS] = (uint16_t)offset;
}

/* Runs through usual frames, from the last pc of a path that is not empty. Most of a walk is this.
 */
static path_id follow_usual_frames(struct unwinder *unwinder, path_id path,
                                   const struct address_space *space, const struct stack_dump *dump,
                                   struct frame_state *state, size_t *depth)
{
    struct slice stack = dump->stack;
    uint64_t offset = state->bases[BASE_SP] - dump->stack_start;
    /* Only the last frame pointer can matter, and reading each would often miss the cache. */
    const void *saved_fp = &state->bases[BASE_FP];
    uint64_t ip = 0;
    size_t steps = 0;
    const struct pc *pc = pc_at(unwinder, unwinder->path[path - 1]);
    for (uint32_t size = pc->frame_size;
         offset < stack.size && size && size <= stack.size - offset &&
         *depth + steps + 1 < MAX_UNWOUND_FRAMES;
         steps++) {
        uint64_t end = offset + size;
        const void *callers_fp =
            pc->rule.fp.is_stored ? stack.data + offset + pc->rule.fp.offset : saved_fp;
        uint64_t word;
        memcpy(&word, stack.data + end - sizeof word, sizeof word);
        if (word == 0 || word & ~host_arch.code_address_mask)
            break;
        struct recent_pc *caller = find_pc(unwinder, space, word - 1, false, false);
        pc = pc_at(unwinder, caller->pc);
        if (!pc->is_mapped)
            break;
        if (!caller->frame_size)
            caller->frame_size = pc->frame_size;
        size = caller->frame_size;
        path = add_pc(unwinder, path, caller->pc);
        remember_read(unwinder, *depth + steps, end - sizeof word);
        offset = end;
        saved_fp = callers_fp;
        ip = word;
    }
    uint64_t fp;
    memcpy(&fp, saved_fp, sizeof fp);
    if (steps)
        *state = (struct frame_state){ip - 1, {dump->stack_start + offset, fp, ip, 0}, false};
    *depth += steps;
    return path;
}

/* Returns false, and leaves `*path` alone, if some frame has no rule. */
static bool walk_by_rules(struct unwinder *unwinder, path_id *path,
                          const struct address_space *space, const struct stack_dump *dump,
                          struct frame_state state, enum cut_cause *cause)
{
    path_id id = *path;
    enum step result = STEP_TAKEN;
    size_t depth = 0;
    enum rule_kind kind = RULE_CALL;
    while (result == STEP_TAKEN && depth < MAX_UNWOUND_FRAMES &&
           add_caller(unwinder, &id, space, state.address, kind)) {
        id = follow_usual_frames(unwinder, id, space, dump, &state, &depth);

        const struct unwind_rule *rule =
            &pc_with_rule(unwinder, unwinder->path[id - 1], space, &state)->rule;
        kind = rule->kind;
        if (kind == RULE_INTRICATE)
            return false;
        result = apply_rule(rule, dump, &state);
        remember_read(unwinder, depth++,
                      state.bases[BASE_SP] - sizeof(uint64_t) - dump->stack_start);
    }
    unwinder->last_read_count = depth < REMEMBERED_READS ? depth : REMEMBERED_READS;
    unwinder->last_frame = state;
    unwinder->last_stack_start = dump->stack_start;
    *path = id;
    *cause = result == STEP_AT_ROOT        ? NOT_CUT
             : depth >= MAX_UNWOUND_FRAMES ? CUT_DEPTH_LIMIT
                                           : cause_of_end(result, kind, &state, dump);
    return true;
}

enum cut_cause unwinder_unwind(struct unwinder *unwinder, path_id *path,
                               const struct address_space *space, struct stack_dump *dump)
{
    struct frame_state first;
    if (!start_frame(dump, &first))
        return CUT_NO_USER_PART;

    path_id start = *path;
    enum cut_cause cause;
    unwinder->last_leaf_mapping = *mapping_at(unwinder, space, first.address);
    if (!unwinder->uses_rules || !walk_by_rules(unwinder, path, space, dump, first, &cause)) {
        size_t count;
        unwinder->last_frame = first;
        cause = cfi_walk(unwinder->cfi, space, dump, &unwinder->last_frame, unwinder->addresses,
                         &count);
        for (size_t i = 0; i < count; i++)
            *path = unwinder_extend(unwinder, *path, space, unwinder->addresses[i], false);
    }
    /* A caller in no known code could be anything, but the first address is a fact. */
    if (*path == start)
        *path = unwinder_extend(unwinder, start, space, first.address, false);
    return cause;
}

void unwinder_prefetch(const struct unwinder *unwinder, const struct stack_dump *dump)
{
    uint64_t ip, sp;
    if (!dump_register(dump, host_arch.ip, &ip) || !dump_register(dump, host_arch.sp, &sp))
        return;
    const struct mapping *likely = &unwinder->last_leaf_mapping;
    struct pc_key leaf = {likely->binary, position_in_binary(likely, ip), false};
    if (recent_pc_at(unwinder, leaf.position, true)->position != leaf.position)
        id_index_prefetch(&unwinder->pcs.index, hash_bytes(KEY_OF(leaf)));

    /* On the same stack, the outer frames have not moved. On another, they may be laid out alike.
     */
    struct slice stack = dump->stack;
    uint64_t growth = unwinder->last_stack_start - sp;
    if (growth >= stack.size && -growth >= stack.size)
        growth = 0;
    size_t unknown = LEAF_FRAMES_SIZE + (growth <= MAX_NEW_FRAMES_SIZE ? (size_t)growth : 0);
    for (size_t at = 0; at < unknown && at < stack.size; at += CACHE_LINE)
        __builtin_prefetch(stack.data + at);
    for (size_t i = 0; i < unwinder->last_read_count; i++)
        if (unwinder->last_reads[i] + growth < stack.size)
            __builtin_prefetch(stack.data + (unwinder->last_reads[i] + growth));
}

static void find_frames(struct unwinder *unwinder, uint32_t id)
{
    const struct pc_key *key = key_of_pc(unwinder, id);
    frame_id frames[MAX_INLINE_DEPTH];
    size_t count = 1;
    struct raw_frame raw = {key->binary ? RAW_IN_BINARY : RAW_ADDRESS,
                            key->binary ? key->binary->number : 0,
                            key->position + key->shown_after};
    if (unwinder->raw)
        frames[0] = table_intern(&unwinder->raw->frames, KEY_OF(raw));
    else if (key->binary)
        count = binaries_frames_at(unwinder->binaries, key->binary, key->position, key->shown_after,
                                   frames);
    else
        frames[0] =
            store_add_frame(unwinder->binaries->store, (struct frame){.address = raw.position});

    struct pc *pc = pc_at(unwinder, id);
    pc->frame_count = (uint8_t)count;
    pc->frames = count == 1 ? frames[0] : (uint32_t)unwinder->inlined_count;
    if (count == 1)
        return;
    RESERVE(unwinder->inlined_frames, unwinder->inlined_capacity, unwinder->inlined_count + count);
    memcpy(unwinder->inlined_frames + unwinder->inlined_count, frames, count * sizeof *frames);
    unwinder->inlined_count += count;
}

/* The stack so far is from `first` to the end of `frames`. Returns where it starts afterwards. */
static size_t make_room_before(struct unwinder *unwinder, size_t first, size_t needed)
{
    if (first >= needed)
        return first;
    size_t depth = unwinder->frame_capacity - first;
    RESERVE(unwinder->frames, unwinder->frame_capacity, depth + needed);
    memmove(unwinder->frames + unwinder->frame_capacity - depth, unwinder->frames + first,
            depth * sizeof *unwinder->frames);
    return unwinder->frame_capacity - depth;
}

static stack_id build_stack(struct unwinder *unwinder, const uint32_t *pcs, size_t count,
                            bool is_truncated)
{
    /* New frames are numbered from the root inwards, so the stack is filled from its end. */
    RESERVE(unwinder->frames, unwinder->frame_capacity, count + 1);
    size_t first = unwinder->frame_capacity;
    if (is_truncated)
        unwinder->frames[--first] = TRUNCATED_FRAME;
    while (count--) {
        const struct pc *pc = pc_at(unwinder, pcs[count]);
        if (pc->frame_count == 0)
            find_frames(unwinder, pcs[count]);
        if (pc->frame_count == 1) {
            unwinder->frames[--first] = pc->frames;
            continue;
        }
        first = make_room_before(unwinder, first, count + pc->frame_count);
        for (size_t i = pc->frame_count; i; i--)
            unwinder->frames[--first] = unwinder->inlined_frames[pc->frames + i - 1];
    }

    frame_id *frames = unwinder->frames + first;
    size_t depth = unwinder->frame_capacity - first;
    if (depth > MAX_STACK_DEPTH) {
        depth = MAX_STACK_DEPTH;
        frames[depth - 1] = TRUNCATED_FRAME;
    }
    if (unwinder->raw)
        return table_intern(&unwinder->raw->stacks,
                            (struct slice){(const char *)frames, depth * sizeof *frames});
    return store_add_stack(unwinder->binaries->store, (struct stack){frames, depth});
}

static stack_id find_stack(struct unwinder *unwinder, const uint32_t *pcs, size_t count,
                           bool is_truncated)
{
    if (count == 0)
        return EMPTY_STACK;
    if (count > LONGEST_RECENT_PATH || unwinder->raw)
        return build_stack(unwinder, pcs, count, is_truncated);
    struct recent_path *recent =
        &unwinder->recent_paths[(pcs[0] + 5 * pcs[count / 2] + count) % RECENT_PATHS];
    /* Word by word, since wider reads of what was just written would stall. */
    size_t same = 0;
    while (same < count && recent->pcs[same] == pcs[same])
        same++;
    if (same < count || recent->count != count || recent->is_truncated != is_truncated) {
        recent->count = (uint16_t)count;
        recent->is_truncated = is_truncated;
        recent->stack = build_stack(unwinder, pcs, count, is_truncated);
        memcpy(recent->pcs, pcs, count * sizeof *pcs);
    }
    return recent->stack;
}

void unwinder_note_cut(struct unwinder *unwinder, struct binary *binary, enum cut_cause cause)
{
    struct binaries *binaries = unwinder->binaries;
    struct slice name = binary ? store_string(binaries->store, binary->name) : SLICE("");
    if (binary && (cause == CUT_NO_RULE || cause == CUT_BAD_CALLER)) {
        binaries_load(binaries, binary);
        if (binary->name_flags == FRAME_JIT)
            cause = CUT_JIT;
        else if (!binary->file && binary->kind != BINARY_NAMELESS)
            cause = CUT_ABSENT_BINARY;
    }
    cuts_add(&binaries->health->cuts, cause, name);
}

static void note_cut_after(struct unwinder *unwinder, path_id path, enum cut_cause cause)
{
    if (path == EMPTY_PATH || cause == NOT_CUT)
        return;
    uint32_t id = unwinder->path[path - 1];
    struct pc *pc = pc_at(unwinder, id);
    /* eBPF does not say by which rule its walk ended. */
    if (cause == CUT_BAD_CALLER && (pc->rule.kind == RULE_NONE || pc->rule.kind == RULE_INFERRED))
        cause = CUT_NO_RULE;
    if (cause != pc->noted_cut)
        unwinder_note_cut(unwinder, key_of_pc(unwinder, id)->binary, cause);
    pc->noted_cut = (uint8_t)cause;
}

stack_id unwinder_stack(struct unwinder *unwinder, path_id path, enum cut_cause cause)
{
    note_cut_after(unwinder, path, cause);
    return find_stack(unwinder, unwinder->path, path, cause != NOT_CUT);
}

static void prepare_frames(struct unwinder *unwinder, uint32_t id)
{
    struct pc *pc = pc_at(unwinder, id);
    if (pc->frame_count || pc->is_prepared)
        return;
    pc->is_prepared = true;
    const struct pc_key *key = key_of_pc(unwinder, id);
    if (key->binary)
        binaries_prepare_frames(unwinder->binaries, key->binary, key->position);
}

struct postponed_stack unwinder_postpone(struct unwinder *unwinder, path_id path,
                                         enum cut_cause cause, struct arena *memory)
{
    note_cut_after(unwinder, path, cause);
    uint32_t *pcs = arena_alloc(memory, path * sizeof *pcs);
    for (size_t i = path; i--;) {
        pcs[i] = unwinder->path[i];
        prepare_frames(unwinder, pcs[i]);
    }
    return (struct postponed_stack){pcs, path, cause != NOT_CUT};
}

stack_id unwinder_resume(struct unwinder *unwinder, struct postponed_stack stack)
{
    return find_stack(unwinder, stack.pcs, stack.count, stack.is_truncated);
}
