#include "stack/unwind/call_tree.h"

#include <stdlib.h>

#include "stack/unwind/without_cfi.h"

enum {
    ROOT_PATH = 0,
    SHORTCUTS = 4,
    RECENT_PCS = 1 << 14,
    PATHS_LIMIT = 8 << 20,
    PCS_LIMIT = 24 << 20,
};

struct pc_key {
    struct binary *binary; /* NULL where nothing is mapped. */
    uint64_t position;
    uint64_t shown_after;
};

struct pc {
    struct unwind_rule rule;
    uint32_t frame_count; /* 0 until they are needed. */
    const frame_id *frames;
};

struct recent_pc {
    uint64_t address;
    uint32_t context; /* As in struct shortcut. */
    uint32_t pc : 31;
    uint32_t is_mapped : 1;
};

struct path_key {
    path_id parent;
    uint32_t pc;
};

struct shortcut {
    uint64_t address;
    uint32_t context; /* The space's version and the kind of address; 0 if unused. */
    path_id path;
};

struct path {
    struct shortcut shortcuts[SHORTCUTS]; /* The latest first. */
    struct unwind_rule rule;              /* Of its last pc, copied to spare a lookup. */
    stack_id stacks[2];                   /* Whole and truncated. EMPTY_STACK until needed. */
    uint32_t frame_size;       /* Not 0 if the rule is the usual one: see usual_frame_size. */
    uint32_t home_of_children; /* See table_intern_at_home. */
    bool is_mapped;
    bool is_checked;   /* Its last pc has passed the check on its parent's inferred rule. */
    uint8_t noted_cut; /* The last enum cut_cause that health has been told of. */
};

static void plant_root(struct call_tree *tree)
{
    table_intern(&tree->paths, SLICE(""));
}

void call_tree_init(struct call_tree *tree, struct binaries *binaries, bool is_plain)
{
    *tree = (struct call_tree){
        .binaries = binaries,
        .cfi = cfi_create(binaries),
        .uses_rules = !is_plain,
        .recent_pcs = must_calloc(RECENT_PCS, sizeof(struct recent_pc)),
        .addresses = must_malloc(MAX_UNWOUND_FRAMES * sizeof *tree->addresses),
    };
    table_init(&tree->pcs, sizeof(struct pc));
    table_init(&tree->paths, sizeof(struct path));
    plant_root(tree);
}

void call_tree_deinit(struct call_tree *tree)
{
    cfi_destroy(tree->cfi);
    table_deinit(&tree->pcs);
    table_deinit(&tree->paths);
    arena_deinit(&tree->pc_frames);
    free(tree->recent_pcs);
    free(tree->addresses);
    free(tree->frames);
}

path_id call_tree_start(struct call_tree *tree)
{
    bool has_too_many_pcs = table_footprint(&tree->pcs) + tree->pc_frames.total > PCS_LIMIT;
    if (has_too_many_pcs) {
        table_clear(&tree->pcs);
        arena_reset(&tree->pc_frames);
        memset(tree->recent_pcs, 0, RECENT_PCS * sizeof *tree->recent_pcs);
    }
    if (has_too_many_pcs || table_footprint(&tree->paths) > PATHS_LIMIT) {
        table_clear(&tree->paths);
        plant_root(tree);
    }
    return ROOT_PATH;
}

static struct path *path_at(const struct call_tree *tree, path_id id)
{
    return (struct path *)(void *)tree->paths.values + id;
}

static const struct path_key *key_of_path(const struct call_tree *tree, path_id id)
{
    return (const void *)table_key(&tree->paths, id).data;
}

static uint32_t context_of(const struct address_space *space, bool is_return_address)
{
    return 2 * (space->version + 1) + is_return_address;
}

static struct recent_pc find_pc(struct call_tree *tree, const struct address_space *space,
                                uint64_t address, bool is_return_address)
{
    uint32_t context = context_of(space, is_return_address);
    struct recent_pc *recent = &tree->recent_pcs[(address ^ address / RECENT_PCS) % RECENT_PCS];
    if (recent->address == address && recent->context == context)
        return *recent;

    /* The call is the instruction before, and may be the last of its function. */
    uint64_t inside = address - is_return_address;
    const struct mapping *mapping = address_space_find(space, inside);
    struct pc_key key = {
        .binary = mapping ? mapping->binary : NULL,
        .position = mapping ? position_in_binary(mapping, inside) : inside,
        .shown_after = is_return_address,
    };
    *recent = (struct recent_pc){
        address, context, table_intern(&tree->pcs, KEY_OF(key)) & INT32_MAX, mapping != NULL};
    return *recent;
}

static path_id find_extension(struct call_tree *tree, path_id parent, struct recent_pc pc)
{
    /* A copy, since adding a path moves its parent. */
    uint32_t home = path_at(tree, parent)->home_of_children;
    struct path_key key = {parent, pc.pc};
    path_id id = table_intern_at_home(&tree->paths, KEY_OF(key), &home);
    path_at(tree, parent)->home_of_children = home;
    path_at(tree, id)->is_mapped = pc.is_mapped;
    return id;
}

/* ROOT_PATH if there is none. */
static inline path_id take_shortcut(const struct path *path, uint64_t address, uint32_t context)
{
    for (size_t i = 0; i < SHORTCUTS; i++)
        if (path->shortcuts[i].address == address && path->shortcuts[i].context == context)
            return path->shortcuts[i].path;
    return ROOT_PATH;
}

path_id call_tree_extend(struct call_tree *tree, path_id parent, const struct address_space *space,
                         uint64_t address, bool is_return_address)
{
    uint32_t context = context_of(space, is_return_address);
    path_id id = take_shortcut(path_at(tree, parent), address, context);
    if (id != ROOT_PATH)
        return id;

    id = find_extension(tree, parent, find_pc(tree, space, address, is_return_address));
    struct shortcut *shortcuts = path_at(tree, parent)->shortcuts;
    memmove(shortcuts + 1, shortcuts, (SHORTCUTS - 1) * sizeof *shortcuts);
    shortcuts[0] = (struct shortcut){address, context, id};
    return id;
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

static void learn_rule(struct call_tree *tree, path_id id, const struct address_space *space,
                       const struct frame_state *frame)
{
    struct pc *pc = table_value(&tree->pcs, key_of_path(tree, id)->pc);
    if (pc->rule.kind == RULE_UNKNOWN)
        pc->rule = cfi_rule_at(tree->cfi, space, frame);
    path_at(tree, id)->rule = pc->rule;
    path_at(tree, id)->frame_size = usual_frame_size(&pc->rule);
}

struct unwind_rule call_tree_rule_at(struct call_tree *tree, const struct address_space *space,
                                     const struct frame_state *frame)
{
    path_id id = call_tree_extend(tree, ROOT_PATH, space, frame->address, false);
    learn_rule(tree, id, space, frame);
    return path_at(tree, id)->rule;
}

bool call_tree_pop(const struct call_tree *tree, path_id *path, struct placed_rule *last)
{
    if (*path == ROOT_PATH)
        return false;
    const struct path_key *step = key_of_path(tree, *path);
    const struct pc_key *key = (const void *)table_key(&tree->pcs, step->pc).data;
    const struct pc *pc = table_value(&tree->pcs, step->pc);
    *last = (struct placed_rule){key->binary, key->position, pc->rule};
    *path = step->parent;
    return true;
}

static bool passes_check(struct call_tree *tree, path_id id)
{
    const struct pc_key *key = (const void *)table_key(&tree->pcs, key_of_path(tree, id)->pc).data;
    struct path *path = path_at(tree, id);
    path->is_checked = path->is_checked || is_in_call(tree->binaries, key->binary, key->position);
    return path->is_checked;
}

/* `kind` is that of the rule that has given the address. */
static inline bool add_caller(struct call_tree *tree, path_id *path,
                              const struct address_space *space, uint64_t address,
                              enum rule_kind kind)
{
    path_id caller = call_tree_extend(tree, *path, space, address, false);
    if (!path_at(tree, caller)->is_mapped || (kind == RULE_INFERRED && !passes_check(tree, caller)))
        return false;
    *path = caller;
    return true;
}

bool call_tree_add_caller(struct call_tree *tree, path_id *path, const struct address_space *space,
                          uint64_t address)
{
    struct placed_rule last = {0};
    call_tree_pop(tree, &(path_id){*path}, &last);
    return add_caller(tree, path, space, address, last.rule.kind);
}

static void remember_read(struct call_tree *tree, size_t depth, uint64_t offset)
{
    tree->last_reads[depth % REMEMBERED_READS] = (uint16_t)offset;
}

/* Runs through usual frames for as long as there are shortcuts. This is all that a repeat costs. */
static path_id follow_shortcuts(struct call_tree *tree, path_id id, uint32_t context,
                                const struct stack_dump *dump, struct frame_state *state,
                                size_t *depth)
{
    const struct path *paths = path_at(tree, ROOT_PATH);
    struct slice stack = dump->stack;
    uint64_t offset = state->bases[BASE_SP] - dump->stack_start;
    uint64_t fp = state->bases[BASE_FP];
    uint64_t ip = 0;
    size_t steps = 0;
    for (;
         offset < stack.size && paths[id].frame_size && paths[id].frame_size <= stack.size - offset;
         steps++) {
        const struct path *path = &paths[id];
        uint64_t word;
        memcpy(&word, stack.data + offset + path->frame_size - sizeof word, sizeof word);
        path_id caller = take_shortcut(path, word - 1, context);
        if (!paths[caller].is_mapped)
            break;
        if (path->rule.fp.is_stored)
            memcpy(&fp, stack.data + offset + path->rule.fp.offset, sizeof fp);
        offset += path->frame_size;
        remember_read(tree, *depth + steps, offset - sizeof word);
        ip = word;
        id = caller;
    }
    if (steps)
        *state = (struct frame_state){ip - 1, {dump->stack_start + offset, fp, ip, 0}, false};
    *depth += steps;
    return id;
}

/* Returns false, and leaves `*path` alone, if some frame has no rule. */
static bool walk_by_rules(struct call_tree *tree, path_id *path, const struct address_space *space,
                          const struct stack_dump *dump, struct frame_state state,
                          enum cut_cause *cause)
{
    path_id id = *path;
    enum step result = STEP_TAKEN;
    size_t depth = 0;
    enum rule_kind kind = RULE_CALL;
    while (result == STEP_TAKEN && depth < MAX_UNWOUND_FRAMES &&
           add_caller(tree, &id, space, state.address, kind)) {
        id = follow_shortcuts(tree, id, context_of(space, false), dump, &state, &depth);

        const struct unwind_rule *rule = &path_at(tree, id)->rule;
        if (rule->kind == RULE_UNKNOWN)
            learn_rule(tree, id, space, &state);
        kind = rule->kind;
        if (kind == RULE_INTRICATE)
            return false;
        result = apply_rule(rule, dump, &state);
        remember_read(tree, depth++, state.bases[BASE_SP] - sizeof(uint64_t) - dump->stack_start);
    }
    tree->last_read_count = depth < REMEMBERED_READS ? depth : REMEMBERED_READS;
    tree->last_frame = state;
    *path = id;
    *cause = result == STEP_AT_ROOT        ? NOT_CUT
             : depth >= MAX_UNWOUND_FRAMES ? CUT_DEPTH_LIMIT
                                           : cause_of_end(result, kind, &state, dump);
    return true;
}

enum cut_cause call_tree_unwind(struct call_tree *tree, path_id *path,
                                const struct address_space *space, struct stack_dump *dump)
{
    struct frame_state first;
    if (!start_frame(dump, &first))
        return CUT_NO_USER_PART;

    path_id start = *path;
    enum cut_cause cause;
    if (!tree->uses_rules || !walk_by_rules(tree, path, space, dump, first, &cause)) {
        size_t count;
        tree->last_frame = first;
        cause = cfi_walk(tree->cfi, space, dump, &tree->last_frame, tree->addresses, &count);
        for (size_t i = 0; i < count; i++)
            *path = call_tree_extend(tree, *path, space, tree->addresses[i], false);
    }
    /* A caller in no known code could be anything, but the first address is a fact. */
    if (*path == start)
        *path = call_tree_extend(tree, start, space, first.address, false);
    return cause;
}

void call_tree_prefetch(const struct call_tree *tree, struct slice stack)
{
    for (size_t i = 0; i < tree->last_read_count; i++)
        if (tree->last_reads[i] < stack.size)
            __builtin_prefetch(stack.data + tree->last_reads[i]);
}

static const struct pc *pc_with_frames(struct call_tree *tree, uint32_t id)
{
    struct pc *pc = table_value(&tree->pcs, id);
    if (pc->frame_count)
        return pc;

    const struct pc_key *key = (const void *)table_key(&tree->pcs, id).data;
    frame_id frames[MAX_INLINE_DEPTH];
    size_t count = 1;
    struct raw_frame raw = {key->binary ? RAW_IN_BINARY : RAW_ADDRESS,
                            key->binary ? key->binary->number : 0,
                            key->position + key->shown_after};
    if (tree->raw)
        frames[0] = table_intern(&tree->raw->frames, KEY_OF(raw));
    else if (key->binary)
        count = binaries_frames_at(tree->binaries, key->binary, key->position, key->shown_after,
                                   frames);
    else
        frames[0] = store_add_frame(tree->binaries->store, (struct frame){.address = raw.position});
    pc->frames = memcpy(arena_alloc(&tree->pc_frames, count * sizeof *frames), frames,
                        count * sizeof *frames);
    pc->frame_count = (uint32_t)count;
    return pc;
}

static stack_id build_stack(struct call_tree *tree, path_id id, bool is_truncated)
{
    /* The path leads from the root back to the leaf, so the frames are reversed at the end. */
    RESERVE(tree->frames, tree->frame_capacity, 1);
    tree->frames[0] = TRUNCATED_FRAME;
    size_t depth = is_truncated;
    for (; id != ROOT_PATH; id = key_of_path(tree, id)->parent) {
        const struct pc *pc = pc_with_frames(tree, key_of_path(tree, id)->pc);
        RESERVE(tree->frames, tree->frame_capacity, depth + pc->frame_count);
        for (size_t i = pc->frame_count; i; i--)
            tree->frames[depth++] = pc->frames[i - 1];
    }
    for (size_t low = 0; low < depth / 2; low++) {
        frame_id kept = tree->frames[low];
        tree->frames[low] = tree->frames[depth - 1 - low];
        tree->frames[depth - 1 - low] = kept;
    }
    if (depth > MAX_STACK_DEPTH) {
        depth = MAX_STACK_DEPTH;
        tree->frames[depth - 1] = TRUNCATED_FRAME;
    }
    if (tree->raw)
        return table_intern(&tree->raw->stacks,
                            (struct slice){(const char *)tree->frames, depth * sizeof(frame_id)});
    return store_add_stack(tree->binaries->store, (struct stack){tree->frames, depth});
}

void call_tree_note_cut(struct call_tree *tree, struct binary *binary, enum cut_cause cause)
{
    struct binaries *binaries = tree->binaries;
    struct slice name = binary ? store_string(binaries->store, binary->name) : SLICE("");
    if (binary && (cause == CUT_NO_RULE || cause == CUT_BAD_CALLER)) {
        binaries_load(binaries, binary);
        if (frame_flags_of_binary(name) == FRAME_JIT)
            cause = CUT_JIT;
        else if (!binary->file && binary->kind != BINARY_NAMELESS)
            cause = CUT_ABSENT_BINARY;
    }
    cuts_add(&binaries->health->cuts, cause, name);
}

stack_id call_tree_stack(struct call_tree *tree, path_id path, enum cut_cause cause)
{
    struct path *known = path_at(tree, path);
    struct placed_rule last;
    if (cause != NOT_CUT && cause != known->noted_cut &&
        call_tree_pop(tree, &(path_id){path}, &last)) {
        known->noted_cut = (uint8_t)cause;
        /* eBPF does not say by which rule its walk ended. */
        bool lacks_rule = last.rule.kind == RULE_NONE || last.rule.kind == RULE_INFERRED;
        call_tree_note_cut(tree, last.binary,
                           cause == CUT_BAD_CALLER && lacks_rule ? CUT_NO_RULE : cause);
    }
    stack_id *stack = &known->stacks[cause != NOT_CUT];
    if (*stack == EMPTY_STACK && path != ROOT_PATH)
        *stack = build_stack(tree, path, cause != NOT_CUT);
    return *stack;
}
